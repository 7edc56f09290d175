; Floats travel as integers here, so that the check allows them no slack.
; It calls the C library as Arm's conventions have it.
; only: aarch64
; riffle check --inputs 60

declare double @logb(double)
declare double @fdim(double, double)
declare double @nextafter(double, double)
declare double @remainder(double, double)
declare double @scalbln(double, i64)
declare double @frexp(double, ptr)
declare double @modf(double, ptr)
declare double @remquo(double, double, ptr)
declare i32 @ilogb(double)

define internal i64 @double_bits(double %x) {
  %is_nan = fcmp uno double %x, %x
  %bits = bitcast double %x to i64
  %r = select i1 %is_nan, i64 -1, i64 %bits
  ret i64 %r
}

define [8 x i64] @exact_double(i64 %a, i64 %b, i64 %n, ptr noalias %exponents, ptr noalias %whole) {
  %x = bitcast i64 %a to double
  %y = bitcast i64 %b to double
  %ilogb = call i32 @ilogb(double %x)
  store i32 %ilogb, ptr %exponents
  %exponent = getelementptr i32, ptr %exponents, i64 1
  %quotient = alloca i32
  %logb = call double @logb(double %x)
  %b0 = call i64 @double_bits(double %logb)
  %r0 = insertvalue [8 x i64] poison, i64 %b0, 0
  %fdim = call double @fdim(double %x, double %y)
  %b1 = call i64 @double_bits(double %fdim)
  %r1 = insertvalue [8 x i64] %r0, i64 %b1, 1
  %nextafter = call double @nextafter(double %x, double %y)
  %b2 = call i64 @double_bits(double %nextafter)
  %r2 = insertvalue [8 x i64] %r1, i64 %b2, 2
  %remainder = call double @remainder(double %x, double %y)
  %b3 = call i64 @double_bits(double %remainder)
  %r3 = insertvalue [8 x i64] %r2, i64 %b3, 3
  %scalbln = call double @scalbln(double %x, i64 %n)
  %b4 = call i64 @double_bits(double %scalbln)
  %r4 = insertvalue [8 x i64] %r3, i64 %b4, 4
  %frexp = call double @frexp(double %x, ptr %exponent)
  %b5 = call i64 @double_bits(double %frexp)
  %r5 = insertvalue [8 x i64] %r4, i64 %b5, 5
  %modf = call double @modf(double %x, ptr %whole)
  %b6 = call i64 @double_bits(double %modf)
  %r6 = insertvalue [8 x i64] %r5, i64 %b6, 6
  %remquo = call double @remquo(double %x, double %y, ptr %quotient)
  %b7 = call i64 @double_bits(double %remquo)
  %r7 = insertvalue [8 x i64] %r6, i64 %b7, 7
  %signed = load i32, ptr %quotient
  %low = srem i32 %signed, 8
  %last = getelementptr i32, ptr %exponents, i64 2
  store i32 %low, ptr %last
  ret [8 x i64] %r7
}

declare float @logbf(float)
declare float @fdimf(float, float)
declare float @nextafterf(float, float)
declare float @remainderf(float, float)
declare float @scalblnf(float, i64)
declare float @frexpf(float, ptr)
declare float @modff(float, ptr)
declare float @remquof(float, float, ptr)
declare i32 @ilogbf(float)

define internal i32 @float_bits(float %x) {
  %is_nan = fcmp uno float %x, %x
  %bits = bitcast float %x to i32
  %r = select i1 %is_nan, i32 -1, i32 %bits
  ret i32 %r
}

