; A subtraction from -0.0 becomes `fneg`, which leaves a NaN signalling, and `fminnm` does not pass over such a NaN.
; riffle compile --emit asm
; expect: fneg
; expect: fminnm
; expect: fminnm
; call: least(<0x7f800001, 0xff800001, 0x7fc00000, 0x40000000>) -> <1.0, 1.0, 1.0, -2.0>
define <4 x float> @least(<4 x i32> %bits) {
  %x = bitcast <4 x i32> %bits to <4 x float>
  %negated = fsub <4 x float> splat (float -0.0), %x
  %r = call <4 x float> @llvm.minimumnum(<4 x float> %negated, <4 x float> splat (float 1.0))
  ret <4 x float> %r
}
