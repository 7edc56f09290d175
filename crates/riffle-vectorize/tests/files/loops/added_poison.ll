; Poison that the source never meets must not reach a vector loop's tests or results.
; riffle check --passes loop-vectorize --force-vector-width 4
; riffle opt -passes=loop-vectorize -force-vector-width=4 -force-vector-interleave=1 -S
; expect: @overridden_start
; expect: <4 x
; expect: @frozen_sum
; expect: <4 x
; expect: @passed_by
; expect: <4 x
; expect: @late_bound
; expect: <4 x
; expect: @never_stored
; expect: <4 x

; The first match hides the start.
define i1 @overridden_start(ptr %a, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %held = phi i1 [ poison, %entry ], [ %any, %loop ]
  %at = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %small = icmp ult i32 %x, 64
  %any = select i1 %small, i1 true, i1 %held
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done

done:
  ret i1 %any
}

; Each iteration freezes what it has gathered.
define i32 @frozen_sum(ptr %a, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %held = phi i32 [ 0, %entry ], [ %any, %loop ]
  %at = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %y = shl nuw i32 %x, 28
  %s = or i32 %held, %y
  %any = freeze i32 %s
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done

done:
  %r = and i32 %any, 0
  ret i32 %r
}

; Only the additions that are chosen promise finite numbers.
define float @passed_by(ptr %a, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %held = phi float [ 0x7FF0000000000000, %entry ], [ %any, %loop ]
  %at = getelementptr float, ptr %a, i64 %i
  %x = load float, ptr %at
  %c = fcmp ogt float %x, 1.0e10
  %y = fadd fast float %held, %x
  %any = select i1 %c, float %y, float %held
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done

done:
  ret float %any
}

; With no iterations, the second bound is never tested.
define void @late_bound(ptr noalias %o, i64 %n, i64 %k) {
entry:
  %n16 = and i64 %n, 16
  %m = udiv exact i64 %k, 3
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %go = icmp ult i64 %i, %n16
  br i1 %go, label %latch, label %done

latch:
  %to = getelementptr i32, ptr %o, i64 %i
  store i32 7, ptr %to
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %m
  br i1 %again, label %loop, label %done

done:
  ret void
}

; The address of a store that is never made is still in the test for overlap.
define void @never_stored(ptr %a, ptr %o, i64 %n, i64 %k) {
entry:
  %m = udiv exact i64 %k, 3
  %p = getelementptr i8, ptr %o, i64 %m
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %c = icmp eq i32 %x, 12345
  br i1 %c, label %then, label %latch

then:
  %to = getelementptr i32, ptr %p, i64 %i
  store i32 7, ptr %to
  br label %latch

latch:
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done

done:
  ret void
}
