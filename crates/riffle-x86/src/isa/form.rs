//! The forms of instructions: which operands each has, and which field of the encoding names each.

use riffle_codegen::isa::Effects;

use crate::mir::reg::{RAX, RBX, RCX, RDX, xmm};
use crate::mir::{Reg, RegClass, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// ModRM's `reg`.
    Reg,
    /// ModRM's `r/m`: a register or memory, only the one, or only the other.
    Rm,
    RmRegister,
    RmMemory,
    /// Memory whose index is a vector, of the operand's size.
    RmGather,
    /// VEX's extra register.
    Vvvv,
    /// The opcode's low three bits.
    Opcode,
    /// The upper four bits of a last byte.
    Trailing,
    /// A fixed register that is not written out, and `cl`, which is.
    Implied,
    Count,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// A general register of the instruction's shape.
    Int,
    /// A general register of this many bytes.
    Bytes(u8),
    /// A 32-bit general register, or this many bytes of memory.
    Lane(u8),
    /// The vector register of the instruction's shape, or the part of it that this divides it into.
    Part(u8),
    /// A vector register, or this many bytes of memory.
    Vector(u8),
    /// What `vmovddup` reads: 8 bytes for an `xmm` register, and all 32 for a `ymm`.
    Duplicated,
}

impl Size {
    pub const fn class(self) -> RegClass {
        if matches!(self, Size::Int | Size::Bytes(_) | Size::Lane(_)) { RegClass::Int } else { RegClass::Vector }
    }

    /// How much of its register or of memory the operand is.
    pub const fn bytes(self, shape: Shape) -> u32 {
        match self {
            Size::Int => shape.bytes(),
            Size::Bytes(bytes) | Size::Lane(bytes) | Size::Vector(bytes) => bytes as u32,
            Size::Part(divisor) => shape.register_bytes() / divisor as u32,
            Size::Duplicated if matches!(shape, Shape::V256) => 32,
            Size::Duplicated => 8,
        }
    }

    /// The width by which its register is named.
    pub const fn name_bytes(self, shape: Shape) -> u32 {
        if matches!(self, Size::Lane(_)) { 4 } else { self.bytes(shape) }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub field: Field,
    pub size: Size,
    pub is_read: bool,
    pub is_written: bool,
}

impl Operand {
    pub const fn may_be_memory(self) -> bool {
        matches!(self.field, Field::Rm | Field::RmMemory | Field::RmGather)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediate {
    None,
    /// A byte that is taken as it is, and one that is sign-extended.
    Byte,
    SignedByte,
    /// As wide as the operands, but at most 32 bits, which are sign-extended.
    Sized,
    /// As wide as the operands.
    Whole,
    /// A [`Cond`](crate::mir::Cond), which is added to the opcode and spelled in the mnemonic.
    Condition,
}

/// One way to give an instruction its operands, which are in Intel's order.
#[derive(Clone, Copy, Debug)]
pub struct Variant {
    pub operands: &'static [Operand],
    pub immediate: Immediate,
}

/// What follows the mnemonic in AT&T syntax.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suffix {
    None,
    /// `b`, `w`, `l` or `q`.
    Int,
    /// `x` or `y`, if the source is memory.
    Source,
}

#[derive(Clone, Copy, Debug)]
pub struct Form {
    /// An instruction has the first of these that fits it.
    pub variants: &'static [Variant],
    pub shapes: &'static [Shape],
    pub suffix: Suffix,
    pub is_vex: bool,
    pub effects: Effects,
    /// How many of its first inputs may change places.
    pub commuting: u8,
    /// The operands that have one register to be in, by their index in `Inst::regs`.
    pub fixed: &'static [(u8, Reg)],
    /// How many of its results replace the input at the same position.
    pub tied: u8,
    /// What a memory operand means if the instruction has no result.
    pub access_without_result: Effects,
}

impl Form {
    const fn new(variants: &'static [Variant], shapes: &'static [Shape], suffix: Suffix, is_vex: bool) -> Form {
        let (mut tied, mut access_without_result, mut index) = (0, Effects::LOAD, 0);
        while index < variants.len() {
            let (mut rest, mut updated) = (variants[index].operands, 0);
            while let [operand, others @ ..] = rest {
                updated += (operand.is_read && operand.is_written) as u8;
                if operand.may_be_memory() && operand.is_written {
                    let load = if operand.is_read { Effects::LOAD } else { Effects::empty() };
                    access_without_result = load.union(Effects::STORE);
                }
                rest = others;
            }
            tied = if updated > tied { updated } else { tied };
            index += 1;
        }
        let effects = Effects::empty();
        Form { variants, shapes, suffix, is_vex, effects, commuting: 0, fixed: &[], tied, access_without_result }
    }

