; Tests on the counter are split off. In `@guarded_u`, `i - r` has `nuw` although it starts out of range.
; riffle compile --cpu neoverse-n1 --remarks
; expect: in `blur`: vectorized loop
; expect: in `radius`: vectorized loop
; expect: in `window`: vectorized loop
; expect: in `upto`: vectorized loop
; expect: in `between`: vectorized loop
; expect: in `down`: vectorized loop
; expect: in `guarded_u`: vectorized loop
; riffle check
; call: guarded_u([0; 20], [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11], 4, 12, 20) -> void, %0 = [3, 3, 3, 3, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 3, 3, 3, 3]
; call: window([7; 20], [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19], -3, 20) -> void, %0 = [3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 0, 0, 0]
; call: window([7; 4], null, 9, 4) -> void, %0 = [0, 0, 0, 0]
; call: blur([0; 20], [0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60, 64, 68, 72, 76], 20) -> void, %0 = [1, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60, 64, 68, 72, 75]
; call: blur([0], [9], 1) -> void, %0 = [9]
; call: between([0; 6], 4, 2, 6) -> void

define void @blur(ptr %o, ptr %a, i32 %n) {
entry:
  %cmp33 = icmp sgt i32 %n, 0
  br i1 %cmp33, label %for.body.lr.ph, label %for.cond.cleanup
for.body.lr.ph:
  %sub3 = add nsw i32 %n, -1
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ 0, %for.body.lr.ph ], [ %indvars.iv.next, %for.body ]
  %0 = trunc nuw nsw i64 %indvars.iv to i32
  %1 = tail call i32 @llvm.smax.i32(i32 %0, i32 1)
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %2 = trunc nuw nsw i64 %indvars.iv.next to i32
  %cond10 = tail call i32 @llvm.smin.i32(i32 %2, i32 %sub3)
  %3 = zext nneg i32 %1 to i64
  %4 = getelementptr i8, ptr %a, i64 %3
  %arrayidx = getelementptr i8, ptr %4, i64 -1
  %5 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %5 to i16
  %arrayidx12 = getelementptr inbounds nuw i8, ptr %a, i64 %indvars.iv
  %6 = load i8, ptr %arrayidx12, align 1
  %conv13 = zext i8 %6 to i16
  %mul = shl nuw nsw i16 %conv13, 1
  %add14 = add nuw nsw i16 %mul, %conv
  %idxprom15 = sext i32 %cond10 to i64
  %arrayidx16 = getelementptr inbounds i8, ptr %a, i64 %idxprom15
  %7 = load i8, ptr %arrayidx16, align 1
  %conv17 = zext i8 %7 to i16
  %add18 = add nuw nsw i16 %add14, %conv17
  %shr = lshr i16 %add18, 2
  %conv19 = trunc nuw i16 %shr to i8
  %arrayidx21 = getelementptr inbounds nuw i8, ptr %o, i64 %indvars.iv
  store i8 %conv19, ptr %arrayidx21, align 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @radius(ptr noalias %o, ptr %a, i32 %r, i32 %n) {
entry:
  %cmp34 = icmp sgt i32 %n, 0
  br i1 %cmp34, label %for.body.preheader, label %for.cond.cleanup
for.body.preheader:
  %0 = sext i32 %r to i64
  %1 = sext i32 %r to i64
  %2 = sext i32 %r to i64
  %3 = zext nneg i32 %n to i64
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %if.end15 ]
  %arrayidx = getelementptr inbounds nuw i16, ptr %a, i64 %indvars.iv
  %4 = load i16, ptr %arrayidx, align 2
  %cmp1.not = icmp slt i64 %indvars.iv, %1
  br i1 %cmp1.not, label %if.end, label %if.then
if.then:
  %5 = sub nsw i64 %indvars.iv, %0
  %arrayidx4 = getelementptr inbounds nuw i16, ptr %a, i64 %5
  %6 = load i16, ptr %arrayidx4, align 2
  %add = add i16 %6, %4
  br label %if.end
if.end:
  %v.0 = phi i16 [ %add, %if.then ], [ %4, %for.body ]
  %7 = add nsw i64 %indvars.iv, %2
  %cmp7 = icmp slt i64 %7, %3
  br i1 %cmp7, label %if.then9, label %if.end15
if.then9:
  %arrayidx12 = getelementptr inbounds i16, ptr %a, i64 %7
  %8 = load i16, ptr %arrayidx12, align 2
  %add14 = add i16 %8, %v.0
  br label %if.end15
if.end15:
  %v.1 = phi i16 [ %add14, %if.then9 ], [ %v.0, %if.end ]
  %arrayidx18 = getelementptr inbounds nuw i16, ptr %o, i64 %indvars.iv
  store i16 %v.1, ptr %arrayidx18, align 2
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @window(ptr noalias %o, ptr %a, i32 %r, i32 %n) {
entry:
  %cmp10 = icmp sgt i32 %n, 0
  br i1 %cmp10, label %for.body.preheader, label %for.cond.cleanup
for.body.preheader:
  %0 = sext i32 %r to i64
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %cond.end ]
  %1 = sub nsw i64 %indvars.iv, %0
  %2 = trunc nsw i64 %1 to i32
  %cmp1 = icmp ugt i32 %n, %2
  br i1 %cmp1, label %cond.true, label %cond.end
