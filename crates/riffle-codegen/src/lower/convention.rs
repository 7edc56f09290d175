//! Where a calling convention puts arguments and results.
//!
//! Front ends have classified C's types already. What is left is to cut each IR value into pieces of one register.

use riffle_ir::Type;
use smallvec::SmallVec;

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
}
