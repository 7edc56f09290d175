//! Rules for `and`, `or` and `xor`, on bits and on conditions.

use riffle_ir::IntPredicate::{Eq, Ge, Gt, Le, Lt, Ne};
use riffle_ir::Op::{self, *};
use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::rules::ONES;
use riffle_ir::{Flags, IntPredicate, Type, Value, rules};

use super::compare::{ORDERS, predicate_with};
use super::{Expr, Peephole};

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
        rules! { self, e;
            And(x, y) if self.possible_bits(x) & !self.certain_bits(y) == 0 => x;
            And(x, Or(=x, _)) => x;
            And(x, Xor(=x, -1)) => 0;
            And(x, Ext[Signed](bool c)) => Select(c, x, 0);
            And(address, #mask), let Some(low_bits) = self.bits_below_alignment(address, mask) => low_bits;
            And(x, #mask), let Some(simpler) = self.for_bits(x, mask) => And(simpler, mask);
        }
        .or_else(|| self.bitwise(e))
        .or_else(|| self.join_compares(And, e.a, e.b))
    }

    pub(super) fn or(&mut self, e: Expr) -> Option<Value> {
        rules! { self, e;
            Or(x, y) if self.possible_bits(y) & !self.certain_bits(x) == 0 => x;
            Or(x, And(=x, _)) => x;
            Or(x, Xor(=x, -1)) => ONES;
            Or(x, Ext[Signed](bool c)) if !self.is_constant(x) => Select(c, ONES, x);
            Or(Select(c, x, 0), Select(=c, 0, y)) => Select(c, x, y);
            Or(x, #ones), let Some(simpler) = self.for_bits(x, !ones & e.ty.lane_mask()) => Or(simpler, ones);
        }
        .or_else(|| self.bitwise(e))
        .or_else(|| self.join_compares(Or, e.a, e.b))
        .or_else(|| self.gather_bytes(e))
        .or_else(|| self.reverse_bits(e))
        .or_else(|| self.join_shifts(e))
    }

    pub(super) fn xor(&mut self, e: Expr) -> Option<Value> {
        rules! { self, e;
            Xor(Xor(x, y), =x) => y;
            Xor(y, once Select(c, Xor(x, =y), 0)) => Select(c, x, y);
            Xor(once ICmp[p](a, b), -1) if !e.ty.is_vector() => ICmp[p.inverse()](a, b);
            Xor(test @ once FCmp[p](a, b), -1) => FCmp[p.inverse()](a, b; self.flags(test));
            Xor(Ext[Signed](bool c), -1) => Ext[Signed](Xor(c, ONES));
            // Two signs differ if their exclusive or has one.
            Xor(once ICmp[Lt(Signed)](a, zero @ 0), once ICmp[Lt(Signed)](b, =zero)) if self.ty(a).is_int()
                => ICmp[Lt(Signed)](Xor(a, b), zero);
        }
        .or_else(|| self.bitwise(e))
        .or_else(|| self.join_shifts(e))
    }

    fn certain_bits(&self, value: Value) -> u128 {
        self.bits(value).or_else(|| self.range(value).map(|range| range.ones().into())).unwrap_or(0)
    }

    /// A simpler value that agrees with `value` in the `demanded` bits.
    pub(super) fn for_bits(&self, value: Value, demanded: u128) -> Option<Value> {
        let e = self.expr(value);
        let up_to_highest = u128::MAX.unbounded_shr(demanded.leading_zeros());
        let is_ignored = |y| match e.op {
            And => demanded & !self.certain_bits(y) == 0,
            Or | Xor => demanded & self.possible_bits(y) == 0,
            Add => up_to_highest & self.possible_bits(y) == 0,
            _ => false,
        };
        if is_ignored(e.b) { Some(e.a) } else { is_ignored(e.a).then_some(e.b) }
    }

    /// The rules that the three operations share.
    fn bitwise(&mut self, e: Expr) -> Option<Value> {
        let op = e.op;
        rules! { self, e;
            _(Ext[Unsigned](bool c), 1) => Ext[Unsigned](op(c, 1));
            (And | Or)(whole @ {op}(x, _), =x) => whole;
            _(once Ext[by](x), once {Ext(by)}(y)) if self.ty(x) == self.ty(y) => Ext[by](op(x, y));
            And(once Xor(x, -1), once Xor(y, -1)) => Xor(Or(x, y), ONES);
            Or(once Xor(x, -1), once Xor(y, -1)) => Xor(And(x, y), ONES);
            (Or | Xor)(once And(shared, x), once And(=shared, y)) => And(shared, op(x, y));
        }
    }

    /// `And` or `Or` of two comparisons of the same values, as one. It is poison only if the first is.
    pub(super) fn join_compares(&mut self, op: Op, first: Value, second: Value) -> Option<Value> {
        let (left, right) = (self.expr(first), self.expr(second));
        let (ICmp(p), ICmp(q)) = (left.op, right.op) else { return None };
        if left.a == right.a
            && p == q
            && let Some(joined) = self.join_bounds(op, p, left, right.b)
        {
            return Some(joined);
        }
        if !self.is_constant(left.b) {
            let q = if (left.a, left.b) == (right.b, right.a) { q.swapped() } else { q };
            let sign = p.sign().or(q.sign()).unwrap_or(Unsigned);
            if ![(right.a, right.b), (right.b, right.a)].contains(&(left.a, left.b)) || q.with_sign(sign) != q {
                return None;
            }
            let joined = |order| {
                if op == And { p.accepts(order) && q.accepts(order) } else { p.accepts(order) || q.accepts(order) }
            };
            let outcomes = ORDERS.map(joined);
            return Some(match predicate_with(outcomes, sign) {
                Some(predicate) => self.make_binary(ICmp(predicate), left.a, left.b),
                None => self.int(left.ty, outcomes[0].into()),
            });
        }
        // An intersection is the complement of the union of the complements.
        let ty = self.ty(left.a);
        let oriented = |interval: Interval| if op == And { interval.complement(ty) } else { Some(interval) };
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
        let (header, sign) = (self.func.block_of(test.a)?, predicate.sign()?);
        let is_counter = self.op(test.a) == Phi && self.ty(test.a).is_int();
        if !is_counter || !self.is_made_above(test.b, header) || !self.is_made_above(other, header) {
            return None;
        }
        let takes_least = matches!(predicate, Lt(_) | Le(_)) == (op == And);
        let other = self.make_unary(Freeze, self.ty(other), other);
        let bound = self.make_binary(if takes_least { Min(sign) } else { Max(sign) }, test.b, other);
        Some(self.make_binary(test.op, test.a, bound))
    }

    /// A comparison with a constant, as the interval in which it holds.
    fn as_interval(&self, compare: Expr) -> Option<(Value, Interval)> {
        let (ICmp(predicate), constant, ty) = (compare.op, self.bits(compare.b)?, self.ty(compare.a)) else {
            return None;
        };
        if !ty.is_int() || ty.lane_bits() > 128 {
            return None;
        }
        let (least, most) = ty.extremes(predicate.sign().unwrap_or(Unsigned));
        let (first, last) = match predicate {
            Eq => (constant, constant),
            Ne => (constant.wrapping_add(1), constant.wrapping_sub(1)),
            Lt(_) if constant != least => (least, constant.wrapping_sub(1)),
            Gt(_) if constant != most => (constant.wrapping_add(1), most),
            _ => return None,
        };
        let (x, offset) = self.with_constant(compare.a, Add).unwrap_or((compare.a, 0));
        let mask = ty.lane_mask();
        Some((x, Interval { first: first.wrapping_sub(offset) & mask, span: last.wrapping_sub(first) & mask }))
    }

    fn make_interval_test(&mut self, x: Value, interval: Interval) -> Value {
        let (ty, Interval { first, span }) = (self.ty(x), interval);
        let last = first.wrapping_add(span) & ty.lane_mask();
        for sign in [Unsigned, Signed] {
            match ty.extremes(sign) {
                (least, _) if first == least => return self.make_compare(Le(sign), x, last),
                (_, most) if last == most => return self.make_compare(Ge(sign), x, first),
                _ => {}
            }
        }
        let (predicate, Interval { first, span }) = match interval.complement(ty) {
            Some(outside) if outside.span < span => (Gt(Unsigned), outside),
            _ => (Le(Unsigned), interval),
        };
        let distance = self.make_with(Add, x, first.wrapping_neg(), Flags::empty());
        self.make_compare(predicate, distance, span)
    }
}
