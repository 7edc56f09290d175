//! Loads and stores of scalars and aggregates, and what the scheduler may know about each access.

use cranelift_entity::EntityRef;
use riffle_ir::{Access, Attr, Constant, Flags, Op, Ordering, Sign, Type, Value};

use super::usage::Wishes;
use super::values::shape_of;
use super::{Lower, Lowered, Parts, Place};
use crate::mir::{AliasClass, Extra, Inst, InstFlags, Opcode, Reg, Shape, Shift};

/// How many steps are taken from a pointer towards the object that it points into.
const MAX_OBJECT_STEPS: usize = 8;

impl Lower<'_> {
    /// Makes the loads and stores that follow stand for the IR instruction `access`.
    pub(super) fn describe_access(&mut self, access: Value) {
        let inst = &self.func[access];
        self.sink.access = match (inst.op, inst.address()) {
            (Op::Load(_) | Op::Store(_), _) if !inst.is_plain_access() => (InstFlags::VOLATILE, AliasClass::ANY),
            _ if inst.flags.contains(Flags::VOLATILE) => (InstFlags::VOLATILE, AliasClass::ANY),
            (_, Some(pointer)) => (InstFlags::empty(), self.alias_class(pointer)),
            _ => Default::default(),
        };
    }

    /// Runs `emit` with the facts of another IR access, which it folds into the current instruction.
    pub(super) fn with_access<T>(&mut self, access: Value, emit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.sink.access;
        self.describe_access(access);
        let result = emit(self);
        self.sink.access = outer;
        result
    }

    /// Each stack slot and `noalias` parameter has a class; the other parameters and the globals share one.
    fn alias_class(&self, mut pointer: Value) -> AliasClass {
        const OUTSIDE: AliasClass = AliasClass(1);
        let func = self.func;
        let own = |object: Value| AliasClass(object.index() as u32 + 2);
        let steps = |step: Value, phi: Value| matches!(func[step].op, Op::PtrAdd(_)) && func[step].args[0] == phi;
        for _ in 0..MAX_OBJECT_STEPS {
            let inst = &func[pointer];
            pointer = match (inst.op, &inst.args[..]) {
                (Op::PtrAdd(_), _) => inst.args[0],
                (Op::Phi, &[start, step] | &[step, start]) if steps(step, pointer) => start,
                (Op::Alloca(_), _) => return own(pointer),
                (Op::Param(index), _) => {
                    return match func.signature.params.get(index as usize) {
                        Some(param) if param.attrs.has(Attr::NOALIAS) => own(pointer),
                        _ => OUTSIDE,
                    };
                }
                (Op::Const(id), _) if matches!(func[id], Constant::Address(..)) => return OUTSIDE,
                _ => break,
            };
        }
        AliasClass::ANY
    }

    fn load_with(&mut self, op: Opcode, shape: Shape, bytes: u32, place: Place) -> Reg {
        let (address, regs) = self.address(place, bytes);
        self.op_with(op, shape, &regs, Extra::Mem(address))
    }

    fn store_with(&mut self, op: Opcode, shape: Shape, bytes: u32, reg: Reg, place: Place) {
        let (address, regs) = self.address(place, bytes);
        let mut inst = Inst::new(op, shape, &[], &[reg], Extra::Mem(address));
        inst.regs.extend(regs);
        self.push(inst);
    }

    pub(super) fn load(&mut self, shape: Shape, place: Place) -> Reg {
        self.load_with(Opcode::Ldr, shape, shape.bytes(), place)
    }

    pub(super) fn load_signed_word(&mut self, place: Place) -> Reg {
        self.load_with(Opcode::Ldrsw, Shape::X, 4, place)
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
                let count = if reg == Reg::ZR { 0 } else { 8 * (bytes - second) };
                let high = self.shift_constant(Opcode::Lsr, Shape::int(8 * bytes), reg, count);
                self.store_int(first, reg, place);
                self.store_int(second, high, place.at((bytes - second).into()));
            }
        }
    }

    /// Loads a value of any type.
    pub(super) fn load_value(&mut self, ty: Type, place: Place) -> Parts {
        let mut parts = Parts::new();
        for (leaf, offset) in self.cx.types.leaves(ty) {
            let place = place.at(offset as i64);
            if leaf.is_vector() {
                parts.extend(self.load_vector(leaf, place));
            } else if leaf.is_float() {
                parts.push(self.load(shape_of(leaf), place));
            } else {
                for start in (0..leaf.bytes()).step_by(8) {
                    parts.push(self.load_int((leaf.bytes() - start).min(8), place.at(start.into())));
                }
            }
        }
        parts
    }

    /// Stores a value of any type.
    pub(super) fn store_value(&mut self, ty: Type, mut parts: &[Reg], place: Place) {
        for (leaf, offset) in self.cx.types.leaves(ty) {
            let Some((own, rest)) = parts.split_at_checked(self.part_kinds(leaf).len()) else { return };
            let place = place.at(offset as i64);
            parts = rest;
            if leaf.is_vector() {
                self.store_vector(leaf, own, place);
            } else if leaf.is_float() {
                self.store(shape_of(leaf), own[0], place);
            } else {
                for (start, &word) in (0..).step_by(64).zip(own) {
                    self.store_bits((leaf.bits() - start).min(64), word, place.at((start / 8).into()));
                }
            }
        }
    }

    /// Stores an integer of up to 64 bits, with zeros in the rest of its last byte.
    fn store_bits(&mut self, bits: u32, reg: Reg, place: Place) {
        let clean =
            if bits.is_multiple_of(8) { reg } else { self.extend_reg(reg, bits, Sign::Unsigned, Shape::int(bits)) };
        self.store_int(bits.div_ceil(8), clean, place);
    }

    pub(super) fn lower_load(&mut self, value: Value, access: Access) -> Lowered {
        if access.ordering != Ordering::NotAtomic && self.try_lower_atomic_load(value, access)? {
            return Ok(());
        }
        let (ty, place) = (self.func.ty(value), self.place(self.func[value].args[0]));
        let wishes = self.wishes(value);
        let signed = wishes.intersects(Wishes::SIGN) && !wishes.contains(Wishes::ZERO);
        let shape = if wishes.contains(Wishes::SIGN_64) { Shape::X } else { Shape::W };
        let reg = match ty {
            Type::I8 if signed => self.load_with(Opcode::Ldrsb, shape, 1, place),
            Type::I16 if signed => self.load_with(Opcode::Ldrsh, shape, 2, place),
            Type::I32 if signed && shape == Shape::X => self.load_signed_word(place),
            _ if ty.is_float() => self.load(shape_of(ty), place),
            _ if !ty.is_aggregate() && ty.bytes() <= 8 => self.load_int(ty.bytes(), place),
            _ => {
                let place = self.shared_place(place);
                let parts = self.load_value(ty, place);
                self.define(value, &parts);
                return Ok(());
            }
        };
        self.define(value, &[reg]);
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
        let func = self.func;
        let (mut stored, place) = (func[store].args[0], self.place(func[store].args[1]));
        if let Some([source]) = func.matches(stored, Op::Bitcast)
            && !func.ty(source).is_vector()
        {
            stored = source;
        }
        let ty = func.ty(stored);
        match func.bits(stored) {
            // The bits of a float are made more cheaply in a general register.
            Some(bits) if (1..=8).contains(&ty.bytes()) => {
                let reg = if bits == 0 { Reg::ZR } else { self.int_constant(bits as u64) };
                self.store_int(ty.bytes(), reg, place);
            }
            Some(0) if ty.bits() == 128 => {
                let place = self.shared_place(place);
                [0, 8].into_iter().for_each(|offset| self.store_int(8, Reg::ZR, place.at(offset)));
            }
            _ if ty.is_aggregate() || ty.bytes() > 8 => {
                let (parts, place) = (self.parts(stored), self.shared_place(place));
                self.store_value(ty, &parts, place);
            }
            _ => {
                let reg = self.reg(stored);
                if ty.is_float() {
                    self.store(shape_of(ty), reg, place)
                } else {
                    self.store_bits(ty.bits(), reg, place)
                }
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
}

/// The sizes of the two accesses that cover 3, 5, 6 or 7 bytes.
fn odd_pieces(bytes: u32) -> (u32, u32) {
    let first = 1 << bytes.ilog2();
    (first, (bytes - first).next_power_of_two())
}
