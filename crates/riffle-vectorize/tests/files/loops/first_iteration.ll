; Only the first iteration has no left neighbour, and without it no load is conditional.
; riffle compile --remarks -o /dev/null
; expect: vectorized loop
; riffle check
; call: differences([5, 7, 10, 14, 19, 25, 32, 40, 49, 59], [0; 10], 10) -> void, %1 = [5, 2, 3, 4, 5, 6, 7, 8, 9, 10]

define void @differences(ptr noalias %src, ptr noalias %dst, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr inbounds i8, ptr %src, i64 %i
  %is_first = icmp eq i64 %i, 0
  br i1 %is_first, label %join, label %inner
inner:
  %beside = getelementptr inbounds i8, ptr %at, i64 -1
  %neighbour = load i8, ptr %beside
  br label %join
join:
  %left = phi i8 [ 0, %loop ], [ %neighbour, %inner ]
  %x = load i8, ptr %at
  %difference = sub i8 %x, %left
  %to = getelementptr inbounds i8, ptr %dst, i64 %i
  store i8 %difference, ptr %to
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
