//! A counted loop for the families that aim at one mechanism of the vectorizer. They add its statements, carried values
//! and exits.

use fastrand::Rng;

use super::Arrays;
use super::straight::OUTPUT;
use crate::fuzz::case::Case;
use crate::fuzz::types::{Ty, one_in, pick};

/// A value that goes round the loop, and is stored after it.
struct Carried {
    ty: String,
    name: String,
    start: String,
}

pub struct Frame {
    pub rng: Rng,
    pub case: Case,
    arrays: Arrays,
    /// The lanes of most arrays.
    pub ty: Ty,
    carried: Vec<Carried>,
    /// The blocks that leave early.
    exits: Vec<String>,
    pub block: String,
    count: String,
    descends: bool,
}

impl Frame {
    /// `%i` counts the iterations, up from zero or down to it.
    pub fn open(rng: &mut Rng) -> Frame {
        let (mut case, arrays) = (Case::default(), Arrays::new(rng));
        let count = if one_in(rng, 6) { rng.u32(1..=70).to_string() } else { case.param("i64") };
        Frame {
            rng: rng.fork(),
            case,
            arrays,
            ty: Ty::plain(rng),
            carried: Vec::new(),
            exits: Vec::new(),
            block: "loop".into(),
            count,
            descends: one_in(rng, 5),
        }
    }

    /// Declares a phi. The caller defines its name with `.next` after it, for the end of the iteration.
    pub fn carry(&mut self, ty: impl ToString, start: &str) -> String {
        let name = format!("%{}", self.case.fresh("s"));
        self.carried.push(Carried { ty: ty.to_string(), name: name.clone(), start: start.into() });
        name
    }

    /// The type of most arrays, or now and then another.
    pub fn some_type(&mut self) -> Ty {
        if one_in(&mut self.rng, 4) { Ty::plain(&mut self.rng) } else { self.ty }
    }

    /// `%i * stride + offset`, from far enough in that most are not negative.
    pub fn index(&mut self, stride: i64, offset: i64) -> String {
        let scaled = self.case.fixed(format!("mul nsw i64 %i, {stride}"));
        self.case.fixed(format!("add nsw i64 {scaled}, {}", offset + if stride < 0 { 80 } else { 0 }))
    }

    /// Mostly `%i`.
    pub fn some_index(&mut self) -> String {
        let stride = pick(&mut self.rng, &[1, 1, 1, 1, 1, 1, -1, 2, 3]);
        let offset = pick(&mut self.rng, &[0, 0, 0, 0, 1, 2]);
        self.index(stride, offset)
    }

    /// The start of an array.
    pub fn array(&mut self, ty: Ty, array: u32) -> String {
        self.arrays.pointer(&mut self.case, ty, array)
    }

    pub fn address(&mut self, ty: Ty, array: u32, index: &str) -> String {
        self.arrays.address(&mut self.case, ty, array, index)
    }

    pub fn load(&mut self, ty: Ty, array: u32, index: &str) -> String {
        self.arrays.load(&mut self.case, ty, array, index)
    }

    pub fn store(&mut self, ty: Ty, array: u32, index: &str, value: &str) {
        self.arrays.store(&mut self.case, ty, array, index, value);
    }

    /// An element of an input, perhaps with something done to it.
    pub fn input(&mut self, ty: Ty) -> String {
        let (array, index) = (self.rng.u32(..2), self.some_index());
        let loaded = self.load(ty, array, &index);
        if self.rng.bool() { loaded } else { self.varied(ty, &loaded) }
    }

    pub fn varied(&mut self, ty: Ty, value: &str) -> String {
        let op = pick(&mut self.rng, if ty.is_float { &["fadd", "fmul"][..] } else { &["add", "xor", "mul"] });
        let number = if ty.is_float { "2.0".into() } else { ty.any_number(&mut self.rng) };
        self.case.value(ty, format!("{op} {ty} {value}, {number}"))
    }

