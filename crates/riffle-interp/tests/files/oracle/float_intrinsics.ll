; The interpreter and the machine agree on complex, widening and rounding intrinsics.
; only: aarch64
; riffle check --cpu neoverse-v2 --inputs 100

define <4 x float> @vcmla_rot0_v4f32(<4 x float> %a, <4 x float> %b, <4 x float> %c) {
  %r = call <4 x float> @llvm.aarch64.neon.vcmla.rot0.v4f32(<4 x float> %a, <4 x float> %b, <4 x float> %c)
  ret <4 x float> %r
}

define <8 x half> @vcmla_rot90_v8f16(<8 x half> %a, <8 x half> %b, <8 x half> %c) {
  %r = call <8 x half> @llvm.aarch64.neon.vcmla.rot90.v8f16(<8 x half> %a, <8 x half> %b, <8 x half> %c)
  ret <8 x half> %r
}

define <2 x double> @vcmla_rot180_v2f64(<2 x double> %a, <2 x double> %b, <2 x double> %c) {
  %r = call <2 x double> @llvm.aarch64.neon.vcmla.rot180.v2f64(<2 x double> %a, <2 x double> %b, <2 x double> %c)
  ret <2 x double> %r
}

define <2 x float> @vcmla_rot270_v2f32(<2 x float> %a, <2 x float> %b, <2 x float> %c) {
  %r = call <2 x float> @llvm.aarch64.neon.vcmla.rot270.v2f32(<2 x float> %a, <2 x float> %b, <2 x float> %c)
  ret <2 x float> %r
}

define <4 x float> @vcadd_rot90_v4f32(<4 x float> %a, <4 x float> %b) {
  %r = call <4 x float> @llvm.aarch64.neon.vcadd.rot90.v4f32(<4 x float> %a, <4 x float> %b)
  ret <4 x float> %r
}

define <4 x half> @vcadd_rot270_v4f16(<4 x half> %a, <4 x half> %b) {
  %r = call <4 x half> @llvm.aarch64.neon.vcadd.rot270.v4f16(<4 x half> %a, <4 x half> %b)
  ret <4 x half> %r
}

define <4 x float> @fmlal_v4f32(<4 x float> %a, <8 x half> %b, <8 x half> %c) {
  %r = call <4 x float> @llvm.aarch64.neon.fmlal.v4f32.v8f16(<4 x float> %a, <8 x half> %b, <8 x half> %c)
  ret <4 x float> %r
}

define <2 x float> @fmlal2_v2f32(<2 x float> %a, <4 x half> %b, <4 x half> %c) {
  %r = call <2 x float> @llvm.aarch64.neon.fmlal2.v2f32.v4f16(<2 x float> %a, <4 x half> %b, <4 x half> %c)
  ret <2 x float> %r
}

define <2 x float> @fmlsl_v2f32(<2 x float> %a, <4 x half> %b, <4 x half> %c) {
  %r = call <2 x float> @llvm.aarch64.neon.fmlsl.v2f32.v4f16(<2 x float> %a, <4 x half> %b, <4 x half> %c)
  ret <2 x float> %r
}

define <4 x float> @fmlsl2_v4f32(<4 x float> %a, <8 x half> %b, <8 x half> %c) {
  %r = call <4 x float> @llvm.aarch64.neon.fmlsl2.v4f32.v8f16(<4 x float> %a, <8 x half> %b, <8 x half> %c)
  ret <4 x float> %r
}

define <4 x float> @bfdot_v4f32(<4 x float> %a, <8 x bfloat> %b, <8 x bfloat> %c) {
  %r = call <4 x float> @llvm.aarch64.neon.bfdot.v4f32.v8bf16(<4 x float> %a, <8 x bfloat> %b, <8 x bfloat> %c)
  ret <4 x float> %r
}

define <2 x float> @bfdot_v2f32(<2 x float> %a, <4 x bfloat> %b, <4 x bfloat> %c) {
  %r = call <2 x float> @llvm.aarch64.neon.bfdot.v2f32.v4bf16(<2 x float> %a, <4 x bfloat> %b, <4 x bfloat> %c)
  ret <2 x float> %r
}

define <4 x float> @bfmlalb(<4 x float> %a, <8 x bfloat> %b, <8 x bfloat> %c) {
  %r = call <4 x float> @llvm.aarch64.neon.bfmlalb(<4 x float> %a, <8 x bfloat> %b, <8 x bfloat> %c)
  ret <4 x float> %r
}

define <4 x float> @bfmlalt(<4 x float> %a, <8 x bfloat> %b, <8 x bfloat> %c) {
  %r = call <4 x float> @llvm.aarch64.neon.bfmlalt(<4 x float> %a, <8 x bfloat> %b, <8 x bfloat> %c)
  ret <4 x float> %r
}

define <4 x float> @bfmmla(<4 x float> %a, <8 x bfloat> %b, <8 x bfloat> %c) {
  %r = call <4 x float> @llvm.aarch64.neon.bfmmla(<4 x float> %a, <8 x bfloat> %b, <8 x bfloat> %c)
  ret <4 x float> %r
}

define half @frecpx_f16(half %a) {
  %r = call half @llvm.aarch64.neon.frecpx.f16(half %a)
  ret half %r
}

define float @frecpx_f32(float %a) {
  %r = call float @llvm.aarch64.neon.frecpx.f32(float %a)
  ret float %r
}

define double @frecpx_f64(double %a) {
  %r = call double @llvm.aarch64.neon.frecpx.f64(double %a)
  ret double %r
}

define <4 x float> @frintn_v4f32(<4 x float> %a) {
  %r = call <4 x float> @llvm.aarch64.neon.frintn.v4f32(<4 x float> %a)
  ret <4 x float> %r
}

define <2 x double> @frint32x_v2f64(<2 x double> %a) {
  %r = call <2 x double> @llvm.aarch64.neon.frint32x.v2f64(<2 x double> %a)
  ret <2 x double> %r
}

define <4 x float> @frint32z_v4f32(<4 x float> %a) {
  %r = call <4 x float> @llvm.aarch64.neon.frint32z.v4f32(<4 x float> %a)
  ret <4 x float> %r
}

define <2 x float> @frint64x_v2f32(<2 x float> %a) {
  %r = call <2 x float> @llvm.aarch64.neon.frint64x.v2f32(<2 x float> %a)
  ret <2 x float> %r
}

define <2 x double> @frint64z_v2f64(<2 x double> %a) {
  %r = call <2 x double> @llvm.aarch64.neon.frint64z.v2f64(<2 x double> %a)
  ret <2 x double> %r
}

define float @frint32x_f32(float %a) {
  %r = call float @llvm.aarch64.frint32x.f32(float %a)
  ret float %r
}

define double @frint32z_f64(double %a) {
  %r = call double @llvm.aarch64.frint32z.f64(double %a)
  ret double %r
}

define double @frint64x_f64(double %a) {
  %r = call double @llvm.aarch64.frint64x.f64(double %a)
  ret double %r
}

define float @frint64z_f32(float %a) {
  %r = call float @llvm.aarch64.frint64z.f32(float %a)
  ret float %r
}
