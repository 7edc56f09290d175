; A `freeze` makes one choice for all its users, so a loop is not split between them. `disagreements` counts the
; iterations whose two stores saw different values.
; riffle compile --cpu neoverse-n1 --remarks
; expect: in `twice`: loop not vectorized: it calls `same`
; reject: split loop
; call: disagreements(i32[33; 64], 64) -> 0

define i32 @same(i32 %x) noinline nounwind willreturn memory(none) {
  ret i32 %x
}

define void @twice(ptr noalias %called, ptr noalias %divided, ptr noalias %counts, i64 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %counts, i64 %i
  %count = load i32, ptr %at
  %shifted = shl i32 1, %count
  %frozen = freeze i32 %shifted
  %kept = call i32 @same(i32 %frozen)
  %first = getelementptr inbounds i32, ptr %called, i64 %i
  store i32 %kept, ptr %first
  %real = sitofp i32 %frozen to float
  %by = sitofp i32 %count to float
  %share = fdiv float %real, %by
  %part = fdiv float %share, %by
  %second = getelementptr inbounds float, ptr %divided, i64 %i
  store float %part, ptr %second
  %next = add nuw nsw i64 %i, 1
  %again = icmp slt i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

define i32 @disagreements(ptr %counts, i64 %n) {
entry:
  %called = alloca [64 x i32]
  %divided = alloca [64 x float]
  call void @twice(ptr %called, ptr %divided, ptr %counts, i64 %n)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %more, %loop ]
  %first = getelementptr inbounds i32, ptr %called, i64 %i
  %second = getelementptr inbounds float, ptr %divided, i64 %i
  %kept = load i32, ptr %first
  %part = load float, ptr %second
  %was_zero = icmp eq i32 %kept, 0
  %is_zero = fcmp oeq float %part, 0.0
  %differs = xor i1 %was_zero, %is_zero
  %one = zext i1 %differs to i32
  %more = add i32 %total, %one
  %next = add nuw nsw i64 %i, 1
  %again = icmp slt i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}
