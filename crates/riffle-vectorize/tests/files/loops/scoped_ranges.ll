; What the tests before a vector loop say of its count holds there only, and not in the scalar loop beside it.
; riffle check --cpu neoverse-v2
; riffle compile --remarks --cpu neoverse-v2
; expect: `row_maxima`: vectorized loop
; call: row_maxima(2, f32[1, 2, 90, 90, 90, 30, 20], i16[0]) -> void, %2 = [31]

define void @row_maxima(i32 %p2, ptr %p5, ptr %p14) {
entry:
  br label %before
before:
  %row = phi i64 [ 0, %entry ], [ %row.next, %done ]
  %v4 = icmp sgt i32 %p2, 0
  br i1 %v4, label %loop, label %done
loop:
  %count = phi i32 [ 0, %before ], [ %count.next, %latch ]
  %s1 = phi i16 [ 9, %before ], [ %s1.next, %latch ]
  %column = zext i32 %count to i64
  %i = add nsw i64 %column, %row
  %v6 = getelementptr inbounds float, ptr %p5, i64 %i
  %v7 = load float, ptr %v6, align 4
  %v8 = fadd float %v7, 1.0
  %v9 = call i16 @llvm.fptoui.sat.i16.f32(float %v8)
  %v10 = icmp sge i16 %v9, %s1
  %s1.next = select i1 %v10, i16 %v9, i16 %s1
  br label %latch
latch:
  %count.next = add nsw i32 %count, 1
  %v11 = icmp ne i32 %count.next, %p2
  br i1 %v11, label %loop, label %done
done:
  %v13 = phi i16 [ 9, %before ], [ %s1.next, %latch ]
  %v15 = getelementptr inbounds i16, ptr %p14, i64 0
  store i16 %v13, ptr %v15, align 2
  %row.next = add nuw i64 %row, 5
  %v16 = icmp ult i64 %row.next, 10
  br i1 %v16, label %before, label %end
end:
  ret void
}
