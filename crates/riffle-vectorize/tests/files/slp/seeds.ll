; Every kind of seed and of irregular lane, with the threshold out of the way.
; riffle opt -passes=slp-vectorizer -slp-threshold=-100 -S
; expect: @missing_operation
; expect: mul <8 x i32>
; expect: @alternating
; expect: @llvm.fma.v4f32
; expect: @reversed_six
; expect: store <6 x i16>
; expect: @used_outside
; expect: extractelement <4 x i32>
; expect: @with_leftovers
; expect: @llvm.vector.reduce.add.v8i32
; expect: @neighbouring_sums
; expect: load <16 x i32>
; expect: @in_place
; expect: store <8 x i8>
; expect: @carried
; expect: phi <4 x i32>
; expect: @built
; expect: load <4 x float>
; expect: @mask
; expect: bitcast <16 x i1>
; riffle opt -passes=slp-vectorizer -slp-threshold=1000 -S
; reject: store <
; reject: load <
; riffle check
; riffle check --slp-threshold=-100
; call: in_place([1, 2, 3, 4, 5, 6, 7, 8, 9], %0+1) -> void, %0 = [3, 5, 7, 9, 11, 13, 15, 17, 9]

target triple = "aarch64-unknown-linux-gnu"

define void @missing_operation(ptr noalias %o, ptr noalias %a) {
entry:
  %0 = load i32, ptr %a, align 4
  store i32 %0, ptr %o, align 4
  %arrayidx2 = getelementptr inbounds nuw i8, ptr %a, i64 4
  %1 = load i32, ptr %arrayidx2, align 4
  %shl = shl i32 %1, 1
  %arrayidx3 = getelementptr inbounds nuw i8, ptr %o, i64 4
  store i32 %shl, ptr %arrayidx3, align 4
  %arrayidx4 = getelementptr inbounds nuw i8, ptr %a, i64 8
  %2 = load i32, ptr %arrayidx4, align 4
  %mul = mul i32 %2, 3
  %arrayidx5 = getelementptr inbounds nuw i8, ptr %o, i64 8
  store i32 %mul, ptr %arrayidx5, align 4
  %arrayidx6 = getelementptr inbounds nuw i8, ptr %a, i64 12
  %3 = load i32, ptr %arrayidx6, align 4
  %mul7 = mul i32 %3, 5
  %arrayidx8 = getelementptr inbounds nuw i8, ptr %o, i64 12
  store i32 %mul7, ptr %arrayidx8, align 4
  %arrayidx9 = getelementptr inbounds nuw i8, ptr %a, i64 16
  %4 = load i32, ptr %arrayidx9, align 4
  %mul10 = mul i32 %4, 7
  %arrayidx11 = getelementptr inbounds nuw i8, ptr %o, i64 16
  store i32 %mul10, ptr %arrayidx11, align 4
  %arrayidx12 = getelementptr inbounds nuw i8, ptr %a, i64 20
  %5 = load i32, ptr %arrayidx12, align 4
  %mul13 = mul i32 %5, 9
  %arrayidx14 = getelementptr inbounds nuw i8, ptr %o, i64 20
  store i32 %mul13, ptr %arrayidx14, align 4
  %arrayidx15 = getelementptr inbounds nuw i8, ptr %a, i64 24
  %6 = load i32, ptr %arrayidx15, align 4
  %mul16 = mul i32 %6, 11
  %arrayidx17 = getelementptr inbounds nuw i8, ptr %o, i64 24
  store i32 %mul16, ptr %arrayidx17, align 4
  %arrayidx18 = getelementptr inbounds nuw i8, ptr %a, i64 28
  %7 = load i32, ptr %arrayidx18, align 4
  %shl19 = shl i32 %7, 4
  %arrayidx20 = getelementptr inbounds nuw i8, ptr %o, i64 28
  store i32 %shl19, ptr %arrayidx20, align 4
  ret void
}

