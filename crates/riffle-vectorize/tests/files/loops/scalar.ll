; Loops that stay scalar are unrolled if they are small, and share one index among their pointers.
; riffle compile --remarks --emit asm --cpu neoverse-n1
; expect: in `count_bytes`: loop not vectorized
; expect: unrolled 4 times
; expect: in `sum_column`: loop not vectorized
; expect: unrolled 4 times
; riffle check
; riffle check --cpu neoverse-v2
; call: count_bytes([0, 0, 0], [1, 1, 2, 1, 0, 0, 1, 2, 2, 1], 10) -> void, %0 = [2, 5, 3]
; call: sum_column([1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6], 2, 6) -> 21
; call: copy_back([1, 2, 0, 0, 0, 0, 0], 2, 5) -> 7, %0 = [1, 2, 1, 2, 1, 2, 1]
; call: fletcher([1, 2, 3, 4, 5, 6], 6) -> 56

target triple = "aarch64-unknown-linux-gnu"

define void @count_bytes(ptr %bins, ptr %s, i64 %n) {
entry:
  %cmp5.not = icmp eq i64 %n, 0
  br i1 %cmp5.not, label %for.cond.cleanup, label %for.body

for.cond.cleanup:
  ret void

for.body:
  %i.06 = phi i64 [ %inc2, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %s, i64 %i.06
  %0 = load i8, ptr %arrayidx, align 1
  %idxprom = zext i8 %0 to i64
  %arrayidx1 = getelementptr inbounds nuw i32, ptr %bins, i64 %idxprom
  %1 = load i32, ptr %arrayidx1, align 4
  %inc = add i32 %1, 1
  store i32 %inc, ptr %arrayidx1, align 4
  %inc2 = add nuw i64 %i.06, 1
  %exitcond.not = icmp eq i64 %inc2, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define i32 @sum_column(ptr %m, i64 %pitch, i64 %n) {
entry:
  %cmp4.not = icmp eq i64 %n, 0
  br i1 %cmp4.not, label %for.cond.cleanup, label %for.body

for.cond.cleanup:
  %t.0.lcssa = phi i32 [ 0, %entry ], [ %add, %for.body ]
  ret i32 %t.0.lcssa

for.body:
  %i.06 = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %t.05 = phi i32 [ %add, %for.body ], [ 0, %entry ]
  %mul = mul i64 %i.06, %pitch
  %arrayidx = getelementptr inbounds nuw i32, ptr %m, i64 %mul
  %0 = load i32, ptr %arrayidx, align 4
  %add = add nsw i32 %0, %t.05
  %inc = add nuw i64 %i.06, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define i64 @copy_back(ptr %w, i64 %back, i32 %n) {
entry:
  %add.ptr = getelementptr inbounds nuw i8, ptr %w, i64 %back
  %tobool.not5 = icmp eq i32 %n, 0
  br i1 %tobool.not5, label %while.end, label %while.body

while.body:
  %to.08 = phi ptr [ %incdec.ptr1, %while.body ], [ %add.ptr, %entry ]
  %from.07 = phi ptr [ %incdec.ptr, %while.body ], [ %w, %entry ]
  %n.addr.06 = phi i32 [ %dec, %while.body ], [ %n, %entry ]
  %dec = add i32 %n.addr.06, -1
  %incdec.ptr = getelementptr inbounds nuw i8, ptr %from.07, i64 1
  %0 = load i8, ptr %from.07, align 1
  %incdec.ptr1 = getelementptr inbounds nuw i8, ptr %to.08, i64 1
  store i8 %0, ptr %to.08, align 1
  %tobool.not = icmp eq i32 %dec, 0
  br i1 %tobool.not, label %while.end, label %while.body

while.end:
  %to.0.lcssa = phi ptr [ %add.ptr, %entry ], [ %incdec.ptr1, %while.body ]
  %sub.ptr.lhs.cast = ptrtoint ptr %to.0.lcssa to i64
  %sub.ptr.rhs.cast = ptrtoint ptr %w to i64
  %sub.ptr.sub = sub i64 %sub.ptr.lhs.cast, %sub.ptr.rhs.cast
  ret i64 %sub.ptr.sub
}

define i32 @fletcher(ptr %s, i64 %n) {
entry:
  %tobool.not4 = icmp eq i64 %n, 0
  br i1 %tobool.not4, label %while.end, label %while.body

while.body:
  %b.08 = phi i32 [ %add1, %while.body ], [ 0, %entry ]
  %a.07 = phi i32 [ %add, %while.body ], [ 0, %entry ]
  %n.addr.06 = phi i64 [ %dec, %while.body ], [ %n, %entry ]
  %s.addr.05 = phi ptr [ %incdec.ptr, %while.body ], [ %s, %entry ]
  %dec = add i64 %n.addr.06, -1
  %incdec.ptr = getelementptr inbounds nuw i8, ptr %s.addr.05, i64 1
  %0 = load i8, ptr %s.addr.05, align 1
  %conv = zext i8 %0 to i32
  %add = add i32 %a.07, %conv
  %add1 = add i32 %add, %b.08
  %tobool.not = icmp eq i64 %dec, 0
  br i1 %tobool.not, label %while.end, label %while.body

while.end:
  %b.0.lcssa = phi i32 [ 0, %entry ], [ %add1, %while.body ]
  ret i32 %b.0.lcssa
}
