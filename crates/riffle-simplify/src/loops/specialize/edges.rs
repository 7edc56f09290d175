//! The tests on a loop's counter that change their outcome once, and the iterations in which they do.
//!
//! A comparison with an invariant is one, and so is a minimum, a maximum or a saturating difference. The main part of
//! a split loop lies after those that guard its start, such as `i > 0` or `max(i - r, 0)`, and before all others.

use riffle_ir::IntPredicate::{Eq, Ge, Gt, Le, Lt, Ne};
use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::analysis::affine::{Affine, Linear, Term};
use riffle_ir::analysis::induction::{Cycle, ExitTest};
use riffle_ir::{Builder, Context, Flags, Function, Inst, Op, Type, Value};

use crate::edit::branch_of;

/// A part of a loop that has at most this many iterations is not worth vectors.
pub(super) const FEW: i64 = 16;

/// What an instruction comes to on one side of its edge.
#[derive(Clone, Copy)]
pub(super) enum Outcome {
    Constant(i128),
    Operand(usize),
    /// Another operation on the same operands.
    Op(Op),
}

/// Where the main part lies.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Before,
    After,
    /// After the one iteration in which the counter equals the bound.
    Past,
    /// From where the counter has come up to zero until it reaches the bound: `(unsigned)(i - r) < n`.
    Within,
}

pub(super) struct Edge {
    pub value: Value,
    /// It passes up to the edge.
    test: ExitTest,
    pub side: Side,
    before: Outcome,
    after: Outcome,
    /// Whether the outcome after the edge holds to the loop's end.
    is_final: bool,
    /// Whether few iterations lie before the main part because of it, and whether few lie after.
    pub is_near_start: bool,
    pub is_near_end: bool,
    /// Whether its bound is made from the loop's, as `n - r` is.
    follows_end: bool,
    /// Whether it tests what another edge gives, and so is known only in the main part.
    is_clamped: bool,
    /// Whether it is a bounds check, which no iteration should fail.
    pub is_check: bool,
}

/// A sum's low bits, whichever way its terms are extended.
pub(super) fn unextended(sum: &Linear) -> Linear {
    let mut plain = Linear::constant(sum.constant);
    sum.terms.iter().for_each(|&(term, factor)| plain.add_term(Term { extension: None, ..term }, factor));
    plain
}

pub(super) fn is_bounds_check(func: &Function, cycle: Cycle, test: Value) -> bool {
    let mut exits = cycle.loops.exits(func, cycle.id);
    exits.any(|(from, _)| from != cycle.latch && branch_of(func, from).is_some_and(|(condition, _)| condition == test))
}

/// About how often a test passes, if its step is 1 either way.
fn distance(func: &Function, affine: &mut Affine, test: &ExitTest) -> Linear {
    let ahead = affine.of(func, test.bound).plus(&test.first, -1);
    unextended(&Linear::default().plus(&ahead, test.step.signum()))
}

