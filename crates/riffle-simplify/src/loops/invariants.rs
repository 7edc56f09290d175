//! Moves what a loop computes or loads again and again to its preheader, and keeps a memory location that only it
//! updates in a register. Inner loops go first, so an invariant climbs as far as it can.

use std::cell::OnceCell;

use riffle_ir::analysis::alias::Region;
use riffle_ir::analysis::{LoopId, Uses};
use riffle_ir::{Align, Block, Builder, Context, Flags, Function, Inst, MemoryEffects, Op, Type, Value};

use super::Forest;
use crate::edit::{self, ends_in, is_pad};
use crate::memory::LazyAliases;

/// From a larger loop only what runs in every iteration is hoisted, since each hoisted value takes a register.
const MAX_SPECULATING_COST: u32 = 120;
/// How many invariant terms are taken out of one sum.
const MAX_REGROUPINGS: usize = 3;
/// How long a sum of products is followed.
const MAX_PRODUCTS: usize = 32;
/// How many questions about aliasing one loop may ask.
const MAX_QUESTIONS: usize = 4096;

struct Motion<'a> {
    func: &'a mut Function,
    cx: &'a Context,
    forest: &'a Forest,
    aliases: &'a mut LazyAliases,
    uses: &'a OnceCell<Uses>,
    /// The stack slots that stand for promoted locations.
    slots: &'a mut Vec<Value>,
    id: LoopId,
    preheader: Block,
    /// The loop's instructions that read or write memory, and those that write.
    accesses: Vec<Value>,
    writes: Vec<Value>,
    may_stop: bool,
    /// The lowest block that every path to an exit or to the latch passes.
    last_certain: Block,
    questions: usize,
}

/// Returns whether anything moved. The forest stays up to date.
pub fn run(func: &mut Function, cx: &Context, forest: &mut Forest) -> bool {
    let (mut aliases, uses, mut slots, mut changed) = (LazyAliases::default(), OnceCell::new(), Vec::new(), false);
    let mut exit_stores = Vec::new();
    for id in forest.loops.ids() {
        let (Some(preheader), Some(latch)) = (forest.preheader(func, id), forest.loops.latch(id)) else { continue };
        let effects = || {
            forest
                .insts(func, id)
                .filter(|&value| !func[value].op.is_pure() || func[value].flags.contains(Flags::STRICT))
        };
        let is_slot = |value: Value| func[value].address().is_some_and(|address| slots.contains(&address));
        let accesses: Vec<Value> =
            effects().filter(|&value| !func.memory_effects(cx, value).is_empty() && !is_slot(value)).collect();
        let may_stop = effects().any(|value| func.may_stop(cx, value));
        let mut motion = Motion {
            writes: accesses.iter().copied().filter(|&value| func.writes_memory(cx, value)).collect(),
            may_stop,
            last_certain: forest
                .loops
                .exits(func, id)
                .fold(latch, |common, (from, _)| forest.dominators.common(common, from)),
            accesses,
            func,
            cx,
            forest,
            aliases: &mut aliases,
            uses: &uses,
            slots: &mut slots,
            id,
            preheader,
            questions: 0,
        };
        changed |= motion.hoist_all(latch);
        if forest.loops[id].is_innermost {
            motion.promote_all(&mut exit_stores);
        }
    }
    if !slots.is_empty() {
        store_on_exits(func, exit_stores);
        crate::scalars::run(func, cx);
        if let Some(renewed) = Forest::as_it_is(func) {
            *forest = renewed;
        }
    }
    changed || !slots.is_empty()
}

/// An edge out of a loop, the slot of a promoted location, and a store to that location.
type ExitStore = ((Block, Block), Value, Inst);

fn store_on_exits(func: &mut Function, mut stores: Vec<ExitStore>) {
    stores.sort_by_key(|&(edge, ..)| edge);
    for group in stores.chunk_by(|a, b| a.0 == b.0) {
        let landing = func.split_edge(group[0].0.0, group[0].0.1);
        for (_, slot, store) in group {
            let mut b = Builder::new(func, landing).located(store.location);
            let last = b.load(b.ty(store.args[0]), *slot, Align::BYTE);
            b.insert(Inst { args: [last, store.args[1]][..].into(), ..store.clone() });
        }
    }
}

