; Plans of one width have labels of their own, and only the scalar code is called so.
; riffle explain --cpu neoverse-n1
; expect: scalar
; expect: 4 lanes a
; expect: packed
; expect: 4 lanes b

define float @dot_by_fours(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %sum3, %loop ]
  %at0 = getelementptr [4 x float], ptr %a, i64 %i, i64 0
  %x0 = load float, ptr %at0
  %bt0 = getelementptr [4 x float], ptr %b, i64 %i, i64 0
  %y0 = load float, ptr %bt0
  %xy0 = fmul fast float %x0, %y0
  %sum0 = fadd fast float %sum, %xy0
  %at1 = getelementptr [4 x float], ptr %a, i64 %i, i64 1
  %x1 = load float, ptr %at1
  %bt1 = getelementptr [4 x float], ptr %b, i64 %i, i64 1
  %y1 = load float, ptr %bt1
  %xy1 = fmul fast float %x1, %y1
  %sum1 = fadd fast float %sum0, %xy1
  %at2 = getelementptr [4 x float], ptr %a, i64 %i, i64 2
  %x2 = load float, ptr %at2
  %bt2 = getelementptr [4 x float], ptr %b, i64 %i, i64 2
  %y2 = load float, ptr %bt2
  %xy2 = fmul fast float %x2, %y2
  %sum2 = fadd fast float %sum1, %xy2
  %at3 = getelementptr [4 x float], ptr %a, i64 %i, i64 3
  %x3 = load float, ptr %at3
  %bt3 = getelementptr [4 x float], ptr %b, i64 %i, i64 3
  %y3 = load float, ptr %bt3
  %xy3 = fmul fast float %x3, %y3
  %sum3 = fadd fast float %sum2, %xy3
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done, !llvm.loop !0

done:
  ret float %sum3
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.interleave.count", i32 4}
