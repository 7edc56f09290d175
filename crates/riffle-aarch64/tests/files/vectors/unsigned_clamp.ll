; An unsigned minimum takes a negative difference to its bound, which signed saturation would not.
; riffle check --passes vector-combine
; riffle compile --emit asm
; expect: uqxtn
; expect: umin
; call: clamped(<-128, -77, -1, 0, 3, 83, 127, -2>) -> <127, 76, 0, 127, 127, 127, 127, 1>

define <8 x i8> @clamped(<8 x i8> %bytes) {
  %wide = sext <8 x i8> %bytes to <8 x i16>
  %difference = sub <8 x i16> splat (i16 -1), %wide
  %least = call <8 x i16> @llvm.umin.v8i16(<8 x i16> %difference, <8 x i16> splat (i16 127))
  %narrow = trunc <8 x i16> %least to <8 x i8>
  ret <8 x i8> %narrow
}
