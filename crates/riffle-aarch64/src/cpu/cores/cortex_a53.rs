//! Cortex-A53: two instructions a cycle, in order.

core! {
    issue_width: 2,
    in_order: true,
    pipes: [branch: B, integer: I0 I1, memory: LDST, multiply: MAC, divide: DIV, vector: FPALU FPMDS] {
        ALU = I0 | I1;
    },
    address_update: ALU,

    Free => 0 0 [];
    Branch Call System => 1 1 [B];
    Move Alu AluFlags LogicFlags AluSmallShift AluShift AluExtend LogicShift Select CompareIf Extract Checksum =>
        3 1 [ALU];
    Shift FieldInsert => 2 1 [ALU];
    Multiply MultiplyLong MultiplyHigh => 4 1 [MAC];
    MultiplyAdd MultiplyAddLong => 4/2 1 [MAC];
    Divide => 4 1 [DIV];
    Load Store StorePair LoadVector LoadVectorIndexed StoreVector StoreVectorIndexed StoreVectorPair LoadMany1
        LoadLane1 LoadLane2 LoadSplat1 LoadSplat2 StoreMany1 StoreMany2 StoreLane1 StoreLane2 => 4 1 [LDST];
    LoadPair LoadVectorPair => 4 2 [LDST*2];
    LoadVectorUpdate => 4 2 [LDST];
    LoadPairUpdate LoadVectorPairUpdate => 4 3 [LDST*2];
    Atomic => 8 2 [LDST*2];
    LoadMany2 LoadLane3 LoadLane4 LoadSplat3 LoadSplat4 StoreMany3 StoreMany4 StoreLane3 StoreLane4 => 5 1 [LDST*2];
    LoadMany3 StoreMerge3 StoreMerge4 => 6 1 [LDST*3];
    LoadMany4 LoadSplit3 => 7 1 [LDST*4];
    LoadSplit2 => 5 1 [LDST*2], 7 1 [LDST*4];
    LoadSplit4 => 8 1 [LDST*5];
    StoreMerge2 => 4 1 [LDST], 5 1 [LDST*2];
    FloatAdd FloatMultiply FloatSimple FloatCompare FloatSelect FloatStep FloatReduce ConvertScalar ConvertH
        ConvertS ConvertD ConvertWidth ConvertToGpr ConvertFromGpr Estimate MoveToGpr MoveFromGpr LaneToGpr
        LaneFromGpr SplatGpr VectorAlu VectorLogic VectorImm VectorAccumulate VectorShift VectorShiftInto
        VectorShiftComplex VectorMultiply VectorMultiplyAdd VectorMultiplyLong VectorMultiplyAddLong
        VectorDoublingAdd Polynomial Dot Matrix FloatDot ReduceB ReduceH ReduceS Permute Narrow NarrowSaturating
        Lookup1 Lookup2 Lookup3 Lookup4 LookupInto1 LookupInto2 LookupInto3 LookupInto4 Cipher Hash Bitwise3 =>
        6 1 [FPALU];
    FloatFused FloatWiden => 10 1 [FPMDS];
    FloatDivideH FloatRootH => 33 1 [FPMDS*29], 6 1 [FPALU];
    FloatDivideS => 18 1 [FPMDS*14];
    FloatDivideD => 33 1 [FPMDS*29];
    FloatRootS => 33 1 [FPMDS*29], 17 1 [FPMDS*13];
    FloatRootD => 33 1 [FPMDS*29], 32 1 [FPMDS*28];
}
