//! Integer multiplies on one register: long forms, constants, high halves, and 64-bit lanes, which have no instruction.

use riffle_ir::Sign;

use super::defs::{Def, Half};
use super::{Neon, ones, with_lanes};
use crate::isa::imm;
use crate::lower::signed;
use crate::mir::Opcode::*;
use crate::mir::{Extra, Reg, RegKind, Shape};

impl Neon<'_, '_> {
    pub(super) fn multiply(&mut self, shape: Shape, a: Reg, b: Reg) -> Reg {
        let (a, b) = if self.known_bits(a).is_some() { (b, a) } else { (a, b) };
        let (bits, factor) = (shape.lane_bits(), self.splat_value(b, shape));
        match factor {
            Some(0) => return b,
            Some(factor) if factor == ones(bits) => return self.negate(shape, a),
            Some(factor) if factor.is_power_of_two() => return self.shift_left(shape, a, factor.ilog2()),
            Some(factor) if bits > 8 && factor == ones(bits / 2) => {
                if let Some(x) = self.sign_bits_of_halves(shape, a) {
                    return self.shift_right(Sign::Signed, with_lanes(shape, bits / 2), x, bits / 2 - 1);
                }
            }
            _ => {}
        }
        if let Some(product) =
            [Sign::Unsigned, Sign::Signed].into_iter().find_map(|sign| self.multiply_long(sign, shape, a, b))
        {
            return product;
        }
        if let Some(product) = [(a, b), (b, a)].into_iter().find_map(|(sum, x)| self.distribute(shape, sum, x)) {
            return product;
        }
        if bits < 64 {
            return self.by_element(Mul, shape, None, a, b);
        }
        factor
            .and_then(|factor| self.multiply_by_shifts(shape, a, factor))
            .unwrap_or_else(|| self.multiply_by_words(a, b))
    }

    /// The register whose half-lanes' sign bits are the low bits of the half-lanes of `bits`, all else being zero.
    fn sign_bits_of_halves(&self, shape: Shape, bits: Reg) -> Option<Reg> {
        let half = shape.lane_bits() / 2;
        let (shifted, _) = self.masked_by_constant(bits, shape).filter(|found| found.1 == imm::replicate(1, half))?;
        let shift = self.made_in(shifted, shape)?;
        (shift.op == Ushr && shift.immediate() == Some(half - 1)).then_some(shift.uses[0])
    }

    /// The product as a long multiply, if both operands fit half a lane and narrowing them is worth it.
    fn multiply_long(&mut self, sign: Sign, shape: Shape, a: Reg, b: Reg) -> Option<Reg> {
        let bits = shape.lane_bits();
        let is_extended = |reg| self.extension(reg, bits, sign).is_some();
        let fits = |reg| is_extended(reg) || self.significant_bits(reg, bits, sign) <= bits / 2;
        let is_free = |reg| is_extended(reg) || self.is_uniform(reg, bits);
        let pays = bits == 64 || bits > 8 && is_free(a) && is_free(b) && (is_extended(a) || is_extended(b));
        if !pays || !fits(a) || !fits(b) {
            return None;
        }
        let [a, b] =
            [a, b].map(|reg| self.extension(reg, bits, sign).unwrap_or_else(|| self.low_lane_halves(shape, reg)));
        Some(self.long(signed(sign, Smull, Umull), bits / 2, None, a, b))
    }

    /// `(a + b) * x` of three extended operands, as a long multiply and a long multiply-accumulate.
    fn distribute(&mut self, shape: Shape, sum: Reg, x: Reg) -> Option<Reg> {
        let bits = shape.lane_bits();
        let def = self.made_by(sum).filter(|def| 2 * def.shape.lane_bits() == bits && self.is_absorbable(sum))?;
        let (sign, accumulating) = match def.op {
            Saddl | Saddw => (Sign::Signed, Smlal),
            Uaddl | Uaddw => (Sign::Unsigned, Umlal),
            Ssubl | Ssubw => (Sign::Signed, Smlsl),
            Usubl | Usubw => (Sign::Unsigned, Umlsl),
            _ => return None,
        };
        let x = self.extension(x, bits, sign)?;
        let [mut a, mut b] = [0, 1].map(|index| Half { reg: def.uses[index], high: def.shape.is_full() });
        if matches!(def.op, Saddw | Uaddw | Ssubw | Usubw) {
            if self.splat_value(a.reg, shape).is_none() || self.significant_bits(a.reg, bits, sign) > bits / 2 {
                return None;
            }
            a = self.low_lane_halves(shape, a.reg);
            if matches!(def.op, Saddw | Uaddw) {
                (a, b) = (b, a);
            }
        }
        // Two multiplies are slower than one, so in a loop this pays only where there is no single one.
        (bits == 64 || !self.in_loop()).then(|| {
            let first = self.long(signed(sign, Smull, Umull), bits / 2, None, a, x);
            self.long(accumulating, bits / 2, Some(first), b, x)
        })
    }

