; A splat of an extension reaches its multiply in a loop, which becomes a long one.
; riffle opt -passes=codegenprepare -S
; expect: @narrower_scalar(
; expect: shufflevector <8 x i16>
; expect: loop:
; expect: sext <8 x i16>
; expect: sext <8 x i16>
; riffle llc
; expect: lane:
; expect: umull
; expect: .s[1]
; expect: narrower_scalar:
; expect: smull2
; reject: shll
; riffle check --passes=codegenprepare

define void @lane(ptr noalias %p, ptr noalias %out, <2 x i32> %k) {
entry:
  %k.wide = zext <2 x i32> %k to <2 x i64>
  %splat = shufflevector <2 x i64> %k.wide, <2 x i64> poison, <2 x i32> <i32 1, i32 1>
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr <2 x i32>, ptr %p, i64 %i
  %to = getelementptr <2 x i64>, ptr %out, i64 %i
  %x = load <2 x i32>, ptr %from, align 1
  %wide = zext <2 x i32> %x to <2 x i64>
  %product = mul <2 x i64> %wide, %splat
  store <2 x i64> %product, ptr %to, align 1
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, 3
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @narrower_scalar(ptr noalias %p, ptr noalias %out, i8 %k) {
entry:
  %k.wide = zext i8 %k to i32
  %first = insertelement <8 x i32> poison, i32 %k.wide, i64 0
  %splat = shufflevector <8 x i32> %first, <8 x i32> poison, <8 x i32> zeroinitializer
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr <8 x i16>, ptr %p, i64 %i
  %to = getelementptr <8 x i32>, ptr %out, i64 %i
  %x = load <8 x i16>, ptr %from, align 1
  %wide = sext <8 x i16> %x to <8 x i32>
  %product = mul <8 x i32> %wide, %splat
  store <8 x i32> %product, ptr %to, align 1
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, 3
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
