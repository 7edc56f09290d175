//! Random expressions over two 4-bit integers, checked on all 256 inputs, with random flags.
//!
//! A shape is a prefix expression. `x` and `y` are the parameters; `c` is a constant and `e` an expression,
//! each drawn once; `k` is a new constant each time; `_` is any shape. `a|b` picks one, and `cmp` any predicate.

use std::collections::HashMap;
use std::fmt::Write;

use fastrand::Rng;

const BINARY: &str = "add|sub|mul|and|or|xor|shl|lshr|ashr|udiv|sdiv|urem|srem|umin|umax|smin|smax|usub.sat|sadd.sat";
const PREDICATES: &str = "eq|ne|ult|ule|ugt|uge|slt|sle|sgt|sge";

const SHAPES: &[&str] = &[
    "op x|y|e|k x|y|e|k",
    "op op x|e k k",
    "op op x|e|k x|y|e x|y|e|k",
    "op x|y|e|k op x|y|e|k x|y|e|k",
    "op op e k op e|y k",
    "add|sub mul|shl|add e k mul|shl|add e k",
    "sub add x y add y|x|k e",
    "sub x|0|k sub|urem|and|umin|lshr|add x|0 y|k",
    "udiv|sdiv|urem mul|shl x|1 c|k|y c|y",
    "shl|lshr|ashr shl|lshr|ashr|mul|or|and e 1|2|3 1|2|3",
    "or|add|xor shl x 1|2|3 lshr x|y 1|2|3",
    "or shl x y lshr x sub 4|3 y",
    "or lshr x and y 3 shl x and sub 0|4|1 y 3",
    "fshl|fshr x x|y k|y",
    "and|or|xor xor|and x -1|e xor|and y -1|e",
    "zext4|sext4 cmp op x|e k|y k|0|y",
    "zext4 cmp add|or e k add|or e|y k",
    "zext4 cmp zext8|sext8 x k",
    "zext4 cmp zext8|sext8 x zext8|sext8 y",
    "zext4 cmp trunc2 e k",
    "zext4 cmp trunc2 x trunc2 y",
    "zext4 cmp and lshr x 1|2 k 0|k",
    "zext4 cmp scmp|ucmp x y k|0",
    "zext4 cmp select cmp x y k k|y k",
    "zext4 and|or cmp x k cmp x k",
    "zext4 and|or cmp add x k k cmp add x k k",
    "zext4 and|or cmp x y cmp x|y y|x",
    "zext4 select cmp x k|y cmp op x k k|y false",
    "zext4 select cmp x k|y true cmp add x k|0 k|y",
    "zext4 select cmp x k false|true cmp y k",
    "select cmp x|e y|c|k x|e|c|k y|c|k|x",
    "select cmp x 0|-1|1 sub 0 x x",
    "select cmp x 0|-1|1 x sub 0 x",
    "select cmp x y sub x y 0",
    "select cmp x y sub x y sub y x",
    "select cmp add x y x|y -1 add x y",
    "select cmp x c|k c umin|umax|smin|smax x k",
    "select cmp x y op e k|y e",
    "select cmp x y op e k|y op e x",
    "select cmp x k select cmp y k e c c",
    "select cmp x k c select cmp y k c e",
    "op select cmp x y k k k",
    "trunc4 select cmp x c|k zext8|sext8 x k",
    "trunc4 select cmp x y zext8|sext8 x zext8|sext8 y",
    "zext4 select cmp x k|1|3|-2 trunc2 x k",
    "zext4 select cmp x k|0|3 trunc2 smin|smax|umin x k k",
    "trunc4 op op zext8|sext8 x k zext8|sext8 y",
    "trunc4 op op zext8|sext8 x zext8|sext8 y 1|2|4|k",
    "zext4|sext4 trunc2 e",
    "zext4|sext4 op trunc2 e k",
    "trunc4 lshr|ashr zext8|sext8 trunc2 e 4",
    "if cmp x y|k _ _",
    "if cmp x y if cmp y|e k|x zext4 cmp x|e k|y _ _",
    "if cmp x y zext4 cmp op x k y _",
    "if cmp x y op x|y y|x _",
    "xor if cmp x k op x c k op x c",
    "sub add|shl|mul|sub x c lshr|udiv|ashr add|shl|mul|sub x c k",
    "abs op e k",
    "select cmp x 3|2|c select slt|sgt x 0|-1|3 0|3|c 0|3|c x",
    "select ugt x 3|2|c select slt|sgt x 0|-1|3|c 0|3|c 0|3|c x",
    "select cmp x k|y zext4 cmp y|x k 0",
    "or and x sext4 cmp x y and y xor sext4 cmp x y -1",
    "zext4 select cmp x y cmp x|y k false",
];

#[derive(Clone)]
struct Operand {
    text: String,
    /// 0 for a constant, which takes the width of its neighbour.
    bits: u32,
}

struct Generator {
    rng: Rng,
    body: String,
    next: u32,
    block: String,
    drawn: HashMap<&'static str, Operand>,
    depth: u32,
}

