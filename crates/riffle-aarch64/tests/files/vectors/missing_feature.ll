; riffle llc -mcpu=generic
; error: this CPU has no instruction for `llvm.aarch64.neon.udot.v4i32.v16i8`
; riffle llc -mcpu=generic -mattr=+dotprod
; expect: udot v0.4s, v1.16b, v2.16b
define <4 x i32> @dot(<4 x i32> %sum, <16 x i8> %a, <16 x i8> %b) {
  %r = call <4 x i32> @llvm.aarch64.neon.udot.v4i32.v16i8(<4 x i32> %sum, <16 x i8> %a, <16 x i8> %b)
  ret <4 x i32> %r
}
