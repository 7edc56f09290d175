//! Many variables on the stack, as a front end leaves them, changed in nested branches and loops.
//!
//! Once they are promoted they are more than the registers hold. Interleaved accesses and wide shuffles ask for tuples of
//! them, and calls for the few registers that are preserved.

use fastrand::Rng;
use riffle_pipeline::Architecture;

use super::Arrays;
use super::straight::OUTPUT;
use crate::fuzz::case::{Case, NAME};
use crate::fuzz::expression::{Expression, Style};
use crate::fuzz::types::{Ty, mask, one_in, pick, register_bits};

struct Program {
    architecture: Architecture,
    rng: Rng,
    case: Case,
    arrays: Arrays,
    variables: Vec<(Ty, String)>,
}

pub fn generate(rng: &mut Rng, architecture: Architecture) -> Case {
    let mut program = Program {
        architecture,
        rng: rng.fork(),
        case: Case::default(),
        arrays: Arrays::new(rng),
        variables: Vec::new(),
    };
    let mut any_vector = || {
        let lane = Ty::int(pick(rng, &[8, 16, 32]));
        lane.with_lanes(pick(rng, &[64, 128, register_bits(architecture)]) / lane.bits)
    };
    let float = |bits| Ty { is_float: true, ..Ty::int(bits) };
    let types = [any_vector(), any_vector(), float(32).with_lanes(4), float(64), Ty::int(32), Ty::int(64)];
    let types = &types[pick(rng, &[0, 0, 0, 1, 2, 3, 4, 4])..][..2];
    for index in 0..pick(rng, &[3, 8, 20, 40]) {
        let ty = pick(rng, types);
        program.variables.push((ty, program.case.fixed(format!("alloca {ty}"))));
        let value = program.arrays.load(&mut program.case, ty, 0, &(3 * index).to_string());
        program.case.essential(format!("store {ty} {value}, ptr {}", program.variables[index].1));
    }
    program.statements(2);
    for (index, (ty, variable)) in program.variables.iter().enumerate() {
        let value = program.case.value(*ty, format!("load {ty}, ptr {variable}"));
        program.arrays.store(&mut program.case, *ty, OUTPUT, &(32 * index).to_string(), &value);
    }
    program.case.callee = Some(Box::new(callee()));
    program.case.finish(None)
}

/// Adds one to the byte that it is given.
fn callee() -> Case {
    let mut case = Case::default();
    case.attributes = "noinline";
    let address = case.param("ptr");
    let old = case.fixed(format!("load i8, ptr {address}"));
    let new = case.fixed(format!("add i8 {old}, 1"));
    case.line(format!("store i8 {new}, ptr {address}"));
    case.finish(None)
}

