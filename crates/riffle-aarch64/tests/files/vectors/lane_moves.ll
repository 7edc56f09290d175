; Moves into lanes that look through what made their operands, and must stop where that says too little.
; call: unused_next_insert(<1, 2, 3, 4>, 7, 8) -> <7, 2, 3, 4>
; call: word_beside_zero(<1, 2>, 0x1234567800000009) -> <1, 9>
; riffle check -O0

; The unused insert is never lowered, so it cannot finish the chain.
define <4 x i32> @unused_next_insert(<4 x i32> %v, i32 %x, i32 %y) {
  %first = insertelement <4 x i32> %v, i32 %x, i32 0
  %unused = insertelement <4 x i32> %first, i32 %y, i32 1
  ret <4 x i32> %first
}

; The upper word of %double is zero, and that of the general register is not.
define <2 x i64> @word_beside_zero(<2 x i64> %v, i64 %wide) {
  %word = trunc i64 %wide to i32
  %pair = insertelement <2 x i32> zeroinitializer, i32 %word, i32 0
  %double = bitcast <2 x i32> %pair to double
  %doubles = bitcast <2 x i64> %v to <2 x double>
  %set = insertelement <2 x double> %doubles, double %double, i32 1
  %result = bitcast <2 x double> %set to <2 x i64>
  ret <2 x i64> %result
}
