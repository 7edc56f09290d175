; Pairs and post-indexing, and the dependences that forbid them.
; riffle llc -mcpu=neoverse-n1
; expect: copy_pair:
; expect: ldp
; expect: stp
; expect: may_overlap:
; expect: ldr
; expect: str
; expect: ldr
; expect: str
; expect: stepping:
; expect: [x0], #8
; expect: invariant:
; expect: dup
; expect: .L
; expect: add v
; riffle check

define void @copy_pair(ptr noalias %to, ptr noalias %from) {
  %a = load i64, ptr %from
  store i64 %a, ptr %to
  %from1 = getelementptr i64, ptr %from, i64 1
  %to1 = getelementptr i64, ptr %to, i64 1
  %b = load i64, ptr %from1
  store i64 %b, ptr %to1
  ret void
}

define void @may_overlap(ptr %to, ptr %from) {
  %a = load i64, ptr %from
  store i64 %a, ptr %to
  %from1 = getelementptr i64, ptr %from, i64 1
  %to1 = getelementptr i64, ptr %to, i64 1
  %b = load i64, ptr %from1
  store i64 %b, ptr %to1
  ret void
}

define ptr @stepping(ptr %at, i64 %value) {
  store i64 %value, ptr %at
  %next = getelementptr i64, ptr %at, i64 1
  ret ptr %next
}

define void @invariant(ptr %data, i32 %bias) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %one = insertelement <4 x i32> poison, i32 %bias, i32 0
  %all = shufflevector <4 x i32> %one, <4 x i32> poison, <4 x i32> zeroinitializer
  %at = getelementptr <4 x i32>, ptr %data, i64 %i
  %old = load <4 x i32>, ptr %at, align 4
  %new = add <4 x i32> %old, %all
  store <4 x i32> %new, ptr %at, align 4
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, 10
  br i1 %more, label %loop, label %done
done:
  ret void
}
