; One extract among others has a lane that is no constant.
; riffle check
; riffle compile --remarks
; expect: `pick`: vectorized 4 stores
; call: pick([0; 4], [1, 2, 3, 4], 3) -> void, %0 = [77, 308, 231, 308]

define void @pick(ptr noalias %o, ptr noalias %p, i64 %k) {
  %v = load <4 x i32>, ptr %p
  %i = and i64 %k, 3
  %a = extractelement <4 x i32> %v, i64 0
  %b = extractelement <4 x i32> %v, i64 %i
  %c = extractelement <4 x i32> %v, i64 2
  %d = extractelement <4 x i32> %v, i64 3
  %a1 = mul i32 %a, 77
  %b1 = mul i32 %b, 77
  %c1 = mul i32 %c, 77
  %d1 = mul i32 %d, 77
  store i32 %a1, ptr %o
  %o1 = getelementptr i32, ptr %o, i64 1
  store i32 %b1, ptr %o1
  %o2 = getelementptr i32, ptr %o, i64 2
  store i32 %c1, ptr %o2
  %o3 = getelementptr i32, ptr %o, i64 3
  store i32 %d1, ptr %o3
  ret void
}
