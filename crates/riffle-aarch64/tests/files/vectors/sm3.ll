; riffle llc -mattr=+sm4 -o -
; expect: sm3tt1a v0.4s, v1.4s, v2.s[3]
; expect: sm3tt2b v0.4s, v1.4s, v2.s[0]

define <4 x i32> @rounds(<4 x i32> %state, <4 x i32> %mixed, <4 x i32> %words) {
  %a = call <4 x i32> @llvm.aarch64.crypto.sm3tt1a(<4 x i32> %state, <4 x i32> %mixed, <4 x i32> %words, i64 3)
  %b = call <4 x i32> @llvm.aarch64.crypto.sm3tt2b(<4 x i32> %a, <4 x i32> %mixed, <4 x i32> %words, i64 0)
  ret <4 x i32> %b
}
