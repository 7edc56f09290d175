//! Rules for floats. Those without a flag give the same bits for every operand, NaN payloads apart.
//! Where denormals may be flushed, even `x * 1.0` does something, so no rule takes away the last arithmetic on a value.

use riffle_ir::{Flags, FloatPredicate, Kind, MathFn, NanRule, Op, Sign, Type, Value, fold};

use super::{Expr, Peephole};

/// How many values the proof that a float is not negative may look at.
const MAX_SIGN_STEPS: usize = 48;

impl Peephole<'_> {
    fn float_constant(&self, value: Value) -> Option<f64> {
        match self.ty(value).kind() {
            Kind::Float => self.bits(value).map(|bits| f32::from_bits(bits as u32).into()),
            Kind::Double => self.bits(value).map(|bits| f64::from_bits(bits as u64)),
            _ => None,
        }
    }

    /// The operand of an operation that rules may look through.
    fn relaxed_unary(&self, value: Value, op: Op) -> Option<Value> {
        self.unary(value, op).filter(|_| !self.flags(value).contains(Flags::STRICT))
    }

    /// Whether it does not matter where a denormal is flushed: none is, or the flags allow inexact results anyway.
    fn may_keep_denormals(&self, flags: Flags) -> bool {
        flags.contains(Flags::REASSOC | Flags::NSZ) || !fold::denormals::may_flush(&self.func.signature.attrs)
    }

    /// Whether adding `value` changes nothing.
    fn is_neutral_addend(&self, value: Value, flags: Flags) -> bool {
        self.float_constant(value).is_some_and(|x| x == 0.0 && (x.is_sign_negative() || flags.contains(Flags::NSZ)))
    }

    pub(super) fn float(&mut self, e: Expr) -> Option<Value> {
        let constant = self.float_constant(e.b);
        let negate = |this: &mut Self, x: Value| this.make(Op::FNeg, e.ty, &[x], e.flags);
        let is_exact = self.may_keep_denormals(e.flags);
        Some(match e.op {
            Op::FAdd if is_exact && self.is_neutral_addend(e.b, e.flags) => e.a,
            Op::FSub if constant.is_some() => {
                let negated = negate(self, e.b);
                self.make_flagged(Op::FAdd, e.a, negated, e.flags)
            }
            Op::FSub if is_exact && self.is_neutral_addend(e.a, e.flags) => negate(self, e.b),
            Op::FSub => self.relaxed_unary(e.b, Op::FNeg).map(|y| self.make_flagged(Op::FAdd, e.a, y, e.flags))?,
            Op::FAdd if constant.is_none() => {
                let (x, y) =
                    e.either_way().into_iter().find_map(|(x, y)| Some((x, self.relaxed_unary(y, Op::FNeg)?)))?;
                self.make_flagged(Op::FSub, x, y, e.flags)
            }
            Op::FMul | Op::FDiv if is_exact && constant == Some(1.0) => e.a,
            Op::FMul | Op::FDiv if is_exact && constant == Some(-1.0) => negate(self, e.a),
            Op::FMul if constant == Some(0.0) && e.flags.contains(Flags::NNAN | Flags::NSZ) => e.b,
            Op::FAdd | Op::FMul => {
                let inner = self.expr(e.a);
                let flags = e.flags & inner.flags;
                (inner.op == e.op && flags.contains(Flags::REASSOC | Flags::NSZ)).then_some(())?;
                let joined =
                    fold::fold(self.func, e.op, e.ty, &[inner.b, e.b]).filter(|&joined| self.is_normal(joined))?;
                self.make_flagged(e.op, inner.a, joined, flags)
            }
            Op::FDiv => {
                let is_power_of_two = constant?.to_bits() << 12 == 0;
                let one = self.func.int(e.ty.with_int(32), 1);
                let one = self.make_unary(Op::IntToFp(Sign::Signed), e.ty, one);
                let reciprocal = fold::fold(self.func, Op::FDiv, e.ty, &[one, e.b]).filter(|&x| self.is_normal(x))?;
                (is_power_of_two || e.flags.contains(Flags::ARCP))
                    .then(|| self.make_flagged(Op::FMul, e.a, reciprocal, e.flags))?
            }
            Op::FNeg
                if self.op(e.a) == Op::FMul && self.has_one_use(e.a) && !self.flags(e.a).contains(Flags::STRICT) =>
            {
                let product = self.expr(e.a);
                let negated = self.make_unary(Op::FNeg, e.ty, product.b);
                self.make_flagged(Op::FMul, product.a, negated, product.flags)
            }
            Op::FNeg => self.relaxed_unary(e.a, Op::FNeg)?,
            Op::FAbs => {
                let x = self.relaxed_unary(e.a, Op::FNeg).or(self.relaxed_unary(e.a, Op::FAbs))?;
                self.make(Op::FAbs, e.ty, &[x], e.flags)
            }
            Op::Fma | Op::FMulAdd if constant == Some(1.0) => self.make_flagged(Op::FAdd, e.a, e.c, e.flags),
            Op::Fma | Op::FMulAdd if constant == Some(-1.0) => self.make_flagged(Op::FSub, e.c, e.a, e.flags),
            Op::Fma | Op::FMulAdd if self.is_neutral_addend(e.c, e.flags) => {
                self.make_flagged(Op::FMul, e.a, e.b, e.flags)
            }
            Op::Math(MathFn::Pow) if is_exact && constant == Some(1.0) => e.a,
            Op::Math(MathFn::Pow) if constant == Some(2.0) => self.make_flagged(Op::FMul, e.a, e.a, e.flags),
            Op::FCmp(_) if is_exact => {
                let narrow = self.relaxed_unary(e.a, Op::FpExt)?;
                let other = self.before_extension(e.b, self.ty(narrow))?;
                self.make_flagged(e.op, narrow, other, e.flags)
            }
            Op::FpTrunc if is_exact => self.narrow_float(e)?,
            _ => return None,
        })
    }

    /// Whether `value` is a zero, positive or a NaN, as a sum of squares is. A phi is so if all that enters it is.
    pub(super) fn is_never_below_zero(&self, value: Value) -> bool {
        let (mut needed, mut proven) = (vec![value], 0);
        while let Some(&value) = needed.get(proven).filter(|_| proven < MAX_SIGN_STEPS) {
            let (op, args) = (self.op(value), &self.func[value].args[..]);
            let is_square = || self.func.resolve(args[0]) == self.func.resolve(args[1]);
            let is_positive = |value: Value| self.float_constant(value).is_some_and(|x| x > 0.0);
            let operands = match op {
                Op::Const(_) if self.float_constant(value).is_some_and(|x| x >= 0.0) => &[],
                Op::FAbs | Op::Sqrt | Op::IntToFp(Sign::Unsigned) => &[],
                Op::FMax(_) if self.float_constant(args[1]).is_some_and(|x| x >= 0.0) => &[],
                Op::FMul | Op::Fma | Op::FMulAdd if is_square() => &args[2..],
                Op::FDiv if is_positive(args[1]) => &args[..1],
                Op::FAdd | Op::FMul | Op::Fma | Op::FMulAdd | Op::FpExt | Op::FpTrunc | Op::Phi => args,
                Op::Select => &args[1..],
                _ => return false,
            };
            if operands.len() > MAX_SIGN_STEPS {
                return false;
            }
            for operand in operands.iter().map(|&operand| self.func.resolve(operand)) {
                if !needed.contains(&operand) {
                    needed.push(operand);
                }
            }
            proven += 1;
        }
        proven == needed.len()
    }

    fn is_normal(&self, constant: Value) -> bool {
        let is_single = self.ty(constant).kind() == Kind::Float;
        self.float_constant(constant).is_some_and(|x| if is_single { (x as f32).is_normal() } else { x.is_normal() })
    }

    /// The value of type `narrow` that extends to `wide`.
    fn before_extension(&mut self, wide: Value, narrow: Type) -> Option<Value> {
        if let Some(x) = self.relaxed_unary(wide, Op::FpExt) {
            return (self.ty(x) == narrow).then_some(x);
        }
        let rounded = fold::fold(self.func, Op::FpTrunc, narrow, &[wide])?;
        (fold::fold(self.func, Op::FpExt, self.ty(wide), &[rounded])? == wide).then_some(rounded)
    }

    /// One basic operation on singles, done in doubles and rounded again, gives what it gives in singles.
    fn narrow_float(&mut self, e: Expr) -> Option<Value> {
        let inner = self.expr(e.a);
        if inner.op == Op::FpExt {
            return self.before_extension(e.a, e.ty);
        }
        let is_basic = matches!(
            inner.op,
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Sqrt | Op::FAbs | Op::FNeg | Op::Round(_)
        );
        if !is_basic
            || (inner.ty.kind(), e.ty.kind()) != (Kind::Double, Kind::Float)
            || inner.flags.contains(Flags::STRICT)
        {
            return None;
        }
        let operands = [self.before_extension(inner.a, e.ty)?, self.before_extension(inner.b, e.ty)?];
        Some(self.make(inner.op, e.ty, &operands[..self.func[e.a].args.len()], inner.flags - Flags::NINF))
    }

    /// `a < b ? a : b` is a minimum only if NaNs cannot occur and the sign of zero does not matter.
    pub(super) fn float_extreme(&mut self, select: Expr, test: Expr, predicate: FloatPredicate) -> Option<Value> {
        use std::cmp::Ordering::{Greater, Less};
        let is_less = predicate.accepts(Some(Less));
        let ignores_zeros = select.flags.contains(Flags::NSZ)
            || self.func.signature.attrs.string("no-signed-zeros-fp-math") == Some("true");
        let is_extreme =
            is_less != predicate.accepts(Some(Greater)) && test.either_way().contains(&(select.b, select.c));
        (is_extreme && ignores_zeros && self.may_keep_denormals(test.flags) && test.flags.contains(Flags::NNAN)).then(
            || {
                let op =
                    if is_less == (select.b == test.a) { Op::FMin(NanRule::Number) } else { Op::FMax(NanRule::Number) };
                self.make_flagged(op, select.b, select.c, test.flags | Flags::NSZ)
            },
        )
    }
}
