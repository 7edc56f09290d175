//! The AVX2 instructions that only move bytes, and where each takes every byte of its result from.
//!
//! [`Permute::byte`] is the one description of their meaning. Most work on the two 128-bit halves of a register apart,
//! and in the same way. `x` and `y` are the operands.

/// The bytes in a register, and in one half of it.
pub const WHOLE: usize = 32;
pub const HALF: usize = 16;

/// The index that makes `vpshufb` clear a byte.
pub const CLEARED: u8 = 0x80;

/// One instruction that only moves bytes. A lane's size is in bytes, and an order has two bits for each of four lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Permute {
    /// `vpblendd`, `vpblendw`: the lanes of `y` whose bits are set, and otherwise those of `x`.
    Blend { lane: u8, mask: u8 },
    /// `vpblendvb`: the same for bytes.
    Select { mask: u32 },
    /// `vpand`: the bytes whose bits are set, and otherwise zeros.
    Keep { mask: u32 },
    /// `vmovq`, `vmovdqa`: the first 8 or 16 bytes, and then zeros.
    Low { bytes: u8 },
    /// `vpsllw` to `vpslldq`, and their opposites.
    Shift { lane: u8, left: bool, bytes: u8 },
    /// `vpunpckl`, `vpunpckh`: the low or high lanes of `x` and `y`, alternately.
    Unpack { lane: u8, high: bool },
    /// `vpackuswb`, `vpackusdw`: the even lanes of `x`, then of `y`, provided that the odd ones are zero.
    Pack { lane: u8 },
    /// `vpshufd`.
    Dwords { order: u8 },
    /// `vpshuflw`, `vpshufhw`.
    Words { high: bool, order: u8 },
    /// `vshufps`: two dwords of `x`, then two of `y`.
    DwordPairs { order: u8 },
    /// `vshufpd`: a qword of `x`, then one of `y`. Each has a bit of its own, in both halves.
    QwordPair { high: u8 },
    /// `vpalignr`: a window on `x` followed by `y`.
    Align { start: u8 },
    /// `vinsertps`: `x` with one dword taken from `y`. It has no 256-bit form.
    InsertDword { to: u8, from: u8 },
    /// `vpshufb`.
    Bytes { indices: [u8; WHOLE] },

    // These cross between the halves.
    /// `vpbroadcast`.
    Broadcast { lane: u8 },
    /// `vpmovzx`.
    Extend { from: u8, to: u8 },
    /// `vpermq`.
    Qwords { order: u8 },
    /// `vpermd`.
    AnyDwords { indices: [u8; 8] },
    /// `vextracti128`: the high half, and then zeros.
    ExtractHalf,
    /// `vinserti128`: the low halves of `x` and `y`.
    InsertHalf,
    /// `vperm2i128`: any two of the four halves, or zeros.
    Halves { picks: [Option<u8>; 2] },
}

