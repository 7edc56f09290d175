//! Integer operations in terms of simpler ones.

use riffle_ir::{Inst, IntPredicate, Op, Sign, Type, Value, build};

use crate::prepare::expander::Expander;

fn sign_of(op: Op) -> Sign {
    use Op::*;
    match op {
        AddSat(sign) | SubSat(sign) | ShlSat(sign) | AddOverflow(sign) | SubOverflow(sign) | MulOverflow(sign) => sign,
        Min(sign) | Max(sign) | AbsDiff(sign) | ThreeWayCmp(sign) => sign,
        _ => Sign::Signed,
    }
}

/// The answers for a value or an object about which nothing has been found out.
pub fn unknown(x: &mut Expander, inst: &Inst) -> Value {
    let wants_largest =
        inst.op == Op::ObjectSize && inst.args.get(1).is_none_or(|&least| x.func.bits(least) != Some(1));
    x.int(inst.ty, -i128::from(wants_largest))
}

pub fn wide_index(x: &mut Expander, inst: &Inst) -> Value {
    let index = x.resize(inst.args[1], 64, Sign::Signed);
    x.push(inst.op, inst.ty, &[inst.args[0], index])
}

/// Switches on the position of the matching case.
pub fn wide_switch(x: &mut Expander, inst: &Inst) -> Value {
    let mut args: Vec<Value> = (0..inst.args.len()).map(|position| x.int(Type::I32, position as i128)).collect();
    for position in 1..args.len() {
        args[0] =
            build!(x, Select(ICmp[Eq]({ inst.args[0] }, { inst.args[position] }), { args[position] }, { args[0] }));
    }
    x.push(Op::Switch, inst.ty, &args)
}

/// The signed limit on the side of zero where `like` is.
fn signed_limit(x: &mut Expander, like: Value) -> Value {
    let ty = x.ty(like);
    let negative = build!(x, Shr[Signed](like, { ty.bits() - 1 }));
    let greatest = if ty.bits() <= 128 {
        x.int(ty, (ty.lane_mask() >> 1) as i128)
    } else {
        build!(x, Shr[Unsigned]({ x.int(ty, -1) }, 1))
    };
    x.binary(Op::Xor, negative, greatest)
}

pub fn saturating(x: &mut Expander, inst: &Inst) -> Value {
    let (sign, bits, adds) = (sign_of(inst.op), inst.ty.bits(), matches!(inst.op, Op::AddSat(_)));
    if bits < 64 && bits != 32 {
        let [a, b] = [0, 1].map(|index| x.resize(inst.args[index], bits.next_multiple_of(32), sign));
        let mut exact = x.binary(if adds { Op::Add } else { Op::Sub }, a, b);
        let greatest = (inst.ty.lane_mask() >> sign as u32) as i128;
        if sign == Sign::Signed || adds {
            exact = x.binary_int(Op::Min(sign), exact, greatest);
        }
        if sign == Sign::Signed || !adds {
            exact = x.binary_int(Op::Max(Sign::Signed), exact, if sign == Sign::Signed { !greatest } else { 0 });
        }
        return x.resize(exact, bits, sign);
    }
    let pair = x.cx.types.tuple(&[inst.ty, Type::I1]);
    let checked = x.push(if adds { Op::AddOverflow(sign) } else { Op::SubOverflow(sign) }, pair, &inst.args);
    let wrapped = x.push(Op::ExtractValue(0), inst.ty, &[checked]);
    let overflowed = x.push(Op::ExtractValue(1), Type::I1, &[checked]);
    let limit = if sign == Sign::Signed { signed_limit(x, inst.args[0]) } else { x.int(inst.ty, -i128::from(adds)) };
    x.select(overflowed, limit, wrapped)
}

pub fn saturating_shift(x: &mut Expander, inst: &Inst) -> Value {
    let (sign, a, count) = (sign_of(inst.op), inst.args[0], inst.args[1]);
    let shifted = x.binary(Op::Shl, a, count);
    let restored = x.binary(Op::Shr(sign), shifted, count);
    let limit = if sign == Sign::Signed { signed_limit(x, a) } else { x.int(inst.ty, -1) };
    build!(x, Select(ICmp[Eq](restored, a), shifted, limit))
}

pub fn sum_overflow(x: &mut Expander, inst: &Inst) -> Value {
    let (a, b, adds) = (inst.args[0], inst.args[1], matches!(inst.op, Op::AddOverflow(_)));
    let result = x.binary(if adds { Op::Add } else { Op::Sub }, a, b);
    let overflowed = match sign_of(inst.op) {
        Sign::Unsigned if adds => x.icmp(IntPredicate::Lt(Sign::Unsigned), result, a),
        Sign::Unsigned => x.icmp(IntPredicate::Lt(Sign::Unsigned), a, b),
        // A sum has overflowed if its sign is that of neither term; a difference is a sum read backwards.
        Sign::Signed if adds => build!(x, ICmp[Lt(Signed)](And(Xor(result, a), Xor(result, b)), 0)),
        Sign::Signed => build!(x, ICmp[Lt(Signed)](And(Xor(a, result), Xor(a, b)), 0)),
    };
    x.pair(inst.ty, [result, overflowed])
}

