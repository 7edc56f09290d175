//! The physical registers, and their roles under AAPCS64.

use riffle_codegen::isa::Registers;

use super::RegClass::{Int, Vector};
use super::{Reg, RegKind, RegSet};

/// Never allocated: pseudo-instructions, frame code and the linker's veneers use x16 and x17 freely.
pub const SCRATCH: Reg = x(16);
pub const SCRATCH2: Reg = x(17);
/// Some systems keep it for themselves.
pub const PLATFORM: Reg = x(18);
pub const FP: Reg = x(29);
pub const LR: Reg = x(30);
pub const ZR: Reg = Reg::NONE;

pub const fn x(number: u8) -> Reg {
    Reg::physical(Int, number)
}

pub const fn v(number: u8) -> Reg {
    Reg::physical(Vector, number)
}

/// x19 to x28.
const PRESERVED_INTS: u32 = 0x3ff << 19;
/// v8 to v15, of which a call preserves the low halves.
const PRESERVED_VECTORS: u32 = 0xff << 8;
/// v0 to v15, which an operand with a 16-bit lane must be among.
pub const LOW_VECTORS: RegSet = RegSet::of(Vector, 0xffff);

pub const REGISTERS: Registers = Registers {
    allocatable: RegSet::of(Int, 0xffff | PRESERVED_INTS).with(PLATFORM).with(LR).union(RegSet::of(Vector, !0)),
    callee_saved: RegSet::of(Int, PRESERVED_INTS).with(LR).union(RegSet::of(Vector, PRESERVED_VECTORS)),
    call_clobbered: RegSet::of(Int, 0x7_ffff).with(LR).union(RegSet::of(Vector, !PRESERVED_VECTORS)),
    arguments: RegSet::of(Int, 0xff).union(RegSet::of(Vector, 0xff)),
    link: RegSet::EMPTY.with(LR),
    frame_pointer: FP,
    scratch: RegSet::EMPTY.with(SCRATCH).with(SCRATCH2),
    exception: [x(0), x(1)],
    widest_vector: RegKind::Vector128,
    unsaved: [17, 24],
};

pub fn name(reg: Reg) -> String {
    match reg {
        Reg::SP => "sp".into(),
        ZR => "xzr".into(),
        _ => format!("{}{}", if reg.class() == Int { 'x' } else { 'v' }, reg.number()),
    }
}
