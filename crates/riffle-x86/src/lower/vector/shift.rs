//! Shifts of one register.
//!
//! Bytes have none, so they are shifted in pairs and masked. Lanes of 16 bits have no count of their own, so the even
//! and the odd ones are shifted apart as 32 bits, or are multiplied. Lanes of 64 bits have no arithmetic shift.

use riffle_codegen::lower::vector::ones;
use riffle_ir::IntPredicate::Eq;
use riffle_ir::Sign::{self, Signed, Unsigned};

use super::families::*;
use super::{Avx, Lanes};
use crate::mir::Opcode::*;
use crate::mir::Reg;

/// The counts of a shift. One that equals the width gives zero, unless signs are shifted in.
#[derive(Clone, Copy)]
pub(super) struct Counts {
    pub reg: Reg,
    /// All lanes have the same.
    pub is_uniform: bool,
}

impl Avx<'_, '_> {
    pub(super) fn shift_left(&mut self, at: Lanes, x: Reg, count: u32) -> Reg {
        let shifted = self.shift_left_loosely(at, x, count);
        let spills_over = at.bits == 8 && count > 1 && self.significant_bits(x, 8, Unsigned) + count > 8;
        if spills_over { self.and_constant(at, shifted, 0xff << count.min(8)) } else { shifted }
    }

    /// Leaves garbage in the bits that it empties in a byte.
    pub(super) fn shift_left_loosely(&mut self, at: Lanes, x: Reg, count: u32) -> Reg {
        if let Some(folded) = self.fold(at, [x], |[lane]| lane.checked_shl(count).unwrap_or(0)) {
            return folded;
        }
        match count {
            0 => x,
            _ if count >= at.bits => self.zeros(at),
            1 => self.emit(ADD.at(at.bits), at, &[x, x]),
            _ => self.emit_imm(SHIFT_LEFT.at(at.bits.max(16)), at, &[x], count as u8),
        }
    }

    pub(super) fn shift_right(&mut self, sign: Sign, at: Lanes, x: Reg, count: u32) -> Reg {
        let (bits, words) = (at.bits, at.with_bits(32));
        let count = if sign == Signed { count.min(bits - 1) } else { count };
        let lane = |lane: u64| if sign == Signed { (at.signed(lane) >> count) as u64 } else { lane >> count };
        if count >= bits {
            return self.zeros(at);
        }
        if let Some(folded) = self.fold(at, [x], |[bits]| lane(bits)) {
            return folded;
        }
        match right_shift(sign).get(bits) {
            _ if count == 0 || sign == Signed && self.is_mask(x, at) => x,
            Some(op) => {
                let x = if count == bits - 1 { self.sign_source(at, x) } else { x };
                self.emit_imm(op, at, &[x], count as u8)
            }
            None if sign == Unsigned => {
                let pairs = self.emit_imm(Vpsrlw, at, &[x], count as u8);
                self.and_constant(at, pairs, 0xff >> count)
            }
            None if count == bits - 1 => self.signs(at, x),
            None if bits == 64 && self.significant_bits(x, 64, Signed) <= 32 => self.shift_right(sign, words, x, count),
            None if bits == 64 && count <= 32 => {
                let (low, high) = (self.shift_right(Unsigned, at, x, count), self.shift_right(sign, words, x, count));
                self.blend_odd(words, low, high)
            }
            None if bits == 64 => {
                let (high, signs) =
                    (self.shift_right(sign, words, x, count - 32), self.shift_right(sign, words, x, 31));
                let low = self.shift_right(Unsigned, at, high, 32);
                self.blend_odd(words, low, signs)
            }
            None => {
                let logical = self.shift_right(Unsigned, at, x, count);
                self.extend_by_bias(at, logical, bits - count)
            }
        }
    }

    /// The first lane, as the 64-bit count that shifts a whole register.
    fn whole_count(&mut self, at: Lanes, counts: Reg) -> Reg {
        self.emit(extension(Unsigned, at.bits).at(64), at.half(), &[counts])
    }

