//! Elementary functions as plain IR, within 3.5 ulps for every operand.
//!
//! Each reduces its operand to a short interval, evaluates a polynomial there, and undoes the reduction. They use only
//! operations that IEEE 754 defines exactly, so every target, the interpreter and every width of vector give the same bits.
//! None has a branch but `sin`, `cos` and `pow`, which leave a few rare operands to the C library and its rounding.

mod formula;
mod precision;

use std::cell::RefCell;
use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LN_2, LOG2_E};

use self::formula::{Operand, Term};
use self::precision::{DOUBLE, LOG_TAIL, Logarithm, Precision, SINGLE, TWO_THIRDS, WIDENED};
use crate::FloatPredicate::{Oeq, Ogt, Olt, One, Uge, Ult};
use crate::{Builder, Constant, Kind, MathFn, Metadata, MetadataKind, Node, Op, Reduction, Rounding, Type, Value};

/// The weights of the way to the C library and of the way round it.
const RARELY: [u128; 2] = [1, 2000];

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Elementary {
    Exp,
    Exp2,
    Log,
    Log2,
    Sin,
    Cos,
    Tanh,
    Erf,
    Pow,
}

impl Elementary {
    pub fn of(function: MathFn) -> Option<Elementary> {
        Some(match function {
            MathFn::Exp => Elementary::Exp,
            MathFn::Exp2 => Elementary::Exp2,
            MathFn::Log => Elementary::Log,
            MathFn::Log2 => Elementary::Log2,
            MathFn::Sin => Elementary::Sin,
            MathFn::Cos => Elementary::Cos,
            MathFn::Tanh => Elementary::Tanh,
            MathFn::Pow => Elementary::Pow,
            _ => return None,
        })
    }

    /// What its rare operands call, as C names it for a `double`.
    pub fn slow_path(self) -> Option<&'static str> {
        match self {
            Elementary::Sin => Some("sin"),
            Elementary::Cos => Some("cos"),
            Elementary::Pow => Some("pow"),
            _ => None,
        }
    }

    pub fn is_for(ty: Type) -> bool {
        matches!(ty.kind(), Kind::Float | Kind::Double)
    }

    /// Appends the function of `args` to a block that has not ended, and leaves the builder in the block that goes on.
    pub fn expand(self, b: &mut Builder, metadata: &Metadata, args: &[Value]) -> Value {
        let builder = &RefCell::new(Builder::new(b.func, b.block).located(b.location));
        let [x, y] = [args[0], args[args.len() - 1]].map(|value| Term { value, builder });
        let own = if x.ty().lane_bits() == 32 { &SINGLE } else { &DOUBLE };
        let is_huge = || x.abs().test(Uge, own.largest_angle);
        let (result, rare) = match self {
            Elementary::Exp => (own.exp(x, None), None),
            Elementary::Exp2 => (own.exp2(x), None),
            Elementary::Log => (own.of_any_number(x, |exponent, rest| exponent.fma(LN_2, rest)), None),
            Elementary::Log2 => (own.of_any_number(x, |exponent, rest| rest.fma(LOG2_E, exponent)), None),
            Elementary::Sin => (own.sin(x), Some((is_huge(), MathFn::Sin))),
            Elementary::Cos => (own.cos(x), Some((is_huge(), MathFn::Cos))),
            Elementary::Tanh => (own.tanh(x), None),
            Elementary::Erf => (own.erf(x), None),
            Elementary::Pow => {
                let (power, is_special) = own.pow(x, y);
                (power, Some((is_special, MathFn::Pow)))
            }
        };
        let (result, rare) = (result.value, rare.map(|(test, function)| (test.value, function)));
        rare.map_or(result, |(test, function)| leave_to_library(b, metadata, test, (function, args), result))
    }
}

