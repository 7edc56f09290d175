//! Moves between scalars and lanes.
//!
//! The instructions that insert one lane reach only the low half, so the high half is built apart, or takes a lone lane
//! by a broadcast and a blend.

use riffle_codegen::lower::vector::is_packed;
use riffle_ir::{Op, Type, Value};
use smallvec::SmallVec;

use super::families::*;
use super::spacing::Spaced;
use super::{Avx, Lanes, Layout};
use crate::lower::{Lower, Parts, Place};
use crate::mir::Opcode::*;
use crate::mir::{Extra, Reg, RegKind, Shape};

/// Where a lane comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// A general register, or the lowest lane of a vector register.
    Reg(Reg),
    /// A load that nothing else uses.
    Memory(Value),
}

pub(super) type Pending = SmallVec<[(u8, Source); 16]>;

impl Lower<'_, '_> {
    /// A word as a float, if it has just come from the lowest lane of a vector.
    pub(crate) fn convert_in_lane(&mut self, word: Value, to: Type) -> Option<Reg> {
        let reg = self.reg(word);
        let (vector, 0) = self.avx().origin(reg, 32)? else { return None };
        let op = if to == Type::F32 { Vcvtdq2ps } else { Vcvtdq2pd };
        Some(self.avx().emit(op, Lanes::covering(to.bits(), 128), &[vector]))
    }
}

impl Avx<'_, '_> {
    /// A `bits`-wide lane in a general register.
    pub(super) fn lane_in_general(&mut self, reg: Reg, bits: u32, lane: u8) -> Reg {
        let (at, per_half) = (Lanes::covering(bits, 128), (128 / bits) as u8);
        if let Some(lanes) = self.constant_lanes(reg, Lanes::covering(bits, (u32::from(lane) + 1) * bits)) {
            return self.int_constant(lanes[usize::from(lane)]);
        }
        let is_repeated = self.repeats_every(reg, Lanes::covering(bits, (u32::from(lane) + 1) * bits), bits);
        let lane = if is_repeated { 0 } else { lane };
        match (self.half_of(reg, (lane / per_half).into()), lane % per_half) {
            (half, 0) => {
                self.op_to(RegKind::Int, if bits == 64 { Vmovq } else { Vmovd }, at.shape(), &[half], Extra::None)
            }
            (half, lane) => self.emit_imm(EXTRACT.at(bits), at, &[half], lane),
        }
    }

    /// A lane as a scalar of type `ty`.
    pub(super) fn lane_as_scalar(&mut self, ty: Type, reg: Reg, bits: u32, lane: u8) -> Reg {
        if !ty.is_float() {
            return self.lane_in_general(reg, bits, lane);
        }
        let (offset, at) = (u32::from(lane) * bits / 8, Lanes::covering(bits, 128));
        if offset % 16 != 4 {
            return self.bytes_from(reg, offset);
        }
        let half = self.half_of(reg, offset as usize / 16);
        self.emit(Vmovshdup, at, &[half])
    }

    /// The vector register and `bits`-wide lane of its low half from which a scalar register was copied.
    fn origin(&self, reg: Reg, bits: u32) -> Option<(Reg, u8)> {
        let def = self.made_by(reg).filter(|def| !def.reads_memory && def.uses[0].kind() != RegKind::Int)?;
        let bytes = match def.op {
            Vmovd if bits <= 32 => 0,
            Vmovq => 0,
            Vmovshdup if bits <= 32 => 4,
            Vunpckhpd => 8,
            Vpsrldq => def.immediate.filter(|&bytes| (8 * u32::from(bytes)).is_multiple_of(bits) && bytes < 16)?,
            op => def.immediate? * (EXTRACT.bits_of(op).filter(|&own| own >= bits)? / 8) as u8,
        };
        Some((def.uses[0], bytes / (bits / 8) as u8))
    }

    /// A vector register with a scalar register in its lowest lane.
    pub(super) fn scalar_in_vector(&mut self, bits: u32, scalar: Reg) -> Reg {
        match self.origin(scalar, bits) {
            _ if scalar.kind() != RegKind::Int => scalar,
            Some((vector, lane)) => self.bytes_from(vector, u32::from(lane) * bits / 8),
            None => self.emit(if bits == 64 { Vmovq } else { Vmovd }, Lanes::covering(bits, 128), &[scalar]),
        }
    }

    /// A scalar register, or the lowest lane of a vector, in every lane.
    pub(super) fn repeat(&mut self, at: Lanes, scalar: Reg) -> Reg {
        let first = self.scalar_in_vector(at.bits, scalar);
        self.emit(broadcast(at), at, &[first])
    }

