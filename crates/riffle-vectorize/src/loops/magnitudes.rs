//! The greatest or the least of floats that cannot be negative. They are in the order of their bits, and equal ones have the
//! same bits, so the selection is a reduction of integers, and no lane need note when it chose.
//!
//! ```text
//! if (fabs(x) > most) most = fabs(x);    =>    key = max(key, bits(fabs(x)));  ...  if (key > most) most = key;
//! ```
//!
//! As unsigned numbers, NaNs lie above all others. With a full fraction added, and as signed numbers, they lie below. If the
//! source lets a NaN win, the next number replaces it, so vectors that have met one give up and leave it all to the scalar loop.

use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::fold::denormals;
use riffle_ir::{Builder, Flags, FloatPredicate, Function, Op, Reduction, Type, Value};

use super::carried::{CarryKind, Selection, Test};
use crate::body::Body;

/// How many operations in a row are searched for a sign.
const MAX_DEPTH: u32 = 4;

#[derive(Clone, Copy)]
pub(super) struct Magnitude {
    pub carry: usize,
    candidate: Value,
    /// Whether a candidate beats the value held.
    beats: FloatPredicate,
    reduction: Reduction,
    bias: i128,
}

/// Whether a float is a NaN or has a clear sign.
fn is_magnitude(func: &Function, value: Value, depth: u32) -> bool {
    let is_part = |part: Value| depth > 0 && is_magnitude(func, part, depth - 1);
    match (func[value].op, &func[value].args[..]) {
        (Op::FAbs, _) => true,
        (Op::FMul, &[a, b]) => a == b,
        (Op::FAdd, &[a, b]) => is_part(a) && is_part(b),
        (Op::FMulAdd | Op::Fma, &[a, b, rest]) => a == b && is_part(rest),
        (Op::Sqrt | Op::FpExt, &[a]) => is_part(a),
        _ => false,
    }
}

impl Magnitude {
    pub fn of(body: &Body, selection: &Selection) -> Option<Magnitude> {
        let (Test::Beats { compare: Op::FCmp(beats), best, .. }, &[(carry, candidate)]) =
            (selection.test, &selection.members[..])
        else {
            return None;
        };
        let fraction_bits = match body.func.ty(candidate) {
            Type::F32 => f32::MANTISSA_DIGITS - 1,
            Type::F64 => f64::MANTISSA_DIGITS - 1,
            _ => return None,
        };
        // Subnormals that are flushed are equal, though their bits differ.
        if !is_magnitude(&body.func, candidate, MAX_DEPTH) || denormals::may_flush(&body.func.signature.attrs) {
            return None;
        }
        let is_greatest = matches!(best, Reduction::FMax(_));
        // NaNs go to the winning end only if the source lets them win.
        let sign = if is_greatest == beats.accepts(None) { Unsigned } else { Signed };
        let reduction = if is_greatest { Reduction::Max(sign) } else { Reduction::Min(sign) };
        let bias = if sign == Signed { (1 << fraction_bits) - 1 } else { 0 };
        Some(Magnitude { carry, candidate, beats, reduction, bias })
    }

    pub fn may_give_up(&self) -> bool {
        self.beats.accepts(None)
    }

    pub fn as_reduction(&self, body: &mut Body) -> CarryKind {
        let (ty, flags) = (Type::int(body.func.ty(self.candidate).bits()), Flags::empty());
        let (bits, bias) = (body.make(Op::Bitcast, ty, &[self.candidate], flags), body.func.int(ty, self.bias));
        let terms = if self.bias == 0 { bits } else { body.binary(Op::Add, bits, bias, flags) };
        CarryKind::Reduction { reduction: self.reduction, flags, terms }
    }

    /// The carry's value after the loop, and whether the vectors have to give up.
    pub fn finish(&self, b: &mut Builder, start: Value, total: Value) -> (Value, Option<Value>) {
        let (frozen, ty) = (b.unary(Op::Freeze, total), b.ty(start));
        let bits = b.binary_int(Op::Sub, frozen, self.bias);
        let key = b.bitcast(bits, ty);
        let wins = b.push(Op::FCmp(self.beats), Type::I1, &[key, start]);
        let gives_up = self.may_give_up().then(|| b.push(Op::FCmp(FloatPredicate::Uno), Type::I1, &[key, key]));
        (b.select(wins, key, start), gives_up)
    }
}
