//! Load combining and store merging: joins narrow scalar accesses to neighbouring bytes into wide ones, in either byte
//! order. It works within a block, and needs addresses as linear sums and a target that allows unaligned accesses.
//!
//! ```text
//! p[0] = x >> 8;  p[1] = x;    =>    store (bswap i16 x), p
//! ```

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
