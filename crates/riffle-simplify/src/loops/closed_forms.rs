//! What a value of a loop is in the last iteration, without running the loop.
//!
//! Sums and products of counters are polynomials in the iteration's number `k`. They are kept as chains of recurrences
//! (Bachmann, Wang and Zima), which are their coefficients of the binomials `C(k, 0)`, `C(k, 1)`... Summing over the
//! iterations then only moves each coefficient up one place, and all is exact modulo any power of two.
//!
//! ```text
//! for (i = 0; i < n; i++) s += i;    =>    i = {0, 1}, s = {0, 0, 1}    =>    s = C(n, 2)
//! ```

use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::analysis::affine::Affine;
use riffle_ir::analysis::induction::{Cycle, Progression};
use riffle_ir::{Builder, Flags, Function, Inst, Op, Type, Value};

/// That of a sum of fourth powers.
const MAX_DEGREE: usize = 5;
/// How many instructions one value may be made from.
const MAX_STEPS: u32 = 48;

/// How to work out a value of the last iteration.
pub(super) enum LastValue {
    Invariant,
    Linear(Progression),
    Polynomial(Form),
    /// The start and the invariant of a recurrence such as `x |= mask`, which a second iteration does not change.
    Settled([Value; 2]),
    /// Its own operation, on the last values of its operands.
    Recomputed(Vec<LastValue>),
}

pub(super) enum Form {
    /// A value from outside the loop, and how it is extended.
    Invariant(Value, Sign),
    Negated(Box<Form>),
    /// `Add`, `Sub`, `Mul`, or `Shl` by a constant.
    Binary(Op, Box<[Form; 2]>),
    /// A start, to which each iteration adds its step.
    Recurrence(Box<[Form; 2]>),
}

impl LastValue {
    pub(super) fn of(func: &Function, cycle: Cycle, affine: &mut Affine, value: Value) -> Option<LastValue> {
        LastValue::within(func, cycle, affine, value, &mut { MAX_STEPS })
    }

    fn within(func: &Function, cycle: Cycle, affine: &mut Affine, value: Value, steps: &mut u32) -> Option<LastValue> {
        *steps = steps.checked_sub(1)?;
        if cycle.is_invariant(func, value) {
            return Some(LastValue::Invariant);
        }
        if let Some(operands) = settling_operands(func, cycle, value) {
            return Some(LastValue::Settled(operands));
        }
        if func.ty(value) == Type::PTR || is_word(func.ty(value)) {
            let sum = affine.of(func, value);
            if let Some(progression) = cycle.progression(func, affine, &sum) {
                return Some(LastValue::Linear(progression));
            }
        }
        if let Some(form) = Form::of(func, cycle, value) {
            return Some(LastValue::Polynomial(form));
        }
        if func[value].op == Op::Phi || !func[value].op.is_pure() || !func.is_speculatable(value) {
            return None;
        }
        let operands = func[value].args.iter().map(|&arg| LastValue::within(func, cycle, affine, arg, steps));
        operands.collect::<Option<_>>().map(LastValue::Recomputed)
    }

    /// `repeats`, an `i64`, is the number of the last iteration.
    pub(super) fn build(&self, b: &mut Builder, value: Value, repeats: Value) -> Value {
        let Inst { op, ty, flags, .. } = b.func[value];
        match self {
            LastValue::Invariant => value,
            LastValue::Linear(Progression { start, step }) => {
                let (start, step) = (start.build(b, ty), step.build(b, Type::I64));
                let distance = b.binary(Op::Mul, repeats, step);
                let distance = b.resize(distance, ty.bits(), Unsigned);
                b.binary(if ty.is_ptr() { Op::PtrAdd(1) } else { Op::Add }, start, distance)
            }
            LastValue::Polynomial(form) => {
                let coefficients = form.coefficients(b, ty);
                evaluate(b, &coefficients, repeats)
            }
            LastValue::Settled([start, invariant]) => b.binary(op, *start, *invariant),
            LastValue::Recomputed(operands) => {
                let args = b.func[value].args.clone();
                let args: Vec<Value> =
                    operands.iter().zip(args).map(|(last, arg)| last.build(b, arg, repeats)).collect();
                b.push_flagged(op, ty, &args, flags)
            }
        }
    }
}

