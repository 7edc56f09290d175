//! Loads, stores and atomics. The bits of a single access are those of its unscaled form.

const PAIRABLE: u16 = FPR & !(B | H);
const ARRANGED: u16 = BHSD | V1D;
const LANE: u16 = FPR & !Q;
const ORDERED: u16 = B | H | GPR;

rows! {
    LOAD(GPR, Access) Load { Ldr 0x38400000 }
    LOAD(FPR, Access) LoadVector { Ldr 0x38400000 }
    LOAD(W, Fixed) Load { Ldrb 0x38400000, Ldrh 0x78400000, Ldrsb 0x38c00000, Ldrsh 0x78c00000 }
    LOAD(X, Fixed) Load { Ldrsb 0x38800000, Ldrsh 0x78800000, Ldrsw 0xb8800000 }
    STORE(GPR, Access) Store { Str 0x38000000 }
    STORE(FPR, Access) StoreVector { Str 0x38000000 }
    STORE(W, Fixed) Store { Strb 0x38000000, Strh 0x78000000 }
    PREFETCH(ANY, Fixed) Load { Prfm 0xf8800000 }

    LOAD_PAIR(GPR, Pair) LoadPair { Ldp 0x28400000 }
    LOAD_PAIR(PAIRABLE, Pair) LoadVectorPair { Ldp 0x28400000 }
    LOAD_PAIR(X, Fixed) LoadPair { Ldpsw 0x68400000 }
    STORE_PAIR(GPR, Pair) StorePair { Stp 0x28000000 }
    STORE_PAIR(PAIRABLE, Pair) StoreVectorPair { Stp 0x28000000 }

    STRUCTURE1(ARRANGED, Interleaved) LoadMany1 { Ld1 0x0c402000 }
    STRUCTURE2(BHSD, Interleaved) LoadSplit2 { Ld2 0x0c408000 }
    STRUCTURE3(BHSD, Interleaved) LoadSplit3 { Ld3 0x0c404000 }
    STRUCTURE4(BHSD, Interleaved) LoadSplit4 { Ld4 0x0c400000 }
    STRUCTURE1(ARRANGED, Interleaved) StoreMany1 { St1 0x0c002000 }
    STRUCTURE2(BHSD, Interleaved) StoreMerge2 { St2 0x0c008000 }
    STRUCTURE3(BHSD, Interleaved) StoreMerge3 { St3 0x0c004000 }
    STRUCTURE4(BHSD, Interleaved) StoreMerge4 { St4 0x0c000000 }
    STRUCTURE1(ARRANGED, Interleaved) LoadSplat1 { Ld1r 0x0d40c000 }
    STRUCTURE2(ARRANGED, Interleaved) LoadSplat2 { Ld2r 0x0d60c000 }
    STRUCTURE3(ARRANGED, Interleaved) LoadSplat3 { Ld3r 0x0d40e000 }
    STRUCTURE4(ARRANGED, Interleaved) LoadSplat4 { Ld4r 0x0d60e000 }
    STRUCTURE_LANE1(LANE, Fixed) LoadLane1 { Ld1 0x0d400000 }
    STRUCTURE_LANE2(LANE, Fixed) LoadLane2 { Ld2 0x0d600000 }
    STRUCTURE_LANE3(LANE, Fixed) LoadLane3 { Ld3 0x0d402000 }
    STRUCTURE_LANE4(LANE, Fixed) LoadLane4 { Ld4 0x0d602000 }
    STRUCTURE_LANE1(LANE, Fixed) StoreLane1 { St1 0x0d000000 }
    STRUCTURE_LANE2(LANE, Fixed) StoreLane2 { St2 0x0d200000 }
    STRUCTURE_LANE3(LANE, Fixed) StoreLane3 { St3 0x0d002000 }
    STRUCTURE_LANE4(LANE, Fixed) StoreLane4 { St4 0x0d202000 }

    LOAD_ORDERED(ORDERED, Ordered) Load { Ldar 0x08dffc00, Ldxr 0x085f7c00, Ldaxr 0x085ffc00 }
    LOAD_ORDERED(ORDERED, Ordered) Load + RCPC { Ldapr 0x38bfc000 }
    STORE_ORDERED(ORDERED, Ordered) Store { Stlr 0x089ffc00 }
    STORE_EXCLUSIVE(ORDERED, Ordered) Atomic { Stxr 0x08007c00, Stlxr 0x0800fc00 }
    LOAD_EXCLUSIVE_PAIR(GPR, Ordered) LoadPair { Ldxp 0x087f0000, Ldaxp 0x087f8000 }
    STORE_EXCLUSIVE_PAIR(GPR, Ordered) Atomic { Stxp 0x08200000, Stlxp 0x08208000 }
    READ_MODIFY_WRITE(ORDERED, Ordered) Atomic + LSE { Ldadd 0x38200000, Ldclr 0x38201000, Ldeor 0x38202000 }
    READ_MODIFY_WRITE(ORDERED, Ordered) Atomic + LSE { Ldset 0x38203000, Ldsmax 0x38204000, Ldsmin 0x38205000 }
    READ_MODIFY_WRITE(ORDERED, Ordered) Atomic + LSE { Ldumax 0x38206000, Ldumin 0x38207000, Swp 0x38208000 }
    COMPARE_AND_SWAP(ORDERED, Ordered) Atomic + LSE { Cas 0x08a07c00 }
    COMPARE_AND_SWAP_PAIR(X, Fixed) Atomic + LSE { Casp 0x48207c00 }
}
