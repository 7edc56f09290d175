//! Finds the one instruction that makes a goal from its sources.
//!
//! Each instruction's immediate is read off the goal, as if it were the right one. Its meaning then says whether it is.

use super::goal::Goal;
use super::graph::Node;
use super::permute::{CLEARED, HALF, Permute, WHOLE};
use super::search::Search;
use super::{Action, Byte, Work};

impl Search<'_> {
    pub(super) fn direct(&mut self, goal: &Goal) -> Option<Node> {
        match goal.sources[..] {
            [] => return Some(self.graph.zeros),
            [(source, _)] if goal.moved | goal.zeros == 0 => return Some(source),
            [_] | [_, _] => {}
            _ => return None,
        }
        let (mut found, mut with_zeros) = (None, None);
        candidates(goal, &mut |permute| {
            let Some(operands) = self.operands(permute, goal) else { return false };
            // A register of zeros may cost more than the constant of a later candidate.
            let needs_zeros = operands.contains(&self.graph.zeros);
            if needs_zeros { &mut with_zeros } else { &mut found }.get_or_insert((permute, operands));
            !needs_zeros
        });
        let nodes = [with_zeros, found].map(|way| way.map(|(permute, operands)| self.permute(permute, operands, goal)));
        match nodes {
            [Some(_), Some(_)] => nodes.into_iter().flatten().min_by_key(|&node| self.graph.price(&[node])),
            [first, second] => first.or(second),
        }
    }

    pub(super) fn permute(&mut self, permute: Permute, operands: [Node; 2], goal: &Goal) -> Node {
        let action = Action { work: Work::Permute(permute), is_wide: goal.is_wide() || permute.is_always_wide() };
        self.graph.step(action, &operands[..1 + usize::from(permute.is_binary())])
    }

    /// The operands with which `permute` makes the goal.
    fn operands(&self, permute: Permute, goal: &Goal) -> Option<[Node; 2]> {
        let (mut operands, mut wanted) = ([None; 2], goal.read | goal.zeros);
        while wanted != 0 {
            let at = wanted.trailing_zeros();
            wanted &= wanted - 1;
            let (read, node) = match (permute.byte(at as u8).map(usize::from), goal.map.0[at as usize].origin()) {
                (None, None) => continue,
                (Some(read), None) => (read, self.graph.zeros),
                (Some(read), Some((source, offset))) if read % WHOLE == offset => (read, source),
                _ => return None,
            };
            if *operands[read / WHOLE].get_or_insert(node) != node {
                return None;
            }
        }
        let [x, y] = operands;
        Some([x.or(y)?, y.or(x)?])
    }
}

/// Offers the instructions that may make the goal, the cheapest first, until one is accepted.
fn candidates(goal: &Goal, accepts: &mut impl FnMut(Permute) -> bool) -> bool {
    if goal.moved == 0 {
        in_place(goal, accepts)
    } else if goal.crossing == 0 {
        within_halves(goal, accepts)
    } else {
        across_halves(goal, accepts)
    }
}

fn in_place(goal: &Goal, accepts: &mut impl FnMut(Permute) -> bool) -> bool {
    let first = goal.sources[0].1;
    if let [_, (_, second)] = goal.sources[..] {
        return goal.zeros == 0 && accepts(Permute::blend(first, second));
    }
    let blend = Permute::blend(first, goal.zeros);
    [16, 8].into_iter().any(|bytes| accepts(Permute::Low { bytes }))
        || matches!(blend, Permute::Blend { .. }) && accepts(blend)
        || accepts(Permute::Keep { mask: first | first.rotate_left(HALF as u32) & !goal.zeros })
}

/// The immediate that orders four lanes of `size` bytes from `start` on. A lane that does not matter stays in place.
fn order(goal: &Goal, start: usize, size: usize) -> u8 {
    (0..4).fold(0, |order, lane| {
        let at = start + lane * size;
        let read = goal.first_in(at, size).or_else(|| if size < 8 { goal.first_in(at + HALF, size) } else { None });
        order | (read.map_or(lane, |(_, offset)| offset / size % 4) << (2 * lane)) as u8
    })
}

