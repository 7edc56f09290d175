//! A function with a random signature that passes its arguments on, in another order, to one that stores them.
//!
//! Clang's code calls the first. Clang may also compile the last, or a link between the two, so that each compiler's
//! caller meets the other's callee. The last may take some of its arguments as variadic ones.

use std::rc::Rc;

use fastrand::Rng;
use riffle_pipeline::Architecture;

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
    /// Whether C can pass it to `...` as it is.
    may_be_variadic: bool,
    can_be_returned: bool,
}

/// What clang compiles.
#[derive(Clone, Copy, PartialEq)]
enum Foreign {
    Nothing,
    Receiver,
    Link,
}

fn any_parameter(rng: &mut Rng, architecture: Architecture) -> Parameter {
    let lane = if one_in(rng, 24) { Ty { is_float: true, bits: 128, lanes: None } } else { Ty::any_scalar(rng) };
    let ty = if one_in(rng, 3) && lane.bits <= 64 { lane.any_vector(rng) } else { lane };
    let fits_a_register =
        matches!(ty.bits * ty.lanes.unwrap_or(1), 32 | 64 | 128) && ty.fills_bytes() && (ty.bits <= 64 || ty.is_float);
    let members = (fits_a_register && one_in(rng, 4)).then(|| rng.u32(1..=4));
    let spelling = match members {
        None => ty.to_string(),
        Some(count) if rng.bool() => format!("[{count} x {ty}]"),
        Some(count) => format!("{{ {} }}", vec![ty.to_string(); count as usize].join(", ")),
    };
    let is_small = ty == Ty::int(ty.bits) && ty.bits < 32;
    let size = ty.bits * ty.lanes.unwrap_or(1);
    // On x86, C passes a vector of 64 bits as a `double`.
    let is_disguised = architecture == Architecture::X86_64 && size == 64 && ty.lanes.is_some();
    let fills_registers = matches!(size, 64 | 128) && ty.fills_bytes() && ty.lanes != Some(1) && !is_disguised;
    // LLVM returns a third and a fourth `float` or `double` on the x87's stack.
    let needs_x87 = architecture == Architecture::X86_64
        && ty.is_float
        && ty.bits <= 64
        && ty.lanes.unwrap_or(1) == 1
        && members > Some(2);
    Parameter {
        key: rng.u32(..),
        can_be_returned: ty.can_be_returned(architecture) && !needs_x87,
        may_be_variadic: members.is_none() && (fills_registers || ty == Ty::int(32)),
        ty,
        members,
        spelling,
        extension: if is_small { pick(rng, &["", " zeroext", " signext"]) } else { "" },
    }
}

impl Parameter {
    fn declared(&self) -> String {
        format!("{}{}", self.spelling, self.extension)
    }
}

pub fn generate(rng: &mut Rng, architecture: Architecture) -> Case {
    let (count, is_variadic) = (pick(rng, &[2, 6, 12, 20]), one_in(rng, 4));
    let foreign = pick(rng, &[Foreign::Nothing, Foreign::Receiver, Foreign::Link]);
    let mut parameters = Vec::new();
    while parameters.len() < count {
        let parameter = any_parameter(rng, architecture);
        // LLVM crashes on, or stores past, an argument of three lanes that arrives on the stack.
        let suits_clang = foreign == Foreign::Nothing || parameter.ty.lanes != Some(3);
        let suits_list = !is_variadic || parameter.may_be_variadic || one_in(rng, 8);
        let suits_result = parameter.can_be_returned || !parameters.is_empty();
        parameters.extend((suits_clang && suits_list && suits_result).then_some(parameter));
    }
    build(parameters, is_variadic.then_some(architecture), foreign, rng.u64(..))
}

