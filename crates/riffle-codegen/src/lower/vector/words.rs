//! Vectors whose lanes have an odd width or more than 64 bits. Their bits reach memory, and other types, as 64-bit
//! words in general registers.

use riffle_ir::{Constant, Sign, Type, Value};

use super::{Inserts, has_wide_lanes, is_packed, parts_per_wide_lane};
use crate::isa::Shape as _;
use crate::lower::{Lower, Parts, Place, Select, Word, WordOp};
use crate::mir::Reg;

/// Whether the parts of a type are vector registers that hold its bytes in order.
pub fn is_in_vector_bytes(ty: Type) -> bool {
    ty.is_float() || ty.is_vector() && is_packed(ty)
}

/// Whether the parts of a type are its 64-bit words.
pub fn is_in_words(ty: Type) -> bool {
    !ty.is_float() && (!ty.is_vector() || has_wide_lanes(ty) && (ty.lanes() == 1 || ty.lane_bits().is_multiple_of(64)))
}

/// The first bit and the width of each field of a vector: of each lane, or of each word of a wide lane.
fn fields(ty: Type) -> impl Iterator<Item = (u32, u32)> {
    let width = ty.lane_bits();
    let words = move |lane: u32| (0..width).step_by(64).map(move |low| (lane * width + low, (width - low).min(64)));
    (0..ty.lanes()).flat_map(words)
}

impl<I: Select> Lower<'_, I> {
    /// The words that hold a vector's `fields`, each of which `field` puts in a general register. Bits past the
    /// vector's end are zero.
    pub fn join_fields(&mut self, ty: Type, mut field: impl FnMut(&mut Self, usize) -> Reg) -> Parts {
        let mut words = Parts::new();
        for (index, (first, width)) in fields(ty).enumerate() {
            let (scalar, start) = (field(self, index), first % 64);
            let fitting = width.min(64 - start);
            match words.last_mut() {
                Some(word) if start > 0 => *word = I::put_field(self, *word, scalar, start, fitting),
                _ if width == 64 => words.push(scalar),
                _ => words.push(I::field_of_word(self, scalar, 0, width)),
            }
            if fitting < width {
                words.push(I::field_of_word(self, scalar, fitting, width - fitting));
            }
        }
        words
    }

    /// A general register for each of the `fields` of the vector that these words hold.
    pub fn split_fields(&mut self, ty: Type, words: &[Reg]) -> Parts {
        let field = |(first, width): (u32, u32)| {
            let (word, start) = ((first / 64) as usize, Word::Constant((first % 64).into()));
            if first % 64 + width > 64 {
                I::funnel_words(self, [words[word + 1], words[word]], start, false)
            } else {
                I::word_op(self, WordOp::Shr(Sign::Unsigned), I::Shape::int(64), words[word], start)
            }
        };
        fields(ty).map(field).collect()
    }

    pub fn load_words(&mut self, ty: Type, place: Place) -> Parts {
        (0..ty.bytes())
            .step_by(8)
            .map(|start| I::load_int(self, (ty.bytes() - start).min(8), place.at(start.into())))
            .collect()
    }

    pub fn store_words(&mut self, ty: Type, words: &[Reg], place: Place) {
        for (start, &word) in (0..).step_by(8).zip(words) {
            I::store_int(self, (ty.bytes() - start).min(8), word, place.at(start.into()));
        }
    }

    pub fn load_wide_lanes(&mut self, ty: Type, place: Place) -> Parts {
        if !ty.lane_bits().is_multiple_of(8) {
            let words = self.load_words(ty, place);
            return self.split_fields(ty, &words);
        }
        let size = i64::from(ty.lane().bytes());
        (0..ty.lanes().into()).flat_map(|lane: i64| self.load_value(ty.lane(), place.at(lane * size))).collect()
    }

    pub fn store_wide_lanes(&mut self, ty: Type, parts: &[Reg], place: Place) {
        if !ty.lane_bits().is_multiple_of(8) {
            let words = self.join_fields(ty, |_, index| parts[index]);
            return self.store_words(ty, &words, place);
        }
        let size = i64::from(ty.lane().bytes());
        for (lane, parts) in (0..).zip(parts.chunks(parts_per_wide_lane(ty))) {
            self.store_value(ty.lane(), parts, place.at(lane * size));
        }
    }

    /// The bits of a constant vector that fits a general register.
    pub fn constant_as_word(&self, value: Value) -> Option<u64> {
        let (constant, ty) = (self.func.constant(value)?, self.func.ty(value));
        let lane = |lane: u32| Some((constant.element(lane as usize).bits()? as u64) << (lane * ty.lane_bits()));
        if ty.bits() <= 64 { (0..ty.lanes()).map(lane).sum() } else { None }
    }

    /// The parts of each lane of a constant in turn, as of so many scalars.
    pub fn constant_by_lane(&mut self, ty: Type, constant: &Constant) -> Parts {
        let mut parts = Parts::new();
        (0..ty.lanes() as usize).for_each(|lane| self.append_constant(ty.lane(), &constant.element(lane), &mut parts));
        parts
    }

    pub(super) fn insert_wide_lanes(&mut self, value: Value, chain: Inserts) {
        let mut parts = self.parts(chain.base);
        for (lane, scalar) in parts.chunks_mut(parts_per_wide_lane(self.func.ty(value))).zip(chain.lanes) {
            scalar.into_iter().for_each(|scalar| lane.copy_from_slice(&self.parts(scalar)));
        }
        self.define(value, &parts);
    }

    pub(super) fn extract_wide_lane(&mut self, value: Value, vector: Value, lane: u32) {
        let (parts, size) = (self.parts(vector), parts_per_wide_lane(self.func.ty(vector)));
        self.define(value, &parts[lane as usize * size..][..size]);
    }
}
