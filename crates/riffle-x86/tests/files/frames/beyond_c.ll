; Signatures that the convention leaves open, which clang's code calls here as LLVM sees them.
; call: three_quads(1.5, -2) -> {1.5, -2, 1.5}
; call: named_ymm(<1, 2, 3, 4, 5, 6, 7, 8>, 10) -> <11, 2, 3, 4, 5, 6, 7, 8>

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
