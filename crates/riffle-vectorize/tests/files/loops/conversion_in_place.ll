; Types keep these accesses apart, yet C allows a conversion in place. No step may convert an element twice.
; riffle compile --remarks
; expect: `to_floats`: vectorized loop
; call: to_floats(i32[1, 2, 3, 4, 5, 6, 7], %0, 7) -> void, %0 = [1065353216, 1073741824, 1077936128, 1082130432, 1084227584, 1086324736, 1088421888]

define void @to_floats(ptr %in, ptr %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %in, i64 %i
  %to = getelementptr inbounds float, ptr %out, i64 %i
  %int = load i32, ptr %from, !tbaa !2
  %float = sitofp i32 %int to float
  store float %float, ptr %to, !tbaa !4
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!1, !1, i64 0}
!3 = !{!"float", !0, i64 0}
!4 = !{!3, !3, i64 0}
