//! Loop distribution (Kennedy and McKinley): what must go one iteration at a time gets a loop of its own, so that the
//! rest can run in vectors. It needs a counted loop that only its latch leaves.
//!
//! ```text
//! for (...) { s[i + 2] = s[i + 1] * s[i];    =>    for (...) s[i + 2] = s[i + 1] * s[i];
//!             y[i] = s[i + 2] / x[i]; }            for (...) y[i] = s[i + 2] / x[i];
//! ```
//!
//! Each store takes along its slice, all that it is computed from or waits on. The slow part has the slices with a call or with a
//! recurrence through memory. The second loop loads again what the first has stored. The order of the two is right if no
//! dependence leads from the second to the first.

use cranelift_entity::EntitySet;
use riffle_ir::analysis::affine::{Affine, Term};
use riffle_ir::analysis::alias::{Aliases, Region};
use riffle_ir::analysis::evolution::Evolver;
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::analysis::{LoopId, Loops};
use riffle_ir::copy::{Copier, can_copy};
use riffle_ir::versions::{Assumptions, Test, version};
use riffle_ir::{Attachments, Block, Builder, Context, CostModel, Flags, Function, Inst, Op, Remark, Value};
use rustc_hash::FxHashMap;

use super::price::own_cost;
use super::slices::Iteration;
use super::{PASS, is_hinted};
use crate::Options;
use crate::body::Lanes;
use crate::loops::Forecaster;

/// Each attempt works on a copy of the function, so their number is bounded.
const MAX_ATTEMPTS: usize = 6;
const MAX_INSTS: usize = 200;
/// What is loaded again fewer iterations after its store leaves vectors too narrow, or waiting.
const SHORT_DISTANCE: i64 = 4;
/// The count at which the forms are compared, and the share of the cycles that two loops may take.
const LIKELY_TRIPS: u64 = 128;
const WORTHWHILE: f32 = 0.9;
/// No step or distance that is reasoned with is larger.
const MAX_CONSTANT: u64 = 1 << 30;

/// Splits the loops that gain by it; returns whether there were any.
pub(super) fn run(
    func: &mut Function,
    cx: &Context,
    model: &dyn CostModel,
    options: &Options,
    remarks: &mut Vec<Remark>,
) -> bool {
    let loops = func.loops();
    let mut blocks: Vec<Block> =
        loops.ids().filter(|&id| may_split(func, cx, &loops, id)).map(|id| loops[id].header).collect();
    let (mut changed, mut attempts) = (false, 0);
    while !blocks.is_empty() && attempts < MAX_ATTEMPTS {
        let (dominators, loops) = func.dominators_and_loops();
        let mut facts = Forecaster::new(func, cx, model, options, &dominators);
        while attempts < MAX_ATTEMPTS
            && let Some(block) = blocks.pop()
        {
            let Some(id) = loops.innermost(block) else { continue };
            let Some(split) = Split::find(func, &loops, id, &mut facts) else { continue };
            attempts += 1;
            let Some(before) = cycles(func, &loops, id, &mut facts) else { continue };
            let mut trial = func.clone();
            let Some(first) = split.apply(&mut trial, cx) else { continue };
            let Some(after) = cycles_of_both(&trial, cx, model, options, [first, block]) else { continue };
            if after < before * WORTHWHILE || options.force_width.is_some() {
                let [before, after] = [before, after].map(|cycles| cycles / LIKELY_TRIPS as f32);
                let message = format!(
                    "split loop, to keep what is serial apart: {after:.2} cycles an iteration in place of {before:.2}"
                );
                let location = func[split.branch].location;
                remarks.extend(options.remarks.then(|| Remark {
                    pass: PASS,
                    function: func.symbol,
                    location,
                    applied: true,
                    message,
                    plans: Vec::new(),
                }));
                (*func, changed) = (trial, true);
                break;
            }
        }
    }
    changed
}