impl Generator {
    fn pick(&mut self, choices: &'static str) -> &'static str {
        self.rng.choice(choices.split('|').collect::<Vec<_>>()).unwrap()
    }

    fn emit(&mut self, bits: u32, text: String) -> Operand {
        self.next += 1;
        writeln!(self.body, "  %v{} = {text}", self.next).unwrap();
        Operand { text: format!("%v{}", self.next), bits }
    }

    fn flags(&mut self, op: &str) -> String {
        let possible: &[&str] = match op {
            "add" | "sub" | "mul" | "shl" | "trunc" => &["nuw ", "nsw "],
            "lshr" | "ashr" | "udiv" | "sdiv" => &["exact "],
            "or" => &["disjoint "],
            "zext" => &["nneg "],
            "icmp" => &["samesign "],
            _ => &[],
        };
        possible.iter().filter_map(|&flag| (self.rng.u8(..4) == 0).then_some(flag)).collect()
    }

    fn shape(&mut self) -> Operand {
        self.depth += 1;
        let shape = if self.depth > 2 { "op x|y x|y|k" } else { SHAPES[self.rng.usize(..SHAPES.len())] };
        let result = self.term(&mut shape.split(' '));
        self.depth -= 1;
        result
    }

    fn term(&mut self, words: &mut dyn Iterator<Item = &'static str>) -> Operand {
        let word = self.pick(words.next().unwrap());
        let constant = |text: String| Operand { text, bits: 0 };
        match word {
            "x" | "y" => Operand { text: format!("%{word}"), bits: 4 },
            "k" => constant(self.rng.i32(-8..8).to_string()),
            "_" => self.shape(),
            "c" | "e" => self.drawn[word].clone(),
            "if" => self.branch(words),
            _ if word.parse::<i32>().is_ok() || word.parse::<bool>().is_ok() => constant(word.into()),
            "op" => {
                let op = self.pick(BINARY);
                self.operation(op, words)
            }
            _ => self.operation(word, words),
        }
    }

    /// A call in each arm keeps the branch, so that what it tests is known there.
    fn branch(&mut self, words: &mut dyn Iterator<Item = &'static str>) -> Operand {
        let (condition, label) = (self.term(words).text, self.next);
        writeln!(self.body, "  br i1 {condition}, label %then{label}, label %else{label}").unwrap();
        let inputs = ["then", "else"].map(|arm| {
            self.block = format!("{arm}{label}");
            writeln!(self.body, "{}:\n  store volatile i8 0, ptr @sink", self.block).unwrap();
            let value = self.term(words).text;
            writeln!(self.body, "  br label %join{label}").unwrap();
            format!("[{value}, %{}]", self.block)
        });
        self.block = format!("join{label}");
        writeln!(self.body, "{}:", self.block).unwrap();
        self.emit(4, format!("phi i4 {}", inputs.join(", ")))
    }

    fn operation(&mut self, op: &'static str, words: &mut dyn Iterator<Item = &'static str>) -> Operand {
        let name = op.trim_end_matches(char::is_numeric);
        let count = match name {
            "zext" | "sext" | "trunc" | "abs" => 1,
            "select" | "fshl" | "fshr" => 3,
            _ => 2,
        };
        let operands: Vec<Operand> = (0..count).map(|_| self.term(words)).collect();
        let data = &operands[usize::from(op == "select")..];
        let is_bool = data.iter().any(|operand| operand.text.parse::<bool>().is_ok());
        let bits = data.iter().map(|operand| operand.bits).max().filter(|&bits| bits > 0).unwrap_or(if is_bool {
            1
        } else {
            4
        });
        let texts: Vec<&str> = data.iter().map(|operand| &*operand.text).collect();
        let (plain, typed) = (texts.join(", "), texts.join(&format!(", i{bits} ")));
        let flags = self.flags(if op == "cmp" { "icmp" } else { name });
        match name {
            "zext" | "sext" | "trunc" => {
                let to = op[name.len()..].parse().unwrap();
                self.emit(to, format!("{name} {flags}i{bits} {plain} to i{to}"))
            }
            "cmp" | "slt" | "sgt" | "ugt" => {
                let predicate = if op == "cmp" { self.pick(PREDICATES) } else { op };
                self.emit(1, format!("icmp {flags}{predicate} i{bits} {plain}"))
            }
            "select" => self.emit(bits, format!("select i1 {}, i{bits} {typed}", operands[0].text)),
            "abs" => self.emit(
                bits,
                format!("call i{bits} @llvm.abs.i{bits}(i{bits} {plain}, i1 {})", self.next.is_multiple_of(2)),
            ),
            "scmp" | "ucmp" => self.emit(bits, format!("call i{bits} @llvm.{op}.i{bits}.i{bits}(i{bits} {typed})")),
            _ if op.contains("min") || op.contains("max") || op.contains("sat") || op.starts_with("fsh") => {
                self.emit(bits, format!("call i{bits} @llvm.{op}.i{bits}(i{bits} {typed})"))
            }
            _ => self.emit(bits, format!("{op} {flags}i{bits} {plain}")),
        }
    }
}

fn function(seed: u64) -> String {
    let (rng, block) = (Rng::with_seed(seed), "entry".into());
    let mut generator = Generator { rng, body: String::new(), next: 0, block, drawn: HashMap::new(), depth: 0 };
    for (name, shape) in [("c", "k"), ("e", if seed.is_multiple_of(3) { "op x k|y" } else { "x" })] {
        let operand = generator.term(&mut shape.split(' '));
        generator.drawn.insert(name, operand);
    }
    let result = generator.shape().text;
    format!("@sink = global i8 0\ndefine i4 @f(i4 %x, i4 %y) {{\nentry:\n{}  ret i4 {result}\n}}\n", generator.body)
}

#[test]
fn rewrites_refine_on_every_input() {
    let mut defined = 0;
    for seed in super::seeds(300) {
        let text = function(seed);
        let seconds = if text.matches("%y").count() > 1 { 16 } else { 1 };
        defined += super::check(&text, (0..16).flat_map(|x| (0..seconds).map(move |y| [x, y]))).1;
    }
    assert!(defined > 0);
}
