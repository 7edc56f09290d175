; A local keeps its alignment beside one of variable size, and upper halves are cleared unless they hold the result.
; riffle llc -mcpu=x86-64-v3
; expect: aligned:
; expect: andq $-64, %rsp
; expect: stored:
; expect: vzeroupper
; expect: returned:
; expect: vpaddd %ymm1, %ymm0, %ymm0
; expect: retq
; call: aligned() -> 0
; call: aligned_beside_variable(24) -> 0

define i64 @aligned() {
  %slot = alloca [3 x i8], align 64
  store volatile i8 1, ptr %slot
  %hidden = call ptr asm "", "=r,0"(ptr %slot)
  %address = ptrtoint ptr %hidden to i64
  %low = and i64 %address, 63
  ret i64 %low
}

define i64 @aligned_beside_variable(i64 %n) {
  %slot = alloca [3 x i8], align 128
  %bytes = alloca i8, i64 %n
  store volatile i8 1, ptr %bytes
  %hidden = call ptr asm "", "=r,0"(ptr %slot)
  %address = ptrtoint ptr %hidden to i64
  %low = and i64 %address, 127
  ret i64 %low
}

define void @stored(<8 x i32> %x, ptr %p) {
  store <8 x i32> %x, ptr %p
  ret void
}

define <8 x i32> @returned(<8 x i32> %x, <8 x i32> %y) {
  %sum = add <8 x i32> %x, %y
  ret <8 x i32> %sum
}
