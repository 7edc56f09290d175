; The interpreter's libm is close to the machine's.
; It calls the C library as Arm's conventions have it.
; only: aarch64
; riffle check
; call: call_muldc3(inf, inf, 1, 0) -> {inf, inf}
; call: call_mulsc3(nan, inf, -2, 1) -> {-inf, -inf}
; call: call_divdc3(1, -2, 0, 0) -> {inf, -inf}
; call: call_divdc3(inf, nan, 1, 1) -> {inf, -inf}
; call: call_divsc3(1, 2, inf, inf) -> {0, 0}

declare double @erf(double)
declare float @erff(float)
define double @call_erf(double %a, ptr %b) {
  %x = fmul double %a, 0.375
  %short = fptrunc double %a to float
  %s = call float @erff(float %short)
  store float %s, ptr %b
  %r = call double @erf(double %x)
  ret double %r
}

declare double @erfc(double)
declare float @erfcf(float)
define double @call_erfc(double %a, ptr %b) {
  %x = fmul double %a, 0.375
  %short = fptrunc double %a to float
  %s = call float @erfcf(float %short)
  store float %s, ptr %b
  %r = call double @erfc(double %x)
  ret double %r
}

declare double @cbrt(double)
declare float @cbrtf(float)
define double @call_cbrt(double %a, ptr %b) {
  %x = fmul double %a, 0.375
  %short = fptrunc double %a to float
  %s = call float @cbrtf(float %short)
  store float %s, ptr %b
  %r = call double @cbrt(double %x)
  ret double %r
}

declare double @expm1(double)
declare float @expm1f(float)
define double @call_expm1(double %a, ptr %b) {
  %x = fmul double %a, 0.375
  %short = fptrunc double %a to float
  %s = call float @expm1f(float %short)
  store float %s, ptr %b
  %r = call double @expm1(double %x)
  ret double %r
}

declare double @log1p(double)
declare float @log1pf(float)
define double @call_log1p(double %a, ptr %b) {
  %x = fmul double %a, 0.375
  %short = fptrunc double %a to float
  %s = call float @log1pf(float %short)
  store float %s, ptr %b
  %r = call double @log1p(double %x)
  ret double %r
}

declare double @asinh(double)
declare float @asinhf(float)
define double @call_asinh(double %a, ptr %b) {
  %x = fmul double %a, 0.375
  %short = fptrunc double %a to float
  %s = call float @asinhf(float %short)
  store float %s, ptr %b
  %r = call double @asinh(double %x)
  ret double %r
}

declare double @acosh(double)
declare float @acoshf(float)
define double @call_acosh(double %a, ptr %b) {
  %x = fmul double %a, 0.375
  %short = fptrunc double %a to float
  %s = call float @acoshf(float %short)
  store float %s, ptr %b
  %r = call double @acosh(double %x)
  ret double %r
}

declare double @atanh(double)
declare float @atanhf(float)
define double @call_atanh(double %a, ptr %b) {
  %x = fmul double %a, 0.375
  %short = fptrunc double %a to float
  %s = call float @atanhf(float %short)
  store float %s, ptr %b
  %r = call double @atanh(double %x)
  ret double %r
}

declare double @tgamma(double)
declare float @tgammaf(float)
define double @call_tgamma(double %a, ptr %b) {
  %x = fmul double %a, 0.375
  %short = fptrunc double %a to float
  %s = call float @tgammaf(float %short)
  store float %s, ptr %b
  %r = call double @tgamma(double %x)
  ret double %r
}

declare double @lgamma(double)
declare float @lgammaf(float)
define double @call_lgamma(double %a, ptr %b) {
  %x = fmul double %a, 0.375
  %short = fptrunc double %a to float
  %s = call float @lgammaf(float %short)
  store float %s, ptr %b
  %r = call double @lgamma(double %x)
  ret double %r
}

declare double @hypot(double, double)
define double @call_hypot(double %a, double %b) {
  %r = call double @hypot(double %a, double %b)
  ret double %r
}

declare double @cabs([2 x double])
define double @call_cabs([2 x double] %a) {
  %r = call double @cabs([2 x double] %a)
  ret double %r
}

declare {double, double} @__muldc3(double, double, double, double)
define {double, double} @call_muldc3(double %a, double %b, double %c, double %d) {
  %r = call {double, double} @__muldc3(double %a, double %b, double %c, double %d)
  ret {double, double} %r
}

declare {double, double} @__divdc3(double, double, double, double)
define {double, double} @call_divdc3(double %a, double %b, double %c, double %d) {
  %r = call {double, double} @__divdc3(double %a, double %b, double %c, double %d)
  ret {double, double} %r
}

declare void @sincos(double, ptr, ptr)
define void @call_sincos(double %a, ptr noalias %b, ptr noalias %c) {
  call void @sincos(double %a, ptr %b, ptr %c)
  ret void
}

declare float @hypotf(float, float)
define float @call_hypotf(float %a, float %b) {
  %r = call float @hypotf(float %a, float %b)
  ret float %r
}

declare float @cabsf([2 x float])
define float @call_cabsf([2 x float] %a) {
  %r = call float @cabsf([2 x float] %a)
  ret float %r
}

declare {float, float} @__mulsc3(float, float, float, float)
define {float, float} @call_mulsc3(float %a, float %b, float %c, float %d) {
  %r = call {float, float} @__mulsc3(float %a, float %b, float %c, float %d)
  ret {float, float} %r
}

declare {float, float} @__divsc3(float, float, float, float)
define {float, float} @call_divsc3(float %a, float %b, float %c, float %d) {
  %r = call {float, float} @__divsc3(float %a, float %b, float %c, float %d)
  ret {float, float} %r
}

declare void @sincosf(float, ptr, ptr)
define void @call_sincosf(float %a, ptr noalias %b, ptr noalias %c) {
  call void @sincosf(float %a, ptr %b, ptr %c)
  ret void
}
