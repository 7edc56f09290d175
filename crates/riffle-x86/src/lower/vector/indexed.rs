//! Inserts and extracts at an index that is not constant. An index out of range gives poison, so it may pick any lane,
//! but it never reaches outside the vector's memory.

use riffle_codegen::lower::Base;
use riffle_codegen::lower::vector::is_packed;
use riffle_ir::IntPredicate::Eq;
use riffle_ir::{Type, Value};

use super::spacing::{Form, Spaced};
use super::{Avx, Lanes, Layout};
use crate::lower::Place;
use crate::lower::address::Memory;
use crate::mir::Opcode::And;
use crate::mir::{Reg, Shape};

/// An insert into more registers goes through memory, although reloading what a narrower store has changed is slow.
const MAX_BLENDED_PARTS: usize = 2;

impl Avx<'_, '_> {
    /// Stores the parts of `layout` in a new slot, which is rounded up so that no index, once masked, reaches outside it.
    fn spill_lanes(&mut self, layout: Layout, parts: &[Reg]) -> Place {
        let slot = self.stack_place((layout.lanes.next_power_of_two() * layout.bits / 8).max(16).into(), 16);
        for (index, &part) in parts.iter().enumerate() {
            self.store(Lanes::of(layout, index).shape(), part, slot.at(32 * index as i64));
        }
        slot
    }

    /// The shape that moves one lane of `layout`, and where the lane is.
    fn lane_access(&mut self, ty: Type, layout: Layout, vector: Place, index: Value) -> (Shape, Memory) {
        let (index, last) = (self.zext(index, Shape::L), layout.lanes.next_power_of_two() - 1);
        let in_range = self.op_imm(And, Shape::L, &[index], last.into());
        let base = if let Base::Slot(_) = vector.base { vector } else { Place::of_reg(self.place_reg(vector)) };
        let shape = if ty.is_float() { Shape::vector(layout.bits) } else { Shape::exact(layout.bits / 8) };
        (shape, self.address(base).indexed(in_range, layout.bits as u8 / 8))
    }

    pub(super) fn insert_anywhere(&mut self, value: Value) {
        let inst = &self.func[value];
        let (scalar, form) = (inst.args[1], self.form_for_lanes(inst.ty));
        let (layout, mut parts) = (form.layout(inst.ty), self.parts_as(inst.args[0], form));
        if parts.len() <= MAX_BLENDED_PARTS {
            let (whole, index) = (Lanes::of(layout, 0), self.zext(inst.args[2], Shape::L));
            let (indices, scalars) =
                (self.repeat(whole.with_bits(whole.bits.min(32)), index), self.splat(whole, scalar, 1));
            for (first, part) in (0..).step_by(layout.per_part() as usize).zip(&mut parts) {
                let (compared, each) = (whole.with_bits(whole.bits.min(32)), u64::from(whole.bits.div_ceil(32)));
                let numbers = self.constant_of_lanes(compared, (0..32).map(|lane| Some(first + lane / each)));
                let chosen = self.compare(Eq, compared, indices, numbers);
                *part = self.blend(whole.holding(inst.ty), chosen, scalars, *part);
            }
        } else {
            let slot = self.spill_lanes(layout, &parts);
            let ((shape, memory), scalar) = (self.lane_access(inst.ty, layout, slot, inst.args[2]), self.reg(scalar));
            let place = Place::of_reg(self.lea(Shape::Q, &memory));
            self.store(shape, scalar, place);
            parts = (0..parts.len())
                .map(|part| self.load(Lanes::of(layout, part).shape(), slot.at(32 * part as i64)))
                .collect();
        }
        self.finish_spaced(value, Spaced { parts, form });
    }

    pub(super) fn extract_anywhere(&mut self, value: Value, vector: Value, index: Value) {
        let ty = self.func.ty(vector);
        let form = Form::in_order(self.form_of(vector).stride, None);
        let layout = form.layout(ty);
        let load = |avx: &mut Avx, place: Place| {
            let (shape, memory) = avx.lane_access(ty, layout, place, index);
            avx.load_from(shape, &memory)
        };
        let is_loaded = is_packed(ty) && ty.lanes().is_power_of_two() && self.is_own_load(vector);
        let scalar = if is_loaded {
            self.in_place_of(vector, load)
        } else {
            let slot = match self.own.vectors.spilled {
                Some((spilled, block, slot)) if (spilled, block) == (vector, self.block) => slot,
                _ => {
                    let parts = self.parts_as(vector, form);
                    self.spill_lanes(layout, &parts)
                }
            };
            self.own.vectors.spilled = Some((vector, self.block, slot));
            load(self, slot)
        };
        self.define(value, &[scalar]);
    }
}
