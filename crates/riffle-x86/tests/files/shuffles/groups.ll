; The fields of a group share their loads and permutes, and the loads cross the halves.
; riffle compile --emit asm
; expect: to_planes:
; expect: vblendps
; expect: opaque:
; expect: vpunpcklbw
; expect: high_bytes:
; expect: vpsrlw $8
; expect: butterflies:
; expect: vpsignw
; reject: vpinsr
; riffle check
; riffle check --cpu znver3
; call: opaque([1; 8], [2; 8], [3; 8], [0; 32], 8) -> void, %3 = [1, 2, 3, -1, 1, 2, 3, -1, 1, 2, 3, -1, 1, 2, 3, -1, 1, 2, 3, -1, 1, 2, 3, -1, 1, 2, 3, -1, 1, 2, 3, -1]
; call: butterflies([5, 3, 1, 2, 0, 7, -4, 4], [0; 8], 4) -> void, %1 = [8, 2, 3, -1, 7, -7, 0, -8]

target triple = "x86_64-unknown-linux-gnu"

define void @to_planes(ptr noalias %xyz, ptr noalias %x, ptr noalias %y, ptr noalias %z, i64 %n) {
entry:
  %cmp18 = icmp sgt i64 %n, 0
  br i1 %cmp18, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  ret void

for.body:
  %i.019 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx.idx = mul nuw nsw i64 %i.019, 12
  %arrayidx = getelementptr inbounds nuw i8, ptr %xyz, i64 %arrayidx.idx
  %0 = load float, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds nuw float, ptr %x, i64 %i.019
  store float %0, ptr %arrayidx1, align 4
  %arrayidx3 = getelementptr inbounds nuw i8, ptr %arrayidx, i64 4
  %1 = load float, ptr %arrayidx3, align 4
  %arrayidx4 = getelementptr inbounds nuw float, ptr %y, i64 %i.019
  store float %1, ptr %arrayidx4, align 4
  %arrayidx7 = getelementptr inbounds nuw i8, ptr %arrayidx, i64 8
  %2 = load float, ptr %arrayidx7, align 4
  %arrayidx8 = getelementptr inbounds nuw float, ptr %z, i64 %i.019
  store float %2, ptr %arrayidx8, align 4
  %inc = add nuw nsw i64 %i.019, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @opaque(ptr noalias %r, ptr noalias %g, ptr noalias %b, ptr noalias %out, i64 %n) {
entry:
  %cmp23 = icmp sgt i64 %n, 0
  br i1 %cmp23, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  ret void

for.body:
  %i.024 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %r, i64 %i.024
  %0 = load i8, ptr %arrayidx, align 1
  %mul = shl nsw i64 %i.024, 2
  %arrayidx1 = getelementptr inbounds nuw i8, ptr %out, i64 %mul
  store i8 %0, ptr %arrayidx1, align 1
  %arrayidx2 = getelementptr inbounds nuw i8, ptr %g, i64 %i.024
  %1 = load i8, ptr %arrayidx2, align 1
  %arrayidx4 = getelementptr inbounds nuw i8, ptr %arrayidx1, i64 1
  store i8 %1, ptr %arrayidx4, align 1
  %arrayidx5 = getelementptr inbounds nuw i8, ptr %b, i64 %i.024
  %2 = load i8, ptr %arrayidx5, align 1
  %arrayidx8 = getelementptr inbounds nuw i8, ptr %arrayidx1, i64 2
  store i8 %2, ptr %arrayidx8, align 1
  %arrayidx11 = getelementptr inbounds nuw i8, ptr %arrayidx1, i64 3
  store i8 -1, ptr %arrayidx11, align 1
  %inc = add nuw nsw i64 %i.024, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @high_bytes(ptr noalias %pairs, ptr noalias %out, i64 %n) {
entry:
  %cmp11 = icmp sgt i64 %n, 0
  br i1 %cmp11, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  ret void

for.body:
  %i.012 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %mul = shl nuw nsw i64 %i.012, 1
  %0 = getelementptr inbounds nuw i8, ptr %pairs, i64 %mul
  %arrayidx = getelementptr inbounds nuw i8, ptr %0, i64 1
  %1 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %1 to i16
  %2 = load i8, ptr %0, align 1
  %conv3 = zext i8 %2 to i16
  %shl = shl nuw nsw i16 %conv3, 3
  %xor = xor i16 %shl, %conv
  %arrayidx5 = getelementptr inbounds nuw i16, ptr %out, i64 %i.012
  store i16 %xor, ptr %arrayidx5, align 2
  %inc = add nuw nsw i64 %i.012, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @butterflies(ptr noalias %in, ptr noalias %out, i64 %n) {
entry:
  %cmp23 = icmp sgt i64 %n, 0
  br i1 %cmp23, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  ret void

for.body:
  %i.024 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %mul = shl nuw nsw i64 %i.024, 1
  %arrayidx = getelementptr inbounds nuw i16, ptr %in, i64 %mul
  %0 = load i16, ptr %arrayidx, align 2
  %add = or disjoint i64 %mul, 1
  %arrayidx2 = getelementptr inbounds nuw i16, ptr %in, i64 %add
  %1 = load i16, ptr %arrayidx2, align 2
  %add4 = add i16 %1, %0
  %arrayidx7 = getelementptr inbounds nuw i16, ptr %out, i64 %mul
  store i16 %add4, ptr %arrayidx7, align 2
  %sub = sub i16 %0, %1
  %arrayidx13 = getelementptr inbounds nuw i16, ptr %out, i64 %add
  store i16 %sub, ptr %arrayidx13, align 2
  %inc = add nuw nsw i64 %i.024, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}
