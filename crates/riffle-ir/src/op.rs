//! The operations. Each means what LLVM's instruction or intrinsic of that name means, lane by lane on vectors,
//! and takes the same operands in the same order unless its comment says otherwise.

mod equality;

use crate::{CallId, ConstId, MaskId};

/// The pure operations stand in one run, and the lane-wise ones within it, so that each test is one comparison.
#[derive(Clone, Copy, Debug)]
pub enum Op {
    // Values that sit in no block.
    Param(u32),
    Const(ConstId),
    /// A removed instruction, until `Function::compact`.
    Nop,
    /// A replaced instruction, until `Function::compact`: `[replacement]`.
    Forward,

    /// One operand for each of the block's predecessors, in their order.
    Phi,
    Select,
    Freeze,

    Add,
    Sub,
    Mul,
    Div(Sign),
    Rem(Sign),
    Shl,
    Shr(Sign),
    And,
    Or,
    Xor,
    ICmp(IntPredicate),
    Min(Sign),
    Max(Sign),
    /// `[x]`; `Flags::POISON_EDGE` stands for LLVM's second operand, here and in `Ctlz` and `Cttz`.
    Abs,
    AddSat(Sign),
    SubSat(Sign),
    ShlSat(Sign),
    /// `llvm.scmp` and `llvm.ucmp`.
    ThreeWayCmp(Sign),
    Fshl,
    Fshr,
    Ctpop,
    Ctlz,
    Cttz,
    Bswap,
    BitReverse,

    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
    FNeg,
    FAbs,
    Sqrt,
    CopySign,
    Fma,
    /// Always fused, like `Fma`.
    FMulAdd,
    FCmp(FloatPredicate),
    FMin(NanRule),
    FMax(NanRule),
    Round(Rounding),
    Canonicalize,
    /// `[x]`, with LLVM's test mask.
    IsFpClass(u16),
    Math(MathFn),

    /// `[pointer, index]`: adds the sign-extended index times this many bytes. Either operand may be a vector.
    PtrAdd(u32),
    /// `[pointer, mask]`.
    PtrMask,

    Trunc,
    Ext(Sign),
    FpTrunc,
    FpExt,
    FpToInt(Sign),
    FpToIntSat(Sign),
    IntToFp(Sign),
    PtrToInt,
    IntToPtr,

    // Lifted idioms: `lifted::expand` defines them. All operands have the result's type, but for `TruncSat`'s.
    /// `|a - b|` of the exact difference, as an unsigned number.
    AbsDiff(Sign),
    /// `(a + b) >> 1` without overflow.
    HalvingAdd(Sign),
    /// `(a + b + 1) >> 1` without overflow.
    RoundingHalvingAdd(Sign),
    /// `(a - b) >> 1` without overflow.
    HalvingSub(Sign),
    /// `(a + (1 << n >> 1)) >> n` without overflow; poison unless `n` is below the width.
    RoundingShr(Sign),
    /// `[x]`, read with the first sign and clamped to the range that the narrower result has with the second.
    TruncSat(Sign, Sign),
    /// The upper half of the full product.
    MulHigh(Sign),
    /// `(2 * a * b) >> width`, signed and saturated.
    DoublingMulHigh,
    /// `(2 * a * b + (1 << width - 1)) >> width`, signed and saturated.
    RoundingDoublingMulHigh,
    /// `[x]` with a multiple of the result's lanes: each result lane is the sum of a run of neighbouring lanes,
    /// which are first extended if the result's lanes are wider.
    PairwiseAdd(Sign),
    /// `[table, indices]`, with integer lanes of one width: each lane of the result is the table's lane that its unsigned
    /// index names, or poison if there is none. The table may have any length.
    LookUp,
    /// `[table, index]`: the run of the table's lanes that is as long as the result and has this unsigned number, or poison
    /// if there is none. A constant table stays in memory.
    Row,

