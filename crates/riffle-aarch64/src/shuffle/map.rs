//! Byte maps: what a shuffle wants in one register, whatever its lane type.

use smallvec::SmallVec;

use super::permute::Permute;

/// What one byte of a result must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Byte(u32);

impl Byte {
    pub const ZERO: Byte = Byte(u32::MAX - 1);
    pub const ANY: Byte = Byte(u32::MAX);

    /// Byte `offset` of the register numbered `source`.
    pub fn of(source: usize, offset: usize) -> Byte {
        Byte((source * 16 + offset) as u32)
    }

    /// The source and the offset in it, unless this is a zero or does not matter.
    pub fn origin(self) -> Option<(usize, usize)> {
        (self < Byte::ZERO).then_some((self.0 as usize / 16, self.0 as usize % 16))
    }
}

/// The bytes wanted in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ByteMap(pub [Byte; 16]);

impl ByteMap {
    pub const ANY: ByteMap = ByteMap([Byte::ANY; 16]);

    /// The position, source and offset of each byte that comes from a register.
    pub fn reads(&self) -> impl Iterator<Item = (usize, usize, usize)> + '_ {
        self.0.iter().enumerate().filter_map(|(at, byte)| byte.origin().map(|(source, offset)| (at, source, offset)))
    }

    /// The registers read, ascending.
    pub fn sources(&self) -> SmallVec<[usize; 16]> {
        let (mut sources, mut last) = (SmallVec::new(), u32::MAX);
        for source in self.0.iter().filter(|&&byte| byte < Byte::ZERO).map(|byte| byte.0 / 16) {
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
    pub fn pattern(&self) -> ByteMap {
        let sources = self.sources();
        let numbered = |(source, offset)| Byte::of(sources.partition_point(|&other| other < source), offset);
        ByteMap(self.0.map(|byte| byte.origin().map_or(byte, numbered)))
    }

    pub fn has_zeros(&self) -> bool {
        self.0.contains(&Byte::ZERO)
    }

    /// The bytes that the result needs: 8 if its high half does not matter, or 16.
    pub fn size(&self) -> u8 {
        if self.0[8..] == [Byte::ANY; 8] { 8 } else { 16 }
    }

    /// Only the bytes that come from `source`.
    pub fn only(&self, source: usize) -> ByteMap {
        ByteMap(self.0.map(|byte| if byte.origin().is_some_and(|(from, _)| from == source) { byte } else { Byte::ANY }))
    }

    /// The widest lanes that move whole, as their size and a map of only the first byte of each.
    pub fn lanes(&self) -> (u8, ByteMap) {
        let at_size = |size: usize| {
            let mut firsts = ByteMap::ANY;
            for (at, &byte) in self.0.iter().enumerate().filter(|&(_, &byte)| byte != Byte::ANY) {
                let first = match byte.origin() {
                    Some((source, offset)) => {
                        (offset % size == at % size).then(|| Byte::of(source, offset - at % size))?
                    }
                    None => byte,
                };
                let known = std::mem::replace(&mut firsts.0[at - at % size], first);
                (known == Byte::ANY || known == first).then_some(())?;
            }
            Some((size as u8, firsts))
        };
        [8, 4, 2].into_iter().find_map(at_size).unwrap_or((1, *self))
    }

    /// Adds to `operands` what they must hold for `permute` to make this map of them.
    pub fn before(&self, permute: Permute, operands: &mut [ByteMap; 2]) -> Option<()> {
        for (at, &byte) in (0..).zip(&self.0).filter(|&(_, &byte)| byte != Byte::ANY) {
            let read = usize::from(permute.byte(at)?);
            let known = std::mem::replace(&mut operands[read / 16].0[read % 16], byte);
            (known == Byte::ANY || known == byte).then_some(())?;
        }
        Some(())
    }
}
