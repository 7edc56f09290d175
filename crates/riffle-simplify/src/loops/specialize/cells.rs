//! Versioning for invariant code motion: what a loop reads or updates at a fixed address, a cell, stays in a register
//! where a test shows that no other access of the loop comes near it.
//!
//! ```text
//! for (i = 0; i < s->n; i++)    =>    n = s->n; in = s->in;
//!     *sum += s->in[i];               if (sum is apart from s and from in[0..n]) {
//!                                         t = *sum; for (i = 0; i < n; i++) t += in[i]; *sum = t;
//!                                     } else the loop as it was
//! ```
//!
//! The test may use the very values that it is about. They are right in the first iteration, and if no store that they
//! lead to can change them, they are right in the next. A total that only some iterations add to is gathered from zero,
//! and added to memory after the loop unless it is still zero. One that only some replace is stored if it has changed.

use std::cell::OnceCell;

use riffle_ir::analysis::affine::{Affine, Term};
use riffle_ir::analysis::alias::Region;
use riffle_ir::analysis::evolution::{Evolver, Span};
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::analysis::polynomial::Polynomial;
use riffle_ir::analysis::{LoopId, Uses};
use riffle_ir::copy::Copier;
use riffle_ir::versions::{Assumptions, LoopTest};
use riffle_ir::{Access, Align, Block, Builder, Context, Flags, Function, Inst, IntPredicate, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Forest, Fork, MAX_COST, candidate, has_one_exit, leave_scalar};
use crate::edit;
use crate::memory::LazyAliases;
use crate::preview::cost;

/// A loop with more accesses is left alone, since each cell is compared with each of them.
const MAX_ACCESSES: usize = 256;
/// How often the plan is made again without the cells that cannot be tested.
const MAX_ATTEMPTS: usize = 3;
/// What a loop of unknown length is taken to repeat, when its test is weighed.
const LIKELY_TRIPS: u64 = 32;
/// Unless the copy can be vectorized where the loop cannot, it must shed this share of the loop's cost.
const LEAST_SHARE: u32 = 8;
/// A loop that costs more than `MAX_COST` must shed this share.
const LEAST_SHARE_IF_LARGE: u32 = 4;

/// The accesses to one fixed address that the loop stores to.
struct Total {
    accesses: Vec<Value>,
    update: Update,
}

#[derive(Clone, Copy)]
enum Update {
    /// Every iteration makes this store.
    Always(Value),
    /// Some iterations add to it, by this operation.
    Sometimes(Op),
    /// Every iteration reads it, and some replace it.
    Replaced,
}

#[derive(Default)]
struct Cells {
    /// The invariant loads, and what is computed from invariants and them, in order.
    hoisted: Vec<Value>,
    /// The phis among those, which carry a load round the loop, each with that load.
    reloaded: Vec<(Value, Value)>,
    totals: Vec<Total>,
}

struct Planner<'a> {
    cx: &'a Context,
    forest: &'a Forest,
    aliases: LazyAliases,
    uses: OnceCell<Uses>,
}

pub(super) fn size(func: &Function, cx: &Context, access: Value) -> i64 {
    cx.types.store_size(moved(func, access)) as i64
}

fn moved(func: &Function, access: Value) -> Type {
    func.ty(if is_store(func, access) { func[access].args[0] } else { access })
}

fn is_store(func: &Function, value: Value) -> bool {
    matches!(func[value].op, Op::Store(_))
}

pub(super) fn run(func: &mut Function, cx: &Context, forest: &mut Forest) -> bool {
    let mut planner = Planner { cx, forest, aliases: LazyAliases::default(), uses: OnceCell::new() };
    let plans: Vec<_> = forest.innermost().filter_map(|id| Some((id, planner.plan(func, id)?))).collect();
    let mut prepared = Vec::new();
    for (id, (cells, test)) in plans {
        let Some(preheader) = forest.loops.ensure_preheader(func, id) else { continue };
        let first = func[preheader].insts.len() - 1;
        let mut copies = FxHashMap::default();
        for &value in &cells.hoisted {
            let inst = func[value].clone();
            if inst.op == Op::Phi {
                copies.extend(func.incoming(value, preheader).map(|first| (value, first)));
                continue;
            }
            let copy = Builder::new(func, preheader).insert(inst);
            if func[copy].address().is_some() {
                edit::speculate_load(func, copy);
                func[copy].metadata = edit::without_scopes(cx, func[copy].metadata);
            }
            copies.insert(value, copy);
        }
        let fork = if test.is_empty() { None } else { Fork::prepare(func, forest, id, &test) };
        for position in first..func[preheader].insts.len() {
            let value = func[preheader].insts[position];
            func[value].args.iter_mut().for_each(|arg| *arg = copies.get(arg).copied().unwrap_or(*arg));
        }
        if fork.is_some() || test.is_empty() {
            prepared.push((id, cells, copies, fork));
        }
    }
    if prepared.is_empty() {
        return false;
    }
    let mut copier = Copier::default();
    for (id, .., fork) in &prepared {
        if let Some(fork) = fork {
            fork.make(func, &forest.loops, &mut copier);
            leave_scalar(func, copier.block(forest.loops[*id].latches[0]));
        }
    }
    copier.finish(func);
    for (id, cells, copies, _) in &prepared {
        cells.hoisted.iter().for_each(|value| func.replace(*value, copies[value]));
        keep_in_slots(func, cx, forest.loops[*id].header, forest.loops[*id].latches[0], &cells.totals);
    }
    func.compact();
    crate::scalars::run(func, cx);
    true
}

