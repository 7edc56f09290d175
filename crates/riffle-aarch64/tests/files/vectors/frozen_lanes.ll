; A call keeps only the half of a register that a scalar needs, but frozen lanes must outlast it.
; riffle llc
; expect: str q
; expect: bl
; expect: ldr q
; reject: d8
define <4 x float> @frozen_across_call(float %x, ptr %p) {
  %one = insertelement <4 x float> poison, float %x, i32 0
  %frozen = freeze <4 x float> %one
  store <4 x float> %frozen, ptr %p
  call void @elsewhere()
  ret <4 x float> %frozen
}

declare void @elsewhere()
