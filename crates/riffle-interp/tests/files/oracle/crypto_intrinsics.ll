; The interpreter and the machine agree on the cryptography intrinsics.
; only: aarch64
; riffle check --cpu neoverse-v2 --features +aes,+sha3,+sm4 --inputs 100

define <16 x i8> @aese(<16 x i8> %a, <16 x i8> %b) {
  %r = call <16 x i8> @llvm.aarch64.crypto.aese(<16 x i8> %a, <16 x i8> %b)
  ret <16 x i8> %r
}

define <16 x i8> @aesd(<16 x i8> %a, <16 x i8> %b) {
  %r = call <16 x i8> @llvm.aarch64.crypto.aesd(<16 x i8> %a, <16 x i8> %b)
  ret <16 x i8> %r
}

define <16 x i8> @aesmc(<16 x i8> %a) {
  %r = call <16 x i8> @llvm.aarch64.crypto.aesmc(<16 x i8> %a)
  ret <16 x i8> %r
}

define <16 x i8> @aesimc(<16 x i8> %a) {
  %r = call <16 x i8> @llvm.aarch64.crypto.aesimc(<16 x i8> %a)
  ret <16 x i8> %r
}

define i32 @sha1h(i32 %a) {
  %r = call i32 @llvm.aarch64.crypto.sha1h(i32 %a)
  ret i32 %r
}

define <4 x i32> @sha1c(<4 x i32> %a, i32 %b, <4 x i32> %c) {
  %r = call <4 x i32> @llvm.aarch64.crypto.sha1c(<4 x i32> %a, i32 %b, <4 x i32> %c)
  ret <4 x i32> %r
}

define <4 x i32> @sha1p(<4 x i32> %a, i32 %b, <4 x i32> %c) {
  %r = call <4 x i32> @llvm.aarch64.crypto.sha1p(<4 x i32> %a, i32 %b, <4 x i32> %c)
  ret <4 x i32> %r
}

define <4 x i32> @sha1m(<4 x i32> %a, i32 %b, <4 x i32> %c) {
  %r = call <4 x i32> @llvm.aarch64.crypto.sha1m(<4 x i32> %a, i32 %b, <4 x i32> %c)
  ret <4 x i32> %r
}

define <4 x i32> @sha1su0(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c) {
  %r = call <4 x i32> @llvm.aarch64.crypto.sha1su0(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c)
  ret <4 x i32> %r
}

define <4 x i32> @sha256h(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c) {
  %r = call <4 x i32> @llvm.aarch64.crypto.sha256h(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c)
  ret <4 x i32> %r
}

define <4 x i32> @sha256h2(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c) {
  %r = call <4 x i32> @llvm.aarch64.crypto.sha256h2(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c)
  ret <4 x i32> %r
}

define <4 x i32> @sha256su1(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c) {
  %r = call <4 x i32> @llvm.aarch64.crypto.sha256su1(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c)
  ret <4 x i32> %r
}

define <4 x i32> @sm3ss1(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c) {
  %r = call <4 x i32> @llvm.aarch64.crypto.sm3ss1(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c)
  ret <4 x i32> %r
}

define <4 x i32> @sm3partw1(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c) {
  %r = call <4 x i32> @llvm.aarch64.crypto.sm3partw1(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c)
  ret <4 x i32> %r
}

define <4 x i32> @sm3partw2(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c) {
  %r = call <4 x i32> @llvm.aarch64.crypto.sm3partw2(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c)
  ret <4 x i32> %r
}

define <4 x i32> @sha1su1(<4 x i32> %a, <4 x i32> %b) {
  %r = call <4 x i32> @llvm.aarch64.crypto.sha1su1(<4 x i32> %a, <4 x i32> %b)
  ret <4 x i32> %r
}

define <4 x i32> @sha256su0(<4 x i32> %a, <4 x i32> %b) {
  %r = call <4 x i32> @llvm.aarch64.crypto.sha256su0(<4 x i32> %a, <4 x i32> %b)
  ret <4 x i32> %r
}

define <4 x i32> @sm4e(<4 x i32> %a, <4 x i32> %b) {
  %r = call <4 x i32> @llvm.aarch64.crypto.sm4e(<4 x i32> %a, <4 x i32> %b)
  ret <4 x i32> %r
}

