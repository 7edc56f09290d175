; One arm defines only the lower half of a register, and the other all of it.
; riffle check
; riffle check -O0

define { <4 x i32> } @in_a_struct(i1 %which, i32 %x, { <4 x i32> } %whole) {
  %lane = insertelement <4 x i32> poison, i32 %x, i64 0
  %part = insertvalue { <4 x i32> } poison, <4 x i32> %lane, 0
  %chosen = select i1 %which, { <4 x i32> } %part, { <4 x i32> } %whole
  ret { <4 x i32> } %chosen
}

define fp128 @as_a_quad(i1 %which, double %x, fp128 %whole) {
  %lane = insertelement <2 x double> poison, double %x, i64 0
  %part = bitcast <2 x double> %lane to fp128
  %chosen = select i1 %which, fp128 %part, fp128 %whole
  ret fp128 %chosen
}
