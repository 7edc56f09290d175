//! Variable argument lists.
//!
//! The function saves the argument registers that its named parameters leave, in an area with room for all of them. A
//! `va_list` holds the offset there of the next register of each file, the next stack argument, and the area's address.

use riffle_codegen::lower::class_of;
use riffle_codegen::lower::pieces_of;
use riffle_codegen::lower::{Arguments, Fixed};
use riffle_ir::{Attr, IntPredicate, Sign, Value};

use super::{Lower, Lowered, Place};
use crate::Target;
use crate::abi::{INT_ARGUMENTS, VECTOR_ARGUMENTS};
use crate::mir::{Opcode, Reg, RegClass, RegKind, Shape, reg};

const VA_LIST_BYTES: u64 = 24;
/// The fields of `va_list`. The first two are by register class.
const OFFSET_FIELDS: [i64; 2] = [0, 4];
const STACK_FIELD: i64 = 8;
const AREA_FIELD: i64 = 16;
/// Where the registers of each class end in the save area.
const ENDS: [i64; 2] = [8 * INT_ARGUMENTS.len() as i64, 8 * INT_ARGUMENTS.len() as i64 + 16 * VECTOR_ARGUMENTS as i64];

#[derive(Clone, Copy)]
pub(super) struct SaveArea {
    place: Place,
    /// Where the first unnamed register of each class is.
    starts: [i64; 2],
}

/// The place of an argument register in the save area.
fn save_offset(physical: Reg) -> i64 {
    match INT_ARGUMENTS.iter().position(|&reg| reg == physical) {
        Some(index) => 8 * index as i64,
        None => ENDS[0] + 16 * i64::from(physical.number()),
    }
}

impl Lower<'_, '_> {
    /// The registers that may hold unnamed arguments.
    pub(super) fn receive_unnamed(&mut self, named: &Arguments) -> Fixed {
        let (mut defs, [ints, vectors]) = (Fixed::new(), named.registers);
        for &physical in &INT_ARGUMENTS[ints.into()..] {
            self.receive(RegKind::Int, physical, &mut defs);
        }
        if !self.func.signature.attrs.has(Attr::NOIMPLICITFLOAT) {
            for number in vectors..VECTOR_ARGUMENTS {
                self.receive(RegKind::Vector128, reg::xmm(number), &mut defs);
            }
        }
        let starts = [8 * i64::from(ints), save_offset(reg::xmm(vectors))];
        self.own.save_area = Some(SaveArea { place: self.stack_place(ENDS[1] as u64, 16), starts });
        defs
    }

    pub(super) fn save_unnamed(&mut self, unnamed: &Fixed) {
        let Some(area) = self.own.save_area else { return };
        for &(own, physical) in unnamed {
            self.store(Shape::of_kind(own.kind()), own, area.place.at(save_offset(physical)));
        }
    }

    pub(super) fn lower_va_start(&mut self, value: Value) {
        let Some(area) = self.own.save_area else { return self.refuse_later("`va_start` needs a variadic function") };
        let (list, named_bytes) = (self.operand_place(value, 0), self.frame.incoming_bytes.next_multiple_of(8));
        for (field, start) in OFFSET_FIELDS.into_iter().zip(area.starts) {
            let start = self.int_constant(start as u64);
            self.store(Shape::L, start, list.at(field));
        }
        for (field, place) in [(STACK_FIELD, self.incoming_place(named_bytes, 0)), (AREA_FIELD, area.place)] {
            let address = self.place_reg(place);
            self.store(Shape::Q, address, list.at(field));
        }
    }

    pub(super) fn lower_va_copy(&mut self, value: Value) {
        let [to, from] = [0, 1].map(|index| self.operand_place(value, index));
        self.copy_bytes(to, from, VA_LIST_BYTES);
    }

    pub(super) fn lower_va_arg(&mut self, value: Value) -> Lowered {
        let ty = self.func.ty(value);
        if ty.is_aggregate() || ty.bytes() > 16 || ty.is_vector() && pieces_of::<Target>(ty) != (ty, 1) {
            return Err(self.refuse("`va_arg` takes only scalars and vectors of one `xmm` register"));
        }
        let (list, size) = (self.operand_place(value, 0), i64::from(ty.bytes().next_multiple_of(8)));
        let class = class_of(ty);
        let (offset_field, step) =
            (list.at(OFFSET_FIELDS[class as usize]), if class == RegClass::Int { size } else { 16 });
        let (offset, next) = (self.load(Shape::L, offset_field), self.load(Shape::Q, list.at(STACK_FIELD)));
        let area = self.load(Shape::Q, list.at(AREA_FIELD));
        let raised = self.add_constant(Shape::Q, next, size - 8);
        let on_stack = self.logic_constant(Opcode::And, Shape::Q, raised, -size as u64);
        let (following, advanced) =
            (self.add_constant(Shape::Q, on_stack, size), self.add_constant(Shape::L, offset, step));
        let saved = self.op(Opcode::Add, Shape::Q, &[area, offset]);
        let fits = self.compare_constant(IntPredicate::Le(Sign::Unsigned), Shape::L, advanced, ENDS[class as usize]);
        let [address, next, offset] = [(saved, on_stack), (next, following), (advanced, offset)]
            .map(|(then, otherwise)| self.choose(Shape::Q, fits, then, otherwise));
        self.store(Shape::L, offset, offset_field);
        self.store(Shape::Q, next, list.at(STACK_FIELD));
        let parts = self.load_value(ty, Place::of_reg(address));
        self.define(value, &parts);
        Ok(())
    }
}
