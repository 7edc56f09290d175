//! Checks that leave nothing to chance: all small expressions on all their inputs, and all four-lane masks.
//!
//! An expression is two operations, or a comparison and a select, over `x`, `y` and eight constants, with every
//! combination of flags. The scalar rewrites meet it on 3-bit integers, where the constants and the inputs are all
//! that there are, and poison is an input too. `vector-combine` meets it on extended bytes, with one input in each lane.

use std::sync::Mutex;

use fastrand::Rng;
use indicatif::ProgressBar;
use rayon::prelude::*;
use riffle_interp::{Datum, Int, Lane, Machine};
use riffle_pipeline::{Pipeline, Settings};

use super::case::Case;
use super::families::Family;
use super::trial::{Fault, Trial};
use super::types::{Ty, mask};
use super::{Fuzz, Tally, lock};
use crate::Result;

const WRAPPING: [&str; 4] = ["add", "sub", "mul", "shl"];
const EXACT: [&str; 4] = ["lshr", "ashr", "udiv", "sdiv"];
const PLAIN: [&str; 6] = ["and", "or", "or disjoint", "xor", "urem", "srem"];
const CALLED: [&str; 8] = ["smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"];
const PREDICATES: [&str; 10] = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];

/// `X` and `Y` stand for the inputs, and `Kn` for the constants.
const OPERANDS: [&str; 10] = ["X", "Y", "K0", "K1", "K2", "K3", "K4", "K5", "K6", "K7"];

/// The constants that meet bytes.
const BYTE_CONSTANTS: [i32; 8] = [0, 1, 3, 8, 127, 255, -128, -1];

const EXPRESSIONS_PER_MODULE: usize = 500;

/// Instructions with `A` and `B` for their operands and `T` for the type: the arithmetic, and the comparisons.
fn operations() -> [Vec<String>; 2] {
    let flagged = |ops: &[&str], flags: &[&str]| -> Vec<String> {
        ops.iter().flat_map(|op| flags.iter().map(move |flag| format!("{op} {flag} T A, B"))).collect()
    };
    let called = CALLED.map(|name| format!("call T @llvm.{name}(T A, T B)")).into();
    let wrapping = flagged(&WRAPPING, &["", "nsw", "nuw", "nuw nsw"]);
    let arithmetic = [wrapping, flagged(&EXACT, &["", "exact"]), flagged(&PLAIN, &[""]), called];
    [arithmetic.concat(), flagged(&["icmp", "icmp samesign"], &PREDICATES)]
}

/// Each expression's instructions, the last of which is `%r`. `C` is the type of a comparison.
fn expressions() -> impl Iterator<Item = String> + Send {
    let [arithmetic, comparisons] = operations();
    let applied = |ops: &[String], fixed: &str| -> Vec<String> {
        let pairs = OPERANDS.iter().flat_map(|&other| [(fixed, other), (other, fixed)]);
        let pairs = pairs.enumerate().filter(|&(nth, (a, b))| a != b || nth % 2 == 0).map(|(_, pair)| pair);
        pairs.flat_map(|(a, b)| ops.iter().map(move |op| op.replace('A', a).replace('B', b))).collect()
    };
    let selects = OPERANDS.iter().flat_map(|a| OPERANDS.map(|b| format!("select C %a, T {a}, T {b}"))).collect();
    let outer = [applied(&arithmetic, "%a"), applied(&comparisons, "%a")].concat();
    [(applied(&arithmetic, "X"), outer), (applied(&comparisons, "X"), selects)].into_iter().flat_map(
        |(inner, outer)| {
            let count = inner.len() * outer.len();
            (0..count).map(move |nth| format!("%a = {}\n%r = {}\n", inner[nth / outer.len()], outer[nth % outer.len()]))
        },
    )
}

#[derive(Clone, Copy)]
enum Width {
    Scalar,
    Vector,
}

impl Width {
    fn pass(self) -> &'static str {
        match self {
            Width::Scalar => "instcombine",
            Width::Vector => "vector-combine",
        }
    }

    /// The ways of extending and truncating a vector take turns by `number`.
    fn function(self, number: usize, expression: &str) -> String {
        let is_test = expression.contains("%r = icmp");
        let (ty, input, before, after) = match self {
            Width::Scalar => (Ty::int(3), Ty::int(3), "X = bitcast I %p to T\nY = bitcast I %q to T\n".into(), None),
            Width::Vector => {
                let (bytes, extend) = (Ty::int(8).with_lanes(17 * 17), ["zext", "sext"][number / 7 % 2]);
                let truncates = !is_test && !(number / 3).is_multiple_of(3);
                let before = format!("X = {extend} I %p to T\nY = {extend} I %q to T\n");
                (bytes.with_lane(Ty::int(16)), bytes, before, truncates.then_some("%t = trunc T %r to I\nret I %t"))
            }
        };
        let result = if is_test {
            "C"
        } else if after.is_some() {
            "I"
        } else {
            "T"
        };
        let end = after.map_or(format!("ret {result} %r"), String::from);
        let mut text = format!("define {result} @f{number}(I %p, I %q) {{\n{before}{expression}{end}\n}}\n");
        for (nth, constant) in BYTE_CONSTANTS.iter().enumerate() {
            let constant = if ty.lanes.is_some() { format!("splat (i16 {constant})") } else { ty.number(nth as i128) };
            text = text.replace(OPERANDS[2 + nth], &constant);
        }
        let types = [('T', ty), ('I', input), ('C', ty.with_lane(Ty::int(1)))];
        types
            .iter()
            .fold(text, |text, (letter, ty)| text.replace(*letter, &ty.to_string()))
            .replace('X', "%x")
            .replace('Y', "%y")
    }

    /// Lanes hold every byte if there is one input, and every pair of bytes with two like halves if there are two.
    fn inputs(self, has_two: bool) -> Vec<[Datum; 2]> {
        let lanes = |count: u32, step: u32| (0..count).map(move |nth| Some(Int::from(nth * step))).chain([None]);
        let pairs = |count, step| -> Vec<[Lane; 2]> {
            let seconds = || lanes(count, step).take(if has_two { usize::MAX } else { 1 });
            lanes(count, step).flat_map(|x| seconds().map(move |y| [x.clone(), y])).collect()
        };
        match self {
            Width::Scalar => pairs(8, 1).into_iter().map(|pair| pair.map(|lane| Datum::from_iter([lane]))).collect(),
            Width::Vector => {
                let all = if has_two { pairs(16, 17) } else { pairs(256, 1) };
                // One lane that divides by zero makes the whole call undefined, so a second call has none.
                let is_divisor = |pair: &&[Lane; 2]| {
                    pair[..1 + usize::from(has_two)]
                        .iter()
                        .all(|lane| lane.as_ref().is_some_and(|lane| *lane != Int::ZERO))
                };
                let divisors = all.iter().filter(is_divisor).cloned().collect();
                let spread = |pairs: Vec<[Lane; 2]>| {
                    [0, 1].map(|side| pairs.iter().cycle().take(17 * 17).map(|pair| pair[side].clone()).collect())
                };
                vec![spread(all), spread(divisors)]
            }
        }
    }
}

