; A value that goes from each outer iteration to the next cannot be a term of a total in vectors.
; riffle check
; call: summed([1, 2, 3, 4, 5, 6, 7, 8, 9, 10], 5, 2) -> 20
define i32 @summed(ptr noalias %x, i64 %n, i64 %taps) {
entry:
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %hash = phi i32 [ 1, %entry ], [ %hash.next, %latch ]
  %total = phi i32 [ 0, %entry ], [ %total.next, %latch ]
  br label %inner
inner:
  %k = phi i64 [ 0, %outer ], [ %k.next, %inner ]
  %sum = phi i32 [ 0, %outer ], [ %sum.next, %inner ]
  %at = add nuw nsw i64 %i, %k
  %p = getelementptr inbounds i32, ptr %x, i64 %at
  %v = load i32, ptr %p
  %tripled = mul i32 %sum, 3
  %sum.next = xor i32 %tripled, %v
  %k.next = add nuw nsw i64 %k, 1
  %more = icmp ne i64 %k.next, %taps
  br i1 %more, label %inner, label %latch
latch:
  %scaled = mul i32 %hash, 3
  %hash.next = xor i32 %scaled, %sum.next
  %total.next = add i32 %total, %hash.next
  %i.next = add nuw nsw i64 %i, 1
  %again = icmp ne i64 %i.next, %n
  br i1 %again, label %outer, label %done
done:
  ret i32 %total.next
}
