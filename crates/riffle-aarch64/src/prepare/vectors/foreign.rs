//! Intrinsics that operations of the IR can stand for. NEON's are turned into those only where they may then fold.

use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Callee, Function, Inst, IntPredicate, Op, Reduction, Value, fold};

use super::{Expander, Rule};

fn name<'f>(func: &'f Function, inst: &Inst) -> Option<&'f str> {
    if let Callee::Intrinsic(name) = &func[inst.op.call()?].callee { Some(name) } else { None }
}

pub(super) fn rule(func: &Function, inst: &Inst) -> Option<Rule> {
    if name(func, inst)?.starts_with("llvm.experimental.cttz.elts") {
        let is_count = inst.ty.is_int() && !inst.ty.is_vector() && func.ty(inst.args[0]).is_int();
        return is_count.then_some(first_set_lane);
    }
    equivalent(func, inst).map(|_| fold_intrinsic as Rule)
}

/// The number of the first lane that is not zero: the greatest distance from the end that such a lane has.
fn first_set_lane(x: &mut Expander, inst: &Inst) -> Value {
    let mut set = inst.args[0];
    let lanes = i128::from(x.ty(set).lanes());
    if x.ty(set).lane_bits() > 1 {
        set = x.icmp_int(IntPredicate::Ne, set, 0);
    }
    let bits = if lanes > 255 { 16 } else { (64 / lanes as u32).next_power_of_two().clamp(8, 32) };
    let mask = x.resize(set, bits, Signed);
    let ty = x.ty(mask);
    let distances = x.constant(ty, (1..=lanes).rev());
    let kept = x.binary(Op::And, mask, distances);
    let (greatest, end) = (x.push(Op::Reduce(Reduction::Max(Unsigned)), ty.lane(), &[kept]), x.int(inst.ty, lanes));
    let greatest = x.resize(greatest, inst.ty.lane_bits(), Unsigned);
    x.binary(Op::Sub, end, greatest)
}

/// The operation that an intrinsic with a constant or repeated operand stands for.
fn equivalent(func: &Function, inst: &Inst) -> Option<Op> {
    let [a, b] = *inst.args else { return None };
    if a != b && func.constant(a).is_none() && func.constant(b).is_none() {
        return None;
    }
    Some(match name(func, inst)?.strip_prefix("llvm.aarch64.neon.")?.split('.').next()? {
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
