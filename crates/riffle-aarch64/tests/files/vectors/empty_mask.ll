; Under an empty mask the pointer is never used, and may be poison.
; riffle check
; call: nothing([1], 0) -> <7, 7, 7, 7, 7, 7, 7, 7>
define <8 x i8> @nothing(ptr %p, i8 %bits) {
  %mask = bitcast i8 %bits to <8 x i1>
  %beyond = getelementptr inbounds i8, ptr %p, i64 32
  %v = call <8 x i8> @llvm.masked.load.v8i8.p0(ptr align 1 %beyond, <8 x i1> %mask, <8 x i8> splat (i8 7))
  ret <8 x i8> %v
}
