//! The bounded search for a few permutes that make one register from up to four.
//!
//! The search runs backwards. Choosing the last instruction turns the goal into a goal for each of
//! its operands, in which the bytes that it does not read do not matter; a goal that some source
//! already meets is free. The bound grows by one instruction at a time, and the last level looks
//! its candidates up in the catalogue's index. Only instructions that move the goal's lanes whole
//! are tried, so one byte stands for each lane. Deeper searches are remembered.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::Price;
use super::permute::{CATALOGUE, CLEARED, Entries, Entry, Motion, Permute};
use super::prices::{COPY, DISPLACED, PERMUTE, SHIFT};

/// The most instructions in a sequence. A table look-up with its mask takes as many.
pub const MAX_STEPS: usize = 3;
/// The most registers that [`MAX_STEPS`] instructions can read.
pub const MAX_SOURCES: usize = MAX_STEPS + 1;
/// The number of the source that is all zeros.
pub const ZEROS: u8 = MAX_SOURCES as u8;
/// The number of the first step's result.
pub const FIRST_STEP: u8 = ZEROS + 1;
/// The answers that a thread remembers before it starts again.
const MAX_REMEMBERED: usize = 1 << 12;

/// The bytes wanted in a register, each as `16 * source + byte`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Goal {
    bytes: [u8; 16],
    /// The positions that matter.
    defined: u16,
    /// The positions whose byte lies elsewhere in its source.
    moved: u16,
    sources: u8,
}

impl Goal {
    /// Asks for `byte` at position `at`. Fails if another is wanted there.
    pub fn want(&mut self, at: u8, byte: u8) -> Option<()> {
        // A zero is in place wherever it is.
        let byte = if byte / 16 == ZEROS { ZEROS * 16 + at } else { byte };
        if self.defined & 1 << at != 0 {
            return if self.bytes[usize::from(at)] == byte { Some(()) } else { None };
        }
        self.bytes[usize::from(at)] = byte;
        self.defined |= 1 << at;
        self.moved |= u16::from(byte % 16 != at) << at;
        self.sources |= 1 << (byte / 16);
        Some(())
    }

    fn wanted(&self, positions: u16) -> impl Iterator<Item = (u8, u8)> + '_ {
        ones(u128::from(self.defined & positions)).map(|at| (at, self.bytes[usize::from(at)]))
    }

    fn merged(mut self, other: &Goal) -> Option<Goal> {
        other.wanted(!0).try_for_each(|(at, byte)| self.want(at, byte))?;
        Some(self)
    }

    /// The source that already meets the goal.
    fn met_by(&self) -> Option<u8> {
        (self.moved == 0 && self.sources.is_power_of_two()).then(|| self.sources.trailing_zeros() as u8)
    }

    fn least_price(&self) -> Price {
        let merges = (self.sources & !(1 << ZEROS)).count_ones().saturating_sub(1);
        PERMUTE * merges.max(u32::from(self.defined != 0 && self.met_by().is_none()))
    }

    /// The goals for the operands of `entry`, if it can be the last step.
    fn before(&self, entry: &Entry) -> Option<[Goal; 2]> {
        let mut operands = [Goal::default(); 2];
        for (at, byte) in self.wanted(!0) {
            match entry.bytes[usize::from(at)] {
                CLEARED if byte / 16 == ZEROS => {}
                CLEARED => return None,
                read => operands[usize::from(read / 16)].want(read % 16, byte)?,
            }
        }
        Some(operands)
    }
}

fn ones(mut bits: u128) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        if bits == 0 {
            return None;
        }
        let lowest = bits.trailing_zeros() as u8;
        bits &= bits - 1;
        Some(lowest)
    })
}

/// Permutes with their operands, which are sources, [`ZEROS`], or steps from [`FIRST_STEP`] on.
#[derive(Clone, Copy)]
pub struct Sequence {
    pub steps: [Option<(Permute, [u8; 2])>; MAX_STEPS],
    pub result: u8,
    pub price: Price,
    /// Whether the result is in the register of a source.
    in_source: bool,
}

impl Sequence {
    fn source(source: u8, price: Price) -> Sequence {
        Sequence { steps: [None; MAX_STEPS], result: source, price, in_source: true }
    }

    fn len(&self) -> u8 {
        self.steps.iter().flatten().count() as u8
    }

