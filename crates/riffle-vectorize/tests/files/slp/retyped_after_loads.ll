; Loads must not wait until a store has given their memory another type.
; riffle opt -O3 --slp-threshold=-1000 -S
; expect: %x3 = load i32
; expect: store float
; expect: store <4 x i32>
; call: scale_and_free(i32[0; 4], i32[1, 2, 3, 4], %1) -> void, %0 = [77, 154, 231, 308], %1 = [1065353216, 2, 3, 4]

define void @scale_and_free(ptr noalias %out, ptr %in, ptr %reused) {
  %from0 = getelementptr inbounds i32, ptr %in, i64 0
  %x0 = load i32, ptr %from0, !tbaa !2
  %from1 = getelementptr inbounds i32, ptr %in, i64 1
  %x1 = load i32, ptr %from1, !tbaa !2
  %from2 = getelementptr inbounds i32, ptr %in, i64 2
  %x2 = load i32, ptr %from2, !tbaa !2
  %from3 = getelementptr inbounds i32, ptr %in, i64 3
  %x3 = load i32, ptr %from3, !tbaa !2
  store float 1.0, ptr %reused, !tbaa !4
  %y0 = mul i32 %x0, 77
  %to0 = getelementptr inbounds i32, ptr %out, i64 0
  store i32 %y0, ptr %to0, !tbaa !2
  %y1 = mul i32 %x1, 77
  %to1 = getelementptr inbounds i32, ptr %out, i64 1
  store i32 %y1, ptr %to1, !tbaa !2
  %y2 = mul i32 %x2, 77
  %to2 = getelementptr inbounds i32, ptr %out, i64 2
  store i32 %y2, ptr %to2, !tbaa !2
  %y3 = mul i32 %x3, 77
  %to3 = getelementptr inbounds i32, ptr %out, i64 3
  store i32 %y3, ptr %to3, !tbaa !2
  ret void
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!1, !1, i64 0}
!3 = !{!"float", !0, i64 0}
!4 = !{!3, !3, i64 0}
