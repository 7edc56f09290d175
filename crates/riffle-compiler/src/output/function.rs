//! A function's code, with its relocations, its read-only data and its unwind tables.

use riffle_aarch64::Platform;
use riffle_aarch64::emit::{Code, Fixup, FixupKind, Of};
use riffle_aarch64::mir::{self, Clause, Reg, RegClass, Unwind};
use riffle_ir::{Attr, Function};
use riffle_object::{
    Action, Binding, CallSite, Definition, Entry, Frame, FrameRule, Group, Relocation, RelocationKind,
};
use riffle_object::{SectionKind, Symbol, SymbolId, SymbolKind};

use super::{Writer, id};

fn relocation_kind(kind: FixupKind) -> RelocationKind {
    let entry = |of| match of {
        Of::Symbol => Entry::Symbol,
        Of::GotEntry => Entry::Got,
        Of::ThreadOffset => Entry::ThreadOffset,
        Of::Descriptor => Entry::Descriptor,
    };
    match kind {
        FixupKind::Call => RelocationKind::Call,
        FixupKind::Jump => RelocationKind::Jump,
        FixupKind::Page(of) => RelocationKind::Page(entry(of)),
        FixupKind::Low12(of) => RelocationKind::Low12(entry(of)),
        FixupKind::Access(of, size) => RelocationKind::Access(entry(of), size),
        FixupKind::ThreadHigh => RelocationKind::ThreadHigh,
        FixupKind::ThreadLow => RelocationKind::ThreadLow,
        FixupKind::DescriptorCall => RelocationKind::DescriptorCall,
    }
}

fn frame_rule(fact: Unwind) -> FrameRule {
    let dwarf = |reg: Reg| reg.number() + if reg.class() == RegClass::Vector { 64 } else { 0 };
    match fact {
        Unwind::Cfa(reg, offset) => FrameRule::Cfa(dwarf(reg), offset.unsigned_abs()),
        Unwind::Saved(reg, offset) => FrameRule::Saved(dwarf(reg), offset.unsigned_abs()),
        Unwind::Restored(reg) => FrameRule::Restored(dwarf(reg)),
        Unwind::ToggleSigned => FrameRule::ToggleSigned,
    }
}

/// A function's own symbols: its jump tables, made on first use, and its addressed blocks.
struct Locals<'a> {
    code: &'a Code,
    tables: Vec<Option<SymbolId>>,
    blocks: rustc_hash::FxHashMap<mir::Block, SymbolId>,
}

impl Writer<'_> {
    pub(super) fn function(&mut self, function: &Function, code: &Code, listing: bool) {
        let (global, symbol) = (&self.cx[function.symbol], id(function.symbol));
        let mut locals = Locals { code, tables: vec![None; code.tables.len()], blocks: Default::default() };
        for &(block, label, _) in &code.addressed_blocks {
            let unit = &mut self.unit;
            let symbol = *locals.blocks.entry(block).or_insert_with(|| unit.add_label());
            self.shared.blocks.insert((function.symbol, label), symbol);
        }
        let align = global.align.map_or(1, |align| align.bytes()).max(1 << code.align);
        let bytes = code.words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let mut text = Definition::new(self.section(function.symbol, SectionKind::Text), align, bytes);
        for &Fixup { offset, kind, symbol, addend } in &code.fixups {
            let (symbol, kind) = (self.resolve(symbol, &mut locals), relocation_kind(kind));
            text.relocations.push(Relocation { offset: offset.into(), kind, symbol, addend: addend.into() });
        }

        let (index, group) = (self.unit.definitions.len(), text.section.group.clone());
        self.unit.define(symbol, text);

        let (source_name, lines) = self.sources.describe(global, code);
        let attrs = &function.signature.attrs;
        let may_be_unwound = attrs.has(Attr::UWTABLE) || !attrs.has(Attr::NOUNWIND) || function.personality.is_some();
        let frame = (may_be_unwound || source_name.is_some()).then(|| Frame {
            rules: code.unwind.iter().map(|&(offset, fact)| (offset, frame_rule(fact))).collect(),
            b_key: code.signs_with_b_key && self.options.platform != Platform::Apple,
            handler: function
                .personality
                .filter(|_| !code.guarded_calls.is_empty())
                .map(|personality| (self.indirect(id(personality)), self.exception_table(&mut locals, group))),
        });
        let listing = if listing { code.listing("@") } else { Vec::new() };
        self.unit.definitions[index].function =
            Some(Box::new(riffle_object::Function { symbol, listing, frame, source_name, lines }));
        for &(block, _, offset) in &code.addressed_blocks {
            self.unit.alias(locals.blocks[&block], symbol, offset.into(), Some(0));
        }
    }

    fn resolve(&mut self, symbol: mir::Symbol, locals: &mut Locals) -> SymbolId {
        let Writer { unit, shared, cx, .. } = self;
        let mut read_only = |bytes: Vec<u8>, align: u8| {
            let label = unit.add_label();
            shared.pending.push((label, Definition::new(SectionKind::ReadOnly, align.into(), bytes)));
            label
        };
        match symbol {
            mir::Symbol::Global(index) => SymbolId(index as usize),
            mir::Symbol::Runtime(index) => {
                let name = locals.code.runtime_names[index as usize];
                let declare = || unit.add_symbol(Symbol::new(name, SymbolKind::Function, Binding::Global));
                let declared = cx.symbol(name).map(id);
                declared.unwrap_or_else(|| *shared.runtime.entry(name).or_insert_with(declare))
            }
            mir::Symbol::Constant(index) => {
                let constant = locals.code.constants[index.as_u32() as usize];
                let bytes = || constant.bits.to_le_bytes()[..constant.bytes.into()].to_vec();
                *shared.constants.entry(constant).or_insert_with(|| read_only(bytes(), constant.bytes))
            }
            mir::Symbol::Table(index) => {
                let index = index.as_u32() as usize;
                let bytes = || locals.code.tables[index].iter().flat_map(|entry| entry.to_le_bytes()).collect();
                *locals.tables[index].get_or_insert_with(|| read_only(bytes(), 4))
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
            sites.push(CallSite { offset: call.offset, pad: call.pad, actions });
        }
        let mut reach = |ty| {
            let symbol = self.resolve(ty, locals);
            self.indirect(symbol)
        };
        let types: Vec<_> = types.into_iter().map(|ty| ty.map(&mut reach)).collect();
        self.unit.add_exception_table(&sites, &types, 4 * code.words.len() as u32, group)
    }
}
