//! Integer and pointer operations in terms of simpler ones.

use riffle_ir::{Flags, Function, Inst, IntPredicate, Op, Reduction, Sign, Value, build, mask};
use smallvec::SmallVec;

use super::{Expander, by_lane};
use crate::prepare::scalars;

/// Arithmetic on one bit is logic.
pub fn one_bit(x: &mut Expander, inst: &Inst) -> Value {
    use Op::*;
    use Sign::*;
    let (a, b) = (inst.args[0], inst.args[1]);
    let (op, a, b) = match inst.op {
        Mul | Min(Unsigned) | Max(Signed) | HalvingAdd(Unsigned) | RoundingHalvingAdd(Signed) => (And, a, b),
        AddSat(_) | Min(_) | Max(_) | HalvingAdd(_) | RoundingHalvingAdd(_) => (Or, a, b),
        SubSat(_) | HalvingSub(Signed) => (And, a, x.not(b)),
        HalvingSub(Unsigned) => (And, x.not(a), b),
        _ => (Xor, a, b),
    };
    x.binary(op, a, b)
}

pub fn pointer(x: &mut Expander, inst: &Inst) -> Value {
    let (lanes, integers) = (inst.ty.lanes(), inst.ty.with_int(64));
    let base = x.broadcast(inst.args[0], lanes);
    let base = x.push(Op::PtrToInt, integers, &[base]);
    let mut operand = match x.func.signed(inst.args[1]) {
        Some(constant) => x.int(integers.lane(), constant.into()),
        None => x.resize(inst.args[1], 64, Sign::Signed),
    };
    if let Op::PtrAdd(scale @ (0 | 2..)) = inst.op {
        operand = match x.func.signed(operand) {
            Some(constant) => x.int(integers, i128::from(constant) * i128::from(scale)),
            None => x.binary_int(Op::Mul, operand, scale.into()),
        };
    }
    let operand = x.broadcast(operand, lanes);
    let result = x.binary(if inst.op == Op::PtrMask { Op::And } else { Op::Add }, base, operand);
    x.push(Op::IntToPtr, inst.ty, &[result])
}

pub fn three_way_compare(x: &mut Expander, inst: &Inst) -> Value {
    let sign = if inst.op == Op::ThreeWayCmp(Sign::Signed) { Sign::Signed } else { Sign::Unsigned };
    let bits = x.ty(inst.args[0]).lane_bits().next_power_of_two().max(8);
    let [less, greater] = [IntPredicate::Lt(sign), IntPredicate::Gt(sign)].map(|predicate| {
        let holds = x.icmp(predicate, inst.args[0], inst.args[1]);
        x.resize(holds, bits, Sign::Signed)
    });
    let order = x.binary(Op::Sub, less, greater);
    x.resize(order, inst.ty.lane_bits(), Sign::Signed)
}

pub fn trailing_zeros(x: &mut Expander, inst: &Inst) -> Value {
    build!(x, Ctlz(BitReverse({ inst.args[0] })))
}

/// An operation that depends on where the top bit is, on lanes of an odd width: it moves them to the top of whole lanes.
pub fn at_top_of_lane(x: &mut Expander, inst: &Inst) -> Value {
    let bits = inst.ty.lane_bits();
    let whole = bits.next_power_of_two().max(8);
    let spare = i128::from(whole - bits);
    let mut args = inst.args.clone();
    for (index, arg) in args.iter_mut().enumerate() {
        *arg = x.resize(*arg, whole, Sign::Unsigned);
        if index == 0 || !matches!(inst.op, Op::ShlSat(_)) {
            *arg = x.binary_int(Op::Shl, *arg, spare);
        }
    }
    if inst.op == Op::Ctlz {
        args[0] = x.binary_int(Op::Or, args[0], 1 << (spare - 1));
    }
    let mut result = x.push(inst.op, inst.ty.with_int(whole), &args);
    if !matches!(inst.op, Op::Ctlz | Op::Bswap | Op::BitReverse) {
        result = x.binary_int(Op::Shr(Sign::Unsigned), result, spare);
    }
    x.resize(result, bits, Sign::Unsigned)
}

/// Minimum, maximum and absolute difference, which have no instructions for 64-bit lanes.
pub fn by_comparison(x: &mut Expander, inst: &Inst) -> Value {
    let Op::AbsDiff(sign) = inst.op else { return scalars::integer::by_comparison(x, inst) };
    let (a, b) = (inst.args[0], inst.args[1]);
    if sign == Sign::Unsigned {
        return build!(x, Or(SubSat[sign](a, b), SubSat[sign](b, a)));
    }
    let less = x.icmp(IntPredicate::Lt(sign), a, b);
    let negate = x.resize(less, inst.ty.lane_bits(), Sign::Signed);
    build!(x, Sub(Xor(Sub(a, b), negate), negate))
}

