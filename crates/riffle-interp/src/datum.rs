//! Values at run time, and their image in memory.

use riffle_ir::{Type, Types};
use smallvec::SmallVec;

use crate::{Cause, Int, Outcome, float};

/// The bits of an integer, a float or a pointer; `None` is poison.
pub type Lane = Option<Int>;

/// A value of any type, as a flat list: an aggregate holds the lanes of its members in order, and `void` has none.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Datum(pub SmallVec<[Lane; 1]>);

impl Datum {
    /// A scalar with these bits, zero-extended.
    pub fn scalar(bits: impl Into<Int>) -> Datum {
        Datum::one(Some(bits.into()))
    }

    pub(crate) fn one(lane: Lane) -> Datum {
        Datum(SmallVec::from_buf([lane]))
    }

    /// A value of `ty` with the low bits of these numbers in its lanes.
    pub fn of<T: Into<Int>>(ty: Type, lanes: impl IntoIterator<Item = T>) -> Datum {
        lanes.into_iter().map(|lane| Some(lane.into().wrap(ty.lane_bits()))).collect()
    }

    /// The low 128 bits of a lane; `None` if it is poison or does not exist.
    pub fn bits(&self, lane: usize) -> Option<u128> {
        self.0.get(lane)?.as_ref().map(Int::low)
    }

    /// Whether this value may stand for `source`: it differs only where that is poison, or where both are NaNs.
    pub fn refines(&self, source: &Datum, ty: Type, types: &Types) -> bool {
        let lane_types = types.leaves(ty).flat_map(|(leaf, _)| (0..leaf.lanes()).map(move |_| leaf.lane()));
        self.0.len() == source.0.len()
            && lane_types.zip(self.0.iter().zip(&source.0)).all(|(ty, lanes)| match lanes {
                (_, None) => true,
                (None, _) => false,
                (Some(a), Some(b)) => a == b || ty.is_float() && float::is_nan(ty, a) && float::is_nan(ty, b),
            })
    }

    /// The value as it lies in memory, with zeros for poison and padding.
    pub fn to_bytes(&self, ty: Type, types: &Types) -> Vec<u8> {
        let mut bytes = vec![Byte::default(); types.store_size(ty) as usize];
        self.encode(ty, types, &mut bytes);
        bytes.iter().map(|byte| byte.bits).collect()
    }

    /// The value that these bytes of memory hold. Bytes that are missing are poison.
    pub fn from_bytes(ty: Type, types: &Types, bytes: &[u8]) -> Datum {
        let mut bytes: Vec<Byte> = bytes.iter().map(|&bits| Byte::new(bits)).collect();
        bytes.resize(types.store_size(ty) as usize, Byte::POISON);
        Datum::decode(ty, types, &bytes)
    }

    pub(crate) fn encode(&self, ty: Type, types: &Types, bytes: &mut [Byte]) {
        if !ty.is_aggregate() {
            return encode(ty, &self.0, &mut bytes[..ty.bytes() as usize]);
        }
        let mut lanes = self.0.as_slice();
        for (leaf, offset) in types.leaves(ty) {
            let (own, rest) = lanes.split_at(lanes.len().min(leaf.lanes() as usize));
            encode(leaf, own, &mut bytes[offset as usize..][..leaf.bytes() as usize]);
            lanes = rest;
        }
    }

    pub(crate) fn decode(ty: Type, types: &Types, bytes: &[Byte]) -> Datum {
        if !ty.is_aggregate() && ty != Type::VOID {
            return decode(ty, bytes).collect();
        }
        types.leaves(ty).flat_map(|(leaf, offset)| decode(leaf, &bytes[offset as usize..])).collect()
    }

    /// A lane of a vector; a scalar serves for every lane.
    pub(crate) fn lane(&self, index: usize) -> &Lane {
        self.0.get(if self.0.len() == 1 { 0 } else { index }).unwrap_or(&None)
    }

