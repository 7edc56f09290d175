//! Where machine instructions go. Pure ones are numbered by value within their block, so that a rule may ask for the
//! same thing twice and pay once.

use std::hash::{Hash, Hasher};

use riffle_ir::{Attr, Function};
use rustc_hash::FxHashMap;

use super::Lower;
use super::extent::Extent;
use crate::isa::{Effects, Extra as _, Shape as _};
use crate::lower::Select;
use crate::mir::{self, AliasClass, Inst, InstFlags, Reg, RegKind, Role};

/// The most operands of an instruction that is numbered.
const NUMBERED_USES: usize = 3;
const EXPECTED_PER_BLOCK: usize = 50;
/// A value from further back is not worth its register, and a larger table would not fit the cache.
const MOST_NUMBERED: usize = 3500;

#[derive(PartialEq, Eq)]
struct Key<I: Select> {
    op: I::Opcode,
    shape: I::Shape,
    kind: RegKind,
    uses: [Reg; NUMBERED_USES],
    extra: I::Extra,
}

impl<I: Select> Hash for Key<I> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.op, self.uses[0], self.uses[1], self.uses[2], self.extra).hash(state);
    }
}

pub struct Sink<I: Select> {
    numbers: FxHashMap<Key<I>, Reg>,
    /// By virtual register; shorter than their count if the last are unknown.
    pub extents: Vec<Extent>,
    /// By virtual register: the block and position of its definition, or a position past the end.
    defs: Vec<(mir::Block, u32)>,
    /// In the current block, the position after the last instruction that wrote the flags, or zero.
    flags_written: usize,
    /// The same for the last that wrote or read them.
    flags_touched: usize,
    pub location: mir::Location,
    /// Given to each load and store.
    pub access: (InstFlags, AliasClass),
}

impl<I: Select> Sink<I> {
    pub fn new(func: &Function) -> Self {
        Sink {
            numbers: FxHashMap::with_capacity_and_hasher(EXPECTED_PER_BLOCK, Default::default()),
            extents: Vec::with_capacity(2 * func.values.len()),
            defs: Vec::with_capacity(2 * func.values.len()),
            flags_written: 0,
            flags_touched: 0,
            location: 0,
            access: Default::default(),
        }
    }
}

