; Longer arms become selects only if the condition tests an element of an array.
; riffle opt -passes=simplifycfg -S
; expect: @on_data
; expect: select
; expect: @on_argument
; expect: br i1
; call: on_data([0, 1], 1, 5) -> 43
; call: on_data([0, 1], 0, 5) -> 6

define i32 @on_data(ptr %p, i64 %i, i32 %x) {
entry:
  %at = getelementptr i8, ptr %p, i64 %i
  %flag = load i8, ptr %at
  %is_set = icmp ne i8 %flag, 0
  br i1 %is_set, label %then, label %else
then:
  %a = add i32 %x, 1
  %b = shl i32 %a, 3
  %c = sub i32 %b, %x
  br label %join
else:
  %d = xor i32 %x, 9
  %e = lshr i32 %d, 2
  %f = add i32 %e, 3
  br label %join
join:
  %y = phi i32 [ %c, %then ], [ %f, %else ]
  ret i32 %y
}

define i32 @on_argument(i1 %is_set, i32 %x) {
entry:
  br i1 %is_set, label %then, label %else
then:
  %a = add i32 %x, 1
  %b = shl i32 %a, 3
  %c = sub i32 %b, %x
  br label %join
else:
  %d = xor i32 %x, 9
  %e = lshr i32 %d, 2
  %f = add i32 %e, 3
  br label %join
join:
  %y = phi i32 [ %c, %then ], [ %f, %else ]
  ret i32 %y
}
