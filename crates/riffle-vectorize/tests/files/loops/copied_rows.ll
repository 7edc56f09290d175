; An inner loop that has become a `memcpy` is named as such.
; riffle compile --remarks
; expect: in `rows`: loop not vectorized: each iteration copies or fills a block
; reject: side effects
; call: rows([0; 5], [1, 2, 3, 4], 2, 2, 3) -> void, %0 = [1, 2, 0, 3, 4]

target triple = "aarch64-unknown-linux-gnu"

define void @rows(ptr noalias %d, ptr noalias %s, i64 %w, i64 %h, i64 %pitch) {
entry:
  br label %outer
outer:
  %y = phi i64 [ 0, %entry ], [ %outer.next, %outer.end ]
  br label %inner
inner:
  %x = phi i64 [ 0, %outer ], [ %inner.next, %inner.end ]
  %from.row = mul i64 %y, %w
  %from.index = add i64 %from.row, %x
  %from = getelementptr inbounds i32, ptr %s, i64 %from.index
  %to.row = mul i64 %y, %pitch
  %to.index = add i64 %to.row, %x
  %to = getelementptr inbounds i32, ptr %d, i64 %to.index
  %v = load i32, ptr %from
  store i32 %v, ptr %to
  br label %inner.end
inner.end:
  %inner.next = add nuw nsw i64 %x, 1
  %inner.again = icmp slt i64 %inner.next, %w
  br i1 %inner.again, label %inner, label %outer.end
outer.end:
  %outer.next = add nuw nsw i64 %y, 1
  %outer.again = icmp slt i64 %outer.next, %h
  br i1 %outer.again, label %outer, label %done
done:
  ret void
}
