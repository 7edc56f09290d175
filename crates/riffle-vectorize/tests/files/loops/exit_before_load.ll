; The exit tests the element before, and comes ahead of the load: the iteration that leaves reads nothing, so no step may.
; riffle check --force-vector-width=16 --inputs 100
; expect: 1 right
; call: after_positive([-1, -2, 3], 0, 99) -> 3
; call: after_positive([], 1, 99) -> 0
define i64 @after_positive(ptr %x, i8 %start, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %last = phi i8 [ %start, %entry ], [ %element, %latch ]
  %is_positive = icmp sgt i8 %last, 0
  br i1 %is_positive, label %done, label %latch
latch:
  %p = getelementptr inbounds i8, ptr %x, i64 %i
  %element = load i8, ptr %p
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %count = phi i64 [ %i, %loop ], [ -1, %latch ]
  ret i64 %count
}
