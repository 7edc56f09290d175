//! Functions without loops.

use fastrand::Rng;
use riffle_pipeline::Architecture;

use super::{Arrays, Invariants, any_reduction, combine};
use crate::fuzz::case::Case;
use crate::fuzz::expression::{Expression, Input, Style};
use crate::fuzz::types::{Ty, one_in, pick};

/// The array that results are stored to, unless they go back to one that is read.
pub const OUTPUT: u32 = 9;

/// One expression of parameters and loads, returned or stored.
pub fn expression(rng: &mut Rng, architecture: Architecture, has_vectors: bool, rearranging: u32) -> Case {
    let (mut case, mut arrays) = (Case::default(), Arrays::new(rng));
    let lane = Ty::any_scalar(rng);
    let ty = if has_vectors && !one_in(rng, 8) { lane.any_vector(rng) } else { lane };
    let rearranging = if has_vectors && ty.lanes.is_none() { rearranging.max(4) } else { rearranging };
    let style =
        Style { architecture, depth: rng.u32(1..=3), rearranging, has_odd_types: !has_vectors || one_in(rng, 3) };
    let mut known: Vec<(Input, String)> = Vec::new();
    let value = Expression::new(rng, ty, style).write(&mut case, None, &mut |case, input| {
        if let Some((_, value)) = known.iter().find(|known| known.0 == input) {
            return value.clone();
        }
        let value = match input.number == 0 || case.param_count() >= 10 {
            true if is_maskable(input.ty) && one_in(rng, 6) => load_masked(rng, case, &mut arrays, input.ty),
            true => arrays.load(case, input.ty, 0, &rng.u32(..40).to_string()),
            false => case.param(input.ty),
        };
        known.push((input, value.clone()));
        value
    });
    // A second use, even by dead code, keeps a value from being folded into its first.
    match if one_in(rng, 3) { case.any_value(rng) } else { None } {
        Some((ty, value)) if ty.fills_bytes() && rng.bool() => arrays.store(&mut case, ty, OUTPUT + 1, "0", &value),
        Some((ty, value)) if ty.lanes.is_some() => {
            case.line(format!("%dead = insertelement {ty} {value}, {} {}, i32 0", ty.lane(), ty.any_number(rng)))
        }
        _ => {}
    }
    if is_maskable(ty) && one_in(rng, 12) {
        let (mask, address) =
            (any_mask(rng, &mut case, &mut arrays, ty), arrays.address(&mut case, ty.lane(), OUTPUT, "0"));
        case.line(format!(
            "call void @llvm.masked.store.{}.p0({ty} {value}, ptr align 1 {address}, {mask})",
            ty.mangled()
        ));
        return case.finish(None);
    }
    if ty.fills_bytes() && one_in(rng, 3) {
        arrays.store(&mut case, ty, OUTPUT, "0", &value);
        return case.finish(None);
    }
    if !ty.can_be_returned(architecture) {
        let widened = case.fixed(format!("zext {ty} {value} to {}", ty.widened()));
        return case.finish(Some((ty.widened().to_string(), widened)));
    }
    case.finish(Some((ty.to_string(), value)))
}

fn is_maskable(ty: Ty) -> bool {
    ty.lanes.is_some() && ty.fills_bytes()
}

/// A mask for the lanes of `ty`, with its type.
fn any_mask(rng: &mut Rng, case: &mut Case, arrays: &mut Arrays, ty: Ty) -> String {
    let (flags, compared) = (ty.with_lane(Ty::int(1)), ty.with_lane(Ty::int(pick(rng, &[8, 16, 32, 64]))));
    if one_in(rng, 4) {
        return format!("{flags} {}", flags.constant(|| rng.bool().to_string()));
    }
    let (numbers, predicate) = (arrays.load(case, compared, 1, "0"), pick(rng, &["slt", "sge", "ne"]));
    format!("{flags} {}", case.value(flags, format!("icmp {predicate} {compared} {numbers}, zeroinitializer")))
}

/// A masked load or a gather.
fn load_masked(rng: &mut Rng, case: &mut Case, arrays: &mut Arrays, ty: Ty) -> String {
    let (mask, base) = (any_mask(rng, case, arrays, ty), arrays.address(case, ty.lane(), 0, "32"));
    let rest = if rng.bool() { ty.constant(|| ty.any_number(rng)) } else { "zeroinitializer".into() };
    let (lanes, name) = (ty.lanes.unwrap_or(1), ty.mangled());
    if rng.bool() {
        return case
            .value(ty, format!("call {ty} @llvm.masked.load.{name}.p0(ptr align 1 {base}, {mask}, {ty} {rest})"));
    }
    let indices = ty.with_lane(Ty::int(pick(rng, &[8, 32, 64])));
    let numbers = arrays.load(case, indices, 1, "8");
    let small = case.fixed(format!("ashr {indices} {numbers}, splat ({} {})", indices.lane(), indices.bits - 5));
    let addresses = case.fixed(format!("getelementptr {}, ptr {base}, {indices} {small}", ty.lane()));
    let arguments = format!("<{lanes} x ptr> align 1 {addresses}, {mask}, {ty} {rest}");
    case.value(ty, format!("call {ty} @llvm.masked.gather.{name}.v{lanes}p0({arguments})"))
}

