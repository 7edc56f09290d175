//! The back end's passes over the IR, which leave only what lowering selects, in the form that it selects best.

mod divisors;
mod expander;
mod floats;
mod indirect;
mod insertions;
pub mod interleave;
mod merge;
mod scalars;
pub mod sink;
mod strength;
mod vectors;

use riffle_ir::{Context, Function};

use crate::Target;

/// The function must be compact, and stays so. It may be left with dead code, which lowering passes over.
pub fn run(func: &mut Function, cx: &Context, target: &Target) {
    if func.remove_unreachable_blocks() {
        func.compact();
    }
    let has_vectors = func.values.values().any(|inst| inst.ty.is_vector());
    if has_vectors && interleave::run(func, cx, target) {
        func.remove_dead_code(cx);
    }
    merge::run(func, cx);
    indirect::run(func, cx);
    if has_vectors {
        vectors::legalize(func, cx, target.features);
    }
    scalars::legalize(func, cx, target.features);
    if has_vectors {
        sink::run(func, cx);
    }
    strength::run(func, cx);
}
