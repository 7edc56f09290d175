; The extreme of floats that cannot be negative is a reduction of their bits. A NaN still does as the source says.
; riffle compile --cpu neoverse-n1
; expect: widest_swing:
; expect: umax v
; expect: least_square:
; expect: umin v
; riffle check --inputs 12
; call: widest_swing([1, -7, 3, 2, 0, 5, 1, 1, 2], 1, 9) -> 8
; call: widest_swing([1, -7, 3, nan, 0, 5, 1, 1, 2], 1, 9) -> 4
; call: least_square([4, nan, -3, 5, 6, -2, 7, 8, 9], 100, 9) -> 4
; call: least_square([4, 1, -3, 5, 6, -2, 7, 8, 9], -1, 9) -> -1

target triple = "aarch64-unknown-linux-gnu"

define float @widest_swing(ptr %angle, float %rest, i32 %count) {
entry:
  %cmp7 = icmp sgt i32 %count, 0
  br i1 %cmp7, label %for.body.preheader, label %for.cond.cleanup
for.body.preheader:
  %wide.trip.count = zext nneg i32 %count to i64
  br label %for.body
for.cond.cleanup:
  %widest.0.lcssa = phi float [ 0.000000e+00, %entry ], [ %cond, %for.body ]
  ret float %widest.0.lcssa
for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %widest.09 = phi float [ 0.000000e+00, %for.body.preheader ], [ %cond, %for.body ]
  %arrayidx = getelementptr inbounds nuw float, ptr %angle, i64 %indvars.iv
  %0 = load float, ptr %arrayidx, align 4
  %sub = fsub float %0, %rest
  %1 = call float @llvm.fabs.f32(float %sub)
  %cmp1 = fcmp ogt float %widest.09, %1
  %cond = select i1 %cmp1, float %widest.09, float %1
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define float @least_square(ptr %x, float %least, i64 %n) {
entry:
  %cmp9 = icmp sgt i64 %n, 0
  br i1 %cmp9, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %least.addr.0.lcssa = phi float [ %least, %entry ], [ %least.addr.1, %for.body ]
  ret float %least.addr.0.lcssa
for.body:
  %least.addr.011 = phi float [ %least.addr.1, %for.body ], [ %least, %entry ]
  %i.010 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw float, ptr %x, i64 %i.010
  %0 = load float, ptr %arrayidx, align 4
  %mul = fmul float %0, %0
  %cmp2 = fcmp olt float %mul, %least.addr.011
  %least.addr.1 = select i1 %cmp2, float %mul, float %least.addr.011
  %inc = add nuw nsw i64 %i.010, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}
