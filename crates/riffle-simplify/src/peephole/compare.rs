//! Rules for comparisons of integers and pointers.

use std::cmp::Ordering;

use riffle_ir::IntPredicate::{Eq, Ge, Gt, Le, Lt, Ne};
use riffle_ir::Op::*;
use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::rules::ONES;
use riffle_ir::{Flags, IntPredicate, Type, Value, fold, rules};

use super::{Expr, NO_WRAP, Peephole, Stage};

pub(super) const ORDERS: [Ordering; 3] = [Ordering::Less, Ordering::Equal, Ordering::Greater];

/// The predicate that has these outcomes for the `ORDERS`, unless they are all the same.
pub(super) fn predicate_with(outcomes: [bool; 3], sign: Sign) -> Option<IntPredicate> {
    let predicates = [Eq, Ne, Lt(sign), Le(sign), Gt(sign), Ge(sign)];
    predicates.into_iter().find(|predicate| ORDERS.map(|order| predicate.accepts(order)) == outcomes)
}

/// Whether a sum with these flags keeps the order that the predicate tests.
fn keeps_order(predicate: IntPredicate, flags: Flags) -> bool {
    predicate.sign().is_none_or(|sign| flags.contains(Flags::no_wrap(sign)))
}

impl Peephole<'_> {
    pub(super) fn compare(&mut self, e: Expr, predicate: IntPredicate) -> Option<Value> {
        if let Some(outcome) = self.decide(predicate, e.a, e.b) {
            return Some(self.int(e.ty, outcome.into()));
        }
        if self.ty(e.a).is_ptr() {
            return self.compare_pointers(e, predicate);
        }
        rules! { self, e;
            ICmp[Ne](a, b) if self.ty(a) == Type::I1 => Xor(a, b);
            // A counter that cannot be past its bound is tested for equality, from which a trip count follows directly.
            ICmp[Lt(sign) | Ge(sign)](next @ Add(counter @ Phi(), 1), bound)
                if self.stage == Stage::Late && self.is_below(sign, counter, bound, true, 1)
                => ICmp[if predicate == Lt(sign) { Ne } else { Eq }](next, bound);
        }
        .or_else(|| match self.bits(e.b) {
            Some(c) => self.strict_form(e, predicate, c).or_else(|| self.compare_with(e, predicate, c)),
            None => self.compare_values(e, predicate),
        })
    }

    /// An order against a constant is strict, and an equality if only one value passes or fails.
    fn strict_form(&mut self, e: Expr, predicate: IntPredicate, constant: u128) -> Option<Value> {
        let ty = self.ty(e.a);
        let (least, most) = ty.extremes(predicate.sign()?);
        let (above, below) = (constant.wrapping_add(1) & ty.lane_mask(), constant.wrapping_sub(1) & ty.lane_mask());
        let (predicate, constant) = match predicate {
            Lt(_) | Ge(_) if constant == least => return Some(self.int(e.ty, matches!(predicate, Ge(_)).into())),
            Gt(_) | Le(_) if constant == most => return Some(self.int(e.ty, matches!(predicate, Le(_)).into())),
            Le(sign) => (Lt(sign), above),
            Ge(sign) => (Gt(sign), below),
            Lt(_) if below == least => (Eq, least),
            Gt(_) if above == most => (Eq, most),
            Lt(_) if constant == most => (Ne, most),
            Gt(_) if constant == least => (Ne, least),
            Gt(Unsigned) if above == ty.sign_bit() => (Lt(Signed), 0),
            Lt(Unsigned) if constant == ty.sign_bit() => (Gt(Signed), u128::MAX),
            _ => return None,
        };
        Some(self.make_compare(predicate, e.a, constant))
    }

    /// `e` compares with the constant `c`. These patterns match what it compares, and their results are conditions.
    fn compare_with(&mut self, e: Expr, p: IntPredicate, c: u128) -> Option<Value> {
        let (tested, ty, flags, is_single) = (e.a, self.ty(e.a), self.flags(e.a), self.has_one_use(e.a));
        if ty.lane_bits() == 1 && p.sign().is_none() {
            return Some(if (p == Eq) == (c == 1) {
                tested
            } else {
                self.make_with(Xor, tested, ONES, Flags::empty())
            });
        }
        let (is_equality, is_zero_test) = (p.sign().is_none(), p.sign().is_none() && c == 0);
        let sign_test = if p == Eq { Ge(Signed) } else { Lt(Signed) };
        let keeps_value = |sign: Sign| flags.contains(Flags::no_wrap(sign)) && p.with_sign(sign) == p;
        let moves = |by: u128| keeps_order(p, flags & rules::exact_flags(Sub, ty, c, by));
        rules! { self, Expr { ty: e.ty, ..self.expr(tested) };
            Ext[Unsigned](x) if c <= self.ty(x).lane_mask() => ICmp[p.with_sign(Unsigned)](x, c);
            Ext[Signed](x) if self.ty(x).signed(c) == ty.signed(c) => ICmp[p](x, c);
            Trunc(x) if self.ty(x).lane_bits() <= 64 && keeps_value(Signed) => ICmp[p](x, {ty.signed(c) as u128});
            Trunc(x) if self.ty(x).lane_bits() <= 64 && keeps_value(Unsigned) => ICmp[p](x, c);
            Add(x, #offset) if is_single && moves(offset) => ICmp[p](x, {c.wrapping_sub(offset)});
            Xor(x, #flipped) if is_equality && is_single => ICmp[p](x, {c ^ flipped});
            // A `bool` that was joined with a number, as `&=` and `|=` do.
            And(Ext[Unsigned](bool c), y) if is_zero_test && is_single => Xor(And(c, Trunc(y)), {u128::from(p == Eq)});
            Or(Ext[Unsigned](bool c), y) if is_zero_test && is_single => Xor(Or(c, ICmp[Ne](y, 0)), {u128::from(p == Eq)});
            (Sub | Xor)(x, y) if is_zero_test && is_single => ICmp[p](x, y);
            And(x, #mask) if is_zero_test && mask == ty.sign_bit() => ICmp[sign_test](x, 0);
            And(_, #mask) if is_equality && mask == c && mask.is_power_of_two() => ICmp[p.inverse()](tested, 0);
            And(once Shr[Unsigned](x, #n), #mask) if is_zero_test && is_single && n <= ty.top_bit() => ICmp[p](And(x, {mask << n}), 0);
            (Shl | Mul)(x, #by) if is_zero_test && by != 0 && flags.intersects(NO_WRAP) => ICmp[p](x, 0);
            (Shr(_) | Div(_))(x, _) if is_zero_test && is_single && flags.contains(Flags::EXACT) => ICmp[p](x, 0);
            Shr[Unsigned](x, #n) if is_zero_test && is_single && n == ty.top_bit() => ICmp[sign_test](x, 0);
            (Abs | Bswap | Ctpop)(x) if is_zero_test => ICmp[p](x, 0);
            Rem[Signed](x, #d) if is_zero_test && is_single && d.is_power_of_two() => ICmp[p](And(x, {d - 1}), 0);
            PtrToInt(x) if is_zero_test && ty == Type::I64 => ICmp[p](x, 0);
            Expect(x, #expected) => Expect(ICmp[p](x, c), {u128::from(fold::compare(p, ty, expected, c))});
            ThreeWayCmp[sign](x, y), let holds = [ty.lane_mask(), 0, 1].map(|order| fold::compare(p, ty, order, c)),
                let Some(predicate) = predicate_with(holds, sign) => ICmp[predicate](x, y);
        }
        .or_else(|| self.compare_arms(e, p))
    }

    /// Compares the arms of a select instead, if that settles one of them.
    pub(super) fn compare_arms(&mut self, e: Expr, predicate: IntPredicate) -> Option<Value> {
        let [condition, then, otherwise] = self.func.matches(e.a, Select)?;
        let settled = [then, otherwise].iter().filter(|&&arm| self.decide(predicate, arm, e.b).is_some()).count();
        (settled == 2 || settled == 1 && (self.has_one_use(e.a) || self.ty(e.a).is_ptr())).then(|| {
            let [then, otherwise] = [then, otherwise].map(|arm| self.make_binary(e.op, arm, e.b));
            self.make_select(condition, then, otherwise)
        })
    }

    fn compare_values(&mut self, e: Expr, p: IntPredicate) -> Option<Value> {
        let ((x, x_offset, x_flags), (y, y_offset, y_flags)) = (self.as_offset(e.a), self.as_offset(e.b));
        let (left, right) = (self.expr(e.a), self.expr(e.b));
        if x == y && keeps_order(p, x_flags & y_flags) {
            return Some(self.int(e.ty, fold::compare(p, left.ty, x_offset, y_offset).into()));
        }
        if left.op != right.op || self.ty(left.a) != self.ty(right.a) {
            return None;
        }
        let flags = left.flags & right.flags;
        rules! { self, e;
            _(Ext[by](x), Ext[_](y)) => ICmp[if by == Unsigned { p.with_sign(by) } else { p }](x, y);
            ICmp[Eq | Ne](Bswap(x), Bswap(y)) => ICmp[p](x, y);
            _(PtrToInt(x), PtrToInt(y)) if left.ty == Type::I64 => ICmp[p](x, y);
            _(Trunc(x), Trunc(y)) if flags.contains(Flags::no_wrap(p.sign().unwrap_or(Signed))) => ICmp[p](x, y);
            _(once Add(shared, x), once Add(=shared, y)) if keeps_order(p, flags) => ICmp[p](x, y);
            // The first of two pairs that differs is equal only if both pairs are.
            ICmp[Eq | Ne](Select(differ @ ICmp[Ne](a, b), =a, c), Select(=differ, =b, d))
                => Select(differ, {u128::from(p == Ne)}, ICmp[p](c, d));
        }
    }
}
