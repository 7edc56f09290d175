; The interpreter and the instructions give each intrinsic the same meaning.
; riffle check
target triple = "x86_64-unknown-linux-gnu"

define <16 x i8> @sse2_pavg_b(<16 x i8> %a, <16 x i8> %b) {
  %r = call <16 x i8> @llvm.x86.sse2.pavg.b(<16 x i8> %a, <16 x i8> %b)
  ret <16 x i8> %r
}

define <32 x i8> @avx2_pavg_b(<32 x i8> %a, <32 x i8> %b) {
  %r = call <32 x i8> @llvm.x86.avx2.pavg.b(<32 x i8> %a, <32 x i8> %b)
  ret <32 x i8> %r
}

define <8 x i16> @sse2_pavg_w(<8 x i16> %a, <8 x i16> %b) {
  %r = call <8 x i16> @llvm.x86.sse2.pavg.w(<8 x i16> %a, <8 x i16> %b)
  ret <8 x i16> %r
}

define <16 x i16> @avx2_pavg_w(<16 x i16> %a, <16 x i16> %b) {
  %r = call <16 x i16> @llvm.x86.avx2.pavg.w(<16 x i16> %a, <16 x i16> %b)
  ret <16 x i16> %r
}

define <8 x i16> @sse2_pmulh_w(<8 x i16> %a, <8 x i16> %b) {
  %r = call <8 x i16> @llvm.x86.sse2.pmulh.w(<8 x i16> %a, <8 x i16> %b)
  ret <8 x i16> %r
}

define <16 x i16> @avx2_pmulh_w(<16 x i16> %a, <16 x i16> %b) {
  %r = call <16 x i16> @llvm.x86.avx2.pmulh.w(<16 x i16> %a, <16 x i16> %b)
  ret <16 x i16> %r
}

define <8 x i16> @sse2_pmulhu_w(<8 x i16> %a, <8 x i16> %b) {
  %r = call <8 x i16> @llvm.x86.sse2.pmulhu.w(<8 x i16> %a, <8 x i16> %b)
  ret <8 x i16> %r
}

define <16 x i16> @avx2_pmulhu_w(<16 x i16> %a, <16 x i16> %b) {
  %r = call <16 x i16> @llvm.x86.avx2.pmulhu.w(<16 x i16> %a, <16 x i16> %b)
  ret <16 x i16> %r
}

define <8 x i16> @ssse3_pmul_hr_sw_128(<8 x i16> %a, <8 x i16> %b) {
  %r = call <8 x i16> @llvm.x86.ssse3.pmul.hr.sw.128(<8 x i16> %a, <8 x i16> %b)
  ret <8 x i16> %r
}

define <16 x i16> @avx2_pmul_hr_sw(<16 x i16> %a, <16 x i16> %b) {
  %r = call <16 x i16> @llvm.x86.avx2.pmul.hr.sw(<16 x i16> %a, <16 x i16> %b)
  ret <16 x i16> %r
}

define <4 x i32> @sse2_pmadd_wd(<8 x i16> %a, <8 x i16> %b) {
  %r = call <4 x i32> @llvm.x86.sse2.pmadd.wd(<8 x i16> %a, <8 x i16> %b)
  ret <4 x i32> %r
}

define <8 x i32> @avx2_pmadd_wd(<16 x i16> %a, <16 x i16> %b) {
  %r = call <8 x i32> @llvm.x86.avx2.pmadd.wd(<16 x i16> %a, <16 x i16> %b)
  ret <8 x i32> %r
}

define <8 x i16> @ssse3_pmadd_ub_sw_128(<16 x i8> %a, <16 x i8> %b) {
  %r = call <8 x i16> @llvm.x86.ssse3.pmadd.ub.sw.128(<16 x i8> %a, <16 x i8> %b)
  ret <8 x i16> %r
}

define <16 x i16> @avx2_pmadd_ub_sw(<32 x i8> %a, <32 x i8> %b) {
  %r = call <16 x i16> @llvm.x86.avx2.pmadd.ub.sw(<32 x i8> %a, <32 x i8> %b)
  ret <16 x i16> %r
}

define <2 x i64> @sse2_psad_bw(<16 x i8> %a, <16 x i8> %b) {
  %r = call <2 x i64> @llvm.x86.sse2.psad.bw(<16 x i8> %a, <16 x i8> %b)
  ret <2 x i64> %r
}

define <4 x i64> @avx2_psad_bw(<32 x i8> %a, <32 x i8> %b) {
  %r = call <4 x i64> @llvm.x86.avx2.psad.bw(<32 x i8> %a, <32 x i8> %b)
  ret <4 x i64> %r
}

define <8 x i16> @sse41_mpsadbw(<16 x i8> %a, <16 x i8> %b) {
  %r = call <8 x i16> @llvm.x86.sse41.mpsadbw(<16 x i8> %a, <16 x i8> %b, i8 46)
  ret <8 x i16> %r
}

define <16 x i16> @avx2_mpsadbw(<32 x i8> %a, <32 x i8> %b) {
  %r = call <16 x i16> @llvm.x86.avx2.mpsadbw(<32 x i8> %a, <32 x i8> %b, i8 46)
  ret <16 x i16> %r
}

define <8 x i16> @sse41_phminposuw(<8 x i16> %a) {
  %r = call <8 x i16> @llvm.x86.sse41.phminposuw(<8 x i16> %a)
  ret <8 x i16> %r
}

define <16 x i8> @sse2_packsswb_128(<8 x i16> %a, <8 x i16> %b) {
  %r = call <16 x i8> @llvm.x86.sse2.packsswb.128(<8 x i16> %a, <8 x i16> %b)
  ret <16 x i8> %r
}

define <32 x i8> @avx2_packsswb(<16 x i16> %a, <16 x i16> %b) {
  %r = call <32 x i8> @llvm.x86.avx2.packsswb(<16 x i16> %a, <16 x i16> %b)
  ret <32 x i8> %r
}

define <16 x i8> @sse2_packuswb_128(<8 x i16> %a, <8 x i16> %b) {
  %r = call <16 x i8> @llvm.x86.sse2.packuswb.128(<8 x i16> %a, <8 x i16> %b)
  ret <16 x i8> %r
}

