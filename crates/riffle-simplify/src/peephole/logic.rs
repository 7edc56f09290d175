//! Rules for `and`, `or` and `xor`, on bits and on conditions.

use riffle_ir::IntPredicate::{Eq, Ge, Gt, Le, Lt, Ne};
use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Flags, IntPredicate, Op, Type, Value};

use super::compare::{ORDERS, predicate_with};
use super::{Expr, Peephole, SEXT, ZEXT, extremes};

/// The values from `first` up to `first + span`, wrapping. It is never empty.
#[derive(Clone, Copy)]
struct Interval {
    first: u128,
    span: u128,
}

impl Interval {
    fn complement(self, ty: Type) -> Option<Interval> {
        let first = self.first.wrapping_add(self.span).wrapping_add(1) & ty.lane_mask();
        Some(Interval { first, span: (ty.lane_mask() - self.span).checked_sub(1)? })
    }

    /// Both as one, if `other` starts inside this interval or just after it.
    fn extended_by(self, other: Interval, ty: Type) -> Option<Interval> {
        let start = other.first.wrapping_sub(self.first) & ty.lane_mask();
        let span = start.saturating_add(other.span).clamp(self.span, ty.lane_mask());
        (start <= self.span.saturating_add(1)).then_some(Interval { span, ..self })
    }
}

