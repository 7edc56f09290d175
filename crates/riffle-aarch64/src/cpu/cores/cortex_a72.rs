//! Cortex-A72.

core! {
    issue_width: 3,
    in_order: false,
    pipes: [branch: B, integer: I0 I1, multiply: M, load: L, store: S, vector: W X] {
        I = I0 | I1;
        V = W | X;
    },
    address_update: I,

    Free => 0 0 [];
    Branch Call => 1 1 [B];
    System => 1 1 [];
    Move Alu AluFlags Select CompareIf Shift => 1 1 [I];
    LogicFlags AluSmallShift AluShift AluExtend LogicShift FieldInsert => 2 1 [M];
    Extract => 1 1 [I], 3 2 [I M];
    Multiply => 3 1 [M], 5 1 [M];
    MultiplyAdd => 3/1 1 [M], 5/3 1 [M];
    MultiplyLong => 3 1 [M];
    MultiplyAddLong => 3/1 1 [M];
    MultiplyHigh => 6 1 [M];
    Divide => 19 1 [M*19], 35 1 [M*35];
    Checksum Cipher => 3 1 [W];
    Load => 4 1 [L];
    LoadPair => 4 2 [L];
    LoadPairUpdate => 4 3 [I L];
    Store StoreLane1 => 1 1 [S];
    StorePair StoreMany1 => 1 1 [S], 2 2 [S*2];
    Atomic => 5 2 [L S];
    LoadVector LoadMany1 MoveToGpr MoveFromGpr => 5 1 [L];
    LoadVectorIndexed => 5 1 [L], 6 2 [I L];
    LoadVectorPair => 5 2 [L], 6 3 [L*2];
    LoadVectorUpdate => 5 2 [I L];
    LoadVectorPairUpdate => 5 3 [I L], 6 4 [I L*2];
    StoreVector => 1 1 [S], 2 3 [I S*2];
    StoreVectorIndexed => 1 2 [I S], 2 3 [I S*2];
    StoreVectorPair => 1 1 [S], 4 5 [I S*4];
    LoadMany2 => 5 1 [L], 6 2 [L*2];
    LoadMany3 => 6 2 [L*2], 7 3 [L*3];
    LoadMany4 => 6 2 [L*2], 8 4 [L*4];
    LoadSplit2 => 8 2 [L V], 9 4 [L*2 V*2];
    LoadSplit3 => 9 4 [L*2 V*2], 10 7 [L*3 V*4];
    LoadSplit4 => 9 4 [L*2 V*2], 11 8 [L*4 V*4];
    LoadLane1 LoadSplat1 LaneFromGpr SplatGpr => 8 2 [L V];
    LoadLane2 => 8 3 [L V*2];
    LoadLane3 => 9 4 [L V*3];
    LoadLane4 => 9 5 [L*2 V*3];
    LoadSplat2 => 8 2 [L V], 8 3 [L V*2];
    LoadSplat3 => 8 3 [L V*2], 9 4 [L V*3];
    LoadSplat4 => 8 3 [L V*2], 9 5 [L*2 V*3];
    StoreMany2 => 2 2 [S*2], 4 4 [S*4];
    StoreMany3 => 3 3 [S*3], 6 6 [S*6];
    StoreMany4 => 4 4 [S*4], 8 8 [S*8];
    StoreMerge2 => 3 3 [S*2 V], 4 6 [S*4 V*2];
    StoreMerge3 => 3 5 [S*3 V*2], 6 10 [S*6 V*4];
    StoreMerge4 => 4 6 [S*4 V*2], 8 12 [S*8 V*4];
    StoreLane2 StoreLane3 StoreLane4 => 3 2 [S V];
    FloatAdd FloatMultiply FloatSimple ConvertS ConvertD Estimate => 5 1 [V], 5 2 [V*2];
    FloatFused => 9/4 1 [V], 10/4 1 [V*2];
    FloatCompare FloatSelect FloatWiden ConvertH VectorAlu VectorLogic VectorImm VectorShift VectorShiftInto
        VectorDoublingAdd Dot Matrix FloatDot Narrow Bitwise3 => 3 1 [V];
    FloatStep => 9 1 [V], 9 2 [V*2];
    FloatReduce => 10 3 [V*3];
    FloatDivideH FloatRootH => 17 1 [W*17], 3 1 [V];
    FloatDivideS FloatRootS => 17 1 [W*17], 34 2 [W*34];
    FloatDivideD FloatRootD => 32 1 [W*32], 64 2 [W*64];
    ConvertScalar => 5 1 [V], 8 3 [V*3];
    ConvertWidth => 8 3 [V*3];
    ConvertToGpr ConvertFromGpr => 10 2 [L V];
    LaneToGpr => 6 2 [I L];
    VectorAccumulate => 4/1 1 [X];
    VectorShiftComplex ReduceS NarrowSaturating => 4 1 [X];
    VectorMultiply Polynomial => 5 1 [W], 6 2 [W*2];
    VectorMultiplyAdd => 5/1 1 [W], 6/2 2 [W*2];
    VectorMultiplyLong => 5 1 [W];
    VectorMultiplyAddLong => 5/1 1 [W];
    ReduceB => 7 2 [V X], 8 2 [X*2];
    ReduceH => 4 1 [X], 7 2 [V X];
    Permute Lookup1 LookupInto1 => 3 1 [V], 6 3 [V*3];
    Lookup2 LookupInto2 => 6 2 [V*2], 9 5 [V*5];
    Lookup3 LookupInto3 => 9 3 [V*3], 12 7 [V*7];
    Lookup4 LookupInto4 => 12 4 [V*4], 15 9 [V*9];
    Hash => 6 2 [W*2];
}