impl Program {
    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(1..=5) {
            let ty = self.variables[self.rng.usize(..self.variables.len())].0;
            match self.rng.u8(..12) {
                0 | 1 if depth > 0 => self.choice(depth - 1),
                2 | 3 if depth > 0 => self.repetition(depth - 1),
                4 => {
                    let address = self.arrays.address(&mut self.case, Ty::int(8), 1, "0");
                    self.case.line(format!("call void {NAME}.callee(ptr {address})"));
                }
                5 if ty.lanes.is_some() => self.load_interleaved(ty),
                6 if ty.lanes.is_some() => self.store_interleaved(ty),
                7 => self.rotate(ty),
                _ => {
                    let value = self.value(ty);
                    self.assign(ty, &value);
                }
            }
        }
    }

    fn variable(variables: &[(Ty, String)], rng: &mut Rng, ty: Ty) -> Option<String> {
        rng.choice(variables.iter().filter(|variable| variable.0 == ty).collect::<Vec<_>>())
            .map(|variable| variable.1.clone())
    }

    fn assign(&mut self, ty: Ty, value: &str) {
        if let Some(variable) = Self::variable(&self.variables, &mut self.rng, ty) {
            self.case.line(format!("store {ty} {value}, ptr {variable}"));
        }
    }

    fn value(&mut self, ty: Ty) -> String {
        let depth = self.rng.u32(..=2);
        self.value_of_depth(ty, depth)
    }

    fn value_of_depth(&mut self, ty: Ty, depth: u32) -> String {
        let Program { architecture, rng, case, arrays, variables } = self;
        let style = Style {
            architecture: *architecture,
            depth,
            rearranging: if ty.lanes.is_some() { 2 } else { 0 },
            has_odd_types: false,
        };
        Expression::new(rng, ty, style).write(case, None, &mut |case, input| match Self::variable(
            variables, rng, input.ty,
        ) {
            Some(variable) => case.value(input.ty, format!("load {}, ptr {variable}", input.ty)),
            None => arrays.load(case, input.ty, 0, &rng.u32(..32).to_string()),
        })
    }

    /// Passes values round among variables, which makes cycles of phis.
    fn rotate(&mut self, ty: Ty) {
        let chosen: Vec<String> = (0..3).filter_map(|_| Self::variable(&self.variables, &mut self.rng, ty)).collect();
        let values: Vec<String> =
            chosen.iter().map(|variable| self.case.value(ty, format!("load {ty}, ptr {variable}"))).collect();
        for (value, variable) in values.iter().zip(chosen.iter().cycle().skip(1)) {
            self.case.line(format!("store {ty} {value}, ptr {variable}"));
        }
    }

    fn load_interleaved(&mut self, ty: Ty) {
        let (lanes, factor) = (ty.lanes.unwrap_or(1), self.rng.u32(2..=4));
        let wide = ty.with_lanes(lanes * factor);
        let all = self.arrays.load(&mut self.case, wide, 0, &self.rng.u32(..32).to_string());
        for member in 0..factor {
            let mask = mask_of(lanes, |lane| lane * factor + member);
            let value = self.case.value(ty, format!("shufflevector {wide} {all}, {wide} poison, {mask}"));
            self.assign(ty, &value);
        }
    }

    fn store_interleaved(&mut self, ty: Ty) {
        let (lanes, factor) = (ty.lanes.unwrap_or(1), self.rng.u32(2..=4));
        let (double, wide) = (ty.with_lanes(2 * lanes), ty.with_lanes(lanes * factor));
        let [low, high] = [(); 2].map(|()| {
            let [a, b] = [(); 2].map(|()| self.value_of_depth(ty, 0));
            self.case.value(double, format!("shufflevector {ty} {a}, {ty} {b}, {}", mask_of(2 * lanes, |lane| lane)))
        });
        let mask = mask_of(lanes * factor, |lane| lane % factor * lanes + lane / factor);
        let all = self.case.value(wide, format!("shufflevector {double} {low}, {double} {high}, {mask}"));
        self.arrays.store(&mut self.case, wide, OUTPUT + 1, &self.rng.u32(..128).to_string(), &all);
    }

    /// An `if`, or a `switch` whose cases may fall through.
    fn choice(&mut self, depth: u32) {
        let (label, arms) = (self.case.fresh("choice"), pick(&mut self.rng, &[1, 1, 2, 5]));
        let byte = self.arrays.load(&mut self.case, Ty::int(8), 1, &self.rng.u32(..8).to_string());
        let key = self.case.fixed(format!("urem i8 {byte}, {}", arms + 1));
        let cases: String = (0..arms).map(|arm| format!(" i8 {arm}, label %{label}.{arm}")).collect();
        self.case.line(format!("switch i8 {key}, label %{label}.{arms} [{cases} ]"));
        for arm in 0..arms {
            self.case.line(format!("{label}.{arm}:"));
            self.statements(if arms > 2 { 0 } else { depth });
            let next = if one_in(&mut self.rng, 4) { arm + 1 } else { arms };
            self.case.line(format!("br label %{label}.{next}"));
        }
        self.case.line(format!("{label}.{arms}:"));
    }

    /// A loop of one to four iterations, whose count comes from memory. It may have a second way in, at its latch.
    fn repetition(&mut self, depth: u32) {
        let label = self.case.fresh("loop");
        let byte = self.arrays.load(&mut self.case, Ty::int(8), 1, &self.rng.u32(..8).to_string());
        let last = self.case.fixed(format!("and i8 {byte}, 3"));
        let is_skipped = self.case.fixed(format!("icmp ugt i8 {byte}, 127"));
        let (enter, skipped) = match one_in(&mut self.rng, 6) {
            true => (format!("br i1 {is_skipped}, label %L.latch, label %L"), ", [ 0, %L.before ]"),
            false => ("br label %L".into(), ""),
        };
        for line in ["br label %L.before", "L.before:", &enter, "L:"] {
            self.case.line(line.replace('L', &label));
        }
        let count = self.case.fixed(format!("phi i8 [ 0, %{label}.before ], [ %{label}.next, %{label}.latch ]"));
        self.statements(depth);
        for line in ["br label %L.end", "L.end:", "br label %L.latch", "L.latch:"] {
            self.case.line(line.replace('L', &label));
        }
        let count = self.case.fixed(format!("phi i8 [ {count}, %L.end ]{skipped}").replace('L', &label));
        self.case.named(&format!("%{label}.next"), format!("add i8 {count}, 1"));
        let again = self.case.fixed(format!("icmp ult i8 {count}, {last}"));
        self.case.line(format!("br i1 {again}, label %{label}, label %{label}.after"));
        self.case.line(format!("{label}.after:"));
    }
}

fn mask_of(length: u32, lane: impl Fn(u32) -> u32) -> String {
    let mut lanes = (0..length).map(lane);
    mask(length, || lanes.next().unwrap_or(0).to_string())
}
