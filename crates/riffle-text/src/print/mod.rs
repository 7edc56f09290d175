//! The printer. It writes the globals and bodies first, noting the types, intrinsics, attribute groups and metadata
//! that they mention, and then defines those around them.

mod assembly;
mod attributes;
mod calls;
mod constants;
mod instructions;
mod names;

use std::collections::BTreeMap;

use riffle_ir::{
    Aggregate, Attachments, Constant, Context, Function, Global, GlobalKind, Linkage, MetadataKind, Module, Node,
    NodeId, Operand, Signature, Symbol, Type, Value, Visibility, lifted,
};
use rustc_hash::FxHashMap;

use self::names::{Names, Numbering, Quoted, Sigil};
use crate::spelling::{METADATA_KINDS, linkage, tls_model, unnamed_addr, visibility};

/// Appends to a printer's text, which cannot fail.
macro_rules! put {
    ($printer:expr, $($format:tt)*) => {{
        _ = std::fmt::Write::write_fmt(&mut $printer.out, format_args!($($format)*));
    }};
}
use put;

/// The module as LLVM 22 reads it. Lifted operations are written as their expansions.
pub fn print(module: &Module) -> String {
    Printer::new(&module.cx).module(module, true)
}

/// The module with each lifted operation as a call of `@llvm.riffle.*`, which only Riffle's parser understands.
pub fn print_unexpanded(module: &Module) -> String {
    Printer::new(&module.cx).module(module, false)
}

/// As [`print_unexpanded`], with each struct spelled out wherever it is used.
pub(crate) fn print_without_type_names(module: &Module) -> String {
    Printer { names_types: false, ..Printer::new(&module.cx) }.module(module, false)
}

/// One definition, for dumps: as in [`print_unexpanded`], without the entities that it refers to.
pub fn print_function(func: &Function, cx: &Context) -> String {
    let mut printer = Printer::new(cx);
    printer.function(func);
    printer.out
}

/// The text of each instruction, in order and without indentation.
pub fn instruction_lines(func: &Function, cx: &Context) -> Vec<(Value, String)> {
    let (mut printer, names) = (Printer::new(cx), Names::of(func));
    let line = |value| {
        printer.instruction(func, &names, value);
        (value, std::mem::take(&mut printer.out))
    };
    func.insts().map(line).collect()
}

/// A type as LLVM spells it.
pub fn type_name(cx: &Context, ty: Type) -> String {
    let mut printer = Printer::new(cx);
    printer.ty(ty);
    printer.out
}

struct Printer<'m> {
    cx: &'m Context,
    out: String,
    names_types: bool,
    named_types: Numbering<Type>,
    attribute_groups: Numbering<String>,
    added_nodes: Numbering<NodeId>,
    /// The number of the first added node, once one is needed.
    first_added: Option<u32>,
    /// The declaration of each intrinsic, by its name.
    intrinsics: BTreeMap<String, String>,
}

impl<'m> Printer<'m> {
    fn new(cx: &'m Context) -> Self {
        let (out, named_types, attribute_groups, added_nodes, intrinsics) = Default::default();
        Printer {
            cx,
            out,
            names_types: true,
            named_types,
            attribute_groups,
            added_nodes,
            first_added: None,
            intrinsics,
        }
    }

    /// What `write` prints, as a string of its own.
    fn capture(&mut self, write: impl FnOnce(&mut Self)) -> String {
        let outer = std::mem::take(&mut self.out);
        write(self);
        std::mem::replace(&mut self.out, outer)
    }

