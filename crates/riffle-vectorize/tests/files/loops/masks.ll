; Conditional loads and stores, side exits with stores, a backward search, and a slow path.
; riffle compile --remarks
; expect: in `patch`: vectorized loop
; expect: in `split`: vectorized loop
; expect: in `widen`: vectorized loop
; expect: in `trimmed`: vectorized search
; expect: in `roots`: vectorized loop
; riffle check --inputs 24
; call: patch([0, 1, 2, 0, 0, 5, 6, 7, 0, 9, 1, 2, 3, 4, 0, 6, 7, 8, 9, 1], [100, 101, 102, 103, 104, 105, 106, 107, 108, 109, 110, 111, 112, 113, 114], [0; 20], 20) -> void, %2 = [100, 1, 2, 103, 104, 5, 6, 7, 108, 9, 1, 2, 3, 4, 114, 6, 7, 8, 9, 1]
; call: split([7; 12], [7; 12], [-1, 2, -3, 4, 5, -6, 7, 8, -9, 1, 2, -3], 12) -> void, %0 = [-1, 7, -3, 7, 7, -6, 7, 7, -9, 7, 7, -3], %1 = [0, 7, 0, 7, 7, 0, 7, 7, 0, 7, 7, 0]
; call: trimmed([32, 32, 65, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32, 32], 43) -> 3
define void @patch(ptr %first, ptr %spare, ptr noalias %out, i64 %n) {
entry:
  %0 = icmp ne i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup

for.body:
  %1 = phi i64 [ %inc, %cond.end ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i16, ptr %first, i64 %1
  %2 = load i16, ptr %arrayidx, align 2
  %3 = icmp ne i16 %2, 0
  br i1 %3, label %cond.true, label %cond.false

cond.true:
  %conv2 = sext i16 %2 to i32
  br label %cond.end

cond.false:
  %arrayidx3 = getelementptr inbounds nuw i16, ptr %spare, i64 %1
  %4 = load i16, ptr %arrayidx3, align 2
  %conv4 = sext i16 %4 to i32
  br label %cond.end

cond.end:
  %cond = phi i32 [ %conv2, %cond.true ], [ %conv4, %cond.false ]
  %conv5 = trunc nsw i32 %cond to i16
  %arrayidx6 = getelementptr inbounds nuw i16, ptr %out, i64 %1
  store i16 %conv5, ptr %arrayidx6, align 2
  %inc = add nuw i64 %1, 1
  %5 = icmp ne i64 %inc, %n
  br i1 %5, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  ret void
}

define void @split(ptr noalias %low, ptr noalias %high, ptr %a, i64 %n) {
entry:
  %0 = icmp ne i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup

for.body:
  %1 = phi i64 [ %inc, %if.end ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %cmp1 = icmp slt i32 %2, 0
  br i1 %cmp1, label %if.then, label %if.end

if.then:
  %arrayidx3 = getelementptr inbounds nuw i32, ptr %low, i64 %1
  store i32 %2, ptr %arrayidx3, align 4
  %arrayidx4 = getelementptr inbounds nuw i32, ptr %high, i64 %1
  store i32 0, ptr %arrayidx4, align 4
  br label %if.end

if.end:
  %inc = add nuw i64 %1, 1
  %3 = icmp ne i64 %inc, %n
  br i1 %3, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  ret void
}

define i64 @widen(ptr %text, ptr noalias %wide, i64 %n) {
entry:
  %0 = icmp ne i64 %n, 0
  br i1 %0, label %land.rhs, label %for.end

land.rhs:
  %1 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %text, i64 %1
  %2 = load i8, ptr %arrayidx, align 1
  %3 = icmp sgt i8 %2, -1
  br i1 %3, label %for.body, label %for.end

for.body:
  %conv4 = zext nneg i8 %2 to i16
  %arrayidx5 = getelementptr inbounds nuw i16, ptr %wide, i64 %1
  store i16 %conv4, ptr %arrayidx5, align 2
  %inc = add nuw i64 %1, 1
  %4 = icmp ne i64 %inc, %n
  br i1 %4, label %land.rhs, label %for.end

for.end:
  %5 = phi i64 [ %1, %land.rhs ], [ %inc, %for.body ], [ 0, %entry ]
  ret i64 %5
}

define i64 @trimmed(ptr %text, i64 %n) {
entry:
  %0 = icmp ne i64 %n, 0
  br i1 %0, label %land.rhs, label %while.end

land.rhs:
  %1 = phi i64 [ %2, %while.body ], [ %n, %entry ]
  %2 = add i64 %1, -1
  %arrayidx = getelementptr inbounds nuw i8, ptr %text, i64 %2
  %3 = load i8, ptr %arrayidx, align 1
  %4 = icmp eq i8 %3, 32
  br i1 %4, label %while.body, label %while.end

while.body:
  %5 = icmp ne i64 %2, 0
  br i1 %5, label %land.rhs, label %while.end

while.end:
  %6 = phi i64 [ %1, %land.rhs ], [ %2, %while.body ], [ %n, %entry ]
  ret i64 %6
}

define void @roots(ptr noalias %o, ptr %a, i64 %n) {
entry:
  %0 = icmp ne i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup

for.body:
  %1 = phi i64 [ %inc, %7 ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %1
  %2 = load float, ptr %arrayidx, align 4
  %3 = call float @llvm.sqrt.f32(float %2)
  %4 = fcmp olt float %2, 0.000000e+00
  br i1 %4, label %5, label %7, !prof !0

5:
  %6 = call float @sqrtf(float %2)
  br label %7

7:
  %call = phi float [ %3, %for.body ], [ %6, %5 ]
  %arrayidx1 = getelementptr inbounds nuw i32, ptr %o, i64 %1
  store float %call, ptr %arrayidx1, align 4
  %inc = add nuw i64 %1, 1
  %8 = icmp ne i64 %inc, %n
  br i1 %8, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  ret void
}

declare float @sqrtf(float)

!0 = !{!"branch_weights", i32 1, i32 2000}
