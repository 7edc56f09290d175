; riffle llc -mtriple=arm64-apple-macosx
; error: a variadic float must be passed as a `double`

define void @pass(ptr %callee, half %x) {
  call void (i32, ...) %callee(i32 0, half %x)
  ret void
}
