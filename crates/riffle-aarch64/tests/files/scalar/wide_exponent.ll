; An exponent past 32 bits keeps its parity.
; call: power(-1, 4294967296) -> 1.0
; call: power(-1, 4294967297) -> -1.0
; call: power(2, -3) -> 0.125

define float @power(float %base, i64 %exponent) {
  %result = call float @llvm.powi.f32.i64(float %base, i64 %exponent)
  ret float %result
}
