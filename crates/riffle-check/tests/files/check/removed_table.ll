; A checksum gets a table, which is removed once the checksum turns out to be poison. The form in between still reads it.
; riffle check -O3 --quick
; expect: 1 right
define void @f(i64 %p1, ptr noalias %p51, i64 %v14, i64 %v29, i64 %v19, i64 %v24, i64 %v8) {
entry:
  %v2 = and i64 %p1, 63
  %v5 = alloca i64
  store i64 47, ptr %v5
  br label %before
before:
  br label %loop
loop:
  %i = phi i64 [ 0, %before ], [ %i.next, %latch ]
  %v9 = load i64, ptr %v5
  %v10 = xor i64 %v9, %v8
  %v11 = shl i64 %v10, 1
  %v15 = xor i64 %v11, %v14
  %v16 = shl i64 %v15, 8388609
  %v20 = xor i64 %v16, %v19
  %v21 = shl i64 %v20, 1
  %v25 = xor i64 %v21, %v24
  %v26 = shl i64 %v25, 1
  %v30 = xor i64 %v26, %v29
  %v31 = shl i64 %v30, 1
  %v32 = lshr i64 %v30, 63
  %v33 = sub i64 0, %v32
  %v34 = and i64 %v33, 8580940576850624434
  %v35 = xor i64 %v31, %v34
  %v36 = shl i64 %v35, 1
  %v37 = lshr i64 %v35, 63
  %v38 = sub i64 0, %v37
  %v39 = and i64 %v38, 8580940576850624434
  %v40 = xor i64 %v36, %v39
  %v41 = shl i64 %v40, 1
  %v42 = lshr i64 %v40, 63
  %v43 = sub i64 0, %v42
  %v44 = and i64 %v43, 8580940576850624434
  %v45 = xor i64 %v41, %v44
  %v46 = shl i64 %v45, 1
  %v47 = lshr i64 %v45, 63
  %v48 = sub i64 0, %v47
  %v49 = and i64 %v48, 8580940576850624434
  %v50 = xor i64 %v46, %v49
  store i64 %v50, ptr %v5
  br label %latch
latch:
  %i.next = add nuw nsw i64 %i, 1
  %v53 = icmp ult i64 %i, %v2
  br i1 %v53, label %loop, label %after
after:
  %v54 = load i64, ptr %v5
  %v55 = getelementptr inbounds i64, ptr %p51, i64 64
  store i64 %v54, ptr %v55, align 8
  ret void
}
