//! Operand formats. A format lists an instruction's operands in assembly order; the encoder, the printer and the
//! allocator's constraints all walk that list, taking defs and uses from the instruction as they go.

use super::Shape;
use crate::mir::Extra;

/// How a register is named, given the instruction's shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum View {
    Same,
    /// The same, and number 31 is the stack pointer.
    OrSp,
    /// The same, an even one, together with the next.
    EvenPair,
    Is(Shape),
    /// Lanes of twice the width, in a whole register.
    Wide,
    /// Half as many lanes of twice the width.
    Paired,
    Lane,
    WideLane,
    /// The general register that holds a lane.
    Gpr,
    Bytes,
    Halves,
    /// As many lanes, of 16 bits.
    HalfLanes,
    /// Two lanes of the scalar shape.
    TwoLanes,
    /// The shape in `Extra::Gpr` or `Extra::From`.
    Other,
}

impl View {
    /// `HalfLanes` and `TwoLanes` may name two 16-bit lanes, which has no shape; this gives four for them.
    pub fn of(self, shape: Shape, extra: &Extra) -> Shape {
        match (self, extra) {
            (View::Is(other), _) | (View::Other, &(Extra::Gpr(other, _) | Extra::From(other))) => other,
            (View::Same | View::OrSp | View::EvenPair | View::Other, _) => shape,
            (View::Wide, _) => shape.widened(),
            (View::Paired, _) => Shape::vector(2 * shape.lane_bits(), shape.is_full()),
            (View::Lane, _) => shape.lane(),
            (View::WideLane, _) => shape.lane().widened(),
            (View::Gpr, _) => Shape::int(shape.lane_bits()),
            (View::Bytes, _) => Shape::vector(8, shape.is_full()),
            (View::Halves, _) => Shape::vector(16, shape.is_full()),
            (View::HalfLanes, _) => Shape::V4H,
            (View::TwoLanes, _) => Shape::vector(shape.lane_bits(), shape == Shape::D),
        }
    }
}

/// What the index of a by-element operand counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Element {
    Lane,
    Half,
    FourBytes,
    TwoHalves,
    Complex,
}

impl Element {
    /// The base-2 logarithm of its bytes.
    pub fn size(self, shape: Shape) -> u32 {
        match self {
            Element::Lane => shape.lane_size(),
            Element::Half => 1,
            Element::FourBytes | Element::TwoHalves => 2,
            Element::Complex => shape.lane_size() + 1,
        }
    }
}

/// One operand. A number is the position of its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operand {
    Def(u8, View),
    Use(u8, View),
    /// One use in both source fields.
    UseTwice(View),
    /// The old value of the def, which assembly does not name.
    Kept,
    /// The same, in the `2` form only.
    KeptHalf,
    Shifted,
    ShiftedOrRotated,
    ExtendedUse,
    ArithmeticImm,
    LogicalImm,
    /// A position and a width.
    Unsigned(u8, u8),
    BitIndex,
    TestedBit,
    LeftCount,
    RightCount,
    ExtractedField,
    InsertedField,
    WideImm,
    Condition,
    InverseCondition,
    /// The condition that is part of a branch's mnemonic.
    BranchCondition,
    /// The second operand, flags and condition of a conditional comparison.
    Comparand,
    /// A label or symbol, which a fixup fills in.
    Target,
    SystemRegister,
    Zero,
    FloatZero,
    FloatImm,
    VectorFloatImm,
    VectorImm,
    FractionBits,
    LanesLeft,
    LanesRight,
    LaneWidth,
    ByteIndex,
    AddRotation,
    MultiplyRotation(u8),
    ByElement(Element),
    /// The by-element operand of an SM3 round.
    RoundWord,
    /// A lane of a use, or of a def with its old value.
    LaneUse,
    LaneDef,
    /// The source of `ins` from a vector.
    SourceLane,
    /// The registers of a table lookup.
    Tables,
    /// The registers and the address of `ld1` to `st4`, and how many registers a structure has.
    Structure(u8),
    Address,
    PairAddress,
    Base,
    PrefetchKind,
}

/// A set of the variants of [`Extra`].
pub(super) type Extras = u32;

pub(super) mod extras {
    use super::{Extra, Extras};

    macro_rules! variants {
        ($($name:ident $pattern:pat = $bit:literal),*) => {
            $(pub const $name: Extras = 1 << $bit;)*

            pub fn of(extra: &Extra) -> Extras {
                match extra {
                    $($pattern => $name,)*
                    Extra::Atomic(..) | Extra::Transfer(_) | Extra::Table(_) | Extra::Unwind(_) => 0,
                }
            }
        };
    }

