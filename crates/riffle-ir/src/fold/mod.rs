//! Constant folding: the result of a pure operation on constants.
//!
//! A result may be more defined than the operation's. `undef` operands are read as zero, and flags are ignored, so
//! what would be poison by a flag is the plain result. Integers of more than 128 bits and the C library's
//! transcendental functions are left alone.

mod bytes;
pub mod denormals;
mod floats;
mod ints;

use smallvec::SmallVec;

pub use bytes::read;
pub use ints::compare;
pub(crate) use ints::exact;

use crate::{Constant, Flags, Function, IntPredicate, Op, Sign, Type, Value};

/// The constant that `op` makes of `args`, if they are all constants and it can be worked out.
pub fn fold(func: &mut Function, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    let result = evaluate(func, op, ty, args)?;
    Some(func.intern(ty, result))
}

/// As [`fold`], for an instruction that exists.
pub fn fold_inst(func: &mut Function, value: Value) -> Option<Value> {
    let inst = &func[value];
    if inst.flags.contains(Flags::STRICT) {
        return None;
    }
    let result = evaluate(func, inst.op, inst.ty, &inst.args)?;
    Some(func.intern(func.ty(value), result))
}

/// As [`fold`], without adding the constant to the function.
pub fn evaluate(func: &Function, op: Op, ty: Type, args: &[Value]) -> Option<Constant> {
    let operands: SmallVec<[&Constant; 3]> = args.iter().map(|&arg| func.constant(arg)).collect::<Option<_>>()?;
    let from = func.ty(*args.first()?);
    let result = by_ieee(func, op, ty, args, &operands)?;
    if denormals::may_differ(func, op, (from, &operands), (ty, &result)) { None } else { Some(result) }
}

fn by_ieee(func: &Function, op: Op, ty: Type, args: &[Value], operands: &[&Constant]) -> Option<Constant> {
    let (first, from) = (operands[0], func.ty(args[0]));
    let lanes_of = |vector: &Constant| (0..from.lanes() as usize).map(|lane| vector.element(lane)).collect::<Vec<_>>();
    // An index that is undefined or too large names no lane, and one that the linker fills in is unknown.
    let lane_named = |index: &Constant| match index.bits() {
        Some(lane) => Some((lane < from.lanes().into()).then_some(lane)),
        None => index.is_undefined().then_some(None),
    };
    match op {
        Op::Expect => Some(first.clone()),
        Op::PtrAdd(scale) if !ty.is_vector() => {
            let bytes = func.signed(args[1])?.wrapping_mul(scale.into());
            match *first {
                Constant::Address(symbol, offset) => Some(Constant::Address(symbol, offset.wrapping_add(bytes))),
                Constant::Bits(address) => Some(Constant::int(ty, address as i128 + i128::from(bytes))),
                _ => None,
            }
        }
        Op::Bitcast => bytes::bitcast(first, from, ty),
        Op::ExtractValue(index) => Some(first.element(index as usize)),
        Op::ExtractElement => {
            let lane = lane_named(operands[1])?;
            Some(lane.map_or(Constant::Poison, |lane| first.element(lane as usize)))
        }
        Op::InsertElement => {
            let lane = lane_named(operands[2])?;
            Some(lane.map_or(Constant::Poison, |lane| {
                let mut lanes = lanes_of(first);
                lanes[lane as usize] = operands[1].clone();
                Constant::vector(lanes)
            }))
        }
        Op::Shuffle(mask) => {
            let lanes = from.lanes() as usize;
            let pick = |source: usize| operands[source / lanes].element(source % lanes);
            let picked = func[mask].iter().map(|&source| usize::try_from(source).map_or(Constant::Poison, pick));
            Some(Constant::vector(picked.collect()))
        }
        Op::Reduce(reduction) => {
            let (vector, lanes) = (operands.last()?, func.ty(*args.last()?).lanes() as usize);
            let start = reduction.has_start().then(|| first.clone());
            join(reduction.op(), ty, start.into_iter().chain((0..lanes).map(|lane| vector.element(lane))))
        }
        Op::PairwiseAdd(sign) => {
            let extend = |narrow| lane(Op::Ext(sign), ty.lane(), from.lane(), &[narrow]);
            let lanes: Vec<_> = lanes_of(first).into_iter().map(extend).collect::<Option<_>>()?;
            let runs = lanes.chunks((from.lanes() / ty.lanes()) as usize);
            runs.map(|run| join(Op::Add, ty.lane(), run.iter().cloned())).collect::<Option<_>>().map(Constant::vector)
        }
        Op::AddOverflow(_) | Op::SubOverflow(_) | Op::MulOverflow(_) => {
            let wrapping = wrapping_op(op)?.0;
            let members = [lanewise(wrapping, from, from, operands)?, lanewise(op, from.with_int(1), from, operands)?];
            Some(Constant::Elements(members.into()))
        }
        _ if op.is_lanewise() && !ty.is_aggregate() => lanewise(op, ty, from, operands),
        _ => None,
    }
}

