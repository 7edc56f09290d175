//! x86-64 as the shared passes see it.

use riffle_codegen::emit::{Code, Failure};
use riffle_codegen::isa::{Constraints, Effects, Isa, Model, Registers, Timing};
use riffle_codegen::machine::access::{self, Footprint};
use riffle_codegen::machine::layout;

use super::{Class, Instruction, Opcode, query};
use crate::frame::Frame;
use crate::machine::{fold, peephole, upper};
use crate::mir::{Address, Base, Cond, Extra, Function, Inst, Reg, RegClass, RegKind, RegSet, Shape, SlotId, reg};
use crate::{Target, emit, frame};

/// The plain load or store of a register of this kind.
fn mover(kind: RegKind) -> Opcode {
    match kind {
        RegKind::Int => Opcode::Mov,
        RegKind::Vector64 => Opcode::Vmovsd,
        _ => Opcode::Vmovups,
    }
}

impl Isa for Target {
    type Opcode = Opcode;
    type Shape = Shape;
    type Extra = Extra;

    const REGISTERS: Registers = reg::REGISTERS;
    const ARITHMETIC_CLOBBERS_FLAGS: bool = true;
    const REORDERING_WINDOW: usize = 64;

    fn reserved_by_frame(func: &Function) -> RegSet {
        if frame::may_need_pointer(func) { RegSet::EMPTY.with(reg::RBP) } else { RegSet::EMPTY }
    }

    /// A loop that needs every vector register leaves the allocator none for its copies, and spills what it carries.
    #[inline]
    fn register_count(&self, class: RegClass) -> u32 {
        self.allocatable(class).0.count_ones() - u32::from(class == RegClass::Vector)
    }

    #[inline]
    fn effects(inst: &Inst) -> Effects {
        query::effects(inst)
    }

    fn footprint(inst: &Inst) -> Footprint {
        let place = inst.extra.address().and_then(|address| match (address.base, inst.address_regs()) {
            (Base::Reg, &[base]) => Some((access::Base::Reg(base), address.offset.into())),
            (Base::Reg, &[base, index]) if index.class() == RegClass::Int => {
                Some((access::Base::Indexed(base, index, address.scale), address.offset.into()))
            }
            (Base::Slot(slot), []) => Some((access::Base::Slot(slot), address.offset.into())),
            _ => None,
        });
        Footprint { place, bytes: inst.access_bytes().into() }
    }

    fn size(inst: &Inst) -> u32 {
        query::size(inst)
    }

    fn tests_equality(branch: &Inst) -> Option<bool> {
        match branch.extra.as_cond()? {
            Cond::E | Cond::EAndNp => Some(true),
            Cond::Ne | Cond::NeOrP => Some(false),
            _ => None,
        }
    }

    fn constant_step(inst: &Inst) -> Option<i64> {
        match (inst.op, inst.shape, inst.extra) {
            (Opcode::Lea, Shape::Q, Extra::Mem(Address { base: Base::Reg, scale: 0, offset }))
                if offset != i32::MIN =>
            {
                Some(offset.into())
            }
            _ => None,
        }
    }

    fn step(to: Reg, from: Reg, amount: i64) -> Inst {
        Inst::new(Opcode::Lea, Shape::Q, &[to], &[from], Extra::Mem(Address::offset(amount as i32)))
    }

    fn restate(inst: &Inst, old: Reg, new: Reg, step: i64) -> Option<Inst> {
        let address = inst.extra.address().filter(|address| address.reg_count() > 0)?;
        if inst.uses().iter().filter(|&&reg| reg == old).count() > 1 {
            return None;
        }
        let moved = step.checked_mul(address.scale.max(1).into())?;
        let offset = i32::try_from(i64::from(address.offset) - moved).ok()?;
        let mut restated = Inst { extra: inst.extra.at(Address { offset, ..address }), ..inst.clone() };
        *restated.regs.last_mut()? = new;
        Some(restated)
    }

    #[inline]
    fn may_have_constraints(inst: &Inst) -> bool {
        query::may_have_constraints(inst)
    }