    Bitcast,
    /// The result is `{ value, overflowed }`, here and in the next two.
    AddOverflow(Sign),
    SubOverflow(Sign),
    MulOverflow(Sign),
    ExtractElement,
    InsertElement,
    /// `[a, b]`. Also stands for `llvm.vector.reverse`, `splice`, `insert`, `extract` and `(de)interleave`.
    Shuffle(MaskId),
    /// `[vector]`; `FAdd` and `FMul` take `[start, vector]`, and go in order unless they have `Flags::REASSOC`.
    Reduce(Reduction),
    /// `llvm.vector.partial.reduce.add`: `[accumulator, x]`, where only the sum of the result's lanes is defined.
    PartialAdd,
    /// One level: a longer index list is a chain.
    ExtractValue(u32),
    InsertValue(u32),
    /// `llvm.threadlocal.address`. The parser wraps every use of a thread-local's address in one.
    ThreadLocal,
    /// `[value, expected]`.
    Expect,
    IsConstant,
    ObjectSize,

    /// `[bytes]`, an `i64`.
    Alloca(Align),
    /// `[pointer]`.
    Load(Access),
    /// `[value, pointer]`.
    Store(Access),
    /// `[pointer]`: a load of 16 or 32 bytes, with a readable one in each aligned granule of that size that it touches.
    /// The others are frozen.
    GranuleLoad,
    /// `[pointer, mask, passthrough]`.
    MaskedLoad(Align),
    /// `[value, pointer, mask]`.
    MaskedStore(Align),
    /// `[pointers, mask, passthrough]`.
    Gather(Align),
    /// `[value, pointers, mask]`.
    Scatter(Align),
    /// `[destination, source, length]`, with the alignment that both pointers have.
    MemCopy(Align),
    MemMove(Align),
    /// `[destination, byte, length]`.
    MemSet(Align),
    /// `[pointer, value]`.
    AtomicRmw(RmwOp, Access),
    /// `[pointer, expected, new]`, with the ordering on failure last.
    CmpXchg(Access, Ordering),
    Fence(Ordering),
    /// `[pointer]`.
    LifetimeStart,
    LifetimeEnd,
    StackSave,
    StackRestore,
    VaStart,
    VaCopy,
    VaEnd,
    VaArg,
    Prefetch,
    Assume,
    Trap,
    /// Keeps its operands alive and emits nothing (`llvm.fake.use`); it marks the results of a scratch function.
    Keep,

    /// `[callee, arguments...]`.
    Call(CallId),
    /// `[arguments...]` of an intrinsic that has no operation of its own, such as a target's.
    Foreign(CallId),
    /// `[arguments...]` of inline assembly.
    Asm(CallId),
    /// Its operands are the clauses: a pointer is a `catch`, an array a `filter`.
    LandingPad,

    // Terminators. Their targets are the block's successors.
    Jump,
    /// `[condition]`, to `[then, else]`.
    Branch,
    /// `[value, cases...]`, to `[default, cases...]`.
    Switch,
    IndirectBranch,
    /// As `Call`, to `[normal, unwind]`.
    Invoke(CallId),
    Return,
    Resume,
    Unreachable,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
pub enum Sign {
    Unsigned,
    Signed,
}

/// What a floating-point minimum or maximum makes of a NaN.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum NanRule {
    /// `minnum`: a quiet NaN loses.
    Number,
    /// `minimum`: any NaN wins.
    Propagate,
    /// `minimumnum`: any NaN loses.
    Ignore,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Rounding {
    Floor,
    Ceil,
    Trunc,
    /// `llvm.round`.
    TiesAway,
    TiesEven,
    Rint,
    NearbyInt,
}

/// The intrinsics that stand for a function of the C library.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum MathFn {
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Exp,
    Exp2,
    Exp10,
    Log,
    Log2,
    Log10,
    Pow,
    Powi,
    Ldexp,
    Frexp,
    Modf,
    SinCos,
    /// `lrint` and `llrint`.
    Lrint,
    /// `lround` and `llround`.
    Lround,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Reduction {
    Add,
    Mul,
    And,
    Or,
    Xor,
    Min(Sign),
    Max(Sign),
    FAdd,
    FMul,
    FMin(NanRule),
    FMax(NanRule),
}

impl Reduction {
    /// The operation that joins two lanes.
    pub fn op(self) -> Op {
        match self {
            Reduction::Add => Op::Add,
            Reduction::Mul => Op::Mul,
            Reduction::And => Op::And,
            Reduction::Or => Op::Or,
            Reduction::Xor => Op::Xor,
            Reduction::Min(sign) => Op::Min(sign),
            Reduction::Max(sign) => Op::Max(sign),
            Reduction::FAdd => Op::FAdd,
            Reduction::FMul => Op::FMul,
            Reduction::FMin(rule) => Op::FMin(rule),
            Reduction::FMax(rule) => Op::FMax(rule),
        }
    }

