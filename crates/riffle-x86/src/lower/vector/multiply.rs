//! Products in one register.
//!
//! Bytes have no multiply, and a product that is wider than its factors is made only of the even lanes. Both take the
//! even and the odd lanes apart, which needs no permute.

use riffle_codegen::lower::signed;
use riffle_codegen::lower::vector::ones;
use riffle_ir::IntPredicate::Eq;
use riffle_ir::Sign::{self, Signed, Unsigned};

use super::constants::LaneValues;
use super::defs::Def;
use super::families::*;
use super::{Avx, Lanes};
use crate::mir::Opcode::*;
use crate::mir::Reg;

impl Avx<'_, '_> {
    pub(super) fn multiply(&mut self, at: Lanes, a: Reg, b: Reg) -> Reg {
        if let Some(folded) = self.fold(at, [a, b], |[a, b]| a.wrapping_mul(b)) {
            return folded;
        }
        let (a, b) = self.constant_last(a, b);
        if let Some(product) = self.multiply_by_shifts(at, a, b) {
            return product;
        }
        let are_signs = |lanes: LaneValues| lanes.iter().all(|&lane| at.signed(lane).unsigned_abs() <= 1);
        if at.bits <= 32 && self.constant_lanes(b, at).is_some_and(are_signs) {
            return self.emit([Vpsignb, Vpsignw, Vpsignd][at.bits.ilog2() as usize - 3], at, &[a, b]);
        }
        match at.bits {
            8 => {
                let pairs = at.with_bits(16);
                let even = self.emit(Vpmullw, at, &[a, b]);
                let odd = [self.and_constant(pairs, a, 0xff00), self.shift_right(Unsigned, pairs, b, 8)];
                let (even, odd) = (self.and_constant(pairs, even, 0xff), self.emit(Vpmullw, at, &odd));
                self.or(at, even, odd)
            }
            16 => self.emit(Vpmullw, at, &[a, b]),
            32 => self.multiply_short(at, a, b).unwrap_or_else(|| self.emit(Vpmulld, at, &[a, b])),
            _ => self.multiply_long(at, a, b),
        }
    }

    /// A power of two is a shift. Only lanes of 16 bits multiply as fast as a shift and a sum.
    fn multiply_by_shifts(&mut self, at: Lanes, x: Reg, factors: Reg) -> Option<Reg> {
        let Some(factor) = self.splat_value(factors, at) else {
            let op = SHIFT_LEFT_EACH.get(at.bits)?;
            if self.constant_lanes(factors, at)?.iter().any(|lane| lane.count_ones() > 1) {
                return None;
            }
            let counts = self.fold(at, [factors], |[lane]| lane.trailing_zeros().into())?;
            return Some(self.emit(op, at, &[x, counts]));
        };
        let power =
            |lane: u64| ((lane & ones(at.bits)).count_ones() <= 1).then(|| (lane & ones(at.bits)).trailing_zeros());
        if let Some(count) = power(factor) {
            return Some(self.shift_left(at, x, count));
        }
        let is_one_instruction =
            at.bits == 16 || at.bits > 16 && self.significant_bits(x, at.bits, Unsigned) < at.bits / 2;
        if is_one_instruction && factor != ones(at.bits) {
            return None;
        }
        let terms = [factor.wrapping_neg(), factor - 1, factor.wrapping_add(1), 1u64.wrapping_sub(factor)].map(power);
        let (form, count) = terms.into_iter().enumerate().find_map(|(form, count)| Some((form, count?)))?;
        let shifted = self.shift_left(at, x, count);
        Some(match form {
            0 => self.negate(at, shifted),
            1 => self.add(at, shifted, x),
            2 => self.sub(at, shifted, x),
            _ => self.sub(at, x, shifted),
        })
    }

    /// Factors of 32 bits that fit 16 take `vpmaddwd`, if one has zeros above for the second product.
    fn multiply_short(&mut self, at: Lanes, a: Reg, b: Reg) -> Option<Reg> {
        if [a, b].iter().any(|&reg| self.significant_bits(reg, 32, Signed) > 16) {
            return None;
        }
        let is_clear = |reg: Reg| self.significant_bits(reg, 32, Unsigned) <= 16;
        let uses = match [a, b].map(is_clear) {
            [true, _] => [a, self.low_bits_source(at, b)],
            [_, true] => [self.low_bits_source(at, a), b],
            _ => match [(a, b), (b, a)].into_iter().find_map(|(a, b)| Some((a, self.cleared_above(at, b)?))) {
                Some((a, b)) => [self.low_bits_source(at, a), b],
                None => return None,
            },
        };
        Some(self.emit(Vpmaddwd, at, &uses))
    }

    /// The low 16 bits of each lane of 32 with zeros above, if that costs nothing more in a loop.
    fn cleared_above(&mut self, at: Lanes, x: Reg) -> Option<Reg> {
        if self.is_constant(x) || !self.defined_here(x) && self.in_loop() {
            return Some(self.and_constant(at, x, 0xffff));
        }
        if let Some(def) = self.absorb(x, Vpsrad, at).filter(|def| def.immediate == Some(16)) {
            return Some(self.shift_right(Unsigned, at, def.uses[0], 16));
        }
        self.absorb(x, Vpmovsxwd, at).map(|def| self.emit(Vpmovzxwd, at, &def.uses[..1]))
    }

