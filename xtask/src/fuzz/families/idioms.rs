//! The spellings that the optimizer replaces as a whole, each often a little wrong, inside a counted loop: bit counts,
//! tests and reversals, checksums, clamps, totals in memory, rows a stride apart, and a first iteration that differs.

use fastrand::Rng;

use super::straight::OUTPUT;
use super::{Arrays, any_reduction, combine};
use crate::fuzz::case::Case;
use crate::fuzz::types::{Ty, one_in, pick};

struct Program {
    rng: Rng,
    case: Case,
    arrays: Arrays,
    ty: Ty,
    /// A variable that lasts from one iteration to the next.
    state: String,
    stride: String,
}

pub fn generate(rng: &mut Rng) -> Case {
    let (mut case, ty) = (Case::default(), Ty::int(pick(rng, &[8, 16, 32, 64])));
    let [count, stride] = [63, 31].map(|most| {
        let param = case.param("i64");
        case.fixed(format!("and i64 {param}, {most}"))
    });
    let state = case.fixed(format!("alloca {ty}"));
    case.essential(format!("store {ty} {}, ptr {state}", rng.i8(..)));
    for line in ["br label %before", "before:", "br label %loop", "loop:"] {
        case.line(line.into());
    }
    case.named("%i", "phi i64 [ 0, %before ], [ %i.next, %latch ]".into());
    let mut program = Program { rng: rng.fork(), case, arrays: Arrays::new(rng), ty, state, stride };
    let mut value = program.arrays.load(&mut program.case, ty, 0, "%i");
    for _ in 0..rng.u32(1..=2) {
        let idioms = [
            Program::bit_loop,
            Program::parallel_count,
            Program::reversal,
            Program::bit_test,
            Program::checksum,
            Program::clamp,
            Program::total,
            Program::rows,
            Program::first_differs,
        ];
        value = pick(rng, &idioms)(&mut program, &value);
    }
    let Program { mut case, mut arrays, state, .. } = program;
    if rng.bool() {
        arrays.store(&mut case, ty, OUTPUT, "%i", &value);
    } else {
        let sum = case.fixed(format!("load {ty}, ptr {state}"));
        let sum = case.value(ty, format!("{} {ty} {sum}, {value}", pick(rng, &["add", "xor"])));
        case.line(format!("store {ty} {sum}, ptr {state}"));
    }
    case.line("br label %latch".into());
    case.line("latch:".into());
    case.named("%i.next", "add nuw nsw i64 %i, 1".into());
    let again = case.fixed(format!("icmp ult i64 %i, {count}"));
    case.line(format!("br i1 {again}, label %loop, label %after"));
    case.line("after:".into());
    let last = case.fixed(format!("load {ty}, ptr {state}"));
    arrays.store(&mut case, ty, OUTPUT, "64", &last);
    case.finish(None)
}

impl Program {
    fn apply(&mut self, op: &str, a: &str, b: &str) -> String {
        self.case.value(self.ty, format!("{op} {} {a}, {b}", self.ty))
    }

    /// The low bits of `bits` as a constant, now and then with one of them flipped.
    fn nearly(&mut self, bits: u64) -> String {
        let flip = if one_in(&mut self.rng, 40) { 1 << self.rng.u32(..self.ty.bits) } else { 0 };
        let unused = 64 - self.ty.bits;
        (((bits ^ flip) << unused) as i64 >> unused).to_string()
    }

    fn with(&mut self, op: &str, x: &str, bits: u64) -> String {
        let constant = self.nearly(bits);
        self.apply(op, x, &constant)
    }

