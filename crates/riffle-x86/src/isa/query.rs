//! What the table says about one instruction: which variant it is, where each operand is, and what it does.

use riffle_codegen::isa::{Constraints, Effects};
use smallvec::SmallVec;

use super::form::{Field, Immediate, Operand, Variant};
use super::{Class, Opcode};
use crate::mir::{Address, Extra, Inst, InstFlags, Reg, RegClass, Shape};

/// An operand of the table, with the index in `Inst::regs` of the register that stands for it; none for memory. That of
/// an updated register is its input's.
pub(super) type Bound = (Operand, Option<usize>);

/// A variant that fits an instruction.
pub(super) struct Binding {
    pub code: u32,
    pub immediate: Immediate,
    pub operands: SmallVec<[Bound; 4]>,
}

/// An immediate as the instruction's operand size reads it.
pub(super) fn sign_extended(value: i64, shape: Shape) -> i64 {
    let unused = 64 - shape.bits().min(64);
    value << unused >> unused
}

fn takes(immediate: Immediate, value: Option<i64>, shape: Shape) -> bool {
    let Some(value) = value else { return immediate == Immediate::None };
    match immediate {
        Immediate::None => false,
        Immediate::Byte => (-128..256).contains(&value),
        Immediate::SignedByte => shape != Shape::B && i8::try_from(sign_extended(value, shape)).is_ok(),
        Immediate::Sized => i32::try_from(sign_extended(value, shape)).is_ok(),
        Immediate::Whole => true,
        Immediate::Condition => (0..16).contains(&value),
    }
}

fn bind_variant(inst: &Inst, variant: &Variant) -> Option<SmallVec<[Bound; 4]>> {
    let address = inst.extra.address();
    let (defs, inputs_end) = (inst.defs().len(), inst.regs.len().checked_sub(address.map_or(0, Address::reg_count))?);
    let (mut def, mut input, mut has_memory, mut bound) = (0, defs, false, SmallVec::new());
    for &operand in variant.operands {
        if operand.may_be_memory() && address.is_some() {
            has_memory = true;
            bound.push((operand, None));
            continue;
        }
        let index = if operand.is_read { input } else { def };
        (def, input) = (def + usize::from(operand.is_written), input + usize::from(operand.is_read));
        if def > defs
            || input > inputs_end
            || matches!(operand.field, Field::RmMemory | Field::RmGather)
            || inst.regs[index].class() != operand.size.class()
        {
            return None;
        }
        bound.push((operand, Some(index)));
    }
    (def == defs && input == inputs_end && has_memory == address.is_some()).then_some(bound)
}

/// The first variant that takes an instruction's operands.
pub(super) fn bind(inst: &Inst) -> Option<Binding> {
    let row = inst.op.row();
    let is_narrow_vector = (Shape::V8..Shape::V128).contains(&inst.shape);
    if !row.form.shapes.contains(&if is_narrow_vector { Shape::V128 } else { inst.shape }) {
        return None;
    }
    let mut variants = row.form.variants.iter().zip(row.codes);
    variants.find_map(|(variant, &code)| {
        if !takes(variant.immediate, inst.extra.imm(), inst.shape) {
            return None;
        }
        Some(Binding { code, immediate: variant.immediate, operands: bind_variant(inst, variant)? })
    })
}

pub trait Instruction {
    /// Whether some variant of its opcode takes its operands.
    fn is_encodable(&self) -> bool;
    /// The registers of its address: the base, if that is one, and the index.
    fn address_regs(&self) -> &[Reg];
    /// Its inputs without those.
    fn inputs(&self) -> &[Reg];
    /// How many bytes its memory operand is.
    fn access_bytes(&self) -> u32;
    fn class(&self) -> Class;
    /// How many bytes of memory can stand in for the input at this index of `regs`, if any can.
    fn foldable_bytes(&self, operand: usize) -> Option<u32>;
    /// Makes that input the memory that another instruction addresses.
    fn fold_load(&mut self, operand: usize, load: &Inst);
    /// How many low bytes of its result are a copy of memory, if it is a plain load.
    fn loaded_bytes(&self) -> Option<u32>;
    /// How many low bytes of its first input it copies to memory, if it is a plain store.
    fn stored_bytes(&self) -> Option<u32>;
}

impl Instruction for Inst {
    fn is_encodable(&self) -> bool {
        bind(self).is_some()
    }

    #[inline]
    fn address_regs(&self) -> &[Reg] {
        &self.regs[self.regs.len() - self.extra.address().map_or(0, Address::reg_count)..]
    }

