; The interpreter's memory and string functions agree with the machine's.
; riffle check --inputs 40
; call: call_memccpy(i8[9; 4], "abc", 98, 4) -> %0+2, %0 = [97, 98, 9, 9]
; call: call_memrchr("abab", 97, 4) -> %0+2
; call: call_strchr("abab", 98) -> %0+1
; call: call_strchr("abab", 0) -> %0+4
; call: call_strrchr("abab", 98) -> %0+3
; call: call_strncpy(i8[9; 5], "ab", 4) -> %0+0, %0 = [97, 98, 0, 0, 9]
; call: call_strstr("aabab", "aba") -> %0+1
; call: call_strstr("aab", "aba") -> null
; call: call_strspn("abcd", "ba") -> 2
; call: call_strcspn("abcd", "dc") -> 2
; call: call_strpbrk("abcd", "dc") -> %0+2
; call: call_posix_memalign(64) -> 0
; call: call_posix_memalign(24) -> 22

declare ptr @mempcpy(ptr, ptr, i64)
define ptr @call_mempcpy(ptr %a, ptr %b, i64 %c) {
  %r = call ptr @mempcpy(ptr %a, ptr %b, i64 %c)
  ret ptr %r
}

declare ptr @memccpy(ptr, ptr, i32, i64)
define ptr @call_memccpy(ptr %a, ptr %b, i32 %c, i64 %d) {
  %r = call ptr @memccpy(ptr %a, ptr %b, i32 %c, i64 %d)
  ret ptr %r
}

declare ptr @memrchr(ptr, i32, i64)
define ptr @call_memrchr(ptr %a, i32 %b, i64 %c) {
  %r = call ptr @memrchr(ptr %a, i32 %b, i64 %c)
  ret ptr %r
}

declare i64 @strnlen(ptr, i64)
define i64 @call_strnlen(ptr %a, i64 %b) {
  %r = call i64 @strnlen(ptr %a, i64 %b)
  ret i64 %r
}

declare ptr @strchr(ptr, i32)
define ptr @call_strchr(ptr %a, i32 %b) {
  %r = call ptr @strchr(ptr %a, i32 %b)
  ret ptr %r
}

declare ptr @strrchr(ptr, i32)
define ptr @call_strrchr(ptr %a, i32 %b) {
  %r = call ptr @strrchr(ptr %a, i32 %b)
  ret ptr %r
}

declare ptr @strcpy(ptr, ptr)
define ptr @call_strcpy(ptr %a, ptr %b) {
  %r = call ptr @strcpy(ptr %a, ptr %b)
  ret ptr %r
}

declare ptr @stpcpy(ptr, ptr)
define ptr @call_stpcpy(ptr %a, ptr %b) {
  %r = call ptr @stpcpy(ptr %a, ptr %b)
  ret ptr %r
}

declare ptr @strncpy(ptr, ptr, i64)
define ptr @call_strncpy(ptr %a, ptr %b, i64 %c) {
  %r = call ptr @strncpy(ptr %a, ptr %b, i64 %c)
  ret ptr %r
}

declare ptr @strcat(ptr, ptr)
define ptr @call_strcat(ptr %a, ptr %b) {
  %r = call ptr @strcat(ptr %a, ptr %b)
  ret ptr %r
}

declare ptr @strstr(ptr, ptr)
define ptr @call_strstr(ptr %a, ptr %b) {
  %r = call ptr @strstr(ptr %a, ptr %b)
  ret ptr %r
}

declare i64 @strspn(ptr, ptr)
define i64 @call_strspn(ptr %a, ptr %b) {
  %r = call i64 @strspn(ptr %a, ptr %b)
  ret i64 %r
}

declare i64 @strcspn(ptr, ptr)
define i64 @call_strcspn(ptr %a, ptr %b) {
  %r = call i64 @strcspn(ptr %a, ptr %b)
  ret i64 %r
}

declare ptr @strpbrk(ptr, ptr)
define ptr @call_strpbrk(ptr %a, ptr %b) {
  %r = call ptr @strpbrk(ptr %a, ptr %b)
  ret ptr %r
}

declare i32 @memcmp(ptr, ptr, i64)
define i32 @call_memcmp(ptr %a, ptr %b, i64 %c) {
  %r = call i32 @memcmp(ptr %a, ptr %b, i64 %c)
  ret i32 %r
}

declare i32 @bcmp(ptr, ptr, i64)
define i32 @call_bcmp(ptr %a, ptr %b, i64 %c) {
  %r = call i32 @bcmp(ptr %a, ptr %b, i64 %c)
  ret i32 %r
}

declare i32 @strcmp(ptr, ptr)
define i32 @call_strcmp(ptr %a, ptr %b) {
  %r = call i32 @strcmp(ptr %a, ptr %b)
  ret i32 %r
}

declare i32 @strncmp(ptr, ptr, i64)
define i32 @call_strncmp(ptr %a, ptr %b, i64 %c) {
  %r = call i32 @strncmp(ptr %a, ptr %b, i64 %c)
  ret i32 %r
}

declare void @bzero(ptr, i64)
define void @call_bzero(ptr %a, i64 %b) {
  call void @bzero(ptr %a, i64 %b)
  ret void
}

define i32 @order(ptr %a, ptr %b, i64 %c) {
  %difference = call i32 @memcmp(ptr %a, ptr %b, i64 %c)
  %r = call i32 @llvm.scmp.i32.i32(i32 %difference, i32 0)
  ret i32 %r
}

declare void @free(ptr)
declare ptr @aligned_alloc(i64, i64)
define i64 @call_aligned_alloc(i64 %a) {
  %block = call ptr @aligned_alloc(i64 256, i64 512)
  store volatile i64 %a, ptr %block, align 256
  %r = load volatile i64, ptr %block, align 256
  call void @free(ptr %block)
  ret i64 %r
}

declare i32 @posix_memalign(ptr, i64, i64)
define i64 @call_posix_memalign(i8 %a) {
  %slot = alloca ptr
  store ptr null, ptr %slot
  %alignment = zext i8 %a to i64
  %status = call i32 @posix_memalign(ptr %slot, i64 %alignment, i64 40)
  %block = load ptr, ptr %slot
  %address = ptrtoint ptr %block to i64
  %excess = urem i64 %address, %alignment
  call void @free(ptr %block)
  %wide = zext i32 %status to i64
  %r = add i64 %wide, %excess
  ret i64 %r
}
