//! The back end's passes over the IR, which leave only what lowering selects, in the form that it selects best.

mod expander;
mod indirect;
pub mod interleave;
mod merge;
mod scalars;
pub mod sink;
mod strength;
mod vectors;

use riffle_ir::{Block, Builder, Context, Function, Value};

use crate::Target;

/// The function must be compact, and stays so. It may be left with dead code, which lowering passes over.
pub fn run(func: &mut Function, cx: &Context, target: &Target) {
    if func.remove_unreachable_blocks() {
        func.compact();
    }
    if interleave::run(func, cx, target) {
        func.remove_dead_code(cx);
    }
    merge::run(func, cx);
    vectors::legalize(func, cx, target.features);
    scalars::legalize(func, cx, target.features);
    indirect::run(func);
    sink::run(func, cx);
    strength::run(func, cx);
}

/// Builds instructions before the one at `position` in a block.
fn insert_at(func: &mut Function, block: Block, position: usize, build: impl FnOnce(&mut Builder) -> Value) -> Value {
    let following = func[block].insts.split_off(position);
    let location = func[following[0]].location;
    let built = build(&mut Builder::new(func, block).located(location));
    func[block].insts.extend(following);
    built
}
