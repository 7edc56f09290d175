//! The physical registers, and their roles under the System V convention.

use riffle_codegen::isa::Registers;

use super::RegClass::{Int, Vector};
use super::{Reg, RegKind, RegSet};

pub const RAX: Reg = r(0);
pub const RCX: Reg = r(1);
pub const RDX: Reg = r(2);
pub const RBX: Reg = r(3);
pub const RBP: Reg = r(5);
pub const RSI: Reg = r(6);
pub const RDI: Reg = r(7);
/// No argument is passed in it and no call preserves it, so a prologue or a tail call may use it.
pub const R11: Reg = r(11);

/// The number that encodes the stack pointer.
pub const SP_NUMBER: u8 = 4;

pub const fn r(number: u8) -> Reg {
    Reg::physical(Int, number)
}

pub const fn xmm(number: u8) -> Reg {
    Reg::physical(Vector, number)
}

const INTS: u32 = 0xffff & !(1 << SP_NUMBER);
/// rbx, rbp, and r12 to r15.
const PRESERVED: u32 = 0xf028;
pub const VECTORS: RegSet = RegSet::of(Vector, 0xffff);

pub const REGISTERS: Registers = Registers {
    allocatable: RegSet::of(Int, INTS).union(VECTORS),
    callee_saved: RegSet::of(Int, PRESERVED),
    call_clobbered: RegSet::of(Int, INTS & !PRESERVED).union(VECTORS),
    // The low registers have the shorter encodings, so none is put off for being an argument.
    arguments: RegSet::EMPTY,
    link: RegSet::EMPTY,
    frame_pointer: RBP,
    scratch: RegSet::EMPTY,
    exception: [RAX, RDX],
    widest_vector: RegKind::Vector256,
    unsaved: [9, 16],
};

/// The four bits that encode a register.
pub const fn encoding(reg: Reg) -> u8 {
    if matches!(reg, Reg::SP) { SP_NUMBER } else { reg.number() }
}

pub fn dwarf_number(reg: Reg) -> u8 {
    const FIRST_EIGHT: [u8; 8] = [0, 2, 1, 3, 7, 6, 4, 5];
    FIRST_EIGHT.get(usize::from(encoding(reg))).copied().unwrap_or(reg.number())
}

/// The name of this many low bytes of a register, without `%`.
pub fn name(reg: Reg, bytes: u32) -> String {
    const STEMS: [&str; 8] = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"];
    let number = encoding(reg);
    if reg.class() == Vector {
        return format!("{}mm{number}", if bytes > 16 { 'y' } else { 'x' });
    }
    match (STEMS.get(usize::from(number)), bytes) {
        (Some(stem), 1) => format!("{}l", stem.trim_end_matches('x')),
        (Some(stem), 2) => stem.to_string(),
        (Some(stem), 4) => format!("e{stem}"),
        (Some(stem), _) => format!("r{stem}"),
        (None, 1) => format!("r{number}b"),
        (None, 2) => format!("r{number}w"),
        (None, 4) => format!("r{number}d"),
        (None, _) => format!("r{number}"),
    }
}
