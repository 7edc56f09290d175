//! Loads and stores of scalars and of single vector registers, and constants in memory.

use riffle_codegen::lower::odd_pieces;
use riffle_ir::{Access, Ordering, Value};
use smallvec::SmallVec;

use super::address::Memory;
use super::{Lower, Lowered, Place, shape_of};
use crate::mir::{Address, Base, Extra, Opcode, Reg, RegKind, Shape};

/// Where the thread's control block keeps the stack protector's canary.
const GUARD_OFFSET: i32 = 40;
const EVERY_BYTE: u64 = u64::MAX / 0xff;

impl Lower<'_, '_> {
    /// An instruction with a result of its own shape and a memory operand. `extra` may be an immediate.
    pub(crate) fn op_at(&mut self, op: Opcode, shape: Shape, inputs: &[Reg], memory: &Memory, extra: Extra) -> Reg {
        let uses: SmallVec<[Reg; 4]> = inputs.iter().chain(&memory.regs).copied().collect();
        self.op_with(op, shape, &uses, extra.at(memory.address))
    }

    /// The same without a result.
    pub(crate) fn effect_at(&mut self, op: Opcode, shape: Shape, inputs: &[Reg], memory: &Memory, extra: Extra) {
        let uses: SmallVec<[Reg; 4]> = inputs.iter().chain(&memory.regs).copied().collect();
        self.effect(op, shape, &uses, extra.at(memory.address));
    }

    pub(crate) fn load_with(&mut self, op: Opcode, shape: Shape, place: Place) -> Reg {
        let memory = self.address(place);
        self.op_at(op, shape, &[], &memory, Extra::None)
    }

    /// Read-only bytes, a power of two of them. An instruction that reads these counts as pure.
    pub(crate) fn pool(&mut self, bytes: &[u8]) -> Memory {
        Memory::of(Base::Symbol(self.mir.constant(bytes)), 0)
    }

    /// A vector register whose low 4 to 32 bytes are these.
    pub(crate) fn pool_constant(&mut self, bytes: &[u8]) -> Reg {
        let (memory, shape) = (self.pool(bytes), Shape::vector(8 * bytes.len() as u32));
        self.load_from(shape, &memory)
    }

    pub(crate) fn zero_vector(&mut self, shape: Shape) -> Reg {
        self.op(Opcode::Zero, shape.max(Shape::V64), &[])
    }

    /// Loads exactly the bytes of a shape. The rest of the register is zero.
    pub(crate) fn load(&mut self, shape: Shape, place: Place) -> Reg {
        let memory = self.address(place);
        self.load_from(shape, &memory)
    }

    pub(crate) fn load_from(&mut self, shape: Shape, memory: &Memory) -> Reg {
        let (op, shape) = match shape {
            Shape::B => (Opcode::Movzb, Shape::L),
            Shape::W => (Opcode::Movzw, Shape::L),
            Shape::L | Shape::Q => (Opcode::Mov, shape),
            Shape::V8 | Shape::V16 => {
                let (op, zero) =
                    (if shape == Shape::V8 { Opcode::Vpinsrb } else { Opcode::Vpinsrw }, self.zero_vector(shape));
                return self.op_at(op, shape, &[zero], memory, Extra::Imm(0));
            }
            Shape::V32 => (Opcode::Vmovss, shape),
            Shape::V64 => (Opcode::Vmovsd, shape),
            Shape::V128 | Shape::V256 => (Opcode::Vmovups, shape),
        };
        self.op_at(op, shape, &[], memory, Extra::None)
    }

    pub(super) fn load_signed(&mut self, bytes: u32, shape: Shape, place: Place) -> Reg {
        let (op, memory) = ([Opcode::Movsb, Opcode::Movsw, Opcode::Movsl][bytes.ilog2() as usize], self.address(place));
        self.op_at(op, shape, &[], &memory, Extra::None)
    }

    /// Stores exactly the bytes of a shape.
    pub(crate) fn store(&mut self, shape: Shape, reg: Reg, place: Place) {
        let memory = self.address(place);
        let (op, extra) = match shape {
            Shape::V8 => (Opcode::Vpextrb, Extra::Imm(0)),
            Shape::V16 => (Opcode::Vpextrw, Extra::Imm(0)),
            Shape::V32 => (Opcode::Vmovss, Extra::None),
            Shape::V64 => (Opcode::Vmovsd, Extra::None),
            Shape::V128 | Shape::V256 => (Opcode::Vmovups, Extra::None),
            _ => match self.immediate_in(reg, shape) {
                Some(value) => return self.effect_at(Opcode::Mov, shape, &[], &memory, Extra::Imm(value)),
                None => (Opcode::Mov, Extra::None),
            },
        };
        self.effect_at(op, shape, &[reg], &memory, extra);
    }

