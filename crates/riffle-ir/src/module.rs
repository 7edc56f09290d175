//! A module: function bodies, and the context that they share. A pass changes one body and only reads the context.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::{Align, Attachments, Constant, Function, Metadata, ModuleAssembly, Signature, Type, Types};

#[derive(Clone, Default, Debug)]
pub struct Module {
    pub cx: Context,
    /// The bodies, in the order of the text.
    pub functions: Vec<Function>,
}

/// A function, variable or alias.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);
entity_impl!(Symbol, "g");

#[derive(Clone, Default, Debug)]
pub struct Context {
    pub source_filename: Option<Box<str>>,
    pub triple: Option<Box<str>>,
    pub data_layout: Option<Box<str>>,
    /// The lines of `module asm`.
    pub assembly: Vec<ModuleAssembly>,
    pub types: Types,
    pub metadata: Metadata,
    pub globals: PrimaryMap<Symbol, Global>,
    names: FxHashMap<Arc<str>, Symbol>,
}

impl Context {
    /// Adds a global. Its name must be new.
    pub fn declare(&mut self, global: Global) -> Symbol {
        let name = global.name.clone();
        let symbol = self.globals.push(global);
        self.names.insert(name, symbol);
        symbol
    }

    pub fn symbol(&self, name: &str) -> Option<Symbol> {
        self.names.get(name).copied()
    }
}

impl Index<Symbol> for Context {
    type Output = Global;

    #[inline]
    fn index(&self, symbol: Symbol) -> &Global {
        &self.globals[symbol]
    }
}

impl IndexMut<Symbol> for Context {
    fn index_mut(&mut self, symbol: Symbol) -> &mut Global {
        &mut self.globals[symbol]
    }
}

#[derive(Clone, Debug)]
pub struct Global {
    /// Without `@`, quotes or escapes.
    pub name: Arc<str>,
    pub kind: GlobalKind,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub dso_local: bool,
    /// Whether the loader may put another object's definition in its place, which may behave differently.
    pub preemptible: bool,
    pub unnamed_addr: UnnamedAddr,
    pub thread_local: Option<TlsModel>,
    pub align: Option<Align>,
    pub section: Option<Box<str>>,
    pub comdat: Option<Comdat>,
    pub metadata: Attachments,
    /// Its line in the IR text.
    pub line: u32,
}

#[derive(Clone, Debug)]
pub enum GlobalKind {
    /// If `defined`, the module has a body for it.
    Function {
        signature: Arc<Signature>,
        defined: bool,
    },
    Variable {
        ty: Type,
        initializer: Option<Constant>,
        constant: bool,
        externally_initialized: bool,
    },
    Alias {
        ty: Type,
        target: Symbol,
        offset: i64,
    },
    /// Nothing uses it any more; it is neither printed nor emitted.
    Removed,
}

impl Global {
    /// An external global with every other property at its default.
    pub fn new(name: impl Into<Arc<str>>, kind: GlobalKind) -> Global {
        Global {
            name: name.into(),
            kind,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dso_local: false,
            preemptible: false,
            unnamed_addr: UnnamedAddr::No,
            thread_local: None,
            align: None,
            section: None,
            comdat: None,
            metadata: Attachments::NONE,
            line: 0,
        }
    }

    pub fn signature(&self) -> Option<&Arc<Signature>> {
        if let GlobalKind::Function { signature, .. } = &self.kind { Some(signature) } else { None }
    }

    pub fn is_defined(&self) -> bool {
        match &self.kind {
            GlobalKind::Function { defined, .. } => *defined,
            GlobalKind::Variable { initializer, .. } => initializer.is_some(),
            GlobalKind::Alias { .. } => true,
            GlobalKind::Removed => false,
        }
    }

    /// Whether the linker or the loader may choose a definition that behaves differently.
    pub fn is_interposable(&self) -> bool {
        self.preemptible
            || matches!(self.linkage, Linkage::LinkOnce | Linkage::Weak | Linkage::Common | Linkage::ExternWeak)
    }

    /// Whether code may reach it by its distance, in an executable or else in a `shared` library. The linker of a
    /// library does not know what is `dso_local`, so there that counts only with a local alias.
    pub fn is_near(&self, shared: bool) -> bool {
        let is_promised = if shared { self.needs_local_alias() } else { self.dso_local };
        self.linkage != Linkage::ExternWeak
            && (is_promised || self.linkage.is_local() || self.visibility != Visibility::Default)
    }

    /// Whether it is an exported function, yet its own module means this very definition, which no linker will discard.
    /// A variable gets no alias: a copy relocation may move it into the executable, and the alias would stay behind.
    pub fn needs_local_alias(&self) -> bool {
        let is_exported = self.linkage == Linkage::External && self.visibility == Visibility::Default;
        let is_own = self.is_defined() && matches!(self.kind, GlobalKind::Function { .. });
        self.dso_local && is_exported && is_own && self.comdat.as_ref().is_none_or(|comdat| !comdat.deduplicate)
    }

    /// The contents of a variable that never changes and that the linker cannot exchange for another.
    pub fn constant_contents(&self) -> Option<(Type, &Constant)> {
        match &self.kind {
            GlobalKind::Variable { ty, initializer: Some(contents), constant: true, externally_initialized: false }
                if !self.is_interposable() =>
            {
                Some((*ty, contents))
            }
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Linkage {
    External,
    Private,
    Internal,
    AvailableExternally,
    LinkOnce,
    LinkOnceOdr,
    Weak,
    WeakOdr,
    Common,
    Appending,
    ExternWeak,
}

impl Linkage {
    /// Whether other objects cannot name it.
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Private | Linkage::Internal)
    }

    /// Whether it may be dropped when this module does not use it.
    pub fn is_discardable(self) -> bool {
        self.is_local() || matches!(self, Linkage::LinkOnce | Linkage::LinkOnceOdr | Linkage::AvailableExternally)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Visibility {
    Default,
    Hidden,
    Protected,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum UnnamedAddr {
    No,
    Local,
    Global,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, PartialOrd, Ord)]
pub enum TlsModel {
    GeneralDynamic,
    LocalDynamic,
    InitialExec,
    LocalExec,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Comdat {
    pub name: Arc<str>,
    /// False for `nodeduplicate`; every other selection kind keeps any one copy.
    pub deduplicate: bool,
}
