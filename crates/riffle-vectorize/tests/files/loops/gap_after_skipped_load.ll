; The next iteration shows that the conditional load's element is there, but not the gap after that element.
; riffle check -O3 --force-vector-width=4 --inputs 100
; expect: 1 right
define i64 @f(i64 %p1, i64 %p2, i64 %p5, ptr %p13, ptr %p14, i16 %v21) {
entry:
  %v3 = and i64 %p2, 31
  %v4 = sub i64 %v3, 0
  %v6 = and i64 %p5, 31
  %v7 = sub i64 %v6, 9
  br label %before
before:
  %v12 = icmp sgt i64 %p1, %v7
  br i1 %v12, label %loop, label %done
loop:
  %i = phi i64 [ %v7, %before ], [ %i.next, %latch ]
  %v15 = getelementptr inbounds i16, ptr %p14, i64 %i
  %v16 = load i16, ptr %v15, align 1
  %v22 = sub i16 %v16, %v21
  %v23 = sub nsw i64 %i, -2
  %v24 = icmp ult i64 %v23, %v4
  br i1 %v24, label %then25, label %join26
then25:
  %v27 = getelementptr inbounds i16, ptr %p14, i64 %v23
  %v28 = load i16, ptr %v27, align 1
  br label %join26
join26:
  %v29 = phi i16 [ 7, %loop ], [ %v28, %then25 ]
  %v30 = add i16 %v22, %v29
  %v31 = getelementptr inbounds i16, ptr %p13, i64 %i
  store i16 %v30, ptr %v31, align 1
  br label %latch
latch:
  %i.next = add nsw i64 %i, 2
  %v32 = icmp slt i64 %i.next, %p1
  br i1 %v32, label %loop, label %done
done:
  %v33 = phi i64 [ -1, %before ], [ %i, %latch ]
  ret i64 %v33
}
