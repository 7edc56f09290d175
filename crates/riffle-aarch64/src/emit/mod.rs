//! Emission: an allocated function becomes machine words, with the facts that an object file needs about them.
//!
//! One pass over the blocks expands pseudo-instructions and drops or inverts branches to fall through. Branch lengths
//! are settled beforehand from an upper bound on each block's size, so nothing is laid out twice.

mod assembly;
mod atomic;
mod branch;
mod expand;
mod listing;
#[cfg(test)]
mod tests;

use cranelift_entity::EntityRef;

pub use assembly::Pasted;
pub use listing::SYMBOL_PLACEHOLDER;

use crate::isa::Effects;
use crate::mir::{Block, Catches, Constant, Extra, Function, Inst, Location, Opcode, Reg, Shape, Symbol, Unwind};

/// A finished function. Every offset is in bytes from its start.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub words: Vec<u32>,
    /// The instruction behind each word.
    pub insts: Vec<Inst>,
    /// The base-2 logarithm of the alignment that its blocks rely on.
    pub align: u8,
    pub fixups: Vec<Fixup>,
    /// What `Symbol::Constant`, `Symbol::Table` and `Symbol::Runtime` name, by index. Only some may have fixups.
    pub constants: Vec<Constant>,
    pub tables: Vec<Vec<i32>>,
    pub runtime_names: Vec<&'static str>,
    /// The blocks whose address is taken, each with the label of its IR block and its offset.
    pub addressed_blocks: Vec<(Block, u32, u32)>,
    pub unwind: Vec<(u32, Unwind)>,
    pub frame_bytes: u64,
    pub signs_with_b_key: bool,
    pub guarded_calls: Vec<GuardedCall>,
    /// The type that each selector stands for, from 1.
    pub caught_types: Vec<Option<Symbol>>,
    /// Its inline assembly, in order. Each statement with code counts as one word in every offset.
    pub pasted: Vec<Pasted>,
    /// The index of each instruction that refers to another, and that other's.
    jumps: Vec<(u32, u32)>,
}

/// A field that the linker fills with part of a symbol's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixup {
    pub offset: u32,
    pub kind: FixupKind,
    pub symbol: Symbol,
    pub addend: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixupKind {
    Call,
    Jump,
    Page(Of),
    /// The low 12 bits, in an `add`.
    Low12(Of),
    /// The low 12 bits, in an access whose size has this base-2 logarithm.
    Access(Of, u8),
    /// The upper and lower 12 bits of an offset from the thread pointer.
    ThreadHigh,
    ThreadLow,
    /// Marks the call through a thread-local descriptor.
    DescriptorCall,
}

/// What a page and its low bits are the address of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Of {
    Symbol,
    /// An entry of the global offset table that holds the symbol's address, or its offset from the thread pointer.
    GotEntry,
    ThreadOffset,
    Descriptor,
}

/// A call that unwinds to a landing pad.
#[derive(Clone, Debug)]
pub struct GuardedCall {
    pub offset: u32,
    pub pad: u32,
    pub catches: Catches,
}

/// Why a function has no code.
#[derive(Debug)]
pub enum Failure {
    /// Its branches would not reach across it.
    TooLarge,
    /// An earlier pass has left something that cannot be.
    Internal(String),
}

/// Finishes a function that has physical registers and a frame.
pub fn assemble(mut function: Function) -> Result<Code, Failure> {
    let reach = branch::Reach::measure(&function)?;
    let layout = std::mem::take(&mut function.layout);
    let mut emitter = Emitter::new(function, &layout, reach);
    for (position, &block) in layout.iter().enumerate() {
        emitter.next = layout.get(position + 1).copied();
        emitter.block(block)?;
    }
    emitter.finish()
}

/// A place in the code: the start of a block, by its index, or one made within an expansion.
#[derive(Clone, Copy)]
struct Label(usize);

struct Emitter {
    function: Function,
    reach: branch::Reach,
    code: Code,
    /// The index of the instruction at each label.
    labels: Vec<Option<u32>>,
    references: Vec<(u32, Label)>,
    /// For each jump table, its block and the index of the instruction that its entries count from.
    table_bases: Vec<Option<(Block, u32)>>,
    guarded_calls: Vec<(u32, Block)>,
    /// Which blocks an indirect branch may reach; empty unless branch targets are enforced.
    landing_sites: Vec<bool>,
    current: Block,
    next: Option<Block>,
    location: Location,
}

