//! A finished function as lines of assembly.

use std::fmt::Write;

use riffle_codegen::emit::{Listing, labelled_lines};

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
        labelled_lines(&self.insts, &self.jumps, prefix, |inst, target| {
            let mut line = String::new();
            if inst.op == Opcode::Assembly {
                line += "// inline assembly";
            } else if isa::print(inst, target, &mut line).is_err() {
                let _ = write!(line, "<{inst:?}>");
            }
            line
        })
    }

    fn features(&self) -> Vec<&'static str> {
        self.insts.iter().map(Inst::features).collect::<Features>().names().collect()
    }
}
