; A value that is poison where the source does not read it may not stand for one that the source does read.
; riffle check
; riffle compile -O1 --emit ir
; expect: @llvm.abs.i32(i32 %down
; expect: @llvm.smax.i32(i32 %a, i32 %low)
; expect: select i1 %is_below
; expect: sext i32 %behind
; call: distance(3, 10) -> 7
; call: clamp(200, 2147483647) -> 100
; call: lagging(2000000000, 1, i64[0]) -> void, %2 = [2000000000]
; call: reloaded(i64[0], i64[0]) -> 1

define i32 @distance(i32 %a, i32 %b) {
  %greater = icmp sgt i32 %a, %b
  %down = sub nuw nsw i32 %a, %b
  %up = sub nsw i32 %b, %a
  %result = select i1 %greater, i32 %down, i32 %up
  ret i32 %result
}

define i32 @clamp(i32 %a, i32 %x) {
  %sum = add nsw i32 %x, 2000000001
  %low = and i32 %sum, 15
  %raised = call i32 @llvm.smax.i32(i32 %a, i32 %low)
  %is_below = icmp slt i32 %a, 100
  %result = select i1 %is_below, i32 %raised, i32 100
  ret i32 %result
}

define void @lagging(i32 %start, i32 %n, ptr %out) {
entry:
  %ahead = add nsw i32 %start, 1000000000
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %count, %loop ]
  %behind = phi i32 [ %start, %entry ], [ %leader, %loop ]
  %leader = phi i32 [ %ahead, %entry ], [ %next, %loop ]
  %wide = sext i32 %behind to i64
  store volatile i64 %wide, ptr %out
  %next = add nsw i32 %leader, 1000000000
  %count = add i32 %i, 1
  %again = icmp ult i32 %count, %n
  br i1 %again, label %loop, label %done

done:
  ret void
}

define i32 @reloaded(ptr %p, ptr noalias %unread) {
  %promised = load ptr, ptr %p, !nonnull !0
  %kept = freeze ptr %promised
  %is_same = icmp eq ptr %kept, %unread
  %plain = load ptr, ptr %p
  %is_null = icmp eq ptr %plain, null
  %either = or i1 %is_null, %is_same
  %result = zext i1 %either to i32
  ret i32 %result
}

declare i32 @llvm.smax.i32(i32, i32)

!0 = !{}
