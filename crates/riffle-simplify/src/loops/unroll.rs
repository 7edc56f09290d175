//! Full unrolling, where a `preview` of the iterations, which propagates constants, comes to an end soon enough.
//!
//! ```text
//! for (i = 0; i < 3; i++) s += a[i];    =>    s += a[0]; s += a[1]; s += a[2];
//! ```
//!
//! That many iterations are copied in front of the loop, which is correct whatever the trip count. Folding the copies
//! then shows that the loop itself is never reached.
//!
//! A loop that could fill a vector by itself may be deferred: it stays rolled until the target has priced both forms.

use riffle_ir::analysis::LoopId;
use riffle_ir::analysis::affine::{Affine, Term};
use riffle_ir::analysis::alias::Region;
use riffle_ir::analysis::evolution::Evolver;
use riffle_ir::copy::{BackEdges, Copier, can_copy};
use riffle_ir::{Block, Constant, Context, Flags, Function, Op, Value};

use super::Forest;
use crate::edit::{branch_of, is_question};
use crate::preview::{Flow, Preview};

/// What the unrolled loop may cost, by default and if the source asks for it.
const MAX_COST: u32 = 300;
const MAX_REQUESTED_COST: u32 = 4000;
/// What a short, straight loop inside another may come to, and may cost itself. The outer one can then be vectorized.
/// A loop that updates a tile may come to as much.
const MAX_NESTED_COST: u32 = 600;
const MAX_NESTED_BODY: u32 = 16;
/// How many indices a tile may have.
const MAX_DIMENSIONS: usize = 3;
/// What each exit costs that unrolling leaves open.
const EXIT_COST: u32 = 8;
/// How many iterations are unrolled at most, unless the source asks for more.
const MAX_TRIPS: u32 = 64;
/// Fewer iterations fill a vector only together with those of the loop around them.
const MIN_DEFERRED_TRIPS: u32 = 8;
/// Elements that lie further apart are not loaded as whole vectors.
const MAX_DENSE_STRIDE: u64 = 4;
/// How many instructions may be copied for each unit of that cost.
const COPIES_PER_COST: u32 = 5;
/// The preview stops if the iterations to come, at the cost of the second, would take this many budgets.
const HOPELESS: u32 = 2;
/// No function grows past this many values by unrolling.
const MAX_VALUES: usize = 200_000;

fn is_small_and_nested(func: &Function, forest: &Forest, id: LoopId) -> bool {
    forest.loops[id].depth > 1 && forest.loops[id].blocks.len() <= 2 && forest.cost(func, id) <= MAX_NESTED_BODY
}

/// Whether a loop inside another updates each element of a local array, or of one that the other does not move over.
/// Constant indices would let that live in registers.
fn updates_tile(func: &Function, cx: &Context, forest: &Forest, id: LoopId) -> bool {
    let base = |&pointer: &Value| matches!(func[pointer].op, Op::PtrAdd(_)).then(|| func[pointer].args[0]);
    let is_local = |pointer: Value| {
        let bases = || std::iter::successors(Some(pointer), base).take(MAX_DIMENSIONS + 2);
        let moves =
            |step: Value| func[step].args.get(1).is_some_and(|&index| !forest.loops.is_invariant(func, id, index));
        bases().any(|base| matches!(func[base].op, Op::Alloca(_))) && bases().any(moves)
    };
    let stays = |pointer: Value| {
        let Some(outer) = forest.loops[id].parent else { return false };
        let address = Evolver::new(func, cx, &forest.loops, &mut Affine::default(), id, outer).of(pointer);
        address
            .is_some_and(|address| matches!(&address.steps[..], [(own, step)] if *own == id && step.terms.is_empty()))
    };
    let updates = |value: Value| match (func[value].op, &func[value].args[..]) {
        (Op::Store(_), &[stored, pointer]) => {
            let is_old = |&arg: &Value| matches!(func[arg].op, Op::Load(_)) && func[arg].args[0] == pointer;
            func[stored].args.iter().any(is_old) && (is_local(pointer) || stays(pointer))
        }
        _ => false,
    };
    forest.loops[id].depth > 1 && forest.loops[id].blocks.len() <= 2 && forest.insts(func, id).any(updates)
}

