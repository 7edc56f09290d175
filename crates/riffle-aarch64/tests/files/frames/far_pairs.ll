; Neighbouring accesses beyond an offset's reach share one base, until a call takes its register.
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
  %one = insertelement <4 x float> poison, float %x, i64 0
  %all = shufflevector <4 x float> %one, <4 x float> poison, <4 x i32> zeroinitializer
  store <4 x float> %all, ptr %row, align 4
  ret void
}

define float @far(float %x) {
  %one = alloca [96 x float]
  %row = alloca [128 x float]
  %other = alloca [96 x float]
  call void @fill(ptr %one, float %x)
  call void @fill(ptr %other, float %x)
  call void @fill(ptr %row, float %x)
  %at0 = getelementptr inbounds float, ptr %row, i64 0
  %x0 = load float, ptr %at0
  %at1 = getelementptr inbounds float, ptr %row, i64 1
  %x1 = load float, ptr %at1
  %at2 = getelementptr inbounds float, ptr %row, i64 2
  %x2 = load float, ptr %at2
  %at3 = getelementptr inbounds float, ptr %row, i64 3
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
