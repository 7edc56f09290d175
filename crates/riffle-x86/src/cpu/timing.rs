//! How long an instruction takes on a core, and which pipes it occupies.

use riffle_codegen::isa::{Effects, Model, Timing};

use super::Cpu;
use crate::isa::{Class, Instruction};
use crate::mir::{Inst, Opcode, RegClass, Shape};

/// A core's pipes, and the timing of each class of instructions on them.
pub(super) struct Timings {
    pub model: Model,
    /// What a memory operand adds, for a general and for a vector register.
    pub loads: [Timing; RegClass::COUNT],
    pub stores: [Timing; RegClass::COUNT],
    pub of_class: fn(Class) -> &'static [Timing],
}

impl Cpu {
    /// An access is fused with its operation, so it takes a pipe but no issue slot of its own.
    pub fn timing(self, inst: &Inst) -> Timing {
        let (timings, class) = (self.core().timings, inst.class());
        let mut timing = self.class_timing(class, matches!(inst.shape, Shape::Q | Shape::V256));
        let includes_access = matches!(class, Class::Gather32 | Class::Gather64 | Class::MaskedStore | Class::Locked);
        let is_access = inst.op == Opcode::GotAddress || !inst.op.is_pseudo() && inst.op != Opcode::Lea;
        if inst.extra.address().is_none() || includes_access || !is_access {
            return timing;
        }
        let (effects, file) = (inst.effects(), inst.shape.kind().class() as usize);
        let stores = effects.contains(Effects::STORE);
        let loads = !stores || effects.contains(Effects::LOAD);
        for access in
            [loads.then_some(timings.loads[file]), stores.then_some(timings.stores[file])].into_iter().flatten()
        {
            access.pipes.into_iter().filter(|pipe| pipe.cycles > 0).for_each(|pipe| timing.occupy(pipe));
            timing.latency += access.latency;
        }
        timing.micro_ops += u8::from(stores && class != Class::Move);
        timing
    }
}