    /// Loads 1 to 8 bytes, zero-extended, into a general register.
    pub(crate) fn load_int(&mut self, bytes: u32, place: Place) -> Reg {
        if bytes.is_power_of_two() {
            return self.load(Shape::exact(bytes), place);
        }
        // The second piece may overlap the first, with the same bytes.
        let ((first, second), shape) = (odd_pieces(bytes), Shape::int(8 * bytes));
        let (low, high) = (self.load_int(first, place), self.load_int(second, place.at((bytes - second).into())));
        let raised = self.shift_constant(Opcode::Shl, shape, high, 8 * (bytes - second));
        self.op(Opcode::Or, shape, &[raised, low])
    }

    /// Stores the low 1 to 8 bytes of a general register.
    pub(crate) fn store_int(&mut self, bytes: u32, reg: Reg, place: Place) {
        if bytes.is_power_of_two() {
            return self.store(Shape::exact(bytes), reg, place);
        }
        let (first, second) = odd_pieces(bytes);
        let high = self.shift_constant(Opcode::Shr, Shape::int(8 * bytes), reg, 8 * (bytes - second));
        self.store_int(first, reg, place);
        self.store_int(second, high, place.at((bytes - second).into()));
    }

    pub(super) fn lower_load(&mut self, value: Value, access: Access) -> Lowered {
        if access.ordering != Ordering::NotAtomic {
            return self.lower_atomic_load(value, access);
        }
        self.lower_plain_load(value);
        Ok(())
    }

    pub(super) fn lower_store(&mut self, store: Value, access: Access) -> Lowered {
        if access.ordering != Ordering::NotAtomic {
            return self.lower_atomic_store(store, access);
        }
        if self.try_store_lane(store) {
            return Ok(());
        }
        let (stored, place) = (self.stored_scalar(store), self.operand_place(store, 1));
        let ty = self.func.ty(stored);
        match self.func.bits(stored) {
            // The bits of a float may be an immediate.
            Some(bits) if ty.is_float() && ty.bytes() <= 8 => {
                let bits = self.int_constant(bits as u64);
                self.store(Shape::exact(shape_of(ty).bytes()), bits, place);
            }
            _ => {
                let parts = self.parts(stored);
                self.store_value(ty, &parts, place);
            }
        }
        Ok(())
    }

    /// The operands are the pointer, whether it will be written, its locality from 0 to 3, and whether it is data.
    pub(super) fn lower_prefetch(&mut self, value: Value) {
        let args = &self.func[value].args;
        let [locality, data] = [2, 3].map(|index| args.get(index).and_then(|&arg| self.func.bits(arg)));
        let op = match locality {
            _ if data == Some(0) => return,
            Some(0) => Opcode::Prefetchnta,
            Some(1) => Opcode::Prefetcht2,
            Some(2) => Opcode::Prefetcht1,
            _ => Opcode::Prefetcht0,
        };
        let place = self.place(args[0]);
        let memory = self.address(place);
        self.effect_at(op, Shape::Q, &[], &memory, Extra::None);
    }

    pub(super) fn fill_pattern(&mut self, byte: Value, widest: u32) -> Reg {
        let shape = Shape::vector(8 * widest);
        match self.func.bits(byte) {
            Some(byte) if widest < 16 => self.int_constant(byte as u64 * EVERY_BYTE),
            Some(0) => self.zero_vector(shape),
            Some(0xff) => self.op(Opcode::Ones, shape, &[]),
            Some(byte) => {
                let memory = self.pool(&[byte as u8; 4]);
                self.op_at(Opcode::Vbroadcastss, shape, &[], &memory, Extra::None)
            }
            None if widest == 1 => self.reg(byte),
            None if widest < 16 => {
                let (byte, shape) = (self.zext(byte, Shape::Q), Shape::int(8 * widest));
                self.multiply_constant(shape, byte, EVERY_BYTE as i64)
            }
            None => {
                let byte = self.reg(byte);
                let moved = self.op_to(RegKind::Vector64, Opcode::Vmovd, Shape::V32, &[byte], Extra::None);
                self.op(Opcode::Vpbroadcastb, shape, &[moved])
            }
        }
    }

    pub(super) fn load_guard(&mut self) -> Reg {
        if self.cx.metadata.module_flag("stack-protector-guard").is_some_and(|flag| flag.string() == Some("global")) {
            let guard = self.mir.runtime_symbol("__stack_chk_guard");
            let address =
                self.op_with(Opcode::GotAddress, Shape::Q, &[], Extra::Mem(Address::new(Base::Symbol(guard), 0)));
            return self.load(Shape::Q, Place::of_reg(address));
        }
        self.load_from(Shape::Q, &Memory::of(Base::Thread, GUARD_OFFSET))
    }
}
