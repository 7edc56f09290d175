//! Builds a vector from a chain of inserts.
//!
//! The chain is lowered as a whole, at its last link. Each register then starts from whatever sets the most lanes at
//! once: the old vector, a constant or a broadcast.

use riffle_codegen::lower::vector::{Inserts, Placed, is_packed, ones};
use riffle_ir::Sign::Unsigned;
use riffle_ir::{Constant, Op, Type, Value};

use super::elements::Pending;
use super::spacing::{Form, Spaced};
use super::{Avx, Lanes, Layout};
use crate::lower::Parts;
use crate::mir::Reg;
use crate::shuffle::{Byte, ByteMap};

impl Avx<'_, '_> {
    pub(super) fn insert_element(&mut self, value: Value) {
        let (func, ty) = (self.func, self.func.ty(value));
        if func.bits(func[value].args[2]).is_none() {
            return self.insert_anywhere(value);
        }
        let Some(chain) = self.inserts_to_build(value) else { return };
        let is_whole = func.is_undefined(chain.base) || !chain.lanes.contains(&None);
        if is_whole && self.finish_if(value, |avx, _| avx.join_extracted_neighbours(ty, &chain.lanes)) {
            return;
        }
        let (Inserts { base, lanes }, form) = (chain, self.form_for_lanes(ty));
        let (layout, constant) = (form.layout(ty), func.constant(base));
        let is_plain = |constant: &&Constant| {
            (0..lanes.len()).map(|lane| constant.element(lane)).all(|lane| lane.bits().is_some() || lane.is_undefined())
        };
        let constant = constant.filter(is_plain);
        let old = constant.is_none().then(|| self.parts_as(base, form));
        let part = |(index, lanes): (usize, &[Option<Value>])| {
            let old = if lanes.contains(&None) { old.as_ref().map(|parts| parts[index]) } else { None };
            let kept = |lane: usize| constant?.element(index * layout.per_part() as usize + lane).bits();
            self.build_part(Lanes::of(layout, index).holding(ty), old, lanes, kept)
        };
        let parts = lanes.chunks(layout.per_part() as usize).enumerate().map(part).collect();
        self.finish_spaced(value, Spaced { parts, form });
    }

    /// The form in which to set single lanes: for a mask, one that needs no high half.
    pub(super) fn form_for_lanes(&self, ty: Type) -> Form {
        let bits =
            if ty.lane_bits() == 1 { (128 / ty.lanes().next_power_of_two()).clamp(8, 64) } else { Layout::of(ty).bits };
        Form::in_order(bits, None)
    }

    /// One register with these lanes set. The others are those of `old`, or the constants that `kept` gives.
    fn build_part(
        &mut self,
        at: Lanes,
        old: Option<Reg>,
        lanes: &[Option<Value>],
        kept: impl Fn(usize) -> Option<u128>,
    ) -> Reg {
        let func = self.func;
        let constant =
            |lane: usize| lanes[lane].map_or_else(|| kept(lane), |scalar| func.bits(scalar)).map(|bits| bits as u64);
        let mut placed = Placed::new(func, lanes);
        placed.0.retain(|lane| func.bits(lane.1).is_none());
        let (commonest, Placed(mut variable)) = (placed.commonest(), placed);
        let mask_of = |avx: &mut Self, is_chosen: &dyn Fn(usize) -> bool| {
            avx.constant_of_lanes(
                at,
                (0..at.count()).map(|lane| Some(if lane < lanes.len() && is_chosen(lane) { ones(at.bits) } else { 0 })),
            )
        };
        if let Some(moved) = self.move_lanes(at, old, &variable, constant, lanes.len()) {
            return moved;
        }
        let mut part = old;
        if (0..lanes.len()).any(|lane| constant(lane).is_some()) {
            let (constants, mask) = (
                self.constant_of_lanes(at, (0..lanes.len()).map(constant)),
                mask_of(self, &|lane| constant(lane).is_some()),
            );
            part = Some(old.map_or(constants, |old| self.blend(at, mask, constants, old)));
        }
        if let Some((times @ 2.., scalar)) = commonest {
            let (splat, mask) =
                (self.splat(at, scalar, times as u32), mask_of(self, &|lane| lanes[lane] == Some(scalar)));
            part = Some(part.map_or(splat, |part| self.blend(at, mask, splat, part)));
            variable.retain(|lane| lane.1 != scalar);
        }
        // What writes the low half clears the high one.
        if let (Some(zeros), &[(0, scalar)]) = (part, &variable[..])
            && self.is_zero(zeros)
            && at.is_whole()
        {
            let source = self.source_of(at, scalar, 1);
            let low = self.put_in_half(at.half(), part, 0, source);
            return self.with_upper_half_clear(low);
        }
        let pending: Pending =
            variable.into_iter().map(|(lane, scalar)| (lane, self.source_of(at, scalar, 1))).collect();
        self.put_lanes(at, part, &pending)
    }

    /// A register whose new lanes are zeros or zero-extended lanes of others, as one shuffle.
    fn move_lanes(
        &mut self,
        at: Lanes,
        old: Option<Reg>,
        variable: &[(u8, Value)],
        constant: impl Fn(usize) -> Option<u64>,
        count: usize,
    ) -> Option<Reg> {
        let (func, size) = (self.func, at.bits as usize / 8);
        let (mut goal, mut sources) = (ByteMap::ANY, Parts::from_iter(old));
        for (place, byte) in goal.0.iter_mut().enumerate().take(count * size) {
            *byte = match constant(place / size) {
                Some(0) => Byte::ZERO,
                None if !variable.is_empty() => old.map_or(Byte::ANY, |_| Byte::of(0, place)),
                _ => return None,
            };
        }
        for &(lane, scalar) in variable {
            let narrow = func.matches(scalar, Op::Ext(Unsigned)).map_or(scalar, |[narrow]| narrow);
            let [vector, index] =
                func.matches(narrow, Op::ExtractElement).filter(|&[vector, _]| is_packed(func.ty(vector)))?;
            let index = func.bits(index).filter(|&index| index < func.ty(vector).lanes().into())?;
            let (own, (part, index)) =
                (func.ty(narrow).bytes() as usize, Layout::of(func.ty(vector)).locate(index as u32));
            let reg = self.parts(vector)[part];
            if !sources.contains(&reg) {
                sources.push(reg);
            }
            let source = sources.iter().position(|&source| source == reg)?;
            for (offset, byte) in goal.0[usize::from(lane) * size..][..size].iter_mut().enumerate() {
                *byte = if offset < own { Byte::of(source, usize::from(index) * own + offset) } else { Byte::ZERO };
            }
        }
        if variable.is_empty() { None } else { self.permute_bytes(&sources, &[goal]).pop() }
    }
}
