//! Random statements among more live values than there are registers.
//!
//! Each statement sums its inputs into each output and then wrecks what it clobbers, so a shared, swapped or lost
//! register changes the result. The same sums in plain C are the oracle.

use std::fmt::Write;

use fastrand::Rng;
use riffle_pipeline::Architecture;

const VARIABLES: usize = 36;
const STATEMENTS: usize = 12;

/// A register file: its variables' prefix, its constraints, and how its registers are named and added.
struct File {
    prefix: char,
    constraints: &'static [&'static str],
    modifier: &'static str,
    registers: fn(&mut Rng) -> Vec<String>,
    /// The instructions that set the first operand to the sum of the other two, and that wreck a register.
    add: fn([String; 3]) -> String,
    wreck: fn(&str) -> String,
}

fn arm_sum([sum, a, b]: [String; 3]) -> String {
    format!("add {sum}, {a}, {b}")
}

const ARM_FILES: [File; 2] = [
    File {
        prefix: 'i',
        constraints: &["r"],
        modifier: "x",
        registers: |rng| shuffled(rng, (0..=30).filter(|number| *number != 29).map(|number| format!("x{number}"))),
        add: arm_sum,
        wreck: |register| format!("mov {register}, #0"),
    },
    File {
        prefix: 'v',
        constraints: &["w", "w", "w", "x", "y"],
        modifier: "d",
        // The narrow constraints need some of the first registers.
        registers: |rng| shuffled(rng, (7..32).map(|number| format!("d{number}"))),
        add: arm_sum,
        wreck: |register| format!("movi {register}, #0"),
    },
];

const X86_FILES: [File; 2] = [
    File {
        prefix: 'i',
        constraints: &["r"],
        modifier: "q",
        registers: |rng| {
            let old = ["rax", "rbx", "rcx", "rdx", "rsi", "rdi"].map(String::from);
            shuffled(rng, old.into_iter().chain((8..16).map(|number| format!("r{number}"))))
        },
        add: |[sum, a, b]| format!("lea ({a},{b}), {sum}"),
        wreck: |register| format!("xor %%{register}, %%{register}"),
    },
    File {
        prefix: 'v',
        constraints: &["v"],
        modifier: "x",
        registers: |rng| shuffled(rng, (0..16).map(|number| format!("xmm{number}"))),
        add: |[sum, a, b]| format!("vpaddq {a}, {b}, {sum}"),
        wreck: |register| format!("vpxor %%{register}, %%{register}, %%{register}"),
    },
];

fn shuffled<T>(rng: &mut Rng, items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    rng.shuffle(&mut items);
    items
}