/// `list` is the architecture whose `va_list` the last function reads, if it is variadic.
fn build(parameters: Vec<Parameter>, list: Option<Architecture>, foreign: Foreign, seed: u64) -> Case {
    let rng = &mut Rng::with_seed(seed);
    let results: Vec<usize> = (0..parameters.len()).filter(|&index| parameters[index].can_be_returned).collect();
    let returned = pick(rng, &results);
    let mut order: Vec<usize> = (0..parameters.len()).collect();
    order.sort_by_key(|&index| (list.is_some() && parameters[index].may_be_variadic, parameters[index].key));
    let mut callee = receiver(rng, &parameters, &order, returned, list, foreign == Foreign::Receiver);
    if foreign == Foreign::Link {
        callee = forwarder(rng, &parameters, &order, returned, callee);
        (callee.is_foreign, order) = (true, (0..parameters.len()).collect());
    }
    let mut case = forwarder(rng, &parameters, &order, returned, callee);
    case.simpler = Some(Rc::new(move || {
        let without = |index| [&parameters[..index], &parameters[index + 1..]].concat();
        let lists = (0..parameters.len()).map(without).filter(|rest| rest.iter().any(|kept| kept.can_be_returned));
        lists.map(|rest| build(rest, list, foreign, seed)).collect()
    }));
    case
}

/// A function whose first parameter is the buffer that `record` fills.
fn with_buffer() -> (Case, Arrays) {
    let mut case = Case::default();
    case.attributes = "noinline";
    let known = vec![(Ty::int(8), OUTPUT, case.param("ptr"))];
    (case, Arrays { known, attributes: "ptr" })
}

fn forwarder(rng: &mut Rng, parameters: &[Parameter], order: &[usize], returned: usize, callee: Case) -> Case {
    let (mut case, mut arrays) = with_buffer();
    let names: Vec<String> = parameters.iter().map(|parameter| case.param(parameter.declared())).collect();
    let arguments: String = order.iter().map(|&at| format!(", {} {}", parameters[at].declared(), names[at])).collect();
    let (mark, ty, buffer) = (pick(rng, &["", "tail "]), callee.function_type(), &arrays.known[0].2);
    let value = case.fixed(format!("{mark}call {ty} {NAME}.callee(ptr {buffer}{arguments})"));
    // An argument that is still wanted after the call has to be kept somewhere.
    if rng.bool() {
        let kept = rng.usize(..parameters.len());
        record(&mut case, &mut arrays, &parameters[kept], &names[kept], parameters.len());
    }
    case.callee = Some(Box::new(callee));
    case.finish(Some((parameters[returned].spelling.clone(), value)))
}

fn receiver(
    rng: &mut Rng,
    parameters: &[Parameter],
    order: &[usize],
    returned: usize,
    list: Option<Architecture>,
    is_foreign: bool,
) -> Case {
    let (mut case, mut arrays) = with_buffer();
    (case.is_variadic, case.is_foreign) = (list.is_some(), is_foreign);
    if list.is_some() {
        case.named("%list", "alloca [32 x i8], align 8".into());
        case.essential("call void @llvm.va_start.p0(ptr %list)".into());
    }
    // LLVM has no `va_arg` for Linux.
    let (has_instruction, mut result) = (rng.bool() && !is_foreign, String::new());
    for &index in order {
        let parameter @ Parameter { ty, .. } = &parameters[index];
        let from_list = if parameter.may_be_variadic { list } else { None };
        let name = match from_list {
            None => case.param(parameter.declared()),
            Some(_) if has_instruction => case.fixed(format!("va_arg ptr %list, {ty}")),
            Some(Architecture::Aarch64) => next_for_aarch64(&mut case, *ty),
            Some(Architecture::X86_64) => next_for_x86(&mut case, *ty),
        };
        record(&mut case, &mut arrays, parameter, &name, index);
        if index == returned {
            result = name;
        }
    }
    case.finish(Some((parameters[returned].spelling.clone(), result)))
}

