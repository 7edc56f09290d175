//! Puts a region's vector code in the place of its scalar code.

use riffle_ir::{Builder, Inst, Op, Sign, Type, Value};
use rustc_hash::FxHashMap;

use super::exits::{Exit, after_phis};
use super::region::Region;
use super::seeds::Seed;
use super::window::{Fork, Window};
use crate::body::Lanes;
use crate::emit::{Argument, Scratch};

pub(super) fn replace(window: &mut Window, region: &Region, seeds: &[Seed], scratch: &Scratch) {
    let location = window.func[window.insts[region.anchor]].location;
    let phis =
        seeds.iter().find_map(|seed| if let Seed::Phis(phis, carried) = seed { Some((phis, carried)) } else { None });
    let vector_phi = phis.zip(region.phis).map(|((phis, _), input)| open_phi(window, phis, region.body.func.ty(input)));
    let (results, fork) = window.insert(region.anchor, location, |b| {
        let last = |b: &Builder| b.func[b.block].insts[b.func[b.block].insts.len() - 1];
        let overlaps =
            (!region.test.is_empty()).then(|| region.test.build_fails(b)).map(|any| b.unary(Op::Freeze, any));
        let results = scratch.splice(b, |_, argument| match (argument, vector_phi) {
            (Argument::Input(input), Some(phi)) if region.phis == Some(input) => phi,
            (Argument::Input(input), _) => *region.bases.get(&input).unwrap_or_else(|| &region.body.sources[&input]),
            _ => unreachable!("straight-line code has no loop state"),
        });
        let fork = overlaps.map(|overlaps| {
            let vector_end = last(b);
            copy_scalar_code(b, region);
            Fork { overlaps, vector_end, scalar_end: last(b) }
        });
        (results, fork)
    });
    window.forks.extend(fork);
    if let (Some((phis, carried)), Some(phi)) = (phis, vector_phi) {
        close_phi(window, phi, results[results.len() - 1], phis, carried, region);
    }
    for &value in &region.removed {
        if window.contains(value) {
            window.func.remove(value);
        }
    }
    region.outputs.iter().zip(results).for_each(|(&output, result)| window.replace(output, result));
}

fn copy_scalar_code(b: &mut Builder, region: &Region) {
    let mut copies: FxHashMap<Value, Value> = FxHashMap::default();
    for &member in region.members.iter().rev() {
        let inst = &b.func[member];
        let args = inst.args.iter().map(|arg| *copies.get(arg).unwrap_or(arg)).collect();
        copies.insert(member, b.insert(Inst { args, ..inst.clone() }));
    }
}

/// Makes a vector phi for phis of the loop that the block closes, with the vector that it starts from.
fn open_phi(window: &mut Window, phis: &[Value], ty: Type) -> Value {
    let (latch, header, func) = (window.block, window.header.unwrap_or(window.block), &mut *window.func);
    let entering = usize::from(func[header].preds[0] == latch);
    let mut start = func.poison(ty);
    for (lane, &phi) in (0..).zip(phis) {
        let (pred, first) = (func[header].preds[entering], func[phi].args[entering]);
        let mut b = Builder::new(func, pred);
        let first = b.resize(first, ty.lane_bits(), Sign::Unsigned);
        start = b.insert_lane(start, first, lane);
    }
    let location = func[phis[0]].location;
    if header == latch {
        return window.insert(0, location, |b| b.push(Op::Phi, ty, &[start, start]));
    }
    Builder::new(func, header).located(location).phi(ty, &[start, start])
}

/// Closes the vector phi's cycle, and extracts the lanes that anything else reads.
fn close_phi(window: &mut Window, phi: Value, next: Value, phis: &[Value], carried: &[Value], region: &Region) {
    let (latch, header, location) = (window.block, window.header.unwrap_or(window.block), window.func[phi].location);
    let back = usize::from(window.func[header].preds[1] == latch);
    window.func[phi].args[back] = next;
    let bits = window.func.ty(phis[0]).lane_bits();
    let extract = |b: &mut Builder, vector: Value, lane: u32| {
        let element = b.extract(vector, lane);
        region.phi_extension.map_or(element, |sign| b.resize(element, bits, sign))
    };
    let extract_all = |b: &mut Builder| (0..phis.len() as u32).map(|lane| extract(b, phi, lane)).collect::<Lanes>();
    let lanes = if header == latch {
        let last_phi = window.func[header].insts.iter().rposition(|&value| window.func[value].op == Op::Phi);
        window.insert(last_phi.unwrap_or(0), location, extract_all)
    } else {
        after_phis(window.func, header, |b| extract_all(&mut Builder::new(b.func, b.block).located(location)))
    };
    phis.iter().zip(lanes).for_each(|(&old, lane)| window.func.replace(old, lane));
    let Some(exit) = window.func[latch].succs.iter().copied().find(|&succ| succ != header) else { return };
    let after = window.func.split_edge(latch, exit);
    window.exit = Some(Exit { vector: next, block: after });
    for (lane, &value) in (0..).zip(carried).filter(|(_, value)| !region.outputs.contains(value)) {
        let last = extract(&mut Builder::new(window.func, after).located(location), next, lane);
        window.func.replace(value, last);
    }
}
