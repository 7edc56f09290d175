//! Float operations on formats without arithmetic, and conversions between lanes of different widths.

use riffle_ir::{Args, Flags, Inst, IntPredicate, Kind, NanRule, Op, Reduction, Sign, Type, Value};

use super::{Expander, by_lane, has_arithmetic, is_native};

impl Expander<'_> {
    /// Converts to another float format. Only narrowing rounds.
    fn reformat(&mut self, value: Value, lane: Type, flags: Flags) -> Value {
        let ty = self.ty(value);
        let op = if lane.lane_bits() > ty.lane_bits() { Op::FpExt } else { Op::FpTrunc };
        if ty.lane() == lane {
            value
        } else {
            self.push_flagged(op, ty.with_lane(lane), &[value], flags & Flags::STRICT)
        }
    }

    /// The narrowest format with arithmetic that is as wide as both `float` and `bits`.
    fn working_format(&self, float: Type, bits: u32) -> Type {
        match bits.max(float.lane_bits()) {
            33.. => Type::F64,
            ..=16 if has_arithmetic(float, self.features) => float.lane(),
            _ => Type::F32,
        }
    }
}

/// Works in a wider format, which has enough digits that rounding twice changes nothing.
pub(super) fn promote(x: &mut Expander, inst: &Inst) -> Value {
    let lane = if matches!(inst.op, Op::Fma | Op::FMulAdd) { Type::F64 } else { Type::F32 };
    let args: Args = inst.args.iter().map(|&arg| x.reformat(arg, lane, inst.flags)).collect();
    if !inst.ty.is_float() {
        return x.push_flagged(inst.op, inst.ty, &args, inst.flags);
    }
    let wide = x.push_flagged(inst.op, inst.ty.with_lane(lane), &args, inst.flags);
    x.reformat(wide, inst.ty.lane(), inst.flags)
}

/// `fminnm` and `fmaxnm` pass over a NaN only if it is quiet.
pub(super) fn quieten_operands(x: &mut Expander, inst: &Inst) -> Value {
    let op = match inst.op {
        Op::FMin(_) => Op::FMin(NanRule::Number),
        Op::FMax(_) => Op::FMax(NanRule::Number),
        Op::Reduce(Reduction::FMin(_)) => Op::Reduce(Reduction::FMin(NanRule::Number)),
        _ => Op::Reduce(Reduction::FMax(NanRule::Number)),
    };
    let mut args = inst.args.clone();
    for arg in &mut args {
        let is_quiet = matches!(x.func[*arg].op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FMin(_) | Op::FMax(_))
            || x.func[*arg].op == Op::FpExt && x.ty(x.func[*arg].args[0]).kind() != Kind::BFloat;
        if !is_quiet && !inst.flags.contains(Flags::NNAN) {
            *arg = x.unary(Op::Canonicalize, *arg);
        }
    }
    x.push_flagged(op, inst.ty, &args, inst.flags)
}

pub(super) fn to_integer(x: &mut Expander, inst: &Inst) -> Value {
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

pub(super) fn from_integer(x: &mut Expander, inst: &Inst) -> Value {
    let Op::IntToFp(sign) = inst.op else { return by_lane::scalarize(x, inst) };
    let mut integer = inst.args[0];
    let bits = x.ty(integer).lane_bits();
    // The first rounding must be exact, or be of a number that overflows a half anyway.
    let format = match inst.ty.kind() {
        Kind::Float if bits > 53 && inst.ty.lanes() <= 2 => return by_lane::scalarize(x, inst),
        Kind::BFloat if bits > 24 => Type::F64,
        _ => x.working_format(inst.ty, bits),
    };
    integer = x.resize(integer, format.lane_bits(), sign);
    if bits > 53 && matches!(inst.ty.kind(), Kind::Float | Kind::BFloat) {
        integer = round_to_odd(x, integer, sign);
    }
    let float = x.push_flagged(inst.op, inst.ty.with_lane(format), &[integer], inst.flags);
    x.reformat(float, inst.ty.lane(), inst.flags)
}

/// Makes a 64-bit integer fit a double, so that it still rounds to the same narrower float: the low bits of a large
/// one become a single sticky bit.
fn round_to_odd(x: &mut Expander, integer: Value, sign: Sign) -> Value {
    const LOW_BITS: i128 = 0xfff;
    let low = x.binary_int(Op::And, integer, LOW_BITS);
    let carried = x.binary_int(Op::Add, low, LOW_BITS);
    let sticky = x.binary(Op::Or, integer, carried);
    let rounded = x.binary_int(Op::And, sticky, !LOW_BITS);
    let size = if sign == Sign::Signed { x.unary(Op::Abs, integer) } else { integer };
    let high = x.binary_int(Op::Shr(Sign::Unsigned), size, 53);
    let fits = x.icmp_int(IntPredicate::Eq, high, 0);
    x.select(fits, integer, rounded)
}

/// The classes of floats are ranges of their bits, so each run of wanted classes is one range test.
pub(super) fn classify(x: &mut Expander, inst: &Inst) -> Value {
    let ty = x.ty(inst.args[0]);
    let (Op::IsFpClass(wanted), true) = (inst.op, is_native(ty)) else { return by_lane::scalarize(x, inst) };
    let fraction_bits = match ty.kind() {
        Kind::BFloat => 7,
        Kind::Half => 10,
        Kind::Float => 23,
        _ => 52,
    };
    let (sign_bit, least_normal) = (1i128 << (ty.lane_bits() - 1), 1i128 << fraction_bits);
    let infinity = sign_bit - least_normal;
    // Where zero, subnormal, normal, infinity, signalling NaN and quiet NaN start, and their bits in the test mask.
    let starts = [0, 1, least_normal, infinity, infinity + 1, infinity + least_normal / 2, sign_bit];
    let [positive, negative] =
        [[6, 7, 8, 9, 0, 1], [5, 4, 3, 2, 0, 1]].map(|bits| bits.map(|bit| wanted >> bit & 1 == 1));
    let mut bits = x.bitcast(inst.args[0], ty.with_int(ty.lane_bits()));
    let mut halves = &[(positive, 0), (negative, sign_bit)][..];
    if positive == negative {
        bits = x.binary_int(Op::And, bits, sign_bit - 1);
        halves = &halves[..1];
    }
    let mut result = None;
    for (classes, base) in halves {
        for first in (0..6).filter(|&class| classes[class] && (class == 0 || !classes[class - 1])) {
            let end = (first..6).find(|&class| !classes[class]).unwrap_or(6);
            let (start, length) = (base + starts[first], starts[end] - starts[first]);
            let inside = if length == 1 {
                x.icmp_int(IntPredicate::Eq, bits, start)
            } else {
                let offset = if start == 0 { bits } else { x.binary_int(Op::Sub, bits, start) };
                x.icmp_int(IntPredicate::Lt(Sign::Unsigned), offset, length)
            };
            result = Some(result.map_or(inside, |result| x.binary(Op::Or, result, inside)));
        }
    }
    result.unwrap_or_else(|| x.int(inst.ty, 0))
}