/// Whether the loop vectorizer could take a loop whole, and unrolling is not sure to do better.
fn suits_vectors(func: &Function, cx: &Context, forest: &Forest, id: LoopId, trips: u32) -> bool {
    let (loops, this) = (&forest.loops, &forest.loops[id]);
    let (Some(entering), Some(latch)) = (loops.entering(func, id), loops.latch(id)) else { return false };
    // Constant indices let a local array live in registers, unless it has more elements than are ever unrolled.
    let is_local = |access: Value, pointer: Value| {
        let base =
            |&pointer: &Value| matches!(func[pointer].op, Op::PtrAdd(_) | Op::Phi).then(|| func[pointer].args[0]);
        let most = Region::of(func, cx, access).and_then(|region| region.size).unwrap_or(0) * u64::from(MAX_TRIPS);
        std::iter::successors(Some(pointer), base)
            .take(2 * MAX_DIMENSIONS + 2)
            .any(|base| matches!(func[base].op, Op::Alloca(_)) && func.bits(func[base].args[0]) <= Some(most.into()))
    };
    let is_simple = |value: Value| match func[value].address() {
        Some(pointer) => func[value].is_plain_access() && !is_local(value, pointer) && !func.touches_vectors(value),
        None => {
            func[value].op.is_lanewise()
                || matches!(
                    func[value].op,
                    Op::Phi | Op::Bitcast | Op::Jump | Op::Branch | Op::LifetimeStart | Op::LifetimeEnd
                )
        }
    };
    // A total that runs on through the loop around would be gathered from its lanes over and over.
    let is_counter_or_total = |phi: Value| {
        let Some((first, next)) = func.incoming(phi, entering).zip(func.incoming(phi, latch)) else { return false };
        let inst = &func[next];
        let counts =
            matches!(inst.op, Op::Add | Op::PtrAdd(_)) && inst.args[0] == phi && func.constant(inst.args[1]).is_some();
        let may_regroup =
            !inst.ty.is_float() || inst.flags.contains(Flags::REASSOC) || matches!(inst.op, Op::Select | Op::Phi);
        counts || may_regroup && func[first].op != Op::Phi
    };
    // Scattered elements, and a constant table that the counter indexes, are better unrolled. So is a window that slides
    // with the loop around it, whose iterations then fill the lanes with no sum across them.
    let mut affine = Affine::default();
    let is_dense = |value: Value| {
        let Some(Region { pointer, size: Some(size), .. }) = Region::of(func, cx, value) else { return true };
        let sum = affine.of(func, pointer);
        let factor = |id: LoopId| {
            let counts = |term: &&(Term, i64)| {
                func[term.0.value].op == Op::Phi && func.block_of(term.0.value) == Some(loops[id].header)
            };
            sum.terms
                .iter()
                .find(|term| counts(term) && !func.ty(term.0.value).is_ptr())
                .map(|term| term.1.unsigned_abs())
        };
        let is_table = |term: &(Term, i64)| matches!(func.constant(term.0.value), Some(&Constant::Address(symbol, _)) if cx[symbol].constant_contents().is_some());
        factor(id).is_none_or(|own| {
            own <= MAX_DENSE_STRIDE * size
                && !sum.terms.iter().any(is_table)
                && this.parent.and_then(factor) != Some(size)
        })
    };
    trips >= MIN_DEFERRED_TRIPS
        && loops.exits(func, id).count() == 1
        && budget(func, cx, forest, id) != Some(MAX_REQUESTED_COST)
        && forest.insts(func, id).all(is_simple)
        && forest.insts(func, id).any(|value| func[value].address().is_some())
        && func.phis(this.header).all(is_counter_or_total)
        && forest.insts(func, id).all(is_dense)
}

