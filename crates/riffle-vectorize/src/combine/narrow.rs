//! Arithmetic on [`Number`]s, which chooses the lanes of each operation.
//!
//! An operation has a least width: that of its result's range or of the bits that are read, and, unless its low bits
//! depend on low bits alone, that of its operands' ranges. It runs at that width or above: as wide as its operands
//! already are, but no wider than its users want it. So lanes are extended as late as can be, and truncated as early.

use std::cmp::Ordering::Less;

use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::analysis::ranges::Range;
use riffle_ir::{Args, Flags, IntPredicate, Op, Type, Value};

use super::{Combiner, Goal, has_plain_lanes, lane_for};

/// How many logical operations are searched for the comparison that makes a mask.
const MAX_MASK_DEPTH: usize = 4;

/// An integer of `range.bits()` in lanes that may be narrower: in all the bits that are read, it equals `value`
/// extended with the sign under which the range fits those lanes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Number {
    pub value: Value,
    pub range: Range,
}

/// The fewest bits that stand for a value of this range, of which `read` are read.
pub(super) fn bits_needed(range: &Range, read: u32) -> u32 {
    read.min(range.bits_needed(Unsigned)).min(range.bits_needed(Signed))
}

/// A sign under which all these numbers fit `bits`.
pub(super) fn common_sign(numbers: &[Number], bits: u32) -> Option<Sign> {
    [Unsigned, Signed].into_iter().find(|&sign| numbers.iter().all(|number| number.range.fits(bits, sign)))
}

