//! The back end's passes over the IR, which leave only what lowering selects, in the form that it selects best.

pub mod interleave;
pub mod sink;
mod vectors;

use riffle_ir::{Context, Function};

use crate::Target;

pub fn run(func: &mut Function, cx: &Context, target: &Target) {
    func.remove_unreachable_blocks();
    func.remove_dead_code(cx);
    interleave::run(func, cx, target);
    vectors::legalize(func, cx, target.features);
    sink::run(func, cx);
}
