; The fields of small structures are widened and narrowed without a permute.
; riffle llc -O0 -mcpu=x86-64-v3
; expect: vpblendw
; expect: vpmaddwd
; reject: vperm
; reject: vpshufb
; reject: vpack
; reject: vpunpck
; riffle check -O0
; riffle check
target triple = "x86_64-unknown-linux-gnu"

define <16 x i16> @mid_and_side(<16 x i16> %pairs) {
  %left = shufflevector <16 x i16> %pairs, <16 x i16> poison, <8 x i32> <i32 0, i32 2, i32 4, i32 6, i32 8, i32 10, i32 12, i32 14>
  %right = shufflevector <16 x i16> %pairs, <16 x i16> poison, <8 x i32> <i32 1, i32 3, i32 5, i32 7, i32 9, i32 11, i32 13, i32 15>
  %l = sext <8 x i16> %left to <8 x i32>
  %r = sext <8 x i16> %right to <8 x i32>
  %sum = add <8 x i32> %l, %r
  %difference = sub <8 x i32> %r, %l
  %half = ashr <8 x i32> %sum, splat (i32 1)
  %mixed = xor <8 x i32> %difference, %l
  %mid = trunc <8 x i32> %half to <8 x i16>
  %side = trunc <8 x i32> %mixed to <8 x i16>
  %both = shufflevector <8 x i16> %mid, <8 x i16> %side, <16 x i32> <i32 0, i32 8, i32 1, i32 9, i32 2, i32 10, i32 3, i32 11, i32 4, i32 12, i32 5, i32 13, i32 6, i32 14, i32 7, i32 15>
  ret <16 x i16> %both
}

define <16 x i8> @pixels(<16 x i8> %pixels) {
  %green = shufflevector <16 x i8> %pixels, <16 x i8> poison, <4 x i32> <i32 1, i32 5, i32 9, i32 13>
  %blue = shufflevector <16 x i8> %pixels, <16 x i8> poison, <4 x i32> <i32 2, i32 6, i32 10, i32 14>
  %alpha = shufflevector <16 x i8> %pixels, <16 x i8> poison, <4 x i32> <i32 3, i32 7, i32 11, i32 15>
  %g = zext <4 x i8> %green to <4 x i32>
  %b = sext <4 x i8> %blue to <4 x i32>
  %a = zext <4 x i8> %alpha to <4 x i32>
  %p = mul <4 x i32> %g, %b
  %q = lshr <4 x i32> %p, splat (i32 5)
  %s = xor <4 x i32> %q, %a
  %first = trunc <4 x i32> %p to <4 x i8>
  %second = trunc <4 x i32> %q to <4 x i8>
  %third = trunc <4 x i32> %s to <4 x i8>
  %low = shufflevector <4 x i8> %first, <4 x i8> %second, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %high = shufflevector <4 x i8> %third, <4 x i8> splat (i8 -1), <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %all = shufflevector <8 x i8> %low, <8 x i8> %high, <16 x i32> <i32 0, i32 4, i32 8, i32 12, i32 1, i32 5, i32 9, i32 13, i32 2, i32 6, i32 10, i32 14, i32 3, i32 7, i32 11, i32 15>
  ret <16 x i8> %all
}