    /// A register whose lanes have the same low halves as those of `x`, without the work of extending them.
    fn low_bits_source(&mut self, at: Lanes, x: Reg) -> Reg {
        let Some(def) = self.made_by(x).filter(|def| def.width >= at.width) else { return x };
        let (half, [a, b, _]) = (at.bits / 2, def.uses);
        let is_half = |def: &Def| def.immediate == Some(half as u8);
        match def.op {
            Vpand if self.splat_value(b, at) == Some(ones(half)) => a,
            Vpblendd if at.bits == 64 && def.immediate == Some(0xaa) => a,
            Vpsrad if at.bits == 32 && is_half(&def) => {
                self.made_as(a, Vpslld, at).filter(is_half).map_or(x, |def| def.uses[0])
            }
            op if [UNPACK_LOW, UNPACK_HIGH].iter().any(|family| family.at(half) == op)
                && self.is_absorbable(x)
                && !self.is_constant(b) =>
            {
                self.emit(op, at, &[a, a])
            }
            _ => x,
        }
    }

    /// The whole products of the low 32 bits of each lane of 64.
    pub(super) fn multiply_even(&mut self, sign: Sign, at: Lanes, a: Reg, b: Reg) -> Reg {
        let uses = [a, b].map(|reg| self.low_bits_source(at.with_bits(64), reg));
        self.emit(signed(sign, Vpmuldq, Vpmuludq), at, &uses)
    }

    /// The whole products of the even and of the odd lanes of 32 bits.
    pub(super) fn multiply_apart(&mut self, sign: Sign, at: Lanes, a: Reg, b: Reg) -> [Reg; 2] {
        let [x, y] = [a, b].map(|reg| self.odd_words(at, reg));
        [self.multiply_even(sign, at, a, b), self.multiply_even(sign, at, x, y)]
    }

    /// Each odd word in the place of the even one before it, with anything in its own.
    pub(super) fn odd_words(&mut self, at: Lanes, x: Reg) -> Reg {
        if self.repeats_every(x, at, 32) {
            return x;
        }
        let folded = self.fold(at.with_bits(64), [x], |[lane]| lane >> 32);
        folded.unwrap_or_else(|| self.emit_imm(Vpshufd, at, &[x], 0b11_11_01_01))
    }

    fn multiply_long(&mut self, at: Lanes, a: Reg, b: Reg) -> Reg {
        let fits = |reg: Reg, sign: Sign| self.significant_bits(reg, 64, sign) <= 32;
        let is_short = [a, b].map(|reg| fits(reg, Unsigned));
        if is_short != [true; 2] && fits(a, Signed) && fits(b, Signed) {
            return self.multiply_even(Signed, at, a, b);
        }
        let (low, mut crossed) = (self.multiply_even(Unsigned, at, a, b), self.zeros(at));
        for ((x, y), is_short) in [(a, b), (b, a)].into_iter().zip(is_short) {
            if !is_short {
                let high = self.shift_right(Unsigned, at, x, 32);
                let product = self.multiply_even(Unsigned, at, high, y);
                crossed = self.add(at, crossed, product);
            }
        }
        let high = self.shift_left(at, crossed, 32);
        self.add(at, low, high)
    }

    pub(super) fn multiply_high(&mut self, sign: Sign, at: Lanes, a: Reg, b: Reg) -> Reg {
        let (pairs, op) = (at.with_bits(16), signed(sign, Vpmulhw, Vpmulhuw));
        match at.bits {
            8 => {
                let even = [a, b].map(|reg| self.shift_left(pairs, reg, 8));
                let odd = [a, b].map(|reg| self.and_constant(pairs, reg, 0xff00));
                let (even, odd) = (self.emit(op, at, &even), self.emit(op, at, &odd));
                let (even, odd) = (self.shift_right(Unsigned, pairs, even, 8), self.and_constant(pairs, odd, 0xff00));
                self.or(at, even, odd)
            }
            16 => self.emit(op, at, &[a, b]),
            _ => {
                let [even, odd] = self.multiply_apart(sign, at, a, b);
                let even = self.odd_words(at, even);
                self.blend_odd(at, even, odd)
            }
        }
    }

    /// `(2 * a * b) >> width` in 16 or 32 bits, signed and saturated.
    pub(super) fn multiply_doubling(&mut self, rounds: bool, at: Lanes, a: Reg, b: Reg) -> Reg {
        let result = match (at.bits, rounds) {
            (16, true) => self.emit(Vpmulhrsw, at, &[a, b]),
            (16, false) => {
                let (high, low) = (self.multiply_high(Signed, at, a, b), self.emit(Vpmullw, at, &[a, b]));
                let (high, low) = (self.shift_left(at, high, 1), self.shift_right(Unsigned, at, low, 15));
                self.or(at, high, low)
            }
            _ => {
                let wide = at.with_bits(64);
                let half = self.splat_constant(wide, u64::from(rounds) << 30);
                let [even, odd] = self.multiply_apart(Signed, at, a, b).map(|product| self.add(wide, product, half));
                let (even, odd) = (self.shift_right(Unsigned, wide, even, 31), self.shift_left(wide, odd, 1));
                self.blend_odd(at, even, odd)
            }
        };
        // Only the square of the least number overflows, and nothing else gives that number.
        let least = 1 << (at.bits - 1);
        let excludes_least = |reg: Reg| {
            self.constant_lanes(reg, at).is_some_and(|lanes| !lanes.contains(&least))
                || [Signed, Unsigned].iter().any(|&sign| self.significant_bits(reg, at.bits, sign) < at.bits)
        };
        if excludes_least(a) || excludes_least(b) {
            return result;
        }
        let least = self.splat_constant(at, least);
        let overflowed = self.compare(Eq, at, result, least);
        self.xor(at, result, overflowed)
    }
}
