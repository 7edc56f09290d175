//! Inline assembly, which stays text. One word stands in for each statement, so that what comes before it and what
//! comes after have different offsets.

use super::{Code, Emitter};
use crate::mir::{AssemblySize, Inst, Opcode, Piece};

/// A statement whose registers have been filled in.
#[derive(Clone, Debug)]
pub struct Pasted {
    /// The text goes before everything at this offset, and after the word that stands in for it.
    pub offset: u32,
    /// None of them is a register.
    pub pieces: Vec<Piece>,
    /// Whether it is more than comments.
    pub has_code: bool,
    /// Where it is in the IR text.
    pub line: u32,
}

impl Code {
    /// The first statement that only an assembler can turn into bytes.
    pub fn needs_assembler(&self) -> Option<&Pasted> {
        self.pasted.iter().find(|pasted| pasted.has_code)
    }
}

impl Emitter {
    pub(super) fn paste(&mut self, inst: Inst) {
        let Some(assembly) = self.function.transfer(&inst).and_then(|transfer| transfer.assembly.as_deref()) else {
            return;
        };
        let filled = |piece: &Piece| match *piece {
            Piece::Register(index) => Piece::Text(inst.regs[index].number().to_string()),
            _ => piece.clone(),
        };
        let (pieces, line) = (assembly.pieces.iter().map(filled).collect(), assembly.line);
        let has_code = assembly.size != AssemblySize::Blank;
        if has_code {
            self.push_bare(Opcode::Assembly);
        }
        self.code.pasted.push(Pasted { offset: 4 * self.position(), pieces, has_code, line });
    }
}
