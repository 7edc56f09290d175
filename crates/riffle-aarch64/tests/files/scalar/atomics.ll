; Each function stores a start value, updates it, and returns the old and the new value.
; riffle check -O0 --inputs 3 --cpu generic
; riffle check -O0 --inputs 3 --cpu neoverse-n1
; riffle llc -mcpu=neoverse-n1
; expect: swpab
; expect: ldaddlh
; expect: ldaddal
; expect: casal
; expect: ldapr
; expect: dmb ishld
; expect: ldar

@cell = internal global i128 0, align 16

define [2 x i8] @xchg_i8(i8 %start, i8 %x) {
  store atomic i8 %start, ptr @cell release, align 8
  %old = atomicrmw xchg ptr @cell, i8 %x acquire
  %new = load atomic i8, ptr @cell monotonic, align 8
  %first = insertvalue [2 x i8] poison, i8 %old, 0
  %both = insertvalue [2 x i8] %first, i8 %new, 1
  ret [2 x i8] %both
}

define [2 x i16] @add_i16(i16 %start, i16 %x) {
  store atomic i16 %start, ptr @cell release, align 8
  %old = atomicrmw add ptr @cell, i16 %x release
  %new = load atomic i16, ptr @cell monotonic, align 8
  %first = insertvalue [2 x i16] poison, i16 %old, 0
  %both = insertvalue [2 x i16] %first, i16 %new, 1
  ret [2 x i16] %both
}

define [2 x i32] @sub_i32(i32 %start, i32 %x) {
  store atomic i32 %start, ptr @cell release, align 8
  %old = atomicrmw sub ptr @cell, i32 %x seq_cst
  %new = load atomic i32, ptr @cell monotonic, align 8
  %first = insertvalue [2 x i32] poison, i32 %old, 0
  %both = insertvalue [2 x i32] %first, i32 %new, 1
  ret [2 x i32] %both
}

define [2 x i64] @and_i64(i64 %start, i64 %x) {
  store atomic i64 %start, ptr @cell monotonic, align 8
  %old = atomicrmw and ptr @cell, i64 %x monotonic
  %new = load atomic i64, ptr @cell monotonic, align 8
  %first = insertvalue [2 x i64] poison, i64 %old, 0
  %both = insertvalue [2 x i64] %first, i64 %new, 1
  ret [2 x i64] %both
}

define [2 x i8] @nand_i8(i8 %start, i8 %x) {
  store atomic i8 %start, ptr @cell release, align 8
  %old = atomicrmw nand ptr @cell, i8 %x acq_rel
  %new = load atomic i8, ptr @cell monotonic, align 8
  %first = insertvalue [2 x i8] poison, i8 %old, 0
  %both = insertvalue [2 x i8] %first, i8 %new, 1
  ret [2 x i8] %both
}

define [2 x i32] @or_i32(i32 %start, i32 %x) {
  store atomic i32 %start, ptr @cell release, align 8
  %old = atomicrmw or ptr @cell, i32 %x monotonic
  %new = load atomic i32, ptr @cell monotonic, align 8
  %first = insertvalue [2 x i32] poison, i32 %old, 0
  %both = insertvalue [2 x i32] %first, i32 %new, 1
  ret [2 x i32] %both
}

define [2 x i16] @xor_i16(i16 %start, i16 %x) {
  store atomic i16 %start, ptr @cell release, align 8
  %old = atomicrmw xor ptr @cell, i16 %x seq_cst
  %new = load atomic i16, ptr @cell monotonic, align 8
  %first = insertvalue [2 x i16] poison, i16 %old, 0
  %both = insertvalue [2 x i16] %first, i16 %new, 1
  ret [2 x i16] %both
}

define [2 x i8] @min_i8(i8 %start, i8 %x) {
  store atomic i8 %start, ptr @cell release, align 8
  %old = atomicrmw min ptr @cell, i8 %x monotonic
  %new = load atomic i8, ptr @cell monotonic, align 8
  %first = insertvalue [2 x i8] poison, i8 %old, 0
  %both = insertvalue [2 x i8] %first, i8 %new, 1
  ret [2 x i8] %both
}

define [2 x i16] @max_i16(i16 %start, i16 %x) {
  store atomic i16 %start, ptr @cell release, align 8
  %old = atomicrmw max ptr @cell, i16 %x acquire
  %new = load atomic i16, ptr @cell monotonic, align 8
  %first = insertvalue [2 x i16] poison, i16 %old, 0
  %both = insertvalue [2 x i16] %first, i16 %new, 1
  ret [2 x i16] %both
}

define [2 x i16] @umin_i16(i16 %start, i16 %x) {
  store atomic i16 %start, ptr @cell release, align 8
  %old = atomicrmw umin ptr @cell, i16 %x release
  %new = load atomic i16, ptr @cell monotonic, align 8
  %first = insertvalue [2 x i16] poison, i16 %old, 0
  %both = insertvalue [2 x i16] %first, i16 %new, 1
  ret [2 x i16] %both
}

define [2 x i8] @umax_i8(i8 %start, i8 %x) {
  store atomic i8 %start, ptr @cell release, align 8
  %old = atomicrmw umax ptr @cell, i8 %x seq_cst
  %new = load atomic i8, ptr @cell monotonic, align 8
  %first = insertvalue [2 x i8] poison, i8 %old, 0
  %both = insertvalue [2 x i8] %first, i8 %new, 1
  ret [2 x i8] %both
}

define [2 x i128] @add_i128(i128 %start, i128 %x) {
  store atomic i128 %start, ptr @cell release, align 16
  %old = atomicrmw add ptr @cell, i128 %x seq_cst
  %new = load atomic i128, ptr @cell monotonic, align 16
  %first = insertvalue [2 x i128] poison, i128 %old, 0
  %both = insertvalue [2 x i128] %first, i128 %new, 1
  ret [2 x i128] %both
}

define [2 x float] @fadd_float(float %start, float %x) {
  store atomic float %start, ptr @cell release, align 8
  %old = atomicrmw fadd ptr @cell, float %x seq_cst
  %new = load atomic float, ptr @cell monotonic, align 8
  %first = insertvalue [2 x float] poison, float %old, 0
  %both = insertvalue [2 x float] %first, float %new, 1
  ret [2 x float] %both
}

define i32 @exchange(i8 %start, i8 %expected) {
  %few = and i8 %start, -127
  %guess = or i8 %expected, -128
  %narrowed = and i8 %guess, -127
  store i8 %few, ptr @cell
  %outcome = cmpxchg ptr @cell, i8 %narrowed, i8 42 seq_cst acquire
  %succeeded = extractvalue { i8, i1 } %outcome, 1
  %seen = load atomic i8, ptr @cell acquire, align 1
  fence acquire
  %again = load atomic i8, ptr @cell seq_cst, align 1
  %sum = add i8 %seen, %again
  %wide = zext i8 %sum to i32
  %r = select i1 %succeeded, i32 %wide, i32 -1
  ret i32 %r
}
