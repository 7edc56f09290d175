//! x86-64 as the shared passes over the IR see it.

mod expansions;
mod extends;
mod vectors;

use riffle_codegen::prepare::{Legalize, Treatment};
use riffle_ir::{Context, Function, Inst, RmwOp, Type};

use crate::Target;
use crate::lower::vector::Layout;

/// Leaves room for the offsets of a value's further parts.
const MAX_OFFSET: u64 = 1 << 30;

impl Legalize for Target {
    /// Only with extensions: no instruction accesses an interleaved group, which lowering plans as loads and permutes.
    fn join_shuffles(&self, func: &mut Function, _cx: &Context) -> bool {
        extends::run(func, self.cpu)
    }

    fn treatment(&self, func: &Function, inst: &Inst) -> Treatment {
        match inst.args.first().map(|&arg| func.ty(arg)) {
            _ if vectors::tested_vector(func, inst).is_some() => Treatment::Expand(vectors::test_vector),
            Some(source) if !source.is_vector() && !inst.ty.is_vector() => expansions::scalar_treatment(inst, source),
            Some(_) => vectors::treatment(func, inst),
            None => Treatment::Usual,
        }
    }

    fn has_half_arithmetic(&self) -> bool {
        false
    }

    /// Both vendors promise it for every core with AVX.
    fn has_wide_atomic_access(&self) -> bool {
        true
    }

    fn has_atomic_update(&self, update: RmwOp, is_read: bool) -> bool {
        matches!(update, RmwOp::Xchg | RmwOp::Add | RmwOp::Sub)
            || !is_read && matches!(update, RmwOp::And | RmwOp::Or | RmwOp::Xor)
    }

    fn mask_lane_bits(&self, mask: Type) -> u32 {
        Layout::of(mask).bits
    }

    fn multiplies_by_lane(&self, _ty: Type) -> bool {
        false
    }

    fn takes_offset(&self, _ty: Type, offset: i64) -> bool {
        offset.unsigned_abs() < MAX_OFFSET
    }

    fn takes_index(&self, ty: Type, offset: i64, scale: u32) -> bool {
        self.takes_offset(ty, offset) && matches!(scale, 1 | 2 | 4 | 8)
    }

    fn steps_cheaply(&self, _ty: Type) -> bool {
        false
    }
}
