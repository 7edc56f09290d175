//! Induction variables, the base of scalar `evolution`: how values change from one iteration of a loop to the next, and how many
//! iterations there are. With `i = phi [2], [i + 1]`, the address `a + 4 * i` starts at `a + 8` and steps by 4.
//!
//! An induction is a header phi to which each iteration adds an invariant sum. A linear sum of inductions and
//! invariants then has a start and a step of its own.

use super::affine::{Affine, Linear, Term};
use super::ranges::{limits, range_of};
use super::{LoopId, Loops};
use crate::{Block, Builder, Context, Flags, Function, IntPredicate, Op, Sign, Type, Value};

/// How many operations are followed from a value to its counter.
const MAX_ADDENDS: u32 = 6;

/// In iteration `k`, from 0, the value is `start + k * step`. Both sums have only terms made outside the loop.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Progression {
    pub start: Linear,
    pub step: Linear,
}

/// A loop with one way in and one latch.
#[derive(Clone, Copy)]
pub struct Cycle<'a> {
    pub loops: &'a Loops,
    pub id: LoopId,
    pub entering: Block,
    pub header: Block,
    pub latch: Block,
}

impl<'a> Cycle<'a> {
    pub fn new(func: &Function, loops: &'a Loops, id: LoopId) -> Option<Self> {
        Some(Cycle {
            loops,
            id,
            entering: loops.entering(func, id)?,
            header: loops[id].header,
            latch: loops.latch(id)?,
        })
    }

    #[inline]
    pub fn is_invariant(&self, func: &Function, value: Value) -> bool {
        self.loops.is_invariant(func, self.id, value)
    }

    /// The values that a header phi takes on entry and from the latch; `None` for any other value.
    pub fn phi_inputs(&self, func: &Function, phi: Value) -> Option<(Value, Value)> {
        let is_header_phi = func[phi].op == Op::Phi && func.block_of(phi) == Some(self.header);
        if is_header_phi { func.incoming(phi, self.entering).zip(func.incoming(phi, self.latch)) } else { None }
    }

    /// The progression of a header phi under the term's extension, if it is an induction.
    pub fn induction(&self, func: &Function, affine: &mut Affine, phi: Term) -> Option<Progression> {
        let (first, next) = self.phi_inputs(func, phi.value)?;
        let mut step = affine.of_term(func, Term { value: next, ..phi });
        step.add_term(phi, -1);
        let is_invariant = step.terms.iter().all(|(term, _)| self.is_invariant(func, term.value));
        is_invariant.then(|| Progression { start: affine.of_term(func, Term { value: first, ..phi }), step })
    }

    /// The progression of a sum, if each of its terms is an invariant or an induction.
    pub fn progression(&self, func: &Function, affine: &mut Affine, sum: &Linear) -> Option<Progression> {
        let (mut start, mut step) = (Linear::constant(sum.constant), Linear::default());
        for &(term, factor) in &sum.terms {
            if self.is_invariant(func, term.value) {
                start.add_term(term, factor);
            } else {
                let induction = self.induction(func, affine, term)?;
                (start, step) = (start.plus(&induction.start, factor), step.plus(&induction.step, factor));
            }
        }
        Some(Progression { start, step })
    }

    /// Whether a counter, with any invariants added to it, never wraps with this sign: in each iteration it is its first
    /// value plus its steps, or else it is poison from then on.
    pub fn never_wraps(&self, func: &Function, cx: &Context, value: Value, sign: Sign) -> bool {
        self.unwrapped_start(func, cx, value, sign, MAX_ADDENDS).is_some()
    }

    /// The bounds of such a value in the first iteration, and whether it rises.
    fn unwrapped_start(
        &self,
        func: &Function,
        cx: &Context,
        value: Value,
        sign: Sign,
        depth: u32,
    ) -> Option<((i128, i128), bool)> {
        let promises = |value: Value| func[value].flags.contains(Flags::no_wrap(sign));
        let bounds = |invariant: Value| Some(range_of(func, cx, invariant)?.bounds(sign));
        if let Some((first, next)) = self.phi_inputs(func, value) {
            let [own, step] = func.matches(next, Op::Add)?;
            let step = func.signed(step)?;
            // No program lives to see such a counter come round.
            let is_slow =
                func.ty(value) == Type::I64 && matches!((func.signed(first), step), (Some(0..=0xffff_ffff), 1..=0xff));
            let is_exact = promises(next) && (step > 0 || sign == Sign::Signed);
            return (own == value && (is_exact || is_slow)).then_some((bounds(first)?, step > 0));
        }
        let inner = |counter: Value| self.unwrapped_start(func, cx, counter, sign, depth.checked_sub(1)?);
        let negated = |(least, most): (i128, i128)| (-most, -least);
        let ((start, rises), added) = match (func[value].op, &func[value].args[..]) {
            _ if !promises(value) => return None,
            (Op::Add, &[a, b]) if self.is_invariant(func, b) => (inner(a)?, bounds(b)?),
            (Op::Add, &[a, b]) if self.is_invariant(func, a) => (inner(b)?, bounds(a)?),
            (Op::Sub, &[a, b]) if self.is_invariant(func, b) => (inner(a)?, negated(bounds(b)?)),
            (Op::Sub, &[a, b]) if self.is_invariant(func, a) => {
                (inner(b).map(|(start, rises)| (negated(start), !rises))?, bounds(a)?)
            }
            (Op::Trunc, &[wide]) => (inner(wide)?, (0, 0)),
            _ => return None,
        };
        // One that starts out of range may come into it later, as `i - r` does under `if (i >= r)`.
        let (start, (least, most)) = ((start.0 + added.0, start.1 + added.1), limits(func.ty(value).lane_bits(), sign));
        let is_in_range = if rises { start.0 >= least } else { start.1 <= most };
        is_in_range.then_some(((start.0.max(least), start.1.min(most)), rises))
    }

