//! Neoverse V1.

core! {
    issue_width: 8,
    in_order: false,
    pipes: [branch: B0 B1, integer: S0 S1, multiply: M0 M1, memory: L0 L1 L2, store: D0 D1, vector: V0 V1 V2 V3] {
        B = B0 | B1;
        I = S0 | S1 | M0 | M1;
        M = M0 | M1;
        L = L0 | L1 | L2;
        L01 = L0 | L1;
        D = D0 | D1;
        V = V0 | V1 | V2 | V3;
        V01 = V0 | V1;
        V02 = V0 | V2;
        V13 = V1 | V3;
    },
    address_update: I,

    Free => 0 0 [];
    Branch Call => 1 1 [B];
    System => 1 1 [];
    Move => 0 1 [];
    Alu AluFlags AluSmallShift LogicShift Select CompareIf Shift => 1 1 [I];
    LogicFlags AluShift AluExtend FieldInsert Multiply MultiplyLong => 2 1 [M];
    Extract => 3 2 [I M];
    MultiplyAdd MultiplyAddLong => 2/1 1 [M0];
    MultiplyHigh => 3 1 [M];
    Divide => 12 1 [M0*5], 20 1 [M0*5];
    Checksum => 2 1 [M0];
    Load => 4 1 [L];
    LoadPair => 4 1 [L], 4 2 [L*2];
    LoadPairUpdate => 4 2 [I L], 4 3 [I L*2];
    Store StorePair => 1 2 [D L01];
    Atomic => 5 3 [D L L01];
    LoadVector LoadMany1 => 6 1 [L];
    LoadVectorIndexed => 6 1 [L], 7 2 [I L];
    LoadVectorPair => 6 1 [L], 6 2 [L*2];
    LoadVectorUpdate => 6 2 [I L];
    LoadVectorPairUpdate => 6 2 [I L], 6 3 [I L*2];
    StoreVector StoreVectorPair StoreMany1 => 2 2 [L01 V01];
    StoreVectorIndexed => 2 2 [L01 V01], 2 3 [I L01 V01];
    LoadMany2 => 6 2 [L*2];
    LoadMany3 => 6 3 [L*3];
    LoadMany4 => 6 2 [L*2], 7 4 [L*4];
    LoadSplit2 => 8 3 [L V*2], 8 4 [L*2 V*2];
    LoadSplit3 => 8 5 [L*2 V*3], 8 6 [L*3 V*3];
    LoadSplit4 => 8 7 [L*3 V*4], 9 8 [L*4 V*4];
    LoadLane1 LoadSplat1 => 8 2 [L V];
    LoadLane2 LoadSplat2 => 8 3 [L V*2];
    LoadLane3 LoadSplat3 => 8 5 [L*2 V*3];
    LoadLane4 LoadSplat4 => 8 7 [L*3 V*4];
    StoreMany2 => 2 2 [L01 V01], 2 4 [L01*2 V01*2];
    StoreMany3 => 2 4 [L01*2 V01*2], 2 6 [L01*3 V01*3];
    StoreMany4 => 2 4 [L01*2 V01*2], 2 8 [L01*4 V01*4];
    StoreMerge2 => 4 2 [L01 V01], 4 4 [L01*2 V01*2];
    StoreMerge3 => 4 4 [L01*2 V01*2], 5 6 [L01*3 V01*3];
    StoreMerge4 => 6 6 [L01*3 V01*3], 7 12 [L01*6 V01*6];
    StoreLane1 StoreLane2 => 4 2 [L01 V01];
    StoreLane3 => 4 4 [L01*2 V01*2];
    StoreLane4 => 6 6 [L*3 V*3];
    FloatAdd FloatSimple LaneToGpr VectorAlu VectorLogic VectorImm Permute Narrow => 2 1 [V];
    FloatMultiply => 3 1 [V];
    FloatFused FloatDot => 4/2 1 [V];
    FloatCompare Bitwise3 => 2 1 [V0];
    FloatSelect => 2 1 [V01];
    FloatStep => 4 1 [V];
    FloatReduce => 4 2 [V*2];
    FloatWiden => 5/2 1 [V];
    FloatDivideH => 7 1 [V02*7], 13 1 [V02*5];
    FloatDivideS FloatRootS => 10 1 [V02*7];
    FloatDivideD => 15 1 [V02*7];
    FloatRootH => 7 1 [V02*7], 13 1 [V02*11];
    FloatRootD => 16 1 [V02*7];
    ConvertScalar ConvertD VectorMultiplyLong => 3 1 [V02];
    ConvertH => 4 2 [V02*2], 6 4 [V02*2];
    ConvertS => 3 1 [V02], 4 2 [V02*2];
    ConvertWidth => 4 2 [V02*2];
    ConvertToGpr => 3 1 [V0];
    ConvertFromGpr MoveFromGpr SplatGpr => 3 1 [M0];
    Estimate => 3 1 [V02], 4 1 [V02];
    MoveToGpr => 2 1 [V1];
    LaneFromGpr => 5 2 [M0 V];
    VectorAccumulate => 4/1 1 [V13];
    VectorShift VectorShiftInto ReduceS => 2 1 [V13];
    VectorShiftComplex NarrowSaturating => 4 1 [V13];
    VectorMultiply VectorDoublingAdd => 4 1 [V02];
    VectorMultiplyAdd VectorMultiplyAddLong => 4/1 1 [V02];
    Polynomial => 3 1 [V01];
    Dot Matrix => 3/1 1 [V];
    ReduceB => 4 2 [V V13], 4 2 [V13*2];
    ReduceH => 2 1 [V13], 4 2 [V V13];
    Lookup1 Lookup2 LookupInto1 => 2 2 [V01*2];
    Lookup3 LookupInto2 => 4 2 [V01*2];
    Lookup4 => 4 3 [V01*3];
    LookupInto3 => 6 3 [V01*3];
    LookupInto4 => 6 5 [V01*5];
    Cipher => 2 1 [V0], 2 1 [V];
    Hash => 4 1 [V0];
}
