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
        self.saturating_arithmetic(clamp, range).or_else(|| self.saturating_truncation(clamp, range, goal))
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

    fn saturating_arithmetic(&mut self, clamp: Clamp, range: Range) -> Option<Number> {
        let (least, most) = self.range(clamp.source).bounds(clamp.sign);
        let (sign, bits) = [Unsigned, Signed].into_iter().find_map(|sign| {
            let bits = lane_for(range.bits_needed(sign));
            let (floor, ceiling) = limits(bits, sign);
            (bits < range.bits() && (floor.max(least), ceiling.min(most)) == clamp.bounds).then_some((sign, bits))
        })?;
        let inner = self.out.func[clamp.source].op;
        let op = match inner {
            Op::Add => Op::AddSat(sign),
            Op::Sub => Op::SubSat(sign),
            Op::Shr(Signed) if sign == Signed && clamp.sign == Signed => {
                return self.saturated_product(clamp.source, bits);
            }
            _ => return None,
        };
        let [a, b] = self.operands(clamp.source);
        let is_at_hand = |operand: Number| {
            // The clamp and the saturation must read it as the same number.
            (sign == clamp.sign || operand.range.is_non_negative())
                && operand.range.fits(bits, sign)
                && self.held(operand).is_none_or(|held| held <= bits)
        };
        let applies = is_at_hand(a) && is_at_hand(b) && a.range.never_overflows(inner, clamp.sign, &b.range);
        (applies && self.is_native(op, a.value, bits)).then(|| self.apply(op, bits, &[a, b], range))
    }

    /// Saturates into the lanes that the users want, and does there what is left of the clamp.
    fn saturating_truncation(&mut self, clamp: Clamp, range: Range, goal: Goal) -> Option<Number> {
        let source = self.number(clamp.source);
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
        let (least, most) = source.range.unary(Op::TruncSat(from, to), Flags::empty(), bits).bounds(to);
        if least < clamp.bounds.0 {
            value = self.out.binary_int(Op::Max(to), value, clamp.bounds.0);
        }
        if most > clamp.bounds.1 {
            value = self.out.binary_int(Op::Min(to), value, clamp.bounds.1);
        }
        Some(Number { value, range })
    }
}