    /// The low half of each lane.
    fn low_lane_halves(&mut self, shape: Shape, mut x: Reg) -> Half {
        let bits = shape.lane_bits() / 2;
        let narrow = Shape::vector(bits, true);
        if let Some(masking) = self.made_as(x, And, with_lanes(shape, 8))
            && self.splat_value(masking.uses[1], shape) == Some(ones(bits))
        {
            x = masking.uses[0];
        }
        let reg = match (self.splat_value(x, shape), self.made_in(x, shape)) {
            (Some(lane), _) => self.splat_constant(narrow, lane),
            (_, Some(Def { op: Dup, uses, extra: Extra::Lane(lane), .. })) => {
                self.op_with(Dup, narrow, &uses[..1], Extra::Lane(2 * lane))
            }
            (_, Some(Def { op: Dup, uses, .. })) if uses[0].kind() == RegKind::Int => self.op(Dup, narrow, &uses[..1]),
            _ => self.narrow(Xtn, shape, x, Extra::None),
        };
        self.low_half(reg)
    }

    /// A product with a factor that is the sum or difference of two powers of two.
    fn multiply_by_shifts(&mut self, shape: Shape, x: Reg, factor: u64) -> Option<Reg> {
        let lowest = 1 << factor.trailing_zeros();
        let negated = factor.wrapping_neg();
        let (op, first, second) = match (factor - lowest, factor.wrapping_add(lowest), negated.wrapping_add(lowest)) {
            (rest, ..) if rest.is_power_of_two() => (Add, rest, lowest),
            (_, above, _) if above.is_power_of_two() || above == 0 => (Sub, above, lowest),
            (.., above) if above.is_power_of_two() => (Sub, lowest, above),
            _ => return None,
        };
        let second = self.shift_left(shape, x, second.ilog2());
        if first == 0 {
            return Some(self.negate(shape, second));
        }
        let first = self.shift_left(shape, x, first.ilog2());
        Some(self.op(op, shape, &[first, second]))
    }

    /// 64-bit lanes from their 32-bit words: the low words' long product, plus the cross products shifted up.
    fn multiply_by_words(&mut self, a: Reg, b: Reg) -> Reg {
        let is_small = |neon: &Self, reg| neon.significant_bits(reg, 64, Sign::Unsigned) <= 32;
        let (a, b) = if is_small(self, a) { (b, a) } else { (a, b) };
        let [low_a, low_b] = [a, b].map(|reg| self.low_lane_halves(Shape::V2D, reg));
        let cross = if is_small(self, b) {
            // With the low word of `b` moved up and zero beside it, one multiply puts the cross product in place.
            let raised =
                self.fold(b, Shape::V2D, |lane| lane << 32).unwrap_or_else(|| self.shift_left(Shape::V2D, b, 32));
            self.op(Mul, Shape::V4S, &[a, raised])
        } else {
            let swapped = self.fold(b, Shape::V2D, |lane| lane.rotate_left(32));
            let swapped = swapped.unwrap_or_else(|| self.op(Rev64, Shape::V4S, &[b]));
            let products = self.op(Mul, Shape::V4S, &[a, swapped]);
            let sums = self.op(Uaddlp, Shape::V4S, &[products]);
            self.shift_left(Shape::V2D, sums, 32)
        };
        self.long(Umlal, 32, Some(cross), low_a, low_b)
    }

    /// The upper half of each lane's full product.
    pub(super) fn multiply_high(&mut self, sign: Sign, shape: Shape, a: Reg, b: Reg) -> Reg {
        let bits = shape.lane_bits();
        // Doubling saturates only if both operands are the least value.
        let never_least =
            self.constant_lanes(b, shape).is_some_and(|mut lanes| lanes.all(|lane| lane != 1 << (bits - 1)));
        if sign == Sign::Signed && bits > 8 && never_least {
            let doubled = self.op(Sqdmulh, shape, &[a, b]);
            return self.shift_right(sign, shape, doubled, 1);
        }
        let op = signed(sign, Smull, Umull);
        let low = self.long(op, bits, None, self.low_half(a), self.low_half(b));
        if !shape.is_full() {
            return self.op_imm(Shrn, shape, low, bits.into());
        }
        let high = self.long(op, bits, None, Half { reg: a, high: true }, Half { reg: b, high: true });
        self.op(Uzp2, shape, &[low, high])
    }
}
