//! The instruction table. A row gives one form of an opcode: its operand format, the shapes that it has and how they
//! are encoded, its cost class, the extension that it needs, and its fixed bits.

use std::ops::Deref;

use super::format::{Extras, Format, extras};
use super::{Class, Opcode, Shape};
use crate::cpu::Features;
use crate::mir::Extra;

/// Rows in groups: `FORMAT(SHAPES, Sizing) Class + FEATURE { Opcode bits, .. }`.
macro_rules! rows {
    ($($format:ident($shapes:expr, $sizing:expr) $class:ident $(+ $feature:ident)? { $($op:ident $bits:literal),* })*) => {
        use super::{Sizing::*, shapes::*};

        pub(super) const GROUPS: &[super::Group] = &[$(super::Group {
            format: crate::isa::format::formats::$format,
            shapes: $shapes,
            sizing: $sizing,
            class: crate::isa::Class::$class,
            feature: crate::cpu::Features::empty()$(.union(crate::cpu::Features::$feature))?,
            opcodes: &[$((crate::isa::Opcode::$op, $bits)),*],
        }),*];
    };
}

mod float;
mod integer;
mod memory;
mod vector;

/// Rows that differ only in their opcode and bits.
pub(super) struct Group {
    pub format: Format,
    shapes: u16,
    pub sizing: Sizing,
    pub class: Class,
    feature: Features,
    opcodes: &'static [(Opcode, u32)],
}

#[derive(Clone, Copy)]
pub(super) struct Row {
    group: &'static Group,
    pub bits: u32,
}

impl Deref for Row {
    type Target = Group;

    fn deref(&self) -> &Group {
        self.group
    }
}

/// Sets of shapes. A run of letters is the arrangements with those lanes.
mod shapes {
    use crate::isa::Shape;

    macro_rules! singletons {
        ($($name:ident)*) => { $(pub const $name: u16 = 1 << Shape::$name as u16;)* };
    }
    singletons!(W X B H S D Q V8B V16B V4H V8H V2S V4S V1D V2D);

    pub const GPR: u16 = W | X;
    pub const ANY: u16 = (1 << Shape::ALL.len()) - 1;
    pub const FPR: u16 = ANY & !GPR;
    pub const VB: u16 = V8B | V16B;
    pub const VH: u16 = V4H | V8H;
    pub const VS: u16 = V2S | V4S;
    pub const HS: u16 = VH | VS;
    pub const BHS: u16 = VB | HS;
    pub const BHSD: u16 = BHS | V2D;
    pub const HSD: u16 = HS | V2D;
    pub const SD: u16 = VS | V2D;
    pub const FLOAT: u16 = H | S | D;
    pub const SCALAR: u16 = B | FLOAT;
    pub const FULL: u16 = Q | V16B | V8H | V4S | V2D;
}

/// Where the shape goes in the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sizing {
    Fixed,
    /// Bit 31 for `X`; and bit 22 with it.
    Sf,
    SfN,
    /// Bit 30 for 128 bits.
    Full,
    /// That, or the bits that make an instruction scalar.
    FullOrScalar,
    /// Those, and the lane size in bits 22 and 23.
    Lanes,
    /// Those of `FullOrScalar`, bit 22 for doubles, and the bits to flip for half precision.
    FloatLanes(u32),
    /// The type field of scalar floating point.
    FloatType,
    /// The size field of a load or store.
    Access,
    /// The same for an atomic access, whose registers are always general.
    Ordered,
    Pair,
    /// Bit 30, and the lane size in bits 10 and 11.
    Interleaved,
    /// Bit 30, and the lane size as one bit from bit 16 up.
    Splat,
}