    /// The counts of the even and of the odd lanes, in lanes twice as wide.
    fn split_counts(&mut self, at: Lanes, counts: Reg) -> [Reg; 2] {
        let wide = at.with_bits(2 * at.bits);
        [self.and_constant(wide, counts, ones(at.bits)), self.shift_right(Unsigned, wide, counts, at.bits)]
    }

    pub(super) fn shift_left_by(&mut self, at: Lanes, x: Reg, counts: Counts) -> Reg {
        if let Some(count) = self.splat_value(counts.reg, at) {
            return self.shift_left(at, x, count.min(64) as u32);
        }
        if at.bits == 8
            && let Some(byte) = self.splat_value(x, at)
        {
            return self.look_up(at, counts.reg, |count| byte << count);
        }
        if let Some(op) = SHIFT_LEFT_EACH.get(at.bits) {
            return self.emit(op, at, &[x, counts.reg]);
        }
        if let Some(powers) = self.fold(at, [counts.reg], |[count]| 1 << count.min(63)) {
            return self.multiply(at, x, powers);
        }
        if counts.is_uniform {
            let count = self.whole_count(at, counts.reg);
            let shifted = self.emit(Vpsllw, at, &[x, count]);
            return self.keep_within_bytes(at, shifted, counts.reg, |count| 0xff << count);
        }
        if at.bits == 8 {
            let powers = self.look_up(at, counts.reg, |count| 1 << count);
            return self.multiply(at, x, powers);
        }
        let (words, [even, odd]) = (at.with_bits(32), self.split_counts(at, counts.reg));
        let high = self.and_constant(words, x, 0xffff_0000);
        let (even, odd) = (self.emit(Vpsllvd, at, &[x, even]), self.emit(Vpsllvd, at, &[high, odd]));
        self.blend_odd(at, even, odd)
    }

    /// If the lanes are bytes, clears the bits that a shift of pairs has brought in from a neighbour.
    fn keep_within_bytes(&mut self, at: Lanes, shifted: Reg, counts: Reg, kept: fn(u64) -> u64) -> Reg {
        if at.bits > 8 {
            return shifted;
        }
        let mask = self.look_up(at, counts, kept);
        self.and(at, shifted, mask)
    }

    pub(super) fn shift_right_by(&mut self, sign: Sign, at: Lanes, x: Reg, counts: Counts) -> Reg {
        if let Some(count) = self.splat_value(counts.reg, at) {
            return self.shift_right(sign, at, x, count.min(64) as u32);
        }
        if let Some(op) = right_shift_each(sign).get(at.bits) {
            return self.emit(op, at, &[x, counts.reg]);
        }
        if at.bits == 8
            && let Some(byte) = self.splat_value(x, at)
        {
            let extended = if sign == Signed { at.signed(byte) } else { byte as i64 };
            return self.look_up(at, counts.reg, |count| (extended >> count) as u64);
        }
        let is_constant = self.is_constant(counts.reg);
        match (at.bits, sign) {
            (8 | 64, Signed) if is_constant => {
                let logical = self.shift_right_by(Unsigned, at, x, counts);
                let bias = self.fold(at, [counts.reg], |[count]| 1 << (at.bits - 1) >> count.min(63)).unwrap_or(x);
                let biased = self.xor(at, logical, bias);
                self.sub(at, biased, bias)
            }
            // The inverse of a negative number has zeros to shift in.
            (8 | 64, Signed) => {
                let signs = self.signs(at, x);
                let positive = self.xor(at, x, signs);
                let shifted = self.shift_right_by(Unsigned, at, positive, counts);
                self.xor(at, shifted, signs)
            }
            _ if counts.is_uniform => {
                let count = self.whole_count(at, counts.reg);
                let shifted = self.emit(right_shift(sign).at(16), at, &[x, count]);
                self.keep_within_bytes(at, shifted, counts.reg, |count| 0xff >> count)
            }
            (8, _) => self.shift_bytes_right(at, x, counts.reg),
            _ => self.shift_by_multiplying(sign, at, x, counts.reg).unwrap_or_else(|| {
                let (words, [even, odd]) = (at.with_bits(32), self.split_counts(at, counts.reg));
                let low = if sign == Signed {
                    self.extend_in_place(words, x, 16)
                } else {
                    self.and_constant(words, x, 0xffff)
                };
                let [even, odd] =
                    [[low, even], [x, odd]].map(|uses| self.emit(right_shift_each(sign).at(32), at, &uses));
                self.blend_odd(at, even, odd)
            }),
        }
    }