    #[inline]
    fn constraints(inst: &Inst) -> Constraints {
        if query::may_have_constraints(inst) { query::constraints(inst) } else { Constraints::default() }
    }

    fn commute(inst: &mut Inst) {
        query::commute(inst);
    }

    fn spill(kind: RegKind, from: Reg, slot: SlotId) -> Inst {
        Inst::new(mover(kind), Shape::of_kind(kind), &[], &[from], Extra::Mem(Address::new(Base::Slot(slot), 0)))
    }

    fn reload(kind: RegKind, to: Reg, slot: SlotId) -> Inst {
        Inst::new(mover(kind), Shape::of_kind(kind), &[to], &[], Extra::Mem(Address::new(Base::Slot(slot), 0)))
    }

    fn may_fold(inst: &Inst, operand: usize, definition: Option<&Inst>) -> bool {
        let available = definition.map_or(Some(inst.regs[operand].kind().bytes().into()), Inst::loaded_bytes);
        available.is_some() && inst.foldable_bytes(operand).is_some_and(|needed| Some(needed) <= available)
    }

    fn fold(inst: &mut Inst, operand: usize, load: &Inst) {
        inst.fold_load(operand, load);
    }

    fn core_name(&self) -> &'static str {
        self.cpu.name()
    }

    #[inline]
    fn model(&self) -> &'static Model {
        self.cpu.model()
    }

    fn timing(&self, inst: &Inst) -> Timing {
        self.cpu.timing(inst)
    }

    fn move_timings(&self, class: RegClass) -> [Timing; 3] {
        let kind = if class == RegClass::Int { RegKind::Int } else { RegKind::Vector256 };
        let (reg, slot) = (Reg::new_virtual(0, kind), SlotId::from_u32(0));
        [Inst::copy(reg, reg), Self::reload(kind, reg, slot), Self::spill(kind, reg, slot)]
            .map(|inst| self.timing(&inst))
    }

    fn unit_timing(&self) -> Timing {
        self.cpu.class_timing(Class::VectorAdd, true)
    }

    /// What an instruction with a memory operand has in registers, it needs only once the load is done.
    fn is_read_late(inst: &Inst, operand: usize) -> bool {
        operand < inst.defs().len() + inst.inputs().len()
    }

    /// A step becomes an `add`, whose flags say whether it has reached zero.
    fn is_absorbed(inst: &Inst, previous: &Inst) -> bool {
        (inst.op, inst.extra) == (Opcode::Cmp, Extra::Imm(0))
            && previous.op == Opcode::Lea
            && previous.defs() == inst.uses()
    }

    fn improve(&self, func: &mut Function) {
        fold::run(func);
    }

    fn build_frame(&self, func: &mut Function) {
        let frame = Frame::plan(func);
        layout::place_blocks(func);
        upper::clear_before_leaving(func);
        frame.build(func);
        peephole::run(func);
    }

    fn assemble(&self, func: Function) -> Result<Code, Failure> {
        emit::assemble(func)
    }

    fn register_name(reg: Reg) -> String {
        reg::name(reg, 8)
    }

    fn describe(inst: &Inst) -> (String, String) {
        let shape = if inst.regs.is_empty() { String::new() } else { format!(".{:?}", inst.shape) };
        let address = inst.extra.address().map(|Address { base, scale, offset }| match scale {
            0 => format!("[{base:?} {offset:+}]"),
            _ => format!("[{base:?} + {scale} * index {offset:+}]"),
        });
        let immediate = match inst.extra {
            extra if matches!(inst.op, Opcode::Jcc | Opcode::Set | Opcode::Cmov) => extra.as_cond().map(Cond::name),
            Extra::Unwind(rule) => Some(format!("{rule:?}")),
            extra => extra.imm().map(|value| format!("${value}")),
        };
        (inst.op.row().name.to_owned() + &shape, address.into_iter().chain(immediate).collect::<Vec<_>>().join(", "))
    }
}