/// A quick test: an innermost loop stores twice, or stores and calls.
fn may_split(func: &Function, cx: &Context, loops: &Loops, id: LoopId) -> bool {
    let (insts, latch) = (loops[id].blocks.iter().flat_map(|&block| &func[block].insts), loops[id].latches[0]);
    let acts = |&&value: &&Value| matches!(func[value].op, Op::Store(_) | Op::Call(_));
    loops[id].is_innermost
        && insts.clone().filter(acts).count() > 1
        && insts.count() <= MAX_INSTS
        && func.terminator(latch).is_some_and(|branch| !func[branch].flags.intersects(Flags::FINAL_LOOP))
        && !is_hinted(func, cx, latch)
}

fn cycles(func: &Function, loops: &Loops, id: LoopId, facts: &mut Forecaster) -> Option<f32> {
    if let Some(forecast) = facts.forecast(func, loops, id) {
        return Some(forecast.cycles(LIKELY_TRIPS));
    }
    Some(own_cost(func, facts.cx, facts.model, loops, Some(id), &|_| true)?.cycles() * LIKELY_TRIPS as f32)
}

fn cycles_of_both(
    func: &Function,
    cx: &Context,
    model: &dyn CostModel,
    options: &Options,
    blocks: [Block; 2],
) -> Option<f32> {
    let (dominators, loops) = func.dominators_and_loops();
    let mut facts = Forecaster::new(func, cx, model, options, &dominators);
    blocks.into_iter().map(|block| cycles(func, &loops, loops.innermost(block)?, &mut facts)).sum()
}

struct Split {
    iteration: Iteration,
    branch: Value,
    /// What each loop computes.
    first: EntitySet<Value>,
    second: EntitySet<Value>,
    /// The stores of the first loop whose values the second loads.
    reloaded: Lanes,
    test: Test,
}

/// How far `later` is from `earlier` in one iteration, and how far both move, if those are constants.
fn offset_and_step(
    func: &Function,
    cycle: Cycle,
    affine: &mut Affine,
    earlier: Value,
    later: Value,
) -> Option<(i64, i64)> {
    let [from, to] = [func[earlier].address()?, func[later].address()?].map(|pointer| affine.of(func, pointer));
    let (offset, step) = (to.distance_from(&from)?, cycle.progression(func, affine, &from)?.step.as_constant()?);
    (offset.unsigned_abs().max(step.unsigned_abs()) <= MAX_CONSTANT).then_some((offset, step))
}

/// The fewest iterations, from `soonest` on, after which one access meets the bytes of another.
fn first_meeting((offset, step): (i64, i64), [earlier, later]: [i64; 2], soonest: i64) -> Option<i64> {
    // They meet if `offset + iterations * step` lies strictly between the two bounds.
    let (above, below) =
        if step < 0 { (offset - earlier, offset + later) } else { (-later - offset, earlier - offset) };
    let iterations = if step == 0 { soonest } else { (above.div_euclid(step.abs()) + 1).max(soonest) };
    (above < iterations * step.abs() && iterations * step.abs() < below).then_some(iterations)
}

