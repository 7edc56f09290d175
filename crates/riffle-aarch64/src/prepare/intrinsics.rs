//! NEON's intrinsics become operations of the IR where they may then fold.

use riffle_codegen::prepare::vectors::foreign::intrinsic_name;
use riffle_codegen::prepare::{Expander, Rule};
use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Function, Inst, Op, Value, fold};

pub(super) fn rule(func: &Function, inst: &Inst) -> Option<Rule> {
    equivalent(func, inst).map(|_| fold_intrinsic as Rule)
}

/// The operation that an intrinsic with a constant or repeated operand stands for.
fn equivalent(func: &Function, inst: &Inst) -> Option<Op> {
    let [a, b] = *inst.args else { return None };
    let is_well_typed = inst.ty.is_vector() && inst.ty.is_int() && [func.ty(a), func.ty(b)] == [inst.ty; 2];
    if !is_well_typed || a != b && func.constant(a).is_none() && func.constant(b).is_none() {
        return None;
    }
    Some(match intrinsic_name(func, inst)?.strip_prefix("llvm.aarch64.neon.")?.split('.').next()? {
        "shadd" => Op::HalvingAdd(Signed),
        "uhadd" => Op::HalvingAdd(Unsigned),
        "srhadd" => Op::RoundingHalvingAdd(Signed),
        "urhadd" => Op::RoundingHalvingAdd(Unsigned),
        "sabd" => Op::AbsDiff(Signed),
        "uabd" => Op::AbsDiff(Unsigned),
        "smin" => Op::Min(Signed),
        "umin" => Op::Min(Unsigned),
        "smax" => Op::Max(Signed),
        "umax" => Op::Max(Unsigned),
        _ => return None,
    })
}

fn fold_intrinsic(x: &mut Expander, inst: &Inst) -> Value {
    let op = equivalent(x.func, inst).unwrap_or(inst.op);
    let folded = match *inst.args {
        [other, undefined] | [undefined, other] if x.func.is_undefined(undefined) => {
            fold::fold(x.func, op, inst.ty, &[other, other])
        }
        _ => fold::fold(x.func, op, inst.ty, &inst.args),
    };
    folded.unwrap_or_else(|| x.push(op, inst.ty, &inst.args))
}
