; Lanes of over 64 bits lie end to end in memory and in a bit cast, whatever their width.
; call: second_lane(i64[0, 7, 0]) -> 3
; call: middle_words(<1, 2, 3, 4, 5, 6>) -> <4, 5, 6, 1, 2, 3>
; riffle check -O0
; riffle check

define i64 @second_lane(ptr %p) {
  %v = load <2 x i65>, ptr %p, align 8
  %lane = extractelement <2 x i65> %v, i32 1
  %r = trunc i65 %lane to i64
  ret i64 %r
}

define <6 x i32> @middle_words(<6 x i32> %words) {
  %v = bitcast <6 x i32> %words to <2 x i96>
  %swapped = shufflevector <2 x i96> %v, <2 x i96> poison, <2 x i32> <i32 1, i32 0>
  %r = bitcast <2 x i96> %swapped to <6 x i32>
  ret <6 x i32> %r
}

define <4 x i65> @same_type(<4 x i65> %v) {
  %r = bitcast <4 x i65> %v to <4 x i65>
  ret <4 x i65> %r
}

define <10 x i13> @to_narrow_lanes(<2 x i65> %v) {
  %sum = add <2 x i65> %v, %v
  %r = bitcast <2 x i65> %sum to <10 x i13>
  ret <10 x i13> %r
}

define <3 x i130> @to_other_wide_lanes(<5 x i78> %v) {
  %r = bitcast <5 x i78> %v to <3 x i130>
  ret <3 x i130> %r
}

define void @incremented(ptr %p) {
  %v = load <8 x i67>, ptr %p, align 1
  %r = add <8 x i67> %v, splat (i67 1)
  store <8 x i67> %r, ptr %p, align 1
  ret void
}
