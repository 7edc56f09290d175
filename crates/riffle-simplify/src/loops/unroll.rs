//! Unrolls a loop fully if a preview of its iterations comes to an end soon enough.
//!
//! That many iterations are copied in front of the loop, which is correct whatever the trip count. Folding the copies
//! then shows that the loop itself is never reached.

use riffle_ir::analysis::LoopId;
use riffle_ir::{Attr, Block, Context, Function, Op, Value};

use super::Forest;
use crate::copy::{BackEdges, Copier, can_copy};
use crate::preview::{Flow, Preview};

/// What the unrolled loop may cost, by default and if the source asks for it.
const MAX_COST: u32 = 300;
const MAX_REQUESTED_COST: u32 = 4000;
/// What one straight block may cost if it makes the loop around it an inner one, which can be vectorized.
const MAX_NESTED_COST: u32 = 450;
/// What each exit costs that unrolling leaves open.
const EXIT_COST: u32 = 16;
/// How many instructions may be copied for each unit of that cost.
const COPIES_PER_COST: u32 = 5;
/// No function grows past this many values by unrolling.
const MAX_VALUES: usize = 200_000;

pub fn run(func: &mut Function, cx: &Context) -> bool {
    let Some(forest) = Forest::as_it_is(func) else { return false };
    let mut preview = Preview::new(func, cx);
    let chosen: Vec<_> = forest.innermost().filter_map(|id| Some((id, trip_count(func, cx, &forest, &mut preview, id)?))).collect();
    let mut copier = Copier::default();
    for (id, trips) in chosen {
        let (this, mut entering) = (&forest.loops[id], forest.entering(func, id));
        for _ in 0..if func.values.len() < MAX_VALUES { trips } else { 0 } {
            copier.copy(func, &this.blocks, &entering, BackEdges::ToOriginal);
            entering = this.latches.iter().map(|&latch| copier.block(latch)).collect();
        }
    }
    copier.finish(func)
}

fn budget(func: &Function, cx: &Context, forest: &Forest, id: LoopId) -> Option<u32> {
    let hint = |name| forest.hint(func, cx, id, name);
    let is_set = |name| hint(name).is_some_and(|operands| operands.first().is_none_or(|operand| operand.int() != Some(0)));
    // A call hides the loop's overhead, and may yet be inlined into every copy.
    let is_call = |value: Value| matches!(func[value].op, Op::Call(_) | Op::Invoke(_));
    if is_set("llvm.loop.unroll.disable") || is_set("llvm.loop.vectorize.enable") {
        None
    } else if is_set("llvm.loop.unroll.full") || is_set("llvm.loop.unroll.enable") {
        Some(MAX_REQUESTED_COST)
    } else if func.signature.attrs.has(Attr::OPTSIZE | Attr::MINSIZE) || forest.insts(func, id).any(is_call) {
        Some(forest.cost(func, id))
    } else if forest.loops[id].depth > 1 && forest.loops[id].blocks.len() <= 2 {
        Some(MAX_NESTED_COST)
    } else {
        Some(MAX_COST)
    }
}

/// How often the header runs at most, if the loop is worth unrolling.
fn trip_count(func: &Function, cx: &Context, forest: &Forest, preview: &mut Preview, id: LoopId) -> Option<u32> {
    let (this, mut budget) = (&forest.loops[id], budget(func, cx, forest, id)?);
    let phis: Vec<Value> = func.phis(this.header).collect();
    let mut from = forest.loops.entering(func, id)?;
    let tests: Vec<Block> = forest.loops.exits(func, id).map(|(from, _)| from).collect();
    for trips in 1..=budget * COPIES_PER_COST / forest.insts(func, id).count() as u32 {
        let inputs: Vec<_> = phis.iter().map(|&phi| func.incoming(phi, from).map(|input| preview.get(input))).collect::<Option<_>>()?;
        phis.iter().zip(inputs).for_each(|(&phi, input)| preview.set(phi, input));
        budget -= preview.walk(&this.blocks, budget)?;
        let open = tests.iter().filter(|&&test| preview.flow(test) == Flow::Anywhere).count();
        budget = budget.checked_sub(EXIT_COST * open as u32)?;
        let mut continuing = this.latches.iter().filter(|&&latch| preview.may_take(latch, this.header));
        match continuing.next() {
            None => return can_copy(func, cx, &this.blocks).then_some(trips),
            Some(&latch) if tests.iter().any(|&test| matches!(preview.flow(test), Flow::To(_))) => from = latch,
            Some(_) => return None,
        }
    }
    None
}