/// `result`, but the library's where the test holds.
fn leave_to_library(
    b: &mut Builder,
    metadata: &Metadata,
    test: Value,
    (function, args): (MathFn, &[Value]),
    result: Value,
) -> Value {
    let ty = b.ty(result);
    // Poison may only give poison, and a branch on it would be undefined.
    let test = b.unary(Op::Freeze, test);
    let any = if ty.is_vector() { b.push(Op::Reduce(Reduction::Or), Type::I1, &[test]) } else { test };
    let (slow, join) = (b.func.add_block(), b.func.add_block());
    let branch = b.branch(any, slow, join);
    let weights = RARELY.map(|weight| crate::Operand::Constant(Type::I32, Constant::Bits(weight)));
    let operands = [crate::Operand::String("branch_weights".into())].into_iter().chain(weights).collect();
    let profile = metadata.add(|_| Node::Tuple { distinct: false, operands });
    b.func[branch].metadata = metadata.attach(&[(MetadataKind::Prof, profile)]);
    b.block = slow;
    let called = b.push(Op::Math(function), ty, args);
    let called = if ty.is_vector() { b.select(test, called, result) } else { called };
    b.jump(join);
    b.block = join;
    b.phi(ty, &[result, called])
}

impl Precision {
    /// Adding this rounds a number to a whole one, which the sum then has in its low bits, plus `offset`.
    fn shifter(&self, offset: i64) -> f64 {
        ((3 << (self.fraction_bits - 1)) + offset) as f64
    }

    /// Beyond this, a power of two is infinite or rounds to zero.
    fn largest_exponent(&self) -> f64 {
        (self.bias + self.fraction_bits + 3) as f64
    }

    /// `x` times 2 to the `n`, where `shifted` has `n` and twice the bias. Two factors reach subnormals and infinity.
    fn scale<'a, 'f>(&self, x: Term<'a, 'f>, shifted: Term<'a, 'f>) -> Term<'a, 'f> {
        let bits = shifted.bits();
        let half = (bits >> 1) << self.fraction_bits;
        x * half.float() * ((bits << self.fraction_bits) - half).float()
    }

    /// Finds `x = n ln 2 + r`. Returns `n` plus a shifter with this offset, and `r`.
    fn by_ln_2<'a, 'f>(&self, x: Term<'a, 'f>, offset: i64) -> (Term<'a, 'f>, Term<'a, 'f>) {
        let shifted = x.fma(LOG2_E, self.shifter(offset));
        let n = shifted - self.shifter(offset);
        (shifted, self.ln_2.iter().fold(x, |rest, part| n.fma(-part, rest)))
    }

    /// `tail` is a small addition to `x`.
    fn exp<'a, 'f>(&self, x: Term<'a, 'f>, tail: Option<Term<'a, 'f>>) -> Term<'a, 'f> {
        let end = self.largest_exponent() * LN_2;
        let (shifted, r) = self.by_ln_2(x.at_most(end).at_least(-end), 2 * self.bias);
        let r = tail.map_or(r, |tail| r + tail.unless(x.abs().test(Ogt, end), 0.0));
        self.scale(r.polynomial(self.exp).fma(r, 1.0).fma(r, 1.0), shifted)
    }

    fn exp2<'a, 'f>(&self, x: Term<'a, 'f>) -> Term<'a, 'f> {
        let (x, shifter) =
            (x.at_most(self.largest_exponent()).at_least(-self.largest_exponent()), self.shifter(2 * self.bias));
        let shifted = x + shifter;
        let r = x - (shifted - shifter);
        self.scale(r.polynomial(self.exp2).fma(r, 1.0), shifted)
    }

    /// `exp(x) - 1`, where `exp(x)` is a normal number.
    fn exp_less_one<'a, 'f>(&self, x: Term<'a, 'f>) -> Term<'a, 'f> {
        let (shifted, r) = self.by_ln_2(x, self.bias);
        let power = (shifted.bits() << self.fraction_bits).float();
        r.polynomial(self.exp_less_one).fma(r * r, r).fma(power, power - 1.0)
    }