/// Takes an argument from `%list` as the procedure call standard says: from the saved registers, or else the stack.
fn next_for_aarch64(case: &mut Case, ty: Ty) -> String {
    let (top, offset, step) = if ty == Ty::int(ty.bits) { (8, 24, (ty.bits / 8).max(8)) } else { (16, 28, 16) };
    let [top, cursor] = [top, offset].map(|field| case.fixed(format!("getelementptr i8, ptr %list, i64 {field}")));
    let mut value = |text: String| case.fixed(text);
    let (offset, top) = (value(format!("load i32, ptr {cursor}")), value(format!("load ptr, ptr {top}")));
    let padded = value(format!("add i32 {offset}, {}", step - 1));
    let offset = value(format!("and i32 {padded}, -{step}"));
    let next_offset = value(format!("add i32 {offset}, {step}"));
    let is_saved = value(format!("icmp sle i32 {next_offset}, 0"));
    let saved = value(format!("getelementptr i8, ptr {top}, i32 {offset}"));
    case.essential(format!("store i32 {next_offset}, ptr {cursor}"));
    load_variadic(case, ty, "%list", &is_saved, &saved)
}

/// The same for the System V convention, in which an argument on the stack leaves the registers to later ones.
fn next_for_x86(case: &mut Case, ty: Ty) -> String {
    let (offset, step, end) = if ty == Ty::int(ty.bits) { (0, (ty.bits / 8).max(8), 48) } else { (4, 16, 176) };
    let [cursor, stack, area] =
        [offset, 8, 16].map(|field| case.fixed(format!("getelementptr i8, ptr %list, i64 {field}")));
    let mut value = |text: String| case.fixed(text);
    let (offset, area) = (value(format!("load i32, ptr {cursor}")), value(format!("load ptr, ptr {area}")));
    let beyond = value(format!("add i32 {offset}, {step}"));
    let is_saved = value(format!("icmp ule i32 {beyond}, {end}"));
    let saved = value(format!("getelementptr i8, ptr {area}, i32 {offset}"));
    let next_offset = value(format!("select i1 {is_saved}, i32 {beyond}, i32 {offset}"));
    case.essential(format!("store i32 {next_offset}, ptr {cursor}"));
    load_variadic(case, ty, &stack, &is_saved, &saved)
}

/// Loads an argument from `saved` if `is_saved`, and otherwise from the stack, stepping the pointer at `field`.
fn load_variadic(case: &mut Case, ty: Ty, field: &str, is_saved: &str, saved: &str) -> String {
    let size = (ty.bits * ty.lanes.unwrap_or(1) / 8).max(8);
    let mut value = |text: String| case.fixed(text);
    let stack = value(format!("load ptr, ptr {field}"));
    let padded = value(format!("getelementptr i8, ptr {stack}, i64 {}", size - 1));
    let stacked = value(format!("call ptr @llvm.ptrmask.p0.i64(ptr {padded}, i64 -{size})"));
    let beyond = value(format!("getelementptr i8, ptr {stacked}, i64 {size}"));
    let next_stack = value(format!("select i1 {is_saved}, ptr {stack}, ptr {beyond}"));
    let address = value(format!("select i1 {is_saved}, ptr {saved}, ptr {stacked}"));
    case.essential(format!("store ptr {next_stack}, ptr {field}"));
    case.fixed(format!("load {ty}, ptr {address}, align 4"))
}

/// Stores each member of a value, widened to whole bytes, at a place of its own.
fn record(case: &mut Case, arrays: &mut Arrays, parameter: &Parameter, name: &str, index: usize) {
    let ty = parameter.ty;
    for member in 0..parameter.members.unwrap_or(1) {
        let mut value = match parameter.members {
            Some(_) => case.fixed(format!("extractvalue {} {name}, {member}", parameter.spelling)),
            None => name.into(),
        };
        let stored = ty.widened();
        if stored != ty {
            value = case
                .fixed(format!("{} {ty} {value} to {stored}", if index.is_multiple_of(2) { "zext" } else { "sext" }));
        }
        let address = arrays.address(case, Ty::int(8), OUTPUT, &(80 * index + 16 * member as usize).to_string());
        case.line(format!("store {stored} {value}, ptr {address}, align 1"));
    }
}
