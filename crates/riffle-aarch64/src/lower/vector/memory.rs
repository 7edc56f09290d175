//! Loads and stores of vectors. None touches a byte outside the vector: a last part that is no power of two is moved
//! in pieces, or as a whole register that overlaps the part before it.

use riffle_codegen::lower::vector::{has_wide_lanes, is_packed, pieces};
use riffle_ir::{Type, Value};

use super::spacing::Spaced;
use super::{Layout, Neon};
use crate::lower::{Parts, Place};
use crate::mir::Opcode::*;
use crate::mir::{Address, Extra, Reg, Shape, reg};

impl Neon<'_, '_> {
    pub(super) fn lower_vector_load(&mut self, value: Value) {
        let (ty, pointer) = (self.func.ty(value), self.func[value].args[0]);
        let place = self.place(pointer);
        if is_packed(ty) || has_wide_lanes(ty) {
            let parts = self.read(ty, place);
            return self.finish(value, &parts);
        }
        let words = self.load_words(ty, place);
        let spaced = self.unpack(ty, &words);
        self.finish_spaced(value, spaced);
    }

    pub(super) fn lower_vector_store(&mut self, store: Value) {
        let func = self.func;
        let (stored, place) = (func[store].args[0], self.place(func[store].args[1]));
        let ty = func.ty(stored);
        if func.is_undefined(stored) && func[store].is_plain_access() {
            return;
        }
        // A longer constant is cheaper to make in a vector register.
        if let Some(word) = self.constant_as_word(stored)
            && (word == 0 || ty.bits() <= 32)
        {
            let reg = if word == 0 { reg::ZR } else { self.int_constant(word) };
            return self.store_int(ty.bytes(), reg, place);
        }
        if func.bits(stored) == Some(0) && ty.bits() == 128 && !self.in_loop() && func[store].is_plain_access() {
            let place = self.shared_place(place);
            return [0, 8].into_iter().for_each(|offset| self.store_int(8, reg::ZR, place.at(offset)));
        }
        if is_packed(ty) || has_wide_lanes(ty) {
            let parts = self.parts(stored);
            return self.write(ty, &parts, place);
        }
        let spaced = self.spaced(stored);
        let words = self.pack(ty, spaced);
        self.store_packed(ty, &words, place);
    }

    pub(super) fn read(&mut self, ty: Type, place: Place) -> Parts {
        let place = if ty.bytes() <= 16 && ty.bytes().is_power_of_two() { place } else { self.shared_place(place) };
        if has_wide_lanes(ty) {
            return self.load_wide_lanes(ty, place);
        }
        if !is_packed(ty) {
            let words = self.load_words(ty, place);
            let spaced = self.unpack(ty, &words);
            return self.lay_out(ty, spaced);
        }
        let layout = Layout::of(ty);
        (0..layout.parts())
            .map(|part| self.load_bytes(layout.bytes_in(part), place.at(16 * part as i64), part > 0))
            .collect()
    }

    /// Loads up to 16 bytes. With `follows`, the 16 bytes before them may be read too.
    fn load_bytes(&mut self, bytes: u32, place: Place, follows: bool) -> Reg {
        if follows && !bytes.is_power_of_two() {
            let last = self.load(Shape::Q, place.at(i64::from(bytes) - 16));
            return self.op_with(Ext, Shape::V16B, &[last, last], Extra::Imm((16 - bytes).into()));
        }
        let first = self.load(Shape::scalar(8 << bytes.ilog2()), place);
        pieces(bytes).skip(1).fold(first, |part, (offset, size)| {
            self.load_lane(Shape::vector(8 * size, bytes > 8), part, (offset / size) as u8, place.at(offset.into()))
        })
    }

    pub(super) fn load_lane(&mut self, shape: Shape, into: Reg, lane: u8, place: Place) -> Reg {
        let base = self.place_reg(place);
        self.op_with(Ld1, shape, &[into, base], Extra::MemLane(Address::Offset(0), lane))
    }

    pub(super) fn write(&mut self, ty: Type, parts: &[Reg], place: Place) {
        let place = if ty.bytes() <= 16 && ty.bytes().is_power_of_two() { place } else { self.shared_place(place) };
        if has_wide_lanes(ty) {
            return self.store_wide_lanes(ty, parts, place);
        }
        if !is_packed(ty) {
            let words = self.pack(ty, Spaced::laid_out(ty, Parts::from_slice(parts)));
            return self.store_packed(ty, &words, place);
        }
        let layout = Layout::of(ty);
        for (index, &part) in parts.iter().enumerate() {
            let (bytes, place) = (layout.bytes_in(index), place.at(16 * index as i64));
            if index > 0 && !bytes.is_power_of_two() {
                let last = self.op_with(Ext, Shape::V16B, &[parts[index - 1], part], Extra::Imm(bytes.into()));
                self.store(Shape::Q, last, place.at(i64::from(bytes) - 16));
            } else {
                pieces(bytes)
                    .for_each(|(at, size)| self.store_lane(8 * size, part, (at / size) as u8, place.at(at.into())));
            }
        }
    }

    fn store_lane(&mut self, bits: u32, reg: Reg, lane: u8, place: Place) {
        let half = self.low_half(reg);
        let (reg, lane) = if half.high && bits * u32::from(lane + 1) <= 64 {
            (half.reg, lane + (64 / bits) as u8)
        } else {
            (reg, lane)
        };
        if lane == 0 {
            return self.store(Shape::scalar(bits), reg, place);
        }
        let base = self.place_reg(place);
        self.effect(St1, Shape::vector(bits, true), &[reg, base], Extra::MemLane(Address::Offset(0), lane));
    }

    pub(super) fn store_from_lane(&mut self, store: Value) -> bool {
        let func = self.func;
        let (stored, ty) = (func[store].args[0], func.ty(func[store].args[0]));
        let source = if is_packed(ty) { self.defined_parts(stored).first() } else { None };
        let Some((reg, lane)) = source.and_then(|&reg| self.origin(reg, ty.lane_bits())) else { return false };
        let place = self.place(func[store].args[1]);
        self.store_lane(ty.lane_bits(), reg, lane, place);
        true
    }

    /// Words that have just left a vector register are stored from there.
    fn store_packed(&mut self, ty: Type, words: &[Reg], place: Place) {
        for (start, &word) in (0..).step_by(8).zip(words) {
            let (bytes, place) = ((ty.bytes() - start).min(8), place.at(start.into()));
            match self.origin(word, 8 * bytes) {
                Some((reg, lane)) if bytes.is_power_of_two() => self.store_lane(8 * bytes, reg, lane, place),
                _ => self.store_int(bytes, word, place),
            }
        }
    }
}
