//! Builds a function from an expression in postfix, and compares it in the interpreter before and after the pass.
//!
//! | Word | Meaning |
//! | --- | --- |
//! | `w32`, `x16` | work in lanes of 32 bits, 16 at a time |
//! | `a:u8`, `b:s4` | an input, extended; `a:u8/2.1` is field 1 of records of 2, and `a:u8*` one scalar in every lane |
//! | `7`, `lane` | a constant; the lane's number |
//! | `add`, `add.nsw`, `ult`, `select`, `abs`... | an operation on the top of the stack |
//! | `u8`, `s16`, `to8` | wrap to that type and extend again; truncate, or extend a comparison |
//! | `dup`, `swap`, `over` | as in Forth |
//! | `sum`, `all.or`, `partial`, `pairwise.4` | reductions |
//! | `half.1` | the upper half of a vector of twice the lanes |
//!
//! All that is left on the stack is a result.

use std::sync::Arc;

use riffle_interp::{Datum, Machine, Options};
use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{
    Align, Builder, Constant, Context, CostModel, Flags, Function, Global, GlobalKind, IntPredicate, Op, Price,
    Reduction, Signature, Type, Value, mask, verify,
};

use crate::combine;

/// A target like NEON, with no dot product, the plain ones, or the mixed one too. At 3 it also has what AVX2
/// has for 16-bit lanes: a dot product and a high multiply.
pub struct Model {
    pub dots: u32,
}

impl CostModel for Model {
    fn vector_bits(&self) -> u32 {
        128
    }

    fn is_native(&self, op: Op, result: Type, operand: Type) -> bool {
        match op {
            Op::PairwiseAdd(_) if result.lane_bits() == 4 * operand.lane_bits() => self.dots >= 1,
            Op::PartialAdd if operand.lane_bits() == 8 => self.dots >= 2,
            Op::PartialAdd | Op::MulHigh(_) => self.dots >= 3 && operand.lane_bits() == 16,
            Op::Ctpop => result.lane_bits() == 8,
            Op::DoublingMulHigh | Op::RoundingDoublingMulHigh => matches!(result.lane_bits(), 16 | 32),
            Op::RoundingShr(_) | Op::AddSat(_) | Op::SubSat(_) => true,
            _ => result.lane_bits() < 64,
        }
    }

    fn price(&self, _: &Function, _: &Context) -> Option<Price> {
        None
    }
}

fn operation(word: &str) -> Op {
    let sign = if word.starts_with(['s', 'a']) { Signed } else { Unsigned };
    match (word, &word[1..]) {
        ("add", _) => Op::Add,
        ("sub", _) => Op::Sub,
        ("mul", _) => Op::Mul,
        ("and", _) => Op::And,
        ("or", _) => Op::Or,
        ("xor", _) => Op::Xor,
        ("shl", _) => Op::Shl,
        ("eq", _) => Op::ICmp(IntPredicate::Eq),
        ("ne", _) => Op::ICmp(IntPredicate::Ne),
        (_, "lt") => Op::ICmp(IntPredicate::Lt(sign)),
        (_, "ge") => Op::ICmp(IntPredicate::Ge(sign)),
        (_, "shr") => Op::Shr(sign),
        (_, "min") => Op::Min(sign),
        (_, "max") => Op::Max(sign),
        (_, "div") => Op::Div(sign),
        (_, "rem") => Op::Rem(sign),
        (_, "subsat") => Op::SubSat(sign),
        _ => panic!("unknown word {word}"),
    }
}

struct Parser<'a> {
    b: Builder<'a>,
    ty: Type,
    stack: Vec<Value>,
    inputs: Vec<(String, Value)>,
}

