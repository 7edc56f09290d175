; The columns of a block whose rows lie a run-time stride apart get one plan, which loads each row once.
; riffle compile --cpu neoverse-n1 -o -
; reject: ldrb
; expect: ldr s
; riffle check

target triple = "aarch64-linux-gnu"

define void @transpose(ptr noalias %to, ptr noalias %from, i64 %any) {
  %stride = and i64 %any, 31
  %at0 = mul nuw nsw i64 %stride, 0
  %from0 = getelementptr inbounds i8, ptr %from, i64 %at0
  %to0 = getelementptr inbounds i8, ptr %to, i64 %at0
  %at1 = mul nuw nsw i64 %stride, 1
  %from1 = getelementptr inbounds i8, ptr %from, i64 %at1
  %to1 = getelementptr inbounds i8, ptr %to, i64 %at1
  %at2 = mul nuw nsw i64 %stride, 2
  %from2 = getelementptr inbounds i8, ptr %from, i64 %at2
  %to2 = getelementptr inbounds i8, ptr %to, i64 %at2
  %at3 = mul nuw nsw i64 %stride, 3
  %from3 = getelementptr inbounds i8, ptr %from, i64 %at3
  %to3 = getelementptr inbounds i8, ptr %to, i64 %at3
  %p00 = getelementptr inbounds i8, ptr %from0, i64 0
  %v00 = load i8, ptr %p00
  %q00 = getelementptr inbounds i8, ptr %to0, i64 0
  store i8 %v00, ptr %q00
  %p01 = getelementptr inbounds i8, ptr %from1, i64 0
  %v01 = load i8, ptr %p01
  %q01 = getelementptr inbounds i8, ptr %to0, i64 1
  store i8 %v01, ptr %q01
  %p02 = getelementptr inbounds i8, ptr %from2, i64 0
  %v02 = load i8, ptr %p02
  %q02 = getelementptr inbounds i8, ptr %to0, i64 2
  store i8 %v02, ptr %q02
  %p03 = getelementptr inbounds i8, ptr %from3, i64 0
  %v03 = load i8, ptr %p03
  %q03 = getelementptr inbounds i8, ptr %to0, i64 3
  store i8 %v03, ptr %q03
  %p10 = getelementptr inbounds i8, ptr %from0, i64 1
  %v10 = load i8, ptr %p10
  %q10 = getelementptr inbounds i8, ptr %to1, i64 0
  store i8 %v10, ptr %q10
  %p11 = getelementptr inbounds i8, ptr %from1, i64 1
  %v11 = load i8, ptr %p11
  %q11 = getelementptr inbounds i8, ptr %to1, i64 1
  store i8 %v11, ptr %q11
  %p12 = getelementptr inbounds i8, ptr %from2, i64 1
  %v12 = load i8, ptr %p12
  %q12 = getelementptr inbounds i8, ptr %to1, i64 2
  store i8 %v12, ptr %q12
  %p13 = getelementptr inbounds i8, ptr %from3, i64 1
  %v13 = load i8, ptr %p13
  %q13 = getelementptr inbounds i8, ptr %to1, i64 3
  store i8 %v13, ptr %q13
  %p20 = getelementptr inbounds i8, ptr %from0, i64 2
  %v20 = load i8, ptr %p20
  %q20 = getelementptr inbounds i8, ptr %to2, i64 0
  store i8 %v20, ptr %q20
  %p21 = getelementptr inbounds i8, ptr %from1, i64 2
  %v21 = load i8, ptr %p21
  %q21 = getelementptr inbounds i8, ptr %to2, i64 1
  store i8 %v21, ptr %q21
  %p22 = getelementptr inbounds i8, ptr %from2, i64 2
  %v22 = load i8, ptr %p22
  %q22 = getelementptr inbounds i8, ptr %to2, i64 2
  store i8 %v22, ptr %q22
  %p23 = getelementptr inbounds i8, ptr %from3, i64 2
  %v23 = load i8, ptr %p23
  %q23 = getelementptr inbounds i8, ptr %to2, i64 3
  store i8 %v23, ptr %q23
  %p30 = getelementptr inbounds i8, ptr %from0, i64 3
  %v30 = load i8, ptr %p30
  %q30 = getelementptr inbounds i8, ptr %to3, i64 0
  store i8 %v30, ptr %q30
  %p31 = getelementptr inbounds i8, ptr %from1, i64 3
  %v31 = load i8, ptr %p31
  %q31 = getelementptr inbounds i8, ptr %to3, i64 1
  store i8 %v31, ptr %q31
  %p32 = getelementptr inbounds i8, ptr %from2, i64 3
  %v32 = load i8, ptr %p32
  %q32 = getelementptr inbounds i8, ptr %to3, i64 2
  store i8 %v32, ptr %q32
  %p33 = getelementptr inbounds i8, ptr %from3, i64 3
  %v33 = load i8, ptr %p33
  %q33 = getelementptr inbounds i8, ptr %to3, i64 3
  store i8 %v33, ptr %q33
  ret void
}
