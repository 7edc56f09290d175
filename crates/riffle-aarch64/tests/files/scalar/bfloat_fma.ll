; 1.0625 squared lies halfway between two bfloats, and the least addend decides which way it rounds.
; call: fused(16264, 16264, 0) -> 16272
; call: fused(16264, 16264, 3456) -> 16273
; call: fused(16264, 16264, 36224) -> 16272
; call: fused(32640, 16264, 36224) -> 32640

define i32 @fused(i32 %a, i32 %b, i32 %c) {
  %a16 = trunc i32 %a to i16
  %b16 = trunc i32 %b to i16
  %c16 = trunc i32 %c to i16
  %x = bitcast i16 %a16 to bfloat
  %y = bitcast i16 %b16 to bfloat
  %z = bitcast i16 %c16 to bfloat
  %sum = call bfloat @llvm.fma.bf16(bfloat %x, bfloat %y, bfloat %z)
  %bits = bitcast bfloat %sum to i16
  %result = zext i16 %bits to i32
  ret i32 %result
}
