//! One lane of a floating-point operation, in software wherever hosts could differ.
//!
//! Arithmetic rounds in the lane's own format. Comparisons and conversions go through binary128, which holds every
//! value of the other formats, and the functions of the C library through `f64`.

use riffle_ir::{Flags, Kind, MathFn, NanRule, Op, Rounding, Sign, Type};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::{Cause, Int, Lane, Outcome};

/// The bits of binary128's significand.
const QUAD_PRECISION: u32 = 113;

/// Evaluates `$body` with `$format` standing for the lanes of `$ty`.
macro_rules! in_format {
    ($ty:expr, $format:ident => $body:expr) => {
        in_format!($ty, $format => $body; Half Half, BFloat BFloat, Float Single, Double Double)
    };
    ($ty:expr, $format:ident => $body:expr; $($kind:ident $type:ident),*) => {
        match $ty.kind() {
            $(Kind::$kind => {
                type $format = $type;
                $body
            })*
            _ => {
                type $format = Quad;
                $body
            }
        }
    };
}

pub(crate) fn widen(ty: Type, lane: &Int) -> Quad {
    in_format!(ty, F => F::from_bits(lane.low()).convert(&mut false).value)
}

pub(crate) fn narrow(ty: Type, value: Quad) -> Int {
    in_format!(ty, F => FloatConvert::<F>::convert(value, &mut false).value.to_bits().into())
}

pub(crate) fn is_nan(ty: Type, lane: &Int) -> bool {
    widen(ty, lane).is_nan()
}

/// The NaN that has the sign and the payload of these bits.
pub(crate) fn nan_like(ty: Type, bits: u128) -> Int {
    (narrow(ty, Quad::INFINITY) | Int::from(bits | 1)).wrap(ty.lane_bits())
}

/// Whether the lane breaks a promise of `nnan` or `ninf`.
pub(crate) fn is_excluded(ty: Type, flags: Flags, lane: &Int) -> bool {
    ty.is_float()
        && (flags.contains(Flags::NNAN) && is_nan(ty, lane)
            || flags.contains(Flags::NINF) && widen(ty, lane).is_infinite())
}

/// `op` of lanes that are not poison, the first of which has the type `from`, as a lane of `ty`.
pub(crate) fn evaluate(op: Op, flags: Flags, ty: Type, from: Type, args: &[&Int]) -> Outcome<Lane> {
    let quad = |index: usize| widen(from, args[index]);
    let bits = ty.lane_bits();
    if let Some(result) = on_the_host(op, from, args) {
        return Ok(Some(result));
    }
    Ok(match op {
        Op::FCmp(predicate) => Some(predicate.accepts(quad(0).partial_cmp(&quad(1))).into()),
        Op::IsFpClass(classes) => Some((classes >> in_format!(from, F => class::<F>(args[0])) & 1 == 1).into()),
        Op::FpTrunc | Op::FpExt => Some(narrow(ty, quad(0))),
        Op::FpToInt(sign) => to_int(quad(0), Rounding::Trunc).filter(|x| x.fits(bits, sign)).map(|x| x.wrap(bits)),
        Op::FpToIntSat(sign) => Some(to_int_saturating(quad(0), Rounding::Trunc, bits, sign)),
        Op::IntToFp(_) if flags.contains(Flags::NNEG) && args[0].bit(from.lane_bits() - 1) => None,
        Op::IntToFp(sign) => Some(from_int(ty, &args[0].read(from.lane_bits(), sign))),
        Op::Sqrt => Some(through_f64(ty, libm::sqrt(to_f64(from, args[0])?))),
        Op::Math(function @ (MathFn::Lrint | MathFn::Lround)) => {
            let rounding = if function == MathFn::Lrint { Rounding::TiesEven } else { Rounding::TiesAway };
            Some(to_int_saturating(quad(0), rounding, bits, Sign::Signed))
        }
        Op::Math(function) => Some(through_f64(ty, library_function(function, from, args)?)),
        _ => Some(in_format!(ty, F => arithmetic::<F>(op, args).to_bits().into())),
    })
}

