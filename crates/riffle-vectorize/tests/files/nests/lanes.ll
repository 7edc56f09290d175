; Lanes across an outer loop, and across strips of short rows. In `@diagonal` each column needs the one before.
; riffle compile --cpu neoverse-n1 --remarks
; expect: in `fir`: vectorized outer loop
; expect: in `down`: vectorized outer loop
; expect: in `rows`: vectorized short rows
; expect: in `fields`: vectorized outer loop
; reject: in `diagonal`: vectorized outer loop
; riffle check --inputs 12
; call: fir([0; 5], [1, 2, 3, 4, 5, 6], [10, 1], 5, 2) -> void, %0 = [12, 23, 34, 45, 56]
; call: down([1, 2, 3, 4, 5, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2], 3, 5) -> void, %0 = [1, 2, 3, 4, 5, 2, 3, 4, 5, 6, 4, 5, 6, 7, 8]
; call: rows([10; 9], 5, [0, 2, 4, 6, 8, 10, 12, 14], 4, 2) -> void, %0 = [5, 6, 7, 8, 10, 9, 10, 11, 12]
; call: fields([1], [1, 2, 3, 4, 5], [0; 4], 4, 2) -> void, %2 = [3, 5, 7, 9]
; call: rows([16; 4], 0, [0; 8], 4, 2) -> void, %0 = [4; 4]

target triple = "aarch64-unknown-linux-gnu"

define void @fir(ptr %out, ptr %in, ptr %taps, i32 %samples, i32 %count) {
entry:
  %cmp22 = icmp sgt i32 %samples, 0
  br i1 %cmp22, label %for.cond1.preheader.lr.ph, label %for.cond.cleanup
for.cond1.preheader.lr.ph:
  %cmp219 = icmp sgt i32 %count, 0
  %wide.trip.count29 = zext nneg i32 %samples to i64
  %wide.trip.count = zext nneg i32 %count to i64
  br label %for.cond1.preheader
for.cond1.preheader:
  %indvars.iv26 = phi i64 [ 0, %for.cond1.preheader.lr.ph ], [ %indvars.iv.next27, %for.cond.cleanup3 ]
  br i1 %cmp219, label %for.body4.preheader, label %for.cond.cleanup3
for.body4.preheader:
  %invariant.gep = getelementptr inbounds float, ptr %in, i64 %indvars.iv26
  br label %for.body4
for.cond.cleanup:
  ret void
for.cond.cleanup3:
  %sum.0.lcssa = phi float [ 0.000000e+00, %for.cond1.preheader ], [ %2, %for.body4 ]
  %arrayidx8 = getelementptr inbounds nuw float, ptr %out, i64 %indvars.iv26
  store float %sum.0.lcssa, ptr %arrayidx8, align 4
  %indvars.iv.next27 = add nuw nsw i64 %indvars.iv26, 1
  %exitcond30.not = icmp eq i64 %indvars.iv.next27, %wide.trip.count29
  br i1 %exitcond30.not, label %for.cond.cleanup, label %for.cond1.preheader
for.body4:
  %indvars.iv = phi i64 [ 0, %for.body4.preheader ], [ %indvars.iv.next, %for.body4 ]
  %sum.020 = phi float [ 0.000000e+00, %for.body4.preheader ], [ %2, %for.body4 ]
  %arrayidx = getelementptr inbounds nuw float, ptr %taps, i64 %indvars.iv
  %0 = load float, ptr %arrayidx, align 4
  %gep = getelementptr inbounds float, ptr %invariant.gep, i64 %indvars.iv
  %1 = load float, ptr %gep, align 4
  %2 = tail call float @llvm.fmuladd.f32(float %0, float %1, float %sum.020)
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup3, label %for.body4
}

define void @down(ptr %a, i64 %rows, i64 %columns) {
entry:
  %has_columns = icmp sgt i64 %columns, 0
  %has_rows = icmp sgt i64 %rows, 1
  br i1 %has_columns, label %column, label %done
column:
  %c = phi i64 [ 0, %entry ], [ %c.next, %column.end ]
  %top = getelementptr i32, ptr %a, i64 %c
  br i1 %has_rows, label %row, label %column.end
row:
  %r = phi i64 [ 1, %column ], [ %r.next, %row ]
  %at = mul nsw i64 %r, %columns
  %above = sub nsw i64 %at, %columns
  %p = getelementptr i32, ptr %top, i64 %at
  %q = getelementptr i32, ptr %top, i64 %above
  %x = load i32, ptr %p
  %y = load i32, ptr %q
  %sum = add i32 %x, %y
  store i32 %sum, ptr %p
  %r.next = add nuw nsw i64 %r, 1
  %more_rows = icmp slt i64 %r.next, %rows
  br i1 %more_rows, label %row, label %column.end
column.end:
  %c.next = add nuw nsw i64 %c, 1
  %more_columns = icmp slt i64 %c.next, %columns
  br i1 %more_columns, label %column, label %done
done:
  ret void
}

