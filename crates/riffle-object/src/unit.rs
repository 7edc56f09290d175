//! The description of one object file: symbols, and the runs of bytes that they point into.

use std::borrow::Cow;
use std::sync::Arc;

use crate::{
    Architecture, Frame, Line, Pasted, Piece, Relocation, RelocationKind, Section, SectionKind, SourceFile, Version,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Elf,
    MachO,
}

#[derive(Debug, Default)]
pub struct Unit {
    pub architecture: Architecture,
    pub format: Format,
    pub source_name: Option<String>,
    /// What an assembler's `.arch` must allow, if the dialect needs one.
    pub extensions: Option<String>,
    /// Module-level assembly, which comes before all definitions.
    pub assembly: Vec<Pasted>,
    pub symbols: Vec<Symbol>,
    pub definitions: Vec<Definition>,
    /// The files that line tables name. The first is the one that was compiled.
    pub files: Vec<SourceFile>,
    /// These three are for Mach-O's load commands. Each linker option is a list of words.
    pub oldest_macos: Version,
    pub sdk: Option<Version>,
    pub linker_options: Vec<Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolId(pub usize);

#[derive(Clone, Debug)]
pub struct Symbol {
    /// As in C. A leading `\x01` is dropped, and keeps the format's prefix off the rest.
    pub name: Arc<str>,
    pub kind: SymbolKind,
    pub binding: Binding,
    pub visibility: Visibility,
    pub place: Place,
    /// The linker must keep it even if nothing refers to it.
    pub retained: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    Data,
    ThreadLocal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// Local, and left out of the symbol table where possible. Its name may be empty.
    Private,
    Local,
    Global,
    Weak,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Default,
    Hidden,
    Protected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In another unit. It is written only if a relocation names it.
    Undefined,
    /// Within the definition of this index.
    Defined {
        definition: usize,
        offset: i64,
        size: u64,
    },
    Common {
        size: u64,
        align: u64,
    },
}

#[derive(Debug)]
pub struct Definition {
    pub section: Section,
    pub align: u64,
    /// The first of its `size` bytes. The rest are zero.
    pub bytes: Vec<u8>,
    pub size: u64,
    /// In order of offset.
    pub relocations: Vec<Relocation>,
    pub function: Option<Box<Function>>,
}

/// What a definition has beside its bytes if it is a function.
#[derive(Debug)]
pub struct Function {
    pub symbol: SymbolId,
    /// For assembly text: each instruction after its offset, with [`SYMBOL_PLACEHOLDER`](crate::SYMBOL_PLACEHOLDER) for
    /// the operand of its relocation and [`LABEL_PLACEHOLDER`](crate::LABEL_PLACEHOLDER) at the start of each label.
    pub listing: Vec<(u32, String)>,
    /// Its inline assembly, in order of offset.
    pub pasted: Vec<Pasted>,
    pub frame: Option<Frame>,
    /// Its name in the source, and the position of each run of instructions, if there is debug information.
    pub source_name: Option<String>,
    pub lines: Vec<Line>,
}

impl Function {
    /// A function without inline assembly, unwind rules or debug information.
    pub fn new(symbol: SymbolId, listing: Vec<(u32, String)>) -> Function {
        Function { symbol, listing, pasted: Vec::new(), frame: None, source_name: None, lines: Vec::new() }
    }
}

impl Definition {
    pub fn new(section: impl Into<Section>, align: u64, bytes: Vec<u8>) -> Definition {
        let size = bytes.len() as u64;
        Definition { section: section.into(), align, bytes, size, relocations: Vec::new(), function: None }
    }

    /// Appends a field for the linker to fill.
    pub fn push_reference(&mut self, kind: RelocationKind, symbol: SymbolId, addend: i64) {
        self.relocations.push(Relocation { offset: self.size, kind, symbol, addend });
        self.push(&[0; 8][..kind.bytes()]);
    }

    /// Appends a number as unsigned LEB128.
    pub(crate) fn push_unsigned(&mut self, value: u64) {
        crate::frames::push_unsigned(&mut self.bytes, value);
        self.size = self.bytes.len() as u64;
    }

    pub(crate) fn append(&mut self, other: Definition) {
        let moved = |relocation: Relocation| Relocation { offset: self.size + relocation.offset, ..relocation };
        self.relocations.extend(other.relocations.into_iter().map(moved));
        self.push(&other.bytes);
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        self.size = self.bytes.len() as u64;
    }
}

impl Symbol {
    /// A symbol with default visibility that has no place yet.
    pub fn new(name: impl Into<Arc<str>>, kind: SymbolKind, binding: Binding) -> Symbol {
        let (visibility, place) = (Visibility::Default, Place::Undefined);
        Symbol { name: name.into(), kind, binding, visibility, place, retained: false }
    }

