//! Bit casts. Between types that lie in registers as they do in memory they cost nothing. All others go through the
//! value's bits as 64-bit words in general registers, which also serves to load and store lanes of odd widths.

use riffle_codegen::lower::vector::{has_wide_lanes, is_in_vector_bytes, is_in_words};
use riffle_ir::{Sign, Type, Value};

use super::spacing::{Fill, Spaced};
use super::{Layout, Neon};
use crate::lower::{Lower, Parts};
use crate::mir::Opcode::*;
use crate::mir::{Reg, Shape};

impl Neon<'_, '_> {
    pub(super) fn bitcast(&mut self, value: Value) {
        let (source, to) = (self.func[value].args[0], self.func.ty(value));
        let from = self.func.ty(source);
        if from == to || is_in_vector_bytes(from) && is_in_vector_bytes(to) {
            let parts = self.parts(source);
            return self.finish(value, &parts);
        }
        if self.is_own_load(source) && (is_in_vector_bytes(to) || is_in_words(to)) {
            let parts = self.load_instead(source, to, 0);
            return self.finish(value, &parts);
        }
        let word_layout = Layout::new(to.bits().div_ceil(64), if to.bits() <= 32 { 32 } else { 64 });
        let words = if is_in_words(from) {
            self.parts(source)
        } else if is_in_vector_bytes(from) {
            let parts = self.parts(source);
            (0..word_layout.lanes as usize)
                .map(|word| self.lane_in_general(parts[word / 2], word_layout.bits, word as u8 % 2))
                .collect()
        } else if has_wide_lanes(from) {
            let parts = self.parts(source);
            self.join_fields(from, |_, index| parts[index])
        } else {
            let spaced = self.spaced(source);
            self.pack(from, spaced)
        };
        if is_in_words(to) {
            self.define(value, &words);
        } else if is_in_vector_bytes(to) {
            let parts = self.assemble(word_layout, &words);
            self.finish(value, &parts);
        } else if has_wide_lanes(to) {
            let parts = self.split_fields(to, &words);
            self.define(value, &parts);
        } else {
            let spaced = self.unpack(to, &words);
            self.finish_spaced(value, spaced);
        }
    }

    /// The words of a vector with lanes of an odd width. Bits past its end are zero.
    pub(super) fn pack(&mut self, ty: Type, spaced: Spaced) -> Parts {
        if ty.lane_bits() == 1 {
            return self.pack_mask(ty, spaced);
        }
        let layout = Layout::of(ty).with_bits(spaced.stride);
        self.join_fields(ty, |lower, lane| {
            let (part, index) = layout.locate(lane as u32);
            Neon(Lower(lower)).lane_in_general(spaced.parts[part], layout.bits, index)
        })
    }

    /// The constant whose lane `i` has only bit `i % 8`, for the lanes that one part uses; its other lanes are zero.
    fn lane_weights(&mut self, layout: Layout, part: usize) -> Reg {
        let shape = layout.shape(part);
        let weight = |lane: u32| Some(u64::from(lane < layout.lanes_in(part)) << (lane % 8));
        self.constant_of_lanes(shape, (0..shape.lanes()).map(weight))
    }

    /// Keeps one bit of each lane, a different one in each of eight neighbours, and adds the neighbours up.
    fn pack_mask(&mut self, ty: Type, spaced: Spaced) -> Parts {
        let lanes = ty.lanes();
        let stride = if lanes > 8 { 8 } else { spaced.stride.min(128 / lanes.next_power_of_two()) };
        let layout = Layout::new(lanes, stride);
        if lanes == 1 {
            let word = self.lane_in_general(spaced.parts[0], 32, 0);
            return Parts::from_elem(self.extend_reg(word, 1, Sign::Unsigned, Shape::W), 1);
        }
        let mut parts = self.respace(ty, spaced, stride, Fill::mask(stride)).parts;
        for (index, part) in parts.iter_mut().enumerate() {
            let weights = self.lane_weights(layout, index);
            *part = self.and(layout.shape(index), *part, weights);
        }
        if lanes <= 8 {
            let sum = self.add_across(layout.shape(0), parts[0]);
            let word = self.lane_in_general(sum, if layout.shape(0) == Shape::V2S { 32 } else { stride.max(32) }, 0);
            return Parts::from_elem(word, 1);
        }
        for _ in 0..3 {
            parts = parts.chunks(2).map(|pair| self.op(Addp, Shape::V16B, &[pair[0], pair[pair.len() - 1]])).collect();
        }
        let bits = lanes.next_power_of_two().clamp(16, 64);
        (0..lanes.div_ceil(64) as usize)
            .map(|word| self.lane_in_general(parts[word / 2], bits, word as u8 % 2))
            .collect()
    }

    /// The vector, with lanes of an odd width, that these words hold.
    pub(super) fn unpack(&mut self, ty: Type, words: &[Reg]) -> Spaced {
        let layout = Layout::of(ty);
        if ty.lane_bits() == 1 && layout.lanes > 1 {
            return self.unpack_mask(layout.with_bits((64 / layout.lanes.next_power_of_two()).max(8)), words);
        }
        let scalars = self.split_fields(ty, words);
        Spaced::raw(self.assemble(layout, &scalars), layout.bits)
    }

    /// Gives each lane the byte that holds its bit, and tests that bit.
    fn unpack_mask(&mut self, layout: Layout, words: &[Reg]) -> Spaced {
        let part = |part: usize| {
            let (shape, word) = (layout.shape(part), words[part / 4]);
            let bytes = if layout.lanes <= 8 {
                self.op(Dup, shape, &[word])
            } else {
                let table = self.put_lane(Shape::V1D, None, 0, word);
                let indices = self.constant_of_lanes(shape, (0..16).map(|lane| Some(part as u64 % 4 * 2 + lane / 8)));
                self.op(Tbl, shape, &[table, indices])
            };
            let weights = self.lane_weights(layout, part);
            self.op(Cmtst, shape, &[bytes, weights])
        };
        Spaced { parts: (0..layout.parts()).map(part).collect(), stride: layout.bits, fill: Fill::mask(layout.bits) }
    }
}
