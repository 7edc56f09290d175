; riffle compile --remarks --cpu neoverse-n1 -o /dev/null
; expect: a total for each field
; expect: vectorized values carried round a loop
; riffle check
; call: totals([2; 48], [0; 16], 3) -> void, %1 = [6; 16]

define void @totals(ptr noalias %records, ptr noalias %totals, i64 %n) {
entry:
  br label %rows
rows:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  br label %fields
fields:
  %j = phi i64 [ 0, %rows ], [ %j.next, %fields ]
  %from = getelementptr inbounds [16 x i32], ptr %records, i64 %i, i64 %j
  %to = getelementptr inbounds i32, ptr %totals, i64 %j
  %x = load i32, ptr %from
  %before = load i32, ptr %to
  %sum = add i32 %before, %x
  store i32 %sum, ptr %to
  %j.next = add nuw nsw i64 %j, 1
  %again = icmp ne i64 %j.next, 16
  br i1 %again, label %fields, label %latch
latch:
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %i.next, %n
  br i1 %more, label %rows, label %done
done:
  ret void
}
