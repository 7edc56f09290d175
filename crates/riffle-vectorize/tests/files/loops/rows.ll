; Seven rows make 42 pairs that may overlap, but lie at only six distances.
; riffle compile --remarks -o /dev/null
; expect: vectorized loop
; expect: parts of `p` may overlap
; riffle check
; call: rows([0; 30], 1, 24) -> void, %0 = [1, 3, 6, 10, 15, 21, 28, 28, 28, 28, 28, 28, 28, 28, 28, 28, 28, 28, 28, 28, 28, 28, 28, 28, 27, 25, 22, 18, 13, 7]
; call: rows([0; 20], 0, 20) -> void, %0 = [28, 28, 28, 28, 28, 28, 28, 28, 28, 28, 28, 28, 28, 28, 28, 28, 28, 28, 28, 28]

define void @rows(ptr %p, i64 %stride, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %start0 = mul nsw i64 %stride, 0
  %index0 = add nsw i64 %start0, %i
  %at0 = getelementptr inbounds i8, ptr %p, i64 %index0
  %x0 = load i8, ptr %at0
  %y0 = add i8 %x0, 1
  store i8 %y0, ptr %at0
  %start1 = mul nsw i64 %stride, 1
  %index1 = add nsw i64 %start1, %i
  %at1 = getelementptr inbounds i8, ptr %p, i64 %index1
  %x1 = load i8, ptr %at1
  %y1 = add i8 %x1, 2
  store i8 %y1, ptr %at1
  %start2 = mul nsw i64 %stride, 2
  %index2 = add nsw i64 %start2, %i
  %at2 = getelementptr inbounds i8, ptr %p, i64 %index2
  %x2 = load i8, ptr %at2
  %y2 = add i8 %x2, 3
  store i8 %y2, ptr %at2
  %start3 = mul nsw i64 %stride, 3
  %index3 = add nsw i64 %start3, %i
  %at3 = getelementptr inbounds i8, ptr %p, i64 %index3
  %x3 = load i8, ptr %at3
  %y3 = add i8 %x3, 4
  store i8 %y3, ptr %at3
  %start4 = mul nsw i64 %stride, 4
  %index4 = add nsw i64 %start4, %i
  %at4 = getelementptr inbounds i8, ptr %p, i64 %index4
  %x4 = load i8, ptr %at4
  %y4 = add i8 %x4, 5
  store i8 %y4, ptr %at4
  %start5 = mul nsw i64 %stride, 5
  %index5 = add nsw i64 %start5, %i
  %at5 = getelementptr inbounds i8, ptr %p, i64 %index5
  %x5 = load i8, ptr %at5
  %y5 = add i8 %x5, 6
  store i8 %y5, ptr %at5
  %start6 = mul nsw i64 %stride, 6
  %index6 = add nsw i64 %start6, %i
  %at6 = getelementptr inbounds i8, ptr %p, i64 %index6
  %x6 = load i8, ptr %at6
  %y6 = add i8 %x6, 7
  store i8 %y6, ptr %at6
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