impl<I: Select> Lower<'_, I> {
    pub fn new_reg(&mut self, kind: RegKind) -> Reg {
        self.mir.new_reg(kind)
    }

    /// Appends an instruction, giving it the current location and, if it touches memory, the current access's facts.
    pub fn push(&mut self, inst: Inst<I>) {
        self.push_with(inst.effects(), inst);
    }

    fn push_with(&mut self, effects: Effects, mut inst: Inst<I>) {
        inst.location = self.sink.location;
        if effects.intersects(Effects::LOAD | Effects::STORE) {
            inst.flags |= self.sink.access.0;
            inst.alias = self.sink.access.1;
        }
        // A call or a write of a system register may change the rounding mode, or clear the exception flags.
        if effects.contains(Effects::BARRIER) && self.func.signature.attrs.has(Attr::STRICTFP) {
            self.sink.numbers.clear();
        }
        let position = self.mir.blocks[self.block].insts.len();
        if effects.intersects(Effects::WRITES_FLAGS | Effects::CLOBBERS_FLAGS) {
            self.sink.flags_written = position + 1;
        }
        if effects.intersects(Effects::WRITES_FLAGS | Effects::READS_FLAGS | Effects::CLOBBERS_FLAGS) {
            self.sink.flags_touched = position + 1;
        }
        while self.sink.defs.len() < self.mir.reg_count {
            self.sink.defs.push((self.block, u32::MAX));
        }
        for def in inst.defs().iter().filter(|def| def.is_virtual()) {
            self.sink.defs[def.index()] = (self.block, position as u32);
        }
        I::note_extent(self, &inst);
        self.mir.blocks[self.block].insts.push(inst);
    }

    /// Keeps what the current block computes from `first` on in its place, whether it is used or not.
    pub fn pin_since(&mut self, first: usize) {
        let insts = self.mir.blocks[self.block].insts.iter_mut().skip(first);
        insts.filter(|inst| !inst.uses().is_empty()).for_each(|inst| inst.flags |= InstFlags::VOLATILE);
    }

    /// Goes on in another block, which is empty and takes the next place in the layout.
    pub fn switch_to(&mut self, block: mir::Block) {
        // One list does all the growing, and leaves each block a copy that fits it.
        let mut growing = std::mem::take(&mut self.mir.blocks[self.block].insts);
        self.mir.blocks[self.block].insts.reserve_exact(growing.len());
        self.mir.blocks[self.block].insts.append(&mut growing);
        self.mir.blocks[block].insts = growing;
        self.block = block;
        self.mir.layout.push(block);
        // Clearing takes time by the table's capacity.
        self.sink.numbers.clear();
        self.sink.numbers.shrink_to(EXPECTED_PER_BLOCK);
        (self.sink.flags_written, self.sink.flags_touched) = (0, 0);
    }

    fn def_position(&self, reg: Reg) -> Option<(mir::Block, usize)> {
        if !reg.is_virtual() {
            return None;
        }
        let &(block, position) = self.sink.defs.get(reg.index())?;
        (position != u32::MAX).then_some((block, position as usize))
    }

    /// The instruction that made a register; none for a phi.
    pub fn def(&self, reg: Reg) -> Option<&Inst<I>> {
        self.def_position(reg).map(|(block, position)| &self.mir.blocks[block].insts[position])
    }

    /// Whether nothing has written a register, or the one that it is a copy of.
    pub fn is_unwritten(&self, reg: Reg) -> bool {
        let copied = |def: &&Inst<I>| if def.role() == Role::Copy { self.def(def.regs[1]) } else { None };
        std::iter::successors(self.def(reg), copied).any(|def| def.role() == Role::Undef)
    }

    pub fn defined_here(&self, reg: Reg) -> bool {
        self.def_position(reg).is_some_and(|(block, _)| block == self.block)
    }

    pub fn flags_unchanged_since(&self, reg: Reg) -> bool {
        self.def_position(reg)
            .is_some_and(|(block, position)| block == self.block && position >= self.sink.flags_written)
    }

    /// Whether the flags still hold the result of such a comparison.
    pub fn flags_hold(&self, op: I::Opcode, shape: I::Shape, uses: &[Reg], extra: I::Extra) -> bool {
        let Some(position) = self.sink.flags_written.checked_sub(1) else { return false };
        let last = &self.mir.blocks[self.block].insts[position];
        last.effects().contains(Effects::WRITES_FLAGS)
            && (last.op, last.shape, last.uses(), last.extra) == (op, shape, uses, extra)
    }

    /// Lets the instruction that defined `reg` write the flags, if they would last until now. `convert` changes it to do so.
    pub fn take_flags_from(&mut self, reg: Reg, convert: impl FnOnce(&mut Inst<I>)) -> bool {
        let Some((block, position)) = self.def_position(reg) else { return false };
        let def = &mut self.mir.blocks[block].insts[position];
        let is_last = position + 1 == self.sink.flags_written;
        if block != self.block || def.effects().contains(Effects::WRITES_FLAGS) {
            return block == self.block && is_last;
        }
        let is_undisturbed = position >= self.sink.flags_touched || is_last;
        if is_undisturbed {
            convert(def);
            (self.sink.flags_written, self.sink.flags_touched) = (position + 1, position + 1);
        }
        is_undisturbed
    }

    /// The result of such an instruction, if the block has one already.
    pub fn numbered(
        &self,
        kind: RegKind,
        op: I::Opcode,
        shape: I::Shape,
        uses: &[Reg],
        extra: I::Extra,
    ) -> Option<Reg> {
        self.sink.numbers.get(&Self::key(kind, op, shape, uses, extra)).copied()
    }

    /// An instruction without a result.
    pub fn effect(&mut self, op: impl Into<I::Opcode>, shape: I::Shape, uses: &[Reg], extra: I::Extra) {
        self.push(Inst::new(op, shape, &[], uses, extra));
    }

    pub fn op(&mut self, op: impl Into<I::Opcode>, shape: I::Shape, uses: &[Reg]) -> Reg {
        self.op_to(shape.kind(), op, shape, uses, I::Extra::NONE)
    }

    pub fn op_with(&mut self, op: impl Into<I::Opcode>, shape: I::Shape, uses: &[Reg], extra: I::Extra) -> Reg {
        self.op_to(shape.kind(), op, shape, uses, extra)
    }

    fn key(kind: RegKind, op: I::Opcode, shape: I::Shape, uses: &[Reg], extra: I::Extra) -> Key<I> {
        let uses = std::array::from_fn(|index| uses.get(index).copied().unwrap_or(Reg::SP));
        Key { op, shape, kind, uses, extra }
    }

    /// An instruction with one result of this kind.
    pub fn op_to(
        &mut self,
        kind: RegKind,
        op: impl Into<I::Opcode>,
        shape: I::Shape,
        uses: &[Reg],
        extra: I::Extra,
    ) -> Reg {
        let result = Reg::new_virtual(self.mir.reg_count, kind);
        let inst = Inst::new(op, shape, &[result], uses, extra);
        let effects = inst.effects();
        if uses.len() <= NUMBERED_USES && (effects - Effects::CLOBBERS_FLAGS).is_empty() {
            if self.sink.numbers.len() == MOST_NUMBERED {
                self.sink.numbers.clear();
            }
            let key = Self::key(kind, inst.op, shape, uses, extra);
            let known = *self.sink.numbers.entry(key).or_insert(result);
            if known != result {
                return known;
            }
        }
        self.new_reg(kind);
        self.push_with(effects, inst);
        result
    }

    /// Never shared: the allocator must keep a register for one that is read twice.
    pub fn undef(&mut self, kind: RegKind) -> Reg {
        let result = self.new_reg(kind);
        self.push(Inst::new(Role::Undef, I::Shape::of_kind(kind), &[result], &[], I::Extra::NONE));
        result
    }

    pub fn int_constant(&mut self, bits: u64) -> Reg {
        self.op_with(Role::Immediate, I::Shape::int(64 - bits.leading_zeros()), &[], I::Extra::immediate(bits as i64))
    }

    /// The value of a register that `int_constant` has made.
    pub fn constant_in(&self, reg: Reg) -> Option<i64> {
        self.def(reg).filter(|def| def.role() == Role::Immediate)?.extra.as_immediate()
    }

    /// A register with the same contents, of which no later pass knows anything.
    pub fn opaque(&mut self, kind: RegKind, source: Reg) -> Reg {
        let hidden = self.new_reg(kind);
        self.push(Inst::new(Role::Opaque, I::Shape::of_kind(kind), &[hidden], &[source], I::Extra::NONE));
        hidden
    }

    /// A constant operand of an instruction of this shape, in a register.
    pub fn operand_constant(&mut self, shape: I::Shape, value: i64) -> Reg {
        self.int_constant(value as u64 & u64::MAX >> (64 - shape.bits()))
    }
}
