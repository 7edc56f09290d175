//! Bitwise instructions and blends on one register. An inversion is absorbed, or pushed outwards.

use riffle_codegen::lower::vector::ones;
use riffle_ir::Sign::{Signed, Unsigned};

use super::families::*;
use super::{Avx, Lanes};
use crate::mir::Opcode::{self, *};
use crate::mir::Reg;

/// The bit of a float comparison's immediate that inverts it.
const INVERTED_PREDICATE: u8 = 4;

impl Avx<'_, '_> {
    /// Floats have instructions of their own, which spare them a trip to the integer units.
    fn bitwise(&mut self, op: Opcode, at: Lanes, a: Reg, b: Reg) -> Reg {
        let op = match op {
            _ if !at.is_float => op,
            Vpand => Vandps,
            Vpandn => Vandnps,
            Vpor => Vorps,
            _ => Vxorps,
        };
        self.emit(op, at, &[a, b])
    }

    pub(super) fn inverse_of(&self, reg: Reg, at: Lanes) -> Option<Reg> {
        self.made_as(reg, Vpxor, at).filter(|def| self.is_all_ones(def.uses[1], at)).map(|def| def.uses[0])
    }

    pub(super) fn not(&mut self, at: Lanes, x: Reg) -> Reg {
        if let Some(inverse) = self.inverse_of(x, at).or_else(|| self.fold(at, [x], |[lane]| !lane)) {
            return inverse;
        }
        if let Some(def) = [Vcmpps, Vcmppd].into_iter().find_map(|op| self.absorb(x, op, at)) {
            return self.emit_imm(def.op, at, &def.uses[..2], def.immediate.unwrap_or(0) ^ INVERTED_PREDICATE);
        }
        let all = self.splat_constant(at, u64::MAX);
        let signs = self.sign_source(at, x);
        if signs != x && self.is_absorbable(x) && self.is_mask(x, at) {
            return self.emit(GREATER.at(at.bits), at, &[signs, all]);
        }
        self.bitwise(Vpxor, at, x, all)
    }

    pub(super) fn and(&mut self, at: Lanes, a: Reg, b: Reg) -> Reg {
        if let Some(folded) = self.fold(at, [a, b], |[a, b]| a & b) {
            return folded;
        }
        let (a, b) = self.constant_last(a, b);
        if let Some(mask) = self.splat_value(b, at) {
            let kept = mask.trailing_ones();
            if mask == 0 || self.significant_bits(a, at.bits, Unsigned) <= kept {
                return if mask == 0 { b } else { a };
            }
            if mask == ones(kept.max(1))
                && at.bits > 8
                && !self.in_loop()
                && self.is_mask(a, at)
                && self.inverse_of(a, at).is_none()
            {
                return self.shift_right(Unsigned, at, a, at.bits - kept);
            }
        }
        if let Some(guarded) = [(a, b), (b, a)].into_iter().find_map(|(mask, x)| self.absorb_guard(at, mask, x)) {
            return guarded;
        }
        if let Some(inner) = self.absorb(a, Vpand, at)
            && let Some(both) = self.fold(at, [inner.uses[1], b], |[a, b]| a & b)
        {
            return self.and(at, inner.uses[0], both);
        }
        match [a, b].map(|reg| self.inverse_of(reg, at)) {
            _ if a == b => a,
            [Some(x), Some(y)] if self.is_absorbable(a) && self.is_absorbable(b) => {
                let either = self.or(at, x, y);
                self.not(at, either)
            }
            [Some(x), _] => self.bitwise(Vpandn, at, x, b),
            [_, Some(y)] => self.bitwise(Vpandn, at, y, a),
            _ => self.bitwise(Vpand, at, a, b),
        }
    }

    /// The lanes of `x` where `mask` is set, if an instruction gives zeros elsewhere by itself: a shift does for a count
    /// that is too large, and a saturating difference for a number that is too small.
    fn absorb_guard(&mut self, at: Lanes, mask: Reg, x: Reg) -> Option<Reg> {
        let (made, inverse) = (self.made_by(x)?, self.inverse_of(mask, at));
        let [tested, bounded, _] = self.made_as(inverse.unwrap_or(mask), EQUAL.at(at.bits), at)?.uses;
        let bounds = |is_max: bool| {
            let def = self.made_as(bounded, extremum(is_max, Unsigned).get(at.bits)?, at)?;
            if def.uses[0] == tested { self.constant_lanes(def.uses[1], at) } else { None }
        };
        // The least and the greatest lanes that pass.
        let (least, most) = (bounds(inverse.is_none()), bounds(inverse.is_some()));
        let step = u64::from(inverse.is_some());
        if [SHIFT_LEFT_EACH, right_shift_each(Unsigned)].iter().any(|family| family.get(at.bits) == Some(made.op)) {
            return (made.uses[1] == tested
                && most?.iter().all(|&most| most.wrapping_sub(step) == u64::from(at.bits) - 1))
            .then_some(x);
        }
        let amounts = self.constant_lanes(made.uses[1], at)?;
        let is_near = |(least, amount): (&u64, &u64)| {
            (least + step).checked_sub(amount.wrapping_neg() & ones(at.bits)).is_some_and(|gap| gap <= 1)
        };
        if made.op != ADD.at(at.bits) || made.uses[0] != tested || !least?.iter().zip(&amounts).all(is_near) {
            return None;
        }
        let subtracted = self.negate(at, made.uses[1]);
        Some(self.saturating(true, Unsigned, at, tested, subtracted))
    }

