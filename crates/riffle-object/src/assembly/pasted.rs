//! Inline and module-level assembly, which is pasted into the text as the program wrote it.
//!
//! Only an assembler knows how long such text is. In a function that has some, an offset is therefore no distance, and
//! only says between which instructions something stands. The same goes for all x86 text, where the assembler chooses
//! the length of each branch. Whatever needs a distance gets a label at each end:
//!
//! ```text
//! .L7:  adr  x16, .L7            .L9:                 // a jump table
//!       ...                            .long .L8-.L7
//!       // inline assembly
//!       .rept 9; nop; .endr
//! .L8:  ret
//! ```

use std::fmt::{self, Write};
use std::ops::Range;

use super::Printer;
use crate::{Architecture, Binding, Definition, Function, Place, RelocationKind, SectionKind, SymbolId, Unit};

/// A statement of inline assembly, or a line of module-level assembly.
#[derive(Clone, Debug)]
pub struct Pasted {
    /// In a function, the text goes before everything at this offset.
    pub offset: u32,
    pub pieces: Vec<Piece>,
    /// Whether it is more than comments.
    pub has_code: bool,
    /// What [`AssemblyText::origin`] answers for its lines.
    pub line: u32,
}

#[derive(Clone, Debug)]
pub enum Piece {
    Text(String),
    Symbol(SymbolId),
    /// A number that no other pasted text has.
    Unique,
}

#[derive(Debug, Default)]
pub struct AssemblyText {
    pub text: String,
    /// The bytes of each pasted text, and its line.
    pub(super) origins: Vec<(Range<usize>, u32)>,
}

impl AssemblyText {
    /// The [`Pasted::line`] of a line of the text, if it was pasted. The first line is 1.
    pub fn origin(&self, line: usize) -> Option<u32> {
        let start: usize = self.text.split_inclusive('\n').take(line.checked_sub(1)?).map(str::len).sum();
        self.origins.iter().find(|(bytes, _)| bytes.contains(&start)).map(|&(_, origin)| origin)
    }
}

impl Function {
    /// Whether its offsets are distances, as they are unless it has pasted code, or is listed for an assembler that
    /// chooses the length of each instruction.
    pub(crate) fn has_final_offsets(&self, architecture: Architecture) -> bool {
        let may_be_relaxed = !self.listing.is_empty() && architecture.instruction_alignment() == 1;
        !may_be_relaxed && !self.pasted.iter().any(|pasted| pasted.has_code)
    }
}

impl Unit {
    /// The first pasted text that only an assembler can turn into bytes.
    pub fn needs_assembler(&self) -> Option<&Pasted> {
        self.pasted().find(|pasted| pasted.has_code)
    }

    pub(crate) fn pasted(&self) -> impl Iterator<Item = &Pasted> {
        self.assembly.iter().chain(self.functions().flat_map(|(_, function)| &function.pasted))
    }

    /// The function that a symbol points into, and the offset there.
    pub(crate) fn function_around(&self, symbol: SymbolId) -> Option<(&Function, i64)> {
        let Place::Defined { definition, offset, .. } = self.symbols[symbol.0].place else { return None };
        Some((self.definitions[definition].function.as_deref()?, offset))
    }

    pub(crate) fn has_final_offsets_around(&self, symbol: SymbolId) -> bool {
        self.function_around(symbol).is_none_or(|(function, _)| function.has_final_offsets(self.architecture))
    }

    /// The offset of a label that moves with the length of the pasted code in its function.
    pub(super) fn floating_label(&self, id: SymbolId) -> Option<u32> {
        let (symbol, (function, offset)) = (&self.symbols[id.0], self.function_around(id)?);
        let is_label = symbol.binding == Binding::Private && symbol.name.is_empty() && id != function.symbol;
        if is_label && !function.has_final_offsets(self.architecture) { offset.try_into().ok() } else { None }
    }

    /// Appends four bytes that hold the distance between two offsets in a function.
    pub(crate) fn push_distance(&mut self, data: &mut Definition, function: SymbolId, span: Range<u32>) {
        if self.has_final_offsets_around(function) {
            return data.push(&span.end.wrapping_sub(span.start).to_le_bytes());
        }
        let [from, to] = [span.start, span.end].map(|offset| {
            let label = self.add_label();
            self.alias(label, function, offset.into(), Some(0));
            label
        });
        data.push_reference(RelocationKind::Difference(from, 4), to, 0);
    }

    /// A table of the distances from the offset `base` in a function to each of the others.
    pub fn jump_table(&mut self, function: SymbolId, base: u32, targets: impl Iterator<Item = u32>) -> Definition {
        let mut table = Definition::new(SectionKind::ReadOnly, 4, Vec::new());
        targets.for_each(|target| self.push_distance(&mut table, function, base..target));
        table
    }
}

impl Printer<'_> {
    /// Pastes texts that follow one another. If they take away any extension, the code after them gets it back.
    pub(super) fn paste<'p>(&mut self, texts: impl Iterator<Item = &'p Pasted>, indent: &str) -> fmt::Result {
        let first = self.out.len();
        for pasted in texts {
            let start = self.out.len();
            self.out += indent;
            for piece in &pasted.pieces {
                match piece {
                    Piece::Text(text) => self.out += text,
                    Piece::Symbol(symbol) => self.out += &self.names[symbol.0],
                    Piece::Unique => write!(self.out, "{}", self.origins.len())?,
                }
            }
            self.out.push('\n');
            self.origins.push((start..self.out.len(), pasted.line));
        }
        if may_narrow_architecture(&self.out[first..]) { self.architecture() } else { Ok(()) }
    }
}

fn may_narrow_architecture(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let narrows = |rest: &str| rest.strip_prefix("_extension").is_none_or(|name| name.trim_start().starts_with("no"));
    text.contains(".cpu") || text.split(".arch").skip(1).any(narrows)
}