/// One expression, repeated over neighbouring elements and then stored or reduced.
pub fn pack(rng: &mut Rng, architecture: Architecture) -> Case {
    let (mut case, mut arrays, mut invariants) = (Case::default(), Arrays::new(rng), Invariants::default());
    let (ty, count) = (Ty::plain(rng), pick(rng, &[2, 3, 4, 4, 4, 5, 6, 8, 8, 12, 16]));
    let style = Style { architecture, depth: rng.u32(1..=2), rearranging: 0, has_odd_types: false };
    let expression = Expression::new(rng, ty, style);
    let orders: Vec<Vec<u32>> = (0..4).map(|_| any_order(rng, count)).collect();
    let (mut variety, reduction) = (rng.bool().then(|| rng.fork()), one_in(rng, 3).then(|| any_reduction(rng, ty)));
    let (output, stores_late, has_invariants) = (pick(rng, &[0, OUTPUT, OUTPUT]), rng.bool(), rng.bool());
    let mut sequence: Vec<usize> = (0..count as usize).collect();
    if one_in(rng, 4) {
        rng.shuffle(&mut sequence);
    }
    let early =
        if one_in(rng, 4) { load_in_earlier_block(rng, &mut case, &mut arrays, ty, &orders[0]) } else { Vec::new() };
    let mut values = Vec::new();
    for &lane in &sequence {
        let value = expression.write(&mut case, variety.as_mut(), &mut |case, input| match input.number {
            0 if input.ty == ty && !early.is_empty() => early[lane].clone(),
            3 if has_invariants => invariants.get(case, input.ty),
            number => arrays.load(case, input.ty, number % 2, &orders[number as usize][lane].to_string()),
        });
        if reduction.is_none() && !stores_late {
            arrays.store(&mut case, ty, output, &lane.to_string(), &value);
        }
        values.push(value);
    }
    let Some(reduction) = reduction else {
        for (lane, value) in sequence.iter().zip(if stores_late { &values[..] } else { &[] }) {
            arrays.store(&mut case, ty, output, &lane.to_string(), value);
        }
        // One lane is sometimes wanted as a scalar too.
        let result = if one_in(rng, 4) { rng.choice(values) } else { None };
        return case.finish(result.map(|value| (ty.to_string(), value)));
    };
    if ty.is_float && one_in(rng, 3) {
        let total = values.iter().zip(values.iter().rev()).fold("0.0".into(), |total: String, (a, b)| {
            case.value(ty, format!("call {ty} @llvm.fmuladd.{}({ty} {a}, {ty} {b}, {ty} {total})", ty.mangled()))
        });
        return case.finish(Some((ty.to_string(), total)));
    }
    let is_chain = rng.bool();
    while values.len() > 1 {
        let at = if is_chain { 0 } else { rng.usize(..values.len() - 1) };
        let other = values.remove(at + 1);
        values[at] = case.value(ty, combine(&reduction, &values[at], &other));
    }
    case.finish(values.pop().map(|value| (ty.to_string(), value)))
}

/// Loads that have a use in their own block, with perhaps a store over one of them on either side of its branch.
fn load_in_earlier_block(rng: &mut Rng, case: &mut Case, arrays: &mut Arrays, ty: Ty, order: &[u32]) -> Vec<String> {
    let loads: Vec<String> = order.iter().map(|element| arrays.load(case, ty, 0, &element.to_string())).collect();
    let mut overwrite = |case: &mut Case| {
        if one_in(rng, 4) {
            arrays.store(case, ty, rng.u32(..2), &rng.u32(..4).to_string(), &loads[0]);
        }
    };
    overwrite(case);
    let int = Ty::int(ty.bits);
    let digest = loads.iter().fold("0".into(), |digest: String, load| {
        let bits = case.fixed(format!("bitcast {ty} {load} to {int}"));
        let scaled = case.fixed(format!("mul {int} {digest}, 3"));
        case.fixed(format!("xor {int} {scaled}, {bits}"))
    });
    let is_odd = case.fixed(format!("icmp eq {int} {digest}, 77"));
    case.line(format!("br i1 {is_odd}, label %odd, label %usual"));
    case.line("odd:".into());
    case.essential("call void @llvm.trap()".into());
    case.line("unreachable".into());
    case.line("usual:".into());
    overwrite(case);
    loads
}

/// The element that each lane reads.
fn any_order(rng: &mut Rng, count: u32) -> Vec<u32> {
    let (form, start, stride) = (rng.u8(..10), rng.u32(..3), rng.u32(2..=4));
    let element = |lane| match form {
        0 => count - 1 - lane,
        1 => lane * stride,
        2 => lane ^ 1,
        3 => lane / stride,
        4 => rng.u32(..count),
        _ => lane,
    };
    (0..count).map(element).map(|element| start + element).collect()
}
