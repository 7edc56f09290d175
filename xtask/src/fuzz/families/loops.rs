//! One counted loop, perhaps inside another, whose body is a few statements: stores of groups, reductions, selections,
//! conditions and an early exit.

use fastrand::Rng;
use riffle_pipeline::Architecture;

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

/// How an array is walked.
#[derive(Clone, Copy)]
struct Stream {
    stride: i64,
    offset: i64,
    form: Index,
}

#[derive(Clone, Copy)]
enum Index {
    Plain,
    /// Computed in so many bits, which may wrap, and then extended in this way.
    Narrow(u32, &'static str),
    /// With a factor that is known only at run time.
    Pitched,
    /// Shifted right by so many bits, so that neighbouring iterations share an element.
    Slowed(u32),
    /// Read from another array.
    LookedUp,
    /// A pointer of its own steps through the array.
    Cursor,
}

impl Stream {
    fn any(rng: &mut Rng, stride: i64, offset: i64) -> Stream {
        let narrow = Index::Narrow(pick(rng, &[8, 32, 32]), pick(rng, &["zext", "sext"]));
        let slowed = Index::Slowed(rng.u32(1..=3));
        let unusual =
            pick(rng, &[narrow, narrow, slowed, Index::Pitched, Index::LookedUp, Index::Cursor, Index::Cursor]);
        Stream { stride, offset, form: if one_in(rng, 4) { unusual } else { Index::Plain } }
    }
}

struct Body {
    architecture: Architecture,
    rng: Rng,
    case: Case,
    arrays: Arrays,
    invariants: Invariants,
    /// One for each numbered input.
    streams: [Stream; 4],
    /// The bytes by which `%cursor` steps.
    record: i64,
    /// A value from the iteration before.
    previous: Option<Carried>,
}

pub fn generate(rng: &mut Rng, architecture: Architecture) -> Case {
    let streams = [(); 4].map(|()| {
        let stride = pick(rng, &[1, 1, 1, 1, 1, 1, 1, -1, 2, 2, 3, 4, 6, 8]);
        let offset = if stride > 1 { rng.i64(0..stride) } else { pick(rng, &[0, 0, 0, 1, -1, 2, 7]) };
        Stream::any(rng, stride, offset)
    });
    let arrays = Arrays::new(rng);
    let mut body = Body {
        architecture,
        rng: rng.fork(),
        case: Case::default(),
        arrays,
        invariants: Invariants::default(),
        streams,
        record: pick(rng, &[1, 2, 3, 4, 4, 8, 12, 16, -4]),
        previous: None,
    };
    let sums: Vec<Carried> = (0..pick(rng, &[0, 0, 1, 1, 2])).map(|_| body.carried()).collect();
    body.previous = one_in(rng, 6).then(|| body.carried());
    let counter = Ty::int(pick(rng, &[32, 64, 64]));
    let mut count = if one_in(rng, 5) { rng.u32(1..=70).to_string() } else { body.case.param(counter) };
    if one_in(rng, 8) {
        count = body.case.fixed(format!("mul nsw {counter} {count}, 3"));
    }
    let (first, rows, cursor) =
        (pick(rng, &[0, 0, 0, 1, 3]), if one_in(rng, 8) { 2 } else { 1 }, body.case.param("ptr"));

    body.case.line("br label %before".into());
    body.case.line("before:".into());
    if rows > 1 {
        body.case.named("%row", "phi i64 [ 0, %entry ], [ %row.next, %done ]".into());
    }

    let enters = body.case.fixed(format!("icmp sgt {counter} {count}, {first}"));
    body.case.line(format!("br i1 {enters}, label %loop, label %done"));
    body.case.line("loop:".into());
    let descends = one_in(rng, 6);
    let start = if descends { count.clone() } else { first.to_string() };
    body.case.named("%count", format!("phi {counter} [ {start}, %before ], [ %count.next, %latch ]"));
    for carried @ Carried { ty, name, start } in sums.iter().chain(&body.previous) {
        body.case.named(name, format!("phi {ty} [ {start}, %before ], [ {}, %latch ]", carried.next()));
    }
    body.case.named("%cursor", format!("phi ptr [ {cursor}, %before ], [ %cursor.next, %latch ]"));
    let widen = if counter.bits == 64 { "bitcast" } else { pick(rng, &["sext", "zext"]) };
    body.case.named("%column", format!("{widen} {counter} %count to i64"));
    body.case.named("%i", format!("add nsw i64 %column, {}", if rows > 1 { "%row" } else { "0" }));
    let exits_early = one_in(rng, 6);
    if exits_early {
        let condition = body.value(Ty::int(1));
        body.case.line(format!("br i1 {condition}, label %done, label %stay"));
        body.case.line("stay:".into());
    }
    let only_searches = exits_early && rng.bool();
    let groups = rng.u32(u32::from(sums.is_empty() && !exits_early)..=1) + u32::from(one_in(rng, 6));
    for _ in 0..if only_searches { 0 } else { groups } {
        body.store_group();
    }
    match &sums[..] {
        [best, companions @ ..] if one_in(rng, 4) => body.select_best(best, companions),
        _ => sums.iter().for_each(|sum| body.accumulate(sum)),
    }
    if let Some(previous) = body.previous.take() {
        let value = body.value(previous.ty);
        body.case.named(&previous.next(), format!("bitcast {0} {value} to {0}", previous.ty));
    }
    body.case.line("br label %latch".into());
    body.case.line("latch:".into());
    body.case.named("%cursor.next", format!("getelementptr inbounds i8, ptr %cursor, i64 {}", body.record));
    let (step, test, bound) =
        if descends { (-1, "sgt", first.to_string()) } else { (1, pick(rng, &["slt", "ult"]), count) };
    let (step, test) = if one_in(rng, 8) { (step * rng.i32(2..=3), test) } else { (step, pick(rng, &[test, "ne"])) };
    body.case.named("%count.next", format!("add nsw {counter} %count, {step}"));
    let again = body.case.fixed(format!("icmp {test} {counter} %count.next, {bound}"));
    body.case.line(format!("br i1 {again}, label %loop, label %done"));
    body.finish(&sums, exits_early, rows)
}

impl Body {
    fn carried(&mut self) -> Carried {
        let ty = Ty::plain(&mut self.rng);
        let start = if self.rng.bool() { ty.any_number(&mut self.rng) } else { self.case.param(ty) };
        Carried { ty, name: format!("%{}", self.case.fresh("s")), start }
    }

