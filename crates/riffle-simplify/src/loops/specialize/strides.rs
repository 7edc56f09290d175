//! Versioning for unit strides: where a stride known only at run time is just one element, it is a constant.
//!
//! ```text
//! for (i = 0; i < n; i++)    =>    if (incx == 1) for (i = 0; i < n; i++) x[i] *= 2;
//!     x[i * incx] *= 2;            else the loop as it was
//! ```
//!
//! A pitch is left alone: the stride of a loop that takes a row's neighbouring elements, or that walks a column.

use riffle_ir::analysis::LoopId;
use riffle_ir::analysis::affine::{Affine, Term};
use riffle_ir::analysis::evolution::{Evolution, Evolver};
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::copy::Copier;
use riffle_ir::versions::{Assumptions, LoopTest};
use riffle_ir::{Args, Context, Function, Op, Value, fold};

use super::{Forest, Fork, candidate, may_vectorize};

/// How many operations may lie between a stride and its use in the loop.
const MAX_DEPTH: u32 = 4;

/// Each stride, with the value that makes its accesses consecutive.
type Strides = Vec<(Value, i64)>;

pub(super) fn run(func: &mut Function, cx: &Context, forest: &mut Forest) -> bool {
    let mut affine = Affine::default();
    let plan = |id| Some((id, plan(func, cx, forest, &mut affine, id)?));
    let plans: Vec<_> = forest.innermost().filter_map(plan).collect();
    let prepare = |(id, (strides, test))| Some((id, strides, Fork::prepare(func, forest, id, &test)?));
    let forks: Vec<(LoopId, Strides, Fork)> = plans.into_iter().filter_map(prepare).collect();
    let mut copier = Copier::default();
    for (id, strides, fork) in forks {
        fork.make(func, &forest.loops, &mut copier);
        for user in forest.insts(func, id).collect::<Vec<_>>() {
            for index in 0..func[user].args.len() {
                let arg = func[user].args[index];
                if forest.loops.is_invariant(func, id, arg) {
                    func[user].args[index] = constant_for(func, arg, &strides, MAX_DEPTH).unwrap_or(arg);
                }
            }
        }
    }
    copier.finish(func)
}

fn plan(
    func: &Function,
    cx: &Context,
    forest: &Forest,
    affine: &mut Affine,
    id: LoopId,
) -> Option<(Strides, LoopTest)> {
    let is_variable = |&arg: &Value| forest.loops.is_invariant(func, id, arg) && func.constant(arg).is_none();
    let may_stride = |value: Value| match func[value].op {
        Op::Mul => func[value].args.iter().any(is_variable),
        Op::Add | Op::PtrAdd(_) => {
            let args = &func[value].args;
            args.iter().any(is_variable)
                && args.iter().any(|&arg| func[arg].op == Op::Phi && func[arg].args.contains(&value))
        }
        _ => false,
    };
    if !forest.insts(func, id).any(may_stride) {
        return None;
    }
    let cycle = candidate(func, cx, forest, id)?;
    let strides = unit_strides(func, cx, forest, affine, cycle)?;
    if strides.is_empty() || !may_vectorize(func, cx, forest, affine, cycle, &[]) {
        return None;
    }
    let mut assumptions = Assumptions::default();
    assumptions.may_be_poison = true;
    for &(value, unit) in &strides {
        assumptions.equate(Term { value, extension: None }, unit);
    }
    Some((strides, assumptions.test_before(func, cx, &forest.loops, id, 0)?))
}

/// `None` if some stride is a pitch, or would have to be two things at once.
fn unit_strides(func: &Function, cx: &Context, forest: &Forest, affine: &mut Affine, cycle: Cycle) -> Option<Strides> {
    // Each array's first address, the size of its elements, and the bytes that an iteration accesses from there.
    let mut arrays: Vec<(Evolution, i64, i64, i64)> = Vec::new();
    for access in forest.insts(func, cycle.id).filter(|&value| func[value].is_plain_access()) {
        let (pointer, size) = (func[access].address()?, super::cells::size(func, cx, access));
        let address = Evolver::new(func, cx, cycle.loops, affine, cycle.id, cycle.id).of(pointer);
        let Some(mut address) = address else { continue };
        if address.step(cycle.id).as_constant().is_some() {
            continue;
        }
        if let Some(outer) = cycle.loops[cycle.id].parent
            && let Some(in_nest) = Evolver::new(func, cx, cycle.loops, affine, cycle.id, outer).of(pointer)
            && in_nest.step(outer).as_constant().is_some_and(|step| step != 0)
        {
            return None;
        }
        let low = std::mem::take(&mut address.start.constant);
        let high = low.checked_add(size)?;
        match arrays.iter_mut().find(|array| array.0 == address) {
            Some(array) => (array.2, array.3) = (array.2.min(low), array.3.max(high)),
            None => arrays.push((address, size, low, high)),
        }
    }
    let mut strides = Strides::new();
    for (address, size, low, high) in arrays {
        let ((term, scale), record) = (address.step(cycle.id).as_multiple()?, high.checked_sub(low)?);
        // A stride counts records, or else bytes.
        let unit = if scale.wrapping_abs() == record { 1 } else { size };
        let is_unit = scale.wrapping_abs().checked_mul(unit) == Some(record) && (unit == 1 || record == size);
        let conflicts = strides.iter().any(|&(value, other)| value == term.value && other != unit);
        if !is_unit || conflicts || !func.ty(term.value).is_int() || func.ty(term.value).lane_bits() < 8 || unit > 64 {
            return None;
        }
        if !strides.contains(&(term.value, unit)) {
            strides.push((term.value, unit));
        }
    }
    Some(strides)
}

/// The constant that an invariant is under the strides.
fn constant_for(func: &mut Function, value: Value, strides: &Strides, depth: u32) -> Option<Value> {
    let (op, ty) = (func[value].op, func.ty(value));
    if let Some(&(_, unit)) = strides.iter().find(|(stride, _)| *stride == value) {
        return Some(func.int(ty, unit.into()));
    }
    if func.constant(value).is_some() {
        return Some(value);
    }
    if depth == 0 || op == Op::Phi || func.block_of(value).is_none() || !func.is_speculatable(value) {
        return None;
    }
    let args = func[value].args.clone().into_iter().map(|arg| constant_for(func, arg, strides, depth - 1));
    let args: Args = args.collect::<Option<_>>()?;
    fold::fold(func, op, ty, &args).filter(|&folded| func.constant(folded).is_some())
}
