//! Edits of the control-flow graph that keep predecessors, successors and phis in step.

use cranelift_entity::{EntityRef, EntitySet};
use smallvec::SmallVec;

use crate::{Args, Block, Builder, Context, Function, Inst, IntPredicate, MetadataKind, Op, Type, Value};

/// A search's stack starts with room for this many blocks.
const USUAL_DEPTH: usize = 40;
/// How sure `llvm.expect` is.
const EXPECTED: f32 = 0.9995;

impl Function {
    #[inline]
    pub fn pred_index(&self, block: Block, pred: Block) -> Option<usize> {
        self[block].preds.iter().position(|&other| other == pred)
    }

    /// How likely a two-way branch is to take its first edge, if the source says.
    pub fn branch_chance(&self, cx: &Context, branch: Value) -> Option<f32> {
        if let Some(profile) = cx.metadata.find(self[branch].metadata, &MetadataKind::Prof) {
            let [.., then, otherwise] = cx.metadata.operands(profile) else { return None };
            let [then, otherwise] = [then.int()?, otherwise.int()?].map(|weight| weight as f32 + 1.0);
            return Some(then / (then + otherwise));
        }
        let condition = &self[self[branch].args[0]];
        let holds = match (condition.op, &condition.args[..]) {
            (Op::Expect, &[_, expected]) => self.bits(expected)? == 1,
            (Op::ICmp(predicate @ (IntPredicate::Eq | IntPredicate::Ne)), &[a, b]) => {
                let [_, expected] = self.matches(a, Op::Expect)?;
                (self.bits(expected)? == self.bits(b)?) == (predicate == IntPredicate::Eq)
            }
            _ => return None,
        };
        Some(if holds { EXPECTED } else { 1.0 - EXPECTED })
    }

    /// The operand that a phi takes from `pred`.
    pub fn incoming(&self, phi: Value, pred: Block) -> Option<Value> {
        self[phi].args.get(self.pred_index(self.block_of(phi)?, pred)?).copied()
    }

    /// Appends `to` to the successors of `from`. If that makes a new predecessor, the caller extends the phis of `to`.
    pub fn add_edge(&mut self, from: Block, to: Block) {
        if !self[from].succs.contains(&to) {
            self[to].preds.push(from);
        }
        self[from].succs.push(to);
    }

    /// Makes `pred` a predecessor of `block` whose phi operands are those of the predecessor `like`.
    pub fn add_pred_like(&mut self, block: Block, pred: Block, like: Block) {
        let Some(index) = self.pred_index(block, like) else { return };
        self[block].preds.push(pred);
        self.edit_phis(block, |args| args.push(args[index]));
    }

    /// Forgets a predecessor and its phi operands. The successors of `pred` are the caller's to change.
    pub fn remove_pred(&mut self, block: Block, pred: Block) {
        if let Some(index) = self.pred_index(block, pred) {
            self.remove_pred_at(block, index);
        }
    }

    fn remove_pred_at(&mut self, block: Block, index: usize) {
        self[block].preds.swap_remove(index);
        self.edit_phis(block, |args| _ = args.swap_remove(index));
    }

    /// Lets `new` take the place of `old` among the predecessors, with its phi operands.
    pub fn rename_pred(&mut self, block: Block, old: Block, new: Block) {
        if let Some(index) = self.pred_index(block, old) {
            self[block].preds[index] = new;
        }
    }

    /// Points the edges from `from` to `old` at `new`. Predecessors and phis are the caller's to change.
    pub fn rename_succ(&mut self, from: Block, old: Block, new: Block) {
        self[from].succs.iter_mut().filter(|succ| **succ == old).for_each(|succ| *succ = new);
    }

    fn edit_phis(&mut self, block: Block, mut edit: impl FnMut(&mut Args)) {
        for &value in &self.blocks[block].insts {
            match &mut self.values[value] {
                Inst { op: Op::Phi, args, .. } => edit(args),
                other if other.is_gone() => {}
                _ => break,
            }
        }
    }

    /// Takes away a block's terminator and all its outgoing edges.
    pub fn remove_terminator(&mut self, block: Block) {
        if let Some(terminator) = self.terminator(block) {
            self[block].insts.pop();
            self.remove(terminator);
        }
        for succ in std::mem::take(&mut self[block].succs) {
            self.remove_pred(succ, block);
        }
    }

    /// Turns a block's terminator into a jump to one of its successors.
    pub fn keep_only_edge(&mut self, block: Block, target: Block) {
        for succ in std::mem::take(&mut self[block].succs).into_iter().filter(|&succ| succ != target) {
            self.remove_pred(succ, block);
        }
        self[block].succs.push(target);
        if let Some(terminator) = self.terminator(block) {
            let Inst { block, location, .. } = self[terminator];
            self[terminator] = Inst { block, location, ..Inst::new(Op::Jump, Type::VOID, &[]) };
        }
    }

