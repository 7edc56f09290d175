; A short loop stays a dot product in `@blocks`, and is unrolled in `@sliding`, where lanes across the outer loop win.
; riffle compile --cpu neoverse-n1
; expect: blocks:
; expect: sdot
; expect: sliding:
; expect: smlal
; reject: tbl
; riffle check --inputs 12
; call: blocks([2; 68], [-3; 68], [1, 0.5], 2) -> -288
; call: sliding([0; 9], [4; 16], [1, 2, 3, 4, 5, 6, 7, 8], 9) -> void, %0 = [9; 9]

target triple = "aarch64-unknown-linux-gnu"

define float @blocks(ptr %a, ptr %b, ptr %gain, i64 %n) {
entry:
  %cmp26 = icmp sgt i64 %n, 0
  br i1 %cmp26, label %for.cond1.preheader, label %for.cond.cleanup
for.cond1.preheader:
  %i.030 = phi i64 [ %inc12, %for.cond.cleanup3 ], [ 0, %entry ]
  %score.029 = phi float [ %1, %for.cond.cleanup3 ], [ 0.000000e+00, %entry ]
  %a.addr.028 = phi ptr [ %add.ptr, %for.cond.cleanup3 ], [ %a, %entry ]
  %b.addr.027 = phi ptr [ %add.ptr13, %for.cond.cleanup3 ], [ %b, %entry ]
  br label %for.body4
for.cond.cleanup:
  %score.0.lcssa = phi float [ 0.000000e+00, %entry ], [ %1, %for.cond.cleanup3 ]
  ret float %score.0.lcssa
for.cond.cleanup3:
  %conv8 = sitofp i32 %add to float
  %arrayidx9 = getelementptr inbounds nuw float, ptr %gain, i64 %i.030
  %0 = load float, ptr %arrayidx9, align 4
  %1 = tail call float @llvm.fmuladd.f32(float %conv8, float %0, float %score.029)
  %inc12 = add nuw nsw i64 %i.030, 1
  %add.ptr = getelementptr inbounds nuw i8, ptr %a.addr.028, i64 36
  %add.ptr13 = getelementptr inbounds nuw i8, ptr %b.addr.027, i64 36
  %exitcond32.not = icmp eq i64 %inc12, %n
  br i1 %exitcond32.not, label %for.cond.cleanup, label %for.cond1.preheader
for.body4:
  %indvars.iv = phi i64 [ 0, %for.cond1.preheader ], [ %indvars.iv.next, %for.body4 ]
  %sum.024 = phi i32 [ 0, %for.cond1.preheader ], [ %add, %for.body4 ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %a.addr.028, i64 %indvars.iv
  %2 = load i8, ptr %arrayidx, align 1
  %conv = sext i8 %2 to i32
  %arrayidx6 = getelementptr inbounds nuw i8, ptr %b.addr.027, i64 %indvars.iv
  %3 = load i8, ptr %arrayidx6, align 1
  %conv7 = sext i8 %3 to i32
  %mul = mul nsw i32 %conv7, %conv
  %add = add nsw i32 %mul, %sum.024
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, 32
  br i1 %exitcond.not, label %for.cond.cleanup3, label %for.body4
}

define void @sliding(ptr noalias %out, ptr %in, ptr %taps, i64 %n) {
entry:
  %cmp23 = icmp sgt i64 %n, 0
  br i1 %cmp23, label %for.cond1.preheader, label %for.cond.cleanup
for.cond1.preheader:
  %i.024 = phi i64 [ %inc12, %for.cond.cleanup3 ], [ 0, %entry ]
  %0 = getelementptr inbounds nuw i16, ptr %in, i64 %i.024
  br label %for.body4
for.cond.cleanup:
  ret void
for.cond.cleanup3:
  %shr = lshr i32 %add8, 4
  %conv9 = trunc i32 %shr to i16
  %arrayidx10 = getelementptr inbounds nuw i16, ptr %out, i64 %i.024
  store i16 %conv9, ptr %arrayidx10, align 2
  %inc12 = add nuw nsw i64 %i.024, 1
  %exitcond26.not = icmp eq i64 %inc12, %n
  br i1 %exitcond26.not, label %for.cond.cleanup, label %for.cond1.preheader
for.body4:
  %indvars.iv = phi i64 [ 0, %for.cond1.preheader ], [ %indvars.iv.next, %for.body4 ]
  %sum.021 = phi i32 [ 0, %for.cond1.preheader ], [ %add8, %for.body4 ]
  %arrayidx = getelementptr inbounds nuw i16, ptr %taps, i64 %indvars.iv
  %1 = load i16, ptr %arrayidx, align 2
  %conv = sext i16 %1 to i32
  %arrayidx6 = getelementptr inbounds nuw i16, ptr %0, i64 %indvars.iv
  %2 = load i16, ptr %arrayidx6, align 2
  %conv7 = sext i16 %2 to i32
  %mul = mul nsw i32 %conv7, %conv
  %add8 = add nsw i32 %mul, %sum.021
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, 8
  br i1 %exitcond.not, label %for.cond.cleanup3, label %for.body4
}
