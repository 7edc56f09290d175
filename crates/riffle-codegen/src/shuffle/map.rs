//! Byte maps: what a shuffle wants in one register of `N` bytes, whatever its lane type.

use std::hash::{Hash, Hasher};

use smallvec::SmallVec;

/// What one byte of a result must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Byte<const N: usize>(u32);

impl<const N: usize> Byte<N> {
    pub const ZERO: Self = Byte(u32::MAX - 1);
    pub const ANY: Self = Byte(u32::MAX);

    /// Byte `offset` of the register numbered `source`.
    pub fn of(source: usize, offset: usize) -> Self {
        Byte((source * N + offset) as u32)
    }

    /// The bits in which its offset differs from the position `at`: none unless it comes from a register.
    pub fn displacement(self, at: usize) -> u32 {
        if self < Byte::ZERO { (self.0 ^ at as u32) % N as u32 } else { 0 }
    }

    /// The source and the offset in it, unless this is a zero or does not matter.
    pub fn origin(self) -> Option<(usize, usize)> {
        (self < Byte::ZERO).then_some((self.0 as usize / N, self.0 as usize % N))
    }
}

/// The bytes wanted in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteMap<const N: usize>(pub [Byte<N>; N]);

/// Searches hash many maps, so each round takes four bytes' worth.
impl<const N: usize> Hash for ByteMap<N> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for four in self.0.chunks_exact(4) {
            state.write_u64(four.iter().fold(0, |word, byte| word << 16 | u64::from(byte.0 as u16)));
        }
    }
}

impl<const N: usize> ByteMap<N> {
    pub const ANY: Self = ByteMap([Byte::ANY; N]);

    pub fn from_fn(byte: impl FnMut(usize) -> Byte<N>) -> Self {
        ByteMap(std::array::from_fn(byte))
    }

    /// The position, source and offset of each byte that comes from a register.
    pub fn reads(&self) -> impl Iterator<Item = (usize, usize, usize)> + '_ {
        self.0.iter().enumerate().filter_map(|(at, byte)| byte.origin().map(|(source, offset)| (at, source, offset)))
    }

    /// A bit for each position whose byte passes a test. Without branches, this takes a few vector instructions.
    pub fn positions(&self, test: impl Fn(usize, Byte<N>) -> bool) -> u32 {
        (0..N).fold(0, |positions, at| positions | u32::from(test(at, self.0[at])) << at)
    }

    /// The registers read, ascending.
    pub fn sources(&self) -> SmallVec<[usize; 16]> {
        let (mut sources, mut last) = (SmallVec::new(), u32::MAX);
        for source in self.0.iter().filter(|&&byte| byte < Byte::ZERO).map(|byte| byte.0 / N as u32) {
            if std::mem::replace(&mut last, source) != source && !sources.contains(&(source as usize)) {
                sources.push(source as usize);
            }
        }
        sources.sort_unstable();
        sources
    }

    /// The source that already is this map.
    pub fn unchanged(&self) -> Option<usize> {
        let (_, source, _) = self.reads().next()?;
        self.0.iter().enumerate().all(|(at, &byte)| byte == Byte::ANY || byte == Byte::of(source, at)).then_some(source)
    }

    /// The same map with its sources numbered from 0. Maps of one pattern need the same constants.
    pub fn pattern(&self) -> Self {
        let sources = self.sources();
        self.traced(|source, offset| Byte::of(sources.partition_point(|&other| other < source), offset))
    }

    pub fn has_zeros(&self) -> bool {
        self.0.contains(&Byte::ZERO)
    }

    /// The bytes that the result needs: half of the register if the high half does not matter.
    pub fn size(&self) -> u8 {
        (if self.0[N / 2..].iter().all(|&byte| byte == Byte::ANY) { N / 2 } else { N }) as u8
    }

    /// Only the bytes that come from `source`.
    pub fn only(&self, source: usize) -> Self {
        self.traced(|from, offset| if from == source { Byte::of(from, offset) } else { Byte::ANY })
    }

    /// The widest lanes that move whole, as their size and a map of only the first byte of each.
    pub fn lanes(&self) -> (u8, Self) {
        let at_size = |size: usize| {
            let mut firsts = Self::ANY;
            for (at, &byte) in self.0.iter().enumerate().filter(|&(_, &byte)| byte != Byte::ANY) {
                let first = match byte.origin() {
                    Some((source, offset)) => {
                        (offset % size == at % size).then(|| Byte::of(source, offset - at % size))?
                    }
                    None => byte,
                };
                firsts.want(at - at % size, first)?;
            }
            Some((size as u8, firsts))
        };
        [8, 4, 2].into_iter().find_map(at_size).unwrap_or((1, *self))
    }

    /// Adds to `operands` what they must hold for an instruction to make this map of them. `read` says where it takes
    /// each byte from, counting through both operands.
    pub fn before(&self, read: impl Fn(u8) -> Option<u8>, operands: &mut [Self; 2]) -> Option<()> {
        for (at, &byte) in (0..).zip(&self.0).filter(|&(_, &byte)| byte != Byte::ANY) {
            let read = usize::from(read(at)?);
            operands[read / N].want(read % N, byte)?;
        }
        Some(())
    }

    /// Asks for `byte` at position `at`. Fails if another is wanted there.
    pub fn want(&mut self, at: usize, byte: Byte<N>) -> Option<()> {
        let known = std::mem::replace(&mut self.0[at], byte);
        (known == Byte::ANY || known == byte).then_some(())
    }

    /// The same map, with each byte that comes from a register replaced by `moved(position, source, offset)`.
    pub fn placed(&self, mut moved: impl FnMut(usize, usize, usize) -> Byte<N>) -> Self {
        Self::from_fn(|at| self.0[at].origin().map_or(self.0[at], |(source, offset)| moved(at, source, offset)))
    }

    /// The same map, with each byte that comes from a register replaced by `moved(source, offset)`.
    pub fn traced(&self, mut moved: impl FnMut(usize, usize) -> Byte<N>) -> Self {
        ByteMap(self.0.map(|byte| byte.origin().map_or(byte, |(source, offset)| moved(source, offset))))
    }
}
