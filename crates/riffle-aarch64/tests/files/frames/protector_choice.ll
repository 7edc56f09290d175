; A function without a protector gets none from what it inlines, and `ssp` goes by the stated size.
; riffle compile -O3 -o -
; expect: small_buffer:
; expect: __stack_chk_fail
; expect: unprotected:
; riffle compile -O3 --emit ir -o -
; reject: sspstrong

declare void @use(ptr)

define void @small_buffer() ssp "stack-protector-buffer-size"="4" {
  %buffer = alloca [4 x i8]
  call void @use(ptr %buffer)
  ret void
}

define internal void @protected() sspstrong {
  %buffer = alloca [4 x i8]
  call void @use(ptr %buffer)
  ret void
}

define void @unprotected() {
  call void @protected()
  ret void
}
