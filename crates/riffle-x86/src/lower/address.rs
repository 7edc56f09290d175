//! Addressing modes: `base + scale * index + offset`, for accesses and for `lea`.

use riffle_codegen::lower::{self, slot_offset};
use riffle_ir::{Op, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::{Lower, Place};
use crate::mir::{Address, Base, Extra, Opcode, Reg, Shape};

/// An address with its registers.
#[derive(Clone)]
pub(crate) struct Memory {
    pub address: Address,
    pub regs: SmallVec<[Reg; 2]>,
}

impl Memory {
    pub fn of(base: Base, offset: i32) -> Memory {
        Memory { address: Address::new(base, offset), regs: SmallVec::new() }
    }

    pub fn of_reg(base: Reg, offset: i32) -> Memory {
        Memory { address: Address::offset(offset), regs: smallvec![base] }
    }

    /// It must have no index yet, and not count from the instruction pointer.
    #[must_use]
    pub fn indexed(mut self, index: Reg, scale: u8) -> Memory {
        self.regs.push(index);
        Memory { address: Address { scale, ..self.address }, regs: self.regs }
    }
}

impl Lower<'_, '_> {
    pub(crate) fn address(&mut self, place: Place) -> Memory {
        match (place.base, i32::try_from(place.offset)) {
            (lower::Base::Reg(base), Ok(offset)) => Memory::of_reg(base, offset),
            (lower::Base::Slot(slot), Ok(offset)) if slot_offset(place.offset).is_some() => {
                Memory::of(Base::Slot(slot), offset)
            }
            (lower::Base::Symbol { symbol, size, .. }, Ok(offset))
                if (0..size.max(1).into()).contains(&place.offset) =>
            {
                Memory::of(Base::Symbol(symbol), offset)
            }
            // A sum from another block is most likely outside the loop, where it takes one register and not two.
            (lower::Base::Sum(sum), _) if self.is_in_current_block(sum) => self.sum_address(sum, place.offset),
            (lower::Base::Sum(sum), Ok(offset)) => Memory::of_reg(self.reg(sum), offset),
            _ => Memory::of_reg(self.place_reg(place), 0),
        }
    }

    /// The address of a `PtrAdd` of a variable, this many bytes further on.
    fn sum_address(&mut self, sum: Value, mut offset: i64) -> Memory {
        let (func, inst) = (self.func, &self.func[sum]);
        let (mut index, mut scale) = (inst.args[1], if let Op::PtrAdd(scale) = inst.op { i64::from(scale) } else { 1 });
        while func.ty(index) == Type::I64 && self.is_in_current_block(index) {
            if let Some((term, amount)) = self.plus_constant(index)
                && self.is_foldable(index)
            {
                (index, offset) = (term, offset.wrapping_add(amount.wrapping_mul(scale)));
            } else if let Some((factor, times)) = self.times_small_power(index)
                && i64::from(times) * scale <= 8
                && scale > 0
            {
                (index, scale) = (factor, scale * i64::from(times));
            } else {
                break;
            }
        }
        let base = self.place(inst.args[0]).at(offset);
        let memory = match base.base {
            lower::Base::Reg(reg) if reg != Reg::SP => self.address(base),
            lower::Base::Slot(_) => self.address(base),
            _ => match i32::try_from(base.offset) {
                Ok(offset) => Memory::of_reg(self.place_reg(base.base_only()), offset),
                Err(_) => Memory::of_reg(self.place_reg(base), 0),
            },
        };
        let (index, twos) = (self.sext(index, Shape::Q), scale.trailing_zeros().min(3));
        memory.indexed(self.multiply_constant(Shape::Q, index, scale >> twos), 1 << twos)
    }

    pub(super) fn select_ptr_add(&mut self, value: Value) -> Reg {
        let inst = &self.func[value];
        let memory = match (inst.op, self.func.signed(inst.args[1])) {
            (Op::PtrAdd(scale), Some(index)) => {
                let place = self.place(inst.args[0]).at(index.wrapping_mul(scale.into()));
                return self.place_reg(place);
            }
            _ => self.sum_address(value, 0),
        };
        self.lea(Shape::Q, &memory)
    }

    pub(crate) fn lea(&mut self, shape: Shape, memory: &Memory) -> Reg {
        self.op_with(Opcode::Lea, shape, &memory.regs, Extra::Mem(memory.address))
    }
}
