; A vector step of `@unfilter` that loaded what the one before has stored would wait for it, so that is carried round.
; `@exponentials` would still make one call for each lane.
; riffle compile --cpu neoverse-v2 --remarks
; expect: in `unfilter`: vectorized loop, carrying 4 iterations round
; expect: in `exponentials`: loop not vectorized
; expect: vectors would take
; riffle compile --cpu znver3 --remarks
; expect: in `unfilter`: vectorized loop, carrying 4 iterations round
; expect: in `exponentials`: loop not vectorized
; expect: vectors would take
; call: unfilter([1, 2, 3, 4, 10, 20, 30, 40, 1, 1], [0, 0, 0, 0, 3, 4, 5, 6, 8, 9], 10) -> void, %0 = [1, 2, 3, 4, 12, 23, 34, 45, 11, 17]

define void @unfilter(ptr noalias %row, ptr noalias %above, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 4, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i8, ptr %row, i64 %i
  %left.at = getelementptr inbounds i8, ptr %at, i64 -4
  %up.at = getelementptr inbounds i8, ptr %above, i64 %i
  %left = load i8, ptr %left.at
  %up = load i8, ptr %up.at
  %left.wide = zext i8 %left to i32
  %up.wide = zext i8 %up to i32
  %sum = add i32 %left.wide, %up.wide
  %half = lshr i32 %sum, 1
  %mean = trunc i32 %half to i8
  %old = load i8, ptr %at
  %new = add i8 %old, %mean
  store i8 %new, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define float @exponentials(ptr noalias %out, ptr noalias %in, float %most, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi float [ 0.0, %entry ], [ %sum, %loop ]
  %from = getelementptr inbounds float, ptr %in, i64 %i
  %to = getelementptr inbounds float, ptr %out, i64 %i
  %x = load float, ptr %from
  %below = fsub fast float %x, %most
  %power = call reassoc float @llvm.exp.f32(float %below)
  store float %power, ptr %to
  %sum = fadd fast float %total, %power
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret float %sum
}

declare float @llvm.exp.f32(float)
