//! The size and arrangement of an instruction's data.

use crate::mir::RegKind;

/// A general register, a scalar in a vector register, or an arrangement of lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Shape {
    W,
    X,
    B,
    H,
    S,
    D,
    Q,
    V8B,
    V16B,
    V4H,
    V8H,
    V2S,
    V4S,
    V1D,
    V2D,
}

use Shape::*;

impl Shape {
    pub const ALL: [Shape; 15] = [W, X, B, H, S, D, Q, V8B, V16B, V4H, V8H, V2S, V4S, V1D, V2D];

    /// The general register that holds an integer of up to 64 bits.
    pub const fn int(bits: u32) -> Shape {
        if bits <= 32 { W } else { X }
    }

    /// The scalar of 8, 16, 32, 64 or 128 bits in a vector register.
    pub const fn scalar(bits: u32) -> Shape {
        Shape::ALL[B as usize + bits.ilog2() as usize - 3]
    }

    /// The arrangement of 8- to 64-bit lanes in 128 bits if `full`, else in 64.
    pub const fn vector(lane_bits: u32, full: bool) -> Shape {
        Shape::ALL[V8B as usize + 2 * (lane_bits.ilog2() as usize - 3) + full as usize]
    }

    /// The shape that copies, spills and reloads a register of this kind.
    pub const fn of_kind(kind: RegKind) -> Shape {
        match kind {
            RegKind::Int => X,
            RegKind::Vector64 => D,
            _ => Q,
        }
    }

    /// The kind of register that holds this shape.
    pub const fn kind(self) -> RegKind {
        match self {
            W | X => RegKind::Int,
            _ if self.is_full() => RegKind::Vector128,
            _ => RegKind::Vector64,
        }
    }

    pub const fn is_int(self) -> bool {
        matches!(self, W | X)
    }

    pub const fn is_vector(self) -> bool {
        self as u8 >= V8B as u8
    }

    /// Whether it takes all 128 bits of a vector register.
    pub const fn is_full(self) -> bool {
        matches!(self, Q | V16B | V8H | V4S | V2D)
    }

    /// The base-2 logarithm of a lane's bytes.
    pub const fn lane_size(self) -> u32 {
        // In the order of `ALL`. A `match` would merge with its caller's into an unpredictable jump.
        [2, 3, 0, 1, 2, 3, 4, 0, 0, 1, 1, 2, 2, 3, 3][self as usize]
    }

    pub const fn lane_bits(self) -> u32 {
        8 << self.lane_size()
    }

    pub const fn bits(self) -> u32 {
        if self.is_vector() { 64 << self.is_full() as u32 } else { self.lane_bits() }
    }

    pub const fn bytes(self) -> u32 {
        self.bits() / 8
    }

    pub const fn lanes(self) -> u32 {
        self.bits() / self.lane_bits()
    }

    /// One lane, as a scalar in a vector register.
    pub const fn lane(self) -> Shape {
        Shape::scalar(self.lane_bits())
    }

    /// The other side of a long, wide or narrowing instruction: lanes of twice the width.
    pub const fn widened(self) -> Shape {
        match self {
            W | X => X,
            V1D | V2D => Q,
            _ if self.is_vector() => Shape::vector(2 * self.lane_bits(), true),
            _ => Shape::scalar(2 * self.lane_bits()),
        }
    }
}

impl riffle_codegen::isa::Shape for Shape {
    fn int(bits: u32) -> Shape {
        Shape::int(bits)
    }

    fn scalar(bits: u32) -> Shape {
        Shape::scalar(bits)
    }

    fn of_kind(kind: RegKind) -> Shape {
        Shape::of_kind(kind)
    }

    #[inline]
    fn kind(self) -> RegKind {
        self.kind()
    }

    #[inline]
    fn bits(self) -> u32 {
        self.bits()
    }
}
