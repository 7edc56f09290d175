; A frozen lane that nothing wrote is the same in memory and when it is extracted.
; only: aarch64
; call: difference([1, 2, 3, 4], 5, [1431655765; 4]) -> 0
; riffle compile -O3 -o -
; expect: bl dirty
; expect: ldr q

@place = global <8 x i32> zeroinitializer

define <4 x i32> @dirty(<4 x i32> %x) noinline {
  %noise = call <4 x i32> asm sideeffect "", "=w,0"(<4 x i32> %x)
  ret <4 x i32> %noise
}

define i32 @difference(<4 x i32> %x, i32 %fifth, <4 x i32> %noise) {
  %long = shufflevector <4 x i32> %x, <4 x i32> poison, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 poison, i32 poison, i32 poison, i32 poison>
  %filled = insertelement <8 x i32> %long, i32 %fifth, i64 4
  %frozen = freeze <8 x i32> %filled
  store volatile <8 x i32> %frozen, ptr @place
  %unused = call <4 x i32> @dirty(<4 x i32> %noise)
  %extracted = extractelement <8 x i32> %frozen, i64 5
  %stored = load volatile i32, ptr getelementptr (i32, ptr @place, i64 5)
  %difference = sub i32 %extracted, %stored
  store volatile <8 x i32> zeroinitializer, ptr @place
  ret i32 %difference
}
