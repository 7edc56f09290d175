; Reductions, selections and recurrences that a loop carries.
; riffle compile --remarks --emit asm
; expect: in `last_min_index`: vectorized
; expect: in `first_max`: vectorized
; expect: in `last_match`: vectorized
; expect: in `any_equal`: vectorized
; expect: in `conditional_sum`: vectorized
; expect: in `product`: vectorized
; expect: in `extremes`: vectorized
; expect: in `two_back`: vectorized
; expect: in `in_order`: vectorized
; expect: in `last_value`: vectorized
; riffle check
; riffle check --cpu neoverse-v2
; call: last_min_index([5; 40], 40) -> 9989
; call: last_min_index([6; 40], 40) -> -1787
; call: any_equal([255; 70], 70) -> 9
; call: any_equal([254; 70], 70) -> 4

target triple = "aarch64-unknown-linux-gnu"

define range(i32 -2147483648, 2147483398) i32 @last_min_index(ptr %a, i32 %n) {
entry:
  %cmp14 = icmp sgt i32 %n, 0
  br i1 %cmp14, label %for.body.preheader, label %for.cond.cleanup

for.body.preheader:
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body

for.cond.cleanup.loopexit:
  %0 = shl nsw i32 %spec.select, 8
  %1 = sext i8 %spec.select13 to i32
  %2 = add nsw i32 %0, %1
  br label %for.cond.cleanup

for.cond.cleanup:
  %add = phi i32 [ -1787, %entry ], [ %2, %for.cond.cleanup.loopexit ]
  ret i32 %add

for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %best.016 = phi i8 [ 5, %for.body.preheader ], [ %spec.select13, %for.body ]
  %at.015 = phi i32 [ -7, %for.body.preheader ], [ %spec.select, %for.body ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %a, i64 %indvars.iv
  %3 = load i8, ptr %arrayidx, align 1
  %cmp2.not = icmp sgt i8 %3, %best.016
  %4 = trunc nuw nsw i64 %indvars.iv to i32
  %spec.select = select i1 %cmp2.not, i32 %at.015, i32 %4
  %spec.select13 = call i8 @llvm.smin.i8(i8 %3, i8 %best.016)
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup.loopexit, label %for.body
}

define float @first_max(ptr %a, i64 %n, ptr %at) {
entry:
  %0 = load float, ptr %a, align 4
  %cmp11 = icmp sgt i64 %n, 1
  br i1 %cmp11, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  %best.0.lcssa = phi float [ %0, %entry ], [ %best.1, %for.body ]
  %k.0.lcssa = phi i64 [ 0, %entry ], [ %k.1, %for.body ]
  store i64 %k.0.lcssa, ptr %at, align 8
  ret float %best.0.lcssa

for.body:
  %i.014 = phi i64 [ %inc, %for.body ], [ 1, %entry ]
  %k.013 = phi i64 [ %k.1, %for.body ], [ 0, %entry ]
  %best.012 = phi float [ %best.1, %for.body ], [ %0, %entry ]
  %arrayidx1 = getelementptr inbounds nuw float, ptr %a, i64 %i.014
  %1 = load float, ptr %arrayidx1, align 4
  %cmp2 = fcmp ogt float %1, %best.012
  %best.1 = select i1 %cmp2, float %1, float %best.012
  %k.1 = select i1 %cmp2, i64 %i.014, i64 %k.013
  %inc = add nuw nsw i64 %i.014, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define i16 @last_match(ptr %a, ptr %b, i32 %n) {
entry:
  %cmp12 = icmp sgt i32 %n, 0
  br i1 %cmp12, label %for.body.preheader, label %for.cond.cleanup

for.body.preheader:
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body

for.cond.cleanup:
  %r.0.lcssa = phi i16 [ 3, %entry ], [ %cond.v, %for.body ]
  ret i16 %r.0.lcssa

for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %r.014 = phi i16 [ 3, %for.body.preheader ], [ %cond.v, %for.body ]
  %arrayidx = getelementptr inbounds nuw i16, ptr %b, i64 %indvars.iv
  %0 = load i16, ptr %arrayidx, align 2
  %arrayidx2 = getelementptr inbounds nuw i16, ptr %a, i64 %indvars.iv
  %1 = load i16, ptr %arrayidx2, align 2
  %2 = and i16 %1, 7
  %cmp3 = icmp eq i16 %2, 1
  %cond.v = select i1 %cmp3, i16 %0, i16 %r.014
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define range(i32 4, 10) i32 @any_equal(ptr %a, i32 %n) {
entry:
  %cmp6 = icmp sgt i32 %n, 0
  br i1 %cmp6, label %for.body.preheader, label %for.cond.cleanup

for.body.preheader:
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body

for.cond.cleanup:
  %r.0.lcssa = phi i32 [ 4, %entry ], [ %cond, %for.body ]
  ret i32 %r.0.lcssa

for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %r.07 = phi i32 [ 4, %for.body.preheader ], [ %cond, %for.body ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %a, i64 %indvars.iv
  %0 = load i8, ptr %arrayidx, align 1
  %cmp1 = icmp eq i8 %0, -1
  %cond = select i1 %cmp1, i32 9, i32 %r.07
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define i32 @conditional_sum(ptr %a, i32 %n, i32 %s) {
entry:
  %cmp17 = icmp sgt i32 %n, 0
  br i1 %cmp17, label %for.body.preheader, label %for.cond.cleanup

for.body.preheader:
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body

for.cond.cleanup:
  %s.addr.0.lcssa = phi i32 [ %s, %entry ], [ %s.addr.1, %for.inc ]
  ret i32 %s.addr.0.lcssa

for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.inc ]
  %s.addr.018 = phi i32 [ %s, %for.body.preheader ], [ %s.addr.1, %for.inc ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %indvars.iv
  %0 = load i32, ptr %arrayidx, align 4
  %and = and i32 %0, 1
  %tobool.not = icmp eq i32 %and, 0
  br i1 %tobool.not, label %if.else, label %if.then

if.then:
  %sub = sub i32 %s.addr.018, %0
  br label %for.inc

if.else:
  %and5 = and i32 %0, 2
  %tobool6.not = icmp eq i32 %and5, 0
  %add = add i32 %s.addr.018, 5
  %spec.select = select i1 %tobool6.not, i32 %s.addr.018, i32 %add
  br label %for.inc

for.inc:
  %s.addr.1 = phi i32 [ %sub, %if.then ], [ %spec.select, %if.else ]
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define i32 @product(ptr %a, i32 %n) {
entry:
  %cmp4 = icmp sgt i32 %n, 0
  br i1 %cmp4, label %for.body.preheader, label %for.cond.cleanup

for.body.preheader:
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body

for.cond.cleanup:
  %p.0.lcssa = phi i32 [ 3, %entry ], [ %mul, %for.body ]
  ret i32 %p.0.lcssa

for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %p.05 = phi i32 [ 3, %for.body.preheader ], [ %mul, %for.body ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %indvars.iv
  %0 = load i32, ptr %arrayidx, align 4
  %or = or i32 %0, 1
  %mul = mul i32 %or, %p.05
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define i8 @extremes(ptr %a, i32 %n) {
entry:
  %cmp39 = icmp sgt i32 %n, 0
  br i1 %cmp39, label %for.body.preheader, label %for.cond.cleanup

for.body.preheader:
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body

for.cond.cleanup.loopexit:
  %0 = sub i8 %cond22.in, %.lo.0
  br label %for.cond.cleanup

for.cond.cleanup:
  %sub = phi i8 [ 65, %entry ], [ %0, %for.cond.cleanup.loopexit ]
  ret i8 %sub

for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %hi.041 = phi i8 [ 9, %for.body.preheader ], [ %cond22.in, %for.body ]
  %lo.040 = phi i8 [ -56, %for.body.preheader ], [ %.lo.0, %for.body ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %a, i64 %indvars.iv
  %1 = load i8, ptr %arrayidx, align 1
  %.lo.0 = call i8 @llvm.umin.i8(i8 %1, i8 %lo.040)
  %cond22.in = call i8 @llvm.umax.i8(i8 %1, i8 %hi.041)
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup.loopexit, label %for.body
}

define i32 @two_back(ptr noalias %a, ptr noalias %out, i32 %n) {
entry:
  %cmp10 = icmp sgt i32 %n, 0
  br i1 %cmp10, label %for.body.preheader, label %for.cond.cleanup

for.body.preheader:
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body

for.cond.cleanup.loopexit:
  %0 = xor i32 %1, %p.013
  br label %for.cond.cleanup

for.cond.cleanup:
  %xor = phi i32 [ 3, %entry ], [ %0, %for.cond.cleanup.loopexit ]
  ret i32 %xor

for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %p.013 = phi i32 [ 1, %for.body.preheader ], [ %1, %for.body ]
  %q.011 = phi i32 [ 2, %for.body.preheader ], [ %p.013, %for.body ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %indvars.iv
  %1 = load i32, ptr %arrayidx, align 4
  %add = sub i32 %p.013, %q.011
  %sub = add i32 %add, %1
  %arrayidx2 = getelementptr inbounds nuw i32, ptr %out, i64 %indvars.iv
  store i32 %sub, ptr %arrayidx2, align 4
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup.loopexit, label %for.body
}

define float @in_order(ptr %a, ptr %b, i32 %n) {
entry:
  %cmp17 = icmp sgt i32 %n, 0
  br i1 %cmp17, label %for.body.preheader, label %for.cond.cleanup

for.body.preheader:
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body

for.cond.cleanup:
  %s.0.lcssa = phi float [ 0.000000e+00, %entry ], [ %add, %for.body ]
  ret float %s.0.lcssa

for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %s.019 = phi float [ 0.000000e+00, %for.body.preheader ], [ %add, %for.body ]
  %arrayidx = getelementptr inbounds nuw float, ptr %a, i64 %indvars.iv
  %0 = load float, ptr %arrayidx, align 4
  %arrayidx2 = getelementptr inbounds nuw float, ptr %b, i64 %indvars.iv
  %1 = load float, ptr %arrayidx2, align 4
  %sub = fsub float %0, %1
  %mul = fmul float %0, %1
  %div = fdiv float %sub, %mul
  %mul7 = fmul float %div, %div
  %add = fadd float %s.019, %mul7
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define i32 @last_value(ptr noalias %a, ptr noalias %out, i32 %n) {
entry:
  %cmp7 = icmp sgt i32 %n, 0
  br i1 %cmp7, label %for.body.preheader, label %for.cond.cleanup

for.body.preheader:
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body

for.cond.cleanup:
  %v.0.lcssa = phi i32 [ 0, %entry ], [ %add, %for.body ]
  ret i32 %v.0.lcssa

for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %indvars.iv
  %0 = load i32, ptr %arrayidx, align 4
  %mul = mul i32 %0, 3
  %1 = trunc nuw nsw i64 %indvars.iv to i32
  %add = add i32 %mul, %1
  %arrayidx2 = getelementptr inbounds nuw i32, ptr %out, i64 %indvars.iv
  store i32 %add, ptr %arrayidx2, align 4
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

declare i8 @llvm.smin.i8(i8, i8)

declare i8 @llvm.umin.i8(i8, i8)

declare i8 @llvm.umax.i8(i8, i8)

