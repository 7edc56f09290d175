; A balanced float tree keeps its order, nibbles reach a dot product, windows that overlap are loaded once, and a long
; chain of tests stays in the flags.
; riffle compile --emit asm --cpu neoverse-n1
; expect: less_the_sum:
; expect: faddp
; expect: dot_nibbles:
; expect: sdot
; expect: any_above:
; reject: tst
; riffle check
; call: less_the_sum([1, 2, 3, 4, 5, 6, 7, 8], [0; 4]) -> void, %1 = [-35, -34, -33, -32]
; call: dot_nibbles([25; 80], [2; 160], [3; 5], 5) -> -2880
; call: stencil([0; 8], [1, 2, 3, 4, 5, 6, 7, 8, 9, 10], 8) -> void, %0 = [4, 6, 8, 10, 12, 14, 16, 18]
; call: ramp_rows([0; 8], [2], 10, 1) -> void, %0 = [24, 32, 40, 48, 56, 64, 72, 80]

target triple = "aarch64-unknown-linux-gnu"

define void @less_the_sum(ptr noalias %x, ptr noalias %d) {
entry:
  %0 = load float, ptr %x, align 4
  %arrayidx1 = getelementptr inbounds nuw i8, ptr %x, i64 16
  %1 = load float, ptr %arrayidx1, align 4
  %add = fadd float %0, %1
  %arrayidx2 = getelementptr inbounds nuw i8, ptr %x, i64 4
  %2 = load float, ptr %arrayidx2, align 4
  %arrayidx3 = getelementptr inbounds nuw i8, ptr %x, i64 20
  %3 = load float, ptr %arrayidx3, align 4
  %add4 = fadd float %2, %3
  %add5 = fadd float %add, %add4
  %arrayidx6 = getelementptr inbounds nuw i8, ptr %x, i64 8
  %4 = load float, ptr %arrayidx6, align 4
  %arrayidx7 = getelementptr inbounds nuw i8, ptr %x, i64 24
  %5 = load float, ptr %arrayidx7, align 4
  %add8 = fadd float %4, %5
  %arrayidx9 = getelementptr inbounds nuw i8, ptr %x, i64 12
  %6 = load float, ptr %arrayidx9, align 4
  %arrayidx10 = getelementptr inbounds nuw i8, ptr %x, i64 28
  %7 = load float, ptr %arrayidx10, align 4
  %add11 = fadd float %6, %7
  %add12 = fadd float %add8, %add11
  %add13 = fadd float %add5, %add12
  %sub = fsub float %0, %add13
  store float %sub, ptr %d, align 4
  %sub17 = fsub float %2, %add13
  %arrayidx18 = getelementptr inbounds nuw i8, ptr %d, i64 4
  store float %sub17, ptr %arrayidx18, align 4
  %sub20 = fsub float %4, %add13
  %arrayidx21 = getelementptr inbounds nuw i8, ptr %d, i64 8
  store float %sub20, ptr %arrayidx21, align 4
  %sub23 = fsub float %6, %add13
  %arrayidx24 = getelementptr inbounds nuw i8, ptr %d, i64 12
  store float %sub23, ptr %arrayidx24, align 4
  ret void
}

