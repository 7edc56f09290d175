; Loads and stores with their shuffles become ldN and stN, and never when they must stay whole.
; riffle opt -passes=interleaved-access -S
; expect: @three_fields(
; expect: @llvm.aarch64.neon.ld3.v4i32.p0(
; expect: @pointers(
; expect: @llvm.aarch64.neon.ld2.v2p0.p0(
; expect: @behind_arithmetic(
; expect: @llvm.aarch64.neon.ld2.v4i32.p0(
; expect: @six_fields(
; expect: @llvm.aarch64.neon.ld3.v4i16.p0(
; expect: @two_steps(
; expect: @llvm.aarch64.neon.st4.v2i32.p0(
; expect: @volatile(
; expect: load volatile <8 x i32>
; expect: store volatile <8 x i32>
; expect: @short_last_record(
; expect: load <7 x i32>
; riffle llc -mcpu=neoverse-n1
; expect: two_steps:
; expect: st4
; expect: extended_fields:
; expect: sshr
; reject: sshll
; riffle llc -mcpu=neoverse-v2
; reject: st4
; riffle check -O0

define <4 x i32> @three_fields(ptr %p) {
  %all = load <12 x i32>, ptr %p, align 4
  %x = shufflevector <12 x i32> %all, <12 x i32> poison, <4 x i32> <i32 0, i32 3, i32 6, i32 9>
  %z = shufflevector <12 x i32> %all, <12 x i32> poison, <4 x i32> <i32 poison, i32 5, i32 8, i32 11>
  %r = sub <4 x i32> %x, %z
  ret <4 x i32> %r
}

define <2 x i64> @pointers(ptr %p) {
  %all = load <4 x ptr>, ptr %p, align 8
  %odd = shufflevector <4 x ptr> %all, <4 x ptr> poison, <2 x i32> <i32 1, i32 3>
  %r = ptrtoint <2 x ptr> %odd to <2 x i64>
  ret <2 x i64> %r
}

define <4 x i32> @behind_arithmetic(ptr %p) {
  %bytes = load <32 x i8>, ptr %p, align 1
  %all = bitcast <32 x i8> %bytes to <8 x i32>
  %more = add <8 x i32> %all, <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8>
  %even = shufflevector <8 x i32> %more, <8 x i32> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %odd = shufflevector <8 x i32> %more, <8 x i32> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %r = mul <4 x i32> %even, %odd
  ret <4 x i32> %r
}

define <2 x i16> @six_fields(ptr %p) {
  %all = load <12 x i16>, ptr %p, align 2
  %a = shufflevector <12 x i16> %all, <12 x i16> poison, <2 x i32> <i32 2, i32 8>
  %b = shufflevector <12 x i16> %all, <12 x i16> poison, <2 x i32> <i32 5, i32 11>
  %r = sub <2 x i16> %a, %b
  ret <2 x i16> %r
}

define void @two_steps(ptr %p, <2 x i32> %a, <2 x i32> %b, <2 x i32> %c, <2 x i32> %d) {
  %ac = shufflevector <2 x i32> %a, <2 x i32> %c, <4 x i32> <i32 0, i32 2, i32 1, i32 3>
  %bd = shufflevector <2 x i32> %b, <2 x i32> %d, <4 x i32> <i32 0, i32 2, i32 1, i32 3>
  %all = shufflevector <4 x i32> %ac, <4 x i32> %bd, <8 x i32> <i32 0, i32 4, i32 1, i32 5, i32 2, i32 6, i32 3, i32 7>
  store <8 x i32> %all, ptr %p, align 4
  ret void
}

define void @volatile(ptr %p) {
  %all = load volatile <8 x i32>, ptr %p, align 4
  %even = shufflevector <8 x i32> %all, <8 x i32> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  %odd = shufflevector <8 x i32> %all, <8 x i32> poison, <4 x i32> <i32 1, i32 3, i32 5, i32 7>
  %swapped = shufflevector <4 x i32> %odd, <4 x i32> %even, <8 x i32> <i32 0, i32 4, i32 1, i32 5, i32 2, i32 6, i32 3, i32 7>
  store volatile <8 x i32> %swapped, ptr %p, align 4
  ret void
}

define <4 x i32> @short_last_record(ptr %p) {
  %all = load <7 x i32>, ptr %p, align 4
  %even = shufflevector <7 x i32> %all, <7 x i32> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
  ret <4 x i32> %even
}

define <4 x i32> @extended_fields(ptr %p) {
  %all = load <16 x i8>, ptr %p, align 1
  %last = shufflevector <16 x i8> %all, <16 x i8> poison, <4 x i32> <i32 3, i32 7, i32 11, i32 15>
  %r = sext <4 x i8> %last to <4 x i32>
  ret <4 x i32> %r
}
