//! How a vector type lies in registers.
//!
//! Lanes are packed from lane 0 into as many registers, its parts, as they need. Unused lanes hold garbage, as do the
//! bits above an odd width. An `i1` lane is all ones or all zeros, as wide as fills one register. Lanes of more than
//! 64 bits have no layout: such a vector is the parts of each scalar in turn.

use std::marker::PhantomData;

use riffle_ir::{Sign, Type};

use crate::isa::Shape;
use crate::lower::Kinds;
use crate::mir::RegKind;

/// A target's shapes for vectors.
pub trait Arrangement: Shape {
    /// The width of the widest vector register.
    const REGISTER_BITS: u32;

    /// The smallest shape with such lanes that covers `bits`.
    fn covering(lane_bits: u32, bits: u32) -> Self;
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Layout<S> {
    pub lanes: u32,
    /// From one lane to the next: 8, 16, 32 or 64.
    pub bits: u32,
    shapes: PhantomData<S>,
}

impl<S: Arrangement> Layout<S> {
    pub fn new(lanes: u32, bits: u32) -> Self {
        Layout { lanes, bits, shapes: PhantomData }
    }

    pub fn of(ty: Type) -> Self {
        let bits = match ty.lane_bits() {
            1 => S::REGISTER_BITS / ty.lanes().next_power_of_two(),
            bits => bits.next_power_of_two(),
        };
        Layout::new(ty.lanes(), bits.clamp(8, 64))
    }

    /// The kind of register of each part of a vector, whatever its lanes.
    pub fn kinds(ty: Type) -> Kinds {
        if has_wide_lanes(ty) {
            let kind = if ty.is_float() { RegKind::Vector128 } else { RegKind::Int };
            return Kinds::from_elem(kind, ty.lanes() as usize * parts_per_wide_lane(ty));
        }
        let layout = Self::of(ty);
        (0..layout.parts()).map(|part| layout.shape(part).kind()).collect()
    }

    /// As many lanes, this far apart.
    #[must_use]
    pub fn with_bits(self, bits: u32) -> Self {
        Layout { bits, ..self }
    }

    pub fn per_part(self) -> u32 {
        S::REGISTER_BITS / self.bits
    }

    pub fn parts(self) -> usize {
        self.lanes.div_ceil(self.per_part()) as usize
    }

    pub fn lanes_in(self, part: usize) -> u32 {
        (self.lanes - part as u32 * self.per_part()).min(self.per_part())
    }

    pub fn bytes_in(self, part: usize) -> u32 {
        self.lanes_in(part) * self.bits / 8
    }

    /// The smallest arrangement that covers a part.
    pub fn shape(self, part: usize) -> S {
        S::covering(self.bits, self.lanes_in(part) * self.bits)
    }

    /// The part that holds a lane, and the lane's place there.
    pub fn locate(self, lane: u32) -> (usize, u8) {
        ((lane / self.per_part()) as usize, (lane % self.per_part()) as u8)
    }
}

/// Whether the lanes are too wide for a vector unit.
pub fn has_wide_lanes(ty: Type) -> bool {
    ty.lane_bits() > 64
}

/// Whether a type is a vector with a [`Layout`].
pub(in crate::lower) fn has_layout(ty: Type) -> bool {
    ty.is_vector() && !has_wide_lanes(ty)
}

/// The parts of one lane of more than 64 bits.
pub fn parts_per_wide_lane(ty: Type) -> usize {
    if ty.is_float() { 1 } else { ty.lane_bits().div_ceil(64) as usize }
}

/// What is above a lane's own bits: its extension with `sign`, up to bit `bits`, and then garbage.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Fill {
    pub sign: Sign,
    pub bits: u32,
}

impl Fill {
    pub const ANY: Fill = Fill { sign: Sign::Unsigned, bits: 0 };

    /// A truth value in every one of `bits` bits.
    pub fn mask(bits: u32) -> Fill {
        Fill { sign: Sign::Signed, bits }
    }

    /// What the layout of `ty` asks for.
    pub fn of_layout<S: Arrangement>(ty: Type) -> Fill {
        if ty.lane_bits() == 1 { Fill::mask(Layout::<S>::of(ty).bits) } else { Fill::ANY }
    }

    /// What holds of both.
    #[must_use]
    pub fn common(self, other: Fill) -> Fill {
        if self.sign == other.sign { Fill { bits: self.bits.min(other.bits), ..self } } else { Fill::ANY }
    }

    pub fn satisfies(self, wanted: Fill, ty: Type) -> bool {
        wanted.bits <= ty.lane_bits() || self.sign == wanted.sign && self.bits >= wanted.bits
    }
}
