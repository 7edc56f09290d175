; Functions that need no copy, if registers and the order of instructions are chosen well.
; riffle llc -mcpu=neoverse-n1
; expect: select_in_place:
; expect: bif v0.16b
; expect: bit v1.16b
; expect: read_before_overwrite:
; expect: mla v0.4s
; expect: swap_channels:
; expect: ld3
; expect: st3
; expect: last_pointer:
; expect: sub x0
; reject: mov v
; reject: mov x
; riffle check

define [2 x <4 x i32>] @select_in_place(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c) {
  %low = icmp slt <4 x i32> %c, zeroinitializer
  %x = select <4 x i1> %low, <4 x i32> %a, <4 x i32> %c
  %y = select <4 x i1> %low, <4 x i32> %c, <4 x i32> %b
  %first = insertvalue [2 x <4 x i32>] poison, <4 x i32> %x, 0
  %both = insertvalue [2 x <4 x i32>] %first, <4 x i32> %y, 1
  ret [2 x <4 x i32>] %both
}

define <4 x i32> @read_before_overwrite(<4 x i32> %sum, <4 x i32> %a, <4 x i32> %b, ptr %old) {
  %product = mul <4 x i32> %a, %b
  %next = add <4 x i32> %sum, %product
  store <4 x i32> %sum, ptr %old
  ret <4 x i32> %next
}

define void @swap_channels(ptr %pixels) {
  %all = load <12 x i32>, ptr %pixels, align 4
  %r = shufflevector <12 x i32> %all, <12 x i32> poison, <4 x i32> <i32 0, i32 3, i32 6, i32 9>
  %g = shufflevector <12 x i32> %all, <12 x i32> poison, <4 x i32> <i32 1, i32 4, i32 7, i32 10>
  %b = shufflevector <12 x i32> %all, <12 x i32> poison, <4 x i32> <i32 2, i32 5, i32 8, i32 11>
  %x = mul <4 x i32> %b, %g
  %y = xor <4 x i32> %r, %b
  %z = sub <4 x i32> %r, %g
  %xy = shufflevector <4 x i32> %x, <4 x i32> %y, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %zz = shufflevector <4 x i32> %z, <4 x i32> poison, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 0, i32 1, i32 2, i32 3>
  %out = shufflevector <8 x i32> %xy, <8 x i32> %zz, <12 x i32> <i32 0, i32 4, i32 8, i32 1, i32 5, i32 9, i32 2, i32 6, i32 10, i32 3, i32 7, i32 11>
  store <12 x i32> %out, ptr %pixels, align 4
  ret void
}

define i64 @last_pointer(i64 %start) {
entry:
  br label %loop
loop:
  %at = phi i64 [ %start, %entry ], [ %next, %loop ]
  %next = add i64 %at, 3
  %low = and i64 %next, 7
  %more = icmp ne i64 %low, 0
  br i1 %more, label %loop, label %done
done:
  ret i64 %at
}