    #[inline]
    fn inputs(&self) -> &[Reg] {
        &self.regs[self.defs().len()..self.regs.len() - self.address_regs().len()]
    }

    fn access_bytes(&self) -> u32 {
        // Variants that differ only in their registers read the same memory, so those need not be bound.
        let variants = self.op.row().form.variants.iter();
        let mut fitting = variants.filter(|variant| takes(variant.immediate, self.extra.imm(), self.shape));
        let memory = fitting.find_map(|variant| variant.operands.iter().find(|operand| operand.may_be_memory()));
        let bytes = memory.map_or(self.shape.bytes(), |operand| operand.size.bytes(self.shape));
        debug_assert!(bind(self).is_none_or(|binding| {
            binding.operands.iter().all(|(operand, index)| index.is_some() || operand.size.bytes(self.shape) == bytes)
        }));
        bytes
    }

    fn class(&self) -> Class {
        let class_of = |index: usize| self.regs.get(index).map(|reg| reg.class());
        match (self.op.row().class, self.extra.address()) {
            (_, Some(_)) if matches!(self.op, Opcode::Movsb | Opcode::Movsw | Opcode::Movsl) => Class::SignedLoad,
            (Class::ToVector | Class::Extend | Class::Broadcast, Some(_)) => Class::Move,
            (_, Some(address)) if self.op == Opcode::Lea && address.reg_count() == 2 && address.offset != 0 => {
                Class::ThreePartSum
            }
            (Class::Half, Some(_)) => [Class::Move, Class::HalfFromMemory][self.defs().len()],
            (Class::Widen, Some(_)) => Class::WidenFromMemory,
            (Class::Shuffle, Some(_))
                if matches!(self.op, Opcode::Vmovddup | Opcode::Vmovsldup | Opcode::Vmovshdup) =>
            {
                Class::Move
            }
            (Class::Shuffle, Some(_)) if self.def_count == 0 => Class::Move,
            (Class::InsertLane | Class::ExtractLane, Some(_)) => Class::Shuffle,
            (Class::MaskedLoad, _) if self.def_count == 0 => Class::MaskedStore,
            (Class::VectorShift, _) if self.extra.imm().is_none() => Class::VectorShiftByScalar,
            (Class::Move, None) if matches!(self.op, Opcode::Vmovss | Opcode::Vmovsd) => Class::Blend,
            (class @ (Class::Move | Class::ToVector), None) if self.regs.len() == 2 => match (class_of(0), class_of(1))
            {
                (Some(RegClass::Int), Some(RegClass::Vector)) => Class::FromVector,
                (Some(RegClass::Vector), Some(RegClass::Int)) => Class::ToVector,
                _ if class == Class::ToVector => Class::VectorLogic,
                _ => class,
            },
            (class, _) => class,
        }
    }

    fn foldable_bytes(&self, operand: usize) -> Option<u32> {
        let form = &self.op.row().form;
        // `vmovaps` alone would need its memory aligned.
        if self.extra.address().is_some()
            || self.op == Opcode::Vmovaps
            || form.fixed.iter().any(|fixed| usize::from(fixed.0) == operand)
        {
            return None;
        }
        let binding = bind(self)?;
        let is_source = |bound: &&Bound| bound.0.field == Field::Rm && !bound.0.is_written;
        let (memory, index) = match binding.operands.iter().find(is_source) {
            // `mov` between registers is written with its source in the other field.
            None if self.op == Opcode::Mov && binding.immediate == Immediate::None => return Some(self.shape.bytes()),
            source => *source?,
        };
        let position = operand - self.defs().len();
        let may_move = position < form.commuting.into() && self.inputs().len() > 1 || self.op == Opcode::Cmp;
        (index == Some(operand) || may_move).then(|| memory.size.bytes(self.shape))
    }

    fn fold_load(&mut self, operand: usize, load: &Inst) {
        let is_first_of_two = operand == self.defs().len() && self.inputs().len() > 1;
        match self.op {
            Opcode::Cmp if is_first_of_two => self.op = Opcode::CmpMemory,
            Opcode::Cmov if is_first_of_two => invert(self),
            // The addend: multiply the two registers, and add memory.
            _ if self.op.row().form.commuting == 3 && is_first_of_two => self.op = self.op.after(FUSED_213),
            _ => {}
        }
        self.regs.remove(operand);
        self.regs.extend_from_slice(load.address_regs());
        self.extra = load.extra.address().map_or(self.extra, |address| self.extra.at(address));
        self.alias = load.alias;
    }

