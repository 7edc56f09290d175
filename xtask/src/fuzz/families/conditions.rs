//! A few small integers that are compared, copied and changed in nested branches and loops, so that much follows from
//! the branches above. Some constants arrive through memory, and so come to light only after a first folding.

use fastrand::Rng;

use super::Arrays;
use super::straight::OUTPUT;
use crate::fuzz::case::Case;
use crate::fuzz::types::{Ty, one_in, pick};

const PREDICATES: [&str; 8] = ["eq", "ne", "ult", "ule", "ugt", "slt", "sge", "sgt"];

struct Program {
    rng: Rng,
    case: Case,
    arrays: Arrays,
    ty: Ty,
    variables: Vec<String>,
    /// The few constants that the function uses, so that its tests bear on each other.
    constants: [i32; 3],
    outputs: u32,
}

pub fn generate(rng: &mut Rng) -> Case {
    let mut program = Program {
        rng: rng.fork(),
        case: Case::default(),
        arrays: Arrays::new(rng),
        ty: Ty::int(pick(rng, &[8, 32, 64])),
        variables: Vec::new(),
        constants: [rng.i32(-1..3), rng.i32(2..9), rng.i32(6..14)],
        outputs: 0,
    };
    let ty = program.ty;
    for _ in 0..rng.u32(2..=4) {
        let variable = program.case.fixed(format!("alloca {ty}"));
        let value = if rng.bool() { program.input() } else { pick(rng, &program.constants).to_string() };
        program.case.essential(format!("store {ty} {value}, ptr {variable}"));
        program.variables.push(variable);
    }
    program.repetition(2);
    program.statements(2);
    for variable in program.variables.clone() {
        let value = program.case.value(ty, format!("load {ty}, ptr {variable}"));
        program.output(&value);
    }
    program.case.finish(None)
}

impl Program {
    fn statements(&mut self, depth: u32) {
        let ty = self.ty;
        for _ in 0..self.rng.u32(1..=4) {
            match self.rng.u8(..10) {
                0..3 if depth > 0 => self.choice(depth - 1),
                3 if depth > 0 => self.repetition(depth - 1),
                4 | 5 => {
                    let condition = self.comparison();
                    let value = self.case.value(ty, format!("zext i1 {condition} to {ty}"));
                    self.output(&value);
                }
                _ => {
                    let (value, variable) = (self.expression(), self.variable());
                    self.case.line(format!("store {ty} {value}, ptr {variable}"));
                }
            }
        }
    }

    fn variable(&mut self) -> String {
        self.variables[self.rng.usize(..self.variables.len())].clone()
    }

    fn read(&mut self) -> String {
        let variable = self.variable();
        self.case.value(self.ty, format!("load {}, ptr {variable}", self.ty))
    }

    fn input(&mut self) -> String {
        let value = self.arrays.load(&mut self.case, self.ty, 0, &self.rng.u32(..16).to_string());
        self.case.value(self.ty, format!("and {} {value}, 15", self.ty))
    }

    fn output(&mut self, value: &str) -> String {
        self.outputs += 1;
        let index = (self.outputs % 64).to_string();
        self.arrays.store(&mut self.case, self.ty, OUTPUT, &index, value);
        index
    }

    fn constant(&mut self) -> String {
        let constant = pick(&mut self.rng, &self.constants).to_string();
        if self.rng.bool() {
            return constant;
        }
        let index = self.output(&constant);
        let other = self.read();
        self.output(&other);
        self.arrays.load(&mut self.case, self.ty, OUTPUT, &index)
    }

    fn operand(&mut self) -> String {
        if one_in(&mut self.rng, 3) { self.read() } else { self.constant() }
    }

    fn comparison(&mut self) -> String {
        let (predicate, a, b) = (pick(&mut self.rng, &PREDICATES), self.read(), self.operand());
        let first = self.case.fixed(format!("icmp {predicate} {} {a}, {b}", self.ty));
        if !one_in(&mut self.rng, 5) {
            return first;
        }
        let (op, second) = (pick(&mut self.rng, &["and", "or"]), self.comparison());
        self.case.fixed(format!("{op} i1 {first}, {second}"))
    }

    fn expression(&mut self) -> String {
        let ty = self.ty;
        match self.rng.u8(..8) {
            0 | 1 => self.read(),
            2 => self.input(),
            3 => {
                let (condition, a, b) = (self.comparison(), self.read(), self.operand());
                self.case.value(ty, format!("select i1 {condition}, {ty} {a}, {ty} {b}"))
            }
            _ => {
                let op = pick(&mut self.rng, &["add", "add nsw", "sub", "sub nsw", "and", "or", "xor", "mul"]);
                let (a, b) = (self.read(), self.operand());
                self.case.value(ty, format!("{op} {ty} {a}, {b}"))
            }
        }
    }

    fn choice(&mut self, depth: u32) {
        let (label, condition) = (self.case.fresh("choice"), self.comparison());
        self.case.line(format!("br i1 {condition}, label %{label}.then, label %{label}.else"));
        for arm in ["then", "else"] {
            self.case.line(format!("{label}.{arm}:"));
            if arm == "then" || self.rng.bool() {
                self.statements(depth);
            }
            self.case.line(format!("br label %{label}.end"));
        }
        self.case.line(format!("{label}.end:"));
    }

    /// A loop of one to sixteen iterations, which may give its counter to a variable and may leave early.
    fn repetition(&mut self, depth: u32) {
        let (ty, label, last) = (self.ty, self.case.fresh("loop"), self.input());
        for line in ["br label %L.before", "L.before:", "br label %L", "L:"] {
            self.case.line(line.replace('L', &label));
        }
        let count = self.case.fixed(format!("phi {ty} [ 0, %{label}.before ], [ %{label}.next, %{label}.latch ]"));
        self.statements(depth);
        if self.rng.bool() {
            let variable = self.variable();
            self.case.line(format!("store {ty} {count}, ptr {variable}"));
        }
        let goes_on = if one_in(&mut self.rng, 3) { self.comparison() } else { "true".into() };
        self.case.line(format!("br i1 {goes_on}, label %{label}.latch, label %{label}.after"));
        self.case.line(format!("{label}.latch:"));
        self.case.named(&format!("%{label}.next"), format!("add nsw {ty} {count}, 1"));
        let again = self.case.fixed(format!("icmp slt {ty} {count}, {last}"));
        self.case.line(format!("br i1 {again}, label %{label}, label %{label}.after"));
        self.case.line(format!("{label}.after:"));
    }
}
