//! Loop passes. Together they give the vectorizer rotated loops with 64-bit counters and nothing invariant inside.

mod bit_counts;
pub mod checksums;
mod closed_forms;
pub mod dispatch;
pub mod extremes;
pub mod flags;
pub mod idioms;
pub mod invariants;
pub mod meetings;
pub mod peel;
pub mod records;
mod recurrences;
pub mod rotate;
pub mod specialize;
pub mod unroll;
pub mod versions;
pub mod widen;

use std::sync::Arc;

use riffle_ir::analysis::{Dominators, LoopId, Loops};
use riffle_ir::{Block, Context, Function, MetadataKind, Op};
use rustc_hash::FxHashSet;

use crate::edit::{self, ends_in};
use crate::preview::cost;

/// A function's loops. Each has a preheader and one latch of its own, unless an edge could not be split.
pub struct Forest {
    pub dominators: Arc<Dominators>,
    pub loops: Arc<Loops>,
}

impl Forest {
    /// `None` if there is no loop.
    pub fn new(func: &mut Function, cx: &Context) -> Option<Forest> {
        let mut forest = Forest::as_it_is(func)?;
        let blocks = func.blocks.len();
        for id in forest.loops.ids() {
            if forest.loops.ensure_preheader(func, id).is_some() {
                forest.ensure_one_latch(func, cx, id);
            }
        }
        if func.blocks.len() == blocks { Some(forest) } else { Forest::as_it_is(func) }
    }

    pub fn as_it_is(func: &Function) -> Option<Forest> {
        let (dominators, loops) = (func.layout.len() > 1).then(|| func.dominators_and_loops())?;
        (!loops.is_empty()).then_some(Forest { dominators, loops })
    }

    fn ensure_one_latch(&mut self, func: &mut Function, cx: &Context, id: LoopId) {
        let header = self.loops[id].header;
        let latches: Vec<Block> =
            func[header].preds.iter().copied().filter(|&pred| self.loops.contains(id, pred)).collect();
        let is_fine = matches!(latches[..], [latch] if self.loops.innermost(latch) == Some(id));
        if is_fine || latches.iter().any(|&latch| ends_in(func, latch, |op| op == Op::IndirectBranch)) {
            return;
        }
        let joined = func.split_preds(header, &latches);
        self.loops.add_node(joined, Some(id));
        let hints = |&latch: &Block| cx.metadata.find(func[func.terminator(latch)?].metadata, &MetadataKind::Loop);
        let is_one_loop = latches.iter().all(|latch| hints(latch) == hints(&latches[0]));
        for &latch in latches.iter().filter(|&&latch| self.loops.innermost(latch) == Some(id)) {
            edit::move_loop_hints(func, cx, latch, joined);
        }
        // Two loops of the source may share a header, and what one promises says nothing of the other.
        if !is_one_loop && let Some(jump) = func.terminator(joined) {
            func[jump].metadata = cx.metadata.filter(func[jump].metadata, |(kind, _)| *kind != MetadataKind::Loop);
        }
    }

    pub fn preheader(&self, func: &Function, id: LoopId) -> Option<Block> {
        self.loops.preheader(func, id).filter(|&block| ends_in(func, block, |op| op == Op::Jump))
    }

    pub fn innermost(&self) -> impl Iterator<Item = LoopId> {
        self.loops.ids().filter(|&id| self.loops[id].is_innermost)
    }

    /// Whether an innermost loop holds an irreducible cycle, in which an iteration might stay for ever.
    fn may_spin_inside(&self, func: &Function, id: LoopId) -> bool {
        let (mut seen, body) = (FxHashSet::default(), &self.loops[id].blocks[1..]);
        let leads_back =
            |&block: &Block| seen.insert(block) && func[block].succs.iter().any(|succ| seen.contains(succ));
        body.len() > 1 && body.iter().any(leads_back)
    }

    pub fn insts<'a>(&'a self, func: &'a Function, id: LoopId) -> impl Iterator<Item = riffle_ir::Value> {
        self.loops[id].blocks.iter().flat_map(|&block| func[block].insts.iter().copied())
    }

    fn cost(&self, func: &Function, id: LoopId) -> u32 {
        self.insts(func, id).map(|value| cost(func, value)).sum()
    }

    /// The operands of one of the loop's `llvm.loop` hints.
    fn hint<'a>(&self, func: &Function, cx: &'a Context, id: LoopId, name: &str) -> Option<&'a [riffle_ir::Operand]> {
        self.loops[id]
            .latches
            .iter()
            .find_map(|&latch| cx.metadata.loop_hint(func[func.terminator(latch)?].metadata, name))
    }

    /// The blocks outside the loop that lead into it.
    fn entering(&self, func: &Function, id: LoopId) -> Vec<Block> {
        func[self.loops[id].header]
            .preds
            .iter()
            .copied()
            .filter(|pred| !self.loops[id].latches.contains(pred))
            .collect()
    }
}