impl Fuzz {
    /// Checks one case in every `stride`.
    pub(super) fn exhaust(&self, stride: usize, progress: &ProgressBar) -> Result<Tally> {
        let (tally, rigs) = (Mutex::new(Tally::default()), self.rigs()?);
        let mut expressions = expressions().enumerate().step_by(stride);
        let modules = std::iter::from_fn(|| {
            Some(expressions.by_ref().take(EXPRESSIONS_PER_MODULE).collect::<Vec<_>>()).filter(|some| !some.is_empty())
        });
        modules.par_bridge().try_for_each(|module| {
            [Width::Scalar, Width::Vector]
                .into_iter()
                .try_for_each(|width| self.check_rewrites(width, &module, &tally, progress))
        })?;
        for (rig, bits) in rigs.iter().flat_map(|rig| [8, 16, 32, 64].map(|bits| (rig, bits))) {
            let kind = format!("{}-masks", rig.architecture()).to_lowercase();
            let codes: Vec<u32> = (0..9u32.pow(4)).step_by(stride).collect();
            codes.par_chunks(self.batch.into()).enumerate().try_for_each(|(batch, codes)| {
                let cases: Vec<Case> = codes.iter().map(|&code| shuffle(bits, code)).collect();
                let trial = Trial::choose(&mut Rng::with_seed(batch as u64), Family::Shuffles, rig, 2);
                self.check_cases(&trial, &cases, &kind, &format!("{bits}-{batch}"), &tally, progress)
            })?;
        }
        Ok(std::mem::take(&mut lock(&tally)))
    }

    fn check_rewrites(
        &self,
        width: Width,
        expressions: &[(usize, String)],
        tally: &Mutex<Tally>,
        progress: &ProgressBar,
    ) -> Result {
        let texts: Vec<String> = expressions.iter().map(|(number, text)| width.function(*number, text)).collect();
        let settings = Settings { cpu: Some("neoverse-v2".into()), threads: 1, ..Settings::default() };
        let (pipeline, mut module) = Pipeline::read(&settings, &texts.concat(), None)?;
        let (sources, inputs) = (module.functions.clone(), [false, true].map(|has_two| width.inputs(has_two)));
        pipeline.run_named(width.pass(), &mut module)?;
        progress.inc(texts.len() as u64);
        let mut machine = Machine::new(&module, Default::default())?;
        for (((number, expression), text), (before, after)) in
            expressions.iter().zip(&texts).zip(sources.iter().zip(&module.functions))
        {
            let wrong = inputs[usize::from(expression.contains('Y'))].iter().find(|&input| {
                let refines =
                    |expected, found: Datum| found.refines(&expected, before.signature.result.ty, &module.cx.types);
                machine
                    .run(before, input)
                    .is_ok_and(|expected| !machine.run(after, input).is_ok_and(|found| refines(expected, found)))
            });
            let Some(input) = wrong else {
                lock(tally).agreed += 1;
                continue;
            };
            let operations = expression.lines().flat_map(|line| {
                line.split([' ', '(']).find(|word| word.len() > 1 && !["%a", "%r", "call"].contains(word))
            });
            let cause = format!("wrong after {}: {}", width.pass(), operations.collect::<Vec<_>>().join(", "));
            if lock(tally).is_among_first(&cause) {
                let command = format!("riffle check --cpu neoverse-v2 --passes {}", width.pass());
                let fault = Fault { cause, report: format!("wrong for {input:?}") };
                self.save(&format!("{}-{number}.ll", width.pass()), &command, text, &fault, progress)?;
            }
        }
        Ok(())
    }
}

/// The shuffle whose mask has the digits of `code` in base 9, of which 8 is poison.
fn shuffle(bits: u32, code: u32) -> Case {
    let (mut case, ty) = (Case::default(), Ty::int(bits).with_lanes(4));
    let mut lanes = [1, 9, 81, 729].into_iter().map(|place| code / place % 9);
    let mask = mask(4, || lanes.next().filter(|&lane| lane < 8).map_or("poison".into(), |lane| lane.to_string()));
    let [a, b] = [(); 2].map(|()| case.param(ty));
    let value = case.fixed(format!("shufflevector {ty} {a}, {ty} {b}, {mask}"));
    case.finish(Some((ty.to_string(), value)))
}