impl Permute {
    /// Where byte `at` of the result comes from: `0..32` in `x`, `32..64` in `y`. `None` is a zero.
    pub fn byte(self, at: u8) -> Option<u8> {
        const Y: u8 = WHOLE as u8;
        let (half, within) = (at & 16, at & 15);
        let ordered = |order: u8, lane: u8| order >> (2 * lane) & 3;
        let either = |is_second: bool| if is_second { Y } else { 0 };
        Some(match self {
            Permute::Blend { lane, mask } => at + either(mask >> ((at >> lane.trailing_zeros()) % 8) & 1 == 1),
            Permute::Select { mask } => at + either(mask >> at & 1 == 1),
            Permute::Keep { mask } => return (mask >> at & 1 == 1).then_some(at),
            Permute::Low { bytes } => return (at < bytes).then_some(at),
            Permute::Shift { lane, left: true, bytes } => return (at & (lane - 1) >= bytes).then(|| at - bytes),
            Permute::Shift { lane, left: false, bytes } => {
                return ((at & (lane - 1)) + bytes < lane).then(|| at + bytes);
            }
            Permute::Unpack { lane, high } => {
                let first = half + 8 * u8::from(high) + ((within / 2) & !(lane - 1));
                either(within & lane != 0) + first + (at & (lane - 1))
            }
            Permute::Pack { lane } => either(within >= 8) + half + 2 * (at & 7 & !(lane - 1)) + (at & (lane - 1)),
            Permute::Dwords { order } => half + 4 * ordered(order, within / 4) + at % 4,
            Permute::Words { high, .. } if high != (within >= 8) => at,
            Permute::Words { order, .. } => (at & !7) + 2 * ordered(order, at % 8 / 2) + at % 2,
            Permute::DwordPairs { order } => either(within >= 8) + half + 4 * ordered(order, within / 4) + at % 4,
            Permute::QwordPair { high } => either(within >= 8) + half + 8 * (high >> (at / 8) & 1) + at % 8,
            Permute::Align { start } => either(within + start >= 16) + half + (within + start) % 16,
            Permute::InsertDword { to, from } if at / 4 == to => Y + 4 * from + at % 4,
            Permute::InsertDword { .. } => return (half == 0).then_some(at),
            Permute::Bytes { indices } => {
                let index = indices[usize::from(at)];
                return (index != CLEARED).then_some(half + index % 16);
            }
            Permute::Broadcast { lane } => at & (lane - 1),
            Permute::Extend { from, to } => return (at % to < from).then(|| at / to * from + at % to),
            Permute::Qwords { order } => 8 * ordered(order, at / 8) + at % 8,
            Permute::AnyDwords { indices } => 4 * indices[usize::from(at / 4)] + at % 4,
            Permute::ExtractHalf => return (half == 0).then_some(at + 16),
            Permute::InsertHalf => either(half != 0) + within,
            Permute::Halves { picks } => 16 * picks[usize::from(at / 16)]? + within,
        })
    }

    pub fn is_binary(self) -> bool {
        use Permute::*;
        matches!(
            self,
            Blend { .. }
                | Select { .. }
                | Unpack { .. }
                | Pack { .. }
                | DwordPairs { .. }
                | QwordPair { .. }
                | Align { .. }
                | InsertDword { .. }
                | InsertHalf
                | Halves { .. }
        )
    }

    /// Whether it has only a 256-bit form.
    pub fn is_always_wide(self) -> bool {
        use Permute::*;
        matches!(self, Qwords { .. } | AnyDwords { .. } | InsertHalf | Halves { .. })
    }

    /// The vector that controls it, if no immediate does.
    pub fn constant(self) -> Option<[u8; WHOLE]> {
        match self {
            Permute::Select { mask } | Permute::Keep { mask } => {
                Some(std::array::from_fn(|at| if mask >> at & 1 == 1 { 0xff } else { 0 }))
            }
            Permute::Bytes { indices } => Some(indices),
            Permute::AnyDwords { indices } => {
                Some(std::array::from_fn(|at| if at % 4 == 0 { indices[at / 4] } else { 0 }))
            }
            _ => None,
        }
    }

    /// The cheapest blend that takes the bytes at `first` from `x` and those at `second` from `y`.
    pub fn blend(first: u32, second: u32) -> Permute {
        let lanes = |bytes: u32, size: u32| {
            (0..8).fold(0, |mask, lane| mask | u8::from(bytes >> (size * lane) & ((1 << size) - 1) != 0) << lane)
        };
        let in_either_half = |bytes: u32| bytes | bytes >> HALF;
        if lanes(first, 4) & lanes(second, 4) == 0 {
            Permute::Blend { lane: 4, mask: lanes(second, 4) }
        } else if lanes(in_either_half(first), 2) & lanes(in_either_half(second), 2) == 0 {
            Permute::Blend { lane: 2, mask: lanes(in_either_half(second), 2) }
        } else {
            Permute::Select { mask: second | second.rotate_left(HALF as u32) & !first }
        }
    }
}
