//! The parser, in three steps.
//!
//! An outline finds every top-level entity and declares every symbol without reading further. The attribute groups,
//! metadata and globals are read next. By then the context is complete, so each body can be read on its own thread.
//! Nothing is folded, and only what reading needs is checked: the verifier does the rest.

mod assembly;
mod attributes;
mod body;
mod calls;
mod compaction;
mod constants;
mod cursor;
mod expansions;
mod globals;
mod instructions;
mod locals;
mod metadata;
mod outline;
mod types;

use std::ops::{Deref, DerefMut};

use rayon::prelude::*;
use riffle_ir::{Attachments, Attrs, Context, Error, Linkage, Module, Symbol, Visibility};
use rustc_hash::FxHashMap;

use self::body::Worker;
pub(crate) use self::cursor::{Cursor, is_name_byte};
use self::cursor::{Fault, Lines, Name, Parsed, fault};
use self::outline::Scope;

/// How deeply types, constants and metadata may nest.
pub const MAX_NESTING: u32 = 200;

/// Reads a module on this thread.
pub fn parse(text: &str) -> Result<Module, Error> {
    read_module(text, false).map_err(|fault| locate(text, fault))
}

/// Reads a module, sharing its bodies among the threads of the current `rayon` pool. The result is that of [`parse`].
pub fn parse_in_parallel(text: &str) -> Result<Module, Error> {
    read_module(text, true).map_err(|fault| locate(text, fault))
}

fn read_module(text: &str, parallel: bool) -> Parsed<Module> {
    if u32::try_from(text.len()).is_err() {
        return fault(0, "the text is larger than the limit of 4 GiB");
    }
    let mut cx = Context::default();
    let (mut scope, outline) = outline::scan(text, &mut cx)?;
    let definitions = outline.read(&mut scope, &mut cx)?;
    let worker = || Worker::new(Parser::new(&cx, &scope));
    let functions = if parallel {
        // Collected twice, so that the first error in the text wins.
        let results: Vec<_> = definitions.par_iter().map_init(worker, Worker::read_body).collect();
        results.into_iter().collect::<Parsed<_>>()?
    } else {
        let mut worker = worker();
        let mut functions = Vec::with_capacity(definitions.len());
        for definition in &definitions {
            functions.push(worker.read_body(definition)?);
        }
        functions
    };
    if cx.metadata.module_flag("SemanticInterposition").and_then(|flag| flag.int()).is_some_and(|is_on| is_on != 0) {
        for global in cx.globals.values_mut() {
            global.preemptible =
                !global.dso_local && global.linkage == Linkage::External && global.visibility == Visibility::Default;
        }
    }
    cx.metadata.text = scope.into_debug_text();
    Ok(Module { cx, functions })
}

fn locate(text: &str, Fault(fault): Fault) -> Error {
    let (offset, message) = *fault;
    let line_start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let column = text[line_start..offset].trim_start_matches('\u{feff}').chars().count() as u32 + 1;
    let mut error = Error::new(message).at(Lines::new(text).at(offset));
    error.column = column;
    error
}

/// A cursor, with what is needed to read types, constants, attributes and metadata anywhere in the module.
struct Parser<'a, 'm> {
    cursor: Cursor<'a>,
    cx: &'m Context,
    scope: &'m Scope<'a>,
    depth: u32,
    /// The greatest `depth` since it was last reset, which tells how deep a named type is.
    deepest: u32,
    /// The attributes of parameters by their text, so that equal ones share an allocation.
    known_attrs: FxHashMap<&'a str, Attrs>,
    known_attachments: FxHashMap<metadata::AttachmentList<'a>, Attachments>,
    /// Each `dso_local_equivalent` so far, with its offset.
    local_equivalents: Vec<(Symbol, usize)>,
}

impl<'a, 'm> Parser<'a, 'm> {
    fn new(cx: &'m Context, scope: &'m Scope<'a>) -> Self {
        let cursor = Cursor::new(scope.text, 0);
        let (known_attrs, known_attachments, local_equivalents) = Default::default();
        Parser { cursor, cx, scope, depth: 0, deepest: 0, known_attrs, known_attachments, local_equivalents }
    }

    /// Fails if `levels` more of nesting would pass the limit.
    fn reach(&mut self, levels: u32) -> Parsed<()> {
        self.deepest = self.deepest.max(self.depth + levels);
        if self.depth + levels > MAX_NESTING {
            return self.fail(format!("this nests deeper than the limit of {MAX_NESTING}, or contains itself"));
        }
        Ok(())
    }

    /// Every recursion goes through here.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.reach(1)?;
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// `@name`.
    fn symbol(&mut self) -> Parsed<Symbol> {
        let start = self.offset();
        let name = self.name_after(b'@')?;
        self.symbol_named(&name, start)
    }

    fn symbol_named(&self, name: &Name<'_>, offset: usize) -> Parsed<Symbol> {
        match self.cx.symbol(&globals::symbol_name(name)) {
            Some(symbol) => Ok(symbol),
            None => fault(offset, format!("`@{name}` is not defined or declared")),
        }
    }
}

impl<'a> Deref for Parser<'a, '_> {
    type Target = Cursor<'a>;

    #[inline]
    fn deref(&self) -> &Cursor<'a> {
        &self.cursor
    }
}

impl DerefMut for Parser<'_, '_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.cursor
    }
}
