//! Loops that only a canonical form or a look-up makes fast: piecewise functions of one value, carried flags,
//! polynomials of counters, copies of small records, rounded floats, small tables, wide invariants, blends and transposes.

use fastrand::Rng;

use super::Arrays;
use super::straight::OUTPUT;
use crate::fuzz::case::Case;
use crate::fuzz::types::{Ty, one_in, pick};

struct Program {
    rng: Rng,
    case: Case,
    arrays: Arrays,
    /// The variables that last from one iteration to the next, which are stored in the end.
    states: Vec<(Ty, String)>,
}

pub fn generate(rng: &mut Rng) -> Case {
    let mut case = Case::default();
    let count = case.param("i64");
    let count = case.fixed(format!("and i64 {count}, 127"));
    let mut states = Vec::new();
    for ty in [Ty::int(8), any_int(rng), any_int(rng)] {
        let (state, start) = (case.fixed(format!("alloca {ty}")), case.param(ty));
        let start = if rng.bool() { start } else { rng.u8(..2).to_string() };
        case.essential(format!("store {ty} {start}, ptr {state}"));
        states.push((ty, state));
    }
    for line in ["br label %before", "before:", "br label %loop", "loop:"] {
        case.line(line.into());
    }
    case.named("%i", "phi i64 [ 0, %before ], [ %i.next, %latch ]".into());
    let mut program = Program { rng: rng.fork(), case, arrays: Arrays::new(rng), states };
    let kinds = [
        Program::piecewise,
        Program::piecewise,
        Program::flag,
        Program::polynomials,
        Program::record,
        Program::rounding,
        Program::table,
        Program::table,
        Program::cases,
        Program::fields,
        Program::wide_invariant,
        Program::blend,
        Program::transpose,
    ];
    for _ in 0..1 + u32::from(one_in(rng, 5)) {
        pick(rng, &kinds)(&mut program);
    }
    let Program { mut case, mut arrays, states, .. } = program;
    case.line("br label %latch".into());
    case.line("latch:".into());
    case.named("%i.next", "add nuw nsw i64 %i, 1".into());
    let again = case.fixed(format!("icmp ult i64 %i, {count}"));
    case.line(format!("br i1 {again}, label %loop, label %after"));
    case.line("after:".into());
    for (place, (ty, state)) in states.iter().enumerate() {
        let last = case.fixed(format!("load {ty}, ptr {state}"));
        arrays.store(&mut case, *ty, OUTPUT + 1, &place.to_string(), &last);
    }
    case.finish(None)
}

fn any_int(rng: &mut Rng) -> Ty {
    Ty::int(pick(rng, &[8, 16, 32, 64]))
}

impl Program {
    fn input(&mut self, ty: Ty) -> String {
        self.arrays.load(&mut self.case, ty, self.rng.u32(..2), "%i")
    }

    fn output(&mut self, ty: Ty, value: &str) {
        self.arrays.store(&mut self.case, ty, OUTPUT, "%i", value);
    }

    fn resize(&mut self, x: &str, from: Ty, to: Ty) -> String {
        let cast = if to.bits < from.bits { "trunc" } else { pick(&mut self.rng, &["zext", "sext"]) };
        if from == to { x.into() } else { self.case.value(to, format!("{cast} {from} {x} to {to}")) }
    }

    /// Adds instructions that are named `A`, `B`... in turn and read `X`, with `T` for their type. Returns the last.
    fn spell(&mut self, ty: Ty, x: &str, lines: &str) -> String {
        let mut names = vec![('X', x.to_string()), ('T', ty.to_string())];
        for (letter, line) in ('A'..).zip(lines.split("; ")) {
            let text = names.iter().fold(line.to_string(), |text, (letter, name)| text.replace(*letter, name));
            names.push((letter, self.case.fixed(text)));
        }
        names[names.len() - 1].1.clone()
    }

