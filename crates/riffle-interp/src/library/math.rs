//! The real functions of libm. Those with exact results are worked out in binary128, and the others in `f64`.

use riffle_ir::libm::ROUTINES;
use riffle_ir::{Flags, MathFn, Op, Sign, Type};
use rustc_apfloat::ieee::Quad;
use rustc_apfloat::{ExpInt, Float, Round};

use super::Call;
use crate::float::{self, narrow, through_f64, to_f64, widen};
use crate::pure::map_lanes;
use crate::{Datum, Int, Lane, Machine, Outcome};

/// Scaling by this power of two takes any number out of range.
const MAX_SCALE: i64 = 1 << 16;
/// `remquo` promises only this many low bits of the quotient.
const QUOTIENT_BITS: ExpInt = 3;

/// The operation that a function of libm on `double` stands for, and the number of its operands.
fn math_operation(name: &str) -> Option<(Op, usize)> {
    let routine = ROUTINES.iter().find(|routine| routine.names[1] == name)?;
    Some((routine.op, routine.floats?))
}

/// The functions of one operand that have no operation, and that libraries may round differently.
fn approximation(name: &str) -> Option<fn(f64) -> f64> {
    Some(match name {
        "erf" => libm::erf,
        "erfc" => libm::erfc,
        "cbrt" => libm::cbrt,
        "expm1" => libm::expm1,
        "log1p" => libm::log1p,
        "asinh" => libm::asinh,
        "acosh" => libm::acosh,
        "atanh" => libm::atanh,
        "tgamma" => libm::tgamma,
        "lgamma" => libm::lgamma,
        _ => return None,
    })
}

impl Machine<'_> {
    /// `None` if the call is of no such function.
    pub(super) fn math(&mut self, call: &Call) -> Outcome<Option<Datum>> {
        let from = call.arg_ty(0);
        if !from.is_float() || from.is_vector() || call.ty().is_vector() || call.ty().is_aggregate() {
            return Ok(None);
        }
        match (self.math_in_any_format(call)?, call.name.strip_suffix(['f', 'l'])) {
            (None, Some(name)) => self.math_in_any_format(&Call { name, ..*call }),
            (result, _) => Ok(result),
        }
    }

    fn math_in_any_format(&mut self, call: &Call) -> Outcome<Option<Datum>> {
        let (ty, from) = (call.ty(), call.arg_ty(0));
        let takes = |types: &[Type]| call.has_type(from, types);
        if let Some((op, count)) = math_operation(call.name) {
            let gives_int = matches!(op, Op::Math(MathFn::Lrint | MathFn::Lround));
            let fits = call.has_type(if gives_int && ty.is_int() { ty } else { from }, &[from; 3][..count]);
            return fits.then(|| map_lanes(op, Flags::empty(), ty, from, &Vec::from_iter(call.args))).transpose();
        }
        let lane = |index: usize| call.args.get(index).and_then(|arg| arg.lane(0).as_ref());
        let (first, both) = (lane(0), lane(0).zip(lane(1)));
        let x = first.map(|x| widen(from, x));
        let pair = both.map(|(x, y)| (widen(from, x), widen(from, y)));
        let rounded = |exact: Quad| narrow(from, exact);
        let result = match call.name {
            "hypot" if takes(&[from, from]) => both.map(|(x, y)| hypot(from, x, y)).transpose()?,
            "logb" if takes(&[from]) => x.map(logb).map(rounded),
            "ilogb" if call.has_type(Type::I32, &[from]) => x.map(|x| Int::from(self.ilogb(x) as u32)),
            "fdim" if takes(&[from, from]) => {
                pair.map(|(x, y)| rounded(if x <= y { Quad::ZERO } else { (x - y).value }))
            }
            "nextafter" if takes(&[from, from]) => both.map(|(x, y)| next_after(from, x, y)),
            "remainder" if takes(&[from, from]) => pair.map(|(x, y)| rounded(divide(x, y).0)),
            "ldexp" | "scalbn" | "scalbln" if takes(&[from, Type::I32]) || takes(&[from, Type::I64]) => {
                let scale = |n: &Int| n.read(call.arg_ty(1).bits(), Sign::Signed).low() as i64;
                x.zip(lane(1)).map(|(x, n)| rounded(x.scalbn(scale(n).clamp(-MAX_SCALE, MAX_SCALE) as ExpInt)))
            }
            "frexp" if takes(&[from, Type::PTR]) => {
                let exponent = x.map(|x| if x.is_finite_non_zero() { x.ilogb() + 1 } else { 0 });
                self.store_result(Type::I32, call.word(1)?, exponent.map(|n| Int::from(n as u32)))?;
                x.zip(exponent).map(|(x, n)| rounded(x.scalbn(-n)))
            }
            "modf" if takes(&[from, Type::PTR]) => {
                let whole = x.map(|x| x.round_to_integral(Round::TowardZero).value);
                self.store_result(from, call.word(1)?, whole.map(rounded))?;
                let fraction =
                    |(x, whole): (Quad, Quad)| if x == whole { Quad::ZERO } else { (x - whole).value }.copy_sign(x);
                x.zip(whole).map(fraction).map(rounded)
            }
            "remquo" if takes(&[from, from, Type::PTR]) => {
                let quotient = pair.map(|(x, y)| Int::from(self.quotient(x, y) as u32));
                self.store_result(Type::I32, call.word(2)?, quotient)?;
                pair.map(|(x, y)| rounded(divide(x, y).0))
            }
            "sincos" if call.has_type(Type::VOID, &[from, Type::PTR, Type::PTR]) => {
                let parts = first.map(|x| float::pair(MathFn::SinCos, from, x)).transpose()?;
                let [sine, cosine] = parts.map_or([None, None], |parts| parts.map(Some));
                self.store_result(from, call.word(1)?, sine)?;
                self.store_result(from, call.word(2)?, cosine)?;
                return Ok(Some(Datum::default()));
            }
            name => {
                let (Some(function), true) = (approximation(name), takes(&[from])) else { return Ok(None) };
                first.map(|x| to_f64(from, x)).transpose()?.map(|x| through_f64(from, function(x)))
            }
        };
        Ok(Some(Datum::one(result)))
    }

    pub(super) fn store_result(&mut self, ty: Type, address: u64, lane: Lane) -> Outcome<()> {
        self.spend(1)?;
        self.store_value(ty, address, &self.with_chosen_floats(ty, Flags::empty(), Datum::one(lane)))
    }

    /// C allows two results for zero and two for a NaN. glibc's come first.
    fn ilogb(&self, x: Quad) -> i32 {
        match x {
            _ if x.is_finite_non_zero() => x.ilogb(),
            _ if !x.is_infinite() && self.options.arbitrary != 0 => i32::MIN,
            _ if x.is_zero() => -i32::MAX,
            _ => i32::MAX,
        }
    }

    /// The quotient of `remquo`, with every bit that it does not promise left open.
    fn quotient(&self, x: Quad, y: Quad) -> i32 {
        let (remainder, low_bits) = divide(x, y);
        if remainder.is_nan() {
            return self.arbitrary_int();
        }
        let magnitude = (self.arbitrary_int() << QUOTIENT_BITS | low_bits) & i32::MAX;
        if x.is_negative() == y.is_negative() { magnitude } else { -magnitude }
    }
}

