//! Where machine instructions go. Pure ones are numbered by value within their block, so that a rule may ask for the
//! same thing twice and pay once.

use std::hash::{Hash, Hasher};

use riffle_ir::{Attr, Function};
use rustc_hash::FxHashMap;

use super::Lower;
use super::extent::Extent;
use crate::isa::{Effects, imm};
use crate::mir::{self, AliasClass, Extra, Inst, InstFlags, Opcode, Reg, RegKind, Shape};

/// The most operands of an instruction that is numbered.
const NUMBERED_USES: usize = 3;
const EXPECTED_PER_BLOCK: usize = 50;
/// A value from further back is not worth its register, and a larger table would not fit the cache.
const MOST_NUMBERED: usize = 3500;

#[derive(PartialEq, Eq)]
struct Key {
    op: Opcode,
    shape: Shape,
    kind: RegKind,
    uses: [Reg; NUMBERED_USES],
    extra: Extra,
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.op, self.uses[0], self.uses[1], self.uses[2], self.extra).hash(state);
    }
}

pub(super) struct Sink {
    numbers: FxHashMap<Key, Reg>,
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

impl Sink {
    pub fn new(func: &Function) -> Sink {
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

impl Lower<'_> {
    pub(super) fn new_reg(&mut self, kind: RegKind) -> Reg {
        self.mir.new_reg(kind)
    }

    /// Appends an instruction, giving it the current location and, if it touches memory, the current access's facts.
    pub(super) fn push(&mut self, inst: Inst) {
        self.push_with(inst.effects(), inst);
    }

    fn push_with(&mut self, effects: Effects, mut inst: Inst) {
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
        if effects.intersects(Effects::WRITES_FLAGS | Effects::CALL) {
            self.sink.flags_written = position + 1;
        }
        if effects.intersects(Effects::WRITES_FLAGS | Effects::READS_FLAGS | Effects::CALL) {
            self.sink.flags_touched = position + 1;
        }
        while self.sink.defs.len() < self.mir.reg_count {
            self.sink.defs.push((self.block, u32::MAX));
        }
        for def in inst.defs().iter().filter(|def| def.is_virtual()) {
            self.sink.defs[def.index()] = (self.block, position as u32);
        }
        self.note_extent(&inst);
        self.mir.blocks[self.block].insts.push(inst);
    }

    /// Keeps what the current block computes from `first` on in its place, whether it is used or not.
    pub(super) fn pin_since(&mut self, first: usize) {
        let insts = self.mir.blocks[self.block].insts.iter_mut().skip(first);
        insts.filter(|inst| !inst.uses().is_empty()).for_each(|inst| inst.flags |= InstFlags::VOLATILE);
    }

    /// Goes on in another block, which is empty and takes the next place in the layout.
    pub(super) fn switch_to(&mut self, block: mir::Block) {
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
        let &(block, position) = self.sink.defs.get(reg.is_virtual().then(|| reg.index())?)?;
        (position != u32::MAX).then_some((block, position as usize))
    }

    /// The instruction that made a register; none for a phi.
    pub(super) fn def(&self, reg: Reg) -> Option<&Inst> {
        self.def_position(reg).map(|(block, position)| &self.mir.blocks[block].insts[position])
    }

    pub(super) fn defined_here(&self, reg: Reg) -> bool {
        self.def_position(reg).is_some_and(|(block, _)| block == self.block)
    }

    pub(super) fn flags_unchanged_since(&self, reg: Reg) -> bool {
        self.def_position(reg)
            .is_some_and(|(block, position)| block == self.block && position >= self.sink.flags_written)
    }

    /// A comparison, unless the flags hold its result already or an earlier subtraction can leave it there.
    pub(super) fn set_flags(&mut self, op: Opcode, shape: Shape, uses: &[Reg], extra: Extra) {
        let last = self.sink.flags_written.checked_sub(1).map(|last| &self.mir.blocks[self.block].insts[last]);
        if last.is_some_and(|last| (last.op, last.shape, last.uses(), last.extra) == (op, shape, uses, extra)) {
            return;
        }
        let key = || Self::key(RegKind::Int, Opcode::Sub, shape, uses, extra);
        let difference = (op == Opcode::Cmp).then(|| self.sink.numbers.get(&key()).copied()).flatten();
        if !difference.is_some_and(|difference| self.set_flags_at_def(difference, shape)) {
            self.effect(op, shape, uses, extra);
        }
    }

    /// Makes the instruction that defined `reg` set the flags too, if they would last until now.
    pub(super) fn set_flags_at_def(&mut self, reg: Reg, shape: Shape) -> bool {
        let Some((_, position)) = self.def_position(reg).filter(|&(block, _)| block == self.block) else {
            return false;
        };
        let def = &mut self.mir.blocks[self.block].insts[position];
        let setter = match def.op {
            _ if def.shape != shape || matches!(def.extra, Extra::Symbol(..)) => return false,
            Opcode::Adds | Opcode::Subs | Opcode::Ands | Opcode::Bics => {
                return position + 1 == self.sink.flags_written;
            }
            _ if position < self.sink.flags_touched => return false,
            Opcode::Add => Opcode::Adds,
            Opcode::Sub => Opcode::Subs,
            Opcode::And => Opcode::Ands,
            Opcode::Bic => Opcode::Bics,
            _ => return false,
        };
        def.op = setter;
        (self.sink.flags_written, self.sink.flags_touched) = (position + 1, position + 1);
        true
    }

    /// An instruction without a result.
    pub(super) fn effect(&mut self, op: Opcode, shape: Shape, uses: &[Reg], extra: Extra) {
        self.push(Inst::new(op, shape, &[], uses, extra));
    }

    pub(super) fn op(&mut self, op: Opcode, shape: Shape, uses: &[Reg]) -> Reg {
        self.op_to(shape.kind(), op, shape, uses, Extra::None)
    }

    pub(super) fn op_with(&mut self, op: Opcode, shape: Shape, uses: &[Reg], extra: Extra) -> Reg {
        self.op_to(shape.kind(), op, shape, uses, extra)
    }

    pub(super) fn op_imm(&mut self, op: Opcode, shape: Shape, x: Reg, immediate: i64) -> Reg {
        self.op_with(op, shape, &[x], Extra::Imm(immediate))
    }

    fn key(kind: RegKind, op: Opcode, shape: Shape, uses: &[Reg], extra: Extra) -> Key {
        let uses = std::array::from_fn(|index| uses.get(index).copied().unwrap_or(Reg::SP));
        Key { op, shape, kind, uses, extra }
    }

    /// An instruction with one result of this kind.
    pub(super) fn op_to(&mut self, kind: RegKind, op: Opcode, shape: Shape, uses: &[Reg], extra: Extra) -> Reg {
        let result = Reg::new_virtual(self.mir.reg_count, kind);
        let inst = Inst::new(op, shape, &[result], uses, extra);
        let effects = inst.effects();
        if uses.len() <= NUMBERED_USES && effects.is_empty() {
            if self.sink.numbers.len() == MOST_NUMBERED {
                self.sink.numbers.clear();
            }
            let key = Self::key(kind, op, shape, uses, extra);
            let known = *self.sink.numbers.entry(key).or_insert(result);
            if known != result {
                return known;
            }
        }
        self.new_reg(kind);
        self.push_with(effects, inst);
        result
    }

    pub(super) fn undef(&mut self, kind: RegKind) -> Reg {
        self.op(Opcode::Undef, Shape::of_kind(kind), &[])
    }

    pub(super) fn int_constant(&mut self, bits: u64) -> Reg {
        self.op_with(Opcode::MovImm, if bits >> 32 == 0 { Shape::W } else { Shape::X }, &[], Extra::Imm(bits as i64))
    }

    /// A constant of 4, 8 or 16 bytes, loaded from read-only data.
    pub(super) fn pool_constant(&mut self, bits: u128, bytes: u8) -> Reg {
        let symbol = self.mir.constant(bits, bytes);
        self.op_with(Opcode::LoadConstant, Shape::scalar(8 * u32::from(bytes)), &[], Extra::Symbol(symbol, 0))
    }

    /// A constant operand of an instruction of this shape, in a register.
    pub(super) fn operand_constant(&mut self, shape: Shape, value: i64) -> Reg {
        self.int_constant(value as u64 & u64::MAX >> (64 - shape.bits()))
    }

    /// `x + amount`, in the fewest instructions.
    pub(super) fn add_constant(&mut self, shape: Shape, x: Reg, amount: i64) -> Reg {
        let (op, size) = (if amount < 0 { Opcode::Sub } else { Opcode::Add }, amount.wrapping_abs());
        if amount == 0 {
            x
        } else if imm::is_arithmetic(size) {
            self.op_imm(op, shape, x, size)
        } else if size >> 24 == 0 && imm::move_sequence(amount as u64, shape).len() > 1 {
            let upper = self.op_imm(op, shape, x, size & !0xfff);
            self.op_imm(op, shape, upper, size & 0xfff)
        } else {
            let amount = self.operand_constant(shape, amount);
            self.op(Opcode::Add, shape, &[x, amount])
        }
    }

    /// `And`, `Orr` or `Eor` with a constant.
    pub(super) fn logic_constant(&mut self, op: Opcode, shape: Shape, x: Reg, mask: u64) -> Reg {
        let mask = mask & u64::MAX >> (64 - shape.bits());
        if imm::logical(mask, shape).is_some() {
            return self.op_imm(op, shape, x, mask as i64);
        }
        let mask = self.int_constant(mask);
        self.op(op, shape, &[x, mask])
    }

    /// `Lsl`, `Lsr`, `Asr` or `Ror` by a constant, which may be zero.
    pub(super) fn shift_constant(&mut self, op: Opcode, shape: Shape, x: Reg, count: u32) -> Reg {
        if count == 0 { x } else { self.op_imm(op, shape, x, count.into()) }
    }
}