    pub fn of(op: Op) -> Option<Reduction> {
        Some(match op {
            Op::Add => Reduction::Add,
            Op::Mul => Reduction::Mul,
            Op::And => Reduction::And,
            Op::Or => Reduction::Or,
            Op::Xor => Reduction::Xor,
            Op::Min(sign) => Reduction::Min(sign),
            Op::Max(sign) => Reduction::Max(sign),
            Op::FAdd => Reduction::FAdd,
            Op::FMul => Reduction::FMul,
            Op::FMin(rule) => Reduction::FMin(rule),
            Op::FMax(rule) => Reduction::FMax(rule),
            _ => return None,
        })
    }

    /// Whether `Op::Reduce` takes a start value before the vector.
    pub fn has_start(self) -> bool {
        matches!(self, Reduction::FAdd | Reduction::FMul)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum IntPredicate {
    Eq,
    Ne,
    Lt(Sign),
    Le(Sign),
    Gt(Sign),
    Ge(Sign),
}

impl IntPredicate {
    /// The predicate that holds when this one does not.
    pub fn inverse(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt(sign) => Self::Ge(sign),
            Self::Le(sign) => Self::Gt(sign),
            Self::Gt(sign) => Self::Le(sign),
            Self::Ge(sign) => Self::Lt(sign),
        }
    }

    /// The predicate for the same test with its operands exchanged.
    pub fn swapped(self) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Lt(sign) => Self::Gt(sign),
            Self::Le(sign) => Self::Ge(sign),
            Self::Gt(sign) => Self::Lt(sign),
            Self::Ge(sign) => Self::Le(sign),
        }
    }

    pub fn sign(self) -> Option<Sign> {
        match self {
            Self::Eq | Self::Ne => None,
            Self::Lt(sign) | Self::Le(sign) | Self::Gt(sign) | Self::Ge(sign) => Some(sign),
        }
    }

    pub fn with_sign(self, sign: Sign) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Lt(_) => Self::Lt(sign),
            Self::Le(_) => Self::Le(sign),
            Self::Gt(_) => Self::Gt(sign),
            Self::Ge(_) => Self::Ge(sign),
        }
    }

    /// Whether the predicate holds for operands that stand in this order under its sign.
    pub fn accepts(self, order: std::cmp::Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Lt(_) => order.is_lt(),
            Self::Le(_) => order.is_le(),
            Self::Gt(_) => order.is_gt(),
            Self::Ge(_) => order.is_ge(),
        }
    }
}

/// From the low bit up, the discriminant says whether it accepts equal, greater, less and unordered operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FloatPredicate {
    False,
    Oeq,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ord,
    Uno,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
    True,
}

impl FloatPredicate {
    pub const ALL: [Self; 16] = {
        use FloatPredicate::*;
        [False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une, True]
    };

    pub fn inverse(self) -> Self {
        Self::ALL[self as usize ^ 15]
    }

    pub fn swapped(self) -> Self {
        let bits = self as usize;
        Self::ALL[bits & 9 | (bits & 2) << 1 | (bits & 4) >> 1]
    }

    /// Whether the predicate holds for operands in this order; `None` is unordered.
    pub fn accepts(self, order: Option<std::cmp::Ordering>) -> bool {
        let bit = order.map_or(8, |order| [4, 1, 2][(order as i8 + 1) as usize]);
        self as u8 & bit != 0
    }
}

/// A power of two, kept as its logarithm.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord, Default)]
pub struct Align(u8);

impl Align {
    pub const BYTE: Align = Align(0);

    /// The largest power of two that divides `bytes`, up to 2³².
    pub fn of(bytes: u64) -> Align {
        Align(bytes.trailing_zeros().min(32) as u8)
    }

    pub fn bytes(self) -> u64 {
        1 << self.0
    }

