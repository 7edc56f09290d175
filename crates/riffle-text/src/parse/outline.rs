//! The first look at a module: where each top-level entity is, so that any may refer to any other.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Mutex, OnceLock, PoisonError};

use riffle_ir::{Attrs, Context, Global, GlobalKind, Node, NodeId, Symbol, Type, UnnamedAddr};
use rustc_hash::FxHashMap;

use super::Parser;
use super::cursor::{Cursor, Lines, Name, Parsed, fault, next_in_code};
use super::globals::{Definition, symbol_name};
use super::types::NamedType;

/// What the text of a module defines besides its symbols.
#[derive(Default)]
pub(super) struct Scope<'a> {
    pub text: &'a str,
    pub types: FxHashMap<Name<'a>, NamedType>,
    pub attribute_groups: FxHashMap<u32, Attrs>,
    /// Whether each comdat keeps one copy.
    pub comdats: FxHashMap<Name<'a>, bool>,
    /// The function attributes of the declared intrinsics, which are no symbols.
    pub intrinsics: FxHashMap<Cow<'a, str>, Attrs>,
    /// For each function, the blocks that a `blockaddress` names, with their labels and where they are first named.
    pub labels: FxHashMap<Symbol, FxHashMap<Name<'a>, (u32, usize)>>,
    pub has_thread_locals: bool,
    /// What stands in for `x86_fp80`, once that has been read.
    pub x87: OnceLock<Type>,
    debug_text: Mutex<String>,
}

impl Scope<'_> {
    /// Keeps the text of a specialized node.
    pub fn specialized_node(&self, text: &str) -> Node {
        let mut kept = self.debug_text.lock().unwrap_or_else(PoisonError::into_inner);
        kept.push_str(text);
        Node::Specialized(kept.len() - text.len()..kept.len())
    }

    pub fn into_debug_text(self) -> String {
        self.debug_text.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The entities that remain to be read, by their offsets.
#[derive(Default)]
pub(super) struct Outline<'a> {
    attribute_groups: Vec<(u32, usize)>,
    tuples: Vec<(NodeId, usize)>,
    named_metadata: Vec<(Name<'a>, usize)>,
    globals: Vec<GlobalText<'a>>,
}

/// Where a variable, an alias or a function is.
struct GlobalText<'a> {
    /// An intrinsic has none.
    symbol: Option<Symbol>,
    /// All but a function's body.
    header: Range<usize>,
    lines: Lines<'a>,
    line_count: u32,
}

pub(super) fn scan<'a>(text: &'a str, cx: &mut Context) -> Parsed<(Scope<'a>, Outline<'a>)> {
    let start = text.len() - text.trim_start_matches('\u{feff}').len();
    let scope = Scope { text, ..Scope::default() };
    let mut scanner =
        Scanner { at: Cursor::new(text, start), lines: Lines::new(text), cx, scope, outline: Outline::default() };
    while !scanner.at.at_end() {
        scanner.entity()?;
    }
    scanner.find_block_addresses();
    Ok((scanner.scope, scanner.outline))
}

struct Scanner<'a, 'c> {
    at: Cursor<'a>,
    lines: Lines<'a>,
    cx: &'c mut Context,
    scope: Scope<'a>,
    outline: Outline<'a>,
}