impl Planner<'_> {
    fn plan(&mut self, func: &mut Function, id: LoopId) -> Option<(Cells, LoopTest)> {
        let forest = self.forest;
        let is_fixed = |value: Value| func[value].address().is_some_and(|at| forest.loops.is_invariant(func, id, at));
        if !forest.insts(func, id).any(is_fixed) {
            return None;
        }
        let cycle = candidate(func, self.cx, forest, id)?;
        let accesses: Vec<Value> = forest.insts(func, id).filter(|&value| func[value].is_plain_access()).collect();
        if accesses.len() > MAX_ACCESSES || !has_one_exit(func, cycle) {
            return None;
        }
        // It must be made while each instruction is where it says.
        self.aliases.get(func, self.cx);
        let mut refused = FxHashSet::default();
        for _ in 0..MAX_ATTEMPTS {
            let cells = self.find_cells(func, cycle, &accesses, &refused);
            let gain = self.gain(func, cycle, &cells)?;
            // The analyses are to take the hoisted values for invariants.
            let homes: Vec<_> = cells.hoisted.iter().map(|&value| func[value].block).collect();
            cells.hoisted.iter().for_each(|&value| func[value].block = cycle.entering.into());
            let test = self.test(func, cycle, &cells, &accesses, &mut refused);
            cells.hoisted.iter().zip(homes).for_each(|(&value, home)| func[value].block = home);
            if let Some((test, trips)) = test {
                return (u64::from(gain) * trips > 2 * u64::from(test.instructions())).then_some((cells, test));
            }
        }
        None
    }

    fn find_cells(&self, func: &Function, cycle: Cycle, accesses: &[Value], refused: &FxHashSet<Value>) -> Cells {
        let (mut cells, mut rises, mut has_stored) = (Cells::default(), FxHashSet::default(), false);
        let is_certain =
            |value: Value| func.block_of(value).is_some_and(|home| self.forest.dominators.dominates(home, cycle.latch));
        let stored: FxHashSet<Value> =
            accesses.iter().filter(|&&access| is_store(func, access)).map(|&store| func[store].args[1]).collect();
        let is_read_only =
            |load: Value| is_certain(load) && !refused.contains(&load) && !stored.contains(&func[load].args[0]);
        for phi in func.phis(cycle.header) {
            if let Some((first, next)) = cycle.phi_inputs(func, phi)
                && [first, next].iter().all(|&load| matches!(func[load].op, Op::Load(_)))
                && func[first].args[0] == func[next].args[0]
                && !cycle.is_invariant(func, next)
                && is_read_only(next)
                && (func.ty(phi).is_int() || func.ty(phi).is_ptr())
                && func.ty(phi).bits() <= 64
                && !func.ty(phi).is_vector()
            {
                cells.reloaded.push((phi, next));
                cells.hoisted.push(phi);
                rises.insert(phi);
            }
        }
        for value in self.forest.insts(func, cycle.id) {
            let inst = &func[value];
            has_stored |= is_store(func, value);
            if !inst.args.iter().all(|arg| cycle.is_invariant(func, *arg) || rises.contains(arg)) {
                continue;
            }
            let is_hoisted = match inst.op {
                // Until the test has passed, a pointer that was loaded before a store may be stale after it.
                Op::Load(_) => is_read_only(value) && (!has_stored || cycle.is_invariant(func, inst.args[0])),
                op => op != Op::Phi && func.is_speculatable(value),
            };
            if is_hoisted {
                rises.insert(value);
                cells.hoisted.push(value);
            }
        }
        let mut seen = FxHashSet::default();
        for &store in accesses.iter().filter(|&&access| is_store(func, access)) {
            let (address, ty) = (func[store].args[1], moved(func, store));
            if !(cycle.is_invariant(func, address) || rises.contains(&address)) || !seen.insert(address) {
                continue;
            }
            let own: Vec<Value> =
                accesses.iter().copied().filter(|&other| func[other].address() == Some(address)).collect();
            if ty.is_aggregate() || own.iter().any(|&other| moved(func, other) != ty || refused.contains(&other)) {
                continue;
            }
            let certain = own.iter().copied().find(|&other| is_store(func, other) && is_certain(other));
            let is_replaced =
                !ty.is_vector() && !ty.is_ptr() && ty.bits() <= 64 && own.iter().any(|&other| is_certain(other));
            let update = certain.map(Update::Always).or_else(|| self.added_by(func, &own).map(Update::Sometimes));
            let update = update.or(is_replaced.then_some(Update::Replaced));
            cells.totals.extend(update.map(|update| Total { accesses: own, update }));
        }
        cells
    }

    /// The operation, of which zero is the identity, if the accesses do nothing but `*p = *p op x`.
    fn added_by(&self, func: &Function, accesses: &[Value]) -> Option<Op> {
        let uses = self.uses.get_or_init(|| Uses::new(func));
        let (loads, stores) = (accesses.iter().step_by(2), accesses.iter().skip(1).step_by(2));
        let op = |(&load, &store): (&Value, &Value)| {
            let updated = uses.only(load).filter(|&updated| uses.only(updated) == Some(store))?;
            let is_paired = is_store(func, store) && func.block_of(load) == func.block_of(store);
            let op =
                if func[updated].op == Op::Sub && func[updated].args[0] == load { Op::Add } else { func[updated].op };
            (is_paired && matches!(op, Op::Add | Op::Or | Op::Xor) && !func.ty(load).is_vector()).then_some(op)
        };
        let ops: Vec<Op> = loads.zip(stores).map(op).collect::<Option<_>>()?;
        (2 * ops.len() == accesses.len() && ops.iter().all(|&op| op == ops[0])).then(|| ops[0])
    }

    /// The instructions that an iteration sheds, if that is worth a copy of the loop.
    fn gain(&self, func: &Function, cycle: Cycle, cells: &Cells) -> Option<u32> {
        // Those of a total count twice, since each iteration waits for them.
        let kept = || cells.totals.iter().flat_map(|total| &total.accesses);
        let gain = cells.hoisted.iter().chain(kept()).chain(kept()).map(|&value| cost(func, value)).sum::<u32>();
        // The vectorizer can spread an invariant that it loads, and leave the store of a total to the last iteration.
        let frees_vectors = kept().any(|&access| !is_store(func, access))
            || cells.hoisted.iter().any(|&value| matches!(func[value].op, Op::Load(_)) && func.ty(value).is_ptr())
            || has_loaded_bound(func, cycle, cells);
        let (size, is_several) = (self.forest.cost(func, cycle.id), cells.hoisted.len() > 1 || cells.totals.len() > 2);
        let is_worthwhile = match size {
            ..=MAX_COST => frees_vectors || is_several && gain > 1 && gain * LEAST_SHARE >= size,
            _ => gain * LEAST_SHARE_IF_LARGE >= size,
        };
        is_worthwhile.then_some(if frees_vectors { gain.max(size / 2) } else { gain })
    }

    /// The test, and how many iterations it is likely to serve. Otherwise it adds to `refused` what stood in the way.
    fn test(
        &mut self,
        func: &Function,
        cycle: Cycle,
        cells: &Cells,
        accesses: &[Value],
        refused: &mut FxHashSet<Value>,
    ) -> Option<(LoopTest, u64)> {
        let (cx, mut affine, known) = (self.cx, Affine::default(), refused.len());
        let aliases = self.aliases.get(func, cx);
        let mut evolver = Evolver::new(func, cx, cycle.loops, &mut affine, cycle.id, cycle.id);
        evolver.may_end_early = has_loaded_bound(func, cycle, cells);
        let (mut all, mut spans) = (Assumptions::default(), FxHashMap::<Value, Option<Span>>::default());
        let loads = cells.hoisted.iter().filter(|&&value| func[value].address().is_some()).map(std::slice::from_ref);
        for own in loads.chain(cells.totals.iter().map(|total| &total.accesses[..])) {
            let mut assumptions = Assumptions::default();
            let mut keep_apart = |other: Value| {
                let region = |access| Region::of(func, cx, access);
                let depends = |earlier: Value, later: Value| {
                    let regions = region(earlier).zip(region(later));
                    is_store(func, earlier) && regions.is_none_or(|(a, b)| aliases.may_ever_depend(func, cx, a, b))
                };
                if !own.contains(&other) && own.iter().any(|&access| depends(access, other) || depends(other, access)) {
                    for access in [own[0], other] {
                        let address = func[access].address()?;
                        spans.entry(access).or_insert_with(|| evolver.reach(address));
                    }
                    let [own, other] =
                        [own[0], other].map(|access| Some((spans[&access].as_ref()?, size(func, cx, access))));
                    assumptions.keep_apart(own?, other?);
                }
                Some(())
            };
            if accesses.iter().try_for_each(|&other| keep_apart(other)).is_some()
                && assumptions.test(func, cx, 0).is_some()
            {
                all.extend(assumptions);
            } else {
                refused.extend(own);
            }
        }
        if refused.len() > known {
            return None;
        }
        let trips = evolver.last_iteration(cycle.id).and_then(|count| count.value.as_constant());
        all.keep_in_range(if all.is_empty() { Vec::new() } else { evolver.take_assumed()? });
        all.may_be_poison = true;
        for &(phi, load) in &cells.reloaded {
            let [first, next] = [phi, load].map(|value| Polynomial::from(Term { value, extension: None }));
            all.equate(first - &next, 0);
        }
        let trips = trips.map_or(LIKELY_TRIPS, |last| (last as u64).min(u32::MAX.into()) + 1);
        Some((all.test_before(func, cx, cycle.loops, cycle.id, 0)?, trips))
    }
}

