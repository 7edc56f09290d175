; Lanes across an outer loop, round a conditional update. No lane stores unless its iteration does: `@marks` has a
; result that ends with its last marked column.
; riffle compile --cpu neoverse-n1 --remarks
; expect: in `peaks`: vectorized outer loop
; riffle compile --target x86_64-unknown-linux-gnu --cpu x86-64-v3 --remarks
; expect: in `peaks`: vectorized outer loop
; expect: in `marks`: vectorized outer loop
; riffle check --inputs 12
; call: peaks([0, 5, 10, 15, 20, 25, 1, 6, 11, 16, 21, 26, 2, 7, 12, 17, 22, 27, 3], [0, 14, 5, 19, 10, 1, 15, 6, 20, 11, 2, 16, 7, 21, 12, 3, 17, 8, 22, 13, 4, 18, 9, 0, 14, 5, 19, 10, 1, 15, 6, 20, 11, 2, 16, 7, 21, 12, 3, 17, 8, 22, 13, 4, 18, 9, 0, 14, 5, 19, 10, 1, 15, 6, 20, 11, 2], 3, 19) -> void, %0 = [13, 17, 18, 22, 20, 25, 18, 19, 20, 16, 21, 26, 20, 21, 15, 17, 22, 27, 22]
; call: marks([-1; 3], [0, 4, 9, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 6, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], 2, 16) -> void, %0 = [-1, 6, 9]

target triple = "aarch64-unknown-linux-gnu"

define void @peaks(ptr %o, ptr %a, i64 %n, i64 %m) {
entry:
  br label %outer
outer:
  %j = phi i64 [ 0, %entry ], [ %outer.next, %outer.end ]
  br label %inner
inner:
  %i = phi i64 [ 0, %outer ], [ %inner.next, %inner.end ]
  %from.row = mul i64 %i, %m
  %from.index = add i64 %from.row, %j
  %from = getelementptr inbounds i32, ptr %a, i64 %from.index
  %v = load i32, ptr %from
  %to = getelementptr inbounds i32, ptr %o, i64 %j
  %old = load i32, ptr %to
  %wins = icmp sgt i32 %v, %old
  br i1 %wins, label %update, label %inner.end
update:
  store i32 %v, ptr %to
  br label %inner.end
inner.end:
  %inner.next = add nuw nsw i64 %i, 1
  %inner.again = icmp slt i64 %inner.next, %n
  br i1 %inner.again, label %inner, label %outer.end
outer.end:
  %outer.next = add nuw nsw i64 %j, 1
  %outer.again = icmp slt i64 %outer.next, %m
  br i1 %outer.again, label %outer, label %done
done:
  ret void
}

define void @marks(ptr %o, ptr %a, i64 %n, i64 %m) {
entry:
  br label %outer
outer:
  %j = phi i64 [ 0, %entry ], [ %outer.next, %outer.end ]
  br label %inner
inner:
  %i = phi i64 [ 0, %outer ], [ %inner.next, %inner.end ]
  %from.row = mul i64 %i, %m
  %from.index = add i64 %from.row, %j
  %from = getelementptr inbounds i32, ptr %a, i64 %from.index
  %v = load i32, ptr %from
  %to = getelementptr inbounds i32, ptr %o, i64 %j
  %wins = icmp sgt i32 %v, 0
  br i1 %wins, label %update, label %inner.end
update:
  store i32 %v, ptr %to
  br label %inner.end
inner.end:
  %inner.next = add nuw nsw i64 %i, 1
  %inner.again = icmp slt i64 %inner.next, %n
  br i1 %inner.again, label %inner, label %outer.end
outer.end:
  %outer.next = add nuw nsw i64 %j, 1
  %outer.again = icmp slt i64 %outer.next, %m
  br i1 %outer.again, label %outer, label %done
done:
  ret void
}
