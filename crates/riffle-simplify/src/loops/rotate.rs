//! Loop rotation: the header's test is copied in front of the loop, and the header itself, which only the latch then
//! reaches, becomes the loop's last block. It needs a preheader, and a header that is short enough to copy.
//!
//! ```text
//! while (i < n) body;    =>    if (i < n) do body; while (i < n);
//! ```

use riffle_ir::copy::{BackEdges, Copier, can_copy};
use riffle_ir::{Context, Function};

use super::Forest;
use crate::edit::{branch_of, is_cold, move_loop_hints};
use crate::preview::cost;

/// The most that a copied header may cost.
const MAX_HEADER_COST: u32 = 24;

pub fn run(func: &mut Function, cx: &Context, forest: &Forest) -> bool {
    let (loops, mut copier) = (&forest.loops, Copier::default());
    let mut chosen = Vec::new();
    for id in loops.ids() {
        let header = loops[id].header;
        let leaves = |block| {
            branch_of(func, block).is_some_and(|(_, targets)| targets.iter().any(|&to| !loops.contains(id, to)))
        };
        let only_fails =
            |block: riffle_ir::Block| func[block].succs.iter().all(|&to| loops.contains(id, to) || is_cold(func, to));
        let is_top_tested = loops
            .latch(id)
            .is_some_and(|latch| latch != header && (!leaves(latch) || only_fails(latch) && !only_fails(header)));
        if is_top_tested
            && leaves(header)
            && func[header].insts.iter().map(|&value| cost(func, value)).sum::<u32>() <= MAX_HEADER_COST
            && can_copy(func, cx, &[header])
        {
            chosen.extend(forest.preheader(func, id).map(|preheader| (id, header, preheader)));
        }
    }
    for (id, header, preheader) in chosen {
        copier.copy(func, &[header], &[preheader], BackEdges::ToOriginal);
        move_loop_hints(func, cx, loops[id].latches[0], header);
    }
    copier.finish(func)
}
