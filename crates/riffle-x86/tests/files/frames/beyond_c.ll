; Signatures that the convention leaves open, which clang's code calls here as LLVM sees them.
; call: three_quads(1.5, -2) -> {1.5, -2, 1.5}
; call: named_ymm(<1, 2, 3, 4, 5, 6, 7, 8>, 10) -> <11, 2, 3, 4, 5, 6, 7, 8>
; call: after_one_half(0, 0, 0, 0, 0, 0, 0, 0, <1>, 2.5) -> 2.5
; call: beside_poison(2, -1) -> 2
; riffle llc -mcpu=x86-64-v3
; expect: needs_more_alignment:
; expect: callq takes_ymm

define { fp128, fp128, fp128 } @three_quads(fp128 %a, fp128 %b) {
  %first = insertvalue { fp128, fp128, fp128 } poison, fp128 %a, 0
  %second = insertvalue { fp128, fp128, fp128 } %first, fp128 %b, 1
  %all = insertvalue { fp128, fp128, fp128 } %second, fp128 %a, 2
  ret { fp128, fp128, fp128 } %all
}

define <8 x i32> @named_ymm(<8 x i32> %v, i32 %x, ...) {
  %term = insertelement <8 x i32> zeroinitializer, i32 %x, i32 0
  %sum = add <8 x i32> %v, %term
  ret <8 x i32> %sum
}

define double @after_one_half(float %a, float %b, float %c, float %d, float %e, float %f, float %g, float %h,
                              <1 x half> %first, double %second) {
  ret double %second
}

; The result is packed in memory, where the poison lane must leave its neighbour's top bit alone.
define internal <4 x i65> @packed(i65 %x, i64 %a, i64 %b, i64 %c) noinline optnone {
  %v = insertelement <4 x i65> poison, i65 %x, i32 0
  ret <4 x i65> %v
}

define i65 @beside_poison(i65 %x, i64 %junk) {
  %even = and i64 %junk, -2
  %v = call <4 x i65> @packed(i65 %x, i64 %junk, i64 %even, i64 %junk)
  %lane = extractelement <4 x i65> %v, i32 0
  ret i65 %lane
}

declare void @takes_ymm(<8 x i32>, ...)

; Its own arguments on the stack leave room for the callee's, but only at a multiple of 16 bytes.
define void @needs_more_alignment(<8 x i32> %v, [10 x i64] %words) {
  tail call void (<8 x i32>, ...) @takes_ymm(<8 x i32> %v)
  ret void
}
