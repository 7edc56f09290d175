//! Loop peeling: copies a small loop's first iteration in front of it, if only that one differs, by a test such as
//! `i == 0` or by a flag that is then cleared. It needs a preheader. Folding then removes the difference from the loop.
//!
//! ```text
//! for (i = 0; i < n; i++)     =>    s += a;
//!     s += i == 0 ? a : b;          for (i = 1; i < n; i++) s += b;
//! ```

use riffle_ir::analysis::LoopId;
use riffle_ir::analysis::affine::Affine;
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::copy::{BackEdges, Copier, can_copy};
use riffle_ir::{Context, Function, IntPredicate, Op, Sign, Value, fold};

use super::Forest;
use crate::edit::branch_of;

/// The most that a copied iteration may cost.
const MAX_COST: u32 = 40;

pub fn run(func: &mut Function, cx: &Context, forest: &Forest) -> bool {
    if func.prefers_size() {
        return false;
    }
    let (mut affine, mut copier) = (Affine::default(), Copier::default());
    let chosen: Vec<_> = forest
        .innermost()
        .filter(|&id| starts_differently(func, forest, &mut affine, id) && can_copy(func, cx, &forest.loops[id].blocks))
        .filter_map(|id| Some((id, forest.preheader(func, id)?)))
        .collect();
    for (id, preheader) in chosen {
        copier.copy(func, &forest.loops[id].blocks, &[preheader], BackEdges::ToOriginal);
    }
    copier.finish(func)
}

fn starts_differently(func: &Function, forest: &Forest, affine: &mut Affine, id: LoopId) -> bool {
    let Some(cycle) = Cycle::new(func, &forest.loops, id) else { return false };
    let end = branch_of(func, cycle.latch).map(|(condition, _)| condition);
    let mut changes_once = |value: Value| match func[value].op {
        Op::Phi => cycle.phi_inputs(func, value).is_some_and(|(_, next)| func.bits(next).is_some()),
        Op::ICmp(predicate) if Some(value) != end => turns_at_once(func, cycle, affine, value, predicate).is_some(),
        Op::Max(Sign::Signed) => turns_at_once(func, cycle, affine, value, IntPredicate::Lt(Sign::Signed)).is_some(),
        _ => false,
    };
    forest.loops.exits(func, id).all(|(from, _)| from == cycle.latch)
        && forest.cost(func, id) <= MAX_COST
        && forest.insts(func, id).any(&mut changes_once)
        && forest.insts(func, id).all(|value| func[value].op.call().is_none())
}

/// Whether `test` compares a counter with a constant, with one outcome at first and the other from then on.
fn turns_at_once(
    func: &Function,
    cycle: Cycle,
    affine: &mut Affine,
    test: Value,
    predicate: IntPredicate,
) -> Option<()> {
    let (counter, bound) = (func[test].args[0], func.bits(func[test].args[1])?);
    let ty = Some(func.ty(counter)).filter(|ty| ty.is_int() && !ty.is_vector() && ty.bits() <= 64)?;
    let sum = affine.of(func, counter);
    let progression = cycle.progression(func, affine, &sum)?;
    let (start, step) = progression.start.as_constant().zip(progression.step.as_constant())?;
    let [first, second, third] = [0, 1, 2].map(|steps| {
        fold::compare(predicate, ty, start.wrapping_add(step.wrapping_mul(steps)) as u128 & ty.lane_mask(), bound)
    });
    (first != second && second == third).then_some(())
}
