//! The code that some seeds stand on, copied into a body. If its plan wins, all of it moves down to the last seed.
//!
//! The region takes in every operation that feeds the seeds and that nothing outside needs before that point, and
//! every load that no store on the way can change. Whatever else it reads is an input. In the body all loads come
//! before all stores; where that reorders two accesses that only may overlap, the region needs a test at run time.

use std::collections::BinaryHeap;

use riffle_ir::analysis::affine::Terms;
use riffle_ir::analysis::alias::{self, Aliases};
use riffle_ir::analysis::evolution::Span;
use riffle_ir::analysis::polynomial::Polynomial;
use riffle_ir::versions::{Assumptions, Test};
use riffle_ir::{Context, Flags, Op, Sign, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::seeds::Seed;
use super::window::Window;
use crate::body::{Body, Lanes};

/// The most instructions in a region, and the most with effects that one access may move past.
const MAX_REGION: usize = 2048;
const MAX_PASSED: usize = 512;
/// Fewer loads from an earlier block are as well moved into their lanes.
const MIN_EARLIER_LOADS: usize = 4;
/// The search for a region ends after this many distances. What their test costs is weighed with the plan.
const MAX_DISTANCES: usize = 64;

pub(super) struct Region {
    pub body: Body,
    /// The position that the code moves to.
    pub anchor: usize,
    /// Its instructions, last first; those that go away; and those among them that the outside reads.
    pub members: Vec<Value>,
    pub removed: Vec<Value>,
    pub outputs: Vec<Value>,
    /// The body's stores, in runs, in the order in which they must be made.
    pub runs: Vec<Lanes>,
    /// For each base of the body, the function's pointer.
    pub bases: FxHashMap<Value, Value>,
    /// The input that stands for the phis of a `Seed::Phis`.
    pub phis: Option<Value>,
    /// The inputs that the loop around the block does not change.
    pub invariants: Lanes,
    /// How its lanes are extended, if they are narrower than the phis.
    pub phi_extension: Option<Sign>,
    /// What the vector code must test first.
    pub test: Test,
}

/// `None` if the stores cannot all move to the last of them.
pub(super) fn gather(
    window: &Window,
    cx: &Context,
    aliases: &mut Aliases,
    seeds: &[Seed],
    fuel: &mut usize,
) -> Option<Region> {
    let func = &*window.func;
    let roots: Vec<Value> = seeds.iter().flat_map(|seed| seed.roots()).copied().collect();
    if !roots.iter().all(|&root| window.contains(root)) {
        return None;
    }
    let end_of = |roots: &[Value]| roots.iter().map(|&root| window.position(root)).max().unwrap_or(0);
    let mut runs: Vec<&Lanes> =
        seeds.iter().filter_map(|seed| if let Seed::Stores(run) = seed { Some(run) } else { None }).collect();
    runs.sort_by_key(|run| end_of(run));
    let turns = runs.iter().enumerate().flat_map(|(turn, run)| run.iter().map(move |&store| (store, turn))).collect();
    let mut mover = Mover {
        window,
        cx,
        aliases,
        anchor: end_of(&roots),
        turns,
        assumed: Assumptions::default(),
        passed_loads: Vec::new(),
    };
    if !runs.iter().copied().flatten().all(|&store| mover.can_move(store)) {
        return None;
    }
    let phis = seeds
        .iter()
        .find_map(|seed| if let Seed::Phis(phis, _) = seed { Some(&phis[..]) } else { None })
        .unwrap_or_default();
    let (bases, anchor) = (FxHashMap::default(), mover.anchor);
    let (members, removed, outputs, test) = Default::default();
    let mut region = Region {
        body: Body::new(func, false, window.register_bytes),
        anchor,
        members,
        removed,
        outputs,
        runs: Vec::new(),
        bases,
        phis: None,
        invariants: Lanes::new(),
        phi_extension: None,
        test,
    };
    let gone = region.take_in(&mut mover, &roots, phis, fuel)?;
    let is_closed = roots.iter().chain(&mover.passed_loads).all(|value| gone.contains(value));
    if !is_closed || !mover.assumed.is_empty() && (!region.outputs.is_empty() || !phis.is_empty()) {
        return None;
    }
    let earlier = mover.earlier_loads(&region.members);
    region.test = mover.assumed.test(func, cx, 0)?;
    region.copy(window, cx, aliases, phis, &earlier);
    if let Some((loops, id)) = window.around {
        let is_invariant =
            |input: &Value| region.body.sources.get(input).is_some_and(|&source| loops.is_invariant(func, id, source));
        region.invariants = region.body.func.params.iter().copied().filter(is_invariant).collect();
    }
    region.runs = runs.iter().map(|run| run.iter().map(|&store| region.body.import(func, store)).collect()).collect();
    // An input that is one of the region's own values, such as a pointer that it loads, would have to wait for it.
    let mut inputs = region.body.sources.values().chain(region.bases.values());
    inputs.all(|input| !gone.contains(input)).then_some(region)
}

impl Region {
    /// Finds the members, and returns those that go away.
    fn take_in(
        &mut self,
        mover: &mut Mover,
        roots: &[Value],
        phis: &[Value],
        fuel: &mut usize,
    ) -> Option<FxHashSet<Value>> {
        let (window, func) = (mover.window, &*mover.window.func);
        let mut queue: BinaryHeap<usize> = roots.iter().map(|&root| window.position(root)).collect();
        let mut gone: FxHashSet<Value> = FxHashSet::default();
        let mut last = None;
        // Users come later than their operands, so each value's users are settled before it is.
        while let Some(position) = queue.pop()
            && self.members.len() < MAX_REGION
        {
            if last.replace(position) == Some(position) {
                continue;
            }
            *fuel = fuel.checked_sub(1)?;
            let value = window.insts[position];
            let inst = &func[value];
            // What a vector phi carries is extracted after the loop, not in it.
            let is_carried = phis.iter().any(|&phi| func[phi].args.contains(&value)) && roots.contains(&value);
            let is_served = |user: &Value| {
                is_carried
                    && (phis.contains(user) || ![Some(window.block), window.header].contains(&func.block_of(*user)))
            };
            let mut outside = window.users(value).filter(|user| !gone.contains(user) && !is_served(user)).peekable();
            let is_read_outside = outside.peek().is_some();
            let is_needed_sooner = !outside.all(|user| window.precedes(self.anchor, user));
            let joins = match inst.op {
                Op::Store(_) => true,
                Op::Load(_) => inst.is_plain_access() && !inst.ty.is_aggregate() && mover.can_move(value),
                op => op.is_pure() && !inst.ty.is_ptr() && !inst.flags.contains(Flags::STRICT) && !is_needed_sooner,
            };
            if !joins {
                continue;
            }
            self.members.push(value);
            // A load that others read stays as well: that is cheaper than an extract.
            if !(matches!(inst.op, Op::Load(_)) && is_read_outside) {
                gone.insert(value);
                self.removed.push(value);
                self.outputs.extend(is_read_outside.then_some(value));
            }
            let operands = &inst.args[..inst.args.len() - usize::from(inst.address().is_some())];
            queue.extend(operands.iter().filter(|&&arg| window.contains(arg)).map(|&arg| window.position(arg)));
        }
        Some(gone)
    }

    fn copy(&mut self, window: &Window, cx: &Context, aliases: &mut Aliases, phis: &[Value], earlier: &[Value]) {
        let (func, body) = (&*window.func, &mut self.body);
        if let Some(&first) = phis.first() {
            let narrow = super::lanes::narrowest(func, cx, window.block, phis);
            let ty = narrow.map_or(func.ty(first), |(bits, _)| Type::int(bits));
            let vector = *self.phis.insert(body.func.add_input(ty.vector(phis.len() as u32)));
            self.phi_extension = narrow.map(|(_, sign)| sign);
            for (lane, &phi) in (0..).zip(phis) {
                let lane = body.func.int(Type::I64, lane);
                let copy = body.make(Op::ExtractElement, ty, &[vector, lane], Flags::empty());
                let copy = self
                    .phi_extension
                    .map_or(copy, |sign| body.make(Op::Ext(sign), func.ty(phi), &[copy], Flags::empty()));
                body.bind(phi, copy);
            }
        }
        let mut bases: FxHashMap<Terms, (Value, i64)> = FxHashMap::default();
        for &value in earlier.iter().chain(self.members.iter().rev()) {
            let inst = &func[value];
            let Some(pointer) = inst.address().map(|pointer| func.resolve(pointer)) else {
                body.copy(func, value);
                continue;
            };
            let address = aliases.affine.of(func, pointer);
            let (base, origin) =
                *bases.entry(address.terms).or_insert_with(|| (body.func.add_input(Type::PTR), address.constant));
            self.bases.entry(base).or_insert(pointer);
            let stored = matches!(inst.op, Op::Store(_)).then(|| body.import(func, inst.args[0]));
            let operands: Lanes = stored.into_iter().chain([base]).collect();
            let copy = body.access(inst, &operands, address.constant.wrapping_sub(origin));
            body.stores.extend(stored.map(|_| copy));
            body.bind(value, copy);
        }
        for &output in &self.outputs {
            let copy = body.import(func, output);
            body.facts[copy].uses += 1;
        }
    }
}

struct Mover<'a> {
    window: &'a Window<'a>,
    cx: &'a Context,
    aliases: &'a mut Aliases,
    anchor: usize,
    /// For each of the region's stores, when its run is made.
    turns: FxHashMap<Value, usize>,
    assumed: Assumptions,
    /// The loads that a store passes on the strength of a test. They must move too.
    passed_loads: Vec<Value>,
}