define void @alternating(ptr noalias %o, ptr noalias %a, ptr noalias %b) {
entry:
  %0 = load float, ptr %a, align 4
  %1 = load float, ptr %b, align 4
  %sub = fsub float %0, %1
  store float %sub, ptr %o, align 4
  %arrayidx3 = getelementptr inbounds nuw i8, ptr %b, i64 4
  %2 = load float, ptr %arrayidx3, align 4
  %arrayidx4 = getelementptr inbounds nuw i8, ptr %a, i64 4
  %3 = load float, ptr %arrayidx4, align 4
  %add = fadd float %2, %3
  %arrayidx5 = getelementptr inbounds nuw i8, ptr %o, i64 4
  store float %add, ptr %arrayidx5, align 4
  %arrayidx6 = getelementptr inbounds nuw i8, ptr %a, i64 8
  %4 = load float, ptr %arrayidx6, align 4
  %arrayidx7 = getelementptr inbounds nuw i8, ptr %b, i64 8
  %5 = load float, ptr %arrayidx7, align 4
  %sub8 = fsub float %4, %5
  %arrayidx9 = getelementptr inbounds nuw i8, ptr %o, i64 8
  store float %sub8, ptr %arrayidx9, align 4
  %arrayidx10 = getelementptr inbounds nuw i8, ptr %a, i64 12
  %6 = load float, ptr %arrayidx10, align 4
  %arrayidx11 = getelementptr inbounds nuw i8, ptr %b, i64 12
  %7 = load float, ptr %arrayidx11, align 4
  %add12 = fadd float %6, %7
  %arrayidx13 = getelementptr inbounds nuw i8, ptr %o, i64 12
  store float %add12, ptr %arrayidx13, align 4
  ret void
}

define void @reversed_six(ptr noalias %o, ptr noalias %a, ptr noalias %b) {
entry:
  %arrayidx = getelementptr inbounds nuw i8, ptr %a, i64 10
  %0 = load i16, ptr %arrayidx, align 2
  %1 = load i16, ptr %b, align 2
  %add = add i16 %1, %0
  store i16 %add, ptr %o, align 2
  %arrayidx5 = getelementptr inbounds nuw i8, ptr %b, i64 2
  %2 = load i16, ptr %arrayidx5, align 2
  %arrayidx7 = getelementptr inbounds nuw i8, ptr %a, i64 8
  %3 = load i16, ptr %arrayidx7, align 2
  %add9 = add i16 %3, %2
  %arrayidx11 = getelementptr inbounds nuw i8, ptr %o, i64 2
  store i16 %add9, ptr %arrayidx11, align 2
  %arrayidx12 = getelementptr inbounds nuw i8, ptr %a, i64 6
  %4 = load i16, ptr %arrayidx12, align 2
  %arrayidx14 = getelementptr inbounds nuw i8, ptr %b, i64 4
  %5 = load i16, ptr %arrayidx14, align 2
  %add16 = add i16 %5, %4
  %arrayidx18 = getelementptr inbounds nuw i8, ptr %o, i64 4
  store i16 %add16, ptr %arrayidx18, align 2
  %arrayidx19 = getelementptr inbounds nuw i8, ptr %b, i64 6
  %6 = load i16, ptr %arrayidx19, align 2
  %arrayidx21 = getelementptr inbounds nuw i8, ptr %a, i64 4
  %7 = load i16, ptr %arrayidx21, align 2
  %add23 = add i16 %7, %6
  %arrayidx25 = getelementptr inbounds nuw i8, ptr %o, i64 6
  store i16 %add23, ptr %arrayidx25, align 2
  %arrayidx26 = getelementptr inbounds nuw i8, ptr %a, i64 2
  %8 = load i16, ptr %arrayidx26, align 2
  %arrayidx28 = getelementptr inbounds nuw i8, ptr %b, i64 8
  %9 = load i16, ptr %arrayidx28, align 2
  %add30 = add i16 %9, %8
  %arrayidx32 = getelementptr inbounds nuw i8, ptr %o, i64 8
  store i16 %add30, ptr %arrayidx32, align 2
  %10 = load i16, ptr %a, align 2
  %arrayidx35 = getelementptr inbounds nuw i8, ptr %b, i64 10
  %11 = load i16, ptr %arrayidx35, align 2
  %add37 = add i16 %11, %10
  %arrayidx39 = getelementptr inbounds nuw i8, ptr %o, i64 10
  store i16 %add37, ptr %arrayidx39, align 2
  ret void
}

