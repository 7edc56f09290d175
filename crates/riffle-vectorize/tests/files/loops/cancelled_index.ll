; The indices cancel only while `%next` does not wrap, which the source ensures by not loading. So the load keeps its
; condition, although it seems to read within `%pair`.
; riffle opt -passes=loop-vectorize -S
; expect: select i1
; riffle check
; call: cancelled([0; 9], [1; 9], [7, 8], 2147483647, 9) -> void, %0 = [1, 1, 1, 1, 1, 1, 1, 1, 1]
define void @cancelled(ptr noalias %dst, ptr noalias %src, ptr dereferenceable(8) %pair, i32 %k, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %join ]
  %from = getelementptr inbounds i32, ptr %src, i64 %i
  %x = load i32, ptr %from
  %wanted = icmp slt i32 %x, 0
  br i1 %wanted, label %read, label %join
read:
  %next = add nsw i32 %k, 1
  %high = sext i32 %next to i64
  %low = sext i32 %k to i64
  %index = sub i64 %high, %low
  %at = getelementptr i32, ptr %pair, i64 %index
  %second = load i32, ptr %at
  br label %join
join:
  %y = phi i32 [ %second, %read ], [ %x, %loop ]
  %to = getelementptr inbounds i32, ptr %dst, i64 %i
  store i32 %y, ptr %to
  %i.next = add nuw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
