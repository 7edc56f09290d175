; What the IR leaves to the compiler or to the system is no fault.
; riffle check --inputs 100

@table = global [64 x i32] zeroinitializer, align 4
@hook = global ptr @past_the_end

define ptr @past_the_end(i8 %unused) {
  ret ptr getelementptr (i32, ptr @table, i64 64)
}

define void @unaligned_address(ptr %record) {
  store i8 1, ptr %record
  %field = getelementptr i8, ptr %record, i64 1
  store ptr @table, ptr %field, align 1
  ret void
}

define i64 @low_bits_of_an_address() {
  %bytes = alloca [3 x i8], align 1
  %address = ptrtoint ptr %bytes to i64
  %low = and i64 %address, 63
  ret i64 %low
}

define half @signalling_nan(half %a, half %b) {
  %most = call half @llvm.maxnum(half %a, half %b)
  ret half %most
}

define bfloat @atomic_signalling_nan(ptr %p, bfloat %x) {
  %old = atomicrmw fmax ptr %p, bfloat %x seq_cst
  ret bfloat %old
}

; Dropping the negations changes the sign of a NaN, which shows only if its payload is small.
define i1 @bits_of_a_nan(float %x) {
  %negated = fneg float %x
  %sum = call float @llvm.fmuladd(float %negated, float %negated, float %x)
  %bits = bitcast float %sum to i32
  %top = lshr i32 %bits, 20
  %is_negative_and_small = icmp eq i32 %top, 4092
  ret i1 %is_negative_and_small
}