    /// What is left of this alignment `offset` bytes further on.
    pub fn at_offset(self, offset: i64) -> Align {
        self.min(Align::of(offset as u64))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
pub enum Ordering {
    NotAtomic,
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Access {
    pub align: Align,
    pub ordering: Ordering,
}

impl Access {
    pub fn plain(align: Align) -> Access {
        Access { align, ordering: Ordering::NotAtomic }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum RmwOp {
    Xchg,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    Min(Sign),
    Max(Sign),
    FAdd,
    FSub,
    FMin,
    FMax,
}

impl Op {
    #[inline]
    pub fn is_terminator(self) -> bool {
        use Op::*;
        matches!(self, Jump | Branch | Switch | IndirectBranch | Invoke(_) | Return | Resume | Unreachable)
    }

    /// Whether the first two operands may be exchanged.
    #[inline]
    pub fn is_commutative(self) -> bool {
        use Op::*;
        match self {
            ICmp(predicate) => predicate.swapped() == predicate,
            FCmp(predicate) => predicate.swapped() == predicate,
            Add | Mul | And | Or | Xor | Min(_) | Max(_) | AddSat(_) | AddOverflow(_) | MulOverflow(_) => true,
            FAdd | FMul | Fma | FMulAdd | FMin(_) | FMax(_) => true,
            AbsDiff(_) | HalvingAdd(_) | RoundingHalvingAdd(_) | MulHigh(_) => true,
            DoublingMulHigh | RoundingDoublingMulHigh => true,
            _ => false,
        }
    }

    #[inline]
    pub fn is_cast(self) -> bool {
        use Op::*;
        matches!(self, Trunc | Ext(_) | FpTrunc | FpExt | FpToInt(_) | FpToIntSat(_) | IntToFp(_))
            || matches!(self, PtrToInt | IntToPtr | Bitcast)
    }

    /// Whether LLVM has no such operation, so that `lifted::expand` defines it.
    #[inline]
    pub fn is_lifted(self) -> bool {
        use Op::*;
        matches!(self, AbsDiff(_) | HalvingAdd(_) | RoundingHalvingAdd(_) | HalvingSub(_) | RoundingShr(_))
            || matches!(self, TruncSat(..) | MulHigh(_) | DoublingMulHigh | RoundingDoublingMulHigh | PairwiseAdd(_))
            || matches!(self, LookUp | Row)
    }

    /// Whether each lane of the result depends on that lane of the operands alone.
    ///
    /// `Bitcast` is left out, as it may change the lane count. `Select` and `PtrAdd` may mix scalars with vectors.
    #[inline]
    pub fn is_lanewise(self) -> bool {
        use Op::*;
        match self {
            Bitcast | PairwiseAdd(_) | LookUp | Row => false,
            Math(function) => !matches!(function, MathFn::Powi | MathFn::Frexp | MathFn::Modf | MathFn::SinCos),
            Select | Freeze | Add | Sub | Mul | Div(_) | Rem(_) | Shl | Shr(_) | And | Or | Xor | ICmp(_) => true,
            Min(_) | Max(_) | Abs | AddSat(_) | SubSat(_) | ShlSat(_) | ThreeWayCmp(_) | Fshl | Fshr => true,
            Ctpop | Ctlz | Cttz | Bswap | BitReverse | PtrAdd(_) | PtrMask => true,
            FAdd | FSub | FMul | FDiv | FRem | FNeg | FAbs | Sqrt | CopySign | Fma | FMulAdd | FCmp(_) => true,
            FMin(_) | FMax(_) | Round(_) | Canonicalize | IsFpClass(_) => true,
            _ => self.is_cast() || self.is_lifted(),
        }
    }

    /// Whether the result depends on the operands alone, and nothing else happens. A division may still be undefined.
    #[inline]
    pub fn is_pure(self) -> bool {
        use Op::*;
        match self {
            Param(_) | Const(_) | Nop | Forward | Phi | Alloca(_) | Load(_) | Store(_) | GranuleLoad => false,
            MaskedLoad(_) | MaskedStore(_) | Gather(_) | Scatter(_) | MemCopy(_) | MemMove(_) | MemSet(_) => false,
            AtomicRmw(..) | CmpXchg(..) | Fence(_) | LifetimeStart | LifetimeEnd | StackSave | StackRestore => false,
            VaStart | VaCopy | VaEnd | VaArg | Prefetch | Assume | Trap | Keep => false,
            Call(_) | Foreign(_) | Asm(_) | LandingPad => false,
            _ => !self.is_terminator(),
        }
    }

    #[inline]
    pub fn call(self) -> Option<CallId> {
        match self {
            Op::Call(id) | Op::Invoke(id) | Op::Foreign(id) | Op::Asm(id) => Some(id),
            _ => None,
        }
    }
}
