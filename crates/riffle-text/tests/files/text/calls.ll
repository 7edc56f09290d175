; The notation of calls, in every direction.
; call: dot([1, 2, 3], [4, 5, 6], 3) -> 32
; call: dot([7; 40], %0+4, 39) -> 1911
; call: scale([1.5, -2], 2) -> %0+4, %0 = [3, -2]
; call: mix(<1, 2, 3>, 0xffffffff, true) -> {<0, 1, 2>, false}
; riffle run 'scale([1.5, -2], 0.5)'
; riffle check

define i32 @dot(ptr %a, ptr %b, i64 %n) {
entry:
  %empty = icmp eq i64 %n, 0
  br i1 %empty, label %done, label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %pb = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %pa
  %y = load i32, ptr %pb
  %product = mul i32 %x, %y
  %total = add i32 %sum, %product
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done

done:
  %result = phi i32 [ 0, %entry ], [ %total, %loop ]
  ret i32 %result
}

define ptr @scale(ptr %p, float %factor) {
  %x = load float, ptr %p
  %y = fmul float %x, %factor
  store float %y, ptr %p
  %next = getelementptr float, ptr %p, i64 1
  ret ptr %next
}

define { <3 x i32>, i1 } @mix(<3 x i32> %a, <3 x i32> %b, i1 %flag) {
  %sum = add <3 x i32> %a, %b
  %not = xor i1 %flag, true
  %first = insertvalue { <3 x i32>, i1 } poison, <3 x i32> %sum, 0
  %both = insertvalue { <3 x i32>, i1 } %first, i1 %not, 1
  ret { <3 x i32>, i1 } %both
}