define <32 x i8> @avx2_packuswb(<16 x i16> %a, <16 x i16> %b) {
  %r = call <32 x i8> @llvm.x86.avx2.packuswb(<16 x i16> %a, <16 x i16> %b)
  ret <32 x i8> %r
}

define <8 x i16> @sse2_packssdw_128(<4 x i32> %a, <4 x i32> %b) {
  %r = call <8 x i16> @llvm.x86.sse2.packssdw.128(<4 x i32> %a, <4 x i32> %b)
  ret <8 x i16> %r
}

define <16 x i16> @avx2_packssdw(<8 x i32> %a, <8 x i32> %b) {
  %r = call <16 x i16> @llvm.x86.avx2.packssdw(<8 x i32> %a, <8 x i32> %b)
  ret <16 x i16> %r
}

define <8 x i16> @sse41_packusdw(<4 x i32> %a, <4 x i32> %b) {
  %r = call <8 x i16> @llvm.x86.sse41.packusdw(<4 x i32> %a, <4 x i32> %b)
  ret <8 x i16> %r
}

define <16 x i16> @avx2_packusdw(<8 x i32> %a, <8 x i32> %b) {
  %r = call <16 x i16> @llvm.x86.avx2.packusdw(<8 x i32> %a, <8 x i32> %b)
  ret <16 x i16> %r
}

define <16 x i8> @ssse3_psign_b_128(<16 x i8> %a, <16 x i8> %b) {
  %r = call <16 x i8> @llvm.x86.ssse3.psign.b.128(<16 x i8> %a, <16 x i8> %b)
  ret <16 x i8> %r
}

define <32 x i8> @avx2_psign_b(<32 x i8> %a, <32 x i8> %b) {
  %r = call <32 x i8> @llvm.x86.avx2.psign.b(<32 x i8> %a, <32 x i8> %b)
  ret <32 x i8> %r
}

define <4 x i32> @ssse3_psign_d_128(<4 x i32> %a, <4 x i32> %b) {
  %r = call <4 x i32> @llvm.x86.ssse3.psign.d.128(<4 x i32> %a, <4 x i32> %b)
  ret <4 x i32> %r
}

define <8 x i32> @avx2_psign_d(<8 x i32> %a, <8 x i32> %b) {
  %r = call <8 x i32> @llvm.x86.avx2.psign.d(<8 x i32> %a, <8 x i32> %b)
  ret <8 x i32> %r
}

define <8 x i16> @ssse3_phadd_w_128(<8 x i16> %a, <8 x i16> %b) {
  %r = call <8 x i16> @llvm.x86.ssse3.phadd.w.128(<8 x i16> %a, <8 x i16> %b)
  ret <8 x i16> %r
}

define <16 x i16> @avx2_phadd_w(<16 x i16> %a, <16 x i16> %b) {
  %r = call <16 x i16> @llvm.x86.avx2.phadd.w(<16 x i16> %a, <16 x i16> %b)
  ret <16 x i16> %r
}

define <8 x i16> @ssse3_phadd_sw_128(<8 x i16> %a, <8 x i16> %b) {
  %r = call <8 x i16> @llvm.x86.ssse3.phadd.sw.128(<8 x i16> %a, <8 x i16> %b)
  ret <8 x i16> %r
}

define <16 x i16> @avx2_phadd_sw(<16 x i16> %a, <16 x i16> %b) {
  %r = call <16 x i16> @llvm.x86.avx2.phadd.sw(<16 x i16> %a, <16 x i16> %b)
  ret <16 x i16> %r
}

define <4 x i32> @ssse3_phsub_d_128(<4 x i32> %a, <4 x i32> %b) {
  %r = call <4 x i32> @llvm.x86.ssse3.phsub.d.128(<4 x i32> %a, <4 x i32> %b)
  ret <4 x i32> %r
}

define <8 x i32> @avx2_phsub_d(<8 x i32> %a, <8 x i32> %b) {
  %r = call <8 x i32> @llvm.x86.avx2.phsub.d(<8 x i32> %a, <8 x i32> %b)
  ret <8 x i32> %r
}

define <8 x i16> @ssse3_phsub_sw_128(<8 x i16> %a, <8 x i16> %b) {
  %r = call <8 x i16> @llvm.x86.ssse3.phsub.sw.128(<8 x i16> %a, <8 x i16> %b)
  ret <8 x i16> %r
}

define <16 x i16> @avx2_phsub_sw(<16 x i16> %a, <16 x i16> %b) {
  %r = call <16 x i16> @llvm.x86.avx2.phsub.sw(<16 x i16> %a, <16 x i16> %b)
  ret <16 x i16> %r
}

define <8 x i16> @sse2_psll_w(<8 x i16> %a, <8 x i16> %b) {
  %r = call <8 x i16> @llvm.x86.sse2.psll.w(<8 x i16> %a, <8 x i16> %b)
  ret <8 x i16> %r
}

define <16 x i16> @avx2_psll_w(<16 x i16> %a, <8 x i16> %b) {
  %r = call <16 x i16> @llvm.x86.avx2.psll.w(<16 x i16> %a, <8 x i16> %b)
  ret <16 x i16> %r
}

define <4 x i32> @sse2_psra_d(<4 x i32> %a, <4 x i32> %b) {
  %r = call <4 x i32> @llvm.x86.sse2.psra.d(<4 x i32> %a, <4 x i32> %b)
  ret <4 x i32> %r
}

define <8 x i32> @avx2_psra_d(<8 x i32> %a, <4 x i32> %b) {
  %r = call <8 x i32> @llvm.x86.avx2.psra.d(<8 x i32> %a, <4 x i32> %b)
  ret <8 x i32> %r
}

define <2 x i64> @sse2_psrl_q(<2 x i64> %a, <2 x i64> %b) {
  %r = call <2 x i64> @llvm.x86.sse2.psrl.q(<2 x i64> %a, <2 x i64> %b)
  ret <2 x i64> %r
}

define <4 x i64> @avx2_psrl_q(<4 x i64> %a, <2 x i64> %b) {
  %r = call <4 x i64> @llvm.x86.avx2.psrl.q(<4 x i64> %a, <2 x i64> %b)
  ret <4 x i64> %r
}

define <8 x i16> @sse2_psrai_w(<8 x i16> %a, i32 %b) {
  %r = call <8 x i16> @llvm.x86.sse2.psrai.w(<8 x i16> %a, i32 %b)
  ret <8 x i16> %r
}