    /// The low word of a lane that decides an address or the flow of control, so that poison in it is undefined.
    pub(crate) fn word(&self, lane: usize) -> Outcome<u64> {
        let lane = self.lane(lane).as_ref().ok_or(Cause::Undefined("poison in an address, a size or a condition"))?;
        Ok(lane.low() as u64)
    }
}

impl FromIterator<Lane> for Datum {
    fn from_iter<I: IntoIterator<Item = Lane>>(lanes: I) -> Datum {
        Datum(lanes.into_iter().collect())
    }
}

/// The number of lanes in a value of `ty`.
pub(crate) fn lane_count(types: &Types, ty: Type) -> usize {
    types.leaves(ty).map(|(leaf, _)| leaf.lanes() as usize).sum()
}

/// The lane of `ty` that stands for a value that the program leaves open.
pub(crate) fn arbitrary(ty: Type, byte: u8) -> Int {
    Int::from_bytes(&vec![byte; ty.lane().bytes() as usize]).wrap(ty.lane_bits())
}

/// Eight bits of memory, and which of them are poison.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub(crate) struct Byte {
    pub(crate) bits: u8,
    pub(crate) poison: u8,
}

impl Byte {
    pub(crate) const POISON: Byte = Byte { bits: 0, poison: u8::MAX };

    pub(crate) fn new(bits: u8) -> Byte {
        Byte { bits, poison: 0 }
    }
}

/// Whether each lane is up to eight whole bytes, which are quicker to move than bits.
fn is_word(ty: Type) -> bool {
    matches!(ty.lane_bits(), 8 | 16 | 32 | 64)
}

/// Packs the lanes of a scalar or a vector into `bytes`, the first lane lowest.
fn encode(ty: Type, lanes: &[Lane], bytes: &mut [Byte]) {
    let width = ty.lane_bits();
    if is_word(ty) {
        for (bytes, lane) in bytes.chunks_mut(width as usize / 8).zip(lanes) {
            let bits = lane.as_ref().map(|bits| bits.low().to_le_bytes());
            bytes
                .iter_mut()
                .enumerate()
                .for_each(|(at, byte)| *byte = bits.map_or(Byte::POISON, |bits| Byte::new(bits[at])));
        }
        return;
    }
    bytes.fill(Byte::default());
    for (start, lane) in (0..).step_by(width as usize).zip(lanes) {
        let mut done = 0;
        while done < width {
            let (byte, shift) = (&mut bytes[(start + done) as usize / 8], (start + done) % 8);
            let count = (8 - shift).min(width - done);
            match lane {
                Some(bits) => byte.bits |= ((bits.clone() >> done).low() as u8) << shift,
                None => byte.poison |= u8::MAX >> (8 - count) << shift,
            }
            done += count;
        }
    }
}

/// The lanes of a scalar or a vector. A lane with any poison bit is poison.
pub(crate) fn decode(ty: Type, bytes: &[Byte]) -> impl Iterator<Item = Lane> {
    let width = ty.lane_bits();
    (0..ty.lanes()).map(move |lane| {
        let start = lane * width;
        let covered = &bytes[start as usize / 8..(start + width).div_ceil(8) as usize];
        if is_word(ty) {
            let push = |word: u64, byte: &Byte| (byte.poison == 0).then_some(word << 8 | u64::from(byte.bits));
            return covered.iter().rev().try_fold(0, push).map(Int::from);
        }
        let field = |part: fn(&Byte) -> u8| {
            (Int::from_bytes(&covered.iter().map(part).collect::<SmallVec<[u8; 16]>>()) >> (start % 8)).wrap(width)
        };
        let is_clean = covered.iter().all(|byte| byte.poison == 0) || field(|byte| byte.poison) == Int::ZERO;
        is_clean.then(|| field(|byte| byte.bits))
    })
}

pub(crate) fn bitcast(value: &Datum, from: Type, to: Type) -> Datum {
    let mut bytes = vec![Byte::default(); from.bytes() as usize];
    encode(from, &value.0, &mut bytes);
    decode(to, &bytes).collect()
}