    fn tanh<'a, 'f>(&self, x: Term<'a, 'f>) -> Term<'a, 'f> {
        let size = x.abs().at_most(self.tanh_end);
        let grown = self.exp_less_one(size + size);
        (grown / (grown + 2.0)).binary(Op::CopySign, x)
    }

    /// `1 - erf(x)` is the exponential of a smooth function, so one polynomial serves the whole range.
    fn erf<'a, 'f>(&self, x: Term<'a, 'f>) -> Term<'a, 'f> {
        let size = x.abs().at_most(self.erf_end);
        self.exp_less_one(-size.polynomial(self.erf).fma(size, size)).binary(Op::CopySign, x)
    }

    /// For a positive normal number: `n` and `r` in `2^n (1 + r)`, with `1 + r` from `√½` to `√2`.
    fn split<'a, 'f>(&self, x: Term<'a, 'f>) -> (Term<'a, 'f>, Term<'a, 'f>) {
        let unit = 1i64 << self.fraction_bits;
        let root = (self.bias - 2) * unit + (2.0 * FRAC_1_SQRT_2 * unit as f64) as i64;
        let moved = x.bits() + (self.bias * unit - root);
        // Below the bits of 2 to the number of fraction bits, an integer is its own conversion.
        let exponent = ((moved >> self.fraction_bits) | ((self.bias + self.fraction_bits) * unit)).float();
        (exponent - (unit + self.bias) as f64, ((moved & (unit - 1)) + root).float() - 1.0)
    }

    fn log_of_one_plus<'a, 'f>(&self, r: Term<'a, 'f>) -> Term<'a, 'f> {
        match self.log {
            Logarithm::Direct(series) => r.polynomial(series).fma(r * r, r),
            // As `2 s = r - r s`, the error of the quotient only reaches a small term.
            Logarithm::ByQuotient(series) => {
                let s = r / (r + 2.0);
                let square = s * s;
                square.polynomial(series).fma(square, -r).fma(s, r)
            }
        }
    }

    fn least_normal(&self) -> f64 {
        f64::from_bits(((1024 - self.bias) as u64) << 52)
    }

    /// A logarithm, which `join` makes of the exponent and of the natural logarithm of the rest.
    fn of_any_number<'a, 'f>(
        &self,
        x: Term<'a, 'f>,
        join: impl Fn(Term<'a, 'f>, Term<'a, 'f>) -> Term<'a, 'f>,
    ) -> Term<'a, 'f> {
        let is_subnormal = x.test(Olt, self.least_normal());
        let (exponent, r) = self.split(x.unless(is_subnormal, x * (1u64 << self.fraction_bits) as f64));
        let lift = 0.0.beside(x).unless(is_subnormal, self.fraction_bits as f64);
        let log = join(exponent - lift, self.log_of_one_plus(r)).unless(x.test(Oeq, f64::INFINITY), x);
        log.unless(x.test(Oeq, 0.0), f64::NEG_INFINITY).unless(x.test(Ult, 0.0), f64::NAN)
    }

    /// The sine of `size - turns * π`, by Cody and Waite's reduction, with its sign flipped by the top bit of `flip`.
    fn sine_of_rest<'a, 'f>(&self, size: Term<'a, 'f>, turns: Term<'a, 'f>, flip: Term<'a, 'f>) -> Term<'a, 'f> {
        let r = self.pi.iter().fold(size, |rest, part| turns.fma(-part, rest));
        let square = r * r;
        ((square.polynomial(self.sin) * square).fma(r, r).bits() ^ flip).float()
    }

    fn sin<'a, 'f>(&self, x: Term<'a, 'f>) -> Term<'a, 'f> {
        let (size, top) = (x.abs(), i64::from(x.ty().lane_bits() - 1));
        let shifted = size.fma(FRAC_1_PI, self.shifter(0));
        self.sine_of_rest(size, shifted - self.shifter(0), (shifted.bits() << top) ^ size.bits() ^ x.bits())
    }

