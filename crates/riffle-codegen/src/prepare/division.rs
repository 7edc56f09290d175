//! Division by a constant, after Granlund and Montgomery: shifts, or a multiplication by its scaled reciprocal. It asks for
//! the dividend's range, since a shorter dividend needs a shorter multiplier.
//!
//! ```text
//! udiv i32 %x, 10    =>    trunc (lshr (mul (zext %x to i64), 0xcccccccd), 35)
//! ```
//!
//! Each lane may have a divisor of its own, and a scalar is one lane. Scalars take the whole product where a register
//! holds it, and vectors always its high half.

use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::analysis::ranges::range_of;
use riffle_ir::{Attr, Flags, Function, Inst, Op, Value, build, rules};

use super::expander::{Expander, Rule};

/// The rule for a scalar division, if its divisor is a constant of at most 64 bits and not zero.
pub fn scalar_rule(func: &Function, inst: &Inst, sign: Sign) -> Option<Rule> {
    let size: u64 = match sign {
        Signed => func.signed(inst.args[1])?.unsigned_abs(),
        Unsigned => func.bits(inst.args[1])?.try_into().ok()?,
    };
    let may_multiply = size != 0 && inst.ty.bits() <= 64 && !func.signature.attrs.has(Attr::MINSIZE);
    (may_multiply || size.is_power_of_two()).then_some(by_constant)
}

/// The sign of a division, and the lanes of its divisor if that is a constant. Dividing by zero or poison is undefined,
/// so such a lane may count as 1.
pub fn constant_divisors(func: &Function, inst: &Inst) -> Option<(Sign, Vec<i128>)> {
    let (Op::Div(sign) | Op::Rem(sign)) = inst.op else { return None };
    let (constant, is_signed) = (func.constant(inst.args[1])?, sign == Signed && inst.ty.lane_bits() <= 128);
    let lane = |lane| match constant.element(lane) {
        element if element.is_undefined() || element.bits() == Some(0) => Some(1),
        element => element.bits().map(|bits| if is_signed { inst.ty.signed(bits) } else { bits as i128 }),
    };
    Some((sign, (0..inst.ty.lanes() as usize).map(lane).collect::<Option<_>>()?))
}

pub fn are_powers_of_two(divisors: &[i128]) -> bool {
    divisors.iter().all(|divisor| divisor.unsigned_abs().is_power_of_two())
}

/// The inverse, modulo 2⁶⁴, of a divisor's odd part. Multiplying by it does a division that leaves no remainder.
pub fn odd_inverse(divisor: i128) -> i128 {
    let odd = (divisor >> divisor.trailing_zeros()) as u64;
    // Each step doubles the number of right bits, of which `odd` has three.
    i128::from((0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess)))))
}

/// A quotient or a remainder with [`constant_divisors`].
pub fn by_constant(x: &mut Expander, inst: &Inst) -> Value {
    let (mut sign, divisors) = constant_divisors(x.func, inst).expect("the rule has seen a constant");
    let (dividend, bits, is_remainder) = (inst.args[0], inst.ty.lane_bits(), matches!(inst.op, Op::Rem(_)));
    let sizes: Vec<i128> = divisors.iter().map(|divisor| divisor.abs()).collect();
    let (are_powers, range) = (are_powers_of_two(&sizes), range_of(x.func, x.cx, dividend));
    if range.is_some_and(|range| range.is_non_negative()) {
        sign = Unsigned;
    }
    if is_remainder && sign == Unsigned && are_powers {
        return x.with_constants(Op::And, dividend, sizes.iter().map(|size| size - 1));
    }
    // A remainder does not depend on the divisor's sign.
    let divisors = if is_remainder { &sizes } else { &divisors };
    let needed = range.map_or(bits, |range| range.bits_needed(sign)).clamp(1, bits);
    let twos = || sizes.iter().map(|size| i128::from(size.trailing_zeros()));
    let quotient = if are_powers || inst.flags.contains(Flags::EXACT) {
        let rounds = sign == Signed && !inst.flags.contains(Flags::EXACT);
        let biased = if rounds { towards_zero(x, dividend, &sizes) } else { dividend };
        let shifted = x.with_constants(Op::Shr(sign), biased, twos());
        x.with_constants(Op::Mul, shifted, divisors.iter().map(|divisor| odd_inverse(divisor.abs()) * divisor.signum()))
    } else if sign == Signed {
        signed(x, dividend, divisors, needed)
    } else {
        let size = unsigned(x, dividend, &sizes, working_width(x, dividend, &sizes, needed), needed);
        x.with_constants(Op::Mul, size, divisors.iter().map(|divisor| divisor.signum()))
    };
    if !is_remainder {
        return quotient;
    }
    let multiple = match are_powers {
        true => x.with_constants(Op::Shl, quotient, twos()),
        false => x.with_constants(Op::Mul, quotient, sizes.iter().copied()),
    };
    x.binary(Op::Sub, dividend, multiple)
}