define i32 @used_outside(ptr noalias %o, ptr noalias %a) {
entry:
  %arrayidx = getelementptr inbounds nuw i8, ptr %a, i64 4
  %0 = load i32, ptr %arrayidx, align 4
  %xor = xor i32 %0, 6
  %add = add i32 %xor, 9
  %1 = load i32, ptr %a, align 4
  %xor2 = xor i32 %1, 5
  %add3 = add i32 %xor2, 8
  store i32 %add3, ptr %o, align 4
  %arrayidx5 = getelementptr inbounds nuw i8, ptr %o, i64 4
  store i32 %add, ptr %arrayidx5, align 4
  %arrayidx6 = getelementptr inbounds nuw i8, ptr %a, i64 8
  %2 = load i32, ptr %arrayidx6, align 4
  %xor7 = xor i32 %2, 7
  %add8 = add i32 %xor7, 10
  %arrayidx9 = getelementptr inbounds nuw i8, ptr %o, i64 8
  store i32 %add8, ptr %arrayidx9, align 4
  %arrayidx10 = getelementptr inbounds nuw i8, ptr %a, i64 12
  %3 = load i32, ptr %arrayidx10, align 4
  %xor11 = xor i32 %3, 9
  %add12 = add i32 %xor11, 11
  %arrayidx13 = getelementptr inbounds nuw i8, ptr %o, i64 12
  store i32 %add12, ptr %arrayidx13, align 4
  ret i32 %add
}

define i32 @with_leftovers(ptr %a, i32 %k) {
entry:
  %0 = load i32, ptr %a, align 4
  %arrayidx1 = getelementptr inbounds nuw i8, ptr %a, i64 4
  %1 = load i32, ptr %arrayidx1, align 4
  %arrayidx2 = getelementptr inbounds nuw i8, ptr %a, i64 8
  %2 = load i32, ptr %arrayidx2, align 4
  %arrayidx4 = getelementptr inbounds nuw i8, ptr %a, i64 12
  %3 = load i32, ptr %arrayidx4, align 4
  %arrayidx6 = getelementptr inbounds nuw i8, ptr %a, i64 16
  %4 = load i32, ptr %arrayidx6, align 4
  %arrayidx8 = getelementptr inbounds nuw i8, ptr %a, i64 20
  %5 = load i32, ptr %arrayidx8, align 4
  %arrayidx10 = getelementptr inbounds nuw i8, ptr %a, i64 24
  %6 = load i32, ptr %arrayidx10, align 4
  %arrayidx12 = getelementptr inbounds nuw i8, ptr %a, i64 28
  %7 = load i32, ptr %arrayidx12, align 4
  %arrayidx14 = getelementptr inbounds nuw i8, ptr %a, i64 32
  %8 = load i32, ptr %arrayidx14, align 4
  %arrayidx16 = getelementptr inbounds nuw i8, ptr %a, i64 36
  %9 = load i32, ptr %arrayidx16, align 4
  %add = add i32 %0, %k
  %add3 = add i32 %add, %1
  %add5 = add i32 %add3, %2
  %add7 = add i32 %add5, %3
  %add9 = add i32 %add7, %4
  %add11 = add i32 %add9, %5
  %add13 = add i32 %add11, %6
  %add15 = add i32 %add13, %7
  %add17 = add i32 %add15, %8
  %add18 = add i32 %add17, %9
  ret i32 %add18
}

