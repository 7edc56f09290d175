//! What the search asks about a byte map, worked out in one pass.

use smallvec::SmallVec;

use super::graph::Node;
use super::permute::{HALF, WHOLE};
use super::{Byte, ByteMap};

/// Sets of positions have a bit for each byte.
pub struct Goal {
    pub map: ByteMap,
    /// The nodes read, in the order of their first bytes, each with the positions that it fills.
    pub sources: SmallVec<[(Node, u32); 8]>,
    pub read: u32,
    pub zeros: u32,
    /// The positions whose byte lies elsewhere in its source, and those whose byte lies in the other half.
    pub moved: u32,
    pub crossing: u32,
    /// The widest lanes, of up to 8 bytes, in which every byte keeps its place.
    pub grain: usize,
}

impl Goal {
    pub fn new(map: &ByteMap) -> Goal {
        let read = map.positions(|_, byte| byte < Byte::ZERO);
        let (mut sources, mut rest) = (SmallVec::new(), read);
        while let Some((source, _)) = map.0.get(rest.trailing_zeros() as usize).and_then(|byte| byte.origin()) {
            let own = map.positions(|_, byte| (Byte::of(source, 0)..Byte::of(source + 1, 0)).contains(&byte));
            sources.push((source, own));
            rest &= !own;
        }
        let displaced = (0..WHOLE).fold(8, |all, at| all | map.0[at].displacement(at));
        Goal {
            map: *map,
            sources,
            read,
            zeros: map.positions(|_, byte| byte == Byte::ZERO),
            moved: map.positions(|at, byte| byte.displacement(at) != 0),
            crossing: map.positions(|at, byte| byte.displacement(at) >= HALF as u32),
            grain: 1 << displaced.trailing_zeros(),
        }
    }

    /// Whether the high half matters.
    pub fn is_wide(&self) -> bool {
        (self.read | self.zeros) >> HALF != 0
    }

    /// The source and offset of the first of `size` bytes from `at` on that is read.
    pub fn first_in(&self, at: usize, size: usize) -> Option<(Node, usize)> {
        let first = at + (self.read >> at).trailing_zeros() as usize;
        if first < at + size { self.map.0[first].origin() } else { None }
    }

    /// The position, source and offset of the first byte that is read.
    pub fn first(&self) -> Option<(usize, Node, usize)> {
        self.map.reads().next()
    }

    /// How many sources fill any of these positions.
    pub fn sources_in(&self, positions: u32) -> usize {
        self.sources.iter().filter(|source| source.1 & positions != 0).count()
    }

    /// Whether some sources fill only these positions, and all the others none.
    pub fn is_divided_by(&self, positions: u32) -> bool {
        let inside = self.sources_in(positions);
        (1..self.sources.len()).contains(&inside) && inside + self.sources_in(!positions) == self.sources.len()
    }

    /// The map with `others` in place of the bytes that are read outside `positions`.
    pub fn part(&self, positions: u32, others: Byte) -> ByteMap {
        ByteMap::from_fn(|at| if (self.read & !positions) >> at & 1 == 1 { others } else { self.map.0[at] })
    }
}
