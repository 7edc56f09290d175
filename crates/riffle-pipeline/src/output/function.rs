//! A function's code, with its relocations, its read-only data and its unwind tables.

use riffle_codegen::Platform;
use riffle_codegen::emit::{self, Code, Fixup};
use riffle_codegen::mir::{self, Clause};
use riffle_ir::{Attr, Function, Global};
use riffle_object::{
    Action, Binding, CallSite, Definition, Frame, Group, LABEL_PLACEHOLDER, Pasted, Piece, Relocation, SectionKind,
    Symbol, SymbolId, SymbolKind, Unit,
};

use super::{Writer, id};

/// A constant is aligned to its size, but a table gains nothing from more than this.
const CACHE_LINE_BYTES: usize = 64;

/// A function's own symbols: its jump tables, made on first use, and its addressed blocks.
struct Locals<'a> {
    function: SymbolId,
    code: &'a Code,
    tables: Vec<Option<SymbolId>>,
    blocks: rustc_hash::FxHashMap<mir::Block, SymbolId>,
}

impl Writer<'_> {
    pub(super) fn function(&mut self, function: &Function, code: &Code, listing: bool) {
        let (global, symbol) = (&self.cx[function.symbol], id(function.symbol));
        let mut locals =
            Locals { function: symbol, code, tables: vec![None; code.tables.len()], blocks: Default::default() };
        for &(block, label, _) in &code.addressed_blocks {
            let unit = &mut self.unit;
            let symbol = *locals.blocks.entry(block).or_insert_with(|| unit.add_label());
            self.shared.blocks.insert((function.symbol, label), symbol);
        }
        let align = global.align.map_or(1, |align| align.bytes()).max(1 << code.align);
        let bytes = code.bytes.clone();
        let mut text = Definition::new(self.section(function.symbol, SectionKind::Text), align, bytes);
        let listing = if listing { code.listing(LABEL_PLACEHOLDER) } else { Vec::new() };
        let listing = code.insts.iter().map(|inst| inst.0).zip(listing).collect();
        let pasted = code.pasted.iter().map(|pasted| self.pasted(pasted, &mut locals)).collect();
        text.function =
            Some(Box::new(riffle_object::Function { pasted, ..riffle_object::Function::new(symbol, listing) }));
        // The function's tables point into it, so it has its place before they are made.
        let (index, group) = (self.unit.definitions.len(), text.section.group.clone());
        self.unit.define(symbol, text);
        for &Fixup { offset, kind, symbol, addend } in &code.fixups {
            let symbol = self.resolve(symbol, &mut locals);
            let relocation = Relocation { offset: offset.into(), kind, symbol, addend: addend.into() };
            self.unit.definitions[index].relocations.push(relocation);
        }

        let (source_name, lines) = self.sources.describe(global, code);
        let attrs = &function.signature.attrs;
        let may_be_unwound = attrs.has(Attr::UWTABLE) || !attrs.has(Attr::NOUNWIND) || function.personality.is_some();
        let frame = (may_be_unwound || source_name.is_some()).then(|| Frame {
            rules: code.unwind.clone(),
            b_key: code.signs_with_b_key && self.options.platform != Platform::Apple,
            handler: if code.guarded_calls.is_empty() { None } else { function.personality }
                .map(|personality| (self.indirect(id(personality)), self.exception_table(&mut locals, group))),
        });
        if let Some(described) = &mut self.unit.definitions[index].function {
            (described.frame, described.source_name, described.lines) = (frame, source_name, lines);
        }
        for &(block, _, offset) in &code.addressed_blocks {
            self.unit.alias(locals.blocks[&block], symbol, offset.into(), Some(0));
        }
    }

    fn pasted(&mut self, pasted: &emit::Pasted, locals: &mut Locals) -> Pasted {
        let piece = |piece: &mir::Piece| match piece {
            mir::Piece::Text(text) => Piece::Text(text.clone()),
            mir::Piece::Symbol(symbol) => Piece::Symbol(self.resolve(*symbol, locals)),
            mir::Piece::Unique => Piece::Unique,
            mir::Piece::Register(..) => unreachable!("emission fills in the registers"),
        };
        let emit::Pasted { offset, has_code, line, .. } = *pasted;
        Pasted { offset, pieces: pasted.pieces.iter().map(piece).collect(), has_code, line }
    }

    fn resolve(&mut self, symbol: mir::Symbol, locals: &mut Locals) -> SymbolId {
        let Writer { unit, shared, cx, options, .. } = self;
        let mut defer = |unit: &mut Unit, data: Definition| {
            let label = unit.add_label();
            shared.pending.push((label, data));
            label
        };
        match symbol {
            mir::Symbol::Global(index) => SymbolId(index as usize),
            mir::Symbol::Runtime(index) => {
                let name = locals.code.runtime_names[index as usize];
                let own = cx.symbol(name);
                // A private function, or any that is loaded, only happens to have the name of the library's.
                let is_apart = |own: &Global| own.linkage.is_local() || options.is_loaded && own.is_defined();
                if let Some(own) = own.filter(|&own| !is_apart(&cx[own])) {
                    return id(own);
                }
                if let Some(own) = own.filter(|&own| cx[own].linkage.is_local()) {
                    unit.symbols[id(own).0].name = format!("{name}.private.{}", id(own).0).into();
                }
                let declare = || unit.add_symbol(Symbol::new(name, SymbolKind::Function, Binding::Global));
                *shared.runtime.entry(name).or_insert_with(declare)
            }
            mir::Symbol::Constant(index) => {
                let constant = &locals.code.constants[index.as_u32() as usize];
                let align = constant.len().min(CACHE_LINE_BYTES) as u64;
                let data = || Definition::new(SectionKind::ReadOnly, align, constant.to_vec());
                *shared.constants.entry(constant.clone()).or_insert_with(|| defer(unit, data()))
            }
            mir::Symbol::Table(table) => {
                let index = table.as_u32() as usize;
                let emit::JumpTable { base, targets } = &locals.code.tables[index];
                *locals.tables[index].get_or_insert_with(|| {
                    let table = unit.jump_table(locals.function, *base, targets.iter().copied());
                    defer(unit, table)
                })
            }
            mir::Symbol::Block(block) => *locals.blocks.entry(block).or_insert_with(|| unit.add_label()),
        }
    }

    fn indirect(&mut self, symbol: SymbolId) -> SymbolId {
        *self.shared.indirect.entry(symbol).or_insert_with(|| self.unit.indirect(symbol))
    }

    fn exception_table(&mut self, locals: &mut Locals, group: Option<Group>) -> SymbolId {
        let code = locals.code;
        let mut types = code.caught_types.clone();
        let mut selector = |ty: &Option<mir::Symbol>| mir::intern(&mut types, *ty) as u32 + 1;
        let mut sites = Vec::new();
        for call in &code.guarded_calls {
            let clauses = call.catches.clauses.iter().map(|clause| match clause {
                Clause::Catch(ty) => Action::Catch(selector(ty)),
                Clause::Filter(allowed) => Action::Filter(allowed.iter().map(&mut selector).collect()),
            });
            let actions = clauses.chain(call.catches.cleanup.then_some(Action::Cleanup)).collect();
            sites.push(CallSite { call: call.offset..code.inst_end(call.offset), pad: call.pad, actions });
        }
        let mut reach = |ty| {
            let symbol = self.resolve(ty, locals);
            self.indirect(symbol)
        };
        let types: Vec<_> = types.into_iter().map(|ty| ty.map(&mut reach)).collect();
        self.unit.add_exception_table(locals.function, &sites, &types, code.bytes.len() as u32, group)
    }
}
