; Under `arcp`, a divisor that a loop does not change, or that two divisions share, is inverted once.
; riffle compile -O1 --emit ir -o -
; expect: fdiv arcp float 1.000000e+00, %divisor
; expect: fmul arcp float
; expect: @strictly
; expect: fdiv float %x, %divisor
; expect: @twice
; expect: fdiv arcp float 1.000000e+00, %d
; reject: fdiv arcp float %
; call: scale([0.0, 0.0], [3.0, 10.0], 4.0, 2) -> void, %0 = [0.75, 2.5]
; call: twice(3.0, 10.0, 4.0) -> 3.25

target triple = "aarch64-linux-gnu"

define void @scale(ptr noalias %out, ptr %in, float %divisor, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds float, ptr %in, i64 %i
  %x = load float, ptr %x.at
  %q = fdiv arcp float %x, %divisor
  %to = getelementptr inbounds float, ptr %out, i64 %i
  store float %q, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @strictly(ptr noalias %out, ptr %in, float %divisor, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds float, ptr %in, i64 %i
  %x = load float, ptr %x.at
  %q = fdiv float %x, %divisor
  %to = getelementptr inbounds float, ptr %out, i64 %i
  store float %q, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define float @twice(float %a, float %b, float %d) {
  %p = fdiv arcp float %a, %d
  %q = fdiv arcp float %b, %d
  %sum = fadd float %p, %q
  ret float %sum
}
