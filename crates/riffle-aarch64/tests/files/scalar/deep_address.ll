; The product is just where the search for a linear sum stops. The two stores are not neighbours.
; riffle llc
; expect: strb
; expect: strb
; reject: strh

define void @deep(ptr %p, i64 %i) {
  %v0 = mul i64 %i, 3
  %v1 = add i64 %v0, 1
  %v2 = add i64 %v1, 1
  %v3 = add i64 %v2, 1
  %v4 = add i64 %v3, 1
  %v5 = add i64 %v4, 1
  %v6 = add i64 %v5, 1
  %v7 = add i64 %v6, 1
  %v8 = add i64 %v7, 1
  %v9 = add i64 %v8, 1
  %v10 = add i64 %v9, 1
  %v11 = add i64 %v10, 1
  %v12 = add i64 %v11, 1
  %v13 = add i64 %v12, 1
  %v14 = add i64 %v13, 1
  %v15 = add i64 %v14, 1
  %v16 = add i64 %v15, 1
  %v17 = add i64 %v16, 1
  %v18 = add i64 %v17, 1
  %v19 = add i64 %v18, 1
  %v20 = add i64 %v19, 1
  %v21 = add i64 %v20, 1
  %v22 = add i64 %v21, 1
  %v23 = add i64 %v22, 1
  %a = getelementptr i8, ptr %p, i64 %v23
  %b = getelementptr i8, ptr %p, i64 24
  store i8 1, ptr %a
  store i8 2, ptr %b
  ret void
}