impl<'a> Scanner<'a, '_> {
    fn entity(&mut self) -> Parsed<()> {
        let start = self.at.offset();
        match (self.at.peek(), self.at.word()) {
            (b'!', _) => self.metadata()?,
            (b'@', _) | (_, "define" | "declare") => self.global()?,
            (b'%', _) => {
                let name = self.assignment()?;
                self.at.expect_word("type")?;
                if self.scope.types.insert(name, NamedType::at(self.at.offset())).is_some() {
                    return fault(start, "this type is already defined");
                }
                self.skip_to_next_entity()?;
            }
            (b'$', _) => {
                let name = self.assignment()?;
                self.at.expect_word("comdat")?;
                self.scope.comdats.insert(name, self.at.take_word() != "nodeduplicate");
            }
            (b'^', _) | (_, "uselistorder" | "uselistorder_bb") => self.at.skip_line(),
            (_, "attributes") => {
                self.at.take_word();
                self.at.expect(b'#')?;
                let number = self.at.number()?;
                self.at.expect(b'=')?;
                self.outline.attribute_groups.push((number, self.at.offset()));
                self.at.skip_group()?;
            }
            (_, "source_filename") => self.cx.source_filename = Some(self.setting()?),
            (_, "target") => {
                self.at.take_word();
                match self.at.word() {
                    "triple" => self.cx.triple = Some(self.setting()?),
                    "datalayout" => self.cx.data_layout = Some(self.setting()?),
                    _ => return self.at.expected(format_args!("`triple` or `datalayout`")),
                }
            }
            (_, "module") => {
                self.at.take_word();
                self.at.expect_word("asm")?;
                let (text, line) = (self.at.string()?.into(), self.lines.at(start));
                self.cx.assembly.push(riffle_ir::ModuleAssembly { text, line });
            }
            _ => {
                return self.at.expected(format_args!("`define`, `declare`, a global, a type, attributes or metadata"));
            }
        }
        Ok(())
    }

    /// `name =`.
    fn assignment(&mut self) -> Parsed<Name<'a>> {
        let name = self.at.name()?;
        self.at.expect(b'=')?;
        Ok(name)
    }

    /// `keyword = "value"`.
    fn setting(&mut self) -> Parsed<Box<str>> {
        self.at.take_word();
        self.at.expect(b'=')?;
        Ok(String::from_utf8_lossy(&super::cursor::unescape(self.at.raw_string()?)).into())
    }

    fn at_next_entity(&self) -> bool {
        match self.at.peek() {
            b'@' | b'%' | b'!' | b'$' | b'^' => {
                let mut ahead = self.at;
                ahead.name().is_ok() && ahead.peek() == b'='
            }
            _ => {
                let word = self.at.word();
                matches!(word, "define" | "declare" | "attributes" | "source_filename" | "module" | "uselistorder")
                    || word == "target" && self.at.starts_line()
                    || self.at.at_end()
            }
        }
    }

    fn skip_to_next_entity(&mut self) -> Parsed<()> {
        self.skip_to(b'\0').map(drop)
    }

    /// Skips to a token that starts with `byte`; false if the entity ends first.
    fn skip_to(&mut self, byte: u8) -> Parsed<bool> {
        while !self.at_next_entity() {
            if self.at.peek() == byte && byte != b'\0' {
                return Ok(true);
            }
            self.at.skip_token()?;
        }
        Ok(false)
    }

    fn global(&mut self) -> Parsed<()> {
        let start = self.at.offset();
        let first_line = self.lines.at(start);
        let keyword = self.at.take_word();
        if !keyword.is_empty() && !self.skip_to(b'@')? {
            return self.at.expected(format_args!("the name of a function"));
        }
        let name_start = self.at.offset();
        let name = symbol_name(&self.at.name()?);
        let symbol = if keyword == "declare" && name.starts_with("llvm.") {
            None
        } else if self.cx.symbol(&name).is_some() {
            return fault(name_start, format!("`@{name}` is already defined or declared"));
        } else {
            Some(self.cx.declare(Global::new(name, GlobalKind::Removed)))
        };
        if keyword != "define" {
            self.skip_to_next_entity()?;
        } else if !self.skip_to(b'{')? {
            return self.at.expected(format_args!("the body of a function"));
        }
        let (header, lines) = (start..self.at.offset(), self.lines);
        if keyword == "define" {
            self.at.skip_group()?;
        }
        let line_count = self.lines.at(self.at.offset()) - first_line;
        self.outline.globals.push(GlobalText { symbol, header, lines, line_count });
        Ok(())
    }

    fn metadata(&mut self) -> Parsed<()> {
        let start = self.at.offset();
        let number = match self.assignment()? {
            Name::Number(number) if number < NodeId::FIRST_ADDED => number,
            Name::Number(_) => return fault(start, "the number of this node is too large"),
            name => {
                self.outline.named_metadata.push((name, self.at.offset()));
                self.at.expect(b'!')?;
                return self.at.skip_group();
            }
        };
        let (id, node_start) = (NodeId::from_u32(number), self.at.offset());
        self.at.eat_word("distinct");
        self.at.expect(b'!')?;
        let is_tuple = self.at.take_word().is_empty();
        self.at.skip_group()?;
        let node = if is_tuple {
            self.outline.tuples.push((id, node_start));
            Node::Tuple { distinct: false, operands: Box::default() }
        } else {
            self.scope.specialized_node(self.at.since(node_start))
        };
        if self.cx.metadata.nodes.insert(id, node).is_some() {
            return fault(start, format!("`!{number}` is already defined"));
        }
        Ok(())
    }

    /// A function must know which of its blocks are named elsewhere before its body is read.
    fn find_block_addresses(&mut self) {
        let text = self.scope.text;
        let mut scanned = 0;
        for found in memchr::memmem::find_iter(text.as_bytes(), "blockaddress") {
            scanned = next_in_code(text.as_bytes(), scanned, found);
            let mut at = Cursor::new(text, found);
            if scanned == found
                && at.eat_word("blockaddress")
                && let Ok((function, block)) = at.block_address()
                && let Some(function) = self.cx.symbol(&symbol_name(&function))
            {
                let labels = self.scope.labels.entry(function).or_default();
                let next = labels.len() as u32;
                labels.entry(block).or_insert((next, found));
            }
        }
    }
}

