//! The NEON instructions that only move bytes, and where each takes every byte of its result from.
//!
//! [`Permute::byte`] is the one description of their meaning. The catalogue that the search walks is
//! derived from it, with an index that answers "which instructions can put byte `j` at position `i`?".

use std::sync::LazyLock;

/// How a permute moves lanes. `x` and `y` are its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Motion {
    /// `zip1`, `zip2`: the low or high lanes of `x` and `y`, alternately.
    Zip { second: bool },
    /// `uzp1`, `uzp2`: the even or odd lanes of `x`, then of `y`.
    Unzip { second: bool },
    /// `trn1`, `trn2`: the even or odd lanes of `x` and `y`, alternately.
    Transpose { second: bool },
    /// `ext`: a window on `x` followed by `y`.
    Extract { start: u8 },
    /// `rev16`, `rev32`, `rev64`: the lanes reversed within each group of so many bytes.
    Reverse { group: u8 },
    /// `dup`.
    Duplicate { from: u8 },
    /// `ins`: `x` with one lane taken from `y`.
    Insert { to: u8, from: u8 },
    /// `shl`, `ushr`: each lane shifted by whole bytes.
    Shift { left: bool, bytes: u8 },
    /// `sli`, `sri`: each lane of `y` shifted by whole bytes, over `x`.
    ShiftInsert { left: bool, bytes: u8 },
    /// `ushll`, `ushll2`: the low or high lanes, each followed by a zero lane.
    Extend { second: bool },
}

/// One instruction that only moves bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Permute {
    pub motion: Motion,
    /// The bytes in a lane.
    pub lane: u8,
    /// The bytes in the result, 8 or 16. The rest of the register is cleared.
    pub size: u8,
}

impl Permute {
    /// Where byte `at` of the result comes from: `0..16` in `x`, `16..32` in `y`. `None` is a zero.
    pub fn byte(self, at: u8) -> Option<u8> {
        if at >= self.size {
            return None;
        }
        let (lanes, lane, offset) = (self.size / self.lane, at / self.lane, at % self.lane);
        let read = |operand: u8, lane: u8| Some(operand * 16 + lane * self.lane + offset);
        let joined = |lane: u8| read(lane / lanes, lane % lanes);
        let shifted = |left: bool, bytes: u8| match left {
            true => (offset >= bytes).then(|| at - bytes),
            false => (offset + bytes < self.lane).then(|| at + bytes),
        };
        match self.motion {
            Motion::Zip { second } => read(lane % 2, lane / 2 + u8::from(second) * lanes / 2),
            Motion::Unzip { second } => joined(2 * lane + u8::from(second)),
            Motion::Transpose { second } => read(lane % 2, (lane & !1) + u8::from(second)),
            Motion::Extract { start } => joined(lane + start),
            Motion::Reverse { group } => read(0, lane ^ (group / self.lane - 1)),
            Motion::Duplicate { from } => read(0, from),
            Motion::Insert { to, from } if lane == to => read(1, from),
            Motion::Insert { .. } => Some(at),
            Motion::Shift { left, bytes } => shifted(left, bytes),
            Motion::ShiftInsert { left, bytes } => Some(shifted(left, bytes).map_or(at, |byte| byte + 16)),
            Motion::Extend { .. } if lane % 2 == 1 => None,
            Motion::Extend { second } => read(0, lane / 2 + u8::from(second) * lanes / 2),
        }
    }

    /// Whether the result takes the register of `x`.
    pub fn overwrites(self) -> bool {
        matches!(self.motion, Motion::Insert { .. } | Motion::ShiftInsert { .. })
    }

    /// Whether it runs on the shifter, which fewer pipes have.
    pub fn is_shift(self) -> bool {
        matches!(self.motion, Motion::Shift { .. } | Motion::ShiftInsert { .. } | Motion::Extend { .. })
    }

    /// The 64-bit form, if it exists and gives the same low half. Small cores run it faster.
    fn low_half(self) -> Option<Permute> {
        let half = Permute { size: 8, ..self };
        let exists = self.lane < 8 && !matches!(self.motion, Motion::Extend { .. } | Motion::Extract { start: 8.. });
        (exists && (0..8).all(|at| half.byte(at) == self.byte(at))).then_some(half)
    }
}

