//! Selection for vectors. None has a rule yet, so each is refused.

use riffle_ir::{Constant, Type, Value};

use super::{Lower, Lowered, Parts, Place};
use crate::mir::{Reg, Shape};

pub type Layout = riffle_codegen::lower::vector::Layout<Shape>;

#[derive(Default)]
pub struct State {}

/// The type and number of the pieces in which a vector is passed.
pub fn abi_pieces(ty: Type) -> (Type, u32) {
    (Type::F128, Layout::kinds(ty).len() as u32)
}

impl Lower<'_, '_> {
    pub(super) fn begin(&mut self) {
        self.own.vectors = State {};
    }

    /// Any instruction that touches vectors, but for `freeze` and a select by one condition; and target intrinsics.
    pub(super) fn lower_vector(&mut self, _value: Value) -> Lowered {
        Err(self.unsupported())
    }

    fn refuse_vector(&mut self, ty: Type) -> Parts {
        self.refuse_later(format!("{ty} is not supported"));
        Layout::kinds(ty).into_iter().map(|kind| self.undef(kind)).collect()
    }

    pub(super) fn vector_constant(&mut self, ty: Type, _constant: &Constant) -> Parts {
        self.refuse_vector(ty)
    }

    pub(super) fn load_vector(&mut self, ty: Type, _place: Place) -> Parts {
        self.refuse_vector(ty)
    }

    pub(super) fn store_vector(&mut self, ty: Type, _parts: &[Reg], _place: Place) {
        self.refuse_vector(ty);
    }

    pub(super) fn vector_from_abi(&mut self, ty: Type, _regs: &[Reg]) -> Parts {
        self.refuse_vector(ty)
    }

    pub(super) fn vector_to_abi(&mut self, ty: Type, _parts: &[Reg]) -> Parts {
        self.refuse_vector(ty)
    }

    pub(super) fn receive_vector(&mut self, value: Value, regs: &[Reg]) {
        let parts = self.vector_from_abi(self.func.ty(value), regs);
        self.define(value, &parts);
    }

    pub(super) fn pass_vector(&mut self, value: Value) -> Parts {
        let parts = self.parts(value);
        self.vector_to_abi(self.func.ty(value), &parts)
    }
}
