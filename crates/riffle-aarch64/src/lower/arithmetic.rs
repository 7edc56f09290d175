//! Sums and quotients of integers of up to 64 bits, and sums of pointers, with what each can fold into its operands.

use riffle_ir::{Op, Sign, Type, Value};

use super::multiply::{Product, Step, shifts_and_adds};
use super::operands::{FREE_SHIFT, Operands};
use super::place::Index;
use super::{Lower, shape_of, signed};
use crate::isa::imm;
use crate::mir::{Cond, Extend, Extra, Opcode, Reg, Shape, Shift};

impl Lower<'_, '_> {
    /// `x`, if `value` is `0 - x`.
    pub(super) fn negated(&self, value: Value) -> Option<Value> {
        let [zero, x] = self.func.matches(value, Op::Sub)?;
        (self.func.bits(zero) == Some(0)).then_some(x)
    }

    /// The condition that `value` extends with this sign, if it can be had in the flags.
    fn extended_condition(&self, value: Value, sign: Sign) -> Option<Value> {
        let [source] = self.folded(value, Op::Ext(sign))?;
        (self.func.ty(source) == Type::I1 && self.is_condition(source) && self.bit_test(source).is_none())
            .then_some(source)
    }

    pub(super) fn select_add(&mut self, value: Value) -> Reg {
        let [a, b] = self.commuted(value, Operands::Arithmetic);
        let shape = shape_of(self.func.ty(value));
        for (addend, other) in [(a, b), (b, a)] {
            if let Some(condition) = self.extended_condition(other, Sign::Unsigned) {
                return self.increment_if(shape, addend, condition);
            }
            if self.is_register_operand(addend)
                && let Some(product) = self.folded_product(other)
            {
                let addend = self.reg(addend);
                return self.multiply_add(product, shape, addend, false);
            }
        }
        match self.func.signed(b) {
            Some(_)
                if self.is_register_operand(b) && self.is_foldable(a) && self.has_operand(a, Operands::Arithmetic) =>
            {
                self.binary(Opcode::Add, b, a, Operands::Arithmetic)
            }
            Some(amount) => {
                let left = self.reg(a);
                self.add_constant(shape, left, amount)
            }
            None => self.binary(Opcode::Add, a, b, Operands::Arithmetic),
        }
    }

    /// Whether an addend costs nothing extra in a register: it is no immediate, or will be made before the loop.
    fn is_register_operand(&self, addend: Value) -> bool {
        self.func.signed(addend).is_none_or(|amount| self.in_loop() || !imm::is_arithmetic(amount.wrapping_abs()))
    }

    fn increment_if(&mut self, shape: Shape, x: Value, condition: Value) -> Reg {
        let (x, cond) = (self.reg(x), self.condition(condition));
        self.op_with(Opcode::Csinc, shape, &[x, x], Extra::Cond(cond.inverse()))
    }

    pub(super) fn select_sub(&mut self, value: Value) -> Reg {
        let inst = &self.func[value];
        let (a, b, shape) = (inst.args[0], inst.args[1], shape_of(inst.ty));
        if let Some(condition) = self.extended_condition(b, Sign::Signed) {
            return self.increment_if(shape, a, condition);
        }
        if let Some(product) = self.folded_product(b) {
            let minuend = self.reg_or_zero(a);
            return self.multiply_add(product, shape, minuend, true);
        }
        if let Some(amount) = self.func.signed(b) {
            let left = self.reg(a);
            return self.add_constant(shape, left, amount.wrapping_neg());
        }
        if self.func.bits(a) == Some(0) {
            let (right, extra) = match self.operand(b, Operands::Arithmetic) {
                (_, Extra::Extend(..)) => (self.reg(b), Extra::None),
                shifted => shifted,
            };
            return self.op_with(Opcode::Neg, shape, &[right], extra);
        }
        self.binary(Opcode::Sub, a, b, Operands::Arithmetic)
    }

    pub(super) fn select_division(&mut self, value: Value, sign: Sign) -> Reg {
        let inst = &self.func[value];
        let shape = shape_of(inst.ty);
        let [a, b] = [0, 1].map(|index| self.extend(inst.args[index], sign, shape));
        let quotient = self.op(signed(sign, Opcode::Sdiv, Opcode::Udiv), shape, &[a, b]);
        if inst.op == Op::Div(sign) { quotient } else { self.op(Opcode::Msub, shape, &[quotient, b, a]) }
    }

