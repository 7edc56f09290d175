; SLP with a horizontal reduction: eight scalar products become two vector ones and a sum across lanes.
;
;   float weighted_sum(const float *x, const float *w) { return x[0] * w[0] + ... + x[7] * w[7]; }  // -ffast-math

target triple = "aarch64-unknown-linux-gnu"

define float @weighted_sum(ptr %x, ptr %w) {
entry:
  %0 = load float, ptr %x, align 4
  %1 = load float, ptr %w, align 4
  %mul = fmul fast float %1, %0
  %arrayidx2 = getelementptr inbounds nuw i8, ptr %x, i64 4
  %2 = load float, ptr %arrayidx2, align 4
  %arrayidx3 = getelementptr inbounds nuw i8, ptr %w, i64 4
  %3 = load float, ptr %arrayidx3, align 4
  %mul4 = fmul fast float %3, %2
  %add = fadd fast float %mul4, %mul
  %arrayidx5 = getelementptr inbounds nuw i8, ptr %x, i64 8
  %4 = load float, ptr %arrayidx5, align 4
  %arrayidx6 = getelementptr inbounds nuw i8, ptr %w, i64 8
  %5 = load float, ptr %arrayidx6, align 4
  %mul7 = fmul fast float %5, %4
  %add8 = fadd fast float %add, %mul7
  %arrayidx9 = getelementptr inbounds nuw i8, ptr %x, i64 12
  %6 = load float, ptr %arrayidx9, align 4
  %arrayidx10 = getelementptr inbounds nuw i8, ptr %w, i64 12
  %7 = load float, ptr %arrayidx10, align 4
  %mul11 = fmul fast float %7, %6
  %add12 = fadd fast float %add8, %mul11
  %arrayidx13 = getelementptr inbounds nuw i8, ptr %x, i64 16
  %8 = load float, ptr %arrayidx13, align 4
  %arrayidx14 = getelementptr inbounds nuw i8, ptr %w, i64 16
  %9 = load float, ptr %arrayidx14, align 4
  %mul15 = fmul fast float %9, %8
  %add16 = fadd fast float %add12, %mul15
  %arrayidx17 = getelementptr inbounds nuw i8, ptr %x, i64 20
  %10 = load float, ptr %arrayidx17, align 4
  %arrayidx18 = getelementptr inbounds nuw i8, ptr %w, i64 20
  %11 = load float, ptr %arrayidx18, align 4
  %mul19 = fmul fast float %11, %10
  %add20 = fadd fast float %add16, %mul19
  %arrayidx21 = getelementptr inbounds nuw i8, ptr %x, i64 24
  %12 = load float, ptr %arrayidx21, align 4
  %arrayidx22 = getelementptr inbounds nuw i8, ptr %w, i64 24
  %13 = load float, ptr %arrayidx22, align 4
  %mul23 = fmul fast float %13, %12
  %add24 = fadd fast float %add20, %mul23
  %arrayidx25 = getelementptr inbounds nuw i8, ptr %x, i64 28
  %14 = load float, ptr %arrayidx25, align 4
  %arrayidx26 = getelementptr inbounds nuw i8, ptr %w, i64 28
  %15 = load float, ptr %arrayidx26, align 4
  %mul27 = fmul fast float %15, %14
  %add28 = fadd fast float %add24, %mul27
  ret float %add28
}

