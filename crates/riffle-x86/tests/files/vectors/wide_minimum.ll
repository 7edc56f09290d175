; The minimum of 64-bit lanes stays among the integer instructions.
; riffle llc -mcpu=x86-64-v3
; expect: vpcmpgtq
; expect: vpblendvb
; reject: vblendvpd
; call: least([1, -1, 4294967296, 255], [2, -256, 4294967295, 256]) -> void, %0 = [1, -256, 4294967295, 255]

target triple = "x86_64-unknown-linux-gnu"

define void @least(ptr %a, ptr %b) {
  %x = load <4 x i64>, ptr %a, align 8
  %y = load <4 x i64>, ptr %b, align 8
  %least = call <4 x i64> @llvm.smin.v4i64(<4 x i64> %x, <4 x i64> %y)
  store <4 x i64> %least, ptr %a, align 8
  ret void
}

declare <4 x i64> @llvm.smin.v4i64(<4 x i64>, <4 x i64>)