    pub(super) fn and_constant(&mut self, at: Lanes, x: Reg, lane: u64) -> Reg {
        let mask = self.splat_constant(at, lane);
        self.and(at, x, mask)
    }

    /// `x` where `mask` is clear.
    pub(super) fn and_not(&mut self, at: Lanes, x: Reg, mask: Reg) -> Reg {
        match self.inverse_of(mask, at).or_else(|| self.fold(at, [mask], |[lane]| !lane)) {
            Some(inverse) => self.and(at, x, inverse),
            None if self.is_all_ones(x, at) => self.not(at, mask),
            None => {
                let inverse = self.not(at, mask);
                self.absorb_guard(at, inverse, x).unwrap_or_else(|| self.bitwise(Vpandn, at, mask, x))
            }
        }
    }

    pub(super) fn or(&mut self, at: Lanes, a: Reg, b: Reg) -> Reg {
        if let Some(folded) = self.fold(at, [a, b], |[a, b]| a | b) {
            return folded;
        }
        let (a, b) = self.constant_last(a, b);
        if let Some(blended) = self.merge_masked(at, a, b) {
            return blended;
        }
        let inverse = |reg: Reg| if self.is_absorbable(reg) { self.inverse_of(reg, at) } else { None };
        let neither = match [a, b].map(inverse) {
            _ if a == b || self.is_zero(b) => return a,
            _ if self.is_all_ones(b, at) => return b,
            [Some(x), Some(y)] => self.and(at, x, y),
            [Some(x), None] => self.and_not(at, x, b),
            [None, Some(y)] => self.and_not(at, y, a),
            _ => return self.bitwise(Vpor, at, a, b),
        };
        self.not(at, neither)
    }

    /// `(x & mask) | y` as a blend, if `y` is a constant or an `and` that has no bit of a constant mask.
    fn merge_masked(&mut self, at: Lanes, a: Reg, b: Reg) -> Option<Reg> {
        let [x, mask, _] = self.absorb(a, Vpand, at)?.uses;
        let (y, other) = self.absorb(b, Vpand, at).map_or((b, b), |def| (def.uses[0], def.uses[1]));
        let (kept, others) = (self.constant_lanes(mask, at)?, self.constant_lanes(other, at)?);
        let is_apart = |(kept, other): (&u64, &u64)| kept & other == 0 && (y == b || kept | other == ones(at.bits));
        if kept.iter().zip(&others).all(is_apart) { self.blend_by_constant(at, mask, x, y) } else { None }
    }

    pub(super) fn xor(&mut self, at: Lanes, a: Reg, b: Reg) -> Reg {
        if let Some(folded) = self.fold(at, [a, b], |[a, b]| a ^ b) {
            return folded;
        }
        let (a, b) = self.constant_last(a, b);
        if let Some(inner) = self.made_as(a, Vpxor, at)
            && let Some(both) = self.fold(at, [inner.uses[1], b], |[a, b]| a ^ b)
        {
            return self.xor(at, inner.uses[0], both);
        }
        match b {
            _ if a == b => self.zeros(at),
            _ if self.is_zero(b) => a,
            _ if self.is_all_ones(b, at) => self.not(at, a),
            _ => self.bitwise(Vpxor, at, a, b),
        }
    }

    pub(super) fn xor_constant(&mut self, at: Lanes, x: Reg, lane: u64) -> Reg {
        let flipped = self.splat_constant(at, lane);
        self.xor(at, x, flipped)
    }

    /// 1 in each lane of a mask that is set.
    pub(super) fn low_bit_of_mask(&mut self, at: Lanes, mask: Reg) -> Reg {
        let signs = self.sign_source(at, mask);
        if signs != mask && at.bits > 8 {
            self.shift_right(Unsigned, at, signs, at.bits - 1)
        } else {
            self.and_constant(at, mask, 1)
        }
    }

    /// A register whose lanes have the signs of those of `x`: what was shifted or compared to make them, if anything.
    pub(super) fn sign_source(&self, at: Lanes, x: Reg) -> Reg {
        let shifted = right_shift(Signed).get(at.bits).and_then(|op| self.made_as(x, op, at));
        let negative = self.made_as(x, GREATER.at(at.bits), at).filter(|def| self.is_zero(def.uses[0]));
        shifted.map(|def| def.uses[0]).or(negative.map(|def| def.uses[1])).unwrap_or(x)
    }

