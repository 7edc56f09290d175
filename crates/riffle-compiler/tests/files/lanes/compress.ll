; The intrinsics that pack and unpack the lanes of a mask.
; call: compress([1, -2, -3, 4, -5, 6, 7, -8]) -> void, %0 = [1, 4, 6, 7, 9, 9, 9, 9]
; call: compress([-1, -2, -3, -4, -5, -6, -7, 8]) -> void, %0 = [8, 9, 9, 9, 9, 9, 9, 9]
; call: store_positive(i32[0, 0, 0], [-1, 2, -3, 4, -5]) -> void, %0 = [2, 4, 0]
; call: fill_zeros([0, 5, 0, 6], i64[7, 8]) -> void, %0 = [7, 5, 8, 6]
; riffle check
define void @compress(ptr %p) {
  %v = load <8 x i16>, ptr %p, align 2
  %m = icmp sgt <8 x i16> %v, zeroinitializer
  %r = call <8 x i16> @llvm.experimental.vector.compress.v8i16(<8 x i16> %v, <8 x i1> %m, <8 x i16> splat (i16 9))
  store <8 x i16> %r, ptr %p, align 2
  ret void
}

define void @store_positive(ptr %out, ptr %in) {
  %v = load <5 x i32>, ptr %in, align 4
  %m = icmp sgt <5 x i32> %v, zeroinitializer
  call void @llvm.masked.compressstore.v5i32(<5 x i32> %v, ptr %out, <5 x i1> %m)
  ret void
}

define void @fill_zeros(ptr %p, ptr %in) {
  %v = load <4 x i64>, ptr %p, align 8
  %m = icmp eq <4 x i64> %v, zeroinitializer
  %r = call <4 x i64> @llvm.masked.expandload.v4i64(ptr %in, <4 x i1> %m, <4 x i64> %v)
  store <4 x i64> %r, ptr %p, align 8
  ret void
}
