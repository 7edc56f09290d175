; Where denormals may be flushed, arithmetic that meets one is left to the hardware.
; riffle compile -O1 --emit ir
; expect: @ieee
; expect: ret double 0x0008000000000000
; expect: @underflow
; expect: fmul double
; expect: @compared
; expect: fcmp
; expect: @times_one
; expect: fmul double %x
; expect: @normal
; expect: ret double 3.0

define double @ieee() {
  %half = fmul double 0x0010000000000000, 0.5
  ret double %half
}

define double @underflow() "denormal-fp-math"="preserve-sign,preserve-sign" {
  %half = fmul double 0x0010000000000000, 0.5
  ret double %half
}

define i1 @compared() "denormal-fp-math"="dynamic" {
  %is_zero = fcmp oeq double 0x0000000000000001, 0.0
  ret i1 %is_zero
}

define double @times_one(double %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %same = fmul double %x, 1.0
  ret double %same
}

define double @normal() "denormal-fp-math"="preserve-sign,preserve-sign" {
  %product = fmul double 1.5, 2.0
  ret double %product
}