    /// A scalar in every lane, for `uses` of its users.
    pub(super) fn splat(&mut self, at: Lanes, scalar: Value, uses: u32) -> Reg {
        if let Some(bits) = self.func.bits(scalar) {
            return self.splat_constant(at, bits as u64);
        }
        let source = self.source_of(at, scalar, uses);
        self.repeat_source(at.holding(self.func.ty(scalar)), source)
    }

    pub(super) fn source_of(&mut self, at: Lanes, scalar: Value, uses: u32) -> Source {
        match self.lane_load(scalar, uses) {
            Some(load) if self.func.ty(scalar).lane_bits() == at.bits => Source::Memory(load),
            _ => Source::Reg(self.reg(scalar)),
        }
    }

    fn repeat_source(&mut self, at: Lanes, source: Source) -> Reg {
        match source {
            Source::Reg(scalar) => self.repeat(at, scalar),
            Source::Memory(load) => {
                self.in_place_of(load, |avx, place| avx.emit_load(broadcast(at), at, &[], place, None))
            }
        }
    }

    /// Sets one lane of `into` from a scalar register.
    pub(super) fn put_lane(&mut self, at: Lanes, into: Reg, lane: u8, scalar: Reg) -> Reg {
        self.put_lanes(at, Some(into), &[(lane, Source::Reg(scalar))])
    }

    /// Sets some lanes of `into`, or of a register whose other lanes do not matter.
    pub(super) fn put_lanes(&mut self, at: Lanes, into: Option<Reg>, lanes: &[(u8, Source)]) -> Reg {
        let per_half = (128 / at.bits) as u8;
        let is_on_vector_side = |source: Source| !matches!(source, Source::Reg(reg) if reg.kind() == RegKind::Int);
        match (into, lanes) {
            (Some(into), []) => return into,
            (None, &[(1.., source)]) => return self.repeat_source(at, source),
            (Some(into), &[(lane, source)])
                if at.is_whole() && at.bits >= 32 && (lane >= per_half || is_on_vector_side(source)) =>
            {
                let placed = if lane == 0 {
                    self.put_in_half(at.half(), None, 0, source)
                } else {
                    self.repeat_source(at, source)
                };
                let words = at.bits as u8 / 32;
                return self.emit_imm(
                    if at.is_float { Vblendps } else { Vpblendd },
                    at,
                    &[into, placed],
                    (2 * words - 1) << (lane * words),
                );
            }
            _ => {}
        }
        let half = |avx: &mut Self, half: u8| {
            let mut own = lanes.iter().filter(|lane| lane.0 / per_half == half).peekable();
            own.peek()?;
            let is_replaced = own.clone().count() == usize::from(per_half);
            let start = if is_replaced { None } else { into.map(|into| avx.half_of(into, half.into())) };
            own.fold(start, |so_far, &(lane, source)| Some(avx.put_in_half(at.half(), so_far, lane % per_half, source)))
        };
        match (half(self, 0), half(self, 1), into) {
            (Some(low), None, Some(into)) if at.is_whole() => self.pick_halves([(low, 0), (into, 1)]),
            (Some(low), None, _) => low,
            (low, Some(high), _) => self.join_halves(low.or(into).unwrap_or(high), high),
            (None, None, _) => self.undef(at.shape().kind()),
        }
    }

    pub(super) fn put_in_half(&mut self, at: Lanes, into: Option<Reg>, lane: u8, source: Source) -> Reg {
        let scalar = match source {
            Source::Reg(scalar) => scalar,
            Source::Memory(load) => return self.in_place_of(load, |avx, place| avx.load_lane(at, into, lane, place)),
        };
        let (is_general, origin) = (scalar.kind() == RegKind::Int, self.origin(scalar, at.bits));
        let (vector, from) = origin.unwrap_or((scalar, 0));
        let stays_vector = origin.is_some() || !is_general;
        let Some(into) = into else {
            return match lane {
                _ if stays_vector && from == lane => vector,
                0 => self.scalar_in_vector(at.bits, scalar),
                _ => self.repeat(at, scalar),
            };
        };
        if lane == 0 && at.bits >= 32 && !stays_vector && self.is_zero(into) {
            return self.scalar_in_vector(at.bits, scalar);
        }
        match at.bits {
            _ if stays_vector && (vector, from) == (into, lane) => into,
            32 if stays_vector && from == lane => self.emit_imm(Vblendps, at, &[into, vector], 1 << lane),
            32 if stays_vector && from == 0 => self.emit_imm(VinsertpsLow, at, &[into, vector], lane << 4),
            32 if stays_vector => self.emit_imm(Vinsertps, at, &[into, vector], from << 6 | lane << 4),
            64 if stays_vector && from == lane => self.emit_imm(Vblendps, at, &[into, vector], 3 << (2 * lane)),
            64 if stays_vector && lane == 0 => self.emit(Vunpckhpd, at, &[vector, into]),
            64 if stays_vector => self.emit(Vunpcklpd, at, &[into, vector]),
            16 if stays_vector && from == lane => self.emit_imm(Vpblendw, at, &[into, vector], 1 << lane),
            _ => {
                let general = if is_general { scalar } else { self.lane_in_general(vector, at.bits, from) };
                self.emit_imm(INSERT.at(at.bits), at, &[into, general], lane)
            }
        }
    }

