//! Loads and stores of values of any type, and what the scheduler may know about each access.

use cranelift_entity::EntityRef;
use riffle_ir::{Attr, Constant, Flags, Op, Sign, Type, Value};

use super::values::shape_of;
use super::{Lower, Parts, Place, Wishes, is_wide};
use crate::isa::Shape as _;
use crate::lower::Select;
use crate::mir::{AliasClass, InstFlags, Reg};

/// How many steps are taken from a pointer towards the object that it points into.
const MAX_OBJECT_STEPS: usize = 8;

impl<I: Select> Lower<'_, I> {
    /// Makes the loads and stores that follow stand for the IR instruction `access`.
    pub fn describe_access(&mut self, access: Value) {
        let inst = &self.func[access];
        self.sink.access = match (inst.op, inst.address()) {
            (Op::Load(_) | Op::Store(_), _) if !inst.is_plain_access() => (InstFlags::VOLATILE, AliasClass::ANY),
            _ if inst.flags.contains(Flags::VOLATILE) => (InstFlags::VOLATILE, AliasClass::ANY),
            (_, Some(pointer)) => (InstFlags::empty(), self.alias_class(pointer)),
            _ => Default::default(),
        };
    }

    /// Takes on the facts of another IR access, which is being folded into the current instruction. Returns those that
    /// `sink.access` must get back afterwards.
    pub fn fold_access(&mut self, access: Value) -> (InstFlags, AliasClass) {
        let outer = self.sink.access;
        self.describe_access(access);
        outer
    }

    /// Does the work of a load inside the current instruction: loads a `ty` from `offset` bytes into what it reads.
    pub fn load_instead(&mut self, load: Value, ty: Type, offset: i64) -> Parts {
        let outer = self.fold_access(load);
        let place = self.operand_place(load, 0);
        let parts = self.load_value(ty, place.at(offset));
        self.sink.access = outer;
        parts
    }

    /// A bitcast between scalars. A load that only it uses goes straight to the other register file.
    pub(super) fn reinterpret(&mut self, value: Value) -> Parts {
        let source = self.func[value].args[0];
        let (from, to) = (self.func.ty(source), self.func.ty(value));
        if from.is_float() == to.is_float() {
            self.parts(source)
        } else if self.is_own_load(source) {
            self.load_instead(source, to, 0)
        } else if to.is_float() {
            Parts::from_elem(I::float_from_words(self, to, source), 1)
        } else {
            let float = self.reg(source);
            I::float_to_words(self, from, float)
        }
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
                (Op::Alloca(_), _) => return own(self.host_of(pointer)),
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

    /// A load of anything but a vector, as ordinary accesses. An integer is extended as its users wish.
    pub fn lower_plain_load(&mut self, value: Value) {
        let (ty, place, wishes) = (self.func.ty(value), self.operand_place(value, 0), self.wishes(value));
        let shape = I::Shape::int(if wishes.contains(Wishes::SIGN_64) { 64 } else { 32 });
        let is_narrow = matches!(ty, Type::I8 | Type::I16 | Type::I32) && ty.bits() < shape.bits();
        let parts = if is_narrow && wishes.extension() == Sign::Signed {
            Parts::from_elem(I::load_signed(self, ty.bytes(), shape, place), 1)
        } else {
            let place = if ty.is_aggregate() || is_wide(ty) { I::shared_place(self, place) } else { place };
            self.load_value(ty, place)
        };
        self.define(value, &parts);
    }

    /// What a store of a scalar writes, from before any bitcast, which would only move it to the other register file.
    pub fn stored_scalar(&self, store: Value) -> Value {
        let stored = self.func[store].args[0];
        match self.func.matches(stored, Op::Bitcast) {
            Some([source]) if !self.func.ty(source).is_vector() => source,
            _ => stored,
        }
    }

    /// Loads a value of any type.
    pub fn load_value(&mut self, ty: Type, place: Place) -> Parts {
        let mut parts = Parts::new();
        for (leaf, offset) in self.cx.types.leaves(ty) {
            let place = place.at(offset as i64);
            if leaf.is_vector() {
                parts.extend(I::load_vector(self, leaf, place));
            } else if leaf.is_float() {
                parts.push(I::load(self, shape_of::<I>(leaf), place));
            } else {
                for start in (0..leaf.bytes()).step_by(8) {
                    parts.push(I::load_int(self, (leaf.bytes() - start).min(8), place.at(start.into())));
                }
            }
        }
        parts
    }

    /// Stores a value of any type.
    pub fn store_value(&mut self, ty: Type, mut parts: &[Reg], place: Place) {
        for (leaf, offset) in self.cx.types.leaves(ty) {
            let Some((own, rest)) = parts.split_at_checked(self.part_kinds(leaf).len()) else { return };
            let place = place.at(offset as i64);
            parts = rest;
            if leaf.is_vector() {
                I::store_vector(self, leaf, own, place);
            } else if leaf.is_float() {
                I::store(self, shape_of::<I>(leaf), own[0], place);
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
            if bits.is_multiple_of(8) { reg } else { self.extend_reg(reg, bits, Sign::Unsigned, I::Shape::int(bits)) };
        I::store_int(self, bits.div_ceil(8), clean, place);
    }
}

/// The sizes of the two accesses that cover 3, 5, 6 or 7 bytes.
pub fn odd_pieces(bytes: u32) -> (u32, u32) {
    let first = 1 << bytes.ilog2();
    (first, (bytes - first).next_power_of_two())
}
