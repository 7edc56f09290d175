; Each reduction takes its cheapest form.
; riffle llc -mcpu=x86-64-v3
; expect: distance:
; expect: vpsadbw
; expect: dot:
; expect: vpmaddwd
; expect: least:
; expect: vphminposuw
; expect: any_less:
; expect: vpmovmskb
; expect: all_clear:
; expect: vptest
; expect: pyramid:
; expect: vpmovmskb
; reject: vpextr
; reject: vpmulld
; riffle check
target triple = "x86_64-unknown-linux-gnu"

define i32 @distance(<32 x i8> %a, <32 x i8> %b) {
  %x = zext <32 x i8> %a to <32 x i32>
  %y = zext <32 x i8> %b to <32 x i32>
  %d = sub <32 x i32> %x, %y
  %s = call <32 x i32> @llvm.abs.v32i32(<32 x i32> %d, i1 false)
  %r = call i32 @llvm.vector.reduce.add.v32i32(<32 x i32> %s)
  ret i32 %r
}

define i32 @dot(<32 x i8> %a, <32 x i8> %b) {
  %x = zext <32 x i8> %a to <32 x i32>
  %y = sext <32 x i8> %b to <32 x i32>
  %p = mul <32 x i32> %x, %y
  %r = call i32 @llvm.vector.reduce.add.v32i32(<32 x i32> %p)
  ret i32 %r
}

define i8 @least(<32 x i8> %a) {
  %r = call i8 @llvm.vector.reduce.smin.v32i8(<32 x i8> %a)
  ret i8 %r
}

define i1 @any_less(<12 x i16> %a, <12 x i16> %b) {
  %m = icmp ult <12 x i16> %a, %b
  %r = call i1 @llvm.vector.reduce.or.v12i1(<12 x i1> %m)
  ret i1 %r
}

define i1 @all_clear(<16 x i32> %a) {
  %low = and <16 x i32> %a, splat (i32 1073741824)
  %bits = call i32 @llvm.vector.reduce.or.v16i32(<16 x i32> %low)
  %r = icmp eq i32 %bits, 0
  ret i1 %r
}

define i1 @pyramid(<4 x i8> %a, <4 x i8> %b) {
  %m = icmp sgt <4 x i8> %a, %b
  %upper = shufflevector <4 x i1> %m, <4 x i1> poison, <4 x i32> <i32 2, i32 3, i32 poison, i32 poison>
  %half = or <4 x i1> %upper, %m
  %second = shufflevector <4 x i1> %half, <4 x i1> poison, <4 x i32> <i32 1, i32 poison, i32 poison, i32 poison>
  %all = or <4 x i1> %half, %second
  %r = extractelement <4 x i1> %all, i32 0
  ret i1 %r
}

declare <32 x i32> @llvm.abs.v32i32(<32 x i32>, i1)
declare i32 @llvm.vector.reduce.add.v32i32(<32 x i32>)
declare i8 @llvm.vector.reduce.smin.v32i8(<32 x i8>)
declare i1 @llvm.vector.reduce.or.v12i1(<12 x i1>)
declare i32 @llvm.vector.reduce.or.v16i32(<16 x i32>)

define i32 @dot_with_zero_point(<64 x i8> %weights, <64 x i8> %inputs, <64 x i8> %zero) {
  %w = sext <64 x i8> %weights to <64 x i32>
  %x = zext <64 x i8> %inputs to <64 x i32>
  %z = zext <64 x i8> %zero to <64 x i32>
  %centred = sub <64 x i32> %x, %z
  %products = mul <64 x i32> %w, %centred
  %sum = call i32 @llvm.vector.reduce.add.v64i32(<64 x i32> %products)
  ret i32 %sum
}
