//! Dominators and loops that outlive a pass.
//!
//! Most passes leave the edges between blocks alone. So a function keeps its last dominator tree and loop forest, with a
//! copy of the edges that they were made from, and comparing those tells whether they still hold. No pass has to say what
//! it preserves, so none can say it wrongly, and what is recalled equals what would be computed.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Dominators, Loops};
use crate::{Block, Function, short_list};

/// A copy of a function starts with nothing.
#[derive(Default)]
pub(crate) struct Remembered(Mutex<Known>);

#[derive(Default)]
struct Known {
    entry: Option<Block>,
    /// Each block's predecessors and successors.
    edges: Vec<[crate::Blocks; 2]>,
    dominators: Option<Arc<Dominators>>,
    loops: Option<Arc<Loops>>,
}

impl Known {
    fn holds_for(&self, func: &Function) -> bool {
        // The lists are too short for `memcmp` to pay.
        let is_same = |old: &[Block], new: &[Block]| old.len() == new.len() && old.iter().zip(new).all(|(a, b)| a == b);
        let mut blocks = self.edges.iter().zip(func.blocks.values());
        (self.entry, self.edges.len()) == (Some(func.entry()), func.blocks.len())
            && blocks.all(|([preds, succs], block)| is_same(succs, &block.succs) && is_same(preds, &block.preds))
    }

    fn dominators(&mut self, func: &Function) -> &Arc<Dominators> {
        self.dominators.get_or_insert_with(|| Arc::new(Dominators::new(func)))
    }
}

impl Function {
    pub fn dominators(&self) -> Arc<Dominators> {
        self.known_flow().dominators(self).clone()
    }

    pub fn loops(&self) -> Arc<Loops> {
        self.dominators_and_loops().1
    }

    pub fn dominators_and_loops(&self) -> (Arc<Dominators>, Arc<Loops>) {
        let mut known = self.known_flow();
        let dominators = known.dominators(self).clone();
        let loops = known.loops.get_or_insert_with(|| Arc::new(Loops::new(self, &dominators))).clone();
        (dominators, loops)
    }

    fn known_flow(&self) -> MutexGuard<'_, Known> {
        let mut known = self.flow.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.holds_for(self) {
            (known.entry, known.dominators, known.loops) = (Some(self.entry()), None, None);
            known.edges.clear();
            known.edges.extend(self.blocks.values().map(|block| [short_list(&block.preds), short_list(&block.succs)]));
        }
        known
    }
}

impl Clone for Remembered {
    fn clone(&self) -> Remembered {
        Remembered::default()
    }
}

impl std::fmt::Debug for Remembered {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Remembered").finish_non_exhaustive()
    }
}
