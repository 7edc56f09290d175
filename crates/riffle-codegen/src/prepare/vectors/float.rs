//! Float operations that vector units do otherwise, and conversions between lanes of different widths.

use riffle_ir::{Flags, Inst, Kind, MathFn, NanRule, Op, Reduction, Rounding, Sign, Type, Value};

use super::{Expander, by_lane};
use crate::floats::may_be_negation;

impl Expander<'_> {
    /// The narrowest format with arithmetic that is as wide as both `float` and `bits`.
    fn working_format(&self, float: Type, bits: u32) -> Type {
        match bits.max(float.lane_bits()) {
            33.. => Type::F64,
            ..=16 if self.target.has_arithmetic(float) => float.lane(),
            _ => Type::F32,
        }
    }
}

/// `fminnm` and `fmaxnm` pass over a NaN only if it is quiet.
pub fn quieten_operands(x: &mut Expander, inst: &Inst) -> Value {
    let op = match inst.op {
        Op::FMin(_) => Op::FMin(NanRule::Number),
        Op::FMax(_) => Op::FMax(NanRule::Number),
        Op::Reduce(Reduction::FMin(_)) => Op::Reduce(Reduction::FMin(NanRule::Number)),
        _ => Op::Reduce(Reduction::FMax(NanRule::Number)),
    };
    let mut args = inst.args.clone();
    for arg in &mut args {
        let is_quiet = matches!(x.func[*arg].op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FMin(_) | Op::FMax(_))
            && !may_be_negation(x.func, &x.func[*arg])
            || x.func[*arg].op == Op::FpExt && x.ty(x.func[*arg].args[0]).kind() != Kind::BFloat;
        if !is_quiet && !inst.flags.contains(Flags::NNAN) {
            *arg = x.unary(Op::Canonicalize, *arg);
        }
    }
    x.push_flagged(op, inst.ty, &args, inst.flags)
}

pub fn to_integer(x: &mut Expander, inst: &Inst) -> Value {
    let bits = inst.ty.lane_bits();
    let format = x.working_format(x.ty(inst.args[0]), bits);
    let float = x.reformat(inst.args[0], format, inst.flags);
    let integer = x.push_flagged(inst.op, inst.ty.with_int(format.lane_bits()), &[float], inst.flags);
    match inst.op {
        Op::FpToIntSat(sign) if bits < format.lane_bits() => x.push(Op::TruncSat(sign, sign), inst.ty, &[integer]),
        _ if bits == format.lane_bits() => integer,
        // A value that does not fit is poison.
        Op::FpToInt(Sign::Signed) => x.push_flagged(Op::Trunc, inst.ty, &[integer], Flags::NSW),
        _ => x.push_flagged(Op::Trunc, inst.ty, &[integer], Flags::NUW),
    }
}

/// `lrint` and `lround`.
pub fn round_to_integer(x: &mut Expander, inst: &Inst) -> Value {
    let rounding = if inst.op == Op::Math(MathFn::Lrint) { Rounding::Rint } else { Rounding::TiesAway };
    let floats = x.ty(inst.args[0]);
    let whole = x.push_flagged(Op::Round(rounding), floats, &inst.args, inst.flags);
    x.push_flagged(Op::FpToIntSat(Sign::Signed), inst.ty, &[whole], inst.flags)
}

pub fn from_integer(x: &mut Expander, inst: &Inst) -> Value {
    let Op::IntToFp(sign) = inst.op else { return by_lane::scalarize(x, inst) };
    let mut integer = inst.args[0];
    let bits = x.ty(integer).lane_bits();
    // The first rounding must be exact, or be of a number that overflows a half anyway.
    let format = match inst.ty.kind() {
        Kind::Float if bits > 53 => return by_lane::scalarize(x, inst),
        Kind::BFloat if bits > 24 => Type::F64,
        _ => x.working_format(inst.ty, bits),
    };
    integer = x.resize(integer, format.lane_bits(), sign);
    if bits > 53 && inst.ty.kind() == Kind::BFloat {
        integer = x.round_to_odd(integer, sign);
    }
    let float = x.push_flagged(inst.op, inst.ty.with_lane(format), &[integer], inst.flags);
    x.reformat(float, inst.ty.lane(), inst.flags)
}
