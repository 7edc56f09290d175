//! Loops that are versioned or split: strides known at run time, totals and bounds behind pointers, bitmaps at any
//! offset, tests on the counter, many arrays, and rows whose tests are lifted out of a nest. Pointers may overlap.

use fastrand::Rng;

use crate::fuzz::case::Case;
use crate::fuzz::types::{Ty, one_in, pick};

struct Writer<'a> {
    rng: &'a mut Rng,
    case: Case,
    /// The type of the counter `%i`, of its bound `count`, and of all indices.
    index: Ty,
    count: String,
    /// The type of the elements.
    ty: Ty,
    /// The flags of arithmetic on indices, and how they are extended.
    flags: &'static str,
    extension: &'static str,
    /// Small invariants of the index's type, and one that is mostly 1.
    numbers: [String; 2],
    stride: String,
    pointer: &'static str,
    arrays: Vec<String>,
    is_nested: bool,
    /// The block that is being written.
    block: String,
}

pub fn generate(rng: &mut Rng) -> Case {
    let mut case = Case::default();
    let (index, ty) = (Ty::int(pick(rng, &[32, 64])), Ty::int(pick(rng, &[8, 8, 16, 32, 64])));
    let count = case.param(index);
    let numbers = [0, pick(rng, &[0, 9])].map(|below| {
        let any = case.param(index);
        let small = case.fixed(format!("and {index} {any}, 31"));
        case.fixed(format!("sub {index} {small}, {below}"))
    });
    let any = case.param(index);
    let few = case.fixed(format!("urem {index} {any}, 3"));
    let is_unit = case.fixed(format!("icmp ne {index} {few}, 0"));
    let stride = case.fixed(format!("select i1 {is_unit}, {index} 1, {index} {}", pick(rng, &[0, 2, 3, -1])));
    let (flags, extension) = pick(rng, &[(" nsw", "sext"), (" nsw", "sext"), ("", "zext"), ("", "sext")]);
    let (pointer, is_nested) = (if one_in(rng, 4) { "ptr noalias" } else { "ptr" }, one_in(rng, 4));
    let (arrays, block) = (Vec::new(), "loop".into());
    Writer { rng, case, index, count, ty, flags, extension, numbers, stride, pointer, arrays, is_nested, block }.write()
}

