//! Lifts assumptions out of a nest. What an inner loop assumes of its starts is restated for all that they become in the
//! loop around it: a distance of `a - b` in one row becomes `a - b + y * (pitch_a - pitch_b)`, for every `y`.

use std::sync::Arc;

use super::{Assumptions, Avoidance, Test};
use crate::analysis::affine::Affine;
use crate::analysis::evolution::{Count, Evolver, NoWrap, Span, Sweep};
use crate::analysis::polynomial::{Derivation, is_pointer};
use crate::analysis::{LoopId, Loops};
use crate::{Builder, Context, Function, Op, Type, Value};

/// Nothing is lifted out of a loop with more blocks, since each loop inside it would look them over.
const MAX_BLOCKS: usize = 64;
/// A test that has to sweep over a loop is larger, so it stays in one that repeats less often than this.
const FEW_PASSES: u64 = 4;

/// The test of what one loop assumes, in parts that are made before it and before loops around it.
#[derive(Clone, Debug)]
pub struct LoopTest {
    id: LoopId,
    /// The innermost first.
    parts: Vec<(LoopId, Test)>,
}

impl LoopTest {
    /// Whether it is known to pass.
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// Whether all of it is made before this loop, which is around the one that it is for.
    pub fn is_outside(&self, id: LoopId) -> bool {
        self.parts.iter().all(|&(own, _)| own >= id)
    }

    /// About how many instructions it takes each time that its loop is entered.
    pub fn instructions(&self) -> u32 {
        self.parts.iter().map(|(id, test)| if *id == self.id { test.instructions() } else { 1 }).sum()
    }

    /// Computes whether it fails, where the builder is. The lifted parts go to their loops' preheaders.
    pub fn build_fails(&self, b: &mut Builder, loops: &mut Arc<Loops>) -> Value {
        let mut fails = None;
        for (id, test) in self.parts.iter().rev() {
            let outer = if *id == self.id { None } else { loops.ensure_preheader(b.func, *id) };
            let own = test.build_fails(&mut Builder::new(b.func, outer.unwrap_or(b.block)).located(b.location));
            fails = Some(fails.map_or(own, |fails| b.binary(Op::Or, fails, own)));
        }
        fails.unwrap_or_else(|| b.int(Type::I1, 0))
    }
}

impl Assumptions {
    /// As `test`, for assumptions about the loop `id`. Each is tested as far out as it can be.
    pub fn test_before(
        self,
        func: &Function,
        cx: &Context,
        loops: &Loops,
        id: LoopId,
        vector_bits: u32,
    ) -> Option<LoopTest> {
        let mut parts = Vec::new();
        for (id, assumptions) in self.lift(func, cx, loops, id) {
            let test = assumptions.test(func, cx, vector_bits)?;
            if !test.is_empty() {
                parts.push((id, test));
            }
        }
        Some(LoopTest { id, parts })
    }

    fn lift(self, func: &Function, cx: &Context, loops: &Loops, mut id: LoopId) -> Vec<(LoopId, Assumptions)> {
        // A cache that others use must not learn of values that are yet to be replaced.
        let (mut levels, mut rising, mut affine) = (Vec::new(), self, Affine::default());
        while let Some(outer) = loops[id].parent
            && loops[outer].blocks.len() <= MAX_BLOCKS
            && !rising.is_empty()
        {
            let (stays, rises) =
                rising.lift_once(func, cx, &mut Evolver::new(func, cx, loops, &mut affine, outer, outer));
            levels.push((id, stays));
            (id, rising) = (outer, rises);
        }
        levels.push((id, rising));
        levels.retain(|(_, assumptions)| !assumptions.is_empty());
        levels
    }

    /// Those that stay, and those that can be tested before the evolver's loop.
    fn lift_once(self, func: &Function, cx: &Context, evolver: &mut Evolver) -> (Assumptions, Assumptions) {
        let mut stays =
            Assumptions { is_hopeless: self.is_hopeless, may_be_poison: self.may_be_poison, ..Self::default() };
        let mut rises = Assumptions { may_be_poison: true, ..Self::default() };
        // What may hold for one row must not be given up for a test that fails for some.
        let mut rise = |lifted: Option<Assumptions>, evolver: &mut Evolver| {
            let Some((mut lifted, assumed)) = lifted.zip(evolver.take_assumed()) else {
                evolver.assumed.clear();
                return false;
            };
            lifted.keep_in_range(assumed);
            let may_pass = lifted.test(func, cx, 0).is_some();
            if may_pass {
                rises.extend(lifted);
            }
            may_pass
        };
        for avoidance in self.avoided {
            let Avoidance { distance, least, most } = &avoidance;
            // Rows of one array tend to meet somewhere, as a pivot's does with those that it is taken from.
            let is_one_array = !distance.start.terms.iter().any(|(product, _)| is_pointer(func, product));
            let wider = lift_span(evolver, distance).filter(|wider| !is_one_array || wider.sweeps == distance.sweeps);
            let lifted = wider.map(|wider| {
                let mut lifted = Assumptions::default();
                lifted.avoid(wider, *least, *most);
                lifted
            });
            if !rise(lifted, evolver) {
                stays.avoided.push(avoidance);
            }
        }
        for index in self.unwrapped {
            let wider = lift_span(evolver, &index.index).map(|Span { start, sweeps }| {
                let start = start.derive(func, Derivation::Extended(index.bits, index.sign));
                vec![NoWrap { index: Span { start, sweeps }, ..index }]
            });
            if !rise(wider.map(|unwrapped| Assumptions { unwrapped, ..Self::default() }), evolver) {
                stays.unwrapped.push(index);
            }
        }
        for zero in self.zeros {
            let same = evolver.of_polynomial(&zero).and_then(|evolution| evolution.invariant());
            if !rise(same.map(|same| Assumptions { zeros: vec![same], ..Self::default() }), evolver) {
                stays.zeros.push(zero);
            }
        }
        (stays, rises)
    }
}

fn lift_span(evolver: &mut Evolver, span: &Span) -> Option<Span> {
    let start = evolver.of_polynomial(&span.start)?;
    let mut wider = evolver.span(start)?;
    if wider.sweeps.iter().any(|sweep| sweep.count.most < FEW_PASSES) {
        return None;
    }
    for Sweep { step, count } in &span.sweeps {
        let [step, value] = [step, &count.value].map(|part| evolver.of_polynomial(part)?.invariant());
        wider.sweeps.push(Sweep { step: step?, count: Count { value: value?, most: count.most } });
    }
    Some(wider)
}
