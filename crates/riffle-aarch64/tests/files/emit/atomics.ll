; The loops of exclusive accesses that stand for atomics on a core without LSE.
; riffle check --cpu generic
; riffle compile --emit asm
; expect: ldxrb
; expect: stxrb
; expect: ldaxrb
; expect: stlxrb
; expect: ldxrh

define i64 @modify_i8(ptr %p, i64 %wide) {
  %v = trunc i64 %wide to i8
  %p0 = getelementptr i8, ptr %p, i64 0
  %xchg = atomicrmw xchg ptr %p0, i8 %v monotonic
  %s0 = add i8 %xchg, 0
  %p1 = getelementptr i8, ptr %p, i64 1
  %add = atomicrmw add ptr %p1, i8 %v acquire
  %s1 = add i8 %add, %s0
  %p2 = getelementptr i8, ptr %p, i64 2
  %sub = atomicrmw sub ptr %p2, i8 %v release
  %s2 = add i8 %sub, %s1
  %p3 = getelementptr i8, ptr %p, i64 3
  %and = atomicrmw and ptr %p3, i8 %v acq_rel
  %s3 = add i8 %and, %s2
  %p4 = getelementptr i8, ptr %p, i64 4
  %nand = atomicrmw nand ptr %p4, i8 %v seq_cst
  %s4 = add i8 %nand, %s3
  %p5 = getelementptr i8, ptr %p, i64 5
  %or = atomicrmw or ptr %p5, i8 %v monotonic
  %s5 = add i8 %or, %s4
  %p6 = getelementptr i8, ptr %p, i64 6
  %xor = atomicrmw xor ptr %p6, i8 %v acquire
  %s6 = add i8 %xor, %s5
  %p7 = getelementptr i8, ptr %p, i64 7
  %max = atomicrmw max ptr %p7, i8 %v release
  %s7 = add i8 %max, %s6
  %p8 = getelementptr i8, ptr %p, i64 8
  %min = atomicrmw min ptr %p8, i8 %v acq_rel
  %s8 = add i8 %min, %s7
  %p9 = getelementptr i8, ptr %p, i64 9
  %umax = atomicrmw umax ptr %p9, i8 %v seq_cst
  %s9 = add i8 %umax, %s8
  %p10 = getelementptr i8, ptr %p, i64 10
  %umin = atomicrmw umin ptr %p10, i8 %v monotonic
  %s10 = add i8 %umin, %s9
  %r = zext i8 %s10 to i64
  ret i64 %r
}

define i64 @modify_i16(ptr %p, i64 %wide) {
  %v = trunc i64 %wide to i16
  %p0 = getelementptr i16, ptr %p, i64 0
  %max = atomicrmw max ptr %p0, i16 %v release
  %s0 = add i16 %max, 0
  %p1 = getelementptr i16, ptr %p, i64 1
  %min = atomicrmw min ptr %p1, i16 %v acq_rel
  %s1 = add i16 %min, %s0
  %p2 = getelementptr i16, ptr %p, i64 2
  %umax = atomicrmw umax ptr %p2, i16 %v seq_cst
  %s2 = add i16 %umax, %s1
  %p3 = getelementptr i16, ptr %p, i64 3
  %umin = atomicrmw umin ptr %p3, i16 %v monotonic
  %s3 = add i16 %umin, %s2
  %r = zext i16 %s3 to i64
  ret i64 %r
}

define i64 @modify_i64(ptr %p, i64 %v) {
  %p0 = getelementptr i64, ptr %p, i64 0
  %xchg = atomicrmw xchg ptr %p0, i64 %v monotonic
  %s0 = add i64 %xchg, 0
  %p1 = getelementptr i64, ptr %p, i64 1
  %add = atomicrmw add ptr %p1, i64 %v acquire
  %s1 = add i64 %add, %s0
  %p2 = getelementptr i64, ptr %p, i64 2
  %sub = atomicrmw sub ptr %p2, i64 %v release
  %s2 = add i64 %sub, %s1
  %p3 = getelementptr i64, ptr %p, i64 3
  %and = atomicrmw and ptr %p3, i64 %v acq_rel
  %s3 = add i64 %and, %s2
  %p4 = getelementptr i64, ptr %p, i64 4
  %nand = atomicrmw nand ptr %p4, i64 %v seq_cst
  %s4 = add i64 %nand, %s3
  %p5 = getelementptr i64, ptr %p, i64 5
  %or = atomicrmw or ptr %p5, i64 %v monotonic
  %s5 = add i64 %or, %s4
  %p6 = getelementptr i64, ptr %p, i64 6
  %xor = atomicrmw xor ptr %p6, i64 %v acquire
  %s6 = add i64 %xor, %s5
  %p7 = getelementptr i64, ptr %p, i64 7
  %max = atomicrmw max ptr %p7, i64 %v release
  %s7 = add i64 %max, %s6
  %p8 = getelementptr i64, ptr %p, i64 8
  %min = atomicrmw min ptr %p8, i64 %v acq_rel
  %s8 = add i64 %min, %s7
  %p9 = getelementptr i64, ptr %p, i64 9
  %umax = atomicrmw umax ptr %p9, i64 %v seq_cst
  %s9 = add i64 %umax, %s8
  %p10 = getelementptr i64, ptr %p, i64 10
  %umin = atomicrmw umin ptr %p10, i64 %v monotonic
  %s10 = add i64 %umin, %s9
  ret i64 %s10
}

define i1 @exchange_i8(ptr align 16 %p, i8 %new, i1 %differs) {
  %old = load i8, ptr %p
  %change = zext i1 %differs to i8
  %top = shl i8 %change, 7
  %expected = xor i8 %old, %top
  %pair = cmpxchg ptr %p, i8 %expected, i8 %new seq_cst acquire, align 1
  %done = extractvalue { i8, i1 } %pair, 1
  ret i1 %done
}

define i1 @exchange_i32(ptr align 16 %p, i32 %new, i1 %differs) {
  %old = load i32, ptr %p
  %change = zext i1 %differs to i32
  %top = shl i32 %change, 31
  %expected = xor i32 %old, %top
  %pair = cmpxchg ptr %p, i32 %expected, i32 %new seq_cst acquire, align 4
  %done = extractvalue { i32, i1 } %pair, 1
  ret i1 %done
}

define i1 @exchange_i128(ptr align 16 %p, i128 %new, i1 %differs) {
  %old = load i128, ptr %p
  %change = zext i1 %differs to i128
  %top = shl i128 %change, 127
  %expected = xor i128 %old, %top
  %pair = cmpxchg ptr %p, i128 %expected, i128 %new seq_cst acquire, align 16
  %done = extractvalue { i128, i1 } %pair, 1
  ret i1 %done
}
