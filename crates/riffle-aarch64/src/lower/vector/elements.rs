//! Moves between scalars and lanes.
//!
//! A chain of inserts is lowered as a whole, at its last link. Each register then starts from whatever sets the most
//! lanes at once (the old vector, a constant, a `dup`), and takes the others from memory, from other lanes or from
//! general registers.

use cranelift_entity::EntityRef;
use riffle_codegen::lower::vector::{Inserts, Placed};
use riffle_ir::{Constant, Flags, Op, Sign, Type, Value};
use smallvec::SmallVec;

use super::defs::Def;
use super::spacing::{Fill, Spaced};
use super::{Layout, Neon, ones, with_lanes};
use crate::lower::Parts;
use crate::mir::Opcode::*;
use crate::mir::{Address, Extra, Reg, RegKind, Shape, reg};

impl Neon<'_, '_> {
    /// A `bits`-wide lane, zero-extended, in a general register.
    pub(super) fn lane_in_general(&mut self, reg: Reg, bits: u32, lane: u8) -> Reg {
        if lane == 0 && bits >= 32 {
            return self.op_to(RegKind::Int, FmovToGpr, Shape::scalar(bits), &[reg], Extra::None);
        }
        self.op_to(RegKind::Int, Umov, Shape::vector(bits, true), &[reg], Extra::Lane(lane))
    }

    /// The register and lane from which a lane came, as far as inserts tell.
    fn trace_lane(&self, mut reg: Reg, bits: u32, mut lane: u8) -> (Reg, u8) {
        for _ in 0..128 / bits {
            let Some(def) = self.made_by(reg).filter(|def| def.op == Ins && def.shape.lane_bits() == bits) else {
                break;
            };
            match def.extra {
                Extra::Lanes(written, read) if written == lane => (reg, lane) = (def.uses[1], read),
                Extra::Lanes(written, _) | Extra::Lane(written) if written != lane => reg = def.uses[0],
                _ => break,
            }
        }
        (reg, lane)
    }

    /// A lane as a scalar of type `ty`.
    pub(super) fn lane_as_scalar(&mut self, ty: Type, reg: Reg, bits: u32, lane: u8) -> Reg {
        let (reg, lane) = self.trace_lane(reg, bits, lane);
        match lane {
            _ if !ty.is_float() => {
                self.general_source(reg, bits, lane).unwrap_or_else(|| self.lane_in_general(reg, bits, lane))
            }
            0 => reg,
            _ => self.op_with(Dup, Shape::scalar(bits), &[reg], Extra::Lane(lane)),
        }
    }

    /// A vector register with a scalar in its lowest lane.
    pub(super) fn scalar_in_vector(&mut self, scalar: Value) -> Reg {
        let bits = self.func.ty(scalar).lane_bits().next_power_of_two().max(8);
        if let Some(load) = self.lane_load(scalar, 1) {
            return self.in_place_of(load, |neon, place| neon.load(Shape::scalar(bits), place));
        }
        if let Some(constant) = self.func.bits(scalar) {
            return self.splat_constant(Shape::vector(bits, false), constant as u64);
        }
        let reg = self.lane_source(scalar);
        self.put_lane(Shape::vector(bits, false), None, 0, reg)
    }

    /// The register from which to move a scalar into a lane. The mask of a float comparison is made on the vector side.
    fn lane_source(&mut self, scalar: Value) -> Reg {
        let (func, bits) = (self.func, self.func.ty(scalar).lane_bits());
        if let Some([test]) = self.folded(scalar, Op::Ext(Sign::Signed))
            && let Op::FCmp(predicate) = func[test].op
            && matches!(func.ty(func[test].args[0]), ty @ (Type::F32 | Type::F64) if ty.bits() == bits)
            && !func[test].flags.contains(Flags::STRICT)
        {
            let [a, b] = [0, 1].map(|index| self.reg(func[test].args[index]));
            return self.compare_floats_in(predicate, Shape::scalar(bits), a, b);
        }
        self.reg(scalar)
    }

    /// Sets one lane of `into`, or of a register whose other lanes do not matter, from a scalar register.
    pub(super) fn put_lane(&mut self, shape: Shape, into: Option<Reg>, lane: u8, mut scalar: Reg) -> Reg {
        let bits = shape.lane_bits();
        // A narrower move has put zeros where its source has garbage.
        let is_whole_copy = |def: &Def| def.op == FmovFromGpr && def.shape.bits() >= bits;
        if let Some(copy) = self.made_by(scalar).filter(|def| is_whole_copy(def) && into.is_some()) {
            scalar = copy.uses[0];
        }
        let source = self.origin(scalar, bits).or((scalar.kind() != RegKind::Int).then_some((scalar, 0)));
        match (into, source) {
            (Some(into), Some(source)) if source == (into, lane) => into,
            (Some(into), Some((source, from))) => self.op_with(Ins, shape, &[into, source], Extra::Lanes(lane, from)),
            (Some(into), None) => self.op_with(Ins, shape, &[into, scalar], Extra::Lane(lane)),
            (None, Some((source, from))) if from == lane => source,
            (None, Some((source, from))) if lane == 0 => self.op_with(Dup, shape.lane(), &[source], Extra::Lane(from)),
            (None, None) if lane == 0 => self.op(FmovFromGpr, Shape::scalar(bits.max(32)), &[scalar]),
            (None, _) => self.repeat(shape, scalar),
        }
    }

