//! Invariants that are wider than the lanes that they meet, such as a depth in bits or a threshold that C passes as an `int`.
//! What an invariant beyond those lanes would do is worked out before the loop, so the lanes stay narrow.
//!
//! ```text
//! zext(x) < t    =>    t fits ? x < trunc(t) : 0 < t
//! zext(x) >> n   =>    x >> min(n, 15) & (n < 16 ? -1 : 0)
//! ```

use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{IntPredicate, Op, Value};

use super::narrow::{bits_needed, common_sign};
use super::{Combiner, Goal, Number, lane_for};

impl Combiner<'_> {
    /// The lanes of a number that changes in the loop, if those of the invariant beside it would take more registers.
    fn lanes_beside(&self, x: Number, invariant: Number, goal: Goal) -> Option<u32> {
        let (func, bits) = (&*self.out.func, self.held(x)?.max(lane_for(goal.lane)));
        let is_invariant = self.out.is_free(invariant.value) && func.constant(invariant.value).is_none();
        let is_long = func.ty(x.value).lanes() * bits * 2 > self.model.vector_bits();
        (is_invariant && is_long && bits < x.range.bits()).then_some(bits)
    }

    pub(super) fn compare_with_invariant(&mut self, original: Value, predicate: IntPredicate) -> Option<Number> {
        let ([a, b], goal) = (self.operands(original), self.usages[original].goal);
        let (predicate, x, limit) =
            if self.out.is_free(a.value) { (predicate.swapped(), b, a) } else { (predicate, a, b) };
        let (bits, full) = (self.lanes_beside(x, limit, goal)?, x.range.bits());
        let sign = common_sign(&[x], bits)?;
        // Negative lanes lie on both sides of a limit that does not fit, if that is read as unsigned.
        if common_sign(&[x, limit], bits).is_some() || sign == Signed && predicate.sign() == Some(Unsigned) {
            return None;
        }
        let (ty, wide) = (self.out.func.ty(original), self.at(limit, full));
        let (narrow, zero) = (self.out.resize(wide, bits, sign), self.out.func.int(self.out.func.ty(wide), 0));
        let shifted = if sign == Signed { self.out.binary_int(Op::Add, wide, 1 << (bits - 1)) } else { wide };
        let end = self.out.func.int(self.out.func.ty(wide), 1 << bits);
        let fits = self.out.emit(Op::ICmp(IntPredicate::Lt(Unsigned)), ty, &[shifted, end]);
        let always = self.out.emit(Op::ICmp(predicate), ty, &[zero, wide]);
        let x = self.at(x, bits);
        let test = self.out.emit(Op::ICmp(predicate.with_sign(sign)), ty, &[x, narrow]);
        Some(Number { value: self.out.emit(Op::Select, ty, &[fits, test, always]), range: self.range(original) })
    }

    pub(super) fn shift_by_invariant(&mut self, original: Value, goal: Goal) -> Option<Number> {
        let ([x, count], range, op) = (self.operands(original), self.range(original), self.out.func[original].op);
        let bits = self.lanes_beside(x, count, goal)?;
        let op = match op {
            Op::Shl if bits_needed(&range, goal.bits) <= bits => op,
            Op::Shr(_) if x.range.is_non_negative() && x.range.fits(bits, Unsigned) => Op::Shr(Unsigned),
            Op::Shr(Signed) if x.range.fits(bits, Signed) => op,
            _ => return None,
        };
        if count.range.shift_counts().1 < bits.into() {
            return None;
        }
        let (x, wide) = (self.at(x, bits), self.at(count, range.bits()));
        let capped = self.out.binary_int(Op::Min(Unsigned), wide, (bits - 1).into());
        let narrow = self.out.resize(capped, bits, Unsigned);
        let (shifted, ty) = (self.out.binary(op, x, narrow), self.out.func.ty(x));
        if op == Op::Shr(Signed) {
            return Some(Number { value: shifted, range });
        }
        let is_whole = self.out.emit(Op::ICmp(IntPredicate::Eq), ty.with_int(1), &[capped, wide]);
        let [all, none] = [-1, 0].map(|number| self.out.func.int(ty, number));
        let kept = self.out.emit(Op::Select, ty, &[is_whole, all, none]);
        Some(Number { value: self.out.binary(Op::And, shifted, kept), range })
    }
}
