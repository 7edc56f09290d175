//! Division and remainder, which vector units lack.
//!
//! A constant divisor becomes shifts, or a multiplication by its scaled reciprocal. Other divisions of up to 32 bits
//! are done in floats that hold both operands exactly: an inexact quotient is then further from the next whole number
//! than rounding can move it.

use riffle_ir::{Attr, Flags, Function, Inst, IntPredicate, Op, Sign, Type, Value};

use super::{Expander, by_lane, is_packed};
use crate::prepare::divisors::{odd_inverse, reciprocal};

pub fn divide(x: &mut Expander, inst: &Inst) -> Value {
    let (Op::Div(sign) | Op::Rem(sign)) = inst.op else { return by_lane::scalarize(x, inst) };
    let (dividend, divisor, bits) = (inst.args[0], inst.args[1], inst.ty.lane_bits());
    let is_remainder = matches!(inst.op, Op::Rem(_));
    let quotient = match constant_divisors(x.func, divisor, sign) {
        Some(divisors) if !is_packed(inst.ty) => {
            let wide = x.resize(dividend, bits.next_power_of_two().max(8), sign);
            let divisors = x.constant(x.func.ty(wide), divisors);
            let result = x.binary(inst.op, wide, divisors);
            return x.resize(result, bits, sign);
        }
        Some(divisors) if divisors.iter().all(|divisor| divisor.unsigned_abs().is_power_of_two()) => {
            if is_remainder && sign == Sign::Unsigned {
                let masks = x.constant(inst.ty, divisors.iter().map(|divisor| divisor - 1));
                return x.binary(Op::And, dividend, masks);
            }
            by_power_of_two(x, dividend, &divisors, sign, inst.flags.contains(Flags::EXACT))
        }
        Some(divisors) if inst.flags.contains(Flags::EXACT) => exactly(x, dividend, &divisors, sign),
        _ if bits > 32 || inst.ty.lanes() == 1 => return by_lane::scalarize(x, inst),
        Some(divisors) if sign == Sign::Signed => signed_by_constant(x, dividend, &divisors),
        Some(divisors) => unsigned_by_constant(x, dividend, &divisors),
        None if x.func.signature.attrs.has(Attr::STRICTFP) => return by_lane::scalarize(x, inst),
        None => {
            let floats = inst.ty.with_lane(if bits <= 16 { Type::F32 } else { Type::F64 });
            let [a, b] = [dividend, divisor].map(|operand| x.push(Op::IntToFp(sign), floats, &[operand]));
            let quotient = x.binary(Op::FDiv, a, b);
            x.push(Op::FpToInt(sign), inst.ty, &[quotient])
        }
    };
    if !is_remainder {
        return quotient;
    }
    let multiple = x.binary(Op::Mul, quotient, divisor);
    x.binary(Op::Sub, dividend, multiple)
}

/// The lanes of a constant divisor. Dividing by zero or poison is undefined, so such a lane may count as 1.
fn constant_divisors(func: &Function, divisor: Value, sign: Sign) -> Option<Vec<i128>> {
    let (constant, ty) = (func.constant(divisor)?, func.ty(divisor));
    let lane = |lane| match constant.element(lane) {
        element if element.is_undefined() || element.bits() == Some(0) => Some(1),
        element => element.bits().map(|bits| if sign == Sign::Signed { ty.signed(bits) } else { bits as i128 }),
    };
    (0..ty.lanes() as usize).map(lane).collect()
}

/// If a comparison asks whether a remainder by constants is zero: the dividend, the divisors and their sign.
pub fn divisibility_test(func: &Function, inst: &Inst) -> Option<(Value, Vec<i128>, Sign)> {
    let (Op::ICmp(IntPredicate::Eq | IntPredicate::Ne), &[remainder, zero]) = (inst.op, &inst.args[..]) else {
        return None;
    };
    let (Op::Rem(sign), ty) = (func[remainder].op, func.ty(remainder)) else { return None };
    if func.bits(zero) != Some(0) || !ty.is_vector() || !is_packed(ty) {
        return None;
    }
    Some((func[remainder].args[0], constant_divisors(func, func[remainder].args[1], sign)?, sign))
}

