; A loop that must make progress and never does is undefined, so the way to it goes. One that may spin stays.
; riffle compile -O1 --emit ir
; expect: @must_progress
; reject: store i32 1
; expect: @may_spin
; expect: store i32 2
; call: must_progress([0], true) -> 7

define i32 @must_progress(ptr %p, i1 %leaves) {
entry:
  br i1 %leaves, label %done, label %before

before:
  store i32 1, ptr %p
  br label %spin

spin:
  br label %spin, !llvm.loop !0

done:
  ret i32 7
}

define i32 @may_spin(ptr %p, i1 %leaves) {
entry:
  br i1 %leaves, label %done, label %before

before:
  store i32 2, ptr %p
  br label %spin

spin:
  br label %spin

done:
  ret i32 7
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
