; A cycle that need not end keeps what comes after it from running, and takes no other loop's promise to end.
; riffle compile -O3 --emit ir -o -
; expect: @irreducible
; expect: store
; expect: sdiv
; reject: , !llvm.loop

define void @irreducible(ptr %p, ptr %q, i32 %a, i32 %b, i1 %start, i1 %spins) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %start, label %left, label %right
left:
  store i32 1, ptr %p
  br label %right
right:
  store i32 %i, ptr %q
  br i1 %spins, label %left, label %latch
latch:
  %step = sdiv i32 %a, %b
  %next = add i32 %i, %step
  %more = icmp slt i32 %next, 100
  br i1 %more, label %head, label %done
done:
  ret void
}

define void @shared_header(ptr %inner, ptr %outer) {
entry:
  br label %head
head:
  %repeats = load volatile i1, ptr %inner
  br i1 %repeats, label %head, label %after, !llvm.loop !0
after:
  %restarts = load volatile i1, ptr %outer
  br i1 %restarts, label %head, label %done
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
