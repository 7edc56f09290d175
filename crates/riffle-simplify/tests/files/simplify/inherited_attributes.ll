; Inlined code keeps what its own attributes say.
; riffle compile -O3 --emit ir -o -
; expect: @guarded
; expect: br i1
; expect: "probe-stack"="inline-asm"
; reject: mustprogress
; riffle compile -O3 --emit asm -o -
; reject: q0
; reject: q16

declare void @use(ptr)

define internal void @halt() {
entry:
  br label %spin
spin:
  br label %spin
}

define i32 @guarded(ptr %p, i1 %is_outside) mustprogress {
entry:
  br i1 %is_outside, label %refuse, label %read
refuse:
  call void @halt()
  br label %read
read:
  %value = load i32, ptr %p
  ret i32 %value
}

define internal void @copy(ptr %to, ptr %from) noimplicitfloat {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 32, i1 false)
  ret void
}

define void @without_floats(ptr %to, ptr %from) {
  call void @copy(ptr %to, ptr %from)
  ret void
}

define internal void @large_frame() alwaysinline "probe-stack"="inline-asm" {
  %bytes = alloca [200000 x i8]
  call void @use(ptr %bytes)
  ret void
}

define void @probed() {
  call void @large_frame()
  ret void
}
