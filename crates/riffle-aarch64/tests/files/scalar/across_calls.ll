; Values that must stay the same across a call, and values that must not.
; call: frozen_member(5) -> 5
; call: frozen_phi(5) -> 5
; call: copies_around_an_alloca(4096) -> 16

declare i32 @snprintf(ptr, i64, ptr, ...)
@format = private constant [3 x i8] c"%d\00"

define i32 @frozen_member(i32 %x) {
  %member = extractvalue { i32, i32 } undef, 0
  %frozen = freeze i32 %member
  %sum = add i32 %frozen, %x
  call i32 (ptr, i64, ptr, ...) @snprintf(ptr null, i64 0, ptr @format, i32 %sum)
  %difference = sub i32 %sum, %frozen
  ret i32 %difference
}

define i64 @second(ptr byval([64 x i64]) %a, ptr byval([64 x i64]) %b) noinline {
  %first = load volatile i64, ptr %b
  ret i64 %first
}

; The second argument's place is an offset from a stack pointer that moves between the calls.
define i64 @copies_around_an_alloca(i64 %bytes) {
  %record = alloca [64 x i64]
  store i64 7, ptr %record
  %before = call i64 @second(ptr byval([64 x i64]) %record, ptr byval([64 x i64]) %record)
  %room = alloca i8, i64 %bytes
  store volatile i8 0, ptr %room
  store i64 9, ptr %record
  %after = call i64 @second(ptr byval([64 x i64]) %record, ptr byval([64 x i64]) %record)
  %sum = add i64 %before, %after
  ret i64 %sum
}

define i32 @frozen_phi(i32 %x) {
entry:
  br label %next
next:
  %joined = phi i32 [ undef, %entry ]
  %frozen = freeze i32 %joined
  %sum = add i32 %frozen, %x
  call i32 (ptr, i64, ptr, ...) @snprintf(ptr null, i64 0, ptr @format, i32 %frozen)
  %difference = sub i32 %sum, %frozen
  ret i32 %difference
}
