//! Random programs in a front end's raw style: variables in memory, a union, nested loops, early exits and calls.

use std::fmt::Write;

use fastrand::Rng;

const VARIABLES: u32 = 4;
const HELPERS: u32 = 2;
const TYPES: [(&str, u32); 7] =
    [("i8", 1), ("i16", 2), ("i32", 4), ("i32", 4), ("i64", 8), ("<2 x i32>", 8), ("<4 x i32>", 16)];

struct Generator {
    rng: Rng,
    body: String,
    allocas: String,
    next: u32,
    /// The counter of each loop around, and the labels for `continue` and `break`.
    loops: Vec<(String, String, String)>,
    /// How many helpers this function may call.
    helpers: u32,
}

impl Generator {
    fn name(&mut self, prefix: &str) -> String {
        self.next += 1;
        format!("{prefix}{}", self.next)
    }

    fn line(&mut self, text: String) {
        writeln!(self.body, "{text}").unwrap();
    }

    fn emit(&mut self, text: String) -> String {
        let name = self.name("%v");
        self.line(format!("{name} = {text}"));
        name
    }

    fn one_of(&mut self, choices: &str) -> String {
        self.rng.choice(choices.split('|').collect::<Vec<_>>()).unwrap().into()
    }

    fn counter(&mut self) -> String {
        match self.rng.choice(self.loops.clone()) {
            Some((counter, ..)) => self.emit(format!("load i32, ptr {counter}")),
            None => self.rng.u32(..4).to_string(),
        }
    }

    /// An address with at least `size` bytes behind it.
    fn address(&mut self, size: u32) -> String {
        let (base, index, element) = match self.rng.u32(..10) {
            0..4 if size == 4 => return format!("%x{}", self.rng.u32(..VARIABLES)),
            0..6 => {
                (self.one_of("%u|%u|%w"), (self.rng.u32(..=(32 - size) / size.min(4)) * size.min(4)).to_string(), "i8")
            }
            6 => (self.one_of("%p|%q|@g"), self.rng.u32(..3).to_string(), "i32"),
            _ => {
                let (counter, offset) = (self.counter(), self.rng.u32(..3));
                let index = self.emit(format!("add nsw i32 {counter}, {offset}"));
                (self.one_of("%p|%q|@g"), self.emit(format!("sext i32 {index} to i64")), "i32")
            }
        };
        self.emit(format!("getelementptr inbounds {element}, ptr {base}, i64 {index}"))
    }

    fn value(&mut self, depth: u32) -> String {
        match self.rng.u32(..if depth == 0 { 6 } else { 11 }) {
            0 => self.one_of("0|0|1|-1|7|255"),
            1 => self.counter(),
            2 => self.one_of("%a|%b"),
            3..6 => {
                let (ty, size) = TYPES[self.rng.usize(..5)];
                let address = self.address(size);
                let loaded = self.emit(format!("load {ty}, ptr {address}, align 1"));
                self.convert(&loaded, ty, "i32")
            }
            6 => {
                let condition = self.condition();
                self.emit(format!("zext i1 {condition} to i32"))
            }
            _ => {
                let (op, a, b) =
                    (self.one_of("add|add|sub|mul|and|or|xor"), self.value(depth - 1), self.value(depth - 1));
                self.emit(format!("{op} i32 {a}, {b}"))
            }
        }
    }

    fn convert(&mut self, value: &str, from: &str, to: &str) -> String {
        match from[1..].parse::<u32>().unwrap().cmp(&to[1..].parse().unwrap()) {
            std::cmp::Ordering::Less => self.emit(format!("zext {from} {value} to {to}")),
            std::cmp::Ordering::Equal => value.into(),
            std::cmp::Ordering::Greater => self.emit(format!("trunc {from} {value} to {to}")),
        }
    }

    fn condition(&mut self) -> String {
        let (predicate, a, b) = (self.one_of("eq|ne|slt|sgt|ult|ule"), self.value(0), self.value(0));
        self.emit(format!("icmp {predicate} i32 {a}, {b}"))
    }

    fn statements(&mut self, depth: u32) {
        (0..self.rng.u32(1..4)).for_each(|_| self.statement(depth));
    }

    fn statement(&mut self, depth: u32) {
        match self.rng.u32(..if depth == 0 { 9 } else { 16 }) {
            0..5 => {
                let (ty, size) = TYPES[self.rng.usize(..TYPES.len())];
                let value = if ty.starts_with('<') {
                    let source = self.address(size);
                    self.emit(format!("load {ty}, ptr {source}, align 1"))
                } else {
                    let value = self.value(2);
                    self.convert(&value, "i32", ty)
                };
                let address = self.address(size);
                self.line(format!("store {ty} {value}, ptr {address}, align 1"));
            }
            5 => {
                let size = self.rng.u32(1..=6) * 4;
                let (to, from, byte) = (self.address(size), self.address(size), self.one_of("0|0|1"));
                let call = if self.rng.bool() {
                    format!("memmove.p0.p0.i64(ptr {to}, ptr {from}")
                } else {
                    format!("memset.p0.i64(ptr {to}, i8 {byte}")
                };
                self.line(format!("call void @llvm.{call}, i64 {size}, i1 false)"));
            }
            6 if self.helpers > 0 => {
                let (helper, buffers, a) =
                    (self.rng.u32(..self.helpers), self.one_of("%p, ptr %q|%q, ptr %p"), self.value(0));
                let result = self.emit(format!("call i32 @h{helper}(ptr {buffers}, i32 {a}, i32 %b)"));
                self.line(format!("store i32 {result}, ptr %x0"));
            }
            6..9 => {
                let (condition, rest) = (self.condition(), self.name("rest"));
                let target = match self.loops.last() {
                    Some((_, again, out)) => self.rng.choice([again, out, out, "fail", "end"]).unwrap().to_string(),
                    None => "end".into(),
                };
                self.line(format!("br i1 {condition}, label %{target}, label %{rest}\n{rest}:"));
            }
            9..12 => {
                let (condition, label) = (self.condition(), self.name("if"));
                self.line(format!("br i1 {condition}, label %{label}.0, label %{label}.1"));
                self.arms(&label, 2, depth);
            }
            12 => {
                let (tested, label) = (self.value(0), self.name("case"));
                let cases: String = (1..4).map(|case| format!(" i32 {}, label %{label}.{case}", case - 1)).collect();
                self.line(format!("switch i32 {tested}, label %{label}.0 [{cases} ]"));
                self.arms(&label, 4, depth);
            }
            _ => self.counted_loop(depth),
        }
    }

