; numba's `range` tests twice whether it goes on, and steps its counters only in between.
; riffle compile --remarks -o -
; expect: vectorized loop
; riffle check
; call: f([1.0, 2.0, 3.0], 2) -> void, %0 = [2.0, 3.0, 3.0]

target triple = "aarch64-linux-gnu"
define void @f(ptr noalias %y, i64 %n) {
e:
  br label %head
head:
  %left = phi i64 [ %n, %e ], [ %left2, %body ]
  %next = phi i64 [ 0, %e ], [ %next2, %body ]
  %more = icmp sgt i64 %left, 0
  br i1 %more, label %step, label %join
step:
  %l = sub nsw i64 %left, 1
  %x = add nsw i64 %next, 1
  br label %join
join:
  %left2 = phi i64 [ %l, %step ], [ %left, %head ]
  %next2 = phi i64 [ %x, %step ], [ %next, %head ]
  %i = phi i64 [ %next, %step ], [ 0, %head ]
  br i1 %more, label %body, label %done
body:
  %p = getelementptr float, ptr %y, i64 %i
  %v = load float, ptr %p
  %w = fadd float %v, 1.0
  store float %w, ptr %p
  br label %head
done:
  ret void
}
