//! Floats that are compared with a constant and replaced by it: a minimum or a maximum, and with a conversion after
//! both, a saturating one. A zero bound is left alone, as the select tells its signs apart differently.

use riffle_ir::Sign::{self, Signed};
use riffle_ir::analysis::ranges::limits;
use riffle_ir::fold::denormals;
use riffle_ir::{Flags, FloatPredicate, Function, NanRule, Op, Type, Value};

use super::idioms::{Spelling, spelled};
use super::tidy::Tidy;

/// The value of a splat of `float` or `double` that is neither zero nor a NaN, nor may be flushed to zero.
fn bound(func: &Function, value: Value) -> Option<f64> {
    let bits = func.bits(value)?;
    let number = match func.ty(value).lane() {
        Type::F32 => f32::from_bits(bits as u32).into(),
        Type::F64 => f64::from_bits(bits as u64),
        _ => return None,
    };
    let may_be_flushed =
        denormals::is_tiny(func.ty(value), func.constant(value)?) && denormals::may_flush(&func.signature.attrs);
    (number != 0.0 && !may_be_flushed && !number.is_nan()).then_some(number)
}

/// Whether a value comes from arithmetic, and so need not be a signalling NaN, which a minimum would change.
fn is_quiet(func: &Function, value: Value) -> bool {
    use Op::*;
    matches!(
        func[value].op,
        FAdd | FSub | FMul | FDiv | Fma | FMulAdd | Sqrt | IntToFp(_) | FMin(_) | FMax(_) | Round(_)
    )
}

impl Tidy<'_> {
    pub(super) fn float_clamp(&self, condition: Value, then: Value, otherwise: Value) -> Spelling {
        let func = &*self.func;
        let (Op::FCmp(predicate), &[x, limit]) = (func[condition].op, func[condition].args.as_slice()) else {
            return None;
        };
        // The outcomes for which the select gives the bound.
        let (takes, kept): (FloatPredicate, _) = match [then, otherwise].map(|arm| arm == limit) {
            [true, false] => (predicate, otherwise),
            [false, true] => (predicate.inverse(), then),
            _ => return None,
        };
        let (level, takes_nan) = (bound(func, limit)?, takes.accepts(None));
        let rule = if takes_nan { NanRule::Number } else { NanRule::Propagate };
        let (op, opposite) = match [1, -1].map(|side: i8| takes.accepts(Some(side.cmp(&0)))) {
            [true, false] => (Op::FMin(rule), Op::FMax(NanRule::Propagate)),
            [false, true] => (Op::FMax(rule), Op::FMin(NanRule::Propagate)),
            _ => return None,
        };
        // What is kept may have met the opposite bound already.
        let is_inside = |[inner, other]: [Value; 2]| {
            inner == x && bound(func, other).is_some_and(|other| (other < level) == (op == Op::FMin(rule)))
        };
        // The select may hide the poison that these flags make.
        let is_bounded = || {
            func.matches(kept, opposite).is_some_and(is_inside)
                && !func[kept].flags.intersects(Flags::NNAN | Flags::NINF)
        };
        let applies = is_quiet(func, x) && (kept == x || is_bounded());
        (applies && self.model.is_native(op, func.ty(x), func.ty(x))).then(|| spelled(op, &[kept, limit]))?
    }

    /// A conversion of floats that were clamped to just the limits of the integers. It made poison of a NaN.
    pub(super) fn clamped_conversion(&self, clamped: Value, sign: Sign, bits: u32) -> Spelling {
        let func = &*self.func;
        let (least, most) = (sign == Signed && bits <= 32).then(|| limits(bits, sign))?;
        let bounded = |value: Value, op: fn(NanRule) -> Op, limit: i128| {
            let [x, own] = func.matches(value, op(NanRule::Propagate))?;
            (bound(func, own) == Some(limit as f64)).then_some(x)
        };
        let (raised, lowered) = (|value| bounded(value, Op::FMax, least), |value| bounded(value, Op::FMin, most));
        let source = lowered(clamped).and_then(raised).or_else(|| raised(clamped).and_then(lowered))?;
        spelled(Op::FpToIntSat(sign), &[source])
    }
}
