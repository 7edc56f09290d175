//! One counted loop, whose body is a few statements: stores of groups, reductions, conditions and an early exit.

use fastrand::Rng;

use super::straight::OUTPUT;
use super::{Arrays, Invariants, any_reduction, combine};
use crate::fuzz::case::Case;
use crate::fuzz::expression::{Expression, Style};
use crate::fuzz::types::{Ty, one_in, pick};

/// A value that goes round the loop.
struct Carried {
    ty: Ty,
    name: String,
    start: String,
}

impl Carried {
    fn next(&self) -> String {
        format!("{}.next", self.name)
    }
}

struct Body {
    rng: Rng,
    case: Case,
    arrays: Arrays,
    invariants: Invariants,
    /// For each numbered input: the stride and the offset of its elements.
    streams: [(i64, i64); 4],
    /// A value from the iteration before.
    previous: Option<Carried>,
}

pub fn generate(rng: &mut Rng) -> Case {
    let streams = [(); 4].map(|()| {
        let stride = pick(rng, &[1, 1, 1, 1, 1, 1, 1, -1, 2, 2, 3, 4, 6, 8]);
        (stride, if stride > 1 { rng.i64(0..stride) } else { pick(rng, &[0, 0, 0, 1, -1, 2, 7]) })
    });
    let arrays = Arrays::new(rng);
    let mut body = Body {
        rng: rng.fork(),
        case: Case::default(),
        arrays,
        invariants: Invariants::default(),
        streams,
        previous: None,
    };
    let sums: Vec<Carried> = (0..pick(rng, &[0, 0, 1, 1, 2])).map(|_| body.carried()).collect();
    body.previous = one_in(rng, 6).then(|| body.carried());
    let counter = Ty::int(pick(rng, &[32, 64, 64]));
    let count = if one_in(rng, 5) { rng.u32(1..=70).to_string() } else { body.case.param(counter) };
    let first = pick(rng, &[0, 0, 0, 1, 3]);

    let enters = body.case.fixed(format!("icmp sgt {counter} {count}, {first}"));
    body.case.line(format!("br i1 {enters}, label %loop, label %done"));
    body.case.line("loop:".into());
    let descends = one_in(rng, 6);
    let start = if descends { count.clone() } else { first.to_string() };
    body.case.named("%count", format!("phi {counter} [ {start}, %entry ], [ %count.next, %latch ]"));
    for carried @ Carried { ty, name, start } in sums.iter().chain(&body.previous) {
        body.case.named(name, format!("phi {ty} [ {start}, %entry ], [ {}, %latch ]", carried.next()));
    }
    let widen = if counter.bits == 64 { "bitcast" } else { pick(rng, &["sext", "zext"]) };
    body.case.named("%i", format!("{widen} {counter} %count to i64"));
    let exits_early = one_in(rng, 8);
    if exits_early {
        let condition = body.value(Ty::int(1));
        body.case.line(format!("br i1 {condition}, label %done, label %stay"));
        body.case.line("stay:".into());
    }
    for _ in 0..rng.u32(u32::from(sums.is_empty() && !exits_early)..=1) + u32::from(one_in(rng, 6)) {
        body.store_group();
    }
    sums.iter().for_each(|sum| body.accumulate(sum));
    if let Some(previous) = body.previous.take() {
        let value = body.value(previous.ty);
        body.case.named(&previous.next(), format!("bitcast {0} {value} to {0}", previous.ty));
    }
    body.case.line("br label %latch".into());
    body.case.line("latch:".into());
    let (step, test, bound) = if descends { (-1, "sgt", first.to_string()) } else { (1, "slt", count) };
    let (step, test) = if one_in(rng, 8) { (step * rng.i32(2..=3), test) } else { (step, pick(rng, &[test, "ne"])) };
    body.case.named("%count.next", format!("add nsw {counter} %count, {step}"));
    let again = body.case.fixed(format!("icmp {test} {counter} %count.next, {bound}"));
    body.case.line(format!("br i1 {again}, label %loop, label %done"));
    body.finish(&sums, exits_early)
}

impl Body {
    fn carried(&mut self) -> Carried {
        let ty = Ty::plain(&mut self.rng);
        let start = if self.rng.bool() { ty.any_number(&mut self.rng) } else { self.case.param(ty) };
        Carried { ty, name: format!("%{}", self.case.fresh("s")), start }
    }

    fn expression(&mut self, ty: Ty) -> Expression {
        let depth = if ty.bits == 1 { self.rng.u32(..2) } else { pick(&mut self.rng, &[1, 1, 2, 2, 3]) };
        Expression::new(&mut self.rng, ty, Style { depth, rearranging: 0, has_odd_types: false })
    }

    fn value(&mut self, ty: Ty) -> String {
        let expression = self.expression(ty);
        self.write(&expression, 0)
    }

