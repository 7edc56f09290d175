//! Addressing modes. A pointer is taken apart into a place, and each access picks the mode that suits its size.

use riffle_ir::{Constant, Op, Sign, Value};
use smallvec::{SmallVec, smallvec};

use super::usage::Wishes;
use super::{Lower, signed};
use crate::isa::imm;
use crate::mir::{Address, Extend, Extra, Opcode, Reg, Shape, Slot, SlotId, SlotKind, Symbol};

/// How many constant offsets in a row are folded into an access.
const MAX_OFFSETS: usize = 6;

/// An address, not yet computed.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    base: Base,
    offset: i64,
    /// A register that holds the base plus this offset.
    computed: Option<(Reg, i64)>,
}

#[derive(Clone, Copy)]
enum Base {
    Reg(Reg),
    Slot(SlotId),
    /// A symbol within reach of `adrp`, with its alignment and size.
    Symbol {
        symbol: Symbol,
        align: u32,
        size: u32,
    },
    /// A `PtrAdd` of a variable, which may become an indexed mode.
    Sum(Value),
}

/// A register that is extended and shifted left before it is added.
#[derive(Clone, Copy)]
pub(super) struct Index {
    pub value: Value,
    pub extend: Extend,
    pub shift: u32,
}

impl Place {
    fn of(base: Base) -> Place {
        Place { base, offset: 0, computed: None }
    }

    pub(super) fn of_reg(reg: Reg) -> Place {
        Place::of(Base::Reg(reg))
    }

    pub(super) fn of_slot(slot: SlotId) -> Place {
        Place::of(Base::Slot(slot))
    }

    pub(super) fn of_symbol(symbol: Symbol, align: u64, size: u64) -> Place {
        // Offsets beyond this do not fit a relocation of every format.
        const MAX_ADDEND: u64 = 1 << 20;
        let (align, size) = (align.min(16) as u32, size.min(MAX_ADDEND) as u32);
        Place::of(Base::Symbol { symbol, align, size })
    }

    /// The place this many bytes further on.
    #[must_use]
    pub(crate) fn at(self, bytes: i64) -> Place {
        Place { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

impl Lower<'_> {
    /// A new stack slot.
    pub(super) fn stack_place(&mut self, size: u64, align: u64) -> Place {
        Place::of_slot(self.mir.slots.push(Slot { size, align, kind: SlotKind::Local }))
    }

    pub(super) fn place(&mut self, mut pointer: Value) -> Place {
        let (mut offset, whole) = (0i64, self.defined_parts(pointer).first().copied());
        for _ in 0..MAX_OFFSETS {
            let inst = &self.func[pointer];
            // Looking through a loop's increment would keep the old pointer alive beside the new.
            if let Op::PtrAdd(scale) = inst.op
                && let Some(index) = self.func.signed(inst.args[1])
                && !(self.wishes(pointer).contains(Wishes::CARRIED) && self.func[inst.args[0]].op == Op::Phi)
            {
                offset = offset.wrapping_add(index.wrapping_mul(scale.into()));
                pointer = inst.args[0];
            } else {
                break;
            }
        }
        let place = match (self.func[pointer].op, self.func.constant(pointer)) {
            (_, Some(&Constant::Address(symbol, addend))) => self.symbol_place(symbol).at(addend),
            (Op::Alloca(_), _) if self.defined_parts(pointer).is_empty() => Place::of_slot(self.slot_of(pointer)),
            (Op::PtrAdd(_), _) if !self.wishes(pointer).intersects(Wishes::BASE | Wishes::CARRIED) => {
                Place::of(Base::Sum(pointer))
            }
            _ => Place::of_reg(self.reg(pointer)),
        };
        let is_relative = matches!(place.base, Base::Reg(_) | Base::Sum(_)) && place.offset == 0;
        Place { computed: whole.filter(|_| is_relative).map(|reg| (reg, offset)), ..place.at(offset) }
    }

    /// The address itself, in a register.
    pub(super) fn place_reg(&mut self, place: Place) -> Reg {
        if let Some((reg, _)) = place.computed.filter(|&(_, offset)| offset == place.offset) {
            return reg;
        }
        let (base, folded) = match place.base {
            Base::Reg(reg) => (reg, 0),
            Base::Sum(pointer) => (self.reg(pointer), 0),
            Base::Slot(slot) => {
                let offset = slot_offset(place.offset).unwrap_or(0);
                (self.op_with(Opcode::FrameAddress, Shape::X, &[], Extra::Mem(Address::Slot(slot, offset))), offset)
            }
            Base::Symbol { symbol, size, .. } => {
                let offset = if (0..size.into()).contains(&place.offset) { place.offset as i32 } else { 0 };
                (self.op_with(Opcode::SymbolAddress, Shape::X, &[], Extra::Symbol(symbol, offset)), offset)
            }
        };
        self.add_constant(Shape::X, base, place.offset.wrapping_sub(folded.into()))
    }

    /// The same place for several accesses, which then share one base register.
    pub(super) fn shared_place(&mut self, place: Place) -> Place {
        match place.base {
            Base::Slot(_) => place,
            Base::Symbol { .. } => Place::of_reg(self.place_reg(place)),
            _ if !imm::is_unscaled_offset(place.offset) && place.offset % 16 != 0 => {
                Place::of_reg(self.place_reg(place))
            }
            _ => Place::of_reg(self.place_reg(Place { offset: 0, ..place })).at(place.offset),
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
        let base = self.place_reg(Place { offset: 0, ..place });
        if imm::is_offset(offset, bytes) {
            return (Address::Offset(offset as i32), smallvec![base]);
        }
        // Neighbouring accesses round to the same new base.
        let near = [offset & 0xfff, offset & 0xff].into_iter().find(|&near| imm::is_offset(near, bytes)).unwrap_or(0);
        let near = if imm::is_arithmetic(offset.wrapping_neg()) { offset & 0xff } else { near };
        (Address::Offset(near as i32), smallvec![self.add_constant(Shape::X, base, offset - near)])
    }

    fn indexed_address(&mut self, pointer: Value, bytes: u32) -> Option<(Address, SmallVec<[Reg; 2]>)> {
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

/// An offset that is safe to leave to frame layout.
fn slot_offset(offset: i64) -> Option<i32> {
    (offset.unsigned_abs() < 1 << 24).then_some(offset as i32)
}
