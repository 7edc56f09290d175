; The heap keeps what was stored between `setjmp` and `longjmp`.
; riffle compile -O1 --emit ir
; expect: store i32 2, ptr %cell
; expect: %kept = load i32, ptr %cell
; call: after_jump() -> 2

declare noalias ptr @malloc(i64)
declare i32 @_setjmp(ptr) returns_twice
declare void @_longjmp(ptr, i32) noreturn

define i32 @after_jump() {
entry:
  %context = alloca [64 x i64], align 16
  %cell = call noalias ptr @malloc(i64 4)
  store i32 1, ptr %cell
  %status = call i32 @_setjmp(ptr %context)
  %is_first = icmp eq i32 %status, 0
  br i1 %is_first, label %first, label %second
first:
  store i32 2, ptr %cell
  call void @_longjmp(ptr %context, i32 1)
  unreachable
second:
  %kept = load i32, ptr %cell
  ret i32 %kept
}