/// A statement, and the C that does the same.
fn statement(rng: &mut Rng, files: &[File]) -> (String, String) {
    let file = &files[rng.usize(..files.len())];
    let (mut registers, mut variables) = ((file.registers)(rng), shuffled(rng, 0..VARIABLES));
    let (output_count, input_count) = (rng.usize(1..4), rng.usize(1..5));
    let (mut before, mut after, mut plain) = (String::new(), String::new(), String::from("{ uint64_t sum = 0"));
    let mut operand = |rng: &mut Rng, marks: &str, variable: usize, number: usize| {
        let (constraint, name) = (rng.choice(file.constraints).unwrap(), format!("{}{variable}", file.prefix));
        if rng.u8(..4) > 0 || constraint.starts_with(['x', 'y']) {
            return format!("\"{marks}{constraint}\"({name})");
        }
        let register = registers.pop().unwrap();
        write!(before, "register __typeof({name}) r{number} __asm__(\"{register}\") = {name}; ").unwrap();
        if !marks.is_empty() {
            write!(after, "{name} = r{number}; ").unwrap();
        }
        format!("\"{marks}{constraint}\"(r{number})")
    };
    let written: Vec<(usize, bool)> = (0..output_count).map(|_| (variables.pop().unwrap(), rng.bool())).collect();
    let read: Vec<usize> = (0..input_count).map(|_| rng.usize(..VARIABLES)).collect();
    let (mut outputs, mut template, modifier) = (Vec::new(), String::new(), file.modifier);
    for (number, &(variable, is_tied)) in written.iter().enumerate() {
        // Only the last output may take an input's register, as one instruction then reads and writes.
        let is_late = number + 1 == output_count && input_count == 1;
        let marks = [["=&", "+&"], ["=", "+"]][usize::from(is_late)][usize::from(is_tied)];
        outputs.push(operand(rng, marks, variable, number));
        for input in output_count..output_count + input_count {
            let first = if input > output_count || is_tied { number } else { input };
            template += &((file.add)([number, first, input].map(|operand| format!("%{modifier}{operand}"))) + "\\n");
        }
    }
    let inputs: Vec<String> =
        (output_count..).zip(&read).map(|(number, &input)| operand(rng, "", input, number)).collect();
    let value = |variable: usize| format!("(uint64_t){}{variable}", file.prefix);
    read.iter().for_each(|&input| write!(plain, " + {}", value(input)).unwrap());
    write!(plain, ", first = {}; ", value(read[0])).unwrap();
    for &(variable, is_tied) in &written {
        let (name, start) =
            (format!("{}{variable}", file.prefix), if is_tied { value(variable) } else { "first".into() });
        write!(plain, "{name} = (__typeof({name}))({start} + sum); ").unwrap();
    }
    // The operands need some registers too.
    registers.truncate(rng.usize(..=registers.len().saturating_sub(11)));
    registers.iter().for_each(|register| template += &((file.wreck)(register) + "\\n"));
    let clobbers: Vec<String> = registers.iter().map(|register| format!("\"{register}\"")).collect();
    let [outputs, inputs, clobbers] = [outputs, inputs, clobbers].map(|list| list.join(", "));
    (format!("{{ {before}__asm__(\"{template}\" : {outputs} : {inputs} : {clobbers}); {after}}}"), plain + "}")
}

/// A program that prints the number of each function whose two versions disagree.
pub fn program(architecture: Architecture, seed: u64, functions: usize) -> String {
    let files = if architecture == Architecture::Aarch64 { &ARM_FILES } else { &X86_FILES };
    let mut rng = Rng::with_seed(seed);
    let mut text = String::from("#include <stdint.h>\n#include <stdio.h>\nvolatile uint64_t seed = 3;\n");
    text += "typedef uint64_t uint64x1_t __attribute__((vector_size(8)));\n";
    let mut main = String::from("int main(void) {\n");
    for function in 0..functions {
        let statements: Vec<_> = (0..STATEMENTS).map(|_| (rng.u8(..4), statement(&mut rng, files))).collect();
        let live = rng.usize(4..=VARIABLES);
        for version in ["pasted", "plain"] {
            writeln!(text, "__attribute__((noinline)) uint64_t {version}{function}(uint64_t n) {{").unwrap();
            for index in 0..VARIABLES {
                writeln!(text, "uint64_t i{index} = n * {index} + seed; uint64x1_t v{index} = {{~i{index} * 7}};")
                    .unwrap();
            }
            text += "for (uint64_t round = 0; round < n; round++) {\n";
            for (guard, (pasted, plain)) in &statements {
                let guard = if *guard == 0 { "if (round & 1) " } else { "" };
                writeln!(text, "{guard}{}", if version == "pasted" { pasted } else { plain }).unwrap();
            }
            text += "}\nuint64_t hash = 0;\n";
            (0..live).for_each(|index| writeln!(text, "hash = (hash * 31 + i{index}) * 33 + v{index}[0];").unwrap());
            text += "return hash; }\n";
        }
        writeln!(main, "if (pasted{function}(seed) != plain{function}(seed)) puts(\"{function}\");").unwrap();
    }
    text + &main + "puts(\"done\"); }\n"
}
