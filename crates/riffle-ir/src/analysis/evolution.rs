//! Predicated scalar evolution: each value of a nest as a start and one step for each loop, under assumptions.
//!
//! ```text
//! for (y...) for (x...) to[y * pitch + x]    start `to`, step `4 * pitch` in y and 4 in x,
//!                                            if the 32-bit index does not wrap
//! ```
//!
//! `induction` finds the counters of one loop. This multiplies them out with invariants, follows their starts through
//! the loops around, and says which values an expression takes in all. What it has had to assume is for
//! [`crate::versions`] to test.

use smallvec::SmallVec;

use super::affine::{Affine, Linear, Term};
use super::induction::{Cycle, ExitTest};
use super::polynomial::{Derivation, Factor, Polynomial};
use super::ranges::range_of;
use super::{LoopId, Loops};
use crate::{Context, Flags, Function, IntPredicate, Op, Sign, Type, Value};

/// How many terms one question may take apart, and how many products its answer may have.
const MAX_STEPS: u32 = 48;
const MAX_PRODUCTS: usize = 16;
/// A loop that only its count can end repeats less often than this, which would take weeks.
const MOST_PASSES: u64 = 1 << 52;
/// A counter with a larger step is not followed to its end.
const MAX_COUNTER_STEP: u64 = 1 << 10;
/// An index that does not move regularly is followed if it has at most this many values, as a table's has.
const MAX_INDEX_VALUES: i128 = 1 << 16;

/// `start + Σ step × iteration`, where the iterations of each loop count from 0.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Evolution {
    pub start: Polynomial,
    /// Inner loops first, and with no step of zero.
    pub steps: Vec<(LoopId, Polynomial)>,
}

/// An index that the source lets wrap, and that an evolution takes to stay within what so many bits hold.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct NoWrap<T> {
    /// Its start is within them.
    pub index: T,
    pub bits: u32,
    pub sign: Sign,
}

/// The values `start + Σ step × k`, for each `k` from 0 to its sweep's count.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Span {
    pub start: Polynomial,
    pub sweeps: Vec<Sweep>,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Sweep {
    pub step: Polynomial,
    pub count: Count,
}

/// An unsigned number, and the most that it can be whenever its loop runs.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Count {
    pub value: Polynomial,
    pub most: u64,
}

impl From<u64> for Count {
    fn from(count: u64) -> Count {
        Count { value: (count as i64).into(), most: count }
    }
}

impl From<Polynomial> for Evolution {
    fn from(start: Polynomial) -> Evolution {
        Evolution { start, steps: Vec::new() }
    }
}

impl From<Polynomial> for Span {
    fn from(start: Polynomial) -> Span {
        Span { start, sweeps: Vec::new() }
    }
}

impl Span {
    /// Adds `factor` times any value of `other`.
    pub fn plus(mut self, other: &Span, factor: i64) -> Span {
        self.start = self.start.plus(&other.start, factor);
        let scaled = |sweep: &Sweep| Sweep { step: sweep.step.times(factor), count: sweep.count.clone() };
        self.sweeps.extend(other.sweeps.iter().map(scaled));
        self
    }
}

impl Evolution {
    pub fn step(&self, id: LoopId) -> Polynomial {
        self.steps.iter().find(|(own, _)| *own == id).map(|(_, step)| step.clone()).unwrap_or_default()
    }

    /// Its one value, if no loop changes it.
    pub fn invariant(self) -> Option<Polynomial> {
        self.steps.is_empty().then_some(self.start)
    }

    /// `self + other * factor`.
    pub fn plus(mut self, other: &Evolution, factor: i64) -> Evolution {
        self.start = self.start.plus(&other.start, factor);
        other.steps.iter().for_each(|(id, step)| self.add_step(*id, step, factor));
        self
    }

    fn add_step(&mut self, id: LoopId, step: &Polynomial, factor: i64) {
        match self.steps.binary_search_by_key(&id, |&(own, _)| own) {
            Ok(index) => self.steps[index].1 = std::mem::take(&mut self.steps[index].1).plus(step, factor),
            Err(index) => self.steps.insert(index, (id, step.times(factor))),
        }
        self.steps.retain(|(_, step)| step.as_constant() != Some(0));
    }

    /// `None` if both move.
    fn times(self, other: Evolution) -> Option<Evolution> {
        let (moving, factor) = if self.steps.is_empty() { (other, self.start) } else { (self, other.invariant()?) };
        let mut product = Evolution::from(&moving.start * &factor);
        moving.steps.iter().for_each(|(id, step)| product.add_step(*id, &(step * &factor), 1));
        let largest =
            product.steps.iter().fold(product.start.terms.len(), |most, (_, step)| most.max(step.terms.len()));
        (largest <= MAX_PRODUCTS).then_some(product)
    }
}

