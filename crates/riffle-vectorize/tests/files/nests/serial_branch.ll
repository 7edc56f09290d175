; A loop with branches is split too, and each part keeps only the branches that it waits on.
; riffle compile --cpu neoverse-n1 --remarks
; expect: in `some_calls`: split loop
; expect: in `some_calls`: vectorized loop
; riffle check --inputs 12
; call: some_calls([2, -2, 3, 0, 1], [4; 5], [8; 5], 5) -> void, %0 = [8, -2, 27, 0, 1], %1 = [7; 5]

target triple = "aarch64-unknown-linux-gnu"

define void @some_calls(ptr noalias %y, ptr noalias %c, ptr %d, i64 %n) {
entry:
  %cmp21 = icmp sgt i64 %n, 0
  br i1 %cmp21, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i.022 = phi i64 [ %inc, %if.end ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds nuw i32, ptr %y, i64 %i.022
  %0 = load i32, ptr %arrayidx, align 4
  %cmp1 = icmp sgt i32 %0, 0
  br i1 %cmp1, label %if.then, label %if.end
if.then:
  %call = call fastcc i32 @cube(i32 %0)
  store i32 %call, ptr %arrayidx, align 4
  br label %if.end
if.end:
  %arrayidx4 = getelementptr inbounds nuw i8, ptr %c, i64 %i.022
  %1 = load i8, ptr %arrayidx4, align 1
  %conv = zext i8 %1 to i16
  %mul = shl nuw nsw i16 %conv, 6
  %arrayidx5 = getelementptr inbounds nuw i8, ptr %d, i64 %i.022
  %2 = load i8, ptr %arrayidx5, align 1
  %conv6 = zext i8 %2 to i16
  %mul7 = mul nuw i16 %conv6, 192
  %add = add nuw nsw i16 %mul, 128
  %add8 = add nuw i16 %add, %mul7
  %shr = lshr i16 %add8, 8
  %conv9 = trunc nuw i16 %shr to i8
  store i8 %conv9, ptr %arrayidx4, align 1
  %inc = add nuw nsw i64 %i.022, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define internal fastcc range(i32 1, -2147483648) i32 @cube(i32 range(i32 1, -2147483648) %x) noinline nounwind willreturn memory(none) {
entry:
  %mul = mul nuw nsw i32 %x, %x
  %mul1 = mul nuw nsw i32 %mul, %x
  ret i32 %mul1
}
