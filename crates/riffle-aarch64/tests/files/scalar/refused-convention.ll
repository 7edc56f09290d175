; riffle llc
; error: the calling convention `ghccc` is not supported

define ghccc void @f() {
  ret void
}