/// Adding a power of two less one to a negative dividend makes the shift round towards zero.
fn towards_zero(x: &mut Expander, dividend: Value, powers: &[i128]) -> Value {
    let (ty, top) = (x.ty(dividend), i128::from(x.ty(dividend).lane_bits()) - 1);
    let bias = match powers.iter().all(|&power| power == powers[0]).then_some(powers[0]) {
        Some(1) => return dividend,
        Some(2) => x.binary_int(Op::Shr(Unsigned), dividend, top),
        Some(power) if !ty.is_vector() => {
            let raised = x.binary_int(Op::Add, dividend, power - 1);
            return build!(x, Select(ICmp[Lt(Signed)](dividend, 0), raised, dividend));
        }
        Some(power) => build!(x, Shr[Unsigned](Shr[Signed](dividend, top), { top + 1 - i128::from(power.ilog2()) })),
        None => build!(x, And(Shr[Signed](dividend, top), { x.constant(ty, powers.iter().map(|power| power - 1)) })),
    };
    x.binary(Op::Add, dividend, bias)
}

/// A lane's factor, and the shift of the product beyond the working width.
type Scale = (i128, i128);

/// The width at which reciprocals are worked out. For a scalar it is no more than is needed, up to 32 bits.
fn working_width(x: &Expander, dividend: Value, divisors: &[i128], needed: u32) -> u32 {
    match needed.max(divisors[0].abs().ilog2() + 2) {
        _ if x.ty(dividend).is_vector() => x.ty(dividend).lane_bits(),
        bits @ ..=32 => bits,
        _ => 64,
    }
}

/// The scale for dividends of up to 2 to the power `range`.
fn reciprocal(divisor: i128, width: u32, range: u32) -> Scale {
    let (factor, shift) = rules::reciprocal(divisor as u128, 1 << range, width);
    (factor as i128, (shift - width).into())
}

fn scaled(x: &mut Expander, dividend: Value, sign: Sign, width: u32, scales: &[Scale]) -> Value {
    let (ty, (factor, count)) = (x.ty(dividend), scales[0]);
    let result = if !ty.is_vector() && width <= 32 {
        let bits = if width + factor.abs().ilog2() < 32 { 32 } else { 64 };
        let wide = x.resize(dividend, bits, sign);
        build!(x, Shr[sign](Mul(wide, factor), { (width + count as u32).min(bits - 1) }))
    } else {
        let (wide, ty) = (x.resize(dividend, width, sign), ty.with_int(width));
        let factors = x.constant(ty, scales.iter().map(|scale| scale.0));
        let mut high = x.binary(Op::MulHigh(sign), wide, factors);
        // What does not fit the lane of a factor is a multiple of the dividend.
        let rounding = if sign == Signed { 1 << (width - 1) } else { 0 };
        let excess = || scales.iter().map(|scale| (scale.0 + rounding) >> width);
        if excess().all(|multiple| multiple == -1) {
            high = x.binary(Op::Sub, high, wide);
        } else if excess().any(|multiple| multiple != 0) {
            let multiple = x.with_constants(Op::Mul, wide, excess());
            high = x.binary(Op::Add, high, multiple);
        }
        x.with_constants(Op::Shr(sign), high, scales.iter().map(|scale| scale.1))
    };
    x.resize(result, ty.lane_bits(), sign)
}

