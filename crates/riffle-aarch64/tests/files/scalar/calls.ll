; The C library is the other side of some of these calls, so they check the convention and not only its consistency.
; call: formatted() -> 123456789
; call: unnamed() -> 55
; call: by_value(5) -> 17
; call: in_memory(4) -> 44
; call: deep(1000000) -> 1000000
; call: dynamic(5) -> 15
; call: dispatch(0) -> 7
; call: dispatch(1) -> 15
; call: thread_local(5) -> 12
; call: hidden(9) -> 9

@format = private constant [19 x i8] c"%d%d%d%d%d%d%d%d%g\00"
@counter = internal thread_local global i32 7

declare i32 @snprintf(ptr, i64, ptr, ...)
declare i32 @vsnprintf(ptr, i64, ptr, ptr)
declare i64 @atol(ptr)

define internal void @print(ptr %buffer, ...) noinline {
  %list = alloca [32 x i8], align 8
  %copy = alloca [32 x i8], align 8
  call void @llvm.va_start(ptr %list)
  call void @llvm.va_copy(ptr %copy, ptr %list)
  call i32 @vsnprintf(ptr %buffer, i64 32, ptr @format, ptr %copy)
  ret void
}

define i64 @formatted() sspstrong {
  %buffer = alloca [32 x i8]
  call i32 (ptr, i64, ptr, ...) @snprintf(ptr %buffer, i64 32, ptr @format, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, double 9.0)
  %direct = call i64 @atol(ptr %buffer)
  call void (ptr, ...) @print(ptr %buffer, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, double 9.0)
  %listed = call i64 @atol(ptr %buffer)
  %both = and i64 %direct, %listed
  ret i64 %both
}

define internal i64 @sum_triples(i32 %count, ...) noinline {
entry:
  %list = alloca [32 x i8], align 8
  call void @llvm.va_start(ptr %list)
  br label %loop
loop:
  %left = phi i32 [ %count, %entry ], [ %fewer, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %total, %loop ]
  %word = va_arg ptr %list, i64
  %pair = va_arg ptr %list, i128
  %float = va_arg ptr %list, double
  %low = trunc i128 %pair to i64
  %whole = fptosi double %float to i64
  %a = add i64 %sum, %word
  %b = add i64 %a, %low
  %total = add i64 %b, %whole
  %fewer = sub i32 %left, 1
  %done = icmp eq i32 %fewer, 0
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %total
}

define i64 @unnamed() {
  %r = call i64 (i32, ...) @sum_triples(i32 3, i64 1, i128 2, double 3.0, i64 4, i128 5, double 6.0, i64 7, i128 8, double 19.0)
  ret i64 %r
}

define internal i64 @spoil(ptr byval([40 x i64]) %copy) noinline {
  %last = getelementptr i64, ptr %copy, i64 39
  %x = load i64, ptr %last
  store volatile i64 0, ptr %last
  %r = add i64 %x, 7
  ret i64 %r
}

define i64 @by_value(i64 %x) {
  %original = alloca [40 x i64]
  %last = getelementptr i64, ptr %original, i64 39
  store i64 %x, ptr %last
  %a = call i64 @spoil(ptr byval([40 x i64]) %original)
  %b = load i64, ptr %last
  %r = add i64 %a, %b
  ret i64 %r
}

define internal [9 x i64] @nine(i64 %x) noinline {
  %r = insertvalue [9 x i64] [i64 40, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8], i64 %x, 8
  ret [9 x i64] %r
}

define i64 @in_memory(i64 %x) {
  %all = call [9 x i64] @nine(i64 %x)
  %first = extractvalue [9 x i64] %all, 0
  %last = extractvalue [9 x i64] %all, 8
  %r = add i64 %first, %last
  ret i64 %r
}

; Its last two arguments are on the stack, and a million frames would not fit there.
define internal i64 @count_down([8 x i64] %registers, i64 %left, i64 %done) noinline {
entry:
  %finished = icmp eq i64 %left, 0
  br i1 %finished, label %exit, label %again
again:
  %fewer = sub i64 %left, 1
  %more = add i64 %done, 1
  %r = musttail call i64 @count_down([8 x i64] %registers, i64 %fewer, i64 %more)
  ret i64 %r
exit:
  ret i64 %done
}

define i64 @deep(i64 %n) {
  ; The interpreter stops at this intrinsic, and so leaves the long run to the machine code.
  %frame = call ptr @llvm.frameaddress(i32 0)
  store volatile ptr %frame, ptr @sink
  %r = call i64 @count_down([8 x i64] zeroinitializer, i64 %n, i64 0)
  ret i64 %r
}
@sink = internal global ptr null

define i64 @dynamic(i64 %n) {
entry:
  br label %loop
loop:
  %left = phi i64 [ %n, %entry ], [ %fewer, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %total, %loop ]
  %saved = call ptr @llvm.stacksave()
  %array = alloca i64, i64 %left, align 64
  store volatile i64 %left, ptr %array
  %x = load volatile i64, ptr %array
  %address = ptrtoint ptr %array to i64
  %misalignment = and i64 %address, 63
  %term = add i64 %x, %misalignment
  %total = add i64 %sum, %term
  call void @llvm.stackrestore(ptr %saved)
  %fewer = sub i64 %left, 1
  %done = icmp eq i64 %fewer, 0
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %total
}

@labels = internal global [2 x ptr] [ptr blockaddress(@dispatch, %finish), ptr blockaddress(@dispatch, %twice)]

define i64 @dispatch(i64 %which) {
entry:
  %at = getelementptr ptr, ptr @labels, i64 %which
  %first = load volatile ptr, ptr %at
  indirectbr ptr %first, [label %finish, label %twice]
twice:
  %x = phi i64 [ 7, %entry ], [ %doubled, %twice ]
  %doubled = shl i64 %x, 1
  %next = load volatile ptr, ptr @labels
  indirectbr ptr %next, [label %finish, label %twice]
finish:
  %y = phi i64 [ 6, %entry ], [ %doubled, %twice ]
  %r = add i64 %y, 1
  ret i64 %r
}

define i32 @thread_local(i32 %x) {
  %at = call ptr @llvm.threadlocal.address(ptr @counter)
  %old = load volatile i32, ptr %at
  %r = add i32 %old, %x
  ret i32 %r
}

define i64 @hidden(i64 %x) {
  %r = call i64 asm "", "=r,0"(i64 %x)
  call void asm sideeffect "", "~{memory}"()
  ret i64 %r
}
