; A loop's exit test means the same after it is restated in terms of an index.
; riffle compile -O1 --emit asm
; expect: sub w2, w2, #2
; expect: cbnz w2
; expect: sub x3, x3, #1
; expect: cbnz x3
; call: steps_over_bound(i8[0, 0, 0, 0, 0], i8[1, 2, 3, 4, 0], 5) -> 1, %0 = [1, 2, 3, 4, 0]
; call: steps_over_bound(i8[0, 0, 0, 0, 0], i8[1, 2, 3, 4, 0], 4) -> 0, %0 = [1, 2, 0, 0, 0]
; call: huge_stride(i8[7], i8[0], i64[0], 6) -> void, %1 = [7], %2 = [6]

define i32 @steps_over_bound(ptr %to, ptr %from, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%i.next, %latch]
  %p = phi ptr [%from, %entry], [%p.next, %latch]
  %q = phi ptr [%to, %entry], [%q.next, %latch]
  %c = load i8, ptr %p
  %end = icmp eq i8 %c, 0
  br i1 %end, label %found, label %latch
latch:
  store i8 %c, ptr %q
  %p.next = getelementptr inbounds i8, ptr %p, i64 1
  %q.next = getelementptr inbounds i8, ptr %q, i64 1
  %i.next = add nsw i32 %i, 2
  %done = icmp eq i32 %i.next, %n
  br i1 %done, label %out, label %loop
found:
  ret i32 1
out:
  ret i32 0
}

define void @huge_stride(ptr %p, ptr %q, ptr %r, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%i.next, %latch]
  %o = shl i64 %i, 62
  %v = load i64, ptr %r
  %c = icmp eq i64 %v, 0
  br i1 %c, label %copy, label %latch
copy:
  %a = getelementptr i8, ptr %p, i64 %o
  %b = getelementptr i8, ptr %q, i64 %o
  %x = load i8, ptr %a
  store i8 %x, ptr %b
  br label %latch
latch:
  %w = add i64 %v, 1
  store i64 %w, ptr %r
  %i.next = add i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %out, label %loop
out:
  ret void
}
