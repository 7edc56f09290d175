; Top-tested loops with narrow counters, bounds checks and options reach the vectorizer as counted loops.
; riffle compile --cpu neoverse-n1 --emit ir
; expect: @fill(
; expect: @llvm.memset
; expect: @sum_into(
; expect: x i32>
; expect: @checked(
; expect: x i32>
; expect: @iterate(
; expect: x i32>
; reject: @next
; call: sum_into(i32[5], i32[1, 2, 3], 3) -> void, %0 = [11]
; call: count_up(9) -> 9
; call: count_up(-4) -> 0
; call: checked(i32[1, 2, 3, 4, 5, 6, 7, 8, 9], 9, 9) -> 45
; call: iterate(i32[1, 2, 3, 4, 5, 6, 7, 8, 9], 9) -> 45

define void @fill(ptr %p, i32 %n) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 0, ptr %at
  %next = add nsw i32 %i, 1
  br label %test
done:
  ret void
}

define i32 @count_up(i32 %n) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %next = add nsw i32 %i, 1
  br label %test
done:
  ret i32 %i
}

; What `noalias` promises outlives the call, so the total can stay in a register.
define internal void @accumulate(ptr noalias %total, ptr noalias %p, i32 %n) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  %term = load i32, ptr %at
  %old = load i32, ptr %total
  %new = add i32 %old, %term
  store i32 %new, ptr %total
  %next = add nsw i32 %i, 1
  br label %test
done:
  ret void
}

define void @sum_into(ptr %total, ptr %p, i32 %n) {
  call void @accumulate(ptr %total, ptr %p, i32 %n)
  ret void
}

define i32 @checked(ptr %p, i64 %length, i64 %n) {
entry:
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %sum = phi i32 [ 0, %entry ], [ %new, %body ]
  %more = icmp ult i64 %i, %n
  br i1 %more, label %check, label %done
check:
  %inside = icmp ult i64 %i, %length
  br i1 %inside, label %body, label %panic
body:
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %term = load i32, ptr %at
  %new = add i32 %sum, %term
  %next = add i64 %i, 1
  br label %test
panic:
  call void @llvm.trap()
  unreachable
done:
  ret i32 %sum
}

define internal ptr @next(ptr %cursor, ptr %end) {
entry:
  %at = load ptr, ptr %cursor
  %empty = icmp eq ptr %at, %end
  br i1 %empty, label %done, label %advance
advance:
  %after = getelementptr inbounds i8, ptr %at, i64 4
  store ptr %after, ptr %cursor
  br label %done
done:
  %item = phi ptr [ null, %entry ], [ %at, %advance ]
  ret ptr %item
}

define i32 @iterate(ptr nonnull %p, i64 %n) {
entry:
  %cursor = alloca ptr
  store ptr %p, ptr %cursor
  %end = getelementptr inbounds i32, ptr %p, i64 %n
  br label %test
test:
  %sum = phi i32 [ 0, %entry ], [ %new, %body ]
  %item = call ptr @next(ptr %cursor, ptr %end)
  %none = icmp eq ptr %item, null
  br i1 %none, label %done, label %body
body:
  %term = load i32, ptr %item
  %new = add i32 %sum, %term
  br label %test
done:
  ret i32 %sum
}