/// The plain operation and the sign of one that also reports overflow.
pub fn wrapping_op(op: Op) -> Option<(Op, Sign)> {
    match op {
        Op::AddOverflow(sign) => Some((Op::Add, sign)),
        Op::SubOverflow(sign) => Some((Op::Sub, sign)),
        Op::MulOverflow(sign) => Some((Op::Mul, sign)),
        _ => None,
    }
}

fn join(op: Op, ty: Type, mut terms: impl Iterator<Item = Constant>) -> Option<Constant> {
    let first = terms.next()?;
    terms.try_fold(first, |sum, term| lane(op, ty, ty, &[sum, term]))
}

fn lanewise(op: Op, ty: Type, from: Type, operands: &[&Constant]) -> Option<Constant> {
    let at = |index| {
        let lanes: SmallVec<[Constant; 3]> = operands.iter().map(|operand| operand.element(index)).collect();
        lane(op, ty.lane(), from.lane(), &lanes)
    };
    if !ty.is_vector() {
        return at(0);
    }
    let is_splat = !operands.iter().any(|operand| matches!(operand, Constant::Elements(_)));
    match is_splat.then(|| at(0)) {
        Some(splat @ (None | Some(Constant::Bits(_) | Constant::Poison | Constant::Undef))) => splat,
        _ => (0..ty.lanes() as usize).map(at).collect::<Option<_>>().map(Constant::vector),
    }
}

/// One lane of a lane-wise operation whose first operand has the type `from`.
pub fn lane(op: Op, ty: Type, from: Type, operands: &[Constant]) -> Option<Constant> {
    use Constant::{Address, Bits, Poison, Undef};
    match (op, operands) {
        (Op::Freeze, [Undef | Poison]) => return Some(Constant::ZERO),
        (Op::Freeze, [defined]) => return Some(defined.clone()),
        (Op::Select, [Bits(1), chosen, _] | [Bits(0) | Undef, _, chosen]) => return Some(chosen.clone()),
        (Op::Trunc, [Undef]) => return Some(Undef),
        // A wide load is pieced together from extensions, and one poison field must not spoil the others.
        (Op::Ext(Sign::Unsigned), [Poison]) => return Some(Constant::ZERO),
        _ if operands.contains(&Poison) => return Some(Poison),
        (Op::PtrToInt | Op::IntToPtr, [address @ Address(..)]) if ty.bits() == 64 => return Some(address.clone()),
        (Op::Sub, [Address(a, x), Address(b, y)]) if a == b && ty == Type::I64 => {
            return Some(Constant::int(ty, x.wrapping_sub(*y).into()));
        }
        (Op::ICmp(predicate), [Address(a, x), Address(b, y)]) if a == b => {
            let is_ordered = *x >= 0 && *y >= 0 && predicate.sign() == Some(Sign::Unsigned);
            let is_known = is_ordered || matches!(predicate, IntPredicate::Eq | IntPredicate::Ne);
            return is_known.then(|| Bits(predicate.accepts(x.cmp(y)).into()));
        }
        _ => {}
    }
    if ty.bits() > 128 || from.bits() > 128 {
        return None;
    }
    let mut bits = [0; 3];
    for (slot, operand) in bits.iter_mut().zip(operands) {
        *slot = if *operand == Undef { 0 } else { operand.bits()? };
    }
    if ty.is_float() || from.is_float() { floats::lane(op, ty, from, bits) } else { ints::lane(op, ty, from, bits) }
}
