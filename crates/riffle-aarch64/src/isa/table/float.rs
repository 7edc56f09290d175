//! Floating point, scalar and vector.

use super::Sizing;

// Each group of vector instructions has its own way of saying half precision.
const SAME: Sizing = FloatLanes(0x0060_c000);
const MISC: Sizing = FloatLanes(0x0058_0000);
const INDEXED: Sizing = FloatLanes(0x0080_0000);
const REDUCE: Sizing = FloatLanes(0x2000_0000);
const COMPLEX: Sizing = FloatLanes(0x00c0_0000);

const ALL: u16 = FLOAT | HSD;

rows! {
    BINARY(FLOAT, FloatType) FloatAdd { Fadd 0x1e202800, Fsub 0x1e203800 }
    BINARY(FLOAT, FloatType) FloatMultiply { Fmul 0x1e200800, Fnmul 0x1e208800 }
    BINARY(FLOAT, FloatType) FloatDivideH { Fdiv 0x1e201800 }
    BINARY(FLOAT, FloatType) FloatSimple { Fmax 0x1e204800, Fmin 0x1e205800, Fmaxnm 0x1e206800, Fminnm 0x1e207800 }
    TERNARY(FLOAT, FloatType) FloatFused { Fmadd 0x1f000000, Fmsub 0x1f008000, Fnmadd 0x1f200000, Fnmsub 0x1f208000 }
    UNARY(FLOAT, FloatType) FloatSimple { Fmov 0x1e204000, Fabs 0x1e20c000, Fneg 0x1e214000 }
    UNARY(FLOAT, FloatType) FloatRootH { Fsqrt 0x1e21c000 }
    UNARY(FLOAT, FloatType) ConvertScalar { Frintn 0x1e244000, Frintp 0x1e24c000, Frintm 0x1e254000 }
    UNARY(FLOAT, FloatType) ConvertScalar { Frintz 0x1e25c000, Frinta 0x1e264000, Frintx 0x1e274000, Frinti 0x1e27c000 }
    UNARY(S | D, FloatType) ConvertScalar + FRINT { Frint32z 0x1e284000, Frint32x 0x1e28c000 }
    UNARY(S | D, FloatType) ConvertScalar + FRINT { Frint64z 0x1e294000, Frint64x 0x1e29c000 }
    FLOAT_IMM(FLOAT, FloatType) VectorImm { Fmov 0x1e201000 }
    FLOAT_COMPARE(FLOAT, FloatType) FloatCompare { Fcmp 0x1e202000, Fcmpe 0x1e202010 }
    FLOAT_COMPARE_ZERO(FLOAT, FloatType) FloatCompare { Fcmp 0x1e202008, Fcmpe 0x1e202018 }
    COMPARE_IF(FLOAT, FloatType) FloatCompare { Fccmp 0x1e200400 }
    SELECT(FLOAT, FloatType) FloatSelect { Fcsel 0x1e200c00 }

    TO_GPR(H | S, FloatType) MoveToGpr { FmovToGpr 0x1e260000 }
    TO_GPR(D, FloatType) MoveToGpr { FmovToGpr 0x9e260000 }
    FROM_GPR(H | S, FloatType) MoveFromGpr { FmovFromGpr 0x1e270000 }
    FROM_GPR(D, FloatType) MoveFromGpr { FmovFromGpr 0x9e270000 }
    CONVERT_FROM_FIXED(FLOAT, FloatType) ConvertFromGpr { Scvtf 0x1e020000, Ucvtf 0x1e030000 }
    CONVERT_TO_FIXED(FLOAT, FloatType) ConvertToGpr { Fcvtzs 0x1e180000, Fcvtzu 0x1e190000 }
    CONVERT_TO_GPR(FLOAT, FloatType) ConvertToGpr { Fcvtns 0x1e200000, Fcvtnu 0x1e210000, Fcvtas 0x1e240000 }
    CONVERT_TO_GPR(FLOAT, FloatType) ConvertToGpr { Fcvtau 0x1e250000, Fcvtps 0x1e280000, Fcvtpu 0x1e290000 }
    CONVERT_TO_GPR(FLOAT, FloatType) ConvertToGpr { Fcvtms 0x1e300000, Fcvtmu 0x1e310000 }
    CONVERT(H, Fixed) ConvertScalar { Fcvt 0x1e23c000 }
    CONVERT(S, Fixed) ConvertScalar { Fcvt 0x1e224000 }
    CONVERT(D, Fixed) ConvertScalar { Fcvt 0x1e22c000 }
    FROM_SINGLE(H, Fixed) ConvertScalar + BF16 { Bfcvt 0x1e634000 }

    BINARY(HSD, SAME) FloatAdd { Fadd 0x0e20d400, Fsub 0x0ea0d400, Faddp 0x2e20d400 }
    BINARY(ALL, SAME) FloatAdd { Fabd 0x2ea0d400 }
    BINARY(HSD, SAME) FloatMultiply { Fmul 0x2e20dc00 }
    BINARY(ALL, SAME) FloatMultiply { Fmulx 0x0e20dc00 }
    BINARY(HSD, SAME) FloatDivideH { Fdiv 0x2e20fc00 }
    BINARY(HSD, SAME) FloatSimple { Fmax 0x0e20f400, Fmin 0x0ea0f400, Fmaxnm 0x0e20c400, Fminnm 0x0ea0c400 }
    BINARY(HSD, SAME) FloatSimple { Fmaxp 0x2e20f400, Fminp 0x2ea0f400, Fmaxnmp 0x2e20c400, Fminnmp 0x2ea0c400 }
    BINARY(ALL, SAME) FloatSimple { Fcmeq 0x0e20e400, Fcmge 0x2e20e400, Fcmgt 0x2ea0e400 }
    BINARY(ALL, SAME) FloatSimple { Facge 0x2e20ec00, Facgt 0x2ea0ec00 }
    BINARY(ALL, SAME) FloatStep { Frecps 0x0e20fc00, Frsqrts 0x0ea0fc00 }
    BINARY_INTO(HSD, SAME) FloatFused { Fmla 0x0e20cc00, Fmls 0x0ea0cc00 }
    BY_LANE(ALL, INDEXED) FloatMultiply { Fmul 0x0f809000, Fmulx 0x2f809000 }
    BY_LANE_INTO(ALL, INDEXED) FloatFused { Fmla 0x0f801000, Fmls 0x0f805000 }
    AGAINST_FLOAT_ZERO(ALL, MISC) FloatSimple { Fcmgt 0x0ea0c800, Fcmeq 0x0ea0d800, Fcmlt 0x0ea0e800 }
    AGAINST_FLOAT_ZERO(ALL, MISC) FloatSimple { Fcmge 0x2ea0c800, Fcmle 0x2ea0d800 }
    UNARY(HSD, MISC) FloatSimple { Fabs 0x0ea0f800, Fneg 0x2ea0f800 }
    UNARY(HSD, MISC) FloatRootH { Fsqrt 0x2ea1f800 }
    UNARY(ALL, MISC) Estimate { Frecpe 0x0ea1d800, Frsqrte 0x2ea1d800 }
    UNARY(FLOAT, MISC) Estimate { Frecpx 0x0ea1f800 }
    VECTOR_FLOAT_IMM(VH, Full) VectorImm + FP16 { Fmov 0x0f00fc00 }
    VECTOR_FLOAT_IMM(VS, Full) VectorImm { Fmov 0x0f00f400 }
    VECTOR_FLOAT_IMM(V2D, Full) VectorImm { Fmov 0x2f00f400 }

    PAIRWISE_SCALAR(FLOAT, REDUCE) FloatAdd { Faddp 0x2e30d800 }
    PAIRWISE_SCALAR(FLOAT, REDUCE) FloatSimple { Fmaxp 0x2e30f800, Fminp 0x2eb0f800 }
    PAIRWISE_SCALAR(FLOAT, REDUCE) FloatSimple { Fmaxnmp 0x2e30c800, Fminnmp 0x2eb0c800 }
    ACROSS(VH | V4S, REDUCE) FloatReduce { Fmaxv 0x2e30f800, Fminv 0x2eb0f800, Fmaxnmv 0x2e30c800, Fminnmv 0x2eb0c800 }

    UNARY(HSD, MISC) ConvertH { Frintn 0x0e218800, Frintm 0x0e219800, Frintp 0x0ea18800, Frintz 0x0ea19800 }
    UNARY(HSD, MISC) ConvertH { Frinta 0x2e218800, Frintx 0x2e219800, Frinti 0x2ea19800 }
    UNARY(SD, MISC) ConvertH + FRINT { Frint32z 0x0e21e800, Frint32x 0x2e21e800 }
    UNARY(SD, MISC) ConvertH + FRINT { Frint64z 0x0e21f800, Frint64x 0x2e21f800 }
    UNARY(ALL, MISC) ConvertH { Scvtf 0x0e21d800, Ucvtf 0x2e21d800, Fcvtzs 0x0ea1b800, Fcvtzu 0x2ea1b800 }
    UNARY(ALL, MISC) ConvertH { Fcvtns 0x0e21a800, Fcvtnu 0x2e21a800, Fcvtps 0x0ea1a800, Fcvtpu 0x2ea1a800 }
    UNARY(ALL, MISC) ConvertH { Fcvtms 0x0e21b800, Fcvtmu 0x2e21b800, Fcvtas 0x0e21c800, Fcvtau 0x2e21c800 }
    RIGHT(S | D | SD, FullOrScalar) ConvertH { Scvtf 0x0f00e400, Ucvtf 0x2f00e400 }
    RIGHT(S | D | SD, FullOrScalar) ConvertH { Fcvtzs 0x0f00fc00, Fcvtzu 0x2f00fc00 }
    RIGHT(H | VH, FullOrScalar) ConvertH + FP16 { Scvtf 0x0f00e400, Ucvtf 0x2f00e400 }
    RIGHT(H | VH, FullOrScalar) ConvertH + FP16 { Fcvtzs 0x0f00fc00, Fcvtzu 0x2f00fc00 }
    LONG_UNARY(VH, Full) ConvertWidth { Fcvtl 0x0e217800 }
    LONG_UNARY(VS, Full) ConvertScalar { Fcvtl 0x0e617800 }
    NARROW(VH, Full) ConvertWidth { Fcvtn 0x0e216800 }
    NARROW(VS, Full) ConvertScalar { Fcvtn 0x0e616800 }
    NARROW(S | VS, FullOrScalar) ConvertScalar { Fcvtxn 0x2e616800 }
    NARROW(VH, Full) ConvertWidth + BF16 { Bfcvtn 0x0ea16800 }

    WIDENING_FLOAT(VS, Full) FloatWiden + FHM { Fmlal 0x0e20ec00, Fmlsl 0x0ea0ec00 }
    WIDENING_FLOAT(VS, Full) FloatWiden + FHM { Fmlal2 0x2e20cc00, Fmlsl2 0x2ea0cc00 }
    WIDENING_FLOAT_BY_LANE(VS, Full) FloatWiden + FHM { Fmlal 0x0f800000, Fmlsl 0x0f804000 }
    WIDENING_FLOAT_BY_LANE(VS, Full) FloatWiden + FHM { Fmlal2 0x2f808000, Fmlsl2 0x2f80c000 }
    DOT_HALVES(VS, Full) FloatDot + BF16 { Bfdot 0x2e40fc00 }
    DOT_HALVES_BY_LANE(VS, Full) FloatDot + BF16 { Bfdot 0x0f40f000 }
    DOT_HALVES(V4S, Fixed) FloatDot + BF16 { Bfmmla 0x6e40ec00 }
    DOT_HALVES(V4S, Fixed) FloatWiden + BF16 { Bfmlalb 0x2ec0fc00, Bfmlalt 0x6ec0fc00 }
    ALTERNATE_BY_LANE(V4S, Fixed) FloatWiden + BF16 { Bfmlalb 0x0fc0f000, Bfmlalt 0x4fc0f000 }
    COMPLEX_ADD(HSD, COMPLEX) FloatAdd + COMPLEX { Fcadd 0x2e80e400 }
    COMPLEX_MULTIPLY(HSD, COMPLEX) FloatFused + COMPLEX { Fcmla 0x2e80c400 }
    COMPLEX_BY_LANE(VH | V4S, COMPLEX) FloatFused + COMPLEX { Fcmla 0x2f801000 }
}
