; Large, aligned, probed and dynamic frames, each holding values across a call that takes arguments on the stack.
; call: large(5) -> 60
; call: aligned(5) -> 55
; call: dynamic(5, 100) -> 55
; call: dynamic(5, 70000) -> 55
; call: guarded(5, 40) -> 55

define i64 @tenth([8 x i64] %registers, ptr %ninth, i64 %tenth) noinline {
  %stored = load volatile i64, ptr %ninth
  %sum = add i64 %stored, %tenth
  ret i64 %sum
}

define i64 @large(i64 %x) "probe-stack"="inline-asm" {
  %low = alloca [70001 x i8], align 8
  %high = alloca [900000 x i8], align 8
  %far = getelementptr i8, ptr %high, i64 899992
  %odd = getelementptr i8, ptr %low, i64 69991
  store volatile i64 %x, ptr %far
  store volatile i64 %x, ptr %odd, align 1
  %sum = call i64 @tenth([8 x i64] zeroinitializer, ptr %far, i64 50)
  %kept = load volatile i64, ptr %odd, align 1
  %total = add i64 %sum, %kept
  ret i64 %total
}

define i64 @aligned(i64 %x) {
  %slot = alloca [8 x i8], align 256
  store volatile i64 %x, ptr %slot
  %sum = call i64 @tenth([8 x i64] zeroinitializer, ptr %slot, i64 50)
  %excess = call i64 @low_byte(ptr %slot)
  %total = add i64 %sum, %excess
  ret i64 %total
}

define i64 @low_byte(ptr %pointer) noinline {
  %address = ptrtoint ptr %pointer to i64
  %low = and i64 %address, 255
  ret i64 %low
}

define i64 @dynamic(i64 %x, i64 %bytes) "probe-stack"="inline-asm" {
  %fixed = alloca i64
  store volatile i64 50, ptr %fixed
  %block = alloca i8, i64 %bytes, align 256
  store volatile i64 %x, ptr %block
  %fifty = load volatile i64, ptr %fixed
  %sum = call i64 @tenth([8 x i64] zeroinitializer, ptr %block, i64 %fifty)
  %excess = call i64 @low_byte(ptr %block)
  %total = add i64 %sum, %excess
  ret i64 %total
}

define i64 @guarded(i64 %x, i64 %bytes) sspreq {
  %block = alloca i8, i64 %bytes, align 8
  store volatile i64 %x, ptr %block
  %sum = call i64 @tenth([8 x i64] zeroinitializer, ptr %block, i64 50)
  ret i64 %sum
}
