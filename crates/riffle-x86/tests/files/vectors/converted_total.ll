; A total that becomes a float is converted where it lies.
; riffle llc -mcpu=x86-64-v3
; expect: as_float:
; expect: vcvtdq2ps
; expect: as_double:
; expect: vcvtdq2pd
; reject: vcvtsi2
; call: as_float([16777216, 1, 2, 0]) -> 16777220
; call: as_double([-2147483647, 1, 2, 3]) -> -2147483641

target triple = "x86_64-unknown-linux-gnu"

define float @as_float(ptr %words) {
  %lanes = load <4 x i32>, ptr %words, align 4
  %total = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %lanes)
  %real = sitofp i32 %total to float
  ret float %real
}

define double @as_double(ptr %words) {
  %lanes = load <4 x i32>, ptr %words, align 4
  %total = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %lanes)
  %real = sitofp i32 %total to double
  ret double %real
}
