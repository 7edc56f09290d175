//! Division by a constant, after Granlund and Montgomery: shifts, or a multiplication by its scaled reciprocal. It asks for
//! the dividend's range, since a shorter dividend needs a shorter multiplier.
//!
//! ```text
//! udiv i32 %x, 10    =>    trunc (lshr (mul (zext %x to i64), 0xcccccccd), 35)
//! ```

use riffle_ir::analysis::ranges::range_of;
use riffle_ir::{Attr, Flags, Function, Inst, IntPredicate, Op, Sign, Value};

use crate::prepare::divisors::{odd_inverse, reciprocal};
use crate::prepare::expander::{Expander, Rule};

const UNSIGNED_SHIFT: Op = Op::Shr(Sign::Unsigned);
const SIGNED_SHIFT: Op = Op::Shr(Sign::Signed);

/// The sign of a division, and its divisor if that is a constant of at most 64 bits and not zero.
fn constant_divisor(func: &Function, inst: &Inst) -> Option<(Sign, i128)> {
    let (Op::Div(sign) | Op::Rem(sign)) = inst.op else { return None };
    let divisor = match sign {
        Sign::Signed => func.signed(inst.args[1])?.into(),
        Sign::Unsigned => u64::try_from(func.bits(inst.args[1])?).ok()?.into(),
    };
    (divisor != 0).then_some((sign, divisor))
}

pub fn rule(func: &Function, inst: &Inst) -> Option<Rule> {
    let (_, divisor) = constant_divisor(func, inst)?;
    let may_multiply = inst.ty.bits() <= 64 && !func.signature.attrs.has(Attr::MINSIZE);
    (may_multiply || divisor.unsigned_abs().is_power_of_two()).then_some(divide)
}

fn divide(x: &mut Expander, inst: &Inst) -> Value {
    let Some((mut sign, divisor)) = constant_divisor(x.func, inst) else { return x.func.poison(inst.ty) };
    let (bits, size, is_remainder) = (inst.ty.bits(), divisor.abs(), matches!(inst.op, Op::Rem(_)));
    let range = range_of(x.func, x.cx, inst.args[0]);
    if range.is_some_and(|range| range.is_non_negative()) {
        sign = Sign::Unsigned;
    }
    if is_remainder && sign == Sign::Unsigned && size.count_ones() == 1 {
        return x.binary_int(Op::And, inst.args[0], size - 1);
    }
    let needed = range.map_or(bits, |range| range.bits_needed(sign)).clamp(1, bits);
    let twos = size.trailing_zeros();
    let quotient = match sign {
        _ if size == 1 => inst.args[0],
        _ if inst.flags.contains(Flags::EXACT) || sign == Sign::Unsigned && size.count_ones() == 1 => {
            let shifted = shift(x, Op::Shr(sign), inst.args[0], twos);
            if size.count_ones() == 1 { shifted } else { x.binary_int(Op::Mul, shifted, odd_inverse(size)) }
        }
        Sign::Signed if size.count_ones() == 1 => signed_by_power(x, inst.args[0], twos),
        Sign::Signed => signed(x, inst.args[0], size, needed),
        Sign::Unsigned => unsigned(x, inst.args[0], size, needed),
    };
    if is_remainder {
        let multiple = if size.count_ones() == 1 {
            shift(x, Op::Shl, quotient, twos)
        } else {
            x.binary_int(Op::Mul, quotient, size)
        };
        return x.binary(Op::Sub, inst.args[0], multiple);
    }
    let zero = x.int(inst.ty, 0);
    if divisor < 0 { x.binary(Op::Sub, zero, quotient) } else { quotient }
}

fn shift(x: &mut Expander, op: Op, value: Value, count: u32) -> Value {
    if count == 0 { value } else { x.binary_int(op, value, count.into()) }
}

/// Adding the divisor less one to a negative dividend makes the shift round towards zero.
fn signed_by_power(x: &mut Expander, dividend: Value, twos: u32) -> Value {
    let biased = if twos == 1 {
        let top = x.ty(dividend).bits() - 1;
        let negative = shift(x, UNSIGNED_SHIFT, dividend, top);
        x.binary(Op::Add, dividend, negative)
    } else {
        let raised = x.binary_int(Op::Add, dividend, (1 << twos) - 1);
        let negative = x.icmp_int(IntPredicate::Lt(Sign::Signed), dividend, 0);
        x.select(negative, raised, dividend)
    };
    shift(x, SIGNED_SHIFT, biased, twos)
}

/// The product of a dividend of `needed` bits and a factor of as many, shifted right by `needed + count`.
fn scaled(x: &mut Expander, dividend: Value, sign: Sign, needed: u32, (factor, count): (i128, i128)) -> Value {
    let (bits, count) = (x.ty(dividend).bits(), count as u32);
    let wide = x.resize(dividend, if needed + factor.ilog2() < 32 { 32 } else { 64 }, sign);
    let result = if needed <= 32 {
        let product = x.binary_int(Op::Mul, wide, factor);
        let last = x.ty(wide).bits() - 1;
        shift(x, Op::Shr(sign), product, (needed + count).min(last))
    } else {
        let mut high = x.binary_int(Op::MulHigh(sign), wide, factor);
        if sign == Sign::Signed && factor >> 63 != 0 {
            high = x.binary(Op::Add, high, wide);
        }
        shift(x, Op::Shr(sign), high, count)
    };
    x.resize(result, bits, sign)
}

/// The width at which the reciprocal is worked out: a full product up to 32 bits, and the high half of one beyond.
fn working_width(needed: u32, divisor: i128) -> u32 {
    let bits = needed.max(divisor.ilog2() + 2);
    if bits <= 32 { bits } else { 64 }
}

fn signed(x: &mut Expander, dividend: Value, divisor: i128, needed: u32) -> Value {
    let width = working_width(needed, divisor);
    let floor = scaled(x, dividend, Sign::Signed, width, reciprocal(divisor, width, needed - 1));
    let top = x.ty(dividend).bits() - 1;
    let negative = shift(x, SIGNED_SHIFT, dividend, top);
    x.binary(Op::Sub, floor, negative)
}

fn unsigned(x: &mut Expander, dividend: Value, divisor: i128, needed: u32) -> Value {
    let ty = x.ty(dividend);
    if divisor.ilog2() + 1 >= needed {
        let fits = x.icmp_int(IntPredicate::Ge(Sign::Unsigned), dividend, divisor);
        return x.resize(fits, ty.bits(), Sign::Unsigned);
    }
    let (width, twos) = (working_width(needed, divisor), divisor.trailing_zeros());
    let (factor, count) = reciprocal(divisor, width, needed);
    if width < 32 || factor >> width == 0 {
        return scaled(x, dividend, Sign::Unsigned, width, (factor, count));
    }
    if twos > 0 {
        let halved = shift(x, UNSIGNED_SHIFT, dividend, twos);
        return scaled(x, halved, Sign::Unsigned, width, reciprocal(divisor >> twos, width, needed - twos));
    }
    // The factor's extra bit adds the dividend, and halving the sum as it is made keeps it in range.
    let high = scaled(x, dividend, Sign::Unsigned, width, (factor - (1 << width), 0));
    let gap = x.binary(Op::Sub, dividend, high);
    let half = shift(x, UNSIGNED_SHIFT, gap, 1);
    let mean = x.binary(Op::Add, high, half);
    shift(x, UNSIGNED_SHIFT, mean, count as u32 - 1)
}
