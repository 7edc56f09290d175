; Totals, bounds and pointers in memory stay in registers, unless the loop itself reaches them.
; riffle compile --cpu neoverse-n1 --remarks
; expect: in `count_if`: vectorized loop
; expect: in `max_if`: vectorized loop
; expect: in `minmax_p`: vectorized loop
; expect: in `scale`: vectorized loop
; riffle check
; call: count_if([5], [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19], 3, 20) -> void, %0 = [21]
; call: count_if(null, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19], 30, 20) -> void
; call: count_if([1, 5, 5, 0, 5, 0, 0, 0, 0, 0, 0, 0], %0, 0, 12) -> void, %0 = [5, 5, 5, 0, 5, 0, 0, 0, 0, 0, 0, 0]
; call: minmax_p([9, 3, 7, 1, 8, 8, 8, 8, 8, 8], %0+3, %0, 10) -> void, %0 = [3, 3, 7, 9, 8, 8, 8, 8, 8, 8]
; call: max_if([5], [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19], 20) -> void, %0 = [19]
; call: self_bound([0; 12], %0+2, 12) -> void, %0 = [3, 4, 5, 6, 7, 0, 0, 0, 0, 0, 0, 0]

define void @count_if(ptr %c, ptr %a, i32 %t, i32 %n) {
entry:
  %cmp5 = icmp sgt i32 %n, 0
  br i1 %cmp5, label %for.body.preheader, label %for.cond.cleanup
for.body.preheader:
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.inc ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %indvars.iv
  %0 = load i32, ptr %arrayidx, align 4
  %cmp1 = icmp sgt i32 %0, %t
  br i1 %cmp1, label %if.then, label %for.inc
if.then:
  %1 = load i32, ptr %c, align 4
  %inc = add nsw i32 %1, 1
  store i32 %inc, ptr %c, align 4
  br label %for.inc
for.inc:
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @max_if(ptr %hi, ptr %a, i32 %n) {
entry:
  %cmp9 = icmp sgt i32 %n, 0
  br i1 %cmp9, label %for.body.lr.ph, label %for.cond.cleanup
for.body.lr.ph:
  %hi.promoted = load i32, ptr %hi, align 4
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ 0, %for.body.lr.ph ], [ %indvars.iv.next, %for.inc ]
  %0 = phi i32 [ %hi.promoted, %for.body.lr.ph ], [ %2, %for.inc ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %indvars.iv
  %1 = load i32, ptr %arrayidx, align 4
  %cmp1 = icmp sgt i32 %1, %0
  br i1 %cmp1, label %if.then, label %for.inc
if.then:
  store i32 %1, ptr %hi, align 4
  br label %for.inc
for.inc:
  %2 = phi i32 [ %0, %for.body ], [ %1, %if.then ]
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @minmax_p(ptr %lo, ptr %hi, ptr %a, i32 %n) {
entry:
  %cmp36 = icmp sgt i32 %n, 0
  br i1 %cmp36, label %for.body.preheader, label %for.cond.cleanup
for.body.preheader:
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %a, i64 %indvars.iv
  %0 = load i8, ptr %arrayidx, align 1
  %1 = load i8, ptr %lo, align 1
  %. = tail call i8 @llvm.umin.i8(i8 %0, i8 %1)
  store i8 %., ptr %lo, align 1
  %2 = load i8, ptr %arrayidx, align 1
  %3 = load i8, ptr %hi, align 1
  %cond22.in = tail call i8 @llvm.umax.i8(i8 %2, i8 %3)
  store i8 %cond22.in, ptr %hi, align 1
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @self_bound(ptr %o, ptr initializes((0, 1)) %len, i32 %m) {
entry:
  %conv = trunc i32 %m to i8
  store i8 %conv, ptr %len, align 1
  %conv18 = and i32 %m, 255
  %cmp9.not = icmp eq i32 %conv18, 0
  br i1 %cmp9.not, label %for.cond.cleanup, label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ %indvars.iv.next, %for.body ], [ 0, %entry ]
  %0 = trunc i64 %indvars.iv to i8
  %conv3 = add i8 %0, 3
  %arrayidx = getelementptr inbounds nuw i8, ptr %o, i64 %indvars.iv
  store i8 %conv3, ptr %arrayidx, align 1
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %1 = load i8, ptr %len, align 1
  %2 = zext i8 %1 to i64
  %cmp = icmp samesign ult i64 %indvars.iv.next, %2
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

define void @scale(ptr %s) {
entry:
  %n = getelementptr inbounds nuw i8, ptr %s, i64 16
  %0 = load i32, ptr %n, align 8
  %cmp10 = icmp sgt i32 %0, 0
  br i1 %cmp10, label %for.body.lr.ph, label %for.cond.cleanup
for.body.lr.ph:
  %in = getelementptr inbounds nuw i8, ptr %s, i64 8
  %g = getelementptr inbounds nuw i8, ptr %s, i64 20
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ 0, %for.body.lr.ph ], [ %indvars.iv.next, %for.body ]
  %1 = load ptr, ptr %in, align 8
  %arrayidx = getelementptr inbounds nuw i8, ptr %1, i64 %indvars.iv
  %2 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %2 to i32
  %3 = load i32, ptr %g, align 4
  %mul = mul nsw i32 %3, %conv
  %shr = lshr i32 %mul, 4
  %conv1 = trunc i32 %shr to i8
  %4 = load ptr, ptr %s, align 8
  %arrayidx3 = getelementptr inbounds nuw i8, ptr %4, i64 %indvars.iv
  store i8 %conv1, ptr %arrayidx3, align 1
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %5 = load i32, ptr %n, align 8
  %6 = sext i32 %5 to i64
  %cmp = icmp slt i64 %indvars.iv.next, %6
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

declare i8 @llvm.umin.i8(i8, i8)
declare i8 @llvm.umax.i8(i8, i8)