    fn expression(&mut self, ty: Ty) -> Expression {
        let depth = if ty.bits == 1 { self.rng.u32(..2) } else { pick(&mut self.rng, &[1, 1, 2, 2, 3]) };
        Expression::new(
            &mut self.rng,
            ty,
            Style { architecture: self.architecture, depth, rearranging: 0, has_odd_types: false },
        )
    }

    fn value(&mut self, ty: Ty) -> String {
        let expression = self.expression(ty);
        self.write(&expression, 0)
    }

    /// Writes an expression for one member of a group.
    fn write(&mut self, expression: &Expression, member: i64) -> String {
        let mut variety = (member > 0 && self.rng.bool()).then(|| self.rng.fork());
        let mut case = std::mem::take(&mut self.case);
        let value = expression.write(&mut case, variety.as_mut(), &mut |case, input| {
            let (ty, stream) = (input.ty, self.streams[input.number as usize]);
            match &self.previous {
                Some(previous) if previous.ty == ty && input.number == 1 => previous.name.clone(),
                _ if input.number == 3 && stream.offset == 0 => self.invariants.get(case, ty),
                _ if input.number == 3 && !ty.is_float && ty.bits < 64 => {
                    case.value(ty, format!("trunc i64 %i to {ty}"))
                }
                _ => {
                    let address = self.address(case, ty, input.number % 2, stream, member % stream.stride.abs());
                    case.value(ty, format!("load {ty}, ptr {address}, align {}", ty.bits / 8))
                }
            }
        });
        self.case = case;
        value
    }

    /// The address of a member of this iteration's record. A negative stride counts down from above most loops' ends.
    fn address(&mut self, case: &mut Case, ty: Ty, array: u32, stream: Stream, member: i64) -> String {
        let Stream { stride, offset, form } = stream;
        let size = i64::from(ty.bits / 8);
        let position = match form {
            Index::Cursor if self.record % size == 0 => {
                return case
                    .fixed(format!("getelementptr inbounds i8, ptr %cursor, i64 {}", member * size % self.record));
            }
            Index::Pitched => {
                let any = self.invariants.get(case, Ty::int(64));
                let pitch = case.fixed(format!("and i64 {any}, 3"));
                case.fixed(format!("mul nsw i64 %i, {pitch}"))
            }
            Index::Slowed(shift) => case.fixed(format!("lshr i64 %i, {shift}")),
            Index::LookedUp => {
                let byte = self.arrays.load(case, Ty::int(8), 1, "%i");
                let small = case.fixed(format!("and i8 {byte}, 63"));
                case.fixed(format!("zext i8 {small} to i64"))
            }
            _ => "%i".into(),
        };
        let scaled = if stride == 1 { position } else { case.fixed(format!("mul nsw i64 {position}, {stride}")) };
        let offset = offset + member + if stride < 0 { 80 } else { 0 };
        let mut index = if offset == 0 { scaled } else { case.fixed(format!("add nsw i64 {scaled}, {offset}")) };
        if let Index::Narrow(bits, extend) = form {
            let (ty, start) = (Ty::int(bits), self.invariants.get(case, Ty::int(bits)));
            let narrow = case.fixed(format!("trunc i64 {index} to {ty}"));
            let sum = case.fixed(format!("add {ty} {narrow}, {start}"));
            index = case.fixed(format!("{extend} {ty} {sum} to i64"));
        }
        self.arrays.address(case, ty, array, &index)
    }