    fn piecewise(&mut self) {
        let (narrow, ty) = (any_int(&mut self.rng), Ty::int(pick(&mut self.rng, &[16, 32, 32, 64])));
        let [a, b] = [0, 1].map(|_| {
            let loaded = self.input(narrow);
            self.resize(&loaded, narrow, ty)
        });
        let op = pick(&mut self.rng, &["add", "sub", "add nsw", "sub nsw"]);
        let mut x = self.case.value(ty, format!("{op} {ty} {a}, {b}"));
        for _ in 0..self.rng.u32(1..=2) {
            let (top, bits) = (ty.bits - 1, pick(&mut self.rng, &[7, 8, 8, 10, 15]));
            let most = (1i32 << bits) - 1;
            let near = (most + pick(&mut self.rng, &[0, 0, 0, 0, -1, 1])).min(i16::MAX.into());
            let (order, exact) =
                (pick(&mut self.rng, &["sgt", "sge", "ugt", "uge", "slt"]), pick(&mut self.rng, &["", "nsw"]));
            let spellings = [
                format!("icmp {order} T X, {near}; sext i1 A to T; or T B, X; and T C, {most}"),
                format!("sub {exact} T {near}, X; ashr T A, {top}; or T B, X; and T C, {most}"),
                format!("sub {exact} T 0, X; ashr T A, {top}; and T B, X"),
                format!("ashr T X, {top}; xor T A, -1; and T B, X"),
                format!("ashr T X, {top}; or T A, 1; mul {exact} T B, X"),
                format!("ashr T X, {top}; add T X, X; and T A, B; sub T X, C"),
                format!("icmp {order} T X, 0; sub {exact} T {b}, {a}; select i1 A, T X, T B"),
                format!("lshr T X, {bits}; sub T 0, A; or T B, X; and T C, {near}"),
                format!(
                    "and T X, {}; icmp ne T A, 0; xor T X, -1; ashr T C, {top}; and T D, {near}; select i1 B, T E, T X",
                    !most
                ),
                format!(
                    "trunc T X to i8; sext i8 A to T; icmp eq T B, X; ashr T X, {top}; xor T D, 127; select i1 C, T X, T E"
                ),
                format!(
                    "icmp {order} T X, {near}; select i1 A, T {most}, T X; icmp slt T X, {}; select i1 C, T {0}, T B",
                    -near
                ),
                format!("icmp {order} T {a}, {b}; zext i1 A to T; mul T B, X"),
                format!("icmp {order} T X, {}; select i1 A, T {b}, T 0", pick(&mut self.rng, &[0, -1])),
            ];
            let spelling = spellings[self.rng.usize(..spellings.len())].clone();
            x = self.spell(ty, &x, &spelling);
        }
        let result = any_int(&mut self.rng);
        let x = self.resize(&x, ty, result);
        self.output(result, &x);
    }

    fn flag(&mut self) {
        let ((ty, state), lane) = (self.states[self.rng.usize(..2)].clone(), any_int(&mut self.rng));
        let held = self.case.fixed(format!("load {ty}, ptr {state}"));
        let test = pick(&mut self.rng, &["icmp ne T X, 0", "trunc T X to i1"]);
        let was = self.spell(ty, &held, test);
        let (label, is_lazy, settled) = (self.case.fresh("lazy"), self.rng.bool(), self.rng.bool());
        if is_lazy {
            let targets = if settled { ["join", "test"] } else { ["test", "join"] };
            let [then, otherwise] = targets.map(|target| format!("label %{label}.{target}"));
            for line in [format!("br label %{label}"), format!("{label}:"), format!("br i1 {was}, {then}, {otherwise}")]
            {
                self.case.line(line);
            }
            self.case.line(format!("{label}.test:"));
        }
        let x = self.input(lane);
        let tests = if settled {
            ["eq T A, 5", "ugt T A, 125", "slt T X, -126"]
        } else {
            ["ne T A, 5", "ult T A, 126", "sle T -126, X"]
        };
        let test = pick(&mut self.rng, &tests);
        let rare = self.spell(lane, &x, &format!("and T X, 127; icmp {test}"));
        let now = if is_lazy {
            self.case.line(format!("br label %{label}.join"));
            self.case.line(format!("{label}.join:"));
            let kept = settled != one_in(&mut self.rng, 10);
            self.case.fixed(format!("phi i1 [ {kept}, %{label} ], [ {rare}, %{label}.test ]"))
        } else if one_in(&mut self.rng, 3) {
            let [first, second] = if self.rng.bool() { [&was, &rare] } else { [&rare, &was] };
            let arms = if settled { format!("i1 true, i1 {second}") } else { format!("i1 {second}, i1 false") };
            self.case.fixed(format!("select i1 {first}, {arms}"))
        } else {
            let op = pick(&mut self.rng, &["and", "or", "xor"]);
            self.spell(ty, &was, &format!("zext i1 X to T; zext i1 {rare} to T; {op} T A, B; icmp ne T C, 0"))
        };
        let now = self.spell(ty, &now, "zext i1 X to T");
        self.case.essential(format!("store {ty} {now}, ptr {state}"));
    }