    fn bit_loop(&mut self, x: &str) -> String {
        let (ty, label) = (self.ty, self.case.fresh("bits"));
        let (predicate, bound) = pick(&mut self.rng, &[("ne", 0), ("ne", 0), ("ugt", 1), ("ugt", 127), ("ugt", 5)]);
        let enters = if self.rng.bool() {
            self.case.fixed(format!("icmp {predicate} {ty} {x}, {bound}"))
        } else {
            "true".into()
        };
        let shift = self.rng.u32(1..8);
        let step = match self.rng.u8(..4) {
            0 => format!("and {ty} %L.x, %L.less"),
            1 => format!("shl {ty} %L.x, {shift}"),
            2 => format!("lshr {ty} %L.x, {shift}"),
            _ => format!("lshr {ty} %L.x, 1"),
        };
        let (start, stride) = (self.rng.i8(-1..2), self.rng.i8(1..3));
        let lines = format!(
            "br label %L.before;L.before:;br i1 {enters}, label %L, label %L.after;L:;\
             %L.x = phi {ty} [ {x}, %L.before ], [ %L.rest, %L ];%L.n = phi {ty} [ {start}, %L.before ], [ %L.more, %L ];\
             %L.less = add {ty} %L.x, -1;%L.rest = {step};%L.more = add {ty} %L.n, {stride};\
             %L.again = icmp {predicate} {ty} %L.rest, {bound};br i1 %L.again, label %L, label %L.after;L.after:"
        );
        lines.replace('L', &label).split(';').for_each(|line| self.case.line(line.into()));
        self.case.fixed(format!("phi {ty} [ {}, %{label}.before ], [ %{label}.more, %{label} ]", self.rng.i8(0..2)))
    }

    fn parallel_count(&mut self, x: &str) -> String {
        let in_bytes = |byte: u64| byte * (u64::MAX / 0xff);
        let odd = self.with("lshr", x, 1);
        let odd = self.with("and", &odd, in_bytes(0x55));
        let pairs = self.apply("sub", x, &odd);
        let high = self.with("lshr", &pairs, 2);
        let [low, high] = [pairs, high].map(|half| self.with("and", &half, in_bytes(0x33)));
        let nibbles = self.apply("add", &high, &low);
        let high = self.with("lshr", &nibbles, 4);
        let bytes = self.apply("add", &nibbles, &high);
        let bytes = self.with("and", &bytes, in_bytes(0x0f));
        let sums = self.with("mul", &bytes, in_bytes(1));
        self.with("lshr", &sums, (self.ty.bits - 8).into())
    }

    /// A choice by one bit, of `x` or of a word that all iterations share. The counter or `x` says which bit.
    fn bit_test(&mut self, x: &str) -> String {
        let ty = self.ty;
        let [counter, shared] = ["%i", &self.stride.clone()].map(|wide| match ty.bits {
            64 => wide.to_owned(),
            _ => self.case.fixed(format!("trunc i64 {wide} to {ty}")),
        });
        let places = 1 << self.rng.u32(1..=ty.bits.ilog2());
        let place = pick(&mut self.rng, &[&counter[..], &counter, x]);
        let count = self.apply("and", place, &(places - 1).to_string());
        let (shift, word) = (pick(&mut self.rng, &["lshr", "lshr", "ashr"]), pick(&mut self.rng, &[x, &shared]));
        let shifted = self.apply(shift, word, &count);
        let (bit, test) = (self.with("and", &shifted, 1), pick(&mut self.rng, &["eq", "ne"]));
        let holds = self.case.fixed(format!("icmp {test} {ty} {bit}, {}", self.rng.u8(..2)));
        self.case.value(ty, format!("select i1 {holds}, {ty} {x}, {ty} {}", self.rng.i8(..)))
    }

    fn reversal(&mut self, x: &str) -> String {
        let levels = self.rng.u32(3..=self.ty.bits.ilog2());
        let mut sizes: Vec<u64> = (0..levels).map(|level| 1 << level).collect();
        self.rng.shuffle(&mut sizes);
        let skipped = self.rng.u64(..2) * self.rng.u64(..8);
        let shift = pick(&mut self.rng, &["lshr", "ashr"]);
        let field = self.with(shift, x, skipped);
        sizes.into_iter().fold(field, |x, size| {
            let mask = (u64::MAX / ((1 << size) + 1)) & (u64::MAX >> (64 - (1 << levels)));
            let high = self.with("lshr", &x, size);
            let [low, high] = [x, high].map(|half| self.with("and", &half, mask));
            let raised = self.with("shl", &low, size);
            self.apply("or", &raised, &high)
        })
    }