define <16 x i16> @avx2_psrai_w(<16 x i16> %a, i32 %b) {
  %r = call <16 x i16> @llvm.x86.avx2.psrai.w(<16 x i16> %a, i32 %b)
  ret <16 x i16> %r
}

define <2 x i64> @sse2_pslli_q(<2 x i64> %a, i32 %b) {
  %r = call <2 x i64> @llvm.x86.sse2.pslli.q(<2 x i64> %a, i32 %b)
  ret <2 x i64> %r
}

define <4 x i64> @avx2_pslli_q(<4 x i64> %a, i32 %b) {
  %r = call <4 x i64> @llvm.x86.avx2.pslli.q(<4 x i64> %a, i32 %b)
  ret <4 x i64> %r
}

define <4 x i32> @sse2_psrli_d_by_constant(<4 x i32> %a) {
  %r = call <4 x i32> @llvm.x86.sse2.psrli.d(<4 x i32> %a, i32 7)
  ret <4 x i32> %r
}

define <8 x i32> @avx2_psrli_d_by_constant(<8 x i32> %a) {
  %r = call <8 x i32> @llvm.x86.avx2.psrli.d(<8 x i32> %a, i32 7)
  ret <8 x i32> %r
}

define <8 x i16> @sse2_psrai_w_by_constant(<8 x i16> %a) {
  %r = call <8 x i16> @llvm.x86.sse2.psrai.w(<8 x i16> %a, i32 40)
  ret <8 x i16> %r
}

define <16 x i16> @avx2_psrai_w_by_constant(<16 x i16> %a) {
  %r = call <16 x i16> @llvm.x86.avx2.psrai.w(<16 x i16> %a, i32 40)
  ret <16 x i16> %r
}

define <4 x i32> @avx2_psllv_d(<4 x i32> %a, <4 x i32> %b) {
  %r = call <4 x i32> @llvm.x86.avx2.psllv.d(<4 x i32> %a, <4 x i32> %b)
  ret <4 x i32> %r
}

define <8 x i32> @avx2_psllv_d_256(<8 x i32> %a, <8 x i32> %b) {
  %r = call <8 x i32> @llvm.x86.avx2.psllv.d.256(<8 x i32> %a, <8 x i32> %b)
  ret <8 x i32> %r
}

define <2 x i64> @avx2_psrlv_q(<2 x i64> %a, <2 x i64> %b) {
  %r = call <2 x i64> @llvm.x86.avx2.psrlv.q(<2 x i64> %a, <2 x i64> %b)
  ret <2 x i64> %r
}

define <4 x i64> @avx2_psrlv_q_256(<4 x i64> %a, <4 x i64> %b) {
  %r = call <4 x i64> @llvm.x86.avx2.psrlv.q.256(<4 x i64> %a, <4 x i64> %b)
  ret <4 x i64> %r
}

define <4 x i32> @avx2_psrav_d(<4 x i32> %a, <4 x i32> %b) {
  %r = call <4 x i32> @llvm.x86.avx2.psrav.d(<4 x i32> %a, <4 x i32> %b)
  ret <4 x i32> %r
}

define <8 x i32> @avx2_psrav_d_256(<8 x i32> %a, <8 x i32> %b) {
  %r = call <8 x i32> @llvm.x86.avx2.psrav.d.256(<8 x i32> %a, <8 x i32> %b)
  ret <8 x i32> %r
}

define <16 x i8> @ssse3_pshuf_b_128(<16 x i8> %a, <16 x i8> %b) {
  %r = call <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8> %a, <16 x i8> %b)
  ret <16 x i8> %r
}

define <32 x i8> @avx2_pshuf_b(<32 x i8> %a, <32 x i8> %b) {
  %r = call <32 x i8> @llvm.x86.avx2.pshuf.b(<32 x i8> %a, <32 x i8> %b)
  ret <32 x i8> %r
}

define <8 x i32> @avx2_permd(<8 x i32> %a, <8 x i32> %b) {
  %r = call <8 x i32> @llvm.x86.avx2.permd(<8 x i32> %a, <8 x i32> %b)
  ret <8 x i32> %r
}

define <8 x float> @avx2_permps(<8 x float> %a, <8 x i32> %b) {
  %r = call <8 x float> @llvm.x86.avx2.permps(<8 x float> %a, <8 x i32> %b)
  ret <8 x float> %r
}

define <4 x float> @avx_vpermilvar_ps(<4 x float> %a, <4 x i32> %b) {
  %r = call <4 x float> @llvm.x86.avx.vpermilvar.ps(<4 x float> %a, <4 x i32> %b)
  ret <4 x float> %r
}

define <8 x float> @avx_vpermilvar_ps_256(<8 x float> %a, <8 x i32> %b) {
  %r = call <8 x float> @llvm.x86.avx.vpermilvar.ps.256(<8 x float> %a, <8 x i32> %b)
  ret <8 x float> %r
}

define <2 x double> @avx_vpermilvar_pd(<2 x double> %a, <2 x i64> %b) {
  %r = call <2 x double> @llvm.x86.avx.vpermilvar.pd(<2 x double> %a, <2 x i64> %b)
  ret <2 x double> %r
}

define <4 x double> @avx_vpermilvar_pd_256(<4 x double> %a, <4 x i64> %b) {
  %r = call <4 x double> @llvm.x86.avx.vpermilvar.pd.256(<4 x double> %a, <4 x i64> %b)
  ret <4 x double> %r
}

define <4 x float> @sse41_insertps(<4 x float> %a, <4 x float> %b) {
  %r = call <4 x float> @llvm.x86.sse41.insertps(<4 x float> %a, <4 x float> %b, i8 100)
  ret <4 x float> %r
}

define <16 x i8> @sse41_pblendvb(<16 x i8> %a, <16 x i8> %b, <16 x i8> %c) {
  %r = call <16 x i8> @llvm.x86.sse41.pblendvb(<16 x i8> %a, <16 x i8> %b, <16 x i8> %c)
  ret <16 x i8> %r
}

define <32 x i8> @avx2_pblendvb(<32 x i8> %a, <32 x i8> %b, <32 x i8> %c) {
  %r = call <32 x i8> @llvm.x86.avx2.pblendvb(<32 x i8> %a, <32 x i8> %b, <32 x i8> %c)
  ret <32 x i8> %r
}

