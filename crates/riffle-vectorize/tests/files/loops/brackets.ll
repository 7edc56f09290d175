; A maximum that is tried only if the minimum stays: from crossed starts, with NaNs, and with zeros of both signs.
; riffle compile --cpu neoverse-n1 --remarks
; expect: in `range`: vectorized loop
; riffle compile --target x86_64-unknown-linux-gnu --cpu x86-64-v3 --remarks
; expect: in `range`: vectorized loop
; riffle check --inputs 24
; call: range([inf, -inf], [40.0, 39.0, 38.0, 37.0, 36.0, 35.0, 34.0, 33.0, 32.0, 31.0, 30.0, 29.0, 28.0, 27.0, 26.0, 25.0, 24.0, 23.0, 22.0, 21.0, 20.0, 19.0, 18.0, 17.0, 16.0, 15.0, 14.0, 13.0, 12.0, 11.0, 20.0, 5.0, 5.0, 5.0, 5.0, 5.0, 5.0, 5.0, 5.0, 5.0, 5.0, 5.0, 5.0, 5.0, 5.0, 5.0, 5.0, 5.0, 5.0, 5.0, 5.0], 51) -> void, %0 = [5.0, 20.0]
; call: range([inf, -inf], [40.0, 39.0, 38.0, 37.0, 36.0, 35.0, 34.0, 33.0, 32.0, 31.0, 30.0, 29.0, 28.0, 27.0, 26.0, 25.0, 24.0, 23.0, 22.0, 21.0, 20.0, 19.0, 18.0, 17.0, 16.0, 15.0, 14.0, 13.0, 12.0, 11.0, 10.0, 9.0, 8.0, 7.0, 6.0, 5.0], 36) -> void, %0 = [5.0, -inf]
; call: range([1.0, 1.0], [2.0, nan, 0.0, -0.0, 7.0, -0.0, nan, 3.0, -0.0, nan, 3.0, -0.0, nan, 3.0, -0.0, nan, 3.0, -0.0, nan, 3.0, -0.0, nan, 3.0, -0.0, nan, 3.0, -0.0, nan, 3.0, -0.0, nan, 3.0, -0.0, nan, 3.0, -0.0, nan, 3.0, -0.0, nan, 3.0], 41) -> void, %0 = [0.0, 7.0]
; call: range([-1.0, -1.0], [-2.0, -0.0, 0.0, -3.0, 0.0, -3.0, 0.0, -3.0, 0.0, -3.0, 0.0, -3.0, 0.0, -3.0, 0.0, -3.0, 0.0, -3.0, 0.0, -3.0, 0.0, -3.0, 0.0, -3.0, 0.0, -3.0, 0.0, -3.0, 0.0, -3.0, 0.0, -3.0, 0.0, -3.0, 0.0, -3.0, 0.0, -3.0], 38) -> void, %0 = [-3.0, -0.0]

target triple = "aarch64-unknown-linux-gnu"

define void @range(ptr %ends, ptr %a, i64 %n) {
entry:
  %top = getelementptr float, ptr %ends, i64 1
  %lo.first = load float, ptr %ends
  %hi.first = load float, ptr %top
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %lo = phi float [ %lo.first, %entry ], [ %lo.next, %loop ]
  %hi = phi float [ %hi.first, %entry ], [ %hi.next, %loop ]
  %at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %at
  %below = fcmp olt float %x, %lo
  %above = fcmp ogt float %x, %hi
  %raised = select i1 %above, float %x, float %hi
  %hi.next = select i1 %below, float %hi, float %raised
  %lo.next = select i1 %below, float %x, float %lo
  %i.next = add nuw nsw i64 %i, 1
  %again = icmp slt i64 %i.next, %n
  br i1 %again, label %loop, label %done
done:
  store float %lo.next, ptr %ends
  store float %hi.next, ptr %top
  ret void
}
