//! x86-64's own passes over machine IR.

pub mod fold;
pub mod peephole;
pub mod upper;

use crate::isa::Effects;
use crate::mir::Inst;

/// Whether the flags are live before an instruction, given whether they are after it.
fn needs_flags(inst: &Inst, live_after: bool) -> bool {
    let effects = inst.effects();
    effects.contains(Effects::READS_FLAGS) || live_after && !effects.contains(Effects::WRITES_FLAGS)
}