impl Emitter {
    fn new(function: Function, layout: &[Block], reach: branch::Reach) -> Emitter {
        let mut code = Code { align: 2, ..Code::default() };
        code.insts.reserve(layout.iter().map(|&block| function.blocks[block].insts.len() + 1).sum());
        Emitter {
            code,
            reach,
            labels: vec![None; function.blocks.len()],
            references: Vec::new(),
            table_bases: vec![None; function.tables.len()],
            guarded_calls: Vec::new(),
            landing_sites: branch::landing_sites(&function, layout),
            current: layout[0],
            next: None,
            location: 0,
            function,
        }
    }

    fn position(&self) -> u32 {
        self.code.insts.len() as u32
    }

    fn push(&mut self, op: Opcode, shape: Shape, defs: &[Reg], uses: &[Reg], extra: Extra) {
        self.code.insts.push(Inst { location: self.location, ..Inst::new(op, shape, defs, uses, extra) });
    }

    fn push_bare(&mut self, op: Opcode) {
        self.push(op, Shape::X, &[], &[], Extra::None);
    }

    /// Gives the next instruction a fixup.
    fn fixup(&mut self, kind: FixupKind, symbol: Symbol, addend: i32) {
        self.code.fixups.push(Fixup { offset: 4 * self.position(), kind, symbol, addend });
    }

    fn new_label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() - 1)
    }

    fn bind(&mut self, label: Label) {
        self.labels[label.0] = Some(self.position());
    }

    /// Makes the next instruction refer to a label.
    fn refer(&mut self, label: Label) {
        self.references.push((self.position(), label));
    }

    fn block(&mut self, block: Block) -> Result<(), Failure> {
        let align = self.function.blocks[block].align;
        self.code.align = self.code.align.max(align);
        while !(4 * self.position()).is_multiple_of(1 << align) {
            self.push_bare(Opcode::Nop);
        }
        self.current = block;
        self.bind(Label(block.index()));
        if self.landing_sites.get(block.index()) == Some(&true) {
            self.push_bare(Opcode::BtiJ);
        }
        for inst in std::mem::take(&mut self.function.blocks[block].insts) {
            self.location = inst.location;
            if inst.op == Opcode::Assembly {
                self.paste(inst);
                continue;
            }
            self.expand(inst).map_err(|inst| Failure::Internal(format!("cannot emit `{inst:?}`")))?;
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Code, Failure> {
        // A label or a return address must never be the start of the next function.
        let end = Some(self.position());
        if self.labels.contains(&end)
            || self.code.insts.last().is_some_and(|last| last.op.effects().contains(Effects::CALL))
        {
            self.push(Opcode::Brk, Shape::X, &[], &[], Extra::Imm(1));
        }
        let Emitter { mut code, function, labels, .. } = self;
        let find = |label: usize| labels[label].ok_or_else(|| Failure::Internal("a branch leaves the layout".into()));
        code.words.reserve(code.insts.len());
        for inst in &code.insts {
            let word = if inst.op == Opcode::Assembly { Some(0) } else { inst.encode() };
            code.words.push(word.ok_or_else(|| Failure::Internal(format!("`{inst:?}` has no encoding")))?);
        }
        for fixup in code.fixups.iter().filter(|fixup| fixup.kind == FixupKind::ThreadHigh) {
            code.words[fixup.offset as usize / 4] |= 1 << 22;
        }
        for (from, label) in self.references {
            let to = find(label.0)?;
            code.words[from as usize] |= branch::field(code.insts[from as usize].op, to as i32 - from as i32);
            code.jumps.push((from, to));
        }
        for (cases, base) in function.tables.values().zip(self.table_bases) {
            let mut entries = Vec::new();
            if let Some((block, base)) = base {
                for &case in cases {
                    entries.push(4 * (find(function.blocks[block].succs[case as usize].index())? as i32 - base as i32));
                }
            }
            code.tables.push(entries);
        }
        for (call, pad) in self.guarded_calls {
            let catches = function.blocks[pad].catches.as_deref().cloned();
            let catches = catches.ok_or_else(|| Failure::Internal("a call has no landing pad".into()))?;
            code.guarded_calls.push(GuardedCall { offset: 4 * call, pad: 4 * find(pad.index())?, catches });
        }
        // A block that nothing can reach has been dropped, and any address serves for it.
        let offset = |block: Block| 4 * labels[block.index()].unwrap_or(0);
        code.addressed_blocks =
            function.addressed_blocks.iter().map(|&(block, label)| (block, label, offset(block))).collect();
        code.constants = function.constants.values().copied().collect();
        code.runtime_names = function.runtime_names;
        code.caught_types = function.frame.caught_types;
        code.frame_bytes = function.frame.bytes;
        code.signs_with_b_key = function.frame.sign_with_b_key;
        Ok(code)
    }
}
