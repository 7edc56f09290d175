; Two products of a sum take one multiply, unless the sum of products of bytes could saturate.
; riffle llc -mcpu=x86-64-v3
; expect: words:
; expect: vpmaddwd
; expect: bytes:
; expect: vpmaddubsw
; expect: too_large:
; expect: vpmullw
; reject: vpmulld
; riffle check
target triple = "x86_64-unknown-linux-gnu"

define <16 x i32> @words(<16 x i16> %a, <16 x i16> %b, <16 x i16> %c) {
  %x = sext <16 x i16> %a to <16 x i32>
  %y = sext <16 x i16> %b to <16 x i32>
  %z = sext <16 x i16> %c to <16 x i32>
  %p = mul <16 x i32> %x, %z
  %q = mul <16 x i32> %y, splat (i32 -32767)
  %r = sub <16 x i32> %p, %q
  ret <16 x i32> %r
}

define <32 x i16> @bytes(<32 x i8> %a, <32 x i8> %b) {
  %x = zext <32 x i8> %a to <32 x i16>
  %y = zext <32 x i8> %b to <32 x i16>
  %p = mul <32 x i16> %x, splat (i16 77)
  %q = mul <32 x i16> %y, splat (i16 51)
  %r = add <32 x i16> %p, %q
  ret <32 x i16> %r
}

define <32 x i16> @too_large(<32 x i8> %a, <32 x i8> %b) {
  %x = zext <32 x i8> %a to <32 x i16>
  %y = zext <32 x i8> %b to <32 x i16>
  %p = mul <32 x i16> %x, splat (i16 77)
  %q = mul <32 x i16> %y, splat (i16 52)
  %r = add <32 x i16> %p, %q
  ret <32 x i16> %r
}