define <4 x float> @sse41_blendvps(<4 x float> %a, <4 x float> %b, <4 x float> %c) {
  %r = call <4 x float> @llvm.x86.sse41.blendvps(<4 x float> %a, <4 x float> %b, <4 x float> %c)
  ret <4 x float> %r
}

define <8 x float> @avx_blendv_ps_256(<8 x float> %a, <8 x float> %b, <8 x float> %c) {
  %r = call <8 x float> @llvm.x86.avx.blendv.ps.256(<8 x float> %a, <8 x float> %b, <8 x float> %c)
  ret <8 x float> %r
}

define <2 x double> @sse41_blendvpd(<2 x double> %a, <2 x double> %b, <2 x double> %c) {
  %r = call <2 x double> @llvm.x86.sse41.blendvpd(<2 x double> %a, <2 x double> %b, <2 x double> %c)
  ret <2 x double> %r
}

define <4 x double> @avx_blendv_pd_256(<4 x double> %a, <4 x double> %b, <4 x double> %c) {
  %r = call <4 x double> @llvm.x86.avx.blendv.pd.256(<4 x double> %a, <4 x double> %b, <4 x double> %c)
  ret <4 x double> %r
}

define i32 @sse2_pmovmskb_128(<16 x i8> %a) {
  %r = call i32 @llvm.x86.sse2.pmovmskb.128(<16 x i8> %a)
  ret i32 %r
}

define i32 @avx2_pmovmskb(<32 x i8> %a) {
  %r = call i32 @llvm.x86.avx2.pmovmskb(<32 x i8> %a)
  ret i32 %r
}

define i32 @sse_movmsk_ps(<4 x float> %a) {
  %r = call i32 @llvm.x86.sse.movmsk.ps(<4 x float> %a)
  ret i32 %r
}

define i32 @avx_movmsk_ps_256(<8 x float> %a) {
  %r = call i32 @llvm.x86.avx.movmsk.ps.256(<8 x float> %a)
  ret i32 %r
}

define i32 @sse2_movmsk_pd(<2 x double> %a) {
  %r = call i32 @llvm.x86.sse2.movmsk.pd(<2 x double> %a)
  ret i32 %r
}

define i32 @avx_movmsk_pd_256(<4 x double> %a) {
  %r = call i32 @llvm.x86.avx.movmsk.pd.256(<4 x double> %a)
  ret i32 %r
}

define i32 @sse41_ptestz(<2 x i64> %a, <2 x i64> %b) {
  %r = call i32 @llvm.x86.sse41.ptestz(<2 x i64> %a, <2 x i64> %b)
  ret i32 %r
}

define i32 @avx_ptestz_256(<4 x i64> %a, <4 x i64> %b) {
  %r = call i32 @llvm.x86.avx.ptestz.256(<4 x i64> %a, <4 x i64> %b)
  ret i32 %r
}

define i32 @sse41_ptestc(<2 x i64> %a, <2 x i64> %b) {
  %r = call i32 @llvm.x86.sse41.ptestc(<2 x i64> %a, <2 x i64> %b)
  ret i32 %r
}

define i32 @avx_ptestc_256(<4 x i64> %a, <4 x i64> %b) {
  %r = call i32 @llvm.x86.avx.ptestc.256(<4 x i64> %a, <4 x i64> %b)
  ret i32 %r
}

define i32 @sse41_ptestnzc(<2 x i64> %a, <2 x i64> %b) {
  %r = call i32 @llvm.x86.sse41.ptestnzc(<2 x i64> %a, <2 x i64> %b)
  ret i32 %r
}

define i32 @avx_ptestnzc_256(<4 x i64> %a, <4 x i64> %b) {
  %r = call i32 @llvm.x86.avx.ptestnzc.256(<4 x i64> %a, <4 x i64> %b)
  ret i32 %r
}

define i32 @avx_vtestz_ps(<4 x float> %a, <4 x float> %b) {
  %r = call i32 @llvm.x86.avx.vtestz.ps(<4 x float> %a, <4 x float> %b)
  ret i32 %r
}

define i32 @avx_vtestz_ps_256(<8 x float> %a, <8 x float> %b) {
  %r = call i32 @llvm.x86.avx.vtestz.ps.256(<8 x float> %a, <8 x float> %b)
  ret i32 %r
}

define i32 @avx_vtestc_pd(<2 x double> %a, <2 x double> %b) {
  %r = call i32 @llvm.x86.avx.vtestc.pd(<2 x double> %a, <2 x double> %b)
  ret i32 %r
}

define i32 @avx_vtestc_pd_256(<4 x double> %a, <4 x double> %b) {
  %r = call i32 @llvm.x86.avx.vtestc.pd.256(<4 x double> %a, <4 x double> %b)
  ret i32 %r
}

define <4 x float> @sse_min_ps(<4 x float> %a, <4 x float> %b) {
  %r = call <4 x float> @llvm.x86.sse.min.ps(<4 x float> %a, <4 x float> %b)
  ret <4 x float> %r
}

define <8 x float> @avx_min_ps_256(<8 x float> %a, <8 x float> %b) {
  %r = call <8 x float> @llvm.x86.avx.min.ps.256(<8 x float> %a, <8 x float> %b)
  ret <8 x float> %r
}

define <2 x double> @sse2_max_pd(<2 x double> %a, <2 x double> %b) {
  %r = call <2 x double> @llvm.x86.sse2.max.pd(<2 x double> %a, <2 x double> %b)
  ret <2 x double> %r
}

define <4 x double> @avx_max_pd_256(<4 x double> %a, <4 x double> %b) {
  %r = call <4 x double> @llvm.x86.avx.max.pd.256(<4 x double> %a, <4 x double> %b)
  ret <4 x double> %r
}

define <4 x float> @sse_max_ss(<4 x float> %a, <4 x float> %b) {
  %r = call <4 x float> @llvm.x86.sse.max.ss(<4 x float> %a, <4 x float> %b)
  ret <4 x float> %r
}

define <2 x double> @sse2_min_sd(<2 x double> %a, <2 x double> %b) {
  %r = call <2 x double> @llvm.x86.sse2.min.sd(<2 x double> %a, <2 x double> %b)
  ret <2 x double> %r
}

