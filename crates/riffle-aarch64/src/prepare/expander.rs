//! Replaces instructions by sequences of simpler ones. What an expansion builds is looked at again, so a rule only
//! takes one step. The scalar and the vector rules share this, and the pieces here that work on any number of lanes.

use std::ops::{Deref, DerefMut};

use riffle_ir::{Builder, Context, Flags, Function, Inst, IntPredicate, Kind, Op, Sign, Type, Value};

use crate::cpu::Features;

/// A builder that stands where the instruction being expanded stood.
pub(super) struct Expander<'a> {
    builder: Builder<'a>,
    pub cx: &'a Context,
    pub features: Features,
}

/// Builds the equal of an instruction.
pub(super) type Rule = fn(&mut Expander, &Inst) -> Value;

/// Expands every instruction for which there is a `rule`, and says whether there was any.
pub(super) fn expand(
    func: &mut Function,
    cx: &Context,
    features: Features,
    rule: impl Fn(&Function, &Inst, Features) -> Option<Rule>,
) -> bool {
    let mut pending = Vec::new();
    let mut changed = false;
    for index in 0..func.layout.len() {
        let block = func.layout[index];
        if !func[block].insts.iter().any(|&value| rule(func, &func[value], features).is_some()) {
            continue;
        }
        changed = true;
        pending.extend(func.take_insts(block).into_iter().rev());
        let mut expander = Expander { builder: Builder::new(func, block), cx, features };
        while let Some(value) = pending.pop() {
            expander.func.resolve_args(value);
            let Some(rule) = rule(expander.func, &expander.func[value], features) else {
                expander.place(value);
                continue;
            };
            let inst = expander.func[value].clone();
            let done = expander.func[block].insts.len();
            expander.location = inst.location;
            let expansion = rule(&mut expander, &inst);
            expander.func.replace(value, expansion);
            pending.extend(expander.func[block].insts.drain(done..).rev());
        }
    }
    if changed {
        func.compact();
    }
    changed
}

/// Whether the core computes in this type, rather than only converting it.
pub(super) fn has_arithmetic(ty: Type, features: Features) -> bool {
    match ty.kind() {
        Kind::Half => features.contains(Features::FP16),
        Kind::BFloat => false,
        _ => true,
    }
}

/// The bits of a float format that lie below its exponent.
pub(super) fn fraction_bits(ty: Type) -> u32 {
    match ty.kind() {
        Kind::BFloat => 7,
        Kind::Half => 10,
        Kind::Float => 23,
        Kind::Double => 52,
        _ => 112,
    }
}

/// The least `shift`, and its `factor`, for which `n * factor >> (bits + shift)` is `n / divisor` whenever `n` is at
/// most 2 to the power `range`. The divisor is no power of two, and `bits` is at most 64.
pub(super) fn reciprocal(divisor: i128, bits: u32, range: u32) -> (i128, i128) {
    let divisor = divisor as u128;
    let scale = |shift: u32| u128::MAX >> (128 - bits - shift);
    let is_close = |&shift: &u32| (divisor - 1 - scale(shift) % divisor) << range <= scale(shift);
    let shift = (0..bits).find(is_close).unwrap_or(bits);
    ((scale(shift) / divisor + 1) as i128, shift.into())
}

/// The inverse, modulo 2⁶⁴, of a divisor's odd part. Multiplying by it does a division that leaves no remainder.
pub(super) fn odd_inverse(divisor: i128) -> i128 {
    let odd = (divisor >> divisor.trailing_zeros()) as u64;
    // Each step doubles the number of right bits, of which `odd` has three.
    i128::from((0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess)))))
}

impl Expander<'_> {
    /// A struct of two members.
    pub fn pair(&mut self, ty: Type, members: [Value; 2]) -> Value {
        let empty = self.func.poison(ty);
        let first = self.push(Op::InsertValue(0), ty, &[empty, members[0]]);
        self.push(Op::InsertValue(1), ty, &[first, members[1]])
    }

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
        let low = self.binary_int(Op::And, integer, LOW_BITS);
        let carried = self.binary_int(Op::Add, low, LOW_BITS);
        let sticky = self.binary(Op::Or, integer, carried);
        let rounded = self.binary_int(Op::And, sticky, !LOW_BITS);
        let size = if sign == Sign::Signed { self.unary(Op::Abs, integer) } else { integer };
        let high = self.binary_int(Op::Shr(Sign::Unsigned), size, 53);
        let fits = self.icmp_int(IntPredicate::Eq, high, 0);
        self.select(fits, integer, rounded)
    }
}

/// `IsFpClass`. The classes of floats are ranges of their bits, so each run of wanted classes is one range test.
pub(super) fn classify(x: &mut Expander, inst: &Inst) -> Value {
    let ty = x.ty(inst.args[0]);
    let wanted = if let Op::IsFpClass(wanted) = inst.op { wanted } else { 0 };
    let (sign_bit, least_normal) = (1u128 << (ty.lane_bits() - 1), 1u128 << fraction_bits(ty));
    let infinity = sign_bit - least_normal;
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

impl<'a> Deref for Expander<'a> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl DerefMut for Expander<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}
