//! Adds up the work that instructions give a core's pipes.
//!
//! Work that several pipes can do is shared as evenly as possible, so the limit is the set of pipes with the most work
//! that no other pipe can take, for its size.

use smallvec::SmallVec;

use crate::isa::{Model, Timing};

pub struct Pipes {
    model: &'static Model,
    micro_ops: u32,
    /// The cycles of work for each set of pipes.
    work: SmallVec<[(u16, u32); 12]>,
}

impl Pipes {
    pub fn new(model: &'static Model) -> Pipes {
        Pipes { model, micro_ops: 0, work: SmallVec::new() }
    }

    pub fn add(&mut self, timing: &Timing) {
        self.micro_ops += u32::from(timing.micro_ops);
        for pipe in timing.pipes.iter().filter(|pipe| pipe.cycles > 0) {
            match self.work.iter_mut().find(|work| work.0 == pipe.mask) {
                Some(work) => work.1 += u32::from(pipe.cycles),
                None => self.work.push((pipe.mask, pipe.cycles.into())),
            }
        }
    }

    pub fn cycles(&self) -> f32 {
        self.bottleneck().0
    }

    /// The cycles that all the work takes, and the name of what limits it.
    pub fn bottleneck(&self) -> (f32, &'static str) {
        let issue = (self.micro_ops as f32 / f32::from(self.model.issue_width), "issue width");
        self.work.iter().fold(issue, |limit, &(set, _)| {
            let confined: u32 = self.work.iter().filter(|work| work.0 & !set == 0).map(|work| work.1).sum();
            let cycles = confined as f32 / set.count_ones() as f32;
            if cycles > limit.0 { (cycles, self.model.pipes[set.trailing_zeros() as usize]) } else { limit }
        })
    }
}