define void @neighbouring_sums(ptr noalias %o, ptr noalias %a) {
entry:
  %0 = load i32, ptr %a, align 4
  %arrayidx1 = getelementptr inbounds nuw i8, ptr %a, i64 4
  %1 = load i32, ptr %arrayidx1, align 4
  %add = add i32 %1, %0
  %arrayidx2 = getelementptr inbounds nuw i8, ptr %a, i64 8
  %2 = load i32, ptr %arrayidx2, align 4
  %add3 = add i32 %add, %2
  %arrayidx4 = getelementptr inbounds nuw i8, ptr %a, i64 12
  %3 = load i32, ptr %arrayidx4, align 4
  %add5 = add i32 %add3, %3
  store i32 %add5, ptr %o, align 4
  %arrayidx7 = getelementptr inbounds nuw i8, ptr %a, i64 16
  %4 = load i32, ptr %arrayidx7, align 4
  %arrayidx8 = getelementptr inbounds nuw i8, ptr %a, i64 20
  %5 = load i32, ptr %arrayidx8, align 4
  %add9 = add i32 %5, %4
  %arrayidx10 = getelementptr inbounds nuw i8, ptr %a, i64 24
  %6 = load i32, ptr %arrayidx10, align 4
  %add11 = add i32 %add9, %6
  %arrayidx12 = getelementptr inbounds nuw i8, ptr %a, i64 28
  %7 = load i32, ptr %arrayidx12, align 4
  %add13 = add i32 %add11, %7
  %arrayidx14 = getelementptr inbounds nuw i8, ptr %o, i64 4
  store i32 %add13, ptr %arrayidx14, align 4
  %arrayidx15 = getelementptr inbounds nuw i8, ptr %a, i64 32
  %8 = load i32, ptr %arrayidx15, align 4
  %arrayidx16 = getelementptr inbounds nuw i8, ptr %a, i64 36
  %9 = load i32, ptr %arrayidx16, align 4
  %add17 = add i32 %9, %8
  %arrayidx18 = getelementptr inbounds nuw i8, ptr %a, i64 40
  %10 = load i32, ptr %arrayidx18, align 4
  %add19 = add i32 %add17, %10
  %arrayidx20 = getelementptr inbounds nuw i8, ptr %a, i64 44
  %11 = load i32, ptr %arrayidx20, align 4
  %add21 = add i32 %add19, %11
  %arrayidx22 = getelementptr inbounds nuw i8, ptr %o, i64 8
  store i32 %add21, ptr %arrayidx22, align 4
  %arrayidx23 = getelementptr inbounds nuw i8, ptr %a, i64 48
  %12 = load i32, ptr %arrayidx23, align 4
  %arrayidx24 = getelementptr inbounds nuw i8, ptr %a, i64 52
  %13 = load i32, ptr %arrayidx24, align 4
  %add25 = add i32 %13, %12
  %arrayidx26 = getelementptr inbounds nuw i8, ptr %a, i64 56
  %14 = load i32, ptr %arrayidx26, align 4
  %add27 = add i32 %add25, %14
  %arrayidx28 = getelementptr inbounds nuw i8, ptr %a, i64 60
  %15 = load i32, ptr %arrayidx28, align 4
  %add29 = add i32 %add27, %15
  %arrayidx30 = getelementptr inbounds nuw i8, ptr %o, i64 12
  store i32 %add29, ptr %arrayidx30, align 4
  ret void
}

