; A second iteration changes neither result, so the loop goes, although it would take 2^32 iterations from zero.
; riffle compile -O1 --emit ir
; expect: or i32 %start, %mask
; expect: @llvm.umin.i32(i32 %start, i32 %mask)
; reject: phi
; call: settle(3, 1, 14) -> 16
; call: settle(1, 32, 7) -> 46

define i32 @settle(i32 %count, i32 %start, i32 %mask) {
entry:
  br label %loop

loop:
  %left = phi i32 [ %count, %entry ], [ %fewer, %loop ]
  %bits = phi i32 [ %start, %entry ], [ %more, %loop ]
  %least = phi i32 [ %start, %entry ], [ %lower, %loop ]
  %more = or i32 %mask, %bits
  %lower = call i32 @llvm.umin.i32(i32 %least, i32 %mask)
  %fewer = add i32 %left, -1
  %done = icmp eq i32 %fewer, 0
  br i1 %done, label %exit, label %loop

exit:
  %sum = add i32 %more, %lower
  ret i32 %sum
}
