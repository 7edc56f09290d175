//! What an instruction demands of its registers, and what it does beside writing them.

use std::ops::Range;

use smallvec::SmallVec;

use crate::mir::{Reg, RegSet};

/// Each number is an index into `Inst::regs`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Constraints {
    /// A def, and the use that must have the same register. A tied general register is also no other input's.
    pub tied: SmallVec<[(u8, u8); 5]>,
    /// Uses of which any one may be the one that the only tie names. See [`Isa::commute`](super::Isa::commute).
    pub commuting: Range<u8>,
    /// Operands that must have consecutive registers, where the first of the file follows the last.
    pub tuples: SmallVec<[Range<u8>; 2]>,
    /// A use that must be in one of these registers.
    pub confined: Option<(u8, RegSet)>,
    /// Operands that must be in one particular register. It cannot have tuples or commuting uses too. A register that
    /// the instruction merely changes is a fixed def that nothing reads.
    pub fixed: &'static [(u8, Reg)],
    /// The defs are written before the uses are last read, so they must differ from all of them.
    pub early_clobber: bool,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Effects: u8 {
        const LOAD = 1;
        const STORE = 1 << 1;
        const READS_FLAGS = 1 << 2;
        /// It sets the flags for a later instruction to read.
        const WRITES_FLAGS = 1 << 3;
        /// It is never removed, and no access moves across it.
        const BARRIER = 1 << 4;
        const TERMINATOR = 1 << 5;
        const CALL = 1 << 6;
        /// It changes the flags, but nothing reads what it leaves there. So it can be shared, hoisted and removed, as
        /// long as it never comes between a writer of the flags and its readers.
        const CLOBBERS_FLAGS = 1 << 7;
    }
}
