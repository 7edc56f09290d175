//! Fills in a template, and bounds how much code the result may be.

use riffle_ir::{AsmPiece, Assembly, asm_statements};

use super::Syntax;
use crate::mir::{AssemblySize, Piece, Reg, RegClass, Symbol};

/// What an operand has turned out to be.
#[derive(Clone, Copy, Debug)]
pub enum Spelling {
    /// The register at this index of the instruction's, which holds this many bits.
    Register(RegClass, usize, u32),
    /// A register that the allocator does not hand out.
    Reserved(Reg),
    /// Memory whose address is in the register at this index.
    Memory(usize),
    Number(i64),
    /// The zero register, for an operand of this many bits.
    Zero(u32),
    Symbol(Symbol, i64),
    /// The label with this exit.
    Label(u32),
    /// A flag output, which has no name.
    Flags,
}

/// The text of a statement, as it is put together.
pub struct Text {
    pub pieces: Vec<Piece>,
    pub is_apple: bool,
    /// Whether the assembler reads Intel's syntax at this point.
    pub is_intel: bool,
}

impl Text {
    pub fn push(&mut self, text: &str) {
        match self.pieces.last_mut() {
            Some(Piece::Text(last)) => *last += text,
            _ => self.pieces.push(Piece::Text(text.into())),
        }
    }

    pub fn register(&mut self, letter: char, index: usize) {
        self.pieces.push(Piece::Register(index, letter));
    }

    /// A label of this copy of the statement alone.
    pub fn label(&mut self, name: &str) {
        self.push(self.private_prefix());
        self.push(name);
        self.push("_");
        self.pieces.push(Piece::Unique);
    }

    fn private_prefix(&self) -> &'static str {
        if self.is_apple { "L" } else { ".L" }
    }

    pub(super) fn fill<I: Syntax>(&mut self, assembly: &Assembly, operands: &[Spelling]) -> Result<(), String> {
        let switches = if assembly.is_intel && !assembly.is_blank() { I::INTEL_SYNTAX } else { None };
        self.is_intel = switches.is_some();
        let [before, after] = switches.unwrap_or_default();
        self.push(before);
        for piece in assembly.pieces()? {
            match piece {
                AsmPiece::Text(text) => self.push(text),
                AsmPiece::Unique => self.pieces.push(Piece::Unique),
                AsmPiece::PrivatePrefix => self.push(self.private_prefix()),
                AsmPiece::CommentStart => self.push(I::COMMENT),
                AsmPiece::Operand { number, modifier } => {
                    if !I::write_operand(self, operands[number], modifier) {
                        let with = modifier.map_or(String::new(), |letter| format!(" with the modifier `{letter}`"));
                        return Err(format!("operand {number} of this inline assembly cannot be written{with}"));
                    }
                }
            }
        }
        self.push(after);
        self.is_intel = false;
        Ok(())
    }

    /// An upper bound on the code, for deciding whether a branch across it reaches. A directive that is not known here
    /// may make any amount, as may any word if the module has macros.
    pub(super) fn size(&self, has_macros: bool) -> AssemblySize {
        let words = self.pieces.iter().map(|piece| if let Piece::Text(text) = piece { text.as_str() } else { "0" });
        // On Apple's systems `%%` ends a statement.
        let statements = asm_statements(&words.collect::<String>().replace("%%", "\n"));
        if statements.is_empty() {
            return AssemblySize::Blank;
        }
        let total = statements.iter().try_fold(0_u32, |total, statement| total.checked_add(instructions(statement)?));
        match total {
            Some(count) if !has_macros => AssemblySize::AtMost(count),
            _ => AssemblySize::Unknown,
        }
    }
}

/// The room that one statement takes, counted in instructions.
fn instructions(statement: &str) -> Option<u32> {
    const DATA: [&str; 11] =
        [".inst", ".byte", ".hword", ".short", ".2byte", ".word", ".long", ".4byte", ".xword", ".quad", ".8byte"];
    const NO_CODE: [&str; 4] = [".arch", ".cpu", ".cfi_", ".unreq"];
    let is_label =
        |label: &str| label.trim().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._$".contains(&byte));
    let mut rest = statement;
    while let Some((_, after)) = rest.split_once(':').filter(|(label, _)| is_label(label)) {
        rest = after;
    }
    match rest.split_whitespace().next() {
        Some(word) if DATA.contains(&word) => u32::try_from(2 * rest.split(',').count()).ok(),
        Some(word) if NO_CODE.iter().any(|directive| word.starts_with(directive)) => Some(0),
        Some(word) if word.starts_with('.') => None,
        word => Some(word.is_some().into()),
    }
}

#[test]
fn the_size_of_a_template_is_bounded_or_unknown() {
    let size =
        |text: &str| Text { pieces: vec![Piece::Text(text.into())], is_apple: false, is_intel: false }.size(false);
    assert_eq!(size("// nothing"), AssemblySize::Blank);
    assert_eq!(size("1: .Lx: subs x0, x0, #1; b.ne 1b\n2:\n.arch_extension crc\n.inst 1, 2"), AssemblySize::AtMost(6));
    assert_eq!(size("nop\n1: .rept 9000\nnop\n.endr"), AssemblySize::Unknown);
}