/// The operations whose result IEEE 754 fixes bit for bit, unless it is a NaN. Rounding to `f64` first changes no result
/// in `f32`.
fn on_the_host(op: Op, ty: Type, args: &[&Int]) -> Option<Int> {
    let read = |index: usize| match ty.kind() {
        Kind::Float => Some(f32::from_bits(args.get(index)?.low() as u32).into()),
        Kind::Double => Some(f64::from_bits(args.get(index)?.low() as u64)),
        _ => None,
    };
    let (a, b) = (read(0)?, read(1)?);
    let result = match op {
        Op::FAdd => a + b,
        Op::FSub => a - b,
        Op::FMul => a * b,
        Op::FDiv => a / b,
        Op::FCmp(predicate) => return Some(predicate.accepts(a.partial_cmp(&b)).into()),
        _ => return None,
    };
    let bits = if ty.kind() == Kind::Float { (result as f32).to_bits().into() } else { result.to_bits() };
    (!result.is_nan()).then(|| bits.into())
}

fn arithmetic<F: Float>(op: Op, args: &[&Int]) -> F {
    let arg = |index: usize| F::from_bits(args[index].low());
    let a = arg(0);
    match op {
        Op::FAdd => (a + arg(1)).value,
        Op::FSub => (a - arg(1)).value,
        Op::FMul => (a * arg(1)).value,
        Op::FDiv => (a / arg(1)).value,
        Op::FRem => a.c_fmod(arg(1)).value,
        Op::Fma | Op::FMulAdd => a.mul_add(arg(1), arg(2)).value,
        Op::FNeg => -a,
        Op::FAbs => a.abs(),
        Op::CopySign => a.copy_sign(arg(1)),
        Op::Canonicalize => quieted(a),
        Op::Round(rounding) => a.round_to_integral(mode(rounding)).value,
        Op::FMin(rule) | Op::FMax(rule) => {
            let b = arg(1);
            let loses = |x: F| x.is_nan() && (rule == NanRule::Ignore || rule == NanRule::Number && !x.is_signaling());
            if let Some(&nan) = [a, b].iter().find(|x| x.is_nan() && !loses(**x)) {
                return quieted(nan);
            }
            let a_is_less = a < b || a == b && a.is_negative();
            quieted(if loses(b) || !loses(a) && a_is_less == matches!(op, Op::FMin(_)) { a } else { b })
        }
        _ => unreachable!("{op:?} is no floating-point operation"),
    }
}

fn quieted<F: Float>(x: F) -> F {
    if x.is_nan() { F::from_bits(x.to_bits() | 1 << (F::PRECISION - 2)) } else { x }
}

pub(crate) fn mode(rounding: Rounding) -> Round {
    match rounding {
        Rounding::Floor => Round::TowardNegative,
        Rounding::Ceil => Round::TowardPositive,
        Rounding::Trunc => Round::TowardZero,
        Rounding::TiesAway => Round::NearestTiesToAway,
        Rounding::TiesEven | Rounding::Rint | Rounding::NearbyInt => Round::NearestTiesToEven,
    }
}

/// The number of the lane's bit in the mask of `llvm.is.fpclass`.
fn class<F: Float>(lane: &Int) -> u16 {
    let x = F::from_bits(lane.low());
    if x.is_nan() {
        return u16::from(!x.is_signaling());
    }
    let magnitude = [x.is_zero(), x.is_denormal(), x.is_finite()].iter().take_while(|&&is| !is).count() as u16;
    if x.is_negative() { 5 - magnitude } else { 6 + magnitude }
}

/// The exact integer that a finite number rounds to.
pub(crate) fn to_int(x: Quad, rounding: Rounding) -> Option<Int> {
    let whole = Some(x.round_to_integral(mode(rounding)).value).filter(|whole| whole.is_finite())?;
    let excess = if whole.is_zero() { 0 } else { (whole.ilogb() - QUAD_PRECISION as i32).max(0) };
    Some(Int::from(whole.scalbn(-excess).to_i128(128).value) << excess as u32)
}