impl Sizing {
    pub fn apply(self, bits: u32, shape: Shape) -> u32 {
        let (size, register_size) = (shape.lane_size(), shape.bytes().ilog2());
        let full = u32::from(shape.is_full()) << 30;
        let full_or_scalar = if shape.is_vector() { full } else { 0x5000_0000 };
        let vector_file = u32::from(!shape.is_int()) << 26;
        match self {
            Sizing::Fixed => bits,
            Sizing::Sf => bits | (size & 1) << 31,
            Sizing::SfN => bits | ((size & 1) * 0x8040_0000),
            Sizing::Full => bits | full,
            Sizing::FullOrScalar => bits | full_or_scalar,
            Sizing::Lanes => bits | full_or_scalar | size << 22,
            Sizing::FloatLanes(half) if size == 1 => (bits | full_or_scalar) ^ half,
            Sizing::FloatLanes(_) => bits | full_or_scalar | (size & 1) << 22,
            Sizing::FloatType => bits | float_type(shape) << 22,
            Sizing::Access => bits | vector_file | (register_size & 3) << 30 | (register_size >> 2) << 23,
            Sizing::Ordered => bits | size << 30,
            Sizing::Pair if shape.is_int() => bits | (size & 1) << 31,
            Sizing::Pair => bits | vector_file | (register_size - 2) << 30,
            Sizing::Interleaved => bits | full | size << 10,
            Sizing::Splat => bits | full | 1 << (16 + size),
        }
    }
}

pub(super) fn float_type(shape: Shape) -> u32 {
    (shape.lane_size() + 2) & 3
}

impl Row {
    /// The shape as this row knows it: one 64-bit lane is a scalar wherever it is no arrangement.
    pub fn shape(&self, shape: Shape) -> Shape {
        if shape == Shape::V1D && self.shapes & shapes::V1D == 0 { Shape::D } else { shape }
    }

    pub fn features(&self, shape: Shape) -> Features {
        let is_float = matches!(self.sizing, Sizing::FloatLanes(_) | Sizing::FloatType);
        if is_float && shape.lane_bits() == 16 { self.feature | Features::FP16 } else { self.feature }
    }
}

const TABLES: [&[Group]; 4] = [integer::GROUPS, memory::GROUPS, float::GROUPS, vector::GROUPS];
/// The most rows of one opcode.
const MAX_FORMS: usize = 5;

/// What picks a row, and where it is. An unused one has no shapes.
#[derive(Clone, Copy)]
struct Key {
    shapes: u16,
    table: u8,
    group: u8,
    extras: Extras,
    bits: u32,
}

impl Key {
    const fn group(&self) -> &'static Group {
        &TABLES[self.table as usize][self.group as usize]
    }
}

/// The rows of each opcode, gathered when Riffle is built.
static KEYS: [[Key; MAX_FORMS]; Opcode::ALL.len()] = {
    let mut keys = [[Key { shapes: 0, table: 0, group: 0, extras: 0, bits: 0 }; MAX_FORMS]; Opcode::ALL.len()];
    let mut counts = [0; Opcode::ALL.len()];
    let (mut table, mut group, mut row) = (0, 0, 0);
    while table < TABLES.len() {
        let Group { shapes, format, opcodes, .. } = TABLES[table][group as usize];
        let (op, bits) = (opcodes[row].0 as usize, opcodes[row].1);
        keys[op][counts[op]] = Key { shapes, table: table as u8, group, extras: format.extras, bits };
        counts[op] += 1;
        row += 1;
        if row == opcodes.len() {
            (group, row) = (group + 1, 0);
        }
        if group as usize == TABLES[table].len() {
            (table, group) = (table + 1, 0);
        }
    }
    keys
};

/// Whether any row of each opcode limits the choice of registers. Most have none, and need no look-up.
pub(super) static CONSTRAINS: [bool; Opcode::ALL.len()] = {
    let mut constrains = [false; Opcode::ALL.len()];
    let mut index = 0;
    while index < MAX_FORMS * constrains.len() {
        let key = &KEYS[index / MAX_FORMS][index % MAX_FORMS];
        constrains[index / MAX_FORMS] |= key.shapes != 0 && key.group().format.constrains();
        index += 1;
    }
    constrains
};

/// The row for a form. Pseudo-instructions have none.
#[inline]
pub(super) fn find(op: Opcode, shape: Shape, extra: &Extra) -> Option<Row> {
    let extra = extras::of(extra);
    let shapes = 1 << shape as u16 | if shape == Shape::V1D { shapes::D } else { 0 };
    let key = KEYS[op as usize].iter().find(|key| key.shapes & shapes != 0 && key.extras & extra != 0)?;
    Some(Row { group: key.group(), bits: key.bits })
}
