; What a branch says of this iteration's value does not hold for the one before, also when folding runs again.
; riffle compile -O1 --emit ir
; expect: icmp ult i32 %prev, 10
; call: lagging(17, 5, [0, 0]) -> 0, %2 = [10, 1]
; call: lagging(3, 5, [0, 0]) -> 1, %2 = [10, 0]

define i32 @lagging(i32 %start, i32 %n, ptr %m) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i1, %latch ]
  %prev = phi i32 [ 0, %entry ], [ %cur, %latch ]
  %sh = and i32 %i, 31
  %cur = lshr i32 %start, %sh
  %small = icmp ult i32 %cur, 10
  br i1 %small, label %then, label %latch
then:
  store i32 10, ptr %m
  %o = getelementptr i8, ptr %m, i64 4
  store i32 %i, ptr %o
  %k = load i32, ptr %m
  %c = icmp ult i32 %prev, %k
  %r = zext i1 %c to i32
  ret i32 %r
latch:
  %i1 = add i32 %i, 1
  %d = icmp eq i32 %i1, %n
  br i1 %d, label %exit, label %loop
exit:
  ret i32 7
}