    fn push(&mut self, permute: Permute, operands: [u8; 2]) -> Option<()> {
        let len = self.len();
        *self.steps.get_mut(usize::from(len))? = Some((permute, operands));
        self.result = FIRST_STEP + len;
        Some(())
    }

    /// These steps, those of `y` (or none, if both operands are this result), and then `permute`.
    fn then(mut self, y: Option<Sequence>, permute: Permute, price: Price) -> Option<Sequence> {
        let (x, len) = (self.result, self.len());
        let moved = |operand: u8| if operand < FIRST_STEP { operand } else { operand + len };
        for (step, operands) in y.iter().flat_map(|y| y.steps).flatten() {
            self.push(step, operands.map(moved))?;
        }
        self.push(permute, [x, y.map_or(x, |y| moved(y.result))])?;
        self.price += price + y.map_or(0, |y| y.price);
        Some(self)
    }
}

/// Which sources an instruction may overwrite without a copy, one bit each.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Spare {
    /// On the way to another value.
    pub any: u8,
    /// To hold this value.
    pub here: u8,
    /// The source whose register this value should end up in.
    pub home: u8,
}

impl Spare {
    fn without(self, sources: u8) -> Spare {
        Spare { any: self.any & !sources, here: self.here & !sources, ..self }
    }

    /// For a value whose register does not become the result's.
    fn inner(self) -> Spare {
        Spare { any: self.any, here: self.any, home: 0 }
    }
}

/// A question for [`search`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Problem {
    /// The first byte of each lane.
    pub goal: Goal,
    /// The bytes in a lane.
    pub grain: u8,
    pub spare: Spare,
    /// The price of a register of zeros.
    pub zeros: Price,
    /// The price to beat.
    pub bound: Price,
}

/// The cheapest sequence whose price is under the bound.
pub fn search(problem: Problem) -> Option<Sequence> {
    thread_local! {
        static REMEMBERED: RefCell<FxHashMap<Problem, Option<Sequence>>> = RefCell::default();
    }
    let Problem { goal, grain, spare, zeros, bound } = problem;
    let useless = if goal.sources & 1 << ZEROS == 0 { CATALOGUE.clearing } else { 0 };
    let search = Search { entries: CATALOGUE.by_grain[grain.ilog2() as usize] & !useless, grain, zeros };
    let within = |steps: usize| search.solve(&goal, spare, bound.min(PERMUTE * (steps as Price + 1)));
    let single = within(1);
    if single.is_some() || bound <= 2 * PERMUTE {
        return single;
    }
    REMEMBERED.with_borrow_mut(|remembered| {
        if remembered.len() == MAX_REMEMBERED {
            remembered.clear();
        }
        // The last level is slow with many lanes, unless many sources leave it little choice.
        let affordable = goal.defined.count_ones() <= 4 || goal.least_price() == MAX_STEPS as Price * PERMUTE;
        *remembered
            .entry(problem)
            .or_insert_with(|| within(2).or_else(|| if affordable { within(MAX_STEPS) } else { None }))
    })
}

struct Search {
    entries: Entries,
    grain: u8,
    zeros: Price,
}

/// The best sequence so far for one goal.
struct Best {
    sequence: Option<Sequence>,
    bound: Price,
}

impl Best {
    fn offer(&mut self, sequence: Option<Sequence>) {
        if let Some(better) = sequence.filter(|sequence| sequence.price < self.bound) {
            *self = Best { sequence, bound: better.price };
        }
    }

    fn is_last_level(&self) -> bool {
        self.bound <= 2 * PERMUTE
    }
}

impl Search {
    fn solve(&self, goal: &Goal, spare: Spare, bound: Price) -> Option<Sequence> {
        if let Some(source) = goal.met_by() {
            let price = if source == ZEROS { self.zeros } else { 0 };
            return (price < bound).then(|| Sequence::source(source, price));
        }
        let (least, mut best) = (goal.least_price(), Best { sequence: None, bound });
        if least >= bound {
            return None;
        }
        let mut entries = self.entries;
        if best.is_last_level() {
            for (at, byte) in goal.wanted(!0).filter(|(_, byte)| byte / 16 != ZEROS) {
                entries &= CATALOGUE.moving[usize::from(at)][usize::from(byte % 16)];
            }
        }
        for index in ones(entries) {
            let entry = &CATALOGUE.entries[usize::from(index)];
            if let Some(operands) = goal.before(entry) {
                let permute = if goal.defined < 1 << 8 { entry.for_low_half } else { entry.permute };
                self.end_with(permute, &operands, spare, &mut best);
            }
            if best.bound <= least {
                return best.sequence;
            }
        }
        for lane in [8, 4, 2, 1].into_iter().take_while(|&lane| lane >= self.grain) {
            for to in 0..16 / lane {
                self.end_with_insert(goal, lane, to, spare, &mut best);
            }
        }
        best.sequence
    }