impl<'a> Cursor<'a> {
    /// `(@function, %block)`.
    pub(super) fn block_address(&mut self) -> Parsed<(Name<'a>, Name<'a>)> {
        self.expect(b'(')?;
        let function = self.name_after(b'@')?;
        self.expect(b',')?;
        let block = self.name_after(b'%')?;
        self.expect(b')')?;
        Ok((function, block))
    }
}

impl<'a> Outline<'a> {
    /// Reads everything but the bodies into the context.
    pub fn read(self, scope: &mut Scope<'a>, cx: &mut Context) -> Parsed<Vec<Definition<'a>>> {
        let groups = read_each(cx, scope, self.attribute_groups, Parser::attribute_group)?;
        scope.attribute_groups.extend(groups);
        let tuples = read_each(cx, scope, self.tuples, Parser::tuple)?;
        cx.metadata.nodes.extend(tuples);
        let named = read_each(cx, scope, self.named_metadata, Parser::node_list)?;
        cx.metadata.named.extend(named.into_iter().map(|(name, nodes)| (name.to_string().into(), nodes)));

        let mut parser = Parser::new(cx, scope);
        let (mut globals, mut intrinsics) = (Vec::with_capacity(self.globals.len()), Vec::new());
        let mut definitions = Vec::with_capacity(self.globals.len());
        for GlobalText { symbol, header, lines, line_count } in self.globals {
            parser.resume_at(header.start);
            match symbol {
                Some(symbol) => globals.push((symbol, parser.global(symbol, (lines, line_count), &mut definitions)?)),
                None => intrinsics.push(parser.intrinsic_declaration()?),
            }
            if parser.offset() != header.end {
                return parser.expected(format_args!("the end of this declaration"));
            }
        }
        let local_equivalents = parser.local_equivalents;
        scope.intrinsics.extend(intrinsics);
        for (symbol, global) in globals {
            scope.has_thread_locals |= global.thread_local.is_some();
            cx[symbol] = global;
        }
        // The operator is read as the plain address. In an initializer that is the same only if the function is local,
        // or if a stub may stand for it anyway. Code computes the function's own address, which serves anywhere.
        for (symbol, offset) in local_equivalents {
            let global = &cx[symbol];
            if !global.is_near(false) && (global.signature().is_none() || global.unnamed_addr != UnnamedAddr::Global) {
                return fault(offset, "`dso_local_equivalent` needs a function that is `dso_local` or `unnamed_addr`");
            }
        }
        Ok(definitions)
    }
}

fn read_each<'a, 'm, K, T>(
    cx: &'m Context,
    scope: &'m Scope<'a>,
    entities: Vec<(K, usize)>,
    read: impl Fn(&mut Parser<'a, 'm>) -> Parsed<T>,
) -> Parsed<Vec<(K, T)>> {
    let mut parser = Parser::new(cx, scope);
    let read_one = |(key, offset)| {
        parser.resume_at(offset);
        Ok((key, read(&mut parser)?))
    };
    entities.into_iter().map(read_one).collect()
}
