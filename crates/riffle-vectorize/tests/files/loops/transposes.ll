; Columns become records that lie any distance apart, and so may overwrite each other.
; riffle compile --cpu neoverse-n1 -o -
; expect: zip1
; riffle check

target triple = "aarch64-linux-gnu"

define void @columns_to_records(ptr noalias %out, ptr %in, i64 %apart, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %record = mul nsw i64 %i, %apart
  %to = getelementptr inbounds i8, ptr %out, i64 %record
  %from0 = getelementptr inbounds i8, ptr %in, i64 0
  %x0.at = getelementptr inbounds i8, ptr %from0, i64 %i
  %x0 = load i8, ptr %x0.at
  %to0 = getelementptr inbounds i8, ptr %to, i64 0
  store i8 %x0, ptr %to0
  %from1 = getelementptr inbounds i8, ptr %in, i64 200
  %x1.at = getelementptr inbounds i8, ptr %from1, i64 %i
  %x1 = load i8, ptr %x1.at
  %to1 = getelementptr inbounds i8, ptr %to, i64 1
  store i8 %x1, ptr %to1
  %from2 = getelementptr inbounds i8, ptr %in, i64 400
  %x2.at = getelementptr inbounds i8, ptr %from2, i64 %i
  %x2 = load i8, ptr %x2.at
  %to2 = getelementptr inbounds i8, ptr %to, i64 2
  store i8 %x2, ptr %to2
  %from3 = getelementptr inbounds i8, ptr %in, i64 600
  %x3.at = getelementptr inbounds i8, ptr %from3, i64 %i
  %x3 = load i8, ptr %x3.at
  %to3 = getelementptr inbounds i8, ptr %to, i64 3
  store i8 %x3, ptr %to3
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
