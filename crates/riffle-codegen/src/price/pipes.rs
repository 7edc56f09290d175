//! Adds up the work that instructions give a core's pipes.
//!
//! Work that several pipes can do is shared as evenly as possible, so the limit is the set of pipes with the most work
//! that no other pipe can take, for its size. A core that binds work to pipes early falls short of that.

use smallvec::SmallVec;

use crate::isa::{Model, Timing};

/// How far a core that binds early falls from the even sharing towards the blind one, which gives each pipe an equal
/// share of all that it can do. Timed on Zen 3, with the benchmark's kernels.
const IMBALANCE: f32 = 0.25;

pub struct Pipes {
    model: &'static Model,
    micro_ops: u32,
    /// The cycles of work for each set of pipes.
    work: SmallVec<[(u16, f32); 12]>,
}

impl Pipes {
    pub fn new(model: &'static Model) -> Pipes {
        Pipes { model, micro_ops: 0, work: SmallVec::new() }
    }

    pub fn add(&mut self, timing: &Timing) {
        self.micro_ops += u32::from(timing.micro_ops);
        for pipe in timing.pipes.iter().filter(|pipe| pipe.cycles > 0) {
            self.occupy(pipe.mask, pipe.cycles.into());
        }
    }

    /// Adds work that takes no issue slot.
    pub(super) fn occupy(&mut self, mask: u16, cycles: f32) {
        match self.work.iter_mut().find(|work| work.0 == mask) {
            Some(work) => work.1 += cycles,
            None => self.work.push((mask, cycles)),
        }
    }

    pub fn cycles(&self) -> f32 {
        self.bottleneck().0
    }

    /// The cycles that all the work takes, and the name of what limits it.
    pub fn bottleneck(&self) -> (f32, &'static str) {
        let issue = (self.micro_ops as f32 / f32::from(self.model.issue_width), "issue width");
        self.work.iter().fold(issue, |limit, &(set, _)| {
            let confined: f32 = self.work.iter().filter(|work| work.0 & !set == 0).map(|work| work.1).sum();
            let cycles = confined / set.count_ones() as f32;
            let [one, several] = self.model.pipes[set.trailing_zeros() as usize];
            if cycles > limit.0 { (cycles, if set.is_power_of_two() { one } else { several }) } else { limit }
        })
    }

    /// The cycles that a loop of this work loses in each iteration, when pipes stand idle beside a queue for another.
    pub(super) fn imbalance(&self) -> f32 {
        if !self.model.binds_early {
            return 0.0;
        }
        let blind = |pipe: usize| {
            let possible = self.work.iter().filter(|work| work.0 >> pipe & 1 != 0);
            possible.map(|&(set, cycles)| cycles / set.count_ones() as f32).sum::<f32>()
        };
        let even = self.cycles();
        IMBALANCE * ((0..self.model.pipes.len()).map(blind).fold(even, f32::max) - even)
    }
}