    /// Loads one lane of the low half of `into`, or of a register whose other lanes do not matter.
    pub(super) fn load_lane(&mut self, at: Lanes, into: Option<Reg>, lane: u8, place: Place) -> Reg {
        match (into, at.bits, lane) {
            (None, ..=16, 0) => {
                let general = self.load_int(at.bits / 8, place);
                self.scalar_in_vector(at.bits, general)
            }
            // These loads clear the other lanes.
            (_, 32.., 0) if into.is_none_or(|into| self.is_zero(into)) => {
                self.emit_load(if at.bits == 32 { Vmovss } else { Vmovsd }, at, &[], place, None)
            }
            (None, ..) => self.emit_load(broadcast(at), at, &[], place, None),
            (Some(into), 32, _) if at.is_float => self.emit_load(VinsertpsLow, at, &[into], place, Some(lane << 4)),
            (Some(into), 64, _) => self.emit_load(if lane == 0 { Vmovlps } else { Vmovhps }, at, &[into], place, None),
            (Some(into), ..) => self.emit_load(INSERT.at(at.bits), at, &[into], place, Some(lane)),
        }
    }

    /// The parts of `layout`, from a scalar register for each lane.
    pub(super) fn assemble(&mut self, layout: Layout, scalars: &[Reg]) -> Parts {
        let part = |(index, scalars): (usize, &[Reg])| {
            let lanes: Pending = (0..).zip(scalars).map(|(lane, &scalar)| (lane, Source::Reg(scalar))).collect();
            self.put_lanes(Lanes::of(layout, index), None, &lanes)
        };
        scalars.chunks(layout.per_part() as usize).enumerate().map(part).collect()
    }

    pub(super) fn extract_element(&mut self, value: Value) {
        let (func, inst) = (self.func, &self.func[value]);
        let (vector, index, ty) = (inst.args[0], inst.args[1], func.ty(inst.args[0]));
        let Some(index) = func.bits(index) else { return self.extract_anywhere(value, vector, index) };
        let loaded = match func.matches(vector, Op::Bitcast) {
            Some([source]) if self.use_count(vector) == 1 => source,
            _ => vector,
        };
        let Some(lane) = self.lane_to_extract(value, index, loaded) else { return };
        let Spaced { parts, form } = self.spaced(vector);
        let (per_half, bits) = (128 / form.stride, ty.lane_bits().next_power_of_two().max(8));
        let (part, half) = form.place_of((lane / per_half) as usize);
        let index = (half as u32 * per_half + lane % per_half) * (form.stride / bits);
        let scalar = self.lane_as_scalar(inst.ty, parts[part], bits, index as u8);
        self.define(value, &[scalar]);
    }

    pub(super) fn store_lane(&mut self, bits: u32, reg: Reg, lane: u8, place: Place) {
        let (at, per_half) = (Lanes::covering(bits, 128), (128 / bits) as u8);
        match (self.half_of(reg, (lane / per_half).into()), bits, lane % per_half) {
            (half, 32.., 0) => self.store(Shape::vector(bits), half, place),
            (half, 64, _) => self.emit_store(Vmovhps, at, &[half], place, None),
            (half, _, lane) => self.emit_store(EXTRACT.at(bits), at, &[half], place, Some(lane)),
        }
    }

    /// Stores a scalar straight from the vector lane that holds it, if one does.
    pub(super) fn store_from_lane(&mut self, store: Value) -> bool {
        let func = self.func;
        let (stored, ty) = (func[store].args[0], func.ty(func[store].args[0]));
        if !is_packed(ty) || self.use_count(stored) != 1 {
            return false;
        }
        let source = self.defined_parts(stored).first();
        let Some((reg, lane)) = source.and_then(|&reg| self.origin(reg, ty.lane_bits())) else { return false };
        let place = self.place(func[store].args[1]);
        self.store_lane(ty.lane_bits(), reg, lane, place);
        true
    }
}