/// Answers for the values that one loop sees, in terms of those made before a loop around it, or before itself.
pub struct Evolver<'a> {
    func: &'a Function,
    cx: &'a Context,
    loops: &'a Loops,
    affine: &'a mut Affine,
    innermost: LoopId,
    outermost: LoopId,
    /// What the answers so far rest on.
    pub assumed: Vec<NoWrap<Evolution>>,
    /// Whether a count may be of no account, since the loop may change its own bound.
    pub may_end_early: bool,
    counts: SmallVec<[(LoopId, Option<Count>); 1]>,
    fuel: u32,
}

impl<'a> Evolver<'a> {
    pub fn new(
        func: &'a Function,
        cx: &'a Context,
        loops: &'a Loops,
        affine: &'a mut Affine,
        innermost: LoopId,
        outermost: LoopId,
    ) -> Self {
        let (assumed, counts) = Default::default();
        Evolver { func, cx, loops, affine, innermost, outermost, assumed, may_end_early: false, counts, fuel: 0 }
    }

    /// For a pointer or a scalar integer. For fewer than 64 bits, only that many low bits of the answer are right.
    pub fn of(&mut self, value: Value) -> Option<Evolution> {
        self.ask(|this| this.operand(value, None))
    }

    /// For an integer after its extension to 64 bits.
    pub fn extended(&mut self, value: Value, sign: Sign) -> Option<Evolution> {
        self.ask(|this| this.operand(value, Some(sign)))
    }

    /// For a sum that the function need not compute.
    pub fn of_sum(&mut self, sum: &Linear) -> Option<Evolution> {
        self.ask(|this| this.sum(sum))
    }

    /// For what was found about a loop inside the innermost.
    pub fn of_polynomial(&mut self, polynomial: &Polynomial) -> Option<Evolution> {
        self.ask(|this| this.polynomial(polynomial))
    }

    /// A question without an answer assumes nothing.
    fn ask<T>(&mut self, question: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let known = self.assumed.len();
        self.fuel = MAX_STEPS;
        let answer = question(self);
        if answer.is_none() {
            self.assumed.truncate(known);
        }
        answer
    }

    fn operand(&mut self, value: Value, extension: Option<Sign>) -> Option<Evolution> {
        let ty = self.func.ty(value);
        if ty.is_vector() || ty.lane_bits() > 64 {
            return None;
        }
        let sum = self.affine.of_term(self.func, Term { value, extension });
        self.sum(&sum)
    }

    fn sum(&mut self, sum: &Linear) -> Option<Evolution> {
        let mut total = Evolution::from(Polynomial::from(sum.constant));
        for &(term, factor) in &sum.terms {
            total = total.plus(&self.term(term)?, factor);
        }
        Some(total)
    }

    fn polynomial(&mut self, polynomial: &Polynomial) -> Option<Evolution> {
        let mut total = Evolution::from(Polynomial::from(polynomial.constant));
        for (product, coefficient) in &polynomial.terms {
            let mut value = Evolution::from(Polynomial::from(1));
            for factor in product {
                value = value.times(self.factor(factor)?)?;
            }
            total = total.plus(&value, *coefficient);
        }
        Some(total)
    }

    fn factor(&mut self, factor: &Factor) -> Option<Evolution> {
        let (derivation, operand) = match factor {
            Factor::Term(term) => return self.operand(term.value, term.extension),
            Factor::Derived(derived) => &**derived,
        };
        let operand = self.polynomial(operand)?;
        let derivation = match derivation {
            &Derivation::Extended(bits, sign) => return self.extend(operand, bits, sign),
            Derivation::AtLeast(other, sign) => Derivation::AtLeast(self.polynomial(other)?.invariant()?, *sign),
            other => other.clone(),
        };
        Some(operand.invariant()?.derive(self.func, derivation).into())
    }

    fn term(&mut self, term: Term) -> Option<Evolution> {
        let (func, Term { value, extension }) = (self.func, term);
        // A block that is newer than the forest may lie in any loop that has others inside it.
        let is_placed = |block| self.loops[self.outermost].is_innermost || self.loops.knows(block);
        if self.loops.is_invariant(func, self.outermost, value) {
            return func.block_of(value).is_none_or(is_placed).then(|| Polynomial::from(term).into());
        }
        self.fuel = self.fuel.checked_sub(1)?;
        let inst = &func[value];
        let is_exact = extension.is_none_or(|sign| inst.flags.contains(Flags::no_wrap(sign)));
        match inst.op {
            Op::Phi => {
                if let Some(induction) = self.induction(term) {
                    return Some(induction);
                }
            }
            Op::Mul if is_exact => {
                return self.operand(inst.args[0], extension)?.times(self.operand(inst.args[1], extension)?);
            }
            Op::And if extension.is_none() && func.bits(inst.args[1]) == Some(u32::MAX.into()) => {
                let index = self.operand(inst.args[0], None)?;
                return self.extend(index, 32, Sign::Unsigned);
            }
            Op::Shr(_) => {
                let (counter, count, sign) = self.shifted_counter(term)?;
                let mut quotient = Evolution::from(counter.start.derive(func, Derivation::ShiftedRight(count, sign)));
                for (id, step) in counter.steps {
                    let step = step.as_constant().filter(|step| step.trailing_zeros() >= count)?;
                    quotient.add_step(id, &(step >> count).into(), 1);
                }
                return Some(quotient);
            }
            _ => {}
        }
        let sign = extension?;
        let index = self.operand(value, None)?;
        self.extend(index, inst.ty.lane_bits(), sign)
    }

