; riffle compile -O1 --emit ir
; expect: @to_byte
; expect: @llvm.smin.i32
; expect: @to_short
; expect: @llvm.smin.i32
; expect: @wrapping_negation
; expect: select
; riffle check
; call: to_byte(-7) -> 0
; call: to_byte(256) -> -1
; call: to_short(-40000) -> -32768
; call: to_short(32767) -> 32767
; call: wrapping_negation(-2147483648) -> -1

define i8 @to_byte(i32 %x) {
  %high = and i32 %x, -256
  %is_outside = icmp ne i32 %high, 0
  %inverse = xor i32 %x, -1
  %bound = ashr i32 %inverse, 31
  %chosen = select i1 %is_outside, i32 %bound, i32 %x
  %byte = trunc i32 %chosen to i8
  ret i8 %byte
}

define i16 @to_short(i32 %x) {
  %biased = add i32 %x, 32768
  %is_inside = icmp ult i32 %biased, 65536
  %sign = ashr i32 %x, 31
  %bound = xor i32 %sign, 32767
  %chosen = select i1 %is_inside, i32 %x, i32 %bound
  %short = trunc i32 %chosen to i16
  ret i16 %short
}

; Without `nsw`, the least integer comes out as the greatest byte.
define i8 @wrapping_negation(i32 %x) {
  %is_outside = icmp ugt i32 %x, 255
  %negated = sub i32 0, %x
  %bound = ashr i32 %negated, 31
  %chosen = select i1 %is_outside, i32 %bound, i32 %x
  %byte = trunc i32 %chosen to i8
  ret i8 %byte
}
