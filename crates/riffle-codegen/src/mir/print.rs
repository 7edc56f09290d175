//! Machine IR as text, for `--print-after-all` and for messages. Nothing reads it back.
//!
//! An instruction is `DEFS = opcode.shape USES, EXTRA`. Unlike assembly, this needs neither physical registers nor an
//! encoding, and it shows the old value of a register that is both read and written.

use std::fmt;

use super::{Callee, Function, Inst, Reg};
use crate::isa::Isa;

fn list<T: fmt::Debug>(items: &[T]) -> String {
    items.iter().map(|item| format!("{item:?}")).collect::<Vec<_>>().join(", ")
}

fn registers<I: Isa>(regs: &[Reg]) -> String {
    let name = |&reg: &Reg| if reg.is_virtual() { format!("{reg:?}") } else { I::register_name(reg) };
    regs.iter().map(name).collect::<Vec<_>>().join(", ")
}

impl<I: Isa> fmt::Debug for Inst<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.def_count > 0 {
            write!(f, "{} = ", registers::<I>(self.defs()))?;
        }
        let (name, extra) = I::describe(self);
        let separator = if self.uses().is_empty() || extra.is_empty() { "" } else { ", " };
        let text = format!("{name} {}{separator}{extra}", registers::<I>(self.uses()));
        f.write_str(&text.trim_end().to_ascii_lowercase())
    }
}

impl<I: Isa> fmt::Debug for Function<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for &block in &self.layout {
            let data = &self.blocks[block];
            writeln!(
                f,
                "{block}:  ; from [{}], to [{}], frequency {}",
                list(&data.preds),
                list(&data.succs),
                data.frequency
            )?;
            for phi in &data.phis {
                writeln!(f, "  {:?} = phi {}", phi.def, list(&phi.args))?;
            }
            for inst in &data.insts {
                write!(f, "  {inst:?}")?;
                if let Some(transfer) = self.transfer(inst) {
                    write!(f, "  ; in [{}]", list(&transfer.places))?;
                    if transfer.callee != Callee::None {
                        write!(f, ", to {:?}", transfer.callee)?;
                    }
                }
                writeln!(f)?;
            }
        }
        Ok(())
    }
}
