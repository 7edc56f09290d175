; After a NaN has taken the slow path, the vectors start again from a counter that is no longer a multiple of their width.
; riffle check -O3 --quick --inputs 100
; expect: 1 right
; riffle check --inputs 100
; expect: 1 right
define void @f(float %p1, i64 %p5, ptr noalias %p37, ptr noalias %p70, ptr noalias %p105, i16 %v27, float %v85, i64 %v15, i32 %v33) {
entry:
  %v6 = mul nsw i64 %p5, 3
  br label %before
before:
  %v8 = icmp sgt i64 %v6, 0
  br i1 %v8, label %loop, label %done
loop:
  %count = phi i64 [ 0, %before ], [ %count.next, %latch ]
  %s2 = phi float [ %p1, %before ], [ %s2.next, %latch ]
  %column = bitcast i64 %count to i64
  %i = add nsw i64 %column, 0
  %v9 = trunc i64 %i to i16
  %v10 = zext i16 %v9 to i64
  %v16 = add i64 %v10, %v15
  %v17 = add i64 %v16, 0
  %v18 = ashr i64 %v17, 1
  %v19 = trunc i64 %v18 to i16
  %v28 = call i16 @llvm.ssub.sat.i16(i16 %v19, i16 %v27)
  %v29 = zext i16 %v28 to i32
  %v34 = sub i32 %v29, %v33
  %v35 = call i32 @llvm.abs.i32(i32 %v34, i1 false)
  %v36 = mul nsw i64 %i, 2
  %v38 = getelementptr inbounds i32, ptr %p37, i64 %v36
  store i32 %v35, ptr %v38, align 4
  %v78 = add nsw i64 %i, 7
  %v79 = getelementptr inbounds float, ptr %p70, i64 %v78
  %v80 = load float, ptr %v79, align 4
  %v86 = call float @llvm.copysign.f32(float %v80, float %v85)
  %v87 = fcmp ugt float %v86, %s2
  %s2.next = select i1 %v87, float %v86, float %s2
  br label %latch
latch:
  %count.next = add nsw i64 %count, 1
  %v102 = icmp ult i64 %count.next, %v6
  br i1 %v102, label %loop, label %done
done:
  %v104 = phi float [ %p1, %before ], [ %s2.next, %latch ]
  %v106 = getelementptr inbounds float, ptr %p105, i64 0
  store float %v104, ptr %v106, align 4
  ret void
}