pub(super) fn hypot(ty: Type, x: &Int, y: &Int) -> Outcome<Int> {
    Ok(through_f64(ty, libm::hypot(to_f64(ty, x)?, to_f64(ty, y)?)))
}

fn logb(x: Quad) -> Quad {
    match x {
        _ if x.is_finite_non_zero() => Quad::from_i128(x.ilogb().into()).value,
        _ if x.is_zero() => -Quad::INFINITY,
        _ => x.abs(),
    }
}

fn next_after(ty: Type, start: &Int, goal: &Int) -> Int {
    let (x, y) = (widen(ty, start), widen(ty, goal));
    match x {
        _ if x.is_nan() || y.is_nan() => narrow(ty, Quad::NAN),
        _ if x == y => goal.clone(),
        _ if x.is_zero() => narrow(ty, Quad::ZERO.copy_sign(y)) + Int::from(1),
        _ => start + Int::from(if (x < y) == x.is_negative() { -1 } else { 1 }),
    }
}

/// IEEE 754's remainder, and the low bits of the magnitude of its quotient.
fn divide(x: Quad, y: Quad) -> (Quad, i32) {
    let divisor = y.abs();
    let reduced = x.abs().c_fmod(divisor.scalbn(QUOTIENT_BITS)).value;
    let remainder = reduced.ieee_rem(divisor).value;
    let quotient = ((reduced / divisor).value - (remainder / divisor).value).value;
    let whole = quotient.to_i128_r(32, Round::NearestTiesToEven, &mut false).value as i32;
    (if x.is_negative() { -remainder } else { remainder }, whole % (1 << QUOTIENT_BITS))
}
