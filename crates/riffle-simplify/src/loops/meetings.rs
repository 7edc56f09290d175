//! Two counters that move towards each other at one rate meet in the middle. Comparing one with that point gives the loop a
//! count, as reversing an array in place needs.
//!
//! ```text
//! for (; i < j; i++, j--) ...    =>    middle = ceil((i + j) / 2);  for (; i < middle; i++, j--) ...
//! ```

use std::cmp::Ordering::{Equal, Greater, Less};

use riffle_ir::Op::{Add, ICmp, PtrAdd, PtrToInt};
use riffle_ir::Sign::{self, Unsigned};
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::{Builder, Flags, Function, Type, Value, build};

use super::Forest;
use crate::edit::branch_of;

/// The next value of a header phi, which adds a constant to it.
#[derive(Clone, Copy)]
struct Counter {
    next: Value,
    start: Value,
    step: i64,
}

impl Counter {
    fn of(func: &Function, cycle: Cycle, next: Value) -> Option<Counter> {
        let &[phi, by] = &func[next].args[..] else { return None };
        let scale = if let PtrAdd(scale) = func[next].op { scale } else { 1 };
        let is_carried = func.phis(cycle.header).any(|own| own == phi);
        if !matches!(func[next].op, Add | PtrAdd(_)) || !is_carried || func.ty(next).is_vector() {
            return None;
        }
        let (start, carried) = cycle.phi_inputs(func, phi)?;
        (carried == next).then_some(Counter { next, start, step: func.signed(by)?.checked_mul(scale.into())? })
    }

    fn never_wraps(&self, func: &Function, sign: Sign) -> bool {
        let flags = func[self.next].flags;
        match sign {
            Unsigned => func.ty(self.next).is_ptr() && flags.intersects(Flags::INBOUNDS | Flags::NUSW),
            _ => func.ty(self.next).is_int() && flags.contains(Flags::NSW),
        }
    }

    /// What the latch first compares, as an integer.
    fn first(&self, b: &mut Builder) -> Value {
        let start = if b.ty(self.start).is_ptr() { b.push(PtrToInt, Type::I64, &[self.start]) } else { self.start };
        b.binary_int(Add, start, self.step.into())
    }
}

pub fn run(func: &mut Function, forest: &Forest) -> bool {
    let cycles: Vec<Cycle> = forest
        .innermost()
        .filter_map(|id| forest.preheader(func, id).and(Cycle::new(func, &forest.loops, id)))
        .collect();
    let mut changed = false;
    for cycle in cycles {
        changed |= compare_with_middle(func, cycle).is_some();
    }
    changed
}

fn compare_with_middle(func: &mut Function, cycle: Cycle) -> Option<()> {
    let (test, targets) = branch_of(func, cycle.latch)?;
    let (ICmp(predicate), &[x, y]) = (func[test].op, &func[test].args[..]) else { return None };
    let (x, y) = (Counter::of(func, cycle, x)?, Counter::of(func, cycle, y)?);
    let (predicate, up, down) = if x.step > 0 { (predicate, x, y) } else { (predicate.swapped(), y, x) };
    let goes_on = if targets[0] == cycle.header { predicate } else { predicate.inverse() };
    let (sign, leaves) = (predicate.sign()?, targets[0] != targets[1]);
    // Single steps that are taken only while the two are apart cannot wrap.
    let stops_in_time = up.step == 1 && !goes_on.accepts(Equal) && leaves && goes_on.accepts(Less);
    let is_exact = stops_in_time || (up.never_wraps(func, sign) && down.never_wraps(func, sign));
    if up.step <= 0 || down.step != -up.step || !is_exact || goes_on.accepts(Greater) {
        return None;
    }
    let location = func[test].location;
    let mut b = Builder::new(func, cycle.entering).located(location);
    let (low, high) = (up.first(&mut b), down.first(&mut b));
    let mut middle = if goes_on.accepts(Equal) {
        build!(b, Add(And(low, high), Shr[sign](Xor(low, high), 1)))
    } else {
        build!(b, Sub(Or(low, high), Shr[sign](Xor(low, high), 1)))
    };
    if b.ty(up.start).is_ptr() {
        let distance = build!(b, Add(Sub(middle, low), { i128::from(up.step) }));
        middle = b.binary(PtrAdd(1), up.start, distance);
    }
    (func[test].op, func[test].args, func[test].flags) =
        (ICmp(predicate), [up.next, middle][..].into(), Flags::empty());
    Some(())
}
