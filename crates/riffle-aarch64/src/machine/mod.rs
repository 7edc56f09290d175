//! The passes between lowering and emission.

mod access;
pub(crate) mod branches;
mod carry;
pub(crate) mod cfg;
mod erratum;
pub(crate) mod frequency;
mod hoist;
mod layout;
pub(crate) mod live;
mod pair;
mod repeats;
pub(crate) mod schedule;
mod sweep;
mod writeback;

use self::cfg::Cfg;
use crate::frame::Frame;
use crate::mir::{Function, Inst, InstFlags, Opcode, Reg};
use crate::{Target, regalloc};

/// Turns freshly lowered code into code that can be emitted. `after` is shown the result of each group of passes.
pub fn finish(func: &mut Function, target: &Target, after: impl Fn(&'static str, &Function)) {
    let cfg = improve(func, target);
    after("hoist", func);
    writeback::run(func, &cfg, target);
    schedule::run(func, &cfg, target);
    carry::run(func, &cfg);
    after("schedule", func);
    regalloc::allocate(func, &cfg, target);
    after("allocate", func);
    repeats::remove(func);
    branches::tidy(func);
    let frame = Frame::plan(func);
    layout::place_blocks(func);
    frame.build(func);
    if target.avoids_erratum_835769 {
        erratum::separate_accesses_from_multiplies(func);
    }
    after("frame", func);
}

/// The passes that decide which instructions there are, and in which blocks. The function stays in SSA form.
pub(crate) fn improve(func: &mut Function, target: &Target) -> Cfg {
    let cfg = Cfg::order(func);
    frequency::estimate(func, &cfg);
    sweep::run(func);
    hoist::run(func, &cfg, target);
    pair::run(func);
    cfg
}

/// Whether an instruction may be repeated, shared, or moved to wherever its inputs are available.
pub(crate) fn is_movable(inst: &Inst) -> bool {
    inst.is_pure() && !inst.flags.contains(InstFlags::VOLATILE) && !inst.regs.contains(&Reg::SP)
}

/// Whether an instruction is one of three that differ only in which input is tied to the result.
pub(crate) fn is_bit_select(inst: &Inst) -> bool {
    matches!(inst.op, Opcode::Bsl | Opcode::Bit | Opcode::Bif)
}

/// Says which registers have been replaced by others.
struct Renaming(Vec<Option<Reg>>);

impl Renaming {
    fn new(func: &Function) -> Renaming {
        Renaming(vec![None; func.reg_count])
    }

    /// `new` must not be replaced by `old`, directly or not.
    fn replace(&mut self, old: Reg, new: Reg) {
        self.0[old.index()] = Some(new);
    }

    fn resolve(&self, mut reg: Reg) -> Reg {
        while let Some(&Some(new)) = reg.is_virtual().then(|| self.0.get(reg.index())).flatten() {
            reg = new;
        }
        reg
    }

    fn apply(&self, regs: &mut [Reg]) {
        regs.iter_mut().for_each(|reg| *reg = self.resolve(*reg));
    }

    /// Instructions are renamed as they are met, but a phi's arguments may be defined after it.
    fn apply_to_phis(&self, func: &mut Function) {
        func.blocks.values_mut().flat_map(|data| &mut data.phis).for_each(|phi| self.apply(&mut phi.args));
    }
}
