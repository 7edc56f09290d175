//! NEON intrinsics that mean the same as an operation of the IR are folded as that operation is.

use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Callee, Function, Inst, Op, Value, fold};

use super::Expander;

/// The operation that an intrinsic with a constant or repeated operand stands for.
pub(super) fn equivalent(func: &Function, inst: &Inst) -> Option<Op> {
    let (Op::Foreign(id), &[a, b]) = (inst.op, &inst.args[..]) else { return None };
    let Callee::Intrinsic(name) = &func[id].callee else { return None };
    if a != b && func.constant(a).is_none() && func.constant(b).is_none() {
        return None;
    }
    Some(match name.strip_prefix("llvm.aarch64.neon.")?.split('.').next()? {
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
    .filter(|_| inst.ty.is_vector() && [a, b].iter().all(|&arg| func.ty(arg) == inst.ty) && inst.ty.is_int())
}

pub(super) fn fold_intrinsic(x: &mut Expander, inst: &Inst) -> Value {
    let op = equivalent(x.func, inst).unwrap_or(inst.op);
    let folded = match *inst.args {
        [other, undefined] | [undefined, other] if x.func.is_undefined(undefined) => {
            fold::fold(x.func, op, inst.ty, &[other, other])
        }
        _ => fold::fold(x.func, op, inst.ty, &inst.args),
    };
    folded.unwrap_or_else(|| x.push(op, inst.ty, &inst.args))
}
