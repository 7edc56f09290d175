; Earlier elements are shifted along in their own lanes, unless a start needs wider ones.
; riffle compile --cpu neoverse-n1
; expect: recent_visitors:
; expect: .16b, #15
; expect: from_any_start:
; riffle check --inputs 12
; call: recent_visitors([0; 9], [255, 1, 2, 3, 4, 5, 6, 7, 8], 9) -> void, %0 = [255, 256, 258, 261, 10, 14, 18, 22, 26]
; call: from_any_start([0; 9], [1; 9], 1000, 9) -> void, %0 = [1001, 2, 2, 2, 2, 2, 2, 2, 2]

target triple = "aarch64-unknown-linux-gnu"

define void @recent_visitors(ptr noalias %recent, ptr noalias %daily, i32 %days) {
entry:
  %cmp12 = icmp sgt i32 %days, 0
  br i1 %cmp12, label %for.body.preheader, label %for.cond.cleanup
for.body.preheader:
  %wide.trip.count = zext nneg i32 %days to i64
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %yesterday.016 = phi i16 [ 0, %for.body.preheader ], [ %conv, %for.body ]
  %earliest.014 = phi i16 [ 0, %for.body.preheader ], [ %before.013, %for.body ]
  %before.013 = phi i16 [ 0, %for.body.preheader ], [ %yesterday.016, %for.body ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %daily, i64 %indvars.iv
  %0 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %0 to i16
  %add = add nuw nsw i16 %earliest.014, %before.013
  %add1 = add nuw nsw i16 %add, %yesterday.016
  %add2 = add nuw nsw i16 %add1, %conv
  %arrayidx5 = getelementptr inbounds nuw i16, ptr %recent, i64 %indvars.iv
  store i16 %add2, ptr %arrayidx5, align 2
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @from_any_start(ptr noalias %y, ptr %x, i32 %last, i64 %n) {
entry:
  %cmp10 = icmp sgt i64 %n, 0
  br i1 %cmp10, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i.012 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %last.addr.011 = phi i32 [ %conv, %for.body ], [ %last, %entry ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %x, i64 %i.012
  %0 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %0 to i32
  %add = add nsw i32 %last.addr.011, %conv
  %conv1 = trunc i32 %add to i16
  %arrayidx2 = getelementptr inbounds nuw i16, ptr %y, i64 %i.012
  store i16 %conv1, ptr %arrayidx2, align 2
  %inc = add nuw nsw i64 %i.012, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}
