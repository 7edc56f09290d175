; A pointer that may be a `noalias` parameter may also be the array beside it.
; riffle compile -O1 --emit ir
; expect: @counted
; expect: select i1 %is_given
; expect: !noalias
; call: counted(i32[0; 64], 0, 40) -> 40

define internal i32 @count(ptr noalias %given, i1 %is_given, i64 %n) alwaysinline {
entry:
  %scratch = alloca [80 x i32]
  store i32 0, ptr %scratch
  %either = select i1 %is_given, ptr %given, ptr %scratch
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw nsw i64 %i, 1
  %from = getelementptr inbounds i32, ptr %scratch, i64 %i
  %to = getelementptr inbounds i32, ptr %either, i64 %next
  %old = load i32, ptr %from
  %new = add i32 %old, 1
  store i32 %new, ptr %to
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %last = getelementptr inbounds i32, ptr %scratch, i64 %n
  %result = load i32, ptr %last
  ret i32 %result
}

define i32 @counted(ptr %given, i1 %is_given, i64 %n) {
  %result = call i32 @count(ptr %given, i1 %is_given, i64 %n)
  ret i32 %result
}
