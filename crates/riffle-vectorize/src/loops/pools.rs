//! Integer factors that were loaded side by side before a loop, such as a filter's taps, are loaded again as one
//! vector. The loop's multiplies read them from it by element, which takes one register in place of one for each.

use riffle_ir::analysis::affine::Affine;
use riffle_ir::{Builder, Context, Function, Inst, Op, Value};

use crate::body::{Body, Lanes};
use crate::plan::dedup;

/// The loads of a pool lie within this many instructions of the end of their block.
const MAX_DISTANCE: usize = 256;

/// The pools, of up to `bytes` each, as inputs of the body from the lowest address up.
pub(super) fn find(func: &Function, cx: &Context, affine: &mut Affine, body: &Body, bytes: u32) -> Vec<Lanes> {
    let products = body.func[body.main].insts.iter().filter_map(|&value| body.func.matches::<2>(value, Op::Mul));
    let mut inputs: Lanes = products.flatten().map(|factor| body.unextended(factor)).collect();
    dedup(&mut inputs);
    let loaded = |input: Value| {
        let load = *body.sources.get(&input)?;
        let inst = &func[load];
        let is_lane = !inst.ty.is_vector() && matches!(inst.ty.bits(), 16 | 32) && inst.is_plain_access();
        is_lane.then(|| (func.block_of(load), inst.ty.bytes(), affine.of(func, inst.args[0]), input))
    };
    let mut loads: Vec<_> = inputs.into_iter().filter_map(loaded).collect();
    loads.sort_by_key(|(block, size, address, _)| (*block, *size, address.terms.clone(), address.constant));
    let runs = loads.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1) && b.2.distance_from(&a.2) == Some(a.1.into()));
    let pools = runs.flat_map(|run| run.chunks((bytes / run[0].1) as usize)).filter(|pool| pool.len() > 2);
    let pools = pools.map(|pool| pool.iter().map(|load| load.3).collect::<Lanes>());
    pools.filter(|pool| stays_to_end_of_block(func, cx, body, pool)).collect()
}

fn stays_to_end_of_block(func: &Function, cx: &Context, body: &Body, pool: &[Value]) -> bool {
    let Some(block) = func.block_of(body.sources[&pool[0]]) else { return false };
    let quiet = func[block].insts.iter().rev().take(MAX_DISTANCE).take_while(|&&value| !func.writes_memory(cx, value));
    quiet.filter(|&value| pool.iter().any(|input| body.sources[input] == *value)).count() == pool.len()
}

/// Loads a pool, at the end of the block of its scalar loads.
pub(super) fn load(b: &mut Builder, body: &Body, pool: &[Value]) -> Value {
    let first = b.func[body.sources[&pool[0]]].clone();
    let block = first.block.expand().unwrap_or(b.block);
    let vector =
        Inst { location: first.location, ..Inst::new(first.op, first.ty.vector(pool.len() as u32), &first.args) };
    Builder::new(b.func, block).insert(vector)
}