define <4 x float> @sse_cmp_ps(<4 x float> %a, <4 x float> %b) {
  %r = call <4 x float> @llvm.x86.sse.cmp.ps(<4 x float> %a, <4 x float> %b, i8 13)
  ret <4 x float> %r
}

define <8 x float> @avx_cmp_ps_256(<8 x float> %a, <8 x float> %b) {
  %r = call <8 x float> @llvm.x86.avx.cmp.ps.256(<8 x float> %a, <8 x float> %b, i8 13)
  ret <8 x float> %r
}

define <2 x double> @sse2_cmp_pd(<2 x double> %a, <2 x double> %b) {
  %r = call <2 x double> @llvm.x86.sse2.cmp.pd(<2 x double> %a, <2 x double> %b, i8 5)
  ret <2 x double> %r
}

define <4 x double> @avx_cmp_pd_256(<4 x double> %a, <4 x double> %b) {
  %r = call <4 x double> @llvm.x86.avx.cmp.pd.256(<4 x double> %a, <4 x double> %b, i8 5)
  ret <4 x double> %r
}

define <4 x float> @sse_cmp_ss(<4 x float> %a, <4 x float> %b) {
  %r = call <4 x float> @llvm.x86.sse.cmp.ss(<4 x float> %a, <4 x float> %b, i8 2)
  ret <4 x float> %r
}

define <4 x float> @sse41_round_ps(<4 x float> %a) {
  %r = call <4 x float> @llvm.x86.sse41.round.ps(<4 x float> %a, i32 9)
  ret <4 x float> %r
}

define <8 x float> @avx_round_ps_256(<8 x float> %a) {
  %r = call <8 x float> @llvm.x86.avx.round.ps.256(<8 x float> %a, i32 9)
  ret <8 x float> %r
}

define <2 x double> @sse41_round_pd(<2 x double> %a) {
  %r = call <2 x double> @llvm.x86.sse41.round.pd(<2 x double> %a, i32 4)
  ret <2 x double> %r
}

define <4 x double> @avx_round_pd_256(<4 x double> %a) {
  %r = call <4 x double> @llvm.x86.avx.round.pd.256(<4 x double> %a, i32 4)
  ret <4 x double> %r
}

define <2 x double> @sse41_round_sd(<2 x double> %a, <2 x double> %b) {
  %r = call <2 x double> @llvm.x86.sse41.round.sd(<2 x double> %a, <2 x double> %b, i32 10)
  ret <2 x double> %r
}

define <4 x float> @sse3_hadd_ps(<4 x float> %a, <4 x float> %b) {
  %r = call <4 x float> @llvm.x86.sse3.hadd.ps(<4 x float> %a, <4 x float> %b)
  ret <4 x float> %r
}

define <8 x float> @avx_hadd_ps_256(<8 x float> %a, <8 x float> %b) {
  %r = call <8 x float> @llvm.x86.avx.hadd.ps.256(<8 x float> %a, <8 x float> %b)
  ret <8 x float> %r
}

define <2 x double> @sse3_hsub_pd(<2 x double> %a, <2 x double> %b) {
  %r = call <2 x double> @llvm.x86.sse3.hsub.pd(<2 x double> %a, <2 x double> %b)
  ret <2 x double> %r
}

define <4 x double> @avx_hsub_pd_256(<4 x double> %a, <4 x double> %b) {
  %r = call <4 x double> @llvm.x86.avx.hsub.pd.256(<4 x double> %a, <4 x double> %b)
  ret <4 x double> %r
}

define <4 x float> @sse3_addsub_ps(<4 x float> %a, <4 x float> %b) {
  %r = call <4 x float> @llvm.x86.sse3.addsub.ps(<4 x float> %a, <4 x float> %b)
  ret <4 x float> %r
}

define <8 x float> @avx_addsub_ps_256(<8 x float> %a, <8 x float> %b) {
  %r = call <8 x float> @llvm.x86.avx.addsub.ps.256(<8 x float> %a, <8 x float> %b)
  ret <8 x float> %r
}

define <2 x double> @fma_vfmaddsub_pd(<2 x double> %a, <2 x double> %b, <2 x double> %c) {
  %r = call <2 x double> @llvm.x86.fma.vfmaddsub.pd(<2 x double> %a, <2 x double> %b, <2 x double> %c)
  ret <2 x double> %r
}

define <4 x double> @fma_vfmaddsub_pd_256(<4 x double> %a, <4 x double> %b, <4 x double> %c) {
  %r = call <4 x double> @llvm.x86.fma.vfmaddsub.pd.256(<4 x double> %a, <4 x double> %b, <4 x double> %c)
  ret <4 x double> %r
}

define <4 x float> @sse41_dpps(<4 x float> %a, <4 x float> %b) {
  %r = call <4 x float> @llvm.x86.sse41.dpps(<4 x float> %a, <4 x float> %b, i8 117)
  ret <4 x float> %r
}

define <8 x float> @avx_dp_ps_256(<8 x float> %a, <8 x float> %b) {
  %r = call <8 x float> @llvm.x86.avx.dp.ps.256(<8 x float> %a, <8 x float> %b, i8 117)
  ret <8 x float> %r
}

define <2 x double> @sse41_dppd(<2 x double> %a, <2 x double> %b) {
  %r = call <2 x double> @llvm.x86.sse41.dppd(<2 x double> %a, <2 x double> %b, i8 49)
  ret <2 x double> %r
}

define <4 x i32> @sse2_cvtps2dq(<4 x float> %a) {
  %r = call <4 x i32> @llvm.x86.sse2.cvtps2dq(<4 x float> %a)
  ret <4 x i32> %r
}

define <8 x i32> @avx_cvt_ps2dq_256(<8 x float> %a) {
  %r = call <8 x i32> @llvm.x86.avx.cvt.ps2dq.256(<8 x float> %a)
  ret <8 x i32> %r
}

define <4 x i32> @sse2_cvttps2dq(<4 x float> %a) {
  %r = call <4 x i32> @llvm.x86.sse2.cvttps2dq(<4 x float> %a)
  ret <4 x i32> %r
}

define <8 x i32> @avx_cvtt_ps2dq_256(<8 x float> %a) {
  %r = call <8 x i32> @llvm.x86.avx.cvtt.ps2dq.256(<8 x float> %a)
  ret <8 x i32> %r
}