    fn induction(&mut self, phi: Term) -> Option<Evolution> {
        let id = self.loops.innermost(self.func.block_of(phi.value)?)?;
        if !self.loops.contains(id, self.loops[self.innermost].header) {
            return None;
        }
        let progression = Cycle::new(self.func, self.loops, id)?.induction(self.func, self.affine, phi)?;
        let mut evolution = self.sum(&progression.start)?;
        evolution.add_step(id, &self.sum(&progression.step)?.invariant()?, 1);
        Some(evolution)
    }

    /// Extends the low bits of an index. One of fewer than 32 that moves is mostly meant to wrap.
    fn extend(&mut self, index: Evolution, bits: u32, sign: Sign) -> Option<Evolution> {
        let mut wide = Evolution::from(index.start.derive(self.func, Derivation::Extended(bits, sign)));
        if index.steps.is_empty() {
            return Some(wide);
        }
        if bits != 32 {
            return None;
        }
        for (id, step) in index.steps {
            // Either sign is right if the index then stays in range.
            let is_negative = step.terms.iter().all(|&(_, coefficient)| coefficient < 0);
            let sign = if is_negative { Sign::Signed } else { sign };
            wide.add_step(id, &step.derive(self.func, Derivation::Extended(bits, sign)), 1);
        }
        self.assume(NoWrap { index: wide.clone(), bits, sign });
        Some(wide)
    }

    fn assume(&mut self, assumption: NoWrap<Evolution>) {
        if !self.assumed.contains(&assumption) {
            self.assumed.push(assumption);
        }
    }

    /// For a right shift by a constant: what is shifted, which does not wrap, and by how much and with which sign.
    pub fn shifted_counter(&mut self, Term { value, extension }: Term) -> Option<(Evolution, u32, Sign)> {
        let (func, inst) = (self.func, &self.func[value]);
        let (Op::Shr(sign), &[counter, count]) = (inst.op, &inst.args[..]) else { return None };
        let count = func.bits(count).filter(|count| (1..inst.ty.lane_bits().into()).contains(count))? as u32;
        if (sign, extension) == (Sign::Signed, Some(Sign::Unsigned)) {
            return None;
        }
        self.fuel = self.fuel.max(1);
        let evolution = self.operand(counter, Some(sign))?;
        let is_exact = |id: LoopId| {
            Cycle::new(func, self.loops, id).is_some_and(|cycle| cycle.never_wraps(func, self.cx, counter, sign))
        };
        if inst.ty.lane_bits() == 64 && !evolution.steps.iter().all(|&(id, _)| is_exact(id)) {
            self.assume(NoWrap { index: evolution.clone(), bits: 64, sign });
        }
        Some((evolution, count, sign))
    }

    /// Has the innermost loop counted by this test. Otherwise that of its latch is looked for.
    pub fn count_by(&mut self, test: &ExitTest) {
        let count = self.ask(|this| this.passes(this.innermost, test));
        self.counts.push((self.innermost, count));
    }

    /// The number of a loop's last iteration, at most; `None` unless that is the same each time that the nest enters it.
    pub fn last_iteration(&mut self, id: LoopId) -> Option<Count> {
        if let Some((_, known)) = self.counts.iter().find(|(own, _)| *own == id) {
            return known.clone();
        }
        let cycle = Cycle::new(self.func, self.loops, id)?;
        let test = cycle.exit_test(self.func, self.cx, self.affine, cycle.latch)?;
        // A counter may step over a bound that it must equal, if the loop can end in another way.
        let is_met = test.stays_while != IntPredicate::Ne || test.step.unsigned_abs() == 1 || self.ends_by_count(id);
        let count = if is_met { self.ask(|this| this.passes(id, &test)) } else { None };
        self.counts.push((id, count.clone()));
        count
    }

    fn ends_by_count(&self, id: LoopId) -> bool {
        let mut insts = self.loops[id].blocks.iter().flat_map(|&block| &self.func[block].insts);
        !self.may_end_early
            && self.loops.exits(self.func, id).count() == 1
            && !insts.any(|&value| self.func.may_stop(self.cx, value))
    }

