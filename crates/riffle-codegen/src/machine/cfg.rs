//! The shape of a function's control flow: block order, dominators and loops.
//!
//! Blocks are put in a reverse postorder in which every loop is contiguous, so that a loop is a range of ranks and
//! most live ranges are one interval.

use std::ops::Range;

use cranelift_entity::EntityRef;
use riffle_ir::analysis::{Dominators, Graph, Loops};

use crate::isa::Isa;
use crate::mir::{Block, Function, Inst, RegClass, Role};

/// A block's position in `Function::layout`.
pub type Rank = usize;

/// A position in `Cfg::loops`. An enclosing loop has a greater id than the loops in it.
pub type LoopId = usize;

pub struct Loop {
    pub header: Block,
    pub parent: Option<LoopId>,
    /// Starts at the header.
    pub ranks: Range<Rank>,
    /// One for an innermost loop.
    pub height: u32,
}

pub struct Cfg {
    pub dominators: Dominators<Block>,
    pub loops: Vec<Loop>,
    forest: Loops<Block>,
    ranks: Vec<u32>,
}

impl<I: Isa> Graph for Function<I> {
    type Node = Block;

    fn node_count(&self) -> usize {
        self.blocks.len()
    }

    fn start(&self) -> Block {
        self.entry()
    }

    fn preds(&self, block: Block) -> &[Block] {
        &self.blocks[block].preds
    }

    fn succs(&self, block: Block) -> &[Block] {
        &self.blocks[block].succs
    }
}

impl Cfg {
    /// Drops unreachable blocks, splits some edges into and out of loops, and rewrites the layout in the order described above.
    pub fn order<I: Isa>(func: &mut Function<I>) -> Cfg {
        let mut dominators = Dominators::new(func);
        drop_unreachable(func, &dominators);
        let mut forest = Loops::new(func, &dominators);
        let count = func.blocks.len();
        add_preheaders(func, &forest);
        add_exits(func, &forest);
        if func.blocks.len() > count {
            dominators = Dominators::new(func);
            forest = Loops::new(func, &dominators);
        }
        let mut cfg = Cfg { dominators, loops: Vec::new(), forest, ranks: vec![0; func.blocks.len()] };
        cfg.list_loops();
        cfg.gather_loops(func);
        cfg
    }

    pub fn rank(&self, block: Block) -> Rank {
        self.ranks[block.index()] as Rank
    }

    pub fn innermost(&self, block: Block) -> Option<LoopId> {
        self.forest.innermost(block).map(EntityRef::index)
    }

    /// The loops around a block, from the inside out.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = LoopId> {
        self.forest.nest(block).map(EntityRef::index)
    }

    pub fn loop_headed_by(&self, block: Block) -> Option<LoopId> {
        self.innermost(block).filter(|&id| self.loops[id].header == block)
    }

    pub fn contains(&self, id: LoopId, block: Block) -> bool {
        self.loops[id].ranks.contains(&self.rank(block))
    }

    /// Leaves each loop's size as the length of its `ranks`.
    fn list_loops(&mut self) {
        for id in self.forest.ids() {
            let found = &self.forest[id];
            let parent = found.parent.map(EntityRef::index);
            self.loops.push(Loop { header: found.header, parent, ranks: 0..found.blocks.len(), height: 1 });
        }
        for id in 0..self.loops.len() {
            if let Some(parent) = self.loops[id].parent {
                self.loops[parent].height = self.loops[parent].height.max(self.loops[id].height + 1);
            }
        }
    }

    fn gather_loops<I: Isa>(&mut self, func: &mut Function<I>) {
        let outside = self.loops.len();
        let mut next_rank = vec![0; outside + 1];
        func.layout.resize(self.dominators.reverse_postorder().len(), func.entry());
        for &block in self.dominators.reverse_postorder() {
            if let Some(id) = self.loop_headed_by(block) {
                let (parent, size) = (self.loops[id].parent.unwrap_or(outside), self.loops[id].ranks.len());
                next_rank[id] = next_rank[parent];
                next_rank[parent] += size;
                self.loops[id].ranks = next_rank[id]..next_rank[parent];
            }
            let rank = &mut next_rank[self.innermost(block).unwrap_or(outside)];
            func.layout[*rank] = block;
            self.ranks[block.index()] = *rank as u32;
            *rank += 1;
        }
    }
}

fn drop_unreachable<I: Isa>(func: &mut Function<I>, dominators: &Dominators<Block>) {
    if dominators.reverse_postorder().len() == func.blocks.len() {
        return;
    }
    for (block, data) in func.blocks.iter_mut() {
        if !dominators.is_reachable(block) {
            *data = Default::default();
        }
        for phi in &mut data.phis {
            let mut preds = data.preds.iter();
            phi.args.retain(|_| preds.next().is_some_and(|&pred| dominators.is_reachable(pred)));
        }
        data.preds.retain(|pred| dominators.is_reachable(*pred));
    }
}

/// Splits the one edge into each loop if it is critical.
fn add_preheaders<I: Isa>(func: &mut Function<I>, forest: &Loops<Block>) {
    for id in forest.ids() {
        let header = forest[id].header;
        if let Some(pred) = forest.entering(func, id)
            && func.blocks[pred].succs.len() > 1
            && func.blocks[header].catches.is_none()
        {
            split_edge(func, pred, header);
        }
    }
}

/// Splits each edge that takes a loop's phi out to a join, so that there is a place to recover its value after the loop.
fn add_exits<I: Isa>(func: &mut Function<I>, forest: &Loops<Block>) {
    if forest.is_empty() {
        return;
    }
    let mut owners = vec![None; func.reg_count];
    for id in forest.ids() {
        func.blocks[forest[id].header].phis.iter().for_each(|phi| owners[phi.def.index()] = Some(id));
    }
    for block in func.blocks.keys() {
        for index in 0..func.blocks[block].preds.len() {
            let (data, pred) = (&func.blocks[block], func.blocks[block].preds[index]);
            let is_join = data.preds.len() > 1 && data.catches.is_none();
            let (Some(id), true) = (forest.innermost(pred), is_join) else { continue };
            let mut args = data.phis.iter().map(|phi| phi.args[index]);
            if args.any(|arg| arg.class() == RegClass::Int && arg.is_virtual() && owners[arg.index()] == Some(id))
                && !forest.contains(id, block)
            {
                split_edge(func, pred, block);
            }
        }
    }
}

/// The position of `pred` among the predecessors of `block`, which is also that of its phi arguments.
pub fn pred_index<I: Isa>(func: &Function<I>, pred: Block, block: Block) -> usize {
    func.blocks[block].preds.iter().position(|&other| other == pred).expect("edges are recorded at both ends")
}

/// Puts a new block, not yet in the layout, on an edge. On an unwinding edge it becomes the landing pad.
pub fn split_edge<I: Isa>(func: &mut Function<I>, from: Block, to: Block) -> Block {
    let middle = func.new_block();
    let index = pred_index(func, from, to);
    func.blocks[to].preds[index] = middle;
    if let Some(succ) = func.blocks[from].succs.iter_mut().find(|succ| **succ == to) {
        *succ = middle;
    }
    let (catches, loop_depth) = (func.blocks[to].catches.clone(), func.blocks[to].loop_depth);
    let data = &mut func.blocks[middle];
    data.preds.push(from);
    data.succs.push(to);
    data.insts.push(Inst::bare(Role::Jump));
    data.catches = catches;
    data.loop_depth = loop_depth;
    middle
}
