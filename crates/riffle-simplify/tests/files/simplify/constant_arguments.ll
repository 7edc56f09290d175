; A function that is given the variable that its callers pass no longer reaches memory through its arguments alone.
; riffle compile -O1 --emit ir
; expect: store i32 %x, ptr @total
; expect: noinline nounwind willreturn memory(write)
; reject: memory(argmem: write)

@total = global i32 0

define internal void @set(ptr %p, i32 %x) noinline {
  store i32 %x, ptr %p
  ret void
}

define void @set_total(i32 %x) {
  call void @set(ptr @total, i32 %x)
  ret void
}
