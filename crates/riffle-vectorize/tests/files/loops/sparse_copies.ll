; Copies to places far apart gain nothing from vectors, and are unrolled.
; riffle compile --cpu neoverse-n1 --remarks
; expect: unrolled 4 times
; riffle check

target triple = "aarch64-unknown-linux-gnu"

define void @stamp_pages(ptr noalias %pages, ptr noalias %marks, i32 %count) {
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
  %arrayidx = getelementptr inbounds nuw i8, ptr %marks, i64 %indvars.iv
  %0 = load i8, ptr %arrayidx, align 1
  %1 = mul nuw nsw i64 %indvars.iv, 7
  %arrayidx2 = getelementptr inbounds nuw i8, ptr %pages, i64 %1
  store i8 %0, ptr %arrayidx2, align 1
  %arrayidx7 = getelementptr inbounds nuw i8, ptr %arrayidx2, i64 5
  store i8 %0, ptr %arrayidx7, align 1
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}