    /// Whether it points into its definition, which a Mach-O linker must then not split there.
    pub(crate) fn is_interior(&self) -> bool {
        matches!(self.place, Place::Defined { offset, .. } if offset != 0)
    }

    pub(crate) fn linker_name(&self, format: Format) -> Cow<'_, str> {
        match (self.name.strip_prefix('\x01'), format) {
            (Some(exact), _) => exact.into(),
            (None, Format::Elf) => (*self.name).into(),
            (None, Format::MachO) => format!("_{}", self.name).into(),
        }
    }
}

impl Unit {
    pub fn add_symbol(&mut self, symbol: Symbol) -> SymbolId {
        self.symbols.push(symbol);
        SymbolId(self.symbols.len() - 1)
    }

    /// A nameless private symbol that has no place yet.
    pub fn add_label(&mut self) -> SymbolId {
        self.add_symbol(Symbol::new(Arc::default(), SymbolKind::Data, Binding::Private))
    }

    /// Places `symbol` at the start of a new definition.
    pub fn define(&mut self, mut symbol: SymbolId, definition: Definition) {
        if self.format == Format::MachO && definition.section.kind.is_thread_local() {
            symbol = self.define_thread_variable(symbol);
        }
        let place = Place::Defined { definition: self.definitions.len(), offset: 0, size: definition.size };
        self.symbols[symbol.0].place = place;
        self.definitions.push(definition);
    }

    /// Adds a definition under a new label.
    pub fn add_private(&mut self, definition: Definition) -> SymbolId {
        let label = self.add_label();
        self.define(label, definition);
        label
    }

    /// Places `alias` at an offset from `target`, and says whether the target has a place to share.
    pub fn alias(&mut self, alias: SymbolId, target: SymbolId, offset: i64, size: Option<u64>) -> bool {
        let Place::Defined { definition, offset: start, size: whole } = self.symbols[target.0].place else {
            return false;
        };
        let (offset, size) = (start.wrapping_add(offset), size.unwrap_or(whole));
        self.symbols[alias.0].place = Place::Defined { definition, offset, size };
        true
    }

    /// On Mach-O a thread-local's symbol names a descriptor. Gives the symbol for its initial value.
    fn define_thread_variable(&mut self, symbol: SymbolId) -> SymbolId {
        const BOOTSTRAP: &str = "_tlv_bootstrap";
        let known = self.symbols.iter().rposition(|symbol| &*symbol.name == BOOTSTRAP).map(SymbolId);
        let bootstrap =
            known.unwrap_or_else(|| self.add_symbol(Symbol::new(BOOTSTRAP, SymbolKind::Function, Binding::Global)));
        let name = format!("{}$tlv$init", self.symbols[symbol.0].name);
        let initial = self.add_symbol(Symbol::new(name, SymbolKind::Data, Binding::Local));
        let mut descriptor = Definition::new(SectionKind::ThreadVariables, 8, Vec::new());
        descriptor.push_reference(RelocationKind::Absolute(8), bootstrap, 0);
        descriptor.push(&[0; 8]);
        descriptor.push_reference(RelocationKind::Absolute(8), initial, 0);
        self.define(symbol, descriptor);
        initial
    }

    /// Each function, with its definition.
    pub(crate) fn functions(&self) -> impl Iterator<Item = (&Definition, &Function)> {
        self.definitions.iter().filter_map(|definition| Some((definition, definition.function.as_deref()?)))
    }

    /// Which symbols a file must hold: those that have a place, and those that something refers to.
    pub(crate) fn needed_symbols(&self) -> Result<Vec<bool>, String> {
        let mut needed: Vec<bool> = self.symbols.iter().map(|symbol| symbol.place != Place::Undefined).collect();
        for relocation in self.definitions.iter().flat_map(|definition| &definition.relocations) {
            needed[relocation.symbol.0] = true;
        }
        for piece in self.pasted().flat_map(|pasted| &pasted.pieces) {
            if let Piece::Symbol(symbol) = piece {
                needed[symbol.0] = true;
            }
        }
        for (symbol, _) in self.symbols.iter().zip(&needed).filter(|entry| *entry.1) {
            if symbol.place == Place::Undefined && matches!(symbol.binding, Binding::Private | Binding::Local) {
                return Err(format!("the local symbol {:?} is used but not defined", symbol.name));
            }
            if symbol.binding != Binding::Private && symbol.name.contains('\0') {
                return Err(format!("the name {:?} holds a NUL, which no object file can", symbol.name));
            }
        }
        Ok(needed)
    }
}
