//! Lifts assumptions out of a nest. What an inner loop assumes of its starts is restated for all that they become in the
//! loop around it: a distance of `a - b` in one row becomes `a - b + y * (pitch_a - pitch_b)`, for every `y`.

use super::{Assumptions, Avoidance};
use crate::analysis::affine::Affine;
use crate::analysis::evolution::{Count, Evolver, NoWrap, Span, Sweep};
use crate::analysis::polynomial::{Derivation, is_pointer};
use crate::analysis::{LoopId, Loops};
use crate::{Context, Function};

/// Nothing is lifted out of a loop with more blocks, since each loop inside it would look them over.
const MAX_BLOCKS: usize = 64;
/// A test that has to sweep over a loop is larger, so it stays in one that repeats less often than this.
const FEW_PASSES: u64 = 4;

/// Assumptions, each with the loop before which it is tested: the innermost first.
pub type Lifted = Vec<(LoopId, Assumptions)>;

impl Assumptions {
    /// Moves each assumption about the loop `id` as far out as it goes.
    pub fn lift(self, func: &Function, cx: &Context, loops: &Loops, mut id: LoopId) -> Lifted {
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
