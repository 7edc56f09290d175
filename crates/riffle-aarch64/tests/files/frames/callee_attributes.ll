; A direct call passes its arguments as the callee's attributes say, also where it does not repeat them.
; call: extended(384) -> -128
; call: returned() -> 42
; call: copied(5) -> 10

define i32 @widen(i8 signext %c) noinline {
  %wide = sext i8 %c to i32
  ret i32 %wide
}

define i32 @extended(i32 %a) {
  %c = trunc i32 %a to i8
  %wide = call i32 @widen(i8 %c)
  ret i32 %wide
}

define void @fill(ptr sret(i64) %p) noinline {
  store i64 42, ptr %p
  ret void
}

define i64 @returned() {
  %place = alloca i64
  call void @fill(ptr %place)
  %result = load i64, ptr %place
  ret i64 %result
}

define i64 @take(ptr byval(i64) %p) noinline {
  %x = load i64, ptr %p
  store volatile i64 0, ptr %p
  ret i64 %x
}

define i64 @copied(i64 %x) {
  %place = alloca i64
  store i64 %x, ptr %place
  %taken = call i64 @take(ptr %place)
  %kept = load i64, ptr %place
  %sum = add i64 %taken, %kept
  ret i64 %sum
}