define [8 x i32] @exact_float(i32 %a, i32 %b, i64 %n, ptr noalias %exponents, ptr noalias %whole) {
  %x = bitcast i32 %a to float
  %y = bitcast i32 %b to float
  %ilogb = call i32 @ilogbf(float %x)
  store i32 %ilogb, ptr %exponents
  %exponent = getelementptr i32, ptr %exponents, i64 1
  %quotient = alloca i32
  %logb = call float @logbf(float %x)
  %b0 = call i32 @float_bits(float %logb)
  %r0 = insertvalue [8 x i32] poison, i32 %b0, 0
  %fdim = call float @fdimf(float %x, float %y)
  %b1 = call i32 @float_bits(float %fdim)
  %r1 = insertvalue [8 x i32] %r0, i32 %b1, 1
  %nextafter = call float @nextafterf(float %x, float %y)
  %b2 = call i32 @float_bits(float %nextafter)
  %r2 = insertvalue [8 x i32] %r1, i32 %b2, 2
  %remainder = call float @remainderf(float %x, float %y)
  %b3 = call i32 @float_bits(float %remainder)
  %r3 = insertvalue [8 x i32] %r2, i32 %b3, 3
  %scalbln = call float @scalblnf(float %x, i64 %n)
  %b4 = call i32 @float_bits(float %scalbln)
  %r4 = insertvalue [8 x i32] %r3, i32 %b4, 4
  %frexp = call float @frexpf(float %x, ptr %exponent)
  %b5 = call i32 @float_bits(float %frexp)
  %r5 = insertvalue [8 x i32] %r4, i32 %b5, 5
  %modf = call float @modff(float %x, ptr %whole)
  %b6 = call i32 @float_bits(float %modf)
  %r6 = insertvalue [8 x i32] %r5, i32 %b6, 6
  %remquo = call float @remquof(float %x, float %y, ptr %quotient)
  %b7 = call i32 @float_bits(float %remquo)
  %r7 = insertvalue [8 x i32] %r6, i32 %b7, 7
  %signed = load i32, ptr %quotient
  %low = srem i32 %signed, 8
  %last = getelementptr i32, ptr %exponents, i64 2
  store i32 %low, ptr %last
  ret [8 x i32] %r7
}

declare fp128 @logbl(fp128)
declare fp128 @fdiml(fp128, fp128)
declare fp128 @nextafterl(fp128, fp128)
declare fp128 @remainderl(fp128, fp128)
declare fp128 @scalblnl(fp128, i64)
declare fp128 @frexpl(fp128, ptr)
declare fp128 @modfl(fp128, ptr)
declare fp128 @remquol(fp128, fp128, ptr)
declare i32 @ilogbl(fp128)

define internal i128 @fp128_bits(fp128 %x) {
  %is_nan = fcmp uno fp128 %x, %x
  %bits = bitcast fp128 %x to i128
  %r = select i1 %is_nan, i128 -1, i128 %bits
  ret i128 %r
}

define [8 x i128] @exact_fp128(i128 %a, i128 %b, i64 %n, ptr noalias %exponents, ptr noalias %whole) {
  %x = bitcast i128 %a to fp128
  %y = bitcast i128 %b to fp128
  %ilogb = call i32 @ilogbl(fp128 %x)
  store i32 %ilogb, ptr %exponents
  %exponent = getelementptr i32, ptr %exponents, i64 1
  %quotient = alloca i32
  %logb = call fp128 @logbl(fp128 %x)
  %b0 = call i128 @fp128_bits(fp128 %logb)
  %r0 = insertvalue [8 x i128] poison, i128 %b0, 0
  %fdim = call fp128 @fdiml(fp128 %x, fp128 %y)
  %b1 = call i128 @fp128_bits(fp128 %fdim)
  %r1 = insertvalue [8 x i128] %r0, i128 %b1, 1
  %nextafter = call fp128 @nextafterl(fp128 %x, fp128 %y)
  %b2 = call i128 @fp128_bits(fp128 %nextafter)
  %r2 = insertvalue [8 x i128] %r1, i128 %b2, 2
  %remainder = call fp128 @remainderl(fp128 %x, fp128 %y)
  %b3 = call i128 @fp128_bits(fp128 %remainder)
  %r3 = insertvalue [8 x i128] %r2, i128 %b3, 3
  %scalbln = call fp128 @scalblnl(fp128 %x, i64 %n)
  %b4 = call i128 @fp128_bits(fp128 %scalbln)
  %r4 = insertvalue [8 x i128] %r3, i128 %b4, 4
  %frexp = call fp128 @frexpl(fp128 %x, ptr %exponent)
  %b5 = call i128 @fp128_bits(fp128 %frexp)
  %r5 = insertvalue [8 x i128] %r4, i128 %b5, 5
  %modf = call fp128 @modfl(fp128 %x, ptr %whole)
  %b6 = call i128 @fp128_bits(fp128 %modf)
  %r6 = insertvalue [8 x i128] %r5, i128 %b6, 6
  %remquo = call fp128 @remquol(fp128 %x, fp128 %y, ptr %quotient)
  %b7 = call i128 @fp128_bits(fp128 %remquo)
  %r7 = insertvalue [8 x i128] %r6, i128 %b7, 7
  %signed = load i32, ptr %quotient
  %low = srem i32 %signed, 8
  %last = getelementptr i32, ptr %exponents, i64 2
  store i32 %low, ptr %last
  ret [8 x i128] %r7
}