define void @in_place(ptr %d, ptr %s) {
entry:
  %0 = load i8, ptr %s, align 1
  %1 = load i8, ptr %d, align 1
  %add = add i8 %1, %0
  store i8 %add, ptr %d, align 1
  %arrayidx4 = getelementptr inbounds nuw i8, ptr %s, i64 1
  %2 = load i8, ptr %arrayidx4, align 1
  %arrayidx6 = getelementptr inbounds nuw i8, ptr %d, i64 1
  %3 = load i8, ptr %arrayidx6, align 1
  %add8 = add i8 %3, %2
  store i8 %add8, ptr %arrayidx6, align 1
  %arrayidx10 = getelementptr inbounds nuw i8, ptr %s, i64 2
  %4 = load i8, ptr %arrayidx10, align 1
  %arrayidx12 = getelementptr inbounds nuw i8, ptr %d, i64 2
  %5 = load i8, ptr %arrayidx12, align 1
  %add14 = add i8 %5, %4
  store i8 %add14, ptr %arrayidx12, align 1
  %arrayidx16 = getelementptr inbounds nuw i8, ptr %s, i64 3
  %6 = load i8, ptr %arrayidx16, align 1
  %arrayidx18 = getelementptr inbounds nuw i8, ptr %d, i64 3
  %7 = load i8, ptr %arrayidx18, align 1
  %add20 = add i8 %7, %6
  store i8 %add20, ptr %arrayidx18, align 1
  %arrayidx22 = getelementptr inbounds nuw i8, ptr %s, i64 4
  %8 = load i8, ptr %arrayidx22, align 1
  %arrayidx24 = getelementptr inbounds nuw i8, ptr %d, i64 4
  %9 = load i8, ptr %arrayidx24, align 1
  %add26 = add i8 %9, %8
  store i8 %add26, ptr %arrayidx24, align 1
  %arrayidx28 = getelementptr inbounds nuw i8, ptr %s, i64 5
  %10 = load i8, ptr %arrayidx28, align 1
  %arrayidx30 = getelementptr inbounds nuw i8, ptr %d, i64 5
  %11 = load i8, ptr %arrayidx30, align 1
  %add32 = add i8 %11, %10
  store i8 %add32, ptr %arrayidx30, align 1
  %arrayidx34 = getelementptr inbounds nuw i8, ptr %s, i64 6
  %12 = load i8, ptr %arrayidx34, align 1
  %arrayidx36 = getelementptr inbounds nuw i8, ptr %d, i64 6
  %13 = load i8, ptr %arrayidx36, align 1
  %add38 = add i8 %13, %12
  store i8 %add38, ptr %arrayidx36, align 1
  %arrayidx40 = getelementptr inbounds nuw i8, ptr %s, i64 7
  %14 = load i8, ptr %arrayidx40, align 1
  %arrayidx42 = getelementptr inbounds nuw i8, ptr %d, i64 7
  %15 = load i8, ptr %arrayidx42, align 1
  %add44 = add i8 %15, %14
  store i8 %add44, ptr %arrayidx42, align 1
  ret void
}

