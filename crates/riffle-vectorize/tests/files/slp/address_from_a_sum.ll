; The terms of this address are vectorized away before an overlap test needs it.
; riffle check --slp-threshold=-1000
; riffle opt -O3 --slp-threshold=-1000 -S
; expect: @llvm.vector.reduce.add.v4i64
; expect: br i1

define void @f(ptr %o, ptr %a, ptr noalias %n) {
  %n0p = getelementptr i64, ptr %n, i64 0
  %n0 = load i64, ptr %n0p
  %m0 = and i64 %n0, 3
  %n1p = getelementptr i64, ptr %n, i64 1
  %n1 = load i64, ptr %n1p
  %m1 = and i64 %n1, 3
  %n2p = getelementptr i64, ptr %n, i64 2
  %n2 = load i64, ptr %n2p
  %m2 = and i64 %n2, 3
  %n3p = getelementptr i64, ptr %n, i64 3
  %n3 = load i64, ptr %n3p
  %m3 = and i64 %n3, 3
  %s1 = add i64 %m0, %m1
  %s2 = add i64 %s1, %m2
  %s3 = add i64 %s2, %m3
  %q = getelementptr i32, ptr %o, i64 %s3
  %t = trunc i64 %s3 to i32
  %x0p = getelementptr i32, ptr %a, i64 0
  %x0 = load i32, ptr %x0p
  %y0 = mul i32 %x0, %t
  %y0s = getelementptr i32, ptr %q, i64 0
  store i32 %y0, ptr %y0s
  %x1p = getelementptr i32, ptr %a, i64 1
  %x1 = load i32, ptr %x1p
  %y1 = mul i32 %x1, %t
  %y1s = getelementptr i32, ptr %q, i64 1
  store i32 %y1, ptr %y1s
  %x2p = getelementptr i32, ptr %a, i64 2
  %x2 = load i32, ptr %x2p
  %y2 = mul i32 %x2, %t
  %y2s = getelementptr i32, ptr %q, i64 2
  store i32 %y2, ptr %y2s
  %x3p = getelementptr i32, ptr %a, i64 3
  %x3 = load i32, ptr %x3p
  %y3 = mul i32 %x3, %t
  %y3s = getelementptr i32, ptr %q, i64 3
  store i32 %y3, ptr %y3s
  %x4p = getelementptr i32, ptr %a, i64 4
  %x4 = load i32, ptr %x4p
  %y4 = mul i32 %x4, %t
  %y4s = getelementptr i32, ptr %q, i64 4
  store i32 %y4, ptr %y4s
  %x5p = getelementptr i32, ptr %a, i64 5
  %x5 = load i32, ptr %x5p
  %y5 = mul i32 %x5, %t
  %y5s = getelementptr i32, ptr %q, i64 5
  store i32 %y5, ptr %y5s
  %x6p = getelementptr i32, ptr %a, i64 6
  %x6 = load i32, ptr %x6p
  %y6 = mul i32 %x6, %t
  %y6s = getelementptr i32, ptr %q, i64 6
  store i32 %y6, ptr %y6s
  %x7p = getelementptr i32, ptr %a, i64 7
  %x7 = load i32, ptr %x7p
  %y7 = mul i32 %x7, %t
  %y7s = getelementptr i32, ptr %q, i64 7
  store i32 %y7, ptr %y7s
  ret void
}