    /// Of 32 or 64 bits.
    pub(super) fn lower_overflow(&mut self, value: Value) {
        let inst = &self.func[value];
        let (a, b, shape) = (inst.args[0], inst.args[1], shape_of(self.func.ty(inst.args[0])));
        let (op, cond) = match inst.op {
            Op::AddOverflow(Sign::Unsigned) => (Opcode::Adds, Cond::Hs),
            Op::SubOverflow(Sign::Unsigned) => (Opcode::Subs, Cond::Lo),
            Op::AddOverflow(Sign::Signed) => (Opcode::Adds, Cond::Vs),
            _ => (Opcode::Subs, Cond::Vs),
        };
        let left = self.reg(a);
        let result = match self.func.signed(b) {
            Some(amount) if imm::is_arithmetic(amount) => self.op_imm(op, shape, left, amount),
            Some(amount) if imm::is_arithmetic(amount.wrapping_neg()) => {
                self.op_imm(if op == Opcode::Adds { Opcode::Subs } else { Opcode::Adds }, shape, left, -amount)
            }
            _ => self.binary(op, a, b, Operands::Arithmetic),
        };
        let overflowed = self.set_if(cond);
        self.define(value, &[result, overflowed]);
    }

    pub(super) fn lower_ptr_add(&mut self, value: Value, scale: u32) {
        let (pointer, index) = (self.func[value].args[0], self.func[value].args[1]);
        let sum = match self.func.signed(index) {
            Some(index) if self.defined_parts(pointer).is_empty() => {
                let place = self.place(pointer).at(index.wrapping_mul(scale.into()));
                self.place_reg(place)
            }
            Some(index) => {
                let base = self.reg(pointer);
                self.add_constant(Shape::X, base, index.wrapping_mul(scale.into()))
            }
            None => {
                let base = self.reg(pointer);
                self.add_scaled(base, index, scale)
            }
        };
        self.define(value, &[sum]);
    }

    /// `base + index * scale`, with the index sign-extended.
    fn add_scaled(&mut self, base: Reg, mut index: Value, scale: u32) -> Reg {
        let is_full = self.func.ty(index).bits() == 64;
        let mut op = Opcode::Add;
        if is_full
            && let Some(negated) = self.negated(index)
            && self.is_foldable(index)
        {
            (op, index) = (Opcode::Sub, negated);
        }
        if !scale.is_power_of_two() {
            let size = self.int_constant(scale.into());
            let signs: &[Sign] = if is_full && scale >> 31 == 0 { &[Sign::Unsigned, Sign::Signed] } else { &[] };
            let word = signs.iter().find_map(|&sign| Some((self.word_of(index, sign)?, Some(sign))));
            let (x, long) = word.unwrap_or_else(|| (self.sext(index, Shape::X), None));
            return match shifts_and_adds(scale.into()).as_deref() {
                Some(&[step @ Step::AddShifted(_), ref rest @ ..]) if long.is_none() => {
                    let odd_multiple = self.multiply_by_steps(Shape::X, x, &[step]);
                    let count = if rest.is_empty() { 0 } else { scale.trailing_zeros() as u8 };
                    self.op_with(op, Shape::X, &[base, odd_multiple], Extra::Shift(Shift::Lsl, count))
                }
                _ => self.multiply_add(Product { factors: [x, size], long }, Shape::X, base, op == Opcode::Sub),
            };
        }
        if scale == 1 && is_full {
            if let Some(product) = self.folded_product(index) {
                return self.multiply_add(product, Shape::X, base, op == Opcode::Sub);
            }
            let (right, extra) = self.operand(index, Operands::Arithmetic);
            return self.op_with(op, Shape::X, &[base, right], extra);
        }
        let (right, extra) = match self.index(index, scale.ilog2(), |shift| shift <= FREE_SHIFT) {
            Some(Index { value, extend: Extend::Uxtx, shift }) => {
                (self.reg(value), Extra::Shift(Shift::Lsl, shift as u8))
            }
            Some(Index { value, extend, shift }) => (self.reg(value), Extra::Extend(extend, shift as u8)),
            None => (self.sext(index, Shape::X), Extra::Shift(Shift::Lsl, scale.ilog2() as u8)),
        };
        self.op_with(op, Shape::X, &[base, right], extra)
    }
}
