//! Neoverse V2. Its two store-data pipes are left out, as they never limit more than the address pipes.

core! {
    issue_width: 6,
    in_order: false,
    pipes: [branch: B0 B1, integer: S0 S1 S2 S3, multiply: M0 M1, memory: L0 L1 L2, vector: V0 V1 V2 V3] {
        B = B0 | B1;
        I = S0 | S1 | S2 | S3 | M0 | M1;
        F = S0 | S1 | M0 | M1;
        M = M0 | M1;
        L = L0 | L1 | L2;
        L01 = L0 | L1;
        V = V0 | V1 | V2 | V3;
        V01 = V0 | V1;
        V02 = V0 | V2;
        V13 = V1 | V3;
        V23 = V2 | V3;
    },
    address_update: I,

    Free => 0 0 [];
    Branch Call => 1 1 [B];
    System => 1 1 [];
    Move => 0 1 [];
    Alu AluSmallShift LogicShift Select Shift => 1 1 [I];
    AluFlags CompareIf => 1 1 [F];
    LogicFlags AluShift AluExtend FieldInsert Multiply MultiplyLong => 2 1 [M];
    Extract => 3 2 [I M];
    MultiplyAdd MultiplyAddLong => 2/1 1 [M0];
    MultiplyHigh => 3 1 [M];
    Divide => 12 1 [M0*12], 20 1 [M0*20];
    Checksum => 2 1 [M0];
    Load => 4 1 [L];
    LoadPair => 4 2 [L];
    LoadPairUpdate => 4 3 [I L];
    Store StorePair => 1 2 [L01];
    Atomic => 5 3 [L L01];
    LoadVector LoadVectorIndexed LoadMany1 => 6 1 [L];
    LoadVectorPair => 6 2 [L], 6 3 [L*2];
    LoadVectorUpdate => 6 3 [I*2 L];
    LoadVectorPairUpdate => 6 4 [I*2 L], 6 6 [I*3 L*2];
    StoreVector StoreVectorIndexed StoreMany1 => 2 2 [L01 V01];
    StoreVectorPair => 2 2 [L01 V01], 2 3 [L01 V01*2];
    LoadMany2 => 6 2 [L*2];
    LoadMany3 => 6 3 [L*3];
    LoadMany4 => 7 4 [L*4];
    LoadSplit2 => 8 3 [L V*2], 8 4 [L*2 V*2];
    LoadSplit3 LoadSplat3 => 8 5 [L*2 V*3], 8 6 [L*3 V*3];
    LoadSplit4 => 8 7 [L*3 V*4], 9 10 [L*6 V*4];
    LoadLane1 LoadSplat1 => 8 2 [L V];
    LoadLane2 LoadSplat2 => 8 3 [L V*2];
    LoadLane3 => 8 5 [L*2 V*3];
    LoadLane4 => 8 7 [L*3 V*4];
    LoadSplat4 => 8 7 [L*3 V*4], 8 8 [L*4 V*4];
    StoreMany2 => 2 2 [L01 V01], 2 4 [L01*2 V01*2];
    StoreMany3 => 2 4 [L01*2 V01*2], 2 6 [L01*3 V01*3];
    StoreMany4 => 2 4 [L01*2 V01*2], 2 8 [L01*4 V01*4];
    StoreMerge2 => 4 3 [L01 V01*2], 4 6 [L01*2 V01*4];
    StoreMerge3 => 5 6 [L01*2 V01*4], 6 9 [L01*3 V01*6];
    StoreMerge4 => 6 8 [L01*2 V01*6], 7 16 [L01*4 V01*12];
    StoreLane1 StoreLane2 => 4 3 [L01 V01*2];
    StoreLane3 => 5 6 [L01*2 V01*4];
    StoreLane4 => 6 4 [L01 V01*3];
    FloatAdd FloatSimple FloatSelect VectorAlu VectorLogic VectorImm Permute Narrow LookupInto1 => 2 1 [V];
    FloatMultiply => 3 1 [V];
    FloatFused FloatWiden => 4/2 1 [V];
    FloatCompare Cipher Bitwise3 => 2 1 [V0];
    FloatStep => 4 1 [V];
    FloatReduce LookupInto2 => 4 2 [V*2];
    FloatDivideH FloatRootH => 7 1 [V02*2], 13 1 [V02*13];
    FloatDivideS => 10 1 [V02*2], 10 1 [V02*10];
    FloatDivideD => 15 1 [V02*8], 15 1 [V02*14];
    FloatRootS => 9 1 [V02*2], 10 1 [V02*9];
    FloatRootD => 16 1 [V02*8], 16 1 [V02*15];
    ConvertScalar ConvertD VectorMultiplyLong => 3 1 [V02];
    ConvertH => 4 2 [V02*2], 6 4 [V02*4];
    ConvertS Estimate => 3 1 [V02], 4 2 [V02*2];
    ConvertWidth => 4 2 [V02*2];
    ConvertToGpr => 3 1 [V01*2];
    ConvertFromGpr MoveFromGpr SplatGpr => 3 1 [M0];
    MoveToGpr LaneToGpr => 2 2 [V01*2];
    LaneFromGpr => 5 2 [M0 V];
    VectorAccumulate => 4/1 1 [V13];
    VectorShift VectorShiftInto => 2 1 [V13];
    VectorShiftComplex NarrowSaturating => 4 1 [V13];
    VectorMultiply => 4 1 [V02];
    VectorMultiplyAdd VectorMultiplyAddLong => 4/1 1 [V02];
    VectorDoublingAdd => 4/2 1 [V02*2];
    Polynomial => 3 1 [V23];
    Dot Matrix => 3/1 1 [V];
    FloatDot => 5/3 1 [V];
    ReduceB => 5 2 [V V13], 6 2 [V13*2];
    ReduceH => 3 1 [V13], 5 2 [V V13];
    ReduceS => 3 1 [V13];
    Lookup1 Lookup2 => 2 1 [V01];
    Lookup3 => 4 2 [V01*2];
    Lookup4 => 4 3 [V01*3];
    LookupInto3 => 6 3 [V*3];
    LookupInto4 => 6 5 [V*5];
    Hash => 4 1 [V0];
}