define void @carried(ptr noalias %o, ptr noalias %a, i32 %n) {
entry:
  %0 = load i32, ptr %o, align 4
  %arrayidx1 = getelementptr inbounds nuw i8, ptr %o, i64 4
  %1 = load i32, ptr %arrayidx1, align 4
  %arrayidx2 = getelementptr inbounds nuw i8, ptr %o, i64 8
  %2 = load i32, ptr %arrayidx2, align 4
  %arrayidx3 = getelementptr inbounds nuw i8, ptr %o, i64 12
  %3 = load i32, ptr %arrayidx3, align 4
  %cmp103 = icmp sgt i32 %n, 0
  br i1 %cmp103, label %for.body.preheader, label %for.cond.cleanup

for.body.preheader:
  %wide.trip.count = zext nneg i32 %n to i64
  br label %for.body

for.cond.cleanup:
  %w.0.lcssa = phi i32 [ %0, %entry ], [ %add, %for.body ]
  %x.0.lcssa = phi i32 [ %1, %entry ], [ %add29, %for.body ]
  %y.0.lcssa = phi i32 [ %2, %entry ], [ %add46, %for.body ]
  %z.0.lcssa = phi i32 [ %3, %entry ], [ %add63, %for.body ]
  store i32 %w.0.lcssa, ptr %o, align 4
  store i32 %x.0.lcssa, ptr %arrayidx1, align 4
  store i32 %y.0.lcssa, ptr %arrayidx2, align 4
  store i32 %z.0.lcssa, ptr %arrayidx3, align 4
  ret void

for.body:
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.body ]
  %z.0107 = phi i32 [ %3, %for.body.preheader ], [ %add63, %for.body ]
  %y.0106 = phi i32 [ %2, %for.body.preheader ], [ %add46, %for.body ]
  %x.0105 = phi i32 [ %1, %for.body.preheader ], [ %add29, %for.body ]
  %w.0104 = phi i32 [ %0, %for.body.preheader ], [ %add, %for.body ]
  %mul = shl i32 %w.0104, 1
  %arrayidx5.idx = shl nsw i64 %indvars.iv, 4
  %arrayidx5 = getelementptr inbounds nuw i8, ptr %a, i64 %arrayidx5.idx
  %4 = load i32, ptr %arrayidx5, align 4
  %mul9 = mul i32 %4, %4
  %shr = lshr i32 %4, 3
  %xor = xor i32 %mul9, %shr
  %add = add i32 %xor, %mul
  %mul13 = shl i32 %x.0105, 1
  %arrayidx17 = getelementptr inbounds nuw i8, ptr %arrayidx5, i64 4
  %5 = load i32, ptr %arrayidx17, align 4
  %mul22 = mul i32 %5, %5
  %shr27 = lshr i32 %5, 3
  %xor28 = xor i32 %mul22, %shr27
  %add29 = add i32 %xor28, %mul13
  %mul30 = shl i32 %y.0106, 1
  %arrayidx34 = getelementptr inbounds nuw i8, ptr %arrayidx5, i64 8
  %6 = load i32, ptr %arrayidx34, align 4
  %mul39 = mul i32 %6, %6
  %shr44 = lshr i32 %6, 3
  %xor45 = xor i32 %mul39, %shr44
  %add46 = add i32 %xor45, %mul30
  %mul47 = shl i32 %z.0107, 1
  %arrayidx51 = getelementptr inbounds nuw i8, ptr %arrayidx5, i64 12
  %7 = load i32, ptr %arrayidx51, align 4
  %mul56 = mul i32 %7, %7
  %shr61 = lshr i32 %7, 3
  %xor62 = xor i32 %mul56, %shr61
  %add63 = add i32 %xor62, %mul47
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define <4 x float> @built(ptr %a, float %k) {
entry:
  %0 = load float, ptr %a, align 4
  %1 = call float @llvm.fmuladd.f32(float %0, float %k, float 1.000000e+00)
  %vecinit = insertelement <4 x float> poison, float %1, i64 0
  %arrayidx1 = getelementptr inbounds nuw i8, ptr %a, i64 4
  %2 = load float, ptr %arrayidx1, align 4
  %3 = call float @llvm.fmuladd.f32(float %2, float %k, float 2.000000e+00)
  %vecinit2 = insertelement <4 x float> %vecinit, float %3, i64 1
  %arrayidx3 = getelementptr inbounds nuw i8, ptr %a, i64 8
  %4 = load float, ptr %arrayidx3, align 4
  %5 = call float @llvm.fmuladd.f32(float %4, float %k, float 3.000000e+00)
  %vecinit4 = insertelement <4 x float> %vecinit2, float %5, i64 2
  %arrayidx5 = getelementptr inbounds nuw i8, ptr %a, i64 12
  %6 = load float, ptr %arrayidx5, align 4
  %7 = call float @llvm.fmuladd.f32(float %6, float %k, float 4.000000e+00)
  %vecinit6 = insertelement <4 x float> %vecinit4, float %7, i64 3
  ret <4 x float> %vecinit6
}

declare float @llvm.fmuladd.f32(float, float, float)

