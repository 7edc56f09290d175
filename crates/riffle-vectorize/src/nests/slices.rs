//! Program slices (Weiser) within one iteration of a loop: all that some instructions are computed from, and the branches
//! that decide whether they run.
//!
//! The blocks that every iteration runs cut it into stretches. What lies inside a stretch, or merges its ways, is taken to
//! depend on each branch of the stretch before it.

use cranelift_entity::EntitySet;
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::{Block, Builder, Function, Op, Value};
use rustc_hash::FxHashMap;

use crate::body::Lanes;

#[derive(Clone)]
pub(super) struct Iteration {
    /// From the header to the latch, each before its successors.
    pub blocks: Vec<Block>,
    /// For each block, whether every iteration runs it.
    is_certain: Vec<bool>,
}

impl Iteration {
    /// `None` unless the loop has only plain branches, which lead forwards but for the latch's.
    pub fn of(func: &Function, cycle: Cycle) -> Option<Iteration> {
        let blocks = cycle.loops[cycle.id].blocks.to_vec();
        let (mut is_certain, mut furthest) = (Vec::new(), 0);
        for (index, &block) in blocks.iter().enumerate() {
            is_certain.push(furthest == index);
            let is_last = index + 1 == blocks.len();
            if !matches!(func[func.terminator(block)?].op, Op::Jump | Op::Branch) || is_last != (block == cycle.latch) {
                return None;
            }
            for succ in if is_last { &[][..] } else { &func[block].succs[..] } {
                furthest = furthest.max(index + 1 + blocks[index + 1..].iter().position(|later| later == succ)?);
            }
        }
        Some(Iteration { blocks, is_certain })
    }

    pub fn insts<'a>(&'a self, func: &'a Function) -> impl Iterator<Item = Value> + 'a {
        self.blocks.iter().flat_map(|&block| func[block].insts.iter().copied())
    }

    fn position(&self, func: &Function, value: Value) -> Option<usize> {
        self.blocks.iter().position(|&block| func.block_of(value) == Some(block))
    }

    pub fn always_runs(&self, func: &Function, value: Value) -> bool {
        self.position(func, value).is_some_and(|at| self.is_certain[at])
    }

    /// `cut` says which values are had in another way.
    pub fn slice(&self, func: &Function, roots: &[Value], mut cut: impl FnMut(Value) -> bool) -> EntitySet<Value> {
        let (mut members, mut pending) = (EntitySet::new(), Lanes::from_slice(roots));
        while let Some(value) = pending.pop() {
            let Some(at) = self.position(func, value) else { continue };
            if members.contains(value) || cut(value) {
                continue;
            }
            members.insert(value);
            pending.extend_from_slice(&func[value].args);
            if !self.is_certain[at] || func[value].op == Op::Phi {
                let start = self.is_certain[..at].iter().rposition(|&is_certain| is_certain).unwrap_or(at);
                pending.extend(self.blocks[start..at].iter().filter_map(|&block| func.terminator(block)));
            }
        }
        members
    }

    /// Puts a loop of just one slice between the preheader and this one, and returns its header.
    pub fn copy_in_front(&self, func: &mut Function, preheader: Block, members: &EntitySet<Value>) -> Block {
        let (header, between) = (self.blocks[0], func.split_edge(preheader, self.blocks[0]));
        let blocks: FxHashMap<Block, Block> = self.blocks.iter().map(|&block| (block, func.add_block())).collect();
        func.rename_succ(preheader, between, blocks[&header]);
        func.rename_pred(between, preheader, blocks[&self.blocks[self.blocks.len() - 1]]);
        let (mut copies, mut idle) = (FxHashMap::default(), Vec::new());
        for &block in &self.blocks {
            let copy = blocks[&block];
            func[copy].preds = func[block].preds.iter().map(|pred| *blocks.get(pred).unwrap_or(&preheader)).collect();
            func[copy].succs = func[block].succs.iter().map(|succ| *blocks.get(succ).unwrap_or(&between)).collect();
            for value in func[block].insts.clone() {
                let inst = func[value].clone();
                if inst.op == Op::Branch && !members.contains(value) {
                    idle.push(copy);
                }
                if members.contains(value) || inst.op.is_terminator() {
                    copies.insert(value, Builder::new(func, copy).insert(inst));
                }
            }
        }
        for &copy in copies.values() {
            func[copy].args.iter_mut().for_each(|arg| *arg = copies.get(arg).copied().unwrap_or(*arg));
        }
        idle.into_iter().for_each(|block| func.keep_only_edge(block, func[block].succs[0]));
        blocks[&header]
    }
}
