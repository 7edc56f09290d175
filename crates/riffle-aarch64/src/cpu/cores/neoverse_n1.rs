//! Neoverse N1 and Cortex-A76.

core! {
    issue_width: 3,
    in_order: false,
    pipes: [branch: B, integer: S0 S1, multiply: M, memory: L0 L1, store: D0 D1, vector: V0 V1] {
        I = S0 | S1 | M;
        L = L0 | L1;
        D = D0 | D1;
        V = V0 | V1;
    },
    address_update: I,

    Free => 0 0 [];
    Branch Call => 1 1 [B];
    System => 1 1 [];
    Move Alu AluFlags AluSmallShift LogicShift Select CompareIf Shift => 1 1 [I];
    LogicFlags AluShift AluExtend FieldInsert MultiplyLong MultiplyAddLong Checksum => 2 1 [M];
    Extract => 3 2 [I M];
    Multiply MultiplyAdd => 2 1 [M], 4 1 [M*3];
    MultiplyHigh => 5 1 [M*3];
    Divide => 12 1 [M*5], 20 1 [M*5];
    Load => 4 1 [L];
    LoadPair => 4 1 [L], 4 2 [L*2];
    LoadPairUpdate => 4 3 [I L*2];
    Store => 1 2 [D L];
    StorePair => 1 2 [D L], 1 3 [D L*2];
    Atomic => 5 3 [D L*2];
    LoadVector => 5 2 [I L];
    LoadVectorIndexed => 5 2 [I L], 6 2 [I L];
    LoadVectorPair => 5 3 [I L*2], 7 3 [I L*2];
    LoadVectorUpdate => 5 2 [I L];
    LoadVectorPairUpdate => 5 3 [I L*2], 7 3 [I L*2];
    StoreVector StoreVectorIndexed => 2 2 [L V], 2 4 [L*2 V*2];
    StoreVectorPair => 2 2 [L V], 3 6 [L*4 V*2];
    LoadMany1 => 5 1 [L];
    LoadMany2 => 5 2 [L*2];
    LoadMany3 => 6 3 [L*3];
    LoadMany4 => 6 4 [L*4];
    LoadSplit2 LoadLane2 LoadSplat2 => 7 4 [L*2 V*2];
    LoadSplit3 => 8 6 [L*3 V*3];
    LoadSplit4 => 8 7 [L*3 V*4], 10 8 [L*4 V*4];
    LoadLane1 LoadSplat1 => 7 2 [L V];
    LoadLane3 LoadSplat3 => 7 5 [L*2 V*3];
    LoadLane4 LoadSplat4 => 8 8 [L*4 V*4];
    StoreMany1 => 2 2 [L V];
    StoreMany2 => 2 3 [L V*2], 2 4 [L*2 V*2];
    StoreMany3 => 3 5 [L*2 V*3], 4 6 [L*3 V*3];
    StoreMany4 => 2 4 [L*2 V*2], 5 8 [L*4 V*4];
    StoreMerge2 => 4 2 [L V], 5 4 [L*2 V*2];
    StoreMerge3 => 5 4 [L*2 V*2], 6 6 [L*3 V*3];
    StoreMerge4 => 7 6 [L*3 V*3], 9 12 [L*6 V*6];
    StoreLane1 StoreLane2 => 4 2 [L V];
    StoreLane3 => 4 6 [L*3 V*3];
    StoreLane4 => 5 6 [L*3 V*3];
    FloatAdd FloatSimple FloatSelect LaneToGpr VectorAlu VectorLogic VectorImm Dot Matrix FloatDot Permute Narrow
        Lookup1 Lookup2 LookupInto1 Bitwise3 => 2 1 [V];
    FloatMultiply => 3 1 [V];
    FloatFused FloatStep => 4 1 [V];
    FloatCompare Cipher => 2 1 [V0];
    FloatReduce FloatWiden => 5 1 [V];
    FloatDivideH FloatRootH => 7 1 [V0*7], 13 1 [V0*10];
    FloatDivideS FloatRootS => 10 1 [V0*7];
    FloatDivideD => 15 1 [V0*7];
    FloatRootD => 17 1 [V0*7];
    ConvertScalar => 3 1 [V0];
    ConvertH => 4 2 [V0*2], 6 4 [V0*4];
    ConvertS Estimate Polynomial => 3 1 [V0], 4 2 [V0*2];
    ConvertD => 2 1 [V], 3 1 [V0];
    ConvertWidth => 4 2 [V0*2];
    ConvertToGpr => 4 2 [V0 V1];
    ConvertFromGpr => 6 2 [M V0];
    MoveToGpr VectorShift VectorShiftInto => 2 1 [V1];
    MoveFromGpr SplatGpr => 3 1 [M];
    LaneFromGpr => 5 2 [M V];
    VectorAccumulate VectorShiftComplex NarrowSaturating => 4 1 [V1];
    VectorMultiply VectorMultiplyAdd VectorDoublingAdd => 4 1 [V0], 5 2 [V0*2];
    VectorMultiplyLong VectorMultiplyAddLong Hash => 4 1 [V0];
    ReduceB => 5 2 [V V1], 6 2 [V1*2];
    ReduceH => 3 1 [V1], 5 2 [V V1];
    ReduceS => 3 1 [V1];
    Lookup3 LookupInto2 => 4 4 [V*4];
    Lookup4 => 4 3 [V*3];
    LookupInto3 => 6 3 [V*3];
    LookupInto4 => 6 5 [V*5];
}
