//! Where a calling convention puts arguments and results.
//!
//! Front ends have classified C's types already. What is left is to cut each IR value into pieces of one register.

use riffle_ir::{Param, Type, Types};
use smallvec::SmallVec;

use super::{Select, is_wide};
use crate::mir::{Reg, RegClass};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Register(Reg),
    /// This many bytes above the stack pointer at the call.
    Stack(u64),
}

/// An integer of up to 64 bits, a float, or a vector that fits a register. A `byval` argument is one piece: its copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub ty: Type,
    pub location: Location,
}

pub type Pieces = SmallVec<[Piece; 2]>;

/// The places of a signature's parameters.
#[derive(Debug, Default)]
pub struct Arguments {
    pub params: SmallVec<[Pieces; 8]>,
    /// How many argument registers of each class they take or pass over.
    pub registers: [u8; RegClass::COUNT],
    pub stack_bytes: u64,
    /// The greatest alignment of those on the stack.
    pub stack_align: u64,
}

impl Arguments {
    /// The next place on the stack.
    pub fn take_stack(&mut self, size: u64, align: u64) -> Location {
        let offset = self.stack_bytes.checked_next_multiple_of(align).unwrap_or(u64::MAX);
        (self.stack_bytes, self.stack_align) = (offset.saturating_add(size), self.stack_align.max(align));
        Location::Stack(offset)
    }

    /// The place of the copy of a `byval` parameter, which is a `copied`. It takes whole words.
    pub fn take_copy(&mut self, types: &Types, param: &Param, copied: Type) -> Location {
        let align = param.attrs.align_stack.or(param.attrs.align).map_or(types.align(copied), |align| align.bytes());
        let size = types.size(copied).max(1).checked_next_multiple_of(8).unwrap_or(u64::MAX);
        self.take_stack(size, align.max(8))
    }
}

/// The registers in which a piece of this type travels.
pub fn class_of(ty: Type) -> RegClass {
    if ty.is_vector() || ty.is_float() { RegClass::Vector } else { RegClass::Int }
}

/// The type and number of the pieces of a scalar or a vector.
pub fn pieces_of<I: Select>(leaf: Type) -> (Type, u32) {
    let (piece, count) = if leaf.is_vector() { I::vector_pieces(leaf) } else { (leaf, 1) };
    if is_wide(piece) && !piece.is_vector() { (Type::I64, count * piece.bits().div_ceil(64)) } else { (piece, count) }
}

/// The bytes of the largest of some pieces that is in a register.
pub(super) fn widest_register<'p>(pieces: impl Iterator<Item = &'p Piece>) -> u32 {
    let in_registers = pieces.filter(|piece| matches!(piece.location, Location::Register(_)));
    in_registers.map(|piece| piece.ty.bytes()).max().unwrap_or(0)
}

/// What a convention says beside where arguments and results go.
pub struct Convention {
    /// Holds the address of a result that is returned in memory.
    pub result_address: Reg,
    /// Where the callee gives that address back, if it does.
    pub returned_address: Option<Reg>,
    /// Where a variadic call says how many vector registers it uses, if it does.
    pub vector_count: Option<Reg>,
    /// Whether a caller may rely on `signext` and `zeroext` of a result.
    pub extends_results: bool,
    /// Whether the C library's functions for `long double` are those for `fp128`.
    pub long_double_is_quad: bool,
    /// The most that a function's stack objects of fixed size may take together.
    pub max_frame_bytes: u64,
    /// Whether a slot gets a large alignment by rounding the stack pointer, rather than its own address.
    pub realigns_stack: bool,
}
