; The intrinsics that the parser turns into other operations.
; riffle opt -S
; call: splices(<1, 2, 3, 4>, <5, 6, 7, 8>) -> {<4, 5, 6, 7>, <2, 3, 4, 5>}
; call: interleave3(<1, 2>, <3, 4>, <5, 6>) -> <1, 3, 5, 2, 4, 6>
; call: deinterleave(<1, 2, 3, 4>) -> {<1, 3>, <2, 4>}
; call: parts(<1, 2, 3, 4>) -> <4, 3, 4, 3>
; call: active(254, 255) -> <1, 0, 0, 0>
; call: active(1, 4) -> <1, 1, 1, 0>
; call: relative(i32[0, 8, 0], 4) -> %0+8
; call: masked([1, 2, 3], <true, false, true, false>) -> <1, 9, 3, 9>
; call: strict(1.5, 2) -> true

define { <4 x i32>, <4 x i32> } @splices(<4 x i32> %a, <4 x i32> %b) {
  %right = call <4 x i32> @llvm.vector.splice.right.v4i32(<4 x i32> %a, <4 x i32> %b, i32 1)
  %left = call <4 x i32> @llvm.experimental.vector.splice.v4i32(<4 x i32> %a, <4 x i32> %b, i32 1)
  %one = insertvalue { <4 x i32>, <4 x i32> } poison, <4 x i32> %right, 0
  %both = insertvalue { <4 x i32>, <4 x i32> } %one, <4 x i32> %left, 1
  ret { <4 x i32>, <4 x i32> } %both
}

define <6 x i32> @interleave3(<2 x i32> %a, <2 x i32> %b, <2 x i32> %c) {
  %r = call <6 x i32> @llvm.vector.interleave3.v6i32(<2 x i32> %a, <2 x i32> %b, <2 x i32> %c)
  ret <6 x i32> %r
}

define { <2 x i32>, <2 x i32> } @deinterleave(<4 x i32> %v) {
  %r = call { <2 x i32>, <2 x i32> } @llvm.vector.deinterleave2.v4i32(<4 x i32> %v)
  ret { <2 x i32>, <2 x i32> } %r
}

define <4 x i32> @parts(<4 x i32> %v) {
  %back = call <4 x i32> @llvm.vector.reverse.v4i32(<4 x i32> %v)
  %low = call <2 x i32> @llvm.vector.extract.v2i32.v4i32(<4 x i32> %back, i64 0)
  %r = call <4 x i32> @llvm.vector.insert.v4i32.v2i32(<4 x i32> %back, <2 x i32> %low, i64 2)
  ret <4 x i32> %r
}

define <4 x i1> @active(i8 %base, i8 %limit) {
  %r = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i8(i8 %base, i8 %limit)
  ret <4 x i1> %r
}

define ptr @relative(ptr %table, i32 %offset) {
  %r = call ptr @llvm.load.relative.i32(ptr %table, i32 %offset)
  ret ptr %r
}

define <4 x i32> @masked(ptr %p, <4 x i1> %mask) {
  %r = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %p, <4 x i1> %mask, <4 x i32> splat (i32 9))
  ret <4 x i32> %r
}

define i1 @strict(float %a, float %b) strictfp {
  %sum = call float @llvm.experimental.constrained.fadd.f32(float %a, float %b, metadata !"round.dynamic", metadata !"fpexcept.strict")
  %r = call i1 @llvm.experimental.constrained.fcmps.f32(float %sum, float 3.0, metadata !"ogt", metadata !"fpexcept.strict")
  ret i1 %r
}
