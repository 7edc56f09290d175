//! Variable argument lists.
//!
//! Under AAPCS64 the function saves the argument registers that its named parameters leave, and a `va_list` holds the
//! next stack argument, the ends of the two save areas, and a negative offset into each. Apple passes every unnamed
//! argument on the stack, and its `va_list` is one pointer.

use riffle_codegen::lower::pieces_of;
use riffle_codegen::lower::{Arguments, Fixed, Select};
use riffle_ir::{IntPredicate, Sign, Value};

use super::{Lower, Lowered, Place};
use crate::Target;
use crate::abi::ARGUMENT_REGISTERS;
use crate::mir::{Extend, Extra, Opcode, Reg, RegClass, RegKind, Shape, reg};

const VA_LIST_BYTES: u64 = 32;
/// For each register file: how it is saved, and the fields of `va_list` for the end of its area and for the offset.
const FILES: [(RegClass, Shape, i64, i64); 2] =
    [(RegClass::Int, Shape::X, 8, 24), (RegClass::Vector, Shape::Q, 16, 28)];

/// For each register file, its area and the size of that.
pub(super) type SaveAreas = [(Place, i64); 2];

impl Lower<'_, '_> {
    /// The registers that may hold unnamed arguments.
    pub(super) fn receive_unnamed(&mut self, named: &Arguments) -> Fixed {
        let mut defs = Fixed::new();
        if !self.target.is_apple() {
            self.own.save_areas = Some(FILES.map(|(class, shape, ..)| {
                let numbers = named.registers[class as usize]..ARGUMENT_REGISTERS;
                let size = numbers.len() as u64 * u64::from(shape.bytes());
                numbers.for_each(|number| _ = self.receive(shape.kind(), Reg::physical(class, number), &mut defs));
                // The end of the area is aligned, so that a pair of registers is too.
                (self.stack_place(size.next_multiple_of(16).max(16), 16).at((size % 16) as i64), size as i64)
            }));
        }
        defs
    }

    pub(super) fn save_unnamed(&mut self, unnamed: &Fixed) {
        let Some(areas) = self.own.save_areas else { return };
        for &(own, physical) in unnamed {
            let ((area, size), shape) = (areas[physical.class() as usize], FILES[physical.class() as usize].1);
            let from_end = i64::from(ARGUMENT_REGISTERS - physical.number()) * i64::from(shape.bytes());
            self.store(shape, own, area.at(size - from_end));
        }
    }

    fn list_place(&mut self, list: Value) -> Place {
        let place = self.place(list);
        self.shared_place(place)
    }

    pub(super) fn lower_va_start(&mut self, value: Value) {
        let list = self.list_place(self.func[value].args[0]);
        let named_bytes = self.frame.incoming_bytes.next_multiple_of(8);
        let first = self.incoming_place(named_bytes, 0);
        let first = self.place_reg(first);
        self.store(Shape::X, first, list);
        for ((area, size), (.., end_field, offset_field)) in self.own.save_areas.into_iter().flatten().zip(FILES) {
            let (end, offset) = (self.place_reg(area.at(size)), self.operand_constant(Shape::W, -size));
            self.store(Shape::X, end, list.at(end_field));
            self.store(Shape::W, offset, list.at(offset_field));
        }
    }

    pub(super) fn lower_va_copy(&mut self, value: Value) {
        let [to, from] = [0, 1].map(|index| self.operand_place(value, index));
        let bytes = if self.target.is_apple() { 8 } else { VA_LIST_BYTES };
        self.copy_bytes(to, from, bytes);
    }

    pub(super) fn lower_va_arg(&mut self, value: Value) -> Lowered {
        self.target.check_unnamed(self.func.ty(value)).map_err(|cause| self.refuse(cause))?;
        let (ty, types) = (self.func.ty(value), &self.cx.types);
        let is_plain =
            !ty.is_aggregate() && ty.bytes() <= 16 && (!ty.is_vector() || pieces_of::<Target>(ty) == (ty, 1));
        if !is_plain && !self.target.is_apple() {
            return Err(self.refuse("`va_arg` takes only scalars and vectors of one register"));
        }
        let list = self.list_place(self.func[value].args[0]);
        let (size, is_aligned) = (types.size(ty).next_multiple_of(8) as i64, types.align(ty) >= 16);
        let next = self.load(Shape::X, list);
        let mut address = if is_aligned { self.align_up(Shape::X, next) } else { next };
        let mut following = self.add_constant(Shape::X, address, size);
        if !self.target.is_apple() {
            let is_int = self.part_kinds(ty).first() == Some(&RegKind::Int);
            let (.., end_field, offset_field) = FILES[usize::from(!is_int)];
            let (end, old) = (self.load(Shape::X, list.at(end_field)), self.load(Shape::W, list.at(offset_field)));
            let offset = if is_aligned && is_int { self.align_up(Shape::W, old) } else { old };
            let saved = self.op_with(Opcode::Add, Shape::X, &[end, offset], Extra::Extend(Extend::Sxtw, 0));
            let advanced = self.add_constant(Shape::W, offset, if is_int { size } else { 16 });
            let fits = self.compare_constant(IntPredicate::Le(Sign::Signed), Shape::W, advanced, 0);
            let advanced = self.choose(fits, advanced, reg::ZR);
            (address, following) = (self.choose(fits, saved, address), self.choose(fits, next, following));
            self.store(Shape::W, advanced, list.at(offset_field));
        }
        self.store(Shape::X, following, list);
        let parts = self.load_value(ty, Place::of_reg(address));
        self.define(value, &parts);
        Ok(())
    }

    fn align_up(&mut self, shape: Shape, x: Reg) -> Reg {
        let raised = self.add_constant(shape, x, 15);
        self.logic_constant(Opcode::And, shape, raised, !15)
    }
}
