; Objects share a slot if they are never alive together, the local of an inlined function among them.
; riffle compile
; expect: apart:
; expect: sub sp, sp, #1024
; expect: together:
; expect: sub sp, sp, #2048
; riffle check
; call: apart(3) -> 12
; call: together(3) -> 7
define internal i8 @fill(ptr %array, i8 %byte) noinline {
  call void @llvm.memset.p0.i64(ptr %array, i8 %byte, i64 1024, i1 true)
  ret i8 %byte
}

define internal i8 @inlined(i8 %x) alwaysinline {
  %own = alloca [1024 x i8]
  %1 = call i8 @fill(ptr %own, i8 %x)
  %last = getelementptr i8, ptr %own, i64 1023
  %result = load i8, ptr %last
  ret i8 %result
}

define i8 @apart(i8 %x) {
  %a = alloca [1024 x i8]
  %b = alloca [1024 x i8]
  call void @llvm.lifetime.start.p0(i64 1024, ptr %a)
  %1 = call i8 @fill(ptr %a, i8 %x)
  %first = load i8, ptr %a
  call void @llvm.lifetime.end.p0(i64 1024, ptr %a)
  call void @llvm.lifetime.start.p0(i64 1024, ptr %b)
  store i8 1, ptr %b
  %2 = call i8 @fill(ptr %b, i8 4)
  %second = load i8, ptr %b
  call void @llvm.lifetime.end.p0(i64 1024, ptr %b)
  %third = call i8 @inlined(i8 5)
  %two = add i8 %first, %second
  %all = add i8 %two, %third
  ret i8 %all
}

define i8 @together(i8 %x) {
  %a = alloca [1024 x i8]
  %b = alloca [1024 x i8]
  call void @llvm.lifetime.start.p0(i64 1024, ptr %a)
  %1 = call i8 @fill(ptr %a, i8 %x)
  call void @llvm.lifetime.start.p0(i64 1024, ptr %b)
  %2 = call i8 @fill(ptr %b, i8 4)
  %first = load i8, ptr %a
  call void @llvm.lifetime.end.p0(i64 1024, ptr %a)
  %second = load i8, ptr %b
  call void @llvm.lifetime.end.p0(i64 1024, ptr %b)
  %both = add i8 %first, %second
  ret i8 %both
}
