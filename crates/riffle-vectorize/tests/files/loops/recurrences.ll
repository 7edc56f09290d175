; A forward dependence, a scan, a filter, a float maximum, a maximum by pointer, and a histogram.
; riffle compile --remarks
; expect: in `forward`: vectorized loop
; expect: in `totals`: vectorized loop
; expect: in `keep`: vectorized loop
; expect: in `largest`: vectorized loop
; expect: in `place`: vectorized loop
; expect: in `count`: vectorized loop
; riffle check --inputs 24
; call: forward([50; 14], [0; 12], [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12], 12) -> void, %0 = [50, 50, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12], %1 = [51, 51, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]
; call: totals([0, 37, 74, 111, -108, -71, -34, 3, 40, 77, 114, -105, -68, -31, 6, 43, 80, 117, -102, -65], 20) -> void, %0 = [0, 37, 111, -34, 114, 43, 9, 12, 52, -127, -13, -118, 70, 39, 45, 88, -88, 29, -73, 118]
; call: keep([-1, 2, -3, 4, 5, -6, 7, 8, -9, 1, 2, -3, -1, 2, -3, 4, 5, -6, 7, 8, -9, 1, 2, -3], [9; 15], 24) -> 14, %1 = [2, 4, 5, 7, 8, 1, 2, 2, 4, 5, 7, 8, 1, 2, 9]
; A NaN is chosen, and then loses to the next element.
; call: largest([1, 90, 2, 3, 4, 5, 6, 7, 8, nan, 1, 2, 3, 4, 5, 6, 7, 6, 5, 4, 3, 2, 1, 0], 24) -> 7
; call: place([-1, 2, -3, 4, 5, -6, 7, 8, -9, 1, 2, -3, -1, 2, -3, 4, 5, -6, 7, 8, -9, 1, 2, -3], 24) -> 7
define void @forward(ptr noalias %a, ptr noalias %b, ptr %c, i64 %n) {
entry:
  %0 = icmp ne i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup

for.body:
  %1 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %c, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %3 = getelementptr i32, ptr %a, i64 %1
  %4 = getelementptr i8, ptr %3, i64 8
  store i32 %2, ptr %4, align 4
  %5 = load i32, ptr %3, align 4
  %add3 = add nsw i32 %5, 1
  %arrayidx4 = getelementptr inbounds nuw i32, ptr %b, i64 %1
  store i32 %add3, ptr %arrayidx4, align 4
  %inc = add nuw i64 %1, 1
  %6 = icmp ne i64 %inc, %n
  br i1 %6, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  ret void
}

define void @totals(ptr %a, i64 %n) {
entry:
  %0 = icmp ne i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup

for.body:
  %1 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %2 = phi i8 [ %4, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %a, i64 %1
  %3 = load i8, ptr %arrayidx, align 1
  %4 = add i8 %2, %3
  store i8 %4, ptr %arrayidx, align 1
  %inc = add nuw i64 %1, 1
  %5 = icmp ne i64 %inc, %n
  br i1 %5, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  ret void
}

define i64 @keep(ptr %a, ptr noalias %out, i64 %n) {
entry:
  %0 = icmp ne i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup

for.body:
  %1 = phi i64 [ %inc4, %if.end ], [ 0, %entry ]
  %2 = phi i64 [ %4, %if.end ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %1
  %3 = load i32, ptr %arrayidx, align 4
  %cmp1 = icmp sgt i32 %3, 0
  br i1 %cmp1, label %if.then, label %if.end

if.then:
  %inc = add i64 %2, 1
  %arrayidx3 = getelementptr inbounds nuw i32, ptr %out, i64 %2
  store i32 %3, ptr %arrayidx3, align 4
  br label %if.end

if.end:
  %4 = phi i64 [ %2, %for.body ], [ %inc, %if.then ]
  %inc4 = add nuw i64 %1, 1
  %5 = icmp ne i64 %inc4, %n
  br i1 %5, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  %6 = phi i64 [ %4, %if.end ], [ 0, %entry ]
  ret i64 %6
}

define float @largest(ptr %a, i64 %n) {
entry:
  %0 = icmp ne i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup

for.body:
  %1 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %2 = phi float [ %4, %for.body ], [ 0.000000e+00, %entry ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %1
  %3 = load float, ptr %arrayidx, align 4
  %cmp1 = fcmp ogt float %2, %3
  %4 = select i1 %cmp1, float %2, float %3
  %inc = add nuw i64 %1, 1
  %5 = icmp ne i64 %inc, %n
  br i1 %5, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  %6 = phi float [ %4, %for.body ], [ 0.000000e+00, %entry ]
  ret float %6
}

define i64 @place(ptr %a, i64 %n) {
entry:
  %0 = icmp ne i64 %n, 0
  br i1 %0, label %1, label %for.cond.cleanup

1:
  %2 = getelementptr inbounds nuw i32, ptr %a, i64 %n
  %3 = load i32, ptr %a, align 4
  br label %for.body

for.body:
  %4 = phi ptr [ %9, %for.body ], [ %a, %1 ]
  %5 = phi ptr [ %8, %for.body ], [ %a, %1 ]
  %6 = phi i32 [ %10, %for.body ], [ %3, %1 ]
  %7 = load i32, ptr %4, align 4
  %cmp1 = icmp slt i32 %6, %7
  %8 = select i1 %cmp1, ptr %4, ptr %5
  %9 = getelementptr inbounds nuw i8, ptr %4, i64 4
  %cmp = icmp ne ptr %9, %2
  %10 = call i32 @llvm.smax.i32(i32 %6, i32 %7)
  br i1 %cmp, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  %11 = phi ptr [ %8, %for.body ], [ %a, %entry ]
  %sub.ptr.lhs.cast = ptrtoint ptr %11 to i64
  %sub.ptr.rhs.cast = ptrtoint ptr %a to i64
  %sub.ptr.sub = sub i64 %sub.ptr.lhs.cast, %sub.ptr.rhs.cast
  %12 = ashr exact i64 %sub.ptr.sub, 2
  ret i64 %12
}

define void @count(ptr %a, ptr noalias %bins, i64 %n) {
entry:
  %0 = icmp ne i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup

for.body:
  %1 = phi i64 [ %inc10, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %1
  %2 = load float, ptr %arrayidx, align 4
  %3 = call float @llvm.fmuladd.f32(float %2, float 5.000000e-01, float 1.000000e+00)
  %conv = fptosi float %3 to i32
  %4 = call i32 @llvm.smin.i32(i32 %conv, i32 3)
  %5 = call i32 @llvm.smax.i32(i32 %4, i32 0)
  %6 = zext nneg i32 %5 to i64
  %arrayidx9 = getelementptr inbounds i32, ptr %bins, i64 %6
  %7 = load i32, ptr %arrayidx9, align 4
  %inc = add nsw i32 %7, 1
  store i32 %inc, ptr %arrayidx9, align 4
  %inc10 = add nuw i64 %1, 1
  %8 = icmp ne i64 %inc10, %n
  br i1 %8, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  ret void
}

declare i32 @llvm.smax.i32(i32, i32)
declare i32 @llvm.smin.i32(i32, i32)
