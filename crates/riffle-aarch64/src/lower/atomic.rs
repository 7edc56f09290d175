//! Atomic accesses. Updates without an instruction, and all but compare-and-exchange of 128 bits, are loops by now.
//!
//! The sequences are those of Arm's C/C++ Atomics ABI. An update is one instruction with LSE; otherwise it is a call of
//! a helper such as `__aarch64_ldadd4_acq_rel` if the target asks for that, or else a loop of exclusive accesses.
//! Nothing of 128 bits calls a helper: without LSE, older runtimes may return a torn value when a comparison fails.

use riffle_codegen::lower::{Extent, Fixed};
use riffle_ir::{Access, Flags, Ordering, RmwOp, Sign, Type, Value};

use super::{Lower, Lowered, Parts};
use crate::cpu::Features;
use crate::mir::{Address, AtomicOp, Cond, Extra, Inst, InstFlags, Opcode, Order, Reg, RegKind, Shape, Transfer, reg};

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

/// The runtime's helper that does what this LSE instruction does.
fn helper_name(op: Opcode, shape: Shape, order: Order) -> Option<&'static str> {
    macro_rules! names {
        ($stem:literal) => { [names!($stem, 1), names!($stem, 2), names!($stem, 4), names!($stem, 8)] };
        ($stem:literal, $bytes:literal) => { names!($stem, $bytes, "relax" "acq" "rel" "acq_rel") };
        ($stem:literal, $bytes:literal, $($order:literal)*) => { [$(concat!("__aarch64_", $stem, $bytes, "_", $order)),*] };
    }
    let names = match op {
        Opcode::Cas => &names!("cas"),
        Opcode::Swp => &names!("swp"),
        Opcode::Ldadd => &names!("ldadd"),
        Opcode::Ldclr => &names!("ldclr"),
        Opcode::Ldeor => &names!("ldeor"),
        Opcode::Ldset => &names!("ldset"),
        _ => return None,
    };
    Some(names.get(shape.bytes().ilog2() as usize)?[order as usize])
}

impl Lower<'_, '_> {
    /// Whether the core has this LSE instruction, or a helper stands in for it.
    fn has_single(&self, op: Opcode, shape: Shape, order: Order) -> bool {
        self.target.features.contains(Features::LSE)
            || self.target.outlines_atomics && helper_name(op, shape, order).is_some()
    }

    /// An LSE instruction, or its helper, which takes the same operands in the same order. Gives the old value.
    fn single(&mut self, op: Opcode, shape: Shape, order: Order, uses: &[Reg]) -> Parts {
        match helper_name(op, shape, order) {
            Some(name) if !self.target.features.contains(Features::LSE) => {
                let args: Vec<_> = uses.iter().map(|&reg| (Type::I64, Parts::from_slice(&[reg]))).collect();
                let old = self.call_runtime(name, &args, Type::I64);
                self.set_extent(old[0], Extent::unsigned(shape.bits()));
                old
            }
            _ => self.atomic(op, shape, 1, uses, Extra::Order(order)),
        }
    }

    fn barrier(&mut self, domain: i64) {
        self.effect(Opcode::Dmb, Shape::X, &[], Extra::Imm(domain));
    }

    /// With LSE2 an aligned pair is read as one, so memory that cannot be written can be read.
    fn load_pair(&mut self, base: Reg, ordering: Ordering) -> Parts {
        if ordering == Ordering::SeqCst {
            // Only an acquiring load waits for an earlier releasing store.
            self.atomic(Opcode::Ldar, Shape::X, 1, &[base], Extra::None);
        }
        let loaded = self.atomic(Opcode::Ldp, Shape::X, 2, &[base], Extra::Mem(Address::Offset(0)));
        if order_of(ordering).acquires() {
            self.barrier(ISHLD);
        }
        loaded
    }

    fn store_pair(&mut self, uses: &[Reg], ordering: Ordering) {
        if order_of(ordering).releases() {
            self.barrier(ISH);
        }
        self.atomic(Opcode::Stp, Shape::X, 0, uses, Extra::Mem(Address::Offset(0)));
        if ordering == Ordering::SeqCst {
            self.barrier(ISH);
        }
    }

    /// `caspal`, whose ordering serves for all. It needs even pairs, so its operands go in x0 to x4.
    fn swap_pair(&mut self, uses: &[Reg]) -> Parts {
        let uses: Fixed = uses.iter().copied().zip((0..).map(reg::x)).collect();
        let mut defs = Fixed::new();
        let old = (0..2).map(|number| self.receive(RegKind::Int, reg::x(number), &mut defs)).collect();
        self.transfer(Opcode::SwapPair, &defs, &uses, None, Transfer::default());
        old
    }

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

    /// Declines a relaxed load of one register, which is an ordinary one.
    pub(super) fn try_lower_atomic_load(&mut self, value: Value, access: Access) -> Lowered<bool> {
        let shape = self.atomic_shape(self.func.ty(value), access)?;
        if shape == Shape::Q {
            let base = self.operand_reg(value, 0);
            let loaded = self.load_pair(base, access.ordering);
            self.define(value, &loaded);
            return Ok(true);
        }
        let op = match access.ordering {
            Ordering::Acquire if self.target.features.contains(Features::RCPC) => Opcode::Ldapr,
            ordering if order_of(ordering).acquires() => Opcode::Ldar,
            _ => return Ok(false),
        };
        let base = self.operand_reg(value, 0);
        let loaded = self.atomic(op, shape, 1, &[base], Extra::None);
        self.define(value, &loaded);
        Ok(true)
    }

    /// Declines a relaxed store of one register, which is an ordinary one.
    pub(super) fn try_lower_atomic_store(&mut self, store: Value, access: Access) -> Lowered<bool> {
        let args = &self.func[store].args;
        let shape = self.atomic_shape(self.func.ty(args[0]), access)?;
        if shape == Shape::Q {
            let mut uses = self.parts(args[0]);
            uses.push(self.reg(args[1]));
            self.store_pair(&uses, access.ordering);
            return Ok(true);
        }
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
        let old = match single.filter(|&op| self.has_single(op, shape, order)) {
            Some(op) => {
                let operand = adjustment.map_or(operand, |op| self.op(op, register, &[operand]));
                self.single(op, shape, order, &[operand, base])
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
        let mut parts = if !self.has_single(Opcode::Cas, shape, order) {
            self.atomic(Opcode::CompareExchange, shape, words, &uses, Extra::Order(order))
        } else if shape == Shape::Q {
            let old = self.swap_pair(&uses);
            self.set_flags(Opcode::Cmp, Shape::X, &[old[0], uses[0]], Extra::None);
            self.effect(Opcode::Ccmp, Shape::X, &[old[1], uses[1]], Extra::CondCompare(Cond::Eq, 0, None));
            old
        } else {
            let old = self.single(Opcode::Cas, shape, order, &uses);
            self.set_flags(Opcode::Cmp, register, &[old[0], uses[0]], Extra::None);
            old
        };
        parts.push(self.set_if(Cond::Eq));
        self.define(value, &parts);
        Ok(())
    }

    pub(super) fn lower_fence(&mut self, value: Value, ordering: Ordering) {
        if self.func[value].flags.contains(Flags::SINGLE_THREAD) {
            return self.effect(Opcode::KeepAlive, Shape::X, &[], Extra::None);
        }
        self.barrier(if ordering == Ordering::Acquire { ISHLD } else { ISH });
    }
}
