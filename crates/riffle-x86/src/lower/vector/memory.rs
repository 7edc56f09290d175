//! Loads and stores of vectors. None touches a byte outside the vector: a last part that is no power of two is moved
//! in pieces.

use riffle_codegen::lower::vector::{has_wide_lanes, is_packed, pieces};
use riffle_ir::{Type, Value};

use super::spacing::Spaced;
use super::{Avx, Lanes, Layout};
use crate::lower::{Parts, Place};
use crate::mir::Opcode::*;
use crate::mir::{Reg, Shape};

impl Avx<'_, '_> {
    pub(super) fn lower_vector_load(&mut self, value: Value) {
        let (ty, place) = (self.func.ty(value), self.operand_place(value, 0));
        if is_packed(ty) || has_wide_lanes(ty) {
            let parts = self.read(ty, place);
            return self.finish(value, &parts);
        }
        let words = self.load_words(ty, place);
        let spaced = self.lanes_in_words(ty, &words, self.own.vectors.weave.wanted_stride(value));
        self.finish_spaced(value, spaced);
    }

    pub(super) fn lower_vector_store(&mut self, store: Value) {
        let func = self.func;
        let (stored, place) = (func[store].args[0], self.operand_place(store, 1));
        let ty = func.ty(stored);
        if func.is_undefined(stored) && func[store].is_plain_access() {
            return;
        }
        if let Some(word) = self.constant_as_word(stored) {
            let reg = self.int_constant(word);
            return self.store_int(ty.bytes(), reg, place);
        }
        if is_packed(ty) || has_wide_lanes(ty) {
            let parts = self.parts(stored);
            return self.write(ty, &parts, place);
        }
        let spaced = self.spaced(stored);
        let words = self.words_of(ty, spaced);
        self.store_words(ty, &words, place);
    }

    pub(super) fn read(&mut self, ty: Type, place: Place) -> Parts {
        if has_wide_lanes(ty) {
            return self.load_wide_lanes(ty, place);
        }
        if !is_packed(ty) {
            let words = self.load_words(ty, place);
            let spaced = self.lanes_in_words(ty, &words, None);
            return self.lay_out(ty, spaced);
        }
        let layout = Layout::of(ty);
        (0..layout.parts()).map(|part| self.load_bytes(layout.bytes_in(part), place.at(32 * part as i64))).collect()
    }

    /// Loads up to 32 bytes.
    fn load_bytes(&mut self, bytes: u32, place: Place) -> Reg {
        if bytes >= 4 && bytes.is_power_of_two() {
            return self.load(Shape::vector(8 * bytes), place);
        }
        if bytes > 16 {
            let (low, high) = (self.load_bytes(16, place), self.load_bytes(bytes - 16, place.at(16)));
            return self.join_halves(low, high);
        }
        let load = |so_far, (offset, size): (u32, u32)| {
            Some(self.load_lane(Lanes::covering(8 * size, 128), so_far, (offset / size) as u8, place.at(offset.into())))
        };
        pieces(bytes).fold(None, load).unwrap_or(Reg::NONE)
    }

    pub(super) fn write(&mut self, ty: Type, parts: &[Reg], place: Place) {
        if has_wide_lanes(ty) {
            return self.store_wide_lanes(ty, parts, place);
        }
        if !is_packed(ty) {
            let words = self.words_of(ty, Spaced::laid_out(ty, Parts::from_slice(parts)));
            return self.store_words(ty, &words, place);
        }
        let layout = Layout::of(ty);
        for (index, &part) in parts.iter().enumerate() {
            let (bytes, place) = (layout.bytes_in(index), place.at(32 * index as i64));
            if bytes == 32 {
                self.store(Shape::V256, part, place);
            }
            for (offset, size) in pieces(bytes) {
                match (size, self.trace_half(part, 0)) {
                    (16, (source, 1)) => self.emit_store(Vextracti128, Lanes::whole(64), &[source], place, Some(1)),
                    (16, (source, _)) => self.store(Shape::V128, source, place),
                    _ => self.store_lane(8 * size, part, (offset / size) as u8, place.at(offset.into())),
                }
            }
        }
    }
}
