; A wide shuffle split by register. Of the four result registers, the first is an input register unchanged, the
; second is poison, the third reads one input register and the fourth two: two permutes in all.

target triple = "aarch64-unknown-linux-gnu"

define <16 x i32> @rearrange(<16 x i32> %a, <16 x i32> %b) {
  %r = shufflevector <16 x i32> %a, <16 x i32> %b, <16 x i32> <i32 0, i32 1, i32 2, i32 3, i32 poison, i32 poison, i32 poison, i32 poison, i32 9, i32 8, i32 11, i32 10, i32 12, i32 28, i32 13, i32 29>
  ret <16 x i32> %r
}
