//! Machine IR as text, for `--print-after-all` and for messages. Nothing reads it back.
//!
//! An instruction is `DEFS = opcode.shape USES, EXTRA`. Unlike assembly, this needs neither physical registers nor an
//! encoding, and it shows the old value of a register that is both read and written.

use std::fmt;

use super::{Callee, Extra, Function, Inst};

fn list<T: fmt::Debug>(items: &[T]) -> String {
    items.iter().map(|item| format!("{item:?}")).collect::<Vec<_>>().join(", ")
}

impl fmt::Debug for Inst {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.def_count > 0 {
            write!(f, "{} = ", list(self.defs()))?;
        }
        let shape = format!(".{:?}", self.shape).replace(".V", ".");
        let mut text =
            format!("{}{} {}", self.op.name(), if self.regs.is_empty() { "" } else { &shape }, list(self.uses()));
        let separator = if self.uses().is_empty() { "" } else { ", " };
        match self.extra {
            Extra::None | Extra::Transfer(_) => {}
            Extra::Imm(value) => text += &format!("{separator}#{value}"),
            Extra::Mem(address) => text += &format!("{separator}{address:?}"),
            extra => text += &format!("{separator}{extra:?}"),
        }
        f.write_str(&text.trim_end().to_ascii_lowercase())
    }
}

impl fmt::Debug for Function {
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
