; Every spelling of a tie carries the input to the output.
; call: in_memory(7, 42) -> 42
; call: as_a_byte(1) -> 1
; call: commutative(7, 42) -> 42
; call: alternatives(7, 42) -> 42
; call: across_register_files(1) -> 1065353216

define i32 @in_memory(i32 %other, i32 %x) {
  %place = alloca i32
  store i32 %other, ptr %place
  call void asm "", "=*imr,0"(ptr elementtype(i32) %place, i32 %x)
  %y = load i32, ptr %place
  ret i32 %y
}

define i8 @as_a_byte(i1 %flag) {
  %place = alloca i8
  call void asm "", "=*r|m,0"(ptr elementtype(i8) %place, i1 %flag)
  %byte = load i8, ptr %place
  ret i8 %byte
}

define i32 @commutative(i32 %other, i32 %x) {
  %y = call i32 asm "", "=r,%0,r"(i32 %x, i32 %other)
  ret i32 %y
}

define i32 @alternatives(i32 %other, i32 %x) {
  %y = call i32 asm "", "=r|r,0|0"(i32 %x)
  ret i32 %y
}

define i32 @across_register_files(float %x) {
  %y = call i32 asm "", "=r,0"(float %x)
  ret i32 %y
}
