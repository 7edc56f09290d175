//! The operations that x86-64 lacks and other targets have, in terms of ones that it has. Each expansion works on any
//! number of lanes.

use riffle_codegen::floats::Format;
use riffle_codegen::prepare::scalars::float::{saturating_to_integer, times_one};
use riffle_codegen::prepare::{Expander, Treatment};
use riffle_ir::{Flags, FloatPredicate, Inst, IntPredicate, Kind, Op, Rounding, Sign, Type, Value};

const LOGICAL_SHIFT: Op = Op::Shr(Sign::Unsigned);

pub fn scalar_treatment(inst: &Inst, source: Type) -> Treatment {
    let is_hardware = |ty: Type| ty == Type::F32 || ty == Type::F64;
    Treatment::Expand(match inst.op {
        Op::MulOverflow(_) if matches!(source.bits(), 32 | 64) => return Treatment::Keep,
        Op::Fshl | Op::Fshr if matches!(source.bits(), 8 | 16) && inst.args[0] == inst.args[1] => {
            return Treatment::Keep;
        }
        Op::BitReverse if source.bits() <= 64 => reverse_bits,
        Op::Round(Rounding::TiesAway) if is_hardware(source) => round_ties_away,
        Op::Canonicalize if is_hardware(source) => times_one,
        Op::IntToFp(Sign::Unsigned) if source == Type::I64 && is_hardware(inst.ty) => from_unsigned,
        Op::FpToInt(Sign::Unsigned) if inst.ty == Type::I64 && is_hardware(source) => to_unsigned,
        Op::FpToIntSat(_) if inst.ty.bits() <= 128 => saturating_to_integer,
        Op::FpExt if source.kind() == Kind::Half && inst.ty == Type::F64 => widen_through_float,
        Op::FpTrunc if source == Type::F64 && inst.ty.bits() == 16 => narrow_through_float,
        Op::FpTrunc if source == Type::F32 && inst.ty == Type::BF16 => round_to_bfloat,
        _ => return Treatment::Usual,
    })
}

fn compare(x: &mut Expander, predicate: FloatPredicate, a: Value, b: Value) -> Value {
    let ty = x.ty(a).with_int(1);
    x.push(Op::FCmp(predicate), ty, &[a, b])
}

/// Reverses the bytes, then the nibbles, pairs and bits within each.
pub fn reverse_bits(x: &mut Expander, inst: &Inst) -> Value {
    let (bits, width) = (inst.ty.lane_bits(), inst.ty.lane_bits().next_power_of_two().max(8));
    let mut value = x.resize(inst.args[0], width, Sign::Unsigned);
    if width > 8 {
        value = x.unary(Op::Bswap, value);
    }
    for (distance, mask) in [(4, 0x0f), (2, 0x33), (1, 0x55)] {
        let (mask, upper) = (i128::from(mask * (u64::MAX / 0xff)), x.binary_int(LOGICAL_SHIFT, value, distance));
        let [lower, upper] = [value, upper].map(|half| x.binary_int(Op::And, half, mask));
        let raised = x.binary_int(Op::Shl, lower, distance);
        value = x.binary(Op::Or, raised, upper);
    }
    if width > bits {
        value = x.binary_int(LOGICAL_SHIFT, value, (width - bits).into());
    }
    x.resize(value, bits, Sign::Unsigned)
}

/// Adding the float just below a half, and truncating, is exact.
pub fn round_ties_away(x: &mut Expander, inst: &Inst) -> Value {
    let almost_half = x.int(inst.ty, Format::of(inst.ty).power_of_two(-1) as i128 - 1);
    let nudge = x.binary(Op::CopySign, almost_half, inst.args[0]);
    let nudged = x.binary(Op::FAdd, inst.args[0], nudge);
    x.unary(Op::Round(Rounding::Trunc), nudged)
}