    variants! {
        NONE Extra::None = 0, IMM Extra::Imm(_) = 1, SHIFT Extra::Shift(..) = 2, EXTEND Extra::Extend(..) = 3,
        SHIFTED_IMM Extra::ShiftedImm(..) = 4, ONES_IMM Extra::OnesImm(..) = 5, FIELD Extra::Field(..) = 6,
        COND Extra::Cond(_) = 7, COND_COMPARE Extra::CondCompare(..) = 8, LANE Extra::Lane(_) = 9,
        LANES Extra::Lanes(..) = 10, ROTATE Extra::Rotate(_, None) = 11, ROTATE_LANE Extra::Rotate(..) = 12,
        GPR Extra::Gpr(..) = 13, FROM Extra::From(_) = 14, MEM Extra::Mem(_) = 15, MEM_LANE Extra::MemLane(..) = 16,
        SYMBOL Extra::Symbol(..) = 17, ORDER Extra::Order(_) = 18
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Format {
    pub extras: Extras,
    pub operands: &'static [Operand],
}

impl Format {
    /// Whether any operand limits the choice of registers, other than by writing back its base.
    pub const fn constrains(&self) -> bool {
        use Operand::*;
        let mut rest = self.operands;
        while let [first, others @ ..] = rest {
            if matches!(first, Kept | KeptHalf | ByElement(_) | Tables | Structure(_)) {
                return true;
            }
            rest = others;
        }
        false
    }

    /// Whether a 128-bit shape makes this the `2` form.
    pub fn has_halves(&self) -> bool {
        self.operands.iter().any(|operand| matches!(operand, Operand::Def(_, View::Wide) | Operand::KeptHalf))
    }
}

pub(super) mod formats {
    use super::Operand::*;
    use super::View::*;
    use super::extras::*;
    use super::{Element, Format, Operand};
    use crate::isa::Shape::{Q, S, V4S, V8H, W, X};

    const D: Operand = Def(0, Same);
    const N: Operand = Use(5, Same);
    const M: Operand = Use(16, Same);
    const A: Operand = Use(10, Same);
    const T: Operand = Use(0, Same);
    const D_WIDE: Operand = Def(0, Wide);
    const N_WIDE: Operand = Use(5, Wide);
    const D_BYTES: Operand = Def(0, Bytes);
    const N_BYTES: Operand = Use(5, Bytes);
    const M_BYTES: Operand = Use(16, Bytes);
    const D_GPR: Operand = Def(0, Gpr);
    const LANE_OF_M: Operand = ByElement(Element::Lane);

    macro_rules! formats {
        ($($name:ident($extras:expr): $($operand:expr),*;)*) => {
            $(pub const $name: Format = Format { extras: $extras, operands: &[$($operand),*] };)*
        };
    }

    formats! {
        BARE(NONE): ;
        UNARY(NONE): D, N;
        BINARY(NONE): D, N, M;
        TERNARY(NONE): D, N, M, A;
        UNARY_INTO(NONE): D, Kept, N;
        BINARY_INTO(NONE): D, Kept, N, M;

        JUMP(NONE | SYMBOL): Target;
        JUMP_IF(COND): BranchCondition, Target;
        JUMP_ZERO(NONE): T, Target;
        JUMP_BIT(IMM): T, TestedBit, Target;
        JUMP_REG(NONE): N;
        EXCEPTION(IMM): Unsigned(5, 16);
        HINT(IMM): Unsigned(5, 7);
        BARRIER(IMM): Unsigned(8, 4);
        READ_SYSTEM(IMM): D, SystemRegister;
        WRITE_SYSTEM(IMM): SystemRegister, T;

        ARITHMETIC(NONE | SHIFT): D, N, M, Shifted;
        ARITHMETIC_EXTEND(EXTEND): Def(0, OrSp), Use(5, OrSp), ExtendedUse;
        ARITHMETIC_IMM(IMM | SYMBOL): Def(0, OrSp), Use(5, OrSp), ArithmeticImm;
        FLAGS_EXTEND(EXTEND): D, Use(5, OrSp), ExtendedUse;
        FLAGS_IMM(IMM): D, Use(5, OrSp), ArithmeticImm;
        COMPARE(NONE | SHIFT): N, M, Shifted;
        COMPARE_EXTEND(EXTEND): Use(5, OrSp), ExtendedUse;
        COMPARE_IMM(IMM): Use(5, OrSp), ArithmeticImm;
        LOGIC(NONE | SHIFT): D, N, M, ShiftedOrRotated;
        LOGIC_IMM(IMM): Def(0, OrSp), N, LogicalImm;
        LOGIC_FLAGS_IMM(IMM): D, N, LogicalImm;
        TEST(NONE | SHIFT): N, M, ShiftedOrRotated;
        TEST_IMM(IMM): N, LogicalImm;
        MOVE(NONE): D, M;
        NEGATE(NONE | SHIFT): D, M, Shifted;
        INVERT(NONE | SHIFT): D, M, ShiftedOrRotated;
        MULTIPLY_LONG(NONE): Def(0, Is(X)), N, M;
        MULTIPLY_ADD_LONG(NONE): Def(0, Is(X)), N, M, Use(10, Is(X));
        SHIFT_LEFT(IMM): D, N, LeftCount;
        SHIFT_RIGHT(IMM): D, N, RightCount;
        ROTATE_RIGHT(IMM): D, UseTwice(Same), BitIndex;
        EXTRACT(IMM): D, N, M, BitIndex;
        FIELD_OUT(FIELD): D, N, ExtractedField;
        FIELD_IN(FIELD): D, N, InsertedField;
        FIELD_OUT_INTO(FIELD): D, Kept, N, ExtractedField;
        FIELD_IN_INTO(FIELD): D, Kept, N, InsertedField;
        SIGN_EXTEND(NONE): D, Use(5, Is(W));
        MOVE_WIDE(SHIFTED_IMM): D, WideImm;
        MOVE_KEEP(SHIFTED_IMM): D, Kept, WideImm;
        ADDRESS_OF(SYMBOL): D, Target;
        SELECT(COND): D, N, M, Condition;
        SET(COND): D, InverseCondition;
        COMPARE_IF(COND_COMPARE): N, Comparand;
        CHECKSUM(NONE): Def(0, Is(W)), Use(5, Is(W)), M;

        LOAD(MEM): D, Address;
        STORE(MEM): T, Address;
        LOAD_PAIR(MEM): D, Def(10, Same), PairAddress;
        STORE_PAIR(MEM): T, A, PairAddress;
        PREFETCH(MEM_LANE): PrefetchKind, Address;
        STRUCTURE1(MEM): Structure(1);
        STRUCTURE2(MEM): Structure(2);
        STRUCTURE3(MEM): Structure(3);
        STRUCTURE4(MEM): Structure(4);
        STRUCTURE_LANE1(MEM_LANE): Structure(1);
        STRUCTURE_LANE2(MEM_LANE): Structure(2);
        STRUCTURE_LANE3(MEM_LANE): Structure(3);
        STRUCTURE_LANE4(MEM_LANE): Structure(4);
        LOAD_ORDERED(NONE): D_GPR, Base;
        STORE_ORDERED(NONE): Use(0, Gpr), Base;
        STORE_EXCLUSIVE(NONE): Def(16, Is(W)), Use(0, Gpr), Base;
        LOAD_EXCLUSIVE_PAIR(NONE): D, Def(10, Same), Base;
        STORE_EXCLUSIVE_PAIR(NONE): Def(16, Is(W)), T, A, Base;
        READ_MODIFY_WRITE(ORDER): Use(16, Gpr), D_GPR, Base;
        COMPARE_AND_SWAP(ORDER): Def(16, Gpr), Kept, Use(0, Gpr), Base;
        COMPARE_AND_SWAP_PAIR(ORDER): Def(16, EvenPair), Kept, Use(0, EvenPair), Base;

        FLOAT_IMM(IMM): D, FloatImm;
        FLOAT_COMPARE(NONE): N, M;
        FLOAT_COMPARE_ZERO(IMM): N, FloatZero;
        TO_GPR(NONE): D_GPR, N;
        FROM_GPR(NONE): D, Use(5, Gpr);
        CONVERT_TO_GPR(GPR): Def(0, Other), N;
        CONVERT_TO_FIXED(GPR): Def(0, Other), N, FractionBits;
        CONVERT_FROM_FIXED(GPR): D, Use(5, Other), FractionBits;
        CONVERT(FROM): D, Use(5, Other);
        FROM_SINGLE(NONE): D, Use(5, Is(S));

        BITWISE(NONE): D_BYTES, N_BYTES, M_BYTES;
        BITWISE_INTO(NONE): D_BYTES, Kept, N_BYTES, M_BYTES;
        BITWISE_UNARY(NONE): D_BYTES, N_BYTES;
        BITWISE_MOVE(NONE): D_BYTES, UseTwice(Bytes);
        BITWISE_TERNARY(NONE): D_BYTES, N_BYTES, M_BYTES, Use(10, Bytes);
        AGAINST_ZERO(IMM): D, N, Zero;
        AGAINST_FLOAT_ZERO(IMM): D, N, FloatZero;
        LEFT(IMM): D, N, LanesLeft;
        RIGHT(IMM): D, N, LanesRight;
        LEFT_INTO(IMM): D, Kept, N, LanesLeft;
        RIGHT_INTO(IMM): D, Kept, N, LanesRight;
        BY_LANE(LANE): D, N, LANE_OF_M;
        BY_LANE_INTO(LANE): D, Kept, N, LANE_OF_M;
        PAIRWISE_SCALAR(NONE): D, Use(5, TwoLanes);
        PAIRWISE_LONG(NONE): Def(0, Paired), N;
        PAIRWISE_LONG_INTO(NONE): Def(0, Paired), Kept, N;
        ACROSS(NONE): Def(0, Lane), N;
        ACROSS_LONG(NONE): Def(0, WideLane), N;

        LONG(NONE): D_WIDE, N, M;
        LONG_INTO(NONE): D_WIDE, Kept, N, M;
        LONG_BY_LANE(LANE): D_WIDE, N, LANE_OF_M;
        LONG_BY_LANE_INTO(LANE): D_WIDE, Kept, N, LANE_OF_M;
        LONG_UNARY(NONE): D_WIDE, N;
        LONG_LEFT(IMM): D_WIDE, N, LanesLeft;
        LONG_BY_WIDTH(IMM): D_WIDE, N, LaneWidth;
        WIDE(NONE): D_WIDE, N_WIDE, M;
        NARROW(NONE): D, KeptHalf, N_WIDE;
        NARROW_BINARY(NONE): D, KeptHalf, N_WIDE, Use(16, Wide);
        NARROW_RIGHT(IMM): D, KeptHalf, N_WIDE, LanesRight;

        DOT(NONE): D, Kept, N_BYTES, M_BYTES;
        DOT_BY_LANE(LANE): D, Kept, N_BYTES, ByElement(Element::FourBytes);
        DOT_HALVES(NONE): D, Kept, Use(5, Halves), Use(16, Halves);
        DOT_HALVES_BY_LANE(LANE): D, Kept, Use(5, Halves), ByElement(Element::TwoHalves);
        ALTERNATE_BY_LANE(LANE): D, Kept, Use(5, Is(V8H)), ByElement(Element::Half);
        WIDENING_FLOAT(NONE): D, Kept, Use(5, HalfLanes), Use(16, HalfLanes);
        WIDENING_FLOAT_BY_LANE(LANE): D, Kept, Use(5, HalfLanes), ByElement(Element::Half);
        COMPLEX_ADD(ROTATE): D, N, M, AddRotation;
        COMPLEX_MULTIPLY(ROTATE): D, Kept, N, M, MultiplyRotation(11);
        COMPLEX_BY_LANE(ROTATE_LANE): D, Kept, N, ByElement(Element::Complex), MultiplyRotation(13);

        SLIDE(IMM): D_BYTES, N_BYTES, M_BYTES, ByteIndex;
        LOOKUP(NONE): D_BYTES, Tables, M_BYTES;
        LOOKUP_INTO(NONE): D_BYTES, Kept, Tables, M_BYTES;
        FROM_LANE(LANE): D, LaneUse;
        LANE_TO_GPR(LANE): D_GPR, LaneUse;
        LANE_TO_X(LANE): Def(0, Is(X)), LaneUse;
        GPR_TO_LANE(LANE): LaneDef, Kept, Use(5, Gpr);
        LANE_TO_LANE(LANES): LaneDef, Kept, SourceLane;
        VECTOR_IMM(SHIFTED_IMM | ONES_IMM): D, VectorImm;
        VECTOR_MASK(IMM): D, VectorImm;
        VECTOR_IMM_INTO(SHIFTED_IMM): D, Kept, VectorImm;
        VECTOR_FLOAT_IMM(IMM): D, VectorFloatImm;

        SHA1_ROTATE(NONE): Def(0, Is(S)), Use(5, Is(S));
        SHA1_HASH(NONE): Def(0, Is(Q)), Kept, Use(5, Is(S)), Use(16, Is(V4S));
        SHA2_HASH(NONE): Def(0, Is(Q)), Kept, Use(5, Is(Q)), M;
        SM3_ROUND(LANE): D, Kept, N, RoundWord;
        XOR_ROTATE(IMM): D, N, M, Unsigned(10, 6);
    }
}
