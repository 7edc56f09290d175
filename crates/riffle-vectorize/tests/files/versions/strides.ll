; A stride gets a version in which it is one element. A pitch does not.
; riffle opt -passes=loop-versioning -S
; expect: @scal_u
; expect: freeze i32 %inc
; expect: @ufunc
; expect: freeze i64 %so
; expect: @column
; reject: freeze i64 %pitch
; riffle compile --cpu neoverse-n1 --remarks
; expect: in `scal_u`: vectorized loop
; expect: in `ufunc`: vectorized loop
; riffle check
; call: scal_u(20, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19], 1) -> void, %1 = [5, 4, 7, 6, 1, 0, 3, 2, 13, 12, 15, 14, 9, 8, 11, 10, 21, 20, 23, 22]
; call: scal_u(10, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19], 2) -> void, %1 = [5, 1, 7, 3, 1, 5, 3, 7, 13, 9, 15, 11, 9, 13, 11, 15, 21, 17, 23, 19]
; call: ufunc(i16[0; 20], i16[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19], 2, 2, 20) -> void, %0 = [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 8, 9, 9]
; call: ufunc(i16[0; 20], i16[8], 2, 0, 20) -> void, %0 = [4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4]

define void @scal_u(i32 %n, ptr %x, i32 %inc) {
entry:
  %cmp4.not = icmp eq i32 %n, 0
  br i1 %cmp4.not, label %for.cond.cleanup, label %for.body.preheader
for.body.preheader:
  %wide.trip.count = zext i32 %n to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %0 = trunc nuw i64 %indvars.iv to i32
  %mul = mul i32 %inc, %0
  %idxprom = zext i32 %mul to i64
  %arrayidx = getelementptr inbounds nuw i32, ptr %x, i64 %idxprom
  %1 = load i32, ptr %arrayidx, align 4
  %xor = xor i32 %1, 5
  store i32 %xor, ptr %arrayidx, align 4
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @ufunc(ptr %o, ptr %a, i64 %so, i64 %sa, i64 %n) {
entry:
  %cmp6 = icmp sgt i64 %n, 0
  br i1 %cmp6, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i.09 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %o.addr.08 = phi ptr [ %add.ptr, %for.body ], [ %o, %entry ]
  %a.addr.07 = phi ptr [ %add.ptr2, %for.body ], [ %a, %entry ]
  %0 = load i16, ptr %a.addr.07, align 2
  %1 = ashr i16 %0, 1
  store i16 %1, ptr %o.addr.08, align 2
  %inc = add nuw nsw i64 %i.09, 1
  %add.ptr = getelementptr inbounds i8, ptr %o.addr.08, i64 %so
  %add.ptr2 = getelementptr inbounds i8, ptr %a.addr.07, i64 %sa
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @column(ptr %a, i64 %pitch, i64 %w, i64 %h) {
entry:
  %cmp14 = icmp sgt i64 %w, 0
  br i1 %cmp14, label %for.cond1.preheader.lr.ph, label %for.cond.cleanup
for.cond1.preheader.lr.ph:
  %cmp212 = icmp sgt i64 %h, 0
  br label %for.cond1.preheader
for.cond1.preheader:
  %x.015 = phi i64 [ 0, %for.cond1.preheader.lr.ph ], [ %inc6, %for.cond.cleanup3 ]
  %invariant.gep = getelementptr i32, ptr %a, i64 %x.015
  br i1 %cmp212, label %for.body4, label %for.cond.cleanup3
for.cond.cleanup:
  ret void
for.cond.cleanup3:
  %inc6 = add nuw nsw i64 %x.015, 1
  %exitcond16.not = icmp eq i64 %inc6, %w
  br i1 %exitcond16.not, label %for.cond.cleanup, label %for.cond1.preheader
for.body4:
  %y.013 = phi i64 [ %inc, %for.body4 ], [ 0, %for.cond1.preheader ]
  %mul = mul nsw i64 %y.013, %pitch
  %gep = getelementptr i32, ptr %invariant.gep, i64 %mul
  %0 = load i32, ptr %gep, align 4
  %xor = xor i32 %0, 1
  store i32 %xor, ptr %gep, align 4
  %inc = add nuw nsw i64 %y.013, 1
  %exitcond.not = icmp eq i64 %inc, %h
  br i1 %exitcond.not, label %for.cond.cleanup3, label %for.body4
}