    /// Writes an expression for one member of a group.
    fn write(&mut self, expression: &Expression, member: i64) -> String {
        let Body { rng, case, arrays, invariants, streams, previous } = self;
        let mut variety = (member > 0 && rng.bool()).then(|| rng.fork());
        expression.write(case, variety.as_mut(), &mut |case, input| {
            let (stride, offset) = streams[input.number as usize];
            match previous {
                Some(previous) if previous.ty == input.ty && input.number == 1 => previous.name.clone(),
                _ if input.number == 3 && offset == 0 => invariants.get(case, input.ty),
                _ if input.number == 3 && !input.ty.is_float && input.ty.bits < 64 => {
                    case.value(input.ty, format!("trunc i64 %i to {}", input.ty))
                }
                _ => {
                    let index = element(case, stride, offset + member % stride.abs());
                    arrays.load(case, input.ty, input.number % 2, &index)
                }
            }
        })
    }

    /// Stores to the members of a record, some of which may be left out, always or on a condition.
    fn store_group(&mut self) {
        let ty = Ty::plain(&mut self.rng);
        let (stride, array) =
            (pick(&mut self.rng, &[1, 1, 1, 1, 1, -1, 2, 3, 4, 5]), pick(&mut self.rng, &[0, OUTPUT, OUTPUT]));
        let (offset, gap) = (pick(&mut self.rng, &[0, 0, 0, 1, 4, -2, 16]), self.rng.i64(1..12));
        let join = one_in(&mut self.rng, 6).then(|| self.case.fresh("join"));
        if let Some(join) = &join {
            let condition = self.value(Ty::int(1));
            self.case.line(format!("br i1 {condition}, label %{join}.if, label %{join}"));
            self.case.line(format!("{join}.if:"));
        }
        let expression = self.expression(ty);
        for member in (0..i64::abs(stride)).filter(|&member| member != gap) {
            let value = if one_in(&mut self.rng, 8) { self.value(ty) } else { self.write(&expression, member) };
            let index = element(&mut self.case, stride, offset + member);
            self.arrays.store(&mut self.case, ty, array, &index, &value);
        }
        if let Some(join) = join {
            self.case.line(format!("br label %{join}"));
            self.case.line(format!("{join}:"));
        }
    }

    fn accumulate(&mut self, sum: &Carried) {
        let (ty, reduction) = (sum.ty, any_reduction(&mut self.rng, sum.ty));
        let (expression, mut total) = (self.expression(ty), sum.name.clone());
        for member in 0..pick(&mut self.rng, &[1, 1, 1, 2, 4]) {
            let value = self.write(&expression, member);
            total = self.case.fixed(combine(&reduction, &total, &value));
        }
        let next = match self.rng.u8(..8) {
            0 => format!("select i1 {}, {ty} {total}, {ty} {}", self.value(Ty::int(1)), sum.name),
            // The last index, or an invariant, at which a condition held.
            1 if !ty.is_float => {
                let index =
                    self.case.fixed(format!("{} i64 %i to {ty}", if ty.bits == 64 { "bitcast" } else { "trunc" }));
                let found = if self.rng.bool() { index } else { ty.any_number(&mut self.rng) };
                format!("select i1 {}, {ty} {found}, {ty} {}", self.value(Ty::int(1)), sum.name)
            }
            _ => format!("bitcast {ty} {total} to {ty}"),
        };
        self.case.named(&sum.next(), next);
    }

    /// Stores the sums, and returns where an early exit was taken.
    fn finish(mut self, sums: &[Carried], exits_early: bool) -> Case {
        self.case.line("done:".into());
        let early = |value: &str| if exits_early { format!(", [ {value}, %loop ]") } else { String::new() };
        let position = self.case.fixed(format!("phi i64 [ -1, %entry ], [ -2, %latch ]{}", early("%i")));
        let total = |sum: &Carried| {
            format!("phi {} [ {}, %entry ], [ {}, %latch ]{}", sum.ty, sum.start, sum.next(), early(&sum.name))
        };
        let totals: Vec<String> = sums.iter().map(|sum| self.case.fixed(total(sum))).collect();
        for (index, (sum, total)) in sums.iter().zip(totals).enumerate() {
            self.arrays.store(&mut self.case, sum.ty, OUTPUT + 1, &index.to_string(), &total);
        }
        self.case.finish(exits_early.then(|| ("i64".into(), position)))
    }
}

/// The index of an element for this iteration. A negative stride counts down from above the longest loop.
fn element(case: &mut Case, stride: i64, offset: i64) -> String {
    let scaled = if stride == 1 { "%i".into() } else { case.fixed(format!("mul nsw i64 %i, {stride}")) };
    let offset = if stride < 0 { offset + 80 } else { offset };
    if offset == 0 { scaled } else { case.fixed(format!("add nsw i64 {scaled}, {offset}")) }
}
