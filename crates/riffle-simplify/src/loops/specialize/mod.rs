//! Gives the vectorizer a simpler loop than the source has: a version of it, or a part of its iterations, in which more
//! is known. Each kind is a file; this one picks the loops, and follows a change up with the passes that gain from it.
//!
//! | File | What is known | Why |
//! | --- | --- | --- |
//! | `cells` | a fixed address is apart from the loop's other accesses | a test |
//! | `strides` | a stride is 1 | a test |
//! | `splitting` | tests on the counter go one way, and a bitmap starts at a whole element | the other iterations have loops of their own |
//!
//! A loop is copied only if it looks as if it could then be vectorized, or if that takes work out of it.

mod cells;
mod edges;
mod shared;
mod splitting;
mod strides;

use riffle_ir::analysis::affine::{Affine, Term};
use riffle_ir::analysis::evolution::Evolver;
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::analysis::{LoopId, Loops};
use riffle_ir::copy::{Copier, can_copy};
use riffle_ir::versions::{LoopTest, version};
use riffle_ir::{Block, Builder, Context, Flags, Function, Op, Value};

use super::{Forest, invariants, unroll, versions};
use crate::memory::{loads, stores};
use crate::peephole::Stage;
use crate::pipeline::Pipeline;

/// The most that a copied loop may cost, unless the copy sheds a fair share of that.
const MAX_COST: u32 = 120;
/// The loops around a versioned one are copied with it if they add no more than this to its cost.
const MAX_AROUND: u32 = 24;

type Kind = fn(&mut Function, &Context, &mut Forest) -> bool;

/// Returns whether anything changed.
pub fn run(pipeline: &mut Pipeline) -> bool {
    if pipeline.func.prefers_size() {
        return false;
    }
    let mut forest = Forest::as_it_is(pipeline.func);
    let mut apply = |pipeline: &mut Pipeline, kind: Kind, follow_up: fn(&mut Pipeline)| {
        let changed = forest.as_mut().is_some_and(|forest| kind(pipeline.func, pipeline.cx, forest));
        if changed {
            pipeline.settle(Stage::Late);
            follow_up(pipeline);
            crate::flow::sort_blocks(pipeline.func);
            forest = Forest::as_it_is(pipeline.func);
        }
        changed
    };
    // Cells go first, since a stride or a bound may be loaded from one. They need a count, which the others may give.
    let has_cells = apply(pipeline, cells::run, share_loads);
    let has_strides = apply(pipeline, strides::run, remove_checks);
    let has_parts = apply(pipeline, splitting::run, remove_checks);
    if has_strides || has_parts {
        apply(pipeline, cells::run, share_loads);
    }
    if has_parts && pipeline.run("loop-unroll-full", |func, cx| unroll::run(func, cx, &|_| true)) {
        pipeline.settle(Stage::Late);
        pipeline.run("gvn", loads::run);
        pipeline.run("dse", stores::run);
        hoist(pipeline);
        crate::flow::sort_blocks(pipeline.func);
    }
    has_cells || has_strides || has_parts
}

fn hoist(pipeline: &mut Pipeline) {
    if let Some(mut forest) = Forest::new(pipeline.func, pipeline.cx) {
        pipeline.run("licm", |func, cx| invariants::run(func, cx, &mut forest));
        pipeline.settle(Stage::Late);
    }
}

/// Loads that a total's stores kept apart may now be one.
fn share_loads(pipeline: &mut Pipeline) {
    pipeline.run("gvn", loads::run);
    hoist(pipeline);
}

/// Bounds checks that could not be counted before may be now.
fn remove_checks(pipeline: &mut Pipeline) {
    if let Some(mut forest) = Forest::new(pipeline.func, pipeline.cx) {
        pipeline.run("licm", |func, cx| invariants::run(func, cx, &mut forest));
        pipeline.run("simple-loop-unswitch", |func, cx| versions::run(func, cx, &forest));
        pipeline.settle(Stage::Late);
    }
}

