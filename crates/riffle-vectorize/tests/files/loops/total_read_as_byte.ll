; The total's low byte is read in each iteration, so its store cannot wait for the last.
; riffle check
; riffle compile --remarks
; expect: `offset_rows`: loop not vectorized: what is written to `cell` may be accessed again too soon
; call: offset_rows(i32[1], [5; 48], [0; 48], 3) -> void, %0 = [15], %2 = [6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15]

define void @offset_rows(ptr noalias %cell, ptr noalias %src, ptr noalias %dst, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %before = phi i32 [ 0, %entry ], [ %total, %loop ]
  %byte = load i8, ptr %cell
  %offset = zext i8 %byte to i32
  %from0 = getelementptr inbounds [16 x i32], ptr %src, i64 %i, i64 0
  %x0 = load i32, ptr %from0
  %y0 = add i32 %x0, %offset
  %to0 = getelementptr inbounds [16 x i32], ptr %dst, i64 %i, i64 0
  store i32 %y0, ptr %to0
  %from1 = getelementptr inbounds [16 x i32], ptr %src, i64 %i, i64 1
  %x1 = load i32, ptr %from1
  %y1 = add i32 %x1, %offset
  %to1 = getelementptr inbounds [16 x i32], ptr %dst, i64 %i, i64 1
  store i32 %y1, ptr %to1
  %from2 = getelementptr inbounds [16 x i32], ptr %src, i64 %i, i64 2
  %x2 = load i32, ptr %from2
  %y2 = add i32 %x2, %offset
  %to2 = getelementptr inbounds [16 x i32], ptr %dst, i64 %i, i64 2
  store i32 %y2, ptr %to2
  %from3 = getelementptr inbounds [16 x i32], ptr %src, i64 %i, i64 3
  %x3 = load i32, ptr %from3
  %y3 = add i32 %x3, %offset
  %to3 = getelementptr inbounds [16 x i32], ptr %dst, i64 %i, i64 3
  store i32 %y3, ptr %to3
  %from4 = getelementptr inbounds [16 x i32], ptr %src, i64 %i, i64 4
  %x4 = load i32, ptr %from4
  %y4 = add i32 %x4, %offset
  %to4 = getelementptr inbounds [16 x i32], ptr %dst, i64 %i, i64 4
  store i32 %y4, ptr %to4
  %from5 = getelementptr inbounds [16 x i32], ptr %src, i64 %i, i64 5
  %x5 = load i32, ptr %from5
  %y5 = add i32 %x5, %offset
  %to5 = getelementptr inbounds [16 x i32], ptr %dst, i64 %i, i64 5
  store i32 %y5, ptr %to5
  %from6 = getelementptr inbounds [16 x i32], ptr %src, i64 %i, i64 6
  %x6 = load i32, ptr %from6
  %y6 = add i32 %x6, %offset
  %to6 = getelementptr inbounds [16 x i32], ptr %dst, i64 %i, i64 6
  store i32 %y6, ptr %to6
  %from7 = getelementptr inbounds [16 x i32], ptr %src, i64 %i, i64 7
  %x7 = load i32, ptr %from7
  %y7 = add i32 %x7, %offset
  %to7 = getelementptr inbounds [16 x i32], ptr %dst, i64 %i, i64 7
  store i32 %y7, ptr %to7
  %from8 = getelementptr inbounds [16 x i32], ptr %src, i64 %i, i64 8
  %x8 = load i32, ptr %from8
  %y8 = add i32 %x8, %offset
  %to8 = getelementptr inbounds [16 x i32], ptr %dst, i64 %i, i64 8
  store i32 %y8, ptr %to8
  %from9 = getelementptr inbounds [16 x i32], ptr %src, i64 %i, i64 9
  %x9 = load i32, ptr %from9
  %y9 = add i32 %x9, %offset
  %to9 = getelementptr inbounds [16 x i32], ptr %dst, i64 %i, i64 9
  store i32 %y9, ptr %to9
  %from10 = getelementptr inbounds [16 x i32], ptr %src, i64 %i, i64 10
  %x10 = load i32, ptr %from10
  %y10 = add i32 %x10, %offset
  %to10 = getelementptr inbounds [16 x i32], ptr %dst, i64 %i, i64 10
  store i32 %y10, ptr %to10
  %from11 = getelementptr inbounds [16 x i32], ptr %src, i64 %i, i64 11
  %x11 = load i32, ptr %from11
  %y11 = add i32 %x11, %offset
  %to11 = getelementptr inbounds [16 x i32], ptr %dst, i64 %i, i64 11
  store i32 %y11, ptr %to11
  %from12 = getelementptr inbounds [16 x i32], ptr %src, i64 %i, i64 12
  %x12 = load i32, ptr %from12
  %y12 = add i32 %x12, %offset
  %to12 = getelementptr inbounds [16 x i32], ptr %dst, i64 %i, i64 12
  store i32 %y12, ptr %to12
  %from13 = getelementptr inbounds [16 x i32], ptr %src, i64 %i, i64 13
  %x13 = load i32, ptr %from13
  %y13 = add i32 %x13, %offset
  %to13 = getelementptr inbounds [16 x i32], ptr %dst, i64 %i, i64 13
  store i32 %y13, ptr %to13
  %from14 = getelementptr inbounds [16 x i32], ptr %src, i64 %i, i64 14
  %x14 = load i32, ptr %from14
  %y14 = add i32 %x14, %offset
  %to14 = getelementptr inbounds [16 x i32], ptr %dst, i64 %i, i64 14
  store i32 %y14, ptr %to14
  %from15 = getelementptr inbounds [16 x i32], ptr %src, i64 %i, i64 15
  %x15 = load i32, ptr %from15
  %y15 = add i32 %x15, %offset
  %to15 = getelementptr inbounds [16 x i32], ptr %dst, i64 %i, i64 15
  store i32 %y15, ptr %to15
  %total = add i32 %before, %x0
  store i32 %total, ptr %cell
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