define void @diagonal(ptr %a, i64 %rows, i64 %columns) {
entry:
  %cmp23 = icmp sgt i64 %columns, 1
  br i1 %cmp23, label %for.cond1.preheader.lr.ph, label %for.cond.cleanup
for.cond1.preheader.lr.ph:
  %cmp221 = icmp sgt i64 %rows, 1
  br label %for.cond1.preheader
for.cond1.preheader:
  %c.024 = phi i64 [ 1, %for.cond1.preheader.lr.ph ], [ %inc11, %for.cond.cleanup3 ]
  %invariant.gep = getelementptr i32, ptr %a, i64 %c.024
  br i1 %cmp221, label %for.body4, label %for.cond.cleanup3
for.cond.cleanup:
  ret void
for.cond.cleanup3:
  %inc11 = add nuw nsw i64 %c.024, 1
  %exitcond25.not = icmp eq i64 %inc11, %columns
  br i1 %exitcond25.not, label %for.cond.cleanup, label %for.cond1.preheader
for.body4:
  %r.022 = phi i64 [ %inc, %for.body4 ], [ 1, %for.cond1.preheader ]
  %.idx = shl i64 %r.022, 5
  %gep = getelementptr i8, ptr %invariant.gep, i64 %.idx
  %arrayidx = getelementptr i8, ptr %gep, i64 -36
  %0 = load i32, ptr %arrayidx, align 4
  %1 = load i32, ptr %gep, align 4
  %add9 = add i32 %1, %0
  store i32 %add9, ptr %gep, align 4
  %inc = add nuw nsw i64 %r.022, 1
  %exitcond.not = icmp eq i64 %inc, %rows
  br i1 %exitcond.not, label %for.cond.cleanup3, label %for.body4
}

define void @rows(ptr %to, i64 %pitch, ptr %from, i64 %width, i64 %height) {
entry:
  %cmp25 = icmp sgt i64 %height, 0
  br i1 %cmp25, label %for.cond1.preheader.lr.ph, label %for.cond.cleanup
for.cond1.preheader.lr.ph:
  %cmp223 = icmp sgt i64 %width, 0
  br label %for.cond1.preheader
for.cond1.preheader:
  %y.028 = phi i64 [ 0, %for.cond1.preheader.lr.ph ], [ %inc11, %for.cond.cleanup3 ]
  %to.addr.027 = phi ptr [ %to, %for.cond1.preheader.lr.ph ], [ %add.ptr, %for.cond.cleanup3 ]
  %from.addr.026 = phi ptr [ %from, %for.cond1.preheader.lr.ph ], [ %add.ptr12, %for.cond.cleanup3 ]
  br i1 %cmp223, label %for.body4, label %for.cond.cleanup3
for.cond.cleanup:
  ret void
for.cond.cleanup3:
  %inc11 = add nuw nsw i64 %y.028, 1
  %add.ptr = getelementptr inbounds i8, ptr %to.addr.027, i64 %pitch
  %add.ptr12 = getelementptr inbounds i8, ptr %from.addr.026, i64 %width
  %exitcond29.not = icmp eq i64 %inc11, %height
  br i1 %exitcond29.not, label %for.cond.cleanup, label %for.cond1.preheader
for.body4:
  %x.024 = phi i64 [ %inc, %for.body4 ], [ 0, %for.cond1.preheader ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %to.addr.027, i64 %x.024
  %0 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %0 to i16
  %arrayidx5 = getelementptr inbounds nuw i8, ptr %from.addr.026, i64 %x.024
  %1 = load i8, ptr %arrayidx5, align 1
  %conv6 = zext i8 %1 to i16
  %add = add nuw nsw i16 %conv, 1
  %add7 = add nuw nsw i16 %add, %conv6
  %shr = lshr i16 %add7, 1
  %conv8 = trunc nuw i16 %shr to i8
  store i8 %conv8, ptr %arrayidx, align 1
  %inc = add nuw nsw i64 %x.024, 1
  %exitcond.not = icmp eq i64 %inc, %width
  br i1 %exitcond.not, label %for.cond.cleanup3, label %for.body4
}

; The inner loop's first index is a field that is loaded only if that loop runs.
define void @fields(ptr noalias %first, ptr %in, ptr noalias %out, i64 %n, i64 %taps) {
entry:
  %has_taps = icmp sgt i64 %taps, 0
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %outer, label %done
outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %store ]
  br i1 %has_taps, label %before, label %store
before:
  %lag = load i8, ptr %first
  %wide = zext i8 %lag to i64
  %start = add i64 %i, %wide
  br label %inner
inner:
  %k = phi i64 [ 0, %before ], [ %k.next, %inner ]
  %sum = phi float [ 0.0, %before ], [ %sum.next, %inner ]
  %at = sub i64 %start, %k
  %p = getelementptr float, ptr %in, i64 %at
  %x = load float, ptr %p
  %sum.next = fadd float %sum, %x
  %k.next = add nuw nsw i64 %k, 1
  %more = icmp slt i64 %k.next, %taps
  br i1 %more, label %inner, label %store
store:
  %total = phi float [ 0.0, %outer ], [ %sum.next, %inner ]
  %q = getelementptr float, ptr %out, i64 %i
  store float %total, ptr %q
  %i.next = add nuw nsw i64 %i, 1
  %again = icmp slt i64 %i.next, %n
  br i1 %again, label %outer, label %done
done:
  ret void
}
