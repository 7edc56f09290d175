//! The parts that a target's registers play.

use crate::machine::live::Pressure;
use crate::mir::{Reg, RegKind, RegSet};

#[derive(Debug)]
pub struct Registers {
    pub allocatable: RegSet,
    /// Those that a function must save before it changes them.
    pub callee_saved: RegSet,
    /// Those that a call may change. Of any other vector register, it keeps only the low 64 bits.
    pub call_clobbered: RegSet,
    /// Those that operands are most often confined to, and that other values so take last.
    pub arguments: RegSet,
    /// The register, if any, that a call puts the return address in.
    pub link: RegSet,
    /// Allocatable only if [`Isa::reserved_by_frame`](super::Isa::reserved_by_frame) takes it where it is needed.
    pub frame_pointer: Reg,
    /// General registers, if any, that any instruction may change. Moves between slots go through the last.
    pub scratch: RegSet,
    /// Where the unwinder delivers an exception and its selector.
    pub exception: [Reg; 2],
    pub widest_vector: RegKind,
    /// How many values of each class can be live before a register must be saved.
    pub unsaved: Pressure,
}
