; Scalars and vectors share one expansion of division by a constant. Each lane may take another of its cases.
; riffle llc
; expect: narrow_dividend:
; expect: umull
; expect: even_divisor:
; reject: uhadd v0.4s
; reject: div w
; riffle check
; call: unsigned_lanes(255) -> <255, 127, 36, 18, 85, 1, 1, 1>
; call: signed_lanes(-127) -> <-127, 127, -63, 31, -18, 18, -42, 0>
; call: negative_divisors(<100, 6, 7, 0>) -> <-14, 0, -1, 0>
; call: negative_scalar(-9223372036854775808) -> 1317624576693539401
; call: narrow_dividend(-1) -> 306783378
; call: even_divisor(-1) -> 306783378

define <8 x i8> @unsigned_lanes(<8 x i8> %x) {
  %q = udiv <8 x i8> %x, <i8 1, i8 2, i8 7, i8 14, i8 3, i8 128, i8 200, i8 255>
  ret <8 x i8> %q
}

define <8 x i8> @signed_lanes(<8 x i8> %x) {
  %q = sdiv <8 x i8> %x, <i8 1, i8 -1, i8 2, i8 -4, i8 7, i8 -7, i8 3, i8 -128>
  ret <8 x i8> %q
}

define <4 x i16> @negative_divisors(<4 x i16> %x) {
  %low = and <4 x i16> %x, splat (i16 255)
  %q = sdiv <4 x i16> %low, splat (i16 -7)
  ret <4 x i16> %q
}

define i64 @negative_scalar(i64 %x) {
  %q = sdiv i64 %x, -7
  ret i64 %q
}

define <4 x i32> @narrow_dividend(<4 x i32> %x) {
  %half = lshr <4 x i32> %x, splat (i32 1)
  %q = udiv <4 x i32> %half, splat (i32 7)
  ret <4 x i32> %q
}

define <4 x i32> @even_divisor(<4 x i32> %x) {
  %q = udiv <4 x i32> %x, splat (i32 14)
  ret <4 x i32> %q
}