define i32 @dot_nibbles(ptr %w, ptr %x, ptr %k, i64 %n) {
entry:
  %cmp41.not = icmp eq i64 %n, 0
  br i1 %cmp41.not, label %for.cond.cleanup, label %for.cond1.preheader

for.cond1.preheader:
  %b.045 = phi i64 [ %inc23, %for.cond.cleanup3 ], [ 0, %entry ]
  %t.044 = phi i32 [ %add21, %for.cond.cleanup3 ], [ 0, %entry ]
  %w.addr.043 = phi ptr [ %add.ptr, %for.cond.cleanup3 ], [ %w, %entry ]
  %x.addr.042 = phi ptr [ %add.ptr24, %for.cond.cleanup3 ], [ %x, %entry ]
  br label %for.body4

for.cond.cleanup:
  %t.0.lcssa = phi i32 [ 0, %entry ], [ %add21, %for.cond.cleanup3 ]
  ret i32 %t.0.lcssa

for.cond.cleanup3:
  %arrayidx18 = getelementptr inbounds nuw i8, ptr %k, i64 %b.045
  %0 = load i8, ptr %arrayidx18, align 1
  %conv19 = zext i8 %0 to i32
  %mul20 = mul nsw i32 %add17, %conv19
  %add21 = add nsw i32 %mul20, %t.044
  %inc23 = add nuw i64 %b.045, 1
  %add.ptr = getelementptr inbounds nuw i8, ptr %w.addr.043, i64 16
  %add.ptr24 = getelementptr inbounds nuw i8, ptr %x.addr.042, i64 32
  %exitcond47.not = icmp eq i64 %inc23, %n
  br i1 %exitcond47.not, label %for.cond.cleanup, label %for.cond1.preheader

for.body4:
  %indvars.iv = phi i64 [ 0, %for.cond1.preheader ], [ %indvars.iv.next, %for.body4 ]
  %s.039 = phi i32 [ 0, %for.cond1.preheader ], [ %add17, %for.body4 ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %w.addr.043, i64 %indvars.iv
  %1 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %1 to i32
  %and = and i32 %conv, 15
  %sub = add nsw i32 %and, -8
  %arrayidx6 = getelementptr inbounds nuw i8, ptr %x.addr.042, i64 %indvars.iv
  %2 = load i8, ptr %arrayidx6, align 1
  %conv7 = sext i8 %2 to i32
  %mul = mul nsw i32 %sub, %conv7
  %shr = lshr i32 %conv, 4
  %sub11 = add nsw i32 %shr, -8
  %arrayidx13 = getelementptr inbounds nuw i8, ptr %arrayidx6, i64 16
  %3 = load i8, ptr %arrayidx13, align 1
  %conv14 = sext i8 %3 to i32
  %mul15 = mul nsw i32 %sub11, %conv14
  %add16 = add i32 %mul15, %s.039
  %add17 = add i32 %add16, %mul
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, 16
  br i1 %exitcond.not, label %for.cond.cleanup3, label %for.body4
}

define i1 @any_above(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g, i32 %h) {
entry:
  %cmp = icmp sgt i32 %a, %b
  %cmp1 = icmp eq i32 %b, %c
  %or34 = or i1 %cmp, %cmp1
  %cmp3 = icmp slt i32 %c, %d
  %or535 = or i1 %or34, %cmp3
  %cmp6 = icmp sgt i32 %d, %e
  %or836 = or i1 %or535, %cmp6
  %cmp9 = icmp eq i32 %e, %f
  %or1137 = or i1 %or836, %cmp9
  %cmp12 = icmp slt i32 %f, %g
  %or1438 = or i1 %or1137, %cmp12
  %cmp15 = icmp sgt i32 %g, %h
  %or1739 = or i1 %or1438, %cmp15
  %cmp18 = icmp eq i32 %h, %a
  %or2040 = or i1 %cmp18, %or1739
  %cmp21 = icmp eq i32 %a, %e
  %or2341 = or i1 %cmp21, %or2040
  ret i1 %or2341
}

define void @stencil(ptr noalias %d, ptr noalias %s, i64 %n) {
entry:
  %cmp9.not = icmp eq i64 %n, 0
  br i1 %cmp9.not, label %for.cond.cleanup, label %for.body

for.cond.cleanup:
  ret void

for.body:
  %i.010 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw double, ptr %s, i64 %i.010
  %0 = load double, ptr %arrayidx, align 8
  %arrayidx1 = getelementptr i8, ptr %arrayidx, i64 16
  %1 = load double, ptr %arrayidx1, align 8
  %add2 = fadd double %0, %1
  %arrayidx3 = getelementptr inbounds nuw double, ptr %d, i64 %i.010
  store double %add2, ptr %arrayidx3, align 8
  %inc = add nuw i64 %i.010, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @ramp_rows(ptr noalias %d, ptr noalias %left, i16 %right, i64 %n) {
entry:
  %cmp24.not = icmp eq i64 %n, 0
  br i1 %cmp24.not, label %for.cond.cleanup, label %for.cond1.preheader.lr.ph

for.cond1.preheader.lr.ph:
  %0 = zext i16 %right to i64
  br label %for.cond1.preheader

for.cond1.preheader:
  %y.025 = phi i64 [ 0, %for.cond1.preheader.lr.ph ], [ %inc14, %for.cond.cleanup3 ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %left, i64 %y.025
  %1 = load i8, ptr %arrayidx, align 1
  %.idx = shl i64 %y.025, 4
  %2 = getelementptr inbounds nuw i8, ptr %d, i64 %.idx
  %3 = zext i8 %1 to i64
  br label %for.body4

for.cond.cleanup:
  ret void

for.cond.cleanup3:
  %inc14 = add nuw i64 %y.025, 1
  %exitcond31.not = icmp eq i64 %inc14, %n
  br i1 %exitcond31.not, label %for.cond.cleanup, label %for.cond1.preheader

for.body4:
  %indvars.iv = phi i64 [ 0, %for.cond1.preheader ], [ %indvars.iv.next, %for.body4 ]
  %4 = sub nuw nsw i64 7, %indvars.iv
  %5 = mul nuw nsw i64 %4, %3
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %6 = mul nuw nsw i64 %indvars.iv.next, %0
  %7 = add nuw nsw i64 %5, %6
  %conv8 = trunc i64 %7 to i16
  %arrayidx12 = getelementptr inbounds nuw i16, ptr %2, i64 %indvars.iv
  store i16 %conv8, ptr %arrayidx12, align 2
  %exitcond.not = icmp eq i64 %indvars.iv.next, 8
  br i1 %exitcond.not, label %for.cond.cleanup3, label %for.body4
}