    /// Puts a new block on the edges from `from` to `to`.
    pub fn split_edge(&mut self, from: Block, to: Block) -> Block {
        let middle = self.add_block();
        let location = self.terminator(from).map(|terminator| self[terminator].location).unwrap_or_default();
        Builder::new(self, middle).located(location).push(Op::Jump, Type::VOID, &[]);
        self.rename_succ(from, to, middle);
        self.rename_pred(to, from, middle);
        self[middle].preds.push(from);
        self[middle].succs.push(to);
        middle
    }

    /// Routes the edges from these predecessors through one new block, which joins their phi operands.
    pub fn split_preds(&mut self, block: Block, preds: &[Block]) -> Block {
        let join = self.split_edge(preds[0], block);
        for phi in self.phis(block).collect::<Vec<_>>() {
            let sources = std::iter::once(&join).chain(&preds[1..]);
            let args: Args = sources.filter_map(|&pred| self.incoming(phi, pred)).collect();
            if args.iter().any(|&arg| arg != args[0])
                && let Some(index) = self.pred_index(block, join)
            {
                let ty = self.ty(phi);
                self[phi].args[index] = Builder::new(self, join).phi(ty, &args);
            }
        }
        for &pred in &preds[1..] {
            self.rename_succ(pred, block, join);
            self.remove_pred(block, pred);
            self[join].preds.push(pred);
        }
        join
    }

    /// Moves the instructions from `index` on, and the outgoing edges, to a new block. The old one has no terminator.
    pub fn split_block(&mut self, block: Block, index: usize) -> Block {
        let tail = self.add_block();
        let moved = self[block].insts.split_off(index);
        for &value in &moved {
            self[value].block = tail.into();
        }
        self[tail].insts = moved;
        self[tail].succs = std::mem::take(&mut self[block].succs);
        for succ in self[tail].succs.clone() {
            self.rename_pred(succ, block, tail);
        }
        tail
    }

    /// The blocks that the entry reaches, each before its successors but for back edges.
    pub fn reverse_postorder(&self) -> Vec<Block> {
        let entry = self.entry();
        if self[entry].succs.is_empty() {
            return vec![entry];
        }
        let (mut order, mut seen) = (Vec::with_capacity(self.layout.len()), vec![false; self.blocks.len()]);
        let mut stack = Vec::with_capacity(self.layout.len().min(USUAL_DEPTH));
        let (mut block, mut succs) = (entry, self[entry].succs.iter());
        seen[entry.index()] = true;
        loop {
            if let Some(&succ) = succs.rfind(|succ| !seen[succ.index()]) {
                seen[succ.index()] = true;
                stack.push((block, succs));
                (block, succs) = (succ, self[succ].succs.iter());
            } else {
                order.push(block);
                let Some(above) = stack.pop() else { break };
                (block, succs) = above;
            }
        }
        order.reverse();
        order
    }

    /// Whether each block but the entry comes after one of its predecessors, so that all are reached.
    fn is_plainly_connected(&self) -> bool {
        let mut seen = SmallVec::<[bool; 64]>::from_elem(false, self.blocks.len());
        self.layout.iter().all(|&block| {
            seen[block.index()] = block == self.entry() || self[block].preds.iter().any(|pred| seen[pred.index()]);
            seen[block.index()]
        })
    }

    /// Removes the blocks that the entry does not reach; returns whether there were any.
    /// A block whose address is taken stays, as a lone `unreachable`.
    pub fn remove_unreachable_blocks(&mut self) -> bool {
        if self.is_plainly_connected() {
            return false;
        }
        let order = self.reverse_postorder();
        if order.len() == self.layout.len() {
            return false;
        }
        let mut reached = EntitySet::with_capacity(self.blocks.len());
        order.into_iter().for_each(|block| _ = reached.insert(block));
        let (mut layout, mut bereaved) = (std::mem::take(&mut self.layout), Vec::new());
        layout.retain(|&block| {
            if reached.contains(block) {
                return true;
            }
            bereaved.extend(std::mem::take(&mut self[block].succs).into_iter().filter(|&succ| reached.contains(succ)));
            self[block].preds.clear();
            for value in std::mem::take(&mut self[block].insts) {
                if self[value].op != Op::Forward {
                    self.remove(value);
                }
            }
            if self[block].label.is_some() {
                Builder::new(self, block).push(Op::Unreachable, Type::VOID, &[]);
            }
            self[block].label.is_some()
        });
        self.layout = layout;
        bereaved.sort_unstable();
        bereaved.dedup();
        for block in bereaved {
            for index in (0..self[block].preds.len()).rev() {
                if !reached.contains(self[block].preds[index]) {
                    self.remove_pred_at(block, index);
                }
            }
        }
        true
    }
}
