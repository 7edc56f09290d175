; Interleaved access: the three loads of each pixel become one `ld3` for sixteen pixels.
;
;   for (long i = 0; i < n; i++) out[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2] + 128) >> 8;

target triple = "aarch64-unknown-linux-gnu"

define void @gray(ptr noalias %rgb, ptr noalias %out, i64 %n) {
entry:
  %cmp23 = icmp sgt i64 %n, 0
  br i1 %cmp23, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  ret void

for.body:
  %i.024 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %mul = mul nuw nsw i64 %i.024, 3
  %arrayidx = getelementptr inbounds nuw i8, ptr %rgb, i64 %mul
  %0 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %0 to i16
  %mul1 = mul nuw nsw i16 %conv, 77
  %arrayidx3 = getelementptr inbounds nuw i8, ptr %arrayidx, i64 1
  %1 = load i8, ptr %arrayidx3, align 1
  %conv4 = zext i8 %1 to i16
  %mul5 = mul nuw i16 %conv4, 150
  %arrayidx9 = getelementptr inbounds nuw i8, ptr %arrayidx, i64 2
  %2 = load i8, ptr %arrayidx9, align 1
  %conv10 = zext i8 %2 to i16
  %mul11 = mul nuw nsw i16 %conv10, 29
  %add6 = add nuw nsw i16 %mul1, 128
  %add12 = add nuw i16 %add6, %mul5
  %add13 = add nuw i16 %add12, %mul11
  %shr = lshr i16 %add13, 8
  %conv14 = trunc nuw i16 %shr to i8
  %arrayidx15 = getelementptr inbounds nuw i8, ptr %out, i64 %i.024
  store i8 %conv14, ptr %arrayidx15, align 1
  %inc = add nuw nsw i64 %i.024, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

