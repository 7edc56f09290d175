//! Integer vectors, permutes and cryptography.

const ALL: u16 = BHSD | SCALAR;
const WRAPPING: u16 = BHSD | D;
const DOUBLING: u16 = HS | H | S;
const NARROWING: u16 = BHS | B | H | S;
const REDUCIBLE: u16 = BHS & !V2S;
const LANE: u16 = FPR & !Q;
const SMALL_LANE: u16 = B | H | VB | VH;

rows! {
    BINARY(WRAPPING, Lanes) VectorAlu { Add 0x0e208400, Sub 0x2e208400, Cmtst 0x0e208c00, Cmeq 0x2e208c00 }
    BINARY(WRAPPING, Lanes) VectorAlu { Cmgt 0x0e203400, Cmhi 0x2e203400, Cmge 0x0e203c00, Cmhs 0x2e203c00 }
    BINARY(ALL, Lanes) VectorAlu { Sqadd 0x0e200c00, Uqadd 0x2e200c00, Sqsub 0x0e202c00, Uqsub 0x2e202c00 }
    BINARY(BHS, Lanes) VectorAlu { Shadd 0x0e200400, Uhadd 0x2e200400, Srhadd 0x0e201400, Urhadd 0x2e201400 }
    BINARY(BHS, Lanes) VectorAlu { Shsub 0x0e202400, Uhsub 0x2e202400, Sabd 0x0e207400, Uabd 0x2e207400 }
    BINARY(BHS, Lanes) VectorAlu { Smax 0x0e206400, Umax 0x2e206400, Smin 0x0e206c00, Umin 0x2e206c00 }
    BINARY_INTO(BHS, Lanes) VectorAccumulate { Saba 0x0e207c00, Uaba 0x2e207c00 }
    AGAINST_ZERO(WRAPPING, Lanes) VectorAlu { Cmgt 0x0e208800, Cmeq 0x0e209800, Cmlt 0x0e20a800 }
    AGAINST_ZERO(WRAPPING, Lanes) VectorAlu { Cmge 0x2e208800, Cmle 0x2e209800 }
    UNARY(WRAPPING, Lanes) VectorAlu { Abs 0x0e20b800, Neg 0x2e20b800 }
    UNARY(ALL, Lanes) VectorAlu { Sqabs 0x0e207800, Sqneg 0x2e207800 }
    UNARY_INTO(ALL, Lanes) VectorAlu { Suqadd 0x0e203800, Usqadd 0x2e203800 }
    UNARY(BHS, Lanes) VectorAlu { Cls 0x0e204800, Clz 0x2e204800 }
    UNARY(VB, Full) VectorAlu { Cnt 0x0e205800, Rbit 0x2e605800 }
    UNARY(VS, Full) Estimate { Urecpe 0x0ea1c800, Ursqrte 0x2ea1c800 }

    BITWISE(FPR, Full) VectorLogic { And 0x0e201c00, Bic 0x0e601c00, Orr 0x0ea01c00, Orn 0x0ee01c00, Eor 0x2e201c00 }
    BITWISE_INTO(FPR, Full) VectorLogic { Bsl 0x2e601c00, Bit 0x2ea01c00, Bif 0x2ee01c00 }
    BITWISE_UNARY(FPR, Full) VectorLogic { Mvn 0x2e205800 }
    BITWISE_MOVE(FPR, Full) VectorLogic { Mov 0x0ea01c00 }
    VECTOR_IMM(BHS, Full) VectorImm { Movi 0x0f000400 }
    VECTOR_MASK(D | V2D, Full) VectorImm { Movi 0x2f000400 }
    VECTOR_IMM(HS, Full) VectorImm { Mvni 0x2f000400 }
    VECTOR_IMM_INTO(HS, Full) VectorLogic { Orr 0x0f001400, Bic 0x2f001400 }

    BINARY(BHS, Lanes) VectorMultiply { Mul 0x0e209c00 }
    BINARY(DOUBLING, Lanes) VectorMultiply { Sqdmulh 0x0e20b400, Sqrdmulh 0x2e20b400 }
    BINARY(VB, Lanes) Polynomial { Pmul 0x2e209c00 }
    BINARY_INTO(BHS, Lanes) VectorMultiplyAdd { Mla 0x0e209400, Mls 0x2e209400 }
    BINARY_INTO(DOUBLING, Lanes) VectorDoublingAdd + RDM { Sqrdmlah 0x2e008400, Sqrdmlsh 0x2e008c00 }
    BY_LANE(HS, Lanes) VectorMultiply { Mul 0x0f008000 }
    BY_LANE(DOUBLING, Lanes) VectorMultiply { Sqdmulh 0x0f00c000, Sqrdmulh 0x0f00d000 }
    BY_LANE_INTO(HS, Lanes) VectorMultiplyAdd { Mla 0x2f000000, Mls 0x2f004000 }
    BY_LANE_INTO(DOUBLING, Lanes) VectorDoublingAdd + RDM { Sqrdmlah 0x2f00d000, Sqrdmlsh 0x2f00f000 }
    DOT(VS, Full) Dot + DOTPROD { Sdot 0x0e809400, Udot 0x2e809400 }
    DOT_BY_LANE(VS, Full) Dot + DOTPROD { Sdot 0x0f80e000, Udot 0x2f80e000 }
    DOT(VS, Full) Dot + I8MM { Usdot 0x0e809c00 }
    DOT_BY_LANE(VS, Full) Dot + I8MM { Usdot 0x0f80f000, Sudot 0x0f00f000 }
    DOT(V4S, Fixed) Matrix + I8MM { Smmla 0x4e80a400, Ummla 0x6e80a400, Usmmla 0x4e80ac00 }

    BINARY(WRAPPING, Lanes) VectorShift { Sshl 0x0e204400, Ushl 0x2e204400 }
    BINARY(WRAPPING, Lanes) VectorShiftComplex { Srshl 0x0e205400, Urshl 0x2e205400 }
    BINARY(ALL, Lanes) VectorShiftComplex { Sqshl 0x0e204c00, Uqshl 0x2e204c00, Sqrshl 0x0e205c00, Uqrshl 0x2e205c00 }
    LEFT(WRAPPING, FullOrScalar) VectorShift { Shl 0x0f005400 }
    LEFT(ALL, FullOrScalar) VectorShiftComplex { Sqshl 0x0f007400, Uqshl 0x2f007400, Sqshlu 0x2f006400 }
    RIGHT(WRAPPING, FullOrScalar) VectorShift { Sshr 0x0f000400, Ushr 0x2f000400 }
    RIGHT(WRAPPING, FullOrScalar) VectorShiftComplex { Srshr 0x0f002400, Urshr 0x2f002400 }
    RIGHT_INTO(WRAPPING, FullOrScalar) VectorAccumulate { Ssra 0x0f001400, Usra 0x2f001400 }
    RIGHT_INTO(WRAPPING, FullOrScalar) VectorAccumulate { Srsra 0x0f003400, Ursra 0x2f003400 }
    RIGHT_INTO(WRAPPING, FullOrScalar) VectorShiftInto { Sri 0x2f004400 }
    LEFT_INTO(WRAPPING, FullOrScalar) VectorShiftInto { Sli 0x2f005400 }

    BINARY(BHSD, Lanes) VectorAlu { Addp 0x0e20bc00 }
    BINARY(BHS, Lanes) VectorAlu { Smaxp 0x0e20a400, Umaxp 0x2e20a400, Sminp 0x0e20ac00, Uminp 0x2e20ac00 }
    PAIRWISE_SCALAR(D, Fixed) VectorAlu { Addp 0x5ef1b800 }
    PAIRWISE_LONG(BHS, Lanes) VectorAlu { Saddlp 0x0e202800, Uaddlp 0x2e202800 }
    PAIRWISE_LONG_INTO(BHS, Lanes) VectorAccumulate { Sadalp 0x0e206800, Uadalp 0x2e206800 }
    ACROSS(REDUCIBLE, Lanes) ReduceB { Addv 0x0e31b800, Smaxv 0x0e30a800, Umaxv 0x2e30a800 }
    ACROSS(REDUCIBLE, Lanes) ReduceB { Sminv 0x0e31a800, Uminv 0x2e31a800 }
    ACROSS_LONG(REDUCIBLE, Lanes) ReduceB { Saddlv 0x0e303800, Uaddlv 0x2e303800 }

    LONG(BHS, Lanes) VectorAlu { Saddl 0x0e200000, Uaddl 0x2e200000, Ssubl 0x0e202000, Usubl 0x2e202000 }
    LONG(BHS, Lanes) VectorAlu { Sabdl 0x0e207000, Uabdl 0x2e207000 }
    WIDE(BHS, Lanes) VectorAlu { Saddw 0x0e201000, Uaddw 0x2e201000, Ssubw 0x0e203000, Usubw 0x2e203000 }
    LONG_INTO(BHS, Lanes) VectorAccumulate { Sabal 0x0e205000, Uabal 0x2e205000 }
    LONG(BHS, Lanes) VectorMultiplyLong { Smull 0x0e20c000, Umull 0x2e20c000 }
    LONG(DOUBLING, Lanes) VectorMultiplyLong { Sqdmull 0x0e20d000 }
    LONG(VB, Lanes) Polynomial { Pmull 0x0e20e000 }
    LONG(V1D | V2D, Lanes) Polynomial + AES { Pmull 0x0e20e000 }
    LONG_INTO(BHS, Lanes) VectorMultiplyAddLong { Smlal 0x0e208000, Umlal 0x2e208000 }
    LONG_INTO(BHS, Lanes) VectorMultiplyAddLong { Smlsl 0x0e20a000, Umlsl 0x2e20a000 }
    LONG_INTO(DOUBLING, Lanes) VectorMultiplyAddLong { Sqdmlal 0x0e209000, Sqdmlsl 0x0e20b000 }
    LONG_BY_LANE(HS, Lanes) VectorMultiplyLong { Smull 0x0f00a000, Umull 0x2f00a000 }
    LONG_BY_LANE(DOUBLING, Lanes) VectorMultiplyLong { Sqdmull 0x0f00b000 }
    LONG_BY_LANE_INTO(HS, Lanes) VectorMultiplyAddLong { Smlal 0x0f002000, Umlal 0x2f002000 }
    LONG_BY_LANE_INTO(HS, Lanes) VectorMultiplyAddLong { Smlsl 0x0f006000, Umlsl 0x2f006000 }
    LONG_BY_LANE_INTO(DOUBLING, Lanes) VectorMultiplyAddLong { Sqdmlal 0x0f003000, Sqdmlsl 0x0f007000 }
    LONG_LEFT(BHS, Full) VectorShift { Sshll 0x0f00a400, Ushll 0x2f00a400 }
    LONG_BY_WIDTH(BHS, Lanes) VectorShift { Shll 0x2e213800 }

    NARROW(BHS, Lanes) Narrow { Xtn 0x0e212800 }
    NARROW(NARROWING, Lanes) NarrowSaturating { Sqxtn 0x0e214800, Uqxtn 0x2e214800, Sqxtun 0x2e212800 }
    NARROW_BINARY(BHS, Lanes) VectorAlu { Addhn 0x0e204000, Raddhn 0x2e204000, Subhn 0x0e206000, Rsubhn 0x2e206000 }
    NARROW_RIGHT(BHS, Full) VectorShift { Shrn 0x0f008400 }
    NARROW_RIGHT(BHS, Full) VectorShiftComplex { Rshrn 0x0f008c00 }
    NARROW_RIGHT(NARROWING, FullOrScalar) VectorShiftComplex { Sqshrn 0x0f009400, Uqshrn 0x2f009400 }
    NARROW_RIGHT(NARROWING, FullOrScalar) VectorShiftComplex { Sqrshrn 0x0f009c00, Uqrshrn 0x2f009c00 }
    NARROW_RIGHT(NARROWING, FullOrScalar) VectorShiftComplex { Sqshrun 0x2f008400, Sqrshrun 0x2f008c00 }

    BINARY(BHSD, Lanes) Permute { Uzp1 0x0e001800, Trn1 0x0e002800, Zip1 0x0e003800 }
    BINARY(BHSD, Lanes) Permute { Uzp2 0x0e005800, Trn2 0x0e006800, Zip2 0x0e007800 }
    SLIDE(FPR, Full) Permute { Ext 0x2e000000 }
    UNARY(VB, Lanes) Permute { Rev16 0x0e201800 }
    UNARY(VB | VH, Lanes) Permute { Rev32 0x2e200800 }
    UNARY(BHS, Lanes) Permute { Rev64 0x0e200800 }
    LOOKUP(FPR, Full) Lookup1 { Tbl 0x0e000000 }
    LOOKUP_INTO(FPR, Full) LookupInto1 { Tbx 0x0e001000 }
    FROM_GPR(BHSD, Splat) SplatGpr { Dup 0x0e000c00 }
    FROM_LANE(ALL, FullOrScalar) Permute { Dup 0x0e000400 }
    GPR_TO_LANE(LANE, Fixed) LaneFromGpr { Ins 0x4e001c00 }
    LANE_TO_LANE(LANE, Fixed) Permute { Ins 0x6e000400 }
    LANE_TO_GPR(SMALL_LANE | S | VS, Fixed) LaneToGpr { Umov 0x0e003c00 }
    LANE_TO_GPR(D | V2D, Fixed) LaneToGpr { Umov 0x4e003c00 }
    LANE_TO_GPR(SMALL_LANE, Fixed) LaneToGpr { Smov 0x0e002c00 }
    LANE_TO_X(SMALL_LANE | S | VS, Fixed) LaneToGpr { SmovX 0x4e002c00 }

    UNARY_INTO(V16B, Fixed) Cipher + AES { Aese 0x4e284800, Aesd 0x4e285800 }
    UNARY(V16B, Fixed) Cipher + AES { Aesmc 0x4e286800, Aesimc 0x4e287800 }
    SHA1_ROTATE(S | V4S, Fixed) Cipher + SHA2 { Sha1h 0x5e280800 }
    UNARY_INTO(V4S, Fixed) Cipher + SHA2 { Sha1su1 0x5e281800, Sha256su0 0x5e282800 }
    BINARY_INTO(V4S, Fixed) Cipher + SHA2 { Sha1su0 0x5e003000, Sha256su1 0x5e006000 }
    SHA1_HASH(V4S, Fixed) Hash + SHA2 { Sha1c 0x5e000000, Sha1p 0x5e001000, Sha1m 0x5e002000 }
    SHA2_HASH(V4S, Fixed) Hash + SHA2 { Sha256h 0x5e004000, Sha256h2 0x5e005000 }
    SHA2_HASH(V2D, Fixed) Hash + SHA3 { Sha512h 0xce608000, Sha512h2 0xce608400 }
    UNARY_INTO(V2D, Fixed) Cipher + SHA3 { Sha512su0 0xcec08000 }
    BINARY_INTO(V2D, Fixed) Cipher + SHA3 { Sha512su1 0xce608800 }
    BITWISE_TERNARY(FULL, Fixed) Bitwise3 + SHA3 { Eor3 0xce000000, Bcax 0xce200000 }
    BINARY(V2D, Fixed) Bitwise3 + SHA3 { Rax1 0xce608c00 }
    XOR_ROTATE(V2D, Fixed) Bitwise3 + SHA3 { Xar 0xce800000 }
    TERNARY(V4S, Fixed) Cipher + SM4 { Sm3ss1 0xce400000 }
    BINARY_INTO(V4S, Fixed) Cipher + SM4 { Sm3partw1 0xce60c000, Sm3partw2 0xce60c400 }
    SM3_ROUND(V4S, Fixed) Cipher + SM4 { Sm3tt1a 0xce408000, Sm3tt1b 0xce408400, Sm3tt2a 0xce408800, Sm3tt2b 0xce408c00 }
    UNARY_INTO(V4S, Fixed) Hash + SM4 { Sm4e 0xcec08400 }
    BINARY(V4S, Fixed) Hash + SM4 { Sm4ekey 0xce60c800 }
}
