; Apple packs small stack arguments, and passes every unnamed one on the stack.
; riffle llc
; expect: _ninth:
; expect: [sp, #2]
; expect: _one_unnamed:
; expect: str d0, [sp]
; expect: bl _printf
; expect: _thread_local:
; expect: TLVPPAGE

target triple = "arm64-apple-macosx14.0.0"

@counter = external thread_local global i32

declare i32 @printf(ptr, ...)

define i16 @ninth([8 x i64] %registers, i8 %byte, i16 %halfword) {
  ret i16 %halfword
}

define void @one_unnamed(ptr %format, double %x) {
  call i32 (ptr, ...) @printf(ptr %format, double %x)
  ret void
}

define ptr @thread_local() {
  %at = call ptr @llvm.threadlocal.address(ptr @counter)
  ret ptr %at
}
