//! Conversions of vectors, from the few that have instructions: between `float` and `double` or `half`, and between
//! signed integers of 32 bits and `float` or `double`.

use riffle_codegen::floats::Format;
use riffle_codegen::prepare::Expander;
use riffle_codegen::prepare::Treatment::{self, Expand, Keep, Usual};
use riffle_codegen::prepare::vectors::by_lane;
use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::analysis::ranges::limits;
use riffle_ir::{Flags, FloatPredicate, Function, Inst, Op, Type, Value};

use super::has_instructions;
use crate::prepare::expansions::{narrow_through_float, round_to_bfloat, widen_through_float};

pub(super) fn treatment(func: &Function, inst: &Inst, source: Type) -> Treatment {
    let (from, to) = (source.lane_bits(), inst.ty.lane_bits());
    match (inst.op, source.lane(), inst.ty.lane()) {
        (Op::FpExt, Type::BF16, Type::F32) => Expand(extend_bfloat),
        (Op::FpTrunc, Type::F32, Type::BF16) => Expand(round_to_bfloat),
        (Op::FpExt, ..) if to > 2 * from => Expand(widen_through_float),
        (Op::FpTrunc, ..) if from > 2 * to => Expand(narrow_through_float),
        (Op::IntToFp(sign), _, float) if has_instructions(float) => match (from, sign, float) {
            _ if from > 32 && extended_source(func, inst).is_some() => Expand(from_narrow),
            (32, Signed, _) => Keep,
            (..32, ..) => Expand(from_narrow),
            (32, ..) if inst.flags.contains(Flags::NNEG) || extended_source(func, inst).is_some() => {
                Expand(from_narrow)
            }
            (32, ..) | (64, _, Type::F64) => Expand(from_halves),
            _ => Usual,
        },
        (Op::FpToInt(_) | Op::FpToIntSat(_), ..) if to > 32 => Expand(by_lane::scalarize),
        (Op::FpToInt(_), float, _) if has_instructions(float) && to < 32 => Expand(to_narrow),
        (Op::FpToInt(_), float, _) if has_instructions(float) => Keep,
        (Op::FpToIntSat(_), float, _) if float == Type::F64 || float == Type::F32 && to <= 24 => Expand(clamp_first),
        _ => Usual,
    }
}

fn sign_of(inst: &Inst) -> Sign {
    match inst.op {
        Op::IntToFp(sign) | Op::FpToInt(sign) | Op::FpToIntSat(sign) => sign,
        _ => Signed,
    }
}

/// The integers of up to 32 bits that an operand extends without changing their values, and their sign.
fn extended_source(func: &Function, inst: &Inst) -> Option<(Value, Sign)> {
    let extension = &func[inst.args[0]];
    let Op::Ext(sign) = extension.op else { return None };
    let is_exact = sign == Unsigned || sign_of(inst) == Signed;
    (is_exact && func.ty(extension.args[0]).lane_bits() <= 32).then_some((extension.args[0], sign))
}

fn from_narrow(x: &mut Expander, inst: &Inst) -> Value {
    let (narrow, sign) = extended_source(x.func, inst).unwrap_or((inst.args[0], sign_of(inst)));
    let words = x.resize(narrow, 32, sign);
    let may_be_large = words == narrow && (narrow != inst.args[0] || !inst.flags.contains(Flags::NNEG));
    x.push(Op::IntToFp(if may_be_large { sign } else { Signed }), inst.ty, &[words])
}

/// Each half of an integer becomes the low bits of a float's fraction, which is exact. Taking away the two leading ones
/// is exact too, so only the last sum rounds.
fn from_halves(x: &mut Expander, inst: &Inst) -> Value {
    let (bits, format) = (inst.ty.lane_bits(), Format::of(inst.ty));
    let (half, digits) = (i64::from(bits / 2), i64::from(format.least_normal().ilog2()));
    let power = |exponent: i64| format.power_of_two(exponent) as i128;
    let as_float = |x: &mut Expander, op: Op, integer: Value, leading: i128| {
        let joined = x.binary_int(op, integer, leading);
        x.bitcast(joined, inst.ty)
    };
    if x.ty(inst.args[0]).lane_bits() < bits {
        let wide = x.resize(inst.args[0], bits, Unsigned);
        let raised = as_float(x, Op::Or, wide, power(digits));
        return x.binary_int(Op::FSub, raised, power(digits));
    }
    let bias = i128::from(sign_of(inst) == Signed) << (half - 1);
    let (low, high) = (
        x.binary_int(Op::And, inst.args[0], (1 << half) - 1),
        x.binary_int(Op::Shr(Unsigned), inst.args[0], half.into()),
    );
    let (low, high) =
        (as_float(x, Op::Or, low, power(digits)), as_float(x, Op::Xor, high, power(digits + half) | bias));
    let high = x.binary_int(Op::FSub, high, power(digits + half) | bias | 1 << (digits - half));
    x.binary(Op::FAdd, low, high)
}

/// A value that does not fit is poison.
fn to_narrow(x: &mut Expander, inst: &Inst) -> Value {
    let words = x.push(Op::FpToInt(Signed), inst.ty.with_int(32), &inst.args);
    x.push_flagged(Op::Trunc, inst.ty, &[words], Flags::no_wrap(sign_of(inst)))
}

/// Where the float holds both limits exactly.
fn clamp_first(x: &mut Expander, inst: &Inst) -> Value {
    let (sign, ty) = (sign_of(inst), x.ty(inst.args[0]));
    let (least, most) = limits(inst.ty.lane_bits(), sign);
    let keep_if = |x: &mut Expander, predicate: FloatPredicate, float: Value, limit: i128| {
        let limit = x.int(
            ty,
            if ty.lane() == Type::F32 { (limit as f32).to_bits().into() } else { (limit as f64).to_bits().into() },
        );
        let holds = x.push(Op::FCmp(predicate), ty.with_int(1), &[float, limit]);
        x.select(holds, float, limit)
    };
    let number = if sign == Signed { keep_if(x, FloatPredicate::Ord, inst.args[0], 0) } else { inst.args[0] };
    let raised = keep_if(x, FloatPredicate::Ogt, number, least);
    let clamped = keep_if(x, FloatPredicate::Olt, raised, most);
    x.push(Op::FpToInt(sign), inst.ty, &[clamped])
}

fn extend_bfloat(x: &mut Expander, inst: &Inst) -> Value {
    let bits = x.bitcast(inst.args[0], inst.ty.with_int(16));
    let wide = x.resize(bits, 32, Unsigned);
    let raised = x.binary_int(Op::Shl, wide, 16);
    x.bitcast(raised, inst.ty)
}