pub fn overflow_by_high_half(x: &mut Expander, inst: &Inst) -> Value {
    let (sign, a, b) = (sign_of(inst.op), inst.args[0], inst.args[1]);
    let (product, high) = (x.binary(Op::Mul, a, b), x.binary(Op::MulHigh(sign), a, b));
    let overflowed = match sign {
        Sign::Signed => build!(x, ICmp[Ne](high, Shr[sign](product, { x.ty(a).top_bit() }))),
        Sign::Unsigned => x.icmp_int(IntPredicate::Ne, high, 0),
    };
    x.pair(inst.ty, [product, overflowed])
}

pub fn product_overflow(x: &mut Expander, inst: &Inst) -> Value {
    let (sign, bits) = (sign_of(inst.op), x.ty(inst.args[0]).bits());
    let doubled = (2 * bits).next_multiple_of(32);
    let [a, b] = [0, 1].map(|index| x.resize(inst.args[index], doubled, sign));
    let exact = x.binary(Op::Mul, a, b);
    let product = x.resize(exact, bits, sign);
    let overflowed = build!(x, ICmp[Ne](exact, { x.resize(product, doubled, sign) }));
    x.pair(inst.ty, [product, overflowed])
}

/// Minimum, maximum, absolute value and absolute difference.
pub fn by_comparison(x: &mut Expander, inst: &Inst) -> Value {
    let zero = x.int(inst.ty, 0);
    let (a, b) = (inst.args[0], inst.args.get(1).copied().unwrap_or(zero));
    let [if_less, otherwise] = match inst.op {
        Op::Min(_) => [a, b],
        Op::Max(_) => [b, a],
        _ => {
            let difference = if b == zero { a } else { x.binary(Op::Sub, a, b) };
            [x.binary(Op::Sub, zero, difference), difference]
        }
    };
    build!(x, Select(ICmp[Lt(sign_of(inst.op))](a, b), if_less, otherwise))
}

pub fn three_way_compare(x: &mut Expander, inst: &Inst) -> Value {
    let [greater, less] = [IntPredicate::Gt, IntPredicate::Lt].map(|predicate| {
        let holds = x.icmp(predicate(sign_of(inst.op)), inst.args[0], inst.args[1]);
        x.resize(holds, inst.ty.bits(), Sign::Unsigned)
    });
    x.binary(Op::Sub, greater, less)
}

pub fn funnel_shift(x: &mut Expander, inst: &Inst) -> Value {
    let (bits, right) = (i128::from(inst.ty.bits()), Op::Shr(Sign::Unsigned));
    let (main, other, towards, away) = match inst.op {
        Op::Fshl => (inst.args[0], inst.args[1], Op::Shl, right),
        _ => (inst.args[1], inst.args[0], right, Op::Shl),
    };
    match x.func.bits(inst.args[2]).map(|count| (count % bits as u128) as i128) {
        _ if bits == 1 => main,
        Some(0) => main,
        None if bits == 128 => funnel_by_words(x, inst),
        Some(count) => build!(x, Or(towards(main, count), away(other, { bits - count }))),
        None => {
            let count = x.binary_int(Op::Rem(Sign::Unsigned), inst.args[2], bits);
            build!(x, Or(towards(main, count), away(away(other, 1), Sub({ bits - 1 }, count))))
        }
    }
}

/// A funnel shift of 128 bits: the count picks three neighbours of the four words, and then shifts those.
fn funnel_by_words(x: &mut Expander, inst: &Inst) -> Value {
    let [low, high] = [inst.args[1], inst.args[0]].map(|pair| {
        let upper = x.binary_int(Op::Shr(Sign::Unsigned), pair, 64);
        [pair, upper].map(|word| x.resize(word, 64, Sign::Unsigned))
    });
    let (words, count) = ([low, high].concat(), x.resize(inst.args[2], 64, Sign::Unsigned));
    let takes_upper = build!(x, ICmp[if inst.op == Fshl { Eq } else { Ne }](And(count, 64), 0));
    let picked = [0, 1, 2].map(|index| x.select(takes_upper, words[index + 1], words[index]));
    let [low, high] = [0, 1].map(|index| {
        let word = x.push(inst.op, Type::I64, &[picked[index + 1], picked[index], count]);
        x.resize(word, 128, Sign::Unsigned)
    });
    build!(x, Or(Shl(high, 64), low))
}

/// Bit counts and reversals of an integer of several words.
pub fn by_halves(x: &mut Expander, inst: &Inst) -> Value {
    let (bits, unsigned) = (inst.ty.bits(), Sign::Unsigned);
    let low_bits = bits.next_power_of_two() / 2;
    let upper = x.binary_int(Op::Shr(unsigned), inst.args[0], low_bits.into());
    let halves = [x.resize(inst.args[0], low_bits, unsigned), x.resize(upper, bits - low_bits, unsigned)];
    let reverses = matches!(inst.op, Op::Bswap | Op::BitReverse);
    let [low, high] = halves.map(|half| {
        let result = x.unary(inst.op, half);
        x.resize(result, if reverses { bits } else { 32 }, unsigned)
    });
    let result = match inst.op {
        Op::Ctpop => x.binary(Op::Add, low, high),
        Op::Cttz => build!(x, Select(ICmp[Eq]({ halves[0] }, 0), Add(low, high), low)),
        Op::Ctlz => build!(x, Select(ICmp[Eq]({ halves[1] }, 0), Add(low, high), high)),
        _ => build!(x, Or(Shl(low, { bits - low_bits }), high)),
    };
    x.resize(result, bits, unsigned)
}