impl Parser<'_> {
    fn pop(&mut self) -> Value {
        self.stack.pop().expect("an operand")
    }

    fn input(&mut self, word: &str, kind: &str) -> Value {
        let numbers: Vec<usize> =
            kind[1..].trim_end_matches('*').split(['/', '.']).map(|n| n.parse().unwrap()).collect();
        let (lane, run) = (Type::int(numbers[0] as u32), numbers.get(1).copied().unwrap_or(1));
        let ty = if kind.ends_with('*') { lane } else { lane.vector(self.ty.lanes() * run as u32) };
        let name = word.split('.').next().unwrap();
        if !self.inputs.iter().any(|(known, _)| known == name) {
            self.inputs.push((name.into(), self.b.func.add_input(ty)));
        }
        let mut value = self.inputs.iter().find(|(known, _)| known == name).unwrap().1;
        if run > 1 {
            value = self.b.permute(value, &mask::strided(numbers[2], run, self.ty.lanes() as usize));
        }
        let value = self.b.resize(value, self.ty.lane_bits(), if kind.starts_with('s') { Signed } else { Unsigned });
        if ty.is_vector() { value } else { self.b.splat(value, self.ty.lanes()) }
    }

    fn word(&mut self, word: &str) -> Option<Value> {
        let sized = |prefix| word.strip_prefix(prefix).and_then(|bits| bits.parse::<u32>().ok());
        if let Some(ty) =
            sized("w").map(|bits| self.ty.with_int(bits)).or(sized("x").map(|lanes| self.ty.vector(lanes)))
        {
            self.ty = ty;
            return None;
        }
        if let Some((_, kind)) = word.split_once(':') {
            return Some(self.input(word, kind));
        }
        if word == "lane" {
            let lanes = (0..self.ty.lanes()).map(|lane| Constant::Bits(lane.into())).collect();
            return Some(self.b.func.intern(self.ty, Constant::vector(lanes)));
        }
        if let Ok(constant) = word.parse() {
            return Some(self.b.int(self.ty, constant));
        }
        let top = self.pop();
        if let Some((bits, sign)) = sized("u").or(sized("to")).zip(Some(Unsigned)).or(sized("s").zip(Some(Signed))) {
            let narrow = self.b.resize(top, bits, sign);
            return Some(if word.starts_with("to") {
                narrow
            } else {
                self.b.resize(narrow, self.ty.lane_bits(), sign)
            });
        }
        let (name, suffix) = word.split_once('.').unwrap_or((word, ""));
        Some(match name {
            "dup" | "swap" | "over" => {
                let below = if name == "dup" { top } else { self.pop() };
                self.stack.extend(if name == "over" { vec![below, top] } else { vec![top] });
                below
            }
            "pairwise" => {
                let ty = self.ty.vector(self.ty.lanes() / suffix.parse::<u32>().ok()?);
                self.b.push(Op::PairwiseAdd(Signed), ty, &[top])
            }
            "half" => self.b.permute(
                top,
                &mask::sequence(suffix.parse::<usize>().ok()? * self.ty.lanes() as usize, self.ty.lanes() as usize),
            ),
            "abs" => self.b.unary(Op::Abs, top),
            "ctpop" => self.b.unary(Op::Ctpop, top),
            "sum" => self.b.push(Op::Reduce(Reduction::Add), self.ty.lane(), &[top]),
            "all" => self.b.push(Op::Reduce(Reduction::of(operation(suffix))?), self.ty.lane(), &[top]),
            "partial" => {
                let ty = self.ty.vector((128 / self.ty.lane_bits()).min(self.ty.lanes()));
                let start = self.b.func.add_input(ty);
                let sums = self.b.push(Op::PartialAdd, ty, &[start, top]);
                self.b.push(Op::Reduce(Reduction::Add), ty.lane(), &[sums])
            }
            "select" => {
                let (then, condition) = (self.pop(), self.pop());
                self.b.select(condition, then, top)
            }
            _ => {
                let (op, below) = (operation(name), self.pop());
                let ty = if matches!(op, Op::ICmp(_)) { self.ty.with_int(1) } else { self.b.ty(top) };
                let flags = Flags::from_name(&suffix.to_uppercase()).unwrap_or_default();
                self.b.push_flagged(op, ty, &[below, top], flags)
            }
        })
    }
}

pub struct Case<'a> {
    text: &'a str,
    cx: Context,
    /// The source, and what one and two runs of the pass make of it.
    versions: [Function; 3],
    results: Vec<(Type, u64)>,
}