/// `zip`, `uzp` and `trn`: the permutes whose two forms together keep every byte of both operands.
pub const BUTTERFLIES: [fn(bool) -> Motion; 3] =
    [|second| Motion::Zip { second }, |second| Motion::Unzip { second }, |second| Motion::Transpose { second }];

/// In [`Entry::bytes`], a byte that the instruction clears.
pub const CLEARED: u8 = 32;

/// A permute with what the search asks of it worked out.
pub struct Entry {
    pub permute: Permute,
    /// The cheapest form when only the low half of the result matters.
    pub for_low_half: Permute,
    pub bytes: [u8; 16],
}

/// A set of catalogue entries, one bit each.
pub type Entries = u128;

/// Every permute but `ins`, which has too many forms to list and is easy to derive from a goal.
pub struct Catalogue {
    pub entries: Vec<Entry>,
    /// `[at][byte]`: the entries that fill position `at` from that byte of either operand.
    pub moving: [[Entries; 16]; 16],
    /// `[log2(bytes)]`: the entries that move lanes of that size whole.
    pub by_grain: [Entries; 4],
    /// The entries that are only worth trying for the zeros that they make.
    pub clearing: Entries,
}

pub static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    let mut catalogue = Catalogue { entries: Vec::new(), moving: [[0; 16]; 16], by_grain: [0; 4], clearing: 0 };
    for permute in distinct_permutes() {
        let bit = 1 << catalogue.entries.len();
        let bytes: [u8; 16] = std::array::from_fn(|at| permute.byte(at as u8).unwrap_or(CLEARED));
        for (at, &byte) in bytes.iter().enumerate().filter(|&(_, &byte)| byte != CLEARED) {
            catalogue.moving[at][usize::from(byte % 16)] |= bit;
        }
        for (log, entries) in catalogue.by_grain.iter_mut().enumerate() {
            let whole = |lane: &[u8]| match lane[0] {
                CLEARED => lane.iter().all(|&byte| byte == CLEARED),
                first => first % (1 << log) == 0 && (first..).zip(lane).all(|(next, &byte)| byte == next),
            };
            *entries |= if bytes.chunks(1 << log).all(whole) { bit } else { 0 };
        }
        if matches!(permute.motion, Motion::Shift { .. } | Motion::Extend { .. }) {
            catalogue.clearing |= bit;
        }
        catalogue.entries.push(Entry { permute, for_low_half: permute.low_half().unwrap_or(permute), bytes });
    }
    catalogue
});

/// The permutes in order of preference, without those that repeat another in the bytes that they define.
fn distinct_permutes() -> Vec<Permute> {
    let mut all = Vec::new();
    let mut add = |size, lane, motion| all.push(Permute { motion, lane, size });
    for lane in [8, 4, 2, 1] {
        (0..16 / lane).for_each(|from| add(16, lane, Motion::Duplicate { from }));
    }
    for (group, lane) in [(8, 4), (8, 2), (8, 1), (4, 2), (4, 1), (2, 1)] {
        add(16, lane, Motion::Reverse { group });
    }
    for second in [false, true] {
        add(16, 8, Motion::Zip { second });
        for lane in [4, 2, 1] {
            BUTTERFLIES.iter().for_each(|motion| add(16, lane, motion(second)));
            add(16, lane, Motion::Extend { second });
        }
        [2, 1].into_iter().for_each(|lane| add(8, lane, Motion::Unzip { second }));
    }
    [2, 1].into_iter().for_each(|lane| add(8, lane, Motion::Zip { second: true }));
    for size in [16, 8] {
        (1..size).for_each(|start| add(size, 1, Motion::Extract { start }));
    }
    for left in [false, true] {
        for (lane, bytes) in [(2, 1), (4, 1), (4, 2), (4, 3), (8, 1), (8, 2), (8, 4), (8, 6), (8, 7)] {
            add(16, lane, Motion::Shift { left, bytes });
        }
        for (lane, bytes) in [(4, 1), (4, 3), (8, 1), (8, 2), (8, 4), (8, 6), (8, 7)] {
            // By half a lane, this would be a `trn`.
            if bytes * 2 != lane {
                add(16, lane, Motion::ShiftInsert { left, bytes });
            }
        }
    }
    all
}
