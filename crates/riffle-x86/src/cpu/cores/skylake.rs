//! Intel's Skylake, which has one pipe for shuffles and one for stores.

core! {
    issue_width: 4,
    vector_rate: 4.0,
    pipes: [arithmetic: P0 P1 P5 P6, load: LOAD0 LOAD1, store: STORE, divide: DIVIDER] {
        ALU = P0 | P1 | P5 | P6;
        P01 = P0 | P1;
        P06 = P0 | P6;
        P15 = P1 | P5;
        P015 = P0 | P1 | P5;
        LOAD = LOAD0 | LOAD1;
    },
    loads: 5 [LOAD], 7 [LOAD];
    stores: [STORE], [STORE];
    block_bytes: 64,
    narrow_store_cycles: 1,

    Free => 0 0 [];
    Move SignedLoad => 0 1 [];
    Alu Extend => 1 1 [ALU];
    ThreePartSum => 3 1 [P1];
    Shift Conditional Branch => 1 1 [P06];
    ConditionalBranch => 1 0 [];
    DoubleShift => 3 2 [P1 P06];
    BitManipulation => 1 1 [P15];
    BitCount Multiply => 3 1 [P1];
    MultiplyWide => 4 2 [P1 P5];
    Divide => 26 10 [ALU*10 DIVIDER*6], 42 36 [ALU*36 DIVIDER*24];
    Locked => 20 8 [ALU*4 STORE*20];
    System => 20 8 [ALU*8];

    VectorLogic VectorAdd Blend HalfFromMemory => 1 1 [P015];
    VectorCompare VectorAlu VectorShift VectorShiftByLane => 1 1 [P01];
    VectorCompare64 SumOfDifferences => 3 1 [P5];
    VectorShiftByScalar => 2 2 [P01 P5], 4 2 [P01 P5];
    VectorMultiply => 5 1 [P01];
    VectorMultiply32 => 10 2 [P01*2];
    Horizontal => 3 3 [P5*2 P015];
    BlendByMask => 2 2 [P015*2];
    Shuffle BlendWords Pack => 1 1 [P5];
    Widen WidenFromMemory Broadcast BroadcastNarrow => 1 1 [P5], 3 1 [P5];
    Half PermuteHalves Permute PermuteByIndex => 3 1 [P5];
    ToVector => 3 1 [P5];
    FromVector => 3 1 [P0];
    InsertLane => 4 2 [P5*2];
    ExtractLane => 4 2 [P0 P5];
    Test => 4 2 [P0 P5];
    MaskedLoad => 1 2 [P015];
    MaskedStore => 5 3 [P0 STORE*2];
    Gather32 => 20 5 [P015*3 LOAD*8], 22 5 [P015*3 LOAD*16];
    Gather64 => 18 5 [P015*3 LOAD*6], 20 5 [P015*3 LOAD*10];
    Text => 11 4 [P0*3];

    FloatAdd FloatMultiply FloatFused FloatCompare Convert => 4 1 [P01];
    FloatDivide32 => 11 1 [P0 DIVIDER*3], 11 1 [P0 DIVIDER*5];
    FloatDivide64 => 14 1 [P0 DIVIDER*4], 14 1 [P0 DIVIDER*8];
    FloatRoot32 => 12 1 [P0 DIVIDER*3], 12 1 [P0 DIVIDER*6];
    FloatRoot64 => 18 1 [P0 DIVIDER*6], 18 1 [P0 DIVIDER*12];
    FloatEstimate => 4 1 [P0];
    FloatRound => 8 2 [P01*2];
    FloatDot => 14 4 [P01*3 P5];
    ConvertWidth => 5 2 [P01 P5], 7 2 [P01 P5];
    ConvertFromGeneral ConvertToGeneral => 6 2 [P01 P5];
}
