//! AMD's Zen 3, whose vector pipes are apart from its integer ones.

core! {
    issue_width: 6,
    vector_rate: 4.5,
    pipes: [integer: I0 I1 I2 I3, vector: F0 F1 F2 F3, load: LOAD0 LOAD1 LOAD2, store: STORE0 STORE1, divide: DIVIDER] {
        ALU = I0 | I1 | I2 | I3;
        I03 = I0 | I3;
        I12 = I1 | I2;
        F = F0 | F1 | F2 | F3;
        F01 = F0 | F1;
        F03 = F0 | F3;
        F12 = F1 | F2;
        F23 = F2 | F3;
        LOAD = LOAD0 | LOAD1 | LOAD2;
        VECTOR_LOAD = LOAD0 | LOAD1;
        STORE = STORE0 | STORE1;
    },
    loads: 4 [LOAD], 8 [VECTOR_LOAD];
    stores: [STORE ALU], [STORE0];
    block_bytes: 32,
    narrow_store_cycles: 2,

    Free => 0 0 [];
    Move => 0 1 [];
    ThreePartSum => 2 2 [ALU*2];
    Alu Extend SignedLoad BitManipulation BitCount => 1 1 [ALU];
    Shift => 1 1 [I12];
    Branch Conditional => 1 1 [I03];
    ConditionalBranch => 1 0 [];
    DoubleShift => 2 4 [I12*3];
    Multiply => 3 1 [I1];
    MultiplyWide => 4 2 [I1];
    Divide => 12 2 [I0 DIVIDER*6], 16 2 [I0 DIVIDER*10];
    Locked => 8 4 [ALU*4 STORE0*8];
    System => 20 8 [ALU*8];

    VectorLogic VectorAdd VectorCompare VectorCompare64 Blend BlendWords => 1 1 [F];
    VectorAlu BlendByMask => 1 1 [F01];
    VectorShift VectorShiftByScalar VectorShiftByLane Shuffle Pack WidenFromMemory => 1 1 [F12];
    VectorMultiply VectorMultiply32 => 3 1 [F03];
    SumOfDifferences => 3 1 [F03];
    Horizontal => 3 4 [F12*4];
    Widen Broadcast BroadcastNarrow => 1 1 [F12], 4 1 [F12*2];
    Half PermuteHalves => 3 1 [F1];
    HalfFromMemory => 1 1 [F1];
    Permute => 6 2 [F1 F12];
    PermuteByIndex => 8 2 [F0 F1];
    ToVector => 3 1 [STORE1];
    FromVector => 3 1 [STORE0];
    InsertLane => 4 2 [STORE1 F12];
    ExtractLane => 4 2 [STORE0 F12];
    Test => 6 2 [F01 STORE0];
    MaskedLoad => 1 1 [F01];
    MaskedStore => 20 18 [F*8 STORE0*6], 30 42 [F*16 STORE0*12];
    Gather32 => 20 23 [F*10 VECTOR_LOAD*10], 28 39 [F*16 VECTOR_LOAD*16];
    Gather64 => 18 16 [F*6 VECTOR_LOAD*8], 20 23 [F*10 VECTOR_LOAD*12];
    Text => 8 4 [F01*4];

    FloatAdd Convert FloatRound => 3 1 [F23];
    FloatMultiply FloatEstimate => 3 1 [F01];
    FloatFused => 4 1 [F01];
    FloatCompare => 1 1 [F23];
    FloatDivide32 => 11 1 [F1 DIVIDER*3];
    FloatDivide64 => 13 1 [F1 DIVIDER*5];
    FloatRoot32 => 14 1 [F1 DIVIDER*5];
    FloatRoot64 => 20 1 [F1 DIVIDER*9];
    FloatDot => 15 8 [F*16];
    ConvertWidth => 3 1 [F23], 6 2 [F23*2];
    ConvertFromGeneral => 6 2 [F23 STORE1];
    ConvertToGeneral => 6 2 [F23 STORE0];
}
