//! Sums, differences and comparisons of integers in one register.

use riffle_codegen::lower::vector::ones;
use riffle_ir::IntPredicate::{self, *};
use riffle_ir::Sign::{self, Signed, Unsigned};

use super::families::*;
use super::{Avx, Lanes};
use crate::mir::Opcode::*;
use crate::mir::Reg;

impl Avx<'_, '_> {
    pub(super) fn add(&mut self, at: Lanes, a: Reg, b: Reg) -> Reg {
        if let Some(folded) = self.fold(at, [a, b], |[a, b]| a.wrapping_add(b)) {
            return folded;
        }
        let (a, b) = self.constant_last(a, b);
        if self.is_zero(b) {
            return a;
        }
        for (x, y) in [(a, b), (b, a)] {
            if let Some(negated) = self.negation_of(at, y) {
                return self.emit(SUB.at(at.bits), at, &[x, negated]);
            }
        }
        self.emit(ADD.at(at.bits), at, &[a, b])
    }

    pub(super) fn sub(&mut self, at: Lanes, a: Reg, b: Reg) -> Reg {
        if let Some(folded) = self.fold(at, [a, b], |[a, b]| a.wrapping_sub(b)) {
            return folded;
        }
        if let Some([larger, smaller]) = self.clamped_difference(at, a, b) {
            return self.saturating(true, Unsigned, at, larger, smaller);
        }
        match self.negation_of(at, b) {
            _ if self.is_zero(b) => a,
            _ if a == b => self.zeros(at),
            Some(negated) if self.is_zero(a) => negated,
            Some(negated) => self.emit(ADD.at(at.bits), at, &[a, negated]),
            None => self.emit(SUB.at(at.bits), at, &[a, b]),
        }
    }

    /// `x` and `y`, if `a - b` is `max(x, y) - y` or `x - min(x, y)` in lanes that have a saturating difference.
    fn clamped_difference(&self, at: Lanes, a: Reg, b: Reg) -> Option<[Reg; 2]> {
        saturating(true, Unsigned).get(at.bits)?;
        let other_operand = |is_max: bool, bound: Reg, known: Reg| {
            let [x, y, _] = self.absorb(bound, extremum(is_max, Unsigned).at(at.bits), at)?.uses;
            if y == known { Some(x) } else { (x == known).then_some(y) }
        };
        other_operand(true, a, b).map(|x| [x, b]).or_else(|| other_operand(false, b, a).map(|y| [a, y]))
    }

    pub(super) fn negate(&mut self, at: Lanes, x: Reg) -> Reg {
        let zero = self.zeros(at);
        self.sub(at, zero, x)
    }

    /// The register whose negation `reg` is. The low bit of a mask is that of the mask.
    fn negation_of(&self, at: Lanes, reg: Reg) -> Option<Reg> {
        let def = self.made_by(reg).filter(|def| def.width >= at.width && self.is_absorbable(reg))?;
        let [a, b, _] = def.uses;
        if def.op == SUB.at(at.bits) {
            return self.is_zero(a).then_some(b);
        }
        let is_low_bit = def.op == Vpand && self.splat_value(b, at) == Some(1)
            || Some(def.op) == right_shift(Unsigned).get(at.bits) && def.immediate == Some(at.bits as u8 - 1);
        (is_low_bit && self.is_mask(a, at)).then_some(a)
    }

    /// All ones in each lane that is negative.
    pub(super) fn signs(&mut self, at: Lanes, x: Reg) -> Reg {
        let zero = self.zeros(at);
        self.compare(Lt(Signed), at, x, zero)
    }

    pub(super) fn absolute(&mut self, at: Lanes, x: Reg) -> Reg {
        if let Some(op) = ABS.get(at.bits) {
            return self.emit(op, at, &[x]);
        }
        let negated = self.negate(at, x);
        self.blend_by_sign(at, x, negated, x)
    }