    fn passes(&mut self, id: LoopId, test: &ExitTest) -> Option<Count> {
        use IntPredicate::*;
        let (func, step) = (self.func, test.step.unsigned_abs());
        if let Some(passes) = test.constant_passes(func, self.affine) {
            return Some(passes.into());
        }
        let (bits, is_finite) = (func.ty(test.counter).lane_bits(), self.ends_by_count(id));
        let (mut from, mut to) = (self.sum(&test.first)?, self.operand(test.bound, None)?);
        if test.step < 0 {
            (from, to) = (to, from);
        }
        let distance = match test.stays_while.sign() {
            None => to.plus(&from, -1).invariant()?.derive(func, Derivation::Extended(bits, Sign::Unsigned)),
            Some(sign) => {
                let from = from.invariant()?.derive(func, Derivation::Extended(bits, sign));
                let to = to.invariant()?.derive(func, Derivation::Extended(bits, sign));
                to.derive(func, Derivation::AtLeast(from.clone(), sign)) - &from
            }
        };
        let may_overflow = bits == 64 && !is_finite;
        let divided = |distance: Polynomial| distance.derive(func, Derivation::Divided(step));
        let value = match test.stays_while {
            _ if step > MAX_COUNTER_STEP => return None,
            Le(_) | Ge(_) if may_overflow && step == 1 => return None,
            Lt(_) | Gt(_) if !may_overflow || step == 1 => divided(distance.offset(step as i64 - 1)),
            Ne => divided(distance),
            _ => divided(distance).offset(1),
        };
        let mut most = if is_finite { MOST_PASSES } else { u64::MAX };
        if bits < 64 {
            most = most.min(1 << bits);
        }
        let bounds = value.bounds(func, self.cx);
        if bounds.1 >= 0 && (is_finite || bounds.0 >= 0) {
            most = most.min(bounds.1 as u64);
        }
        Some(Count { value, most })
    }

    /// All the values that it takes in the nest.
    pub fn span(&mut self, evolution: Evolution) -> Option<Span> {
        let sweep = |(id, step)| Some(Sweep { step, count: self.last_iteration(id)? });
        Some(Span { start: evolution.start, sweeps: evolution.steps.into_iter().map(sweep).collect::<Option<_>>()? })
    }

    /// As `span`, and also for an address whose index does not evolve but is bounded: `bits[i >> 3]`, `table[byte]`.
    pub fn reach(&mut self, pointer: Value) -> Option<Span> {
        if let Some(evolution) = self.of(pointer) {
            return self.span(evolution);
        }
        let sum = self.affine.of(self.func, pointer);
        let mut total = Span::from(Polynomial::from(sum.constant));
        for &(term, factor) in &sum.terms {
            let own = match self.ask(|this| this.term(term)) {
                Some(evolution) => self.span(evolution)?,
                None => self.ask(|this| this.reach_of_quotient(term)).or_else(|| self.reach_by_range(term))?,
            };
            total = total.plus(&own, factor);
        }
        Some(total)
    }

    fn reach_of_quotient(&mut self, term: Term) -> Option<Span> {
        let (counter, count, sign) = self.shifted_counter(term)?;
        let Span { start, sweeps } = self.span(counter)?;
        let [Sweep { step, count: passes }] = &sweeps[..] else { return None };
        let step = step.as_constant().filter(|step| step.unsigned_abs() <= 1 << count)?;
        let last = start.clone().plus(&passes.value, step);
        let [first, last] = [start, last].map(|end| end.derive(self.func, Derivation::ShiftedRight(count, sign)));
        let count = Count { value: (last - &first).times(step.signum()), most: passes.most };
        Some(Span { start: first, sweeps: vec![Sweep { step: step.signum().into(), count }] })
    }

    fn reach_by_range(&self, Term { value, extension }: Term) -> Option<Span> {
        let sign = if self.func.ty(value) == Type::I64 { Sign::Signed } else { extension? };
        let (least, most) = range_of(self.func, self.cx, value)?.bounds(sign);
        let sweep = Sweep { step: 1.into(), count: ((most - least) as u64).into() };
        (most - least < MAX_INDEX_VALUES).then(|| Span { start: (least as i64).into(), sweeps: vec![sweep] })
    }

    /// What the answers so far rest on, over the whole nest. `None` if one of its loops has no count.
    pub fn take_assumed(&mut self) -> Option<Vec<NoWrap<Span>>> {
        let mut spans = Vec::new();
        // Finding a count may assume more.
        while let Some(NoWrap { index, bits, sign }) = self.assumed.pop() {
            spans.push(NoWrap { index: self.span(index)?, bits, sign });
        }
        Some(spans)
    }
}