    fn cos<'a, 'f>(&self, x: Term<'a, 'f>) -> Term<'a, 'f> {
        let (size, top) = (x.abs(), i64::from(x.ty().lane_bits() - 1));
        let shifted = size.fma(FRAC_1_PI, 0.5) + self.shifter(0);
        self.sine_of_rest(size, shifted - self.shifter(0) - 0.5, shifted.bits() << top)
    }

    /// The power, and whether an operand is one of those for which it is wrong: not finite, or a subnormal `double`.
    fn pow<'a, 'f>(&self, x: Term<'a, 'f>, y: Term<'a, 'f>) -> (Term<'a, 'f>, Term<'a, 'f>) {
        let (size, is_zero) = (x.abs(), x.test(Oeq, 0.0));
        let mut is_special = size.test(Uge, f64::INFINITY) | y.abs().test(Uge, f64::INFINITY);
        let power = if self.bias == SINGLE.bias {
            let [size, y] = [size, y].map(|term| term.cast(Op::FpExt, Type::F64));
            let (exponent, r) = WIDENED.split(size);
            WIDENED.exp2(WIDENED.log_of_one_plus(r).fma(LOG2_E, exponent) * y).cast(Op::FpTrunc, Type::F32)
        } else {
            is_special = is_special | (size.test(Olt, self.least_normal()) ^ is_zero);
            let [high, low] = self.long_log(size);
            let product = y * high;
            self.exp(product, Some(y.fma(low, y.fma(high, -product))))
        };
        let of_zero = 1.0.beside(x).unless(y.test(Ogt, 0.0), 0.0).unless(y.test(Olt, 0.0), f64::INFINITY);
        let has_fraction = |number: Term<'a, 'f>| number.unary(Op::Round(Rounding::Trunc)).test(One, number);
        let (power, is_root) = (power.unless(is_zero, of_zero), has_fraction(y));
        let signed = power.unless(has_fraction(y * 0.5), power.binary(Op::CopySign, x));
        (signed.unless(is_root, power.unless(x.test(Olt, 0.0), f64::NAN)), is_special)
    }

    /// The logarithm of a positive normal `double` to about 64 bits, as a sum of two. Each rounding error of its large terms
    /// is recovered exactly: that of a product by a fused multiply, and that of a sum by Dekker's two-sum.
    fn long_log<'a, 'f>(&self, x: Term<'a, 'f>) -> [Term<'a, 'f>; 2] {
        let two_sum = |large: Term<'a, 'f>, small: Term<'a, 'f>| {
            let sum = large + small;
            (sum, large - sum + small)
        };
        let (exponent, r) = self.split(x);
        let (divisor, divisor_error) = two_sum(2.0.beside(r), r);
        let reciprocal = 1.0.beside(r) / divisor;
        let s = r * reciprocal;
        let s_error = (-s).fma(divisor_error, (-s).fma(divisor, r)) * reciprocal;
        let square = s * s;
        let cube = square * s;
        let cube_error = s.fma(s, -square).fma(s, square.fma(s, -cube));
        let cubic = cube * TWO_THIRDS[0];
        let cubic_error = cube_error.fma(TWO_THIRDS[0], cube.fma(TWO_THIRDS[1], cube.fma(TWO_THIRDS[0], -cubic)));
        // The series grows by `2 / (1 - s²)` for each unit of `s`.
        let slope = square.fma(2.0, 2.0).fma(square, 2.0);
        let rest = square.polynomial(LOG_TAIL).fma(square * cube, s_error.fma(slope, cubic_error));
        let (series, series_error) = two_sum(s + s, cubic);
        let whole = exponent * self.ln_2[0];
        let whole_error = exponent.fma(self.ln_2[1], exponent.fma(self.ln_2[0], -whole));
        let (sum, sum_error) = two_sum(whole, series);
        two_sum(sum, whole_error + sum_error + series_error + rest).into()
    }
}
