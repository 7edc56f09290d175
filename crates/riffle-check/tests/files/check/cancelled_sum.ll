; A regrouped sum may keep a small term that large ones swallow in the source's order.
; riffle check --inputs 20

define void @running(ptr noalias %totals, i8 %small, i1 %repeats) {
entry:
  %start = uitofp i8 %small to float
  %count = select i1 %repeats, i64 16, i64 8
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi float [ %start, %entry ], [ %sum, %loop ]
  %is_odd = trunc i64 %i to i1
  %term = select i1 %is_odd, float 0xC3E0000000000000, float 0x43E0000000000000
  %sum = fadd reassoc nsz float %total, %term
  %at = getelementptr inbounds float, ptr %totals, i64 %i
  store float %sum, ptr %at
  %next = add nuw nsw i64 %i, 1
  %again = icmp ne i64 %next, %count
  br i1 %again, label %loop, label %done

done:
  ret void
}
