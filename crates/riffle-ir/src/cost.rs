//! All that a target-neutral pass may know about a target.

use crate::{Context, Function, Op, Type};

/// One core, with the features of the function being compiled.
pub trait CostModel: Sync {
    /// The width of a vector register; 0 if vectors may not be used.
    fn vector_bits(&self) -> u32;

    /// The width within which a permute moves lanes freely. Where that is less than a register, the narrower registers
    /// are priced too.
    fn permute_bits(&self) -> u32 {
        self.vector_bits()
    }

    /// Whether one instruction for each register does `op`, given its result type and that of its last operand; or a few
    /// that cost less than the same work in wider lanes.
    ///
    /// `PairwiseAdd` from `i8` to `i32` lanes asks for a dot product. `PartialAdd` to `i32` lanes asks for one of
    /// bytes with mixed signs, or of `i16` lanes.
    fn is_native(&self, op: Op, result: Type, operand: Type) -> bool;

    /// Lowers a scratch function and prices the code; `None` if it cannot be lowered.
    ///
    /// Its parameters (`Function::add_input`) are in registers already, and `Op::Keep` marks its results. It is
    /// either one block, or an entry, a loop of one block, and an exit.
    fn price(&self, scratch: &Function, cx: &Context) -> Option<Price>;
}

#[derive(Clone, Copy, PartialEq, Debug, Default)]
pub struct Price {
    /// One iteration of the loop, or all of a function without one.
    pub body: Cost,
    /// What runs once: the code around the loop, with all that can be hoisted out of it.
    pub setup: Cost,
}

#[derive(Clone, Copy, PartialEq, Debug, Default)]
pub struct Cost {
    pub instructions: u32,
    /// Cycles by the busiest pipe or the issue width, spills included.
    pub throughput: f32,
    /// The name of that pipe.
    pub busiest: &'static str,
    /// Cycles along the longest recurrence of a loop, or along the critical path of other code.
    pub latency: f32,
    /// The values that do not fit in registers.
    pub spills: u32,
    /// How many copies of the code the registers would hold side by side, with its invariants shared.
    pub room: u32,
}

impl Cost {
    /// The cycles that an iteration takes in the steady state.
    pub fn cycles(&self) -> f32 {
        self.throughput.max(self.latency)
    }
}
