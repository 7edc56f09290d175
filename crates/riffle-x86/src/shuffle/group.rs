//! Plans together the goals that read the same sources: transposes, and interleaves and de-interleaves of any factor.
//!
//! The halves are crossed first or last, as for one goal. Within halves, an even number of sources goes through stages
//! of `vpunpckl` and `vpunpckh`, which make two results from the same two operands. With any number, one permute of each
//! source may put its bytes in place for all goals, which are then blends.

use riffle_codegen::shuffle::butterfly;
use smallvec::SmallVec;

use super::goal::Goal;
use super::graph::{Node, Nodes};
use super::halves::Pairing;
use super::permute::Permute;
use super::search::{Best, MAX_THOROUGH_SOURCES, Search};
use super::{Byte, ByteMap, Price};

/// More goals than this share too much for separate plans to win, once there is a plan for the group.
const MAX_SEPARATE_GOALS: usize = 7;

impl Search<'_> {
    /// Goals that share no sources are solved apart.
    pub fn solve_all(&mut self, goals: &[ByteMap]) -> Nodes {
        let signatures: SmallVec<[u64; 16]> = goals.iter().map(butterfly::signature).collect();
        let grow = |set: u64| signatures.iter().filter(|&&own| own & set != 0).fold(set, |set, own| set | own);
        let linked = grow(grow(signatures.first().copied().unwrap_or(0)));
        if linked == 0 || grow(linked) != linked || signatures.iter().all(|own| own & linked != 0) {
            return self.solve_linked(goals);
        }
        let side = |index: usize| usize::from(signatures[index] & linked == 0);
        let mut parts = [Vec::new(), Vec::new()];
        goals.iter().enumerate().for_each(|(index, &goal)| parts[side(index)].push(goal));
        let mut made = [self.solve_linked(&parts[0]), self.solve_all(&parts[1])].map(Nodes::into_iter);
        (0..goals.len()).filter_map(|index| made[side(index)].next()).collect()
    }

    fn solve_linked(&mut self, goals: &[ByteMap]) -> Nodes {
        if let [goal] = goals {
            return Nodes::from_slice(&[self.solve(goal)]);
        }
        let (best, mut hard) = (&mut Best::none(), SmallVec::<[Goal; 4]>::new());
        hard.extend(goals.iter().map(Goal::new).filter(|goal| self.direct(goal).is_none()));
        let crosses = hard.iter().any(|goal| goal.crossing != 0);
        if crosses {
            self.offer(best, |this| this.halves_last(goals));
            let to_beat = best.price;
            self.offer(best, |this| this.halves_first(goals, Pairing::InOrder, to_beat));
            if hard.iter().all(|goal| goal.sources.len() <= MAX_THOROUGH_SOURCES) {
                self.offer(best, |this| this.lanes_last(goals));
            }
        } else if !hard.is_empty() {
            self.offer(best, |this| this.unpacks_last(goals));
        }
        // With many sources, only whole dwords cross as cheaply goal by goal.
        let is_promising =
            |goal: &Goal| goal.crossing == 0 || goal.grain >= 4 || goal.sources.len() <= MAX_THOROUGH_SOURCES;
        let least: Price = hard.iter().map(|goal| self.graph.prices.least(goal)).sum();
        let sources: Nodes = goals.iter().flat_map(ByteMap::sources).collect();
        if !hard.is_empty() && hard.iter().all(|goal| goal.crossing == 0 || goal.grain >= 4) {
            self.offer(best, |this| this.permutes_first(goals));
        }
        let to_beat = best.price;
        let may_win = hard.len() <= MAX_SEPARATE_GOALS && hard.iter().all(is_promising);
        if to_beat == Price::MAX || may_win && self.graph.price(&sources) + least < to_beat {
            self.offer(best, |this| this.each_alone(goals, to_beat));
        }
        std::mem::take(&mut best.nodes)
    }

    /// Gives up once the goals so far have taken clearly more than their share of `to_beat`.
    fn each_alone(&mut self, goals: &[ByteMap], to_beat: Price) -> Option<Nodes> {
        let mut nodes = Nodes::new();
        for goal in goals {
            nodes.push(self.solve(goal));
            let allowed = u64::from(to_beat) * (nodes.len() as u64 + 1) / goals.len() as u64;
            if nodes.len() < goals.len() && u64::from(self.graph.price(&nodes)) > allowed {
                return None;
            }
        }
        Some(nodes)
    }

    fn unpacks_last(&mut self, goals: &[ByteMap]) -> Option<Nodes> {
        let order = butterfly::order(goals);
        let (lane, (stage, operands)) = [1, 2, 4, 8].into_iter().find_map(|lane| {
            Some((lane, butterfly::stage(goals, &order, |high, at| Permute::Unpack { lane, high }.byte(at), false, 1)?))
        })?;
        let made = self.solve_all(&operands);
        let unpack = |(goal, (high, places)): (&ByteMap, (bool, [usize; 2]))| {
            self.permute(Permute::Unpack { lane, high }, places.map(|place| made[place]), &Goal::new(goal))
        };
        Some(goals.iter().zip(stage).map(unpack).collect())
    }

    /// Permutes each source once for all the goals that want its bytes in different places, and then blends.
    fn permutes_first(&mut self, goals: &[ByteMap]) -> Option<Nodes> {
        let mut permuted = Vec::<(Node, ByteMap)>::new();
        let mut uses = SmallVec::<[SmallVec<[(Node, usize); 8]>; 8]>::new();
        for goal in goals {
            let mut share = |source: Node| {
                let own = goal.only(source);
                let merged = |(index, &(other, mut map)): (usize, &(Node, ByteMap))| {
                    let fits = other == source && own.reads().all(|(at, ..)| map.want(at, own.0[at]).is_some());
                    fits.then_some((index, map))
                };
                let (index, map) = permuted.iter().enumerate().find_map(merged).unwrap_or((permuted.len(), own));
                permuted.resize(permuted.len().max(index + 1), (source, map));
                permuted[index].1 = map;
                (source, index)
            };
            uses.push(goal.sources().into_iter().map(&mut share).collect());
        }
        if permuted.len() == uses.iter().map(SmallVec::len).sum::<usize>() {
            return None;
        }
        let without_zeros =
            |map: &ByteMap| ByteMap::from_fn(|at| if map.0[at] == Byte::ZERO { Byte::ANY } else { map.0[at] });
        let made: Nodes = permuted.iter().map(|(_, map)| self.solve(&without_zeros(map))).collect();
        let blend = |(goal, uses): (&ByteMap, SmallVec<[(Node, usize); 8]>)| {
            let node = |source: Node| uses.iter().find(|used| used.0 == source).map_or(source, |used| made[used.1]);
            self.solve(&goal.placed(|at, source, _| Byte::of(node(source), at)))
        };
        Some(goals.iter().zip(uses).map(blend).collect())
    }
}
