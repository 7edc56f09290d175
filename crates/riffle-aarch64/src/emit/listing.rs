//! A finished function as lines of assembly.

use std::fmt::Write;

use riffle_codegen::emit::{Listing, SYMBOL_PLACEHOLDER};

use crate::cpu::Features;
use crate::isa::{self, Instruction};
use crate::mir::{Inst, Opcode};

pub(super) struct Instructions {
    pub insts: Vec<Inst>,
    /// The index of each instruction that refers to another, and that other's.
    pub jumps: Vec<(u32, u32)>,
}

impl Listing for Instructions {
    fn lines(&self, prefix: &str) -> Vec<String> {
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
            } else if isa::print(inst, target.as_deref().unwrap_or(SYMBOL_PLACEHOLDER), &mut line).is_err() {
                let _ = write!(line, "<{inst:?}>");
            }
            line
        };
        (0..).zip(&self.insts).map(line).collect()
    }

    fn features(&self) -> Vec<&'static str> {
        self.insts.iter().map(Inst::features).collect::<Features>().names().collect()
    }
}