    fn polynomials(&mut self) {
        let mut known = vec![(Ty::int(64), "%i".to_string())];
        for (ty, state) in self.states.clone().into_iter().skip(1) {
            let mut term = self.case.param(ty);
            for _ in 0..self.rng.u32(1..4) {
                let (from, factor) = known[self.rng.usize(..known.len())].clone();
                let (factor, small) = (self.resize(&factor, from, ty), self.rng.u8(..7));
                let op = pick(&mut self.rng, &["mul", "mul", "add", "sub"]);
                let then = pick(&mut self.rng, &["add", "shl", "mul", "mul", "xor"]);
                term = self.spell(ty, &term, &format!("{op} T {factor}, X; {then} T A, {small}"));
            }
            let held = self.case.fixed(format!("load {ty}, ptr {state}"));
            let op = pick(&mut self.rng, &["add", "add", "sub"]);
            let sum = self.spell(ty, &term, &format!("{op} T {held}, X"));
            self.case.essential(format!("store {ty} {sum}, ptr {state}"));
            known.push((ty, if self.rng.bool() { held } else { sum }));
        }
    }

    /// Where each iteration's record lies in an array of bytes, counted from either end.
    fn record_address(&mut self, array: u32, size: u32) -> String {
        let number = if one_in(&mut self.rng, 3) { "sub nsw i64 127, %i" } else { "add nsw i64 %i, 0" };
        let stride = size + pick(&mut self.rng, &[0, 0, 0, 1, size]);
        let offset = self.spell(Ty::int(64), "", &format!("{number}; mul nsw T A, {stride}"));
        self.arrays.address(&mut self.case, Ty::int(8), array, &offset)
    }

    fn record(&mut self) {
        let size = pick(&mut self.rng, &[3, 3, 5, 6, 12, 16]);
        let [from, to] = [0, OUTPUT].map(|array| self.record_address(array, size));
        if self.rng.bool() {
            let copy = pick(&mut self.rng, &["memcpy", "memmove"]);
            return self
                .case
                .line(format!("call void @llvm.{copy}.p0.p0.i64(ptr {to}, ptr {from}, i64 {size}, i1 false)"));
        }
        let (shift, mask) = (pick(&mut self.rng, &[8, 16, 4]), pick(&mut self.rng, &[255, 255, 65535, 65280]));
        let lines = format!("load T, ptr X, align 1; lshr T A, {shift}; and T B, {mask}; shl T A, 16; or T C, D");
        let changed = self.spell(Ty::int(8 * size), &from, &lines);
        self.case.line(format!("store i{} {changed}, ptr {to}, align 1", 8 * size));
    }

    fn rounding(&mut self) {
        let (whole, ty) = (Ty::int(32), Ty::int(pick(&mut self.rng, &[16, 32, 64])));
        let (float, suffix) = pick(&mut self.rng, &[("float", "f32"), ("double", "f64")]);
        let (x, scale) = (self.input(whole), pick(&mut self.rng, &["0.25", "0.5", "1.0", "1024.0", "16777216.0"]));
        let mut x = self.spell(whole, &x, &format!("sitofp T X to {float}; fmul {float} A, {scale}"));
        for (test, sign) in [("ogt", ""), ("olt", "-")] {
            let limit = format!("{sign}{}", pick(&mut self.rng, &["255.0", "32768.0", "2147483648.0", "4294967296.0"]));
            if self.rng.bool() {
                let lines = format!("fcmp {test} {float} X, {limit}; select i1 A, {float} {limit}, {float} X");
                x = self.spell(whole, &x, &lines);
            }
        }
        let round = match pick(&mut self.rng, &["lrint", "lround", "fptosi"]) {
            "fptosi" => format!("fptosi {float} X to T"),
            name => format!("call T @llvm.{name}.i64.{suffix}({float} X)"),
        };
        let limit = pick(&mut self.rng, &[100, 32767, 2147483647, 2147483648i64]);
        let clamp = format!("; call T @llvm.smin.i64(T A, T {limit}); call T @llvm.smax.i64(T B, T {})", !limit);
        let lines = if self.rng.bool() { round + &clamp } else { round };
        let rounded = self.spell(Ty::int(64), &x, &lines);
        let rounded = self.resize(&rounded, Ty::int(64), ty);
        self.output(ty, &rounded);
    }

