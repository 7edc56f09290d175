//! Cost classes: groups of instructions that take the same time and pipes on every core.

macro_rules! classes {
    ($($name:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Class { $($name),* }

        impl Class {
            pub const ALL: &[Class] = &[$(Class::$name),*];
        }
    };
}

// Neighbours that differ in a last digit or letter are a family. A row names the first, and `Inst::class` picks the
// member by the number of registers or the size of a lane.
classes! {
    Free Branch Call System
    Move Alu AluFlags LogicFlags AluSmallShift AluShift AluExtend LogicShift Select CompareIf Shift FieldInsert Extract
    Multiply MultiplyAdd MultiplyLong MultiplyAddLong MultiplyHigh Divide Checksum
    Load LoadPair LoadPairUpdate Store StorePair Atomic
    LoadVector LoadVectorIndexed LoadVectorUpdate LoadVectorPair LoadVectorPairUpdate
    StoreVector StoreVectorIndexed StoreVectorPair
    LoadMany1 LoadMany2 LoadMany3 LoadMany4 LoadSplit2 LoadSplit3 LoadSplit4
    LoadLane1 LoadLane2 LoadLane3 LoadLane4 LoadSplat1 LoadSplat2 LoadSplat3 LoadSplat4
    StoreMany1 StoreMany2 StoreMany3 StoreMany4 StoreMerge2 StoreMerge3 StoreMerge4
    StoreLane1 StoreLane2 StoreLane3 StoreLane4
    FloatAdd FloatMultiply FloatFused FloatSimple FloatCompare FloatSelect FloatStep FloatReduce FloatWiden
    FloatDivideH FloatDivideS FloatDivideD FloatRootH FloatRootS FloatRootD
    ConvertScalar ConvertH ConvertS ConvertD ConvertWidth ConvertToGpr ConvertFromGpr Estimate
    MoveToGpr MoveFromGpr LaneToGpr LaneFromGpr SplatGpr
    VectorAlu VectorLogic VectorImm VectorAccumulate VectorShift VectorShiftInto VectorShiftComplex
    VectorMultiply VectorMultiplyAdd VectorMultiplyLong VectorMultiplyAddLong VectorDoublingAdd Polynomial
    Dot Matrix FloatDot ReduceB ReduceH ReduceS
    Permute Narrow NarrowSaturating Lookup1 Lookup2 Lookup3 Lookup4 LookupInto1 LookupInto2 LookupInto3 LookupInto4
    Cipher Hash Bitwise3
}

impl Class {
    /// The member of this one's family that is `steps` further on.
    pub(super) const fn after(self, steps: usize) -> Class {
        Class::ALL[self as usize + steps]
    }
}
