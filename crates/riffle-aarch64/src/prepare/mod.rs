//! AArch64 as the shared passes over the IR see it, and the passes of its own.

mod interleave;
mod intrinsics;
mod returned;

use riffle_codegen::prepare::{Legalize, Treatment, expand};
use riffle_ir::{Context, Function, Inst, Op, Type};

use crate::Target;
use crate::cpu::Features;
use crate::isa::imm;
use crate::lower::vector::Layout;

/// The furthest that a pair of vector registers reaches from its base.
const MAX_PAIR_OFFSET: i64 = 1008;

/// Whether one instruction loads or stores it, with any addressing mode.
fn is_single(ty: Type) -> bool {
    ty.bytes().is_power_of_two() && ty.bytes() <= if ty.is_vector() || ty.is_float() { 16 } else { 8 }
}

impl Legalize for Target {
    fn join_shuffles(&self, func: &mut Function, cx: &Context) -> bool {
        interleave::run(func, cx, self)
    }

    fn before_vectors(&self, func: &mut Function, cx: &Context) {
        if returned::is_passed_by_lane(func.signature.result.ty) {
            expand(func, cx, self, returned::rule);
        }
    }

    fn treatment(&self, func: &Function, inst: &Inst) -> Treatment {
        let rule = if matches!(inst.op, Op::Foreign(_)) { intrinsics::rule(func, inst) } else { None };
        rule.map_or(Treatment::Usual, Treatment::Expand)
    }

    fn has_half_arithmetic(&self) -> bool {
        self.features.contains(Features::FP16)
    }

    fn has_wide_atomic_access(&self) -> bool {
        self.features.contains(Features::LSE2)
    }

    fn mask_lane_bits(&self, mask: Type) -> u32 {
        Layout::of(mask).bits
    }

    fn multiplies_by_lane(&self, ty: Type) -> bool {
        matches!(ty.lane_bits(), 16 | 32) || ty.is_float() && ty.lane_bits() == 64
    }

    fn takes_offset(&self, ty: Type, offset: i64) -> bool {
        imm::is_offset(offset, ty.bytes().next_power_of_two().min(16)) && (is_single(ty) || offset <= MAX_PAIR_OFFSET)
    }

    /// Scaling by 16 is slow on most cores.
    fn takes_index(&self, ty: Type, offset: i64, scale: u32) -> bool {
        offset == 0 && is_single(ty) && (scale == 1 || scale == ty.bytes() && scale < 16)
    }

    /// A post-indexed load into a vector register does that nearly for free.
    fn steps_cheaply(&self, ty: Type) -> bool {
        ty.is_vector() || ty.is_float()
    }
}
