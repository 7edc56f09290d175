//! Physical registers as the allocator sees them: units 0 to 30 are x0 to x30, and 32 to 63 are v0 to v31.

use crate::mir::{Reg, RegClass, RegKind, RegSet};

pub type Unit = u8;

/// A set of units.
pub type Mask = u64;

pub const UNITS: usize = 64;
pub const VECTORS: Mask = !0 << 32;
/// v0 to v15, which an operand with a 16-bit lane must be among.
pub const LOW_VECTORS: Mask = 0xffff << 32;
/// x19 to x28.
const PRESERVED_INTS: Mask = 0x3ff << 19;
/// v8 to v15, of which a call preserves the low halves.
const PRESERVED_HALVES: Mask = 0xff << 40;
pub const LINK: Mask = 1 << 30;
/// The registers that a function must save before it changes them.
pub const CALLEE_SAVED: Mask = PRESERVED_INTS | LINK | PRESERVED_HALVES;
/// x0 to x7 and v0 to v7.
const ARGUMENTS: Mask = 0xff << 32 | 0xff;

/// All but x16, x17 and the frame pointer, and x18 if the platform keeps it.
pub const fn allocatable(reserves_x18: bool) -> Mask {
    VECTORS | PRESERVED_INTS | LINK | 0xffff | (!reserves_x18 as Mask) << 18
}

pub const fn bit(unit: Unit) -> Mask {
    1 << unit
}

pub const fn of_class(class: RegClass) -> Mask {
    match class {
        RegClass::Int => !VECTORS,
        RegClass::Vector => VECTORS,
    }
}

/// The units in which a value of this kind outlives an ordinary call.
pub const fn preserved(kind: RegKind) -> Mask {
    surviving(RegSet::CALL_CLOBBERED, kind) & CALLEE_SAVED
}

/// The units in which a value of this kind outlives a call with these clobbers.
pub const fn surviving(clobbers: RegSet, kind: RegKind) -> Mask {
    let halved = matches!(kind, RegKind::Vector128) && clobbers.0 & VECTORS != 0;
    of_class(kind.class()) & !clobbers.0 & if halved { !PRESERVED_HALVES } else { !0 }
}

pub const fn unit_of(reg: Reg) -> Unit {
    reg.number() + 32 * matches!(reg.class(), RegClass::Vector) as u8
}

pub const fn reg_of(unit: Unit) -> Reg {
    if unit < 32 { Reg::x(unit) } else { Reg::v(unit - 32) }
}

/// The unit `steps` after this one in its file. Tuples wrap from v31 to v0.
pub const fn step(unit: Unit, steps: isize) -> Unit {
    unit & 32 | (unit as isize + steps) as u8 & 31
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

/// A unit of the first set that has one. Those that operands are most often confined to are taken last.
pub fn first_of<const N: usize>(sets: [Mask; N]) -> Option<Unit> {
    let set = sets.into_iter().find(|&set| set != 0)?;
    let plain = set & !CALLEE_SAVED;
    let tiers = [plain & !ARGUMENTS, plain, set];
    tiers.into_iter().find_map(|tier| iter(tier).next())
}
