//! Loads do some of a shuffle's work for nothing, when its sources are in memory.
//!
//! A load may start at any byte, fill one half of a register, or repeat what it reads. So a goal that reads within 32
//! bytes gets a window of its own, and so does each half that reads within 16. No window reaches outside the original load.

use std::ops::Range;

use super::goal::Goal;
use super::graph::Node;
use super::permute::{HALF, Permute, WHOLE};
use super::search::{Best, Search};
use super::{Action, Byte, Work};

/// The fewest bytes that a plain load puts in a vector register.
const LEAST_LOAD: usize = 4;

/// The address of each byte that is read at these positions, with its position.
fn addresses(goal: &Goal, positions: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
    let reads = goal.map.reads().filter(move |(at, ..)| positions.contains(at));
    reads.map(|(at, source, offset)| (at, WHOLE * source + offset))
}

/// The smallest window of at least `least` bytes on the first `limit` that has all that these positions read.
fn window(goal: &Goal, positions: Range<usize>, least: usize, limit: usize) -> Option<Range<usize>> {
    let reads = || addresses(goal, positions.clone());
    let (first, end) = (reads().map(|read| read.1).min()?, reads().map(|read| read.1).max()? + 1);
    // Where starting earlier leaves every byte in place, it does.
    let lead = reads().next()?.0 - positions.start;
    let is_run = lead <= first && reads().all(|(at, address)| address + lead == first + at - positions.start);
    let start = if is_run { first - lead } else { first };
    let size = (end - start).next_power_of_two().max(least);
    let start = start.min(limit.checked_sub(size)?);
    (size <= positions.len() && end <= limit).then_some(start..start + size)
}

impl Search<'_> {
    pub(super) fn may_reload(&self, goal: &Goal) -> bool {
        let are_loaded = goal.sources.iter().all(|source| source.0 < self.graph.zeros);
        self.in_memory.is_some() && are_loaded && (goal.moved != 0 || goal.sources.len() > 1)
    }

    /// Returns whether the loads leave so little to do that no other way is worth a try.
    pub(super) fn reload(&mut self, goal: &Goal, best: &mut Best) -> bool {
        let Some(limit) = self.in_memory else { return false };
        let mut is_settled = false;
        if let Some(bytes) = window(goal, 0..WHOLE, 1, limit).filter(|bytes| bytes.len() <= HALF) {
            // Each byte is taken from the copy that is nearest to where it is wanted.
            let (start, size) = (bytes.start, bytes.len());
            let work = Work::LoadRepeated { offset: start as u32, size: size as u8 };
            let repeated = self.graph.step(Action { work, is_wide: goal.is_wide() }, &[]);
            if goal.is_wide() || size < HALF {
                self.offer_over(goal, best, true, |at, address| Byte::of(repeated, at - at % size + address - start));
            }
            is_settled = goal.is_wide();
        } else if let [Some(low), Some(high)] = [0..HALF, HALF..WHOLE].map(|half| window(goal, half, HALF, limit)) {
            let halves = [&low, &high].map(|bytes| self.load(bytes));
            let joined = self.permute(Permute::InsertHalf, halves, goal);
            self.offer_over(goal, best, true, |at, address| {
                Byte::of(joined, if at < HALF { address - low.start } else { HALF + address - high.start })
            });
            is_settled = true;
        }
        if let Some(bytes) = window(goal, 0..WHOLE, LEAST_LOAD, limit) {
            let loaded = self.load(&bytes);
            self.offer_over(goal, best, !is_settled, |_, address| Byte::of(loaded, address - bytes.start));
            is_settled |= bytes.len() <= HALF;
        }
        is_settled && !best.nodes.is_empty()
    }

    fn load(&mut self, bytes: &Range<usize>) -> Node {
        if bytes.len() == WHOLE && bytes.start.is_multiple_of(WHOLE) {
            return bytes.start / WHOLE;
        }
        let work = Work::Load { offset: bytes.start as u32, size: bytes.len() as u8 };
        self.graph.step(Action { work, is_wide: bytes.len() > HALF }, &[])
    }

    /// Offers the goal as a permute of what was loaded, in one instruction unless it `may_search`. `byte` finds each
    /// position's byte there by its address.
    fn offer_over(&mut self, goal: &Goal, best: &mut Best, may_search: bool, byte: impl Fn(usize, usize) -> Byte) {
        let moved = goal.map.placed(|at, source, offset| byte(at, WHOLE * source + offset));
        if moved != goal.map {
            self.offer_one(
                best,
                |this| if may_search { Some(this.solve(&moved)) } else { this.direct(&Goal::new(&moved)) },
            );
        }
    }
}
