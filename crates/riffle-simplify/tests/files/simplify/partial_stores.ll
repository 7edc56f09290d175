; A store to part of a variable neither takes poison from the rest nor gives it any.
; riffle compile -O1 --emit ir
; expect: freeze i64 %x
; expect: insertelement <2 x i64>
; expect: freeze i32 %x
; expect: freeze i8 %x
; call: beside_a_poison_lane(4294967296, 5) -> 6
; call: into_a_poison_float(7) -> 7
; call: into_a_poison_lane(7) -> 7
; riffle check

define i32 @beside_a_poison_lane(i64 %x, i32 %y) {
  %a = alloca <4 x i32>
  %i = insertelement <4 x i32> poison, i32 %y, i32 2
  store <4 x i32> %i, ptr %a
  store i64 %x, ptr %a
  %v = load <4 x i32>, ptr %a
  %l = extractelement <4 x i32> %v, i32 2
  %m = extractelement <4 x i32> %v, i32 1
  %r = add i32 %l, %m
  ret i32 %r
}

define i32 @into_a_poison_float(i32 %x) {
  %a = alloca double
  store double poison, ptr %a
  store i32 %x, ptr %a
  %l = load i32, ptr %a
  ret i32 %l
}

define i8 @into_a_poison_lane(i8 %x) {
  %a = alloca <2 x i64>
  store <2 x i64> poison, ptr %a
  store i8 %x, ptr %a
  %b = getelementptr i8, ptr %a, i64 8
  store i64 1, ptr %b
  %l = load i8, ptr %a
  ret i8 %l
}