/// Multiplying by the inverse of an odd divisor maps its multiples, and nothing else, to their quotients. A bias makes
/// the least quotient zero, and a rotation moves the low bits, which an even divisor needs clear, to the top.
pub fn test_divisibility(x: &mut Expander, inst: &Inst) -> Value {
    let Some((dividend, divisors, sign)) = divisibility_test(x.func, inst) else { return by_lane::scalarize(x, inst) };
    let (ty, is_equal) = (x.ty(dividend), inst.op == Op::ICmp(IntPredicate::Eq));
    let sizes = || divisors.iter().map(|divisor| divisor.abs());
    if sizes().all(|size| size.count_ones() == 1) {
        let low = x.with_constants(Op::And, dividend, -1, sizes().map(|size| size - 1));
        return x.push(inst.op, inst.ty, &[low, inst.args[1]]);
    }
    let below = if sign == Sign::Signed { 1i128 << (ty.lane_bits() - 1) } else { 0 };
    let above = ty.lane_mask() as i128 - below;
    // A divisor of 1 accepts anything, so it may take another lane's constants, which keeps them splats.
    let other = sizes().find(|&size| size != 1).unwrap_or(1);
    let mixed = || sizes().map(|size| if size == 1 { other } else { size });
    let scaled = x.with_constants(Op::Mul, dividend, 1, mixed().map(odd_inverse));
    let mut biased = x.with_constants(Op::Add, scaled, 0, mixed().map(|size| (below / size) << size.trailing_zeros()));
    if mixed().any(|size| size % 2 == 0) {
        let twos = x.constant(ty, mixed().map(|size| size.trailing_zeros().into()));
        biased = x.push(Op::Fshr, ty, &[biased, biased, twos]);
    }
    let limits = x.constant(ty, sizes().map(|size| below / size + above / size));
    let predicate = IntPredicate::Le(Sign::Unsigned);
    x.icmp(if is_equal { predicate } else { predicate.inverse() }, biased, limits)
}

impl Expander<'_> {
    /// `value` combined with one constant for each lane, unless they are all `neutral`.
    fn with_constants(&mut self, op: Op, value: Value, neutral: i128, lanes: impl Iterator<Item = i128>) -> Value {
        let ty = self.ty(value);
        let constants = self.constant(ty, lanes);
        if self.func.signed(constants).map(i128::from) == Some(neutral) {
            value
        } else {
            self.binary(op, value, constants)
        }
    }

    /// `sum` plus `value` times a factor of -1, 0 or 1 for each lane.
    fn add_multiple(&mut self, sum: Value, value: Value, factors: impl Iterator<Item = i128>) -> Value {
        let factors = self.constant(self.ty(value), factors);
        match self.func.signed(factors) {
            Some(0) => sum,
            Some(1) => self.binary(Op::Add, sum, value),
            Some(-1) => self.binary(Op::Sub, sum, value),
            _ => {
                let multiple = self.binary(Op::Mul, value, factors);
                self.binary(Op::Add, sum, multiple)
            }
        }
    }
}

fn by_power_of_two(x: &mut Expander, dividend: Value, divisors: &[i128], sign: Sign, is_exact: bool) -> Value {
    let ty = x.ty(dividend);
    let shifts = || divisors.iter().map(|divisor| i128::from(divisor.trailing_zeros()));
    let mut biased = dividend;
    // Adding the divisor less one to a negative dividend makes the shift round towards zero.
    if sign == Sign::Signed && !is_exact && shifts().any(|shift| shift > 0) {
        let top = i128::from(ty.lane_bits()) - 1;
        let negative = x.binary_int(Op::Shr(sign), dividend, top);
        let bias = match shifts().min().filter(|&least| Some(least) == shifts().max()) {
            Some(1) => x.binary_int(Op::Shr(Sign::Unsigned), dividend, top),
            Some(shift) => x.binary_int(Op::Shr(Sign::Unsigned), negative, top + 1 - shift),
            None => x.with_constants(Op::And, negative, -1, shifts().map(|shift| (1 << shift) - 1)),
        };
        biased = x.binary(Op::Add, dividend, bias);
    }
    let quotient = x.with_constants(Op::Shr(sign), biased, 0, shifts());
    x.with_constants(Op::Mul, quotient, 1, divisors.iter().map(|divisor| divisor.signum()))
}

