; A result that is computed from frozen poison is open in all its bytes.
; riffle check --inputs 200

define void @powers(ptr %series, ptr %counts, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %first = getelementptr inbounds i32, ptr %series, i64 %i
  %second = getelementptr inbounds i32, ptr %first, i64 1
  %third = getelementptr inbounds i32, ptr %first, i64 2
  %at = getelementptr inbounds i32, ptr %counts, i64 %i
  %count = load i32, ptr %at
  %shifted = shl i32 1, %count
  %frozen = freeze i32 %shifted
  %a = load i32, ptr %first
  %b = load i32, ptr %second
  %product = mul i32 %a, %b
  %sum = add i32 %product, %frozen
  store i32 %sum, ptr %third
  %next = add nuw nsw i64 %i, 1
  %again = icmp slt i64 %next, %n
  br i1 %again, label %loop, label %done

done:
  ret void
}
