; Strides, gaps, dependences, overlap and early exits.
; riffle compile --remarks --emit asm
; expect: in `may_overlap`: vectorized
; expect: `d` may overlap `s`, which is tested first
; expect: in `different_rates`: vectorized
; expect: in `four_back`: vectorized loop, 4 iterations a step
; expect: in `reads_ahead`: vectorized
; expect: in `backwards_with_gap`: vectorized
; expect: in `five_of_seven`: vectorized
; expect: in `leaves_holes`: vectorized
; expect: in `wrapping_index`: vectorized
; expect: in `either_store`: vectorized
; expect: in `walks`: vectorized
; expect: in `find_byte`: vectorized search
; riffle check
; riffle check --cpu neoverse-v2
; call: find_byte([7; 100], 100) -> -1
; call: find_byte([1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0], 1000) -> 20

target triple = "aarch64-unknown-linux-gnu"

define void @may_overlap(ptr %d, ptr %s, i32 %n) {
entry:
  %cmp7 = icmp sgt i32 %n, 0
  br i1 %cmp7, label %for.body.preheader, label %for.cond.cleanup

for.body.preheader:
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body

for.cond.cleanup:
  ret void

for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %s, i64 %indvars.iv
  %0 = load i8, ptr %arrayidx, align 1
  %add = add i8 %0, 1
  %arrayidx3 = getelementptr inbounds nuw i8, ptr %d, i64 %indvars.iv
  store i8 %add, ptr %arrayidx3, align 1
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @different_rates(ptr %d, ptr %s, i32 %n) {
entry:
  %cmp7 = icmp sgt i32 %n, 0
  br i1 %cmp7, label %for.body.preheader, label %for.cond.cleanup

for.body.preheader:
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body

for.cond.cleanup:
  ret void

for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %s, i64 %indvars.iv
  %0 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %0 to i16
  %mul = mul nuw nsw i16 %conv, 3
  %arrayidx3 = getelementptr inbounds nuw i16, ptr %d, i64 %indvars.iv
  store i16 %mul, ptr %arrayidx3, align 2
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @four_back(ptr %a, i64 %n) {
entry:
  %cmp6 = icmp sgt i64 %n, 4
  br i1 %cmp6, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  ret void

for.body:
  %i.07 = phi i64 [ %inc, %for.body ], [ 4, %entry ]
  %0 = getelementptr i32, ptr %a, i64 %i.07
  %arrayidx = getelementptr i8, ptr %0, i64 -16
  %1 = load i32, ptr %arrayidx, align 4
  %add = add i32 %1, 1
  store i32 %add, ptr %0, align 4
  %inc = add nuw nsw i64 %i.07, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body, !llvm.loop !40
}

define void @reads_ahead(ptr %a, i64 %n) {
entry:
  %cmp6 = icmp sgt i64 %n, 0
  br i1 %cmp6, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  ret void

for.body:
  %i.07 = phi i64 [ %add, %for.body ], [ 0, %entry ]
  %add = add nuw nsw i64 %i.07, 1
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %add
  %0 = load i32, ptr %arrayidx, align 4
  %xor = xor i32 %0, 5
  %arrayidx1 = getelementptr inbounds nuw i32, ptr %a, i64 %i.07
  store i32 %xor, ptr %arrayidx1, align 4
  %exitcond.not = icmp eq i64 %add, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @backwards_with_gap(ptr noalias %a, ptr noalias %out, i64 %n) {
entry:
  %cmp13 = icmp sgt i64 %n, 0
  br i1 %cmp13, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  ret void

for.body:
  %i.014 = phi i64 [ %dec, %for.body ], [ %n, %entry ]
  %.idx = mul i64 %i.014, 6
  %0 = getelementptr i8, ptr %a, i64 %.idx
  %arrayidx = getelementptr i8, ptr %0, i64 -6
  %1 = load i16, ptr %arrayidx, align 2
  %arrayidx3 = getelementptr i8, ptr %0, i64 -4
  %2 = load i16, ptr %arrayidx3, align 2
  %add = add i16 %2, %1
  %3 = getelementptr i16, ptr %out, i64 %i.014
  %arrayidx7 = getelementptr i8, ptr %3, i64 -2
  store i16 %add, ptr %arrayidx7, align 2
  %dec = add nsw i64 %i.014, -1
  %cmp = icmp samesign ugt i64 %i.014, 1
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

define void @five_of_seven(ptr noalias %a, ptr noalias %out, i64 %n) {
entry:
  %cmp32 = icmp sgt i64 %n, 0
  br i1 %cmp32, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  ret void

for.body:
  %i.033 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %mul = mul nuw nsw i64 %i.033, 7
  %arrayidx = getelementptr inbounds nuw i8, ptr %a, i64 %mul
  %0 = load i8, ptr %arrayidx, align 1
  %arrayidx2 = getelementptr inbounds nuw i8, ptr %arrayidx, i64 1
  %1 = load i8, ptr %arrayidx2, align 1
  %add4 = add i8 %1, %0
  %arrayidx7 = getelementptr inbounds nuw i8, ptr %arrayidx, i64 2
  %2 = load i8, ptr %arrayidx7, align 1
  %sub = sub i8 %add4, %2
  %arrayidx11 = getelementptr inbounds nuw i8, ptr %arrayidx, i64 3
  %3 = load i8, ptr %arrayidx11, align 1
  %arrayidx15 = getelementptr inbounds nuw i8, ptr %arrayidx, i64 4
  %4 = load i8, ptr %arrayidx15, align 1
  %xor31 = xor i8 %4, %3
  %add17 = add i8 %sub, %xor31
  %arrayidx19 = getelementptr inbounds nuw i8, ptr %out, i64 %i.033
  store i8 %add17, ptr %arrayidx19, align 1
  %inc = add nuw nsw i64 %i.033, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @leaves_holes(ptr noalias %out, ptr noalias %a, i64 %n) {
entry:
  %cmp17 = icmp sgt i64 %n, 0
  br i1 %cmp17, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  ret void

for.body:
  %i.018 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %i.018
  %0 = load i32, ptr %arrayidx, align 4
  %mul = mul i32 %0, %0
  %shr = lshr i32 %mul, 3
  %add = add i32 %0, 7
  %mul3 = mul i32 %shr, %add
  %shr5 = lshr i32 %0, 5
  %xor = xor i32 %mul3, %shr5
  %arrayidx7.idx = shl nsw i64 %i.018, 3
  %arrayidx7 = getelementptr inbounds nuw i8, ptr %out, i64 %arrayidx7.idx
  store i32 %xor, ptr %arrayidx7, align 4
  %inc = add nuw nsw i64 %i.018, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @wrapping_index(ptr noalias %out, ptr noalias %a, i32 %first, i32 %n) {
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
  %add = add i32 %first, %0
  %idxprom = zext i32 %add to i64
  %arrayidx = getelementptr inbounds nuw i8, ptr %a, i64 %idxprom
  %1 = load i8, ptr %arrayidx, align 1
  %add1 = add i8 %1, 1
  %arrayidx4 = getelementptr inbounds nuw i8, ptr %out, i64 %indvars.iv
  store i8 %add1, ptr %arrayidx4, align 1
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @either_store(ptr noalias %out, ptr noalias %a, i32 %n) {
entry:
  %cmp23 = icmp sgt i32 %n, 0
  br i1 %cmp23, label %for.body.preheader, label %for.cond.cleanup

for.body.preheader:
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body

for.cond.cleanup:
  ret void

for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.inc ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %indvars.iv
  %0 = load i32, ptr %arrayidx, align 4
  %and = and i32 %0, 7
  switch i32 %and, label %for.inc [
    i32 0, label %sw.bb
    i32 3, label %sw.bb5
  ]

sw.bb:
  %div = sdiv i32 %0, 3
  br label %for.inc

sw.bb5:
  %not = xor i32 %0, -1
  br label %for.inc

for.inc:
  %div.sink = phi i32 [ %div, %sw.bb ], [ %not, %sw.bb5 ], [ 1, %for.body ]
  %arrayidx4 = getelementptr inbounds nuw i32, ptr %out, i64 %indvars.iv
  store i32 %div.sink, ptr %arrayidx4, align 4
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define i64 @walks(ptr noalias %p, ptr noalias %s, i64 %n) {
entry:
  %add.ptr = getelementptr inbounds i8, ptr %s, i64 %n
  %cmp8 = icmp sgt i64 %n, 0
  br i1 %cmp8, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  %p.addr.0.lcssa = phi ptr [ %p, %entry ], [ %incdec.ptr, %for.body ]
  %sub.ptr.lhs.cast = ptrtoint ptr %p.addr.0.lcssa to i64
  %sub.ptr.rhs.cast = ptrtoint ptr %p to i64
  %sub.ptr.sub = sub i64 %sub.ptr.lhs.cast, %sub.ptr.rhs.cast
  ret i64 %sub.ptr.sub

for.body:
  %p.addr.010 = phi ptr [ %incdec.ptr, %for.body ], [ %p, %entry ]
  %s.addr.09 = phi ptr [ %add.ptr2, %for.body ], [ %s, %entry ]
  %0 = load i8, ptr %s.addr.09, align 1
  %1 = lshr i8 %0, 1
  %incdec.ptr = getelementptr inbounds nuw i8, ptr %p.addr.010, i64 1
  store i8 %1, ptr %p.addr.010, align 1
  %add.ptr2 = getelementptr inbounds nuw i8, ptr %s.addr.09, i64 2
  %cmp = icmp ult ptr %add.ptr2, %add.ptr
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

define range(i64 -9223372036854775808, 9223372036854775807) i64 @find_byte(ptr %a, i64 %n) {
entry:
  %cmp13 = icmp sgt i64 %n, 0
  br i1 %cmp13, label %for.body, label %cleanup

for.body:
  %i.014 = phi i64 [ %inc, %for.inc ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %a, i64 %i.014
  %0 = load i8, ptr %arrayidx, align 1
  %.off = add i8 %0, -1
  %switch = icmp ult i8 %.off, -3
  br i1 %switch, label %for.inc, label %cleanup

for.inc:
  %inc = add nuw nsw i64 %i.014, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %cleanup, label %for.body

cleanup:
  %1 = phi i64 [ -1, %entry ], [ -1, %for.inc ], [ %i.014, %for.body ]
  ret i64 %1
}


; Its steps wait for each other's stores, so only a hint makes it worth vectors.
!40 = distinct !{!40, !41}
!41 = !{!"llvm.loop.vectorize.enable", i1 true}
