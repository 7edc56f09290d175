//! The back end's passes over the IR, which leave only what lowering selects, in the form that it selects best.

mod division;
mod expander;
pub mod extends;
pub mod floats;
mod indirect;
mod insertions;
mod merge;
pub mod scalars;
pub mod sink;
mod strength;
pub mod vectors;

pub use expander::{Expander, Rule, expand};
use riffle_ir::{Context, Function, Inst, Kind, RmwOp, Type};

/// What becomes of an instruction.
pub enum Treatment {
    /// Whatever suits most targets: see `rule` in [`scalars`] and in [`vectors`].
    Usual,
    /// The target selects it as it is.
    Keep,
    Expand(Rule),
}

/// What the passes over the IR ask of a target.
pub trait Legalize {
    /// Joins shuffles with the accesses or extensions around them, where the target does both at once. Returns whether
    /// anything changed.
    fn join_shuffles(&self, func: &mut Function, cx: &Context) -> bool;

    /// The target's own pass over a function that has vectors, before any is expanded.
    fn before_vectors(&self, _func: &mut Function, _cx: &Context) {}

    fn treatment(&self, func: &Function, inst: &Inst) -> Treatment;

    /// Whether the core computes in `half`, rather than only converting it.
    fn has_half_arithmetic(&self) -> bool;

    /// Whether the core or the runtime computes in a type.
    fn has_arithmetic(&self, ty: Type) -> bool {
        match ty.kind() {
            Kind::Half => self.has_half_arithmetic(),
            kind => kind != Kind::BFloat,
        }
    }

    /// Whether an aligned load or store of 128 bits is atomic.
    fn has_wide_atomic_access(&self) -> bool;

    /// Whether selection does an atomic update of an integer of up to 64 bits, whose old value may be read.
    fn has_atomic_update(&self, _update: RmwOp, _is_read: bool) -> bool {
        true
    }

    /// How many bits apart the lanes of a vector of `i1` are in registers.
    fn mask_lane_bits(&self, mask: Type) -> u32;

    /// Whether a multiply of such vectors can take one lane of a register as a factor.
    fn multiplies_by_lane(&self, ty: Type) -> bool;

    /// Whether an access can add this offset to its base. `ty` is void for an intrinsic that takes an address.
    fn takes_offset(&self, ty: Type, offset: i64) -> bool;

    /// Whether it can add an index times `scale` as well, at no cost.
    fn takes_index(&self, ty: Type, offset: i64, scale: u32) -> bool;

    /// Whether a load of this type can advance its base for less than an addition.
    fn steps_cheaply(&self, ty: Type) -> bool;
}

/// The function must be compact, and stays so. It may be left with dead code, which lowering passes over.
pub fn run(func: &mut Function, cx: &Context, target: &dyn Legalize) {
    legalize(func, cx, target);
    strength::run(func, cx, target);
}

/// The same, but loops keep their counters and addresses.
pub fn legalize(func: &mut Function, cx: &Context, target: &dyn Legalize) {
    if func.remove_unreachable_blocks() {
        func.compact();
    }
    let has_vectors = func.values.values().any(|inst| inst.ty.is_vector());
    if has_vectors && target.join_shuffles(func, cx) {
        func.remove_dead_code(cx);
    }
    merge::run(func, cx);
    indirect::run(func, cx);
    if has_vectors {
        vectors::legalize(func, cx, target);
    }
    scalars::legalize(func, cx, target);
    if has_vectors {
        sink::run(func, cx, target);
    }
}
