//! Atomic accesses. Updates without an instruction, and all but compare-and-exchange of 128 bits, are loops by now.

use riffle_ir::{Access, Flags, Ordering, RmwOp, Sign, Type, Value};

use super::extent::Extent;
use super::{Lower, Lowered, Parts};
use crate::cpu::Features;
use crate::mir::{AtomicOp, Cond, Extra, Inst, InstFlags, Opcode, Order, Reg, RegKind, Shape};

/// The operands of `dmb`: the inner shareable domain, for loads alone or for all accesses.
const ISHLD: i64 = 9;
const ISH: i64 = 11;

fn order_of(ordering: Ordering) -> Order {
    match ordering {
        Ordering::Acquire => Order::Acquire,
        Ordering::Release => Order::Release,
        Ordering::AcqRel | Ordering::SeqCst => Order::AcquireRelease,
        _ => Order::Relaxed,
    }
}

impl Lower<'_> {
    fn atomic_shape(&self, ty: Type, access: Access) -> Lowered<Shape> {
        match ty.bits() {
            _ if access.align.bytes() < ty.bytes().into() => {
                Err(self.refuse("an atomic access must be aligned to its size"))
            }
            bits @ (8 | 16 | 128) => Ok(Shape::scalar(bits)),
            bits @ (32 | 64) => Ok(Shape::int(bits)),
            _ => Err(self.refuse(format!("an atomic access of {ty} is not supported"))),
        }
    }

    fn atomic(&mut self, op: Opcode, shape: Shape, results: usize, uses: &[Reg], extra: Extra) -> Parts {
        let defs: Parts = (0..results).map(|_| self.new_reg(RegKind::Int)).collect();
        self.push(Inst { flags: InstFlags::VOLATILE, ..Inst::new(op, shape, &defs, uses, extra) });
        if let [old] = defs[..] {
            self.set_extent(old, Extent::unsigned(shape.bits()));
        }
        defs
    }

    /// Declines a relaxed load, which is an ordinary one.
    pub(super) fn try_lower_atomic_load(&mut self, value: Value, access: Access) -> Lowered<bool> {
        let shape = self.atomic_shape(self.func.ty(value), access)?;
        let op = match access.ordering {
            Ordering::Acquire if self.features.contains(Features::RCPC) => Opcode::Ldapr,
            ordering if order_of(ordering).acquires() => Opcode::Ldar,
            _ => return Ok(false),
        };
        let base = self.reg(self.func[value].args[0]);
        let loaded = self.atomic(op, shape, 1, &[base], Extra::None);
        self.define(value, &loaded);
        Ok(true)
    }

    /// Declines a relaxed store, which is an ordinary one.
    pub(super) fn try_lower_atomic_store(&mut self, store: Value, access: Access) -> Lowered<bool> {
        let args = &self.func[store].args;
        let shape = self.atomic_shape(self.func.ty(args[0]), access)?;
        if order_of(access.ordering).releases() {
            let uses = [self.reg_or_zero(args[0]), self.reg(args[1])];
            self.atomic(Opcode::Stlr, shape, 0, &uses, Extra::None);
        }
        Ok(order_of(access.ordering).releases())
    }

    pub(super) fn lower_atomic_update(&mut self, value: Value, update: RmwOp, access: Access) -> Lowered {
        use {AtomicOp as Loop, Opcode::*, Sign::*};
        let inst = &self.func[value];
        let (shape, order) = (self.atomic_shape(inst.ty, access)?, order_of(access.ordering));
        // The exclusive loop; then the single instruction, and what it needs done to the operand.
        let (in_loop, single, adjustment) = match update {
            RmwOp::Xchg => (Loop::Swap, Some(Swp), None),
            RmwOp::Add => (Loop::Add, Some(Ldadd), None),
            RmwOp::Sub => (Loop::Sub, Some(Ldadd), Some(Neg)),
            RmwOp::And => (Loop::And, Some(Ldclr), Some(Mvn)),
            RmwOp::Nand => (Loop::Nand, None, None),
            RmwOp::Or => (Loop::Or, Some(Ldset), None),
            RmwOp::Xor => (Loop::Xor, Some(Ldeor), None),
            RmwOp::Min(Signed) => (Loop::SMin, Some(Ldsmin), None),
            RmwOp::Max(Signed) => (Loop::SMax, Some(Ldsmax), None),
            RmwOp::Min(Unsigned) => (Loop::UMin, Some(Ldumin), None),
            RmwOp::Max(Unsigned) => (Loop::UMax, Some(Ldumax), None),
            _ => return Err(self.unsupported()),
        };
        let (base, register) = (self.reg(inst.args[0]), Shape::int(inst.ty.bits()));
        let operand = match update {
            RmwOp::Min(sign) | RmwOp::Max(sign) => self.extend(inst.args[1], sign, register),
            _ => self.reg(inst.args[1]),
        };
        let old = match single.filter(|_| self.features.contains(Features::LSE)) {
            Some(op) => {
                let operand = adjustment.map_or(operand, |op| self.op(op, register, &[operand]));
                self.atomic(op, shape, 1, &[operand, base], Extra::Order(order))
            }
            None => self.atomic(AtomicRmw, shape, 1, &[operand, base], Extra::Atomic(in_loop, order)),
        };
        self.define(value, &old);
        Ok(())
    }

    pub(super) fn lower_compare_exchange(&mut self, value: Value, access: Access, failure: Ordering) -> Lowered {
        let args = &self.func[value].args;
        let ty = self.func.ty(args[1]);
        let (shape, register) = (self.atomic_shape(ty, access)?, Shape::int(ty.bits()));
        let order = match (order_of(access.ordering), order_of(failure).acquires()) {
            _ if failure == Ordering::SeqCst => Order::AcquireRelease,
            (Order::Relaxed, true) => Order::Acquire,
            (Order::Release, true) => Order::AcquireRelease,
            (order, _) => order,
        };
        let mut uses =
            if shape == Shape::Q { self.parts(args[1]) } else { Parts::from_slice(&[self.zext(args[1], register)]) };
        let words = uses.len();
        uses.extend(self.parts(args[2]));
        uses.push(self.reg(args[0]));
        let is_single = words == 1 && self.features.contains(Features::LSE);
        let op = if is_single { Opcode::Cas } else { Opcode::CompareExchange };
        let mut parts = self.atomic(op, shape, words, &uses, Extra::Order(order));
        if is_single {
            self.set_flags(Opcode::Cmp, register, &[parts[0], uses[0]], Extra::None);
        }
        parts.push(self.set_if(Cond::Eq));
        self.define(value, &parts);
        Ok(())
    }

    pub(super) fn lower_fence(&mut self, value: Value, ordering: Ordering) {
        if self.func[value].flags.contains(Flags::SINGLE_THREAD) {
            return self.effect(Opcode::KeepAlive, Shape::X, &[], Extra::None);
        }
        self.effect(Opcode::Dmb, Shape::X, &[], Extra::Imm(if ordering == Ordering::Acquire { ISHLD } else { ISH }));
    }
}
