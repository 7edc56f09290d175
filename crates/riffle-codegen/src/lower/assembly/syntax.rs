//! What inline assembly asks of a target: the meaning of constraints, and the spelling of operands.

use riffle_ir::{Constant, Type};

use super::{Spelling, Text};
use crate::mir::{Reg, RegClass, RegSet};

/// One of the places that a constraint offers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code<'a> {
    /// Any register of this class that is in the set.
    Registers(RegClass, RegSet),
    Named(Reg),
    /// An output that is 1 if the flags meet the target's condition of this number afterwards.
    Flags(u8),
    Memory,
    /// A constant of the kind that this letter names.
    Constant(char),
    /// `X`: whatever suits the value.
    Anything,
    Unknown(&'a str),
}

pub trait Syntax {
    /// What starts a comment, and the mnemonic of a jump to a label.
    const COMMENT: &str;
    const JUMP: &str;
    /// What switches the assembler to Intel's syntax, and back, if it has that.
    const INTEL_SYNTAX: Option<[&str; 2]> = None;

    /// The places in one alternative of a constraint, such as `rI` or `{x8}`.
    fn codes(text: &str) -> Vec<Code<'_>>;
    /// The register that has or overlaps this name, if Riffle's code may keep anything in it.
    fn register_named(name: &str) -> Option<Reg>;
    /// What a constant other than an address stands for under a constraint's letter, if the letter accepts it.
    fn constant_operand(letter: char, ty: Type, constant: &Constant) -> Option<Spelling>;
    /// Returns whether the operand takes the modifier.
    fn write_operand(text: &mut Text, operand: Spelling, modifier: Option<char>) -> bool;
    /// Writes an instruction that puts a general register or a small number in a general register.
    fn write_move(text: &mut Text, to: Spelling, from: Spelling);
}