/// The scaled product rounds down, so a negative quotient is one too small.
fn signed(x: &mut Expander, dividend: Value, divisors: &[i128], needed: u32) -> Value {
    let width = working_width(x, dividend, divisors, needed);
    let scale = |&divisor: &i128| {
        let (factor, shift) = match divisor.abs() {
            1 => (1 << width, 0),
            size if size.count_ones() == 1 => ((1 << (width - 1)) + 1, i128::from(size.ilog2()) - 1),
            size => reciprocal(size, width, needed - 1),
        };
        (factor * divisor.signum(), shift)
    };
    let floor = scaled(x, dividend, Signed, width, &Vec::from_iter(divisors.iter().map(scale)));
    let top = x.ty(floor).top_bit();
    if !x.ty(floor).is_vector() {
        // The dividend is ready sooner, and has the same sign if the divisor is positive.
        return build!(x, Sub(floor, Shr[Signed]({ if divisors[0] > 0 { dividend } else { floor } }, top)));
    }
    let negative = build!(x, Shr[Unsigned](floor, top));
    let correction = x.with_constants(Op::And, negative, divisors.iter().map(|divisor| -i128::from(divisor.abs() > 1)));
    x.binary(Op::Add, floor, correction)
}

fn unsigned(x: &mut Expander, dividend: Value, divisors: &[i128], width: u32, needed: u32) -> Value {
    let ty = x.ty(dividend);
    if divisors.iter().all(|divisor| divisor.ilog2() + 1 >= needed) {
        let fits = build!(x, ICmp[Ge(Unsigned)](dividend, { x.constant(ty, divisors.iter().copied()) }));
        return x.resize(fits, ty.lane_bits(), Unsigned);
    }
    let scale = |&by: &i128| if by.count_ones() == 1 { ((1 << width) / by, 0) } else { reciprocal(by, width, needed) };
    let scales: Vec<Scale> = divisors.iter().map(scale).collect();
    let is_long = |&(factor, shift): &Scale| factor >> width != 0 && shift > 0 && (ty.is_vector() || width >= 32);
    if !scales.iter().any(is_long) {
        return scaled(x, dividend, Unsigned, width, &scales);
    }
    if let Some(twos @ 1..) = divisors.iter().map(|divisor| divisor.trailing_zeros()).min() {
        let shorter = x.binary_int(Op::Shr(Unsigned), dividend, twos.into());
        return unsigned(x, shorter, &Vec::from_iter(divisors.iter().map(|by| by >> twos)), width, needed - twos);
    }
    // A factor one bit too long adds the dividend, and halving the sum as it is made keeps it in range.
    let shortened = scales.iter().map(|scale| (scale.0 - (i128::from(is_long(scale)) << width), 0));
    let high = scaled(x, dividend, Unsigned, width, &Vec::from_iter(shortened));
    let mut other = dividend;
    if !scales.iter().all(is_long) {
        let long = x.constant(ty.with_int(1), scales.iter().map(|scale| is_long(scale).into()));
        other = x.select(long, dividend, high);
    }
    let mean = if ty.is_vector() {
        x.binary(Op::HalvingAdd(Unsigned), high, other)
    } else {
        build!(x, Add(high, Shr[Unsigned](Sub(other, high), 1)))
    };
    x.with_constants(Op::Shr(Unsigned), mean, scales.iter().map(|scale| scale.1 - i128::from(is_long(scale))))
}

impl Expander<'_> {
    /// `value` combined with one constant for each lane, unless that changes nothing.
    pub(super) fn with_constants(&mut self, op: Op, value: Value, lanes: impl Iterator<Item = i128>) -> Value {
        let (ty, lanes) = (self.ty(value), Vec::from_iter(lanes));
        if op == Op::Mul && lanes.iter().all(|&lane| lane == -1) {
            return build!(self, Sub(0, value));
        }
        let constants = self.constant(ty, lanes);
        rules::unchanged_operand(self.func, op, &[value, constants])
            .unwrap_or_else(|| self.binary(op, value, constants))
    }
}
