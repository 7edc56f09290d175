//! The search for the instructions that make one register.
//!
//! A goal that no one instruction makes is taken apart in each of a few ways, and the cheapest wins. Some ways choose the
//! last instruction, and leave a goal for each operand. Others choose the first, which gathers the wanted bytes in fewer
//! registers, and leave one permute. Each leaves simpler goals: within halves, or else with fewer sources, or else in
//! wider lanes. Halves can always be lined up and sources merged, so every goal is met.

use rustc_hash::FxHashMap;

use super::goal::Goal;
use super::graph::{Graph, Node, Nodes};
use super::halves::Pairing;
use super::permute::{HALF, Permute, WHOLE};
use super::{Action, Byte, ByteMap, Price, Work};

/// With more sources than this, only the ways that are likely to win are tried.
pub const MAX_THOROUGH_SOURCES: usize = 2;
/// After this many goals have been taken apart, only the way that always applies is tried.
const MAX_EFFORT: usize = 1 << 10;

/// The positions in the odd lanes of 1, 2, 4 and 8 bytes.
const ODD_LANES: [u32; 4] = [0xaaaa_aaaa, 0xcccc_cccc, 0xf0f0_f0f0, 0xff00_ff00];

type Way = fn(&mut Search, &Goal, &mut Best);

/// The ways to take apart a goal whose bytes stay within their halves, and any other. The first always applies, and
/// the likeliest follow.
const WITHIN_HALVES: [Way; 8] = [
    |search, goal, best| search.merge_by_source(goal, best),
    |search, goal, best| search.offer_one(best, |search| search.blend_first(goal)),
    |search, goal, best| search.unpack_last(goal, best),
    |search, goal, best| search.gather_in_any_way(goal, best),
    |search, goal, best| search.offer_one(best, |search| search.pack_last(goal)),
    |search, goal, best| search.offer_one(best, |search| search.align_first(goal)),
    |search, goal, best| search.offer_one(best, |search| search.align_last(goal)),
    |search, goal, best| search.insert_last(goal, best),
];
const ACROSS_HALVES: [Way; 8] = [
    |search, goal, best| search.offer(best, |search| search.halves_first(&[goal.map], Pairing::InOrder, Price::MAX)),
    |search, goal, best| search.offer_one(best, |search| search.blend_first(goal)),
    |search, goal, best| search.offer(best, |search| search.lanes_last(&[goal.map])),
    |search, goal, best| search.offer(best, |search| search.halves_last(&[goal.map])),
    |search, goal, best| search.gather_in_any_way(goal, best),
    |search, goal, best| {
        // One instruction moves any dwords of one source, but narrower lanes would cross once for each source.
        if goal.sources.len() > 1 && goal.grain >= 4 || goal.sources.len() == 2 && goal.grain == 2 {
            search.merge_by_source(goal, best);
        }
    },
    |search, goal, best| {
        let to_beat = best.price;
        if goal.crossing != goal.read && goal.sources.len() <= MAX_THOROUGH_SOURCES {
            search.offer(best, |search| search.halves_first(&[goal.map], Pairing::InPlace, to_beat));
        }
    },
    |search, goal, best| search.offer_one(best, |search| search.clear_last(goal)),
];

pub struct Search<'a> {
    pub graph: Graph<'a>,
    /// How many bytes may be loaded from the address of the first source, if the sources are consecutive in memory.
    pub in_memory: Option<usize>,
    solved: FxHashMap<ByteMap, Node>,
    effort: usize,
}

/// The cheapest candidate so far.
pub struct Best {
    pub nodes: Nodes,
    pub price: Price,
}

impl Best {
    pub fn none() -> Best {
        Best { nodes: Nodes::new(), price: Price::MAX }
    }
}

impl<'a> Search<'a> {
    pub fn new(graph: Graph<'a>, in_memory: Option<usize>) -> Self {
        Search { graph, in_memory, solved: FxHashMap::default(), effort: 0 }
    }

    pub(super) fn offer(&mut self, best: &mut Best, way: impl FnOnce(&mut Self) -> Option<Nodes>) {
        if let Some(nodes) = way(self) {
            let price = self.graph.price(&nodes);
            if price < best.price {
                *best = Best { nodes, price };
            }
        }
    }

    pub(super) fn offer_one(&mut self, best: &mut Best, way: impl FnOnce(&mut Self) -> Option<Node>) {
        self.offer(best, |this| Some(Nodes::from_slice(&[way(this)?])));
    }