    fn table(&mut self) {
        let (ty, lane, word) = (any_int(&mut self.rng), any_int(&mut self.rng), Ty::int(64));
        let (count, fields) =
            (pick(&mut self.rng, &[2, 4, 7, 16, 16, 20, 32, 64, 100]), pick(&mut self.rng, &[1, 1, 1, 3]));
        let table = if one_in(&mut self.rng, 3) {
            let start = self.rng.u32(..16).to_string();
            self.arrays.address(&mut self.case, ty, 2, &start)
        } else {
            let (name, shift) = (format!("@NAME.{}", self.case.fresh("table")), 64 - self.rng.u32(4..=ty.bits));
            let entries: Vec<String> =
                (0..count * fields).map(|_| format!("{ty} {}", self.rng.i64(..) >> shift)).collect();
            let kind = pick(&mut self.rng, &["constant", "constant", "global"]);
            self.case.globals += &format!("{name} = {kind} [{} x {ty}] [{}]\n", count * fields, entries.join(", "));
            name
        };
        let x = self.input(lane);
        let bounded = match self.rng.u8(..3) {
            0 => format!("urem T X, {count}"),
            1 => format!("call T @llvm.umin.{lane}(T X, T {})", count - 1),
            _ => format!("and T X, {}", count - 1),
        };
        let index = self.spell(lane, &x, &bounded);
        let (index, field) = (self.resize(&index, lane, word), self.rng.u32(..fields));
        let lines = format!(
            "getelementptr inbounds [{fields} x T], ptr {table}, i64 X; getelementptr inbounds T, ptr A, i64 {field}; load T, ptr B"
        );
        let entry = self.spell(ty, &index, &lines);
        self.output(ty, &entry);
    }

    /// A table without memory: a shifted word, or a chain of selects.
    fn cases(&mut self) {
        let (lane, ty, word) = (any_int(&mut self.rng), any_int(&mut self.rng), Ty::int(64));
        let x = self.input(lane);
        if one_in(&mut self.rng, 3) {
            let (x, step) = (self.resize(&x, lane, word), self.rng.u32(..5));
            let (shift, table) = (pick(&mut self.rng, &["lshr", "ashr"]), self.rng.i64(..));
            let entry =
                self.spell(word, &x, &format!("and T X, {}; shl T A, {step}; {shift} T {table}, B", 63 >> step));
            let entry = self.resize(&entry, word, ty);
            return self.output(ty, &entry);
        }
        let (mask, first) = (pick(&mut self.rng, &[7, 31, -1]), pick(&mut self.rng, &[0, 0, 3, -6, 120]));
        let (x, mut entry) = (self.spell(lane, &x, &format!("and T X, {mask}")), self.rng.i8(..).to_string());
        let tests: &[&str] = if self.rng.bool() { &["eq"] } else { &["eq", "ult", "sgt"] };
        for _ in 0..self.rng.u32(2..7) {
            let (case, own) = (first + self.rng.i8(0..8), self.rng.i8(..));
            let (test, then) = (pick(&mut self.rng, tests), pick(&mut self.rng, &["add", "udiv", "srem", "lshr"]));
            entry = self.spell(ty, &entry, &format!("icmp {test} {lane} {x}, {case}; select i1 A, T {own}, T X"));
            if tests.len() > 1 && one_in(&mut self.rng, 4) {
                entry = self.spell(ty, &entry, &format!("{then} T X, 3"));
            }
        }
        self.output(ty, &entry);
    }

