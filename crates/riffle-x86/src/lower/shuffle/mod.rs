//! Lowers `shufflevector`, and so interleaved access.
//!
//! The mask is split by destination register, each part becomes a byte map over the operands' registers, and
//! [`crate::shuffle`] plans them together. All the shuffles of one vector in a block make one plan, so the fields of an
//! interleaved group share their loads and permutes. An operand that other shuffles made may be read from behind them,
//! which joins the concatenations in front of an interleaved store.

mod sources;
mod steps;

use riffle_codegen::lower::vector::is_packed;
use riffle_codegen::shuffle::split;
use riffle_ir::{Block, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use self::steps::Steps;
use super::vector::Layout;
use super::{Lower, Lowered, Parts};
use crate::mir::Reg;
use crate::shuffle::{self, ByteMap, Prices, WHOLE};

type Goals = riffle_codegen::shuffle::Goals<WHOLE>;
type Origin = riffle_codegen::shuffle::Origin<WHOLE>;
type Request = riffle_codegen::shuffle::Request<WHOLE>;

/// The most shuffles of one vector that are planned together.
const MAX_SIBLINGS: usize = 16;

/// Shuffles, each with the number of its goals.
type Members = SmallVec<[(Value, usize); 4]>;

#[derive(Default)]
pub struct State {
    /// The block whose shuffles `readers` lists by their first operand, until they are planned.
    block: Option<Block>,
    readers: FxHashMap<Value, SmallVec<[Value; 4]>>,
    /// The parts of the shuffles that were made together with an earlier one.
    made: FxHashMap<Value, Parts>,
    origins: FxHashMap<Reg, Origin>,
}

impl Lower<'_, '_> {
    /// The parts of a shuffle whose lanes have up to 64 bits.
    pub(crate) fn shuffle_parts(&mut self, value: Value) -> Lowered<Parts> {
        let (a, b, mask) = self.func.shuffle(value).ok_or_else(|| self.unsupported())?;
        let (ty, made) = (self.func.ty(value), self.own.shuffles.made.remove(&value));
        if let Some(parts) = made.or_else(|| self.renamed(Layout::of(ty), [a, b], mask)) {
            return Ok(parts);
        }
        let (members, goals) = self.group(value, [a, b]);
        let (mut request, source) = (self.request([a, b], &goals, members.len() as u32), self.func.ty(a));
        let is_in_memory = is_packed(source)
            && self.can_fold_load(a)
            && request.sources.len() == Layout::of(source).parts()
            && request.dies[0];
        let plan = if is_in_memory {
            shuffle::plan(&goals, Some(source.bytes() as usize), self.shuffle_prices())
        } else {
            let plan;
            (plan, request) = self.cheapest_plan(request);
            plan
        };
        let mut steps =
            Steps::new(&plan, &request.sources, is_in_memory.then_some(a), ty.is_float() && ty.lane_bits() >= 32);
        let (location, mut first, mut all) = (self.sink.location, 0, Parts::new());
        for &(member, count) in &members {
            self.trace(member);
            let parts: Parts = (first..first + count).map(|goal| steps.result(self, goal, &goals[goal])).collect();
            all.extend_from_slice(&parts);
            if member != value {
                self.own.shuffles.made.insert(member, parts);
            }
            first += count;
        }
        self.sink.location = location;
        self.note_origins(&plan, &request, &all);
        all.truncate(members[0].1);
        Ok(all)
    }

    /// The registers that hold `goals`, whose bytes name `sources` by position.
    pub(crate) fn permute_bytes(&mut self, sources: &[Reg], goals: &[ByteMap]) -> Parts {
        let request = Request { sources: sources.into(), dies: smallvec![true; sources.len()], goals: goals.into() };
        let (plan, request) = self.cheapest_plan(request);
        let mut steps = Steps::new(&plan, &request.sources, None, false);
        let parts: Parts = goals.iter().enumerate().map(|(index, goal)| steps.result(self, index, goal)).collect();
        self.note_origins(&plan, &request, &parts);
        parts
    }

    fn shuffle_prices(&self) -> &'static Prices {
        Prices::of(self.target.cpu, self.in_loop())
    }

    fn goals_of(&self, shuffle: Value) -> Goals {
        let Some((a, b, mask)) = self.func.shuffle(shuffle) else { return Goals::new() };
        split(self.func, [a, b], mask, Layout::of(self.func.ty(a)).bits, Layout::of(self.func.ty(shuffle)).bits)
    }

    /// `value` and the later shuffles of its block that read the same registers, and all their goals.
    fn group(&mut self, value: Value, [a, b]: [Value; 2]) -> (Members, Goals) {
        let mut goals = self.goals_of(value);
        let mut members: Members = smallvec![(value, goals.len())];
        if self.use_count(a) == 1 || self.func.constant(a).is_some() {
            return (members, goals);
        }
        let parts = Layout::of(self.func.ty(a)).parts();
        for sibling in self.take_later_readers(value, a) {
            let own = self.goals_of(sibling);
            if self.func[sibling].args[1] == b
                || own.iter().flat_map(ByteMap::reads).all(|(_, source, _)| source < parts)
            {
                members.push((sibling, own.len()));
                goals.extend(own);
            }
        }
        (members, goals)
    }

    fn take_later_readers(&mut self, value: Value, vector: Value) -> SmallVec<[Value; 4]> {
        let (func, block) = (self.func, self.func.block_of(value));
        if std::mem::replace(&mut self.own.shuffles.block, block) != block {
            self.own.shuffles.readers.clear();
            // From last to first, so that taking the next few is cheap.
            for &shuffle in block.iter().flat_map(|&block| &func[block].insts).rev() {
                if let Some((a, ..)) = func.shuffle(shuffle)
                    && self.use_count(shuffle) > 0
                    && self.use_count(a) > 1
                {
                    self.own.shuffles.readers.entry(a).or_default().push(shuffle);
                }
            }
        }
        let Some(readers) = self.own.shuffles.readers.get_mut(&vector) else { return SmallVec::new() };
        let Some(place) = readers.iter().rposition(|&reader| reader == value) else { return SmallVec::new() };
        readers.truncate(place);
        readers.drain(place.saturating_sub(MAX_SIBLINGS - 1)..).rev().collect()
    }
}
