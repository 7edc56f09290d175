; The library is called only where it may have to set `errno`.
; riffle compile -O1 --emit ir
; expect: @length
; expect: @llvm.sqrt.f32
; expect: ret float
; expect: @any
; expect: @llvm.sqrt.f32
; expect: fcmp olt
; expect: call float @sqrtf
; expect: @over_zero
; expect: call float @sqrtf
; expect: @own_root
; expect: call float @sqrtf
; riffle check
; call: length([3.0, -4.0], 2) -> 5
; call: any(2.25) -> 1.5

define float @length(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %before = phi float [ 0.0, %entry ], [ %sum, %loop ]
  %at = getelementptr float, ptr %p, i64 %i
  %x = load float, ptr %at
  %sum = call float @llvm.fmuladd.f32(float %x, float %x, float %before)
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %root = call float @sqrtf(float %sum)
  ret float %root
}

define float @any(float %x) {
  %root = call float @sqrtf(float %x)
  ret float %root
}

; The root of -0 is -0, and one over that is negative.
define float @over_zero(float %x) {
  %divisor = call float @llvm.sqrt.f32(float %x)
  %quotient = fdiv float 1.0, %divisor
  %root = call float @sqrtf(float %quotient)
  ret float %root
}

define float @own_root(float %x) "no-builtin-sqrtf" {
  %square = fmul float %x, %x
  %root = call float @sqrtf(float %square)
  ret float %root
}

declare float @sqrtf(float)
