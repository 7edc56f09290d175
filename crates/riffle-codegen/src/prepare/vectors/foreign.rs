//! Generic intrinsics that operations of the IR can stand for.

use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Callee, Function, Inst, IntPredicate, Op, Reduction, Value};

use super::{Expander, Rule};

pub fn intrinsic_name<'f>(func: &'f Function, inst: &Inst) -> Option<&'f str> {
    if let Callee::Intrinsic(name) = &func[inst.op.call()?].callee { Some(name) } else { None }
}

pub fn rule(func: &Function, inst: &Inst) -> Option<Rule> {
    let is_count = inst.ty.is_int() && !inst.ty.is_vector() && func.ty(*inst.args.first()?).is_int();
    (is_count && intrinsic_name(func, inst)?.starts_with("llvm.experimental.cttz.elts")).then_some(first_set_lane)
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
