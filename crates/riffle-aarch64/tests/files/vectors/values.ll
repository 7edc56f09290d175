; Results worked out by hand, for what random inputs seldom reach.
; riffle check

; call: to_signed(<-1.5, 127.9, -128.9, 0.99>) -> <-1, 127, -128, 0>
define <4 x i8> @to_signed(<4 x float> %a) {
  %r = fptosi <4 x float> %a to <4 x i8>
  ret <4 x i8> %r
}

; call: to_unsigned(<65504.0, 0.5, 3.0>) -> <65504, 0, 3>
define <3 x i64> @to_unsigned(<3 x half> %a) {
  %r = fptoui <3 x half> %a to <3 x i64>
  ret <3 x i64> %r
}

; 2^60 + 2^36 + 1 is just above a tie, which rounding to a double first would lose.
; call: rounds_once(<1152921573326323713, 1152921573326323712>) -> <1568669697, 1568669696>
define <2 x i32> @rounds_once(<2 x i64> %a) {
  %f = sitofp <2 x i64> %a to <2 x float>
  %r = bitcast <2 x float> %f to <2 x i32>
  ret <2 x i32> %r
}

; call: divide(<2147483647, -2147483648, 2147483646, -7>, <1, 2147483647, 2147483647, 2>) -> <2147483647, -1, 0, -3>
define <4 x i32> @divide(<4 x i32> %a, <4 x i32> %b) {
  %r = sdiv <4 x i32> %a, %b
  ret <4 x i32> %r
}

; call: divisible(<-128, 126, -126, 0, 7, -1, 64, 96>) -> 125
define i8 @divisible(<8 x i8> %a) {
  %rest = srem <8 x i8> %a, <i8 -128, i8 4, i8 14, i8 9, i8 -7, i8 1, i8 32, i8 36>
  %zero = icmp eq <8 x i8> %rest, zeroinitializer
  %r = bitcast <8 x i1> %zero to i8
  ret i8 %r
}

; call: move_lane(<1, 2, 3, 4, 5, 6, 7>, 6, 1) -> <1, 7, 3, 4, 5, 6, 7>
define <7 x i32> @move_lane(<7 x i32> %a, i64 %from, i8 %to) {
  %x = extractelement <7 x i32> %a, i64 %from
  %r = insertelement <7 x i32> %a, i32 %x, i8 %to
  ret <7 x i32> %r
}

; The buffers end after the last lane that the mask selects.
; call: masked_copy(i32[0, 0, 0], i32[5, 6, 7], <1, 0, 1, 0>) -> <5, -1, 7, -1>, %0 = [5, 0, 7]
define <4 x i32> @masked_copy(ptr noalias %to, ptr %from, <4 x i32> %wanted) {
  %mask = icmp ne <4 x i32> %wanted, zeroinitializer
  %r = call <4 x i32> @llvm.masked.load(ptr align 4 %from, <4 x i1> %mask, <4 x i32> splat (i32 -1))
  call void @llvm.masked.store(<4 x i32> %r, ptr align 4 %to, <4 x i1> %mask)
  ret <4 x i32> %r
}

; Where lanes collide, the last one wins.
; call: gather_and_scatter(i16[10, 20, 30], <2, 0, 900, 1>, <0, 0, 900, 2>) -> void, %0 = [10, 20, 20]
define void @gather_and_scatter(ptr %table, <4 x i32> %from, <4 x i32> %to) {
  %mask = icmp ult <4 x i32> %from, splat (i32 3)
  %sources = getelementptr i16, ptr %table, <4 x i32> %from
  %targets = getelementptr i16, ptr %table, <4 x i32> %to
  %x = call <4 x i16> @llvm.masked.gather(<4 x ptr> align 2 %sources, <4 x i1> %mask, <4 x i16> poison)
  call void @llvm.masked.scatter(<4 x i16> %x, <4 x ptr> align 2 %targets, <4 x i1> %mask)
  ret void
}