impl Combiner<'_> {
    /// The number that stands for an original.
    pub(super) fn number(&self, original: Value) -> Number {
        let func = &*self.out.func;
        let extended = || {
            let (Op::Ext(_), &[source]) = (func[original].op, func[original].args.as_slice()) else { return None };
            let ty = func.ty(source);
            (has_plain_lanes(ty) || ty.is_vector() && ty.lane() == Type::I1).then_some(source)
        };
        Number {
            value: self.narrowed[original].expand().or_else(extended).unwrap_or(original),
            range: self.range(original),
        }
    }

    pub(super) fn operands<const N: usize>(&self, original: Value) -> [Number; N] {
        std::array::from_fn(|index| self.number(self.out.func[original].args[index]))
    }

    /// A constant with the shape and the width of another number.
    pub(super) fn constant(&mut self, like: Number, value: i128) -> Number {
        let range = Range::constant(like.range.bits(), value as u64);
        Number { value: self.out.func.int(self.out.func.ty(like.value).with_int(range.bits()), value), range }
    }

    pub(super) fn lane(&self, number: Number) -> u32 {
        self.out.func.ty(number.value).lane_bits()
    }

    /// The lanes in which a number is at hand; `None` if any lanes cost the same.
    pub(super) fn held(&self, number: Number) -> Option<u32> {
        let lane = self.lane(number);
        let lane = if lane == 1 { self.mask_lane(number.value) } else { lane };
        (!self.out.is_free(number.value)).then_some(lane.min(number.range.bits()))
    }

    /// The width of the comparison that a mask comes from.
    pub(super) fn mask_lane(&self, mut mask: Value) -> u32 {
        let func = &*self.out.func;
        for _ in 0..MAX_MASK_DEPTH {
            let inst = &func[self.narrowed[mask].expand().unwrap_or(mask)];
            match inst.op {
                Op::ICmp(_) | Op::FCmp(_) | Op::Trunc => return lane_for(func.ty(inst.args[0]).lane_bits()).min(64),
                Op::And | Op::Or | Op::Xor | Op::Select | Op::Shuffle(_) => mask = inst.args[0],
                _ => break,
            }
        }
        lane_for(1)
    }

    /// The number in lanes of `bits`.
    pub(super) fn at(&mut self, number: Number, bits: u32) -> Value {
        debug_assert!(self.out.func.ty(number.value).is_int(), "only integers are narrowed");
        let sign = common_sign(&[number], self.lane(number)).unwrap_or(Unsigned);
        self.out.resize(number.value, bits, sign)
    }

    /// The lanes down to which truncating a number early pays: once it fits a register, there is no more to gain.
    fn truncation_limit(&self, number: Number, goal: Goal) -> u32 {
        let ty = self.out.func.ty(number.value);
        if ty.is_vector() {
            goal.lane.max(self.model.vector_bits() / ty.lanes().next_power_of_two())
        } else {
            goal.lane
        }
    }

    /// The lanes for an operation on these operands that needs `least` bits.
    pub(super) fn width(&self, least: u32, operands: &[Number], goal: Goal) -> u32 {
        let held = || operands.iter().filter_map(|&operand| self.held(operand));
        let width = lane_for(least)
            .max(held().max().map_or(goal.lane, |held| held.min(self.truncation_limit(operands[0], goal))));
        // Truncating one result is no dearer than truncating several operands.
        let width = if held().count() > 1 { width.max(held().min().unwrap_or(0)) } else { width };
        width.min(operands[0].range.bits())
    }

    /// `op` of the operands in lanes of `bits`.
    pub(super) fn apply(&mut self, op: Op, bits: u32, operands: &[Number], range: Range) -> Number {
        // The target's long forms extend both operands in the same way.
        let narrowest = operands.iter().map(|&operand| self.lane(operand)).min().unwrap_or(bits);
        let sign = if narrowest < bits { common_sign(operands, narrowest) } else { None };
        let mut args = Args::new();
        for &operand in operands {
            args.push(match sign {
                Some(sign) => self.out.resize(operand.value, bits, sign),
                None => self.at(operand, bits),
            });
        }
        Number { value: self.out.emit(op, self.out.func.ty(args[0]), &args), range }
    }

    /// An operation whose low bits depend on the low bits of its operands alone.
    pub(super) fn modular(&mut self, op: Op, a: Number, b: Number, goal: Goal) -> Number {
        self.modular_within(op, a, b, a.range.binary(op, Flags::empty(), &b.range), goal)
    }

    fn modular_within(&mut self, op: Op, a: Number, b: Number, range: Range, goal: Goal) -> Number {
        let least = bits_needed(&range, goal.bits);
        let is_bit = |number: Number| self.lane(number) == 1 || self.out.func.constant(number.value).is_some();
        let bits = match op {
            Op::Mul => return self.multiply(a, b, range, goal),
            Op::Shl => self.width(least.max(b.range.shift_counts().1 as u32 + 1), &[a, b], goal),
            Op::And | Op::Or | Op::Xor if least == 1 && is_bit(a) && is_bit(b) => 1,
            _ => self.width(least, &[a, b], goal),
        };
        self.apply(op, bits, &[a, b], range)
    }

    /// Multiplies in the narrowest lanes, and from operands of half that width where they have it.
    fn multiply(&mut self, a: Number, b: Number, range: Range, goal: Goal) -> Number {
        let narrowest = [a, b].iter().filter_map(|&factor| self.held(factor)).min().unwrap_or(0);
        let least = lane_for(bits_needed(&range, goal.bits));
        let bits = least.max(narrowest.min(goal.lane)).min(range.bits());
        let bits = if self.is_native(Op::Mul, a.value, bits) { bits } else { least };
        let half = bits / 2;
        match common_sign(&[a, b], half) {
            Some(sign) if half >= 8 && (narrowest <= half || !self.is_native(Op::Mul, a.value, bits)) => {
                let [a, b] = [a, b].map(|factor| self.extended(factor, half, bits, sign));
                Number { value: self.out.binary(Op::Mul, a, b), range }
            }
            _ => self.apply(Op::Mul, bits, &[a, b], range),
        }
    }

    /// The number as one extension from lanes of exactly `from`, which hold it.
    pub(super) fn extended(&mut self, number: Number, from: u32, to: u32, sign: Sign) -> Value {
        let narrow = self.at(number, from);
        self.out.emit(Op::Ext(sign), self.out.func.ty(narrow).with_int(to), &[narrow])
    }

    /// An operation on the operands' exact values, read with `sign`; `None` if it is lifted and the target lacks it.
    pub(super) fn exact(&mut self, op: fn(Sign) -> Op, sign: Sign, [a, b]: [Number; 2], goal: Goal) -> Option<Number> {
        let range = a.range.binary(op(sign), Flags::empty(), &b.range);
        let both = a.range.union(&b.range);
        let sign = if both.is_non_negative() { Unsigned } else { sign };
        let operand_bits = match op(sign) {
            // Extending the sign keeps the unsigned order too.
            Op::Min(Unsigned) | Op::Max(Unsigned) => bits_needed(&both, u32::MAX),
            // The least number divided by -1 must not overflow.
            Op::Div(Signed) | Op::Rem(Signed) if b.range.contains(u64::MAX) => both.bits_needed(Signed) + 1,
            _ => both.bits_needed(sign),
        };
        let least = lane_for(operand_bits.max(bits_needed(&range, goal.bits))).min(range.bits());
        let chosen = self.width(least, &[a, b], goal);
        let bits = if self.is_native(op(sign), a.value, chosen) { chosen } else { least };
        (!op(sign).is_lifted() || self.is_native(op(sign), a.value, bits))
            .then(|| self.apply(op(sign), bits, &[a, b], range))
    }

    /// An extension or a truncation only changes the width that a number stands for.
    pub(super) fn cast(&mut self, original: Value, goal: Goal) -> Option<Number> {
        let ([source], range) = (self.operands(original), self.range(original));
        let inst = &self.out.func[original];
        let is_unchanged =
            source.value == inst.args[0] && !matches!(self.out.func[source.value].op, Op::Ext(_) | Op::Trunc);
        let least = bits_needed(&range, goal.bits);
        let bits = match self.lane(source) {
            lane if lane < least => lane_for(least),
            lane if lane > range.bits() => lane_for(least).max(goal.lane),
            lane => lane,
        };
        let is_same = is_unchanged && bits == self.lane(source).min(range.bits());
        (!is_same).then(|| Number { value: self.at(source, bits), range })
    }

    pub(super) fn compare(&mut self, original: Value, predicate: IntPredicate) -> Option<Number> {
        if let Some(test) = self.test_bits(original, predicate).or_else(|| self.count_bits(original, predicate)) {
            return Some(test);
        }
        let [a, b] = self.operands(original);
        let both = a.range.union(&b.range);
        let least = lane_for(bits_needed(&both, u32::MAX));
        if let Some(test) = self.compare_mixed_signs(predicate, a, b, least / 2) {
            return Some(test);
        }
        if let Some(test) = self.compare_with_invariant(original, predicate) {
            return Some(test);
        }
        let bits = self.width(least, &[a, b], self.usages[original].goal);
        if bits == both.bits() {
            return None;
        }
        let predicate = if both.fits(bits, Signed) { predicate } else { predicate.with_sign(Unsigned) };
        let args = [a, b].map(|operand| self.at(operand, bits));
        let value = self.out.emit(Op::ICmp(predicate), self.out.func.ty(original), &args);
        Some(Number { value, range: Range::full(1) })
    }

    /// A signed and an unsigned number that are both held in lanes of `bits` need one bit more. So they are compared as
    /// unsigned there, and a negative one is less whatever that says.
    fn compare_mixed_signs(&mut self, predicate: IntPredicate, a: Number, b: Number, bits: u32) -> Option<Number> {
        let (predicate, signed, unsigned) =
            if b.range.is_non_negative() { (predicate, a, b) } else { (predicate.swapped(), b, a) };
        let is_held = |number: Number, sign| self.held(number) == Some(bits) && number.range.fits(bits, sign);
        if predicate.sign() == Some(Unsigned) || !is_held(signed, Signed) || !is_held(unsigned, Unsigned) {
            return None;
        }
        let (x, y) = (self.at(signed, bits), self.at(unsigned, bits));
        let (ty, zero) = (self.out.func.ty(x).with_int(1), self.out.func.int(self.out.func.ty(x), 0));
        let order = self.out.emit(Op::ICmp(predicate.with_sign(Unsigned)), ty, &[x, y]);
        let (join, by_sign) = if predicate.accepts(Less) {
            (Op::Or, IntPredicate::Lt(Signed))
        } else {
            (Op::And, IntPredicate::Ge(Signed))
        };
        let sign_test = self.out.emit(Op::ICmp(by_sign), ty, &[x, zero]);
        Some(Number { value: self.out.binary(join, order, sign_test), range: Range::full(1) })
    }

    /// The same operation in narrower lanes.
    pub(super) fn narrow(&mut self, original: Value, goal: Goal) -> Option<Number> {
        let inst = &self.out.func[original];
        let (op, ty, args) = (inst.op, inst.ty, inst.args.clone());
        let (range, full) = (self.range(original), ty.lane_bits());
        let is_narrow = |&arg: &Value| has_plain_lanes(self.out.func.ty(arg)) && self.lane(self.number(arg)) < full;
        if goal.lane == full
            && !args.iter().any(is_narrow)
            && !matches!(op, Op::Mul | Op::Select | Op::Div(_) | Op::Rem(_))
        {
            return None;
        }
        let least = bits_needed(&range, goal.bits);
        let (op, sign): (fn(Sign) -> Op, _) = match op {
            Op::Mul | Op::And | Op::Or | Op::Xor | Op::Shl => {
                let [a, b] = self.operands(original);
                return Some(self.modular_within(op, a, b, range, goal));
            }
            Op::Shr(sign) | Op::RoundingShr(sign) => {
                let [x, count] = self.operands(original);
                return Some(self.shift_right(x, count, sign, op != Op::Shr(sign), goal));
            }
            Op::Abs | Op::Ctpop => {
                let [x] = self.operands(original);
                let bits = self.width(
                    x.range.bits_needed(if op == Op::Abs { Signed } else { Unsigned }).max(least),
                    &[x],
                    goal,
                );
                return Some(self.apply(op, bits, &[x], range));
            }
            Op::Select | Op::Shuffle(_) | Op::InsertElement | Op::ExtractElement => {
                return self.move_lanes(original, least, goal).map(|value| Number { value, range });
            }
            Op::Min(sign) => (Op::Min, sign),
            Op::Max(sign) => (Op::Max, sign),
            Op::Div(sign) => (Op::Div, sign),
            Op::Rem(sign) => (Op::Rem, sign),
            Op::AbsDiff(sign) => (Op::AbsDiff, sign),
            Op::HalvingAdd(sign) => (Op::HalvingAdd, sign),
            Op::HalvingSub(sign) => (Op::HalvingSub, sign),
            Op::RoundingHalvingAdd(sign) => (Op::RoundingHalvingAdd, sign),
            Op::SubSat(Unsigned) => (Op::SubSat, Unsigned),
            _ => return None,
        };
        self.exact(op, sign, self.operands(original), goal)
    }

    /// An operation that only picks lanes of some of its operands.
    fn move_lanes(&mut self, original: Value, least: u32, goal: Goal) -> Option<Value> {
        let inst = &self.out.func[original];
        let (op, ty, mut args) = (inst.op, inst.ty, inst.args.clone());
        let picked = match op {
            Op::Select => 1..3,
            Op::ExtractElement => 0..1,
            _ => 0..2,
        };
        let sources = [picked.start, picked.end - 1].map(|index| self.number(args[index]));
        let held = sources.iter().filter_map(|&source| self.held(source)).max();
        let bits = match (op, held) {
            (Op::Select, None) => lane_for(least).max(self.mask_lane(args[0]).min(goal.lane)),
            (Op::Select, Some(held)) if self.mask_lane(args[0]) < held => lane_for(least).max(held.min(goal.lane)),
            // Lanes that are already in place, as a constant, are not worth extending.
            (Op::InsertElement, _) if self.out.func.constant(args[0]).is_some_and(|base| !base.is_undefined()) => {
                return None;
            }
            (Op::InsertElement, _) if self.out.is_free(sources[0].value) => self.width(least, &sources[1..], goal),
            (Op::Select | Op::InsertElement, _) | (_, None) => self.width(least, &sources, goal),
            // A shuffle may drop lanes, which are then not worth truncating.
            (_, Some(held)) if self.out.func.ty(args[0]).lanes() >= ty.lanes() => lane_for(least).max(held),
            _ => self.width(least, &sources, goal),
        };
        if bits >= ty.lane_bits() {
            return None;
        }
        for (index, source) in picked.zip(sources) {
            args[index] = self.at(source, bits);
        }
        Some(self.out.emit(op, ty.with_int(bits), &args))
    }
}
