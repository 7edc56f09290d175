//! Emission: an allocated function becomes machine words, with the facts that an object file needs about them.
//!
//! One pass over the blocks expands pseudo-instructions and drops or inverts branches to fall through. Branch lengths
//! are settled beforehand from an upper bound on each block's size, so nothing is laid out twice.

mod atomic;
mod branch;
mod expand;
mod listing;
#[cfg(test)]
mod tests;

use cranelift_entity::EntityRef;
use riffle_codegen::emit::{Code, Entry, Failure, Fixup, FrameRule, Offsets, Pasted, RelocationKind, landing_sites};

use crate::Target;
use crate::isa::{self, Effects};
use crate::mir::{Block, Extra, Function, Inst, Location, Opcode, Reg, RegClass, Shape, Symbol, Unwind};

/// The bit of an `add` that shifts its immediate left.
const SHIFTED_BY_12: u32 = 1 << 22;
/// DWARF's number for the first vector register.
const DWARF_V0: u8 = 64;

/// Finishes a function that has physical registers and a frame.
pub fn assemble(function: Function, target: &Target) -> Result<Code, Failure> {
    let reach = branch::Reach::measure(&function)?;
    let layout = function.layout.clone();
    let mut emitter = Emitter::new(function, &layout, reach, target);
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
    /// The instruction behind each word.
    insts: Vec<Inst>,
    is_apple: bool,
    /// The index of the instruction at each label.
    labels: Vec<Option<u32>>,
    references: Vec<(u32, Label)>,
    /// For each jump table, its block and the offset that its entries count from.
    table_bases: Vec<Option<(Block, u32)>>,
    guarded_calls: Vec<(u32, Block)>,
    /// Which blocks an indirect branch may reach; empty unless branch targets are enforced.
    landing_sites: Vec<bool>,
    current: Block,
    next: Option<Block>,
    location: Location,
}

impl Emitter {
    fn new(function: Function, layout: &[Block], reach: branch::Reach, target: &Target) -> Emitter {
        Emitter {
            code: Code::default(),
            insts: Vec::with_capacity(layout.iter().map(|&block| function.blocks[block].insts.len() + 1).sum()),
            is_apple: target.is_apple(),
            reach,
            labels: vec![None; function.blocks.len()],
            references: Vec::new(),
            table_bases: vec![None; function.tables.len()],
            guarded_calls: Vec::new(),
            landing_sites: landing_sites(&function),
            current: layout[0],
            next: None,
            location: 0,
            function,
        }
    }

    fn position(&self) -> u32 {
        self.insts.len() as u32
    }

    fn push(&mut self, op: Opcode, shape: Shape, defs: &[Reg], uses: &[Reg], extra: Extra) {
        self.insts.push(Inst { location: self.location, ..Inst::new(op, shape, defs, uses, extra) });
    }

    fn push_bare(&mut self, op: Opcode) {
        self.push(op, Shape::X, &[], &[], Extra::None);
    }

    /// Gives the next instruction a fixup.
    fn fixup(&mut self, kind: RelocationKind, symbol: Symbol, addend: i32) {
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
        self.code.align = self.code.align.max(align).max(2);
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
                self.paste(&inst);
                continue;
            }
            self.expand(inst).map_err(|inst| Failure::Internal(format!("cannot emit `{inst:?}`")))?;
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Code, Failure> {
        // A label or a return address must never be the start of the next function.
        let end = Some(self.position());
        if self.labels.contains(&end) || self.insts.last().is_some_and(|last| last.op.effects().contains(Effects::CALL))
        {
            self.push(Opcode::Brk, Shape::X, &[], &[], Extra::Imm(1));
        }
        let Emitter { mut code, function, labels, insts, .. } = self;
        let mut words = Vec::with_capacity(insts.len());
        for inst in &insts {
            let word = if inst.op == Opcode::Assembly { Some(0) } else { isa::encode(inst) };
            words.push(word.ok_or_else(|| Failure::Internal(format!("`{inst:?}` has no encoding")))?);
        }
        for fixup in code.fixups.iter().filter(|fixup| fixup.kind == RelocationKind::ThreadHigh) {
            words[fixup.offset as usize / 4] |= SHIFTED_BY_12;
        }
        let mut jumps = Vec::with_capacity(self.references.len());
        for (from, label) in self.references {
            let to = labels[label.0].ok_or_else(|| Failure::Internal("a branch leaves the layout".into()))?;
            words[from as usize] |= branch::field(insts[from as usize].op, to as i32 - from as i32);
            jumps.push((from, to));
        }
        code.bytes = words.into_iter().flat_map(u32::to_le_bytes).collect();
        code.insts = (0..).step_by(4).zip(&insts).map(|(offset, inst)| (offset, inst.location)).collect();
        let block = |block: Block| Some(4 * labels[block.index()]?);
        let offsets = Offsets { block: &block, table_bases: &self.table_bases, guarded_calls: &self.guarded_calls };
        code.finish(function, &offsets, Box::new(listing::Instructions { insts, jumps }))
    }

    /// One word stands in for a statement, so that what comes before it and what comes after have different offsets.
    fn paste(&mut self, inst: &Inst) {
        let name = |reg: Reg, letter| format!("{letter}{}", reg.number());
        let Some(pasted) = Pasted::of(&self.function, inst, name) else { return };
        if pasted.has_code {
            self.push_bare(Opcode::Assembly);
        }
        self.code.pasted.push(Pasted { offset: 4 * self.position(), ..pasted });
    }
}

fn frame_rule(fact: Unwind) -> FrameRule {
    let dwarf = |reg: Reg| reg.number() + if reg.class() == RegClass::Vector { DWARF_V0 } else { 0 };
    match fact {
        Unwind::Cfa(reg, offset) => FrameRule::Cfa(dwarf(reg), offset.unsigned_abs()),
        Unwind::Saved(reg, offset) => FrameRule::Saved(dwarf(reg), offset.unsigned_abs()),
        Unwind::Restored(reg) => FrameRule::Restored(dwarf(reg)),
        Unwind::ToggleSigned => FrameRule::ToggleSigned,
    }
}
