//! Physical registers as the allocator sees them: a unit is a register's bit in a [`RegSet`].

use crate::isa::Registers;
use crate::mir::{FILE_SIZE, Reg, RegClass, RegKind, RegSet};

pub type Unit = u8;

/// A set of units.
pub type Mask = u64;

pub const UNITS: usize = RegClass::COUNT * FILE_SIZE as usize;

pub const fn bit(unit: Unit) -> Mask {
    1 << unit
}

pub const fn of_class(class: RegClass) -> Mask {
    RegSet::of(class, !0).0
}

pub const fn unit_of(reg: Reg) -> Unit {
    reg.class() as u8 * FILE_SIZE + reg.number()
}

pub const fn reg_of(unit: Unit) -> Reg {
    Reg::physical(RegClass::ALL[(unit / FILE_SIZE) as usize], unit % FILE_SIZE)
}

/// The unit `steps` after this one in its file. Tuples wrap from the last register to the first.
pub const fn step(unit: Unit, steps: isize) -> Unit {
    unit - unit % FILE_SIZE + (unit as isize + steps) as u8 % FILE_SIZE
}

/// The units that are `steps` before one of `mask`.
pub const fn step_back(mask: Mask, steps: usize) -> Mask {
    (((mask >> 32) as u32).rotate_right(steps as u32) as Mask) << 32 | (mask as u32 >> steps) as Mask
}

pub fn iter(mut mask: Mask) -> impl Iterator<Item = Unit> {
    std::iter::from_fn(move || {
        let unit = mask.trailing_zeros() as Unit;
        mask &= mask.checked_sub(1)?;
        Some(unit)
    })
}

impl Registers {
    /// The units in which a value of this kind outlives an ordinary call.
    pub(super) const fn preserved(&self, kind: RegKind) -> Mask {
        self.surviving(self.call_clobbered, kind) & self.callee_saved.0
    }

    /// The units in which a value of this kind outlives a call with these clobbers.
    pub(crate) const fn surviving(&self, clobbers: RegSet, kind: RegKind) -> Mask {
        let loses_upper_half = kind.bytes() > 8 && clobbers.0 & of_class(RegClass::Vector) != 0;
        of_class(kind.class()) & !clobbers.0 & if loses_upper_half { !self.callee_saved.0 } else { !0 }
    }

    /// A unit of the first set that has one. Those that need saving, or that operands are often confined to, go last.
    #[inline]
    pub(super) fn first_of<const N: usize>(&self, sets: [Mask; N]) -> Option<Unit> {
        let set = sets.into_iter().find(|&set| set != 0)?;
        let plain = set & !self.callee_saved.0;
        let tiers = [plain & !self.arguments.0, plain, set];
        tiers.into_iter().find_map(|tier| iter(tier).next())
    }
}