impl Mover<'_> {
    /// Whether an access can move down to the anchor, where the region's loads come before its stores.
    fn can_move(&mut self, access: Value) -> bool {
        let (func, cx) = (&*self.window.func, self.cx);
        let Some(region) = alias::Region::of(func, cx, access) else { return false };
        let turn = self.turns.get(&access).copied();
        let mut passed = self.window.effects_between(self.window.position(access), self.anchor).enumerate();
        passed.all(|(count, other)| {
            let is_load = matches!(func[other].op, Op::Load(_)) && func[other].is_plain_access();
            let other_turn = if is_load { None } else { self.turns.get(&other).copied() };
            match turn {
                _ if count == MAX_PASSED => false,
                None if is_load || other_turn.is_some() => true,
                Some(_) if other_turn >= turn => true,
                Some(_) if func.may_stop(cx, other) => false,
                _ if !self.must_follow(region, other) => true,
                None => false,
                Some(_) => (is_load || other_turn.is_some()) && self.keep_apart(region, other),
            }
        })
    }

    /// The loads that members take from the one block before this, and that would read the same at the anchor. The region
    /// makes them again, since it can then load them side by side.
    fn earlier_loads(&mut self, members: &[Value]) -> Vec<Value> {
        let (window, func, cx) = (self.window, &*self.window.func, self.cx);
        let [before] = func[window.block].preds[..] else { return Vec::new() };
        let is_load = |value: Value| matches!(func[value].op, Op::Load(_)) && func[value].is_plain_access();
        let operands = members.iter().flat_map(|&member| &func[member].args).map(|&arg| func.resolve(arg));
        let wanted: FxHashSet<Value> = operands
            .filter(|&arg| {
                is_load(arg)
                    && func.block_of(arg) == Some(before)
                    && !func.ty(arg).is_aggregate()
                    && !func.ty(arg).is_ptr()
            })
            .collect();
        if wanted.len() < MIN_EARLIER_LOADS {
            return Vec::new();
        }
        let quiet =
            func[before].insts.iter().rev().take(MAX_REGION).take_while(|&&value| !func.writes_memory(cx, value));
        let mut loads: Vec<Value> = quiet.copied().filter(|load| wanted.contains(load)).collect();
        let is_harmless = |other: Value| is_load(other) || self.turns.contains_key(&other);
        let others: Vec<Value> =
            window.effects_up_to(self.anchor).filter(|&other| !is_harmless(other)).take(MAX_PASSED).collect();
        loads.retain(|&load| {
            alias::Region::of(func, cx, load).is_some_and(|region| {
                others.len() < MAX_PASSED && others.iter().all(|&other| !self.must_follow(region, other))
            })
        });
        loads.reverse();
        loads
    }

    fn must_follow(&mut self, access: alias::Region, later: Value) -> bool {
        let (func, cx) = (&*self.window.func, self.cx);
        self.aliases.may_be_overwritten_by(func, cx, access, later)
            || access.is_written && self.aliases.may_be_read_by(func, cx, access, later)
    }

    /// Makes it a condition that the two do not overlap, unless they surely do or there are too many conditions.
    fn keep_apart(&mut self, stored: alias::Region, access: Value) -> bool {
        let func = &*self.window.func;
        let Some(other) = alias::Region::of(func, self.cx, access) else { return false };
        let [stored, other] = [stored, other].map(|region| {
            (
                Span::from(Polynomial::from(&self.aliases.affine.of(func, region.pointer))),
                region.size.unwrap_or(0) as i64,
            )
        });
        self.assumed.keep_apart((&stored.0, stored.1), (&other.0, other.1));
        self.passed_loads.extend(matches!(func[access].op, Op::Load(_)).then_some(access));
        stored.0.start.terms != other.0.start.terms && self.assumed.len() <= MAX_DISTANCES
    }
}
