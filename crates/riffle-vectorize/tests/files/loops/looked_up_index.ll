; An entry of a table in registers is wanted in a vector, and also lane by lane as an index into memory.
; riffle opt -O3 --force-vector-width=16 -S
; expect: extractelement <16 x i8>
; riffle check --force-vector-width=16
; expect: 1 right
; call: twice([5, 1, 30, 2, 9, 200, 7, 7, 64, 3, 12, 15, 16, 17, 99, 4, 8, 250], [0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121, 144, 169, 196, 225], [0; 18], 18) -> void, %2 = [42, 110, 30, 2, 6, 132, 20, 20, 12, 72, 56, 156, 12, 110, 72, 240, 132, 90]
@table = constant [16 x i8] [i8 3, i8 10, i8 1, i8 8, i8 15, i8 6, i8 13, i8 4, i8 11, i8 2, i8 9, i8 0, i8 7, i8 14, i8 5, i8 12]

define void @twice(ptr noalias %x, ptr noalias %far, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i8, ptr %x, i64 %i
  %byte = load i8, ptr %from
  %low = and i8 %byte, 15
  %index = zext i8 %low to i64
  %place = getelementptr inbounds i8, ptr @table, i64 %index
  %entry.value = load i8, ptr %place
  %further = zext i8 %entry.value to i64
  %address = getelementptr inbounds i16, ptr %far, i64 %further
  %found = load i16, ptr %address
  %wide = zext i8 %entry.value to i16
  %sum = add i16 %found, %wide
  %to = getelementptr inbounds i16, ptr %out, i64 %i
  store i16 %sum, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
