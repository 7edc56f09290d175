; Tests that are poison in iterations whose outcome the source never needs.
; riffle check
; riffle opt -passes=loop-vectorize -force-vector-width=4 -S
; expect: @overridden
; expect: freeze <
; call: overridden([-1, 100, 100, 100, 100, 5, 100, 100, 100], 9) -> 7
; call: search(i16[49, 36, 26, -13, 43, 76, 80, 23], 56) -> 2

define i32 @overridden(ptr %a, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %held = phi i32 [ 3, %entry ], [ %chosen, %loop ]
  %at = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %small = icmp samesign ult i32 %x, 64
  %chosen = select i1 %small, i32 7, i32 %held
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done

done:
  ret i32 %chosen
}

define i64 @search(ptr %a, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i16, ptr %a, i64 %i
  %x = load i16, ptr %at
  %found = icmp samesign ult i16 %x, 31
  br i1 %found, label %done, label %latch

latch:
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done

done:
  %r = phi i64 [ %i, %loop ], [ -1, %latch ]
  ret i64 %r
}
