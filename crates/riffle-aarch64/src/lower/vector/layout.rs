//! How a vector type lies in registers.
//!
//! Lanes are packed from lane 0 into as many 128-bit parts as they need. Unused lanes hold garbage, as do the bits
//! above an odd width. An `i1` lane is all ones or all zeros, as wide as fills one register. Lanes of more than
//! 64 bits have no layout: such a vector is the parts of each scalar in turn.

pub(crate) use riffle_codegen::prepare::vectors::is_packed;
use riffle_ir::Type;
use smallvec::SmallVec;

use crate::mir::{RegKind, Shape};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Layout {
    pub lanes: u32,
    /// From one lane to the next: 8, 16, 32 or 64.
    pub bits: u32,
}

impl Layout {
    pub fn of(ty: Type) -> Layout {
        let lanes = ty.lanes();
        let bits =
            if ty.lane_bits() == 1 { 128 / lanes.next_power_of_two() } else { ty.lane_bits().next_power_of_two() };
        Layout { lanes, bits: bits.clamp(8, 64) }
    }

    /// As many lanes, this far apart.
    pub fn with_bits(self, bits: u32) -> Layout {
        Layout { bits, ..self }
    }

    pub fn per_part(self) -> u32 {
        128 / self.bits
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
    pub fn shape(self, part: usize) -> Shape {
        Shape::vector(self.bits, self.bytes_in(part) > 8)
    }

    /// The part that holds a lane, and the lane's place there.
    pub fn locate(self, lane: u32) -> (usize, u8) {
        ((lane / self.per_part()) as usize, (lane % self.per_part()) as u8)
    }
}

/// Whether the lanes are too wide for NEON.
pub(super) fn has_wide_lanes(ty: Type) -> bool {
    ty.lane_bits() > 64
}

/// The parts of one lane that is too wide for NEON.
pub(super) fn parts_per_wide_lane(ty: Type) -> usize {
    if ty.is_float() { 1 } else { ty.lane_bits().div_ceil(64) as usize }
}

/// The kind of register of each part of a vector.
pub(crate) fn part_classes(ty: Type) -> SmallVec<[RegKind; 4]> {
    if has_wide_lanes(ty) {
        let kind = if ty.is_float() { RegKind::Vector128 } else { RegKind::Int };
        return SmallVec::from_elem(kind, ty.lanes() as usize * parts_per_wide_lane(ty));
    }
    let layout = Layout::of(ty);
    (0..layout.parts()).map(|part| layout.shape(part).kind()).collect()
}
