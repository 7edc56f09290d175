//! The floating-point intrinsics that add products of other lanes than their own: complex, widening and `bfloat` ones.

use riffle_ir::{Flags, Op, Type};
use rustc_apfloat::ieee::{Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

use super::Call;
use crate::float::{self, narrow, widen};
use crate::{Datum, Int, Lane};

pub(super) fn evaluate(call: &Call) -> Option<Datum> {
    let (ty, factor_ty) = (call.ty(), call.signature.params.last()?.ty);
    if !ty.is_float() || call.arg_ty(0) != ty {
        return None;
    }
    let lanes = ty.lanes() as usize;
    let widens = |lane: Type| ty.lane() == Type::F32 && factor_ty.lane() == lane && factor_ty.bits() == ty.bits();
    match call.name {
        "fmlal" | "fmlsl" if widens(Type::F16) => widening(call, |lane| lane),
        "fmlal2" | "fmlsl2" if widens(Type::F16) => widening(call, |lane| lanes + lane),
        "bfmlalb" if widens(Type::BF16) => widening(call, |lane| 2 * lane),
        "bfmlalt" if widens(Type::BF16) => widening(call, |lane| 2 * lane + 1),
        "bfdot" if widens(Type::BF16) => bfloat_dot(call, 1, |lane| (lane, lane)),
        "bfmmla" if widens(Type::BF16) => bfloat_dot(call, 2, |lane| (lane / 2, lane % 2)),
        _ if factor_ty == ty => complex(call),
        _ => None,
    }
}

fn apply(op: Op, ty: Type, args: &[&Int]) -> Lane {
    float::evaluate(op, Flags::empty(), ty, ty, args).ok()?
}

/// Even lanes are real parts and odd lanes imaginary ones. The last operand is turned by the angle in the name.
fn complex(call: &Call) -> Option<Datum> {
    let ty = call.ty();
    let (stem, degrees) = call.name.split_once(".rot")?;
    let quarters = ["0", "90", "180", "270"].iter().position(|&angle| angle == degrees)?;
    let turned = |z: &Datum, lane: usize| {
        let part = z.lane(lane ^ (quarters % 2)).as_ref()?;
        if (quarters + 1 - lane % 2) & 2 == 0 { Some(part.clone()) } else { apply(Op::FNeg, ty, &[part]) }
    };
    match (stem, call.args) {
        ("vcadd", [a, b]) => call.generate(|lane| apply(Op::FAdd, ty, &[a.lane(lane).as_ref()?, &turned(b, lane)?])),
        ("vcmla", [sums, a, b]) => call.generate(|lane| {
            let factor = a.lane(lane / 2 * 2 + quarters % 2).as_ref()?;
            apply(Op::Fma, ty, &[factor, &turned(b, lane)?, sums.lane(lane).as_ref()?])
        }),
        _ => None,
    }
}

/// Adds to each lane, or subtracts from it, the unrounded product of the factors' lanes that `source` names.
fn widening(call: &Call, source: impl Fn(usize) -> usize) -> Option<Datum> {
    let [sums, a, b] = call.args else { return None };
    let (ty, from) = (call.ty(), call.signature.params.last()?.ty);
    call.generate(|lane| {
        let read = |factor: &Datum| Some(widen(from, factor.lane(source(lane)).as_ref()?));
        let x = if call.name.starts_with("fmlsl") { -read(a)? } else { read(a)? };
        apply(Op::Fma, ty, &[&narrow(ty, x), &narrow(ty, read(b)?), sums.lane(lane).as_ref()?])
    })
}

/// Adds to each lane the dot product of two runs of `pairs` pairs of lanes, one pair at a time.
fn bfloat_dot(call: &Call, pairs: usize, runs: impl Fn(usize) -> (usize, usize)) -> Option<Datum> {
    let [sums, a, b] = call.args else { return None };
    let read = |ty, arg: &Datum, lane| Some(flushed(widen(ty, arg.lane(lane).as_ref()?)));
    let add = |x: Quad, y: Quad| round_to_odd(x.add_r(y, Round::TowardZero));
    call.generate(|lane| {
        let (left, right) = runs(lane);
        let product = |index: usize| {
            let x = read(Type::BF16, a, 2 * pairs * left + index)?;
            Some(round_to_odd(x * read(Type::BF16, b, 2 * pairs * right + index)?))
        };
        let step = |sum, pair: usize| Some(add(sum, add(product(2 * pair)?, product(2 * pair + 1)?)));
        (0..pairs).try_fold(read(Type::F32, sums, lane)?, step).map(|sum| narrow(Type::F32, sum))
    })
}

/// Zero for what is below the normal numbers of `float`.
fn flushed(x: Quad) -> Quad {
    if x.is_finite_non_zero() && x.ilogb() < Single::MIN_EXP { Quad::ZERO.copy_sign(x) } else { x }
}

/// Cuts a result that was rounded towards zero down to `float`, and sets the last bit if anything was lost.
fn round_to_odd(result: StatusAnd<Quad>) -> Quad {
    let x = flushed(result.value);
    if !x.is_finite_non_zero() {
        return x;
    }
    if x.ilogb() > Single::MAX_EXP {
        return Quad::INFINITY.copy_sign(x);
    }
    let cut: StatusAnd<Single> = x.convert_r(Round::TowardZero, &mut false);
    let is_inexact = (result.status | cut.status).contains(Status::INEXACT);
    widen(Type::F32, &(cut.value.to_bits() | u128::from(is_inexact)).into())
}
