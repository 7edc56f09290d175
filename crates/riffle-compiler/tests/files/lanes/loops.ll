; Narrow lanes in loops: invariants are narrowed once, and what is subtracted has an accumulator of its own.
; riffle check --cpu neoverse-n1
; riffle llc -mcpu=neoverse-n1
; expect: blend:
; expect: umull
; expect: umlal
; expect: ursra
; expect: rshrn
; expect: offset_dot:
; expect: sdot
; expect: b.
; expect: sub v
; expect: saturating_conversion:
; expect: fcvtzs v0.2d
; expect: extremes:
; expect: umax v
; expect: .8h
; expect: to_pcm:
; expect: sqxtn
; expect: nan_takes_the_bound:
; expect: fminnm
; reject: fcmgt

define void @blend(ptr noalias %src, ptr noalias %dst, i8 %alpha) {
entry:
  %weight = zext i8 %alpha to i32
  %rest = sub i32 255, %weight
  %weight.0 = insertelement <16 x i32> poison, i32 %weight, i64 0
  %weights = shufflevector <16 x i32> %weight.0, <16 x i32> poison, <16 x i32> zeroinitializer
  %rest.0 = insertelement <16 x i32> poison, i32 %rest, i64 0
  %rests = shufflevector <16 x i32> %rest.0, <16 x i32> poison, <16 x i32> zeroinitializer
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i8, ptr %src, i64 %i
  %to = getelementptr i8, ptr %dst, i64 %i
  %a = load <16 x i8>, ptr %from, align 1
  %b = load <16 x i8>, ptr %to, align 1
  %x = zext <16 x i8> %a to <16 x i32>
  %y = zext <16 x i8> %b to <16 x i32>
  %p = mul <16 x i32> %x, %weights
  %q = mul <16 x i32> %y, %rests
  %sum = add <16 x i32> %p, %q
  %rounded = add <16 x i32> %sum, splat (i32 127)
  %mean = udiv <16 x i32> %rounded, splat (i32 255)
  %bytes = trunc <16 x i32> %mean to <16 x i8>
  store <16 x i8> %bytes, ptr %to, align 1
  %next = add i64 %i, 16
  %more = icmp ult i64 %next, 48
  br i1 %more, label %loop, label %done

done:
  ret void
}

define i32 @offset_dot(ptr %weights, ptr %inputs, <16 x i8> %zero_points, <4 x i32> %start) {
entry:
  %zeros = zext <16 x i8> %zero_points to <16 x i32>
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sums = phi <4 x i32> [ %start, %entry ], [ %totals, %loop ]
  %pw = getelementptr i8, ptr %weights, i64 %i
  %px = getelementptr i8, ptr %inputs, i64 %i
  %w = load <16 x i8>, ptr %pw, align 1
  %x = load <16 x i8>, ptr %px, align 1
  %ww = sext <16 x i8> %w to <16 x i32>
  %xx = zext <16 x i8> %x to <16 x i32>
  %centred = sub <16 x i32> %xx, %zeros
  %products = mul <16 x i32> %ww, %centred
  %totals = call <4 x i32> @llvm.vector.partial.reduce.add(<4 x i32> %sums, <16 x i32> %products)
  %next = add i64 %i, 16
  %more = icmp ult i64 %next, 48
  br i1 %more, label %loop, label %done

done:
  %total = call i32 @llvm.vector.reduce.add(<4 x i32> %totals)
  ret i32 %total
}

define <2 x i64> @saturating_conversion(<2 x double> %x) {
  %wide = fptosi <2 x double> %x to <2 x i128>
  %lowered = call <2 x i128> @llvm.smin(<2 x i128> %wide, <2 x i128> splat (i128 9223372036854775807))
  %raised = call <2 x i128> @llvm.smax(<2 x i128> %lowered, <2 x i128> splat (i128 -9223372036854775808))
  %narrow = trunc <2 x i128> %raised to <2 x i64>
  ret <2 x i64> %narrow
}

define float @merged(<4 x float> %a, <4 x float> %b) {
  %ia = fptosi <4 x float> %a to <4 x i8>
  %ib = fptosi <4 x float> %b to <4 x i8>
  %x = sitofp <4 x i8> %ia to <4 x float>
  %y = sitofp <4 x i8> %ib to <4 x float>
  %p = call reassoc nsz float @llvm.vector.reduce.fadd(float 0.0, <4 x float> %x)
  %q = call reassoc nsz float @llvm.vector.reduce.fadd(float -0.0, <4 x float> %y)
  %one = fadd reassoc nsz float %p, 1.0
  %sum = fadd reassoc nsz float %one, %q
  ret float %sum
}

define { i32, <8 x i32> } @extremes(ptr %samples, <8 x i32> %start) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %peaks = phi <8 x i32> [ splat (i32 -2147483648), %entry ], [ %higher, %loop ]
  %troughs = phi <8 x i32> [ %start, %entry ], [ %lower, %loop ]
  %p = getelementptr i16, ptr %samples, i64 %i
  %x = load <8 x i16>, ptr %p, align 2
  %unsigned = zext <8 x i16> %x to <8 x i32>
  %signed = sext <8 x i16> %x to <8 x i32>
  %higher = call <8 x i32> @llvm.smax(<8 x i32> %peaks, <8 x i32> %unsigned)
  %lower = call <8 x i32> @llvm.umin(<8 x i32> %signed, <8 x i32> %troughs)
  %next = add i64 %i, 8
  %more = icmp ult i64 %next, 24
  br i1 %more, label %loop, label %done

done:
  %peak = call i32 @llvm.vector.reduce.smax(<8 x i32> %higher)
  %first = insertvalue { i32, <8 x i32> } poison, i32 %peak, 0
  %both = insertvalue { i32, <8 x i32> } %first, <8 x i32> %lower, 1
  ret { i32, <8 x i32> } %both
}

define <4 x i16> @to_pcm(<4 x float> %x) {
  %v = fmul <4 x float> %x, splat (float 4096.0)
  %low = fcmp olt <4 x float> %v, splat (float -32768.0)
  %raised = select <4 x i1> %low, <4 x float> splat (float -32768.0), <4 x float> %v
  %high = fcmp ogt <4 x float> %v, splat (float 32767.0)
  %clamped = select <4 x i1> %high, <4 x float> splat (float 32767.0), <4 x float> %raised
  %pcm = fptosi <4 x float> %clamped to <4 x i16>
  ret <4 x i16> %pcm
}

define <4 x float> @nan_takes_the_bound(<4 x float> %x) {
  %v = fadd <4 x float> %x, %x
  %inside = fcmp olt <4 x float> %v, splat (float 6.0)
  %r = select <4 x i1> %inside, <4 x float> %v, <4 x float> splat (float 6.0)
  ret <4 x float> %r
}
