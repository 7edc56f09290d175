//! Rules for selects, and the clamps and saturations that front ends spell with them.

use riffle_ir::IntPredicate::{Eq, Ge, Gt, Lt, Ne};
use riffle_ir::Op::*;
use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::rules::{Choice, ONES};
use riffle_ir::{Args, Constant, Flags, Value, fold, rules};

use super::{Expr, Peephole, Stage};

impl Peephole<'_> {
    pub(super) fn select(&mut self, e: Expr) -> Option<Value> {
        if self.func.is_undefined(e.a) {
            return Some(e.c);
        }
        for (undefined, other) in [(e.b, e.c), (e.c, e.b)] {
            match self.func.constant(undefined) {
                Some(Constant::Poison) => return Some(other),
                Some(Constant::Undef) if self.is_never_poison(other) => return Some(other),
                Some(Constant::Undef) if self.stage > Stage::Early => {
                    return Some(self.make_unary(Freeze, e.ty, other));
                }
                _ => {}
            }
        }
        self.select_bits(e).or_else(|| self.select_by_comparison(e)).or_else(|| self.select_operand(e))
    }

    /// A select that only inverts, extends or joins conditions.
    fn select_bits(&mut self, e: Expr) -> Option<Value> {
        if let Some((op, first, second)) = self.junction(e) {
            if self.is_poison_only_with(second, first) {
                return Some(self.make_binary(op, first, second));
            }
            return self.join_compares(op, first, second);
        }
        let (is_lanewise, is_bit) = (e.ty.is_int() && self.ty(e.a) == e.ty.with_int(1), self.ty(e.a) == e.ty);
        rules! { self, e;
            Select(c, 0, y) if is_bit => Select(Xor(c, ONES), y, 0);
            Select(c, x, 1) if is_bit => Select(Xor(c, ONES), 1, x);
            Select(c, Ext[Unsigned](bool d), 0) if is_lanewise => Ext[Unsigned](Select(c, d, 0));
            Select(c, 0, 1) if is_lanewise => Ext[Unsigned](Xor(c, ONES));
            Select(c, 0, -1) if is_lanewise => Ext[Signed](Xor(c, ONES));
            Select(Xor(c, -1), x, y) if e.ty.lane_bits() > 1 => Select(c, y, x; e.flags);
        }
    }

    fn select_by_comparison(&mut self, e: Expr) -> Option<Value> {
        if let Some((extremum, flags)) = rules::float_extremum(self.func, e) {
            return Some(self.make_flagged(extremum, e.b, e.c, flags));
        }
        rules! { self, e;
            Select(ICmp[Eq](x, const case), const then, other) if self.gives(other, x, case, then) => other;
            Select(ICmp[Ne](x, const case), other, const then) if self.gives(other, x, case, then) => other;
        }
        .or_else(|| Choice::readings(self.func, e)?.into_iter().find_map(|choice| self.idiom(choice)))
    }

    /// Whether `value` is made from `x` and constants by one operation that cannot add poison, and is `result` if `x` is `case`.
    fn gives(&self, value: Value, x: Value, case: Value, result: Value) -> bool {
        let (func, inst) = (&*self.func, &self.func[value]);
        let args: Args = inst.args.iter().map(|&arg| if func.resolve(arg) == x { case } else { arg }).collect();
        let is_plain = inst.op.is_lanewise() && inst.flags.is_empty() && func.ty(x).is_int() && !inst.ty.is_float();
        is_plain
            && [case, result].iter().all(|&constant| func.bits(constant).is_some())
            && fold::evaluate(func, inst.op, inst.ty, &args).as_ref() == func.constant(result)
    }

    /// As in `rules::choose`, a result may read only what the comparison reads, and what is never poison.
    fn idiom(&mut self, choice: Choice) -> Option<Value> {
        if let Some(simpler) = rules::choose(self, choice) {
            return Some(simpler);
        }
        let (Some(sign), Some([extremum, opposite])) = (choice.op.sign(), choice.extrema()) else {
            return rules! { self, choice; Eq(x, 0, const then, other), let Some(count) = self.unguarded_count(x, then, other) => count; };
        };
        let tests = |this: &Self, bound: Value| choice.tests_against(this.func, bound);
        let is_inside = |this: &Self, inner: Value, outer: Value| {
            let (low, high) = if extremum == Min(sign) { (inner, outer) } else { (outer, inner) };
            this.is_never_poison(inner) && this.is_below(sign, low, high, false, 1)
        };
        let is_ceiling =
            |this: &Self, high| this.is_non_negative(high) && this.is_non_negative(choice.b) && tests(this, high);
        rules! { self, choice;
            // The comparison was narrowed, or the result was.
            _(a, _, cast @ (Ext(_) | Trunc)(=a), other), let Some(bound) = self.before_cast(other, cast, sign),
                if tests(self, bound) => {self.op(cast)}(extremum(a, bound));
            // A clamp whose other bound is a minimum or a maximum already, in these lanes or in wider ones.
            _(a, _, half @ {opposite}(=a, inner), outer) if tests(self, outer) && is_inside(self, inner, outer) => extremum(half, outer);
            _(a, _, cast @ Trunc(then @ {opposite}(=a, _)), other), let Some(otherwise) = self.before_cast(other, cast, sign),
                let Some(clamp) = self.idiom(Choice { then, otherwise, ty: self.ty(then), ..choice }) => Trunc(clamp);
            (Gt(Signed) | Ge(Signed))(a, b, x @ Sub(=a, =b), y @ Sub(=b, =a)) if self.has(x, Flags::NSW) && self.has(y, Flags::NSW)
                => Abs(Sub(a, b; Flags::NSW); Flags::POISON_EDGE);
            // One unsigned test for both ends of a clamp from zero.
            (Gt(Unsigned) | Ge(Unsigned))(a, _, Select(ICmp[Lt(Signed)](=a, 0), 0, high), =a) if is_ceiling(self, high)
                => Min[Signed](Max[Signed](a, 0), high);
            (Gt(Unsigned) | Ge(Unsigned))(a, b, Select(ICmp[Gt(Signed)](=a, above), high, 0), =a)
                if (self.func.is_number(above, -1) || above == b && choice.op == Gt(sign)) && is_ceiling(self, high)
                => Min[Signed](Max[Signed](a, 0), high);
            Ge[Unsigned](sum @ Add(x, y), =x, =sum, -1) => AddSat[Unsigned](x, y);
            Ge[Unsigned](x, difference @ Sub(=x, y), =difference, 0) => SubSat[Unsigned](x, y);
        }
    }

    /// A value that `cast` would turn into `value`.
    fn before_cast(&mut self, value: Value, cast: Value, sign: Sign) -> Option<Value> {
        let cast = self.expr(cast);
        let source = self.ty(cast.a);
        if let Some(uncast) = self.unary(value, cast.op) {
            return (self.ty(uncast) == source).then_some(uncast);
        }
        if cast.op == Trunc {
            // Which extension is meant shows in the range: a result that is never negative saturates as unsigned.
            let bits = self.bits(value)?;
            let is_signed = sign == Signed && bits == cast.ty.extremes(Signed).0;
            return Some(self.int(source, if is_signed { cast.ty.signed(bits) as u128 } else { bits }));
        }
        let narrow = fold::fold(self.func, Trunc, source, &[value])?;
        (fold::fold(self.func, cast.op, cast.ty, &[narrow])? == value).then_some(narrow)
    }

    /// Selects an operand or a condition rather than a result.
    fn select_operand(&mut self, e: Expr) -> Option<Value> {
        let (left, right) = (self.expr(e.b), self.expr(e.c));
        let joins = |this: &Self, inner: Value| this.ty(inner) == this.ty(e.a) && this.ty(inner) != e.ty;
        // A select of zero and a constant is only as cheap as the one it replaces if it extends the condition.
        let pays = |this: &Self, x: Value, y: Value| {
            let is_cheap = !this.is_constant(y) || this.func.is_number(y, 1) || this.func.is_number(y, -1);
            e.ty.lane_bits() > 1 && !this.is_constant(x) && is_cheap
        };
        rules! { self, e;
            Select(c, Select(=c, x, _), y) => Select(c, x, y; e.flags);
            Select(c, x, Select(=c, _, y)) => Select(c, x, y; e.flags);
            Select(c, once Select(d, x, y), =y) if joins(self, d) => Select(Select(c, d, 0), x, y);
            Select(c, x, once Select(d, =x, y)) if joins(self, d) => Select(Select(c, 1, d), x, y);
            Select(c, once (Ext(_) | Trunc)(x), once {left.op}(y)) if self.ty(x) == self.ty(y)
                => {left.op}(Select(c, x, y); left.flags & right.flags);
            Select(c, once (Add | Sub | Or | Xor)(shared, x), once {left.op}(=shared, y)) if (left.a, right.a) == (shared, shared)
                => {left.op}(shared, Select(c, x, y); left.flags & right.flags);
            // `c ? x + y : x` is `x + (c ? y : 0)`, which can be a reduction.
            Select(c, once (Add | Sub | Or | Xor)(x, y), =x) if pays(self, x, y) => {left.op}(x, Select(c, y, 0); left.flags);
            Select(c, x, once (Add | Sub | Or | Xor)(=x, y)) if pays(self, x, y) => {right.op}(x, Select(c, 0, y); right.flags);
        }
    }

    /// An operation on a select of two constants is a select of two other constants.
    pub(super) fn apply_to_arms(&mut self, e: Expr) -> Option<Value> {
        let [condition, then, otherwise] = self.func.matches(e.a, Select)?;
        let is_unary = e.op.is_cast();
        let is_foldable = is_unary || matches!(e.op, Add | Mul | And | Or | Xor | Shl | Shr(_));
        if !is_foldable || e.op == Bitcast || !self.has_one_use(e.a) && e.ty.lane_bits() > 1 {
            return None;
        }
        let [then, otherwise] =
            [then, otherwise].map(|arm| fold::fold(self.func, e.op, e.ty, &[arm, e.b][..if is_unary { 1 } else { 2 }]));
        Some(self.make_select(condition, then?, otherwise?))
    }
}