fn is_word(ty: Type) -> bool {
    ty.is_int() && !ty.is_vector() && ty.bits() <= 64
}

fn settling_operands(func: &Function, cycle: Cycle, value: Value) -> Option<[Value; 2]> {
    let (Op::And | Op::Or | Op::Min(_) | Op::Max(_), &[a, b]) = (func[value].op, &func[value].args[..]) else {
        return None;
    };
    let (phi, invariant) = if cycle.is_invariant(func, b) { (a, b) } else { (b, a) };
    let (start, next) = cycle.phi_inputs(func, phi)?;
    (next == value && cycle.is_invariant(func, invariant)).then_some([start, invariant])
}

/// Reads values as polynomials modulo 2 to the `bits`.
struct Reader<'a> {
    func: &'a Function,
    cycle: Cycle<'a>,
    bits: u32,
    steps: u32,
}

impl Reader<'_> {
    /// Whether an operation is exact, if it has fewer bits than are read and is extended with `sign`.
    fn is_exact(&self, value: Value, sign: Sign) -> bool {
        let inst = &self.func[value];
        inst.ty.bits() >= self.bits || inst.flags.contains(Flags::no_wrap(sign))
    }

    fn read(&mut self, value: Value, sign: Sign) -> Option<Form> {
        self.steps = self.steps.checked_sub(1)?;
        let (func, inst) = (self.func, &self.func[value]);
        if !is_word(inst.ty) {
            return None;
        }
        if self.cycle.is_invariant(func, value) {
            return Some(Form::Invariant(value, sign));
        }
        match inst.op {
            Op::Ext(_) if inst.flags.contains(Flags::NNEG) => self.read(inst.args[0], Signed),
            Op::Ext(own) if own == Unsigned || own == sign || inst.ty.bits() >= self.bits => {
                self.read(inst.args[0], own)
            }
            Op::Phi => {
                let (start, next) = self.cycle.phi_inputs(func, value)?;
                Some(Form::Recurrence(Box::new([Form::Invariant(start, sign), self.step(value, next, sign)?])))
            }
            Op::Or if inst.flags.contains(Flags::DISJOINT) => self.binary(Op::Add, inst, sign),
            _ if !self.is_exact(value, sign) => None,
            Op::Trunc => self.read(inst.args[0], sign),
            Op::Add | Op::Sub | Op::Mul => self.binary(inst.op, inst, sign),
            Op::Shl if func.constant(inst.args[1]).is_some() => self.binary(Op::Shl, inst, sign),
            _ => None,
        }
    }

    fn binary(&mut self, op: Op, inst: &Inst, sign: Sign) -> Option<Form> {
        if op == Op::Shl && self.func.bits(inst.args[1])? >= self.bits.min(inst.ty.bits() - 1).into() {
            return None;
        }
        Some(Form::Binary(op, Box::new([self.read(inst.args[0], sign)?, self.read(inst.args[1], sign)?])))
    }

    /// `sum - phi`, where `sum` is a chain of additions and subtractions from the phi on.
    fn step(&mut self, phi: Value, sum: Value, sign: Sign) -> Option<Form> {
        self.steps = self.steps.checked_sub(1)?;
        let (op @ (Op::Add | Op::Sub), &[a, b]) = (self.func[sum].op, &self.func[sum].args[..]) else { return None };
        if !self.is_exact(sum, sign) || self.cycle.is_invariant(self.func, sum) {
            return None;
        }
        let mut with = |chain: Value, term: Value| {
            if chain != phi {
                return Some(Form::Binary(op, Box::new([self.step(phi, chain, sign)?, self.read(term, sign)?])));
            }
            let term = self.read(term, sign)?;
            Some(if op == Op::Add { term } else { Form::Negated(Box::new(term)) })
        };
        with(a, b).or_else(|| if op == Op::Add { with(b, a) } else { None })
    }
}

