; A search of two arrays reads no granule of either beyond its exit, however they are aligned.
; riffle compile --remarks --emit asm
; expect: in `mismatch`: vectorized search, 16 iterations
; expect: in `first_descent`: vectorized search, 8 iterations
; expect: in `compare_strings`: vectorized search
; riffle check
; call: mismatch([1; 100], [1; 100], 100) -> 100
; call: mismatch([1; 45], [1, 1, 1, 2], 1000) -> 3
; call: mismatch([1; 45], [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2], 1000) -> 16
; call: mismatch([1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2], [1; 33], 1000) -> 29
; call: mismatch([1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 1], [1; 36], 1000) -> 35
; call: first_descent([3; 50], 49) -> 49
; call: first_descent([1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 1], 1000) -> 20
; call: compare_strings([1; 35], [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2]) -> -1

target triple = "aarch64-unknown-linux-gnu"

define i64 @mismatch(ptr %a, ptr %b, i64 %n) {
entry:
  %cmp9.not = icmp eq i64 %n, 0
  br i1 %cmp9.not, label %while.end, label %land.rhs

land.rhs:
  %i.010 = phi i64 [ %inc, %while.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i8, ptr %a, i64 %i.010
  %0 = load i8, ptr %arrayidx, align 1
  %arrayidx1 = getelementptr inbounds nuw i8, ptr %b, i64 %i.010
  %1 = load i8, ptr %arrayidx1, align 1
  %cmp3 = icmp eq i8 %0, %1
  br i1 %cmp3, label %while.body, label %while.end

while.body:
  %inc = add nuw i64 %i.010, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %while.end, label %land.rhs

while.end:
  %i.0.lcssa = phi i64 [ 0, %entry ], [ %i.010, %land.rhs ], [ %n, %while.body ]
  ret i64 %i.0.lcssa
}

define i64 @first_descent(ptr %a, i64 %n) {
entry:
  br label %while.cond

while.cond:
  %i.0 = phi i64 [ 0, %entry ], [ %add, %land.rhs ]
  %exitcond.not = icmp eq i64 %i.0, %n
  br i1 %exitcond.not, label %while.end, label %land.rhs

land.rhs:
  %arrayidx = getelementptr inbounds nuw i16, ptr %a, i64 %i.0
  %0 = load i16, ptr %arrayidx, align 2
  %add = add i64 %i.0, 1
  %arrayidx1 = getelementptr inbounds nuw i16, ptr %a, i64 %add
  %1 = load i16, ptr %arrayidx1, align 2
  %cmp3.not = icmp sgt i16 %0, %1
  br i1 %cmp3.not, label %while.end, label %while.cond

while.end:
  %i.0.lcssa = phi i64 [ %n, %while.cond ], [ %i.0, %land.rhs ]
  ret i64 %i.0.lcssa
}

define i32 @compare_strings(ptr %a, ptr %b) {
entry:
  %0 = load i8, ptr %a, align 1
  %1 = load i8, ptr %b, align 1
  %cmp16 = icmp eq i8 %0, %1
  %cmp417 = icmp ne i8 %0, 0
  %and1418 = and i1 %cmp417, %cmp16
  br i1 %and1418, label %while.body, label %while.end

while.body:
  %b.addr.020 = phi ptr [ %incdec.ptr6, %while.body ], [ %b, %entry ]
  %a.addr.019 = phi ptr [ %incdec.ptr, %while.body ], [ %a, %entry ]
  %incdec.ptr = getelementptr inbounds nuw i8, ptr %a.addr.019, i64 1
  %incdec.ptr6 = getelementptr inbounds nuw i8, ptr %b.addr.020, i64 1
  %2 = load i8, ptr %incdec.ptr, align 1
  %3 = load i8, ptr %incdec.ptr6, align 1
  %cmp = icmp eq i8 %2, %3
  %cmp4 = icmp ne i8 %2, 0
  %and14 = and i1 %cmp4, %cmp
  br i1 %and14, label %while.body, label %while.end

while.end:
  %.lcssa15 = phi i8 [ %0, %entry ], [ %2, %while.body ]
  %.lcssa = phi i8 [ %1, %entry ], [ %3, %while.body ]
  %conv = zext i8 %.lcssa15 to i32
  %conv1 = zext i8 %.lcssa to i32
  %sub = sub nsw i32 %conv, %conv1
  ret i32 %sub
}
