; Once `%skip` is known, the loop lies on every path. That `%next` is -1 after it says nothing of `%x`, its value in the
; iteration before.
; riffle check
; riffle compile -O1 --emit ir
; expect: br label %loop
; expect: icmp ne i32 %next, -1
; expect: mul i32 %x, 60
; call: toggle([0, 0], 2, 9) -> -420, %0 = [10, -1]

define i32 @toggle(ptr %p, i32 %last, i32 %limit) {
entry:
  store i32 10, ptr %p
  %stored = load i32, ptr %p
  %skip = icmp slt i32 %stored, -1
  br i1 %skip, label %join, label %loop
loop:
  %x = phi i32 [ -1, %entry ], [ %next, %loop ]
  %i = phi i32 [ 1, %entry ], [ %i.next, %loop ]
  %scaled = mul i32 %x, 10
  %next = xor i32 %x, 6
  %i.next = add nsw i32 %i, 1
  %more = icmp slt i32 %i, %last
  br i1 %more, label %loop, label %join
join:
  %final = phi i32 [ -1, %entry ], [ %next, %loop ]
  %product = phi i32 [ %limit, %entry ], [ %scaled, %loop ]
  %q = getelementptr i32, ptr %p, i64 1
  store i32 -1, ptr %q
  %first = load i32, ptr %q
  %differs = icmp ne i32 %final, %first
  br i1 %differs, label %odd, label %even
odd:
  store i32 %product, ptr %p
  ret i32 0
even:
  %result = mul i32 %product, 6
  ret i32 %result
}