define range(i32 0, 65536) i32 @mask(ptr %a) {
entry:
  %0 = load i8, ptr %a, align 1
  %cmp = icmp ugt i8 %0, 100
  %conv1 = zext i1 %cmp to i32
  %arrayidx2 = getelementptr inbounds nuw i8, ptr %a, i64 1
  %1 = load i8, ptr %arrayidx2, align 1
  %cmp4 = icmp ugt i8 %1, 100
  %shl6 = select i1 %cmp4, i32 2, i32 0
  %or7 = or disjoint i32 %shl6, %conv1
  %arrayidx8 = getelementptr inbounds nuw i8, ptr %a, i64 2
  %2 = load i8, ptr %arrayidx8, align 1
  %cmp10 = icmp ugt i8 %2, 100
  %shl12 = select i1 %cmp10, i32 4, i32 0
  %or13 = or disjoint i32 %or7, %shl12
  %arrayidx14 = getelementptr inbounds nuw i8, ptr %a, i64 3
  %3 = load i8, ptr %arrayidx14, align 1
  %cmp16 = icmp ugt i8 %3, 100
  %shl18 = select i1 %cmp16, i32 8, i32 0
  %or19 = or disjoint i32 %or13, %shl18
  %arrayidx20 = getelementptr inbounds nuw i8, ptr %a, i64 4
  %4 = load i8, ptr %arrayidx20, align 1
  %cmp22 = icmp ugt i8 %4, 100
  %shl24 = select i1 %cmp22, i32 16, i32 0
  %or25 = or disjoint i32 %or19, %shl24
  %arrayidx26 = getelementptr inbounds nuw i8, ptr %a, i64 5
  %5 = load i8, ptr %arrayidx26, align 1
  %cmp28 = icmp ugt i8 %5, 100
  %shl30 = select i1 %cmp28, i32 32, i32 0
  %or31 = or disjoint i32 %or25, %shl30
  %arrayidx32 = getelementptr inbounds nuw i8, ptr %a, i64 6
  %6 = load i8, ptr %arrayidx32, align 1
  %cmp34 = icmp ugt i8 %6, 100
  %shl36 = select i1 %cmp34, i32 64, i32 0
  %or37 = or i32 %or31, %shl36
  %arrayidx38 = getelementptr inbounds nuw i8, ptr %a, i64 7
  %7 = load i8, ptr %arrayidx38, align 1
  %cmp40 = icmp ugt i8 %7, 100
  %shl42 = select i1 %cmp40, i32 128, i32 0
  %or43 = or i32 %or37, %shl42
  %arrayidx44 = getelementptr inbounds nuw i8, ptr %a, i64 8
  %8 = load i8, ptr %arrayidx44, align 1
  %cmp46 = icmp ugt i8 %8, 100
  %shl48 = select i1 %cmp46, i32 256, i32 0
  %or49 = or i32 %or43, %shl48
  %arrayidx50 = getelementptr inbounds nuw i8, ptr %a, i64 9
  %9 = load i8, ptr %arrayidx50, align 1
  %cmp52 = icmp ugt i8 %9, 100
  %shl54 = select i1 %cmp52, i32 512, i32 0
  %or55 = or i32 %or49, %shl54
  %arrayidx56 = getelementptr inbounds nuw i8, ptr %a, i64 10
  %10 = load i8, ptr %arrayidx56, align 1
  %cmp58 = icmp ugt i8 %10, 100
  %shl60 = select i1 %cmp58, i32 1024, i32 0
  %or61 = or i32 %or55, %shl60
  %arrayidx62 = getelementptr inbounds nuw i8, ptr %a, i64 11
  %11 = load i8, ptr %arrayidx62, align 1
  %cmp64 = icmp ugt i8 %11, 100
  %shl66 = select i1 %cmp64, i32 2048, i32 0
  %or67 = or i32 %or61, %shl66
  %arrayidx68 = getelementptr inbounds nuw i8, ptr %a, i64 12
  %12 = load i8, ptr %arrayidx68, align 1
  %cmp70 = icmp ugt i8 %12, 100
  %shl72 = select i1 %cmp70, i32 4096, i32 0
  %or73 = or i32 %or67, %shl72
  %arrayidx74 = getelementptr inbounds nuw i8, ptr %a, i64 13
  %13 = load i8, ptr %arrayidx74, align 1
  %cmp76 = icmp ugt i8 %13, 100
  %shl78 = select i1 %cmp76, i32 8192, i32 0
  %or79 = or i32 %or73, %shl78
  %arrayidx80 = getelementptr inbounds nuw i8, ptr %a, i64 14
  %14 = load i8, ptr %arrayidx80, align 1
  %cmp82 = icmp ugt i8 %14, 100
  %shl84 = select i1 %cmp82, i32 16384, i32 0
  %or85 = or i32 %or79, %shl84
  %arrayidx86 = getelementptr inbounds nuw i8, ptr %a, i64 15
  %15 = load i8, ptr %arrayidx86, align 1
  %cmp88 = icmp ugt i8 %15, 100
  %shl90 = select i1 %cmp88, i32 32768, i32 0
  %or91 = or i32 %or85, %shl90
  ret i32 %or91
}

