//! Whether the iterations of one loop of a nest can run side by side, and how each value then differs from lane to lane.
//!
//! This is divergence analysis (Karrenberg and Hack, "Whole-function vectorization"). A value is uniform unless it is
//! made from a phi of that loop's header. A branch must be uniform, so that all lanes go one way and the other loops need
//! no masks, or else a `Fork`. The exception is a check that leaves the nest, or picks a slow version of an inner loop:
//! that is shown beforehand to pass in all lanes.

use cranelift_entity::EntitySet;
use riffle_ir::analysis::affine::{Affine, Linear, Term};
use riffle_ir::analysis::evolution::{Evolution, Evolver, Span};
use riffle_ir::analysis::induction::{Cycle, ExitTest};
use riffle_ir::analysis::polynomial::Polynomial;
use riffle_ir::analysis::{Dominators, LoopId, Loops, Uses};
use riffle_ir::versions::Assumptions;
use riffle_ir::{Block, Context, Flags, Function, IntPredicate, Op, Reduction, Sign, Type, Value};
use rustc_hash::FxHashMap;

use super::forks::Fork;
use crate::body::{Lanes, is_packable, is_packable_in_memory};
use crate::plan::Tree;

/// The most blocks, instructions and levels of a nest that is copied.
pub(super) const MAX_BLOCKS: usize = 32;
const MAX_INSTS: usize = 320;
const MAX_LEVELS: u32 = 4;
/// How far the operands of a check are followed.
const MAX_DEPTH: u32 = 12;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) enum Spread {
    /// The same in all lanes.
    Uniform,
    /// Made from counters without a load, so that the first lane can be had as a scalar too.
    Counted,
    Varying,
    /// Made from the outer iteration before, so it is computed lane after lane at the end of a step.
    Serial,
}

/// What a phi hands on from one step to the next.
pub(super) enum Role {
    Induction(Linear),
    /// A total that runs through all the loops. Each lane keeps its own.
    Total(Reduction, Flags),
    Serial,
}

pub(super) struct Access {
    pub inst: Value,
    pub ty: Type,
    pub is_store: bool,
    /// The innermost loop around it.
    pub home: LoopId,
    /// How far its lanes are apart, unless they are scattered.
    pub stride: Option<Polynomial>,
}

pub(super) struct Nest<'a> {
    pub func: &'a Function,
    pub cx: &'a Context,
    /// The outermost loop, and the one whose iterations become lanes: the same, or else the only one inside it.
    pub whole: Cycle<'a>,
    pub lanes: Cycle<'a>,
    /// The test that ends `lanes`.
    pub test: ExitTest,
    /// The blocks that vectors run, in reverse postorder.
    pub blocks: Vec<Block>,
    pub roles: Vec<(Value, Role)>,
    pub accesses: Vec<Access>,
    /// Where a block goes whose check is shown to pass.
    pub settled: FxHashMap<Block, Block>,
    /// What must hold for the strides to be right, and for bounds checks to pass.
    pub assumed: Assumptions,
    /// The first index of each such check, and its length.
    pub first_indices: Vec<[Polynomial; 2]>,
    /// The checks that each step makes before all else, with the outcome that it needs.
    pub step_checks: Vec<(Value, bool)>,
    /// The invariant tests for entering inner loops, which are made once before the nest.
    pub guards: Vec<(Value, bool)>,
    /// The branches on which lanes differ.
    pub forks: Vec<Fork>,
    pub totals: EntitySet<Value>,
    spreads: FxHashMap<Value, Spread>,
    /// The values that the nest computes although they could be had before it.
    invariants: EntitySet<Value>,
    affine: Affine,
}