    /// A scalar register in every lane.
    fn repeat(&mut self, shape: Shape, scalar: Reg) -> Reg {
        match self.origin(scalar, shape.lane_bits()).or((scalar.kind() != RegKind::Int).then_some((scalar, 0))) {
            Some((source, lane)) => self.op_with(Dup, shape, &[source], Extra::Lane(lane)),
            None if shape == Shape::V1D => self.op(FmovFromGpr, Shape::D, &[scalar]),
            None => self.op(Dup, shape, &[scalar]),
        }
    }

    /// The parts of `layout`, from a scalar register for each lane.
    pub(super) fn assemble(&mut self, layout: Layout, scalars: &[Reg]) -> Parts {
        let part = |(index, scalars): (usize, &[Reg])| {
            let shape = layout.shape(index);
            let first = self.put_lane(shape, None, 0, scalars[0]);
            (1..).zip(&scalars[1..]).fold(first, |part, (lane, &scalar)| self.put_lane(shape, Some(part), lane, scalar))
        };
        scalars.chunks(layout.per_part() as usize).enumerate().map(part).collect()
    }

    pub(super) fn insert_element(&mut self, value: Value) {
        let (func, ty) = (self.func, self.func.ty(value));
        if func.bits(func[value].args[2]).is_none() {
            return self.insert_anywhere(value);
        }
        let Some(Inserts { base, lanes }) = self.inserts_to_build(value) else { return };
        let stride = self.working_stride(ty, &[base]);
        let layout = Layout::of(ty).with_bits(stride);
        let old = func.constant(base).is_none().then(|| self.spaced_at(base, stride, Fill::ANY).parts);
        let part = |(index, lanes): (usize, &[Option<Value>])| {
            let first = index * layout.per_part() as usize;
            let kept = |lane: usize| func.constant(base).map(|constant| constant.element(first + lane));
            let old = if lanes.contains(&None) { old.as_ref().map(|parts| parts[index]) } else { None };
            let has_addresses =
                (0..lanes.len()).filter_map(kept).any(|lane| lane.bits().is_none() && !lane.is_undefined());
            let old = old.or_else(|| has_addresses.then(|| self.parts(base)[index]));
            self.build_part(layout.shape(index), old, lanes, |lane| kept(lane).as_ref().and_then(Constant::bits))
        };
        let parts = lanes.chunks(layout.per_part() as usize).enumerate().map(part).collect();
        self.finish_spaced(value, Spaced::raw(parts, stride));
    }

    /// One register with these lanes set. The others are those of `old`, or the constants that `kept` gives.
    fn build_part(
        &mut self,
        shape: Shape,
        old: Option<Reg>,
        lanes: &[Option<Value>],
        kept: impl Fn(usize) -> Option<u128>,
    ) -> Reg {
        let func = self.func;
        let constant =
            |lane: usize| lanes[lane].map_or_else(|| kept(lane), |scalar| func.bits(scalar)).map(|bits| bits as u64);
        let placed = Placed::new(func, lanes);
        let (commonest, Placed(mut pending)) = (placed.commonest(), placed);
        let mut part = old;
        if old.is_none() {
            let constants = || (0..lanes.len()).filter_map(constant);
            if let [(0, scalar)] =
                *pending.iter().filter(|lane| constant(lane.0.into()).is_none()).copied().collect::<SmallVec<[_; 16]>>()
                && constants().max() == Some(0)
                && let Some(cleared) = self.alone_in_register(shape, scalar)
            {
                return cleared;
            } else if constants().next().is_some()
                && commonest.is_none_or(|(times, _)| times <= constants().count() + 1)
            {
                part = Some(self.constant_of_lanes(shape, (0..lanes.len()).map(constant)));
                pending.retain(|&mut (lane, _)| constant(lane.into()).is_none());
            } else if let Some((times @ 2.., scalar)) = commonest {
                let mut splat = self.splat(shape, scalar, times as u32);
                pending.retain(|lane| lane.1 != scalar);
                for (lane, bits) in (0..lanes.len())
                    .filter(|&lane| lanes[lane].is_none())
                    .filter_map(|lane| Some((lane, constant(lane)?)))
                {
                    let reg = if bits == 0 { reg::ZR } else { self.int_constant(bits) };
                    splat = self.put_lane(shape, Some(splat), lane as u8, reg);
                }
                part = Some(splat);
            }
        }
        for (lane, scalar) in pending {
            part = Some(self.put_value(shape, part, lane, scalar));
        }
        part.unwrap_or_else(|| self.undef(shape.kind()))
    }

