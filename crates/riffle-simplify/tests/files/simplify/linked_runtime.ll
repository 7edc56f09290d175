; A definition that LLVM has optimised, as after linking in a runtime, changes nothing for the other functions.
; riffle compile --emit ir
; expect: @room
; expect: ret i64 16
; reject: @twice
; call: user(21) -> 42

define i32 @runtime_helper(i32 %x) local_unnamed_addr {
  ret i32 %x
}

; What clang makes of C99 `inline __attribute__((always_inline))`.
define available_externally i32 @twice(i32 %x) alwaysinline {
  %y = shl i32 %x, 1
  ret i32 %y
}

define i32 @user(i32 %x) {
  %y = call i32 @twice(i32 %x)
  ret i32 %y
}

define i64 @room() {
  %buffer = alloca [16 x i8]
  %size = call i64 @llvm.objectsize.i64.p0(ptr %buffer, i1 false, i1 true, i1 false)
  ret i64 %size
}

declare i64 @llvm.objectsize.i64.p0(ptr, i1, i1, i1)
