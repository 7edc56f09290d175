//! The cost of each IR instruction, read from the code that it becomes.
//!
//! Nothing here estimates. The function goes through the whole back end with each machine
//! instruction marked by the line that it was made for, and what is left at the end is added up by
//! line. So an operation that folds into another costs nothing, and equal parts cost once.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::isa::Isa;
use crate::mir::{self, Inst, Reg, Role};
use crate::price::Pipes;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Costs {
    /// The reciprocal throughput in cycles, by the busiest pipe or the issue width.
    pub cycles: f32,
    /// The same in units of one simple vector instruction, rounded up.
    pub throughput: u32,
    /// The instructions, without copies of whole registers and without `setup`.
    pub code_size: u32,
    /// The cycles along the longest chain.
    pub latency: u32,
    /// The instructions that make constants, which a loop runs once.
    pub setup: u32,
}

impl Costs {
    /// The larger of size and latency: the price of running the code where it may not be needed.
    pub fn size_latency(&self) -> u32 {
        self.code_size.max(self.latency)
    }

    fn of<I: Isa>(insts: &[&Inst<I>], target: &I) -> Costs {
        let (mut costs, mut pipes) = (Costs::default(), Pipes::new(target.model()));
        let mut ready = FxHashMap::<Reg, u32>::default();
        for inst in insts {
            let mut done = inst.uses().iter().filter_map(|reg| ready.get(reg).copied()).max().unwrap_or(0);
            if inst.is_rematerializable() {
                costs.setup += inst.size();
            } else if inst.role() != Role::Copy && inst.size() > 0 {
                let timing = target.timing(inst);
                pipes.add(&timing);
                costs.code_size += inst.size();
                done += u32::from(timing.latency);
            }
            ready.extend(inst.defs().iter().map(|&reg| (reg, done)));
            costs.latency = costs.latency.max(done);
        }
        let mut simple = Pipes::new(target.model());
        simple.add(&target.unit_timing());
        costs.cycles = pipes.cycles();
        costs.throughput = (costs.cycles / simple.cycles()).ceil() as u32;
        costs
    }
}

/// The costs of the lines that a traced function has code for.
pub(crate) fn by_line<I: Isa>(code: &mir::Function<I>, target: &I) -> BTreeMap<u32, Costs> {
    let mut lines = BTreeMap::<u32, Vec<&Inst<I>>>::new();
    for inst in code.layout.iter().flat_map(|&block| &code.blocks[block].insts) {
        lines.entry(inst.location).or_default().push(inst);
    }
    lines.into_iter().map(|(line, insts)| (line, Costs::of(&insts, target))).collect()
}
