//! Minima, maxima and absolute values that are spelled as a comparison and a select.
//!
//! A select hides the poison of the arm that it does not take. So what replaces it may read only what the comparison
//! reads, what both arms read, and what is never poison.

use std::cmp::Ordering::{Greater, Less};

use super::{Expr, Rewriter};
use crate::IntPredicate::{self, Eq, Ge, Gt, Le, Lt};
use crate::Op::*;
use crate::Sign::{Signed, Unsigned};
use crate::fold::denormals;
use crate::{Flags, Function, NanRule, Op, Type, Value, find, rules};

/// `a op b ? then : otherwise` on integers. A pattern spells it `op(a, b, then, otherwise)`.
#[derive(Clone, Copy)]
pub struct Choice {
    pub op: IntPredicate,
    pub ty: Type,
    pub a: Value,
    pub b: Value,
    pub then: Value,
    pub otherwise: Value,
}

impl Choice {
    /// The four ways to read a select, with its test inverted or mirrored, so that a rule need spell only one.
    pub fn readings(func: &Function, select: Expr) -> Option<[Choice; 4]> {
        let (test, ty) = (Expr::of(func, select.a), select.ty);
        let (ICmp(op), compared) = (test.op, func.ty(test.a)) else { return None };
        if !ty.is_int() || test.ty != ty.with_int(1) || !compared.is_int() || compared.lane_bits() > 128 {
            return None;
        }
        let choice = Choice { op, ty, a: test.a, b: test.b, then: select.b, otherwise: select.c };
        let inverse = Choice { op: op.inverse(), then: select.c, otherwise: select.b, ..choice };
        let mirrored = |choice: Choice| Choice { op: choice.op.swapped(), a: test.b, b: test.a, ..choice };
        Some([choice, inverse, mirrored(choice), mirrored(inverse)])
    }

    pub fn orders(&self) -> u8 {
        1
    }

    pub fn operands(&self, _order: u8) -> [Value; 4] {
        [self.a, self.b, self.then, self.otherwise]
    }

    /// The operation that picks `a` where the test holds and `b` elsewhere, and the one that does the opposite.
    pub fn extrema(&self) -> Option<[Op; 2]> {
        let sign = self.op.sign()?;
        Some(if self.op.accepts(Less) { [Min(sign), Max(sign)] } else { [Max(sign), Min(sign)] })
    }

    /// Whether `a` is tested against `bound`, but for what happens when they are equal: `a < 8` is `a <= 7`.
    pub fn tests_against(&self, func: &Function, bound: Value) -> bool {
        let is_near = |bits: u128| func.ty(bound) == func.ty(self.b) && self.tests_against_bits(func, bits);
        bound == self.b || func.bits(bound).is_some_and(is_near)
    }

    fn tests_against_bits(&self, func: &Function, bound: u128) -> bool {
        let (Some(tested), Some(sign), ty) = (func.bits(self.b), self.op.sign(), func.ty(self.b)) else { return false };
        let (edge, neighbour) = match self.op {
            Lt(_) | Ge(_) => (ty.extremes(sign).0, tested.wrapping_sub(1)),
            _ => (ty.extremes(sign).1, tested.wrapping_add(1)),
        };
        tested == bound || tested != edge && neighbour & ty.lane_mask() == bound
    }
}

/// The one operation that this reading of a select spells.
pub fn choose<R: Rewriter>(cx: &mut R, choice: Choice) -> Option<Value> {
    let Some([extremum, _]) = choice.extrema() else {
        return rules! { cx, choice; Eq(a, b, =a, =b) => b; };
    };
    let is_negative = |cx: &R, x: Value| {
        let is_tested = x == choice.a || cx.func().matches(x, Ext(Signed)) == Some([choice.a]);
        is_tested && choice.ty.lane_bits() > 1 && choice.tests_against_bits(cx.func(), 0)
    };
    rules! { cx, choice;
        _(a, _, =a, bound) if choice.tests_against(cx.func(), bound) => extremum(a, bound);
        // Inverting two values reverses their order, and bounding both by a third keeps it.
        _(a, b, x @ Xor(=b, -1), y @ Xor(=a, -1)) => extremum(x, y);
        _(a, b, x @ {extremum}(=a, bound), y @ {extremum}(=b, =bound)) => extremum(x, y);
        (Lt(Signed) | Le(Signed))(_, _, negated @ Sub(0, x), =x) if is_negative(cx, x)
            => Abs(x; Flags::POISON_EDGE.only_if(cx.func()[negated].flags.contains(Flags::NSW)));
        (Gt(Unsigned) | Ge(Unsigned))(a, b, Sub(=a, =b), 0) => SubSat[Unsigned](a, b);
    }
}

/// The minimum or maximum of its arms that a select of floats is, with its flags. `a < b ? a : b` is one only if NaNs
/// cannot occur, the sign of zero does not matter, and it does not matter that a minimum may flush a denormal.
pub fn float_extremum(func: &Function, select: Expr) -> Option<(Op, Flags)> {
    let (test, arms) = (select.a, (select.b, select.c));
    let holds = find!(func, test, FCmp[p](a, b) if (a, b) == arms => p)
        .or_else(|| find!(func, test, FCmp[p](a, b) if (b, a) == arms => p.swapped()))?;
    let (flags, attrs, is_least) = (func[test].flags, &func.signature.attrs, holds.accepts(Some(Less)));
    let applies = flags.contains(Flags::NNAN)
        && is_least != holds.accepts(Some(Greater))
        && (select.flags.contains(Flags::NSZ) || attrs.string("no-signed-zeros-fp-math") == Some("true"))
        && denormals::may_be_kept(attrs, flags);
    applies.then_some((if is_least { FMin(NanRule::Number) } else { FMax(NanRule::Number) }, flags | Flags::NSZ))
}