define <4 x i32> @sse2_cvtpd2dq(<2 x double> %a) {
  %r = call <4 x i32> @llvm.x86.sse2.cvtpd2dq(<2 x double> %a)
  ret <4 x i32> %r
}

define <4 x i32> @avx_cvt_pd2dq_256(<4 x double> %a) {
  %r = call <4 x i32> @llvm.x86.avx.cvt.pd2dq.256(<4 x double> %a)
  ret <4 x i32> %r
}

define <4 x i32> @sse2_cvttpd2dq(<2 x double> %a) {
  %r = call <4 x i32> @llvm.x86.sse2.cvttpd2dq(<2 x double> %a)
  ret <4 x i32> %r
}

define <4 x i32> @avx_cvtt_pd2dq_256(<4 x double> %a) {
  %r = call <4 x i32> @llvm.x86.avx.cvtt.pd2dq.256(<4 x double> %a)
  ret <4 x i32> %r
}

define <4 x float> @sse2_cvtpd2ps(<2 x double> %a) {
  %r = call <4 x float> @llvm.x86.sse2.cvtpd2ps(<2 x double> %a)
  ret <4 x float> %r
}

define <4 x float> @avx_cvt_pd2_ps_256(<4 x double> %a) {
  %r = call <4 x float> @llvm.x86.avx.cvt.pd2.ps.256(<4 x double> %a)
  ret <4 x float> %r
}

define <4 x float> @sse2_cvtsd2ss(<4 x float> %a, <2 x double> %b) {
  %r = call <4 x float> @llvm.x86.sse2.cvtsd2ss(<4 x float> %a, <2 x double> %b)
  ret <4 x float> %r
}

define <8 x i16> @vcvtps2ph_128(<4 x float> %a) {
  %r = call <8 x i16> @llvm.x86.vcvtps2ph.128(<4 x float> %a, i32 3)
  ret <8 x i16> %r
}

define <8 x i16> @vcvtps2ph_256(<8 x float> %a) {
  %r = call <8 x i16> @llvm.x86.vcvtps2ph.256(<8 x float> %a, i32 3)
  ret <8 x i16> %r
}

define i32 @sse_cvtss2si(<4 x float> %a) {
  %r = call i32 @llvm.x86.sse.cvtss2si(<4 x float> %a)
  ret i32 %r
}

define i64 @sse_cvttss2si64(<4 x float> %a) {
  %r = call i64 @llvm.x86.sse.cvttss2si64(<4 x float> %a)
  ret i64 %r
}

define i32 @sse2_cvttsd2si(<2 x double> %a) {
  %r = call i32 @llvm.x86.sse2.cvttsd2si(<2 x double> %a)
  ret i32 %r
}

define i64 @sse2_cvtsd2si64(<2 x double> %a) {
  %r = call i64 @llvm.x86.sse2.cvtsd2si64(<2 x double> %a)
  ret i64 %r
}

define i32 @sse_comieq_ss(<4 x float> %a, <4 x float> %b) {
  %r = call i32 @llvm.x86.sse.comieq.ss(<4 x float> %a, <4 x float> %b)
  ret i32 %r
}

define i32 @sse_comilt_ss(<4 x float> %a, <4 x float> %b) {
  %r = call i32 @llvm.x86.sse.comilt.ss(<4 x float> %a, <4 x float> %b)
  ret i32 %r
}

define i32 @sse_ucomile_ss(<4 x float> %a, <4 x float> %b) {
  %r = call i32 @llvm.x86.sse.ucomile.ss(<4 x float> %a, <4 x float> %b)
  ret i32 %r
}

define i32 @sse2_ucomineq_sd(<2 x double> %a, <2 x double> %b) {
  %r = call i32 @llvm.x86.sse2.ucomineq.sd(<2 x double> %a, <2 x double> %b)
  ret i32 %r
}

define i32 @sse2_comigt_sd(<2 x double> %a, <2 x double> %b) {
  %r = call i32 @llvm.x86.sse2.comigt.sd(<2 x double> %a, <2 x double> %b)
  ret i32 %r
}

define i32 @sse2_ucomige_sd(<2 x double> %a, <2 x double> %b) {
  %r = call i32 @llvm.x86.sse2.ucomige.sd(<2 x double> %a, <2 x double> %b)
  ret i32 %r
}

