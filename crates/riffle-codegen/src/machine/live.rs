//! Counts the registers that are live on a walk backward through a block.

use crate::isa::Isa;
use crate::mir::{Inst, Reg, RegClass};

/// A count for each register class.
pub type Pressure = [i32; RegClass::COUNT];

/// A count for each register class, by its index.
#[inline]
pub fn by_class(count: impl FnMut(usize) -> i32) -> Pressure {
    std::array::from_fn(count)
}

/// The registers that are live at a point, with a log so that a trial can be undone.
pub struct Live {
    is_live: Vec<bool>,
    pub count: Pressure,
    changes: Vec<Reg>,
}

impl Live {
    pub fn new(reg_count: usize) -> Live {
        Live { is_live: vec![false; reg_count], count: Pressure::default(), changes: Vec::with_capacity(2 * reg_count) }
    }

    #[inline]
    pub fn contains(&self, reg: Reg) -> bool {
        reg.is_virtual() && self.is_live[reg.index()]
    }

    #[inline]
    fn toggle(&mut self, reg: Reg) {
        self.is_live[reg.index()] ^= true;
        self.count[reg.class() as usize] += 2 * i32::from(self.is_live[reg.index()]) - 1;
    }

    #[inline]
    fn set(&mut self, reg: Reg, is_live: bool) {
        if reg.is_virtual() && self.is_live[reg.index()] != is_live {
            self.toggle(reg);
            self.changes.push(reg);
        }
    }

    #[inline]
    pub fn insert(&mut self, reg: Reg) {
        self.set(reg, true);
    }

    /// A state that `undo` can return to.
    pub fn mark(&self) -> usize {
        self.changes.len()
    }

    /// The registers that have become live or dead since a mark.
    pub fn changed_since(&self, mark: usize) -> &[Reg] {
        &self.changes[mark..]
    }

    pub fn undo(&mut self, kept: usize) {
        debug_assert!(kept <= self.changes.len(), "marks are undone in reverse order");
        while let Some(reg) = (self.changes.len() > kept).then(|| self.changes.pop()).flatten() {
            self.toggle(reg);
        }
    }

    pub fn clear(&mut self) {
        self.undo(0);
    }

    /// Moves the point from after an instruction to before it.
    #[inline]
    pub fn step_over<I: Isa>(&mut self, inst: &Inst<I>) {
        inst.defs().iter().for_each(|&def| self.set(def, false));
        inst.uses().iter().for_each(|&reg| self.set(reg, true));
    }

    /// How many of these registers, which differ, are not yet live.
    pub fn newcomers(&self, regs: &[Reg]) -> Pressure {
        let mut count = Pressure::default();
        regs.iter().for_each(|reg| count[reg.class() as usize] += i32::from(!self.is_live[reg.index()]));
        count
    }

    /// The highest counts in the code that ends at this point.
    pub fn peak<'a, I: Isa>(&mut self, insts: impl DoubleEndedIterator<Item = &'a Inst<I>>) -> Pressure {
        let (kept, mut peak) = (self.mark(), self.count);
        for inst in insts.rev() {
            self.step_over(inst);
            peak = by_class(|class| peak[class].max(self.count[class]));
        }
        self.undo(kept);
        peak
    }
}
