//! Finds the reductions that are spelled as a pyramid of shuffles, each of which folds an upper half onto a lower.
//!
//! ```text
//! %h = add %v, shuffle(%v, <2, 3, _, _>)
//! %q = add %h, shuffle(%h, <1, _, _, _>)    =>    %r = Reduce(Add) %v
//! %r = extractelement %q, 0
//! ```

use riffle_ir::{Flags, Function, Op, Reduction, Value, mask};
use smallvec::smallvec;

/// Returns whether it found any. What the reductions no longer read is left as dead code.
pub(super) fn run(func: &mut Function) -> bool {
    let found: Vec<_> = func.insts().filter_map(|value| Some((value, reduced(func, value)?))).collect();
    for &(extract, (reduction, vector)) in &found {
        let inst = &mut func[extract];
        (inst.op, inst.args, inst.flags) = (Op::Reduce(reduction), smallvec![vector], Flags::empty());
    }
    !found.is_empty()
}

/// The reduction that an instruction ends, and the vector that it reduces.
fn reduced(func: &Function, extract: Value) -> Option<(Reduction, Value)> {
    let [mut vector, lane] = func.matches(extract, Op::ExtractElement)?;
    let (op, ty) = (func[vector].op, func.ty(vector));
    if func.bits(lane) != Some(0) || !ty.is_int() || ty.lanes() < 4 || !ty.lanes().is_power_of_two() {
        return None;
    }
    let reduction = Reduction::of(op)?;
    for half in (0..ty.lanes().ilog2()).map(|step| 1 << step) {
        let [a, b] = func.matches(vector, op)?;
        let is_upper_half = |moved: Value, whole: Value| {
            func.shuffle(moved)
                .is_some_and(|(source, _, lanes)| source == whole && lanes[..half] == mask::sequence(half, half)[..])
        };
        vector = [(a, b), (b, a)].into_iter().find(|&(whole, moved)| is_upper_half(moved, whole))?.0;
    }
    Some((reduction, vector))
}
