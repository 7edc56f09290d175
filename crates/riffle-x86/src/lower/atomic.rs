//! Atomic accesses. Every aligned access of up to 16 bytes is atomic, loads acquire and stores release, so only a
//! sequentially consistent store or fence needs a locked instruction.

use riffle_ir::{Access, Flags, Ordering, RmwOp, Type, Value};

use super::address::Memory;
use super::{Lower, Lowered, Parts};
use crate::mir::{AliasClass, Cond, Extra, Inst, InstFlags, Opcode, Reg, RegKind, Shape};

impl Lower<'_, '_> {
    /// The shape and the address of the atomic access that operand `pointer` of `value` points to.
    fn atomic_operand(&mut self, value: Value, pointer: usize, ty: Type, access: Access) -> Lowered<(Shape, Memory)> {
        let shape = match ty.bits() {
            _ if access.align.bytes() < ty.bytes().into() => {
                return Err(self.refuse("an atomic access must be aligned to its size"));
            }
            8 | 16 | 32 | 64 => Shape::exact(ty.bytes()),
            128 => Shape::V128,
            _ => return Err(self.refuse(format!("an atomic access of {ty} is not supported"))),
        };
        self.sink.access = (InstFlags::VOLATILE, AliasClass::ANY);
        let place = self.operand_place(value, pointer);
        Ok((shape, self.address(place)))
    }

    pub(super) fn lower_atomic_load(&mut self, value: Value, access: Access) -> Lowered {
        let (shape, memory) = self.atomic_operand(value, 0, self.func.ty(value), access)?;
        let parts = if shape == Shape::V128 {
            let whole = self.op_at(Opcode::Vmovaps, shape, &[], &memory, Extra::None);
            self.vector_to_words(whole)
        } else {
            Parts::from_slice(&[self.load_from(shape, &memory)])
        };
        self.define(value, &parts);
        Ok(())
    }

    pub(super) fn lower_atomic_store(&mut self, store: Value, access: Access) -> Lowered {
        let stored = self.func[store].args[0];
        let ((shape, memory), words) =
            (self.atomic_operand(store, 1, self.func.ty(stored), access)?, self.parts(stored));
        let is_fenced = access.ordering == Ordering::SeqCst;
        if shape == Shape::V128 {
            let whole = self.vector_from_words(&words);
            self.effect_at(Opcode::Vmovaps, shape, &[whole], &memory, Extra::None);
            self.lower_fence(store, access.ordering);
        } else if is_fenced {
            self.op_at(Opcode::Xchg, shape, &words, &memory, Extra::None);
        } else {
            self.effect_at(Opcode::Mov, shape, &words, &memory, Extra::None);
        }
        Ok(())
    }

    /// The updates that need a loop have become one by now.
    pub(super) fn lower_atomic_update(&mut self, value: Value, update: RmwOp, access: Access) -> Lowered {
        let (shape, memory) = self.atomic_operand(value, 0, self.func.ty(value), access)?;
        let mut operand = self.operand_reg(value, 1);
        let op = match (update, self.use_count(value)) {
            (RmwOp::Xchg, _) => Opcode::Xchg,
            (RmwOp::Add, 0) => Opcode::LockAdd,
            (RmwOp::Sub, 0) => Opcode::LockSub,
            (RmwOp::And, 0) => Opcode::LockAnd,
            (RmwOp::Or, 0) => Opcode::LockOr,
            (RmwOp::Xor, 0) => Opcode::LockXor,
            (RmwOp::Add, _) => Opcode::Xadd,
            (RmwOp::Sub, _) => {
                operand = self.op(Opcode::Neg, shape.max(Shape::L), &[operand]);
                Opcode::Xadd
            }
            _ => return Err(self.unsupported()),
        };
        if matches!(op, Opcode::Xchg | Opcode::Xadd) {
            let old = self.op_at(op, shape, &[operand], &memory, Extra::None);
            self.define(value, &[old]);
        } else if let Some(constant) = self.immediate_in(operand, shape) {
            self.effect_at(op, shape, &[], &memory, Extra::Imm(constant));
        } else {
            self.effect_at(op, shape, &[operand], &memory, Extra::None);
        }
        Ok(())
    }

    pub(super) fn lower_compare_exchange(&mut self, value: Value, access: Access) -> Lowered {
        let args = &self.func[value].args;
        let (shape, memory) = self.atomic_operand(value, 0, self.func.ty(args[1]), access)?;
        let (op, shape) = if shape == Shape::V128 { (Opcode::Cmpxchg16b, Shape::Q) } else { (Opcode::Cmpxchg, shape) };
        let mut uses = self.parts(args[1]);
        let mut results: Parts = uses.iter().map(|_| self.new_reg(RegKind::Int)).collect();
        uses.extend(self.parts(args[2]).into_iter().chain(memory.regs));
        self.push(Inst::new(op, shape, &results, &uses, Extra::Mem(memory.address)));
        results.push(self.set_if(Cond::E));
        self.define(value, &results);
        Ok(())
    }

    /// A locked instruction that changes nothing is quicker than `mfence`, and orders all ordinary accesses.
    pub(super) fn lower_fence(&mut self, value: Value, ordering: Ordering) {
        if ordering == Ordering::SeqCst && !self.func[value].flags.contains(Flags::SINGLE_THREAD) {
            self.effect_at(Opcode::LockOr, Shape::L, &[], &Memory::of_reg(Reg::SP, 0), Extra::Imm(0));
        } else {
            self.push(Inst::bare(Opcode::KeepAlive));
        }
    }
}