    /// A right shift of 16 bits by a constant is the high half of a product, if the power of two fits a lane.
    fn shift_by_multiplying(&mut self, sign: Sign, at: Lanes, x: Reg, counts: Reg) -> Option<Reg> {
        let powers = self.fold(at, [counts], |[count]| 1 << 16 >> count.min(16))?;
        let mut result = self.multiply_high(sign, at, x, powers);
        for count in 0..=u32::from(sign == Signed) {
            let mask = self.fold(at, [counts], |[own]| if own == count.into() { u64::MAX } else { 0 })?;
            if !self.is_zero(mask) {
                let shifted = self.shift_right(sign, at, x, count);
                result = self.blend(at, mask, shifted, result);
            }
        }
        Some(result)
    }

    /// Multiplies each byte, alone in 16 bits, by the power of two that leaves the result in bits 7 to 14.
    fn shift_bytes_right(&mut self, at: Lanes, x: Reg, counts: Reg) -> Reg {
        let (pairs, power) = (at.with_bits(16), |count: u64| 0x80 >> count.min(8));
        if self.constant_lanes(counts, pairs).is_some_and(|lanes| lanes.iter().all(|lane| lane >> 8 == lane & 0xff)) {
            let each = Counts { reg: self.and_constant(pairs, counts, 0xff), is_uniform: false };
            let kept = self.fold(at, [counts], |[count]| 0xff >> count.min(8)).unwrap_or(counts);
            let shifted = self.shift_right_by(Unsigned, pairs, x, each);
            return self.and(at, shifted, kept);
        }
        let powers = self.fold(at, [counts], |[count]| power(count)).unwrap_or_else(|| self.look_up(at, counts, power));
        let ([even, odd], [even_powers, odd_powers]) = (self.split_counts(at, x), self.split_counts(at, powers));
        let (even, odd) = (self.multiply(pairs, even, even_powers), self.multiply(pairs, odd, odd_powers));
        let (even, odd) = (self.shift_right(Unsigned, pairs, even, 7), self.shift_left(pairs, odd, 1));
        let odd = self.and_constant(pairs, odd, 0xff00);
        self.or(at, even, odd)
    }

    pub(super) fn funnel_shift(&mut self, is_left: bool, at: Lanes, [high, low]: [Reg; 2], counts: Counts) -> Reg {
        let own = Counts { reg: self.and_constant(at, counts.reg, u64::from(at.bits) - 1), ..counts };
        if let Some(count) = self.splat_value(own.reg, at) {
            let left = if is_left { count as u32 } else { at.bits - count as u32 };
            if high == low && left.is_multiple_of(8) && left % at.bits != 0 {
                let (size, turned) = (u64::from(at.bits / 8), u64::from((at.bits - left) / 8));
                return self.shuffle_bytes(at, high, |byte| byte - byte % size + (byte + turned) % size);
            }
            let (high, low) = (self.shift_left(at, high, left), self.shift_right(Unsigned, at, low, at.bits - left));
            return self.or(at, high, low);
        }
        let width = self.splat_constant(at, at.bits.into());
        let rest = Counts { reg: self.sub(at, width, own.reg), ..counts };
        let (left, right) = if is_left { (own, rest) } else { (rest, own) };
        let (high, low) = (self.shift_left_by(at, high, left), self.shift_right_by(Unsigned, at, low, right));
        self.or(at, high, low)
    }

    /// It has overflowed if shifting back gives another number.
    pub(super) fn shift_saturating(&mut self, sign: Sign, at: Lanes, x: Reg, counts: Counts) -> Reg {
        let shifted = self.shift_left_by(at, x, counts);
        let back = self.shift_right_by(sign, at, shifted, counts);
        let fits = self.compare(Eq, at, back, x);
        let signs = if sign == Signed { self.signs(at, x) } else { self.zeros(at) };
        let limit = self.xor_constant(at, signs, ones(at.bits - u32::from(sign == Signed)));
        self.blend(at, fits, shifted, limit)
    }
}
