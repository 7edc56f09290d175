//! Scalar float operations and conversions without an instruction.

use riffle_ir::{FloatPredicate, Inst, Kind, MathFn, Op, Sign, Type, Value};

use crate::floats::Format;
use crate::prepare::Legalize;
use crate::prepare::expander::{Expander, Rule};

pub fn sine_and_cosine(x: &mut Expander, inst: &Inst) -> Value {
    let members = [MathFn::Sin, MathFn::Cos].map(|function| x.unary(Op::Math(function), inst.args[0]));
    x.pair(inst.ty, members)
}

/// The library takes an `int`.
pub fn word_exponent(x: &mut Expander, inst: &Inst) -> Value {
    let clamps = x.ty(inst.args[1]).bits() > 32;
    let exponent = if clamps {
        // The sign of a power depends on the lowest bit.
        let clamped = x.push(Op::TruncSat(Sign::Signed, Sign::Signed), Type::I32, &inst.args[1..]);
        let low = x.resize(inst.args[1], 32, Sign::Signed);
        let (even, parity) = (x.binary_int(Op::And, clamped, -2), x.binary_int(Op::And, low, 1));
        x.binary(Op::Or, even, parity)
    } else {
        x.resize(inst.args[1], 32, Sign::Signed)
    };
    x.push_flagged(inst.op, inst.ty, &[inst.args[0], exponent], inst.flags)
}

pub fn times_one(x: &mut Expander, inst: &Inst) -> Value {
    x.binary_int(Op::FMul, inst.args[0], Format::of(inst.ty).power_of_two(0) as i128)
}

pub fn saturating_to_integer(x: &mut Expander, inst: &Inst) -> Value {
    let sign = if inst.op == Op::FpToIntSat(Sign::Signed) { Sign::Signed } else { Sign::Unsigned };
    let (source, bits) = (x.ty(inst.args[0]), inst.ty.bits());
    if source != Type::F128 && bits < 64 && bits != 32 {
        let word = x.push(inst.op, Type::int(bits.next_multiple_of(32)), &inst.args);
        return x.push(Op::TruncSat(sign, sign), inst.ty, &[word]);
    }
    let format = if source == Type::F128 { source } else { Type::F64 };
    let float = x.reformat(inst.args[0], format, inst.flags);
    let beyond = Format::of(format).power_of_two((bits - sign as u32).into()) as i128;
    let (negative, greatest) = (Format::of(format).sign_bit() as i128, (inst.ty.lane_mask() >> sign as u32) as i128);
    let (below, least) = if sign == Sign::Signed { (beyond | negative, !greatest) } else { (0, 0) };
    let limits =
        [(FloatPredicate::Oge, beyond, greatest), (FloatPredicate::Ole, below, least), (FloatPredicate::Uno, 0, 0)];
    let converted = x.push(Op::FpToInt(sign), inst.ty, &[float]);
    limits.into_iter().fold(converted, |result, (predicate, bound, limit)| {
        let (bound, limit) = (x.int(format, bound), x.int(inst.ty, limit));
        let is_outside = x.push(Op::FCmp(predicate), Type::I1, &[float, bound]);
        x.select(is_outside, limit, result)
    })
}

pub fn conversion_rule(from: Type, to: Type, target: &dyn Legalize) -> Option<Rule> {
    (!target.has_arithmetic(to) || to.bits() == 16 && from.bits() > 64).then_some(from_integer)
}

/// The first rounding must be exact, or to odd, or be of a number that overflows a half anyway.
fn from_integer(x: &mut Expander, inst: &Inst) -> Value {
    let sign = if inst.op == Op::IntToFp(Sign::Signed) { Sign::Signed } else { Sign::Unsigned };
    let mut integer = inst.args[0];
    let format = match x.ty(integer).bits() {
        _ if inst.ty.kind() == Kind::Half => Type::F32,
        ..=24 => Type::F32,
        25..=53 => Type::F64,
        54..=64 => {
            let word = x.resize(integer, 64, sign);
            integer = x.round_to_odd(word, sign);
            Type::F64
        }
        _ => {
            integer = round_wide_to_odd(x, integer, sign);
            Type::F64
        }
    };
    let float = x.push_flagged(inst.op, format, &[integer], inst.flags);
    x.reformat(float, inst.ty, inst.flags)
}

/// Keeps the leading 32 bits of an integer, and joins any set bit below them to the last of those.
fn round_wide_to_odd(x: &mut Expander, integer: Value, sign: Sign) -> Value {
    let size = if sign == Sign::Signed { x.unary(Op::Abs, integer) } else { integer };
    let ty = x.ty(integer);
    let (nonzero, ones) = (x.binary_int(Op::Or, size, 1), x.int(ty, -1));
    let zeros = x.unary(Op::Ctlz, nonzero);
    let significant = x.binary(Op::Shr(Sign::Unsigned), ones, zeros);
    let dropped = x.binary_int(Op::Shr(Sign::Unsigned), significant, 32);
    let low = x.binary(Op::And, integer, dropped);
    let carried = x.binary(Op::Add, low, dropped);
    let (sticky, kept) = (x.binary(Op::Or, integer, carried), x.not(dropped));
    x.binary(Op::And, sticky, kept)
}
