; An undefined operand may be any value, but only one, however many instructions read it.
; call: doubled_low_bit(1, 2, 3, 5) -> 0
; call: doubled_low_bit(2, 1, 5, 3) -> 0
; call: minimum_is_small(0, 9, 0, 9) -> 1
; call: minimum_is_small(9, 0, 9, 0) -> 1
; call: minimum_is_small(9, 9, 9, 9) -> 1

define i64 @doubled_low_bit(i64 %a, i64 %b, i64 %c, i64 %d) {
  %doubled = mul i64 undef, 2
  %bit = and i64 %doubled, 1
  ret i64 %bit
}

define i64 @minimum_is_small(i64 %a, i64 %b, i64 %c, i64 %d) {
  %least = call i64 @llvm.umin.i64(i64 undef, i64 5)
  %is_small = icmp ule i64 %least, 5
  %result = zext i1 %is_small to i64
  ret i64 %result
}

declare i64 @llvm.umin.i64(i64, i64)