    fn checksum(&mut self, x: &str) -> String {
        let (ty, is_reflected, style) = (self.ty, self.rng.bool(), self.rng.u8(..3));
        let (polynomial, top) = (self.rng.u64(..), u64::from(ty.bits - 1));
        let before = self.case.fixed(format!("load {ty}, ptr {}", self.state));
        let mut sum = self.apply("xor", &before, x);
        for _ in 0..pick(&mut self.rng, &[8, 8, 8, 5, 9]) {
            let shifted = self.with(if is_reflected { "lshr" } else { "shl" }, &sum, 1);
            let bit = if is_reflected { self.with("and", &sum, 1) } else { self.with("lshr", &sum, top) };
            sum = if style == 0 {
                let is_clear = self.case.fixed(format!("icmp eq {ty} {bit}, 0"));
                let reduced = self.with("xor", &shifted, polynomial);
                self.case.value(ty, format!("select i1 {is_clear}, {ty} {shifted}, {ty} {reduced}"))
            } else {
                let factor = if style == 1 { self.apply("sub", "0", &bit) } else { bit };
                let term = self.with(if style == 1 { "and" } else { "mul" }, &factor, polynomial);
                self.apply("xor", &shifted, &term)
            };
        }
        self.case.line(format!("store {ty} {sum}, ptr {}", self.state));
        "0".into()
    }

    fn clamp(&mut self, x: &str) -> String {
        let (ty, bits) = (self.ty, self.rng.u32(1..self.ty.bits));
        let (span, bias) = ((1 << bits) - 1, self.rng.u64(..2) << (bits - 1));
        let biased = self.with("add", x, bias);
        let is_outside = if self.rng.bool() {
            let high = self.with("and", &biased, !span);
            self.case.fixed(format!("icmp ne {ty} {high}, 0"))
        } else {
            let most = self.nearly(span);
            self.case.fixed(format!("icmp ugt {ty} {biased}, {most}"))
        };
        let (op, minuend) = pick(&mut self.rng, &[("xor", "-1"), ("sub", "0"), ("sub nsw", "0")]);
        let signed = if bias == 0 { self.apply(op, minuend, x) } else { x.into() };
        let sign = self.with("ashr", &signed, (ty.bits - 1).into());
        let bound = self.with(if bias == 0 { "and" } else { "xor" }, &sign, span - bias);
        self.case.value(ty, format!("select i1 {is_outside}, {ty} {bound}, {ty} {x}"))
    }

    fn total(&mut self, x: &str) -> String {
        let (array, place) = (pick(&mut self.rng, &[0, OUTPUT, 1]), self.rng.u32(..66).to_string());
        let before = self.arrays.load(&mut self.case, self.ty, array, &place);
        let total = self.case.value(self.ty, combine(&any_reduction(&mut self.rng, self.ty), &before, x));
        self.arrays.store(&mut self.case, self.ty, array, &place, &total);
        match self.rng.u8(..6) {
            0 => total,
            1 if self.ty.bits > 8 => {
                let address = self.arrays.address(&mut self.case, self.ty, array, &place);
                let byte = self.case.fixed(format!("load i8, ptr {address}"));
                self.case.value(self.ty, format!("zext i8 {byte} to {}", self.ty))
            }
            _ => x.into(),
        }
    }

    fn rows(&mut self, x: &str) -> String {
        (0..self.rng.u32(2..8)).fold(x.into(), |value: String, _| {
            let row = self.case.fixed(format!("mul nsw i64 {}, {}", self.stride, self.rng.u32(..5)));
            let column = self.case.fixed(format!("add nsw i64 %i, {}", pick(&mut self.rng, &[0, 0, 0, 1, 3])));
            let (index, array) = (self.case.fixed(format!("add nsw i64 {row}, {column}")), self.rng.u32(..4) / 3);
            if self.rng.bool() {
                self.arrays.store(&mut self.case, self.ty, array, &index, &value);
                return self.with("add", &value, 1);
            }
            let loaded = self.arrays.load(&mut self.case, self.ty, array, &index);
            self.apply("xor", &value, &loaded)
        })
    }

    fn first_differs(&mut self, x: &str) -> String {
        let (ty, predicate) = (self.ty, pick(&mut self.rng, &["eq", "ne", "sgt", "ult"]));
        let test = self.case.fixed(format!("icmp {predicate} i64 %i, {}", self.rng.u8(..2)));
        let other = self.with("mul", x, 3);
        self.case.value(ty, format!("select i1 {test}, {ty} {x}, {ty} {other}"))
    }
}
