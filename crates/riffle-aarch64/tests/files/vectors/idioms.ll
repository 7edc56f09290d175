; Each function is one of NEON's fused forms.
; only: aarch64
; riffle check --cpu neoverse-v2
; riffle llc -mcpu=neoverse-v2

; expect: long_by_element:
; expect: umlal2
; expect: .h[3]
define <4 x i32> @long_by_element(<4 x i32> %sum, <8 x i16> %a, <4 x i16> %b) {
  %high = shufflevector <8 x i16> %a, <8 x i16> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %lane = shufflevector <4 x i16> %b, <4 x i16> poison, <4 x i32> splat (i32 3)
  %x = zext <4 x i16> %high to <4 x i32>
  %y = zext <4 x i16> %lane to <4 x i32>
  %product = mul <4 x i32> %x, %y
  %r = add <4 x i32> %sum, %product
  ret <4 x i32> %r
}

; expect: high_halves_of_sums:
; expect: addhn v
; expect: addhn2
define <16 x i8> @high_halves_of_sums(<16 x i16> %a, <16 x i16> %b) {
  %sum = add <16 x i16> %a, %b
  %high = lshr <16 x i16> %sum, splat (i16 8)
  %r = trunc <16 x i16> %high to <16 x i8>
  ret <16 x i8> %r
}

; Lanes that arrive spread over 64 bits stay so.
; expect: spread_lanes:
; expect: sqadd v0.8b, v0.8b, v1.8b
define <4 x i8> @spread_lanes(<4 x i8> %a, <4 x i8> %b) {
  %r = call <4 x i8> @llvm.sadd.sat(<4 x i8> %a, <4 x i8> %b)
  ret <4 x i8> %r
}

; expect: dot:
; expect: usdot
define i32 @dot(i32 %start, <32 x i8> %a, <32 x i8> %b) {
  %x = sext <32 x i8> %a to <32 x i32>
  %y = zext <32 x i8> %b to <32 x i32>
  %products = mul <32 x i32> %x, %y
  %first = insertelement <4 x i32> zeroinitializer, i32 %start, i32 0
  %sums = call <4 x i32> @llvm.vector.partial.reduce.add(<4 x i32> %first, <32 x i32> %products)
  %r = call i32 @llvm.vector.reduce.add(<4 x i32> %sums)
  ret i32 %r
}

; expect: wide_partial_sum:
; expect: uadalp
define i64 @wide_partial_sum(<2 x i64> %start, <24 x i16> %a) {
  %x = zext <24 x i16> %a to <24 x i64>
  %sums = call <2 x i64> @llvm.vector.partial.reduce.add(<2 x i64> %start, <24 x i64> %x)
  %r = call i64 @llvm.vector.reduce.add(<2 x i64> %sums)
  ret i64 %r
}

; expect: fixed_point_accumulate:
; expect: sqrdmlah
define <8 x i16> @fixed_point_accumulate(<8 x i16> %sum, <8 x i16> %a, <8 x i16> %b) {
  %s = sext <8 x i16> %sum to <8 x i32>
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %product = mul <8 x i32> %x, %y
  %scaled = call <8 x i32> @llvm.riffle.srshr(<8 x i32> %product, <8 x i32> splat (i32 15))
  %total = add <8 x i32> %s, %scaled
  %r = call <8 x i16> @llvm.riffle.trunc.sat.ss(<8 x i32> %total)
  ret <8 x i16> %r
}

; expect: insert_field:
; expect: sli
define <4 x i32> @insert_field(<4 x i32> %a, <4 x i32> %b) {
  %low = and <4 x i32> %a, splat (i32 2047)
  %high = shl <4 x i32> %b, splat (i32 11)
  %r = or <4 x i32> %low, %high
  ret <4 x i32> %r
}

; expect: divisible:
; expect: mla
; expect: cmhs
define <4 x i1> @divisible(<4 x i32> %a) {
  %rest = srem <4 x i32> %a, <i32 14, i32 1, i32 -3, i32 16>
  %r = icmp eq <4 x i32> %rest, zeroinitializer
  ret <4 x i1> %r
}

; expect: round_and_convert:
; expect: fcvtms
define <4 x i32> @round_and_convert(<4 x float> %a) {
  %whole = call <4 x float> @llvm.floor(<4 x float> %a)
  %r = call <4 x i32> @llvm.fptosi.sat(<4 x float> %whole)
  ret <4 x i32> %r
}

; expect: intrinsics_fuse:
; expect: sqdmlal2
define <4 x i32> @intrinsics_fuse(<4 x i32> %sum, <8 x i16> %a, <8 x i16> %b) {
  %x = shufflevector <8 x i16> %a, <8 x i16> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %y = shufflevector <8 x i16> %b, <8 x i16> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %product = call <4 x i32> @llvm.aarch64.neon.sqdmull.v4i32(<4 x i16> %x, <4 x i16> %y)
  %r = call <4 x i32> @llvm.aarch64.neon.sqadd.v4i32(<4 x i32> %sum, <4 x i32> %product)
  ret <4 x i32> %r
}