impl Split {
    fn find(func: &Function, loops: &Loops, id: LoopId, facts: &mut Forecaster) -> Option<Split> {
        let (cycle, cx, mut affine) = (Cycle::new(func, loops, id)?, facts.cx, Affine::default());
        let (iteration, branch) = (Iteration::of(func, cycle)?, func.terminator(cycle.latch)?);
        let insts: Vec<Value> = iteration.insts(func).filter(|&value| !func[value].op.is_terminator()).collect();
        let is_known = |&value: &Value| match func[value].op {
            Op::Call(_) => !func.may_stop(cx, value) && !func[value].flags.contains(Flags::STRICT),
            op => func[value].is_plain_access() || op == Op::Phi || op.is_pure() && !func.has_side_effects(cx, value),
        };
        if !insts.iter().all(is_known) || !can_copy(func, cx, &iteration.blocks) {
            return None;
        }
        let roots: Lanes = insts.iter().copied().filter(|&value| func.has_side_effects(cx, value)).collect();
        let size = |access: Value| Region::of(func, cx, access).and_then(|region| region.size).unwrap_or(0) as i64;
        let mut is_serial = |value: Value| match func[value].op {
            Op::Call(_) | Op::Math(_) => true,
            Op::Load(_) => roots.iter().any(|&store| {
                let moves = offset_and_step(func, cycle, &mut affine, store, value);
                moves
                    .and_then(|moves| first_meeting(moves, [size(store), size(value)], 1))
                    .is_some_and(|distance| distance < SHORT_DISTANCE)
            }),
            // The optimizer has put a phi in the place of a load of what the iteration before stored.
            Op::Phi if func.block_of(value) == Some(cycle.header) => {
                roots.iter().any(|&store| func.incoming(value, cycle.latch) == func[store].args.first().copied())
                    && cycle.induction(func, &mut affine, Term { value, extension: None }).is_none()
            }
            _ => false,
        };
        let serial: Lanes = insts.iter().copied().filter(|&value| is_serial(value)).collect();
        if serial.is_empty() {
            return None;
        }
        cycle.exit_test(func, cx, &mut affine, cycle.latch)?;
        let results = insts
            .iter()
            .copied()
            .filter(|&value| facts.uses.of(value).iter().any(|&user| cycle.is_invariant(func, user)));
        let results: Lanes = results.collect();
        for is_slow_first in [true, false] {
            let (mut slow, mut fast) = (Lanes::new(), Lanes::new());
            let store_of = |slow: &[Value], value: Value| {
                let is_reloadable = is_slow_first && func[value].op != Op::Phi && !results.contains(&value);
                slow.iter().copied().find(|&store| {
                    is_reloadable
                        && matches!(func[store].op, Op::Store(_))
                        && func[store].args[0] == value
                        && iteration.always_runs(func, store)
                })
            };
            for &root in &roots {
                let own = iteration.slice(func, &[root], |value| store_of(&slow, value).is_some());
                if serial.iter().any(|&value| own.contains(value)) { slow.push(root) } else { fast.push(root) }
            }
            if slow.is_empty() || fast.is_empty() {
                continue;
            }
            let (mut first, mut second, mut reloaded) =
                if is_slow_first { (slow.clone(), fast, Lanes::new()) } else { (fast, slow.clone(), Lanes::new()) };
            first.push(branch);
            second.extend(results.iter().copied().chain([branch]));
            let first = iteration.slice(func, &first, |_| false);
            // Each reload needs its address, which may need a reload in turn.
            let second = loop {
                let known = reloaded.len();
                let members = iteration.slice(func, &second, |value| {
                    let Some(store) = store_of(&slow, value) else { return false };
                    let is_slow = iteration.slice(func, &[value], |_| false).iter().any(|own| serial.contains(&own));
                    if is_slow && !reloaded.contains(&store) {
                        reloaded.push(store);
                    }
                    is_slow
                });
                if reloaded.len() == known {
                    break members;
                }
                second.extend(reloaded[known..].iter().map(|&store| func[store].args[1]));
            };
            // Each loop would make its own choice for a poison operand.
            if first.iter().any(|value| func[value].op == Op::Freeze && second.contains(value)) {
                continue;
            }
            let mut split =
                Split { iteration: iteration.clone(), branch, first, second, reloaded, test: Test::default() };
            if let Some(assumed) = split.assumptions(func, cx, cycle, &mut facts.aliases)
                && let Some(test) = assumed.test(func, cx, facts.model.vector_bits())
            {
                split.test = test;
                return Some(split);
            }
        }
        None
    }

