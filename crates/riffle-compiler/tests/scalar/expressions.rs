//! Random trees of integer operations, in which instructions fold their operands and extensions are left out.

use fastrand::Rng;

use crate::{Module, PREDICATES, constant, generator, pick};

const WIDTHS: [u32; 9] = [1, 8, 8, 16, 32, 32, 64, 64, 21];

struct Trees<'a> {
    module: &'a mut Module,
    rng: Rng,
    /// The values so far, with their widths, so that some have several users.
    made: Vec<(u32, String)>,
}

impl Trees<'_> {
    fn leaf(&mut self, bits: u32) -> String {
        let same: Vec<&String> = self.made.iter().filter(|made| made.0 == bits).map(|made| &made.1).collect();
        match self.rng.u8(..4) {
            0 if !same.is_empty() => pick(&mut self.rng, &same).clone(),
            1 if bits.is_multiple_of(8) => {
                let (index, width) = (self.tree(32, 1), pick(&mut self.rng, &[32, 64]));
                let index = self.module.value(format!("and i32 {index}, 3"));
                let index = self.module.resize(&index, 32, width, pick(&mut self.rng, &["zext", "sext"]));
                let element = pick(&mut self.rng, &["i8", "i16", "i32", "i64", "[3 x i8]", "[12 x i8]", "[11 x i8]"]);
                let address = self.module.value(format!("getelementptr {element}, ptr @table, i{width} {index}"));
                self.module.value(format!("load i{bits}, ptr {address}, align 1"))
            }
            _ => self.module.resize(pick(&mut self.rng, &["%x", "%y", "%z"]), 64, bits, ""),
        }
    }

    fn operand(&mut self, bits: u32, depth: u32) -> String {
        if self.rng.bool() { constant(&mut self.rng, bits).to_string() } else { self.tree(bits, depth) }
    }

    fn tree(&mut self, bits: u32, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(bits) };
        let (ty, other) = (format!("i{bits}"), pick(&mut self.rng, &WIDTHS));
        let instruction = match self.rng.u8(..14) {
            0..8 if bits == 1 => {
                let (a, b) =
                    (self.tree(other, depth), if self.rng.bool() { self.operand(other, depth) } else { "0".into() });
                format!("icmp {} i{other} {a}, {b}", pick(&mut self.rng, &PREDICATES))
            }
            0..3 => {
                let source = self.tree(other, depth);
                return self.module.resize(&source, other, bits, pick(&mut self.rng, &["zext", "sext"]));
            }
            3..5 => format!(
                "{} {ty} {}, {}",
                pick(&mut self.rng, &["shl", "lshr", "ashr"]),
                self.tree(bits, depth),
                self.rng.u32(..bits)
            ),
            5 => {
                let (count, mask) = (self.tree(bits, depth), (1 << bits.ilog2()) - 1);
                let count = self.module.value(format!("and {ty} {count}, {mask}"));
                format!("{} {ty} {}, {count}", pick(&mut self.rng, &["shl", "lshr", "ashr"]), self.tree(bits, depth))
            }
            6 => self.bit_field(bits, depth),
            7 => {
                let name = pick(&mut self.rng, &["smin", "smax", "umin", "umax", "usub.sat"]);
                format!(
                    "call {ty} @llvm.{name}.{ty}({ty} {}, {ty} {})",
                    self.tree(bits, depth),
                    self.operand(bits, depth)
                )
            }
            8 => format!(
                "select i1 {}, {ty} {}, {ty} {}",
                self.tree(1, depth),
                self.operand(bits, depth),
                self.operand(bits, depth)
            ),
            9 if self.rng.bool() => format!("sub {ty} 0, {}", self.tree(bits, depth)),
            9 => format!("xor {ty} {}, -1", self.tree(bits, depth)),
            _ => {
                let op = pick(&mut self.rng, &["add", "add", "sub", "mul", "and", "and", "or", "xor"]);
                format!("{op} {ty} {}, {}", self.tree(bits, depth), self.operand(bits, depth))
            }
        };
        let value = self.module.value(instruction);
        self.made.push((bits, value.clone()));
        value
    }

    /// One value with a run of bits replaced by part of another.
    fn bit_field(&mut self, bits: u32, depth: u32) -> String {
        let (low, spare) = (self.rng.u32(..bits), 64 - bits);
        let mask = u64::MAX >> (64 - self.rng.u32(1..=bits - low)) << if self.rng.bool() { low } else { 0 };
        let [kept, inserted] = [!mask, mask].map(|mask| (mask << spare) as i64 >> spare);
        let (whole, part) = (self.tree(bits, depth), self.tree(bits, depth));
        let moved = self.module.value(format!("{} i{bits} {part}, {low}", if mask & 1 == 0 { "shl" } else { "lshr" }));
        let part = self.module.value(format!("and i{bits} {moved}, {inserted}"));
        let rest = self.module.value(format!("and i{bits} {whole}, {kept}"));
        format!("or i{bits} {rest}, {part}")
    }

    /// Joins two trees by a branch and a phi.
    fn diamond(&mut self, bits: u32) -> String {
        let (condition, first) = (self.tree(1, 3), self.operand(bits, 2));
        self.module.line(format!("  br i1 {condition}, label %side, label %join\nside:"));
        let known = self.made.len();
        let second = self.operand(bits, 3);
        self.made.truncate(known);
        self.module.line("  br label %join\njoin:");
        self.module.value(format!("phi i{bits} [{first}, %entry], [{second}, %side]"))
    }
}

#[test]
fn trees() {
    let (mut module, mut rng) = (Module::default(), generator());
    let bytes: Vec<String> = (0..48).map(|_| format!("i8 {}", rng.i8(..))).collect();
    module.line(format!("@table = internal constant [48 x i8] [{}]", bytes.join(", ")));
    for index in 0..400 {
        module.begin("i64", "i64 %x, i64 %y, i64 %z");
        let bits = pick(&mut rng, &WIDTHS);
        let mut trees = Trees { module: &mut module, rng: rng.fork(), made: Vec::new() };
        let root = if index % 3 == 0 { trees.diamond(bits) } else { trees.tree(bits, 2 + index % 4) };
        let result = module.resize(&root, bits, 64, pick(&mut rng, &["zext", "sext"]));
        module.end("i64", &result);
    }
    module.check("generic", 16);
}
