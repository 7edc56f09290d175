; An atomic access of a vector keeps its ordering, and is not torn.
; riffle llc
; expect: acquired:
; expect: ldar
; expect: released:
; expect: stlr
; expect: pointers:
; expect: ldaxp
; expect: stlxp
; expect: half_sum:
; expect: fcvtl
; call: difference(bf16[1, 80], <2, 72.5>) -> void, %0 = [-1, 7.5]
; riffle check -O0

define <2 x i32> @acquired(ptr %p) {
  %v = load atomic <2 x i32>, ptr %p acquire, align 8
  ret <2 x i32> %v
}

define void @released(ptr %p, <4 x i8> %v) {
  store atomic <4 x i8> %v, ptr %p release, align 4
  ret void
}

define void @pointers(ptr %from, ptr %to) {
  %v = load atomic <2 x ptr>, ptr %from seq_cst, align 16
  store atomic <2 x ptr> %v, ptr %to seq_cst, align 16
  ret void
}

define <2 x half> @half_sum(ptr %p, <2 x half> %v) {
  %old = atomicrmw fadd ptr %p, <2 x half> %v seq_cst
  ret <2 x half> %old
}

define void @difference(ptr %p, <2 x bfloat> %v) {
  %old = atomicrmw fsub ptr %p, <2 x bfloat> %v seq_cst
  ret void
}
