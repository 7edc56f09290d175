; Lanes that are extended and narrowed again never cross the halves of a register.
; riffle llc -mcpu=x86-64-v3
; expect: vpunpcklbw
; expect: vpackuswb
; expect: vpunpcklwd
; expect: vpackssdw
; expect: vpacksswb
; reject: vperm
; reject: vextracti128
; reject: vpmovzx
; riffle check
target triple = "x86_64-unknown-linux-gnu"

define <32 x i8> @scale(<32 x i8> %a, <32 x i8> %b) {
  %x = zext <32 x i8> %a to <32 x i16>
  %y = zext <32 x i8> %b to <32 x i16>
  %p = mul <32 x i16> %x, %y
  %s = lshr <32 x i16> %p, splat (i16 7)
  %r = trunc <32 x i16> %s to <32 x i8>
  ret <32 x i8> %r
}

define <32 x i8> @two_steps(<32 x i8> %a, <32 x i8> %b) {
  %x = sext <32 x i8> %a to <32 x i32>
  %y = sext <32 x i8> %b to <32 x i32>
  %p = mul <32 x i32> %x, splat (i32 70001)
  %q = xor <32 x i32> %p, %y
  %s = ashr <32 x i32> %q, splat (i32 3)
  %low = call <32 x i32> @llvm.smax.v32i32(<32 x i32> %s, <32 x i32> splat (i32 -128))
  %high = call <32 x i32> @llvm.smin.v32i32(<32 x i32> %low, <32 x i32> splat (i32 127))
  %r = trunc <32 x i32> %high to <32 x i8>
  ret <32 x i8> %r
}

declare <32 x i32> @llvm.smax.v32i32(<32 x i32>, <32 x i32>)
declare <32 x i32> @llvm.smin.v32i32(<32 x i32>, <32 x i32>)
