//! Sums, products and quotients of integers of up to 64 bits, with what each can fold into its operands.

use riffle_ir::{Op, Sign, Type, Value};
use smallvec::SmallVec;

use super::place::Index;
use super::{Lower, shape_of, signed};
use crate::isa::imm;
use crate::mir::{Cond, Extend, Extra, Opcode, Reg, Shape, Shift};

/// Which forms an instruction's last operand may take beside a shifted register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operands {
    /// Extended.
    Arithmetic,
    /// Rotated.
    Logical,
}

/// The shifts that cost an addition no extra time on any core.
const FREE_SHIFT: u32 = 4;

/// The two registers of a product, and the sign of a 32 by 32 bit product with a 64-bit result.
struct Product {
    factors: [Reg; 2],
    long: Option<Sign>,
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

    pub(super) fn select_mul(&mut self, value: Value) -> Reg {
        let [a, b] = self.commuted(value, Operands::Logical);
        let shape = shape_of(self.func.ty(value));
        if let Some(steps) = self.func.signed(b).and_then(shifts_and_adds).filter(|steps| self.prefers_shifts(a, steps))
        {
            let x = self.reg(a);
            return self.multiply_by_steps(shape, x, &steps);
        }
        let Product { factors, long } = self.product(a, b);
        match long {
            Some(sign) => {
                let op = signed(sign, Opcode::Smull, Opcode::Umull);
                self.op_to(Shape::X.kind(), op, Shape::W, &factors, Extra::None)
            }
            None => self.op(Opcode::Mul, shape, &factors),
        }
    }

    /// A long multiply would absorb an extension that shifts and adds leave standing.
    fn prefers_shifts(&self, x: Value, steps: &[Step]) -> bool {
        steps.len() <= 1 || self.extended_word(x).is_none()
    }

    fn multiply_by_steps(&mut self, shape: Shape, x: Reg, steps: &[Step]) -> Reg {
        steps.iter().fold(x, |sum, &step| match step {
            Step::Shift(count) => self.shift_constant(Opcode::Lsl, shape, sum, count.into()),
            Step::AddShifted(count) => self.op_with(Opcode::Add, shape, &[sum, sum], Extra::Shift(Shift::Lsl, count)),
            Step::SubShifted(count) => self.op_with(Opcode::Sub, shape, &[sum, sum], Extra::Shift(Shift::Lsl, count)),
            Step::Negate(count) => self.op_with(Opcode::Neg, shape, &[sum], Extra::Shift(Shift::Lsl, count)),
            Step::SubOriginal => self.op(Opcode::Sub, shape, &[sum, x]),
        })
    }

    /// A product that its user should make by `madd` or `msub`.
    fn folded_product(&mut self, value: Value) -> Option<Product> {
        let [a, b] = self.folded(value, Op::Mul)?;
        let is_one_step = self.func.signed(b).and_then(shifts_and_adds).is_some_and(|steps| steps.len() <= 1);
        (!is_one_step).then(|| self.product(a, b))
    }

    fn product(&mut self, a: Value, b: Value) -> Product {
        if self.func.ty(a).bits() == 64 {
            for sign in [Sign::Unsigned, Sign::Signed] {
                if let (Some(a), Some(b)) = (self.word_of(a, sign), self.word_of(b, sign)) {
                    return Product { factors: [a, b], long: Some(sign) };
                }
            }
        }
        Product { factors: [self.reg(a), self.reg(b)], long: None }
    }

    /// A register whose low half, extended with this sign, is the 64-bit `value`.
    fn word_of(&mut self, value: Value, sign: Sign) -> Option<Reg> {
        match (self.extended_word(value), self.func.signed(value)) {
            (Some((word, own)), _) if own == sign => Some(self.reg(word)),
            (_, Some(constant)) if sign == Sign::Signed => {
                i32::try_from(constant).is_ok().then(|| self.operand_constant(Shape::W, constant))
            }
            _ => Some(self.reg(value)).filter(|&reg| self.is_extended(reg, 32, sign, Shape::X)),
        }
    }

    fn multiply_add(&mut self, product: Product, shape: Shape, addend: Reg, subtract: bool) -> Reg {
        let (ops, operands) = match product.long {
            None => ([Opcode::Madd, Opcode::Msub], shape),
            Some(Sign::Signed) => ([Opcode::Smaddl, Opcode::Smsubl], Shape::W),
            Some(Sign::Unsigned) => ([Opcode::Umaddl, Opcode::Umsubl], Shape::W),
        };
        let [a, b] = product.factors;
        self.op_with(ops[usize::from(subtract)], operands, &[a, b, addend], Extra::None)
    }

    /// Only of 64 bits: narrower ones have become long multiplies.
    pub(super) fn select_mul_high(&mut self, value: Value, sign: Sign) -> Reg {
        let factors = [0, 1].map(|index| self.operand_reg(value, index));
        self.op(signed(sign, Opcode::Smulh, Opcode::Umulh), Shape::X, &factors)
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

/// One instruction of a multiplication by a constant, on the result `r` of the steps before.
#[derive(Clone, Copy)]
enum Step {
    /// `r << n`
    Shift(u8),
    /// `r + (r << n)`
    AddShifted(u8),
    /// `r - (r << n)`
    SubShifted(u8),
    /// `-(r << n)`
    Negate(u8),
    /// `r - x`
    SubOriginal,
}

/// At most two quick instructions that multiply by `factor`.
fn shifts_and_adds(factor: i64) -> Option<SmallVec<[Step; 2]>> {
    let log = |power: i64| (power > 0 && power.count_ones() == 1).then(|| power.trailing_zeros() as u8);
    let twos = factor.trailing_zeros() as u8;
    let odd = factor.checked_shr(twos.into())?;
    let mut steps = SmallVec::new();
    match (odd, log(odd.wrapping_sub(1)), log(1i64.wrapping_sub(odd)), log(odd.wrapping_add(1))) {
        (1, ..) => {}
        (-1, ..) => return Some(SmallVec::from_slice(&[Step::Negate(twos)])),
        (_, Some(count), ..) => steps.push(Step::AddShifted(count)),
        (_, _, Some(count), _) => steps.push(Step::SubShifted(count)),
        (.., Some(count)) if twos == 0 => steps.extend([Step::Shift(count), Step::SubOriginal]),
        _ => return None,
    }
    if twos > 0 {
        steps.push(Step::Shift(twos));
    }
    Some(steps)
}

/// `n`, if the mask is the lowest `n` bits and no others.
pub(super) fn low_mask_width(mask: u64) -> Option<u32> {
    (mask != 0 && mask & mask.wrapping_add(1) == 0).then(|| mask.count_ones())
}
