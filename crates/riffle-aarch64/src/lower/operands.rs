//! What an instruction's last operand can fold: a shift, an extension or a constant.

use riffle_ir::{Op, Sign, Value};

use super::{Lower, shape_of, signed};
use crate::isa::imm;
use crate::mir::{Extend, Extra, Opcode, Reg, Shape, Shift, reg};

/// Which forms an instruction's last operand may take beside a shifted register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operands {
    /// Extended.
    Arithmetic,
    /// Rotated.
    Logical,
}

/// The shifts that cost an addition no extra time on any core.
pub(super) const FREE_SHIFT: u32 = 4;

/// `n`, if the mask is the lowest `n` bits and no others.
pub(super) fn low_mask_width(mask: u64) -> Option<u32> {
    (mask != 0 && mask & mask.wrapping_add(1) == 0).then(|| mask.count_ones())
}

impl Lower<'_, '_> {
    /// `value` as a shifted or extended form of another value, if an instruction should fold that.
    fn operand_form(&self, value: Value, allowed: Operands) -> Option<(Value, Extra)> {
        let (func, inst) = (self.func, &self.func[value]);
        let (bits, shape) = (inst.ty.bits(), shape_of(inst.ty));
        let count =
            |index: usize| func.bits(inst.args[index]).filter(|&count| count < bits.into()).map(|count| count as u8);
        let is_free = self.is_foldable(value) || allowed == Operands::Logical && self.is_in_current_block(value);
        match inst.op {
            Op::Shl => {
                let count = count(1)?;
                let is_short = u32::from(count) <= FREE_SHIFT;
                if is_short
                    && is_free
                    && allowed == Operands::Arithmetic
                    && let Some((narrow, extend)) = self.extended_operand(inst.args[0])
                {
                    return Some((narrow, Extra::Extend(extend, count)));
                }
                let is_free = is_free || is_short && self.is_in_current_block(value);
                is_free.then_some((inst.args[0], Extra::Shift(Shift::Lsl, count)))
            }
            Op::Shr(sign) if is_free => {
                let &source = self.defined_parts(inst.args[0]).first()?;
                let shift = signed(sign, Shift::Asr, Shift::Lsr);
                self.is_extended(source, bits, sign, shape).then_some((inst.args[0], Extra::Shift(shift, count(1)?)))
            }
            Op::Fshl | Op::Fshr if allowed == Operands::Logical && is_free && inst.args[0] == inst.args[1] => {
                let right = if inst.op == Op::Fshl { (bits as u8 - count(2)?) % bits as u8 } else { count(2)? };
                Some((inst.args[0], Extra::Shift(Shift::Ror, right)))
            }
            _ if allowed == Operands::Arithmetic => {
                self.extended_operand(value).map(|(narrow, extend)| (narrow, Extra::Extend(extend, 0)))
            }
            _ => None,
        }
    }

    /// `value` as the extension of a byte, halfword or word, if that takes an instruction which folding would save.
    fn extended_operand(&self, value: Value) -> Option<(Value, Extend)> {
        let inst = &self.func[value];
        let (bits, sign) = match inst.op {
            Op::Ext(sign) => (self.func.ty(inst.args[0]).bits(), sign),
            Op::And => (low_mask_width(self.func.bits(inst.args[1])? as u64)?, Sign::Unsigned),
            _ => return None,
        };
        let saves = self.is_foldable(value) && self.defined_parts(value) != self.defined_parts(inst.args[0]);
        if saves && bits < inst.ty.bits() { Some((inst.args[0], Extend::of(bits, sign)?)) } else { None }
    }

    pub(super) fn has_operand(&self, value: Value, allowed: Operands) -> bool {
        self.operand_form(value, allowed).is_some()
    }

    /// The register and modifier of an instruction's last operand.
    pub(super) fn operand(&mut self, value: Value, allowed: Operands) -> (Reg, Extra) {
        let (source, extra) = self.operand_form(value, allowed).unwrap_or((value, Extra::None));
        (self.reg(source), extra)
    }

    /// `a op b`, folding what it can of `b`.
    pub(super) fn binary(&mut self, op: Opcode, a: Value, b: Value, allowed: Operands) -> Reg {
        let (left, (right, extra)) = (self.reg(a), self.operand(b, allowed));
        let shape = shape_of(self.func.ty(a));
        self.op_with(op, shape, &[left, right], extra)
    }

    /// The operands of a commutative instruction, the better last operand last.
    pub(super) fn commuted(&self, value: Value, allowed: Operands) -> [Value; 2] {
        let (a, b) = (self.func[value].args[0], self.func[value].args[1]);
        let is_free = |extra| matches!(extra, Extra::Shift(Shift::Lsl, count) if u32::from(count) <= FREE_SHIFT);
        let rank = |operand| match self.func.bits(operand) {
            Some(_) => (3, false),
            None => self
                .operand_form(operand, allowed)
                .map_or((0, false), |(_, extra)| (1 + u8::from(self.use_count(operand) == 1), is_free(extra))),
        };
        if rank(a) > rank(b) { [b, a] } else { [a, b] }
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
