//! Whether all, any or an odd number of a mask's lanes are set.
//!
//! Its registers are joined into one, whose signs then go to a general register. A test of bits, or of signs alone, sets
//! the flags straight from the vector.

use riffle_codegen::lower::vector::{join_tree, on_truth_values, ones};
use riffle_codegen::lower::{Word, WordOp};
use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Flags, Reduction, Value};
use smallvec::SmallVec;

use super::families::*;
use super::{Avx, Lanes};
use crate::lower::Parts;
use crate::mir::Opcode::*;
use crate::mir::{Cond, Extra, Reg, Shape};

impl Avx<'_, '_> {
    /// The answer is in the lowest bit.
    pub(super) fn reduce_mask(&mut self, mask: Value, reduction: Reduction) -> Reg {
        let is_all = match on_truth_values(reduction) {
            Reduction::Xor => return self.parity(mask),
            Reduction::And => true,
            _ => false,
        };
        let cond = self.test_low_bits(mask, is_all).or_else(|| self.test_equality(mask, is_all));
        let cond = cond.unwrap_or_else(|| self.test_signs(mask, is_all));
        self.set_if(cond)
    }

    fn join_masks(&mut self, is_all: bool, at: Lanes, parts: Parts) -> Reg {
        join_tree(parts, |a, b| if is_all { self.and(at, a, b) } else { self.or(at, a, b) })
    }

    /// Of a truncation, which has left each lane's bit where it was.
    fn test_low_bits(&mut self, mask: Value, is_all: bool) -> Option<Cond> {
        let spaced = self.spaced(mask);
        let layout = spaced.form.layout(self.func.ty(mask));
        if spaced.form.sign == Some(Signed) || !layout.lanes.is_power_of_two() {
            return None;
        }
        let at = Lanes::of(layout, 0);
        let bits = self.constant_of_lanes(at, (0..at.count() as u32).map(|lane| Some((lane < layout.lanes).into())));
        let joined = self.join_masks(is_all, at, spaced.parts);
        self.effect(Vptest, at.shape(), &[joined, bits], Extra::None);
        Some(if is_all { Cond::B } else { Cond::Ne })
    }

    /// Whether all lanes are zeros or all ones, or any is not.
    fn test_equality(&mut self, mask: Value, is_all: bool) -> Option<Cond> {
        let spaced = self.spaced(mask);
        let layout = spaced.form.layout(self.func.ty(mask));
        let at = Lanes::of(layout, 0);
        let compared = |&part: &Reg| {
            let equal = if is_all { part } else { self.inverse_of(part, at)? };
            self.made_as(equal, EQUAL.at(at.bits), at).map(|def| (def.uses[0], def.uses[1]))
        };
        let compared: SmallVec<[(Reg, Reg); 4]> = spaced.parts.iter().map(compared).collect::<Option<_>>()?;
        let bound = compared[0].1;
        let is_ones = self.is_all_ones(bound, at);
        let is_full = (layout.lanes * at.bits).is_multiple_of(at.width);
        if !is_full || !is_ones && !self.is_zero(bound) || compared.iter().any(|pair| pair.1 != bound) {
            return None;
        }
        let joined = self.join_masks(is_ones, at, compared.iter().map(|pair| pair.0).collect());
        let (uses, holds) = match self.absorb(joined, Vpand, at) {
            _ if is_ones => ([joined, bound], Cond::B),
            Some(both) => ([both.uses[0], both.uses[1]], Cond::E),
            None => ([joined; 2], Cond::E),
        };
        self.effect(Vptest, at.shape(), &uses, Extra::None);
        Some(if is_all { holds } else { holds.inverse() })
    }

    fn test_signs(&mut self, mask: Value, is_all: bool) -> Cond {
        let (at, joined, lanes) = self.joined_mask(mask, if is_all { Reduction::And } else { Reduction::Or });
        let (signs, is_inverted) = self.sign_test(at, joined);
        if is_all == is_inverted && at.bits >= 32 && lanes as usize == at.count() && !self.in_loop() {
            self.effect(if at.bits == 32 { Vtestps } else { Vtestpd }, at.shape(), &[signs; 2], Extra::None);
        } else {
            let (word, used, _) = self.used_signs(at, joined, lanes);
            let none = if is_all == is_inverted { 0 } else { used as i32 };
            self.effect(Cmp, Shape::L, &[word], Extra::Imm(none.into()));
        }
        if is_all { Cond::E } else { Cond::Ne }
    }

    fn parity(&mut self, mask: Value) -> Reg {
        let (at, joined, lanes) = self.joined_mask(mask, Reduction::Xor);
        let (word, _, is_inverted) = self.used_signs(at, joined, lanes);
        let count = self.op(Popcnt, Shape::L, &[word]);
        if is_inverted && lanes % 2 == 1 {
            self.word_op(WordOp::Xor, Shape::L, count, Word::Constant(1))
        } else {
            count
        }
    }

    /// One register that joins those of a mask, and how many lanes it uses.
    fn joined_mask(&mut self, mask: Value, reduction: Reduction) -> (Lanes, Reg, u32) {
        let (ty, mut form) = (self.func.ty(mask), self.form_of(mask));
        // Lanes of 16 bits would each count twice.
        if reduction == Reduction::Xor && form.stride == 16 {
            form.stride = 8;
        }
        let (layout, mut parts) = (form.layout(ty), self.parts_as(mask, form.with_sign(Some(Signed))));
        let (at, last) = (Lanes::of(layout, 0), parts.len() - 1);
        if last > 0 {
            parts[last] = self.pad(reduction, at, parts[last], layout.lanes_in(last), layout.per_part());
        }
        (at, join_tree(parts, |a, b| self.join(reduction, Flags::empty(), at, a, b)), layout.lanes_in(0))
    }

    /// The [`Self::sign_bits`] of the first lanes alone, the bits that they take, and whether they are inverted.
    fn used_signs(&mut self, at: Lanes, mask: Reg, lanes: u32) -> (Reg, u64, bool) {
        let ((word, is_inverted), bits) = (self.sign_bits(at, mask), lanes << u32::from(at.bits == 16));
        (self.extend_reg(word, bits, Unsigned, Shape::L), ones(bits), is_inverted)
    }
}
