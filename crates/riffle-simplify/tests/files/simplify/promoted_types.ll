; A location stays in memory if any of its accesses may meet another, whatever the type of its store rules out.
; riffle compile -O1 --emit ir
; expect: %bits = load i32, ptr %p
; expect: store i32 %i, ptr %p
; expect: br i1 %again
; expect: %float = load float, ptr %q
; expect: store i32 %i, ptr %p
; expect: br i1 %again
; call: untyped_load([5], %0+0, 2) -> 2130706432, %0 = [1]
; call: untyped_store([5], %0+0, 2) -> 2130706432, %0 = [1]

define i32 @untyped_load(ptr %p, ptr %q, i32 %n) {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  store float 1.0, ptr %q, !tbaa !4
  %bits = load i32, ptr %p
  store i32 %i, ptr %p, !tbaa !3
  %total = add i32 %sum, %bits
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done

done:
  ret i32 %total
}

define i32 @untyped_store(ptr %p, ptr %q, i32 %n) {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  store i32 1065353216, ptr %p
  %float = load float, ptr %q, !tbaa !4
  store i32 %i, ptr %p, !tbaa !3
  %bits = bitcast float %float to i32
  %total = add i32 %sum, %bits
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done

done:
  ret i32 %total
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
