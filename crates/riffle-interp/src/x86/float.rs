//! The float intrinsics, in the default rounding mode. One that ends in `ss` or `sd` changes only the first lane.

use std::cmp::Ordering;

use riffle_ir::FloatPredicate::{self, *};
use riffle_ir::Sign::Signed;
use riffle_ir::{Flags, Op, Rounding, Type};
use rustc_apfloat::ieee::{Half, Quad};
use rustc_apfloat::{Float, FloatConvert};

use super::per_half;
use crate::intrinsic::Call;
use crate::{Datum, Int, Lane, float};

/// By the low four bits of a comparison's immediate. The fifth only says whether a quiet NaN signals.
const PREDICATES: [FloatPredicate; 16] =
    [Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord, Ueq, Ult, Ule, False, One, Oge, Ogt, True];

/// The rounding that an immediate asks for. Its third bit asks for the current mode.
fn rounding(control: usize) -> Rounding {
    [Rounding::TiesEven, Rounding::Floor, Rounding::Ceil, Rounding::Trunc]
        .get(control & 7)
        .copied()
        .unwrap_or(Rounding::Rint)
}

pub(super) fn evaluate(call: &Call) -> Option<Datum> {
    let from = call.arg_ty(0).lane();
    if !from.is_float() {
        return None;
    }
    let is_scalar = matches!(call.name.rsplit('.').next(), Some("ss" | "sd")) || call.name == "cvtsd2ss";
    let each =
        |lane: &dyn Fn(usize) -> Lane| call.generate(|at| if is_scalar && at > 0 { call.at(0, at) } else { lane(at) });
    let apply = |op: Op, args: &[&Int]| float::evaluate(op, Flags::empty(), from, from, args).ok()?;
    let order =
        |at: usize| Some(float::widen(from, &call.at(0, at)?).partial_cmp(&float::widen(from, &call.at(1, at)?)));
    match call.stem() {
        // The second operand wins a tie, and a comparison with a NaN.
        "min" => each(&|at| call.at(usize::from(order(at)? != Some(Ordering::Less)), at)),
        "max" => each(&|at| call.at(usize::from(order(at)? != Some(Ordering::Greater)), at)),
        "cmp" => each(&|at| Some(Int::ZERO - Int::from(PREDICATES[call.control()? % 16].accepts(order(at)?)))),
        "round" => each(&|at| apply(Op::Round(rounding(call.control()?)), &[&call.at(is_scalar.into(), at)?])),
        "hadd" => call.horizontal(|a, b| apply(Op::FAdd, &[a, b])),
        "hsub" => call.horizontal(|a, b| apply(Op::FSub, &[a, b])),
        "addsub" => each(&|at| apply([Op::FSub, Op::FAdd][at % 2], &[&call.at(0, at)?, &call.at(1, at)?])),
        "vfmaddsub" => each(&|at| {
            let addend = if at % 2 == 0 { apply(Op::FNeg, &[&call.at(2, at)?]) } else { call.at(2, at) };
            apply(Op::Fma, &[&call.at(0, at)?, &call.at(1, at)?, &addend?])
        }),
        "dp" | "dpps" | "dppd" => each(&|at| {
            let (half, control) = (per_half(from), call.control()?);
            let product = |lane: usize| match control >> (4 + lane % half) & 1 {
                0 => Some(Int::ZERO),
                _ => apply(Op::FMul, &[&call.at(0, lane)?, &call.at(1, lane)?]),
            };
            let pair = |lane: usize| apply(Op::FAdd, &[&product(lane)?, &product(lane + 1)?]);
            match (control >> (at % half) & 1, at / half * half) {
                (0, _) => Some(Int::ZERO),
                (_, base) if half == 2 => pair(base),
                (_, base) => apply(Op::FAdd, &[&pair(base)?, &pair(base + 2)?]),
            }
        }),
        "cvtsd2ss" => each(&|at| Some(float::narrow(from, float::widen(Type::F64, &call.at(1, at)?)))),
        "vcvtps2ph" => convert(call, |x| {
            let mode = float::mode(rounding(call.control()?));
            Some(FloatConvert::<Half>::convert_r(x, mode, &mut false).value.to_bits().into())
        }),
        _ if matches!(call.name, "cvtpd2ps" | "cvt.pd2.ps") => convert(call, |x| Some(float::narrow(Type::F32, x))),
        stem if stem.starts_with("cvt") && call.ty().is_int() => {
            let (bits, mode) =
                (call.ty().lane_bits(), if stem.starts_with("cvtt") { Rounding::Trunc } else { Rounding::Rint });
            // What does not fit becomes the least integer.
            convert(call, |x| {
                Some(float::to_int(x, mode).filter(|x| x.fits(bits, Signed)).unwrap_or(Int::least(bits, Signed)))
            })
        }
        stem => {
            let predicate = match stem.trim_start_matches('u').strip_prefix("comi")? {
                "eq" => Oeq,
                "lt" => Olt,
                "le" => Ole,
                "gt" => Ogt,
                "ge" => Oge,
                "neq" => Une,
                _ => return None,
            };
            call.generate(|_| Some(predicate.accepts(order(0)?).into()))
        }
    }
}

/// Converts the lanes of the first operand, and clears the lanes of the result that are left.
fn convert(call: &Call, lane: impl Fn(Quad) -> Lane) -> Option<Datum> {
    let from = call.arg_ty(0);
    call.generate(
        |at| if at < from.lanes() as usize { lane(float::widen(from, &call.at(0, at)?)) } else { Some(Int::ZERO) },
    )
}
