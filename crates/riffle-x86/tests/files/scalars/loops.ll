; The fields of a record share one index, each at its own offset, and the index's addition sets the flags for the branch.
; riffle llc -mcpu=x86-64-v3
; expect: weigh:
; expect: addq
; expect: jne
; reject: cmpq
; riffle check
; call: weigh(i8[1, 2, 3, 0, 4, 5, 6, 0], [0, 0], 2) -> void, %1 = [7, 34]

define void @weigh(ptr noalias %records, ptr noalias %out, i64 range(i64 1, 9) %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %record = getelementptr [4 x i8], ptr %records, i64 %i
  %second = getelementptr i8, ptr %record, i64 1
  %third = getelementptr i8, ptr %record, i64 2
  %a = load i8, ptr %record
  %b = load i8, ptr %second
  %c = load i8, ptr %third
  %product = mul i8 %b, %c
  %sum = add i8 %a, %product
  %word = zext i8 %sum to i32
  %to = getelementptr i32, ptr %out, i64 %i
  store i32 %word, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done

done:
  ret void
}
