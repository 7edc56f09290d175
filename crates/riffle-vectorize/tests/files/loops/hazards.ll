; A pointer chosen inside the loop, identities under `nnan`, a search over bits, and a hint that frees only its sum.
; riffle check --passes=loop-vectorize
; riffle opt -passes=loop-vectorize -S
; expect: @hinted
; expect: fadd <4 x float>
; expect: fadd reassoc <4 x float>
; call: chosen_pointer([1; 9], i32[2], i32[3], true, 9) -> void, %0 = [3; 9]
; call: largest([-4.0; 37], 37) -> -4
; call: first_set([0, 0, 1], 100) -> 2

define void @chosen_pointer(ptr %a, ptr %p, ptr %q, i1 %c, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = select i1 %c, ptr %p, ptr %q
  %k = load i32, ptr %s
  %at = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %y = add i32 %x, %k
  store i32 %y, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret void
}

define float @largest(ptr %a, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %most = phi float [ -1024.0, %entry ], [ %more, %loop ]
  %at = getelementptr float, ptr %a, i64 %i
  %x = load float, ptr %at
  %more = call nnan ninf float @llvm.maxnum.f32(float %most, float %x)
  %next = add nuw i64 %i, 1
  %goes_on = icmp ult i64 %next, %n
  br i1 %goes_on, label %loop, label %exit

exit:
  ret float %more
}

define i64 @first_set(ptr %a, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i8, ptr %a, i64 %i
  %set = load i1, ptr %at
  br i1 %set, label %exit, label %latch

latch:
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret i64 %i
}

define float @hinted(ptr %a, ptr noalias %out, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %total, %loop ]
  %at = getelementptr float, ptr %a, i64 %i
  %x = load float, ptr %at
  %strict = fadd float %x, 1.0
  %to = getelementptr float, ptr %out, i64 %i
  store float %strict, ptr %to
  %is_set = fcmp ogt float %strict, 0.0
  %count = uitofp i1 %is_set to float
  %total = fadd float %sum, %count
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !0

exit:
  ret float %total
}

declare float @llvm.maxnum.f32(float, float)

!0 = distinct !{!0, !1, !2}
!1 = !{!"llvm.loop.vectorize.width", i32 4}
!2 = !{!"llvm.loop.interleave.count", i32 1}
