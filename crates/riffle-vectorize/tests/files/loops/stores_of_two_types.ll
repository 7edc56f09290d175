; Any store may give memory a new type, so the last store to some bytes stays the last, whatever the tags say.
; riffle compile --remarks
; expect: `shifted`: vectorized loop
; expect: `then_a_row`: vectorized loop
; expect: `after_a_row`: vectorized loop
; expect: `straight`: 4 stores not vectorized: it cannot move past
; call: shifted([0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], %0+4, 19) -> void, %0 = [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1073741824]
; call: one_place([0], %0+0, 3) -> void, %0 = [1073741824]
; call: then_a_row([0, 0, 0], %0+0, 3) -> void, %0 = [2, 1073741824, 1073741824]
; call: after_a_row([0, 0, 0], %0+8, 3) -> void, %0 = [0, 1, 1073741824]
; call: straight([0, 0, 0, 0], %0+0) -> void, %0 = [1073741824, 2, 3, 4]

define void @shifted(ptr %ints, ptr %floats, i32 %n) {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %int = getelementptr inbounds i32, ptr %ints, i32 %i
  store i32 1, ptr %int, !tbaa !3
  %float = getelementptr inbounds float, ptr %floats, i32 %i
  store float 2.0, ptr %float, !tbaa !4
  %next = add nsw i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %done

done:
  ret void
}

define void @one_place(ptr %ints, ptr %floats, i32 %n) {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %int = getelementptr inbounds i32, ptr %ints, i32 0
  store i32 %i, ptr %int, !tbaa !3
  %float = getelementptr inbounds float, ptr %floats, i32 0
  store float 2.0, ptr %float, !tbaa !4
  %next = add nsw i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %done

done:
  ret void
}

define void @then_a_row(ptr %ints, ptr %floats, i32 %n) {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %int = getelementptr inbounds i32, ptr %ints, i32 0
  store i32 %i, ptr %int, !tbaa !3
  %float = getelementptr inbounds float, ptr %floats, i32 %i
  store float 2.0, ptr %float, !tbaa !4
  %next = add nsw i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %done, !llvm.loop !90

done:
  ret void
}

define void @after_a_row(ptr %ints, ptr %floats, i32 %n) {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %int = getelementptr inbounds i32, ptr %ints, i32 %i
  store i32 %i, ptr %int, !tbaa !3
  %float = getelementptr inbounds float, ptr %floats, i32 0
  store float 2.0, ptr %float, !tbaa !4
  %next = add nsw i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %done

done:
  ret void
}

define void @straight(ptr %ints, ptr %floats) {
  store i32 1, ptr %ints, !tbaa !3
  store float 2.0, ptr %floats, !tbaa !4
  %second = getelementptr i32, ptr %ints, i64 1
  store i32 2, ptr %second, !tbaa !3
  %third = getelementptr i32, ptr %ints, i64 2
  store i32 3, ptr %third, !tbaa !3
  %fourth = getelementptr i32, ptr %ints, i64 3
  store i32 4, ptr %fourth, !tbaa !3
  ret void
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!90 = distinct !{!90, !91}
!91 = !{!"llvm.loop.vectorize.enable", i1 true}
