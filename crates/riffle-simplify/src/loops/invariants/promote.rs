//! Scalar promotion: keeps a location that only an inner loop updates in a register.
//!
//! ```text
//! for (...) *sum += a[i];    =>    t = *sum; for (...) t += a[i]; *sum = t;
//! ```
//!
//! Its accesses in the loop go to a new stack slot, which is filled in the preheader and written back on every exit.
//! Scalar replacement then turns the slot into values. The stores stay as well if another access may read the location,
//! or may be the last to write it: moving them to the exits would put them after that write, whatever its type.

use riffle_ir::{Align, Block, Builder, Flags, Function, Inst, Op, Type, Value};

use super::{Among, MAX_QUESTIONS, Motion};
use crate::edit::{self, ends_in, is_pad};

/// A location with more accesses in the loop stays in memory.
const MAX_ACCESSES: usize = 256;

/// An edge out of a loop, the slot of a promoted location, and a store to that location.
pub(super) type ExitStore = ((Block, Block), Value, Inst);

pub(super) fn store_on_exits(func: &mut Function, mut stores: Vec<ExitStore>) {
    // Locations are promoted from a loop's last store to its first.
    stores.reverse();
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

/// Puts a copy of an instruction in front of it.
fn duplicate(func: &mut Function, value: Value) -> Value {
    let copy = func.values.push(func[value].clone());
    if let Some(block) = func.block_of(value)
        && let Some(position) = func[block].insts.iter().position(|&own| own == value)
    {
        func[block].insts.insert(position, copy);
    }
    copy
}

impl Motion<'_> {
    /// Moves each location that is stored in every iteration, and written through no other address, to a stack slot.
    pub(super) fn promote_all(&mut self, exit_stores: &mut Vec<ExitStore>) {
        let mut exits: Vec<(Block, Block)> = self.forest.loops.exits(self.func, self.id).collect();
        let can_split = |&(from, to): &(Block, Block)| {
            !is_pad(self.func, to) && ends_in(self.func, from, |op| matches!(op, Op::Branch | Op::Switch))
        };
        if self.may_stop || !exits.iter().all(can_split) {
            return;
        }
        exits.sort_unstable();
        exits.dedup();
        let writes = self.writes.clone();
        for (position, &store) in writes.iter().enumerate().rev() {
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
            if group.len() > MAX_ACCESSES || !group.contains(&store) || ty.is_aggregate() {
                continue;
            }
            let (stores, loads): (Vec<Value>, Vec<Value>) =
                group.iter().partition(|&&member| func[member].ty == Type::VOID);
            let is_shared = self.must_stay(&stores, &group, store, &writes[position..]);
            if is_shared && loads.is_empty() || self.each_kind(&loads).into_iter().any(|load| self.is_fed(load, &group))
            {
                continue;
            }
            let metadata = stores
                .iter()
                .fold(inst.metadata, |all, &other| self.cx.metadata.common(all, self.func[other].metadata));
            let bytewise =
                loads.iter().fold(Flags::empty(), |all, &load| all | self.func[load].flags & Flags::BYTEWISE);
            let metadata = edit::without_scopes(self.cx, metadata);
            let (entry, size) = (self.func.entry(), self.func.int(Type::I64, ty.bytes().into()));
            let slot = self
                .func
                .values
                .push(Inst { block: entry.into(), ..Inst::new(Op::Alloca(access.align), Type::PTR, &[size]) });
            self.func[entry].insts.insert(0, slot);
            self.slots.push(slot);
            let mut b = Builder::new(self.func, self.preheader).located(inst.location);
            let first = b.load(ty, address, access.align);
            b.func[first].flags = bytewise;
            b.store(first, slot, Align::BYTE);
            for &member in &group {
                let is_kept = is_shared && self.func.ty(member) == Type::VOID;
                let moved = if is_kept { duplicate(self.func, member) } else { member };
                let last = self.func[moved].args.len() - 1;
                self.func[moved].args[last] = slot;
                self.accesses.retain(|&other| other != moved);
                self.writes.retain(|&other| other != moved);
            }
            if is_shared {
                continue;
            }
            // An outer loop must still see that the location is written.
            let reminder = Builder::new(self.func, self.preheader).insert(Inst {
                metadata,
                args: [first, address][..].into(),
                ..inst.clone()
            });
            exit_stores.extend(exits.iter().map(|&edge| (edge, slot, self.func[reminder].clone())));
        }
    }

    /// One access for each kind of metadata, which is all that tells apart those of one location.
    fn each_kind(&self, accesses: &[Value]) -> Vec<Value> {
        let mut kinds = accesses.to_vec();
        kinds.dedup_by_key(|access| self.func[*access].metadata);
        kinds
    }

    /// Whether an access outside their `group` keeps `stores` in the loop. One of them, `certain`, runs in every
    /// iteration, so only the writes `from_there` on can be the last.
    fn must_stay(&mut self, stores: &[Value], group: &[Value], certain: Value, from_there: &[Value]) -> bool {
        let (cx, forest, home) = (self.cx, self.forest, self.func.block_of(certain));
        let may_be_last = |func: &Function, write: Value| match home.zip(func.block_of(write)) {
            Some((home, block)) if home == block => from_there.contains(&write),
            Some((home, block)) => forest.dominators.dominates(home, block),
            None => true,
        };
        self.each_kind(stores).into_iter().any(|store| {
            self.any_depends(store, Among::Accesses, group, |aliases, func, other, region| {
                aliases.may_be_read_by(func, cx, region, other)
                    || aliases.may_be_overwritten_by(func, cx, region, other) && may_be_last(func, other)
            })
        })
    }
}