    fn arms(&mut self, label: &str, count: u32, depth: u32) {
        let is_table = self.rng.u32(..3) == 0;
        for arm in 0..count {
            self.line(format!("{label}.{arm}:"));
            if is_table {
                let constant = self.rng.u32(..3);
                self.line(format!("store i32 {constant}, ptr %x1"));
            } else if self.rng.u32(..4) > 0 {
                self.statement(depth - 1);
            }
            self.line(format!("br label %{label}"));
        }
        self.line(format!("{label}:"));
    }

    fn counted_loop(&mut self, depth: u32) {
        let (label, mask) = (self.name("loop"), self.one_of("%a|%b"));
        let bound =
            if self.rng.bool() { self.rng.u32(..6).to_string() } else { self.emit(format!("and i32 {mask}, 7")) };
        let (start, test, end, step) = match self.rng.u32(..4) {
            0 => (&*bound, self.one_of("sgt|sge|ne"), "0", -1),
            1 => ("1", self.one_of("slt|sle|ult"), &*bound, 2),
            _ => ("0", self.one_of("slt|ult|ne"), &*bound, 1),
        };
        writeln!(self.allocas, "%{label}.i = alloca i32").unwrap();
        self.line(format!("store i32 {start}, ptr %{label}.i\nbr label %{label}\n{label}:"));
        let counter = self.emit(format!("load i32, ptr %{label}.i"));
        let stays = self.emit(format!("icmp {test} i32 {counter}, {end}"));
        self.line(format!("br i1 {stays}, label %{label}.body, label %{label}.out\n{label}.body:"));
        self.loops.push((format!("%{label}.i"), format!("{label}.next"), format!("{label}.out")));
        self.statements(depth - 1);
        self.loops.pop();
        self.line(format!("br label %{label}.next\n{label}.next:"));
        let next = self.emit(format!("add nsw i32 {counter}, {step}"));
        self.line(format!("store i32 {next}, ptr %{label}.i\nbr label %{label}\n{label}.out:"));
        if self.rng.u32(..4) == 0 {
            self.line(format!("store i32 {counter}, ptr %x2"));
        }
    }
}

fn function(rng: &mut Rng, head: &str, helpers: u32) -> String {
    let mut generator =
        Generator { rng: rng.fork(), body: String::new(), allocas: String::new(), next: 0, loops: Vec::new(), helpers };
    for variable in 0..VARIABLES {
        writeln!(generator.allocas, "%x{variable} = alloca i32\nstore i32 {variable}, ptr %x{variable}").unwrap();
    }
    generator.statements(if helpers == HELPERS { 3 } else { 2 });
    generator.line("br label %end\nfail:\ncall void @llvm.trap()\nunreachable\nend:".into());
    let mut result = generator.value(1);
    for source in ["%x0", "%x1", "%x2", "@g"] {
        let (part, scaled) =
            (generator.emit(format!("load i32, ptr {source}")), generator.emit(format!("mul i32 {result}, 31")));
        result = generator.emit(format!("add i32 {scaled}, {part}"));
    }
    let Generator { allocas, body, .. } = generator;
    let promise = if rng.bool() { "noalias " } else { "" };
    format!(
        "define {head}(ptr {promise}%p, ptr {promise}%q, i32 %a, i32 %b) {{\n\
         %u = alloca [32 x i8]\n%w = alloca [32 x i8]\n{allocas}\
         call void @llvm.memcpy.p0.p0.i64(ptr %u, ptr %p, i64 32, i1 false)\n\
         call void @llvm.memset.p0.i64(ptr %w, i8 0, i64 32, i1 false)\n{body}ret i32 {result}\n}}\n"
    )
}

pub fn module(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let helpers: String =
        (0..HELPERS).map(|helper| function(&mut rng, &format!("internal i32 @h{helper}"), helper)).collect();
    format!("@g = internal global [32 x i32] zeroinitializer\n{helpers}{}", function(&mut rng, "i32 @f", HELPERS))
}

#[test]
fn programs_keep_their_meaning() {
    for seed in super::seeds(80) {
        let inputs = [[0, 0], [1, 7], [7, 2], [255, 5], [u64::MAX - 2, 1], [6, 6]];
        assert_eq!(super::check(&module(seed), inputs).1, inputs.len(), "seed {seed} has undefined behaviour");
    }
}

#[test]
fn threads_make_no_difference() {
    for seed in 0..10 {
        let mut parallel = super::parse(&module(seed));
        riffle_simplify::simplify_module(
            &mut parallel,
            &riffle_simplify::Options { parallel: true, ..Default::default() },
        );
        assert_eq!(riffle_text::print(&parallel), riffle_text::print(&super::simplified(&module(seed))));
    }
}