    /// What must hold for all of the first loop to come before all of the second.
    fn assumptions(&self, func: &Function, cx: &Context, cycle: Cycle, aliases: &mut Aliases) -> Option<Assumptions> {
        let (insts, mut assumed) = (Vec::from_iter(self.iteration.insts(func)), Assumptions::default());
        // The address of an access that no iteration makes may be poison.
        assumed.may_be_poison = cycle.header != cycle.latch;
        let (mut affine, mut own_affine) = (Affine::default(), Affine::default());
        let mut evolver = Evolver::new(func, cx, cycle.loops, &mut own_affine, cycle.id, cycle.id);
        let position = |value: Value| insts.iter().position(|&other| other == value);
        // A reload stands where its store does, so the value must not be needed sooner.
        let is_needed_sooner = |&store: &Value| {
            let is_user = |&user: &Value| {
                let is_carried = func[user].op == Op::Phi && func.block_of(user) == Some(cycle.header);
                self.second.contains(user) && !is_carried && func[user].args.contains(&func[store].args[0])
            };
            insts.iter().take_while(|&&value| value != store).any(is_user)
        };
        if self.reloaded.iter().any(is_needed_sooner) {
            return None;
        }
        let acts = |value: &Value| matches!(func[*value].op, Op::Load(_) | Op::Store(_) | Op::Call(_));
        for a in insts.iter().copied().filter(|&value| self.first.contains(value)).filter(acts) {
            for b in insts
                .iter()
                .copied()
                .filter(|&value| self.second.contains(value) || self.reloaded.contains(&value))
                .filter(acts)
            {
                let is_written = !self.reloaded.contains(&b);
                let earlier = Region::of(func, cx, b)
                    .map(|region| Region { is_written: region.is_written && is_written, ..region });
                let (earlier, later) = match (earlier, Region::of(func, cx, a)) {
                    (Some(earlier), Some(later)) => (earlier, later),
                    (None, None) => return None,
                    (Some(access), None) | (None, Some(access)) => {
                        let call = if func[a].address().is_none() { a } else { b };
                        let whole = Region { size: None, metadata: Attachments::NONE, ..access };
                        if aliases.may_be_overwritten_by(func, cx, whole, call)
                            || access.is_written && aliases.may_be_read_by(func, cx, whole, call)
                        {
                            return None;
                        }
                        continue;
                    }
                };
                if !earlier.is_written && !later.is_written || !aliases.may_ever_depend(func, cx, earlier, later) {
                    continue;
                }
                let sizes = [earlier.size? as i64, later.size? as i64];
                if let Some(moves) = offset_and_step(func, cycle, &mut affine, b, a) {
                    if first_meeting(moves, sizes, (position(b) >= position(a)).into()).is_some() {
                        return None;
                    }
                } else {
                    assumed.keep_apart(
                        (&evolver.reach(earlier.pointer)?, sizes[0]),
                        (&evolver.reach(later.pointer)?, sizes[1]),
                    );
                }
            }
        }
        assumed.keep_in_range(evolver.take_assumed()?);
        Some(assumed)
    }

    /// Returns the first loop's header. The source's blocks become the second loop.
    fn apply(&self, func: &mut Function, cx: &Context) -> Option<Block> {
        let blocks = &self.iteration.blocks;
        let (header, latch) = (blocks[0], blocks[blocks.len() - 1]);
        let entering = func[header].preds.iter().copied().find(|&pred| pred != latch)?;
        if !matches!(func[func.terminator(entering)?].op, Op::Jump | Op::Branch) {
            return None;
        }
        let mut before = func.split_edge(entering, header);
        if !self.test.is_empty() {
            let (holds, mut copier) = (self.test.build_holds(&mut Builder::new(func, before)), Copier::default());
            before = version(func, &mut copier, blocks, before, holds);
            let fallback = func.terminator(copier.block(latch))?;
            func[fallback].flags |= Flags::FALLBACK;
            copier.finish(func);
        }
        let first = self.iteration.copy_in_front(func, before, &self.first);
        let mut reloads = FxHashMap::default();
        for &block in blocks {
            for value in func.take_insts(block) {
                if let (Op::Store(access), true) = (func[value].op, self.reloaded.contains(&value)) {
                    let Inst { ref args, location, metadata, .. } = func[value];
                    let (stored, load) = (
                        args[0],
                        Inst { location, metadata, ..Inst::new(Op::Load(access), func.ty(args[0]), &args[1..]) },
                    );
                    reloads.insert(stored, Builder::new(func, block).insert(load));
                }
                if self.second.contains(value) || func[value].op.is_terminator() {
                    Builder::new(func, block).append(value);
                } else {
                    func.remove(value);
                }
            }
        }
        for value in Vec::from_iter(self.iteration.insts(func)) {
            func[value].args.iter_mut().for_each(|arg| *arg = reloads.get(arg).copied().unwrap_or(*arg));
        }
        for &block in blocks {
            if func
                .terminator(block)
                .is_some_and(|branch| func[branch].op == Op::Branch && !self.second.contains(branch))
            {
                func.keep_only_edge(block, func[block].succs[0]);
            }
        }
        func.remove_unreachable_blocks();
        func.remove_dead_code(cx);
        Some(first)
    }
}