    /// Some bits of a word that is put together from bytes.
    fn fields(&mut self) {
        let (byte, ty) = (Ty::int(8), Ty::int(pick(&mut self.rng, &[16, 32, 32, 64])));
        let (mut word, apart) = ("0".to_string(), pick(&mut self.rng, &[8, 8, 8, 7, 5]));
        for place in 0..self.rng.u32(2..=4).min(ty.bits / 8) {
            let field = self.arrays.load(&mut self.case, byte, place, "%i");
            word = self.spell(ty, &word, &format!("zext i8 {field} to T; shl T A, {}; or T B, X", place * apart));
        }
        let (shift, count) = (pick(&mut self.rng, &["lshr", "ashr"]), self.rng.u32(1..ty.bits.min(30)));
        let (mask, result) = (pick(&mut self.rng, &[-1, 7, 63, 255, 1023]), any_int(&mut self.rng));
        let back = if self.rng.bool() { 0 } else { self.rng.u32(..ty.bits) };
        let source = if one_in(&mut self.rng, 3) {
            let half = self.input(Ty::int(16));
            self.resize(&half, Ty::int(16), ty)
        } else {
            word
        };
        let bits = self.spell(ty, &source, &format!("{shift} T X, {count}; and T A, {mask}; shl T B, {back}"));
        let bits = self.resize(&bits, ty, result);
        self.output(result, &bits);
    }

    /// A narrow lane meets a limit or a count of bits that may be too large for it.
    fn wide_invariant(&mut self) {
        let (lane, ty) = (Ty::int(pick(&mut self.rng, &[8, 16])), Ty::int(pick(&mut self.rng, &[32, 32, 64])));
        let (loaded, any) = (self.input(lane), self.case.param(ty));
        let x = self.resize(&loaded, lane, ty);
        let lines = if self.rng.bool() {
            let shift = pick(&mut self.rng, &["shl", "lshr", "ashr"]);
            format!("and T {any}, {}; {shift} T X, A", pick(&mut self.rng, &[15, 31]))
        } else {
            let test = pick(&mut self.rng, &["slt", "sge", "sgt", "ult", "ule", "ugt", "eq", "ne"]);
            let operands = pick(&mut self.rng, &["X, B", "B, X"]);
            let unused = ty.bits - lane.bits - self.rng.u32(..3);
            format!("shl T {any}, {unused}; ashr T A, {unused}; icmp {test} T {operands}; select i1 C, T X, T 3")
        };
        let (result, kept) = (self.spell(ty, &x, &lines), pick(&mut self.rng, &[lane, lane, Ty::int(16)]));
        let result = self.resize(&result, ty, kept);
        self.output(kept, &result);
    }

    /// Two bytes with weights that add up to a constant.
    fn blend(&mut self) {
        let (byte, ty, total) = (Ty::int(8), Ty::int(32), pick(&mut self.rng, &[256, 256, 256, 128, 255, 512]));
        let weight = if self.rng.bool() { self.case.param(byte) } else { self.input(byte) };
        let [a, b] = [0, 1].map(|array| self.arrays.load(&mut self.case, byte, array, "%i"));
        let [a, b, weight] = [a, b, weight].map(|value| {
            let extension = if one_in(&mut self.rng, 10) { "sext" } else { "zext" };
            self.case.fixed(format!("{extension} i8 {value} to {ty}"))
        });
        let (op, shift) = (pick(&mut self.rng, &["add", "add", "sub"]), pick(&mut self.rng, &[8, 8, 0, 4]));
        let lines =
            format!("sub T {total}, X; mul T {a}, A; mul T {b}, X; {op} T C, B; add T D, 128; lshr T E, {shift}");
        let (mixed, kept) = (self.spell(ty, &weight, &lines), Ty::int(pick(&mut self.rng, &[8, 8, 16])));
        let mixed = self.resize(&mixed, ty, kept);
        self.output(kept, &mixed);
    }

    /// One lane of each of some rows becomes a record, and records may overlap.
    fn transpose(&mut self) {
        let (ty, word) = (Ty::int(pick(&mut self.rng, &[8, 8, 16, 32])), Ty::int(64));
        let (rows, stride) = (pick(&mut self.rng, &[3, 4, 8, 16]), self.case.param("i64"));
        let record = self.spell(word, &stride, "and T X, 15; mul nuw nsw T A, %i");
        for row in 0..rows {
            let from = self.spell(word, &stride, &format!("and T X, 63; mul nuw nsw T A, {row}; add nuw nsw T B, %i"));
            let to = self.spell(word, &record, &format!("add nuw nsw T X, {row}"));
            let lane = self.arrays.load(&mut self.case, ty, 0, &from);
            self.arrays.store(&mut self.case, ty, OUTPUT, &to, &lane);
        }
    }
}
