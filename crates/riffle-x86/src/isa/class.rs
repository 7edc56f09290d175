//! The groups of instructions that take the same time on each core.

/// Each stands for the form that has no memory operand. A load or a store is added to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Emits nothing.
    Free,
    /// A copy or a zero, which renaming does. With a memory operand, only the access counts.
    Move,
    /// A zero or sign extension of a general register.
    Extend,
    /// What a sign extension adds to a load. A zero extension adds nothing.
    SignedLoad,
    Alu,
    /// A `lea` of a base, an index and an offset.
    ThreePartSum,
    Shift,
    /// A `cmov` or a `set`.
    Conditional,
    DoubleShift,
    BitManipulation,
    BitCount,
    Multiply,
    MultiplyWide,
    Divide,
    Branch,
    /// It shares an issue slot and a pipe with the comparison before it.
    ConditionalBranch,
    Locked,
    System,

    VectorLogic,
    VectorAdd,
    /// Comparisons and minimums; and averages, saturating sums and absolute values.
    VectorCompare,
    VectorAlu,
    VectorCompare64,
    VectorShift,
    /// Every lane by the count in one register, and each lane by its own.
    VectorShiftByScalar,
    VectorShiftByLane,
    VectorMultiply,
    VectorMultiply32,
    SumOfDifferences,
    Horizontal,
    Blend,
    BlendWords,
    BlendByMask,
    /// Within each 128-bit half.
    Shuffle,
    Pack,
    /// The 256-bit form crosses the halves.
    Widen,
    WidenFromMemory,
    /// The same; from memory, the load does all the work for lanes of 32 bits or more.
    Broadcast,
    BroadcastNarrow,
    /// Moves a whole half; to memory, the store does all the work.
    Half,
    HalfFromMemory,
    PermuteHalves,
    Permute,
    PermuteByIndex,
    ToVector,
    FromVector,
    InsertLane,
    ExtractLane,
    Test,
    MaskedLoad,
    MaskedStore,
    /// Of 32-bit lanes with 32-bit indexes, and any other.
    Gather32,
    Gather64,
    Text,

    FloatAdd,
    FloatMultiply,
    FloatFused,
    FloatCompare,
    FloatDivide32,
    FloatDivide64,
    FloatRoot32,
    FloatRoot64,
    FloatEstimate,
    FloatRound,
    FloatDot,
    /// Between lanes of one width, of two widths, and from and to a general register.
    Convert,
    ConvertWidth,
    ConvertFromGeneral,
    ConvertToGeneral,
}
