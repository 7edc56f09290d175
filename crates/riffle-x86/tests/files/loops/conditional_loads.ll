; A load that only some iterations make is masked, and reads nothing in the others. One whose condition waits for the
; iteration before stays scalar.
; riffle compile --remarks --emit asm
; expect: in `scale_where`: vectorized loop
; expect: in `sum_where`: vectorized loop
; expect: in `look_up`: vectorized loop
; expect: in `until_full`: loop not vectorized
; expect: vmaskmovps
; expect: vpmaskmovq
; expect: vpgather
; riffle check
; call: scale_where([1, 0, 1, 0, 0, 0, 0, 0], [1.5, 9, -2], [0; 8], 8) -> void, %2 = [3, 1, -4, 1, 1, 1, 1, 1]
; call: scale_where([0; 40], [7], [0; 40], 40) -> void, %2 = [1; 40]
; call: sum_where([0, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], [100, 20, 3], 16) -> 23
; call: look_up([1, 2000000000, 0, -2000000000, 2, 1, -1, 0], [10, 20], 2, [0; 8], 8) -> void, %3 = [20, -1, 10, -1, -1, 20, -1, 10]
; call: until_full([2, 2, 2], 64) -> 6

target triple = "x86_64-unknown-linux-gnu"

define void @scale_where(ptr noalias %c, ptr noalias %a, ptr noalias %out, i64 %n) {
entry:
  %cmp8 = icmp sgt i64 %n, 0
  br i1 %cmp8, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  ret void

for.body:
  %i.09 = phi i64 [ %inc, %cond.end ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %c, i64 %i.09
  %0 = load i32, ptr %arrayidx, align 4
  %cmp1 = icmp sgt i32 %0, 0
  br i1 %cmp1, label %cond.true, label %cond.end

cond.true:
  %arrayidx2 = getelementptr inbounds nuw float, ptr %a, i64 %i.09
  %1 = load float, ptr %arrayidx2, align 4
  %mul = fmul float %1, 2.000000e+00
  br label %cond.end

cond.end:
  %cond = phi float [ %mul, %cond.true ], [ 1.000000e+00, %for.body ]
  %arrayidx3 = getelementptr inbounds nuw float, ptr %out, i64 %i.09
  store float %cond, ptr %arrayidx3, align 4
  %inc = add nuw nsw i64 %i.09, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define i64 @sum_where(ptr %c, ptr %a, i64 %n) {
entry:
  %cmp6 = icmp sgt i64 %n, 0
  br i1 %cmp6, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  %s.0.lcssa = phi i64 [ 0, %entry ], [ %s.1, %for.inc ]
  ret i64 %s.0.lcssa

for.body:
  %i.08 = phi i64 [ %inc, %for.inc ], [ 0, %entry ]
  %s.07 = phi i64 [ %s.1, %for.inc ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %c, i64 %i.08
  %0 = load i8, ptr %arrayidx, align 1
  %tobool.not = icmp eq i8 %0, 0
  br i1 %tobool.not, label %for.inc, label %if.then

if.then:
  %arrayidx1 = getelementptr inbounds nuw i64, ptr %a, i64 %i.08
  %1 = load i64, ptr %arrayidx1, align 8
  %add = add nsw i64 %1, %s.07
  br label %for.inc

for.inc:
  %s.1 = phi i64 [ %add, %if.then ], [ %s.07, %for.body ]
  %inc = add nuw nsw i64 %i.08, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define void @look_up(ptr noalias %index, ptr noalias %table, i32 %len, ptr noalias %out, i64 %n) {
entry:
  %cmp10 = icmp sgt i64 %n, 0
  br i1 %cmp10, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  ret void

for.body:
  %i.011 = phi i64 [ %inc, %cond.end ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %index, i64 %i.011
  %0 = load i32, ptr %arrayidx, align 4
  %cmp1 = icmp ult i32 %0, %len
  br i1 %cmp1, label %cond.true, label %cond.end

cond.true:
  %idxprom = sext i32 %0 to i64
  %arrayidx3 = getelementptr inbounds i32, ptr %table, i64 %idxprom
  %1 = load i32, ptr %arrayidx3, align 4
  br label %cond.end

cond.end:
  %cond = phi i32 [ %1, %cond.true ], [ -1, %for.body ]
  %arrayidx4 = getelementptr inbounds nuw i32, ptr %out, i64 %i.011
  store i32 %cond, ptr %arrayidx4, align 4
  %inc = add nuw nsw i64 %i.011, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define i32 @until_full(ptr %a, i64 %n) {
entry:
  %cmp6 = icmp sgt i64 %n, 0
  br i1 %cmp6, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  %s.0.lcssa = phi i32 [ 0, %entry ], [ %s.1, %for.inc ]
  ret i32 %s.0.lcssa

for.body:
  %i.08 = phi i64 [ %inc, %for.inc ], [ 0, %entry ]
  %s.07 = phi i32 [ %s.1, %for.inc ], [ 0, %entry ]
  %cmp1 = icmp slt i32 %s.07, 5
  br i1 %cmp1, label %if.then, label %for.inc

if.then:
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %i.08
  %0 = load i32, ptr %arrayidx, align 4
  %add = add nsw i32 %0, %s.07
  br label %for.inc

for.inc:
  %s.1 = phi i32 [ %add, %if.then ], [ %s.07, %for.body ]
  %inc = add nuw nsw i64 %i.08, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}
