//! The values of an induction in one step. As scalars they follow from the step's number, unless that would take a
//! multiply; as a vector they have a phi of their own.

use riffle_ir::{Builder, Constant, Function, Op, Sign, Type, Value};

use super::Emitter;
use crate::body::{Lanes, Role};

impl Emitter<'_> {
    pub(super) fn induction_scalar(&mut self, induction: Value, iteration: u32) -> Value {
        let [start, step] = [0, 1].map(|index| self.invariant(self.body.func[induction].args[index]));
        if self.steps_evenly
            && self.body.step(induction).is_none()
            && let Some((_, first)) = self.index
        {
            self.walk(induction, start, step, first);
            return self.scalars[&(induction, iteration)];
        }
        let (base, steps) = match self.index {
            Some((index, _)) if iteration == 0 => (start, index),
            _ => (self.scalar(induction, 0), self.scratch.func.int(Type::I64, iteration.into())),
        };
        advance(&mut self.builder(), base, step, steps)
    }

    /// Makes all of a step's values of an induction whose step is no constant. Every other one is a step from the
    /// last, which an address can add for itself.
    fn walk(&mut self, induction: Value, start: Value, step: Value, first: Value) {
        let (ty, mut setup) = (self.body.func.ty(induction), self.setup());
        let start = advance(&mut setup, start, step, first);
        // Shifting a single bit out would give poison.
        let double = if ty == Type::I1 { setup.int(ty, 0) } else { setup.binary_int(Op::Shl, step, 1) };
        let add = if ty.is_ptr() { Op::PtrAdd(1) } else { Op::Add };
        let mut values: Lanes = [self.phi(start)].into_iter().collect();
        for iteration in 1..=self.width as usize {
            let (from, by) = if iteration % 2 == 0 { (iteration - 2, double) } else { (iteration - 1, step) };
            values.push(self.builder().binary(add, values[from], by));
        }
        self.scratch.func[values[0]].args.push(values[self.width as usize]);
        (0..).zip(values).for_each(|(iteration, value)| self.define_scalar(induction, iteration, value));
    }

    /// The constant that the low bits of a counter, such as a bit's number in its byte, are in every step.
    pub(super) fn repeating_low_bits(&mut self, lanes: &[Value]) -> Option<Value> {
        let (func, &[masked]) = (&self.body.func, lanes) else { return None };
        let [counter, mask] = func.matches(masked, Op::And)?;
        if self.body.role(counter) != Role::Induction || !self.starts_at_multiples {
            return None;
        }
        let [mask, start, step] = [mask, func[counter].args[0], func[counter].args[1]].map(|value| func.bits(value));
        let (mask, start, step, ty) = (mask?, start?, step?, func.ty(masked));
        if (step * u128::from(self.width)).trailing_zeros() < u128::BITS - mask.leading_zeros() {
            return None;
        }
        let lanes = (0..self.width).map(|lane| Constant::Bits((start + step * u128::from(lane)) & mask));
        Some(self.scratch.func.intern(ty.vector(self.width), Constant::vector(lanes.collect())))
    }

    pub(super) fn induction_vector(&mut self, induction: Value) -> Value {
        let [start, step] = [0, 1].map(|index| self.invariant(self.body.func[induction].args[index]));
        let (ty, width) = (self.body.func.ty(induction), self.width);
        let counting = lane_numbers(&mut self.scratch.func, ty.vector(width));
        let steps = self.setup().splat(step, width);
        let offsets = self.setup().binary(Op::Mul, steps, counting);
        let (Some((_, first)), true) = (self.index, self.steps_evenly) else {
            let current = self.scalar(induction, 0);
            let current = self.builder().splat(current, width);
            return self.builder().binary(Op::Add, current, offsets);
        };
        let mut setup = self.setup();
        let start = advance(&mut setup, start, step, first);
        let start = setup.splat(start, width);
        let start = setup.binary(Op::Add, start, offsets);
        let stride = setup.binary_int(Op::Mul, steps, width.into());
        let phi = self.phi(start);
        let next = self.builder().binary(Op::Add, phi, stride);
        self.scratch.func[phi].args.push(next);
        phi
    }
}

/// The constant `<0, 1, 2, ...>`.
pub(crate) fn lane_numbers(func: &mut Function, ty: Type) -> Value {
    func.intern(ty, Constant::vector((0..ty.lanes()).map(|lane| Constant::int(ty.lane(), lane.into())).collect()))
}

/// `start + step * steps`, for an integer or a pointer and an `i64` number of steps.
pub(crate) fn advance(b: &mut Builder, start: Value, step: Value, steps: Value) -> Value {
    let ty = b.ty(start);
    match (b.func.signed(step), b.func.signed(steps)) {
        (Some(0), _) | (_, Some(0)) => start,
        (Some(step), Some(steps)) if ty.is_ptr() => b.offset(start, step.wrapping_mul(steps)),
        (Some(step @ 1..=0xffff_ffff), _) if ty.is_ptr() => b.binary(Op::PtrAdd(step as u32), start, steps),
        _ => {
            let steps = b.resize(steps, ty.lane_bits(), Sign::Unsigned);
            let distance = if b.func.bits(step) == Some(1) { steps } else { b.binary(Op::Mul, steps, step) };
            b.binary(if ty.is_ptr() { Op::PtrAdd(1) } else { Op::Add }, start, distance)
        }
    }
}
