//! Rules for floats. Those without a flag give the same bits for every operand, NaN payloads apart.
//! Where denormals may be flushed, even `x * 1.0` does something, so no rule takes away the last arithmetic on a value.

use riffle_ir::MathFn::Pow;
use riffle_ir::Op::{self, *};
use riffle_ir::{Flags, Kind, Sign, Type, Value, find, fold, rules};

use super::{Expr, Peephole, Rewriter};

/// How many values the proof that a float is not negative may look at.
const MAX_SIGN_STEPS: usize = 48;

impl Peephole<'_> {
    pub(super) fn float(&mut self, e: Expr) -> Option<Value> {
        let (op, flags) = (e.op, e.flags);
        let is_exact = |this: &Self| fold::denormals::may_be_kept(&this.func.signature.attrs, flags);
        let is_neutral = |this: &Self, zero: Value| flags.contains(Flags::NSZ) || this.bits(zero) != Some(0);
        rules! { self, e;
            FAdd(x, zero @ float 0.0) if is_neutral(self, zero) && is_exact(self) => x;
            FSub(x, c) if self.func.float(c).is_some() => FAdd(x, FNeg(c; flags); flags);
            FSub(zero @ float 0.0, x) if is_neutral(self, zero) && is_exact(self) => FNeg(x; flags);
            FSub(x, FNeg(y)) => FAdd(x, y; flags);
            FAdd(x, FNeg(y)) if self.func.float(x).is_none() => FSub(x, y; flags);
            (FMul | FDiv | Math(Pow))(x, float 1.0) if is_exact(self) => x;
            (FMul | FDiv)(x, float -1.0) if is_exact(self) => FNeg(x; flags);
            FMul(_, zero @ float 0.0) if flags.contains(Flags::NNAN | Flags::NSZ) => zero;
            (FAdd | FMul)(inner @ {op}(x, const c), const d) if (flags & self.flags(inner)).contains(Flags::REASSOC | Flags::NSZ),
                let Some(joined) = self.fold_to_normal(op, c, d) => op(x, joined; flags & self.flags(inner));
            FDiv(x, divisor), let Some(reciprocal) = self.reciprocal(divisor, flags) => FMul(x, reciprocal; flags);
            FNeg(product @ once FMul(x, y)) => FMul(x, FNeg(y); self.flags(product));
            FNeg(FNeg(x)) => x;
            FAbs((FNeg | FAbs)(x)) => FAbs(x; flags);
            (Fma | FMulAdd)(x, float 1.0, y) => FAdd(x, y; flags);
            (Fma | FMulAdd)(x, float -1.0, y) => FSub(y, x; flags);
            (Fma | FMulAdd)(x, y, zero @ float 0.0) if is_neutral(self, zero) => FMul(x, y; flags);
            Math[Pow](x, float 2.0) => FMul(x, x; flags);
            FCmp[_](FpExt(x), wide) if is_exact(self), let Some(y) = self.before_extension(wide, self.ty(x)) => op(x, y; flags);
            FpTrunc(FpExt(x)) if self.ty(x) == e.ty && is_exact(self) => x;
            FpTrunc(wide @ (FAdd | FSub | FMul | FDiv | Sqrt | FAbs | FNeg | Round(_))()) if is_exact(self),
                let Some(narrow) = self.in_singles(wide, e.ty) => narrow;
        }
    }

    /// What a constant divisor may be replaced by as a factor. That of a power of two is exact.
    fn reciprocal(&mut self, divisor: Value, flags: Flags) -> Option<Value> {
        let (ty, is_power_of_two) = (self.ty(divisor), self.func.float(divisor)?.to_bits() << 12 == 0);
        let one = self.func.int(ty.with_int(32), 1);
        let one = self.make_unary(IntToFp(Sign::Signed), ty, one);
        if is_power_of_two || flags.contains(Flags::ARCP) { self.fold_to_normal(FDiv, one, divisor) } else { None }
    }

    /// Whether `value` is a zero, positive or a NaN, as a sum of squares is. A phi is so if all that enters it is.
    pub(super) fn is_never_below_zero(&self, value: Value) -> bool {
        let (mut needed, mut proven) = (vec![value], 0);
        while proven < needed.len().min(MAX_SIGN_STEPS) {
            let value = needed[proven];
            let (op, args) = (self.op(value), &self.func[value].args[..]);
            let is_square = || self.func.resolve(args[0]) == self.func.resolve(args[1]);
            let is_positive = |value: Value| self.func.float(value).is_some_and(|x| x > 0.0);
            let operands = match op {
                Const(_) if self.func.float(value).is_some_and(|x| x >= 0.0) => &[],
                FAbs | Sqrt | IntToFp(Sign::Unsigned) => &[],
                FMax(_) if self.func.float(args[1]).is_some_and(|x| x >= 0.0) => &[],
                FMul | Fma | FMulAdd if is_square() => &args[2..],
                FDiv if is_positive(args[1]) => &args[..1],
                FAdd | FMul | Fma | FMulAdd | FpExt | FpTrunc | Phi => args,
                Select => &args[1..],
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

    /// `op` of two constants, unless that is zero, denormal, infinite or a NaN.
    fn fold_to_normal(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let result = fold::fold(self.func, op, self.ty(a), &[a, b])?;
        let (x, is_single) = (self.func.float(result)?, self.ty(a).kind() == Kind::Float);
        if is_single { (x as f32).is_normal() } else { x.is_normal() }.then_some(result)
    }

    /// The value of type `narrow` that extends to `wide`.
    fn before_extension(&mut self, wide: Value, narrow: Type) -> Option<Value> {
        if let Some(x) = find!(self.func, wide, FpExt(x) => x) {
            return (self.ty(x) == narrow).then_some(x);
        }
        let rounded = fold::fold(self.func, FpTrunc, narrow, &[wide])?;
        (fold::fold(self.func, FpExt, self.ty(wide), &[rounded])? == wide).then_some(rounded)
    }

    /// One basic operation on singles, done in doubles and rounded again, gives what it gives in singles.
    fn in_singles(&mut self, wide: Value, ty: Type) -> Option<Value> {
        let e = self.expr(wide);
        if (e.ty.kind(), ty.kind()) != (Kind::Double, Kind::Float) {
            return None;
        }
        let operands = [self.before_extension(e.a, ty)?, self.before_extension(e.b, ty)?];
        Some(self.make(e.op, ty, &operands[..self.func[wide].args.len()], e.flags - Flags::NINF))
    }
}