impl Peephole<'_> {
    pub(super) fn and(&mut self, e: Expr) -> Option<Value> {
        for (x, y) in e.either_way() {
            if x == y || self.possible_bits(x) & !self.certain_bits(y) == 0 || self.beside(y, Op::Or, x).is_some() {
                return Some(x);
            }
            if self.inverted(y) == Some(x) || self.bits(y) == Some(0) {
                return Some(self.int(e.ty, 0));
            }
            if let Some(condition) = self.unary(y, SEXT).filter(|&condition| self.ty(condition).lane_bits() == 1) {
                let zero = self.int(e.ty, 0);
                return Some(self.make_select(condition, x, zero));
            }
        }
        if let Some(low_bits) = self.bits(e.b).and_then(|mask| self.bits_below_alignment(e.a, mask)) {
            return Some(self.int(e.ty, low_bits));
        }
        if let Some(mask) = self.bits(e.b)
            && let Some(simpler) = self.for_bits(e.a, mask)
        {
            return Some(self.make_binary(Op::And, simpler, e.b));
        }
        self.bitwise(e)
    }

    pub(super) fn or(&mut self, e: Expr) -> Option<Value> {
        for (x, y) in e.either_way() {
            if x == y || self.possible_bits(y) & !self.certain_bits(x) == 0 || self.beside(y, Op::And, x).is_some() {
                return Some(x);
            }
            if self.inverted(y) == Some(x) {
                return Some(self.int(e.ty, u128::MAX));
            }
            if let Some([condition, then, zero]) = self.func.matches(x, Op::Select)
                && let Some([same, other_zero, otherwise]) = self.func.matches(y, Op::Select)
                && (same, other_zero, self.bits(zero)) == (condition, zero, Some(0))
            {
                return Some(self.make_select(condition, then, otherwise));
            }
        }
        if let Some(ones) = self.bits(e.b)
            && let Some(simpler) = self.for_bits(e.a, !ones & e.ty.lane_mask())
        {
            return Some(self.make_binary(Op::Or, simpler, e.b));
        }
        self.bitwise(e)
            .or_else(|| self.gather_bytes(e))
            .or_else(|| self.reverse_bits(e))
            .or_else(|| self.join_shifts(e))
    }

    pub(super) fn xor(&mut self, e: Expr) -> Option<Value> {
        if e.a == e.b {
            return Some(self.int(e.ty, 0));
        }
        if self.bits(e.b) == Some(0) {
            return Some(e.a);
        }
        if let Some(rest) = e.either_way().into_iter().find_map(|(x, y)| self.beside(x, Op::Xor, y)) {
            return Some(rest);
        }
        let inner = self.expr(e.a);
        match inner.op {
            Op::ICmp(predicate) if self.is_all_ones(e.b) && self.has_one_use(e.a) && !e.ty.is_vector() => {
                Some(self.make_binary(Op::ICmp(predicate.inverse()), inner.a, inner.b))
            }
            Op::FCmp(predicate)
                if self.is_all_ones(e.b) && self.has_one_use(e.a) && !inner.flags.contains(Flags::STRICT) =>
            {
                Some(self.make_flagged(Op::FCmp(predicate.inverse()), inner.a, inner.b, inner.flags))
            }
            Op::Ext(Signed) if self.is_all_ones(e.b) && self.ty(inner.a).lane_bits() == 1 => {
                let opposite = self.make_not(inner.a);
                Some(self.make_unary(SEXT, e.ty, opposite))
            }
            _ => self.bitwise(e).or_else(|| self.join_shifts(e)),
        }
    }

    fn certain_bits(&self, value: Value) -> u128 {
        self.bits(value).or_else(|| self.range(value).map(|range| range.ones().into())).unwrap_or(0)
    }

    /// A simpler value that agrees with `value` in the `demanded` bits.
    pub(super) fn for_bits(&self, value: Value, demanded: u128) -> Option<Value> {
        let e = self.expr(value);
        let up_to_highest = u128::MAX.unbounded_shr(demanded.leading_zeros());
        let is_ignored = |y| match e.op {
            Op::And => demanded & !self.certain_bits(y) == 0,
            Op::Or | Op::Xor => demanded & self.possible_bits(y) == 0,
            Op::Add => up_to_highest & self.possible_bits(y) == 0,
            _ => false,
        };
        e.either_way().into_iter().find(|&(_, y)| is_ignored(y)).map(|(x, _)| x)
    }

    /// The rules that the three operations share.
    fn bitwise(&mut self, e: Expr) -> Option<Value> {
        let (left, right) = (self.expr(e.a), self.expr(e.b));
        if left.op == e.op && self.is_constant(left.b) && self.is_constant(e.b) {
            let constant = self.make_binary(e.op, left.b, e.b);
            return Some(self.make_binary(e.op, left.a, constant));
        }
        if let Some(condition) = self.unary(e.a, ZEXT).filter(|&condition| self.ty(condition).lane_bits() == 1)
            && self.bits(e.b) == Some(1)
        {
            let narrow = self.make_with(e.op, condition, 1, Flags::empty());
            return Some(self.make_unary(ZEXT, e.ty, narrow));
        }
        if e.op != Op::Xor {
            if let Some((whole, _)) = e.either_way().into_iter().find(|&(x, y)| self.beside(x, e.op, y).is_some()) {
                return Some(whole);
            }
            if let Some(joined) = self.join_compares(e.op, e.a, e.b) {
                return Some(joined);
            }
        }
        if left.op != right.op || !self.has_one_use(e.a) || !self.has_one_use(e.b) {
            return None;
        }
        match left.op {
            Op::Ext(_) if self.ty(left.a) == self.ty(right.a) => {
                let narrow = self.make_binary(e.op, left.a, right.a);
                Some(self.make_unary(left.op, e.ty, narrow))
            }
            Op::Xor if e.op != Op::Xor && self.is_all_ones(left.b) && self.is_all_ones(right.b) => {
                let dual = self.make_binary(if e.op == Op::And { Op::Or } else { Op::And }, left.a, right.a);
                Some(self.make_not(dual))
            }
            // Two signs differ if their exclusive or has one.
            Op::ICmp(Lt(Signed))
                if e.op == Op::Xor && left.b == right.b && self.bits(left.b) == Some(0) && self.ty(left.b).is_int() =>
            {
                let joined = self.make_binary(Op::Xor, left.a, right.a);
                Some(self.make_binary(left.op, joined, left.b))
            }
            Op::And if e.op != Op::And => left.either_way().into_iter().find_map(|(shared, x)| {
                let y = self.beside(e.b, Op::And, shared)?;
                let joined = self.make_binary(e.op, x, y);
                Some(self.make_binary(Op::And, shared, joined))
            }),
            _ => None,
        }
    }

    /// `And` or `Or` of two comparisons of the same values, as one. It is poison only if the first is.
    pub(super) fn join_compares(&mut self, op: Op, first: Value, second: Value) -> Option<Value> {
        let (left, right) = (self.expr(first), self.expr(second));
        let (Op::ICmp(p), Op::ICmp(q)) = (left.op, right.op) else { return None };
        if left.a == right.a
            && p == q
            && let Some(joined) = self.join_bounds(op, p, left, right.b)
        {
            return Some(joined);
        }
        if !self.is_constant(left.b) {
            let q = if (left.a, left.b) == (right.b, right.a) { q.swapped() } else { q };
            let sign = p.sign().or(q.sign()).unwrap_or(Unsigned);
            if !right.either_way().contains(&(left.a, left.b)) || q.with_sign(sign) != q {
                return None;
            }
            let joined = |order| {
                if op == Op::And { p.accepts(order) && q.accepts(order) } else { p.accepts(order) || q.accepts(order) }
            };
            let outcomes = ORDERS.map(joined);
            return Some(match predicate_with(outcomes, sign) {
                Some(predicate) => self.make_binary(Op::ICmp(predicate), left.a, left.b),
                None => self.int(left.ty, outcomes[0].into()),
            });
        }
        // An intersection is the complement of the union of the complements.
        let ty = self.ty(left.a);
        let oriented = |interval: Interval| if op == Op::And { interval.complement(ty) } else { Some(interval) };
        let ((x, a), (y, b)) = (self.as_interval(left)?, self.as_interval(right)?);
        if x != y {
            return None;
        }
        let (a, b) = (oriented(a)?, oriented(b)?);
        let union = a.extended_by(b, ty).or_else(|| b.extended_by(a, ty))?;
        let Some(interval) = oriented(union) else { return Some(self.int(left.ty, 0)) };
        Some(self.make_interval_test(x, interval))
    }

    /// A counter that is tested against two bounds from outside its loop is tested against the one that decides.
    fn join_bounds(&mut self, op: Op, predicate: IntPredicate, test: Expr, other: Value) -> Option<Value> {
        let header = self.func.block_of(test.a).filter(|_| self.op(test.a) == Op::Phi && self.ty(test.a).is_int())?;
        let sign =
            predicate.sign().filter(|_| self.is_made_above(test.b, header) && self.is_made_above(other, header))?;
        let takes_least = matches!(predicate, Lt(_) | Le(_)) == (op == Op::And);
        let other = self.make_unary(Op::Freeze, self.ty(other), other);
        let bound = self.make_binary(if takes_least { Op::Min(sign) } else { Op::Max(sign) }, test.b, other);
        Some(self.make_binary(test.op, test.a, bound))
    }

    /// A comparison with a constant, as the interval in which it holds.
    fn as_interval(&self, compare: Expr) -> Option<(Value, Interval)> {
        let (Op::ICmp(predicate), constant, ty) = (compare.op, self.bits(compare.b)?, self.ty(compare.a)) else {
            return None;
        };
        if !ty.is_int() || ty.lane_bits() > 128 {
            return None;
        }
        let (least, most) = extremes(ty, predicate.sign().unwrap_or(Unsigned));
        let (first, last) = match predicate {
            Eq => (constant, constant),
            Ne => (constant.wrapping_add(1), constant.wrapping_sub(1)),
            Lt(_) if constant != least => (least, constant.wrapping_sub(1)),
            Gt(_) if constant != most => (constant.wrapping_add(1), most),
            _ => return None,
        };
        let (x, offset) = self.with_constant(compare.a, Op::Add).unwrap_or((compare.a, 0));
        let mask = ty.lane_mask();
        Some((x, Interval { first: first.wrapping_sub(offset) & mask, span: last.wrapping_sub(first) & mask }))
    }

    fn make_interval_test(&mut self, x: Value, interval: Interval) -> Value {
        let (ty, Interval { first, span }) = (self.ty(x), interval);
        let last = first.wrapping_add(span) & ty.lane_mask();
        for sign in [Unsigned, Signed] {
            match extremes(ty, sign) {
                (least, _) if first == least => return self.make_compare(Le(sign), x, last),
                (_, most) if last == most => return self.make_compare(Ge(sign), x, first),
                _ => {}
            }
        }
        let (predicate, Interval { first, span }) = match interval.complement(ty) {
            Some(outside) if outside.span < span => (Gt(Unsigned), outside),
            _ => (Le(Unsigned), interval),
        };
        let distance = self.make_with(Op::Add, x, first.wrapping_neg(), Flags::empty());
        self.make_compare(predicate, distance, span)
    }
}