declare <16 x i8> @llvm.x86.sse2.pavg.b(<16 x i8>, <16 x i8>)
declare <32 x i8> @llvm.x86.avx2.pavg.b(<32 x i8>, <32 x i8>)
declare <8 x i16> @llvm.x86.sse2.pavg.w(<8 x i16>, <8 x i16>)
declare <16 x i16> @llvm.x86.avx2.pavg.w(<16 x i16>, <16 x i16>)
declare <8 x i16> @llvm.x86.sse2.pmulh.w(<8 x i16>, <8 x i16>)
declare <16 x i16> @llvm.x86.avx2.pmulh.w(<16 x i16>, <16 x i16>)
declare <8 x i16> @llvm.x86.sse2.pmulhu.w(<8 x i16>, <8 x i16>)
declare <16 x i16> @llvm.x86.avx2.pmulhu.w(<16 x i16>, <16 x i16>)
declare <8 x i16> @llvm.x86.ssse3.pmul.hr.sw.128(<8 x i16>, <8 x i16>)
declare <16 x i16> @llvm.x86.avx2.pmul.hr.sw(<16 x i16>, <16 x i16>)
declare <4 x i32> @llvm.x86.sse2.pmadd.wd(<8 x i16>, <8 x i16>)
declare <8 x i32> @llvm.x86.avx2.pmadd.wd(<16 x i16>, <16 x i16>)
declare <8 x i16> @llvm.x86.ssse3.pmadd.ub.sw.128(<16 x i8>, <16 x i8>)
declare <16 x i16> @llvm.x86.avx2.pmadd.ub.sw(<32 x i8>, <32 x i8>)
declare <2 x i64> @llvm.x86.sse2.psad.bw(<16 x i8>, <16 x i8>)
declare <4 x i64> @llvm.x86.avx2.psad.bw(<32 x i8>, <32 x i8>)
declare <8 x i16> @llvm.x86.sse41.mpsadbw(<16 x i8>, <16 x i8>, i8)
declare <16 x i16> @llvm.x86.avx2.mpsadbw(<32 x i8>, <32 x i8>, i8)
declare <8 x i16> @llvm.x86.sse41.phminposuw(<8 x i16>)
declare <16 x i8> @llvm.x86.sse2.packsswb.128(<8 x i16>, <8 x i16>)
declare <32 x i8> @llvm.x86.avx2.packsswb(<16 x i16>, <16 x i16>)
declare <16 x i8> @llvm.x86.sse2.packuswb.128(<8 x i16>, <8 x i16>)
declare <32 x i8> @llvm.x86.avx2.packuswb(<16 x i16>, <16 x i16>)
declare <8 x i16> @llvm.x86.sse2.packssdw.128(<4 x i32>, <4 x i32>)
declare <16 x i16> @llvm.x86.avx2.packssdw(<8 x i32>, <8 x i32>)
declare <8 x i16> @llvm.x86.sse41.packusdw(<4 x i32>, <4 x i32>)
declare <16 x i16> @llvm.x86.avx2.packusdw(<8 x i32>, <8 x i32>)
declare <16 x i8> @llvm.x86.ssse3.psign.b.128(<16 x i8>, <16 x i8>)
declare <32 x i8> @llvm.x86.avx2.psign.b(<32 x i8>, <32 x i8>)
declare <4 x i32> @llvm.x86.ssse3.psign.d.128(<4 x i32>, <4 x i32>)
declare <8 x i32> @llvm.x86.avx2.psign.d(<8 x i32>, <8 x i32>)
declare <8 x i16> @llvm.x86.ssse3.phadd.w.128(<8 x i16>, <8 x i16>)
declare <16 x i16> @llvm.x86.avx2.phadd.w(<16 x i16>, <16 x i16>)
declare <8 x i16> @llvm.x86.ssse3.phadd.sw.128(<8 x i16>, <8 x i16>)
declare <16 x i16> @llvm.x86.avx2.phadd.sw(<16 x i16>, <16 x i16>)
declare <4 x i32> @llvm.x86.ssse3.phsub.d.128(<4 x i32>, <4 x i32>)
declare <8 x i32> @llvm.x86.avx2.phsub.d(<8 x i32>, <8 x i32>)
declare <8 x i16> @llvm.x86.ssse3.phsub.sw.128(<8 x i16>, <8 x i16>)
declare <16 x i16> @llvm.x86.avx2.phsub.sw(<16 x i16>, <16 x i16>)
declare <8 x i16> @llvm.x86.sse2.psll.w(<8 x i16>, <8 x i16>)
declare <16 x i16> @llvm.x86.avx2.psll.w(<16 x i16>, <8 x i16>)
declare <4 x i32> @llvm.x86.sse2.psra.d(<4 x i32>, <4 x i32>)
declare <8 x i32> @llvm.x86.avx2.psra.d(<8 x i32>, <4 x i32>)
declare <2 x i64> @llvm.x86.sse2.psrl.q(<2 x i64>, <2 x i64>)
declare <4 x i64> @llvm.x86.avx2.psrl.q(<4 x i64>, <2 x i64>)
declare <8 x i16> @llvm.x86.sse2.psrai.w(<8 x i16>, i32)
declare <16 x i16> @llvm.x86.avx2.psrai.w(<16 x i16>, i32)
declare <2 x i64> @llvm.x86.sse2.pslli.q(<2 x i64>, i32)
declare <4 x i64> @llvm.x86.avx2.pslli.q(<4 x i64>, i32)
declare <4 x i32> @llvm.x86.sse2.psrli.d(<4 x i32>, i32)
declare <8 x i32> @llvm.x86.avx2.psrli.d(<8 x i32>, i32)
declare <4 x i32> @llvm.x86.avx2.psllv.d(<4 x i32>, <4 x i32>)
declare <8 x i32> @llvm.x86.avx2.psllv.d.256(<8 x i32>, <8 x i32>)
declare <2 x i64> @llvm.x86.avx2.psrlv.q(<2 x i64>, <2 x i64>)
declare <4 x i64> @llvm.x86.avx2.psrlv.q.256(<4 x i64>, <4 x i64>)
declare <4 x i32> @llvm.x86.avx2.psrav.d(<4 x i32>, <4 x i32>)
declare <8 x i32> @llvm.x86.avx2.psrav.d.256(<8 x i32>, <8 x i32>)
declare <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8>, <16 x i8>)
declare <32 x i8> @llvm.x86.avx2.pshuf.b(<32 x i8>, <32 x i8>)
declare <8 x i32> @llvm.x86.avx2.permd(<8 x i32>, <8 x i32>)
declare <8 x float> @llvm.x86.avx2.permps(<8 x float>, <8 x i32>)
declare <4 x float> @llvm.x86.avx.vpermilvar.ps(<4 x float>, <4 x i32>)
declare <8 x float> @llvm.x86.avx.vpermilvar.ps.256(<8 x float>, <8 x i32>)
declare <2 x double> @llvm.x86.avx.vpermilvar.pd(<2 x double>, <2 x i64>)
declare <4 x double> @llvm.x86.avx.vpermilvar.pd.256(<4 x double>, <4 x i64>)
declare <4 x float> @llvm.x86.sse41.insertps(<4 x float>, <4 x float>, i8)
declare <16 x i8> @llvm.x86.sse41.pblendvb(<16 x i8>, <16 x i8>, <16 x i8>)
declare <32 x i8> @llvm.x86.avx2.pblendvb(<32 x i8>, <32 x i8>, <32 x i8>)
declare <4 x float> @llvm.x86.sse41.blendvps(<4 x float>, <4 x float>, <4 x float>)
declare <8 x float> @llvm.x86.avx.blendv.ps.256(<8 x float>, <8 x float>, <8 x float>)
declare <2 x double> @llvm.x86.sse41.blendvpd(<2 x double>, <2 x double>, <2 x double>)
declare <4 x double> @llvm.x86.avx.blendv.pd.256(<4 x double>, <4 x double>, <4 x double>)
declare i32 @llvm.x86.sse2.pmovmskb.128(<16 x i8>)
declare i32 @llvm.x86.avx2.pmovmskb(<32 x i8>)
declare i32 @llvm.x86.sse.movmsk.ps(<4 x float>)
declare i32 @llvm.x86.avx.movmsk.ps.256(<8 x float>)
declare i32 @llvm.x86.sse2.movmsk.pd(<2 x double>)
declare i32 @llvm.x86.avx.movmsk.pd.256(<4 x double>)
declare i32 @llvm.x86.sse41.ptestz(<2 x i64>, <2 x i64>)
declare i32 @llvm.x86.avx.ptestz.256(<4 x i64>, <4 x i64>)
declare i32 @llvm.x86.sse41.ptestc(<2 x i64>, <2 x i64>)
declare i32 @llvm.x86.avx.ptestc.256(<4 x i64>, <4 x i64>)
declare i32 @llvm.x86.sse41.ptestnzc(<2 x i64>, <2 x i64>)
declare i32 @llvm.x86.avx.ptestnzc.256(<4 x i64>, <4 x i64>)
declare i32 @llvm.x86.avx.vtestz.ps(<4 x float>, <4 x float>)
declare i32 @llvm.x86.avx.vtestz.ps.256(<8 x float>, <8 x float>)
declare i32 @llvm.x86.avx.vtestc.pd(<2 x double>, <2 x double>)
declare i32 @llvm.x86.avx.vtestc.pd.256(<4 x double>, <4 x double>)
declare <4 x float> @llvm.x86.sse.min.ps(<4 x float>, <4 x float>)
declare <8 x float> @llvm.x86.avx.min.ps.256(<8 x float>, <8 x float>)
declare <2 x double> @llvm.x86.sse2.max.pd(<2 x double>, <2 x double>)
declare <4 x double> @llvm.x86.avx.max.pd.256(<4 x double>, <4 x double>)
declare <4 x float> @llvm.x86.sse.max.ss(<4 x float>, <4 x float>)
declare <2 x double> @llvm.x86.sse2.min.sd(<2 x double>, <2 x double>)
declare <4 x float> @llvm.x86.sse.cmp.ps(<4 x float>, <4 x float>, i8)
declare <8 x float> @llvm.x86.avx.cmp.ps.256(<8 x float>, <8 x float>, i8)
declare <2 x double> @llvm.x86.sse2.cmp.pd(<2 x double>, <2 x double>, i8)
declare <4 x double> @llvm.x86.avx.cmp.pd.256(<4 x double>, <4 x double>, i8)
declare <4 x float> @llvm.x86.sse.cmp.ss(<4 x float>, <4 x float>, i8)
declare <4 x float> @llvm.x86.sse41.round.ps(<4 x float>, i32)
declare <8 x float> @llvm.x86.avx.round.ps.256(<8 x float>, i32)
declare <2 x double> @llvm.x86.sse41.round.pd(<2 x double>, i32)
declare <4 x double> @llvm.x86.avx.round.pd.256(<4 x double>, i32)
declare <2 x double> @llvm.x86.sse41.round.sd(<2 x double>, <2 x double>, i32)
declare <4 x float> @llvm.x86.sse3.hadd.ps(<4 x float>, <4 x float>)
declare <8 x float> @llvm.x86.avx.hadd.ps.256(<8 x float>, <8 x float>)
declare <2 x double> @llvm.x86.sse3.hsub.pd(<2 x double>, <2 x double>)
declare <4 x double> @llvm.x86.avx.hsub.pd.256(<4 x double>, <4 x double>)
declare <4 x float> @llvm.x86.sse3.addsub.ps(<4 x float>, <4 x float>)
declare <8 x float> @llvm.x86.avx.addsub.ps.256(<8 x float>, <8 x float>)
declare <2 x double> @llvm.x86.fma.vfmaddsub.pd(<2 x double>, <2 x double>, <2 x double>)
declare <4 x double> @llvm.x86.fma.vfmaddsub.pd.256(<4 x double>, <4 x double>, <4 x double>)
declare <4 x float> @llvm.x86.sse41.dpps(<4 x float>, <4 x float>, i8)
declare <8 x float> @llvm.x86.avx.dp.ps.256(<8 x float>, <8 x float>, i8)
declare <2 x double> @llvm.x86.sse41.dppd(<2 x double>, <2 x double>, i8)
declare <4 x i32> @llvm.x86.sse2.cvtps2dq(<4 x float>)
declare <8 x i32> @llvm.x86.avx.cvt.ps2dq.256(<8 x float>)
declare <4 x i32> @llvm.x86.sse2.cvttps2dq(<4 x float>)
declare <8 x i32> @llvm.x86.avx.cvtt.ps2dq.256(<8 x float>)
declare <4 x i32> @llvm.x86.sse2.cvtpd2dq(<2 x double>)
declare <4 x i32> @llvm.x86.avx.cvt.pd2dq.256(<4 x double>)
declare <4 x i32> @llvm.x86.sse2.cvttpd2dq(<2 x double>)
declare <4 x i32> @llvm.x86.avx.cvtt.pd2dq.256(<4 x double>)
declare <4 x float> @llvm.x86.sse2.cvtpd2ps(<2 x double>)
declare <4 x float> @llvm.x86.avx.cvt.pd2.ps.256(<4 x double>)
declare <4 x float> @llvm.x86.sse2.cvtsd2ss(<4 x float>, <2 x double>)
declare <8 x i16> @llvm.x86.vcvtps2ph.128(<4 x float>, i32)
declare <8 x i16> @llvm.x86.vcvtps2ph.256(<8 x float>, i32)
declare i32 @llvm.x86.sse.cvtss2si(<4 x float>)
declare i64 @llvm.x86.sse.cvttss2si64(<4 x float>)
declare i32 @llvm.x86.sse2.cvttsd2si(<2 x double>)
declare i64 @llvm.x86.sse2.cvtsd2si64(<2 x double>)
declare i32 @llvm.x86.sse.comieq.ss(<4 x float>, <4 x float>)
declare i32 @llvm.x86.sse.comilt.ss(<4 x float>, <4 x float>)
declare i32 @llvm.x86.sse.ucomile.ss(<4 x float>, <4 x float>)
declare i32 @llvm.x86.sse2.ucomineq.sd(<2 x double>, <2 x double>)
declare i32 @llvm.x86.sse2.comigt.sd(<2 x double>, <2 x double>)
declare i32 @llvm.x86.sse2.ucomige.sd(<2 x double>, <2 x double>)
