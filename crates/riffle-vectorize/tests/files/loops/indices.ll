; Indices that are no plain counters, and records whose fields differ in type.
; riffle compile --remarks --emit asm
; expect: in `half_of_even`: vectorized
; expect: in `repeat_twice`: vectorized
; expect: in `expand_bits`: vectorized
; expect: in `look_up_pairs`: vectorized
; expect: in `split_records`: vectorized
; riffle check
; riffle check --cpu neoverse-v2
; call: half_of_even([0; 10], [1, 2, 3, 4, 5], 10) -> void, %0 = [1, 2, 2, 4, 3, 6, 4, 8, 5, 10]
; call: repeat_twice([0; 19], [1, 2, 3, 4, 5, 6, 7, 8, 9, 10], 19) -> void, %0 = [1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 8, 9, 9, 10]
; call: expand_bits([7; 17], [5, 64, 1], 17) -> void, %0 = [1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1]
; call: look_up_pairs([0; 8], [0, 2, 1, 1, 0, 2, 2, 0], [1, 2, 4, 8], 8) -> void, %0 = [4, 49, 13, 13, 4, 49, 49, 4]

target triple = "aarch64-unknown-linux-gnu"

%struct.r = type { i32, i16, i8, i8 }

define void @half_of_even(ptr noalias %d, ptr noalias %s, i32 %n) {
entry:
  %cmp16 = icmp sgt i32 %n, 0
  br i1 %cmp16, label %for.body.preheader, label %for.cond.cleanup

for.body.preheader:
  %0 = zext nneg i32 %n to i64
  br label %for.body

for.cond.cleanup:
  ret void

for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %1 = lshr exact i64 %indvars.iv, 1
  %arrayidx = getelementptr inbounds nuw i32, ptr %s, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %arrayidx2 = getelementptr inbounds nuw i32, ptr %d, i64 %indvars.iv
  store i32 %2, ptr %arrayidx2, align 4
  %mul = shl nsw i32 %2, 1
  %arrayidx7 = getelementptr inbounds nuw i8, ptr %arrayidx2, i64 4
  store i32 %mul, ptr %arrayidx7, align 4
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 2
  %cmp = icmp samesign ult i64 %indvars.iv.next, %0
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

define void @repeat_twice(ptr noalias %d, ptr noalias %s, i64 %n) {
entry:
  %cmp6.not = icmp eq i64 %n, 0
  br i1 %cmp6.not, label %for.cond.cleanup, label %for.body

for.cond.cleanup:
  ret void

for.body:
  %i.07 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %div5 = lshr i64 %i.07, 1
  %arrayidx = getelementptr inbounds nuw i8, ptr %s, i64 %div5
  %0 = load i8, ptr %arrayidx, align 1
  %arrayidx1 = getelementptr inbounds nuw i8, ptr %d, i64 %i.07
  store i8 %0, ptr %arrayidx1, align 1
  %inc = add nuw i64 %i.07, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @expand_bits(ptr noalias %d, ptr noalias %s, i64 %n) {
entry:
  %cmp9.not = icmp eq i64 %n, 0
  br i1 %cmp9.not, label %for.cond.cleanup, label %for.body

for.cond.cleanup:
  ret void

for.body:
  %i.010 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %shr = lshr i64 %i.010, 3
  %arrayidx = getelementptr inbounds nuw i8, ptr %s, i64 %shr
  %0 = load i8, ptr %arrayidx, align 1
  %1 = trunc i64 %i.010 to i8
  %sh_prom = and i8 %1, 7
  %shr1 = lshr i8 %0, %sh_prom
  %and2 = and i8 %shr1, 1
  %arrayidx4 = getelementptr inbounds nuw i8, ptr %d, i64 %i.010
  store i8 %and2, ptr %arrayidx4, align 1
  %inc = add nuw i64 %i.010, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @look_up_pairs(ptr noalias %d, ptr noalias %at, ptr noalias %t, i64 %n) {
entry:
  %cmp20.not = icmp eq i64 %n, 0
  br i1 %cmp20.not, label %for.cond.cleanup, label %for.body

for.cond.cleanup:
  ret void

for.body:
  %i.021 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %at, i64 %i.021
  %0 = load i8, ptr %arrayidx, align 1
  %idx.ext = zext i8 %0 to i64
  %add.ptr = getelementptr inbounds nuw i16, ptr %t, i64 %idx.ext
  %arrayidx1 = getelementptr inbounds nuw i8, ptr %add.ptr, i64 2
  %1 = load i16, ptr %arrayidx1, align 2
  %2 = load i16, ptr %add.ptr, align 2
  %add18 = add i16 %2, %1
  %sub19 = sub i16 %1, %2
  %sub = mul i16 %add18, %sub19
  %add = add i16 %sub, 1
  %arrayidx11 = getelementptr inbounds nuw i16, ptr %d, i64 %i.021
  store i16 %add, ptr %arrayidx11, align 2
  %inc = add nuw i64 %i.021, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @split_records(ptr noalias %s, ptr noalias %a, ptr noalias %b, ptr noalias %c, i64 %n) {
entry:
  %cmp18.not = icmp eq i64 %n, 0
  br i1 %cmp18.not, label %for.cond.cleanup, label %for.body

for.cond.cleanup:
  ret void

for.body:
  %i.019 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw %struct.r, ptr %s, i64 %i.019
  %0 = load i32, ptr %arrayidx, align 4
  %arrayidx2 = getelementptr inbounds nuw i32, ptr %a, i64 %i.019
  store i32 %0, ptr %arrayidx2, align 4
  %b4 = getelementptr inbounds nuw i8, ptr %arrayidx, i64 4
  %1 = load i16, ptr %b4, align 4
  %arrayidx5 = getelementptr inbounds nuw i16, ptr %b, i64 %i.019
  store i16 %1, ptr %arrayidx5, align 2
  %c7 = getelementptr inbounds nuw i8, ptr %arrayidx, i64 6
  %2 = load i8, ptr %c7, align 2
  %arrayidx8 = getelementptr inbounds nuw i8, ptr %c, i64 %i.019
  store i8 %2, ptr %arrayidx8, align 1
  %inc = add nuw i64 %i.019, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}