fn has_loaded_bound(func: &Function, cycle: Cycle, cells: &Cells) -> bool {
    let Some((condition, _)) = edit::branch_of(func, cycle.latch) else { return false };
    let mut affine = Affine::default();
    func[condition].args.iter().any(|&side| {
        cells.hoisted.contains(&side)
            || affine.of(func, side).terms.iter().any(|(term, _)| cells.hoisted.contains(&term.value))
    })
}

/// Moves totals to stack slots, which scalar replacement turns into values.
fn keep_in_slots(func: &mut Function, cx: &Context, header: Block, latch: Block, totals: &[Total]) {
    let entering = func[header].preds.iter().copied().find(|&pred| pred != latch);
    let exit = func[latch].succs.iter().copied().find(|&succ| succ != header);
    let (Some(entering), Some(exit), false) = (entering, exit, totals.is_empty()) else { return };
    let (before, mut after) = (func.split_edge(entering, header), func.split_edge(latch, exit));
    for Total { accesses, update } in totals {
        let Some(model) = accesses.iter().copied().find(|&access| is_store(func, access)) else { continue };
        let (mut store, ty) = (func[model].clone(), moved(func, model));
        let common = |all, &other: &Value| cx.metadata.common(all, func[other].metadata);
        store.metadata = edit::without_scopes(cx, accesses.iter().fold(store.metadata, common));
        store.op = if let Update::Always(certain) = *update {
            func[certain].op
        } else {
            Op::Store(Access::plain(Align::BYTE))
        };
        let (address, entry, size) = (store.args[1], func.entry(), func.int(Type::I64, size(func, cx, model).into()));
        let slot =
            func.values.push(Inst { block: entry.into(), ..Inst::new(Op::Alloca(Align::BYTE), Type::PTR, &[size]) });
        func[entry].insts.insert(0, slot);
        let bytewise = accesses.iter().fold(Flags::empty(), |all, &access| all | func[access].flags & Flags::BYTEWISE);
        let mut b = Builder::new(func, before).located(store.location);
        let first = match update {
            Update::Always(_) => b.load_flagged(ty, address, Align::BYTE, bytewise),
            Update::Sometimes(_) => b.int(ty, 0),
            Update::Replaced => {
                let loaded = b.load_flagged(ty, address, Align::BYTE, bytewise);
                b.unary(Op::Freeze, loaded)
            }
        };
        b.store(first, slot, Align::BYTE);
        b.block = after;
        let mut last = b.load(ty, slot, Align::BYTE);
        if !matches!(update, Update::Always(_)) {
            last = b.unary(Op::Freeze, last);
            let [old, new] = [first, last].map(|value| b.bitcast(value, Type::int(ty.bits())));
            let is_same = b.icmp(IntPredicate::Eq, old, new);
            let (rest, storing) = (b.func.split_edge(after, exit), b.func.add_block());
            b.func.remove_terminator(after);
            b.branch(is_same, rest, storing);
            (b.block, after) = (storing, rest);
            b.jump(rest);
        }
        if let Update::Sometimes(op) = *update {
            let old = b.load(ty, address, Align::BYTE);
            last = b.binary(op, old, last);
        }
        store.args[0] = last;
        b.insert(store);
        for &access in accesses {
            if let (Update::Sometimes(_), true) = (update, is_store(func, access)) {
                let updated = func[access].args[0];
                func[updated].flags = Flags::empty();
            }
            let inst = &mut func[access];
            let last = inst.args.len() - 1;
            (inst.args[last], inst.metadata) = (slot, Default::default());
        }
    }
}