impl Motion<'_> {
    fn is_invariant(&self, value: Value) -> bool {
        self.forest.loops.is_invariant(self.func, self.id, value)
    }

    fn hoist_all(&mut self, latch: Block) -> bool {
        let (forest, id, mut changed) = (self.forest, self.id, false);
        let speculates = forest.cost(self.func, self.id) <= MAX_SPECULATING_COST;
        for &block in forest.loops[id].blocks.iter().filter(|&&block| forest.loops.innermost(block) == Some(id)) {
            let is_preheader =
                matches!(self.func[block].succs[..], [next] if forest.loops.depth(next) > forest.loops[id].depth);
            if !speculates && !forest.dominators.dominates(block, latch) && !is_preheader {
                continue;
            }
            let is_header = block == forest.loops[self.id].header;
            let mut is_certain = is_header
                || !self.may_stop
                    && forest.loops[self.id].is_innermost
                    && forest.dominators.dominates(block, self.last_certain);
            // The alias analysis, if it is made now, must see the whole block.
            let mut insts = self.func[block].insts.clone();
            insts.retain(|&value| {
                is_certain &= !self.may_stop || !self.func.may_stop(self.cx, value);
                let moves = self.func[value].args.iter().all(|&arg| self.is_invariant(arg))
                    && self.can_hoist(value, is_certain);
                if moves {
                    Builder::new(self.func, self.preheader).place(value);
                }
                changed |= moves || (0..MAX_REGROUPINGS).take_while(|_| self.regroup(value).is_some()).count() > 0;
                changed |= !moves && self.seed_products(value).is_some();
                !moves
            });
            self.func[block].insts = insts;
        }
        changed
    }

    fn can_hoist(&mut self, value: Value, is_certain: bool) -> bool {
        let inst = &self.func[value];
        match inst.op {
            Op::Load(_) if inst.is_plain_access() && !self.slots.contains(&inst.args[0]) => {
                let is_safe = is_certain || edit::is_readable(self.func, self.cx, inst.args[0], inst.ty);
                let moves = is_safe && !self.is_touched(value, MemoryEffects::WRITE, |_| false);
                if moves && !is_certain {
                    edit::keep_only_types(self.func, self.cx, value);
                    self.func[value].op = Op::Load(riffle_ir::Access::plain(Align::BYTE));
                }
                moves
            }
            Op::Call(_) | Op::Foreign(_) => {
                is_certain && inst.ty != Type::VOID && self.func.memory_effects(self.cx, value).is_empty()
            }
            op => self.func.is_speculatable(value) || is_certain && op.is_pure() && !inst.flags.contains(Flags::STRICT),
        }
    }

    /// Whether anything in the loop that is not `excused` may touch what `access` does.
    fn is_touched(&mut self, access: Value, effects: MemoryEffects, excused: impl Fn(Value) -> bool) -> bool {
        let (func, cx) = (&*self.func, self.cx);
        let region = if self.forest.loops[self.id].is_innermost && func.scopes_span_loops {
            Region::of(func, cx, access)
        } else {
            edit::unscoped_region(func, cx, access)
        };
        let others = if effects == MemoryEffects::WRITE { &self.writes } else { &self.accesses };
        others.iter().filter(|&&other| !excused(other)).any(|&other| {
            self.questions += 1;
            self.questions > MAX_QUESTIONS
                || region.is_none_or(|region| self.aliases.may_touch(func, cx, other, effects, region))
        })
    }

    /// Brings the invariant operands of two operations together:
    /// `(x + a) + b` is `x + (a + b)`, and `p[x + a]` is `(p + a)[x]`.
    fn regroup(&mut self, value: Value) -> Option<()> {
        let outer = &self.func[value];
        let (op, location) = (outer.op, outer.location);
        let split = |this: &Self, value: Value| match this.func[value].args[..] {
            [a, b] if this.is_invariant(a) != this.is_invariant(b) => {
                Some(if this.is_invariant(a) { (b, a) } else { (a, b) })
            }
            _ => None,
        };
        let (inner, second) = split(self, value)?;
        let (variant, first) = split(self, inner)?;
        let flags = outer.flags & self.func[inner].flags;
        let is_single =
            self.func[inner].op == op && self.uses.get_or_init(|| Uses::new(self.func)).only(inner).is_some();
        let is_index = matches!(op, Op::PtrAdd(_))
            && second == outer.args[0]
            && self.func.ty(inner) == Type::I64
            && outer.ty == Type::PTR;
        let (hoisted, kept) = match op {
            _ if is_index && self.func[inner].op == Op::Add && self.func.bits(first).is_none() => {
                ([second, first], Flags::empty())
            }
            _ if is_index && self.func.matches(inner, Op::Sub) == Some([variant, first]) => {
                let zero = self.func.int(Type::I64, 0);
                (
                    [second, Builder::new(self.func, self.preheader).located(location).binary(Op::Sub, zero, first)],
                    Flags::empty(),
                )
            }
            // A narrow index needs its `nsw` to be widened.
            Op::Add
                if is_single
                    && (outer.ty == Type::I64 || !flags.contains(Flags::NSW) || flags.contains(Flags::NUW)) =>
            {
                ([first, second], flags & Flags::NUW)
            }
            Op::And | Op::Or | Op::Xor | Op::Mul if is_single && !(op == Op::Mul && flags.contains(Flags::NSW)) => {
                ([first, second], Flags::empty())
            }
            Op::FAdd | Op::FMul if is_single && flags.contains(Flags::REASSOC | Flags::NSZ) => {
                ([first, second], flags - Flags::NINF - Flags::NNAN)
            }
            _ => return None,
        };
        let joined = Builder::new(self.func, self.preheader).located(location).binary(op, hoisted[0], hoisted[1]);
        self.func[joined].flags = kept;
        let args = if matches!(op, Op::PtrAdd(_)) { [joined, variant] } else { [variant, joined] };
        (self.func[value].args, self.func[value].flags) = (args[..].into(), kept);
        Some(())
    }

    /// Starts a sum of products from the invariant that ends it, so that each product is a multiply and add.
    fn seed_products(&mut self, sum: Value) -> Option<()> {
        let func = &mut *self.func;
        let [mut link, seed] = func.matches(sum, Op::Add)?;
        let is_seed = self.forest.loops.is_invariant(func, self.id, seed);
        let uses = (is_seed && matches!(func[link].op, Op::Add | Op::Sub))
            .then(|| self.uses.get_or_init(|| Uses::new(func)))?;
        // An index needs the flags that this would drop.
        uses.of(sum).iter().all(|&user| !matches!(func[user].op, Op::Ext(_) | Op::PtrAdd(_))).then_some(())?;
        let is_own = |value: Value| uses.only(value).is_some() && func[value].block == func[sum].block;
        let is_product = |value: Value| func[value].op == Op::Mul && is_own(value);
        let mut chain = vec![sum];
        while matches!(func[link].op, Op::Add | Op::Sub)
            && is_own(link)
            && is_product(func[link].args[1])
            && chain.len() < MAX_PRODUCTS
        {
            chain.push(link);
            link = func[link].args[0];
        }
        (chain.len() > 1 && is_product(link)).then_some(())?;
        let (mut total, mut term) = (seed, (Op::Add, link));
        for value in chain.into_iter().rev() {
            let inst = &mut func[value];
            let next = (inst.op, inst.args[1]);
            (inst.op, inst.flags, inst.args) = (term.0, Flags::empty(), [total, term.1][..].into());
            (total, term) = (value, next);
        }
        Some(())
    }

    /// Moves each location that is stored in every iteration, and touched by no other address, to a stack slot.
    fn promote_all(&mut self, exit_stores: &mut Vec<ExitStore>) {
        let mut exits: Vec<(Block, Block)> = self.forest.loops.exits(self.func, self.id).collect();
        let can_split = |&(from, to): &(Block, Block)| {
            !is_pad(self.func, to) && ends_in(self.func, from, |op| matches!(op, Op::Branch | Op::Switch))
        };
        if self.may_stop || !exits.iter().all(can_split) {
            return;
        }
        exits.sort_unstable();
        exits.dedup();
        for store in self.writes.clone() {
            let inst = self.func[store].clone();
            let (Op::Store(access), &[stored, address]) = (inst.op, &inst.args[..]) else { continue };
            let is_certain =
                self.func.block_of(store).is_some_and(|home| self.forest.dominators.dominates(home, self.last_certain));
            if !is_certain
                || !self.is_invariant(address)
                || self.slots.contains(&address)
                || self.questions > MAX_QUESTIONS
            {
                continue;
            }
            let (func, ty) = (&*self.func, self.func.ty(stored));
            let is_same = |&other: &Value| {
                let own = &func[other];
                own.is_plain_access()
                    && own.address() == Some(address)
                    && (own.ty == ty || own.ty == Type::VOID && func.ty(own.args[0]) == ty)
            };
            let group: Vec<Value> = self.accesses.iter().copied().filter(is_same).collect();
            self.questions += self.accesses.len() / 16;
            if !group.contains(&store)
                || ty.is_aggregate()
                || self.is_touched(store, MemoryEffects::all(), |other| group.contains(&other))
            {
                continue;
            }
            let metadata = edit::without_scopes(self.cx, inst.metadata);
            let (entry, size) = (self.func.entry(), self.func.int(Type::I64, ty.bytes().into()));
            let slot = self
                .func
                .values
                .push(Inst { block: entry.into(), ..Inst::new(Op::Alloca(access.align), Type::PTR, &[size]) });
            self.func[entry].insts.insert(0, slot);
            self.slots.push(slot);
            let mut b = Builder::new(self.func, self.preheader).located(inst.location);
            let first = b.load(ty, address, access.align);
            b.store(first, slot, Align::BYTE);
            for &member in &group {
                let last = self.func[member].args.len() - 1;
                self.func[member].args[last] = slot;
            }
            self.accesses.retain(|other| !group.contains(other));
            // An outer loop must still see that the location is written.
            let reminder = Builder::new(self.func, self.preheader).insert(Inst {
                metadata,
                args: [first, address][..].into(),
                ..inst.clone()
            });
            exit_stores.extend(exits.iter().map(|&edge| (edge, slot, self.func[reminder].clone())));
        }
    }
}
