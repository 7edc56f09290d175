; A copy of a pair with one poison field keeps the other field.
; call: second_of_copy(7) -> 7

define i32 @second_of_copy(i32 %x) {
  %pair = alloca [2 x i32]
  %copy = alloca i64
  store i32 poison, ptr %pair
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 %x, ptr %second
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %pair, i64 8, i1 false)
  %whole = load i64, ptr %copy
  %copied = getelementptr i8, ptr %copy, i64 4
  %result = load i32, ptr %copied
  ret i32 %result
}
