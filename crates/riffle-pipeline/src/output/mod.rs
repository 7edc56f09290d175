//! A compiled module as assembly text or an object file: its functions, variables and aliases become a
//! [`riffle_object::Unit`], which either writer can read.

mod data;
mod debug;
mod function;
mod requests;

use riffle_codegen::Platform;
use riffle_codegen::emit::Code;
use riffle_codegen::mir::Constant;
use riffle_ir::{Context, Global, GlobalKind, Linkage, Module, ModuleAssembly, Symbol, Visibility};
use riffle_object::{
    self as object, AssemblyText, Binding, Format, Group, Pasted, Piece, Section, SectionKind, SymbolId, SymbolKind,
    Unit,
};
use rustc_hash::FxHashMap;

use crate::{Architecture, Error};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub architecture: Architecture,
    pub platform: Platform,
    /// Whether the code was generated for a shared library.
    pub shared: bool,
    /// Gives each function, or each variable, a section of its own, so that an ELF linker can drop it.
    pub function_sections: bool,
    pub data_sections: bool,
    /// Whether the code is for the JIT, where no export takes the place of a library's function.
    pub is_loaded: bool,
}

/// `code` is parallel to the module's functions. A function without code is left undefined.
pub fn assembly(
    module: &Module,
    code: &[Option<Code>],
    options: &Options,
    extensions: Option<String>,
) -> Result<AssemblyText, Error> {
    Unit { extensions, ..describe(module, code, options, true)? }.to_assembly().map_err(Error::new)
}

/// As [`assembly`], but a relocatable object.
pub fn object(module: &Module, code: &[Option<Code>], options: &Options) -> Result<Vec<u8>, Error> {
    finished_unit(module, code, options)?.into_object().map_err(Error::new)
}

/// Whether the module has inline or module-level assembly that is more than comments.
pub fn needs_assembler(module: &Module, code: &[Option<Code>]) -> bool {
    ModuleAssembly::has_code(&module.cx.assembly) || code.iter().flatten().any(|code| code.needs_assembler().is_some())
}

/// The module as a unit that has all its bytes, so that it can be written as an object or loaded.
pub fn finished_unit(module: &Module, code: &[Option<Code>], options: &Options) -> Result<Unit, Error> {
    let unit = describe(module, code, options, false)?;
    let Some(pasted) = unit.needs_assembler() else { return Ok(unit) };
    let what = if ModuleAssembly::has_code(&module.cx.assembly) { "module-level" } else { "inline" };
    let cause = format!(
        "{what} assembly needs an assembler, and neither the JIT nor `Emit::Object` runs one: \
         ask for `Emit::Assembly` and assemble that, or use intrinsics"
    );
    Err(Error::new(cause).at(pasted.line))
}

/// The module as a unit, in which each global has the index of its symbol.
fn describe(module: &Module, code: &[Option<Code>], options: &Options, listings: bool) -> Result<Unit, Error> {
    let cx = &module.cx;
    data::check_size(cx)?;
    let mut unit = Unit {
        architecture: options.architecture,
        format: if options.platform == Platform::Apple { Format::MachO } else { Format::Elf },
        source_name: cx.source_filename.as_deref().map(String::from),
        assembly: module_assembly(&cx.assembly),
        symbols: cx.globals.values().map(declaration).collect(),
        ..Unit::default()
    };
    if let Some(GlobalKind::Variable { initializer: Some(list), .. }) =
        cx.symbol("llvm.used").map(|list| &cx[list].kind)
    {
        list.for_each_symbol(|symbol| unit.symbols[id(symbol).0].retained = is_emitted(&cx[symbol]));
    }
    if unit.format == Format::Elf {
        for (symbol, global) in cx.globals.iter().filter(|(_, global)| is_emitted(global)) {
            unit.symbols[id(symbol).0].retained |= requests::is_associated(&cx.metadata, global);
        }
    }
    let mut writer =
        Writer { cx, options, unit, shared: Shared::default(), sources: debug::Sources::new(&cx.metadata) };
    for (function, code) in module.functions.iter().zip(code) {
        if let Some(code) = code
            && is_emitted(&cx[function.symbol])
        {
            writer.function(function, code, listings);
        }
    }
    for (symbol, global) in cx.globals.iter().filter(|(_, global)| is_emitted(global)) {
        writer.variable(symbol).map_err(|why| refusal(global, &why))?;
    }
    writer.aliases()?;
    let Writer { mut unit, mut shared, sources, .. } = writer;
    shared.pending.sort_by_key(|(_, data)| std::cmp::Reverse(data.align));
    shared.pending.into_iter().for_each(|(label, data)| unit.define(label, data));
    unit.files = sources.into_files();
    if options.shared && unit.format == Format::Elf {
        let aliased = cx.globals.iter().filter(|(_, global)| is_emitted(global) && global.needs_local_alias());
        unit.bind_locally(&aliased.map(|(symbol, _)| id(symbol)).collect());
    }
    unit.fold_code_labels();
    requests::pass_on(cx, &mut unit)?;
    Ok(unit)
}

