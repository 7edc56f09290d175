//! Vectors as arguments and results. Those that the System V convention does not define are passed as `llc` passes them.

use riffle_codegen::lower::vector::{has_wide_lanes, is_packed};
use riffle_ir::{Type, Value};

use super::spacing::{Form, Spaced};
use super::{Avx, Lanes};
use crate::lower::{Lower, Parts};
use crate::mir::Reg;

/// The form in which a vector travels, unless it travels lane by lane.
fn passed_form(ty: Type) -> Option<Form> {
    let (room, own) = (ty.lanes().next_power_of_two(), ty.lane_bits().next_power_of_two().max(8));
    let stride = if is_packed(ty) { own } else { own.max(128 / room) };
    let is_whole = match room * stride {
        _ if has_wide_lanes(ty) || ty.lanes() == 1 => false,
        bits if room == ty.lanes() => is_packed(ty) || bits <= 256,
        bits => is_packed(ty) && bits <= 256 && (bits >= 128 || ty.is_float()),
    };
    is_whole.then_some(Form::in_order(stride, None))
}

/// The type and number of the separate arguments that stand for a vector.
pub(crate) fn abi_pieces(ty: Type) -> (Type, u32) {
    match passed_form(ty).map(|form| form.layout(ty)) {
        Some(layout) => {
            let lane = if ty.is_float() { ty.lane() } else { Type::int(layout.bits) };
            (lane.vector(Lanes::of(layout, 0).count() as u32), layout.parts() as u32)
        }
        None => (ty.lane(), ty.lanes()),
    }
}

impl Lower<'_, '_> {
    /// Defines a vector parameter from the registers of its [`abi_pieces`].
    pub(in crate::lower) fn receive_vector(&mut self, value: Value, regs: &[Reg]) {
        let ty = self.func.ty(value);
        let spaced = self.avx().arriving(ty, regs);
        self.avx().finish_spaced(value, spaced);
    }

    /// The parts of a vector, from the registers of its [`abi_pieces`].
    pub(in crate::lower) fn vector_from_abi(&mut self, ty: Type, regs: &[Reg]) -> Parts {
        let spaced = self.avx().arriving(ty, regs);
        self.avx().lay_out(ty, spaced)
    }

    /// The registers of the [`abi_pieces`] of a vector value.
    pub(in crate::lower) fn pass_vector(&mut self, value: Value) -> Parts {
        let (func, ty) = (self.func, self.func.ty(value));
        match (passed_form(ty), func.constant(value)) {
            (Some(form), _) => self.avx().parts_as(value, form),
            (None, Some(constant)) => self.constant_by_lane(ty, constant),
            (None, None) => {
                let spaced = self.avx().spaced(value);
                self.avx().leaving(ty, spaced)
            }
        }
    }

    /// The registers of the [`abi_pieces`] of a vector with these parts.
    pub(in crate::lower) fn vector_to_abi(&mut self, ty: Type, parts: &[Reg]) -> Parts {
        self.avx().leaving(ty, Spaced::laid_out(ty, parts.into()))
    }
}

impl Avx<'_, '_> {
    fn arriving(&mut self, ty: Type, regs: &[Reg]) -> Spaced {
        match (passed_form(ty), self.form_for_lanes(ty)) {
            (Some(form), _) => Spaced { parts: regs.into(), form },
            (None, form) => Spaced { parts: self.assemble(form.layout(ty), regs), form },
        }
    }

    fn leaving(&mut self, ty: Type, spaced: Spaced) -> Parts {
        let form = passed_form(ty).unwrap_or(Form::in_order(spaced.form.stride, None));
        let (layout, parts) = (form.layout(ty), self.respace(ty, spaced, form).parts);
        if passed_form(ty).is_some() {
            return parts;
        }
        let places = (0..ty.lanes()).map(|lane| layout.locate(lane));
        places.map(|(part, lane)| self.lane_as_scalar(ty.lane(), parts[part], layout.bits, lane)).collect()
    }
}