    /// A scalar in the lowest lane and zeros above it, if one instruction does that.
    fn alone_in_register(&mut self, shape: Shape, scalar: Value) -> Option<Reg> {
        let (bits, kind) = (shape.lane_bits(), shape.kind());
        if self.func.ty(scalar).lane_bits() != bits {
            return None;
        }
        if let Some(load) = self.lane_load(scalar, 1) {
            return Some(self.in_place_of(load, |neon, place| {
                let (address, regs) = neon.address(place, bits / 8);
                neon.op_to(kind, Ldr, shape.lane(), &regs, Extra::Mem(address))
            }));
        }
        let reg = self.reg(scalar);
        // A scalar `dup` would pass for a splat, so lanes that are in a vector register are inserted into zeros instead.
        (reg.kind() == RegKind::Int && bits >= 32 && self.origin(reg, bits).is_none())
            .then(|| self.op_to(kind, FmovFromGpr, shape.lane(), &[reg], Extra::None))
    }

    /// A scalar in every lane, for `uses` of its users.
    pub(super) fn splat(&mut self, shape: Shape, scalar: Value, uses: u32) -> Reg {
        if let Some(bits) = self.func.bits(scalar) {
            return self.splat_constant(shape, bits as u64);
        }
        if let Some(load) = self.lane_load(scalar, uses) {
            let shape = with_lanes(shape, self.func.ty(scalar).lane_bits());
            let is_factor = self.own.vectors.factors.get(scalar.index()) == Some(&true) && shape.lane_bits() > 8;
            return self.in_place_of(load, |neon, place| {
                // A multiply reads the lane itself.
                if is_factor {
                    let lane = neon.load(shape.lane(), place);
                    return neon.repeat(shape, lane);
                }
                let base = neon.place_reg(place);
                neon.op_with(Ld1r, shape, &[base], Extra::Mem(Address::Offset(0)))
            });
        }
        let reg = self.lane_source(scalar);
        self.repeat(shape, reg)
    }

    fn put_value(&mut self, shape: Shape, into: Option<Reg>, lane: u8, scalar: Value) -> Reg {
        // Where lanes are spread, only the scalar's own bits are moved.
        let bits = self.func.ty(scalar).lane_bits().next_power_of_two().max(8);
        let (shape, lane) = (with_lanes(shape, bits), lane * (shape.lane_bits() / bits) as u8);
        match (self.lane_load(scalar, 1), into) {
            (Some(_), None) if lane == 0 => self.scalar_in_vector(scalar),
            (Some(_), None) => self.splat(shape, scalar, 1),
            (Some(load), Some(into)) => self.in_place_of(load, |neon, place| neon.load_lane(shape, into, lane, place)),
            (None, _) => {
                let reg = match self.func.bits(scalar) {
                    Some(0) if into.is_some() => reg::ZR,
                    Some(bits) if !self.func.ty(scalar).is_float() => self.int_constant(bits as u64),
                    _ => self.lane_source(scalar),
                };
                self.put_lane(shape, into, lane, reg)
            }
        }
    }

    pub(super) fn extract_element(&mut self, value: Value) {
        let inst = &self.func[value];
        let (vector, index, ty) = (inst.args[0], inst.args[1], self.func.ty(inst.args[0]));
        let Some(index) = self.func.bits(index) else { return self.extract_anywhere(value, vector, index) };
        let Some(lane) = self.lane_to_extract(value, index, vector) else { return };
        let spaced = self.spaced(vector);
        let (part, index) = Layout::of(ty).with_bits(spaced.stride).locate(lane);
        let bits = ty.lane_bits().next_power_of_two().max(8);
        let scalar = self.lane_as_scalar(inst.ty, spaced.parts[part], bits, index * (spaced.stride / bits) as u8);
        self.define(value, &[scalar]);
    }

    /// The bits of a lane, if they are constant or have just come from a general register.
    fn general_source(&mut self, reg: Reg, bits: u32, lane: u8) -> Option<Reg> {
        if let Some(constant) = self.known_bits(reg) {
            return Some(self.int_constant((constant >> (u32::from(lane) * bits)) as u64 & ones(bits)));
        }
        let def = self.made_by(reg).filter(|def| def.shape.lane_bits() >= bits)?;
        let (start, own) = (u32::from(lane) * bits, def.shape.lane_bits());
        let source = match (def.op, def.extra) {
            (FmovFromGpr | Dup, Extra::None) if start < def.shape.bits() => def.uses[0],
            (Ins, Extra::Lane(written)) if u32::from(written) == start / own && def.uses[1] != reg::ZR => def.uses[1],
            _ => return None,
        };
        Some(self.shift_constant(Lsr, Shape::int(own), source, start % own))
    }
}
