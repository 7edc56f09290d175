//! Integer operations on one lane of up to 128 bits.

use std::cmp::Ordering;

use crate::{Constant, IntPredicate, Op, Sign, Type};

/// Whether `a predicate b` holds for lanes of `ty`.
pub fn compare(predicate: IntPredicate, ty: Type, a: u128, b: u128) -> bool {
    predicate.accepts(order(predicate.sign().unwrap_or(Sign::Unsigned), ty, a, b))
}

fn order(sign: Sign, ty: Type, a: u128, b: u128) -> Ordering {
    if sign == Sign::Signed { ty.signed(a).cmp(&ty.signed(b)) } else { a.cmp(&b) }
}

/// The least and greatest values of `ty`, as bits.
fn limits(sign: Sign, ty: Type) -> (u128, u128) {
    let ones = ty.lane_mask();
    if sign == Sign::Signed { (ones ^ ones >> 1, ones >> 1) } else { (0, ones) }
}

/// The result of an addition, subtraction or multiplication, if `ty` holds it.
pub(crate) fn exact(op: Op, sign: Sign, ty: Type, a: u128, b: u128) -> Option<u128> {
    macro_rules! checked {
        ($a:expr, $b:expr) => {
            match op {
                Op::Add => $a.checked_add($b),
                Op::Sub => $a.checked_sub($b),
                _ => $a.checked_mul($b),
            }
        };
    }
    match sign {
        Sign::Unsigned => checked!(a, b).filter(|&result| result <= ty.lane_mask()),
        Sign::Signed => checked!(ty.signed(a), ty.signed(b))
            .filter(|&result| ty.signed(result as u128) == result)
            .map(|n| n as u128),
    }
}

pub(super) fn lane(op: Op, ty: Type, from: Type, [a, b, c]: [u128; 3]) -> Option<Constant> {
    let width = from.lane_bits();
    let (signed_a, signed_b) = (from.signed(a), from.signed(b));
    let shift_right = |sign, bits: u128, count: u128| match sign {
        Sign::Signed => (from.signed(bits) >> count) as u128,
        Sign::Unsigned => bits >> count,
    };
    let limit = |sign, is_low: bool| if is_low { limits(sign, from).0 } else { limits(sign, from).1 };
    let is_negative = |sign, bits| sign == Sign::Signed && from.signed(bits) < 0;
    let unused = 128 - width;
    let result = match op {
        Op::Shl | Op::Shr(_) | Op::ShlSat(_) | Op::RoundingShr(_) if b >= width.into() => {
            return Some(Constant::Poison);
        }
        Op::Div(_) | Op::Rem(_) if b == 0 => return Some(Constant::Poison),
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::Div(Sign::Unsigned) => a / b,
        Op::Rem(Sign::Unsigned) => a % b,
        Op::Div(Sign::Signed) => signed_a.wrapping_div(signed_b) as u128,
        Op::Rem(Sign::Signed) => signed_a.wrapping_rem(signed_b) as u128,
        Op::Shl => a << b,
        Op::Shr(sign) => shift_right(sign, a, b),
        Op::And | Op::PtrMask => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::ICmp(predicate) => compare(predicate, from, a, b).into(),
        Op::ThreeWayCmp(sign) => order(sign, from, a, b) as i128 as u128,
        Op::Min(sign) => std::cmp::min_by(a, b, |&a, &b| order(sign, from, a, b)),
        Op::Max(sign) => std::cmp::max_by(a, b, |&a, &b| order(sign, from, a, b)),
        Op::Abs => signed_a.unsigned_abs(),
        Op::AddSat(sign) => exact(Op::Add, sign, from, a, b).unwrap_or(limit(sign, is_negative(sign, b))),
        Op::SubSat(sign) => exact(Op::Sub, sign, from, a, b).unwrap_or(limit(sign, !is_negative(sign, b))),
        Op::ShlSat(sign) if shift_right(sign, a << b & from.lane_mask(), b) & from.lane_mask() == a => a << b,
        Op::ShlSat(sign) => limit(sign, is_negative(sign, a)),
        Op::AddOverflow(_) | Op::SubOverflow(_) | Op::MulOverflow(_) => {
            let (op, sign) = super::wrapping_op(op)?;
            exact(op, sign, from, a, b).is_none().into()
        }
        Op::Fshl | Op::Fshr => {
            let count = (c % u128::from(width)) as u32;
            let left = if op == Op::Fshl { count } else { width - count };
            a.unbounded_shl(left) | b.unbounded_shr(width - left)
        }
        Op::Ctpop => a.count_ones().into(),
        Op::Ctlz => (a.leading_zeros() - unused).into(),
        Op::Cttz => a.trailing_zeros().min(width).into(),
        Op::Bswap => a.swap_bytes() >> unused,
        Op::BitReverse => a.reverse_bits() >> unused,
        Op::Trunc | Op::Ext(Sign::Unsigned) | Op::PtrToInt | Op::IntToPtr => a,
        Op::Ext(Sign::Signed) => signed_a as u128,
        Op::AbsDiff(Sign::Unsigned) => a.abs_diff(b),
        Op::AbsDiff(Sign::Signed) => signed_a.abs_diff(signed_b),
        Op::HalvingAdd(sign) => (a & b).wrapping_add(shift_right(sign, a ^ b, 1)),
        Op::RoundingHalvingAdd(sign) => (a | b).wrapping_sub(shift_right(sign, a ^ b, 1)),
        Op::HalvingSub(sign) => shift_right(sign, a ^ b, 1).wrapping_sub(!a & b),
        Op::RoundingShr(sign) => shift_right(sign, a, b).wrapping_add(a << 1 >> b & 1),
        Op::TruncSat(read, result) => {
            let (least, most) = limits(result, ty);
            if is_negative(read, a) { signed_a.max(ty.signed(least)) as u128 } else { a.min(most) }
        }
        Op::MulHigh(Sign::Unsigned) if width <= 64 => (a * b) >> width,
        Op::MulHigh(Sign::Signed) if width <= 64 => ((signed_a * signed_b) >> width) as u128,
        Op::DoublingMulHigh | Op::RoundingDoublingMulHigh if (2..=64).contains(&width) => {
            let half = i128::from(op == Op::RoundingDoublingMulHigh) << (width - 2);
            ((signed_a * signed_b + half) >> (width - 1)).min(limits(Sign::Signed, ty).1 as i128) as u128
        }
        _ => return None,
    };
    Some(Constant::Bits(result & ty.lane_mask()))
}
