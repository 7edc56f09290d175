; A copy of a pair with one poison field keeps the other field.
; riffle check
; riffle compile -O1 --emit ir
; expect: ret i32 %x
; expect: @first_lane
; expect: freeze <8 x i8>
; expect: trunc i64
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

define i32 @first_lane(i32 %x, ptr noalias %a, ptr noalias %b) {
  %v = insertelement <2 x i32> poison, i32 %x, i64 0
  store <2 x i32> %v, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 8, i1 false)
  %r = load i32, ptr %b
  ret i32 %r
}

define void @pairs(ptr noalias %a, ptr noalias %b, i32 %x) {
entry:
  %odd = lshr exact i32 %x, 1
  store i32 %odd, ptr %a
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i64, ptr %a, i64 %i
  %back = sub i64 39, %i
  %to = getelementptr i64, ptr %b, i64 %back
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 8, i1 false)
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 40
  br i1 %again, label %loop, label %done, !llvm.loop !0

done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.width", i32 4}