    pub fn solve(&mut self, map: &ByteMap) -> Node {
        if let Some(&known) = self.solved.get(map) {
            return known;
        }
        let goal = Goal::new(map);
        let node = match (self.direct(&goal), self.may_reload(&goal)) {
            (Some(node), false) => node,
            (direct, may_reload) => {
                let best = &mut Best::none();
                self.offer_one(best, |_| direct);
                let is_settled = may_reload && self.reload(&goal, best);
                if direct.is_none() && !is_settled {
                    self.take_apart(&goal, best);
                }
                best.nodes[0]
            }
        };
        self.solved.insert(*map, node);
        node
    }

    fn take_apart(&mut self, goal: &Goal, best: &mut Best) {
        self.effort += 1;
        let sources: Nodes = goal.sources.iter().map(|source| source.0).collect();
        let enough = self.graph.price(&sources) + self.graph.prices.least(goal);
        for (turn, way) in if goal.crossing == 0 { &WITHIN_HALVES[..] } else { &ACROSS_HALVES }.iter().enumerate() {
            if turn > 0 && (best.price <= enough || goal.moved == 0 || self.effort > MAX_EFFORT) {
                break;
            }
            way(self, goal, best);
        }
    }

    fn merge_by_source(&mut self, goal: &Goal, best: &mut Best) {
        let first = &goal.sources[..goal.sources.len() / 2];
        self.merge(goal, first.iter().fold(0, |positions, source| positions | source.1), best);
    }

    fn gather_in_any_way(&mut self, goal: &Goal, best: &mut Best) {
        if goal.sources.len() <= MAX_THOROUGH_SOURCES {
            for (size, by_source) in [(8, false), (8, true), (4, false), (4, true)] {
                self.offer_one(best, |this| this.gather_first(goal, size, by_source));
            }
        }
    }

    /// Makes the goal with `permute` as its last instruction.
    fn end_with(&mut self, permute: Permute, goal: &Goal) -> Option<Node> {
        let mut operands = [ByteMap::ANY; 2];
        goal.map.before(|at| permute.byte(at), &mut operands)?;
        if let Permute::Pack { lane } = permute {
            let lane = usize::from(lane);
            for (operand, at) in (0..2).flat_map(|operand| (0..WHOLE).step_by(2 * lane).map(move |at| (operand, at))) {
                let (low, high) = operands[operand].0[at..at + 2 * lane].split_at_mut(lane);
                if low.iter().any(|&byte| byte != Byte::ANY) {
                    high.fill(Byte::ZERO);
                }
            }
        }
        let operands = operands.map(|operand| self.solve(&operand));
        Some(self.permute(permute, operands, goal))
    }

    /// Makes the bytes at `first` and the others apart. They are then blended, or each leaves zeros for the other.
    fn merge(&mut self, goal: &Goal, first: u32, best: &mut Best) {
        let blend = Permute::blend(first, goal.read & !first);
        let is_bytewise = matches!(blend, Permute::Select { .. });
        let stays = |positions: u32| goal.moved & positions == 0;
        if !is_bytewise || stays(first) || stays(!first) || goal.crossing != 0 {
            self.offer_one(best, |this| this.end_with(blend, goal));
        }
        if goal.moved != 0 && (!matches!(blend, Permute::Blend { lane: 4, .. }) || goal.zeros != 0) {
            let operands = [first, !first].map(|positions| self.solve(&goal.part(positions, Byte::ZERO)));
            self.offer_one(best, |this| {
                Some(this.graph.step(Action { work: Work::Or, is_wide: goal.is_wide() }, &operands))
            });
        }
    }

    fn unpack_last(&mut self, goal: &Goal, best: &mut Best) {
        let Some((.., offset)) = goal.first() else { return };
        let likely = offset % HALF >= 8;
        let is_thorough = goal.sources.len() <= MAX_THOROUGH_SOURCES;
        let lanes = [1, 2, 4, 8].into_iter().zip(ODD_LANES).filter(|&(_, odd)| goal.is_divided_by(odd));
        for (lane, _) in lanes.take(if is_thorough { ODD_LANES.len() } else { 1 }) {
            for high in [likely, !likely].into_iter().take(1 + usize::from(is_thorough)) {
                self.offer_one(best, |this| this.end_with(Permute::Unpack { lane, high }, goal));
            }
        }
    }

    /// Masks and shifts run on more pipes than `vpshufb`, and leave every second lane ready to be packed.
    fn pack_last(&mut self, goal: &Goal) -> Option<Node> {
        let (first, _, start) = goal.first()?;
        let (next, _, offset) = goal.map.reads().find(|&(at, _, offset)| offset + first != start + at)?;
        let lane = next - first;
        let skips = matches!(lane, 1 | 2) && (offset >= start + 2 * lane || goal.sources.len() > MAX_THOROUGH_SOURCES);
        if skips && goal.is_divided_by(ODD_LANES[3]) {
            self.end_with(Permute::Pack { lane: lane as u8 }, goal)
        } else {
            None
        }
    }