    /// Stores to the members of a record, some of which may be left out: always, on a condition, or in both its arms.
    fn store_group(&mut self) {
        let rng = &mut self.rng;
        let (ty, array) = (Ty::plain(rng), pick(rng, &[0, OUTPUT, OUTPUT]));
        let (stride, offset) = (pick(rng, &[1, 1, 1, 1, 1, -1, 2, 3, 4, 5]), pick(rng, &[0, 0, 0, 1, 4, -2, 16]));
        let (stream, gap, arms) =
            (Stream::any(rng, stride, offset), rng.i64(1..12), pick(rng, &[0, 0, 0, 0, 0, 1, 1, 2]));
        let store = |body: &mut Body| {
            let expression = body.expression(ty);
            for member in (0..stride.abs()).filter(|&member| member != gap) {
                let value = if one_in(&mut body.rng, 8) { body.value(ty) } else { body.write(&expression, member) };
                let mut case = std::mem::take(&mut body.case);
                let address = body.address(&mut case, ty, array, stream, member);
                case.line(format!("store {ty} {value}, ptr {address}, align {}", ty.bits / 8));
                body.case = case;
            }
        };
        if arms == 0 {
            return store(self);
        }
        let (join, condition) = (self.case.fresh("join"), self.value(Ty::int(1)));
        self.case.line(format!("br i1 {condition}, label %{join}.0, label %{join}.1"));
        for arm in 0..2 {
            self.case.line(format!("{join}.{arm}:"));
            if arm < arms {
                store(self);
            }
            self.case.line(format!("br label %{join}"));
        }
        self.case.line(format!("{join}:"));
    }

    /// A minimum or a maximum, with the index or some other value of the iteration that gave it.
    fn select_best(&mut self, best: &Carried, companions: &[Carried]) {
        let (ty, key) = (best.ty, self.value(best.ty));
        let tests: &[&str] = match ty.is_float {
            true => &["fcmp olt", "fcmp oge", "fcmp ugt", "fcmp nnan ogt", "fcmp nnan ole"],
            false => &["icmp slt", "icmp sge", "icmp ugt", "icmp ule"],
        };
        let wins = self.case.fixed(format!("{} {ty} {key}, {}", pick(&mut self.rng, tests), best.name));
        self.case.named(&best.next(), format!("select i1 {wins}, {ty} {key}, {ty} {}", best.name));
        for companion @ Carried { ty, name, .. } in companions {
            let value = if ty.is_float || one_in(&mut self.rng, 4) { self.value(*ty) } else { self.index(*ty) };
            self.case.named(&companion.next(), format!("select i1 {wins}, {ty} {value}, {ty} {name}"));
        }
    }

    fn index(&mut self, ty: Ty) -> String {
        self.case.fixed(format!("{} i64 %i to {ty}", if ty.bits == 64 { "bitcast" } else { "trunc" }))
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
                let found = if self.rng.bool() { self.index(ty) } else { ty.any_number(&mut self.rng) };
                format!("select i1 {}, {ty} {found}, {ty} {}", self.value(Ty::int(1)), sum.name)
            }
            _ => format!("bitcast {ty} {total} to {ty}"),
        };
        self.case.named(&sum.next(), next);
    }

    /// Stores the sums, and returns where an early exit was taken.
    fn finish(mut self, sums: &[Carried], exits_early: bool, rows: u32) -> Case {
        self.case.line("done:".into());
        let early = |value: &str| if exits_early { format!(", [ {value}, %loop ]") } else { String::new() };
        let position = self.case.fixed(format!("phi i64 [ -1, %before ], [ -2, %latch ]{}", early("%i")));
        let total = |sum: &Carried| {
            format!("phi {} [ {}, %before ], [ {}, %latch ]{}", sum.ty, sum.start, sum.next(), early(&sum.name))
        };
        let totals: Vec<String> = sums.iter().map(|sum| self.case.fixed(total(sum))).collect();
        for (index, (sum, total)) in sums.iter().zip(totals).enumerate() {
            self.arrays.store(&mut self.case, sum.ty, OUTPUT + 1, &index.to_string(), &total);
        }
        if rows > 1 {
            self.case.named("%row.next", "add nuw i64 %row, 5".into());
            let again = self.case.fixed(format!("icmp ult i64 %row.next, {}", 5 * rows));
            self.case.line(format!("br i1 {again}, label %before, label %end"));
            self.case.line("end:".into());
        }
        self.case.finish(exits_early.then(|| ("i64".into(), position)))
    }
}
