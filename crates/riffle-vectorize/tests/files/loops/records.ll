; Records of three bytes move in vectors, whether they are copied or travel as one integer.
; riffle compile --remarks --cpu neoverse-n1 -o -
; expect: in `mirror`: vectorized loop
; expect: in `darken_green`: vectorized loop
; riffle check

target triple = "aarch64-linux-gnu"

define void @mirror(ptr noalias %out, ptr %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %back = sub nsw i64 %n, %i
  %from = getelementptr inbounds [3 x i8], ptr %in, i64 %back
  %to = getelementptr inbounds [3 x i8], ptr %out, i64 %i
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 3, i1 false)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @darken_green(ptr noalias %out, ptr %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds [3 x i8], ptr %in, i64 %i
  %pixel = load i24, ptr %from, align 1
  %red = trunc i24 %pixel to i8
  %high = lshr i24 %pixel, 8
  %green = trunc i24 %high to i8
  %half = lshr i8 %green, 1
  %blue = lshr i24 %pixel, 16
  %r = zext i8 %red to i24
  %wide = zext i8 %half to i24
  %g = shl i24 %wide, 8
  %b = shl i24 %blue, 16
  %rg = or i24 %r, %g
  %rgb = or i24 %rg, %b
  %to = getelementptr inbounds [3 x i8], ptr %out, i64 %i
  store i24 %rgb, ptr %to, align 1
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
