//! Division and remainder, which vector units lack.
//!
//! A constant divisor is treated as for scalars. Other divisions of up to 32 bits are done in floats that hold both
//! operands exactly: an inexact quotient is then further from the next whole number than rounding can move it.

use riffle_ir::{Attr, Flags, Function, Inst, IntPredicate, Op, Sign, Type, Value, build};

use super::{Expander, by_lane, is_packed};
use crate::prepare::division::{are_powers_of_two, by_constant, constant_divisors, odd_inverse};

pub fn divide(x: &mut Expander, inst: &Inst) -> Value {
    let (Op::Div(sign) | Op::Rem(sign)) = inst.op else { return by_lane::scalarize(x, inst) };
    let (dividend, divisor, bits) = (inst.args[0], inst.args[1], inst.ty.lane_bits());
    match constant_divisors(x.func, inst) {
        Some((_, divisors)) if !is_packed(inst.ty) => {
            let wide = x.resize(dividend, bits.next_power_of_two().max(8), sign);
            let divisors = x.constant(x.func.ty(wide), divisors);
            let result = x.binary(inst.op, wide, divisors);
            x.resize(result, bits, sign)
        }
        Some((_, divisors)) if are_powers_of_two(&divisors) || inst.flags.contains(Flags::EXACT) => {
            by_constant(x, inst)
        }
        _ if bits > 32 || inst.ty.lanes() == 1 => by_lane::scalarize(x, inst),
        Some(_) => by_constant(x, inst),
        None if x.func.signature.attrs.has(Attr::STRICTFP) => by_lane::scalarize(x, inst),
        None if inst.op == Op::Rem(sign) => build!(x, Sub(dividend, Mul(Div[sign](dividend, divisor), divisor))),
        None => {
            let floats = inst.ty.with_lane(if bits <= 16 { Type::F32 } else { Type::F64 });
            let [a, b] = [dividend, divisor].map(|operand| x.push(Op::IntToFp(sign), floats, &[operand]));
            let quotient = x.binary(Op::FDiv, a, b);
            x.push(Op::FpToInt(sign), inst.ty, &[quotient])
        }
    }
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
    Some((func[remainder].args[0], constant_divisors(func, &func[remainder])?.1, sign))
}

/// Multiplying by the inverse of an odd divisor maps its multiples, and nothing else, to their quotients. A bias makes
/// the least quotient zero, and a rotation moves the low bits, which an even divisor needs clear, to the top.
pub fn test_divisibility(x: &mut Expander, inst: &Inst) -> Value {
    let Some((dividend, divisors, sign)) = divisibility_test(x.func, inst) else { return by_lane::scalarize(x, inst) };
    let (ty, is_equal) = (x.ty(dividend), inst.op == Op::ICmp(IntPredicate::Eq));
    let sizes = || divisors.iter().map(|divisor| divisor.abs());
    if are_powers_of_two(&divisors) {
        let low = x.with_constants(Op::And, dividend, sizes().map(|size| size - 1));
        return x.push(inst.op, inst.ty, &[low, inst.args[1]]);
    }
    let below = if sign == Sign::Signed { 1i128 << (ty.lane_bits() - 1) } else { 0 };
    let above = ty.lane_mask() as i128 - below;
    // A divisor of 1 accepts anything, so it may take another lane's constants, which keeps them splats.
    let other = sizes().find(|&size| size != 1).unwrap_or(1);
    let mixed = || sizes().map(|size| if size == 1 { other } else { size });
    let scaled = x.with_constants(Op::Mul, dividend, mixed().map(odd_inverse));
    let mut biased = x.with_constants(Op::Add, scaled, mixed().map(|size| (below / size) << size.trailing_zeros()));
    if mixed().any(|size| size % 2 == 0) {
        let twos = x.constant(ty, mixed().map(|size| size.trailing_zeros().into()));
        biased = x.push(Op::Fshr, ty, &[biased, biased, twos]);
    }
    let limits = x.constant(ty, sizes().map(|size| below / size + above / size));
    let predicate = IntPredicate::Le(Sign::Unsigned);
    x.icmp(if is_equal { predicate } else { predicate.inverse() }, biased, limits)
}