/// The headers of the loops that wait for a price.
pub fn deferred(func: &Function, cx: &Context) -> Vec<Block> {
    let Some(forest) = Forest::as_it_is(func) else { return Vec::new() };
    let mut preview = None;
    let waits = |&id: &LoopId| {
        suits_vectors(func, cx, &forest, id, MIN_DEFERRED_TRIPS)
            && trip_count(func, cx, &forest, preview.get_or_insert_with(|| Preview::new(func, cx)), id).is_some()
    };
    forest.innermost().filter(waits).map(|id| forest.loops[id].header).collect()
}

/// `may_wait` says whether the loop with a header may be deferred.
pub fn run(func: &mut Function, cx: &Context, may_wait: &dyn Fn(Block) -> bool) -> bool {
    let Some(forest) = Forest::as_it_is(func) else { return false };
    let mut preview = Preview::new(func, cx);
    let mut chosen: Vec<_> =
        forest.innermost().filter_map(|id| Some((id, trip_count(func, cx, &forest, &mut preview, id)?))).collect();
    chosen.retain(|&(id, trips)| !(may_wait(forest.loops[id].header) && suits_vectors(func, cx, &forest, id, trips)));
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
    let is_set =
        |name| hint(name).is_some_and(|operands| operands.first().is_none_or(|operand| operand.int() != Some(0)));
    // A call hides the loop's overhead, and may yet be inlined into every copy.
    let is_call = |value: Value| matches!(func[value].op, Op::Call(_) | Op::Invoke(_));
    // Each copy may get a better answer than the loop as a whole.
    let has_question = || forest.insts(func, id).any(|value| is_question(func, cx, value));
    let is_final =
        |&latch: &Block| func.terminator(latch).is_some_and(|branch| func[branch].flags.intersects(Flags::FINAL_LOOP));
    if forest.loops[id].latches.iter().any(is_final)
        || is_set("llvm.loop.isvectorized")
        || is_set("llvm.loop.unroll.disable")
        || is_set("llvm.loop.vectorize.enable")
    {
        None
    } else if is_set("llvm.loop.unroll.full") || is_set("llvm.loop.unroll.enable") {
        Some(MAX_REQUESTED_COST)
    } else if func.prefers_size() || forest.insts(func, id).any(is_call) && !has_question() {
        Some(forest.cost(func, id))
    } else if is_small_and_nested(func, forest, id) || updates_tile(func, cx, forest, id) {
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
    let most = budget * COPIES_PER_COST / forest.insts(func, id).count() as u32;
    // A header that tests first runs once more than the body.
    let most = if budget == MAX_REQUESTED_COST { most } else { most.min(MAX_TRIPS + 1) };
    for trips in 1..=most {
        let inputs: Vec<_> =
            phis.iter().map(|&phi| func.incoming(phi, from).map(|input| preview.get(input))).collect::<Option<_>>()?;
        phis.iter().zip(inputs).for_each(|(&phi, input)| preview.set(phi, input));
        let spent = preview.walk(&this.blocks, budget)?;
        budget -= spent;
        if let ([test], 2) = (&tests[..], trips)
            && let Some(left) = trips_left(func, preview, *test)
            && (left > most.into() || left * u128::from(spent) > u128::from(HOPELESS * budget))
        {
            return None;
        }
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

/// About how many more iterations the preview would take, if `test` compares a counter with a known bound.
fn trips_left(func: &Function, preview: &Preview, test: Block) -> Option<u128> {
    let condition = &func[branch_of(func, test)?.0];
    let (Op::ICmp(_), &[counter, bound]) = (condition.op, &condition.args[..]) else { return None };
    let step_of = |phi: Value, next: Value| match func.matches(next, Op::Add)? {
        [previous, step] if previous == phi && func[phi].op == Op::Phi && func[phi].args.contains(&next) => {
            func.signed(step)
        }
        _ => None,
    };
    let step = func[counter].args.iter().find_map(|&other| step_of(counter, other).or(step_of(other, counter)))?;
    let ty = func.ty(counter);
    let distance = ty.signed(func.bits(bound)?.wrapping_sub(preview.constant(counter)?));
    Some(distance.checked_div(step.into())?.clamp(0, u32::MAX.into()) as u128)
}
