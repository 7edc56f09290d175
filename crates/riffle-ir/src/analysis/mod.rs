//! Facts about a compacted function. Each holds until the function changes in a way that bears on it.

pub mod affine;
pub mod alias;
mod dominators;
pub mod evolution;
pub mod induction;
mod loops;
pub mod polynomial;
pub mod ranges;
mod remembered;
mod tbaa;
#[cfg(test)]
mod tests;
mod uses;

use cranelift_entity::EntityRef;
pub use dominators::Dominators;
pub use loops::{Loop, LoopId, Loops};
pub(crate) use remembered::Remembered;
pub use uses::Uses;

use crate::{Block, Function};

/// A control-flow graph, of the IR or of machine code.
pub trait Graph {
    type Node: EntityRef + 'static;

    /// More than any node's index.
    fn node_count(&self) -> usize;
    fn start(&self) -> Self::Node;
    fn preds(&self, node: Self::Node) -> &[Self::Node];
    fn succs(&self, node: Self::Node) -> &[Self::Node];
}

impl Graph for Function {
    type Node = Block;

    fn node_count(&self) -> usize {
        self.blocks.len()
    }

    fn start(&self) -> Block {
        self.entry()
    }

    #[inline]
    fn preds(&self, block: Block) -> &[Block] {
        &self[block].preds
    }

    #[inline]
    fn succs(&self, block: Block) -> &[Block] {
        &self[block].succs
    }
}
