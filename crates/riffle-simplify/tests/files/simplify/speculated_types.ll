; A type tag says something only where the source runs its access.
; riffle compile -O1 --emit ir
; expect: %int = load i32, ptr @either
; expect: select i1 %is_int, i32 %int, i32 0
; expect: %after = load float
; call: guarded_tag(0, 1) -> 1065353216
; call: retyped([0], %0, %0) -> 1.0, %0 = [1.0]

@either = global i32 0
@alias = global ptr @either

define i32 @guarded_tag(i1 %is_int, i32 %count) {
entry:
  %out = load volatile ptr, ptr @alias
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %join ]
  %sum = phi i32 [ 0, %entry ], [ %total, %join ]
  store float 1.0, ptr %out, !tbaa !4
  br i1 %is_int, label %read, label %join
read:
  %int = load i32, ptr @either, !tbaa !2
  br label %join
join:
  %typed = phi i32 [ %int, %read ], [ 0, %loop ]
  %raw = load i32, ptr @either
  %mixed = xor i32 %typed, %raw
  %total = add i32 %sum, %mixed
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  store i32 0, ptr @either
  ret i32 %total
}

define float @retyped(ptr %float, ptr %int, ptr %any) {
  %before = load float, ptr %float, !tbaa !4
  store i32 1065353216, ptr %int, !tbaa !2
  %bits = load i32, ptr %any, !tbaa !2
  store i32 %bits, ptr %any, !tbaa !4
  %after = load float, ptr %float, !tbaa !4
  %sum = fadd float %before, %after
  ret float %sum
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!1, !1, i64 0}
!3 = !{!"float", !0, i64 0}
!4 = !{!3, !3, i64 0}