impl Writer<'_> {
    fn write(mut self) -> Case {
        let (index, count) = (self.index, self.count.clone());
        self.case.line("br label %before".into());
        self.case.line("before:".into());
        if self.is_nested {
            self.case.named("%row", format!("phi {index} [ 0, %entry ], [ %row.next, %done ]"));
        }
        let first = if one_in(self.rng, 4) { self.number() } else { pick(self.rng, &[0, 0, 0, 1, 2]).to_string() };
        let enters = self.case.fixed(format!("icmp sgt {index} {count}, {first}"));
        self.case.line(format!("br i1 {enters}, label %loop, label %done"));
        self.case.line("loop:".into());
        let descends = one_in(self.rng, 8);
        let start = if descends { &count } else { &first };
        self.case.named("%i", format!("phi {index} [ {start}, %before ], [ %i.next, %latch ]"));
        let kind = self.rng.u8(..6);
        for _ in 0..self.rng.u32(1..=2) {
            match if one_in(self.rng, 5) { self.rng.u8(..6) } else { kind } {
                0 => self.strided(),
                1 => self.total(),
                2 => self.bitmap(),
                3 | 4 => self.edges(),
                _ => self.columns(),
            }
        }
        self.case.line("br label %latch".into());
        self.case.line("latch:".into());
        let (step, test, mut bound) =
            if descends { (-1, "sgt", first) } else { (pick(self.rng, &[1, 1, 1, 1, 2]), "slt", count) };
        if !descends && kind == 1 && one_in(self.rng, 3) {
            let place = self.array(3);
            let loaded = self.case.fixed(format!("load i8, ptr {place}"));
            let short = self.case.fixed(format!("and i8 {loaded}, 63"));
            bound = self.case.fixed(format!("zext i8 {short} to {index}"));
        }
        self.case.named("%i.next", format!("add nsw {index} %i, {step}"));
        let again = self.case.fixed(format!("icmp {test} {index} %i.next, {bound}"));
        self.case.line(format!("br i1 {again}, label %loop, label %done"));
        self.case.line("done:".into());
        let last = self.case.fixed(format!("phi {index} [ -1, %before ], [ %i, %latch ]"));
        if self.is_nested {
            self.case.named("%row.next", format!("add nuw nsw {index} %row, 1"));
            let rows = self.case.fixed(format!("and {index} {}, 7", self.numbers[0]));
            let again = self.case.fixed(format!("icmp ult {index} %row.next, {rows}"));
            self.case.line(format!("br i1 {again}, label %before, label %end"));
            self.case.line("end:".into());
        }
        self.case.finish(Some((index.to_string(), last)))
    }

    fn number(&mut self) -> String {
        self.numbers[self.rng.usize(..2)].clone()
    }

    fn array(&mut self, number: usize) -> String {
        while self.arrays.len() <= number {
            self.arrays.push(self.case.param(self.pointer));
        }
        self.arrays[number].clone()
    }

    fn arithmetic(&mut self, op: &str, a: &str, b: &str) -> String {
        self.case.fixed(format!("{op}{} {} {a}, {b}", self.flags, self.index))
    }

    fn element(&mut self, ty: Ty, array: usize, at: &str) -> String {
        let mut at = at.to_owned();
        if self.is_nested && array != 2 {
            let pitch = [&self.count, &self.numbers[1]][array % 2].clone();
            let row = self.arithmetic("mul", "%row", &pitch);
            at = self.arithmetic("add", &at, &row);
        }
        if self.index.bits < 64 {
            at = self.case.fixed(format!("{} {} {at} to i64", self.extension, self.index));
        }
        let array = self.array(array);
        self.case.fixed(format!("getelementptr inbounds {ty}, ptr {array}, i64 {at}"))
    }

    fn load(&mut self, array: usize, at: &str) -> String {
        let (ty, address) = (self.ty, self.element(self.ty, array, at));
        self.case.value(ty, format!("load {ty}, ptr {address}, align 1"))
    }

    fn store(&mut self, array: usize, at: &str, value: &str) {
        let address = self.element(self.ty, array, at);
        self.case.line(format!("store {} {value}, ptr {address}, align 1", self.ty));
    }

    fn mix(&mut self, a: &str, b: &str) -> String {
        let op = pick(self.rng, &["add", "sub", "xor", "or"]);
        self.case.value(self.ty, format!("{op} {} {a}, {b}", self.ty))
    }

    fn resize(&mut self, value: &str, from: Ty, to: Ty) -> String {
        let op = ["trunc", "bitcast", "zext"][(to.bits.cmp(&from.bits) as i8 + 1) as usize];
        self.case.fixed(format!("{op} {from} {value} to {to}"))
    }

    /// Writes `then` under a condition. Returns the block that skips it and the one that does not.
    fn only_if<T>(&mut self, condition: &str, then: impl FnOnce(&mut Self) -> T) -> (T, String, String) {
        let (arm, join) = (self.case.fresh("then"), self.case.fresh("join"));
        self.case.line(format!("br i1 {condition}, label %{arm}, label %{join}"));
        self.case.line(format!("{arm}:"));
        let result = then(self);
        self.case.line(format!("br label %{join}"));
        self.case.line(format!("{join}:"));
        (result, std::mem::replace(&mut self.block, join), arm)
    }

    /// Sometimes traps unless an index is below a length that mostly allows it.
    fn check(&mut self, at: &str) {
        if one_in(self.rng, 5) {
            let (index, passed) = (self.index, self.case.fresh("checked"));
            let length = self.case.fixed(format!("add {index} {}, {}", self.count, self.numbers[0]));
            let is_inside = self.case.fixed(format!("icmp ult {index} {at}, {length}"));
            self.case.line(format!("br i1 {is_inside}, label %{passed}, label %{passed}.not"));
            self.case.line(format!("{passed}.not:"));
            self.case.essential("call void @llvm.trap()".into());
            self.case.line("unreachable".into());
            self.case.line(format!("{passed}:"));
            self.block = passed;
        }
    }

    fn strided(&mut self) {
        let stride = self.stride.clone();
        let at = self.arithmetic("mul", "%i", &stride);
        let [from, to] = [(); 2].map(|()| if one_in(self.rng, 3) { "%i" } else { &at });
        let (old, new) = (self.load(0, to), self.load(1, from));
        let sum = self.mix(&old, &new);
        self.store(0, to, &sum);
    }

    fn total(&mut self) {
        let (ty, mut value) = (self.ty, self.load(1, "%i"));
        for field in 0..self.rng.u32(..4) {
            let invariant = self.load(2, &(field + 2).to_string());
            value = self.mix(&value, &invariant);
        }
        let (place, op) = (self.rng.u32(..2).to_string(), pick(self.rng, &["add", "sub", "or", "xor", "max", "set"]));
        let update = |this: &mut Self| {
            let new = match op {
                "max" | "set" => value.clone(),
                _ => {
                    let old = this.load(2, &place);
                    this.case.fixed(format!("{op} {ty} {old}, {value}"))
                }
            };
            this.store(2, &place, &new);
        };
        match self.rng.u8(..4) {
            0 => self.store(0, "%i", &value),
            1 | 2 if op == "max" => {
                let old = self.load(2, &place);
                let test = pick(self.rng, &["sgt", "ult", "uge", "ne"]);
                let condition = self.case.fixed(format!("icmp {test} {ty} {value}, {old}"));
                self.only_if(&condition, update);
            }
            1 => {
                let condition = self.case.fixed(format!("icmp sgt {ty} {value}, 5"));
                self.only_if(&condition, update);
            }
            _ => update(self),
        }
    }

    fn bitmap(&mut self) {
        let (index, ty, word) = (self.index, self.ty, Ty::int(pick(self.rng, &[8, 8, 8, 32, 64])));
        let offset = if self.rng.bool() { self.number() } else { self.rng.u32(..10).to_string() };
        let (bit, shift) =
            (self.arithmetic("add", "%i", &offset), if one_in(self.rng, 4) { 1 } else { word.bits.ilog2() });
        let (quotient, remainder) = match self.rng.u8(..4) {
            0 => (format!("sdiv {index} {bit}, {}", 1 << shift), format!("srem {index} {bit}, {}", 1 << shift)),
            way => {
                let op = if way == 1 { "ashr" } else { "lshr" };
                (format!("{op} {index} {bit}, {shift}"), format!("and {index} {bit}, {}", (1 << shift) - 1))
            }
        };
        let (quotient, mut remainder) = (self.case.fixed(quotient), self.case.fixed(remainder));
        self.check(&quotient);
        if one_in(self.rng, 4) {
            remainder = self.case.fixed(format!("xor {index} {remainder}, {}", (1 << shift) - 1));
        }
        let (address, place) = (self.element(word, 2, &quotient), self.resize(&remainder, index, word));
        let mut value = self.load(1, "%i");
        if one_in(self.rng, 5) {
            let record = self.arithmetic("mul", &quotient, "2");
            let at = self.arithmetic("add", &record, &offset);
            let field = self.load(2, &at);
            value = self.mix(&value, &field);
        }
        if self.rng.bool() {
            let bits = self.case.fixed(format!("load {word}, ptr {address}, align 1"));
            let moved = self.case.fixed(format!("lshr {word} {bits}, {place}"));
            let (low, test) = (self.case.fixed(format!("and {word} {moved}, 1")), pick(self.rng, &["eq", "ne"]));
            let is_set = self.case.fixed(format!("icmp {test} {word} {low}, 0"));
            let chosen = self.case.fixed(format!("select i1 {is_set}, {ty} {value}, {ty} 3"));
            return self.store(0, "%i", &chosen);
        }
        let (is_set, op) = (self.case.fixed(format!("icmp slt {ty} {value}, 0")), pick(self.rng, &["or", "xor"]));
        let update = |this: &mut Self, flag: &str| {
            let old = this.case.fixed(format!("load {word}, ptr {address}, align 1"));
            let moved = this.case.fixed(format!("shl {word} {flag}, {place}"));
            let new = this.case.fixed(format!("{op} {word} {old}, {moved}"));
            this.case.line(format!("store {word} {new}, ptr {address}, align 1"));
        };
        if self.rng.bool() {
            self.only_if(&is_set, |this| update(this, "1"));
        } else {
            let flag = self.resize(&is_set, Ty::int(1), word);
            update(self, &flag);
        }
    }

    fn edges(&mut self) {
        let (index, ty, mut total) = (self.index, self.ty, self.load(1, "%i"));
        for _ in 0..self.rng.u32(1..=3) {
            let offset = if self.rng.bool() { self.number() } else { self.rng.i32(-2..=2).to_string() };
            let op = pick(self.rng, &["add", "sub"]);
            let mut at = self.arithmetic(op, "%i", &offset);
            let (count, number) = (self.count.clone(), self.number());
            let bound = match self.rng.u8(..6) {
                0 | 1 => self.rng.i32(-1..=1).to_string(),
                2 => number,
                3 => self.arithmetic("sub", &count, &number),
                4 => self.arithmetic("sub", &count, "1"),
                _ => count,
            };
            let value = if one_in(self.rng, 3) {
                let op = pick(self.rng, &["smin", "smax", "umin", "umax", "usub.sat"]);
                at = self.case.fixed(format!("call {index} @llvm.{op}.{index}({index} {at}, {index} {bound})"));
                if one_in(self.rng, 3) {
                    let op = pick(self.rng, &["smin", "umin", "smax"]);
                    at = self
                        .case
                        .fixed(format!("call {index} @llvm.{op}.{index}({index} {at}, {index} {})", self.count));
                }
                self.check(&at);
                self.load(1, &at)
            } else {
                let test = pick(self.rng, &["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]);
                let condition = self.case.fixed(format!("icmp {test} {index} {at}, {bound}"));
                let (value, skipped, arm) = self.only_if(&condition, |this| this.load(1, &at));
                self.case.fixed(format!("phi {ty} [ 7, %{skipped} ], [ {value}, %{arm} ]"))
            };
            total = self.mix(&total, &value);
        }
        self.store(0, "%i", &total);
    }

    /// Several arrays, or several rows of two.
    fn columns(&mut self) {
        let (has_rows, mut total) = (self.rng.bool(), "1".to_owned());
        let pitch = if self.rng.bool() { self.count.clone() } else { self.number() };
        for column in 0..self.rng.usize(2..=10) {
            let row = self.arithmetic("mul", &pitch, &column.to_string());
            let doubled = self.arithmetic("add", "%i", "%i");
            let at = if has_rows {
                self.arithmetic("add", "%i", &row)
            } else if one_in(self.rng, 12) {
                doubled
            } else {
                "%i".into()
            };
            if column > 0 && one_in(self.rng, 3) {
                self.store(if has_rows { 0 } else { column }, &at, &total);
            } else {
                let value = self.load(if has_rows { 1 } else { column }, &at);
                total = self.mix(&total, &value);
            }
        }
        self.store(0, "%i", &total);
    }
}