impl<'a> Nest<'a> {
    pub fn new(
        func: &'a Function,
        cx: &'a Context,
        loops: &'a Loops,
        dominators: &Dominators,
        uses: &Uses,
        whole: LoopId,
        lanes: LoopId,
    ) -> Option<Nest<'a>> {
        let all = &loops[whole].blocks;
        if all.len() > MAX_BLOCKS || all.iter().map(|&block| func[block].insts.len()).sum::<usize>() > MAX_INSTS {
            return None;
        }
        let (lanes, mut affine) = (Cycle::new(func, loops, lanes)?, Affine::default());
        let mut nest = Nest {
            func,
            cx,
            whole: Cycle::new(func, loops, whole)?,
            lanes,
            test: lanes.exit_test(func, cx, &mut affine, lanes.latch)?,
            blocks: Vec::new(),
            roles: Vec::new(),
            accesses: Vec::new(),
            settled: FxHashMap::default(),
            assumed: Assumptions::default(),
            first_indices: Vec::new(),
            step_checks: Vec::new(),
            guards: Vec::new(),
            forks: Vec::new(),
            totals: EntitySet::new(),
            spreads: FxHashMap::default(),
            invariants: EntitySet::new(),
            affine,
        };
        nest.find_blocks(dominators)?;
        nest.find_invariants();
        nest.find_roles(uses)?;
        nest.find_spreads();
        if !nest.insts().all(|value| nest.can_widen(dominators, value) && nest.can_interchange(value)) {
            return None;
        }
        nest.assumed.may_be_poison = true;
        nest.settle_branches()?;
        nest.find_accesses()?;
        nest.forks.iter().all(|fork| fork.can_mask(&nest)).then_some(nest)
    }

    pub fn loops(&self) -> &'a Loops {
        self.whole.loops
    }

    /// Whether the loop over the steps goes outside one that was outside it in the source.
    pub fn is_interchanged(&self) -> bool {
        self.lanes.id != self.whole.id
    }

    /// Whether each step reaches every block.
    pub fn is_unconditional(&self) -> bool {
        let is_latch =
            |block: Block| self.loops().innermost(block).is_some_and(|id| self.loops().latch(id) == Some(block));
        let forks =
            |&block: &Block| self.func[block].succs.len() > 1 && !self.settled.contains_key(&block) && !is_latch(block);
        self.step_checks.is_empty() && !self.blocks.iter().any(forks)
    }

    /// Whether any one lane of a value can be had.
    pub fn has_lanes(&self, mut value: Value) -> bool {
        while self.spread(value) != Spread::Uniform && matches!(self.func[value].op, Op::PtrAdd(_)) {
            value = self.func[value].args[0];
        }
        let is_pointer = |value: Value| self.func.ty(value).is_ptr();
        self.spread(value) != Spread::Counted
            || self.is_stepped(value)
            || !is_pointer(value) && !self.func[value].any_arg(is_pointer)
    }

    /// Whether a phi gets its value from the step, and not along the edges of the copy.
    pub fn is_stepped(&self, phi: Value) -> bool {
        self.func.block_of(phi) == Some(self.lanes.header) && self.roles.iter().any(|role| role.0 == phi)
    }

    pub fn insts(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|&block| self.func[block].insts.iter().copied())
    }

    pub fn spread(&self, value: Value) -> Spread {
        self.spreads.get(&value).copied().unwrap_or(Spread::Uniform)
    }

    /// Whether a value can be computed before the nest.
    pub fn is_invariant(&self, value: Value) -> bool {
        self.whole.is_invariant(self.func, value) || self.invariants.contains(value)
    }

    /// For the values that a loop of the nest sees.
    pub fn evolver<'e>(&self, affine: &'e mut Affine, home: LoopId) -> Evolver<'e>
    where
        'a: 'e,
    {
        Evolver::new(self.func, self.cx, self.loops(), affine, home, self.whole.id)
    }

    pub fn fork(&self, block: Block) -> Option<&Fork> {
        self.forks.iter().find(|fork| fork.block == block)
    }

    /// Whether vectors take this edge.
    pub fn takes(&self, from: Block, to: Block) -> bool {
        self.blocks.contains(&from) && self.settled.get(&from).is_none_or(|&only| only == to)
    }

    /// The operands of a phi that vectors may take, with the blocks that they come from.
    pub fn incoming(&self, phi: Value) -> impl Iterator<Item = (Block, Value)> {
        let block = self.func.block_of(phi).unwrap_or(self.whole.header);
        let edges = self.func[block].preds.iter().copied().zip(self.func[phi].args.iter().copied());
        edges.filter(move |&(pred, _)| self.takes(pred, block))
    }

    /// Whether an edge leaves the nest early, or leads to the copy of a loop that is kept for a test that fails.
    fn is_cold(&self, from: Block, to: Block) -> bool {
        let (func, loops) = (self.func, self.loops());
        if !loops.contains(self.whole.id, to) {
            return from != self.whole.latch;
        }
        let entered = if let [only] = func[to].succs[..] { only } else { to };
        [to, entered].into_iter().filter_map(|block| loops.innermost(block)).any(|id| {
            let branch = func.terminator(loops[id].latches[0]);
            !loops.contains(id, from) && branch.is_some_and(|branch| func[branch].flags.contains(Flags::FALLBACK))
        })
    }

    /// Whether an edge leads straight into a loop further in.
    fn enters_loop(&self, from: Block, to: Block) -> bool {
        let (func, loops) = (self.func, self.loops());
        let entered = if let ([only], [_]) = (&func[to].succs[..], &func[to].preds[..]) { *only } else { to };
        loops.depth(entered) > loops.depth(from)
    }

    fn find_blocks(&mut self, dominators: &Dominators) -> Option<()> {
        let (func, loops, whole, lanes) = (self.func, self.loops(), self.whole, self.lanes);
        for &block in &loops[whole.id].blocks {
            if block != whole.header && !func[block].preds.iter().any(|&pred| self.takes(pred, block)) {
                continue;
            }
            self.blocks.push(block);
            let branch = &func[func.terminator(block)?];
            let is_plain = matches!(branch.op, Op::Jump | Op::Branch) && !branch.flags.intersects(Flags::FINAL_LOOP);
            if !is_plain || loops.depth(block) >= loops[whole.id].depth + MAX_LEVELS || func[block].label.is_some() {
                return None;
            }
            let mut ways = func[block].succs.clone();
            ways.retain(|&mut succ| !self.is_cold(block, succ));
            if self.is_interchanged() && block == lanes.latch {
                // A step does one iteration in each lane.
                ways.retain(|&mut succ| succ != lanes.header);
            } else if block != lanes.latch
                && loops.contains(lanes.id, block)
                && ways.iter().any(|&way| !loops.contains(lanes.id, way))
            {
                return None;
            }
            if let [a, b] = ways[..]
                && whole.is_invariant(func, branch.args[0])
                && self.enters_loop(block, a) != self.enters_loop(block, b)
            {
                ways.retain(|&mut way| self.enters_loop(block, way));
                self.guards.push((branch.args[0], ways[0] == a));
            }
            match ways[..] {
                [] => return None,
                [only] if branch.op == Op::Branch => _ = self.settled.insert(block, only),
                [a, b] if a == b => return None,
                _ => {}
            }
            // An edge that leads back to a block that does not dominate it closes a cycle that is no loop.
            if ways.iter().any(|&way| self.blocks.contains(&way) && !dominators.dominates(way, block)) {
                return None;
            }
        }
        let ends_well = func[whole.latch].succs.iter().any(|&succ| !loops.contains(whole.id, succ))
            && loops.innermost(whole.latch) == Some(whole.id);
        (ends_well && self.blocks.last() == Some(&whole.latch) && self.blocks.contains(&lanes.latch)).then_some(())
    }

    fn find_invariants(&mut self) {
        for value in self.insts().collect::<Vec<_>>() {
            if self.func.is_speculatable(value) && self.func[value].args.iter().all(|&arg| self.is_invariant(arg)) {
                self.invariants.insert(value);
            }
        }
    }

    fn find_roles(&mut self, uses: &Uses) -> Option<()> {
        let (func, mut affine) = (self.func, std::mem::take(&mut self.affine));
        for phi in func.phis(self.whole.header) {
            let is_counter = self.induction(&mut affine, self.whole, phi).is_some();
            if !is_counter && let Some(total) = self.total(uses, phi) {
                self.roles.push((phi, total));
                self.spreads.insert(phi, Spread::Varying);
            }
        }
        for phi in func.phis(self.lanes.header) {
            let (role, spread) = match self.induction(&mut affine, self.lanes, phi) {
                _ if self.totals.contains(phi) => continue,
                Some(step) if step.terms.iter().all(|term| self.is_invariant(term.0.value)) => {
                    (Role::Induction(step), Spread::Counted)
                }
                _ if self.is_interchanged() => return None,
                _ => (Role::Serial, Spread::Serial),
            };
            self.roles.push((phi, role));
            self.spreads.insert(phi, spread);
        }
        self.affine = affine;
        Some(())
    }

    /// The step of a phi that counts.
    pub fn induction(&self, affine: &mut Affine, cycle: Cycle, phi: Value) -> Option<Linear> {
        let ty = self.func.ty(phi);
        if !(ty == Type::PTR || ty.is_int() && !ty.is_vector() && is_packable_in_memory(ty)) {
            return None;
        }
        Some(cycle.induction(self.func, affine, Term { value: phi, extension: None })?.step)
    }

    /// Whether all that is made from a phi are phis, and one associative operation that joins terms to it.
    fn total(&mut self, uses: &Uses, phi: Value) -> Option<Role> {
        let (func, mut chain) = (self.func, Lanes::from_slice(&[phi]));
        let next = func.incoming(phi, self.whole.latch)?;
        let is_run = |value: Value| func.block_of(value).is_some_and(|block| self.blocks.contains(&block));
        let (mut reduction, mut flags, mut done) = (None, Flags::FAST, 0);
        while let Some(&link) = chain.get(done) {
            done += 1;
            for &user in uses.of(link) {
                if link != next && self.whole.is_invariant(func, user) {
                    return None;
                }
                if is_run(user) && !chain.contains(&user) {
                    chain.push(user);
                }
            }
        }
        for &link in &chain[1..] {
            let inst = &func[link];
            if inst.op == Op::Phi {
                if inst.block == self.whole.header.into() || self.incoming(link).any(|(_, arg)| !chain.contains(&arg)) {
                    return None;
                }
                continue;
            }
            let own = Tree::reduction_of(func, link)?;
            if *reduction.get_or_insert(own) != own || inst.args.iter().filter(|arg| chain.contains(arg)).count() != 1 {
                return None;
            }
            flags &= Tree::lasting_flags(inst);
        }
        let role = Role::Total(reduction?, flags);
        chain.contains(&next).then(|| {
            chain.into_iter().for_each(|link| _ = self.totals.insert(link));
            role
        })
    }

    fn find_spreads(&mut self) {
        let func = self.func;
        let insts: Vec<Value> = self.insts().filter(|value| !self.spreads.contains_key(value)).collect();
        let mut forks: Vec<Fork> = self.blocks.iter().filter_map(|&block| Fork::at(self, block)).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            while let Some(at) = forks.iter().position(|fork| self.spread(fork.condition) != Spread::Uniform) {
                let fork = forks.remove(at);
                for phi in func.phis(fork.join) {
                    self.spreads.insert(phi, self.spread(phi).max(Spread::Varying));
                }
                self.forks.push(fork);
            }
            for &value in &insts {
                let spread = match func[value].op {
                    Op::Phi => self.incoming(value).map(|(_, arg)| self.spread(arg)).max(),
                    Op::Load(_) if self.spread(func[value].args[0]) == Spread::Counted => Some(Spread::Varying),
                    _ => func[value].args.iter().map(|&arg| self.spread(arg)).max(),
                };
                if let Some(spread) = spread.filter(|&spread| spread > self.spread(value)) {
                    self.spreads.insert(value, spread);
                    changed = true;
                }
            }
        }
    }

    fn can_widen(&self, dominators: &Dominators, value: Value) -> bool {
        let (func, inst) = (self.func, &self.func[value]);
        let is_lane = |ty: Type| is_packable(ty) && !ty.is_vector() && !ty.is_ptr();
        let is_pure = inst.op.is_pure() && !inst.flags.contains(Flags::STRICT);
        let block = inst.block.unwrap();
        match (self.spread(value), inst.op) {
            // A serial value comes at the end of a step, too late for a total in vectors.
            (Spread::Serial, _) if self.totals.contains(value) => false,
            (_, Op::Jump | Op::Branch | Op::Assume) => true,
            (Spread::Serial, Op::Phi) => block == self.whole.header,
            (Spread::Serial, _) => {
                is_pure
                    && self.loops().innermost(block) == Some(self.whole.id)
                    && dominators.dominates(block, self.whole.latch)
                    && inst.args.iter().all(|&arg| is_lane(func.ty(arg)) || self.spread(arg) != Spread::Varying)
            }
            (Spread::Uniform, op) if !matches!(op, Op::Store(_)) => is_pure || op == Op::Phi || inst.is_plain_access(),
            (_, Op::Load(_) | Op::Store(_)) => {
                let ty = if inst.ty == Type::VOID { func.ty(inst.args[0]) } else { inst.ty };
                inst.is_plain_access() && is_lane(ty) && is_packable_in_memory(ty)
            }
            (spread, Op::Phi) => is_lane(inst.ty) || inst.ty == Type::PTR && spread == Spread::Counted,
            (_, Op::PtrAdd(_)) => inst.ty == Type::PTR,
            // The test of the latch or of a check, for which no vector is made.
            (Spread::Counted, Op::ICmp(_)) if func.ty(inst.args[0]) == Type::PTR => true,
            (_, Op::Math(_) | Op::FRem) => false,
            (_, op) => {
                (is_pure && op.is_lanewise() || op == Op::Bitcast)
                    && is_lane(inst.ty)
                    && inst.args.iter().all(|&arg| is_lane(func.ty(arg)))
            }
        }
    }

    /// What lies outside the loop of the lanes is run again by each step, so it must do the same each time.
    fn can_interchange(&self, value: Value) -> bool {
        let inst = &self.func[value];
        !self.lanes.is_invariant(self.func, value)
            || self.totals.contains(value) && inst.op == Op::Phi
            || self.spread(value) == Spread::Uniform && !matches!(inst.op, Op::Store(_))
    }

    fn settle_branches(&mut self) -> Option<()> {
        let func = self.func;
        for block in self.blocks.clone() {
            let Some([condition]) = func.matches(func.terminator(block)?, Op::Branch) else { continue };
            if block == self.lanes.latch
                || self.guards.iter().any(|guard| {
                    guard.0 == condition && self.settled.get(&block) == Some(&func[block].succs[usize::from(!guard.1)])
                })
            {
                continue;
            }
            if let Some(&target) = self.settled.get(&block) {
                let outcome = func[block].succs[0] == target;
                if self.assume_in_bounds(block, condition, outcome).is_none() {
                    if self.is_interchanged() || !self.is_known_at_top(condition, 0) {
                        return None;
                    }
                    self.step_checks.push((condition, outcome));
                }
            } else if self.spread(condition) != Spread::Uniform && self.fork(block).is_none() {
                return None;
            }
        }
        Some(())
    }

    /// Assumes that a test like `index < length` has this outcome throughout the nest.
    fn assume_in_bounds(&mut self, block: Block, condition: Value, outcome: bool) -> Option<()> {
        let inst = &self.func[condition];
        let (Op::ICmp(predicate), &[a, b]) = (inst.op, &inst.args[..]) else { return None };
        let predicate = if outcome { predicate } else { predicate.inverse() };
        let (index, length, predicate) =
            if self.is_invariant(b) { (a, b, predicate) } else { (b, a, predicate.swapped()) };
        // A counter that goes up by one is tested for reaching the length.
        let reach = match predicate {
            _ if self.func.ty(index) != Type::I64 => return None,
            IntPredicate::Lt(Sign::Unsigned) | IntPredicate::Ne => 0,
            IntPredicate::Le(Sign::Unsigned) => 1,
            _ => return None,
        };
        let mut affine = Affine::default();
        let mut evolver = self.evolver(&mut affine, self.loops().innermost(block)?);
        let (index, length) = (evolver.of(index)?, evolver.of(length)?.invariant()?.offset(reach));
        let (index, unwrapped) = (evolver.span(index)?, evolver.take_assumed()?);
        // An index that starts within its bounds stays there, if it reaches neither.
        self.assumed.keep_in_range(unwrapped);
        self.assumed.avoid(index.clone(), -1, -1);
        self.assumed.avoid(index.clone().plus(&Span::from(length.clone()), -1), 0, 0);
        self.first_indices.push([index.start, length]);
        Some(())
    }

    /// Whether a value can be computed for all lanes before a step does anything else.
    fn is_known_at_top(&self, value: Value, depth: u32) -> bool {
        let inst = &self.func[value];
        let is_counter = inst.op == Op::Phi && inst.block == self.whole.header.into();
        self.is_invariant(value)
            || self.spread(value) == Spread::Counted
                && !inst.ty.is_ptr()
                && (is_counter
                    || depth < MAX_DEPTH
                        && self.func.is_speculatable(value)
                        && inst.args.iter().all(|&arg| self.is_known_at_top(arg, depth + 1)))
    }

    fn find_accesses(&mut self) -> Option<()> {
        let func = self.func;
        for inst in self.insts().collect::<Vec<_>>() {
            let Some(pointer) = func[inst].address() else { continue };
            let is_store = matches!(func[inst].op, Op::Store(_));
            let ty = func.ty(if is_store { func[inst].args[0] } else { inst });
            let home = self.loops().innermost(func.block_of(inst)?)?;
            let stride = self.stride(pointer, home);
            if ty.is_aggregate() || stride.is_none() && !self.has_lanes(pointer) {
                return None;
            }
            self.accesses.push(Access { inst, ty, is_store, home, stride });
        }
        // Of a comparison of pointers only the first lane is computed, which is all that a settled branch asks for.
        let is_served = |value: Value| {
            let needs_lanes = |arg: Value| self.spread(value) == Spread::Serial || !func.ty(arg).is_ptr();
            func[value].op == Op::Branch || func[value].args.iter().all(|&arg| !needs_lanes(arg) || self.has_lanes(arg))
        };
        self.insts().all(is_served).then_some(())
    }

    /// How far a pointer is from that of the next lane. Uniform terms may be anything, such as a row's loaded address.
    fn stride(&mut self, pointer: Value, home: LoopId) -> Option<Polynomial> {
        let (sum, mut affine) = (self.affine.of(self.func, pointer), Affine::default());
        let (mut evolver, mut moving) = (self.evolver(&mut affine, home), Evolution::default());
        for &(term, factor) in sum.terms.iter().filter(|(term, _)| self.spread(term.value) != Spread::Uniform) {
            moving = moving.plus(&evolver.of_polynomial(&term.into())?, factor);
        }
        self.assumed.keep_in_range(evolver.take_assumed()?);
        Some(moving.step(self.lanes.id))
    }
}