    /// Where one source ends each half and lies at its own start, or the reverse, only the other needs moving.
    fn align_last(&mut self, goal: &Goal) -> Option<Node> {
        let &[(_, first), (_, second)] = &goal.sources[..] else { return None };
        let [first, second] = [first, second].map(|positions| (positions | positions >> HALF) as u16);
        let border = second.trailing_zeros();
        if border > 0 && first >> border == 0 {
            self.end_with(Permute::Align { start: (16 - border) as u8 }, goal)
        } else {
            None
        }
    }

    fn insert_last(&mut self, goal: &Goal, best: &mut Best) {
        if goal.is_wide() || goal.grain < 4 {
            return;
        }
        for &(_, positions) in &goal.sources {
            let to = positions.trailing_zeros() as usize / 4;
            let is_lone = positions >> (4 * to) < 1 << 4 && goal.sources_in(0xf << (4 * to)) == 1;
            if let Some((_, offset)) = goal.first_in(4 * to, 4).filter(|&(_, offset)| is_lone && offset / 4 != to) {
                self.offer_one(best, |this| {
                    this.end_with(Permute::InsertDword { to: to as u8, from: offset as u8 / 4 }, goal)
                });
            }
        }
    }

    fn clear_last(&mut self, goal: &Goal) -> Option<Node> {
        if goal.zeros == 0 || goal.grain < 4 {
            return None;
        }
        let moved =
            self.solve(&ByteMap::from_fn(|at| if goal.zeros >> at & 1 == 1 { Byte::ANY } else { goal.map.0[at] }));
        Some(self.solve(&goal.map.placed(|at, _, _| Byte::of(moved, at))))
    }

    /// Blends the sources, if no two want the same position, and then permutes one register.
    fn blend_first(&mut self, goal: &Goal) -> Option<Node> {
        if goal.sources.len() == 1 {
            return None;
        }
        let mut blended = ByteMap::ANY;
        goal.map.reads().try_for_each(|(_, source, offset)| blended.want(offset, Byte::of(source, offset)))?;
        let blended = self.solve(&blended);
        Some(self.solve(&goal.map.traced(|_, offset| Byte::of(blended, offset))))
    }

    /// Joins the end of one source to the start of the other, and then permutes one register.
    fn align_first(&mut self, goal: &Goal) -> Option<Node> {
        let &[(a, _), (b, _)] = &goal.sources[..] else { return None };
        let mut used = [0u16; 2];
        goal.map.reads().for_each(|(_, source, offset)| used[usize::from(source == b)] |= 1 << (offset % HALF));
        let (operands, [ending, starting]) =
            if used[0] > used[1] { ([a, b], used) } else { ([b, a], [used[1], used[0]]) };
        let start = ending.trailing_zeros() as usize;
        if starting >> start != 0 {
            return None;
        }
        let joined = self.permute(Permute::Align { start: start as u8 }, operands, goal);
        Some(
            self.solve(
                &goal.map.traced(|_, offset| Byte::of(joined, (offset & HALF) + (offset + HALF - start) % HALF)),
            ),
        )
    }

    /// Gathers in each half the lanes of `size` bytes that it reads, and then permutes within halves. A lane keeps its
    /// place in the half where it can, or `by_source`, the second source's start in the middle, as `vshufps` has them.
    fn gather_first(&mut self, goal: &Goal, size: usize, by_source: bool) -> Option<Node> {
        if by_source && goal.sources.len() == 1 {
            return None;
        }
        let (mut gathered, mut places) = (ByteMap::ANY, [0; WHOLE]);
        for (at, source, offset) in goal.map.reads() {
            let first = Byte::of(source, offset - offset % size);
            let liked = if by_source { 8 * usize::from(source != goal.sources[0].0) } else { offset - offset % size };
            let mut slots = (0..HALF).step_by(size).map(|step| (at & HALF) + (liked + step) % HALF);
            let slot = slots.find(|&slot| gathered.0[slot] == first || gathered.0[slot] == Byte::ANY)?;
            (0..size).for_each(|byte| gathered.0[slot + byte] = Byte::of(source, offset - offset % size + byte));
            places[at] = slot + offset % size;
        }
        let is_simpler = goal.grain < size && goal.crossing != 0;
        let gathered = if is_simpler { self.solve(&gathered) } else { self.direct(&Goal::new(&gathered))? };
        Some(self.solve(&goal.map.placed(|at, _, _| Byte::of(gathered, places[at]))))
    }
}
