; Streams of one step share an index that climbs to zero; others get a pointer each.
; riffle llc -O0 -mcpu=neoverse-n1
; expect: add_arrays:
; expect: cbnz
; expect: sum_column:
; reject: cmp
; reject: madd
; call: add_arrays([1, 2, 3], [10, 20, 30], 3) -> void, %0 = [11, 22, 33]
; call: sum_column([1, 2, 3, 4, 5, 6, 7], 3, 3) -> 12

define void @add_arrays(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at.a = getelementptr i32, ptr %a, i64 %i
  %at.b = getelementptr i32, ptr %b, i64 %i
  %x = load i32, ptr %at.a
  %y = load i32, ptr %at.b
  %sum = add i32 %x, %y
  store i32 %sum, ptr %at.a
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define i32 @sum_column(ptr %p, i64 %stride, i64 %rows) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %index = mul i64 %i, %stride
  %at = getelementptr i32, ptr %p, i64 %index
  %x = load i32, ptr %at
  %total = add i32 %sum, %x
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %rows
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %total
}
