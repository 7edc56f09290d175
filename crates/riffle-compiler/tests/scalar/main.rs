//! Generates scalar functions, and compares their machine code with the interpreter. Nothing simplifies them first,
//! so the back end meets every form as it is written here.

mod control;
mod expressions;
mod operations;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use riffle::Compiler;
use riffle_check::{Call, Rig};
use riffle_pipeline::Architecture::Aarch64;
use riffle_pipeline::tools::RUNNABLE;

/// The text of a module. A function's values are numbered as they are added.
#[derive(Default)]
struct Module {
    text: String,
    /// The result type and the parameter types of each function under test.
    functions: Vec<(String, Vec<String>)>,
    values: usize,
}

impl Module {
    fn begin(&mut self, result: &str, params: &str) {
        self.line(format!("define internal {result} @f{}({params}) {{\nentry:", self.functions.len()));
        let types = params.split(", ").filter_map(|param| Some(param.split_once(' ')?.0.to_string()));
        self.functions.push((result.into(), types.collect()));
    }

    fn line(&mut self, line: impl AsRef<str>) {
        writeln!(self.text, "{}", line.as_ref()).unwrap();
    }

    /// Adds an instruction and returns its name.
    fn value(&mut self, instruction: impl AsRef<str>) -> String {
        self.values += 1;
        self.line(format!("  %v{} = {}", self.values, instruction.as_ref()));
        format!("%v{}", self.values)
    }

    fn end(&mut self, ty: &str, result: &str) {
        self.line(format!("  ret {ty} {result}\n}}"));
    }

    fn resize(&mut self, value: &str, from: u32, to: u32, extension: &str) -> String {
        let op = if to < from { "trunc" } else { extension };
        if from == to { value.into() } else { self.value(format!("{op} i{from} {value} to i{to}")) }
    }

    /// The same integer, with the bits of the parameter `%junk` above it in its register.
    fn dirty(&mut self, value: &str, bits: u32) -> String {
        let whole = bits.next_multiple_of(64);
        if whole == bits {
            return value.into();
        }
        let (low, junk) = (self.resize(value, bits, whole, "zext"), self.resize("%junk", 64, whole, "zext"));
        let high = self.value(format!("shl i{whole} {junk}, {bits}"));
        let both = self.value(format!("or i{whole} {low}, {high}"));
        self.resize(&both, whole, bits, "")
    }

    /// Adds the one exported function. It calls each of the others `rounds` times, and keeps the results of `@fN` in
    /// the variable `@fN.results`.
    fn drive(&mut self, rounds: usize) {
        let (mut rng, mut globals, mut operands) = (generator(), BTreeSet::new(), BTreeMap::new());
        self.line(
            "define void @run() {\nentry:\n  br label %loop\nloop:\n  %round = phi i64 [0, %entry], [%next, %loop]",
        );
        for (index, (result, params)) in std::mem::take(&mut self.functions).into_iter().enumerate() {
            let mut args = Vec::new();
            for (position, ty) in params.into_iter().enumerate() {
                let operand = operands.entry((ty.clone(), position)).or_insert_with(|| {
                    let words: Vec<String> =
                        (0..2 * rounds).map(|_| format!("i128 {}", input(&mut rng, &ty))).collect();
                    globals.insert(format!(
                        "@{ty}.{position} = internal constant [{} x i128] [{}]",
                        words.len(),
                        words.join(", ")
                    ));
                    let address = self.value(format!("getelementptr i256, ptr @{ty}.{position}, i64 %round"));
                    let bits = self.value(format!("load i256, ptr {address}"));
                    let bits = self.resize(&bits, 256, width(&ty), "");
                    self.value(format!("bitcast i{} {bits} to {ty}", width(&ty)))
                });
                args.push(format!("{ty} {operand}"));
            }
            let mut value = self.value(format!("call {result} @f{index}({})", args.join(", ")));
            if FLOATS.iter().any(|format| format.0 == result) {
                let is_nan = self.value(format!("fcmp uno {result} {value}, {value}"));
                let any_nan = self.value(format!("bitcast i{} -1 to {result}", width(&result)));
                value = self.value(format!("select i1 {is_nan}, {result} {any_nan}, {result} {value}"));
            }
            globals.insert(format!("@f{index}.results = global [{rounds} x {result}] zeroinitializer"));
            let address = self.value(format!("getelementptr {result}, ptr @f{index}.results, i64 %round"));
            self.line(format!("  store {result} {value}, ptr {address}"));
        }
        self.line(format!("  %next = add i64 %round, 1\n  %done = icmp eq i64 %next, {rounds}"));
        self.line("  br i1 %done, label %exit, label %loop\nexit:\n  ret void\n}");
        globals.into_iter().for_each(|global| self.line(global));
    }

