//! Addressing modes. Each access picks the one that suits its place and its size.

use riffle_codegen::lower::{Base, slot_offset};
use riffle_ir::{Op, Sign, Value};
use smallvec::{SmallVec, smallvec};

use super::{Lower, Place, signed};
use crate::isa::imm;
use crate::mir::{Address, Extend, Extra, Opcode, Reg, Shape};

/// A register that is extended and shifted left before it is added.
#[derive(Clone, Copy)]
pub(super) struct Index {
    pub value: Value,
    pub extend: Extend,
    pub shift: u32,
}

impl Lower<'_, '_> {
    /// The same place for several accesses, which then share one base register.
    pub(super) fn shared_place(&mut self, place: Place) -> Place {
        match place.base {
            Base::Slot(_) => place,
            Base::Symbol { .. } => Place::of_reg(self.place_reg(place)),
            _ if !imm::is_unscaled_offset(place.offset) && place.offset % 16 != 0 => {
                Place::of_reg(self.place_reg(place))
            }
            _ => Place::of_reg(self.place_reg(place.base_only())).at(place.offset),
        }
    }

    /// The mode and registers for one access of `bytes`.
    pub(super) fn address(&mut self, place: Place, bytes: u32) -> (Address, SmallVec<[Reg; 2]>) {
        let offset = place.offset;
        match place.base {
            Base::Slot(slot) => {
                if let Some(offset) = slot_offset(offset) {
                    return (Address::Slot(slot, offset), smallvec![]);
                }
            }
            Base::Symbol { symbol, align, size }
                if bytes <= align && offset % i64::from(bytes) == 0 && (0..size.max(1).into()).contains(&offset) =>
            {
                let page = self.op_with(Opcode::Adrp, Shape::X, &[], Extra::Symbol(symbol, offset as i32));
                return (Address::Low12(symbol, offset as i32), smallvec![page]);
            }
            Base::Sum(pointer) if offset == 0 => {
                if let Some(indexed) = self.indexed_address(pointer, bytes) {
                    return indexed;
                }
            }
            _ => {}
        }
        let base = self.place_reg(place.base_only());
        if imm::is_offset(offset, bytes) {
            return (Address::Offset(offset as i32), smallvec![base]);
        }
        // Neighbouring accesses round to the same new base.
        let near = [offset & 0xfff, offset & 0xff].into_iter().find(|&near| imm::is_offset(near, bytes)).unwrap_or(0);
        let near = if imm::is_arithmetic(offset.wrapping_neg()) { offset & 0xff } else { near };
        (Address::Offset(near as i32), smallvec![self.add_constant(Shape::X, base, offset - near)])
    }

    pub(super) fn indexed_address(&mut self, pointer: Value, bytes: u32) -> Option<(Address, SmallVec<[Reg; 2]>)> {
        let inst = &self.func[pointer];
        let Op::PtrAdd(scale) = inst.op else { return None };
        if !scale.is_power_of_two() || self.func.constant(inst.args[1]).is_some() {
            return None;
        }
        let fits = |shift| shift == 0 || shift == bytes.ilog2();
        let index = self.index(inst.args[1], scale.ilog2(), fits)?;
        let regs = smallvec![self.reg(inst.args[0]), self.reg(index.value)];
        Some((Address::Indexed(index.extend, index.shift != 0), regs))
    }

    /// `value << shift`, sign-extended to 64 bits, as one operand whose shift `fits`.
    pub(super) fn index(&self, mut value: Value, mut shift: u32, fits: impl Fn(u32) -> bool) -> Option<Index> {
        let func = self.func;
        match func.ty(value).lane_bits() {
            32 => return fits(shift).then_some(Index { value, extend: Extend::Sxtw, shift }),
            64 => {}
            _ => return None,
        }
        if let Some([shifted, count]) = func.matches(value, Op::Shl)
            && let Some(count @ ..5) = func.bits(count)
            && fits(shift + count as u32)
        {
            (value, shift) = (shifted, shift + count as u32);
        }
        let mut extend = Extend::Uxtx;
        if let Some((word, sign)) = self.extended_word(value) {
            (value, extend) = (word, signed(sign, Extend::Sxtw, Extend::Uxtw));
        }
        fits(shift).then_some(Index { value, extend, shift })
    }

    /// The value whose low 32 bits `value` extends to 64, if that extension takes an instruction.
    pub(super) fn extended_word(&self, value: Value) -> Option<(Value, Sign)> {
        let inst = &self.func[value];
        let (word, sign) = match inst.op {
            Op::Ext(sign) if self.func.ty(inst.args[0]).lane_bits() == 32 => (inst.args[0], sign),
            Op::And if self.func.bits(inst.args[1]) == Some(0xffff_ffff) => (inst.args[0], Sign::Unsigned),
            _ => return None,
        };
        (self.defined_parts(value) != self.defined_parts(word)).then_some((word, sign))
    }
}
