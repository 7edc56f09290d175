; Sums of neighbours, and sums that alternate with differences, need no permute.
; riffle llc -mcpu=x86-64-v3
; expect: vphaddw
; expect: vhsubpd
; expect: vaddsubps
; expect: vfmaddsub
; reject: vpshuf
; reject: vblend
; reject: vunpck
; riffle check
target triple = "x86_64-unknown-linux-gnu"

define <8 x i16> @shuffled(<8 x i16> %a, <8 x i16> %b) {
  %even = shufflevector <8 x i16> %a, <8 x i16> %b, <8 x i32> <i32 0, i32 2, i32 4, i32 6, i32 8, i32 10, i32 12, i32 14>
  %odd = shufflevector <8 x i16> %a, <8 x i16> %b, <8 x i32> <i32 1, i32 3, i32 5, i32 7, i32 9, i32 11, i32 13, i32 15>
  %r = add <8 x i16> %odd, %even
  ret <8 x i16> %r
}

define <2 x double> @extracted(<2 x double> %a, <2 x double> %b) {
  %a0 = extractelement <2 x double> %a, i32 0
  %a1 = extractelement <2 x double> %a, i32 1
  %b0 = extractelement <2 x double> %b, i32 0
  %b1 = extractelement <2 x double> %b, i32 1
  %x = fsub double %b0, %b1
  %y = fsub double %a0, %a1
  %first = insertelement <2 x double> poison, double %x, i32 0
  %r = insertelement <2 x double> %first, double %y, i32 1
  ret <2 x double> %r
}

define <4 x float> @alternating(<4 x float> %a, <4 x float> %b) {
  %d = fsub <4 x float> %a, %b
  %s = fadd <4 x float> %b, %a
  %r = shufflevector <4 x float> %s, <4 x float> %d, <4 x i32> <i32 4, i32 1, i32 6, i32 3>
  ret <4 x float> %r
}

define <4 x double> @fused(<4 x double> %a, <4 x double> %b, <4 x double> %c) {
  %n = fneg <4 x double> %c
  %d = call <4 x double> @llvm.fma.v4f64(<4 x double> %a, <4 x double> %b, <4 x double> %n)
  %s = call <4 x double> @llvm.fma.v4f64(<4 x double> %a, <4 x double> %b, <4 x double> %c)
  %r = shufflevector <4 x double> %d, <4 x double> %s, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  ret <4 x double> %r
}

declare <4 x double> @llvm.fma.v4f64(<4 x double>, <4 x double>, <4 x double>)