    /// Offers the sequences that end with `permute`, on two values or on one value twice.
    fn end_with(&self, permute: Permute, [x, y]: &[Goal; 2], spare: Spare, best: &mut Best) {
        if x.defined != 0 && y.defined != 0 {
            best.offer(self.sequence(permute, x, Some(y), spare, best.bound));
        }
        if let Some(both) = x.merged(y).filter(|both| both.defined != 0) {
            best.offer(self.sequence(permute, &both, None, spare, best.bound));
        }
    }

    fn sequence(&self, permute: Permute, x: &Goal, y: Option<&Goal>, spare: Spare, bound: Price) -> Option<Sequence> {
        let mut price = if permute.is_shift() { SHIFT } else { PERMUTE };
        let bare_x = x.met_by().map_or(0, |source| 1 << source);
        if permute.overwrites() {
            // A result that is built anywhere but in its own register is likely to be copied there.
            price += if bare_x & !spare.any != 0 { COPY } else { DISPLACED * Price::from(bare_x & !spare.here != 0) };
        }
        // Only an insert follows a longer sequence. That loses little, and is what keeps three levels quick.
        let most = if matches!(permute.motion, Motion::Insert { .. }) { Price::MAX } else { 2 * PERMUTE };
        let for_x = if permute.overwrites() { spare } else { spare.inner() };
        let bound_x = bound.checked_sub(price + y.map_or(0, Goal::least_price))?.min(most);
        let mut first = self.solve(x, for_x.without(y.map_or(0, |y| y.sources)), bound_x)?;
        // Nor can it be there while that register is still to be read.
        first.in_source &= permute.overwrites() && bare_x & !spare.any == 0;
        if permute.overwrites() && !first.in_source && bare_x == 0 && y.is_some_and(|y| y.sources & spare.home != 0) {
            price += COPY;
        }
        let second = match y {
            Some(y) => {
                Some(self.solve(y, spare.inner().without(bare_x), bound.checked_sub(price + first.price)?.min(most))?)
            }
            None => None,
        };
        first.then(second, permute, price)
    }

    /// Offers the sequences that end by inserting lane `to`, from a source or from the same register.
    fn end_with_insert(&self, goal: &Goal, lane: u8, to: u8, spare: Spare, best: &mut Best) -> Option<()> {
        let positions = (((1u32 << lane) - 1) << (to * lane)) as u16;
        if best.is_last_level() && goal.moved & !positions != 0 {
            return None;
        }
        let (at, byte) = goal.wanted(positions).next()?;
        let from = byte % 16 / lane;
        let mut operands = [Goal::default(); 2];
        for (at, byte) in goal.wanted(positions) {
            operands[1].want(from * lane + at % lane, byte)?;
        }
        operands[1].met_by()?;
        goal.wanted(!positions).try_for_each(|(at, byte)| operands[0].want(at, byte))?;
        let insert = |from| Permute { motion: Motion::Insert { to, from }, lane, size: 16 };
        if operands[0].defined == 0 {
            return None;
        } else if from == to {
            best.offer(self.sequence(insert(from), &operands[0], Some(&operands[1]), spare, best.bound));
        } else {
            self.end_with(insert(from), &operands, spare, best);
        }
        // A lane that is wanted twice can be copied from its other place.
        let (twin, _) = operands[0].wanted(!0).find(|&(other, same)| same == byte && other % lane == at % lane)?;
        goal.wanted(positions).try_for_each(|(at, byte)| operands[0].want(twin / lane * lane + at % lane, byte))?;
        best.offer(self.sequence(insert(twin / lane), &operands[0], None, spare, best.bound));
        Some(())
    }
}
