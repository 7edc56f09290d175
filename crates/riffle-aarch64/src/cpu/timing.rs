//! How long an instruction takes on a core, and which pipes it occupies.

use super::Cpu;
use crate::isa::{Class, Shape};
use crate::mir::{Address, Inst};

#[derive(Debug)]
pub struct Model {
    /// Micro-operations that start in a cycle.
    pub issue_width: u8,
    pub in_order: bool,
    /// The name of each bit of a `PipeUse::mask`.
    pub pipes: &'static [&'static str],
    /// The pipes that update the base of a pre- or post-indexed access.
    pub(super) address_update: u16,
    pub(super) timings: fn(Class) -> &'static [Timing],
}

/// Work that any of some pipes can do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PipeUse {
    pub mask: u16,
    /// Zero in an unused entry.
    pub cycles: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timing {
    /// Cycles until the result. A base that is written back is ready after one.
    pub latency: u8,
    /// The same, counted from the use that `Inst::accumulator` names.
    pub accumulate: u8,
    pub micro_ops: u8,
    pub pipes: [PipeUse; 3],
}

impl Timing {
    pub(super) const fn new(latency: u8, accumulate: u8, micro_ops: u8, uses: &[(u16, u8)]) -> Timing {
        let mut pipes = [PipeUse { mask: 0, cycles: 0 }; 3];
        let mut index = 0;
        while index < uses.len() {
            pipes[index] = PipeUse { mask: uses[index].0, cycles: uses[index].1 };
            index += 1;
        }
        Timing { latency, accumulate, micro_ops, pipes }
    }

    /// Adds simple operations on these pipes.
    fn add(&mut self, mask: u16, count: u8) {
        self.micro_ops += count;
        if let Some(pipe) = self.pipes.iter_mut().find(|pipe| pipe.mask == mask || pipe.cycles == 0) {
            *pipe = PipeUse { mask, cycles: pipe.cycles + count };
        }
    }
}

impl Cpu {
    /// The timing of a class, for `X` registers or 128-bit vectors if `wide`.
    pub fn class_timing(self, class: Class, wide: bool) -> Timing {
        let timings = (self.model().timings)(class);
        timings[if wide { timings.len() - 1 } else { 0 }]
    }

    pub fn timing(self, inst: &Inst) -> Timing {
        let (class, alu) = (inst.class(), self.model().address_update);
        let mut timing = self.class_timing(class, inst.shape.is_full() || inst.shape == Shape::X);
        let includes_update =
            matches!(class, Class::LoadPairUpdate | Class::LoadVectorUpdate | Class::LoadVectorPairUpdate);
        if inst.op.is_pseudo()
            && let size @ 2.. = inst.size() as u8
        {
            timing.add(alu, size - 1);
            timing.latency += size - 1;
        } else if inst.address().is_some_and(Address::writes_back) && !includes_update {
            timing.add(alu, 1);
        }
        timing
    }
}
