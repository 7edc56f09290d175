; Loads and stores become memory operands, unless something between them may change the memory.
; riffle llc -mcpu=x86-64-v3
; expect: sum:
; expect: addl 12(%rdi,%rsi,4),
; expect: bump:
; expect: addw $3, (%rdi)
; expect: is_seven:
; expect: xorl
; expect: cmpb $7, (%rdi)
; expect: sete
; expect: overwritten:
; expect: movl (%rdi),
; expect: movl $1, (%rsi)
; expect: swapped:
; expect: movbel
; riffle check
; call: sum([1, 2, 3, 4, 5], 1, 10) -> 15
; call: bump(i16[-2, 9]) -> void, %0 = [1, 9]
; call: is_seven(i8[7]) -> 1
; call: swapped([0], 1) -> void, %0 = [16777216]

define i32 @sum(ptr %p, i64 %i, i32 %x) {
  %later = add i64 %i, 3
  %at = getelementptr i32, ptr %p, i64 %later
  %y = load i32, ptr %at
  %sum = add i32 %y, %x
  ret i32 %sum
}

define void @bump(ptr %p) {
  %old = load i16, ptr %p
  %new = add i16 %old, 3
  store i16 %new, ptr %p
  ret void
}

define i32 @is_seven(ptr %p) {
  %byte = load i8, ptr %p
  %is = icmp eq i8 %byte, 7
  %word = zext i1 %is to i32
  ret i32 %word
}

define i32 @overwritten(ptr %p, ptr %q, i32 %x) {
  %y = load i32, ptr %p
  store i32 1, ptr %q
  %product = mul i32 %x, %y
  ret i32 %product
}

define void @swapped(ptr %p, i32 %x) {
  %bytes = call i32 @llvm.bswap.i32(i32 %x)
  store i32 %bytes, ptr %p
  ret void
}
