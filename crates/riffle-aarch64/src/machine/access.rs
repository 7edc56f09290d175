//! What a load or store touches, and whether two may change places.

use crate::isa::Effects;
use crate::mir::{Address, AliasClass, Inst, InstFlags, Reg, SlotId};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Base {
    Reg(Reg),
    Slot(SlotId),
}

#[derive(Clone, Copy)]
pub struct Access {
    /// A base and an offset from it, if that is all the address is.
    pub place: Option<(Base, i64)>,
    pub bytes: i64,
    pub writes: bool,
    alias: AliasClass,
    /// No other access may pass it.
    pub is_ordered: bool,
}

impl Access {
    /// `None` if the instruction can change places with every access.
    pub fn of(inst: &Inst) -> Option<Access> {
        let effects = inst.effects();
        let is_ordered = effects.contains(Effects::BARRIER) || inst.flags.contains(InstFlags::VOLATILE);
        if !is_ordered && (!effects.intersects(Effects::LOAD | Effects::STORE) || inst.is_pure()) {
            return None;
        }
        let place = match inst.address() {
            Some(Address::Offset(offset)) => inst.regs.last().map(|&base| (Base::Reg(base), offset.into())),
            Some(Address::Slot(slot, offset)) => Some((Base::Slot(slot), offset.into())),
            Some(Address::PreIndex(_)) => inst.defs().last().map(|&base| (Base::Reg(base), 0)),
            Some(Address::PostIndex(step)) => inst.defs().last().map(|&base| (Base::Reg(base), -i64::from(step))),
            _ => None,
        };
        let writes = effects.contains(Effects::STORE);
        Some(Access { place, bytes: inst.access_bytes().into(), writes, alias: inst.alias, is_ordered })
    }

    pub fn conflicts_with(&self, other: &Access) -> bool {
        let overlaps = || match (self.place, other.place) {
            (Some((base, start)), Some((other_base, other_start))) if base == other_base => {
                start < other_start + other.bytes && other_start < start + self.bytes
            }
            _ => self.alias.may_alias(other.alias),
        };
        self.is_ordered || other.is_ordered || (self.writes || other.writes) && overlaps()
    }
}
