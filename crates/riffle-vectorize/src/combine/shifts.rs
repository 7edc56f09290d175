//! Right shifts, and the idioms that end in one: halving, rounding, and the high half of a product.

use riffle_ir::Op::{self, Shl, Shr};
use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::analysis::ranges::{Range, limits};
use riffle_ir::{Flags, Function, Value, find};

use super::emit::splat_scalar;
use super::narrow::{bits_needed, common_sign};
use super::sums::{Sum, Term};
use super::{Combiner, Goal, Number, lane_for};

/// How many operations a shift count is traced through.
const MAX_COUNT_DEPTH: usize = 8;

/// A shift count as some value plus a constant. Small counts pass through splats and casts unchanged.
fn count_parts(func: &Function, mut value: Value) -> (Value, i64) {
    let mut offset = 0i64;
    for _ in 0..MAX_COUNT_DEPTH {
        let inst = &func[value];
        match (inst.op, inst.args.get(1).and_then(|&step| func.signed(step))) {
            (Op::Ext(_), _) if func.ty(inst.args[0]).lane_bits() >= 8 => value = inst.args[0],
            (Op::Add, Some(step)) => (value, offset) = (inst.args[0], offset.wrapping_add(step)),
            (Op::Sub, Some(step)) => (value, offset) = (inst.args[0], offset.wrapping_sub(step)),
            _ => value = splat_scalar(func, value).unwrap_or(value),
        }
    }
    (value, offset)
}

/// Whether `half` is `1 << count - 1` or `1 << count >> 1`, wherever neither is poison.
fn is_half_of_shift(func: &Function, half: Value, count: Value) -> bool {
    let half = splat_scalar(func, half).unwrap_or(half);
    let (base, offset) = count_parts(func, count);
    let exponent = find!(func, half, Shr[Unsigned](Shl(1, n), 1) => (n, offset))
        .or_else(|| find!(func, half, Shl(1, n) => (n, offset.wrapping_sub(1))));
    exponent.is_some_and(|(n, offset)| count_parts(func, n) == (base, offset))
}

/// An original shift by a constant.
#[derive(Clone, Copy)]
struct Shift {
    source: Value,
    count: u32,
    /// The signs with which the source may be read, which differ if it makes no difference.
    signs: [Sign; 2],
    /// Whether the bits that are read all come from within the source's lanes, so that overflow cannot matter.
    is_modular: bool,
}