pub(crate) fn to_int_saturating(x: Quad, rounding: Rounding, bits: u32, sign: Sign) -> Int {
    let beyond = || match (x.is_nan(), x.is_negative()) {
        (true, _) => Int::ZERO,
        (_, true) => Int::least(bits, sign),
        (_, false) => Int::most(bits, sign),
    };
    to_int(x, rounding).unwrap_or_else(beyond).saturate(bits, sign).wrap(bits)
}

pub(crate) fn from_int(ty: Type, number: &Int) -> Int {
    // Bits beyond the first 120 only matter for whether any is set.
    let (mut magnitude, mut excess) = (number.abs(), 0);
    while !magnitude.fits(QUAD_PRECISION + 7, Sign::Unsigned) {
        (magnitude, excess) = ((magnitude.clone() >> 1) | magnitude.wrap(1), excess + 1);
    }
    let signed = if *number < Int::ZERO { -(magnitude.low() as i128) } else { magnitude.low() as i128 };
    in_format!(ty, F => F::from_i128(signed).value.scalbn(excess).to_bits().into())
}

pub(crate) fn to_f64(ty: Type, lane: &Int) -> Outcome<f64> {
    if ty.kind() == Kind::Fp128 {
        return Err(Cause::Unsupported("a function of the C library on fp128".into()));
    }
    Ok(f64::from_bits(narrow(Type::F64, widen(ty, lane)).low() as u64))
}

/// The sign of a NaN that the host makes depends on the host, so every NaN becomes the default one.
pub(crate) fn through_f64(ty: Type, x: f64) -> Int {
    narrow(ty, if x.is_nan() { Quad::NAN } else { widen(Type::F64, &x.to_bits().into()) })
}

fn library_function(function: MathFn, ty: Type, args: &[&Int]) -> Outcome<f64> {
    let x = to_f64(ty, args[0])?;
    let exponent = || args[1].low() as i32;
    Ok(match function {
        MathFn::Sin => libm::sin(x),
        MathFn::Cos => libm::cos(x),
        MathFn::Tan => libm::tan(x),
        MathFn::Asin => libm::asin(x),
        MathFn::Acos => libm::acos(x),
        MathFn::Atan => libm::atan(x),
        MathFn::Atan2 => libm::atan2(x, to_f64(ty, args[1])?),
        MathFn::Sinh => libm::sinh(x),
        MathFn::Cosh => libm::cosh(x),
        MathFn::Tanh => libm::tanh(x),
        MathFn::Exp => libm::exp(x),
        MathFn::Exp2 => libm::exp2(x),
        MathFn::Exp10 => libm::exp10(x),
        MathFn::Log => libm::log(x),
        MathFn::Log2 => libm::log2(x),
        MathFn::Log10 => libm::log10(x),
        MathFn::Pow => libm::pow(x, to_f64(ty, args[1])?),
        MathFn::Powi => libm::pow(x, exponent().into()),
        MathFn::Ldexp => libm::ldexp(x, exponent()),
        MathFn::Frexp | MathFn::Modf | MathFn::SinCos | MathFn::Lrint | MathFn::Lround => {
            unreachable!("{function:?} does not give one float")
        }
    })
}

/// The two results of `Frexp`, `Modf` or `SinCos`. An exponent is not wrapped to any width.
pub(crate) fn pair(function: MathFn, ty: Type, lane: &Int) -> Outcome<[Int; 2]> {
    let x = to_f64(ty, lane)?;
    Ok(match function {
        MathFn::Frexp => [through_f64(ty, libm::frexp(x).0), libm::frexp(x).1.into()],
        MathFn::Modf => <[f64; 2]>::from(libm::modf(x)).map(|part| through_f64(ty, part)),
        _ => [libm::sin(x), libm::cos(x)].map(|part| through_f64(ty, part)),
    })
}
