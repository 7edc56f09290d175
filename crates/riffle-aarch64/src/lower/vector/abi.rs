//! Vectors as arguments and results. Those that AAPCS64 does not define are passed as `llc` passes them.

use riffle_codegen::lower::vector::{has_wide_lanes, is_packed};
use riffle_ir::{Type, Value};

use super::spacing::{Fill, Spaced};
use super::{Layout, Neon};
use crate::lower::{Lower, Parts};
use crate::mir::Reg;

/// The layout in which a vector travels, unless it travels lane by lane.
fn passed_layout(ty: Type) -> Option<Layout> {
    let (lanes, bits) = (ty.lanes(), ty.lane_bits());
    let room = lanes.next_power_of_two();
    let promoted = bits.next_power_of_two().max(8).max(64 / room);
    let (is_whole, bits) = match lanes {
        _ if has_wide_lanes(ty) => return None,
        1 => (is_packed(ty) && (bits > 16 || !ty.is_float()), bits),
        _ if lanes != room => (is_packed(ty) && matches!(room * bits, 64 | 128), bits),
        _ if ty.is_float() => (true, bits),
        _ => (is_packed(ty) || lanes * promoted <= 128, promoted),
    };
    is_whole.then(|| Layout::new(lanes, bits))
}

/// The type and number of the separate arguments that stand for a vector.
pub(crate) fn abi_pieces(ty: Type) -> (Type, u32) {
    match passed_layout(ty) {
        Some(layout) => {
            let lane = if ty.is_float() { ty.lane() } else { Type::int(layout.bits) };
            (lane.vector(layout.shape(0).lanes()), layout.parts() as u32)
        }
        None if ty.lane_bits() == 64 => (ty.vector(1), ty.lanes()),
        None => (ty.lane(), ty.lanes()),
    }
}

impl Lower<'_, '_> {
    /// Defines a vector parameter from the registers of its [`abi_pieces`].
    pub(in crate::lower) fn receive_vector(&mut self, value: Value, regs: &[Reg]) {
        let ty = self.func.ty(value);
        let spaced = self.neon().arriving(ty, regs);
        self.neon().finish_spaced(value, spaced);
    }

    /// The parts of a vector, from the registers of its [`abi_pieces`].
    pub(in crate::lower) fn vector_from_abi(&mut self, ty: Type, regs: &[Reg]) -> Parts {
        let spaced = self.neon().arriving(ty, regs);
        self.neon().lay_out(ty, spaced)
    }

    /// The registers of the [`abi_pieces`] of a vector value.
    pub(in crate::lower) fn pass_vector(&mut self, value: Value) -> Parts {
        let (func, ty) = (self.func, self.func.ty(value));
        match (passed_layout(ty), func.constant(value)) {
            (Some(layout), _) => self.neon().spaced_at(value, layout.bits, Fill::ANY).parts,
            (None, Some(constant)) if abi_pieces(ty).0 == ty.lane() => self.constant_by_lane(ty, constant),
            (None, _) => {
                let spaced = self.neon().spaced(value);
                self.neon().leaving(ty, spaced)
            }
        }
    }

    /// The registers of the [`abi_pieces`] of a vector with these parts.
    pub(in crate::lower) fn vector_to_abi(&mut self, ty: Type, parts: &[Reg]) -> Parts {
        self.neon().leaving(ty, Spaced::laid_out(ty, parts.into()))
    }
}

impl Neon<'_, '_> {
    fn arriving(&mut self, ty: Type, regs: &[Reg]) -> Spaced {
        match passed_layout(ty) {
            Some(layout) => Spaced::raw(regs.into(), layout.bits),
            None => Spaced::raw(self.assemble(Layout::of(ty), regs), Layout::of(ty).bits),
        }
    }

    fn leaving(&mut self, ty: Type, spaced: Spaced) -> Parts {
        if let Some(layout) = passed_layout(ty) {
            return self.respace(ty, spaced, layout.bits, Fill::ANY).parts;
        }
        let layout = Layout::of(ty).with_bits(spaced.stride);
        let piece = if abi_pieces(ty).0.is_vector() { Type::F64 } else { ty.lane() };
        let places = (0..ty.lanes()).map(|lane| layout.locate(lane));
        places.map(|(part, lane)| self.lane_as_scalar(piece, spaced.parts[part], layout.bits, lane)).collect()
    }
}