impl Edge {
    /// `end` is the test of the loop's latch, and `earlier` are the edges that come before `value`.
    pub fn of(
        func: &Function,
        cx: &Context,
        affine: &mut Affine,
        (cycle, end): (Cycle, &ExitTest),
        earlier: &[Edge],
        value: Value,
    ) -> Option<Edge> {
        let (op, &[left, right]) = (func[value].op, &func[value].args[..]) else { return None };
        let (moving, ty) = (usize::from(cycle.is_invariant(func, left)), func.ty(left));
        let (mut counter, bound) = if moving == 0 { (left, right) } else { (right, left) };
        if !cycle.is_invariant(func, bound) || ty.is_vector() || !matches!(ty.lane_bits(), 32 | 64) {
            return None;
        }
        // In the main part, what has been clamped on one side is a counter again.
        let clamp = earlier.iter().find(|edge| edge.value == counter);
        let (first, step) = match clamp.map(|clamp| (&clamp.test, clamp.in_main())) {
            Some((test, Outcome::Operand(index))) if func[counter].args[index] != test.bound => {
                counter = test.counter;
                (test.first.clone(), test.step)
            }
            Some((test, Outcome::Op(_))) => (test.first.clone().plus(&affine.of(func, test.bound), -1), test.step),
            _ => {
                let sum = affine.of(func, counter);
                let progression = cycle.progression(func, affine, &sum)?;
                (progression.start, ty.signed(progression.step.as_constant()? as u128) as i64)
            }
        };
        let below = |sign| if step > 0 { Lt(sign) } else { Gt(sign) };
        let [own, other] = [moving, 1 - moving].map(Outcome::Operand);
        // The outcomes for a counter that is below its bound and above it.
        let (stays_while, low, high) = match op {
            Op::ICmp(predicate) => match if moving == 0 { predicate } else { predicate.swapped() } {
                predicate @ (Eq | Ne) => {
                    let usual = Outcome::Constant((predicate == Ne).into());
                    (Ne, usual, usual)
                }
                predicate => {
                    let is_below = matches!(predicate, Lt(_) | Le(_));
                    let [low, high] = [is_below, !is_below].map(|holds| Outcome::Constant(holds.into()));
                    (if is_below == (step > 0) { predicate } else { predicate.inverse() }, low, high)
                }
            },
            Op::Min(sign) => (below(sign), own, other),
            Op::Max(sign) => (below(sign), other, own),
            Op::SubSat(Unsigned) if moving == 0 => (below(Unsigned), Outcome::Constant(0), Outcome::Op(Op::Sub)),
            _ => return None,
        };
        let (before, after) = if step > 0 { (low, high) } else { (high, low) };
        let test = ExitTest { counter, first, step, stays_while, bound };
        let (own_distance, end_distance) = (distance(func, affine, &test), distance(func, affine, end));
        let is_few = |iterations: Option<i64>| iterations.is_some_and(|count| count.unsigned_abs() <= FEW as u64);
        let is_near_start = is_few(own_distance.as_constant());
        let is_near_end =
            step.unsigned_abs() == end.step.unsigned_abs() && is_few(end_distance.distance_from(&own_distance));
        let follows_end = end_distance.terms.iter().any(|term| own_distance.terms.contains(term));
        let never_wraps = |sign| cycle.never_wraps(func, cx, counter, sign);
        let is_final = stays_while.sign().is_some_and(never_wraps);
        let mut edge = Edge {
            value,
            test,
            side: Side::Before,
            before,
            after,
            is_final,
            is_near_start,
            is_near_end,
            follows_end,
            is_clamped: false,
            is_check: false,
        };
        edge.is_clamped = clamp.is_some();
        edge.is_check = is_bounds_check(func, cycle, value);
        edge.is_near_end |= edge.is_check;
        // A bound of zero, like the constant side of a clamp, is met at the rim.
        let guards_start = match before {
            _ if edge.is_check => false,
            Outcome::Constant(_) if matches!(op, Op::ICmp(_)) => {
                is_near_start || step > 0 && func.bits(bound) == Some(0)
            }
            Outcome::Operand(index) => index != moving,
            _ => step > 0,
        };
        match stays_while {
            _ if step == 0 => return None,
            Ne if step.unsigned_abs() != 1 => return None,
            Ne if is_near_end && !is_near_start => {}
            Ne if own_distance.as_constant().is_some_and(|at| (0..=FEW).contains(&at)) => {
                edge.side = Side::Past;
                if ty.lane_bits() < 64 && !never_wraps(Signed) && !never_wraps(Unsigned) {
                    return None;
                }
            }
            Ne => return None,
            _ if is_final => edge.side = if guards_start { Side::After } else { Side::Before },
            Lt(Unsigned) | Le(Unsigned) if step == 1 && !edge.starts_in_range() => {
                edge.side = Side::Within;
                edge.is_near_start = is_few(edge.test.first.as_constant());
            }
            _ if guards_start || !is_near_end && !edge.starts_in_range() => return None,
            _ => {}
        }
        Some(edge)
    }

    /// Of the comparisons that could lie anywhere, as in `i >= r && i < n - r`, picks those that guard the start.
    pub fn pair_up(edges: &mut [Edge]) {
        let is_open =
            |edge: &Edge| edge.side == Side::Before && !edge.is_near_end && matches!(edge.after, Outcome::Constant(_));
        if edges.iter().filter(|edge| edge.bounds_end() && !edge.is_check).count() > 1 {
            let has_end = edges.iter().any(|edge| edge.follows_end);
            for edge in edges.iter_mut().filter(|edge| is_open(edge) && edge.is_final && !edge.follows_end) {
                if has_end || matches!(edge.after, Outcome::Constant(1)) {
                    edge.side = Side::After;
                }
            }
        }
    }

