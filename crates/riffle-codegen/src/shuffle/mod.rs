//! What every target's shuffle search works on.
//!
//! A shuffle is split into goals, one for each destination register (`split`). A goal is a [`ByteMap`], in which lane
//! types play no part. The target's search turns the goals into a [`Plan`], where equal steps are made once.

pub mod butterfly;
mod map;
mod request;
mod split;

use std::hash::Hash;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

pub use self::map::{Byte, ByteMap};
pub use self::request::{Goals, Origin, Request};
pub use self::split::split;

/// In quarters of a plain permute.
pub type Price = u32;

/// A register that a step reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Source(usize),
    Step(usize),
    Zeros,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step<A> {
    pub action: A,
    pub operands: SmallVec<[Operand; 2]>,
}

/// The instructions for a shuffle, each as a target's action `A`.
#[derive(Debug)]
pub struct Plan<A> {
    pub steps: Vec<Step<A>>,
    /// Where each goal is met; `None` if none of its bytes matters.
    pub results: SmallVec<[Option<Operand>; 4]>,
    pub price: Price,
    known: FxHashMap<Step<A>, usize>,
}

impl<A: Clone + Eq + Hash> Plan<A> {
    pub fn new(goals: usize) -> Self {
        Plan { steps: Vec::new(), results: smallvec![None; goals], price: 0, known: FxHashMap::default() }
    }

    /// Adds a step, unless the plan has its equal.
    pub fn step(&mut self, action: A, operands: impl IntoIterator<Item = Operand>) -> Operand {
        let step = Step { action, operands: operands.into_iter().collect() };
        Operand::Step(*self.known.entry(step).or_insert_with_key(|step| {
            self.steps.push(step.clone());
            self.steps.len() - 1
        }))
    }
}
