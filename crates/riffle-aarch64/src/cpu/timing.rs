//! How long an instruction takes on a core, and which pipes it occupies.

use riffle_codegen::isa::{Model, Timing};

use super::Cpu;
use crate::isa::{Class, Instruction, Shape};
use crate::mir::{Address, Inst};

/// A core's pipes, and the timing of each class of instructions on them.
pub(super) struct Timings {
    pub model: Model,
    /// The pipes that update the base of a pre- or post-indexed access.
    pub address_update: u16,
    pub of_class: fn(Class) -> &'static [Timing],
}

impl Cpu {
    pub fn timing(self, inst: &Inst) -> Timing {
        let (class, alu) = (inst.class(), self.core().timings.address_update);
        let mut timing = self.class_timing(class, inst.shape.is_full() || inst.shape == Shape::X);
        let includes_update =
            matches!(class, Class::LoadPairUpdate | Class::LoadVectorUpdate | Class::LoadVectorPairUpdate);
        if inst.op.is_pseudo()
            && let size @ 2.. = inst.size() as u8
        {
            timing.add(alu, size - 1);
            timing.latency += size - 1;
        } else if inst.extra.address().is_some_and(Address::writes_back) && !includes_update {
            timing.add(alu, 1);
        }
        timing
    }
}
