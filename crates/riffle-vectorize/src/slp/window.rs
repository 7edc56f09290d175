//! One block while trees are being replaced in it. Instructions keep their positions; new code waits behind the
//! position where it will go, and the block is rebuilt once, at the end.

use cranelift_entity::SecondaryMap;
use riffle_ir::analysis::{LoopId, Loops, Uses};
use riffle_ir::{Block, Builder, Context, Function, Location, Op, Value};
use rustc_hash::FxHashMap;

use super::exits::Exit;
use crate::body::Lanes;

pub(super) type Positions = SecondaryMap<Value, u32>;

/// Two versions of some code, one after the other behind the test that chooses between them.
pub(super) struct Fork {
    pub overlaps: Value,
    pub vector_end: Value,
    pub scalar_end: Value,
}

pub(super) struct Window<'a> {
    pub forks: Vec<Fork>,
    pub exit: Option<Exit>,
    pub func: &'a mut Function,
    pub block: Block,
    /// The header of the loop whose only latch the block is.
    pub header: Option<Block>,
    /// The innermost loop around the block.
    pub around: Option<(&'a Loops, LoopId)>,
    pub insts: Vec<Value>,
    pub uses: &'a Uses,
    /// The size of the target's vector registers.
    pub register_bytes: u32,
    positions: &'a mut Positions,
    /// The positions that touch memory or may stop, ascending, each with the instructions there that do.
    effects: Vec<(usize, Lanes)>,
    added: FxHashMap<usize, Vec<Value>>,
    /// The users that new code has added to old values.
    new_users: FxHashMap<Value, Lanes>,
}

impl<'a> Window<'a> {
    pub fn new(
        func: &'a mut Function,
        block: Block,
        uses: &'a Uses,
        positions: &'a mut Positions,
        register_bytes: u32,
    ) -> Self {
        let insts = func[block].insts.clone();
        (0..).zip(&insts).for_each(|(position, &value)| positions[value] = position);
        Window {
            forks: Vec::new(),
            exit: None,
            func,
            block,
            header: None,
            around: None,
            insts,
            uses,
            register_bytes,
            positions,
            effects: Vec::new(),
            added: FxHashMap::default(),
            new_users: FxHashMap::default(),
        }
    }

    pub fn find_effects(&mut self, cx: &Context) {
        let acts = |value: Value| !self.func.memory_effects(cx, value).is_empty() || self.func.may_stop(cx, value);
        self.effects = (0..)
            .zip(&self.insts)
            .filter(|&(_, &value)| acts(value))
            .map(|(position, &value)| (position, Lanes::from_slice(&[value])))
            .collect();
    }

    pub fn position(&self, value: Value) -> usize {
        self.positions[value] as usize
    }

    /// Whether `value` is one of the block's original instructions, and still there.
    pub fn contains(&self, value: Value) -> bool {
        self.insts.get(self.position(value)) == Some(&value) && !matches!(self.func[value].op, Op::Nop | Op::Forward)
    }

    /// The users that have not been removed.
    pub fn users(&self, value: Value) -> impl Iterator<Item = Value> {
        let all = self.uses.of(value).iter().chain(self.new_users.get(&value).into_iter().flatten()).copied();
        all.filter(|&user| !matches!(self.func[user].op, Op::Nop | Op::Forward))
    }

    /// Whether code put in behind `position` comes before `user`.
    pub fn precedes(&self, position: usize, user: Value) -> bool {
        self.func.block_of(user) != Some(self.block) || self.func[user].op == Op::Phi || self.position(user) > position
    }

    /// The instructions with effects after position `from`, up to where code put in behind `to` would go.
    pub fn effects_between(&self, from: usize, to: usize) -> impl Iterator<Item = Value> {
        let [start, end] = [from, to + 1].map(|bound| self.effects.partition_point(|entry| entry.0 < bound));
        let is_later = move |&(position, value): &(usize, Value)| position > from || value != self.insts[from];
        let all = self.effects[start..end]
            .iter()
            .flat_map(|(position, values)| values.iter().map(|&value| (*position, value)));
        all.filter(is_later).map(|entry| entry.1).filter(|&value| !matches!(self.func[value].op, Op::Nop | Op::Forward))
    }

    /// The same, from the start of the block.
    pub fn effects_up_to(&self, to: usize) -> impl Iterator<Item = Value> {
        let all = self.effects.iter().take_while(move |entry| entry.0 <= to).flat_map(|entry| entry.1.iter().copied());
        all.filter(|&value| !self.func[value].is_gone())
    }

    /// Puts in what `build` makes, behind `position`.
    pub fn insert<T>(&mut self, position: usize, location: Location, build: impl FnOnce(&mut Builder) -> T) -> T {
        let original = std::mem::take(&mut self.func[self.block].insts);
        let result = build(&mut Builder::new(self.func, self.block).located(location));
        let added = std::mem::replace(&mut self.func[self.block].insts, original);
        let slot = self.effects.binary_search_by_key(&position, |entry| entry.0).unwrap_or_else(|slot| {
            self.effects.insert(slot, (position, Lanes::new()));
            slot
        });
        for &value in &added {
            self.positions[value] = position as u32;
            self.func[value].args.iter().for_each(|&arg| self.new_users.entry(arg).or_default().push(value));
            self.effects[slot].1.extend(self.func[value].address().map(|_| value));
        }
        self.added.entry(position).or_default().extend(added);
        result
    }

    /// `new` may be a value of the source, which a later region must not remove from under its new users.
    pub fn replace(&mut self, old: Value, new: Value) {
        let users: Lanes = self.users(old).collect();
        self.new_users.entry(new).or_default().extend(users);
        self.func.replace(old, new);
    }

    pub fn finish(mut self) {
        if self.added.is_empty() {
            return;
        }
        let (func, block) = (self.func, self.block);
        let behind = |position| self.added.get(&position).into_iter().flatten();
        func[block].insts = self
            .insts
            .iter()
            .enumerate()
            .flat_map(|(position, value)| [value].into_iter().chain(behind(position)))
            .copied()
            .collect();
        // From the end, so that every cut is still in this block.
        while let Some((index, _)) = self.forks.iter().enumerate().max_by_key(|(_, fork)| self.positions[fork.overlaps])
        {
            let fork = self.forks.remove(index);
            let [rest, scalar, vector] = [fork.scalar_end, fork.vector_end, fork.overlaps].map(|last| {
                let cut = func[block].insts.iter().rposition(|&value| value == last).map_or(0, |index| index + 1);
                func.split_block(block, cut)
            });
            Builder::new(func, block).branch(fork.overlaps, scalar, vector);
            [vector, scalar].into_iter().for_each(|version| _ = Builder::new(func, version).jump(rest));
        }
    }
}
