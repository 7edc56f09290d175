//! Scalar float operations and conversions without an instruction.

use riffle_ir::{FloatPredicate, Inst, Kind, MathFn, Op, Sign, Type, Value, build};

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
        build!(x, Or(And(clamped, { -2 }), And({ x.resize(inst.args[1], 32, Signed) }, 1)))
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
    limits
        .into_iter()
        .fold(converted, |result, (test, bound, limit)| build!(x, Select(FCmp[test](float, bound), limit, result)))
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
    let dropped = build!(x, Shr[Unsigned](Shr[Unsigned]({ -1 }, Ctlz(Or(size, 1))), 32));
    build!(x, And(Or(integer, Add(And(integer, dropped), dropped)), Xor(dropped, { -1 })))
}
