//! `cabs`, and the helpers that multiply and divide complex numbers with the infinities of C's Annex G.

use riffle_ir::{Type, Types};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::Quad;

use super::{Call, math};
use crate::float::{narrow, widen};
use crate::{Datum, Int, Outcome};

/// The real part and the imaginary one.
type Complex = [Quad; 2];

/// `None` if the call is of no such function.
pub(super) fn evaluate(call: &Call, types: &Types) -> Outcome<Option<Datum>> {
    let part = match call.name {
        "cabsf" | "__mulsc3" | "__divsc3" => Type::F32,
        "cabs" | "__muldc3" | "__divdc3" => Type::F64,
        _ => return Ok(None),
    };
    let is_complex = |ty: Type| types.leaves(ty).map(|(leaf, _)| leaf).eq([part; 2]);
    let lanes: Option<Vec<&Int>> = call.args.iter().flat_map(|arg| &arg.0).map(Option::as_ref).collect();
    if call.name.starts_with("cabs") {
        let fits = call.has_type(part, &[call.arg_ty(0)]) && is_complex(call.arg_ty(0));
        return match lanes.as_deref() {
            _ if !fits => Ok(None),
            Some([real, imaginary]) => Ok(Some(Datum::scalar(math::hypot(part, real, imaginary)?))),
            _ => Ok(Some(Datum::one(None))),
        };
    }
    if !call.has_type(call.ty(), &[part; 4]) || !is_complex(call.ty()) {
        return Ok(None);
    }
    let Some(&[a, b, c, d]) = lanes.as_deref() else { return Ok(Some(Datum::from_iter([None, None]))) };
    let [z, w] = [[a, b], [c, d]].map(|parts| parts.map(|lane| widen(part, lane)));
    let result = if call.name.starts_with("__mul") { multiply(part, z, w) } else { divide(z, w) };
    Ok(Some(Datum::of(part, result.map(|exact| narrow(part, exact)))))
}

/// `ac`, `bd`, `ad` and `bc`, which are exact in binary128.
fn products([a, b]: Complex, [c, d]: Complex) -> [Quad; 4] {
    [a * c, b * d, a * d, b * c].map(|product| product.value)
}

fn combine([ac, bd, ad, bc]: [Quad; 4]) -> Complex {
    [(ac - bd).value, (ad + bc).value]
}

fn is_infinite(z: Complex) -> bool {
    z.iter().any(|part| part.is_infinite())
}

/// The direction of an infinite number, with parts of magnitude one or zero.
fn direction(z: Complex) -> Complex {
    z.map(|part| Quad::from_u128(part.is_infinite().into()).value.copy_sign(part))
}

fn scale(z: Complex, factor: Quad) -> Complex {
    z.map(|part| (part * factor).value)
}

fn multiply(ty: Type, z: Complex, w: Complex) -> Complex {
    let rounded_products = |z, w| products(z, w).map(|exact| widen(ty, &narrow(ty, exact)));
    let terms = rounded_products(z, w);
    let plain = combine(terms);
    let has_infinity = is_infinite(z) || is_infinite(w) || terms.iter().any(|term| term.is_infinite());
    if !has_infinity || !plain.iter().all(|part| part.is_nan()) {
        return plain;
    }
    let tamed = |z: Complex| match is_infinite(z) {
        true => direction(z),
        false => z.map(|part| if part.is_nan() { Quad::ZERO.copy_sign(part) } else { part }),
    };
    scale(combine(rounded_products(tamed(z), tamed(w))), Quad::INFINITY)
}

/// Libraries scale and round in different ways to come near this, which binary128 keeps from overflowing.
fn divide(z: Complex, w: Complex) -> Complex {
    let times_conjugate = |z, [c, d]: Complex| combine(products(z, [c, -d]));
    let is_finite = |z: Complex| z.iter().all(|part| part.is_finite());
    let [norm, _] = times_conjugate(w, w);
    let plain = times_conjugate(z, w).map(|part| (part / norm).value);
    match plain {
        [real, imaginary] if !real.is_nan() || !imaginary.is_nan() => plain,
        _ if norm.is_zero() => scale(z, Quad::INFINITY.copy_sign(w[0])),
        _ if is_infinite(z) && is_finite(w) => scale(times_conjugate(direction(z), w), Quad::INFINITY),
        _ if is_infinite(w) && is_finite(z) => scale(times_conjugate(z, direction(w)), Quad::ZERO),
        _ => plain,
    }
}
