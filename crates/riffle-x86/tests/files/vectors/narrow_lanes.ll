; Means, high products and guarded operations are one instruction each.
; riffle llc -mcpu=x86-64-v3
; expect: vpavgb
; expect: vpmulhrsw
; expect: vpmulhw
; expect: vpsubusb
; expect: vpsllvd
; reject: vpunpck
; reject: vpmov
; reject: vpcmp
; riffle check
target triple = "x86_64-unknown-linux-gnu"

define <32 x i8> @mean(<32 x i8> %a, <32 x i8> %b) {
  %x = zext <32 x i8> %a to <32 x i32>
  %y = zext <32 x i8> %b to <32 x i32>
  %s = add <32 x i32> %x, %y
  %t = add <32 x i32> %s, splat (i32 1)
  %h = lshr <32 x i32> %t, splat (i32 1)
  %r = trunc <32 x i32> %h to <32 x i8>
  ret <32 x i8> %r
}

define <16 x i16> @rounded(<16 x i16> %a, <16 x i16> %b) {
  %x = sext <16 x i16> %a to <16 x i32>
  %y = sext <16 x i16> %b to <16 x i32>
  %p = mul <16 x i32> %x, %y
  %s = add <16 x i32> %p, splat (i32 16384)
  %h = ashr <16 x i32> %s, splat (i32 15)
  %r = trunc <16 x i32> %h to <16 x i16>
  ret <16 x i16> %r
}

define <16 x i16> @high(<16 x i16> %a, <16 x i16> %b) {
  %x = sext <16 x i16> %a to <16 x i32>
  %y = sext <16 x i16> %b to <16 x i32>
  %p = mul <16 x i32> %x, %y
  %h = lshr <16 x i32> %p, splat (i32 16)
  %r = trunc <16 x i32> %h to <16 x i16>
  ret <16 x i16> %r
}

define <32 x i8> @excess(<32 x i8> %a) {
  %m = icmp ugt <32 x i8> %a, splat (i8 99)
  %d = add <32 x i8> %a, splat (i8 -100)
  %r = select <32 x i1> %m, <32 x i8> %d, <32 x i8> zeroinitializer
  ret <32 x i8> %r
}

define <8 x i32> @guarded(<8 x i32> %a, <8 x i32> %n) {
  %m = icmp ult <8 x i32> %n, splat (i32 32)
  %s = shl <8 x i32> %a, %n
  %r = select <8 x i1> %m, <8 x i32> %s, <8 x i32> zeroinitializer
  ret <8 x i32> %r
}
