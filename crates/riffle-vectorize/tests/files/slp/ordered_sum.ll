; The terms of a float sum are computed in vectors, and added in their order.
; riffle compile --cpu neoverse-n1 --remarks
; expect: in `crate_strains`: vectorized the terms of an ordered sum
; riffle check
; call: crate_strains([0], [8193, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3], [1; 12], 1) -> void, %0 = [16777216]

target triple = "aarch64-unknown-linux-gnu"

define void @crate_strains(ptr noalias %strain, ptr %length, ptr %rest, i32 %crates) {
entry:
  %cmp30 = icmp sgt i32 %crates, 0
  br i1 %cmp30, label %for.cond1.preheader.preheader, label %for.cond.cleanup
for.cond1.preheader.preheader:
  %wide.trip.count = zext nneg i32 %crates to i64
  br label %for.cond1.preheader
for.cond1.preheader:
  %indvars.iv35 = phi i64 [ 0, %for.cond1.preheader.preheader ], [ %indvars.iv.next36, %for.cond.cleanup3 ]
  %length.addr.033 = phi ptr [ %length, %for.cond1.preheader.preheader ], [ %add.ptr, %for.cond.cleanup3 ]
  %total.031 = phi float [ 0.000000e+00, %for.cond1.preheader.preheader ], [ %3, %for.cond.cleanup3 ]
  br label %for.body4
for.cond.cleanup:
  ret void
for.cond.cleanup3:
  %arrayidx12 = getelementptr inbounds nuw float, ptr %strain, i64 %indvars.iv35
  store float %3, ptr %arrayidx12, align 4
  %indvars.iv.next36 = add nuw nsw i64 %indvars.iv35, 1
  %add.ptr = getelementptr inbounds nuw i8, ptr %length.addr.033, i64 48
  %exitcond38.not = icmp eq i64 %indvars.iv.next36, %wide.trip.count
  br i1 %exitcond38.not, label %for.cond.cleanup, label %for.cond1.preheader
for.body4:
  %indvars.iv = phi i64 [ 0, %for.cond1.preheader ], [ %indvars.iv.next, %for.body4 ]
  %total.128 = phi float [ %total.031, %for.cond1.preheader ], [ %3, %for.body4 ]
  %arrayidx = getelementptr inbounds nuw float, ptr %length.addr.033, i64 %indvars.iv
  %0 = load float, ptr %arrayidx, align 4
  %arrayidx6 = getelementptr inbounds nuw float, ptr %rest, i64 %indvars.iv
  %1 = load float, ptr %arrayidx6, align 4
  %sub = fsub float %0, %1
  %2 = call float @llvm.fmuladd.f32(float %1, float %1, float 1.000000e+00)
  %div = fdiv float %sub, %2
  %3 = call float @llvm.fmuladd.f32(float %div, float %div, float %total.128)
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, 12
  br i1 %exitcond.not, label %for.cond.cleanup3, label %for.body4
}
