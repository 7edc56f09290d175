//! Clamps to constant bounds. One that meets a lane's limits is saturating arithmetic or a saturating truncation.

use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::analysis::ranges::{Range, limits};
use riffle_ir::{Flags, Op, Value};

use super::{Combiner, Goal, Number, lane_for};

/// `source`, read with `sign` and kept within bounds that its range reaches.
#[derive(Clone, Copy)]
struct Clamp {
    source: Value,
    sign: Sign,
    bounds: (i128, i128),
}

impl Combiner<'_> {
    pub(super) fn saturate(&mut self, original: Value, goal: Goal) -> Option<Number> {
        let candidates = [Unsigned, Signed].map(|sign| self.clamp(original, sign));
        // A signed maximum under an unsigned minimum is one signed clamp, so the reading that sees most is taken.
        let clamp =
            candidates.into_iter().flatten().min_by_key(|clamp| clamp.source == self.out.func[original].args[0])?;
        let range = self.range(original);
        let (source, bounds) =
            match self.saturating_arithmetic(clamp, range).or_else(|| self.saturating_conversion(clamp)) {
                Some(saturated) => (saturated, clamp.bounds),
                None => return self.saturating_truncation(self.number(clamp.source), clamp, range, goal),
            };
        let (least, most) = source.range.bounds(clamp.sign);
        let clamp = Clamp { bounds: (bounds.0.max(least), bounds.1.min(most)), ..clamp };
        if clamp.bounds == (least, most) {
            return Some(Number { range, ..source });
        }
        self.saturating_truncation(source, clamp, range, goal).or_else(|| {
            let sign = if least < 0 { Signed } else { Unsigned };
            Some(Number { value: self.bound(source.value, sign, (least, most), clamp.bounds), range })
        })
    }

    /// A minimum or a maximum with a constant, with the opposite one below it if there is one.
    fn clamp(&self, original: Value, sign: Sign) -> Option<Clamp> {
        let step = |value: Value| {
            let inst = &self.out.func[value];
            let (Op::Min(own) | Op::Max(own)) = inst.op else { return None };
            let [x, bound] = [0, 1].map(|index| self.range(inst.args[index]));
            let agrees = own == sign || x.is_non_negative() && bound.is_non_negative();
            let bound = (agrees && bound.as_constant().is_some()).then(|| bound.min(sign))?;
            Some((inst.args[0], if inst.op == Op::Min(own) { (i128::MIN, bound) } else { (bound, i128::MAX) }))
        };
        let (mut source, mut bounds) = step(original)?;
        if self.usages[source].uses == 1
            && let Some((inner, more)) = step(source)
        {
            (source, bounds) = (inner, (bounds.0.max(more.0), bounds.1.min(more.1)));
        }
        let (least, most) = self.range(source).bounds(sign);
        let bounds = (bounds.0.max(least), bounds.1.min(most));
        (bounds.0 < bounds.1).then_some(Clamp { source, sign, bounds })
    }

    /// The source of a clamp, saturated to lanes that hold both its operands and the clamp's bounds.
    fn saturating_arithmetic(&mut self, clamp: Clamp, range: Range) -> Option<Number> {
        let (inner, (least, most)) = (self.out.func[clamp.source].op, self.range(clamp.source).bounds(clamp.sign));
        let within = |sign: Sign, bits: u32| (limits(bits, sign).0.max(least), limits(bits, sign).1.min(most));
        let saturated =
            |sign: Sign, bits: u32| Range::between(range.bits(), within(sign, bits).0, within(sign, bits).1);
        if inner == Op::Shr(Signed) && clamp.sign == Signed {
            let bits = lane_for(range.bits_needed(Signed));
            let applies = bits < range.bits() && within(Signed, bits) == clamp.bounds;
            let product = if applies { self.saturated_product(clamp.source, bits)? } else { return None };
            return Some(Number { range: saturated(Signed, bits), ..product });
        }
        let op: fn(Sign) -> Op = match inner {
            Op::Add => Op::AddSat,
            Op::Sub => Op::SubSat,
            _ => return None,
        };
        let [a, b] = self.operands(clamp.source);
        let held = [a, b].iter().filter_map(|&operand| self.held(operand)).max().unwrap_or(0);
        let (sign, bits) = [Unsigned, Signed].into_iter().find_map(|sign| {
            let bits = lane_for(range.bits_needed(sign).max(held));
            // The clamp and the saturation must read it as the same number.
            let fits = |operand: Number| {
                (sign == clamp.sign || operand.range.is_non_negative()) && operand.range.fits(bits, sign)
            };
            let (floor, ceiling) = within(sign, bits);
            let saturates = (floor, ceiling) != (least, most) && floor <= clamp.bounds.0 && clamp.bounds.1 <= ceiling;
            (bits < range.bits() && saturates && fits(a) && fits(b)).then_some((sign, bits))
        })?;
        let applies = a.range.never_overflows(inner, clamp.sign, &b.range) && self.is_native(op(sign), a.value, bits);
        applies.then(|| self.apply(op(sign), bits, &[a, b], saturated(sign, bits)))
    }

    /// The source of a clamp to within 32 bits, if it converts floats to 64.
    fn saturating_conversion(&mut self, clamp: Clamp) -> Option<Number> {
        let (least, most) = limits(32, Signed);
        let is_wide = !self.range(clamp.source).fits(32, Signed) && self.usages[clamp.source].uses == 1;
        if clamp.sign != Signed || !is_wide || clamp.bounds.0 < least || clamp.bounds.1 > most {
            return None;
        }
        Some(Number { value: self.saturate_to_words(clamp.source)?, range: Range::between(64, least, most) })
    }

    /// Saturates into the lanes that the users want, and does there what is left of the clamp.
    fn saturating_truncation(&mut self, source: Number, clamp: Clamp, range: Range, goal: Goal) -> Option<Number> {
        let from = if source.range.is_non_negative() { Unsigned } else { clamp.sign };
        let to = if clamp.bounds.0 < 0 { Signed } else { Unsigned };
        let mut lane = self.lane(source).max(lane_for(source.range.bits_needed(from)));
        let wanted =
            if self.is_native(Op::Min(from), source.value, lane) { goal.lane } else { goal.lane.min(lane / 2) };
        let bits = lane_for(range.bits_needed(to)).max(wanted);
        let ty = self.out.func.ty(source.value);
        let is_native = || self.model.is_native(Op::TruncSat(from, to), ty.with_int(bits), ty.with_int(2 * bits));
        if bits >= lane || source.range.fits(bits, from) || !is_native() {
            return None;
        }
        let mut value = self.at(source, lane);
        while lane > bits {
            lane /= 2;
            let op = if lane == bits { Op::TruncSat(from, to) } else { Op::TruncSat(from, from) };
            value =
                self.out.emit(if source.range.fits(lane, from) { Op::Trunc } else { op }, ty.with_int(lane), &[value]);
        }
        let reached = source.range.unary(Op::TruncSat(from, to), Flags::empty(), bits).bounds(to);
        Some(Number { value: self.bound(value, to, reached, clamp.bounds), range })
    }

    /// Keeps a value within `bounds`, on each side where what it has `reached` lies beyond them.
    fn bound(&mut self, mut value: Value, sign: Sign, reached: (i128, i128), bounds: (i128, i128)) -> Value {
        if reached.0 < bounds.0 {
            value = self.out.binary_int(Op::Max(sign), value, bounds.0);
        }
        if reached.1 > bounds.1 {
            value = self.out.binary_int(Op::Min(sign), value, bounds.1);
        }
        value
    }
}
