//! Joins narrow scalar accesses to neighbouring bytes into wide ones, in either byte order.

mod loads;
mod stores;

use riffle_ir::analysis::affine::Affine;
use riffle_ir::{Context, Function};

use super::insertions::Insertions;

pub fn run(func: &mut Function, cx: &Context) {
    let mut merger = Merger { func, cx, affine: Affine::default(), insertions: Insertions::default() };
    for index in 0..merger.func.layout.len() {
        let block = merger.func.layout[index];
        merger.merge_loads(block);
        merger.merge_stores(block);
    }
    if merger.insertions.apply(merger.func) {
        func.compact();
    }
}

struct Merger<'a> {
    func: &'a mut Function,
    cx: &'a Context,
    affine: Affine,
    insertions: Insertions,
}

/// Some bytes of memory, and the bit of a number at which they stand.
#[derive(Clone, Copy)]
struct Slice {
    offset: i64,
    bytes: u32,
    shift: u32,
}

/// Whether slices that follow each other in memory form one number: its lowest bit, and whether it is big-endian.
fn as_one_number(slices: impl Iterator<Item = Slice> + Clone) -> Option<(u32, bool)> {
    let mut pairs = slices.clone().zip(slices.clone().skip(1));
    let lowest = slices.map(|slice| slice.shift).min()?;
    if !pairs.clone().all(|(a, b)| a.offset.wrapping_add(a.bytes.into()) == b.offset) {
        None
    } else if pairs.clone().all(|(a, b)| a.shift + 8 * a.bytes == b.shift) {
        Some((lowest, false))
    } else {
        pairs.all(|(a, b)| (a.bytes, b.bytes) == (1, 1) && a.shift == b.shift + 8).then_some((lowest, true))
    }
}
