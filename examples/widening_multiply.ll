; A splatted extend sunk into its multiply. NEON cannot multiply 64-bit lanes, but once the gain is known to have
; 32 bits inside the loop, each product is an `smull` or `smull2`.

target triple = "aarch64-unknown-linux-gnu"

define void @scale(ptr noalias %in, ptr noalias %out, i32 %gain, i64 %vectors) {
entry:
  %wide = sext i32 %gain to i64
  %first = insertelement <4 x i64> poison, i64 %wide, i64 0
  %gains = shufflevector <4 x i64> %first, <4 x i64> poison, <4 x i32> zeroinitializer
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr <4 x i32>, ptr %in, i64 %i
  %narrow = load <4 x i32>, ptr %from, align 4
  %samples = sext <4 x i32> %narrow to <4 x i64>
  %products = mul <4 x i64> %samples, %gains
  %to = getelementptr <4 x i64>, ptr %out, i64 %i
  store <4 x i64> %products, ptr %to, align 8
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %vectors
  br i1 %done, label %exit, label %loop

exit:
  ret void
}