    /// The test that ends `block`, which the caller knows to run in every iteration, if it counts iterations.
    pub fn exit_test(&self, func: &Function, cx: &Context, affine: &mut Affine, block: Block) -> Option<ExitTest> {
        let [condition] = func.matches(func.terminator(block)?, Op::Branch)?;
        let condition = &func[func.resolve(condition)];
        let Op::ICmp(mut predicate) = condition.op else { return None };
        match [0, 1].map(|index| self.loops.contains(self.id, func[block].succs[index])) {
            [true, false] => {}
            [false, true] => predicate = predicate.inverse(),
            _ => return None,
        }
        let (mut counter, mut bound) = (func.resolve(condition.args[0]), func.resolve(condition.args[1]));
        let mut unit = None;
        if (predicate, func.bits(bound)) == (IntPredicate::Ne, Some(0))
            && let Some((end, start, size)) = elements_between(func, counter)
        {
            (counter, bound, unit) = (start, end, Some(size));
        }
        if self.is_invariant(func, counter) {
            (counter, bound, predicate) = (bound, counter, predicate.swapped());
        }
        let ty = func.ty(counter);
        if ty.lane_bits() > 64 || !self.is_invariant(func, bound) {
            return None;
        }
        let sum = affine.of(func, counter);
        let Progression { start, step } = self.progression(func, affine, &sum)?;
        let step = ty.signed(step.as_constant()? as u128) as i64;
        let test = ExitTest { counter, first: start, step, stays_while: predicate, bound };
        let heads_for_bound = match predicate {
            IntPredicate::Eq => false,
            IntPredicate::Ne => step != 0,
            IntPredicate::Lt(_) | IntPredicate::Le(_) => step > 0,
            IntPredicate::Gt(_) | IntPredicate::Ge(_) => step < 0,
        };
        (heads_for_bound
            && (unit == Some(step.unsigned_abs())
                || test.cannot_pass_bound(func)
                || self.wrapping_is_undefined(func, cx, &test, condition.flags)))
        .then_some(test)
    }

    /// Whether the source promises that the counter does not wrap on its way to the bound.
    fn wrapping_is_undefined(&self, func: &Function, cx: &Context, test: &ExitTest, compare: Flags) -> bool {
        let increment = self.phi_inputs(func, test.counter).map_or(test.counter, |(_, next)| next);
        let increment = &func[increment];
        let steps_its_phi = matches!(increment.op, Op::Add | Op::PtrAdd(_))
            && self.phi_inputs(func, increment.args[0]).is_some_and(|(_, next)| std::ptr::eq(&func[next], increment));
        let promises = match test.stays_while.sign() {
            None => Flags::NSW | Flags::NUW | Flags::INBOUNDS,
            Some(_) if compare.contains(Flags::SAME_SIGN) && test.step > 0 => Flags::NSW | Flags::NUW | Flags::INBOUNDS,
            Some(Sign::Signed) => Flags::NSW,
            Some(Sign::Unsigned) if test.step > 0 => Flags::NUW | Flags::INBOUNDS,
            Some(Sign::Unsigned) => Flags::INBOUNDS,
        };
        if steps_its_phi && increment.flags.intersects(promises) {
            return true;
        }
        // A counter that steps by a power of two and wraps meets the same values again, so the loop would never end.
        let mut insts = self.loops[self.id].blocks.iter().flat_map(|&block| &func[block].insts);
        test.step.unsigned_abs().is_power_of_two()
            && func.must_progress(cx, self.latch)
            && self.loops.exits(func, self.id).count() == 1
            && insts.all(|&value| {
                !func.has_side_effects(cx, value)
                    || func[value].is_plain_access()
                    || matches!(func[value].op, Op::Jump | Op::Branch)
            })
    }
}

