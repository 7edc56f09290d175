; Such lanes share bytes in memory, so they cannot be accessed one by one.
; riffle llc
; error: lanes that are not whole bytes

define void @nibbles(<4 x i4> %x, ptr %p, <4 x i1> %mask) {
  call void @llvm.masked.store.v4i4.p0(<4 x i4> %x, ptr %p, i32 1, <4 x i1> %mask)
  ret void
}