/// Halving operations without a wider type: half of the bits that differ, and the carries or borrows.
pub fn halving(x: &mut Expander, inst: &Inst) -> Value {
    let (Op::HalvingAdd(sign) | Op::RoundingHalvingAdd(sign) | Op::HalvingSub(sign)) = inst.op else {
        return by_lane::scalarize(x, inst);
    };
    let (a, b) = (inst.args[0], inst.args[1]);
    let differing = x.binary(Op::Xor, a, b);
    let half = x.binary_int(Op::Shr(sign), differing, 1);
    match inst.op {
        Op::HalvingAdd(_) => build!(x, Add(And(a, b), half)),
        Op::RoundingHalvingAdd(_) => build!(x, Sub(Or(a, b), half)),
        _ => build!(x, Sub(half, And(differing, b))),
    }
}

pub fn overflow(x: &mut Expander, inst: &Inst) -> Value {
    let (a, b) = (inst.args[0], inst.args[1]);
    let bits = x.ty(a).lane_bits();
    let (plain, saturating) = match inst.op {
        _ if bits > 64 => return by_lane::scalarize(x, inst),
        Op::AddOverflow(Sign::Unsigned) | Op::SubOverflow(Sign::Unsigned) => {
            return scalars::integer::sum_overflow(x, inst);
        }
        Op::AddOverflow(sign) => (Op::Add, Op::AddSat(sign)),
        Op::SubOverflow(sign) => (Op::Sub, Op::SubSat(sign)),
        Op::MulOverflow(_) if bits <= 32 => return scalars::integer::overflow_by_high_half(x, inst),
        _ => return by_lane::scalarize(x, inst),
    };
    let [result, saturated] = [plain, saturating].map(|op| x.binary(op, a, b));
    let overflowed = x.icmp(IntPredicate::Ne, result, saturated);
    x.pair(inst.ty, [result, overflowed])
}

/// A poison lane of a mask may hold any bits, and a frozen one must be all ones or all zeros. A comparison's always are.
pub fn freeze_mask(x: &mut Expander, inst: &Inst) -> Value {
    const MAX_VISITED: usize = 24;
    let mut visited: SmallVec<[Value; MAX_VISITED]> = inst.args.iter().copied().collect();
    let mut next = 0;
    while next < visited.len().min(MAX_VISITED) {
        let source = &x.func[x.func.resolve(visited[next])];
        match source.op {
            Op::ICmp(_) | Op::FCmp(_) => {}
            Op::Const(_) if x.func.bits(visited[next]).is_some() => {}
            Op::And | Op::Or | Op::Xor | Op::Select | Op::Phi if source.ty == inst.ty => {
                if source.args.len() > MAX_VISITED {
                    break;
                }
                for &arg in &source.args {
                    if !visited.contains(&arg) {
                        visited.push(arg);
                    }
                }
            }
            _ => break,
        }
        next += 1;
    }
    if next == visited.len() {
        return inst.args[0];
    }
    let bits = x.target.mask_lane_bits(inst.ty);
    build!(x, ICmp[Lt(Signed)](Freeze({ x.resize(inst.args[0], bits, Signed) }), 0))
}

/// Adds each accumulator-sized piece in turn.
pub fn partial_add(x: &mut Expander, inst: &Inst) -> Value {
    let lanes = inst.ty.lanes() as usize;
    (0..x.ty(inst.args[1]).lanes() as usize).step_by(lanes).fold(inst.args[0], |sum, start| {
        let piece = x.permute(inst.args[1], &mask::sequence(start, lanes));
        x.binary(Op::Add, sum, piece)
    })
}

/// If a comparison asks whether the bits of an integer are all clear or all set: the integer, and the reduction of its
/// bits that tells.
pub fn all_bits_test(func: &Function, inst: &Inst) -> Option<(Value, Reduction)> {
    let (Op::ICmp(IntPredicate::Eq | IntPredicate::Ne), &[tested, bound]) = (inst.op, &inst.args[..]) else {
        return None;
    };
    match func.signed(bound)? {
        0 => Some((tested, Reduction::Or)),
        -1 => Some((tested, Reduction::And)),
        _ => None,
    }
}

/// The same, if the integer is the bits of a mask: that mask, and the reduction.
pub fn mask_test(func: &Function, inst: &Inst) -> Option<(Value, Reduction)> {
    let (bits, reduction) = all_bits_test(func, inst)?;
    let [mask] = func.matches(bits, Op::Bitcast)?;
    (func.ty(mask).is_vector() && func.ty(mask).lane_bits() == 1).then_some((mask, reduction))
}

pub fn test_mask(x: &mut Expander, inst: &Inst) -> Value {
    let Some((mask, reduction)) = mask_test(x.func, inst) else { return x.func.poison(inst.ty) };
    let result = x.push_flagged(Op::Reduce(reduction), inst.ty, &[mask], Flags::empty());
    if (reduction == Reduction::And) == (inst.op == Op::ICmp(IntPredicate::Eq)) { result } else { x.not(result) }
}
