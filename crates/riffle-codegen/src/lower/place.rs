//! A pointer is taken apart into a place, from which the target makes an addressing mode for each access.

use riffle_ir::{Constant, Op, Type, Value};

use super::Lower;
use super::usage::Wishes;
use crate::isa::{Extra as _, Shape as _};
use crate::lower::Select;
use crate::mir::{Reg, Role, Slot, SlotId, SlotKind, Symbol};

/// How many constant offsets in a row are folded into an access.
const MAX_OFFSETS: usize = 6;

/// An address, not yet computed.
#[derive(Clone, Copy)]
pub struct Place {
    pub base: Base,
    pub offset: i64,
    /// A register that holds the base plus this offset.
    computed: Option<(Reg, i64)>,
}

#[derive(Clone, Copy)]
pub enum Base {
    Reg(Reg),
    Slot(SlotId),
    /// A symbol whose distance from the code the linker knows, with its alignment and size.
    Symbol {
        symbol: Symbol,
        align: u32,
        size: u32,
    },
    /// A `PtrAdd` of a variable, which may become an indexed mode.
    Sum(Value),
}

impl Place {
    fn of(base: Base) -> Place {
        Place { base, offset: 0, computed: None }
    }

    pub fn of_reg(reg: Reg) -> Place {
        Place::of(Base::Reg(reg))
    }

    pub fn of_slot(slot: SlotId) -> Place {
        Place::of(Base::Slot(slot))
    }

    pub fn of_symbol(symbol: Symbol, align: u64, size: u64) -> Place {
        // Offsets beyond this do not fit a relocation of every format.
        const MAX_ADDEND: u64 = 1 << 20;
        let (align, size) = (align.min(16) as u32, size.min(MAX_ADDEND) as u32);
        Place::of(Base::Symbol { symbol, align, size })
    }

    #[must_use]
    pub fn base_only(self) -> Place {
        Place { offset: 0, ..self }
    }

    /// The place this many bytes further on.
    #[must_use]
    pub fn at(self, bytes: i64) -> Place {
        Place { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

impl<I: Select> Lower<'_, I> {
    /// A new stack slot.
    pub fn stack_place(&mut self, size: u64, align: u64) -> Place {
        Place::of_slot(self.mir.slots.push(Slot { size, align, kind: SlotKind::Local }))
    }

    pub fn place(&mut self, mut pointer: Value) -> Place {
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
        // Accesses at several offsets share a sum, unless each can add an index and an offset.
        let takes_both = self.target.takes_index(Type::I64, 8, 1);
        let keeps_sum = if takes_both { Wishes::CARRIED } else { Wishes::BASE | Wishes::CARRIED };
        let place = match (self.func[pointer].op, self.func.constant(pointer)) {
            (_, Some(&Constant::Address(symbol, addend))) => self.symbol_place(symbol).at(addend),
            (Op::Alloca(_), _) if self.defined_parts(pointer).is_empty() => Place::of_slot(self.slot_of(pointer)),
            (Op::PtrAdd(_), _) if !self.wishes(pointer).intersects(keeps_sum) => Place::of(Base::Sum(pointer)),
            _ => Place::of_reg(self.reg(pointer)),
        };
        let is_relative = matches!(place.base, Base::Reg(_) | Base::Sum(_)) && place.offset == 0;
        Place { computed: if is_relative { whole.map(|reg| (reg, offset)) } else { None }, ..place.at(offset) }
    }

    /// Where an instruction's operand points.
    pub fn operand_place(&mut self, inst: Value, index: usize) -> Place {
        self.place(self.func[inst].args[index])
    }

    /// The address of a constant vector of bytes, in read-only data.
    pub fn table_reg(&mut self, table: Value) -> Reg {
        let constant = self.func.constant(table);
        let byte = |lane| constant.and_then(|constant| constant.element(lane).bits()).unwrap_or(0) as u8;
        let bytes: Vec<u8> = (0..self.func.ty(table).lanes() as usize).map(byte).collect();
        let symbol = self.mir.constant(&bytes);
        self.place_reg(Place::of_symbol(symbol, 1, bytes.len() as u64))
    }

    /// The address itself, in a register.
    pub fn place_reg(&mut self, place: Place) -> Reg {
        if let Some((reg, _)) = place.computed.filter(|&(_, offset)| offset == place.offset) {
            return reg;
        }
        let (base, folded) = match place.base {
            Base::Reg(reg) => (reg, 0),
            Base::Sum(pointer) => (self.reg(pointer), 0),
            Base::Slot(slot) => {
                let offset = slot_offset(place.offset).unwrap_or(0);
                (self.op_with(Role::FrameAddress, I::Shape::int(64), &[], I::Extra::slot(slot, offset)), offset)
            }
            Base::Symbol { symbol, size, .. } => {
                let offset = if (0..size.into()).contains(&place.offset) { place.offset as i32 } else { 0 };
                (self.op_with(Role::SymbolAddress, I::Shape::int(64), &[], I::Extra::symbol(symbol, offset)), offset)
            }
        };
        I::add_constant(self, I::Shape::int(64), base, place.offset.wrapping_sub(folded.into()))
    }
}

/// An offset that is safe to leave to frame layout.
pub fn slot_offset(offset: i64) -> Option<i32> {
    (offset.unsigned_abs() < 1 << 24).then_some(offset as i32)
}