/// A division without remainder is a multiplication by the inverse, modulo 2⁶⁴, of the divisor's odd part.
fn exactly(x: &mut Expander, dividend: Value, divisors: &[i128], sign: Sign) -> Value {
    let shifted = x.with_constants(Op::Shr(sign), dividend, 0, divisors.iter().map(|d| d.trailing_zeros().into()));
    x.with_constants(Op::Mul, shifted, 1, divisors.iter().copied().map(odd_inverse))
}

fn signed_by_constant(x: &mut Expander, dividend: Value, divisors: &[i128]) -> Value {
    let (ty, signed) = (x.ty(dividend), Sign::Signed);
    let bits = ty.lane_bits();
    let plans = divisors.iter().map(|&divisor| match divisor.abs() {
        1 => (divisor << bits, 0),
        size if size.count_ones() == 1 => (((1 << (bits - 1)) + 1) * divisor.signum(), i128::from(size.ilog2()) - 1),
        size => {
            let (factor, shift) = reciprocal(size, bits, bits - 1);
            (factor * divisor.signum(), shift)
        }
    });
    let plans: Vec<(i128, i128)> = plans.collect();
    let factors = x.constant(ty, plans.iter().map(|plan| plan.0));
    let high = x.binary(Op::MulHigh(signed), dividend, factors);
    // What does not fit the lane of a factor is a multiple of the dividend.
    let excess = plans.iter().map(|plan| (plan.0 - ty.signed(plan.0 as u128 & ty.lane_mask())) >> bits);
    let high = x.add_multiple(high, dividend, excess);
    let floor = x.with_constants(Op::Shr(signed), high, 0, plans.iter().map(|plan| plan.1));
    let negative = x.binary_int(Op::Shr(Sign::Unsigned), floor, i128::from(bits) - 1);
    let correction = x.with_constants(Op::And, negative, -1, divisors.iter().map(|d| -i128::from(d.abs() > 1)));
    x.binary(Op::Add, floor, correction)
}

fn unsigned_by_constant(x: &mut Expander, dividend: Value, divisors: &[i128]) -> Value {
    let (ty, unsigned) = (x.ty(dividend), Sign::Unsigned);
    let bits = ty.lane_bits();
    if divisors.iter().all(|divisor| divisor >> (bits - 1) == 1) {
        let divisors = x.constant(ty, divisors.iter().copied());
        let fits = x.icmp(IntPredicate::Ge(unsigned), dividend, divisors);
        return x.resize(fits, bits, unsigned);
    }
    let range = match x.func.matches(dividend, Op::Ext(unsigned)) {
        Some([narrow]) => x.ty(narrow).lane_bits(),
        None => bits,
    };
    let plans = divisors.iter().map(|&divisor| match divisor.count_ones() {
        1 => ((1 << bits) / divisor, 0),
        _ => reciprocal(divisor, bits, range),
    });
    let plans: Vec<(i128, i128)> = plans.collect();
    let factors = x.constant(ty, plans.iter().map(|plan| plan.0));
    let mut high = x.binary(Op::MulHigh(unsigned), dividend, factors);
    // A factor one bit too long for its lane adds the dividend, and a halving sum takes the first bit of the shift.
    let is_long = |plan: &(i128, i128)| plan.0 >> bits != 0 && plan.1 > 0;
    if plans.iter().any(is_long) {
        let mut other = dividend;
        if !plans.iter().all(is_long) {
            let long = x.constant(ty.with_int(1), plans.iter().map(|plan| is_long(plan).into()));
            other = x.select(long, dividend, high);
        }
        high = x.binary(Op::HalvingAdd(unsigned), high, other);
    }
    let shifts = plans.iter().map(|plan| plan.1 - i128::from(is_long(plan)));
    let quotient = x.with_constants(Op::Shr(unsigned), high, 0, shifts);
    x.add_multiple(quotient, dividend, divisors.iter().map(|&divisor| (divisor == 1).into()))
}
