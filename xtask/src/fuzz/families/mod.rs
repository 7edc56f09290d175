//! The kinds of function that are generated, each aimed at one thing that Riffle does.

mod branches;
mod conditions;
mod forms;
mod frame;
mod idioms;
mod loops;
mod masks;
mod mixtures;
mod nests;
mod questions;
mod recurrences;
mod scopes;
mod signatures;
mod straight;
mod taps;
mod versions;

use fastrand::Rng;
use riffle_pipeline::Architecture;

use super::case::Case;
use super::types::{Ty, one_in, pick};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Family {
    /// Scalar arithmetic: odd widths, conversions, variable shifts and divisors
    Scalars,
    /// Vector arithmetic, idioms and masked access, at any length
    Vectors,
    /// Shuffles with poison lanes, fields of structures, reductions, inserts, extracts and bitcasts
    Shuffles,
    /// Neighbouring stores and reduction trees with flags
    Packs,
    /// Loops with strides, gaps, dependences, conditions, reductions and exits
    Loops,
    /// Loops with run-time strides, totals behind pointers, bitmaps, tests on the counter and many arrays
    Versions,
    /// Loops with conditional loads and stores, early exits and slow paths
    Masks,
    /// Loops with dependences through memory, delays, scans, filters, extremes, histograms and counters that meet
    Recurrences,
    /// Loops that mix those, with tests on the counter and shared elements
    Mixtures,
    /// Nests by columns and by short rows, and loops with a serial part
    Nests,
    /// Any of those loops, with further uses of its values
    Taps,
    /// Many variables and register tuples, live through branches, loops and calls
    Pressure,
    /// Small integers that are compared and changed in branches and loops
    Conditions,
    /// Bit counts, checksums, totals in memory and other spellings that are replaced as a whole
    Idioms,
    /// Clamps, flags, polynomials, records, rounding, small tables, wide invariants, blends and transposes
    Forms,
    /// Constant strings, the low bits of addresses, and nested switches
    Questions,
    /// Arrays on the stack, with lifetimes that overlap in any way
    Scopes,
    /// Random signatures, calling and called
    Signatures,
}

impl Family {
    pub fn generate(self, rng: &mut Rng, architecture: Architecture) -> Case {
        let mut case = self.write(rng, architecture);
        if case.attributes.is_empty() && one_in(rng, 8) {
            case.attributes = "optsize";
        }
        case
    }

    fn write(self, rng: &mut Rng, architecture: Architecture) -> Case {
        match self {
            Family::Scalars => straight::expression(rng, architecture, false, 0),
            Family::Vectors => straight::expression(rng, architecture, true, 1),
            Family::Shuffles => straight::expression(rng, architecture, true, 6),
            Family::Packs => straight::pack(rng, architecture),
            Family::Loops => loops::generate(rng, architecture),
            Family::Versions => versions::generate(rng),
            Family::Masks => masks::generate(rng),
            Family::Recurrences => recurrences::generate(rng),
            Family::Mixtures => mixtures::generate(rng),
            Family::Nests => nests::generate(rng, architecture),
            Family::Taps => {
                use Family::{Forms, Loops, Masks, Mixtures, Nests, Recurrences, Versions};
                let host = pick(rng, &[Loops, Versions, Masks, Recurrences, Mixtures, Nests, Forms]);
                let case = host.write(rng, architecture);
                taps::add(rng, case)
            }
            Family::Pressure => branches::generate(rng, architecture),
            Family::Conditions => conditions::generate(rng),
            Family::Idioms => idioms::generate(rng),
            Family::Forms => forms::generate(rng),
            Family::Questions => questions::generate(rng),
            Family::Scopes => scopes::generate(rng),
            Family::Signatures => signatures::generate(rng, architecture),
        }
    }
}

/// The pointer parameters of a function, made as they are needed: a few for each type of lane.
struct Arrays {
    known: Vec<(Ty, u32, String)>,
    attributes: &'static str,
}

impl Arrays {
    fn new(rng: &mut Rng) -> Arrays {
        Arrays { known: Vec::new(), attributes: if one_in(rng, 3) { "ptr" } else { "ptr noalias" } }
    }

    fn pointer(&mut self, case: &mut Case, lane: Ty, number: u32) -> String {
        let position = self.known.iter().position(|known| (known.0, known.1) == (lane, number)).unwrap_or_else(|| {
            self.known.push((lane, number, case.param(self.attributes)));
            self.known.len() - 1
        });
        self.known[position].2.clone()
    }

    fn address(&mut self, case: &mut Case, lane: Ty, number: u32, index: &str) -> String {
        let array = self.pointer(case, lane, number);
        case.fixed(format!("getelementptr inbounds {lane}, ptr {array}, i64 {index}"))
    }

    /// A lane that does not fill its bytes is loaded as the next that does.
    fn load(&mut self, case: &mut Case, ty: Ty, number: u32, index: &str) -> String {
        let stored = ty.widened();
        let address = self.address(case, stored.lane(), number, index);
        let loaded = case.value(stored, format!("load {stored}, ptr {address}, align {}", alignment(stored)));
        if stored == ty { loaded } else { case.value(ty, format!("trunc {stored} {loaded} to {ty}")) }
    }

    fn store(&mut self, case: &mut Case, ty: Ty, number: u32, index: &str, value: &str) {
        let address = self.address(case, ty.lane(), number, index);
        case.line(format!("store {ty} {value}, ptr {address}, align {}", alignment(ty)));
    }
}

fn alignment(ty: Ty) -> u32 {
    (ty.bits / 8).min(8)
}

/// Scalar parameters, made as they are needed: one for each type.
#[derive(Default)]
struct Invariants(Vec<(Ty, String)>);

impl Invariants {
    fn get(&mut self, case: &mut Case, ty: Ty) -> String {
        if !self.0.iter().any(|known| known.0 == ty) {
            self.0.push((ty, case.param(ty)));
        }
        self.0.iter().filter(|known| known.0 == ty).map(|known| known.1.as_str()).collect()
    }
}

/// An associative operation on a type, with `A` and `B` for its operands.
fn any_reduction(rng: &mut Rng, ty: Ty) -> String {
    let (ints, floats) =
        (["add", "add", "add nsw", "add nuw", "mul", "and", "or", "xor"], ["fadd", "fadd reassoc nsz"]);
    match pick(rng, if ty.is_float { &floats } else { &ints }) {
        _ if !ty.is_float && one_in(rng, 4) => {
            format!("call {ty} @llvm.{}.{}({ty} A, {ty} B)", pick(rng, &["smin", "smax", "umin", "umax"]), ty.mangled())
        }
        op => format!("{op} {ty} A, B"),
    }
}

fn combine(reduction: &str, a: &str, b: &str) -> String {
    reduction.replace('A', a).replace('B', b)
}
