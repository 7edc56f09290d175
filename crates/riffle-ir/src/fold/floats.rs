//! Floating-point operations on one lane, in software, so that the host makes no difference.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use crate::{Constant, Kind, NanRule, Op, Rounding, Sign, Type};

/// Evaluates `$body` with `$format` as the software float of a type.
macro_rules! in_format {
    ($ty:expr, $format:ident => $body:expr) => {
        in_format!($ty, $format => $body, Half: Half, BFloat: BFloat, Float: Single, Double: Double, Fp128: Quad)
    };
    ($ty:expr, $format:ident => $body:expr, $($kind:ident: $software:ty),*) => {
        match $ty.kind() {
            $(Kind::$kind => {
                type $format = $software;
                $body
            })*
            _ => return None,
        }
    };
}

pub(super) fn lane(op: Op, ty: Type, from: Type, bits: [u128; 3]) -> Option<Constant> {
    let a = bits[0];
    let result = match op {
        Op::IntToFp(Sign::Unsigned) => in_format!(ty, F => F::from_u128(a).value.to_bits()),
        Op::IntToFp(Sign::Signed) => in_format!(ty, F => F::from_i128(from.signed(a)).value.to_bits()),
        Op::FpExt | Op::FpTrunc => {
            let exact: Quad = in_format!(from, F => F::from_bits(a).convert(&mut false).value);
            in_format!(ty, F => FloatConvert::<F>::convert(exact, &mut false).value.to_bits())
        }
        Op::Sqrt if ty == Type::F32 && a >> 31 == 0 => f32::from_bits(a as u32).sqrt().to_bits().into(),
        Op::Sqrt if ty == Type::F64 && a >> 63 == 0 => f64::from_bits(a as u64).sqrt().to_bits().into(),
        _ => return in_format!(from, F => arithmetic(op, ty, bits.map(F::from_bits))),
    };
    Some(Constant::Bits(result))
}

fn arithmetic<F: Float>(op: Op, ty: Type, [a, b, c]: [F; 3]) -> Option<Constant> {
    let result = match op {
        Op::FAdd => (a + b).value,
        Op::FSub => (a - b).value,
        Op::FMul => (a * b).value,
        Op::FDiv => (a / b).value,
        Op::FRem => a.c_fmod(b).value,
        Op::FNeg => -a,
        Op::FAbs => a.abs(),
        Op::CopySign => a.copy_sign(b),
        Op::Fma | Op::FMulAdd => a.mul_add(b, c).value,
        Op::Canonicalize if !a.is_nan() => a,
        Op::FMin(rule) => extreme(rule, Ordering::Less, a, b)?,
        Op::FMax(rule) => extreme(rule, Ordering::Greater, a, b)?,
        Op::Round(rounding) => a.round_to_integral(direction(rounding)).value,
        Op::FCmp(predicate) => return Some(Constant::Bits(predicate.accepts(a.partial_cmp(&b)).into())),
        Op::IsFpClass(mask) => return Some(Constant::Bits((mask >> class(a) & 1).into())),
        Op::FpToInt(sign) | Op::FpToIntSat(sign) => {
            let width = ty.lane_bits() as usize;
            let converted = match sign {
                Sign::Unsigned => a.to_u128(width),
                // The software conversion needs a bit beside the sign.
                Sign::Signed if width == 1 => return None,
                Sign::Signed => a.to_i128(width).map(|signed| signed as u128),
            };
            let is_poison = op == Op::FpToInt(sign) && converted.status.contains(Status::INVALID_OP);
            return Some(if is_poison { Constant::Poison } else { Constant::Bits(converted.value & ty.lane_mask()) });
        }
        _ => return None,
    };
    Some(Constant::Bits(result.to_bits()))
}

/// The operand that stands in the `wanted` order to the other, with -0 below +0. Signalling NaNs are left alone.
fn extreme<F: Float>(rule: NanRule, wanted: Ordering, a: F, b: F) -> Option<F> {
    if a.is_signaling() || b.is_signaling() {
        return None;
    }
    let a_wins = match a.partial_cmp(&b) {
        Some(order) => order.then(b.is_negative().cmp(&a.is_negative())) == wanted,
        None => a.is_nan() == (rule == NanRule::Propagate),
    };
    Some(if a_wins { a } else { b })
}

fn direction(rounding: Rounding) -> Round {
    match rounding {
        Rounding::Floor => Round::TowardNegative,
        Rounding::Ceil => Round::TowardPositive,
        Rounding::Trunc => Round::TowardZero,
        Rounding::TiesAway => Round::NearestTiesToAway,
        Rounding::TiesEven | Rounding::Rint | Rounding::NearbyInt => Round::NearestTiesToEven,
    }
}

/// The bit of `llvm.is.fpclass`'s mask that tests for `x`: the NaNs, then from -∞ up to +∞.
fn class<F: Float>(x: F) -> u32 {
    if x.is_nan() {
        return u32::from(!x.is_signaling());
    }
    let magnitude = if x.is_infinite() { 3 } else { 2 * u32::from(x.is_normal()) + u32::from(x.is_denormal()) };
    if x.is_negative() { 5 - magnitude } else { 6 + magnitude }
}
