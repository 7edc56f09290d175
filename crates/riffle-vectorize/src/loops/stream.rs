//! Values that move by a fixed step in each iteration, also those that do so only while a narrow index does not wrap.

use riffle_ir::analysis::affine::{Affine, Linear, Term};
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::analysis::ranges::limits;
use riffle_ir::{Builder, Flags, Function, IntPredicate, Op, Sign, Type, Value};

#[derive(Clone, PartialEq)]
pub(super) struct Stream {
    pub start: Start,
    pub step: Linear,
}

/// A value before the loop: a sum, plus multiples of narrow indices.
#[derive(Clone, PartialEq)]
pub(super) struct Start {
    pub sum: Linear,
    indices: Vec<NarrowIndex>,
}

/// An index that the source lets wrap before it is extended. A test before the loop shows that it does not.
#[derive(Clone, PartialEq)]
pub(super) struct NarrowIndex {
    first: Linear,
    ty: Type,
    sign: Sign,
    step: i64,
    factor: i64,
}

impl From<Linear> for Start {
    fn from(sum: Linear) -> Start {
        Start { sum, indices: Vec::new() }
    }
}

impl Stream {
    pub fn of(func: &Function, cycle: Cycle, affine: &mut Affine, sum: &Linear) -> Option<Stream> {
        let mut stream = Stream { start: Linear::constant(sum.constant).into(), step: Linear::default() };
        for &(term, factor) in &sum.terms {
            let (start, step) = if let Some(exact) = cycle.progression(func, affine, &Linear::term(term)) {
                (exact.start, exact.step)
            } else if let Some(scaled) =
                scaled_induction(func, cycle, affine, term).or_else(|| divided_induction(func, cycle, affine, term))
            {
                scaled
            } else {
                let mut index = NarrowIndex::of(func, cycle, affine, term)?;
                let known = index.first.as_constant().map(|first| index.number(first));
                index.factor = if known.is_some() { 0 } else { factor };
                let step = Linear::constant(index.step);
                stream.start.indices.push(index);
                (Linear::constant(known.unwrap_or(0)), step)
            };
            stream.start.sum = stream.start.sum.plus(&start, factor);
            stream.step = stream.step.plus(&step, factor);
        }
        Some(stream)
    }
}

/// The start and step of a counter times an invariant, such as a row number times a pitch.
fn scaled_induction(func: &Function, cycle: Cycle, affine: &mut Affine, term: Term) -> Option<(Linear, Linear)> {
    let [a, b] = func.matches(term.value, Op::Mul).filter(|_| term.extension.is_none())?;
    let (counter, pitch) = if cycle.is_invariant(func, a) { (b, a) } else { (a, b) };
    let counter = cycle.is_invariant(func, pitch).then(|| affine.of(func, counter))?;
    let (counter, pitch) = (cycle.progression(func, affine, &counter)?, affine.of(func, pitch));
    let times = |sum: &Linear| sum.as_constant().map(|factor| Linear::default().plus(&pitch, factor));
    times(&counter.start).zip(times(&counter.step))
}

/// The start and step of a counter that does not wrap, shifted right by no more than the zeros of its step.
fn divided_induction(func: &Function, cycle: Cycle, affine: &mut Affine, term: Term) -> Option<(Linear, Linear)> {
    let inst = &func[term.value];
    let (Op::Shr(sign), &[counter, count]) = (inst.op, &inst.args[..]) else { return None };
    let count = func.bits(count).filter(|count| (1..inst.ty.lane_bits().into()).contains(count))? as u32;
    let promise = if sign == Sign::Signed { Flags::NSW } else { Flags::NUW };
    // A narrower counter only has a progression, once extended, if it does not wrap.
    let is_exact = inst.ty.lane_bits() < 64
        || cycle.phi_inputs(func, counter).is_some_and(|(_, next)| {
            func.matches(next, Op::Add).is_some_and(|[own, _]| own == counter) && func[next].flags.contains(promise)
        });
    let sum = (is_exact && (sign, term.extension) != (Sign::Signed, Some(Sign::Unsigned)))
        .then(|| affine.extended(func, counter, sign))?;
    let progression = cycle.progression(func, affine, &sum)?;
    let [start, step] = [progression.start.as_constant()?, progression.step.as_constant()?];
    (start >= 0 && step > 0 && step.trailing_zeros() >= count)
        .then(|| (Linear::constant(start >> count), Linear::constant(step >> count)))
}

impl NarrowIndex {
    fn of(func: &Function, cycle: Cycle, affine: &mut Affine, term: Term) -> Option<NarrowIndex> {
        let masked = func.matches(term.value, Op::And).filter(|&[_, mask]| func.bits(mask) == Some(u32::MAX.into()));
        let (value, ty, sign) = match (term.extension, masked) {
            (Some(sign), _) if func.ty(term.value) == Type::I32 => (term.value, Type::I32, sign),
            (None, Some([value, _])) => (value, Type::I32, Sign::Unsigned),
            _ => return None,
        };
        let sum = affine.of(func, value);
        let progression = cycle.progression(func, affine, &sum)?;
        let step = ty.signed(progression.step.as_constant()? as u128) as i64;
        Some(NarrowIndex { first: progression.start, ty, sign, step, factor: 0 })
    }

    fn number(&self, bits: i64) -> i64 {
        if self.sign == Sign::Signed { self.ty.signed(bits as u128) as i64 } else { bits & self.ty.lane_mask() as i64 }
    }

    fn build_first(&self, b: &mut Builder) -> Value {
        let first = self.first.build(b, self.ty);
        b.resize(first, 64, self.sign)
    }

    /// Whether the index wraps within so many steps.
    pub fn build_wraps(&self, b: &mut Builder, taken: Value) -> Value {
        let (least, most) = limits(self.ty.lane_bits(), self.sign);
        let (first, end) = (self.build_first(b), b.int(Type::I64, if self.step < 0 { least } else { most }));
        let room = if self.step < 0 { b.binary(Op::Sub, first, end) } else { b.binary(Op::Sub, end, first) };
        let steps = b.binary_int(Op::Div(Sign::Unsigned), room, self.step.unsigned_abs().max(1).into());

        b.icmp(IntPredicate::Gt(Sign::Unsigned), taken, steps)
    }
}

impl Start {
    pub fn wraps(&self) -> bool {
        !self.indices.is_empty()
    }

    pub fn indices(&self) -> &[NarrowIndex] {
        &self.indices
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.sum.as_constant().filter(|_| !self.wraps())
    }

    pub fn build(&self, b: &mut Builder, ty: Type) -> Value {
        let mut sum = self.sum.clone();
        for index in self.indices.iter().filter(|index| index.factor != 0) {
            sum.add_term(Term { value: index.build_first(b), extension: None }, index.factor);
        }
        sum.build(b, ty)
    }
}
