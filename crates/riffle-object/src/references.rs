//! References that a linker would refuse or misread as they stand, and what each is made to name instead.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Binding, Definition, Format, Function, Place, Relocation, RelocationKind, SectionKind, SymbolId, Unit};

impl Unit {
    /// Adds code that jumps to `function`. Its distance is known at link time, wherever the function turns out to be.
    pub fn add_stub(&mut self, function: SymbolId) -> SymbolId {
        let mut stub = Definition::new(SectionKind::Text, 4, Vec::new());
        let (symbol, mut listing) = (self.add_label(), Vec::new());
        for (bytes, text) in self.architecture.stub() {
            listing.push((stub.size as u32, text.into()));
            stub.push(bytes);
        }
        let offset = stub.size - 4;
        stub.relocations.push(Relocation { offset, kind: RelocationKind::Jump, symbol: function, addend: 0 });
        stub.function = Some(Box::new(Function::new(symbol, listing)));
        self.define(symbol, stub);
        symbol
    }

    /// Makes each relative reference to one of these exported definitions name a private alias of it. An ELF linker
    /// assumes that the loader may replace what a shared library exports, and so refuses `adrp x0, f`.
    pub fn bind_locally(&mut self, symbols: &FxHashSet<SymbolId>) {
        let is_relative =
            |kind: RelocationKind| kind.needs_only_address() && !matches!(kind, RelocationKind::Absolute(_));
        let mut aliases = FxHashMap::default();
        for index in 0..self.definitions.len() {
            let mut relocations = std::mem::take(&mut self.definitions[index].relocations);
            for relocation in &mut relocations {
                let symbol = relocation.symbol;
                if is_relative(relocation.kind) && symbols.contains(&symbol) {
                    relocation.symbol = *aliases.entry(symbol).or_insert_with(|| self.private_alias(symbol));
                }
            }
            self.definitions[index].relocations = relocations;
        }
    }

    /// A label for this copy of a definition, even if the linker prefers another.
    pub(crate) fn private_alias(&mut self, symbol: SymbolId) -> SymbolId {
        let label = self.add_label();
        self.alias(label, symbol, 0, None);
        label
    }

    /// On Mach-O, replaces each label inside a function by the function's symbol plus an offset. The linkers start a
    /// new piece of code at every symbol, and would leave the rest of the function without unwind information.
    /// Where pasted code makes offsets uncertain, the labels are the assembler's own, and it does the same to them.
    pub fn fold_code_labels(&mut self) {
        if self.format != Format::MachO {
            return;
        }
        let mut folded = FxHashMap::default();
        for (index, symbol) in self.symbols.iter_mut().enumerate() {
            if let (Binding::Private, Place::Defined { definition, offset, .. }) = (symbol.binding, symbol.place)
                && let Some(function) = &self.definitions[definition].function
                && function.has_final_offsets(self.architecture)
                && symbol.name.is_empty()
                && function.symbol != SymbolId(index)
            {
                folded.insert(SymbolId(index), (function.symbol, offset));
                symbol.place = Place::Undefined;
            }
        }
        for relocation in self.definitions.iter_mut().flat_map(|definition| &mut definition.relocations) {
            if let Some(&(function, offset)) = folded.get(&relocation.symbol) {
                (relocation.symbol, relocation.addend) = (function, relocation.addend + offset);
            }
        }
    }
}
