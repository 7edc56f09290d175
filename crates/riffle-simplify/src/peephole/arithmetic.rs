//! Rules for sums, products, quotients, and minima and maxima.

use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Flags, Op, Sign, Type, Value};

use super::{ASHR, Expr, LSHR, NO_WRAP, Peephole, SEXT, extremes, no_wrap, sign_bit};

/// The flags under which `Add` or `Mul` of two constants is exact.
fn exact_flags(op: Op, ty: Type, a: u128, b: u128) -> Flags {
    let (unsigned, signed) = match op {
        Op::Add => (a.checked_add(b), ty.signed(a).checked_add(ty.signed(b))),
        _ => (a.checked_mul(b), ty.signed(a).checked_mul(ty.signed(b))),
    };
    let mut flags = Flags::empty();
    flags.set(Flags::NUW, unsigned.is_some_and(|exact| exact <= ty.lane_mask()));
    flags.set(Flags::NSW, signed.is_some_and(|exact| ty.signed(exact as u128) == exact));
    flags
}

impl Peephole<'_> {
    /// Any integer as a value plus a constant, with the flags of that sum.
    pub(super) fn as_offset(&self, value: Value) -> (Value, u128, Flags) {
        let e = self.expr(value);
        match (e.op, self.bits(e.b)) {
            (Op::Add, Some(offset)) => (e.a, offset, e.flags & NO_WRAP),
            (Op::Or, Some(offset)) if e.flags.contains(Flags::DISJOINT) => (e.a, offset, NO_WRAP),
            _ => (value, 0, NO_WRAP),
        }
    }

    /// Any integer as a value times a constant, with the flags of that product.
    pub(super) fn as_multiple(&self, value: Value) -> (Value, u128, Flags) {
        let e = self.expr(value);
        match (e.op, self.bits(e.b)) {
            (Op::Mul, Some(factor)) => (e.a, factor, e.flags & NO_WRAP),
            (Op::Shl, Some(count)) if count < u128::from(e.ty.lane_bits() - 1) => (e.a, 1 << count, e.flags & NO_WRAP),
            _ => (value, 1, NO_WRAP),
        }
    }

    pub(super) fn add(&mut self, e: Expr) -> Option<Value> {
        if e.ty.lane_bits() == 1 {
            return Some(self.make_binary(Op::Xor, e.a, e.b));
        }
        if let Some(constant) = self.bits(e.b) {
            return self.add_constant(e, constant);
        }
        for (x, y) in e.either_way() {
            if let Some(subtrahend) = self.negated(y) {
                return Some(self.make_flagged(Op::Sub, x, subtrahend, e.flags & self.flags(y) & Flags::NSW));
            }
            if let Some((minuend, _)) = self.binary(y, Op::Sub).filter(|&(_, subtrahend)| subtrahend == x) {
                return Some(minuend);
            }
        }
        self.join_multiples(e).or_else(|| self.join_shifts(e))
    }

    fn add_constant(&mut self, e: Expr, constant: u128) -> Option<Value> {
        if constant == 0 {
            return Some(e.a);
        }
        let (x, offset, flags) = self.as_offset(e.a);
        if x != e.a {
            let flags = flags & e.flags & exact_flags(Op::Add, e.ty, offset, constant);
            return Some(self.make_with(Op::Add, x, offset.wrapping_add(constant), flags));
        }
        let (minuend, x, flags) = match self.inverted(e.a) {
            Some(x) => (e.ty.lane_mask(), x, Flags::NSW),
            None => {
                self.binary(e.a, Op::Sub).and_then(|(minuend, x)| Some((self.bits(minuend)?, x, self.flags(e.a))))?
            }
        };
        let flags = flags & e.flags & exact_flags(Op::Add, e.ty, minuend, constant) & Flags::NSW;
        let minuend = self.int(e.ty, minuend.wrapping_add(constant));
        Some(self.make_flagged(Op::Sub, minuend, x, flags))
    }

    /// `x * c + x * d` and `x * c - x * d` are one product.
    fn join_multiples(&mut self, e: Expr) -> Option<Value> {
        let ((x, left, left_flags), (y, right, right_flags)) = (self.as_multiple(e.a), self.as_multiple(e.b));
        if x != y || ![e.a, e.b].iter().all(|&term| term == x || self.has_one_use(term)) {
            return None;
        }
        let mut flags = e.flags & left_flags & right_flags;
        let right = if e.op == Op::Sub { right.wrapping_neg() & e.ty.lane_mask() } else { right };
        if e.op == Op::Sub {
            flags &= if right == sign_bit(e.ty) { Flags::empty() } else { Flags::NSW };
        }
        Some(self.make_with(Op::Mul, x, left.wrapping_add(right), flags & exact_flags(Op::Add, e.ty, left, right)))
    }

    pub(super) fn sub(&mut self, e: Expr) -> Option<Value> {
        if e.ty.lane_bits() == 1 {
            return Some(self.make_binary(Op::Xor, e.a, e.b));
        }
        if let Some(constant) = self.bits(e.b) {
            let flags = if constant == sign_bit(e.ty) { Flags::empty() } else { e.flags & Flags::NSW };
            return Some(self.make_with(Op::Add, e.a, constant.wrapping_neg(), flags));
        }
        let ((x, left, _), (y, right, right_flags)) = (self.as_offset(e.a), self.as_offset(e.b));
        if x == y {
            return Some(self.int(e.ty, left.wrapping_sub(right)));
        }
        if let Some(rest) = self.beside(e.a, Op::Add, e.b) {
            return Some(rest);
        }
        if let Some(rest) = self.beside(e.b, Op::Add, e.a) {
            return Some(self.make_negation(rest));
        }
        if let Some(minuend) = self.bits(e.a) {
            if minuend == e.ty.lane_mask() {
                return Some(self.make_not(e.b));
            }
            if y != e.b && right != sign_bit(e.ty) {
                let negated = right.wrapping_neg() & e.ty.lane_mask();
                let flags = e.flags & right_flags & exact_flags(Op::Add, e.ty, minuend, negated) & Flags::NSW;
                let minuend = self.int(e.ty, minuend.wrapping_add(negated));
                return Some(self.make_flagged(Op::Sub, minuend, y, flags));
            }
        }
        let (left, right) = (self.expr(e.a), self.expr(e.b));
        let both_signed = e.flags & right.flags & Flags::NSW;
        let is_negation = self.bits(e.a) == Some(0);
        match (left.op, right.op) {
            (_, Op::Sub) if right.a == e.a => Some(right.b),
            (_, Op::Sub) if self.bits(right.a) == Some(0) => {
                Some(self.make_flagged(Op::Add, e.a, right.b, both_signed))
            }
            (_, Op::Sub) if is_negation && self.has_one_use(e.b) => {
                Some(self.make_flagged(Op::Sub, right.b, right.a, both_signed))
            }
            (_, Op::Ext(Unsigned)) if is_negation && self.ty(right.a).lane_bits() == 1 => {
                Some(self.make_unary(SEXT, e.ty, right.a))
            }
            (_, Op::Shr(Unsigned)) if is_negation && self.bits(right.b) == Some((e.ty.lane_bits() - 1).into()) => {
                Some(self.make_binary(ASHR, right.a, right.b))
            }
            (_, Op::And) if right.a == e.a && self.is_constant(right.b) => {
                let rest = self.make_not(right.b);
                Some(self.make_binary(Op::And, e.a, rest))
            }
            (_, Op::Rem(Unsigned)) if right.a == e.a => {
                let quotient = self.make_binary(Op::Div(Unsigned), e.a, right.b);
                Some(self.make_flagged(Op::Mul, quotient, right.b, Flags::NUW))
            }
            (Op::Add, Op::Add) => left.either_way().into_iter().find_map(|(shared, x)| {
                let y = self.beside(e.b, Op::Add, shared)?;
                Some(self.make_flagged(Op::Sub, x, y, e.flags & left.flags & right.flags))
            }),
            (Op::PtrToInt, Op::PtrToInt) if e.ty == Type::I64 => self.pointer_difference(left.a, right.a),
            (Op::Max(Unsigned), _) if self.has_one_use(e.a) => {
                let x = self.beside(e.a, left.op, e.b)?;
                Some(self.make_binary(Op::SubSat(Unsigned), x, e.b))
            }
            (_, Op::Min(Unsigned)) if self.has_one_use(e.b) => {
                let y = self.beside(e.b, right.op, e.a)?;
                Some(self.make_binary(Op::SubSat(Unsigned), e.a, y))
            }
            _ => self.join_multiples(e),
        }
    }

    pub(super) fn mul(&mut self, e: Expr) -> Option<Value> {
        if e.ty.lane_bits() == 1 {
            return Some(self.make_binary(Op::And, e.a, e.b));
        }
        let factor = self.bits(e.b)?;
        let (x, inner, flags) = self.as_multiple(e.a);
        Some(match factor {
            0 => e.b,
            1 => e.a,
            _ if x != e.a && (self.has_one_use(e.a) || self.op(e.a) == Op::Mul) => {
                let flags = flags & e.flags & exact_flags(Op::Mul, e.ty, inner, factor);
                self.make_with(Op::Mul, x, inner.wrapping_mul(factor), flags)
            }
            _ if factor == e.ty.lane_mask() => {
                let zero = self.int(e.ty, 0);
                self.make_flagged(Op::Sub, zero, e.a, e.flags & Flags::NSW)
            }
            _ if factor.is_power_of_two() => {
                let flags = if factor == sign_bit(e.ty) { e.flags & Flags::NUW } else { e.flags };
                self.make_with(Op::Shl, e.a, factor.ilog2().into(), flags)
            }
            _ => return None,
        })
    }

    pub(super) fn div(&mut self, e: Expr, sign: Sign) -> Option<Value> {
        if let Some(simpler) = self.cheaper_division(e, sign, Op::Div(Unsigned)) {
            return Some(simpler);
        }
        if self.flags(e.a).contains(no_wrap(sign))
            && let Some(other) = self.beside(e.a, Op::Mul, e.b)
        {
            return Some(other);
        }
        if sign == Unsigned
            && let Some((_, count)) = self.binary(e.b, Op::Shl).filter(|&(one, _)| self.bits(one) == Some(1))
        {
            return Some(self.make_flagged(LSHR, e.a, count, e.flags));
        }
        let divisor = self.bits(e.b).filter(|&divisor| divisor != 0 && divisor < sign_bit(e.ty))?;
        let (x, factor, flags) = self.as_multiple(e.a);
        if flags.contains(no_wrap(sign)) && factor < sign_bit(e.ty) && factor % divisor == 0 {
            return Some(self.make_with(Op::Mul, x, factor / divisor, no_wrap(sign)));
        }
        let is_shift = divisor.is_power_of_two() && (sign == Unsigned || e.flags.contains(Flags::EXACT));
        is_shift.then(|| self.make_with(Op::Shr(sign), e.a, divisor.ilog2().into(), e.flags))
    }

    pub(super) fn rem(&mut self, e: Expr, sign: Sign) -> Option<Value> {
        if let Some(simpler) = self.cheaper_division(e, sign, Op::Rem(Unsigned)) {
            return Some(simpler);
        }
        if self.bits(e.b) == Some(1) {
            return Some(self.int(e.ty, 0));
        }
        if sign == Signed {
            return None;
        }
        let one = self.binary(e.b, Op::Shl).map_or(e.b, |(one, _)| one);
        if self.bits(one).is_some_and(u128::is_power_of_two) {
            let mask = self.make_with(Op::Add, e.b, u128::MAX, Flags::empty());
            return Some(self.make_binary(Op::And, e.a, mask));
        }
        self.is_below(Unsigned, e.a, e.b, true, 1).then_some(e.a)
    }

    /// A division or remainder without its sign, or in 32 bits rather than 64.
    fn cheaper_division(&mut self, e: Expr, sign: Sign, unsigned: Op) -> Option<Value> {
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
        let is_min = e.op == Op::Min(sign);
        for (low, high) in e.either_way() {
            if self.is_below(sign, low, high, false, 1) {
                return Some(if is_min { low } else { high });
            }
        }
        let (least, most) = extremes(e.ty, sign);
        if self.bits(e.b) == Some(if is_min { most } else { least }) {
            return Some(e.a);
        }
        let (left, right) = (self.expr(e.a), self.expr(e.b));
        if left.op == e.op && self.is_constant(left.b) && self.is_constant(e.b) {
            let bound = self.make_binary(e.op, left.b, e.b);
            return Some(self.make_binary(e.op, left.a, bound));
        }
        if e.op == Op::Max(Signed)
            && let Some((x, _)) = e.either_way().into_iter().find(|&(x, y)| self.negated(y) == Some(x))
        {
            return Some(self.make_unary(Op::Abs, e.ty, x));
        }
        let Op::Ext(extension) = left.op else { return None };
        let both_extended = right.op == left.op && self.ty(left.a) == self.ty(right.a);
        (both_extended && self.has_one_use(e.a) && self.has_one_use(e.b)).then(|| {
            let sign = if extension == Unsigned { Unsigned } else { sign };
            let narrow = self.make_binary(if is_min { Op::Min(sign) } else { Op::Max(sign) }, left.a, right.a);
            self.make_unary(left.op, e.ty, narrow)
        })
    }

    /// `Abs` and the saturating sums, where nothing can saturate.
    pub(super) fn saturating(&mut self, e: Expr) -> Option<Value> {
        let (op, sign) = match e.op {
            Op::AddSat(sign) => (Op::Add, sign),
            Op::SubSat(sign) => (Op::Sub, sign),
            _ => return self.is_non_negative(e.a).then_some(e.a),
        };
        self.cannot_overflow(op, sign, e.a, e.b).then(|| self.make_flagged(op, e.a, e.b, no_wrap(sign)))
    }

    pub(super) fn cannot_overflow(&self, op: Op, sign: Sign, a: Value, b: Value) -> bool {
        self.range(a).zip(self.range(b)).is_some_and(|(a, b)| a.never_overflows(op, sign, &b))
            || (op, sign) == (Op::Sub, Unsigned) && self.is_below(sign, b, a, false, 2)
    }
}
