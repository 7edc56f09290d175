//! Values that move by a fixed step in each iteration, as scalar evolution finds them.

use riffle_ir::analysis::affine::{Affine, Linear};
use riffle_ir::analysis::evolution::{Evolution, Evolver, NoWrap};
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::analysis::polynomial::Polynomial;
use riffle_ir::{Builder, Context, Function, Type, Value};

#[derive(Clone, PartialEq)]
pub(super) struct Stream {
    pub start: Start,
    pub step: Polynomial,
}

/// A value before the loop, and the indices that must not wrap if the loop is to go on from it.
#[derive(Clone, PartialEq)]
pub(super) struct Start {
    pub sum: Polynomial,
    pub assumed: Vec<NoWrap<Evolution>>,
}

impl From<Polynomial> for Start {
    fn from(sum: Polynomial) -> Start {
        Start { sum, assumed: Vec::new() }
    }
}

impl Stream {
    pub fn of(func: &Function, cx: &Context, cycle: Cycle, affine: &mut Affine, value: Value) -> Option<Stream> {
        let mut evolver = Evolver::new(func, cx, cycle.loops, affine, cycle.id, cycle.id);
        Some(Stream::new(evolver.of(value)?, cycle, evolver))
    }

    pub fn of_sum(func: &Function, cx: &Context, cycle: Cycle, affine: &mut Affine, sum: &Linear) -> Option<Stream> {
        let mut evolver = Evolver::new(func, cx, cycle.loops, affine, cycle.id, cycle.id);
        Some(Stream::new(evolver.of_sum(sum)?, cycle, evolver))
    }

    fn new(evolution: Evolution, cycle: Cycle, evolver: Evolver) -> Stream {
        Stream { step: evolution.step(cycle.id), start: Start { sum: evolution.start, assumed: evolver.assumed } }
    }
}

impl Start {
    pub fn wraps(&self) -> bool {
        !self.assumed.is_empty()
    }

    pub fn as_constant(&self) -> Option<i64> {
        if self.wraps() { None } else { self.sum.as_constant() }
    }

    pub fn build(&self, b: &mut Builder, ty: Type) -> Value {
        self.sum.build(b, ty)
    }
}
