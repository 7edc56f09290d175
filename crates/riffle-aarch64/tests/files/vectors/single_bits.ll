; A lane of one bit is held as a mask as wide as its comparison, and must stay one.
; call: bounds(<-1, -1>, <-1, 1>) -> <15, 6>
; call: from_nibbles(<-1, 1, -5, 0, 9, -128, 127, -2>) -> <-1, 0, -1, 0, 0, -1, 0, -1>
; call: undefined_choice(<7, 7, 7, 7>) -> <1, 1, 1, 1>
; call: undefined_lanes(<7, 7>) -> <1, 1, 1, 1>
; call: undefined_extension(<-1, -1, -1, -1>) -> <0, 0, 0, 0>
; riffle check -O0

define <2 x i64> @bounds(<2 x i64> %a, <2 x i64> %b) {
  %x = icmp slt <2 x i64> %a, zeroinitializer
  %y = icmp slt <2 x i64> %b, zeroinitializer
  %umin = call <2 x i1> @llvm.umin(<2 x i1> %x, <2 x i1> %y)
  %umax = call <2 x i1> @llvm.umax(<2 x i1> %x, <2 x i1> %y)
  %smin = call <2 x i1> @llvm.smin(<2 x i1> %x, <2 x i1> %y)
  %smax = call <2 x i1> @llvm.smax(<2 x i1> %x, <2 x i1> %y)
  %one = zext <2 x i1> %umin to <2 x i64>
  %two = select <2 x i1> %umax, <2 x i64> splat (i64 2), <2 x i64> zeroinitializer
  %four = select <2 x i1> %smin, <2 x i64> splat (i64 4), <2 x i64> zeroinitializer
  %eight = select <2 x i1> %smax, <2 x i64> splat (i64 8), <2 x i64> zeroinitializer
  %low = or <2 x i64> %one, %two
  %high = or <2 x i64> %four, %eight
  %r = or <2 x i64> %low, %high
  ret <2 x i64> %r
}

define <8 x i8> @from_nibbles(<8 x i8> %a) {
  %signs = ashr <8 x i8> %a, splat (i8 7)
  %nibbles = trunc <8 x i8> %signs to <8 x i4>
  %bits = trunc nsw <8 x i4> %nibbles to <8 x i1>
  %r = sext <8 x i1> %bits to <8 x i8>
  ret <8 x i8> %r
}

; Either side will do, but not some bits of each. The parameters leave rubbish in a register.
define <4 x i32> @undefined_choice(<4 x i32> %rubbish) {
  %either = select <4 x i1> undef, <4 x i32> splat (i32 1), <4 x i32> splat (i32 2)
  %r = call <4 x i32> @llvm.ctpop(<4 x i32> %either)
  ret <4 x i32> %r
}

define <4 x i32> @undefined_lanes(<2 x i64> %a) {
  %known = icmp slt <2 x i64> %a, zeroinitializer
  %mask = shufflevector <2 x i1> %known, <2 x i1> undef, <4 x i32> <i32 0, i32 2, i32 1, i32 3>
  %either = select <4 x i1> %mask, <4 x i32> splat (i32 1), <4 x i32> splat (i32 2)
  %r = call <4 x i32> @llvm.ctpop(<4 x i32> %either)
  ret <4 x i32> %r
}

define <4 x i32> @undefined_extension(<4 x i32> %rubbish) {
  %wide = zext <4 x i8> undef to <4 x i32>
  %r = lshr <4 x i32> %wide, splat (i32 8)
  ret <4 x i32> %r
}
