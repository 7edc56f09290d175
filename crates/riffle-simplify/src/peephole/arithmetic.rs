//! Rules for sums, products, quotients, and minima and maxima.

use riffle_ir::Op::{self, *};
use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::rules::{ONES, exact_flags};
use riffle_ir::{Flags, Type, Value, rules};

use super::{Expr, NO_WRAP, Peephole};

impl Peephole<'_> {
    /// Any integer as a value plus a constant, with the flags of that sum.
    pub(super) fn as_offset(&self, value: Value) -> (Value, u128, Flags) {
        let e = self.expr(value);
        match (e.op, self.bits(e.b)) {
            (Add, Some(offset)) => (e.a, offset, e.flags & NO_WRAP),
            (Or, Some(offset)) if e.flags.contains(Flags::DISJOINT) => (e.a, offset, NO_WRAP),
            _ => (value, 0, NO_WRAP),
        }
    }

    /// Any integer as a value times a constant, with the flags of that product.
    fn as_multiple(&self, value: Value) -> (Value, u128, Flags) {
        let e = self.expr(value);
        match (e.op, self.bits(e.b)) {
            (Mul, Some(factor)) => (e.a, factor, e.flags & NO_WRAP),
            (Shl, Some(count)) if count < e.ty.top_bit() => (e.a, 1 << count, e.flags & NO_WRAP),
            _ => (value, 1, NO_WRAP),
        }
    }

    pub(super) fn add(&mut self, e: Expr) -> Option<Value> {
        if self.is_constant(e.b) {
            return None;
        }
        rules! { self, e;
            Add(x, negated @ Sub(0, y)) => Sub(x, y; e.flags & self.flags(negated) & Flags::NSW);
            Add(x, Sub(y, =x)) => y;
            Add(y, once Select(c, Sub(x, =y), 0)) => Select(c, x, y);
            Add(y, bound @ once (Min(Signed) | Max(Signed))(difference @ Sub(x, =y), 0)) if self.has(difference, Flags::NSW)
                => {self.op(bound)}(x, y);
        }
        .or_else(|| self.join_multiples(e))
        .or_else(|| self.join_shifts(e))
    }

    /// `x * c + x * d` and `x * c - x * d` are one product.
    fn join_multiples(&mut self, e: Expr) -> Option<Value> {
        let ((x, left, left_flags), (y, right, right_flags)) = (self.as_multiple(e.a), self.as_multiple(e.b));
        if x != y || ![e.a, e.b].iter().all(|&term| term == x || self.has_one_use(term)) {
            return None;
        }
        let flags = e.flags & left_flags & right_flags & exact_flags(e.op, e.ty, left, right);
        Some(match e.op {
            Add => self.make_with(Mul, x, left.wrapping_add(right), flags),
            _ => self.make_with(Mul, x, left.wrapping_sub(right), flags & Flags::NSW),
        })
    }

    pub(super) fn sub(&mut self, e: Expr) -> Option<Value> {
        let ((left_base, left, _), (right_base, right, _)) = (self.as_offset(e.a), self.as_offset(e.b));
        let both_signed = e.flags & self.flags(e.b) & Flags::NSW;
        rules! { self, e;
            Sub(_, _) if left_base == right_base => {left.wrapping_sub(right)};
            Sub(Add(x, y), =x) => y;
            Sub(x, Add(=x, y)) => Sub(0, y);
            Sub(-1, x) => Xor(x, ONES);
            Sub(x, Sub(=x, y)) => y;
            Sub(x, Sub(0, y)) => Add(x, y; both_signed);
            Sub(0, once Sub(x, y)) => Sub(y, x; both_signed);
            Sub(0, Ext[Unsigned](bool c)) => Ext[Signed](c);
            Sub(0, Shr[Unsigned](x, #top)) if top == e.ty.top_bit() => Shr[Signed](x, top);
            Sub(x, And(=x, const mask)) => And(x, Xor(mask, ONES));
            Sub(x, Rem[Unsigned](=x, y)) => Mul(Div[Unsigned](x, y), y; Flags::NUW);
            Sub(Add(shared, x), Add(=shared, y)) => Sub(x, y; e.flags & self.flags(e.a) & self.flags(e.b));
            Sub(PtrToInt(p), PtrToInt(q)) if e.ty == Type::I64, let Some(([x, y], _)) = self.common_offsets(p, q) => Sub(x, y);
            Sub(x, once Select(c, Sub(=x, y), 0)) => Select(c, y, x);
            Sub(x, once Min[Signed](difference @ Sub(=x, y), 0)) if self.has(difference, Flags::NSW) => Max[Signed](x, y);
            Sub(x, once Max[Signed](difference @ Sub(=x, y), 0)) if self.has(difference, Flags::NSW) => Min[Signed](x, y);
            Sub(once Max[Unsigned](x, y), =y) => SubSat[Unsigned](x, y);
            Sub(x, once Min[Unsigned](=x, y)) => SubSat[Unsigned](x, y);
        }
        .or_else(|| self.join_multiples(e))
    }

    pub(super) fn mul(&mut self, e: Expr) -> Option<Value> {
        let Some(factor) = self.bits(e.b) else {
            return rules! { self, e; Mul(x, once Ext[Unsigned](bool c)) => Select(c, x, 0); };
        };
        let (x, inner, flags) = self.as_multiple(e.a);
        rules! { self, e;
            Mul(_, 0) => 0;
            Mul(once Shl(=x, _), _) => Mul(x, {inner.wrapping_mul(factor)}; e.flags & flags & exact_flags(Mul, e.ty, inner, factor));
            Mul(x, -1) => Sub(0, x; e.flags & Flags::NSW);
            Mul(x, #c) if c.is_power_of_two() => Shl(x, {u128::from(c.ilog2())}; e.flags - Flags::NSW.only_if(c == e.ty.sign_bit()));
        }
    }

    pub(super) fn div(&mut self, e: Expr, sign: Sign) -> Option<Value> {
        let ((base, factor, flags), exact) = (self.as_multiple(e.a), Flags::no_wrap(sign));
        let is_positive = |constant: u128| constant != 0 && constant < e.ty.sign_bit();
        let rounds_down = sign == Unsigned || e.flags.contains(Flags::EXACT);
        rules! { self, e;
            Div[_](product @ Mul(x, y), =y) if self.has(product, exact) => x;
            Div[Unsigned](x, Shl(1, n)) => Shr[Unsigned](x, n; e.flags);
            Div[_](_, #d) if is_positive(d) && is_positive(factor) && flags.contains(exact) && factor % d == 0
                => Mul(base, {factor / d}; exact);
            Div[_](x, #d) if is_positive(d) && d.is_power_of_two() && rounds_down => Shr[sign](x, {u128::from(d.ilog2())}; e.flags);
        }
    }

    pub(super) fn rem(&mut self, e: Expr, sign: Sign) -> Option<Value> {
        rules! { self, e;
            Rem[_](_, 1) => 0;
            Rem[Unsigned](x, #d) if d.is_power_of_two() => And(x, {d - 1});
            Rem[Unsigned](x, power @ Shl(#d, _)) if d.is_power_of_two() => And(x, Add(power, ONES));
            Rem[Unsigned](x, y) if self.is_below(sign, x, y, true, 1) => x;
        }
    }

    /// A division or remainder without its sign, or in 32 bits rather than 64.
    pub(super) fn cheaper_division(&mut self, e: Expr, sign: Sign, unsigned: Op) -> Option<Value> {
        if sign == Signed {
            let is_unsigned = self.is_non_negative(e.a) && self.is_non_negative(e.b);
            return is_unsigned.then(|| self.make_flagged(unsigned, e.a, e.b, e.flags));
        }
        let is_narrow = e.ty == Type::I64 && self.fits(e.a, 32, sign) && self.fits(e.b, 32, sign);
        (is_narrow && !self.bits(e.b).is_some_and(u128::is_power_of_two) && self.as_multiple(e.a).1 == 1).then(|| {
            let [a, b] = [e.a, e.b].map(|operand| self.resize(operand, Type::I32, sign));
            let narrow = self.make_flagged(unsigned, a, b, e.flags);
            self.resize(narrow, e.ty, sign)
        })
    }

    pub(super) fn min_max(&mut self, e: Expr, sign: Sign) -> Option<Value> {
        let (extremum, identity): (fn(Sign) -> Op, _) =
            if e.op == Min(sign) { (Min, e.ty.extremes(sign).1) } else { (Max, e.ty.extremes(sign).0) };
        rules! { self, e;
            _(low, high) if self.is_below(sign, low, high, false, 1) => {if e.op == Min(sign) { low } else { high }};
            _(x, #c) if c == identity => x;
            Max[Signed](x, Sub(0, =x)) => Abs(x);
            // Numbers that are extended with zeros are never negative, so their order is the unsigned one.
            _(once Ext[by](x), once {Ext(by)}(y)) if self.ty(x) == self.ty(y)
                => Ext[by](extremum[if by == Unsigned { by } else { sign }](x, y));
        }
    }

    /// `Abs` and the saturating sums, where nothing can saturate.
    pub(super) fn saturating(&mut self, e: Expr) -> Option<Value> {
        rules! { self, e;
            Abs(x) if self.is_non_negative(x) => x;
            AddSat[sign](x, y) if self.cannot_overflow(Add, sign, x, y) => Add(x, y; Flags::no_wrap(sign));
            SubSat[sign](x, y) if self.cannot_overflow(Sub, sign, x, y) => Sub(x, y; Flags::no_wrap(sign));
        }
    }

    pub(super) fn cannot_overflow(&self, op: Op, sign: Sign, a: Value, b: Value) -> bool {
        self.range(a).zip(self.range(b)).is_some_and(|(a, b)| a.never_overflows(op, sign, &b))
            || (op, sign) == (Sub, Unsigned) && self.is_below(sign, b, a, false, 2)
    }
}
