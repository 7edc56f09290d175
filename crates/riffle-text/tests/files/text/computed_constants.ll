; Constant expressions that no relocation expresses are computed by instructions, also inside vectors and aggregates.
; riffle compile --emit asm
; expect: lanes:
; call: lanes(3) -> 10
; call: splats(5) -> 20
; call: members(1) -> 13
; call: members(0) -> 7
; call: floats() -> true

@pool = global [64 x i8] zeroinitializer
@other = global i8 0

define i32 @lanes(i64 %offset) {
  %pointer = getelementptr i8, ptr @pool, i64 %offset
  %address = ptrtoint ptr %pointer to i32
  %first = insertelement <4 x i32> zeroinitializer, i32 %address, i64 0
  %addresses = shufflevector <4 x i32> %first, <4 x i32> poison, <4 x i32> <i32 0, i32 1, i32 0, i32 0>
  %offsets = sub <4 x i32> %addresses, <i32 ptrtoint (ptr @pool to i32), i32 -2, i32 ptrtoint (ptr @pool to i32), i32 ptrtoint (ptr getelementptr (i8, ptr @pool, i64 1) to i32)>
  %sum = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %offsets)
  ret i32 %sum
}

define i16 @splats(i64 %offset) {
  %pointers = getelementptr i8, <4 x ptr> splat (ptr @pool), i64 %offset
  %addresses = ptrtoint <4 x ptr> %pointers to <4 x i16>
  %offsets = sub <4 x i16> %addresses, splat (i16 ptrtoint (ptr @pool to i16))
  %sum = call i16 @llvm.vector.reduce.add.v4i16(<4 x i16> %offsets)
  ret i16 %sum
}

define i64 @members(i1 %computed) {
entry:
  br i1 %computed, label %then, label %join
then:
  br label %join
join:
  %record = phi { i64, [1 x <2 x i64>] } [ { i64 7, [1 x <2 x i64>] zeroinitializer }, %entry ], [ { i64 4, [1 x <2 x i64>] [<2 x i64> <i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @pool, i64 9) to i64), i64 ptrtoint (ptr @other to i64)), i64 sub (i64 ptrtoint (ptr @other to i64), i64 ptrtoint (ptr @pool to i64))>] }, %then ]
  %plain = extractvalue { i64, [1 x <2 x i64>] } %record, 0
  %distances = extractvalue { i64, [1 x <2 x i64>] } %record, 1, 0
  %sum = call i64 @llvm.vector.reduce.add.v2i64(<2 x i64> %distances)
  %total = add i64 %plain, %sum
  ret i64 %total
}

define i1 @floats() {
  %bits = bitcast <2 x float> splat (float bitcast (i32 ptrtoint (ptr @pool to i32) to float)) to <2 x i32>
  %lane = extractelement <2 x i32> %bits, i64 1
  %same = icmp eq i32 %lane, ptrtoint (ptr @pool to i32)
  ret i1 %same
}
