; Neighbouring accesses beyond an offset's reach share one base, until a call or a constant takes its register.
; riffle llc -mcpu=neoverse-n1
; expect: far:
; expect: add x16, sp
; expect: [x16]
; expect: [x16, #8]
; expect: bl fill
; expect: add x16, sp
; call: far(1.5) -> 10.5

target triple = "aarch64-unknown-linux-gnu"

define void @fill(ptr %row, float %x) noinline {
  %at = getelementptr inbounds float, ptr %row, i64 200
  %one = insertelement <4 x float> poison, float %x, i64 0
  %all = shufflevector <4 x float> %one, <4 x float> poison, <4 x i32> zeroinitializer
  store <4 x float> %all, ptr %at, align 4
  ret void
}

define float @far(float %x) {
  %row = alloca [256 x float]
  call void @fill(ptr %row, float %x)
  %at0 = getelementptr inbounds float, ptr %row, i64 200
  %x0 = load float, ptr %at0
  %at1 = getelementptr inbounds float, ptr %row, i64 201
  %x1 = load float, ptr %at1
  %at2 = getelementptr inbounds float, ptr %row, i64 202
  %x2 = load float, ptr %at2
  %at3 = getelementptr inbounds float, ptr %row, i64 203
  %x3 = load float, ptr %at3
  %low = fadd float %x0, %x1
  %high = fmul float %x2, %x3
  %first = fadd float %low, %high
  call void @fill(ptr %row, float %first)
  %y0 = load float, ptr %at0
  %y1 = load float, ptr %at1
  %second = fadd float %y0, %y1
  ret float %second
}
