//! Floats that are rounded to 64-bit integers, of which 32 bits would do. `lrint` and `lround` give a `long` whatever
//! their users want.

use riffle_ir::FloatPredicate::Olt;
use riffle_ir::MathFn::{Lrint, Lround};
use riffle_ir::Op::*;
use riffle_ir::Sign::Signed;
use riffle_ir::{Flags, Function, Rounding, Type, Value, find};

use super::{Combiner, Goal, Number};

/// How many operations are searched for the bounds of a float.
const BOUNDS_DEPTH: u32 = 5;
/// Every rounding of a float up to this size fits 32 bits.
const WORD_LIMIT: f64 = i32::MAX as f64;

/// The float that an instruction converts to 64 bits, and how it rounds.
fn conversion(func: &Function, value: Value) -> Option<(Value, Rounding)> {
    let inst = &func[value];
    let rounding = match inst.op {
        Math(Lrint) => Rounding::Rint,
        Math(Lround) => Rounding::TiesAway,
        FpToInt(Signed) => Rounding::Trunc,
        _ => return None,
    };
    let is_plain = matches!(func.ty(inst.args[0]).lane(), Type::F32 | Type::F64) && !inst.flags.contains(Flags::STRICT);
    (is_plain && inst.ty.is_vector() && inst.ty.lane() == Type::I64).then_some((inst.args[0], rounding))
}

/// Whether such a conversion's float is a NaN, or was clamped to what 32 bits hold. Any result will do for a NaN.
pub(super) fn fits_word(func: &Function, value: Value) -> bool {
    conversion(func, value)
        .is_some_and(|(x, _)| [-1.0, 1.0].iter().all(|&side| is_bounded(func, x, side, BOUNDS_DEPTH)))
}

/// Whether `x * side` is at most `WORD_LIMIT`, unless it is a NaN.
fn is_bounded(func: &Function, x: Value, side: f64, depth: u32) -> bool {
    let is_limit = |limit: Value| func.float(limit).is_some_and(|limit| limit * side <= WORD_LIMIT);
    let (inst, Some(depth)) = (&func[x], depth.checked_sub(1)) else { return is_limit(x) };
    let is_arg_bounded = |index: usize| is_bounded(func, inst.args[index], side, depth);
    match inst.op {
        Round(_) | FpExt => is_arg_bounded(0),
        FMin(_) | FMax(_) if matches!(inst.op, FMin(_)) == (side > 0.0) => inst.args.iter().any(|&arg| is_limit(arg)),
        FMin(_) | FMax(_) => is_arg_bounded(0) && is_arg_bounded(1),
        Select => {
            let beyond = side.total_cmp(&0.0);
            // An arm is also bounded if the test turns it away beyond a limit, or what it only bounds on the other side.
            let is_guarded = |arm: usize| {
                let Some((test, tested)) =
                    find!(func, inst.args[0], FCmp[test](y, limit) if is_limit(limit) => (test, y))
                else {
                    return false;
                };
                test.accepts(Some(beyond)) == (arm == 2) && is_at_most(func, inst.args[arm], tested, side)
            };
            [1, 2].into_iter().all(|arm| is_guarded(arm) || is_arg_bounded(arm))
        }
        _ => is_limit(x),
    }
}

/// Whether `x` is `tested`, or a limit.
fn is_at_most(func: &Function, x: Value, tested: Value, side: f64) -> bool {
    let is_leaf = |y: Value| y == tested || func.float(y).is_some_and(|limit| limit * side <= WORD_LIMIT);
    match func[x].op {
        Select => is_leaf(x) || func[x].args[1..].iter().all(|&arm| is_leaf(arm)),
        FMin(_) | FMax(_) => is_leaf(x) || func[x].args.iter().all(|&arm| is_leaf(arm)),
        _ => is_leaf(x),
    }
}

impl Combiner<'_> {
    pub(super) fn convert_to_words(&mut self, original: Value, goal: Goal) -> Option<Number> {
        let (x, rounding) = conversion(self.out.func, original)?;
        let (ty, range) = (self.out.func.ty(x), self.range(original));
        let has_wide_form = self.model.is_native(FpToInt(Signed), ty.with_int(64), ty.with_lane(Type::F64));
        let whole = match range.fits(32, Signed) {
            true if rounding == Rounding::Trunc => x,
            true => self.out.emit(Round(rounding), ty, &[x]),
            false if goal.bits <= 32 && !has_wide_form => {
                let whole = self.out.emit(Round(rounding), ty, &[x]);
                self.modulo_word(whole)
            }
            false => return None,
        };
        let words = self.out.emit(FpToInt(Signed), ty.with_int(32), &[whole]);
        Some(Number { value: self.out.emit(Freeze, ty.with_int(32), &[words]), range })
    }

    /// A conversion to 64 bits, saturated to 32.
    pub(super) fn saturate_to_words(&mut self, original: Value) -> Option<Value> {
        let (x, rounding) = conversion(self.out.func, original)?;
        let ty = self.out.func.ty(x);
        let whole = if rounding == Rounding::Trunc { x } else { self.out.emit(Round(rounding), ty, &[x]) };
        Some(self.out.emit(FpToIntSat(Signed), ty.with_int(32), &[whole]))
    }

    /// A whole number less the multiple of 2³² that leaves it within 32 bits. Each step is exact.
    fn modulo_word(&mut self, whole: Value) -> Value {
        let ty = self.out.func.ty(whole);
        let [scale, turn, end, start] = [2f64.powi(-32), -(2f64.powi(32)), 2f64.powi(31), -(2f64.powi(31))].map(|x| {
            let bits = if ty.lane() == Type::F32 { (x as f32).to_bits().into() } else { x.to_bits() };
            self.out.func.int(ty, bits.into())
        });
        let turns = self.out.binary(FMul, whole, scale);
        let turns = self.out.emit(Round(Rounding::TiesEven), ty, &[turns]);
        let rest = self.out.emit(Fma, ty, &[turns, turn, whole]);
        let is_inside = self.out.emit(FCmp(Olt), ty.with_int(1), &[rest, end]);
        self.out.emit(Select, ty, &[is_inside, rest, start])
    }
}