/// For the length of a slice, its two ends and the size of an element, of which their distance must be a multiple.
fn elements_between(func: &Function, length: Value) -> Option<(Value, Value, u64)> {
    let (Op::Shr(_), &[bytes, shift]) = (func[length].op, &func[length].args[..]) else { return None };
    let [end, start] = func.matches(bytes, Op::Sub)?.map(|address| func.matches(address, Op::PtrToInt));
    let ([end], [start], shift) = (end?, start?, func.bits(shift)?);
    let is_exact = func[length].flags.contains(Flags::EXACT) && func.ty(length) == Type::I64 && shift < 32;
    is_exact.then(|| (end, start, 1 << shift))
}

/// An exit that is taken in the first iteration `k` in which `first + k * step` fails the test against `bound`.
///
/// If the loop can end in another way, a counter may step over a bound that it must equal. The test then passes more
/// often than is counted here.
#[derive(Clone, Debug)]
pub struct ExitTest {
    pub counter: Value,
    /// Only as many low bits as the counter has are right.
    pub first: Linear,
    pub step: i64,
    pub stays_while: IntPredicate,
    pub bound: Value,
}

impl ExitTest {
    fn is_inclusive(&self) -> bool {
        matches!(self.stays_while, IntPredicate::Le(_) | IntPredicate::Ge(_))
    }

    /// The bits of the counter's type as a number, read with the test's sign.
    fn number(&self, ty: Type, bits: u128) -> i128 {
        if self.stays_while.sign() == Some(Sign::Signed) { ty.signed(bits) } else { (bits & ty.lane_mask()) as i128 }
    }

    /// Whether the arithmetic alone shows that the counter fails the test before it wraps.
    fn cannot_pass_bound(&self, func: &Function) -> bool {
        if self.step.unsigned_abs() == 1 && !self.is_inclusive() {
            return true;
        }
        let ty = func.ty(self.counter);
        let Some(bound) = func.bits(self.bound).map(|bits| self.number(ty, bits)) else { return false };
        let step = i128::from(self.step);
        if self.stays_while == IntPredicate::Ne {
            let first = self.first.as_constant();
            return first.is_some_and(|first| {
                self.number(ty, ((bound - i128::from(first)) * step.signum()) as u128) % step == 0
            });
        }
        let furthest = bound + step - if self.is_inclusive() { 0 } else { step.signum() };
        self.number(ty, furthest as u128) == furthest
    }

    /// How often the test passes before it fails, if that is a constant. For a latch, one less than the trip count.
    pub fn constant_passes(&self, func: &Function, affine: &mut Affine) -> Option<u64> {
        let (ty, step) = (func.ty(self.counter), i128::from(self.step));
        if self.stays_while == IntPredicate::Ne {
            let distance = i128::from(affine.of(func, self.bound).distance_from(&self.first)?);
            return Some((self.number(ty, (distance * step.signum()) as u128) / step.abs()) as u64);
        }
        let (first, bound) =
            (self.number(ty, self.first.as_constant()? as u128), self.number(ty, func.bits(self.bound)?));
        let room = (bound - first) * step.signum() - i128::from(!self.is_inclusive());
        u64::try_from(if room < 0 { 0 } else { room / step.abs() + 1 }).ok()
    }

    /// Computes how often the test passes before it fails, as an unsigned integer of the counter's width.
    pub fn build_passes(&self, b: &mut Builder, affine: &mut Affine) -> Value {
        let ty = Type::int(b.ty(self.counter).lane_bits());
        if let Some(passes) = self.constant_passes(b.func, affine) {
            return b.int(ty, passes.into());
        }
        let divided = |b: &mut Builder, distance: Value| match self.step.unsigned_abs() {
            1 => distance,
            step if step.is_power_of_two() => b.binary_int(Op::Shr(Sign::Unsigned), distance, step.ilog2().into()),
            step => b.binary_int(Op::Div(Sign::Unsigned), distance, step.into()),
        };
        let bound = Linear::term(Term { value: self.bound, extension: None });
        let bound = if b.func.bits(self.bound).is_some() || b.ty(self.bound).is_ptr() {
            affine.of(b.func, self.bound)
        } else {
            bound
        };
        let mut distance = Linear::default().plus(&bound.clone().plus(&self.first, -1), self.step.signum());
        if self.stays_while == IntPredicate::Ne {
            let distance = distance.build(b, ty);
            return divided(b, distance);
        }
        let [first, bound] = [&self.first, &bound].map(|sum| sum.build(b, ty));
        let passes_at_all = b.icmp(self.stays_while, first, bound);
        let passes = if self.step.unsigned_abs() == 1 {
            distance.constant = distance.constant.wrapping_add(self.is_inclusive().into());
            distance.build(b, ty)
        } else {
            distance.constant = distance.constant.wrapping_sub((!self.is_inclusive()).into());
            let room = distance.build(b, ty);
            let whole_steps = divided(b, room);
            b.binary_int(Op::Add, whole_steps, 1)
        };
        let zero = b.int(ty, 0);
        b.select(passes_at_all, passes, zero)
    }
}
