; A filter's stores come before the other stores of a step. They must not pass each other, or overwrite what is still to be read.
; riffle compile --remarks
; expect: in `in_place`: vectorized loop
; riffle check
; call: terminated([9; 42], [65; 40], 40) -> 40, %0 = [65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 65, 0, 9]
; call: in_place([1; 16], [0; 46], 16) -> 16, %0 = [5; 16], %1 = [1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1]
define i64 @terminated(ptr noalias %out, ptr noalias %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %count = phi i64 [ 0, %entry ], [ %count.next, %latch ]
  %from = getelementptr inbounds i8, ptr %in, i64 %i
  %x = load i8, ptr %from
  %keeps = icmp ne i8 %x, 32
  br i1 %keeps, label %keep, label %latch
keep:
  %to = getelementptr inbounds i8, ptr %out, i64 %count
  store i8 %x, ptr %to
  %after = getelementptr inbounds i8, ptr %to, i64 1
  store i8 0, ptr %after
  %more = add nuw nsw i64 %count, 1
  br label %latch
latch:
  %count.next = phi i64 [ %more, %keep ], [ %count, %loop ]
  %i.next = add nuw nsw i64 %i, 1
  %again = icmp slt i64 %i.next, %n
  br i1 %again, label %loop, label %done
done:
  ret i64 %count.next
}

define i64 @in_place(ptr %a, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %count = phi i64 [ 0, %entry ], [ %count.next, %latch ]
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %from
  %copy = getelementptr inbounds [3 x i32], ptr %out, i64 %i
  store i32 %x, ptr %copy
  %keeps = trunc i32 %x to i1
  br i1 %keeps, label %keep, label %latch
keep:
  %to = getelementptr inbounds i32, ptr %a, i64 %count
  %scaled = mul i32 %x, 5
  store i32 %scaled, ptr %to
  %more = add nuw nsw i64 %count, 1
  br label %latch
latch:
  %count.next = phi i64 [ %more, %keep ], [ %count, %loop ]
  %i.next = add nuw nsw i64 %i, 1
  %again = icmp slt i64 %i.next, %n
  br i1 %again, label %loop, label %done
done:
  ret i64 %count.next
}
