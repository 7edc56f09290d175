; A sum of products with weights from outside the loop is packed, although the weights have to be gathered.
; riffle opt -passes=slp-vectorizer -S
; expect: fmul fast <4 x float>
; expect: @llvm.vector.reduce.fadd.v4f32
; call: product_of_sums([1.0; 8], 1, 2, 3, 4, 2) -> 100

define float @product_of_sums(ptr %rows, float %a, float %b, float %c, float %d, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %product = phi float [ 1.0, %entry ], [ %result, %loop ]
  %p0 = getelementptr [4 x float], ptr %rows, i64 %i
  %p1 = getelementptr float, ptr %p0, i64 1
  %p2 = getelementptr float, ptr %p0, i64 2
  %p3 = getelementptr float, ptr %p0, i64 3
  %x0 = load float, ptr %p0
  %x1 = load float, ptr %p1
  %x2 = load float, ptr %p2
  %x3 = load float, ptr %p3
  %m0 = fmul fast float %x0, %a
  %m1 = fmul fast float %x1, %b
  %m2 = fmul fast float %x2, %c
  %m3 = fmul fast float %x3, %d
  %s1 = fadd fast float %m0, %m1
  %s2 = fadd fast float %s1, %m2
  %s3 = fadd fast float %s2, %m3
  %result = fmul fast float %product, %s3
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop

exit:
  ret float %result
}