impl Combiner<'_> {
    /// `x >> count`, rounded to the nearest if `rounds`.
    pub(super) fn shift_right(&mut self, x: Number, count: Number, sign: Sign, rounds: bool, goal: Goal) -> Number {
        let full = x.range.bits();
        let most = count.range.shift_counts().1 as u32;
        let read = goal.bits + most;
        // Where the bits shifted in are not read, either sign will do. One that narrows the operand or the result wins.
        let signed_bits = x.range.bits_needed(Signed);
        let narrows =
            lane_for(signed_bits) < full || lane_for(signed_bits.saturating_sub(most)) < lane_for(goal.bits.min(full));
        let sign = match x.range {
            range if range.is_non_negative() => Unsigned,
            _ if read <= full && narrows => Signed,
            _ => sign,
        };
        let op = if rounds { Op::RoundingShr(sign) } else { Op::Shr(sign) };
        let range = x.range.binary(op, Flags::empty(), &count.range);
        let least = read.min(x.range.bits_needed(sign)).max(most + 1).max(bits_needed(&range, goal.bits));
        let bits = self.width(least, &[x, count], goal);
        let args = [x, count].map(|operand| self.at(operand, bits));
        Number { value: self.out.binary(op, args[0], args[1]), range }
    }

    pub(super) fn shift_right_by(&mut self, x: Number, count: u32, sign: Sign, rounds: bool, goal: Goal) -> Number {
        let by = self.constant(x, count.into());
        if count == 0 { x } else { self.shift_right(x, by, sign, rounds, goal) }
    }

    fn constant_shift(&self, original: Value, sign: Sign, read: u32) -> Option<Shift> {
        let [source, count] = self.out.func.matches(original, Op::Shr(sign))?;
        let range = self.range(source);
        let count = self.out.func.bits(count).filter(|count| (1..range.bits().into()).contains(count))? as u32;
        let is_modular = read + count <= range.bits();
        let signs = if is_modular || range.is_non_negative() { [Unsigned, Signed] } else { [sign; 2] };
        (self.usages[source].uses == 1).then_some(Shift { source, count, signs, is_modular })
    }

    pub(super) fn lift_shift(&mut self, original: Value, sign: Sign, goal: Goal) -> Option<Number> {
        let shift = self.constant_shift(original, sign, goal.bits)?;
        let sum = self.flatten(shift.source, true);
        self.high_product(shift, &sum, goal, false)
            .or_else(|| self.halve(shift, &sum, goal))
            .or_else(|| self.round(shift, sum, goal))
    }

    /// The doubling multiply that an original shift is when it is clamped to signed lanes of `bits`.
    pub(super) fn saturated_product(&mut self, original: Value, bits: u32) -> Option<Number> {
        let shift = self.constant_shift(original, Signed, u32::MAX / 2).filter(|shift| shift.count == bits - 1)?;
        self.high_product(shift, &self.flatten(shift.source, true), Goal::whole(bits), true)
    }

    fn halve(&mut self, shift: Shift, sum: &Sum, goal: Goal) -> Option<Number> {
        let (first, second, constant) = match (shift.count, sum.terms.as_slice()) {
            (1, &[first, second]) => (first, second, sum.constant),
            (1, &[only]) if sum.constant > 1 => {
                (only, Term { number: self.constant(only.number, sum.constant.into()), is_negative: false, ..only }, 0)
            }
            _ => return None,
        };
        let [a, b] = if first.is_negative { [second, first] } else { [first, second] };
        let (op, inner): (fn(Sign) -> Op, _) = match (a.is_negative, b.is_negative, constant) {
            (false, false, 0) => (Op::HalvingAdd, Op::Add),
            (false, false, 1) => (Op::RoundingHalvingAdd, Op::Add),
            (false, true, 0) => (Op::HalvingSub, Op::Sub),
            _ => return None,
        };
        let both = a.number.range.union(&b.number.range);
        let is_exact = |&sign: &Sign| {
            let (floor, ceiling) = limits(both.bits(), sign);
            let fits = |(least, most)| floor <= least && most + i128::from(constant) <= ceiling;
            shift.is_modular
                || sum.flags.contains(Flags::no_wrap(sign))
                || a.number.range.exact(inner, sign, &b.number.range).is_some_and(fits)
        };
        let sign = shift.signs.into_iter().filter(is_exact).min_by_key(|&sign| both.bits_needed(sign))?;
        self.exact(op, sign, [a.number, b.number], goal)
    }

    fn round(&mut self, shift: Shift, mut sum: Sum, goal: Goal) -> Option<Number> {
        let half = 1 << (shift.count - 1);
        if sum.constant != half || sum.terms.is_empty() {
            return None;
        }
        let source = self.number(shift.source);
        let half = self.constant(source, half.into());
        let rest = source.range.binary(Op::Sub, Flags::empty(), &half.range);
        let inst = &self.out.func[shift.source];
        let is_last = inst.op == Op::Add && inst.args[1] == half.value;
        let is_exact = |&sign: &Sign| {
            shift.is_modular
                || is_last && inst.flags.contains(Flags::no_wrap(sign))
                || rest.never_overflows(Op::Add, sign, &half.range)
        };
        let sign = shift.signs.into_iter().filter(is_exact).min_by_key(|&sign| rest.bits_needed(sign))?;
        if !self.is_native(Op::RoundingShr(sign), source.value, self.lane(source).max(8)) {
            return None;
        }
        sum.constant = 0;
        self.find_runs(&mut sum);
        let read = (goal.bits + shift.count).min(rest.bits());
        let rest =
            self.build_sum(sum, rest, Goal { bits: read, lane: goal.lane.max(lane_for(bits_needed(&rest, read))) });
        Some(self.shift_right_by(rest, shift.count, sign, true, goal))
    }

    /// `(x + (1 << n - 1)) >> n`, where `n` is no constant.
    pub(super) fn round_by_variable(&mut self, original: Value, sign: Sign, goal: Goal) -> Option<Number> {
        let [source, count] = self.out.func.matches(original, Op::Shr(sign))?;
        let (Some(direct), None) = (self.single::<2>(source, Op::Add), self.out.func.constant(count)) else {
            return None;
        };
        let mut sum = self.flatten(source, true);
        let is_half = |term: &Term| {
            !term.is_negative && term.original.is_some_and(|half| is_half_of_shift(self.out.func, half, count))
        };
        let half = sum.terms.remove(sum.terms.iter().position(is_half)?);
        let sum_of = |range: Range, term: &Term| {
            range.binary(if term.is_negative { Op::Sub } else { Op::Add }, Flags::empty(), &term.number.range)
        };
        let (count, bits) = (self.number(count), half.number.range.bits());
        let rest = sum.terms.iter().fold(Range::constant(bits, sum.constant), sum_of);
        // A greater half would make the shift poison.
        let halves = Range::between(bits, 0, half.number.range.max(Unsigned).min(1 << (bits - 2)));
        let is_promised =
            direct.contains(&half.original?) && self.out.func[source].flags.contains(Flags::no_wrap(sign));
        let is_exact = is_promised || rest.never_overflows(Op::Add, sign, &halves);
        if !is_exact || sum.terms.is_empty() || !self.is_native(Op::RoundingShr(sign), source, bits) {
            return None;
        }
        let rest = self.build_sum(sum, rest, Goal { lane: bits, ..self.usages[source].goal });
        Some(self.shift_right(rest, count, sign, true, goal))
    }

    /// A product, perhaps rounded, that is shifted into lanes of half its width.
    fn high_product(&mut self, shift: Shift, sum: &Sum, goal: Goal, saturates: bool) -> Option<Number> {
        let &[term] = sum.terms.as_slice() else { return None };
        let rounds = sum.constant == 1 << (shift.count - 1);
        if self.single::<2>(term.original?, Op::Mul).is_none() || term.is_negative || !rounds && sum.constant != 0 {
            return None;
        }
        let [a, mut b] = self.operands(term.original?);
        let bits = lane_for(bits_needed(&term.number.range, u32::MAX)) / 2;
        if bits < goal.lane || saturates && bits != goal.lane {
            return None;
        }
        let mut count = shift.count;
        if count < bits - 1
            && bits < 64
            && let Some(factor) = self.out.func.signed(b.value)
        {
            let scaled = i128::from(factor) << (bits - 1 - count);
            if scaled.abs() < 1 << (bits - 1) {
                (b, count) = (self.constant(b, scaled), bits - 1);
            }
        }
        let is_signed_product = shift.signs.contains(&Signed);
        let high = if rounds {
            let fits = is_signed_product && count == bits - 1;
            fits.then(|| self.doubling_high(a, b, bits, true, saturates)).flatten().map(|high| (high, bits - 1, Signed))
        } else {
            self.shifted_product(a, b, bits, count, shift.signs, saturates)
        };
        high.map(|(high, done, sign)| self.shift_right_by(high, count - done, sign, false, goal))
    }

    /// The product in lanes of `bits`, shifted right by no more than `count`; with that shift and its sign.
    pub(super) fn shifted_product(
        &mut self,
        a: Number,
        b: Number,
        bits: u32,
        count: u32,
        signs: [Sign; 2],
        saturates: bool,
    ) -> Option<(Number, u32, Sign)> {
        if count >= bits - 1
            && signs.contains(&Signed)
            && let Some(high) = self.doubling_high(a, b, bits, false, saturates)
        {
            return Some((high, bits - 1, Signed));
        }
        let sign = common_sign(&[a, b], bits).filter(|sign| count >= bits && signs.contains(sign))?;
        Some((self.apply_high(Op::MulHigh(sign), sign, a, b, bits), bits, sign))
    }

    fn doubling_high(&mut self, a: Number, b: Number, bits: u32, rounds: bool, saturates: bool) -> Option<Number> {
        let op = if rounds { Op::RoundingDoublingMulHigh } else { Op::DoublingMulHigh };
        let fits = [a, b].iter().all(|factor| factor.range.fits(bits, Signed));
        // Only the square of the least number saturates.
        let is_exact = saturates || [a, b].iter().any(|factor| factor.range.min(Signed) > limits(bits, Signed).0);
        (fits && is_exact && self.is_native(op, a.value, bits)).then(|| self.apply_high(op, Signed, a, b, bits))
    }

    fn apply_high(&mut self, op: Op, sign: Sign, a: Number, b: Number, bits: u32) -> Number {
        let [x, y] = [a, b].map(|factor| factor.range.resize(bits, sign));
        self.apply(op, bits, &[a, b], x.binary(op, Flags::empty(), &y).resize(a.range.bits(), sign))
    }
}
