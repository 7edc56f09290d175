; Many arrays are tested in vectors, the rows of a nest at once, and a test that must fail is not made.
; riffle compile --cpu neoverse-n1
; expect: twelve:
; expect: uminv
; riffle compile --cpu neoverse-n1 --remarks
; expect: in `twelve`: vectorized loop
; expect: in `vfir8`: vectorized loop
; expect: in `near`: vectorized loop
; expect: in `fade`: vectorized loop
; reject: `mirror`: vectorized loop
; riffle check
; call: near([1, 2, 3, 4, 5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], %0+20, 20) -> void, %0 = [1, 2, 3, 4, 5, 4, 7, 10, 13, 16, 13, 22, 31, 40, 49, 40, 67, 94, 121, 148, 121, 202, 283, 364, 445]
; call: fade([1; 120], 20, %0+39, 16, 4) -> void, %0 = [2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]

define void @twelve(ptr %a0, ptr %a1, ptr %a2, ptr %a3, ptr %a4, ptr %a5, ptr %a6, ptr %a7, ptr %a8, ptr %a9, ptr %a10, ptr %a11, i32 %n) {
entry:
  %cmp52 = icmp sgt i32 %n, 0
  br i1 %cmp52, label %for.body.preheader, label %for.cond.cleanup
for.body.preheader:
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %a0, i64 %indvars.iv
  %0 = load i32, ptr %arrayidx, align 4
  %arrayidx2 = getelementptr inbounds nuw i32, ptr %a1, i64 %indvars.iv
  %1 = load i32, ptr %arrayidx2, align 4
  %arrayidx4 = getelementptr inbounds nuw i32, ptr %a2, i64 %indvars.iv
  %2 = load i32, ptr %arrayidx4, align 4
  %arrayidx6 = getelementptr inbounds nuw i32, ptr %a3, i64 %indvars.iv
  %3 = load i32, ptr %arrayidx6, align 4
  %arrayidx8 = getelementptr inbounds nuw i32, ptr %a4, i64 %indvars.iv
  %4 = load i32, ptr %arrayidx8, align 4
  %arrayidx10 = getelementptr inbounds nuw i32, ptr %a5, i64 %indvars.iv
  %5 = load i32, ptr %arrayidx10, align 4
  %arrayidx12 = getelementptr inbounds nuw i32, ptr %a6, i64 %indvars.iv
  %6 = load i32, ptr %arrayidx12, align 4
  %mul = mul i32 %3, %2
  %add = add i32 %mul, %0
  %arrayidx14 = getelementptr inbounds nuw i32, ptr %a7, i64 %indvars.iv
  store i32 %add, ptr %arrayidx14, align 4
  %mul15 = mul i32 %4, %3
  %add16 = add i32 %mul15, %1
  %arrayidx18 = getelementptr inbounds nuw i32, ptr %a8, i64 %indvars.iv
  store i32 %add16, ptr %arrayidx18, align 4
  %mul19 = mul i32 %5, %4
  %add20 = add i32 %mul19, %2
  %arrayidx22 = getelementptr inbounds nuw i32, ptr %a9, i64 %indvars.iv
  store i32 %add20, ptr %arrayidx22, align 4
  %mul23 = mul i32 %6, %5
  %add24 = add i32 %mul23, %3
  %arrayidx26 = getelementptr inbounds nuw i32, ptr %a10, i64 %indvars.iv
  store i32 %add24, ptr %arrayidx26, align 4
  %mul27 = mul i32 %6, %0
  %add28 = add i32 %mul27, %4
  %arrayidx30 = getelementptr inbounds nuw i32, ptr %a11, i64 %indvars.iv
  store i32 %add28, ptr %arrayidx30, align 4
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @vfir8(ptr %d, ptr %s, i64 %p, i32 %n) {
entry:
  %cmp66 = icmp sgt i32 %n, 0
  br i1 %cmp66, label %for.body.lr.ph, label %for.cond.cleanup
for.body.lr.ph:
  %0 = getelementptr i8, ptr %s, i64 %p
  %mul = shl nsw i64 %p, 1
  %1 = getelementptr i8, ptr %s, i64 %mul
  %mul11 = mul nsw i64 %p, 3
  %2 = getelementptr i8, ptr %s, i64 %mul11
  %mul17 = shl nsw i64 %p, 2
  %3 = getelementptr i8, ptr %s, i64 %mul17
  %mul23 = mul nsw i64 %p, 5
  %4 = getelementptr i8, ptr %s, i64 %mul23
  %mul29 = mul nsw i64 %p, 6
  %5 = getelementptr i8, ptr %s, i64 %mul29
  %mul35 = mul nsw i64 %p, 7
  %6 = getelementptr i8, ptr %s, i64 %mul35
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ 0, %for.body.lr.ph ], [ %indvars.iv.next, %for.body ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %s, i64 %indvars.iv
  %7 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %7 to i16
  %arrayidx2 = getelementptr i8, ptr %0, i64 %indvars.iv
  %8 = load i8, ptr %arrayidx2, align 1
  %conv3 = zext i8 %8 to i16
  %add4 = add nuw nsw i16 %conv3, %conv
  %arrayidx7 = getelementptr i8, ptr %1, i64 %indvars.iv
  %9 = load i8, ptr %arrayidx7, align 1
  %conv8 = zext i8 %9 to i16
  %add9 = add nuw nsw i16 %add4, %conv8
  %arrayidx13 = getelementptr i8, ptr %2, i64 %indvars.iv
  %10 = load i8, ptr %arrayidx13, align 1
  %conv14 = zext i8 %10 to i16
  %add15 = add nuw nsw i16 %add9, %conv14
  %arrayidx19 = getelementptr i8, ptr %3, i64 %indvars.iv
  %11 = load i8, ptr %arrayidx19, align 1
  %conv20 = zext i8 %11 to i16
  %add21 = add nuw nsw i16 %add15, %conv20
  %arrayidx25 = getelementptr i8, ptr %4, i64 %indvars.iv
  %12 = load i8, ptr %arrayidx25, align 1
  %conv26 = zext i8 %12 to i16
  %add27 = add nuw nsw i16 %add21, %conv26
  %arrayidx31 = getelementptr i8, ptr %5, i64 %indvars.iv
  %13 = load i8, ptr %arrayidx31, align 1
  %conv32 = zext i8 %13 to i16
  %add33 = add nuw nsw i16 %add27, %conv32
  %arrayidx37 = getelementptr i8, ptr %6, i64 %indvars.iv
  %14 = load i8, ptr %arrayidx37, align 1
  %conv38 = zext i8 %14 to i16
  %add39 = add nuw nsw i16 %add33, %conv38
  %shr = lshr i16 %add39, 3
  %conv40 = trunc nuw i16 %shr to i8
  %arrayidx42 = getelementptr inbounds nuw i8, ptr %d, i64 %indvars.iv
  store i8 %conv40, ptr %arrayidx42, align 1
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @near(ptr %a, ptr %b, i32 %n) {
entry:
  %cmp6 = icmp sgt i32 %n, 0
  br i1 %cmp6, label %for.body.preheader, label %for.cond.cleanup
for.body.preheader:
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %indvars.iv
  %0 = load i32, ptr %arrayidx, align 4
  %mul = mul i32 %0, 3
  %add = add i32 %mul, 1
  %arrayidx2 = getelementptr inbounds nuw i32, ptr %b, i64 %indvars.iv
  store i32 %add, ptr %arrayidx2, align 4
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @fade(ptr %m, i64 %p, ptr %b, i32 %w, i32 %h) {
entry:
  %cmp26 = icmp sgt i32 %h, 0
  br i1 %cmp26, label %for.cond1.preheader.lr.ph, label %for.cond.cleanup
for.cond1.preheader.lr.ph:
  %cmp224 = icmp sgt i32 %w, 0
  %idx.ext = sext i32 %w to i64
  %wide.trip.count = zext nneg i32 %w to i64
  br label %for.cond1.preheader
for.cond1.preheader:
  %r.029 = phi i32 [ 0, %for.cond1.preheader.lr.ph ], [ %inc12, %for.cond.cleanup3 ]
  %m.addr.028 = phi ptr [ %m, %for.cond1.preheader.lr.ph ], [ %add.ptr, %for.cond.cleanup3 ]
  %b.addr.027 = phi ptr [ %b, %for.cond1.preheader.lr.ph ], [ %add.ptr13, %for.cond.cleanup3 ]
  br i1 %cmp224, label %for.body4, label %for.cond.cleanup3
for.cond.cleanup:
  ret void
for.cond.cleanup3:
  %inc12 = add nuw nsw i32 %r.029, 1
  %add.ptr = getelementptr inbounds i8, ptr %m.addr.028, i64 %p
  %add.ptr13 = getelementptr inbounds i8, ptr %b.addr.027, i64 %idx.ext
  %exitcond31.not = icmp eq i32 %inc12, %h
  br i1 %exitcond31.not, label %for.cond.cleanup, label %for.cond1.preheader
for.body4:
  %indvars.iv = phi i64 [ %indvars.iv.next, %for.body4 ], [ 0, %for.cond1.preheader ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %m.addr.028, i64 %indvars.iv
  %0 = load i8, ptr %arrayidx, align 1
  %arrayidx6 = getelementptr inbounds nuw i8, ptr %b.addr.027, i64 %indvars.iv
  %1 = load i8, ptr %arrayidx6, align 1
  %add = add i8 %1, %0
  %and = and i8 %add, 127
  store i8 %and, ptr %arrayidx, align 1
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup3, label %for.body4
}

define void @mirror(ptr %a, i64 %n) {
entry:
  %cmp9 = icmp sgt i64 %n, 0
  br i1 %cmp9, label %for.body.lr.ph, label %for.cond.cleanup
for.body.lr.ph:
  %0 = getelementptr i8, ptr %a, i64 %n
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %i.010 = phi i64 [ 0, %for.body.lr.ph ], [ %inc, %for.body ]
  %1 = xor i64 %i.010, -1
  %arrayidx = getelementptr i8, ptr %0, i64 %1
  %2 = load i8, ptr %arrayidx, align 1
  %add = add i8 %2, 1
  %arrayidx3 = getelementptr inbounds nuw i8, ptr %a, i64 %i.010
  store i8 %add, ptr %arrayidx3, align 1
  %inc = add nuw nsw i64 %i.010, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}