impl Form {
    pub(super) fn of(func: &Function, cycle: Cycle, value: Value) -> Option<Form> {
        let form = Reader { func, cycle, bits: func.ty(value).lane_bits(), steps: MAX_STEPS }.read(value, Unsigned)?;
        (form.degree() <= MAX_DEGREE).then_some(form)
    }

    pub(super) fn degree(&self) -> usize {
        match self {
            Form::Invariant(..) => 0,
            Form::Negated(form) => form.degree(),
            Form::Binary(Op::Mul, pair) => pair[0].degree() + pair[1].degree(),
            Form::Binary(_, pair) => pair[0].degree().max(pair[1].degree()),
            Form::Recurrence(pair) => pair[1].degree() + 1,
        }
    }

    fn coefficients(&self, b: &mut Builder, ty: Type) -> Vec<Value> {
        let zero = b.int(ty, 0);
        match self {
            Form::Invariant(value, sign) => vec![b.resize(*value, ty.bits(), *sign)],
            Form::Negated(form) => {
                form.coefficients(b, ty).into_iter().map(|own| b.binary(Op::Sub, zero, own)).collect()
            }
            Form::Recurrence(pair) => [pair[0].coefficients(b, ty), pair[1].coefficients(b, ty)].concat(),
            Form::Binary(op, pair) => {
                let [left, right] = [&pair[0], &pair[1]].map(|form| form.coefficients(b, ty));
                let at = |all: &[Value], place: usize| all.get(place).copied().unwrap_or(zero);
                match op {
                    Op::Mul => product(b, &left, &right),
                    Op::Shl => left.iter().map(|&own| b.binary(Op::Shl, own, right[0])).collect(),
                    _ => (0..=self.degree()).map(|place| b.binary(*op, at(&left, place), at(&right, place))).collect(),
                }
            }
        }
    }
}

/// `C(k, i) * C(k, j)` is the sum over `m` of `C(m, i) * C(i, m - j) * C(k, m)`.
fn product(b: &mut Builder, left: &[Value], right: &[Value]) -> Vec<Value> {
    let choose = |n: usize, k: usize| (0..k).fold(1, |ways, taken| ways * (n - taken) / (taken + 1)) as i128;
    let mut sums = vec![b.int(b.ty(left[0]), 0); left.len() + right.len() - 1];
    for (i, &x) in left.iter().enumerate() {
        for (j, &y) in right.iter().enumerate() {
            let both = b.binary(Op::Mul, x, y);
            for (m, sum) in sums.iter_mut().enumerate().take(i + j + 1).skip(i.max(j)) {
                let term = b.binary_int(Op::Mul, both, choose(m, i) * choose(i, m - j));
                *sum = b.binary(Op::Add, *sum, term);
            }
        }
    }
    sums
}

/// `C(k, j)` is a falling product over `j!`. The factorial's twos are shifted out of a product that has room for them,
/// and its odd part has an inverse.
fn evaluate(b: &mut Builder, coefficients: &[Value], k: Value) -> Value {
    let (bits, factorial) = (b.ty(coefficients[0]).bits(), |n: usize| (1..=n as u64).product::<u64>());
    let wide = if bits + factorial(coefficients.len() - 1).trailing_zeros() <= 64 { 64 } else { 128 };
    let k = b.resize(k, wide, Unsigned);
    let (mut total, mut falling) = (coefficients[0], b.int(Type::int(wide), 1));
    for (j, &coefficient) in coefficients.iter().enumerate().skip(1) {
        let factor = b.binary_int(Op::Sub, k, j as i128 - 1);
        falling = b.binary(Op::Mul, falling, factor);
        let twos = factorial(j).trailing_zeros();
        let halved = b.binary_int(Op::Shr(Unsigned), falling, twos.into());
        let halved = b.resize(halved, bits, Unsigned);
        let scale = b.binary_int(Op::Mul, coefficient, inverse(factorial(j) >> twos).into());
        let term = b.binary(Op::Mul, halved, scale);
        total = b.binary(Op::Add, total, term);
    }
    total
}

/// Modulo 2⁶⁴, by Newton's method: an odd number is its own inverse in three bits, and each step doubles those.
fn inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess))))
}
