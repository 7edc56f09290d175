//! The floating-point intrinsics, the estimates of reciprocals among them.

use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Flags, FloatPredicate, NanRule, Op, Rounding, Type};
use rustc_apfloat::ieee::Quad;
use rustc_apfloat::{Float, Round};

use super::Call;
use crate::float::{self, narrow, widen};
use crate::{Datum, Int};

pub(super) fn evaluate(call: &Call) -> Option<Datum> {
    let (ty, from) = (call.ty(), call.arg_ty(0));
    let bits = ty.lane_bits();
    let quad = |lane: &Int| widen(from, lane);
    let apply =
        |op, args: &[&Int]| float::evaluate(op, Flags::empty(), ty, from, args).ok().flatten().unwrap_or(Int::ZERO);
    let sign = |letter| if call.name.ends_with(letter) { Unsigned } else { Signed };
    let exponent = |lane: &Int| lane.low() as i32;
    // Zero times infinity is no NaN to the instructions that refine an estimate.
    let is_invalid =
        |a: &Int, b: &Int| [(a, b), (b, a)].iter().any(|&(x, y)| quad(x).is_zero() && quad(y).is_infinite());
    let number = |halves: u128| Quad::from_u128(halves).value.scalbn(-1);
    match call.name {
        "urecpe" | "ursqrte" if ty.lane() == Type::I32 => call.map(|[a]| {
            let scaled = (a.low() >> 23) as u32;
            match (call.name, scaled) {
                ("urecpe", 256..) => reciprocal_estimate(scaled) << 23,
                ("ursqrte", 128..) => root_estimate(scaled) << 23,
                _ => u32::MAX,
            }
            .into()
        }),
        "vcvtfxs2fp" | "vcvtfxu2fp" if ty.is_float() => call.map(|[a, n]| {
            let exact = float::from_int(Type::F128, &a.read(from.lane_bits(), sign("u2fp")));
            narrow(ty, widen(Type::F128, &exact).scalbn(-exponent(n)))
        }),
        "vcvthf2fp" => call.map(|[a]| narrow(ty, widen(Type::F16, a))),
        _ if !from.is_float() => None,
        "vcvtfp2hf" => call.map(|[a]| narrow(Type::F16, quad(a))),
        "vcvtfp2fxs" | "vcvtfp2fxu" => {
            call.map(|[a, n]| float::to_int_saturating(quad(a).scalbn(exponent(n)), Rounding::Trunc, bits, sign("u")))
        }
        "facge" | "facgt" => call.map(|[a, b]| {
            let predicate = if call.name == "facge" { FloatPredicate::Oge } else { FloatPredicate::Ogt };
            (-i32::from(predicate.accepts(quad(a).abs().partial_cmp(&quad(b).abs())))).into()
        }),
        name if ty.is_int() => {
            let rounding = match name.strip_prefix("fcvt")?.strip_suffix(['s', 'u'])? {
                "a" => Rounding::TiesAway,
                "n" => Rounding::TiesEven,
                "m" => Rounding::Floor,
                "p" => Rounding::Ceil,
                "z" => Rounding::Trunc,
                _ => return None,
            };
            call.map(|[a]| float::to_int_saturating(quad(a), rounding, bits, sign("u")))
        }
        "fcvtxn" => call.map(|[a]| {
            // Rounds to odd: towards zero, with the last bit set if anything was lost.
            let nearest = narrow(ty, quad(a));
            let is_exact = widen(ty, &nearest) == quad(a) || quad(a).is_nan();
            (&nearest - Int::from(widen(ty, &nearest).abs() > quad(a).abs())) | Int::from(!is_exact)
        }),
        _ if ty.lane() != from.lane() => None,
        "fabd" => call.map(|[a, b]| apply(Op::FAbs, &[&apply(Op::FSub, &[a, b])])),
        "fmulx" => call.map(|[a, b]| match is_invalid(a, b) {
            true => apply(Op::CopySign, &[&narrow(ty, number(4)), &(a ^ b)]),
            false => apply(Op::FMul, &[a, b]),
        }),
        "frecps" | "frsqrts" => call.map(|[a, b]| {
            let (start, scale) = if call.name == "frecps" { (number(4), 0) } else { (number(6), -1) };
            let exact = if is_invalid(a, b) { start } else { (-quad(a)).mul_add(quad(b), start).value };
            narrow(ty, exact.scalbn(scale))
        }),
        "frecpe" | "frsqrte" => call.map(|[a]| narrow(ty, estimate(quad(a), call.name == "frsqrte"))),
        "frecpx" => call.map(|[a]| {
            let field = narrow(ty, Quad::INFINITY).low();
            // The exponent is inverted, but never to that of infinity.
            let inverted = if a.low() & field == 0 { field & (field - 1) } else { !a.low() & field };
            if quad(a).is_nan() { apply(Op::Canonicalize, &[a]) } else { apply(Op::CopySign, &[&inverted.into(), a]) }
        }),
        "frintn" => call.map(|[a]| apply(Op::Round(Rounding::TiesEven), &[a])),
        "frint32x" | "frint32z" | "frint64x" | "frint64z" => call.map(|[a]| {
            let rounding = if call.name.ends_with('z') { Round::TowardZero } else { Round::NearestTiesToEven };
            let limit = Quad::from_u128(1 << if call.name.contains("32") { 31 } else { 63 }).value;
            let whole = quad(a).round_to_integral(rounding).value;
            narrow(ty, if whole.abs() < limit { whole } else { -limit })
        }),
        name => {
            let stem = name.trim_end_matches(['p', 'v']);
            let op = match stem {
                "fadd" => Op::FAdd,
                "fmax" => Op::FMax(NanRule::Propagate),
                "fmin" => Op::FMin(NanRule::Propagate),
                "fmaxnm" => Op::FMax(NanRule::Number),
                "fminnm" => Op::FMin(NanRule::Number),
                _ => return None,
            };
            let join = |a: &Int, b: &Int| apply(op, &[a, b]);
            if stem == name { call.map(|[a, b]| join(a, b)) } else { call.pairwise(Int::clone, join) }
        }
    }
}

/// Nine bits of `1 / x`, for `x` in 512ths from one half up to one; the result is in 256ths.
fn reciprocal_estimate(x: u32) -> u32 {
    ((1 << 19) / (2 * x + 1)).div_ceil(2)
}

/// Nine bits of `1 / sqrt(x)`, for `x` in 512ths from one quarter up to one; the result is in 256ths.
fn root_estimate(x: u32) -> u32 {
    let centre = if x < 256 { 2 * x + 1 } else { 2 * (x | 1) };
    (513..).find(|root| centre * root * root >= 1 << 28).unwrap_or_default() / 2
}

fn estimate(x: Quad, is_root: bool) -> Quad {
    if x.is_nan() {
        return x;
    }
    if is_root && x < Quad::ZERO {
        return Quad::NAN;
    }
    if !x.is_finite_non_zero() {
        return (Quad::from_u128(1).value / x).value;
    }
    let exponent = x.ilogb() + 1;
    let exponent = exponent + if is_root { exponent & 1 } else { 0 };
    let scaled = x.abs().scalbn(9 - exponent).to_u128_r(32, Round::TowardZero, &mut false).value as u32;
    let (digits, exponent) =
        if is_root { (root_estimate(scaled), exponent / 2) } else { (reciprocal_estimate(scaled), exponent) };
    Quad::from_u128(digits.into()).value.scalbn(-8 - exponent).copy_sign(x)
}
