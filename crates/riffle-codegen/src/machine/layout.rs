//! Block placement by Pettis and Hansen's bottom-up chaining, so that frequent edges fall through.
//!
//! Edges are taken from the most frequent down, and each joins two chains of blocks if it leads from the end of one to
//! the start of another. A jump counts double, as falling through removes it, and so a loop that tests at its top is
//! rotated. Chains keep their order, but cold ones go last.
//!
//! It needs block frequencies, and changes nothing but the order.
//!
//! ```text
//! entry, test, body (jumps to test), exit    =>    entry (jumps to test), body, test, exit
//! ```

use cranelift_entity::EntityRef;

use super::frequency::probability;
use crate::isa::Isa;
use crate::mir::{Block, Function, Inst, Role};

/// A chain whose blocks all run less often than this, for each run of the function, is cold.
const COLD: f32 = 0.002;
/// Falling through removes a jump altogether, while a conditional branch stays and is only not taken.
const JUMP_WEIGHT: f32 = 2.0;

#[derive(Clone, Copy)]
struct Link {
    next: Option<Block>,
    has_previous: bool,
    /// For the first or last block of a chain, the other end.
    far_end: Block,
    rank: usize,
}

pub fn place_blocks<I: Isa>(func: &mut Function<I>) {
    if func.layout.len() <= 2 {
        return;
    }
    let mut links: Vec<Link> =
        func.blocks.keys().map(|block| Link { next: None, has_previous: false, far_end: block, rank: 0 }).collect();
    func.layout.iter().enumerate().for_each(|(rank, block)| links[block.index()].rank = rank);
    for (_, from, to) in candidate_edges(func, &links) {
        let (tail, head) = (links[from.index()], links[to.index()]);
        if tail.next.is_none() && !head.has_previous && tail.far_end != to {
            links[from.index()].next = Some(to);
            links[to.index()].has_previous = true;
            links[tail.far_end.index()].far_end = head.far_end;
            links[head.far_end.index()].far_end = tail.far_end;
        }
    }
    let chain = |head: Block| std::iter::successors(Some(head), |block| links[block.index()].next);
    let mut heads: Vec<Block> =
        func.layout.iter().copied().filter(|block| !links[block.index()].has_previous).collect();
    heads[1..].sort_by_cached_key(|&head| {
        let is_cold = chain(head).all(|block| func.blocks[block].frequency < COLD);
        (is_cold, chain(head).map(|block| links[block.index()].rank).min())
    });
    func.layout = heads.into_iter().flat_map(chain).collect();
    debug_assert_eq!(links[func.entry().index()].rank, 0, "the entry stays first");
}

/// The edges that could fall through, the most valuable first.
fn candidate_edges<I: Isa>(func: &Function<I>, links: &[Link]) -> Vec<(f32, Block, Block)> {
    let mut edges = Vec::with_capacity(2 * func.layout.len());
    for &block in &func.layout {
        let data = &func.blocks[block];
        match data.insts.last().map(Inst::role) {
            Some(Role::Jump) => edges.push((JUMP_WEIGHT * data.frequency, block, data.succs[0])),
            Some(Role::JumpTable | Role::IndirectJump) => {}
            // A loop that tests at its bottom is best left there.
            _ => edges.extend(
                (data.succs.iter().enumerate())
                    .filter(|(_, succ)| links[succ.index()].rank > links[block.index()].rank)
                    .map(|(index, &succ)| (data.frequency * probability(func, block, index), block, succ)),
            ),
        }
    }
    edges.retain(|edge| edge.2 != func.entry());
    edges.sort_by(|a, b| b.0.total_cmp(&a.0));
    edges
}
