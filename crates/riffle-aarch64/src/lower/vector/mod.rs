//! Not yet written.

use riffle_ir::{Constant, Function, Type, Value};

use super::{Lower, Lowered, Parts, Place};
use crate::mir::{Reg, RegKind};

#[derive(Default)]
pub(super) struct State;

impl State {
    pub(super) fn reset(&mut self, _: &Function) {}
}

pub(super) fn part_classes(_: Type) -> impl Iterator<Item = RegKind> {
    std::iter::once(RegKind::Vector128)
}

pub(crate) fn abi_pieces(ty: Type) -> (Type, u32) {
    (ty, 1)
}

impl Lower<'_> {
    pub(super) fn lower_vector(&mut self, _: Value) -> Lowered {
        Err(self.unsupported())
    }

    pub(super) fn vector_constant(&mut self, _: Type, _: &Constant) -> Parts {
        Parts::new()
    }

    pub(super) fn vector_from_abi(&mut self, _: Type, regs: &[Reg]) -> Parts {
        regs.into()
    }

    pub(super) fn vector_to_abi(&mut self, _: Type, parts: &[Reg]) -> Parts {
        parts.into()
    }

    pub(super) fn load_vector(&mut self, _: Type, _: Place) -> Parts {
        Parts::new()
    }

    pub(super) fn store_vector(&mut self, _: Type, _: &[Reg], _: Place) {}

    pub(super) fn lane_of(&mut self, _: Value) -> Option<(Reg, u8)> {
        None
    }

    pub(super) fn try_store_lane(&mut self, _: Value) -> bool {
        false
    }
}
