//! Bit casts. Between types that lie in registers as they do in memory they cost nothing. All others go through the
//! value's bits as 64-bit words in general registers, which also serves to load and store lanes of odd widths.

use riffle_codegen::lower::vector::{has_wide_lanes, is_in_vector_bytes, is_in_words, join_pairs, ones};
use riffle_codegen::lower::{Word, WordOp};
use riffle_ir::IntPredicate::Eq;
use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Type, Value};

use super::families::*;
use super::spacing::{Form, Spaced};
use super::{Avx, Lanes, Layout};
use crate::lower::Parts;
use crate::mir::Opcode::*;
use crate::mir::{Reg, Shape};

impl Avx<'_, '_> {
    pub(super) fn bitcast(&mut self, value: Value) {
        let (source, to) = (self.func[value].args[0], self.func.ty(value));
        let from = self.func.ty(source);
        if from.is_vector() && to.is_vector() && from.lanes() == to.lanes() && !has_wide_lanes(to) {
            let spaced = self.spaced_as(source, self.working_form(value, &[source]));
            return self.finish_spaced(value, spaced);
        }
        if from == to || is_in_vector_bytes(from) && is_in_vector_bytes(to) {
            let parts = self.parts(source);
            let parts = match [from, to].map(has_wide_lanes) {
                [true, false] => join_pairs(&parts, |low, high| self.join_halves(low, high)),
                [false, true] => (0..to.lanes() as usize).map(|lane| self.half_of(parts[lane / 2], lane % 2)).collect(),
                _ => parts,
            };
            return self.finish(value, &parts);
        }
        if self.is_own_load(source) && (is_in_vector_bytes(to) || is_in_words(to)) {
            let parts = self.load_instead(source, to, 0);
            return self.finish(value, &parts);
        }
        let word_layout = Layout::new(to.bits().div_ceil(64), if to.bits() <= 32 { 32 } else { 64 });
        let per_part = |ty: Type| if has_wide_lanes(ty) { 2 } else { 4 };
        let words = if is_in_words(from) {
            self.parts(source)
        } else if is_in_vector_bytes(from) {
            let (parts, each) = (self.parts(source), per_part(from));
            (0..word_layout.lanes as usize)
                .map(|word| self.lane_in_general(parts[word / each], word_layout.bits, (word % each) as u8))
                .collect()
        } else if has_wide_lanes(from) {
            let parts = self.parts(source);
            self.join_fields(from, |_, index| parts[index])
        } else {
            let spaced = self.spaced(source);
            self.words_of(from, spaced)
        };
        if is_in_words(to) {
            self.define(value, &words);
        } else if is_in_vector_bytes(to) {
            let part = |words: &[Reg]| self.assemble(Layout::new(words.len() as u32, word_layout.bits), words)[0];
            let parts: Parts = words.chunks(per_part(to)).map(part).collect();
            self.finish(value, &parts);
        } else if has_wide_lanes(to) {
            let parts = self.split_fields(to, &words);
            self.define(value, &parts);
        } else {
            let spaced = self.lanes_in_words(to, &words, self.own.vectors.weave.wanted_stride(value));
            self.finish_spaced(value, spaced);
        }
    }

    /// The words of a vector with lanes of an odd width. Bits past its end are zero.
    pub(super) fn words_of(&mut self, ty: Type, spaced: Spaced) -> Parts {
        if ty.lane_bits() == 1 {
            return self.mask_to_words(ty, spaced);
        }
        let form = Form::in_order(spaced.form.stride, None);
        let (layout, parts) = (form.layout(ty), self.respace(ty, spaced, form).parts);
        self.join_fields(ty, |lower, lane| {
            let (part, index) = layout.locate(lane as u32);
            Avx::of(lower).lane_in_general(parts[part], layout.bits, index)
        })
    }

    /// The sign of each lane, or of each byte of lanes of 16 bits, in a general register; and whether they are inverted.
    pub(super) fn sign_bits(&mut self, at: Lanes, mask: Reg) -> (Reg, bool) {
        let (signs, is_inverted) = self.sign_test(at, mask);
        (self.emit(MOVE_MASK.at(at.bits), at, &[signs]), is_inverted)
    }

    /// A pack costs less than joining two words, so the lanes first go into as few registers as they can.
    fn mask_to_words(&mut self, ty: Type, spaced: Spaced) -> Parts {
        let stride = match spaced.form.stride.min(256 / ty.lanes().next_power_of_two()) {
            ..=16 => 8,
            stride => stride,
        };
        let form = Form::in_order(stride, Some(Signed));
        let (layout, mut words) = (form.layout(ty), Parts::new());
        for (index, part) in self.respace(ty, spaced, form).parts.into_iter().enumerate() {
            let (used, (mut word, is_inverted)) =
                (layout.lanes_in(index), self.sign_bits(Lanes::of(layout, index), part));
            word = self.extend_reg(word, used, Unsigned, Shape::Q);
            if is_inverted {
                word = self.word_op(WordOp::Xor, Shape::L, word, Word::Constant((ones(used) as i32).into()));
            }
            match words.last_mut() {
                Some(low) if index % 2 == 1 => {
                    let high = self.word_op(WordOp::Shl, Shape::Q, word, Word::Constant(32));
                    *low = self.word_op(WordOp::Or, Shape::Q, *low, Word::Reg(high));
                }
                _ => words.push(word),
            }
        }
        words
    }

    /// The vector, with lanes of an odd width, that these words hold. A mask may be `wanted` at some stride.
    pub(super) fn lanes_in_words(&mut self, ty: Type, words: &[Reg], wanted: Option<u32>) -> Spaced {
        let form = self.form_for_lanes(ty);
        if ty.lane_bits() == 1 && ty.lanes() > 1 {
            return self.mask_in_words(Layout::new(ty.lanes(), wanted.unwrap_or(form.stride)), words);
        }
        let scalars = self.split_fields(ty, words);
        Spaced { parts: self.assemble(form.layout(ty), &scalars), form }
    }

    /// Gives each lane the piece of a word that holds its bit, and tests that bit.
    fn mask_in_words(&mut self, layout: Layout, words: &[Reg]) -> Spaced {
        let part = |part: usize| {
            let (at, first) = (Lanes::of(layout, part), part as u32 * layout.per_part());
            let piece = layout.lanes_in(part).next_power_of_two().max(at.bits);
            let start = first % 64 / piece * piece;
            let word =
                self.word_op(WordOp::Shr(Unsigned), Shape::Q, words[first as usize / 64], Word::Constant(start.into()));
            let mut pieces = self.repeat(Lanes::of(layout, 0).with_bits(piece), word);
            if piece > at.bits {
                let indices = self.constant_of_lanes(at, (0..32).map(|lane| Some(lane / 8)));
                pieces = self.emit(Vpshufb, at, &[pieces, indices]);
            }
            let bits = self
                .constant_of_lanes(at, (first..first + layout.lanes_in(part)).map(|lane| Some(1 << (lane % at.bits))));
            let kept = self.and(at, pieces, bits);
            self.compare(Eq, at, kept, bits)
        };
        Spaced { parts: (0..layout.parts()).map(part).collect(), form: Form::in_order(layout.bits, Some(Signed)) }
    }
}
