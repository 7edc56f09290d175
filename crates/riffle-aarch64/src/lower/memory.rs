//! Loads and stores of scalars.

use riffle_codegen::lower::odd_pieces;
use riffle_ir::{Access, Ordering, Value};

use super::{Lower, Lowered, Place};
use crate::isa::imm;
use crate::mir::{Extra, Inst, Opcode, Reg, Shape, Shift, reg};

impl Lower<'_, '_> {
    pub(super) fn load_with(&mut self, op: Opcode, shape: Shape, bytes: u32, place: Place) -> Reg {
        let (address, regs) = self.address(place, bytes);
        self.op_with(op, shape, &regs, Extra::Mem(address))
    }

    pub(super) fn store_with(&mut self, op: Opcode, shape: Shape, bytes: u32, reg: Reg, place: Place) {
        let (address, regs) = self.address(place, bytes);
        let mut inst = Inst::new(op, shape, &[], &[reg], Extra::Mem(address));
        inst.regs.extend(regs);
        self.push(inst);
    }

    pub(super) fn load(&mut self, shape: Shape, place: Place) -> Reg {
        self.load_with(Opcode::Ldr, shape, shape.bytes(), place)
    }

    pub(super) fn load_signed(&mut self, bytes: u32, shape: Shape, place: Place) -> Reg {
        let op = [Opcode::Ldrsb, Opcode::Ldrsh, Opcode::Ldrsw][bytes.ilog2() as usize];
        self.load_with(op, shape, bytes, place)
    }

    pub(super) fn store(&mut self, shape: Shape, reg: Reg, place: Place) {
        self.store_with(Opcode::Str, shape, shape.bytes(), reg, place);
    }

    /// Loads 1 to 8 bytes, zero-extended, into a general register.
    pub(super) fn load_int(&mut self, bytes: u32, place: Place) -> Reg {
        match bytes {
            1 => self.load_with(Opcode::Ldrb, Shape::W, 1, place),
            2 => self.load_with(Opcode::Ldrh, Shape::W, 2, place),
            4 | 8 => self.load(Shape::int(8 * bytes), place),
            _ => {
                // The second piece may overlap the first, with the same bytes.
                let (first, second) = odd_pieces(bytes);
                let low = self.load_int(first, place);
                let high = self.load_int(second, place.at((bytes - second).into()));
                let shift = Extra::Shift(Shift::Lsl, 8 * (bytes - second) as u8);
                self.op_with(Opcode::Orr, Shape::int(8 * bytes), &[low, high], shift)
            }
        }
    }

    /// Stores the low 1 to 8 bytes of a general register.
    pub(super) fn store_int(&mut self, bytes: u32, reg: Reg, place: Place) {
        match bytes {
            1 => self.store_with(Opcode::Strb, Shape::W, 1, reg, place),
            2 => self.store_with(Opcode::Strh, Shape::W, 2, reg, place),
            4 | 8 => self.store(Shape::int(8 * bytes), reg, place),
            _ => {
                let (first, second) = odd_pieces(bytes);
                let count = if reg == reg::ZR { 0 } else { 8 * (bytes - second) };
                let high = self.shift_constant(Opcode::Lsr, Shape::int(8 * bytes), reg, count);
                self.store_int(first, reg, place);
                self.store_int(second, high, place.at((bytes - second).into()));
            }
        }
    }

    pub(super) fn lower_load(&mut self, value: Value, access: Access) -> Lowered {
        if access.ordering == Ordering::NotAtomic || !self.try_lower_atomic_load(value, access)? {
            self.lower_plain_load(value);
        }
        Ok(())
    }

    pub(super) fn lower_store(&mut self, store: Value, access: Access) -> Lowered {
        if access.ordering != Ordering::NotAtomic {
            if self.try_lower_atomic_store(store, access)? {
                return Ok(());
            }
        } else if self.try_store_lane(store) {
            return Ok(());
        }
        let (stored, place) = (self.stored_scalar(store), self.operand_place(store, 1));
        let ty = self.func.ty(stored);
        match self.func.bits(stored) {
            // The bits of a float are made more cheaply in a general register.
            Some(bits) if (1..=8).contains(&ty.bytes()) => {
                let reg = if bits == 0 { reg::ZR } else { self.int_constant(bits as u64) };
                self.store_int(ty.bytes(), reg, place);
            }
            Some(0) if ty.bits() == 128 => {
                let place = self.shared_place(place);
                [0, 8].into_iter().for_each(|offset| self.store_int(8, reg::ZR, place.at(offset)));
            }
            _ => {
                let parts = self.parts(stored);
                let place = if ty.is_aggregate() || ty.bytes() > 8 { self.shared_place(place) } else { place };
                self.store_value(ty, &parts, place);
            }
        }
        Ok(())
    }

    /// The operands are the pointer, whether it will be written, its locality from 0 to 3, and whether it is data.
    pub(super) fn lower_prefetch(&mut self, value: Value) {
        let args = &self.func[value].args;
        let [write, locality, data] = [1, 2, 3].map(|index| args.get(index).and_then(|&arg| self.func.bits(arg)));
        let level_and_policy = match locality {
            Some(0) => 1,
            Some(1) => 2 << 1,
            Some(2) => 1 << 1,
            _ => 0,
        };
        let kind = if write == Some(1) { 2 } else { u8::from(data == Some(0)) };
        let place = self.place(args[0]);
        let (address, regs) = self.address(place, 8);
        self.effect(Opcode::Prfm, Shape::X, &regs, Extra::MemLane(address, kind << 3 | level_and_policy));
    }

    pub(super) fn fill_pattern(&mut self, byte: Value, widest: u32) -> Reg {
        match self.func.bits(byte) {
            Some(0) if widest < 16 => reg::ZR,
            Some(byte) if widest < 16 => self.int_constant(imm::replicate(byte as u64, 8) >> (64 - 8 * widest)),
            Some(0) => self.op_with(Opcode::Movi, Shape::V2D, &[], Extra::Imm(0)),
            Some(byte) => self.op_with(Opcode::Movi, Shape::V16B, &[], Extra::ShiftedImm(byte as u16, 0)),
            None if widest == 1 => self.reg(byte),
            None if widest < 16 => {
                let uses = [self.zext(byte, Shape::X), self.int_constant(imm::replicate(1, 8))];
                self.op(Opcode::Mul, Shape::X, &uses)
            }
            None => {
                let byte = self.reg(byte);
                self.op(Opcode::Dup, Shape::V16B, &[byte])
            }
        }
    }

    pub(super) fn load_guard(&mut self) -> Reg {
        let guard = self.mir.runtime_symbol("__stack_chk_guard");
        let address = self.op_with(Opcode::GotAddress, Shape::X, &[], Extra::Symbol(guard, 0));
        self.load(Shape::X, Place::of_reg(address))
    }
}
