//! The instructions that widen and narrow lanes.

use riffle_codegen::lower::signed;
use riffle_codegen::lower::vector::{is_packed, ones};
use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::{Type, Value};

use super::families::*;
use super::spacing::{Form, Spaced};
use super::{Avx, Lanes, Layout};
use crate::lower::Parts;
use crate::mir::Opcode::{self, *};
use crate::mir::Reg;
use crate::shuffle::{Byte, ByteMap};

/// For `vpermq`: the second and third quarters change places, which puts the result of a pack in order.
pub(super) const MIDDLE_SWAPPED: u8 = 0b11_01_10_00;
/// For `vshufps`: the even words of each operand.
const EVEN_WORDS: u8 = 0b10_00_10_00;

impl Avx<'_, '_> {
    /// The lanes of a vector that is loaded just for this, extended on their way from memory.
    pub(super) fn extending_load(&mut self, value: Value, form: Form) -> Option<Parts> {
        let ty = self.func.ty(value);
        let (from, ordered) = (ty.lane_bits(), form.layout(ty).with_bits(form.stride.min(form.grain)));
        let is_whole = |part: usize| matches!(ordered.bytes_in(part), 16 | 32);
        if from >= ordered.bits || !is_packed(ty) || !is_whole(ordered.parts() - 1) || !self.can_fold_load(value) {
            return None;
        }
        if self.use_count(value) > 1 && ordered.parts() == 1 {
            return None;
        }
        let op = extension(form.sign.unwrap_or(Unsigned), from).at(ordered.bits);
        let parts = self.in_place_of(value, |avx, place| {
            let offset = |part: usize| i64::from(part as u32 * ordered.per_part() * from / 8);
            (0..ordered.parts())
                .map(|part| avx.emit_load(op, Lanes::of(ordered, part), &[], place.at(offset(part)), None))
                .collect()
        });
        Some(self.respace(ty, Spaced { parts, form: Form { stride: ordered.bits, ..form } }, form).parts)
    }

    pub(super) fn widen_in_order(&mut self, ty: Type, spaced: Spaced, stride: u32) -> Spaced {
        let (from, wide) = (spaced.form.stride, Layout::new(ty.lanes(), stride));
        let op = extension(spaced.form.sign.unwrap_or(Unsigned), from).at(stride);
        let part = |part: usize| {
            let offset = part as u32 * 32 * from / stride;
            let low = self.bytes_from(spaced.parts[offset as usize / 32], offset % 32);
            self.emit(op, Lanes::of(wide, part), &[low])
        };
        Spaced { parts: (0..wide.parts()).map(part).collect(), form: Form { stride, ..spaced.form } }
    }

    /// Doubles the stride of lanes that fill their registers.
    pub(super) fn widen_woven(&mut self, ty: Type, spaced: Spaced) -> Spaced {
        let at = Lanes::whole(spaced.form.stride);
        let unpack = |&part: &Reg| {
            let upper = match spaced.form.sign {
                Some(Signed) if ty.lane_bits() > 1 => self.signs(at, part),
                Some(Unsigned) => self.zeros(at),
                _ => part,
            };
            self.interleave(at, part, upper)
        };
        Spaced {
            parts: spaced.parts.iter().flat_map(unpack).collect(),
            form: Form { stride: 2 * at.bits, ..spaced.form },
        }
    }

    /// The lanes of the low quarter of each half of two registers in turn, and those of the high quarter.
    pub(super) fn interleave(&mut self, at: Lanes, a: Reg, b: Reg) -> [Reg; 2] {
        if let Some((a, b)) = self.splat_value(a, at).zip(self.splat_value(b, at)) {
            return [self.constant_of_lanes(at, [a, b].into_iter().cycle().take(at.count()).map(Some)); 2];
        }
        [UNPACK_LOW, UNPACK_HIGH].map(|family| self.emit(family.at(at.bits), at, &[a, b]))
    }

    /// Sign-extends the low `bits` of each lane.
    pub(super) fn extend_in_place(&mut self, at: Lanes, x: Reg, bits: u32) -> Reg {
        if at.bits == 64 && (2..=32).contains(&bits) {
            let words = at.with_bits(32);
            let low = if bits < 32 { self.extend_in_place(words, x, bits) } else { x };
            let high = self.shift_left(at, low, 32);
            let signs = self.shift_right(Signed, words, high, 31);
            return self.blend_odd(words, low, signs);
        }
        if bits > 1 && matches!(at.bits, 8 | 64) {
            let low = self.and_constant(at, x, ones(bits));
            return self.extend_by_bias(at, low, bits);
        }
        let top = self.shift_left_loosely(at, x, at.bits - bits);
        self.shift_right(Signed, at, top, at.bits - bits)
    }

    /// Sign-extends `bits` that have zeros above them.
    pub(super) fn extend_by_bias(&mut self, at: Lanes, x: Reg, bits: u32) -> Reg {
        let bias = self.splat_constant(at, 1 << (bits - 1));
        let biased = self.xor(at, x, bias);
        self.sub(at, biased, bias)
    }