    fn loaded_bytes(&self) -> Option<u32> {
        use Opcode::*;
        let copies = matches!(self.op, Mov | Movzb | Movzw | Movsb | Movsw | Movsl)
            || matches!(self.op, Vmovups | Vmovss | Vmovsd | Vmovd | Vmovq);
        (copies && self.def_count == 1 && matches!(self.extra, Extra::Mem(_))).then(|| self.access_bytes())
    }

    fn stored_bytes(&self) -> Option<u32> {
        use Opcode::*;
        let copies = matches!(self.op, Mov | Vmovups | Vmovss | Vmovsd | Vmovd | Vmovq);
        (copies && self.def_count == 0 && matches!(self.extra, Extra::Mem(_))).then(|| self.access_bytes())
    }
}

/// How far below a `231` opcode its other two forms stand.
const FUSED_213: usize = 1;
const FUSED_132: usize = 2;

/// 0 for a `231` opcode, or one of the above.
fn fused_form(op: Opcode) -> usize {
    (op as usize - Opcode::Vfmadd231ps as usize) % 3
}

fn invert(inst: &mut Inst) {
    if let Some(cond) = inst.extra.as_cond() {
        inst.extra = inst.extra.with_imm(cond.inverse() as i32);
    }
}

#[inline]
pub(super) fn effects(inst: &Inst) -> Effects {
    let form = &inst.op.row().form;
    let mut effects = form.effects;
    if inst.flags.contains(InstFlags::FLAGS_READ) {
        effects = (effects - Effects::CLOBBERS_FLAGS) | Effects::WRITES_FLAGS;
    }
    match inst.extra.address() {
        Some(address) if !address.is_constant() && inst.op != Opcode::Lea && !form.variants.is_empty() => {
            effects | if inst.def_count == 0 { form.access_without_result } else { Effects::LOAD }
        }
        _ => effects,
    }
}

#[inline]
pub(super) fn may_have_constraints(inst: &Inst) -> bool {
    let form = &inst.op.row().form;
    form.tied > 0 && inst.def_count > 0
        || !form.fixed.is_empty()
        || matches!(inst.op, Opcode::Opaque | Opcode::DynamicAlloca)
}

pub(super) fn constraints(inst: &Inst) -> Constraints {
    let (form, defs) = (&inst.op.row().form, inst.def_count);
    let mut constraints = Constraints { fixed: form.fixed, ..Constraints::default() };
    let tied = match inst.op {
        Opcode::Opaque | Opcode::DynamicAlloca => 1,
        // What it updates is memory.
        Opcode::Cmpxchg => 0,
        _ => form.tied.min(defs),
    };
    constraints.tied.extend((0..tied).map(|index| (index, defs + index)));
    let commuting = form.commuting.min(inst.inputs().len() as u8);
    if tied == 1 && commuting > 1 {
        constraints.commuting = 1..1 + commuting;
    }
    // A gather's result, mask and indexes must be three registers.
    constraints.early_clobber = tied == 2;
    constraints
}

/// Makes the first input the one that has the result's register.
pub(super) fn commute(inst: &mut Inst) {
    let Some(tied @ 1..) = inst.inputs().iter().position(|&input| input == inst.regs[0]) else { return };
    let has_memory = inst.extra.address().is_some();
    match inst.op {
        Opcode::Cmov => invert(inst),
        op if op.row().form.commuting < 3 => {}
        // With the addend in memory, the two factors simply change places.
        op if fused_form(op) == FUSED_213 => {}
        op if has_memory => inst.op = op.after(FUSED_132),
        // `addend, a, b` becomes `a, b, addend` or `b, a, addend`.
        op => {
            let [addend, a, b] = [1, 2, 3].map(|index| inst.regs[index]);
            let factor = if tied == 1 { b } else { a };
            let uses;
            // An input that is read from memory has no register yet, and must come last.
            (inst.op, uses) = match factor.is_virtual() {
                true => (op.after(FUSED_132), [inst.regs[0], addend, factor]),
                false => (op.after(FUSED_213), [inst.regs[0], factor, addend]),
            };
            return inst.uses_mut().copy_from_slice(&uses);
        }
    }
    inst.regs.swap(1, 1 + tied);
}

/// How many machine instructions it becomes.
pub(super) fn size(inst: &Inst) -> u32 {
    match inst.op {
        _ if inst.op.row().class == Class::Free => 0,
        Opcode::Set => 2,
        Opcode::DynamicAlloca => 5,
        _ => 1,
    }
}
