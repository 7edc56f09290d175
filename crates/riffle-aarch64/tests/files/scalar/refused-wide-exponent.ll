; riffle llc
; error: is not supported

define { float, i128 } @split(float %x) {
  %parts = call { float, i128 } @llvm.frexp.f32.i128(float %x)
  ret { float, i128 } %parts
}