cond.true:
  %arrayidx = getelementptr inbounds i16, ptr %a, i64 %1
  %3 = load i16, ptr %arrayidx, align 2
  br label %cond.end
cond.end:
  %cond = phi i16 [ %3, %cond.true ], [ 0, %for.body ]
  %arrayidx4 = getelementptr inbounds nuw i16, ptr %o, i64 %indvars.iv
  store i16 %cond, ptr %arrayidx4, align 2
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @upto(ptr noalias %o, ptr %a, ptr %b, i32 %k, i32 %n) {
entry:
  %cmp12 = icmp sgt i32 %n, 0
  br i1 %cmp12, label %for.body.preheader, label %for.cond.cleanup
for.body.preheader:
  %0 = sext i32 %k to i64
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %cmp1 = icmp slt i64 %indvars.iv, %0
  %a.b = select i1 %cmp1, ptr %a, ptr %b
  %. = select i1 %cmp1, i32 1, i32 2
  %arrayidx3 = getelementptr inbounds nuw i32, ptr %a.b, i64 %indvars.iv
  %1 = load i32, ptr %arrayidx3, align 4
  %xor4 = xor i32 %1, %.
  %arrayidx6 = getelementptr inbounds nuw i32, ptr %o, i64 %indvars.iv
  store i32 %xor4, ptr %arrayidx6, align 4
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @between(ptr %o, i32 %lo, i32 %hi, i32 %n) {
entry:
  %cmp7 = icmp sgt i32 %n, 0
  br i1 %cmp7, label %for.body.preheader, label %for.cond.cleanup
for.body.preheader:
  %0 = sext i32 %hi to i64
  %1 = sext i32 %lo to i64
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.inc ]
  %cmp1.not = icmp sge i64 %indvars.iv, %1
  %cmp2 = icmp slt i64 %indvars.iv, %0
  %or.cond = and i1 %cmp1.not, %cmp2
  br i1 %or.cond, label %if.then, label %for.inc
if.then:
  %arrayidx = getelementptr inbounds nuw i32, ptr %o, i64 %indvars.iv
  %2 = load i32, ptr %arrayidx, align 4
  %xor = xor i32 %2, 9
  store i32 %xor, ptr %arrayidx, align 4
  br label %for.inc
for.inc:
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @down(ptr noalias %o, ptr %a, i32 %n) {
entry:
  %cmp26 = icmp sgt i32 %n, 0
  br i1 %cmp26, label %for.body.preheader, label %for.cond.cleanup
for.body.preheader:
  %sub = add nsw i32 %n, -1
  %0 = zext i32 %sub to i64
  %1 = sext i32 %sub to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ %0, %for.body.preheader ], [ %indvars.iv.next, %cond.end11 ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %indvars.iv
  %2 = load i32, ptr %arrayidx, align 4
  %cmp1.not = icmp eq i64 %indvars.iv, 0
  br i1 %cmp1.not, label %cond.end, label %cond.true
cond.true:
  %arrayidx4 = getelementptr i8, ptr %arrayidx, i64 -4
  %3 = load i32, ptr %arrayidx4, align 4
  br label %cond.end
cond.end:
  %cond = phi i32 [ %3, %cond.true ], [ 7, %for.body ]
  %xor = xor i32 %cond, %2
  %cmp6 = icmp slt i64 %indvars.iv, %1
  br i1 %cmp6, label %cond.true7, label %cond.end11
cond.true7:
  %arrayidx9 = getelementptr inbounds nuw i8, ptr %arrayidx, i64 4
  %4 = load i32, ptr %arrayidx9, align 4
  br label %cond.end11
cond.end11:
  %cond12 = phi i32 [ %4, %cond.true7 ], [ 1, %cond.end ]
  %xor13 = xor i32 %xor, %cond12
  %arrayidx15 = getelementptr inbounds nuw i32, ptr %o, i64 %indvars.iv
  store i32 %xor13, ptr %arrayidx15, align 4
  %indvars.iv.next = add nsw i64 %indvars.iv, -1
  %cmp = icmp sgt i64 %indvars.iv, 0
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

define void @guarded_u(ptr noalias %o, ptr %a, i32 %r, i32 %m, i32 %n) {
entry:
  %cmp13.not = icmp eq i32 %n, 0
  br i1 %cmp13.not, label %for.cond.cleanup, label %for.body.preheader
for.body.preheader:
  %0 = zext i32 %r to i64
  %1 = zext i32 %m to i64
  %2 = zext i32 %r to i64
  %wide.trip.count = zext i32 %n to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %cond.end ]
  %cmp1.not = icmp samesign ult i64 %indvars.iv, %2
  br i1 %cmp1.not, label %cond.end, label %land.lhs.true
land.lhs.true:
  %3 = sub nuw nsw i64 %indvars.iv, %0
  %cmp2 = icmp samesign ult i64 %3, %1
  br i1 %cmp2, label %cond.true, label %cond.end
cond.true:
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  br label %cond.end
cond.end:
  %cond = phi i32 [ %4, %cond.true ], [ 3, %land.lhs.true ], [ 3, %for.body ]
  %arrayidx5 = getelementptr inbounds nuw i32, ptr %o, i64 %indvars.iv
  store i32 %cond, ptr %arrayidx5, align 4
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

declare i32 @llvm.smax.i32(i32, i32)
declare i32 @llvm.smin.i32(i32, i32)
