; Poison in some lanes of a shuffle says nothing of the others.
; riffle compile --emit asm
; expect: ld1r
; expect: dup
; call: splat_with_gap(i32[1, 2, 3, 4, 5, 6, 7, 8]) -> <2, 2, 2, 2>
; call: splat_of_second(<1, 2, 3, 4>, 9) -> <2, 2, 2, 2>

define <4 x i32> @splat_with_gap(ptr %p) {
  %v = load <8 x i32>, ptr %p, align 4
  %splat = shufflevector <8 x i32> %v, <8 x i32> poison,
    <8 x i32> <i32 1, i32 1, i32 poison, i32 poison, i32 1, i32 1, i32 1, i32 1>
  %r = shufflevector <8 x i32> %splat, <8 x i32> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  ret <4 x i32> %r
}

; The insert is out of range, and the mask names a lane of the other operand.
define <4 x i32> @splat_of_second(<4 x i32> %b, i32 %x) {
  %a = insertelement <4 x i32> poison, i32 %x, i32 5
  %r = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> splat (i32 5)
  ret <4 x i32> %r
}
