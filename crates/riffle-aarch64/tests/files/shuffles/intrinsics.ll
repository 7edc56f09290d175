; The intrinsics that take consecutive registers, one value twice in a tuple included.
; only: aarch64
; riffle check -O0
; riffle compile --emit asm
; expect: ld3
; expect: st4
; expect: ld4r
; expect: ld2
; expect: st2
; expect: tbl
; expect: tbx

define void @split(ptr %p, ptr %out) {
  %all = call { <8 x i16>, <8 x i16>, <8 x i16> } @llvm.aarch64.neon.ld3.v8i16.p0(ptr %p)
  %v0 = extractvalue { <8 x i16>, <8 x i16>, <8 x i16> } %all, 0
  %v1 = extractvalue { <8 x i16>, <8 x i16>, <8 x i16> } %all, 1
  %v2 = extractvalue { <8 x i16>, <8 x i16>, <8 x i16> } %all, 2
  call void @llvm.aarch64.neon.st1x3.v8i16.p0(<8 x i16> %v2, <8 x i16> %v1, <8 x i16> %v0, ptr %out)
  ret void
}

define void @merge(ptr %p, ptr %out) {
  %all = call { <2 x i32>, <2 x i32>, <2 x i32>, <2 x i32> } @llvm.aarch64.neon.ld1x4.v2i32.p0(ptr %p)
  %v0 = extractvalue { <2 x i32>, <2 x i32>, <2 x i32>, <2 x i32> } %all, 0
  %v1 = extractvalue { <2 x i32>, <2 x i32>, <2 x i32>, <2 x i32> } %all, 1
  %v2 = extractvalue { <2 x i32>, <2 x i32>, <2 x i32>, <2 x i32> } %all, 2
  %v3 = extractvalue { <2 x i32>, <2 x i32>, <2 x i32>, <2 x i32> } %all, 3
  call void @llvm.aarch64.neon.st4.v2i32.p0(<2 x i32> %v3, <2 x i32> %v2, <2 x i32> %v1, <2 x i32> %v0, ptr %out)
  ret void
}

define void @one_lane_each(ptr %p, ptr %out) {
  %all = call { <1 x i64>, <1 x i64> } @llvm.aarch64.neon.ld2.v1i64.p0(ptr %p)
  %v0 = extractvalue { <1 x i64>, <1 x i64> } %all, 0
  %v1 = extractvalue { <1 x i64>, <1 x i64> } %all, 1
  call void @llvm.aarch64.neon.st2.v1i64.p0(<1 x i64> %v1, <1 x i64> %v0, ptr %out)
  ret void
}

define void @replicate(ptr %p, ptr %out) {
  %all = call { <16 x i8>, <16 x i8>, <16 x i8>, <16 x i8> } @llvm.aarch64.neon.ld4r.v16i8.p0(ptr %p)
  %v0 = extractvalue { <16 x i8>, <16 x i8>, <16 x i8>, <16 x i8> } %all, 0
  %v1 = extractvalue { <16 x i8>, <16 x i8>, <16 x i8>, <16 x i8> } %all, 1
  %v2 = extractvalue { <16 x i8>, <16 x i8>, <16 x i8>, <16 x i8> } %all, 2
  %v3 = extractvalue { <16 x i8>, <16 x i8>, <16 x i8>, <16 x i8> } %all, 3
  call void @llvm.aarch64.neon.st4lane.v16i8.p0(<16 x i8> %v3, <16 x i8> %v2, <16 x i8> %v1, <16 x i8> %v0, i64 13, ptr %out)
  ret void
}

define void @lane(ptr %p, ptr %out, <4 x i16> %x) {
  %all = call { <4 x i16>, <4 x i16> } @llvm.aarch64.neon.ld2lane.v4i16.p0(<4 x i16> %x, <4 x i16> %x, i64 3, ptr %p)
  %v0 = extractvalue { <4 x i16>, <4 x i16> } %all, 0
  %v1 = extractvalue { <4 x i16>, <4 x i16> } %all, 1
  call void @llvm.aarch64.neon.st2.v4i16.p0(<4 x i16> %v1, <4 x i16> %v0, ptr %out)
  ret void
}

define <16 x i8> @tables(<16 x i8> %a, <16 x i8> %b, <16 x i8> %any) {
  %i = and <16 x i8> %any, splat (i8 63)
  %t = call <16 x i8> @llvm.aarch64.neon.tbl3.v16i8(<16 x i8> %b, <16 x i8> %a, <16 x i8> %b, <16 x i8> %i)
  %r = call <16 x i8> @llvm.aarch64.neon.tbx2.v16i8(<16 x i8> %t, <16 x i8> %a, <16 x i8> %t, <16 x i8> %i)
  ret <16 x i8> %r
}

define <8 x i8> @constant_indices(<16 x i8> %a, <16 x i8> %b) {
  %t = call <8 x i8> @llvm.aarch64.neon.tbl1.v8i8(<16 x i8> %a, <8 x i8> <i8 1, i8 16, i8 3, i8 -1, i8 5, i8 99, i8 15, i8 17>)
  %r = call <8 x i8> @llvm.aarch64.neon.tbx2.v8i8(<8 x i8> %t, <16 x i8> %b, <16 x i8> %a, <8 x i8> <i8 32, i8 -1, i8 31, i8 40, i8 0, i8 16, i8 64, i8 7>)
  ret <8 x i8> %r
}
