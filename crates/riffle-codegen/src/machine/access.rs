//! What a load or store touches, and whether two may change places.

use crate::isa::{Effects, Isa};
use crate::mir::{AliasClass, Inst, InstFlags, Reg, SlotId};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Base {
    Reg(Reg),
    Slot(SlotId),
    /// A base, an index and its scale.
    Indexed(Reg, Reg, u8),
}

/// The memory that an instruction touches.
#[derive(Clone, Copy)]
pub struct Footprint {
    /// A base and an offset from it, if that is all the address is.
    pub place: Option<(Base, i64)>,
    pub bytes: i64,
}

#[derive(Clone, Copy)]
pub struct Access {
    footprint: Footprint,
    pub writes: bool,
    alias: AliasClass,
    /// No other access may pass it.
    pub is_ordered: bool,
}

impl Access {
    /// `None` if the instruction can change places with every access.
    pub fn of<I: Isa>(inst: &Inst<I>) -> Option<Access> {
        let effects = inst.effects();
        let is_ordered = effects.contains(Effects::BARRIER) || inst.flags.contains(InstFlags::VOLATILE);
        if !is_ordered && (!effects.intersects(Effects::LOAD | Effects::STORE) || inst.is_pure()) {
            return None;
        }
        let writes = effects.contains(Effects::STORE);
        Some(Access { footprint: I::footprint(inst), writes, alias: inst.alias, is_ordered })
    }

    pub fn conflicts_with(&self, other: &Access) -> bool {
        let overlaps = || match (self.footprint.place, other.footprint.place) {
            (Some((base, start)), Some((other_base, other_start))) if base == other_base => {
                start < other_start + other.footprint.bytes && other_start < start + self.footprint.bytes
            }
            _ => self.alias.may_alias(other.alias),
        };
        self.is_ordered || other.is_ordered || (self.writes || other.writes) && overlaps()
    }
}