fn module_assembly(entries: &[ModuleAssembly]) -> Vec<Pasted> {
    let any_code = ModuleAssembly::has_code(entries);
    let pasted = |entry: &ModuleAssembly| Pasted {
        offset: 0,
        pieces: vec![Piece::Text(entry.text.to_string())],
        has_code: any_code && !riffle_ir::asm_statements(&entry.text).is_empty(),
        line: entry.line,
    };
    entries.iter().map(pasted).collect()
}

pub fn refusal(global: &Global, why: &str) -> Error {
    Error::new(format!("`@{}` {why}", global.name)).at(global.line)
}

pub fn is_emitted(global: &Global) -> bool {
    global.is_defined()
        && global.linkage != Linkage::AvailableExternally
        && global.section.as_deref() != Some("llvm.metadata")
}

fn id(symbol: Symbol) -> SymbolId {
    SymbolId(symbol.as_u32() as usize)
}

fn declaration(global: &Global) -> object::Symbol {
    let kind = match global.kind {
        _ if global.thread_local.is_some() => SymbolKind::ThreadLocal,
        GlobalKind::Function { .. } => SymbolKind::Function,
        _ => SymbolKind::Data,
    };
    let binding = match global.linkage {
        Linkage::Private => Binding::Private,
        Linkage::Internal => Binding::Local,
        Linkage::External | Linkage::AvailableExternally | Linkage::Common | Linkage::Appending => Binding::Global,
        Linkage::LinkOnce | Linkage::LinkOnceOdr | Linkage::Weak | Linkage::WeakOdr | Linkage::ExternWeak => {
            Binding::Weak
        }
    };
    let visibility = match global.visibility {
        Visibility::Default => object::Visibility::Default,
        Visibility::Hidden => object::Visibility::Hidden,
        Visibility::Protected => object::Visibility::Protected,
    };
    object::Symbol { visibility, ..object::Symbol::new(global.name.clone(), kind, binding) }
}

/// The symbols that are made once for the whole module.
#[derive(Default)]
struct Shared {
    runtime: FxHashMap<&'static str, SymbolId>,
    constants: FxHashMap<Constant, SymbolId>,
    /// Constants and jump tables. They are defined last, the most aligned first.
    pending: Vec<(SymbolId, object::Definition)>,
    indirect: FxHashMap<SymbolId, SymbolId>,
    stubs: FxHashMap<Symbol, SymbolId>,
    blocks: FxHashMap<(Symbol, u32), SymbolId>,
}

struct Writer<'a> {
    cx: &'a Context,
    options: &'a Options,
    unit: Unit,
    shared: Shared,
    sources: debug::Sources<'a>,
}

impl Writer<'_> {
    fn section(&self, symbol: Symbol, kind: SectionKind) -> Section {
        let (global, is_retained) = (&self.cx[symbol], self.unit.symbols[id(symbol).0].retained);
        let is_apart =
            if kind == SectionKind::Text { self.options.function_sections } else { self.options.data_sections };
        let group = match &global.comdat {
            Some(comdat) => Some(Group { name: comdat.name.clone(), deduplicate: comdat.deduplicate }),
            None => (is_apart || is_retained).then(|| Group { name: global.name.clone(), deduplicate: false }),
        };
        Section { kind, name: global.section.clone(), group }
    }

    fn aliases(&mut self) -> Result<(), Error> {
        let cx = self.cx;
        for (alias, global) in cx.globals.iter().filter(|(_, global)| is_emitted(global)) {
            let GlobalKind::Alias { ty, .. } = global.kind else { continue };
            // The verifier has seen to it that the chain is short.
            let (mut target, mut offset) = (alias, 0i64);
            while let GlobalKind::Alias { target: next, offset: step, .. } = cx[target].kind {
                (target, offset) = (next, offset.wrapping_add(step));
            }
            let kind = self.unit.symbols[id(target).0].kind;
            self.unit.symbols[id(alias).0].kind = kind;
            if !self.unit.alias(
                id(alias),
                id(target),
                offset,
                (kind != SymbolKind::Function).then(|| cx.types.size(ty)),
            ) {
                return Err(refusal(global, "is an alias of something that this object will not hold"));
            }
        }
        Ok(())
    }
}
