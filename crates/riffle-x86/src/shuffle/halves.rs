//! The ways to cross between the halves of a register: before all other work, or after it.
//!
//! Either leaves goals whose bytes stay within their halves. Each takes several goals at once, since they often share
//! the crossing, or the rest.
//!
//! ```text
//! a0 a2 a4 a6 | b0 b2 b4 b6     first:  x = a0 a1 a2 a3 | b0 b1 b2 b3   y = a4 a5 a6 a7 | b4 b5 b6 b7   vshufps x, y
//!                               last:   vshufps a, b = a0 a2 b0 b2 | a4 a6 b4 b6                        vpermq
//! ```

use smallvec::SmallVec;

use super::graph::{Node, Nodes};
use super::permute::{HALF, WHOLE};
use super::search::Search;
use super::{Byte, ByteMap, Price};
use crate::isa::Class;

type Maps = SmallVec<[ByteMap; 2]>;

/// A node, and the offset of one of its halves.
type Half = (Node, usize);

/// Which of the halves that a goal's low half reads shares a register with which that its high half reads.
#[derive(Clone, Copy, PartialEq)]
pub enum Pairing {
    /// The first with the first, and so on, so that one immediate may serve both.
    InOrder,
    /// Those that are in the right half stay in their registers.
    InPlace,
}

/// The half of its sources that a run of bytes reads, if it is only one. A run that reads nothing is at home.
fn side(bytes: &[Byte], home: usize) -> Option<usize> {
    let mut sides = bytes.iter().filter_map(|byte| byte.origin()).map(|(_, offset)| offset & HALF);
    let first = sides.next().unwrap_or(home);
    sides.all(|side| side == first).then_some(first)
}

fn matters(bytes: &[Byte]) -> bool {
    bytes.iter().any(|&byte| byte != Byte::ANY)
}

/// Whether one run of bytes can stand for both.
fn agree(a: &[Byte], b: &[Byte]) -> bool {
    a.iter().zip(b).all(|(&a, &b)| a == b || a == Byte::ANY || b == Byte::ANY)
}

impl Search<'_> {
    /// Brings the halves that the goals read to the side where they are wanted, unless that leaves no hope of `to_beat`.
    pub(super) fn halves_first(&mut self, goals: &[ByteMap], pairing: Pairing, to_beat: Price) -> Option<Nodes> {
        let lined_up: Maps = goals.iter().map(|goal| self.line_up(goal, pairing)).collect();
        if to_beat < Price::MAX {
            let sources: SmallVec<[_; 2]> = lined_up.iter().map(ByteMap::sources).collect();
            let steps: Price = sources.iter().map(|own| own.len().max(2).ilog2()).sum();
            let pairs: Nodes = sources.into_iter().flatten().collect();
            if self.graph.price(&pairs) + steps * self.graph.prices.class(Class::Blend, true) >= to_beat {
                return None;
            }
        }
        Some(self.solve_all(&lined_up))
    }

    fn line_up(&mut self, goal: &ByteMap, pairing: Pairing) -> ByteMap {
        let mut read = [SmallVec::<[Half; 8]>::new(), SmallVec::new()];
        for (at, source, offset) in goal.reads() {
            let stays = pairing == Pairing::InPlace && (at ^ offset) < HALF;
            if !stays && !read[at / HALF].contains(&(source, offset & HALF)) {
                read[at / HALF].push((source, offset & HALF));
            }
        }
        if pairing == Pairing::InPlace {
            read.iter_mut().for_each(|halves| halves.sort_unstable());
        }
        let pair = |index: usize| {
            let byte =
                |at: usize| read[at / HALF].get(index).map(|&(source, start)| Byte::of(source, start + at % HALF));
            self.solve(&ByteMap::from_fn(|at| byte(at).unwrap_or(Byte::ANY)))
        };
        let pairs: Nodes = (0..read[0].len().max(read[1].len())).map(pair).collect();
        goal.placed(|at, source, offset| {
            let index = read[at / HALF].iter().position(|&half| half == (source, offset & HALF));
            Byte::of(index.map_or(source, |index| pairs[index]), (at & HALF) + offset % HALF)
        })
    }

    /// Makes each half of each goal on the side where its bytes lie, beside one that is made in the same way.
    pub(super) fn halves_last(&mut self, goals: &[ByteMap]) -> Option<Nodes> {
        let (mut made, mut places) = (Maps::new(), SmallVec::<[(usize, usize); 16]>::new());
        let halves = || goals.iter().flat_map(|goal| [0, HALF].map(|home| (&goal.0[home..home + HALF], home)));
        for (bytes, home) in halves() {
            let side = side(bytes, home)?;
            let mirrored: [Byte; HALF] = std::array::from_fn(|at| {
                bytes[at].origin().map_or(bytes[at], |(source, offset)| Byte::of(source, offset ^ HALF))
            });
            let suits = |map: &ByteMap| {
                let (own, other) = (&map.0[side..][..HALF], &map.0[side ^ HALF..][..HALF]);
                own == bytes || !matters(own) && (other == mirrored || goals.len() == 1)
            };
            let index = made.iter().position(suits).unwrap_or(made.len());
            if matters(bytes) {
                made.resize(made.len().max(index + 1), ByteMap::ANY);
                made[index].0[side..][..HALF].copy_from_slice(bytes);
            }
            places.push((index, side));
        }
        let made = self.solve_all(&made);
        let finish = |(goal, places): (&ByteMap, &[(usize, usize)])| {
            let byte = |at: usize| Byte::of(made[places[at / HALF].0], places[at / HALF].1 + at % HALF);
            self.exchange(&ByteMap::from_fn(|at| if goal.0[at] == Byte::ANY { Byte::ANY } else { byte(at) }))
        };
        goals.iter().zip(places.chunks(2)).map(finish).collect()
    }

    /// Makes each lane on the side where its bytes lie, and then permutes those lanes: the widest that allow it.
    pub(super) fn lanes_last(&mut self, goals: &[ByteMap]) -> Option<Nodes> {
        [8, 4, 2].into_iter().find_map(|size| self.lanes_of_size_last(goals, size))
    }

    fn lanes_of_size_last(&mut self, goals: &[ByteMap], size: usize) -> Option<Nodes> {
        let (mut made, mut places) = (Maps::new(), SmallVec::<[[usize; WHOLE]; 2]>::new());
        for goal in goals {
            let (mut map, mut place) = (ByteMap::ANY, [0; WHOLE]);
            for (start, bytes) in (0..).step_by(size).zip(goal.0.chunks(size)).filter(|(_, bytes)| matters(bytes)) {
                let side = side(bytes, start & HALF)?;
                // Only a broadcast moves lanes of less than a dword.
                let room = if size >= 4 { side..side + HALF } else { side..size };
                let slot = room.step_by(size).find(|&slot| agree(&map.0[slot..slot + size], bytes))?;
                for (at, &byte) in bytes.iter().enumerate().filter(|&(_, &byte)| byte != Byte::ANY) {
                    (map.0[slot + at], place[start + at]) = (byte, slot + at);
                }
            }
            made.push(map);
            places.push(place);
        }
        let made = self.solve_all(&made);
        let finish = |((goal, place), node): ((&ByteMap, [usize; WHOLE]), Node)| {
            self.exchange(&ByteMap::from_fn(|at| {
                if goal.0[at] == Byte::ANY { Byte::ANY } else { Byte::of(node, place[at]) }
            }))
        };
        goals.iter().zip(places).zip(made).map(finish).collect()
    }

    fn exchange(&mut self, map: &ByteMap) -> Option<Node> {
        self.direct(&super::goal::Goal::new(map))
    }
}