    /// As [`Self::sign_source`], and whether the signs are the opposite ones.
    pub(super) fn sign_test(&self, at: Lanes, mask: Reg) -> (Reg, bool) {
        let inverse = self.inverse_of(mask, at);
        let mask = inverse.unwrap_or(mask);
        match self.made_as(mask, GREATER.at(at.bits), at) {
            _ if at.bits == 16 => (mask, inverse.is_some()),
            Some(def) if self.is_all_ones(def.uses[1], at) => (def.uses[0], inverse.is_none()),
            _ => (self.sign_source(at, mask), inverse.is_some()),
        }
    }

    /// The even lanes of one register and the odd lanes of another.
    pub(super) fn blend_odd(&mut self, at: Lanes, even: Reg, odd: Reg) -> Reg {
        self.emit_imm(if at.bits == 16 { Vpblendw } else { Vpblendd }, at, &[even, odd], 0xaa)
    }

    /// The lanes of `then` where `mask` is set, and those of `otherwise` where it is clear.
    pub(super) fn blend(&mut self, at: Lanes, mask: Reg, then: Reg, otherwise: Reg) -> Reg {
        let (mask, then, otherwise) =
            self.inverse_of(mask, at).map_or((mask, then, otherwise), |mask| (mask, otherwise, then));
        match [then, otherwise].map(|reg| (self.is_zero(reg), self.is_all_ones(reg, at))) {
            _ if then == otherwise => then,
            [_, (true, _)] => self.and(at, mask, then),
            [(true, _), _] => self.and_not(at, otherwise, mask),
            [(_, true), _] => self.or(at, mask, otherwise),
            _ => self
                .blend_by_constant(at, mask, then, otherwise)
                .or_else(|| self.blend_by_arithmetic(at, mask, then, otherwise))
                .unwrap_or_else(|| self.blend_by_sign(at, mask, then, otherwise)),
        }
    }

    /// As [`Self::blend`], by the sign of each lane; lanes of 16 bits need it in both bytes.
    pub(super) fn blend_by_sign(&mut self, at: Lanes, signs: Reg, then: Reg, otherwise: Reg) -> Reg {
        let (signs, is_inverted) = self.sign_test(at, signs);
        let uses = if is_inverted { [then, otherwise, signs] } else { [otherwise, then, signs] };
        // A float blend between integer instructions waits a cycle each way, which doubles the recurrence of a minimum.
        // A comparison's mask has its sign in every byte, so the blend of bytes serves.
        let is_compared = at.bits == 64 && self.made_by(signs).is_some_and(|def| def.op == Vpcmpgtq);
        self.emit(if is_compared && !at.is_float { Vpblendvb } else { BLEND.at(at.bits) }, at, &uses)
    }

    fn blend_by_constant(&mut self, at: Lanes, mask: Reg, then: Reg, otherwise: Reg) -> Option<Reg> {
        let chosen = |bits: u32| {
            let lanes = self.constant_lanes(mask, at.with_bits(bits))?;
            lanes
                .iter()
                .rev()
                .try_fold(0, |chosen, &lane| (lane == 0 || lane == ones(bits)).then_some(chosen << 1 | lane as u32 & 1))
        };
        let (op, chosen) = match (chosen(32), chosen(16)) {
            (Some(0), _) => return Some(otherwise),
            (Some(chosen), _) if chosen.count_ones() == at.width / 32 => return Some(then),
            (Some(chosen), _) => (if at.is_float { Vblendps } else { Vpblendd }, chosen),
            (_, Some(chosen)) if !at.is_whole() || chosen >> 8 == chosen & 0xff => (Vpblendw, chosen),
            _ => return None,
        };
        Some(self.emit_imm(op, at, &[otherwise, then], chosen as u8))
    }

    /// Where one side is the other with a term added, the mask clears the term. That is cheaper than a variable blend,
    /// and keeps the mask out of a recurrence.
    fn blend_by_arithmetic(&mut self, at: Lanes, mask: Reg, then: Reg, otherwise: Reg) -> Option<Reg> {
        let (add, sub) = (ADD.at(at.bits), SUB.at(at.bits));
        let difference = |changed: Reg, kept: Reg| {
            let def = [add, sub, Vpor, Vpxor].into_iter().find_map(|op| self.absorb(changed, op, at))?;
            match def.uses {
                [a, b, _] if a == kept => Some((def.op, b)),
                [a, b, _] if b == kept && def.op != sub => Some((def.op, a)),
                _ => None,
            }
        };
        let (op, kept, term) = match (difference(then, otherwise), difference(otherwise, then)) {
            (Some((op, term)), _) if op == add && self.splat_value(term, at) == Some(1) => (sub, otherwise, mask),
            (Some((op, term)), _) => (op, otherwise, self.and(at, mask, term)),
            (_, Some((op, term))) => (op, then, self.and_not(at, term, mask)),
            _ => return None,
        };
        Some(self.emit(op, at, &[kept, term]))
    }
}
