; In the sized format of type metadata, an access to a struct overlaps each of its members.
; riffle opt -O3
; expect: load i32

define i32 @overwritten(ptr %a, ptr %b) {
  %pb = getelementptr i8, ptr %b, i64 4
  store i32 1, ptr %pb, !tbaa !5
  store i64 0, ptr %a, !tbaa !4
  %r = load i32, ptr %pb, !tbaa !5
  ret i32 %r
}

!0 = !{!"root"}
!1 = !{!0, i64 1, !"char"}
!2 = !{!1, i64 4, !"int"}
!3 = !{!1, i64 8, !"pair", !2, i64 0, i64 4, !2, i64 4, i64 4}
!4 = !{!3, !3, i64 0, i64 8}
!5 = !{!3, !2, i64 4, i64 4}
