; Narrow lanes: C computes this in 32 bits and divides; the vector loop does neither.
;
;   for (long i = 0; i < n; i++) dst[i] = (src[i] * alpha + dst[i] * (255 - alpha) + 127) / 255;

define void @blend(ptr noalias %src, ptr noalias %dst, i64 %n, i8 %alpha) {
entry:
  %cmp15 = icmp sgt i64 %n, 0
  br i1 %cmp15, label %for.body.lr.ph, label %for.cond.cleanup

for.body.lr.ph:
  %conv1 = zext i8 %alpha to i32
  %sub = xor i32 %conv1, 255
  br label %for.body

for.cond.cleanup:
  ret void

for.body:
  %i.016 = phi i64 [ 0, %for.body.lr.ph ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %src, i64 %i.016
  %0 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %0 to i32
  %mul = mul nuw nsw i32 %conv, %conv1
  %arrayidx2 = getelementptr inbounds nuw i8, ptr %dst, i64 %i.016
  %1 = load i8, ptr %arrayidx2, align 1
  %conv3 = zext i8 %1 to i32
  %mul5 = mul nuw nsw i32 %sub, %conv3
  %add = add nuw nsw i32 %mul, 127
  %add6 = add nuw nsw i32 %add, %mul5
  %div = udiv i32 %add6, 255
  %conv7 = trunc i32 %div to i8
  store i8 %conv7, ptr %arrayidx2, align 1
  %inc = add nuw nsw i64 %i.016, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

