//! AArch64 as the shared passes see it.

use riffle_codegen::emit::{Code, Failure};
use riffle_codegen::isa::{Constraints, Effects, Isa, Model, Registers, Timing};
use riffle_codegen::machine::access::{Base, Footprint};
use riffle_codegen::machine::cfg::Cfg;
use riffle_codegen::machine::layout;

use super::{Class, Instruction, Opcode, Shape, query};
use crate::frame::Frame;
use crate::machine::{erratum, pair, writeback};
use crate::mir::{Address, Cond, Extra, Function, Inst, Reg, RegClass, RegKind, RegSet, SlotId, reg};
use crate::{Target, emit};

impl Isa for Target {
    type Opcode = Opcode;
    type Shape = Shape;
    type Extra = Extra;

    const REGISTERS: Registers = reg::REGISTERS;

    fn reserved(&self) -> RegSet {
        if self.reserves_x18 { RegSet::EMPTY.with(reg::PLATFORM) } else { RegSet::EMPTY }
    }

    #[inline]
    fn effects(inst: &Inst) -> Effects {
        inst.op.effects()
    }

    fn footprint(inst: &Inst) -> Footprint {
        let place = match inst.extra.address() {
            Some(Address::Offset(offset)) => inst.regs.last().map(|&base| (Base::Reg(base), offset.into())),
            Some(Address::Slot(slot, offset)) => Some((Base::Slot(slot), offset.into())),
            Some(Address::PreIndex(_)) => inst.defs().last().map(|&base| (Base::Reg(base), 0)),
            Some(Address::PostIndex(step)) => inst.defs().last().map(|&base| (Base::Reg(base), -i64::from(step))),
            _ => None,
        };
        Footprint { place, bytes: inst.access_bytes().into() }
    }

    fn size(inst: &Inst) -> u32 {
        query::size(inst)
    }

    fn tests_equality(branch: &Inst) -> Option<bool> {
        match (branch.op, branch.extra) {
            (Opcode::Cbz, _) | (_, Extra::Cond(Cond::Eq)) => Some(true),
            (Opcode::Cbnz, _) | (_, Extra::Cond(Cond::Ne)) => Some(false),
            _ => None,
        }
    }

    fn constant_step(inst: &Inst) -> Option<i64> {
        match (inst.op, inst.shape, inst.extra) {
            (Opcode::Add | Opcode::Adds, Shape::X, Extra::Imm(step)) => Some(step),
            (Opcode::Sub | Opcode::Subs, Shape::X, Extra::Imm(step)) => Some(-step),
            _ => None,
        }
    }

    fn step(to: Reg, from: Reg, amount: i64) -> Inst {
        Inst::new(
            if amount > 0 { Opcode::Add } else { Opcode::Sub },
            Shape::X,
            &[to],
            &[from],
            Extra::Imm(amount.abs()),
        )
    }

    fn restate(inst: &Inst, old: Reg, new: Reg, step: i64) -> Option<Inst> {
        writeback::restate(inst, old, new, step)
    }

    #[inline]
    fn may_have_constraints(inst: &Inst) -> bool {
        query::may_have_constraints(inst)
    }

    #[inline]
    fn constraints(inst: &Inst) -> Constraints {
        query::constraints(inst)
    }

    /// Picks the one of `bsl`, `bit` and `bif` that overwrites the input that is in the result's register.
    fn commute(inst: &mut Inst) {
        let [result, a, b, c] = inst.regs[..] else { return };
        let (mask, if_set, if_clear) = match inst.op {
            Opcode::Bsl => (a, b, c),
            Opcode::Bit => (c, b, a),
            _ => (c, a, b),
        };
        let uses;
        (inst.op, uses) = match result {
            _ if result == mask => (Opcode::Bsl, [mask, if_set, if_clear]),
            _ if result == if_clear => (Opcode::Bit, [if_clear, if_set, mask]),
            _ => (Opcode::Bif, [if_set, if_clear, mask]),
        };
        inst.uses_mut().copy_from_slice(&uses);
    }

    fn spill(kind: RegKind, from: Reg, slot: SlotId) -> Inst {
        Inst::new(Opcode::Str, Shape::of_kind(kind), &[], &[from], Extra::Mem(Address::Slot(slot, 0)))
    }

    fn reload(kind: RegKind, to: Reg, slot: SlotId) -> Inst {
        Inst::new(Opcode::Ldr, Shape::of_kind(kind), &[to], &[], Extra::Mem(Address::Slot(slot, 0)))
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
        let classes = match class {
            RegClass::Int => [Class::Move, Class::Load, Class::Store],
            RegClass::Vector => [Class::VectorLogic, Class::LoadVector, Class::StoreVector],
        };
        classes.map(|class| self.cpu.class_timing(class, true))
    }

    fn unit_timing(&self) -> Timing {
        self.cpu.class_timing(Class::VectorAlu, true)
    }

    fn is_read_late(inst: &Inst, operand: usize) -> bool {
        query::accumulator(inst) == Some(operand)
    }

    #[inline]
    fn updated_base(inst: &Inst) -> Option<Reg> {
        if inst.extra.address()?.writes_back() { inst.defs().last().copied() } else { None }
    }

    fn improve(&self, func: &mut Function) {
        pair::run(func);
    }

    fn polish(&self, func: &mut Function, cfg: &Cfg) {
        writeback::run(func, cfg, self);
    }

    fn build_frame(&self, func: &mut Function) {
        let frame = Frame::plan(func);
        layout::place_blocks(func);
        frame.build(func);
        if self.avoids_erratum_835769 {
            erratum::separate_accesses_from_multiplies(func);
        }
    }

    fn assemble(&self, func: Function) -> Result<Code, Failure> {
        emit::assemble(func, self)
    }

    fn register_name(reg: Reg) -> String {
        reg::name(reg)
    }

    fn describe(inst: &Inst) -> (String, String) {
        let shape = if inst.regs.is_empty() { String::new() } else { format!(".{:?}", inst.shape).replace(".V", ".") };
        let extra = match inst.extra {
            Extra::None | Extra::Transfer(_) => String::new(),
            Extra::Imm(value) => format!("#{value}"),
            Extra::Mem(address) => format!("{address:?}"),
            extra => format!("{extra:?}"),
        };
        (inst.op.name().to_owned() + &shape, extra)
    }
}
