//! Replaces virtual registers by others, as a pass meets them.

use crate::isa::Isa;
use crate::mir::{Function, Reg};

/// Says which registers have been replaced by others.
pub struct Renaming(Vec<Option<Reg>>);

impl Renaming {
    pub fn new<I: Isa>(func: &Function<I>) -> Renaming {
        Renaming(vec![None; func.reg_count])
    }

    pub fn replace(&mut self, old: Reg, new: Reg) {
        debug_assert!(self.resolve(new) != old, "a cycle of replacements would never resolve");
        self.0[old.index()] = Some(new);
    }

    pub fn resolve(&self, mut reg: Reg) -> Reg {
        while let Some(&Some(new)) = reg.is_virtual().then(|| self.0.get(reg.index())).flatten() {
            reg = new;
        }
        reg
    }

    pub fn apply(&self, regs: &mut [Reg]) {
        regs.iter_mut().for_each(|reg| *reg = self.resolve(*reg));
    }

    /// Instructions are renamed as they are met, but a phi's arguments may be defined after it.
    pub fn apply_to_phis<I: Isa>(&self, func: &mut Function<I>) {
        func.blocks.values_mut().flat_map(|data| &mut data.phis).for_each(|phi| self.apply(&mut phi.args));
    }
}