    /// Brings lanes closer together. A pack saturates, so lanes that may not fit are first cleared above.
    pub(super) fn narrow(&mut self, ty: Type, spaced: Spaced, stride: u32) -> Spaced {
        let Spaced { mut parts, form } = spaced;
        let (layout, result) = (form.layout(ty), Form { stride, ..form });
        // Masks are inverted where they take fewer registers, if their user does not absorb that.
        let inverse = |(index, &part): (usize, &Reg)| self.inverse_of(part, Lanes::of(layout, index));
        if (ty.lane_bits(), form.sign) == (1, Some(Signed))
            && let Some(parts) = parts.iter().enumerate().map(inverse).collect()
        {
            let mut narrow = self.narrow(ty, Spaced { parts, form }, stride);
            for (index, part) in narrow.parts.iter_mut().enumerate() {
                *part = self.not(Lanes::of(result.layout(ty), index), *part);
            }
            return narrow;
        }
        let fits = |sign: &Sign| parts.iter().all(|&part| self.significant_bits(part, form.stride, *sign) <= stride);
        let sign = form.sign.or_else(|| [Unsigned, Signed].into_iter().find(fits));
        if let [part] = *parts
            && (sign.is_none() || form.stride > 2 * stride || form.stride == 64)
        {
            let low = if ty.lanes() == 1 { part } else { self.low_bytes_of_lanes(Lanes::of(layout, 0), part, stride) };
            return Spaced { parts: Parts::from_elem(low, 1), form: result };
        }
        if sign.is_none() && stride < 32 {
            if layout.bits == 64 {
                parts = self.pack(layout, parts, form.grain, 32, |_| Vshufps);
                return self.narrow(ty, Spaced { parts, form: Form { stride: 32, ..form } }, stride);
            }
            for (index, part) in parts.iter_mut().enumerate() {
                *part = self.and_constant(Lanes::of(layout, index), *part, ones(stride));
            }
        }
        let family = signed(sign.unwrap_or(Unsigned), PACK_SIGNED, PACK_UNSIGNED);
        let op = |bits: u32| if bits == 64 { Vshufps } else { family.at(bits) };
        Spaced { parts: self.pack(layout, parts, form.grain, stride, op), form: result }
    }

    /// Halves the width of lanes until it is `stride`, each time with the instruction that `op` gives for their width.
    pub(super) fn pack(
        &mut self,
        mut layout: Layout,
        mut parts: Parts,
        grain: u32,
        stride: u32,
        op: impl Fn(u32) -> Opcode,
    ) -> Parts {
        let mut is_disordered = false;
        while layout.bits > stride {
            let crosses = layout.bits <= grain;
            // One permute puts the result of two steps in order.
            let waits = crosses
                && !is_disordered
                && layout.bits > 2 * stride
                && (layout.lanes * layout.bits).is_multiple_of(1024);
            let step = |(index, pair): (usize, &[Reg])| {
                let (op, at) = (op(layout.bits), Lanes::of(layout, 2 * index));
                let (at, pair) = match *pair {
                    [a, b] => (at, [a, b]),
                    _ if at.is_whole() => (at.half(), [pair[0], self.high_half(pair[0])]),
                    _ => (at, [pair[0]; 2]),
                };
                let packed =
                    if op == Vshufps { self.emit_imm(op, at, &pair, EVEN_WORDS) } else { self.emit(op, at, &pair) };
                if is_disordered {
                    self.permute_words(packed, [0, 4, 1, 5, 2, 6, 3, 7])
                } else if crosses && !waits && at.is_whole() {
                    self.emit_imm(Vpermq, at, &[packed], MIDDLE_SWAPPED)
                } else {
                    packed
                }
            };
            parts = parts.chunks(2).enumerate().map(step).collect();
            (layout.bits, is_disordered) = (layout.bits / 2, waits);
        }
        parts
    }

    fn permute_words(&mut self, x: Reg, order: [u64; 8]) -> Reg {
        let indices = self.constant_of_lanes(Lanes::whole(32), order.into_iter().map(Some));
        self.emit(Vpermd, Lanes::whole(32), &[indices, x])
    }

    /// The low `bits` of each lane of one register, side by side.
    fn low_bytes_of_lanes(&mut self, at: Lanes, x: Reg, bits: u32) -> Reg {
        let (size, step) = (bits as usize / 8, at.bits as usize / 8);
        let byte =
            |to: usize| if to < size * at.count() { Byte::of(0, to / size * step + to % size) } else { Byte::ANY };
        self.permute_bytes(&[x], &[ByteMap::from_fn(byte)])[0]
    }

    /// Lanes of 16 or 32 bits, read with `from` and clamped to `bits` with `to`.
    pub(super) fn saturate(&mut self, ty: Type, mut spaced: Spaced, from: Sign, to: Sign) -> Spaced {
        let (layout, bits) = (spaced.form.layout(ty), ty.lane_bits());
        if from == Unsigned {
            for (index, part) in spaced.parts.iter_mut().enumerate() {
                let at = Lanes::of(layout, index);
                if to == Signed || self.significant_bits(*part, at.bits, Unsigned) == at.bits {
                    let most = self.splat_constant(at, ty.extremes(to).1 as u64);
                    *part = self.extremum(false, Unsigned, at, *part, most);
                }
            }
        }
        let op = |own: u32| if own == 2 * bits && to == Unsigned { PACK_UNSIGNED.at(own) } else { PACK_SIGNED.at(own) };
        let parts = self.pack(layout, spaced.parts, spaced.form.grain, bits, op);
        Spaced { parts, form: Form { stride: bits, sign: None, ..spaced.form } }
    }
}
