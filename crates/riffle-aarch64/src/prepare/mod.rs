//! The back end's passes over the IR, which leave only what lowering selects, in the form that it selects best.

mod expander;
mod indirect;
pub mod interleave;
mod scalars;
pub mod sink;
mod strength;
mod vectors;

use riffle_ir::{Context, Function};

use crate::Target;

pub fn run(func: &mut Function, cx: &Context, target: &Target) {
    func.remove_unreachable_blocks();
    func.remove_dead_code(cx);
    if interleave::run(func, cx, target) {
        func.remove_dead_code(cx);
    }
    vectors::legalize(func, cx, target.features);
    scalars::legalize(func, cx, target.features);
    indirect::run(func);
    sink::run(func, cx);
    strength::run(func, cx);
}
