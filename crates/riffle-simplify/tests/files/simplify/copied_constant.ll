; A copy of a constant that is only read gives way to the constant, which may be less aligned. One that is changed stays.
; riffle opt -passes=memcpyopt -S
; expect: define i32 @read
; expect: getelementptr i32, ptr @masks, i64 %i
; expect: load i32, ptr %p, align 2
; expect: define i32 @changed
; expect: alloca
; riffle check
; call: read(3) -> 15
; call: changed(3, 3) -> 99
; call: changed(3, 1) -> 15
@masks = private constant [5 x i32] [i32 0, i32 127, i32 31, i32 15, i32 7], align 2

define i32 @read(i64 %i) {
  %copy = alloca [5 x i32], align 4
  call void @llvm.lifetime.start.p0(ptr %copy)
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @masks, i64 20, i1 false)
  %p = getelementptr i32, ptr %copy, i64 %i
  %mask = load i32, ptr %p, align 4
  call void @llvm.lifetime.end.p0(ptr %copy)
  ret i32 %mask
}

define i32 @changed(i64 %i, i64 %j) {
  %copy = alloca [5 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @masks, i64 20, i1 false)
  %q = getelementptr i32, ptr %copy, i64 %j
  store i32 99, ptr %q
  %p = getelementptr i32, ptr %copy, i64 %i
  %mask = load i32, ptr %p, align 4
  ret i32 %mask
}