/// An innermost loop that may be copied and vectorized, and that touches memory only by plain loads and stores.
fn candidate<'a>(func: &Function, cx: &Context, forest: &'a Forest, id: LoopId) -> Option<Cycle<'a>> {
    let cycle = Cycle::new(func, &forest.loops, id)?;
    let is_plain = |value: Value| {
        let inst = &func[value];
        inst.is_plain_access()
            || matches!(inst.op, Op::Phi | Op::Jump | Op::Branch | Op::Switch | Op::Assume | Op::Prefetch)
            || inst.op.is_pure() && !inst.flags.contains(Flags::STRICT)
    };
    let is_off = |name| forest.hint(func, cx, id, name).and_then(|operands| operands.first()?.int());
    let is_wanted = !func[func.terminator(cycle.latch)?].flags.intersects(Flags::FINAL_LOOP)
        && forest.hint(func, cx, id, "llvm.loop.isvectorized").is_none()
        && is_off("llvm.loop.vectorize.enable") != Some(0)
        && is_off("llvm.loop.vectorize.width") != Some(1);
    let is_candidate = is_wanted
        && forest.insts(func, id).all(is_plain)
        && !forest.may_spin_inside(func, id)
        && can_copy(func, cx, &forest.loops[id].blocks);
    is_candidate.then_some(cycle)
}

/// Whether only its latch leaves a loop.
fn has_one_exit(func: &Function, cycle: Cycle) -> bool {
    cycle.loops.exits(func, cycle.id).map(|(from, _)| from).eq([cycle.latch])
        && crate::edit::branch_of(func, cycle.latch).is_some()
}

/// False for a loop that vectors cannot help: one that only feeds a float recurrence which must stay in order, or
/// follows a pointer, or stores to places that it has loaded the numbers of. The `shared` addresses are regular.
fn may_vectorize(
    func: &Function,
    cx: &Context,
    forest: &Forest,
    affine: &mut Affine,
    cycle: Cycle,
    shared: &[Value],
) -> bool {
    let stores = || forest.insts(func, cycle.id).filter(|&value| matches!(func[value].op, Op::Store(_)));
    let is_serial = |phi: Value| {
        let Some((_, next)) = cycle.phi_inputs(func, phi) else { return false };
        let is_ordered = matches!(func[next].op, Op::FAdd | Op::FSub | Op::FMul | Op::Fma | Op::FMulAdd)
            && !func[next].flags.contains(Flags::REASSOC);
        is_ordered && (stores().next().is_none() || func[next].args.contains(&phi))
            || func.ty(phi).is_ptr() && cycle.induction(func, affine, Term { value: phi, extension: None }).is_none()
    };
    if forest.cost(func, cycle.id) > MAX_COST || func.phis(cycle.header).any(is_serial) {
        return false;
    }
    let mut evolver = Evolver::new(func, cx, cycle.loops, affine, cycle.id, cycle.id);
    stores().all(|store| evolver.of(func[store].args[1]).is_some() || shared.contains(&func[store].args[1]))
}

/// A loop that is about to be doubled: itself, or a nest around it.
struct Fork {
    doubled: LoopId,
    preheader: Block,
    holds: Value,
}

impl Fork {
    /// Builds the test for the loop `id`. All are built before any loop is doubled, which outdates the forest.
    fn prepare(func: &mut Function, forest: &mut Forest, id: LoopId, test: &LoopTest) -> Option<Fork> {
        let mut doubled = id;
        while let Some(outer) = forest.loops[doubled].parent
            && test.is_outside(outer)
            && is_thin(func, forest, outer, id)
        {
            doubled = outer;
        }
        let preheader = forest.loops.ensure_preheader(func, doubled)?;
        let location = func.terminator(forest.loops[id].latches[0]).map(|branch| func[branch].location);
        let mut b = Builder::new(func, preheader).located(location.unwrap_or_default());
        let fails = test.build_fails(&mut b, &mut forest.loops);
        Some(Fork { doubled, preheader, holds: b.not(fails) })
    }

    fn make(&self, func: &mut Function, loops: &Loops, copier: &mut Copier) {
        version(func, copier, &loops[self.doubled].blocks, self.preheader, self.holds);
    }
}

/// Whether a loop does little else than repeat `inner`.
fn is_thin(func: &Function, forest: &Forest, outer: LoopId, inner: LoopId) -> bool {
    let loops = &forest.loops;
    let is_simple = |&block: &Block| {
        loops.innermost(block).is_some_and(|id| loops.contains(id, loops[inner].header))
            && func[block].label.is_none()
            && func[block].insts.iter().all(|&value| func[value].op.call().is_none())
            && !crate::edit::ends_in(func, block, |op| op == Op::IndirectBranch)
    };
    loops[outer].blocks.iter().all(is_simple) && forest.cost(func, outer) <= forest.cost(func, inner) + MAX_AROUND
}

/// Marks a loop as one that seldom runs, or never for long.
fn leave_scalar(func: &mut Function, latch: Block) {
    if let Some(branch) = func.terminator(latch) {
        func[branch].flags |= Flags::FALLBACK;
    }
}
