//! A clamp as codecs spell it: one test for being out of range, and then the bound made from the sign.

use riffle_ir::IntPredicate::{Eq, Gt, Lt, Ne};
use riffle_ir::Op::{Add, Sub};
use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Args, Flags, Op, Type, Value, find, fold};

use super::{Expr, Peephole};

/// How many operations may make a bound from the sign.
const BOUND_DEPTH: u32 = 4;

/// The values that `x` can have on one side of the range.
#[derive(Clone, Copy)]
struct Side {
    x: Value,
    ends: [i128; 2],
}

impl Peephole<'_> {
    /// The low bits of a select, as a `ty`, if those are a clamp's.
    pub(super) fn clamp_by_sign(&mut self, select: Expr, ty: Type) -> Option<Value> {
        let test = self.expr(select.a);
        let Op::ICmp(predicate) = test.op else { return None };
        let wide = Some(self.ty(test.a)).filter(|wide| wide.is_int() && (8..=64).contains(&wide.lane_bits()))?;
        let (tested, span) = match (predicate, self.bits(test.b)?) {
            (Eq | Ne, 0) => {
                let (tested, mask) = self.with_constant(test.a, Op::And)?;
                (tested, Some(!mask & wide.lane_mask()).filter(|span| (span + 1).is_power_of_two())?)
            }
            (Gt(Unsigned), most) => (test.a, most),
            (Lt(Unsigned), end) => (test.a, end.checked_sub(1)?),
            _ => return None,
        };
        let (inside, outside) =
            if matches!(predicate, Eq | Lt(_)) { (select.b, select.c) } else { (select.c, select.b) };
        let x = self.unary(inside, Op::Trunc).filter(|&x| self.ty(x) == wide).unwrap_or(inside);
        let low = if x == tested { 0 } else { -find!(self.func, tested, Add(=x, #bias) => wide.signed(bias))? };
        let (high, most) = (low + span as i128, (wide.lane_mask() >> 1) as i128);
        if !(-most..=0).contains(&low) || !(0..most).contains(&high) {
            return None;
        }
        for (ends, bound) in [([-most - 1, low - 1], low), ([high + 1, most], high)] {
            let chosen = self.constant_on(Side { x, ends }, outside, BOUND_DEPTH)?;
            if (self.bits(chosen)? ^ bound as u128) & ty.lane_mask() != 0 {
                return None;
            }
        }
        let raised = self.make_with(Op::Max(Signed), x, low as u128, Flags::empty());
        let clamped = self.make_with(Op::Min(Signed), raised, high as u128, Flags::empty());
        Some(self.resize(clamped, ty, Signed))
    }

    /// The constant that `value` is all over one side.
    fn constant_on(&mut self, side: Side, value: Value, depth: u32) -> Option<Value> {
        let (e, is_below) = (self.expr(value), side.ends[0] < 0);
        let x = side.x;
        let is_opposite = |y: Value| {
            self.inverted(y) == Some(x) || find!(self.func, y, Sub(0, =x) => y).is_some_and(|y| self.has(y, Flags::NSW))
        };
        match e.op {
            Op::Const(_) => Some(value),
            Op::Shr(Signed) if self.bits(e.b) == Some(e.ty.top_bit()) && (e.a == side.x || is_opposite(e.a)) => {
                Some(self.int(e.ty, if is_below == (e.a == side.x) { u128::MAX } else { 0 }))
            }
            Op::ICmp(predicate) if e.a == side.x && predicate.sign() == Some(Signed) => {
                let (ty, bound) = (self.ty(e.a), self.bits(e.b)?);
                let [first, last] =
                    side.ends.map(|end| fold::compare(predicate, ty, end as u128 & ty.lane_mask(), bound));
                (first == last).then(|| self.int(e.ty, first.into()))
            }
            Op::And | Op::Xor | Op::Add | Op::Select | Op::Ext(_) | Op::Trunc if depth > 0 => {
                let args = self.func[value].args.clone();
                let args = args.iter().map(|&arg| self.constant_on(side, arg, depth - 1)).collect::<Option<Args>>()?;
                fold::fold(self.func, e.op, e.ty, &args)
            }
            _ => None,
        }
    }
}
