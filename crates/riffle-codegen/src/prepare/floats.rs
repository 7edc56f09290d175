//! The float expansions that work on any number of lanes.

use riffle_ir::{Args, Flags, Inst, IntPredicate, Op, Sign, Type, Value, build};

use super::expander::Expander;
use crate::floats::Format;

impl Expander<'_> {
    /// Converts to another float format. Only narrowing rounds.
    pub fn reformat(&mut self, value: Value, lane: Type, flags: Flags) -> Value {
        let ty = self.ty(value);
        let op = if lane.lane_bits() > ty.lane_bits() { Op::FpExt } else { Op::FpTrunc };
        if ty.lane() == lane {
            value
        } else {
            self.push_flagged(op, ty.with_lane(lane), &[value], flags & Flags::STRICT)
        }
    }

    /// Makes a 64-bit integer fit a double, so that it still rounds to the same narrower float: the low bits of a
    /// large one become a single sticky bit.
    pub fn round_to_odd(&mut self, integer: Value, sign: Sign) -> Value {
        const LOW_BITS: i128 = 0xfff;
        let rounded = build!(self, And(Or(integer, Add(And(integer, LOW_BITS), LOW_BITS)), { !LOW_BITS }));
        let size = if sign == Sign::Signed { self.unary(Op::Abs, integer) } else { integer };
        build!(self, Select(ICmp[Eq](Shr[Unsigned](size, 53), 0), integer, rounded))
    }
}

/// Works in a wider format, which has enough digits that rounding twice changes nothing.
pub fn promote(x: &mut Expander, inst: &Inst) -> Value {
    let format = if matches!(inst.op, Op::Fma | Op::FMulAdd) { Type::F64 } else { Type::F32 };
    let widened = |ty: Type| if ty.is_float() && ty.lane_bits() == 16 { ty.with_lane(format) } else { ty };
    let convert = |x: &mut Expander, value, ty: Type| {
        if ty.is_float() { x.reformat(value, ty.lane(), inst.flags) } else { value }
    };
    let mut args: Args = inst.args.iter().map(|&arg| convert(x, arg, widened(x.ty(arg)))).collect();
    if format == Type::F64 && inst.ty.lane() == Type::BF16 {
        args[2] = noticeable_addend(x, [args[0], args[1], args[2]]);
    }
    let types = &x.cx.types;
    let [Some((first, _)), Some((second, _))] = [0, 1].map(|index| types.member(inst.ty, index)) else {
        let result = x.push_flagged(inst.op, widened(inst.ty), &args, inst.flags);
        return convert(x, result, inst.ty);
    };
    let both = x.push_flagged(inst.op, types.tuple(&[widened(first), widened(second)]), &args, inst.flags);
    let members = [(0, first), (1, second)].map(|(index, ty)| {
        let member = x.push(Op::ExtractValue(index), widened(ty), &[both]);
        convert(x, member, ty)
    });
    x.pair(inst.ty, members)
}

/// A `bfloat` product may be a tie that an addend breaks, although it is too small to change a double. Such an addend
/// is raised to 2^-40 of the product.
fn noticeable_addend(x: &mut Expander, [a, b, addend]: [Value; 3]) -> Value {
    let [scale, infinity] = [2f64.powi(-40), f64::INFINITY].map(f64::to_bits);
    let (least, size) = (build!(x, FAbs(FMul(FMul(a, b), scale))), x.unary(Op::FAbs, addend));
    let is_lost = build!(x, And(And(FCmp[Olt](0, size), FCmp[Olt](size, least)), FCmp[Olt](least, infinity)));
    build!(x, Select(is_lost, CopySign(least, addend), addend))
}

/// `IsFpClass`. The classes of floats are ranges of their bits, so each run of wanted classes is one range test.
pub fn classify(x: &mut Expander, inst: &Inst) -> Value {
    let ty = x.ty(inst.args[0]);
    let wanted = if let Op::IsFpClass(wanted) = inst.op { wanted } else { 0 };
    let format = Format::of(ty);
    let (sign_bit, least_normal, infinity) = (format.sign_bit(), format.least_normal(), format.infinity());
    // Where zero, subnormal, normal, infinity, signalling NaN and quiet NaN start, and their bits in the test mask.
    let starts = [0, 1, least_normal, infinity, infinity + 1, infinity + least_normal / 2, sign_bit];
    let [positive, negative] =
        [[6, 7, 8, 9, 0, 1], [5, 4, 3, 2, 0, 1]].map(|bits| bits.map(|bit| wanted >> bit & 1 == 1));
    let mut bits = x.bitcast(inst.args[0], ty.with_int(ty.lane_bits()));
    let mut halves = &[(positive, 0), (negative, sign_bit)][..];
    if positive == negative {
        bits = x.binary_int(Op::And, bits, (sign_bit - 1) as i128);
        halves = &halves[..1];
    }
    let mut result = None;
    for (classes, base) in halves {
        for first in (0..6).filter(|&class| classes[class] && (class == 0 || !classes[class - 1])) {
            let end = (first..6).find(|&class| !classes[class]).unwrap_or(6);
            let (start, length) = ((base + starts[first]) as i128, (starts[end] - starts[first]) as i128);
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
