//! A finished function as lines of assembly.

use std::fmt::Write;

use super::Code;
use crate::cpu::Features;
use crate::mir::{Inst, Opcode};

/// Stands in a listing for the operand of a fixup, whose spelling depends on the object format.
pub const SYMBOL_PLACEHOLDER: &str = "$";

impl Code {
    /// A string for each instruction, after its label if it has one. Labels are `prefix` and a number.
    pub fn listing(&self, prefix: &str) -> Vec<String> {
        let mut labelled: Vec<u32> = self.jumps.iter().map(|jump| jump.1).collect();
        labelled.sort_unstable();
        labelled.dedup();
        let label = |index: u32| labelled.binary_search(&index).ok().map(|number| format!("{prefix}{}", number + 1));
        let mut jumps = self.jumps.iter().peekable();
        let line = |(index, inst): (u32, &Inst)| {
            let mut line = label(index).map_or_else(|| "\t".into(), |label| label + ":\n\t");
            let target = jumps.next_if(|jump| jump.0 == index).and_then(|jump| label(jump.1));
            if inst.op == Opcode::Assembly {
                line += "// inline assembly";
            } else if inst.print(target.as_deref().unwrap_or(SYMBOL_PLACEHOLDER), &mut line).is_err() {
                let _ = write!(line, "<{inst:?}>");
            }
            line
        };
        (0..).zip(&self.insts).map(line).collect()
    }

    /// The extensions that its instructions need.
    pub fn features(&self) -> Features {
        self.insts.iter().map(Inst::features).collect()
    }
}
