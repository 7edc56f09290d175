//! A function with a random signature that passes its arguments on, in another order, to a second.
//!
//! Clang's code calls both, which shows that each takes its arguments and gives its result as clang does. So if the first
//! calls the second rightly, it would call clang's code rightly too.

use std::rc::Rc;

use fastrand::Rng;

use super::Arrays;
use super::straight::OUTPUT;
use crate::fuzz::case::{Case, NAME};
use crate::fuzz::types::{Ty, one_in, pick};

/// A type, or an array or a structure of several of it.
#[derive(Clone)]
struct Parameter {
    ty: Ty,
    members: Option<u32>,
    spelling: String,
    extension: &'static str,
    /// Orders the callee's parameters.
    key: u32,
}

fn any_parameter(rng: &mut Rng) -> Parameter {
    let lane = Ty::any_scalar(rng);
    let ty = if one_in(rng, 3) && lane.bits <= 64 { lane.any_vector(rng) } else { lane };
    let fits_a_register = matches!(ty.bits * ty.lanes.unwrap_or(1), 32 | 64 | 128) && ty.fills_bytes() && ty.bits <= 64;
    let members = (fits_a_register && one_in(rng, 4)).then(|| rng.u32(1..=4));
    let spelling = match members {
        None => ty.to_string(),
        Some(count) if rng.bool() => format!("[{count} x {ty}]"),
        Some(count) => format!("{{ {} }}", vec![ty.to_string(); count as usize].join(", ")),
    };
    let is_small = ty == Ty::int(ty.bits) && ty.bits < 32;
    Parameter {
        key: rng.u32(..),
        ty,
        members,
        spelling,
        extension: if is_small { pick(rng, &["", " zeroext", " signext"]) } else { "" },
    }
}

pub fn generate(rng: &mut Rng) -> Case {
    let count = pick(rng, &[2, 6, 12, 20]);
    build((0..count).map(|_| any_parameter(rng)).collect(), rng.u64(..))
}

fn build(parameters: Vec<Parameter>, seed: u64) -> Case {
    let (mut caller, mut callee, count) = (Case::default(), Case::default(), parameters.len());
    let rng = &mut Rng::with_seed(seed);
    callee.attributes = "noinline";
    let declared = |parameter: &Parameter| format!("{}{}", parameter.spelling, parameter.extension);
    let mut passed: Vec<(Parameter, String)> =
        parameters.iter().map(|parameter| (parameter.clone(), caller.param(declared(parameter)))).collect();
    passed.sort_by_key(|(parameter, _)| parameter.key);
    caller.simpler = Some(Rc::new(move || {
        let without = |index| [&parameters[..index], &parameters[index + 1..]].concat();
        (0..count).filter(|_| count > 1).map(|index| build(without(index), seed)).collect()
    }));
    let received: Vec<String> = passed.iter().map(|(parameter, _)| callee.param(declared(parameter))).collect();

    let mut arrays = Arrays { known: Vec::new(), attributes: "ptr noalias" };
    for (index, ((parameter, _), name)) in passed.iter().zip(&received).enumerate() {
        record(&mut callee, &mut arrays, parameter, name, index);
    }
    let arguments = passed.iter().map(|(parameter, name)| format!("{} {name}", declared(parameter)));
    let buffers: Vec<String> = arrays.known.iter().map(|_| format!("ptr {}", caller.param("ptr noalias"))).collect();
    let arguments = arguments.chain(buffers).collect::<Vec<_>>().join(", ");
    let returned = rng.usize(..count);
    let result = &passed[returned].0.spelling;
    let value = caller.fixed(format!("{}call {result} {NAME}.callee({arguments})", pick(rng, &["", "tail "])));
    // An argument that is still wanted after the call has to be kept somewhere.
    if rng.bool() {
        let (parameter, name) = &passed[rng.usize(..count)];
        record(&mut caller, &mut Arrays { known: Vec::new(), attributes: "ptr noalias" }, parameter, name, 0);
    }
    caller.callee = Some(Box::new(callee.finish(Some((result.clone(), received[returned].clone())))));
    caller.finish(Some((result.clone(), value)))
}

/// Stores each member of a value, widened to whole bytes, at a place of its own.
fn record(case: &mut Case, arrays: &mut Arrays, parameter: &Parameter, name: &str, index: usize) {
    let ty = parameter.ty;
    for member in 0..parameter.members.unwrap_or(1) {
        let mut value = match parameter.members {
            Some(_) => case.fixed(format!("extractvalue {} {name}, {member}", parameter.spelling)),
            None => name.into(),
        };
        let stored = Ty { bits: ty.bits.next_power_of_two().max(8), ..ty };
        if stored != ty {
            value = case
                .fixed(format!("{} {ty} {value} to {stored}", if index.is_multiple_of(2) { "zext" } else { "sext" }));
        }
        let address = arrays.address(case, Ty::int(8), OUTPUT, &(80 * index + 16 * member as usize).to_string());
        case.line(format!("store {stored} {value}, ptr {address}, align 1"));
    }
}
