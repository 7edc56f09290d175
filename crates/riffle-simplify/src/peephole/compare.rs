//! Rules for comparisons of integers and pointers.

use std::cmp::Ordering;

use riffle_ir::IntPredicate::{Eq, Ge, Gt, Le, Lt, Ne};
use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Flags, IntPredicate, Op, Sign, Type, Value, fold};

use super::{Expr, LSHR, Peephole, Stage, extremes, no_wrap, sign_bit};

pub(super) const ORDERS: [Ordering; 3] = [Ordering::Less, Ordering::Equal, Ordering::Greater];

/// The predicate that has these outcomes for the `ORDERS`, unless they are all the same.
pub(super) fn predicate_with(outcomes: [bool; 3], sign: Sign) -> Option<IntPredicate> {
    let predicates = [Eq, Ne, Lt(sign), Le(sign), Gt(sign), Ge(sign)];
    predicates.into_iter().find(|predicate| ORDERS.map(|order| predicate.accepts(order)) == outcomes)
}

/// Whether a sum with these flags keeps the order that the predicate tests.
fn keeps_order(predicate: IntPredicate, flags: Flags) -> bool {
    predicate.sign().is_none_or(|sign| flags.contains(no_wrap(sign)))
}

impl Peephole<'_> {
    pub(super) fn compare(&mut self, e: Expr, predicate: IntPredicate) -> Option<Value> {
        if let Some(outcome) = self.decide(predicate, e.a, e.b) {
            return Some(self.int(e.ty, outcome.into()));
        }
        if self.ty(e.a).is_ptr() {
            return self.compare_pointers(e, predicate);
        }
        if predicate == Ne && self.ty(e.a) == Type::I1 {
            return Some(self.make_binary(Op::Xor, e.a, e.b));
        }
        if let Some(exit) = self.counter_meets_bound(e, predicate) {
            return Some(exit);
        }
        match self.bits(e.b) {
            Some(constant) => {
                self.strict_form(e, predicate, constant).or_else(|| self.compare_with(e, predicate, constant))
            }
            None => self.compare_first_unequal(e, predicate).or_else(|| self.compare_values(e, predicate)),
        }
    }

    /// The first of two pairs that differs is equal only if both pairs are.
    fn compare_first_unequal(&mut self, e: Expr, predicate: IntPredicate) -> Option<Value> {
        let [differ, a, c] = self.func.matches(e.a, Op::Select).filter(|_| matches!(predicate, Eq | Ne))?;
        let [_, b, d] = self.func.matches(e.b, Op::Select).filter(|&[same, _, _]| same == differ)?;
        (self.binary(differ, Op::ICmp(Ne)) == Some((a, b))).then(|| {
            let (decided, second) = (self.int(e.ty, (predicate == Ne).into()), self.make_binary(e.op, c, d));
            self.make_select(differ, decided, second)
        })
    }

    /// A counter that cannot be past its bound is tested for equality, from which a trip count follows directly.
    fn counter_meets_bound(&mut self, e: Expr, predicate: IntPredicate) -> Option<Value> {
        let (Lt(sign) | Ge(sign), Stage::Late) = (predicate, self.stage) else { return None };
        let (counter, _) =
            self.with_constant(e.a, Op::Add).filter(|&(counter, step)| step == 1 && self.op(counter) == Op::Phi)?;
        let equality = if predicate == Lt(sign) { Ne } else { Eq };
        self.is_below(sign, counter, e.b, true, 1).then(|| self.make_binary(Op::ICmp(equality), e.a, e.b))
    }

    /// An order against a constant is strict, and an equality if only one value passes or fails.
    fn strict_form(&mut self, e: Expr, predicate: IntPredicate, constant: u128) -> Option<Value> {
        let ty = self.ty(e.a);
        let (least, most) = extremes(ty, predicate.sign()?);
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
            Gt(Unsigned) if above == sign_bit(ty) => (Lt(Signed), 0),
            Lt(Unsigned) if constant == sign_bit(ty) => (Gt(Signed), u128::MAX),
            _ => return None,
        };
        Some(self.make_compare(predicate, e.a, constant))
    }

    fn compare_with(&mut self, e: Expr, predicate: IntPredicate, constant: u128) -> Option<Value> {
        let (inner, ty) = (self.expr(e.a), self.ty(e.a));
        let (is_equality, is_single) = (predicate.sign().is_none(), self.has_one_use(e.a));
        let is_zero_test = is_equality && constant == 0;
        if ty.lane_bits() == 1 && is_equality {
            return Some(if (predicate == Eq) == (constant == 1) { e.a } else { self.make_not(e.a) });
        }
        Some(match (inner.op, self.bits(inner.b)) {
            (Op::Ext(sign), _) => {
                let narrow = self.ty(inner.a);
                let restored = if sign == Signed {
                    narrow.signed(constant) as u128 & ty.lane_mask()
                } else {
                    constant & narrow.lane_mask()
                };
                let predicate = if sign == Unsigned { predicate.with_sign(Unsigned) } else { predicate };
                (restored == constant).then(|| self.make_compare(predicate, inner.a, constant))?
            }
            (Op::Trunc, _) if self.ty(inner.a).lane_bits() <= 64 => {
                let sign = [Signed, Unsigned].into_iter().find(|&sign| {
                    inner.flags.contains(no_wrap(sign)) && predicate.sign().is_none_or(|own| own == sign)
                })?;
                self.make_compare(
                    predicate,
                    inner.a,
                    if sign == Signed { ty.signed(constant) as u128 } else { constant },
                )
            }
            (Op::Add, Some(offset)) if is_single && keeps_order(predicate, inner.flags) => {
                let moved = constant.wrapping_sub(offset) & ty.lane_mask();
                let is_exact = match predicate.sign() {
                    Some(Signed) => ty.signed(constant).checked_sub(ty.signed(offset)) == Some(ty.signed(moved)),
                    Some(Unsigned) => constant >= offset,
                    None => true,
                };
                is_exact.then(|| self.make_compare(predicate, inner.a, moved))?
            }
            (Op::Xor, Some(flipped)) if is_equality && is_single => {
                self.make_compare(predicate, inner.a, constant ^ flipped)
            }
            (Op::Sub | Op::Xor, None) if is_zero_test && is_single => self.make_binary(e.op, inner.a, inner.b),
            (Op::And, Some(mask)) if is_zero_test && mask == sign_bit(ty) => {
                self.make_compare(if predicate == Eq { Ge(Signed) } else { Lt(Signed) }, inner.a, 0)
            }
            (Op::And, Some(mask)) if is_equality && mask == constant && mask.is_power_of_two() => {
                self.make_compare(predicate.inverse(), e.a, 0)
            }
            (Op::And, Some(mask)) if is_zero_test && is_single => {
                let (x, count) =
                    self.with_constant(inner.a, LSHR).filter(|&(_, count)| count < ty.lane_bits().into())?;
                let tested =
                    self.has_one_use(inner.a).then(|| self.make_with(Op::And, x, mask << count, Flags::empty()))?;
                self.make_compare(predicate, tested, 0)
            }
            (Op::Shl | Op::Mul, Some(1..)) if is_zero_test && inner.flags.intersects(super::NO_WRAP) => {
                self.make_compare(predicate, inner.a, 0)
            }
            (Op::Shr(_) | Op::Div(_), _) if is_zero_test && is_single && inner.flags.contains(Flags::EXACT) => {
                self.make_compare(predicate, inner.a, 0)
            }
            (Op::Shr(Unsigned), Some(count)) if is_zero_test && is_single && count == (ty.lane_bits() - 1).into() => {
                self.make_compare(if predicate == Eq { Ge(Signed) } else { Lt(Signed) }, inner.a, 0)
            }
            (Op::Abs | Op::Bswap | Op::Ctpop, _) if is_zero_test => self.make_compare(predicate, inner.a, 0),
            (Op::Rem(Signed), Some(divisor)) if is_zero_test && is_single && divisor.is_power_of_two() => {
                let low = self.make_with(Op::And, inner.a, divisor - 1, Flags::empty());
                self.make_compare(predicate, low, 0)
            }
            (Op::PtrToInt, _) if is_zero_test && ty == Type::I64 => self.make_compare(predicate, inner.a, 0),
            (Op::Expect, Some(expected)) => {
                let tested = self.make_binary(e.op, inner.a, e.b);
                self.make_with(
                    Op::Expect,
                    tested,
                    fold::compare(predicate, ty, expected, constant).into(),
                    Flags::empty(),
                )
            }
            (Op::ThreeWayCmp(sign), _) => {
                let holds = [ty.lane_mask(), 0, 1].map(|order| fold::compare(predicate, ty, order, constant));
                self.make_binary(Op::ICmp(predicate_with(holds, sign)?), inner.a, inner.b)
            }
            _ => return self.compare_arms(e, predicate),
        })
    }

    /// Compares the arms of a select instead, if that settles one of them.
    pub(super) fn compare_arms(&mut self, e: Expr, predicate: IntPredicate) -> Option<Value> {
        let [condition, then, otherwise] = self.func.matches(e.a, Op::Select)?;
        let settled = [then, otherwise].iter().filter(|&&arm| self.decide(predicate, arm, e.b).is_some()).count();
        (settled == 2 || settled == 1 && (self.has_one_use(e.a) || self.ty(e.a).is_ptr())).then(|| {
            let [then, otherwise] = [then, otherwise].map(|arm| self.make_binary(e.op, arm, e.b));
            self.make_select(condition, then, otherwise)
        })
    }

    fn compare_values(&mut self, e: Expr, predicate: IntPredicate) -> Option<Value> {
        let (left, right) = (self.expr(e.a), self.expr(e.b));
        let ((x, x_offset, x_flags), (y, y_offset, y_flags)) = (self.as_offset(e.a), self.as_offset(e.b));
        if x == y && keeps_order(predicate, x_flags & y_flags) {
            return Some(self.int(e.ty, fold::compare(predicate, left.ty, x_offset, y_offset).into()));
        }
        if left.op != right.op || self.ty(left.a) != self.ty(right.a) {
            return None;
        }
        let shared = left.flags & right.flags;
        let (predicate, a, b) = match left.op {
            Op::Ext(Unsigned) => (predicate.with_sign(Unsigned), left.a, right.a),
            Op::Ext(Signed) => (predicate, left.a, right.a),
            Op::Bswap if predicate.sign().is_none() => (predicate, left.a, right.a),
            Op::PtrToInt if left.ty == Type::I64 => (predicate, left.a, right.a),
            Op::Trunc if shared.contains(no_wrap(predicate.sign().unwrap_or(Signed))) => (predicate, left.a, right.a),
            Op::Add if keeps_order(predicate, shared) && self.has_one_use(e.a) && self.has_one_use(e.b) => left
                .either_way()
                .into_iter()
                .find_map(|(common, a)| Some((predicate, a, self.beside(e.b, Op::Add, common)?)))?,
            _ => return None,
        };
        Some(self.make_binary(Op::ICmp(predicate), a, b))
    }
}
