//! Rules within one lane width: the one operation that an instruction and its operands spell out. Those that hold for
//! scalars too are in `riffle_ir::rules`. These make lifted operations, and so ask the target first.

use riffle_ir::IntPredicate::{Ge, Gt, Le};
use riffle_ir::NanRule::{Number, Propagate};
use riffle_ir::Op::{self, *};
use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::analysis::ranges::limits;
use riffle_ir::fold::denormals;
use riffle_ir::rules::{Choice, Expr};
use riffle_ir::{Flags, IntPredicate, Value, find, rules};

use super::lane_for;
use super::tidy::Tidy;

impl Tidy<'_> {
    /// The operand or the constant that an instruction always gives, by the ranges of its operands.
    pub(super) fn decided(&mut self, e: Expr) -> Option<Value> {
        let holds = |this: &Self, test: IntPredicate, a, b| this.range(a)?.compare(test, &this.range(b)?);
        rules! { self, e;
            ICmp[test](x, =x) => {u128::from(test.accepts(std::cmp::Ordering::Equal))};
            Min[sign](x, y) if holds(self, Le(sign), x, y) == Some(true) => x;
            Max[sign](x, y) if holds(self, Ge(sign), x, y) == Some(true) => x;
            And(x, y) if self.range(x).zip(self.range(y)).is_some_and(|(x, y)| x.possible() & !y.ones() == 0) => x;
            Abs(x) if self.range(x).is_some_and(|x| x.is_non_negative()) => x;
            Bitcast(Bitcast(x)) if self.func.ty(x) == e.ty => x;
        }
    }

    pub(super) fn idiom(&mut self, e: Expr) -> Option<Value> {
        match e.op {
            Select if e.ty.is_float() => self.float_clamp(e),
            Select => Choice::readings(self.func, e)?.into_iter().find_map(|choice| self.choose(choice)),
            Trunc | FpToInt(_) if e.ty.lane_bits() <= 64 => {
                [Unsigned, Signed].into_iter().find_map(|sign| self.conversion(e, sign))
            }
            _ => rules! { self, e;
                Abs(difference @ Sub(a, b)) if self.is_exact(difference, a, b) && self.has(AbsDiff(Signed), a, b) => AbsDiff[Signed](a, b);
                AbsDiff[Signed](x, 0) => Abs(x);
                HalvingAdd[sign](x, 0) => Shr[sign](x, 1);
                Sub(Max[sign](a, b), {Min(sign)}(=a, =b)) if self.has(AbsDiff(sign), a, b) => AbsDiff[sign](a, b);
                (Add | Or | Xor)(SubSat[Unsigned](a, b), SubSat[Unsigned](=b, =a)) if self.has(AbsDiff(Unsigned), a, b)
                    => AbsDiff[Unsigned](a, b);
                // The common bits and half of the differing ones make a mean that cannot overflow.
                Add(And(a, b), Shr[sign](Xor(=a, =b), 1)) if self.has(HalvingAdd(sign), a, b) => HalvingAdd[sign](a, b);
                Sub(Or(a, b), Shr[sign](Xor(=a, =b), 1)) if self.has(RoundingHalvingAdd(sign), a, b) => RoundingHalvingAdd[sign](a, b);
            },
        }
    }

    fn choose(&mut self, choice: Choice) -> Option<Value> {
        rules::choose(self, choice).or_else(|| rules! { self, choice;
            (Gt(sign) | Ge(sign))(a, b, Sub(=a, =b), Sub(=b, =a)) if self.has(AbsDiff(sign), a, b) => AbsDiff[sign](a, b);
        })
    }

    /// A conversion of floats that is clamped, after it or before it, to just what its result holds with `sign`.
    fn conversion(&mut self, e: Expr, sign: Sign) -> Option<Value> {
        let (least, most) = limits(e.ty.lane_bits(), sign);
        let are_limits = |this: &Self, low: Value, high: Value| {
            e.ty.lane_bits() <= 32 && (this.bound(low), this.bound(high)) == (Some(least as f64), Some(most as f64))
        };
        rules! { self, e;
            Trunc(Min[by](Max[Signed](FpToInt[Signed](x), {least}), {most})) if by == Signed || sign == Unsigned => FpToIntSat[sign](x);
            Trunc(Max[Signed](Min[Signed](FpToInt[Signed](x), {most}), {least})) => FpToIntSat[sign](x);
            Trunc(Min[Unsigned](FpToInt[Unsigned](x), {most})) if sign == Unsigned => FpToIntSat[sign](x);
            // These let a NaN through, of which the conversion makes poison.
            FpToInt[Signed](FMin[Propagate](FMax[Propagate](x, low), high)) if are_limits(self, low, high) => FpToIntSat[sign](x);
            FpToInt[Signed](FMax[Propagate](FMin[Propagate](x, high), low)) if are_limits(self, low, high) => FpToIntSat[sign](x);
        }
    }

    /// A float that is compared with a constant and replaced by it is a minimum or a maximum, with no flag needed.
    fn float_clamp(&mut self, e: Expr) -> Option<Value> {
        let func = &*self.func;
        // `takes` is the test under which the select gives the bound.
        let (x, limit, takes, kept) = find!(func, e.a, FCmp[test](x, limit) if limit == e.b => (x, limit, test, e.c))
            .or_else(
            || find!(func, e.a, FCmp[test](x, limit) if limit == e.c => (x, limit, test.inverse(), e.b)),
        )?;
        let (level, rule) = (self.bound(limit)?, if takes.accepts(None) { Number } else { Propagate });
        let (op, opposite) = match [1, -1].map(|side: i8| takes.accepts(Some(side.cmp(&0)))) {
            [true, false] => (FMin(rule), FMax(Propagate)),
            [false, true] => (FMax(rule), FMin(Propagate)),
            _ => return None,
        };
        // What is kept may have met the opposite bound already, unless that can make poison, which the select hides.
        let other = find!(func, kept, {opposite}(=x, other) => self.bound(other)).flatten();
        let is_bounded = other.is_some_and(|other| (other < level) == (op == FMin(rule)))
            && !func[kept].flags.intersects(Flags::NNAN | Flags::NINF);
        // Arithmetic makes no signalling NaN, which a minimum would change.
        let is_quiet = matches!(
            func[x].op,
            FAdd | FSub | FMul | FDiv | Fma | FMulAdd | Sqrt | IntToFp(_) | FMin(_) | FMax(_) | Round(_)
        );
        let applies = is_quiet && (kept == x || is_bounded) && self.model.is_native(op, e.ty, e.ty);
        applies.then(|| rules::Rewriter::make(self, op, e.ty, &[kept, limit], Flags::empty()))
    }

    /// A float constant that is no NaN, and no zero even if it is flushed: a select tells the signs of zeros apart.
    fn bound(&self, value: Value) -> Option<f64> {
        let (func, number) = (&*self.func, self.func.float(value)?);
        let may_be_flushed =
            denormals::is_tiny(func.ty(value), func.constant(value)?) && denormals::may_flush(&func.signature.attrs);
        (number != 0.0 && !may_be_flushed && !number.is_nan()).then_some(number)
    }

    fn is_exact(&self, difference: Value, a: Value, b: Value) -> bool {
        self.func[difference].flags.contains(Flags::NSW)
            || self.range(a).zip(self.range(b)).is_some_and(|(a, b)| a.never_overflows(Sub, Signed, &b))
    }

    /// Whether the target has `op` in some lanes that hold the operands.
    fn has(&self, op: Op, a: Value, b: Value) -> bool {
        let Some(both) = self.range(a).zip(self.range(b)).map(|(a, b)| a.union(&b)) else { return false };
        let ty = self.func.ty(a).with_int(lane_for(both.bits_needed(Signed).min(both.bits_needed(Unsigned))));
        self.model.is_native(op, ty, ty)
    }
}
