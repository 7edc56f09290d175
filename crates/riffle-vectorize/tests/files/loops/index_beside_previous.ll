; The index and a value from the iteration before are both phis, with two operands and one.
; riffle check
; riffle compile --remarks
; expect: `pairs`: vectorized loop

define void @pairs(ptr %out, i64 %n, i16 %first, i16 %later, i16 %mask, i16 %set) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %previous = phi i16 [ %first, %entry ], [ %later, %loop ]
  %index = trunc i64 %i to i16
  %row = mul nsw i64 %i, 5
  %left = getelementptr inbounds i16, ptr %out, i64 %row
  store i16 %index, ptr %left
  %rounded = and i16 %previous, -8
  %half = lshr exact i16 %rounded, 1
  %masked = and i16 %half, %mask
  %value = or i16 %masked, %set
  %right = getelementptr inbounds i16, ptr %left, i64 1
  store i16 %value, ptr %right
  %i.next = add nsw i64 %i, 2
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