define <4 x i32> @sm4ekey(<4 x i32> %a, <4 x i32> %b) {
  %r = call <4 x i32> @llvm.aarch64.crypto.sm4ekey(<4 x i32> %a, <4 x i32> %b)
  ret <4 x i32> %r
}

define <4 x i32> @sm3tt1a(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c) {
  %r = call <4 x i32> @llvm.aarch64.crypto.sm3tt1a(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c, i64 0)
  ret <4 x i32> %r
}

define <4 x i32> @sm3tt1b(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c) {
  %r = call <4 x i32> @llvm.aarch64.crypto.sm3tt1b(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c, i64 1)
  ret <4 x i32> %r
}

define <4 x i32> @sm3tt2a(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c) {
  %r = call <4 x i32> @llvm.aarch64.crypto.sm3tt2a(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c, i64 2)
  ret <4 x i32> %r
}

define <4 x i32> @sm3tt2b(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c) {
  %r = call <4 x i32> @llvm.aarch64.crypto.sm3tt2b(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c, i64 3)
  ret <4 x i32> %r
}

define <2 x i64> @sha512h(<2 x i64> %a, <2 x i64> %b, <2 x i64> %c) {
  %r = call <2 x i64> @llvm.aarch64.crypto.sha512h(<2 x i64> %a, <2 x i64> %b, <2 x i64> %c)
  ret <2 x i64> %r
}

define <2 x i64> @sha512h2(<2 x i64> %a, <2 x i64> %b, <2 x i64> %c) {
  %r = call <2 x i64> @llvm.aarch64.crypto.sha512h2(<2 x i64> %a, <2 x i64> %b, <2 x i64> %c)
  ret <2 x i64> %r
}

define <2 x i64> @sha512su1(<2 x i64> %a, <2 x i64> %b, <2 x i64> %c) {
  %r = call <2 x i64> @llvm.aarch64.crypto.sha512su1(<2 x i64> %a, <2 x i64> %b, <2 x i64> %c)
  ret <2 x i64> %r
}

define <2 x i64> @sha512su0(<2 x i64> %a, <2 x i64> %b) {
  %r = call <2 x i64> @llvm.aarch64.crypto.sha512su0(<2 x i64> %a, <2 x i64> %b)
  ret <2 x i64> %r
}

define <2 x i64> @rax1(<2 x i64> %a, <2 x i64> %b) {
  %r = call <2 x i64> @llvm.aarch64.crypto.rax1(<2 x i64> %a, <2 x i64> %b)
  ret <2 x i64> %r
}

define <2 x i64> @xar(<2 x i64> %a, <2 x i64> %b) {
  %r = call <2 x i64> @llvm.aarch64.crypto.xar(<2 x i64> %a, <2 x i64> %b, i64 13)
  ret <2 x i64> %r
}

define <16 x i8> @eor3s_v16i8(<16 x i8> %a, <16 x i8> %b, <16 x i8> %c) {
  %r = call <16 x i8> @llvm.aarch64.crypto.eor3s.v16i8(<16 x i8> %a, <16 x i8> %b, <16 x i8> %c)
  ret <16 x i8> %r
}

define <2 x i64> @eor3u_v2i64(<2 x i64> %a, <2 x i64> %b, <2 x i64> %c) {
  %r = call <2 x i64> @llvm.aarch64.crypto.eor3u.v2i64(<2 x i64> %a, <2 x i64> %b, <2 x i64> %c)
  ret <2 x i64> %r
}

define <4 x i32> @bcaxs_v4i32(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c) {
  %r = call <4 x i32> @llvm.aarch64.crypto.bcaxs.v4i32(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c)
  ret <4 x i32> %r
}

define <16 x i8> @bcaxu_v16i8(<16 x i8> %a, <16 x i8> %b, <16 x i8> %c) {
  %r = call <16 x i8> @llvm.aarch64.crypto.bcaxu.v16i8(<16 x i8> %a, <16 x i8> %b, <16 x i8> %c)
  ret <16 x i8> %r
}

define <16 x i8> @rbit_v16i8(<16 x i8> %a) {
  %r = call <16 x i8> @llvm.aarch64.neon.rbit.v16i8(<16 x i8> %a)
  ret <16 x i8> %r
}
