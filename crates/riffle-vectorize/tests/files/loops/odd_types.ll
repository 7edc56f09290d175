; Single bits, vectors of them, vectors too long to repeat, and a variable that dies in each iteration.
; riffle check --passes loop-vectorize --force-vector-width 4
; riffle check
; riffle opt -passes=loop-vectorize -force-vector-width=64 -S
; expect: @long_vectors
; call: clear_flags(i8[1; 32], [0; 32], 32) -> void, %0 = [0; 32], %1 = [7; 32]

; The condition is read before the flag is cleared.
define void @clear_flags(ptr noalias %f, ptr noalias %o, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i8, ptr %f, i64 %i
  %c = load i1, ptr %at
  store i1 false, ptr %at
  br i1 %c, label %then, label %latch

then:
  %to = getelementptr i32, ptr %o, i64 %i
  store i32 7, ptr %to
  br label %latch

latch:
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done

done:
  ret void
}

; Four bits take a whole byte each time.
define void @spread_bits(ptr noalias %a, ptr noalias %o, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i8, ptr %a, i64 %i
  %x = load <4 x i1>, ptr %at, align 1
  %w = zext <4 x i1> %x to <4 x i32>
  %to = getelementptr <4 x i32>, ptr %o, i64 %i
  store <4 x i32> %w, ptr %to, align 1
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done

done:
  ret void
}

; The same eight bits in each iteration.
define void @fixed_bits(ptr noalias %a, ptr noalias %o, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr <8 x i1>, ptr %a, i64 0
  %x = load <8 x i1>, ptr %at, align 1
  %y = xor <8 x i1> %x, splat (i1 true)
  %to = getelementptr <8 x i1>, ptr %o, i64 %i
  store <8 x i1> %y, ptr %to, align 1
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done

done:
  ret void
}

; A counter of one bit.
define void @toggle(ptr %a, i64 %n, i1 %s) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %t = phi i1 [ 0, %entry ], [ %t1, %loop ]
  %at = getelementptr i8, ptr %a, i64 %i
  store i1 %t, ptr %at
  %t1 = add i1 %t, %s
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done

done:
  ret void
}

; The second time round, the variable is dead when the loop starts.
define void @short_lived(ptr noalias %a, i64 %n) {
entry:
  %t = alloca [2 x i32]
  br label %outer

outer:
  %j = phi i32 [0, %entry], [1, %done]
  br label %loop

loop:
  %i = phi i64 [ 0, %outer ], [ %next, %loop ]
  call void @llvm.lifetime.start.p0(ptr %t)
  %at = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  store i32 %x, ptr %t
  %y = add i32 %x, 1
  store i32 %y, ptr %at
  call void @llvm.lifetime.end.p0(ptr %t)
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %done

done:
  %z = icmp eq i32 %j, 0
  br i1 %z, label %outer, label %end

end:
  ret void
}

; Few of these fit the longest vector.
define void @long_vectors(ptr noalias %a, ptr noalias %o, i64 %n) {
entry:
  %low = and i64 %n, 1
  %few = add i64 %low, 1
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr <1024 x i8>, ptr %a, i64 %i
  %x = load <1024 x i8>, ptr %at, align 1
  %y = add <1024 x i8> %x, %x
  %to = getelementptr <1024 x i8>, ptr %o, i64 %i
  store <1024 x i8> %y, ptr %to, align 1
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %few
  br i1 %again, label %loop, label %done

done:
  ret void
}
