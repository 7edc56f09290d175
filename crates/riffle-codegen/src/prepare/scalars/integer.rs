//! Integer operations in terms of simpler ones.

use riffle_ir::{Inst, IntPredicate, Op, Sign, Type, Value};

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
        let matches = x.icmp(IntPredicate::Eq, inst.args[0], inst.args[position]);
        args[0] = x.select(matches, args[position], args[0]);
    }
    x.push(Op::Switch, inst.ty, &args)
}

/// The signed limit on the side of zero where `like` is.
fn signed_limit(x: &mut Expander, like: Value) -> Value {
    let ty = x.ty(like);
    let negative = x.binary_int(Op::Shr(Sign::Signed), like, (ty.bits() - 1).into());
    let greatest = if ty.bits() <= 128 {
        x.int(ty, (ty.lane_mask() >> 1) as i128)
    } else {
        let ones = x.int(ty, -1);
        x.binary_int(Op::Shr(Sign::Unsigned), ones, 1)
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
    let fits = x.icmp(IntPredicate::Eq, restored, a);
    x.select(fits, shifted, limit)
}

pub fn sum_overflow(x: &mut Expander, inst: &Inst) -> Value {
    let (a, b, adds) = (inst.args[0], inst.args[1], matches!(inst.op, Op::AddOverflow(_)));
    let result = x.binary(if adds { Op::Add } else { Op::Sub }, a, b);
    let overflowed = match sign_of(inst.op) {
        Sign::Unsigned if adds => x.icmp(IntPredicate::Lt(Sign::Unsigned), result, a),
        Sign::Unsigned => x.icmp(IntPredicate::Lt(Sign::Unsigned), a, b),
        Sign::Signed => {
            // A sum has overflowed if its sign is that of neither term; a difference is a sum read backwards.
            let (sum, terms) = if adds { (result, [a, b]) } else { (a, [result, b]) };
            let [first, second] = terms.map(|term| x.binary(Op::Xor, sum, term));
            let both = x.binary(Op::And, first, second);
            x.icmp_int(IntPredicate::Lt(Sign::Signed), both, 0)
        }
    };
    x.pair(inst.ty, [result, overflowed])
}

pub fn product_overflow(x: &mut Expander, inst: &Inst) -> Value {
    let (sign, a, b) = (sign_of(inst.op), inst.args[0], inst.args[1]);
    let bits = x.ty(a).bits();
    let (product, exact, fitting);
    if bits == 64 {
        (product, exact) = (x.binary(Op::Mul, a, b), x.binary(Op::MulHigh(sign), a, b));
        fitting = if sign == Sign::Signed { x.binary_int(Op::Shr(sign), product, 63) } else { x.int(Type::I64, 0) };
    } else {
        let doubled = (2 * bits).next_multiple_of(32);
        let [a, b] = [a, b].map(|factor| x.resize(factor, doubled, sign));
        exact = x.binary(Op::Mul, a, b);
        product = x.resize(exact, bits, sign);
        fitting = x.resize(product, doubled, sign);
    }
    let overflowed = x.icmp(IntPredicate::Ne, exact, fitting);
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
    let less = x.icmp(IntPredicate::Lt(sign_of(inst.op)), a, b);
    x.select(less, if_less, otherwise)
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
    let pieces = match x.func.bits(inst.args[2]).map(|count| (count % bits as u128) as i128) {
        _ if bits == 1 => return main,
        Some(0) => return main,
        None if bits == 128 => return funnel_by_words(x, inst),
        Some(count) => [x.binary_int(towards, main, count), x.binary_int(away, other, bits - count)],
        None => {
            let (count, last) = (x.binary_int(Op::Rem(Sign::Unsigned), inst.args[2], bits), x.int(inst.ty, bits - 1));
            let (nudged, rest) = (x.binary_int(away, other, 1), x.binary(Op::Sub, last, count));
            [x.binary(towards, main, count), x.binary(away, nudged, rest)]
        }
    };
    x.binary(Op::Or, pieces[0], pieces[1])
}

/// A funnel shift of 128 bits: the count picks three neighbours of the four words, and then shifts those.
fn funnel_by_words(x: &mut Expander, inst: &Inst) -> Value {
    let [low, high] = [inst.args[1], inst.args[0]].map(|pair| {
        let upper = x.binary_int(Op::Shr(Sign::Unsigned), pair, 64);
        [pair, upper].map(|word| x.resize(word, 64, Sign::Unsigned))
    });
    let (words, count) = ([low, high].concat(), x.resize(inst.args[2], 64, Sign::Unsigned));
    let whole_word = x.binary_int(Op::And, count, 64);
    let takes_upper = x.icmp_int(if inst.op == Op::Fshl { IntPredicate::Eq } else { IntPredicate::Ne }, whole_word, 0);
    let picked = [0, 1, 2].map(|index| x.select(takes_upper, words[index + 1], words[index]));
    let [low, high] = [0, 1].map(|index| {
        let word = x.push(inst.op, Type::I64, &[picked[index + 1], picked[index], count]);
        x.resize(word, 128, Sign::Unsigned)
    });
    let raised = x.binary_int(Op::Shl, high, 64);
    x.binary(Op::Or, raised, low)
}

/// Bit counts and reversals of an integer of several words.
pub fn by_halves(x: &mut Expander, inst: &Inst) -> Value {
    let (bits, unsigned) = (inst.ty.bits(), Sign::Unsigned);
    let low_bits = bits.next_power_of_two() / 2;
    let upper = x.binary_int(Op::Shr(unsigned), inst.args[0], low_bits.into());
    let halves = [x.resize(inst.args[0], low_bits, unsigned), x.resize(upper, bits - low_bits, unsigned)];
    let reverses = matches!(inst.op, Op::Bswap | Op::BitReverse);
    let results = halves.map(|half| {
        let result = x.unary(inst.op, half);
        x.resize(result, if reverses { bits } else { 32 }, unsigned)
    });
    let result = match inst.op {
        _ if reverses => {
            let raised = x.binary_int(Op::Shl, results[0], (bits - low_bits).into());
            x.binary(Op::Or, raised, results[1])
        }
        op => {
            let (sum, first) = (x.binary(Op::Add, results[0], results[1]), usize::from(op == Op::Ctlz));
            let is_zero = x.icmp_int(IntPredicate::Eq, halves[first], 0);
            if op == Op::Ctpop { sum } else { x.select(is_zero, sum, results[first]) }
        }
    };
    x.resize(result, bits, unsigned)
}
