; riffle compile -O1 --emit ir
; expect: @llvm.bswap.i16
; expect: @llvm.ucmp.i32.i16
; expect: @llvm.bswap.i64
; expect: @equal16
; expect: icmp eq i64
; reject: call i32 @memcmp
; riffle check
; call: order3(i8[5, 5, 5], i8[5, 5, 6]) -> -1
; call: order3(i8[-1, 5, 0], i8[5, 5, 5]) -> 1
; call: order12(i8[5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5], i8[5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5]) -> 0
; call: order12(i8[5, 5, 5, 5, 5, 5, 5, 4, 9, 5, 5, 5], i8[5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5]) -> -1
; call: order12(i8[5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 6], i8[5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5]) -> 1
; call: order27(i8[5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 4, 5, 5, 5, 5, 5, 5, 5, 5, 9], i8[5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5]) -> -1
; call: order27(i8[5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 9], i8[5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5]) -> 1
; call: equal16(i8[5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5], i8[5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5]) -> 1
; call: equal16(i8[5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 0], i8[5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5]) -> 0
; call: equal16(i8[0, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5], i8[5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5]) -> 0

define i32 @order3(ptr %a, ptr %b) {
  %order = call i32 @memcmp(ptr %a, ptr %b, i64 3)
  %sign = call i32 @llvm.scmp.i32.i32(i32 %order, i32 0)
  ret i32 %sign
}

define i32 @order12(ptr %a, ptr %b) {
  %order = call i32 @memcmp(ptr %a, ptr %b, i64 12)
  %sign = call i32 @llvm.scmp.i32.i32(i32 %order, i32 0)
  ret i32 %sign
}

define i32 @order27(ptr %a, ptr %b) {
  %order = call i32 @memcmp(ptr %a, ptr %b, i64 27)
  %sign = call i32 @llvm.scmp.i32.i32(i32 %order, i32 0)
  ret i32 %sign
}

define i32 @equal16(ptr %a, ptr %b) {
  %order = call i32 @memcmp(ptr %a, ptr %b, i64 16)
  %is_equal = icmp eq i32 %order, 0
  %flag = zext i1 %is_equal to i32
  ret i32 %flag
}

declare i32 @memcmp(ptr, ptr, i64)
