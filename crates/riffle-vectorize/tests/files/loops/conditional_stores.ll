; A store that only some iterations make is masked: no other lane is written, even with its old value.
; riffle compile --remarks --emit asm
; expect: in `copy_unless`: vectorized loop
; expect: in `clear_pairs`: vectorized loop
; expect: in `lower_to`: vectorized loop
; riffle check
; riffle check --cpu neoverse-v2
; call: copy_unless([9; 9], [1, 0, 2, 0, 0, 3, 4, 0, 5], 0, 9) -> void, %0 = [1, 9, 2, 9, 9, 3, 4, 9, 5]
; call: copy_unless([9; 16], [1; 16], 0, 16) -> void, %0 = [1; 16]
; call: copy_unless([9], [0; 40], 0, 40) -> void
; call: copy_unless([9, 9], [1, 2, 0, 0, 0, 0, 0, 0], 0, 8) -> void, %0 = [1, 2]

target triple = "aarch64-unknown-linux-gnu"

define void @copy_unless(ptr noalias %d, ptr noalias %s, i16 %key, i64 %n) {
entry:
  %cmp11.not = icmp eq i64 %n, 0
  br i1 %cmp11.not, label %for.cond.cleanup, label %for.body

for.cond.cleanup:
  ret void

for.body:
  %i.012 = phi i64 [ %inc, %for.inc ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i16, ptr %s, i64 %i.012
  %0 = load i16, ptr %arrayidx, align 2
  %cmp2.not = icmp eq i16 %0, %key
  br i1 %cmp2.not, label %for.inc, label %if.then

if.then:
  %arrayidx5 = getelementptr inbounds nuw i16, ptr %d, i64 %i.012
  store i16 %0, ptr %arrayidx5, align 2
  br label %for.inc

for.inc:
  %inc = add nuw i64 %i.012, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @clear_pairs(ptr noalias %d, ptr noalias %s, i64 %n) {
entry:
  %cmp16.not = icmp eq i64 %n, 0
  br i1 %cmp16.not, label %for.cond.cleanup, label %for.body

for.cond.cleanup:
  ret void

for.body:
  %i.017 = phi i64 [ %inc, %if.end ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %s, i64 %i.017
  %0 = load i32, ptr %arrayidx, align 4
  %cmp1 = icmp slt i32 %0, 0
  br i1 %cmp1, label %if.then, label %if.end

if.then:
  %mul = mul nsw i32 %0, %0
  %add = add nuw nsw i32 %mul, 3
  %arrayidx3.idx = shl i64 %i.017, 3
  %arrayidx3 = getelementptr inbounds nuw i8, ptr %d, i64 %arrayidx3.idx
  store i32 %add, ptr %arrayidx3, align 4
  %shr = ashr i32 %0, 3
  %xor = xor i32 %shr, %0
  %arrayidx6 = getelementptr inbounds nuw i8, ptr %arrayidx3, i64 4
  store i32 %xor, ptr %arrayidx6, align 4
  br label %if.end

if.end:
  %inc = add nuw i64 %i.017, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define i64 @lower_to(ptr %d, ptr %w, i64 %n) {
entry:
  %cmp14.not = icmp eq i64 %n, 0
  br i1 %cmp14.not, label %for.cond.cleanup, label %for.body

for.cond.cleanup:
  %changed.0.lcssa = phi i64 [ 0, %entry ], [ %changed.1, %for.inc ]
  ret i64 %changed.0.lcssa

for.body:
  %i.016 = phi i64 [ %inc5, %for.inc ], [ 0, %entry ]
  %changed.015 = phi i64 [ %changed.1, %for.inc ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %w, i64 %i.016
  %0 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds nuw i32, ptr %d, i64 %i.016
  %1 = load i32, ptr %arrayidx1, align 4
  %cmp2 = icmp slt i32 %0, %1
  br i1 %cmp2, label %if.then, label %for.inc

if.then:
  store i32 %0, ptr %arrayidx1, align 4
  %inc = add i64 %changed.015, 1
  br label %for.inc

for.inc:
  %changed.1 = phi i64 [ %inc, %if.then ], [ %changed.015, %for.body ]
  %inc5 = add nuw i64 %i.016, 1
  %exitcond.not = icmp eq i64 %inc5, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}