impl<'a> Case<'a> {
    pub fn new(text: &'a str, model: &Model) -> Case<'a> {
        let mut cx = Context::default();
        let signature = Arc::new(Signature::new(Type::VOID, [Type::PTR]));
        let symbol = cx.declare(Global::new("f", GlobalKind::Function { signature: signature.clone(), defined: true }));
        let mut source = Function::new(symbol, signature);
        let (out, entry) = (source.params[0], source.entry());
        let mut parser = Parser {
            b: Builder::new(&mut source, entry),
            ty: Type::I32.vector(16),
            stack: Vec::new(),
            inputs: Vec::new(),
        };
        for word in text.split_whitespace() {
            let value = parser.word(word);
            parser.stack.extend(value);
        }
        let (mut results, mut offset) = (Vec::new(), 0);
        for value in parser.stack {
            let address = parser.b.offset(out, offset as i64);
            parser.b.store(value, address, Align::BYTE);
            results.push((parser.b.ty(value), offset));
            offset += u64::from(parser.b.ty(value).bytes());
        }
        parser.b.ret(None);
        source.signature = Arc::new(Signature::new(Type::VOID, source.params.iter().map(|&param| source.ty(param))));
        let combined = |func: &Function| {
            let mut func = func.clone();
            combine(&mut func, &cx, model);
            verify::verify_function(&func, &cx).unwrap_or_else(|error| panic!("{text}: {error:?}"));
            func
        };
        let once = combined(&source);
        let twice = combined(&once);
        Case { text, cx, versions: [source, once, twice], results }
    }

    pub fn inputs(&self) -> Vec<Type> {
        let source = &self.versions[0];
        source.params[1..].iter().map(|&param| source.ty(param)).collect()
    }

    /// What is stored after this many runs of the pass, as trees, in which the order of instructions does not show.
    pub fn expressions(&self, runs: usize) -> Vec<String> {
        fn tree(func: &Function, value: Value) -> String {
            let inst = &func[value];
            let args: Vec<String> = inst.args.iter().map(|&arg| tree(func, arg)).collect();
            format!("{:?} {} {:?}({})", inst.op, inst.ty, inst.flags, args.join(", "))
        }
        let func = &self.versions[runs];
        func.insts().filter(|&value| matches!(func[value].op, Op::Store(_))).map(|store| tree(func, store)).collect()
    }

    /// The operations left after the pass, each with the width of its lanes. Extensions, which targets fold, are left out.
    pub fn listing(&self, runs: usize) -> String {
        let func = &self.versions[runs];
        let shown = func.insts().map(|value| &func[value]).filter_map(|inst| {
            let name = match inst.op {
                Op::Ext(_) | Op::Store(_) | Op::PtrAdd(_) | Op::Return | Op::InsertElement => return None,
                Op::Shuffle(_) => "Shuffle".into(),
                op => format!("{op:?}").replace("Unsigned", "u").replace("Signed", "s").replace(' ', ""),
            };
            let ty = if let Op::ICmp(_) = inst.op { func.ty(inst.args[0]) } else { inst.ty };
            Some(format!("{name}{}", ty.lane_bits()))
        });
        shown.collect::<Vec<_>>().join(" ")
    }

    /// Checks the first `runs` results of the pass on one set of inputs.
    pub fn check(&self, inputs: &[Datum], runs: usize) {
        let run = |func| {
            let mut machine = Machine::with_functions(&self.cx, [], Options::default()).unwrap();
            let size = self.results.iter().map(|(ty, _)| ty.bytes() as usize).sum();
            let out = machine.buffer(&vec![0; size], Align::BYTE).unwrap();
            machine.run(func, &[&[Datum::scalar(out)], inputs].concat())?;
            self.results.iter().map(|&(ty, offset)| machine.load(ty, out + offset)).collect::<Result<Vec<_>, _>>()
        };
        let Ok(expected) = run(&self.versions[0]) else { return };
        for func in &self.versions[1..=runs] {
            let actual = run(func);
            let refines = actual.as_ref().is_ok_and(|actual| {
                actual
                    .iter()
                    .zip(&expected)
                    .zip(&self.results)
                    .all(|((a, b), &(ty, _))| a.refines(b, ty, &self.cx.types))
            });
            let code = || riffle_text::print_function(func, &self.cx);
            assert!(refines, "{}\n{}\nfor {inputs:?}\ngives {actual:?}\nnot {expected:?}", self.text, code());
        }
    }

    /// Checks on lanes that are random, or near the limits of some width.
    pub fn check_randomly(&self, random: &mut fastrand::Rng, rounds: usize) {
        for round in 0..rounds {
            let shared = edge(random, 64);
            let mut input = |ty: Type| {
                let uniform =
                    [1 << (ty.lane_bits() - 1), -1, (1 << (ty.lane_bits() - 1)) - 1, shared][random.usize(..4)];
                Datum::of(
                    ty,
                    (0..ty.lanes()).map(|_| match random.u8(..3) {
                        _ if round == 1 => uniform,
                        0 => random.i64(..).into(),
                        _ => edge(random, ty.lane_bits()),
                    }),
                )
            };
            self.check(&self.inputs().into_iter().map(&mut input).collect::<Vec<_>>(), 2);
        }
    }
}

/// A number near a power of two of up to `bits`, or near its negation.
pub fn edge(random: &mut fastrand::Rng, bits: u32) -> i128 {
    let exponent = if random.bool() { bits - random.u32(..2).min(bits) } else { random.u32(..=bits) };
    (1 << exponent) * [1, 1, -1][random.usize(..3)] + [0, 0, -1, 1][random.usize(..4)]
}
