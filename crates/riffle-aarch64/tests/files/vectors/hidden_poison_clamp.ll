; The select hides the poison of its other operand, which a minimum would not.
; riffle check
; riffle compile --emit asm
; expect: fmax
; expect: fcmge
; expect: bsl

define <4 x float> @clamp(<4 x float> %a, <4 x float> %b) {
  %x = fadd <4 x float> %a, %b
  %raised = call nnan ninf <4 x float> @llvm.maximum.v4f32(<4 x float> %x, <4 x float> splat (float -1.0))
  %is_above = fcmp ugt <4 x float> %x, splat (float 1.0)
  %clamped = select <4 x i1> %is_above, <4 x float> splat (float 1.0), <4 x float> %raised
  ret <4 x float> %clamped
}
