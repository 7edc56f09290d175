//! Rules for selects, and the minima, maxima and absolute values that front ends spell with them.

use riffle_ir::IntPredicate::{Eq, Ge, Gt, Le, Lt, Ne};
use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Constant, Flags, IntPredicate, Op, Value, fold};

use super::{Expr, Peephole, SEXT, Stage, ZEXT, extremes};

/// `a predicate b ? then : otherwise`.
#[derive(Clone, Copy)]
struct Choice {
    predicate: IntPredicate,
    a: Value,
    b: Value,
    then: Value,
    otherwise: Value,
}

impl Peephole<'_> {
    pub(super) fn select(&mut self, e: Expr) -> Option<Value> {
        let Expr { a: condition, b: then, c: otherwise, .. } = e;
        if let Some(taken) = self.bits(condition) {
            return Some(if taken == 1 { then } else { otherwise });
        }
        if then == otherwise || self.func.is_undefined(condition) {
            return Some(otherwise);
        }
        for (undefined, other) in [(then, otherwise), (otherwise, then)] {
            match self.func.constant(undefined) {
                Some(Constant::Poison) => return Some(other),
                Some(Constant::Undef) if self.is_never_poison(other) => return Some(other),
                Some(Constant::Undef) if self.stage > Stage::Early => {
                    return Some(self.make_unary(Op::Freeze, e.ty, other));
                }
                _ => {}
            }
        }
        let is_lanewise = e.ty.is_int() && self.ty(condition) == e.ty.with_int(1);
        if is_lanewise && let Some(simpler) = self.select_bits(e) {
            return Some(simpler);
        }
        if let Some(opposite) = self.inverted(condition).filter(|_| e.ty.lane_bits() > 1) {
            return Some(self.make(Op::Select, e.ty, &[opposite, otherwise, then], e.flags));
        }
        let test = self.expr(condition);
        let idiom = match test.op {
            Op::ICmp(predicate) if is_lanewise && self.ty(test.a).lane_bits() <= 128 && self.ty(test.a).is_int() => {
                let choice = Choice { predicate, a: test.a, b: test.b, then, otherwise };
                let inverse = Choice { predicate: predicate.inverse(), then: otherwise, otherwise: then, ..choice };
                let swapped = |choice: Choice| Choice {
                    predicate: choice.predicate.swapped(),
                    a: choice.b,
                    b: choice.a,
                    ..choice
                };
                [choice, inverse, swapped(choice), swapped(inverse)]
                    .into_iter()
                    .find_map(|choice| self.idiom(choice))
                    .or_else(|| self.clamp_by_sign(e, e.ty))
            }
            Op::FCmp(predicate) => self.float_extreme(e, test, predicate),
            _ => None,
        };
        idiom.or_else(|| self.select_of_selects(e)).or_else(|| self.select_operand(e))
    }

    /// A select that only copies, extends or joins conditions.
    fn select_bits(&mut self, e: Expr) -> Option<Value> {
        if e.ty.lane_bits() == 1
            && let Some((op, first, second)) = self.junction(e)
        {
            if self.is_poison_only_with(second, first) {
                return Some(self.make_binary(op, first, second));
            }
            return self.join_compares(op, first, second);
        }
        let ones = e.ty.lane_mask();
        if let Some(second) =
            self.unary(e.b, ZEXT).filter(|&second| self.ty(second) == self.ty(e.a) && self.bits(e.c) == Some(0))
        {
            let never = self.int(self.ty(e.a), 0);
            let both = self.make_select(e.a, second, never);
            return Some(self.make_unary(ZEXT, e.ty, both));
        }
        let (is_inverted, set) = match (self.bits(e.b), self.bits(e.c)) {
            (Some(set), Some(0)) if set == 1 || set == ones => (false, set),
            (Some(0), Some(set)) if set == 1 || set == ones => (true, set),
            (Some(0), _) | (_, Some(1)) if ones == 1 => {
                let opposite = self.make_not(e.a);
                return Some(self.make_select(opposite, e.c, e.b));
            }
            _ => return None,
        };
        let condition = if is_inverted { self.make_not(e.a) } else { e.a };
        Some(if ones == 1 { condition } else { self.make_unary(if set == 1 { ZEXT } else { SEXT }, e.ty, condition) })
    }

    /// The select hides the poison of the arm that it does not take, so what replaces it may read only what the
    /// comparison reads, and what is never poison.
    fn idiom(&mut self, choice: Choice) -> Option<Value> {
        let Choice { predicate, a, b, then, otherwise } = choice;
        let (ty, arm) = (self.ty(then), self.expr(then));
        let (sign, is_less) = match predicate {
            Eq if then == a && otherwise == b || then == b && otherwise == a => return Some(otherwise),
            Eq if self.bits(b) == Some(0) && self.is_constant(then) => return self.unguarded_count(a, then, otherwise),
            Eq | Ne => return None,
            Lt(sign) | Le(sign) => (sign, true),
            Gt(sign) | Ge(sign) => (sign, false),
        };
        let (extreme, opposite) = if is_less { (Op::Min(sign), Op::Max(sign)) } else { (Op::Max(sign), Op::Min(sign)) };
        if then == a && self.is_threshold(choice, otherwise) {
            return Some(self.make_binary(extreme, a, otherwise));
        }
        match arm.op {
            // The comparison was narrowed, or the result was.
            Op::Ext(_) | Op::Trunc if arm.a == a => {
                let bound = self.before_cast(otherwise, arm, sign).filter(|&bound| self.is_threshold(choice, bound))?;
                let chosen = self.make_binary(extreme, a, bound);
                Some(self.make_unary(arm.op, ty, chosen))
            }
            // A clamp whose other bound is a minimum or maximum already.
            _ if arm.op == opposite && arm.a == a && self.is_threshold(choice, otherwise) => {
                let (low, high) = if is_less { (arm.b, otherwise) } else { (otherwise, arm.b) };
                (self.is_never_poison(arm.b) && self.is_below(sign, low, high, false, 1))
                    .then(|| self.make_binary(extreme, then, otherwise))
            }
            Op::Sub if sign == Signed && is_less && self.bits(arm.a) == Some(0) && arm.b == otherwise => {
                let is_same = otherwise == a || self.unary(otherwise, SEXT) == Some(a);
                let zero = self.int(self.ty(a), 0);
                let flags = if arm.flags.contains(Flags::NSW) { Flags::POISON_EDGE } else { Flags::empty() };
                (is_same && self.is_threshold(choice, zero)).then(|| self.make(Op::Abs, ty, &[otherwise], flags))
            }
            Op::Sub if !is_less && (arm.a, arm.b) == (a, b) && sign == Unsigned && self.bits(otherwise) == Some(0) => {
                Some(self.make_binary(Op::SubSat(Unsigned), a, b))
            }
            Op::Sub if !is_less && (arm.a, arm.b) == (a, b) && sign == Signed => {
                let is_exact = (arm.flags & self.flags(otherwise)).contains(Flags::NSW);
                (is_exact && self.binary(otherwise, Op::Sub) == Some((b, a))).then(|| {
                    let difference = self.make_flagged(Op::Sub, a, b, Flags::NSW);
                    self.make(Op::Abs, ty, &[difference], Flags::POISON_EDGE)
                })
            }
            // One unsigned test for both ends of a clamp from zero.
            Op::Select if sign == Unsigned && !is_less && otherwise == a => {
                let (low, high) =
                    match (self.with_constant(arm.a, Op::ICmp(Lt(Signed))), self.binary(arm.a, Op::ICmp(Gt(Signed)))) {
                        (Some((tested, 0)), _) if tested == a => (arm.b, arm.c),
                        (_, Some((tested, bound)))
                            if tested == a && (self.is_all_ones(bound) || bound == b && predicate == Gt(sign)) =>
                        {
                            (arm.c, arm.b)
                        }
                        _ => return None,
                    };
                (self.bits(low) == Some(0)
                    && self.is_non_negative(high)
                    && self.is_non_negative(b)
                    && self.is_threshold(choice, high))
                .then(|| {
                    let raised = self.make_binary(Op::Max(Signed), a, low);
                    self.make_binary(Op::Min(Signed), raised, high)
                })
            }
            Op::Add if predicate == Ge(Unsigned) && then == a && self.is_all_ones(otherwise) => {
                let addend = self.beside(then, Op::Add, b)?;
                Some(self.make_binary(Op::AddSat(Unsigned), b, addend))
            }
            _ => None,
        }
        .or_else(|| self.narrowed_clamp(choice, opposite))
    }

    /// `a < b ? (T) min(a, c) : (T) b`, and its mirror image, chosen before the truncation instead.
    fn narrowed_clamp(&mut self, choice: Choice, opposite: Op) -> Option<Value> {
        let (Op::Min(sign) | Op::Max(sign), arm) = (opposite, self.expr(choice.then)) else { return None };
        self.unary(choice.then, Op::Trunc).and_then(|wide| self.beside(wide, opposite, choice.a))?;
        let otherwise = self.before_cast(choice.otherwise, arm, sign)?;
        let wide = self.idiom(Choice { then: arm.a, otherwise, ..choice })?;
        Some(self.make_unary(Op::Trunc, arm.ty, wide))
    }

    /// A value that `cast` would turn into `value`.
    fn before_cast(&mut self, value: Value, cast: Expr, sign: riffle_ir::Sign) -> Option<Value> {
        let source = self.ty(cast.a);
        if let Some(uncast) = self.unary(value, cast.op) {
            return (self.ty(uncast) == source).then_some(uncast);
        }
        if cast.op == Op::Trunc {
            // Which extension is meant shows in the range: a result that is never negative saturates as unsigned.
            let bits = self.bits(value)?;
            let is_signed = sign == Signed && bits == extremes(cast.ty, Signed).0;
            return Some(self.int(source, if is_signed { cast.ty.signed(bits) as u128 } else { bits }));
        }
        let narrow = fold::fold(self.func, Op::Trunc, source, &[value])?;
        (fold::fold(self.func, cast.op, cast.ty, &[narrow])? == value).then_some(narrow)
    }

    /// Whether the choice tests `a` against `bound`, but for what happens when they are equal.
    fn is_threshold(&self, Choice { predicate, b, .. }: Choice, bound: Value) -> bool {
        let (Some(tested), Some(other), Some(sign)) = (self.bits(b), self.bits(bound), predicate.sign()) else {
            return b == bound;
        };
        let (ty, (least, most)) = (self.ty(b), extremes(self.ty(b), sign));
        let (edge, neighbour) = match predicate {
            Lt(_) | Ge(_) => (least, tested.wrapping_sub(1)),
            _ => (most, tested.wrapping_add(1)),
        };
        self.ty(bound) == ty && (tested == other || tested != edge && neighbour & ty.lane_mask() == other)
    }

    fn select_of_selects(&mut self, e: Expr) -> Option<Value> {
        let (then, otherwise) = (self.expr(e.b), self.expr(e.c));
        if then.op == Op::Select && then.a == e.a {
            return Some(self.make(Op::Select, e.ty, &[e.a, then.b, e.c], e.flags));
        }
        if otherwise.op == Op::Select && otherwise.a == e.a {
            return Some(self.make(Op::Select, e.ty, &[e.a, e.b, otherwise.c], e.flags));
        }
        let ty = self.ty(e.a);
        let is_nested = |arm: Value, inner: Expr| {
            inner.op == Op::Select && self.ty(inner.a) == ty && e.ty != ty && self.has_one_use(arm)
        };
        if is_nested(e.b, then) && then.c == e.c {
            let never = self.int(ty, 0);
            let both = self.make_select(e.a, then.a, never);
            return Some(self.make_select(both, then.b, e.c));
        }
        (is_nested(e.c, otherwise) && otherwise.b == e.b).then(|| {
            let always = self.int(ty, 1);
            let either = self.make_select(e.a, always, otherwise.a);
            self.make_select(either, e.b, otherwise.c)
        })
    }

    /// Selects an operand rather than a result: `c ? x + y : x` is `x + (c ? y : 0)`, which can be a reduction.
    fn select_operand(&mut self, e: Expr) -> Option<Value> {
        let (then, otherwise) = (self.expr(e.b), self.expr(e.c));
        let is_plain = |op| matches!(op, Op::Add | Op::Sub | Op::Or | Op::Xor);
        if then.op == otherwise.op && self.has_one_use(e.b) && self.has_one_use(e.c) {
            let flags = then.flags & otherwise.flags;
            if matches!(then.op, Op::Ext(_) | Op::Trunc) && self.ty(then.a) == self.ty(otherwise.a) {
                let chosen = self.make_select(e.a, then.a, otherwise.a);
                return Some(self.make(then.op, e.ty, &[chosen], flags));
            }
            if is_plain(then.op) && then.a == otherwise.a {
                let chosen = self.make_select(e.a, then.b, otherwise.b);
                return Some(self.make_flagged(then.op, then.a, chosen, flags));
            }
        }
        [(e.b, then, e.c), (e.c, otherwise, e.b)].into_iter().find_map(|(arm, inner, x)| {
            let y = self
                .beside(arm, inner.op, x)
                .filter(|_| is_plain(inner.op) && (inner.op != Op::Sub || inner.a == x))?;
            if !self.has_one_use(arm)
                || e.ty.lane_bits() == 1
                || self.is_constant(x)
                || self.is_constant(y) && self.bits(y) != Some(1) && !self.is_all_ones(y)
            {
                return None;
            }
            let zero = self.int(e.ty, 0);
            let chosen = if arm == e.b { self.make_select(e.a, y, zero) } else { self.make_select(e.a, zero, y) };
            Some(self.make_flagged(inner.op, x, chosen, inner.flags))
        })
    }

    /// An operation on a select of two constants is a select of two other constants.
    pub(super) fn apply_to_arms(&mut self, e: Expr) -> Option<Value> {
        let [condition, then, otherwise] = self.func.matches(e.a, Op::Select)?;
        let is_unary = e.op.is_cast();
        let is_foldable =
            is_unary || matches!(e.op, Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Shl | Op::Shr(_));
        if !is_foldable || e.op == Op::Bitcast || !self.has_one_use(e.a) && e.ty.lane_bits() > 1 {
            return None;
        }
        let [then, otherwise] =
            [then, otherwise].map(|arm| fold::fold(self.func, e.op, e.ty, &[arm, e.b][..if is_unary { 1 } else { 2 }]));
        Some(self.make_select(condition, then?, otherwise?))
    }
}