    pub const fn with(self, effects: Effects) -> Form {
        Form { effects: self.effects.union(effects), ..self }
    }

    pub const fn commuting(self) -> Form {
        Form { commuting: 2, ..self }
    }

    pub const fn only(self, shapes: &'static [Shape]) -> Form {
        Form { shapes, ..self }
    }

    const fn fixed(self, fixed: &'static [(u8, Reg)]) -> Form {
        Form { fixed, ..self }
    }

    const fn spelled(self, suffix: Suffix) -> Form {
        Form { suffix, ..self }
    }
}

const fn input(field: Field, size: Size) -> Operand {
    Operand { field, size, is_read: true, is_written: false }
}

const fn output(field: Field, size: Size) -> Operand {
    Operand { field, size, is_read: false, is_written: true }
}

const fn update(field: Field, size: Size) -> Operand {
    Operand { field, size, is_read: true, is_written: true }
}

/// Variants, each written `[access field size, ..] immediate`.
macro_rules! variants {
    ($([$($access:ident $field:ident $size:expr),*] $immediate:ident)*) => {
        const {
            &[$(Variant {
                operands: const { &[$($access(Field::$field, $size)),*] },
                immediate: Immediate::$immediate,
            }),*]
        }
    };
}

/// The forms of an instruction on general registers, of one that has a VEX prefix, and of one on vectors.
macro_rules! integer {
    ($shapes:expr; $($variant:tt)*) => { Form::new(variants!($($variant)*), $shapes, Suffix::Int, false) };
}

macro_rules! bmi {
    ($($variant:tt)*) => { Form::new(variants!($($variant)*), WORDS, Suffix::Int, true) };
}

macro_rules! vector {
    ($shapes:expr; $($variant:tt)*) => { Form::new(variants!($($variant)*), $shapes, Suffix::None, true) };
}

pub const INTS: &[Shape] = &[Shape::B, Shape::W, Shape::L, Shape::Q];
pub const WORDS: &[Shape] = &[Shape::L, Shape::Q];
pub const QUAD: &[Shape] = &[Shape::Q];
pub const VECTORS: &[Shape] = &[Shape::V128, Shape::V256];
pub const XMM: &[Shape] = &[Shape::V128];
pub const YMM: &[Shape] = &[Shape::V256];

pub const CLOBBERS: Effects = Effects::CLOBBERS_FLAGS;
pub const COMPARES: Effects = Effects::WRITES_FLAGS;
pub const CARRIES: Effects = Effects::READS_FLAGS.union(Effects::WRITES_FLAGS);
pub const ORDERED: Effects = Effects::BARRIER.union(Effects::LOAD).union(Effects::STORE);

use Size::{Bytes, Int, Lane, Part, Vector};

const FULL: Size = Part(1);
const HALF: Size = Part(2);
const X: Size = Vector(16);

// General registers.

/// Stands for other instructions, or for none.
pub const PSEUDO: Form = Form::new(&[], &[], Suffix::None, false);
pub const BARE: Form = integer!(QUAD; [] None).spelled(Suffix::None).with(Effects::BARRIER);
pub const MOVE: Form = integer!(INTS; [output Rm Int, input Reg Int] None [output Reg Int, input Rm Int] None
    [output Rm Int] Sized);
pub const MOVE_IMMEDIATE: Form = integer!(WORDS; [output Opcode Int] Whole);
pub const STORE: Form = integer!(WORDS; [output RmMemory Int, input Reg Int] None);
pub const SWAPPED_MOVE: Form =
    integer!(WORDS; [output Reg Int, input RmMemory Int] None [output RmMemory Int, input Reg Int] None);
pub const EXTEND_8: Form = integer!(WORDS; [output Reg Int, input Rm Bytes(1)] None);
pub const EXTEND_16: Form = integer!(WORDS; [output Reg Int, input Rm Bytes(2)] None);
pub const EXTEND_32: Form = integer!(QUAD; [output Reg Int, input Rm Bytes(4)] None);
pub const ADDRESS: Form = integer!(WORDS; [output Reg Int, input RmMemory Int] None);
pub const ARITHMETIC: Form = integer!(INTS; [update Reg Int, input Rm Int] None [update RmMemory Int, input Reg Int] None
    [update Rm Int] SignedByte [update Rm Int] Sized);
pub const LOCKED: Form =
    integer!(INTS; [update RmMemory Int, input Reg Int] None [update RmMemory Int] Sized).with(ORDERED).with(COMPARES);
pub const COMPARE: Form =
    integer!(INTS; [input Reg Int, input Rm Int] None [input Rm Int] SignedByte [input Rm Int] Sized).with(COMPARES);
pub const COMPARE_MEMORY: Form = integer!(INTS; [input RmMemory Int, input Reg Int] None).with(COMPARES);
pub const TEST: Form =
    integer!(INTS; [input Rm Int, input Reg Int] None [input Rm Int] Sized).with(COMPARES).commuting();
pub const TEST_BIT: Form =
    integer!(WORDS; [input RmRegister Int, input Reg Int] None [input RmRegister Int] Byte).with(COMPARES);
pub const CHANGE_BIT: Form =
    integer!(WORDS; [update RmRegister Int, input Reg Int] None [update RmRegister Int] Byte).with(CLOBBERS);
pub const IN_PLACE: Form = integer!(INTS; [update Rm Int] None);
pub const IN_OPCODE: Form = integer!(WORDS; [update Opcode Int] None);
pub const SHIFT: Form = integer!(INTS; [update Rm Int] Byte).with(CLOBBERS);
pub const SHIFT_BY_CL: Form =
    integer!(INTS; [update RmRegister Int, input Count Bytes(1)] None).with(CLOBBERS).fixed(&[(2, RCX)]);
pub const DOUBLE_SHIFT: Form = integer!(WORDS; [update RmRegister Int, input Reg Int] Byte).with(CLOBBERS);
pub const DOUBLE_SHIFT_BY_CL: Form = integer!(WORDS; [update RmRegister Int, input Reg Int, input Count Bytes(1)] None)
    .with(CLOBBERS)
    .fixed(&[(3, RCX)]);
pub const MULTIPLY: Form = integer!(WORDS; [update Reg Int, input Rm Int] None).with(CLOBBERS).commuting();
pub const MULTIPLY_IMMEDIATE: Form =
    integer!(WORDS; [output Reg Int, input Rm Int] SignedByte [output Reg Int, input Rm Int] Sized).with(CLOBBERS);
/// `low, high = x, y`.
pub const MULTIPLY_WIDE: Form =
    integer!(WORDS; [output Implied Int, output Implied Int, input Implied Int, input Rm Int] None)
        .with(CLOBBERS)
        .fixed(&[(0, RAX), (1, RDX), (2, RAX)]);
/// `high, low = y, x`.
pub const MULTIPLY_FLAGLESS: Form =
    bmi!([output Reg Int, output Vvvv Int, input Implied Int, input Rm Int] None).fixed(&[(2, RDX)]);
/// `quotient, remainder = low, high, divisor`.
pub const DIVIDE: Form =
    integer!(WORDS; [output Implied Int, output Implied Int, input Implied Int, input Implied Int, input Rm Int] None)
        .with(CLOBBERS)
        .fixed(&[(0, RAX), (1, RDX), (2, RAX), (3, RDX)]);
pub const COUNT_BITS: Form = integer!(WORDS; [output Reg Int, input Rm Int] None).with(CLOBBERS);
pub const SET: Form = integer!(&[Shape::B]; [output Rm Int] Condition).spelled(Suffix::None).with(Effects::READS_FLAGS);
/// `result = otherwise, then`. To commute it, invert its condition.
pub const CONDITIONAL_MOVE: Form =
    integer!(WORDS; [update Reg Int, input Rm Int] Condition).with(Effects::READS_FLAGS).commuting();
pub const BMI_BINARY: Form = bmi!([output Reg Int, input Vvvv Int, input Rm Int] None);
pub const BMI_COUNTED: Form = bmi!([output Reg Int, input Rm Int, input Vvvv Int] None);
pub const BMI_UNARY: Form = bmi!([output Vvvv Int, input Rm Int] None).with(CLOBBERS);
pub const BMI_ROTATE: Form = bmi!([output Reg Int, input Rm Int] Byte);
pub const CHECKSUM_8: Form = integer!(&[Shape::L]; [update Reg Int, input Rm Bytes(1)] None).spelled(Suffix::None);
pub const CHECKSUM_16: Form = integer!(&[Shape::W]; [update Reg Bytes(4), input Rm Int] None);
pub const CHECKSUM: Form = integer!(WORDS; [update Reg Int, input Rm Int] None);
pub const EXCHANGE: Form = integer!(INTS; [update RmMemory Int, update Reg Int] None).with(ORDERED).with(COMPARES);
/// `found = expected, new`.
pub const COMPARE_EXCHANGE: Form =
    integer!(INTS; [output Implied Int, input Implied Int, update RmMemory Int, input Reg Int] None)
        .with(ORDERED)
        .with(COMPARES)
        .fixed(&[(0, RAX), (1, RAX)]);
/// The same with two words for each, the low one first.
pub const COMPARE_EXCHANGE_PAIR: Form = integer!(QUAD; [output Implied Int, output Implied Int, input Implied Int,
    input Implied Int, input Implied Int, input Implied Int, input RmMemory Int] None)
.spelled(Suffix::None)
.with(ORDERED)
.with(COMPARES)
.fixed(&[(0, RAX), (1, RDX), (2, RAX), (3, RDX), (4, RBX), (5, RCX)]);
/// The control register that `ecx` numbers.
pub const CONTROL: Form =
    integer!(QUAD; [output Implied Bytes(4), output Implied Bytes(4), input Implied Bytes(4)] None)
        .spelled(Suffix::None)
        .with(Effects::BARRIER)
        .fixed(&[(0, RAX), (1, RDX), (2, RCX)]);
pub const COUNTER: Form = integer!(QUAD; [output Implied Bytes(4), output Implied Bytes(4)] None)
    .spelled(Suffix::None)
    .with(Effects::BARRIER)
    .fixed(&[(0, RAX), (1, RDX)]);
pub const HINT: Form = integer!(QUAD; [input RmMemory Bytes(1)] None).spelled(Suffix::None).with(Effects::BARRIER);
pub const PUSH: Form = integer!(QUAD; [input Opcode Bytes(8)] None).with(Effects::BARRIER);
pub const POP: Form = integer!(QUAD; [output Opcode Bytes(8)] None).with(Effects::BARRIER);
pub const BRANCH_TO: Form = integer!(QUAD; [input Rm Bytes(8)] None);

// Vectors.

pub const VECTOR_BARE: Form = vector!(XMM; [] None).with(Effects::BARRIER);
pub const CONTROL_LOAD: Form = vector!(XMM; [input RmMemory Vector(4)] None).with(ORDERED);
pub const CONTROL_STORE: Form = vector!(XMM; [output RmMemory Vector(4)] None).with(ORDERED);
pub const VECTOR_MOVE: Form =
    vector!(VECTORS; [output Reg FULL, input Rm FULL] None [output RmMemory FULL, input Reg FULL] None);
pub const VECTOR_LOAD: Form = vector!(VECTORS; [output Reg FULL, input RmMemory FULL] None);
pub const VECTOR_STORE: Form = vector!(VECTORS; [output RmMemory FULL, input Reg FULL] None);
/// A load that zeroes the other lanes, a store, and `result = upper lanes, low lane`.
pub const MOVE_32: Form = vector!(XMM; [output Reg X, input RmMemory Vector(4)] None
    [output RmMemory Vector(4), input Reg X] None [output Reg X, input Vvvv X, input RmRegister X] None);
pub const MOVE_64: Form = vector!(XMM; [output Reg X, input RmMemory Vector(8)] None
    [output RmMemory Vector(8), input Reg X] None [output Reg X, input Vvvv X, input RmRegister X] None);
/// Loads or stores one half of an `xmm` register.
pub const MOVE_HALF: Form = vector!(XMM; [output Reg X, input Vvvv X, input RmMemory Vector(8)] None
    [output RmMemory Vector(8), input Reg X] None);
pub const CROSS_32: Form = vector!(XMM; [output Reg X, input Rm Bytes(4)] None [output Rm Bytes(4), input Reg X] None);
pub const CROSS_64: Form = vector!(XMM; [output Reg X, input Rm Vector(8)] None [output RmMemory Vector(8), input Reg X] None
    [output Reg X, input Rm Bytes(8)] None [output Rm Bytes(8), input Reg X] None);
pub const UNARY: Form = vector!(VECTORS; [output Reg FULL, input Rm FULL] None);
pub const UNARY_IMMEDIATE: Form = vector!(VECTORS; [output Reg FULL, input Rm FULL] Byte);
pub const BINARY: Form = vector!(VECTORS; [output Reg FULL, input Vvvv FULL, input Rm FULL] None);
pub const COMMUTING: Form = BINARY.commuting();
pub const BINARY_REGISTERS: Form = vector!(XMM; [output Reg X, input Vvvv X, input RmRegister X] None);
pub const BINARY_IMMEDIATE: Form = vector!(VECTORS; [output Reg FULL, input Vvvv FULL, input Rm FULL] Byte);
/// By an immediate, or by a vector of indexes.
pub const PERMUTE: Form = vector!(VECTORS; [output Reg FULL, input Rm FULL] Byte
    [output Reg FULL, input Vvvv FULL, input Rm FULL] None);
/// `result = if clear, if set, mask`.
pub const BLEND: Form = vector!(VECTORS; [output Reg FULL, input Vvvv FULL, input Rm FULL, input Trailing FULL] None);
/// By an immediate, or by the low 64 bits of a register.
pub const VECTOR_SHIFT: Form = vector!(VECTORS; [output Vvvv FULL, input RmRegister FULL] Byte
    [output Reg FULL, input Vvvv FULL, input Rm X] None);
pub const BYTE_SHIFT: Form = vector!(VECTORS; [output Vvvv FULL, input RmRegister FULL] Byte);
/// The shape is the result's.
pub const WIDEN_2: Form = vector!(VECTORS; [output Reg FULL, input Rm HALF] None);
pub const WIDEN_4: Form = vector!(VECTORS; [output Reg FULL, input Rm Part(4)] None);
pub const WIDEN_8: Form = vector!(VECTORS; [output Reg FULL, input Rm Part(8)] None);
/// The shape is the source's.
pub const NARROW: Form = vector!(VECTORS; [output Reg X, input Rm FULL] None).spelled(Suffix::Source);
pub const NARROW_OUT: Form = vector!(VECTORS; [output Rm HALF, input Reg FULL] Byte);
pub const BROADCAST_8: Form = vector!(VECTORS; [output Reg FULL, input Rm Vector(1)] None);
pub const BROADCAST_16: Form = vector!(VECTORS; [output Reg FULL, input Rm Vector(2)] None);
pub const BROADCAST_32: Form = vector!(VECTORS; [output Reg FULL, input Rm Vector(4)] None);
pub const BROADCAST_64: Form = vector!(VECTORS; [output Reg FULL, input Rm Vector(8)] None);
pub const BROADCAST_HALF: Form = vector!(YMM; [output Reg FULL, input RmMemory X] None);
pub const DUPLICATE: Form = vector!(VECTORS; [output Reg FULL, input Rm Size::Duplicated] None);
pub const INSERT_HALF: Form = vector!(YMM; [output Reg FULL, input Vvvv FULL, input Rm X] Byte);
pub const EXTRACT_HALF: Form = vector!(YMM; [output Rm X, input Reg FULL] Byte);
pub const INSERT_8: Form = vector!(XMM; [output Reg X, input Vvvv X, input Rm Lane(1)] Byte);
pub const INSERT_16: Form = vector!(XMM; [output Reg X, input Vvvv X, input Rm Lane(2)] Byte);
pub const INSERT_32: Form = vector!(XMM; [output Reg X, input Vvvv X, input Rm Bytes(4)] Byte);
pub const INSERT_64: Form = vector!(XMM; [output Reg X, input Vvvv X, input Rm Bytes(8)] Byte);
pub const EXTRACT_8: Form = vector!(XMM; [output Rm Lane(1), input Reg X] Byte);
pub const EXTRACT_16: Form = vector!(XMM; [output Rm Lane(2), input Reg X] Byte);
pub const EXTRACT_32: Form = vector!(XMM; [output Rm Bytes(4), input Reg X] Byte);
pub const EXTRACT_64: Form = vector!(XMM; [output Rm Bytes(8), input Reg X] Byte);
pub const SIGNS: Form = vector!(VECTORS; [output Reg Bytes(4), input RmRegister FULL] None);
pub const VECTOR_TEST: Form = vector!(VECTORS; [input Reg FULL, input Rm FULL] None).with(COMPARES);
/// `result = mask`, and a store of `mask, value`.
pub const MASKED: Form = vector!(VECTORS; [output Reg FULL, input Vvvv FULL, input RmMemory FULL] None
    [output RmMemory FULL, input Vvvv FULL, input Reg FULL] None);
/// `result, spent mask = passthrough, mask, base, indexes`. The shape is that of the wider of result and indexes.
pub const GATHER: Form = vector!(VECTORS; [update Reg FULL, input RmGather FULL, update Vvvv FULL] None);
pub const GATHER_WIDE_LANES: Form = vector!(VECTORS; [update Reg FULL, input RmGather HALF, update Vvvv FULL] None);
pub const GATHER_WIDE_INDEXES: Form = vector!(VECTORS; [update Reg HALF, input RmGather FULL, update Vvvv HALF] None);
/// The string comparisons, which give an index or a mask, and of which two take the lengths as further inputs.
pub const TEXT_INDEX: Form =
    vector!(XMM; [output Implied Bytes(4), input Reg X, input Rm X] Byte).with(COMPARES).fixed(&[(0, RCX)]);
pub const TEXT_MASK: Form =
    vector!(XMM; [output Implied X, input Reg X, input Rm X] Byte).with(COMPARES).fixed(&[(0, xmm(0))]);
pub const COUNTED_TEXT_INDEX: Form =
    vector!(XMM; [output Implied Bytes(4), input Implied Bytes(4), input Implied Bytes(4), input Reg X, input Rm X] Byte)
        .with(COMPARES)
        .fixed(&[(0, RCX), (1, RAX), (2, RDX)]);
pub const COUNTED_TEXT_MASK: Form =
    vector!(XMM; [output Implied X, input Implied Bytes(4), input Implied Bytes(4), input Reg X, input Rm X] Byte)
        .with(COMPARES)
        .fixed(&[(0, xmm(0)), (1, RAX), (2, RDX)]);

// Scalar floats. The first input also gives the result's upper lanes.

pub const SCALAR_32: Form = vector!(XMM; [output Reg X, input Vvvv Vector(4), input Rm Vector(4)] None);
pub const SCALAR_64: Form = vector!(XMM; [output Reg X, input Vvvv Vector(8), input Rm Vector(8)] None);
pub const SCALAR_IMMEDIATE_32: Form = vector!(XMM; [output Reg X, input Vvvv X, input Rm Vector(4)] Byte);
pub const SCALAR_IMMEDIATE_64: Form = vector!(XMM; [output Reg X, input Vvvv X, input Rm Vector(8)] Byte);
/// `vinsertps` reads memory differently from a register, so that form is an opcode of its own.
pub const INSERT_FLOAT: Form = vector!(XMM; [output Reg X, input Vvvv X, input RmRegister X] Byte);
pub const ORDER_32: Form = vector!(XMM; [input Reg X, input Rm Vector(4)] None).with(COMPARES);
pub const ORDER_64: Form = vector!(XMM; [input Reg X, input Rm Vector(8)] None).with(COMPARES);
/// The shape is the general register's, here and in the next two.
pub const FROM_INT: Form = vector!(WORDS; [output Reg X, input Vvvv X, input Rm Int] None).spelled(Suffix::Int);
pub const TO_INT_32: Form = vector!(WORDS; [output Reg Int, input Rm Vector(4)] None);
pub const TO_INT_64: Form = vector!(WORDS; [output Reg Int, input Rm Vector(8)] None);

/// Selection makes the `231` opcodes, `result = addend, factor, factor`. The allocator may overwrite any input, and the
/// opcode then becomes the `213` or the `132` that follows it in the table.
pub const FUSED: Form = fused(vector!(VECTORS; [update Reg FULL, input Vvvv FULL, input Rm FULL] None));
pub const FUSED_32: Form = fused(vector!(XMM; [update Reg X, input Vvvv X, input Rm Vector(4)] None));
pub const FUSED_64: Form = fused(vector!(XMM; [update Reg X, input Vvvv X, input Rm Vector(8)] None));

const fn fused(form: Form) -> Form {
    Form { commuting: 3, ..form }
}
