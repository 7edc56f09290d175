; What is serial is split off, or carried round as a vector in the lanes that its values need.
; riffle compile --cpu neoverse-n1 --remarks
; expect: in `beside_call`: split loop
; expect: in `beside_call`: vectorized loop
; expect: in `three_back`: vectorized loop, carrying 3 iterations round
; riffle compile --cpu neoverse-n1
; expect: pixels:
; expect: urhadd
; riffle check --inputs 12
; call: beside_call([2; 20], [4; 20], [8; 20], 20) -> void, %0 = [8; 20], %1 = [7; 20]
; call: pixels([0; 8], [10, 20, 30, 255, 10, 20, 30, 255], 2) -> void, %0 = [5, 10, 15, 128, 8, 15, 23, 192]
; call: three_back([2, 4, 6, 0, 0, 0, 1, 1, 1, 9], [2; 10], 10) -> void, %0 = [2, 4, 6, 2, 3, 4, 3, 3, 4, 11]

target triple = "aarch64-unknown-linux-gnu"

define void @beside_call(ptr noalias %y, ptr noalias %c, ptr %d, i64 %n) {
entry:
  %cmp17 = icmp sgt i64 %n, 0
  br i1 %cmp17, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i.018 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %y, i64 %i.018
  %0 = load i32, ptr %arrayidx, align 4
  %call = tail call fastcc i32 @cube(i32 %0)
  store i32 %call, ptr %arrayidx, align 4
  %arrayidx2 = getelementptr inbounds nuw i8, ptr %c, i64 %i.018
  %1 = load i8, ptr %arrayidx2, align 1
  %conv = zext i8 %1 to i16
  %mul = shl nuw nsw i16 %conv, 6
  %arrayidx3 = getelementptr inbounds nuw i8, ptr %d, i64 %i.018
  %2 = load i8, ptr %arrayidx3, align 1
  %conv4 = zext i8 %2 to i16
  %mul5 = mul nuw i16 %conv4, 192
  %add = add nuw nsw i16 %mul, 128
  %add6 = add nuw i16 %add, %mul5
  %shr = lshr i16 %add6, 8
  %conv7 = trunc nuw i16 %shr to i8
  store i8 %conv7, ptr %arrayidx2, align 1
  %inc = add nuw nsw i64 %i.018, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define internal fastcc i32 @cube(i32 %x) noinline nounwind willreturn memory(none) {
entry:
  %mul = mul i32 %x, %x
  %mul1 = mul i32 %mul, %x
  ret i32 %mul1
}

define void @pixels(ptr noalias %out, ptr %in, i64 %n) {
entry:
  %cmp35 = icmp sgt i64 %n, 0
  br i1 %cmp35, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i.042 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %a.041 = phi i32 [ %shr22, %for.body ], [ 0, %entry ]
  %b.040 = phi i32 [ %shr15, %for.body ], [ 0, %entry ]
  %g.039 = phi i32 [ %shr8, %for.body ], [ 0, %entry ]
  %r.038 = phi i32 [ %shr, %for.body ], [ 0, %entry ]
  %out.addr.037 = phi ptr [ %add.ptr25, %for.body ], [ %out, %entry ]
  %in.addr.036 = phi ptr [ %add.ptr, %for.body ], [ %in, %entry ]
  %0 = load i8, ptr %in.addr.036, align 1
  %conv = zext i8 %0 to i32
  %add = add nsw i32 %r.038, 1
  %add1 = add i32 %add, %conv
  %shr = ashr i32 %add1, 1
  %conv2 = trunc i32 %shr to i8
  store i8 %conv2, ptr %out.addr.037, align 1
  %arrayidx4 = getelementptr inbounds nuw i8, ptr %in.addr.036, i64 1
  %1 = load i8, ptr %arrayidx4, align 1
  %conv5 = zext i8 %1 to i32
  %add6 = add nsw i32 %g.039, 1
  %add7 = add i32 %add6, %conv5
  %shr8 = ashr i32 %add7, 1
  %conv9 = trunc i32 %shr8 to i8
  %arrayidx10 = getelementptr inbounds nuw i8, ptr %out.addr.037, i64 1
  store i8 %conv9, ptr %arrayidx10, align 1
  %arrayidx11 = getelementptr inbounds nuw i8, ptr %in.addr.036, i64 2
  %2 = load i8, ptr %arrayidx11, align 1
  %conv12 = zext i8 %2 to i32
  %add13 = add nsw i32 %b.040, 1
  %add14 = add i32 %add13, %conv12
  %shr15 = ashr i32 %add14, 1
  %conv16 = trunc i32 %shr15 to i8
  %arrayidx17 = getelementptr inbounds nuw i8, ptr %out.addr.037, i64 2
  store i8 %conv16, ptr %arrayidx17, align 1
  %arrayidx18 = getelementptr inbounds nuw i8, ptr %in.addr.036, i64 3
  %3 = load i8, ptr %arrayidx18, align 1
  %conv19 = zext i8 %3 to i32
  %add20 = add nsw i32 %a.041, 1
  %add21 = add i32 %add20, %conv19
  %shr22 = ashr i32 %add21, 1
  %conv23 = trunc i32 %shr22 to i8
  %arrayidx24 = getelementptr inbounds nuw i8, ptr %out.addr.037, i64 3
  store i8 %conv23, ptr %arrayidx24, align 1
  %inc = add nuw nsw i64 %i.042, 1
  %add.ptr = getelementptr inbounds nuw i8, ptr %in.addr.036, i64 4
  %add.ptr25 = getelementptr inbounds nuw i8, ptr %out.addr.037, i64 4
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @three_back(ptr %row, ptr %above, i64 %n) {
entry:
  %cmp12 = icmp sgt i64 %n, 3
  br i1 %cmp12, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i.013 = phi i64 [ %inc, %for.body ], [ 3, %entry ]
  %0 = getelementptr i8, ptr %row, i64 %i.013
  %arrayidx = getelementptr i8, ptr %0, i64 -3
  %1 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %1 to i16
  %arrayidx1 = getelementptr inbounds nuw i8, ptr %above, i64 %i.013
  %2 = load i8, ptr %arrayidx1, align 1
  %conv2 = zext i8 %2 to i16
  %add = add nuw nsw i16 %conv2, %conv
  %shr = lshr i16 %add, 1
  %3 = load i8, ptr %0, align 1
  %4 = trunc nuw i16 %shr to i8
  %conv6 = add i8 %3, %4
  store i8 %conv6, ptr %0, align 1
  %inc = add nuw nsw i64 %i.013, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}
