; Masked accesses and gathers of 32 and 64 bits are instructions, which leave the lanes past an odd length alone.
; riffle llc -mcpu=x86-64-v3
; expect: vmaskmovps
; expect: vpmaskmovq
; expect: vpgatherdd
; expect: vgatherqps
; expect: vgatherdpd
; expect: vpgatherqq
; expect: vpgatherdd
; expect: vpmaskmovd
; expect: vpgatherqd
; reject: cmov
; riffle check
target triple = "x86_64-unknown-linux-gnu"

define <3 x float> @load(ptr dereferenceable(12) %p, <3 x i32> %test, <3 x float> %kept) {
  %m = icmp sgt <3 x i32> %test, zeroinitializer
  %r = call <3 x float> @llvm.masked.load.v3f32.p0(ptr %p, i32 1, <3 x i1> %m, <3 x float> %kept)
  ret <3 x float> %r
}

define void @store(ptr dereferenceable(64) %p, <8 x i64> %v, <8 x i1> %m) {
  call void @llvm.masked.store.v8i64.p0(<8 x i64> %v, ptr %p, i32 1, <8 x i1> %m)
  ret void
}

define <16 x i32> @words(ptr dereferenceable(128) %p, <16 x i32> %i, <16 x i1> %m, <16 x i32> %kept) {
  %near = and <16 x i32> %i, splat (i32 15)
  %at = getelementptr i32, ptr %p, <16 x i32> %near
  %r = call <16 x i32> @llvm.masked.gather.v16i32.v16p0(<16 x ptr> %at, i32 1, <16 x i1> %m, <16 x i32> %kept)
  ret <16 x i32> %r
}

define <8 x float> @wide_indices(ptr dereferenceable(128) %p, <8 x i64> %i, <8 x i1> %m, <8 x float> %kept) {
  %near = and <8 x i64> %i, splat (i64 15)
  %at = getelementptr float, ptr %p, <8 x i64> %near
  %r = call <8 x float> @llvm.masked.gather.v8f32.v8p0(<8 x ptr> %at, i32 1, <8 x i1> %m, <8 x float> %kept)
  ret <8 x float> %r
}

define <8 x double> @wide_lanes(ptr dereferenceable(128) %p, <8 x i32> %i, <8 x i1> %m, <8 x double> %kept) {
  %near = and <8 x i32> %i, splat (i32 15)
  %wide = sext <8 x i32> %near to <8 x i64>
  %at = getelementptr double, ptr %p, <8 x i64> %wide
  %r = call <8 x double> @llvm.masked.gather.v8f64.v8p0(<8 x ptr> %at, i32 1, <8 x i1> splat (i1 true), <8 x double> poison)
  ret <8 x double> %r
}

define <3 x i64> @odd_length(ptr dereferenceable(128) %p, <3 x i64> %i, <3 x i1> %m, <3 x i64> %kept) {
  %near = and <3 x i64> %i, splat (i64 15)
  %at = getelementptr i64, ptr %p, <3 x i64> %near
  %r = call <3 x i64> @llvm.masked.gather.v3i64.v3p0(<3 x ptr> %at, i32 1, <3 x i1> %m, <3 x i64> %kept)
  ret <3 x i64> %r
}

define <4 x i32> @byte_indices(ptr dereferenceable(128) %p, <4 x i8> %i, <4 x i1> %m, <4 x i32> %kept) {
  %near = and <4 x i8> %i, splat (i8 15)
  %wide = zext <4 x i8> %near to <4 x i64>
  %at = getelementptr i32, ptr %p, <4 x i64> %wide
  %r = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %at, i32 1, <4 x i1> %m, <4 x i32> zeroinitializer)
  ret <4 x i32> %r
}

define <4 x i32> @intrinsics(ptr dereferenceable(64) %p, <4 x i32> %m, <2 x i64> %i) {
  %v = call <4 x i32> @llvm.x86.avx2.maskload.d(ptr %p, <4 x i32> %m)
  %near = and <2 x i64> %i, splat (i64 7)
  %r = call <4 x i32> @llvm.x86.avx2.gather.q.d(<4 x i32> %v, ptr %p, <2 x i64> %near, <4 x i32> %m, i8 8)
  call void @llvm.x86.avx2.maskstore.d(ptr %p, <4 x i32> %v, <4 x i32> %m)
  ret <4 x i32> %r
}

declare <3 x float> @llvm.masked.load.v3f32.p0(ptr, i32, <3 x i1>, <3 x float>)
declare void @llvm.masked.store.v8i64.p0(<8 x i64>, ptr, i32, <8 x i1>)
declare <16 x i32> @llvm.masked.gather.v16i32.v16p0(<16 x ptr>, i32, <16 x i1>, <16 x i32>)
declare <8 x float> @llvm.masked.gather.v8f32.v8p0(<8 x ptr>, i32, <8 x i1>, <8 x float>)
declare <8 x double> @llvm.masked.gather.v8f64.v8p0(<8 x ptr>, i32, <8 x i1>, <8 x double>)
declare <3 x i64> @llvm.masked.gather.v3i64.v3p0(<3 x ptr>, i32, <3 x i1>, <3 x i64>)
declare <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr>, i32, <4 x i1>, <4 x i32>)
declare <4 x i32> @llvm.x86.avx2.maskload.d(ptr, <4 x i32>)
declare <4 x i32> @llvm.x86.avx2.gather.q.d(<4 x i32>, ptr, <2 x i64>, <4 x i32>, i8)
declare void @llvm.x86.avx2.maskstore.d(ptr, <4 x i32>, <4 x i32>)
