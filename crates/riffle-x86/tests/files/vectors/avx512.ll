; riffle llc -mcpu=x86-64-v3
; error: the intrinsic `llvm.x86.avx512.pmaddw.d.512` needs AVX-512
target triple = "x86_64-unknown-linux-gnu"

define <16 x i32> @wide(<32 x i16> %a, <32 x i16> %b) {
  %r = call <16 x i32> @llvm.x86.avx512.pmaddw.d.512(<32 x i16> %a, <32 x i16> %b)
  ret <16 x i32> %r
}

declare <16 x i32> @llvm.x86.avx512.pmaddw.d.512(<32 x i16>, <32 x i16>)