    /// Prints the items with commas between them.
    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            self.out += if index > 0 { ", " } else { "" };
            write(self, item);
        }
    }

    /// Prints a keyword and a space, unless the keyword is empty.
    fn word(&mut self, word: &str) {
        if !word.is_empty() {
            put!(self, "{word} ");
        }
    }

    fn module(mut self, module: &Module, expand: bool) -> String {
        let bodies: FxHashMap<Symbol, &Function> = module.functions.iter().map(|func| (func.symbol, func)).collect();
        let variables = self.capture(|this| this.cx.globals.values().for_each(|global| this.variable(global)));
        let mut functions = Vec::new();
        for (symbol, global) in self.cx.globals.iter() {
            let Some(signature) = global.signature() else { continue };
            functions.push(self.capture(|this| match bodies.get(&symbol) {
                Some(&func) if expand && lifted::has_lifted(func) => this.function(&lifted::expanded(func)),
                Some(func) => this.function(func),
                None => this.declaration(global, signature),
            }));
        }
        let metadata = self.capture(Self::metadata);
        let head = [Self::settings, Self::type_definitions, Self::comdats].map(|write| self.capture(write));
        let groups = self.attribute_groups.items().iter().enumerate();
        let groups = groups.map(|(number, group)| format!("attributes #{number} = {{ {group}}}\n")).collect();
        let tail = [self.intrinsics.into_values().collect(), groups, metadata];
        let sections = head.into_iter().chain([variables]).chain(functions).chain(tail);
        sections.filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n")
    }

    fn settings(&mut self) {
        let cx = self.cx;
        for (key, value) in [
            ("source_filename", &cx.source_filename),
            ("target datalayout", &cx.data_layout),
            ("target triple", &cx.triple),
        ] {
            if let Some(value) = value {
                put!(self, "{key} = {}\n", Quoted(value.as_bytes()));
            }
        }
        cx.assembly.iter().for_each(|entry| put!(self, "module asm {}\n", Quoted(entry.text.as_bytes())));
    }

    fn type_definitions(&mut self) {
        // Defining one type may mention more.
        let mut next = 0;
        while let Some(&ty) = self.named_types.items().get(next) {
            next += 1;
            if let Some(Aggregate::Struct { fields, packed, name: Some(name) }) = self.cx.types.aggregate(ty) {
                put!(self, "{} = type ", Sigil('%', name));
                self.braced(*packed, fields, |this, &field| this.ty(field));
                self.out += "\n";
            }
        }
    }

    fn comdats(&mut self) {
        let live = self.cx.globals.values().filter(|global| global.is_defined());
        let comdats = live.filter_map(|global| global.comdat.as_ref()).map(|comdat| (&comdat.name, comdat.deduplicate));
        for (name, deduplicate) in comdats.collect::<BTreeMap<_, _>>() {
            put!(self, "{} = comdat {}\n", Sigil('$', name), if deduplicate { "any" } else { "nodeduplicate" });
        }
    }

    fn linkage_words(&mut self, global: &Global) {
        if global.linkage != Linkage::External || !global.is_defined() && global.signature().is_none() {
            self.word(linkage::spell(global.linkage));
        }
        if global.dso_local && !global.linkage.is_local() {
            self.word("dso_local");
        }
        if global.visibility != Visibility::Default {
            self.word(visibility::spell(global.visibility));
        }
        match global.thread_local.map(tls_model::spell) {
            None => {}
            Some("") => self.word("thread_local"),
            Some(model) => put!(self, "thread_local({model}) "),
        }
    }

    fn placement(&mut self, global: &Global, separator: &str) {
        if let Some(section) = &global.section {
            put!(self, "{separator}section {}", Quoted(section.as_bytes()));
        }
        match &global.comdat {
            _ if !global.is_defined() => {}
            Some(comdat) if comdat.name == global.name => put!(self, "{separator}comdat"),
            Some(comdat) => put!(self, "{separator}comdat({})", Sigil('$', &comdat.name)),
            None => {}
        }
        if let Some(align) = global.align {
            put!(self, "{separator}align {}", align.bytes());
        }
    }

    fn variable(&mut self, global: &Global) {
        if matches!(global.kind, GlobalKind::Function { .. } | GlobalKind::Removed) {
            return;
        }
        put!(self, "{} = ", Sigil('@', &global.name));
        self.linkage_words(global);
        self.word(unnamed_addr::spell(global.unnamed_addr));
        if let GlobalKind::Variable { ty, initializer, constant, externally_initialized } = &global.kind {
            self.word(if *externally_initialized { "externally_initialized" } else { "" });
            self.word(if *constant { "constant" } else { "global" });
            match initializer {
                Some(initializer) => self.typed_constant(*ty, initializer),
                None => self.ty(*ty),
            }
        } else if let GlobalKind::Alias { ty, target, offset } = global.kind {
            self.word("alias");
            self.ty(ty);
            // The type of an alias of a function says no more than that.
            self.out += if ty == Type::VOID { " (), " } else { ", " };
            self.word(if offset == 0 { "ptr" } else { "" });
            self.constant(Type::PTR, &Constant::Address(target, offset));
        }
        self.placement(global, ", ");
        self.attachments(global.metadata, ", ");
        self.out += "\n";
    }

    fn header(&mut self, global: &Global, signature: &Signature, mut name_param: impl FnMut(&mut Self, usize)) {
        self.linkage_words(global);
        self.result(signature);
        put!(self, " {}(", Sigil('@', &global.name));
        self.list(signature.params.iter().enumerate(), |this, (index, param)| {
            this.param(param);
            name_param(this, index);
        });
        self.close_parameters(signature.variadic);
        match unnamed_addr::spell(global.unnamed_addr) {
            "" => {}
            word => put!(self, " {word}"),
        }
        self.attribute_group(&signature.attrs);
        self.placement(global, " ");
    }

    fn close_parameters(&mut self, variadic: Option<u32>) {
        self.out += variadic.map_or(")", |fixed| if fixed == 0 { "...)" } else { ", ...)" });
    }

    fn declaration(&mut self, global: &Global, signature: &Signature) {
        self.out += "declare";
        self.attachments(global.metadata, " ");
        self.out += " ";
        self.header(global, signature, |_, _| {});
        self.out += "\n";
    }

    fn function(&mut self, func: &Function) {
        let branching = assembly::with_branching_assembly(func, &self.cx.types);
        let func = branching.as_ref().unwrap_or(func);
        let (global, names) = (&self.cx[func.symbol], Names::of(func));
        // The inputs of a scratch function are parameters that its signature does not list.
        let mut signature = Signature::clone(&func.signature);
        signature.params.extend(
            func.params.iter().skip(signature.params.len()).map(|&input| riffle_ir::Param::from(func.ty(input))),
        );
        self.word("define");
        self.header(global, &signature, |this, index| put!(this, " {}", names.value(func.params[index])));
        if let Some(personality) = func.personality {
            put!(self, " personality ptr {}", Sigil('@', &self.cx[personality].name));
        }
        self.attachments(global.metadata, " ");
        self.out += " {\n";
        for &block in &func.layout {
            if block != func.entry() || func.block_names.get(&block).is_some() {
                put!(self, "{}{}:\n", if block == func.entry() { "" } else { "\n" }, &names.block(block)[1..]);
            }
            for &value in &func[block].insts {
                self.out += "  ";
                self.instruction(func, &names, value);
                self.out += "\n";
            }
        }
        self.out += "}\n";
    }

    fn attachments(&mut self, attachments: Attachments, separator: &str) {
        for (kind, node) in self.cx.metadata.attached(attachments) {
            self.attachment(kind, *node, separator);
        }
    }

    fn attachment(&mut self, kind: &MetadataKind, node: NodeId, separator: &str) {
        let name = match kind {
            MetadataKind::Other(name) => name,
            _ => METADATA_KINDS.iter().find(|(_, known)| known == kind).map_or("", |(name, _)| name),
        };
        put!(self, "{separator}!{name} ");
        self.node(node);
    }

    fn node(&mut self, id: NodeId) {
        let mut number = id.as_u32();
        if number >= NodeId::FIRST_ADDED {
            let nodes = &self.cx.metadata.nodes;
            let first = *self.first_added.get_or_insert_with(|| nodes.keys().max().map_or(0, |last| last.as_u32() + 1));
            number = first + self.added_nodes.number(id);
        }
        put!(self, "!{number}");
    }

    fn metadata(&mut self) {
        let metadata = &self.cx.metadata;
        for (name, nodes) in &metadata.named {
            put!(self, "!{name} = !{{");
            self.list(nodes, |this, &node| this.node(node));
            self.out += "}\n";
        }
        let mut ids: Vec<NodeId> = metadata.nodes.keys().copied().collect();
        ids.sort_unstable();
        ids.into_iter().for_each(|id| self.node_definition(id));
        let mut next = 0;
        while let Some(&id) = self.added_nodes.items().get(next) {
            next += 1;
            self.node_definition(id);
        }
    }

    fn node_definition(&mut self, id: NodeId) {
        let metadata = &self.cx.metadata;
        self.node(id);
        self.out += " = ";
        match metadata.node(id) {
            Some(Node::Specialized(range)) => self.out += &metadata.text[range.clone()],
            node => {
                self.out += if matches!(node, Some(Node::Tuple { distinct: true, .. })) { "distinct !{" } else { "!{" };
                self.list(metadata.operands(id), Self::metadata_operand);
                self.out += "}";
            }
        }
        self.out += "\n";
    }

    fn metadata_operand(&mut self, operand: &Operand) {
        let is_live = |constant: &Constant| {
            let mut live = true;
            constant.for_each_symbol(|symbol| live &= !matches!(self.cx[symbol].kind, GlobalKind::Removed));
            live
        };
        match operand {
            Operand::Node(node) => self.node(*node),
            Operand::String(text) => put!(self, "!{}", Quoted(text.as_bytes())),
            Operand::Constant(ty, constant) if is_live(constant) => self.typed_constant(*ty, constant),
            Operand::Constant(..) | Operand::Null => self.out += "null",
        }
    }
}
