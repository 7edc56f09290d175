; numba's `range` tests twice whether it goes on, and steps its counters only in between.
; riffle compile --remarks -o -
; expect: in `f`: vectorized loop
; expect: in `inclusive`: vectorized loop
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

; Rust's `0..=n` steps its counter only while it is short of the end.
; call: inclusive([1.0, 2.0, 3.0], 1) -> void, %0 = [2.0, 3.0, 3.0]
define void @inclusive(ptr noalias %y, i64 %n) {
entry:
  br label %loop
loop:
  %exhausted = phi i8 [ 0, %entry ], [ %now, %loop ]
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %is.short = icmp ult i64 %i, %n
  %now = select i1 %is.short, i8 %exhausted, i8 1
  %step = zext i1 %is.short to i64
  %next = add nuw i64 %i, %step
  %p = getelementptr float, ptr %y, i64 %i
  %v = load float, ptr %p
  %w = fadd float %v, 1.0
  store float %w, ptr %p
  %ends = trunc nuw i8 %now to i1
  br i1 %ends, label %done, label %loop
done:
  ret void
}