    /// A test of a value that holds for about one in `rarity`, a power of two.
    pub fn test(&mut self, ty: Ty, value: &str, rarity: u32) -> String {
        let int = Ty::int(ty.bits);
        if ty.is_float && rarity <= 2 {
            return self
                .case
                .value(Ty::int(1), format!("fcmp {} {ty} {value}, 0.0", pick(&mut self.rng, &["olt", "uge"])));
        }
        let bits = self.case.fixed(format!("bitcast {ty} {value} to {int}"));
        let low = self.case.fixed(format!("and {int} {bits}, {}", rarity - 1));
        self.case.value(Ty::int(1), format!("icmp eq {int} {low}, {}", self.rng.u32(..rarity)))
    }

    pub fn test_of_input(&mut self, rarity: u32) -> String {
        let ty = self.some_type();
        let value = self.input(ty);
        self.test(ty, &value, rarity)
    }

    /// Runs `then` only if the test holds. Returns the blocks that skip it and that end it, for phis.
    pub fn when<T>(&mut self, test: &str, then: impl FnOnce(&mut Frame) -> T) -> (T, [String; 2]) {
        let (name, before) = (self.case.fresh("if"), self.block.clone());
        self.case.line(format!("br i1 {test}, label %{name}, label %{name}.end"));
        self.label(&name);
        let (result, last) = (then(self), self.block.clone());
        self.case.line(format!("br label %{name}.end"));
        self.label(&format!("{name}.end"));
        (result, [before, last])
    }

    pub fn join(&mut self, ty: impl ToString, [skipped, done]: [&str; 2], [before, last]: &[String; 2]) -> String {
        self.case.fixed(format!("phi {} [ {skipped}, %{before} ], [ {done}, %{last} ]", ty.to_string()))
    }

    pub fn leave_if(&mut self, test: &str) {
        let name = self.case.fresh("stay");
        self.case.line(format!("br i1 {test}, label %done, label %{name}"));
        self.exits.push(self.block.clone());
        self.label(&name);
    }

    /// Traps unless a bounds check passes.
    pub fn check(&mut self, passes: &str) {
        let name = self.case.fresh("inside");
        self.case.line(format!("br i1 {passes}, label %{name}, label %{name}.not"));
        self.case.line(format!("{name}.not:"));
        self.case.essential("call void @llvm.trap()".into());
        self.case.line("unreachable".into());
        self.label(&name);
    }

    fn label(&mut self, name: &str) {
        self.case.line(format!("{name}:"));
        self.block = name.into();
    }

    /// Ends the loop, stores what it carries, and returns where it stopped.
    pub fn close(self) -> Case {
        let Frame { mut case, mut arrays, carried, exits, count, block: latch, descends, .. } = self;
        let (start, step, end) = if descends { ("%last", -1, "-1") } else { ("0", 1, count.as_str()) };
        let mut head = Case::default();
        head.named("%last", format!("add nsw i64 {count}, -1"));
        head.named("%enters", format!("icmp sgt i64 {count}, 0"));
        head.line("br i1 %enters, label %loop, label %done".into());
        head.line("loop:".into());
        head.named("%i", format!("phi i64 [ {start}, %entry ], [ %i.next, %{latch} ]"));
        for Carried { ty, name, start } in &carried {
            head.named(name, format!("phi {ty} [ {start}, %entry ], [ {name}.next, %{latch} ]"));
        }
        case.prepend(head);
        case.named("%i.next", format!("add nsw i64 %i, {step}"));
        case.named("%again", format!("icmp ne i64 %i.next, {end}"));
        case.line("br i1 %again, label %loop, label %done".into());
        case.line("done:".into());
        let outcome = |ty: &str, start: &str, name: &str| {
            let early: String = exits.iter().map(|block| format!(", [ {name}, %{block} ]")).collect();
            format!("phi {ty} [ {start}, %entry ], [ {name}.next, %{latch} ]{early}")
        };
        let position = case.fixed(outcome("i64", "-2", "%i"));
        let totals: Vec<String> =
            carried.iter().map(|own| case.fixed(outcome(&own.ty, &own.start, &own.name))).collect();
        for (index, (own, total)) in carried.iter().zip(totals).enumerate() {
            let address = arrays.address(&mut case, Ty::int(64), OUTPUT + 2, &index.to_string());
            case.line(format!("store {} {total}, ptr {address}, align 8", own.ty));
        }
        case.finish(Some(("i64".into(), position)))
    }
}
