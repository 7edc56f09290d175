; Elements that several iterations share are read and written from any start.
; riffle compile --cpu neoverse-n1 --remarks
; expect: in `half_any`: vectorized loop
; expect: in `half_u`: vectorized loop
; expect: in `bits_msb`: vectorized loop
; expect: in `nv12b`: vectorized loop
; expect: in `set_off`: vectorized loop
; expect: in `set_if`: vectorized loop
; expect: in `chk`: vectorized loop
; riffle check
; call: half_any([0; 40], [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19], 3, 40) -> void, %0 = [0, 0, 0, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 8, 9, 9, 10, 10, 11, 11, 12, 12, 13, 13, 14, 14, 15, 15, 16, 16, 17, 17, 18, 18, 19, 19, 20, 20]
; call: set_off([0; 5], [1; 30], 5, 30) -> void, %0 = [-32, -1, -1, -1, 7]
; call: set_if(null, [0; 40], 40) -> void
; call: chk([0; 5], 5, [-1; 33], 3, 33) -> void, %0 = [-8, -1, -1, -1, 15]

define void @half_any(ptr noalias %o, ptr %m, i32 %s, i32 %n) {
entry:
  %cmp7 = icmp slt i32 %s, %n
  br i1 %cmp7, label %for.body.preheader, label %for.cond.cleanup
for.body.preheader:
  %0 = sext i32 %s to i64
  %wide.trip.count = sext i32 %n to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ %0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %1 = trunc nsw i64 %indvars.iv to i32
  %div = sdiv i32 %1, 2
  %idxprom = sext i32 %div to i64
  %arrayidx = getelementptr inbounds i8, ptr %m, i64 %idxprom
  %2 = load i8, ptr %arrayidx, align 1
  %add = add i8 %2, 1
  %arrayidx3 = getelementptr inbounds i8, ptr %o, i64 %indvars.iv
  store i8 %add, ptr %arrayidx3, align 1
  %indvars.iv.next = add nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @half_u(ptr noalias %o, ptr %m, i32 %s, i32 %n) {
entry:
  %cmp8.not = icmp eq i32 %n, 0
  br i1 %cmp8.not, label %for.cond.cleanup, label %for.body.preheader
for.body.preheader:
  %wide.trip.count = zext i32 %n to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %0 = trunc nuw i64 %indvars.iv to i32
  %add = add i32 %s, %0
  %shr = lshr i32 %add, 2
  %idxprom = zext nneg i32 %shr to i64
  %arrayidx = getelementptr inbounds nuw i16, ptr %m, i64 %idxprom
  %1 = load i16, ptr %arrayidx, align 2
  %add1 = add i16 %1, 1
  %arrayidx4 = getelementptr inbounds nuw i16, ptr %o, i64 %indvars.iv
  store i16 %add1, ptr %arrayidx4, align 2
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @bits_msb(ptr %o, ptr %m, i32 %s, i32 %n) {
entry:
  %cmp12 = icmp sgt i32 %n, 0
  br i1 %cmp12, label %for.body.preheader, label %for.cond.cleanup
for.body.preheader:
  %0 = zext i32 %s to i64
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %1 = add nuw i64 %indvars.iv, %0
  %2 = trunc i64 %1 to i32
  %shr = ashr i32 %2, 3
  %idxprom = sext i32 %shr to i64
  %arrayidx = getelementptr inbounds i8, ptr %m, i64 %idxprom
  %3 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %3 to i32
  %4 = trunc i64 %1 to i32
  %and = and i32 %4, 7
  %shr2 = lshr exact i32 128, %and
  %and3 = and i32 %shr2, %conv
  %tobool.not = icmp ne i32 %and3, 0
  %conv4 = sext i1 %tobool.not to i8
  %arrayidx6 = getelementptr inbounds nuw i8, ptr %o, i64 %indvars.iv
  store i8 %conv4, ptr %arrayidx6, align 1
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @nv12b(ptr noalias %o, ptr %uv, ptr %y, i32 %s, i32 %n) {
entry:
  %cmp18 = icmp slt i32 %s, %n
  br i1 %cmp18, label %for.body.preheader, label %for.cond.cleanup
for.body.preheader:
  %0 = sext i32 %s to i64
  %wide.trip.count = sext i32 %n to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ %0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %arrayidx = getelementptr inbounds i8, ptr %y, i64 %indvars.iv
  %1 = load i8, ptr %arrayidx, align 1
  %and = shl i64 %indvars.iv, 32
  %sext = ashr exact i64 %and, 32
  %idxprom1 = and i64 %sext, -2
  %arrayidx2 = getelementptr inbounds i8, ptr %uv, i64 %idxprom1
  %2 = load i8, ptr %arrayidx2, align 1
  %add = add i8 %2, %1
  %add5 = shl i64 %indvars.iv, 32
  %sext21 = ashr exact i64 %add5, 32
  %idxprom6 = or i64 %sext21, 1
  %arrayidx7 = getelementptr inbounds i8, ptr %uv, i64 %idxprom6
  %3 = load i8, ptr %arrayidx7, align 1
  %sub = sub i8 %add, %3
  %arrayidx11 = getelementptr inbounds i8, ptr %o, i64 %indvars.iv
  store i8 %sub, ptr %arrayidx11, align 1
  %indvars.iv.next = add nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @set_off(ptr %m, ptr %a, i64 %s, i64 %n) {
entry:
  %cmp12.not = icmp eq i64 %n, 0
  br i1 %cmp12.not, label %for.cond.cleanup, label %for.body
for.cond.cleanup:
  ret void
for.body:
  %i.013 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %i.013
  %0 = load i32, ptr %arrayidx, align 4
  %cmp1 = icmp sgt i32 %0, 0
  %conv = zext i1 %cmp1 to i8
  %add = add i64 %i.013, %s
  %1 = trunc i64 %add to i8
  %sh_prom = and i8 %1, 7
  %shl = shl nuw i8 %conv, %sh_prom
  %div11 = lshr i64 %add, 3
  %arrayidx3 = getelementptr inbounds nuw i8, ptr %m, i64 %div11
  %2 = load i8, ptr %arrayidx3, align 1
  %or = or i8 %shl, %2
  store i8 %or, ptr %arrayidx3, align 1
  %inc = add nuw i64 %i.013, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @set_if(ptr noalias %m, ptr %a, i32 %n) {
entry:
  %cmp10 = icmp sgt i32 %n, 0
  br i1 %cmp10, label %for.body.preheader, label %for.cond.cleanup
for.body.preheader:
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.inc ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %indvars.iv
  %0 = load i32, ptr %arrayidx, align 4
  %cmp1 = icmp sgt i32 %0, 0
  br i1 %cmp1, label %if.then, label %for.inc
if.then:
  %1 = trunc i64 %indvars.iv to i8
  %rem = and i8 %1, 7
  %shl = shl nuw i8 1, %rem
  %div9 = lshr i64 %indvars.iv, 3
  %idxprom2 = and i64 %div9, 536870911
  %arrayidx3 = getelementptr inbounds nuw i8, ptr %m, i64 %idxprom2
  %2 = load i8, ptr %arrayidx3, align 1
  %conv4 = or i8 %2, %shl
  store i8 %conv4, ptr %arrayidx3, align 1
  br label %for.inc
for.inc:
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @chk(ptr noalias %m, i64 %len, ptr %a, i64 %s, i64 %n) {
entry:
  %cmp14.not = icmp eq i64 %n, 0
  br i1 %cmp14.not, label %for.cond.cleanup, label %for.body
for.cond.cleanup:
  ret void
for.body:
  %i.015 = phi i64 [ %inc, %if.end ], [ 0, %entry ]
  %add = add i64 %i.015, %s
  %div13 = lshr i64 %add, 3
  %cmp1.not = icmp ult i64 %div13, %len
  br i1 %cmp1.not, label %if.end, label %if.then
if.then:
  tail call void @llvm.trap()
  unreachable
if.end:
  %arrayidx = getelementptr inbounds nuw i16, ptr %a, i64 %i.015
  %0 = load i16, ptr %arrayidx, align 2
  %.lobit = lshr i16 %0, 15
  %conv3 = trunc nuw nsw i16 %.lobit to i8
  %1 = trunc i64 %add to i8
  %sh_prom = and i8 %1, 7
  %shl = shl nuw i8 %conv3, %sh_prom
  %arrayidx5 = getelementptr inbounds nuw i8, ptr %m, i64 %div13
  %2 = load i8, ptr %arrayidx5, align 1
  %or = or i8 %shl, %2
  store i8 %or, ptr %arrayidx5, align 1
  %inc = add nuw i64 %i.015, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

declare void @llvm.trap()