fn within_halves(goal: &Goal, accepts: &mut impl FnMut(Permute) -> bool) -> bool {
    use Permute::*;
    let Some((at, _, offset)) = goal.first() else { return false };
    let (is_unary, is_plain) = (goal.sources.len() == 1, goal.sources.len() == 1 && goal.zeros == 0);
    let (left, bytes) = (offset < at, offset.abs_diff(at) as u8);
    let shift = |lane: u8| Shift { lane, left, bytes };
    let is_shifted = is_unary && bytes > 0 && goal.moved == goal.read;
    let high = offset % HALF >= 8;
    let qwords = || {
        (0..4).fold(0, |bits, lane| bits | goal.first_in(8 * lane, 8).map_or(0, |(_, offset)| (offset / 8 % 2) << lane))
    };
    let inserts =
        |to: u8| goal.first_in(4 * usize::from(to), 4).map(|(_, offset)| InsertDword { to, from: offset as u8 / 4 });
    is_plain && goal.grain >= 4 && accepts(Dwords { order: order(goal, 0, 4) })
        || is_shifted && [8, 4, 2, 16].into_iter().any(|lane| bytes < lane && accepts(shift(lane)))
        || [8, 4, 2, 1].into_iter().any(|lane| usize::from(lane) <= goal.grain && accepts(Unpack { lane, high }))
        || goal.grain >= 4 && accepts(DwordPairs { order: order(goal, 0, 4) })
        || goal.grain >= 8 && accepts(QwordPair { high: qwords() as u8 })
        || bytes > 0 && accepts(Align { start: ((offset + HALF - at % HALF) % HALF) as u8 })
        || is_plain
            && goal.grain >= 2
            && [false, true]
                .into_iter()
                .any(|high| accepts(Words { high, order: order(goal, 8 * usize::from(high), 2) }))
        || !is_unary && goal.grain >= 4 && !goal.is_wide() && (0..4).filter_map(inserts).any(&mut *accepts)
        || is_unary && !goal.is_wide() && spreads(goal, accepts)
        || is_unary && accepts(bytes_of(goal))
}

/// Offers the broadcasts and extensions, which read the first bytes of a register.
fn spreads(goal: &Goal, accepts: &mut impl FnMut(Permute) -> bool) -> bool {
    const EXTENSIONS: [(u8, u8); 6] = [(4, 8), (2, 4), (2, 8), (1, 2), (1, 4), (1, 8)];
    let fits = |lane: u8| usize::from(lane) <= goal.grain;
    goal.zeros == 0 && [8, 4, 2, 1].into_iter().any(|lane| fits(lane) && accepts(Permute::Broadcast { lane }))
        || EXTENSIONS.into_iter().any(|(from, to)| fits(from) && accepts(Permute::Extend { from, to }))
}

/// A byte that does not matter follows the other half, so that more constants are equal.
fn bytes_of(goal: &Goal) -> Permute {
    let index = |at: usize| {
        let byte = if goal.map.0[at] == Byte::ANY { goal.map.0[at ^ HALF] } else { goal.map.0[at] };
        byte.origin().map_or(CLEARED, |(_, offset)| (offset % HALF) as u8)
    };
    Permute::Bytes { indices: std::array::from_fn(index) }
}

fn across_halves(goal: &Goal, accepts: &mut impl FnMut(Permute) -> bool) -> bool {
    use Permute::*;
    let (is_unary, is_plain) = (goal.sources.len() == 1, goal.sources.len() == 1 && goal.zeros == 0);
    let half = |half: usize| {
        let (source, offset) = goal.first_in(HALF * half, HALF)?;
        Some(2 * u8::from(source != goal.sources[0].0) + (offset / HALF) as u8)
    };
    let dword = |lane: usize| goal.first_in(4 * lane, 4).map_or(lane, |(_, offset)| offset / 4) as u8;
    goal.grain == 8
        && (accepts(ExtractHalf)
            || goal.zeros == 0 && accepts(InsertHalf)
            || accepts(Halves { picks: [half(0), half(1)] }))
        || is_unary && spreads(goal, accepts)
        || is_plain && goal.grain == 8 && accepts(Qwords { order: order(goal, 0, 8) })
        || is_plain && goal.grain >= 4 && accepts(AnyDwords { indices: std::array::from_fn(dword) })
}