    /// Whether it keeps an index within an array. Few iterations need that, however far they lie from the loop's ends.
    pub fn is_rim(&self) -> bool {
        self.side == Side::Within || self.follows_end || !matches!(self.after, Outcome::Constant(_))
    }

    fn starts_in_range(&self) -> bool {
        self.test.first.as_constant().is_some_and(|first| first >= 0)
    }

    pub fn bounds_start(&self) -> bool {
        self.side != Side::Before
    }

    pub fn bounds_end(&self) -> bool {
        matches!(self.side, Side::Before | Side::Within)
    }

    pub fn in_main(&self) -> Outcome {
        if self.side == Side::After { self.after } else { self.before }
    }

    /// The outcome in all iterations on the other side of the edge, if they have one.
    pub fn beyond_main(&self) -> Option<Outcome> {
        match self.side {
            _ if self.is_clamped => None,
            Side::After => Some(self.before),
            Side::Before if self.is_final => Some(self.after),
            _ => None,
        }
    }

    /// The iteration at which the main part can start, and that before which it must end, as `i64`s.
    pub fn build(&self, b: &mut Builder, affine: &mut Affine) -> (Option<Value>, Option<Value>) {
        let passes = |b: &mut Builder, affine: &mut Affine, test: &ExitTest| {
            let ty = Type::int(b.ty(test.counter).lane_bits());
            let passes = test.build_passes(b, affine);
            let mut passes = folded_resize(b, passes);
            // A test that passes for every value of its type has been counted as one that never does.
            if matches!(test.stays_while, Le(_) | Ge(_)) && b.func.bits(passes).is_none_or(|passes| passes == 0) {
                let [first, bound] = [&test.first, &affine.of(b.func, test.bound)].map(|sum| sum.build(b, ty));
                let (starts, is_zero) = (b.icmp(test.stays_while, first, bound), b.icmp_int(Eq, passes, 0));
                let (never_fails, all) = (b.binary(Op::And, starts, is_zero), b.int(Type::I64, -1));
                passes = b.select(never_fails, all, passes);
            }
            // The source may never make the test, and then its operands may be poison.
            if b.func.bits(passes).is_some() { passes } else { b.unary(Op::Freeze, passes) }
        };
        match self.side {
            Side::Before => (None, Some(passes(b, affine, &self.test))),
            Side::After => (Some(passes(b, affine, &self.test)), None),
            Side::Past => {
                let at = passes(b, affine, &self.test);
                let next = b.func.bits(at).map(|at| b.int(Type::I64, at as i128 + 1));
                (Some(next.unwrap_or_else(|| b.binary_int(Op::Add, at, 1))), None)
            }
            Side::Within => {
                let ty = Type::int(b.ty(self.test.counter).lane_bits());
                let first = self.test.first.build(b, ty);
                let (zero, first) = (b.int(ty, 0), b.unary(Op::Freeze, first));
                let inside = b.binary(Op::Max(Signed), first, zero);
                let skipped = b.binary(Op::Sub, inside, first);
                let skipped = b.resize(skipped, 64, Unsigned);
                let test =
                    ExitTest { first: Linear::term(Term { value: inside, extension: None }), ..self.test.clone() };
                let passes = passes(b, affine, &test);
                (Some(skipped), Some(b.binary(Op::AddSat(Unsigned), skipped, passes)))
            }
        }
    }
}

/// Zero-extends to 64 bits, and leaves a constant one.
pub(super) fn folded_resize(b: &mut Builder, value: Value) -> Value {
    match b.func.bits(value) {
        Some(bits) => b.int(Type::I64, bits as i128),
        None => b.resize(value, 64, Unsigned),
    }
}

impl Outcome {
    pub fn settle(self, func: &mut Function, value: Value) {
        let known = match self {
            Outcome::Constant(number) => func.int(func.ty(value), number),
            Outcome::Operand(index) => func[value].args[index],
            Outcome::Op(op) => return func[value] = Inst { op, flags: Flags::NUW, ..func[value].clone() },
        };
        func.replace(value, known);
    }
}