    /// Checks the module on an Arm core, and on x86-64.
    fn check(mut self, arm_core: &str, rounds: usize) {
        self.drive(rounds);
        let module = riffle_text::parse(&self.text).unwrap();
        let call = Call::parse("run()", &module).unwrap();
        let (wanted, _) = call.interpret(&module.cx, &module.functions, Default::default()).unwrap();
        for &architecture in RUNNABLE {
            let cpu = if architecture == Aarch64 { arm_core } else { "x86-64-v3" };
            let object = Compiler::new().level(0).cpu(cpu).object(&self.text).unwrap();
            let found = Rig::new(architecture)
                .unwrap()
                .run(&self.text, &object, Some(cpu), &[&call])
                .unwrap()
                .remove(0)
                .unwrap();

            let variables =
                module.cx.globals.values().filter(|global| global.signature().is_none() && !global.linkage.is_local());
            for (variable, (wanted, found)) in variables.zip(wanted.memory.iter().zip(&found.memory)) {
                if let Some(offset) =
                    wanted.iter().zip(found).position(|(wanted, found)| wanted.is_some() && wanted != found)
                {
                    let start = format!("@{}(", variable.name.trim_end_matches(".results"));
                    let function = self.text.split("define ").find(|text| text.contains(&start)).unwrap_or_default();
                    panic!(
                        "byte {offset} of @{} is {:?}, not {:?}, on {cpu}\n{function}",
                        variable.name, found[offset], wanted[offset]
                    );
                }
            }
            assert!(!wanted.memory.is_empty() && wanted.memory.len() == found.memory.len());
        }
    }
}

/// `RIFFLE_SEED` gives a run other programs than the usual ones.
fn generator() -> fastrand::Rng {
    fastrand::Rng::with_seed(std::env::var("RIFFLE_SEED").map_or(1, |seed| seed.parse().unwrap()))
}

/// A constant of the kinds that select special instructions, as the signed number that fits `bits`.
fn constant(rng: &mut fastrand::Rng, bits: u32) -> i128 {
    let bits = bits.min(128);
    let (power, other) = (1i128 << rng.u32(..bits), rng.u32(..bits));
    let size = match rng.u8(..8) {
        0 => rng.i128(0..3),
        1 => rng.i128(0..40),
        2 => rng.i128(4090..4100) << (12 * rng.u32(..2)),
        3 => rng.i128(..) >> other,
        4 => power.wrapping_sub(1) << other,
        5 => power.wrapping_add(1) << (other % 4),
        _ => power.wrapping_sub(rng.i128(0..2)),
    };
    let value = [size, size, size.wrapping_neg(), !size][rng.usize(..4)];
    value << (128 - bits) >> (128 - bits)
}

/// Each float format, its width and the bits of its fraction.
const FLOATS: [(&str, u32, u32); 5] =
    [("half", 16, 10), ("bfloat", 16, 7), ("float", 32, 23), ("double", 64, 52), ("fp128", 128, 112)];

fn width(ty: &str) -> u32 {
    FLOATS.iter().find(|format| format.0 == ty).map_or_else(|| ty[1..].parse().unwrap(), |format| format.1)
}

/// The bits of an argument. Floats gather at the ends of their range and around the limits of integers.
fn input(rng: &mut fastrand::Rng, ty: &str) -> i128 {
    let Some(&(_, bits, fraction)) = FLOATS.iter().find(|format| format.0 == ty) else {
        return constant(rng, width(ty));
    };
    let bias = (1 << (bits - fraction - 2)) - 1;
    let exponent = (bias + pick(rng, &[-bias, bias + 1, -1, 0, 0, 1, 7, 8, 31, 32, 39, 63, 64, 127])).min(2 * bias + 1);
    let digits = if rng.bool() { 0 } else { constant(rng, fraction) & ((1 << fraction) - 1) };
    rng.i128(0..2) << (bits - 1) | exponent << fraction | digits
}

fn pick<T: Copy>(rng: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

const PREDICATES: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