    pub(super) fn extremum(&mut self, is_max: bool, sign: Sign, at: Lanes, a: Reg, b: Reg) -> Reg {
        let (a, b) = self.constant_last(a, b);
        // Lanes that are extended from 32 bits are ordered as each of their words is.
        let is_short = || [a, b].iter().all(|&reg| self.significant_bits(reg, 64, sign) <= 32);
        match extremum(is_max, sign).get(at.bits) {
            _ if a == b => a,
            Some(op) => self.emit(op, at, &[a, b]),
            None if is_short() => self.emit(extremum(is_max, sign).at(32), at, &[a, b]),
            None => {
                let is_greater = self.compare(Gt(sign), at, a, b);
                if is_max { self.blend(at, is_greater, a, b) } else { self.blend(at, is_greater, b, a) }
            }
        }
    }

    pub(super) fn distance(&mut self, sign: Sign, at: Lanes, a: Reg, b: Reg) -> Reg {
        let [larger, smaller] = [true, false].map(|is_max| self.extremum(is_max, sign, at, a, b));
        self.sub(at, larger, smaller)
    }

    pub(super) fn saturating(&mut self, subtracts: bool, sign: Sign, at: Lanes, a: Reg, b: Reg) -> Reg {
        if let Some(op) = saturating(subtracts, sign).get(at.bits) {
            return self.emit(op, at, &[a, b]);
        }
        let plain = |avx: &mut Self, a| if subtracts { avx.sub(at, a, b) } else { avx.add(at, a, b) };
        if (sign, at.bits) == (Unsigned, 32) {
            let limit = if subtracts { b } else { self.not(at, b) };
            let clamped = self.extremum(subtracts, sign, at, a, limit);
            return plain(self, clamped);
        }
        let result = plain(self, a);
        match (sign, subtracts) {
            (Unsigned, false) => {
                let wrapped = self.compare(Gt(sign), at, a, result);
                self.or(at, result, wrapped)
            }
            (Unsigned, true) => {
                let is_positive = self.compare(Gt(sign), at, a, b);
                self.and(at, result, is_positive)
            }
            // It has overflowed if it went the other way than the sign of `b` says.
            (Signed, _) => {
                let went = self.compare(if subtracts { Lt(sign) } else { Gt(sign) }, at, a, result);
                let (overflowed, signs) = (self.xor(at, went, b), self.signs(at, result));
                let limit = self.xor_constant(at, signs, 1 << (at.bits - 1));
                self.blend_by_sign(at, overflowed, limit, result)
            }
        }
    }

    /// `(a + b) >> 1` in 8 or 16 bits. The instruction is unsigned and rounds up, and the rest are that one with its
    /// range reflected or moved.
    pub(super) fn average(&mut self, sign: Sign, rounds: bool, at: Lanes, a: Reg, b: Reg) -> Reg {
        if (sign, rounds) == (Unsigned, false) {
            let (rounded, differing) = (self.emit(AVERAGE.at(at.bits), at, &[a, b]), self.xor(at, a, b));
            let odd = self.and_constant(at, differing, 1);
            return self.sub(at, rounded, odd);
        }
        let flipped = if rounds { 0 } else { u64::MAX } ^ u64::from(sign == Signed) << (at.bits - 1);
        let operands = [a, b].map(|reg| self.xor_constant(at, reg, flipped));
        let mean = self.emit(AVERAGE.at(at.bits), at, &operands);
        self.xor_constant(at, mean, flipped)
    }

