//! Instructions that take a constant, and comparisons that another instruction can make.

use riffle_ir::Value;

use super::Lower;
use crate::isa::imm;
use crate::mir::{Extra, Opcode, Reg, RegKind, Shape, reg};

impl Lower<'_, '_> {
    /// A comparison, unless the flags hold its result already or an earlier subtraction can leave it there.
    pub(super) fn set_flags(&mut self, op: Opcode, shape: Shape, uses: &[Reg], extra: Extra) {
        if self.flags_hold(op, shape, uses, extra) {
            return;
        }
        let difference =
            (op == Opcode::Cmp).then(|| self.numbered(RegKind::Int, Opcode::Sub, shape, uses, extra)).flatten();
        if !difference.is_some_and(|difference| self.set_flags_at_def(difference, shape)) {
            self.effect(op, shape, uses, extra);
        }
    }

    /// Makes the instruction that defined `reg` set the flags too, if they would last until now.
    pub(super) fn set_flags_at_def(&mut self, reg: Reg, shape: Shape) -> bool {
        let Some(def) = self.def(reg) else { return false };
        let setter = match def.op {
            _ if def.shape != shape || matches!(def.extra, Extra::Symbol(..)) => return false,
            Opcode::Add | Opcode::Adds => Opcode::Adds,
            Opcode::Sub | Opcode::Subs => Opcode::Subs,
            Opcode::And | Opcode::Ands => Opcode::Ands,
            Opcode::Bic | Opcode::Bics => Opcode::Bics,
            _ => return false,
        };
        self.take_flags_from(reg, |def| def.op = setter)
    }

    pub(super) fn op_imm(&mut self, op: Opcode, shape: Shape, x: Reg, immediate: i64) -> Reg {
        self.op_with(op, shape, &[x], Extra::Imm(immediate))
    }

    /// A constant of 4, 8 or 16 bytes, loaded from read-only data.
    pub(super) fn pool_constant(&mut self, bits: u128, bytes: u8) -> Reg {
        let symbol = self.mir.constant(&bits.to_le_bytes()[..bytes.into()]);
        self.op_with(Opcode::LoadConstant, Shape::scalar(8 * u32::from(bytes)), &[], Extra::Symbol(symbol, 0))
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

    /// As `reg`, for an operand that may be the zero register.
    pub(super) fn reg_or_zero(&mut self, value: Value) -> Reg {
        if self.func.bits(value) == Some(0) { reg::ZR } else { self.reg(value) }
    }
}
