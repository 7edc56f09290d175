//! Division by a constant of a dividend that is not negative. Its range, rather than its type, decides how precise the
//! reciprocal must be, so the multiply is often narrow, or is not needed. Other divisions are left to the target.

use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::rules::reciprocal;
use riffle_ir::{Flags, Op, Value};

use super::{Combiner, Goal, Number, lane_for};

/// The widest dividend whose reciprocal is a multiply that targets have.
const MAX_DIVIDEND_BITS: u32 = 32;

impl Combiner<'_> {
    pub(super) fn divide(&mut self, original: Value, sign: Sign, goal: Goal) -> Option<Number> {
        let [x, by] = self.operands(original);
        let divisor = by.range.as_constant().filter(|&divisor| divisor > 0)?;
        if sign == Signed && !(x.range.is_non_negative() && by.range.is_non_negative()) {
            return None;
        }
        let (dividend, is_quotient) = (self.out.func[original].args[0], self.out.func[original].op == Op::Div(sign));
        if is_quotient {
            return self.quotient(dividend, divisor, goal);
        }
        if divisor.is_power_of_two() {
            let low = self.constant(x, (divisor - 1).into());
            return Some(self.modular(Op::And, x, low, goal));
        }
        let range = self.range(original);
        let lane = lane_for(range.bits_needed(Unsigned).min(goal.bits)).max(goal.lane.min(self.lane(x)));
        let quotient = self.quotient(dividend, divisor, Goal::whole(lane))?;
        let multiple = self.modular(Op::Mul, quotient, by, Goal { bits: lane, lane });
        Some(self.apply(Op::Sub, lane, &[x, multiple], range))
    }

    fn quotient(&mut self, dividend: Value, divisor: u64, goal: Goal) -> Option<Number> {
        let x = self.number(dividend);
        let zeros = divisor.trailing_zeros();
        if divisor.is_power_of_two() {
            return Some(self.shift_right_by(x, zeros, Unsigned, false, goal));
        }
        if let Some(quotient) = self.divide_by_ones(dividend, divisor, goal) {
            return Some(quotient);
        }
        // The divisor's factors of two may go first, which shortens the dividend.
        let bits = x.range.bits_needed(Unsigned);
        let narrows = lane_for(bits.saturating_sub(zeros)) < lane_for(bits);
        [narrows, !narrows].into_iter().find_map(|shifts_first| {
            let zeros = if shifts_first { zeros } else { 0 };
            let lane = lane_for(bits.saturating_sub(zeros));
            let shorter = self.shift_right_by(x, zeros, Unsigned, false, Goal::whole(lane));
            self.multiply_by_reciprocal(shorter, divisor >> zeros, goal)
        })
    }

    /// `x / (2^n - 1)` is `(t + (t >> n)) >> n` with `t = x + 1`, for `t` below `2^(2n)`. A high multiply is shorter still.
    fn divide_by_ones(&mut self, dividend: Value, divisor: u64, goal: Goal) -> Option<Number> {
        let (x, n) = (self.number(dividend), divisor.trailing_ones());
        let most = x.range.max(Unsigned) + 1;
        let lane = lane_for(x.range.bits_needed(Unsigned));
        if divisor.checked_shr(n) != Some(0) || 2 * n != lane || most + (most >> n) >= 1 << lane {
            return None;
        }
        if self.is_native(Op::MulHigh(Unsigned), x.value, lane) {
            return None;
        }
        // The half that rounds to the nearest is the one that both shifts add, if they round.
        let mut sum = self.flatten(dividend, self.usages[dividend].uses == 1);
        let rounds =
            sum.constant == divisor / 2 && !sum.terms.is_empty() && x.range.min(Unsigned) >= (divisor / 2).into();
        let t = if rounds {
            let half = self.constant(x, std::mem::take(&mut sum.constant).into());
            self.build_sum(sum, x.range.binary(Op::Sub, Flags::empty(), &half.range), Goal::whole(lane))
        } else {
            let one = self.constant(x, 1);
            self.modular(Op::Add, x, one, Goal::whole(lane))
        };
        let high = self.shift_right_by(t, n, Unsigned, rounds, Goal::whole(lane));
        let total = self.modular(Op::Add, t, high, Goal::whole(lane));
        Some(self.shift_right_by(total, n, Unsigned, rounds, goal))
    }

    fn multiply_by_reciprocal(&mut self, x: Number, divisor: u64, goal: Goal) -> Option<Number> {
        let most = x.range.max(Unsigned) as u128;
        let bits = lane_for(x.range.bits_needed(Unsigned));
        if bits > MAX_DIVIDEND_BITS || most < divisor.into() {
            return None;
        }
        // The shortest shift has the smallest multiplier, but a high multiply always shifts by about a lane.
        let scales = [bits - 1, bits].into_iter().map(|least| reciprocal(divisor.into(), most, least));
        scales.filter(|(multiplier, _)| multiplier >> bits == 0).find_map(|(multiplier, count)| {
            let factor = self.constant(x, multiplier as i128);
            let other = if x.range.union(&factor.range).is_non_negative() { Signed } else { Unsigned };
            let (high, done, sign) = self.shifted_product(x, factor, bits, count, [Unsigned, other], false)?;
            Some(self.shift_right_by(high, count - done, sign, false, goal))
        })
    }
}
