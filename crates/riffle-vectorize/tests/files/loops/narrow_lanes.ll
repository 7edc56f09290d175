; Lanes stay narrow beside a wide limit or count, a weight's complement to 256, and a field that moves.
; riffle compile --cpu neoverse-n1
; expect: coarsen_gauges:
; expect: .8h
; expect: cmhi
; expect: mix_batches:
; expect: umlsl
; expect: reissue_tickets:
; expect: .8h, #10
; riffle check --inputs 12
; call: coarsen_gauges([0; 32], [40000; 32], 3, 40000, 32) -> void, %0 = [5000; 32]
; call: coarsen_gauges([9; 32], [40000; 32], 3, 65537, 32) -> void, %0 = [0; 32]
; call: coarsen_gauges([9; 32], [40000; 32], 0, -1, 32) -> void, %0 = [40000; 32]
; call: coarsen_gauges([9; 32], [40000; 32], 16, 0, 32) -> void, %0 = [0; 32]
; call: mix_batches([0; 16], [255; 16], [7; 16], [0; 16], 16) -> void, %0 = [255; 16]
; call: reissue_tickets([0; 8], [65535; 8], 8) -> void, %0 = [14460; 8]

target triple = "aarch64-unknown-linux-gnu"

define void @coarsen_gauges(ptr noalias %coarse, ptr noalias %raw, i32 %noisy_bits, i32 %floor, i32 %count) {
entry:
  %cmp14 = icmp sgt i32 %count, 0
  br i1 %cmp14, label %for.body.preheader, label %for.cond.cleanup
for.body.preheader:
  %wide.trip.count = zext nneg i32 %count to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %arrayidx = getelementptr inbounds nuw i16, ptr %raw, i64 %indvars.iv
  %0 = load i16, ptr %arrayidx, align 2
  %conv = zext i16 %0 to i32
  %cmp1 = icmp sgt i32 %floor, %conv
  %shr = lshr i32 %conv, %noisy_bits
  %1 = trunc nuw i32 %shr to i16
  %cond = select i1 %cmp1, i16 0, i16 %1
  %arrayidx8 = getelementptr inbounds nuw i16, ptr %coarse, i64 %indvars.iv
  store i16 %cond, ptr %arrayidx8, align 2
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @mix_batches(ptr noalias %mixed, ptr %old, ptr %fresh, ptr %share, i32 %count) {
entry:
  %cmp21 = icmp sgt i32 %count, 0
  br i1 %cmp21, label %for.body.preheader, label %for.cond.cleanup
for.body.preheader:
  %wide.trip.count = zext nneg i32 %count to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %old, i64 %indvars.iv
  %0 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %0 to i16
  %arrayidx2 = getelementptr inbounds nuw i8, ptr %share, i64 %indvars.iv
  %1 = load i8, ptr %arrayidx2, align 1
  %conv3 = zext i8 %1 to i16
  %sub = sub nuw nsw i16 256, %conv3
  %mul = mul nuw i16 %sub, %conv
  %arrayidx5 = getelementptr inbounds nuw i8, ptr %fresh, i64 %indvars.iv
  %2 = load i8, ptr %arrayidx5, align 1
  %conv6 = zext i8 %2 to i16
  %mul10 = mul nuw i16 %conv6, %conv3
  %add = add i16 %mul, %mul10
  %shr = lshr i16 %add, 8
  %conv11 = trunc nuw i16 %shr to i8
  %arrayidx13 = getelementptr inbounds nuw i8, ptr %mixed, i64 %indvars.iv
  store i8 %conv11, ptr %arrayidx13, align 1
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @reissue_tickets(ptr noalias %newer, ptr noalias %older, i32 %count) {
entry:
  %cmp15 = icmp sgt i32 %count, 0
  br i1 %cmp15, label %for.body.preheader, label %for.cond.cleanup
for.body.preheader:
  %wide.trip.count = zext nneg i32 %count to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %arrayidx = getelementptr inbounds nuw i16, ptr %older, i64 %indvars.iv
  %0 = load i16, ptr %arrayidx, align 2
  %1 = lshr i16 %0, 7
  %shl = and i16 %1, 124
  %2 = shl i16 %0, 10
  %shl6 = and i16 %2, 14336
  %or = or disjoint i16 %shl, %shl6
  %arrayidx9 = getelementptr inbounds nuw i16, ptr %newer, i64 %indvars.iv
  store i16 %or, ptr %arrayidx9, align 2
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}
