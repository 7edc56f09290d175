; Each indirect branch has a target of its own, which uses values that only that branch's path makes.
; call: two(1, 0, 5) -> 24
; call: two(1, 1, 5) -> 25
; call: two(0, 0, 5) -> 14
; call: two(0, 1, 5) -> 12

@first = constant [2 x ptr] [ptr blockaddress(@two, %a), ptr blockaddress(@two, %join)]
@second = constant [2 x ptr] [ptr blockaddress(@two, %b), ptr blockaddress(@two, %join)]
define i32 @two(i1 %c, i64 %k, i32 %x) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = mul i32 %x, %x
  %lp = getelementptr ptr, ptr @first, i64 %k
  %lt = load ptr, ptr %lp
  indirectbr ptr %lt, [label %a, label %join]
right:
  %r = add i32 %x, 7
  %rp = getelementptr ptr, ptr @second, i64 %k
  %rt = load ptr, ptr %rp
  indirectbr ptr %rt, [label %b, label %join]
a:
  %a1 = xor i32 %l, 1
  ret i32 %a1
b:
  %b1 = xor i32 %r, 2
  ret i32 %b1
join:
  %j = phi i32 [%l, %left], [%r, %right]
  ret i32 %j
}