/// A number with its top bit set is halved, keeping a sticky bit, converted as signed, and doubled.
pub fn from_unsigned(x: &mut Expander, inst: &Inst) -> Value {
    let (int, convert) = (inst.args[0], Op::IntToFp(Sign::Signed));
    if inst.flags.contains(Flags::NNEG) {
        return x.push_flagged(convert, inst.ty, &[int], inst.flags & Flags::STRICT);
    }
    let is_large = x.icmp_int(IntPredicate::Lt(Sign::Signed), int, 0);
    let (halved, sticky) = (x.binary_int(LOGICAL_SHIFT, int, 1), x.binary_int(Op::And, int, 1));
    let odd = x.binary(Op::Or, halved, sticky);
    let fitting = x.select(is_large, odd, int);
    let float = x.push_flagged(convert, inst.ty, &[fitting], inst.flags & Flags::STRICT);
    let doubled = x.binary(Op::FAdd, float, float);
    x.select(is_large, doubled, float)
}

/// The top bit's worth is taken off a large number before it is converted as signed, and put back afterwards.
pub fn to_unsigned(x: &mut Expander, inst: &Inst) -> Value {
    let (float, ty, top) = (inst.args[0], x.ty(inst.args[0]), inst.ty.lane_bits() - 1);
    let (limit, zero) = (x.int(ty, Format::of(ty).power_of_two(top.into()) as i128), x.int(ty, 0));
    let is_large = compare(x, FloatPredicate::Oge, float, limit);
    let excess = x.select(is_large, limit, zero);
    let reduced = x.binary(Op::FSub, float, excess);
    let low = x.push_flagged(Op::FpToInt(Sign::Signed), inst.ty, &[reduced], inst.flags & Flags::STRICT);
    let bit = x.resize(is_large, top + 1, Sign::Unsigned);
    let high = x.binary_int(Op::Shl, bit, top.into());
    x.binary(Op::Xor, low, high)
}

pub fn widen_through_float(x: &mut Expander, inst: &Inst) -> Value {
    let float = x.reformat(inst.args[0], Type::F32, inst.flags);
    x.reformat(float, inst.ty.lane(), inst.flags)
}

/// Rounds a double to a float whose last bit is set if anything was lost, so that only the second rounding counts.
pub fn narrow_through_float(x: &mut Expander, inst: &Inst) -> Value {
    let nearest = x.reformat(inst.args[0], Type::F32, inst.flags);
    let restored = x.reformat(nearest, Type::F64, Flags::empty());
    let [exact, rounded] = [inst.args[0], restored].map(|double| x.unary(Op::FAbs, double));
    let [is_above, is_inexact] = [FloatPredicate::Ogt, FloatPredicate::One].map(|predicate| {
        let holds = compare(x, predicate, rounded, exact);
        x.resize(holds, 32, Sign::Unsigned)
    });
    let bits = x.bitcast(nearest, inst.ty.with_int(32));
    let truncated = x.binary(Op::Sub, bits, is_above);
    let odd = x.binary(Op::Or, truncated, is_inexact);
    let float = x.bitcast(odd, inst.ty.with_lane(Type::F32));
    x.reformat(float, inst.ty.lane(), inst.flags)
}

/// The upper half of a float's bits, rounded to even. A NaN is made quiet, so that it keeps some of its payload.
pub fn round_to_bfloat(x: &mut Expander, inst: &Inst) -> Value {
    let bits = x.bitcast(inst.args[0], inst.ty.with_int(32));
    let kept = x.binary_int(LOGICAL_SHIFT, bits, 16);
    let (odd, biased) = (x.binary_int(Op::And, kept, 1), x.binary_int(Op::Add, bits, 0x7fff));
    let (rounded, quiet) = (x.binary(Op::Add, biased, odd), x.binary_int(Op::Or, bits, 1 << 22));
    let is_nan = compare(x, FloatPredicate::Uno, inst.args[0], inst.args[0]);
    let chosen = x.select(is_nan, quiet, rounded);
    let upper = x.binary_int(LOGICAL_SHIFT, chosen, 16);
    let short = x.resize(upper, 16, Sign::Unsigned);
    x.bitcast(short, inst.ty)
}
