; The test of the counter is settled first, and leaves a gap among the header's phis when the shared element is rewritten.
; riffle check
; call: halves([9; 12], [1, 2, 3, 4, 5, 6], 10, 12) -> void, %0 = [9, 1, 2, 2, 3, 3, 4, 4, 5, 5, 0, 0]
define void @halves(ptr noalias %out, ptr %in, i64 %width, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %latch ]
  %inside = icmp slt i64 %i, %width
  br i1 %inside, label %read, label %latch
read:
  %half = ashr i64 %i, 1
  %from = getelementptr inbounds i32, ptr %in, i64 %half
  %x = load i32, ptr %from
  br label %latch
latch:
  %value = phi i32 [ %x, %read ], [ 0, %loop ]
  %to = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %value, ptr %to
  %next = add nuw nsw i64 %i, 1
  %again = icmp slt i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
