//! Products of integers of up to 64 bits: by shifts and adds, by a long multiply of two words, or fused with a sum.

use riffle_ir::{Op, Sign, Value};
use smallvec::SmallVec;

use super::operands::Operands;
use super::{Lower, shape_of, signed};
use crate::mir::{Extra, Opcode, Reg, Shape, Shift};

/// The two registers of a product, and the sign of a 32 by 32 bit product with a 64-bit result.
pub(super) struct Product {
    pub factors: [Reg; 2],
    pub long: Option<Sign>,
}

impl Lower<'_, '_> {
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

    pub(super) fn multiply_by_steps(&mut self, shape: Shape, x: Reg, steps: &[Step]) -> Reg {
        steps.iter().fold(x, |sum, &step| match step {
            Step::Shift(count) => self.shift_constant(Opcode::Lsl, shape, sum, count.into()),
            Step::AddShifted(count) => self.op_with(Opcode::Add, shape, &[sum, sum], Extra::Shift(Shift::Lsl, count)),
            Step::SubShifted(count) => self.op_with(Opcode::Sub, shape, &[sum, sum], Extra::Shift(Shift::Lsl, count)),
            Step::Negate(count) => self.op_with(Opcode::Neg, shape, &[sum], Extra::Shift(Shift::Lsl, count)),
            Step::SubOriginal => self.op(Opcode::Sub, shape, &[sum, x]),
        })
    }

    /// A product that its user should make by `madd` or `msub`.
    pub(super) fn folded_product(&mut self, value: Value) -> Option<Product> {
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
    pub(super) fn word_of(&mut self, value: Value, sign: Sign) -> Option<Reg> {
        match (self.extended_word(value), self.func.signed(value)) {
            (Some((word, own)), _) if own == sign => Some(self.reg(word)),
            (_, Some(constant)) if sign == Sign::Signed => {
                i32::try_from(constant).is_ok().then(|| self.operand_constant(Shape::W, constant))
            }
            _ => Some(self.reg(value)).filter(|&reg| self.is_extended(reg, 32, sign, Shape::X)),
        }
    }

    pub(super) fn multiply_add(&mut self, product: Product, shape: Shape, addend: Reg, subtract: bool) -> Reg {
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
}

/// One instruction of a multiplication by a constant, on the result `r` of the steps before.
#[derive(Clone, Copy)]
pub(super) enum Step {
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
pub(super) fn shifts_and_adds(factor: i64) -> Option<SmallVec<[Step; 2]>> {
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