    /// The instructions test only for equal and for signed greater.
    pub(super) fn compare(&mut self, predicate: IntPredicate, at: Lanes, a: Reg, b: Reg) -> Reg {
        if self.is_constant(a) && !self.is_constant(b) {
            return self.compare(predicate.swapped(), at, b, a);
        }
        let top = 1 << (at.bits - 1);
        if let Some(test) = self.test_one_bit(predicate, at, a, b) {
            return test;
        }
        let is_positive = |reg: Reg| self.significant_bits(reg, at.bits, Unsigned) < at.bits;
        let predicate = match (predicate, self.splat_value(b, at)) {
            _ if a == b => {
                return self
                    .splat_constant(at, if predicate.accepts(std::cmp::Ordering::Equal) { u64::MAX } else { 0 });
            }
            (Lt(Signed) | Ne, Some(0)) if self.is_mask(a, at) => return a,
            (Lt(Signed), Some(0)) if is_positive(a) => return b,
            // That spares making zeros, but takes a busier pipe.
            (Lt(Signed), Some(0)) if matches!(at.bits, 16 | 32) && !self.in_loop() => {
                return self.shift_right(Signed, at, a, at.bits - 1);
            }
            (Ne, Some(0)) if is_positive(a) => Gt(Signed),
            (Gt(Unsigned), Some(0)) => Ne,
            (Le(Unsigned), Some(0)) => Eq,
            _ if predicate.sign() == Some(Unsigned) && is_positive(a) && is_positive(b) => predicate.with_sign(Signed),
            _ => predicate,
        };
        let has_extremum = at.bits < 64;
        match predicate {
            Eq => self.emit(EQUAL.at(at.bits), at, &[a, b]),
            Gt(Signed) => self.emit(GREATER.at(at.bits), at, &[a, b]),
            Lt(Signed) => self.emit(GREATER.at(at.bits), at, &[b, a]),
            Le(Unsigned) | Ge(Unsigned) if has_extremum => {
                let bound = self.extremum(predicate == Ge(Unsigned), Unsigned, at, a, b);
                self.emit(EQUAL.at(at.bits), at, &[a, bound])
            }
            Lt(Unsigned) | Le(Unsigned) | Gt(Unsigned) | Ge(Unsigned) if !has_extremum => {
                let [a, b] = [a, b].map(|reg| self.xor_constant(at, reg, top));
                self.compare(predicate.with_sign(Signed), at, a, b)
            }
            _ => self.compare_with_neighbour(predicate, at, a, b).unwrap_or_else(|| {
                let opposite = self.compare(predicate.inverse(), at, a, b);
                self.not(at, opposite)
            }),
        }
    }

    /// `x & bit` against zero: the sign bit needs no `and`, and another is compared with itself.
    fn test_one_bit(&mut self, predicate: IntPredicate, at: Lanes, a: Reg, b: Reg) -> Option<Reg> {
        let [x, bits, _] = self.made_as(a, Vpand, at)?.uses;
        if predicate.sign().is_some()
            || !self.is_zero(b)
            || self.constant_lanes(bits, at)?.iter().any(|lane| !lane.is_power_of_two())
        {
            return None;
        }
        if self.splat_value(bits, at) == Some(1 << (at.bits - 1)) {
            return Some(self.compare(if predicate == Ne { Lt(Signed) } else { Ge(Signed) }, at, x, b));
        }
        (predicate == Ne).then(|| self.emit(EQUAL.at(at.bits), at, &[a, bits]))
    }

    /// The same test with a constant that is one off, so that it needs no inversion.
    fn compare_with_neighbour(&mut self, predicate: IntPredicate, at: Lanes, a: Reg, b: Reg) -> Option<Reg> {
        let (all, top) = (ones(at.bits), 1 << (at.bits - 1));
        let (other, step, excluded) = match predicate {
            Lt(Unsigned) => (Le(Unsigned), all, 0),
            Gt(Unsigned) => (Ge(Unsigned), 1, all),
            Le(Signed) => (Lt(Signed), 1, top - 1),
            Ge(Signed) => (Gt(Signed), all, top),
            _ => return None,
        };
        if self.constant_lanes(b, at)?.contains(&excluded) {
            return None;
        }
        let neighbour = self.fold(at, [b], |[lane]| lane.wrapping_add(step))?;
        Some(self.compare(other, at, a, neighbour))
    }
}
