//! Some vectors are passed one lane to a register. A short expression from such parameters to such a result is cheaper
//! lane by lane than packed into vectors and unpacked again.

use riffle_codegen::prepare::{Expander, Legalize, Rule};
use riffle_ir::{Args, Constant, Function, Inst, Op, Type, Value};

use crate::lower::vector::abi_pieces;

/// The deepest expression that is considered.
const MAX_DEPTH: u32 = 3;

pub(super) fn is_passed_by_lane(ty: Type) -> bool {
    ty.lanes() > 1 && ty.lane_bits() <= 64 && !ty.is_ptr() && abi_pieces(ty).0.lanes() == 1
}

/// Whether a lane travels as a vector of one 64-bit lane.
fn has_vector_pieces(ty: Type) -> bool {
    abi_pieces(ty).0.is_vector()
}

/// How many instructions are saved by computing `value` lane by lane, if it is made only from lanes.
fn saving(func: &Function, value: Value, result: Type, depth: u32) -> Option<i32> {
    let inst = &func[value];
    let (lanes, parts) = (inst.ty.lanes() as i32, inst.ty.bits().div_ceil(128) as i32);
    match inst.op {
        _ if !inst.ty.is_vector() || inst.ty.is_ptr() => None,
        Op::Const(_) => Some(0),
        // Integers would have to change sides if only the result or only a parameter is in vector registers.
        Op::Param(_) if is_passed_by_lane(inst.ty) => {
            let is_apart = |a: Type, b: Type| a.is_int() && b.is_int() && has_vector_pieces(a) != has_vector_pieces(b);
            (!is_apart(inst.ty, result)).then_some(lanes - parts)
        }
        op if op.is_lanewise() && depth > 0 => {
            let operands: Option<i32> = inst.args.iter().map(|&arg| saving(func, arg, result, depth - 1)).sum();
            Some(operands? - (lanes - parts))
        }
        _ => None,
    }
}

pub(super) fn rule(func: &Function, inst: &Inst, _: &dyn Legalize) -> Option<Rule> {
    let (Op::Return, &[result]) = (inst.op, &inst.args[..]) else { return None };
    let is_worth_it = func[result].op.is_lanewise() && saving(func, result, func.ty(result), MAX_DEPTH)? >= 0;
    is_worth_it.then_some(return_by_lane)
}

fn return_by_lane(x: &mut Expander, inst: &Inst) -> Value {
    let ty = x.ty(inst.args[0]);
    let as_vectors = ty.is_int() && has_vector_pieces(ty);
    let built = x.build(if as_vectors { ty.with_lane(Type::F64) } else { ty }, |x, lane| {
        let piece = compute(x, inst.args[0], lane, as_vectors);
        if as_vectors { x.bitcast(piece, Type::F64) } else { piece }
    });
    let result = x.bitcast(built, ty);
    x.ret(Some(result))
}

/// One lane of `value`: a scalar, or a vector of one lane. Recurses at most [`MAX_DEPTH`] deep.
fn compute(x: &mut Expander, value: Value, lane: u32, as_vector: bool) -> Value {
    let inst = x.func[value].clone();
    let ty = if as_vector { inst.ty.vector(1) } else { inst.ty.lane() };
    match x.func.constant(value).map(|constant| constant.element(lane as usize)) {
        Some(element) if as_vector => x.func.intern(ty, Constant::vector(vec![element])),
        _ if inst.op.is_lanewise() => {
            let args: Args = inst.args.iter().map(|&arg| compute(x, arg, lane, as_vector)).collect();
            x.push_flagged(inst.op, ty, &args, inst.flags)
        }
        _ if as_vector => {
            let carrier =
                if inst.ty.lane_bits() == 64 { x.bitcast(value, inst.ty.with_lane(Type::F64)) } else { value };
            let scalar = x.lane(carrier, lane);
            x.bitcast(scalar, ty)
        }
        _ => x.lane(value, lane),
    }
}
