; Lanes that only seem able to become like their neighbours.
; riffle check --passes slp-vectorizer,vector-combine --slp-threshold=-1000 --inputs 100
; riffle opt -passes=slp-vectorizer -S
; expect: maxnum
; reject: call ninf

define void @pointer_signs(ptr noalias %out, ptr noalias %in) {
  %from0 = getelementptr ptr, ptr %in, i64 0
  %p0 = load ptr, ptr %from0
  %is0 = icmp ne ptr %p0, null
  %z0 = zext i1 %is0 to i32
  %to0 = getelementptr i32, ptr %out, i64 0
  store i32 %z0, ptr %to0
  %from1 = getelementptr ptr, ptr %in, i64 1
  %p1 = load ptr, ptr %from1
  %is1 = icmp ne ptr %p1, null
  %z1 = zext i1 %is1 to i32
  %to1 = getelementptr i32, ptr %out, i64 1
  store i32 %z1, ptr %to1
  %from2 = getelementptr ptr, ptr %in, i64 2
  %p2 = load ptr, ptr %from2
  %is2 = icmp ne ptr %p2, null
  %z2 = zext i1 %is2 to i32
  %to2 = getelementptr i32, ptr %out, i64 2
  store i32 %z2, ptr %to2
  %from3 = getelementptr ptr, ptr %in, i64 3
  %p3 = load ptr, ptr %from3
  %is3 = icmp slt ptr %p3, null
  %z3 = zext i1 %is3 to i32
  %to3 = getelementptr i32, ptr %out, i64 3
  store i32 %z3, ptr %to3
  ret void
}

define void @wide_shift(ptr %out, i256 %a, i256 %b) {
  %product = mul i256 %a, %b
  %shifted = shl i256 %b, 200
  %first = insertelement <2 x i256> poison, i256 %product, i32 0
  %both = insertelement <2 x i256> %first, i256 %shifted, i32 1
  store <2 x i256> %both, ptr %out
  ret void
}

define void @infinity_left_out(ptr noalias %out, ptr noalias %a, ptr noalias %b) {
  %a0 = getelementptr float, ptr %a, i64 0
  %b0 = getelementptr float, ptr %b, i64 0
  %x0 = load float, ptr %a0
  %y0 = load float, ptr %b0
  %is0 = fcmp nnan ogt float %x0, %y0
  %most0 = select ninf nsz i1 %is0, float %x0, float %y0
  %to0 = getelementptr float, ptr %out, i64 0
  store float %most0, ptr %to0
  %a1 = getelementptr float, ptr %a, i64 1
  %b1 = getelementptr float, ptr %b, i64 1
  %x1 = load float, ptr %a1
  %y1 = load float, ptr %b1
  %is1 = fcmp nnan ogt float %x1, %y1
  %most1 = select ninf nsz i1 %is1, float %x1, float %y1
  %to1 = getelementptr float, ptr %out, i64 1
  store float %most1, ptr %to1
  %a2 = getelementptr float, ptr %a, i64 2
  %b2 = getelementptr float, ptr %b, i64 2
  %x2 = load float, ptr %a2
  %y2 = load float, ptr %b2
  %is2 = fcmp nnan ogt float %x2, %y2
  %most2 = select ninf nsz i1 %is2, float %x2, float %y2
  %to2 = getelementptr float, ptr %out, i64 2
  store float %most2, ptr %to2
  %a3 = getelementptr float, ptr %a, i64 3
  %b3 = getelementptr float, ptr %b, i64 3
  %x3 = load float, ptr %a3
  %y3 = load float, ptr %b3
  %is3 = fcmp nnan ogt float %x3, %y3
  %most3 = select ninf nsz i1 %is3, float %x3, float %y3
  %to3 = getelementptr float, ptr %out, i64 3
  store float %most3, ptr %to3
  ret void
}
