//! Copies regions of a function, for threading, rotation, unrolling and unswitching.
//!
//! A value and its copies are writes of one variable. Uses outside the region keep naming the original until
//! `finish`, which gives each the write that reaches it. So many regions can be copied for the price of one repair,
//! provided that those of more than one block do not overlap.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ssa::Ssa;
use crate::{Attachments, Attr, Block, Context, Function, Op, Value};

/// Where the copy's edges to the region's first block lead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BackEdges {
    ToOriginal,
    ToCopy,
}

#[derive(Default)]
pub struct Copier {
    /// The newest copy of each value and block.
    values: SecondaryMap<Value, PackedOption<Value>>,
    blocks: SecondaryMap<Block, PackedOption<Block>>,
    /// Blocks that were last copied or made together share a number, and need no repair among themselves.
    regions: SecondaryMap<Block, u32>,
    region: u32,
    /// For a value that has or is a copy, the first original.
    variables: SecondaryMap<Value, PackedOption<Value>>,
    writes: Vec<(Value, Block, Value)>,
}

/// Whether `Copier::copy` can take these blocks.
pub fn can_copy(func: &Function, cx: &Context, blocks: &[Block]) -> bool {
    let is_indirect = |&block: &Block| func.terminator(block).is_some_and(|last| func[last].op == Op::IndirectBranch);
    let mut insts = blocks.iter().flat_map(|&block| &func[block].insts);
    func[blocks[0]].insts.iter().all(|&value| func[value].op != Op::LandingPad)
        && !blocks.iter().any(|block| func[*block].label.is_some() || is_indirect(block))
        && !insts.any(|&value| {
            func[value].op.call().is_some() && func.call_has(cx, value, Attr::NODUPLICATE | Attr::RETURNS_TWICE)
        })
}

impl Copier {
    /// The newest copy of a block.
    pub fn block(&self, original: Block) -> Block {
        self.blocks[original].expand().unwrap_or(original)
    }

    /// Copies `blocks`, which are entered only through the first, and moves the edges from `entering` to the copy.
    pub fn copy(&mut self, func: &mut Function, blocks: &[Block], entering: &[Block], back_edges: BackEdges) {
        self.region += 2;
        let values = func.values.len() + blocks.iter().map(|&block| func[block].insts.len()).sum::<usize>();
        self.values.resize(values);
        self.variables.resize(values);
        self.blocks.resize(func.blocks.len() + blocks.len());
        self.regions.resize(func.blocks.len() + blocks.len());
        for &block in blocks {
            let copy = func.add_block();
            self.blocks[block] = copy.into();
            (self.regions[block], self.regions[copy]) = (self.region, self.region + 1);
            self.copy_insts(func, block, copy);
        }
        let (head, new_head) = (blocks[0], self.block(blocks[0]));
        let is_inside = |block: Block| self.regions[block] == self.region;
        let kept: smallvec::SmallVec<[usize; 4]> = (0..func[head].preds.len())
            .filter(|&edge| {
                entering.contains(&func[head].preds[edge])
                    || back_edges == BackEdges::ToCopy && is_inside(func[head].preds[edge])
            })
            .collect();
        for &block in blocks {
            let copy = self.block(block);
            let edges = if block == head { kept.clone() } else { (0..func[block].preds.len()).collect() };
            let preds = crate::short_list(&func[block].preds);
            for index in 0..func[copy].insts.len() {
                let value = func[copy].insts[index];
                let mut args = std::mem::take(&mut func[value].args);
                if func[value].op == Op::Phi {
                    let input =
                        |edge: usize| if is_inside(preds[edge]) { self.value(func, args[edge]) } else { args[edge] };
                    args = edges.iter().map(|&edge| input(edge)).collect();
                } else {
                    args.iter_mut().for_each(|arg| *arg = self.value(func, *arg));
                }
                func[value].args = args;
            }
            func[copy].preds = edges
                .iter()
                .map(|&edge| preds[edge])
                .map(|pred| if is_inside(pred) { self.block(pred) } else { pred })
                .collect();
        }
        for &block in blocks {
            let copy = self.block(block);
            for succ in func[block].succs.clone() {
                let stays_inside = is_inside(succ) && (succ != head || back_edges == BackEdges::ToCopy);
                if !stays_inside && !func[copy].succs.contains(&succ) {
                    self.join(func, succ, block);
                }
                func[copy].succs.push(if stays_inside { self.block(succ) } else { succ });
                // The copy of a latch closes no loop.
                if succ == head
                    && !stays_inside
                    && let Some(terminator) = func.terminator(copy)
                {
                    func[terminator].metadata = Attachments::NONE;
                }
            }
        }
        for &pred in entering {
            func.rename_succ(pred, head, new_head);
            func.remove_pred(head, pred);
        }
    }

    fn copy_insts(&mut self, func: &mut Function, block: Block, copy: Block) {
        let mut insts = func[block].insts.clone();
        insts.retain(|&value| !matches!(func[value].op, Op::Nop | Op::Forward));
        for value in &mut insts {
            let original = *value;
            *value = func.values.push(crate::Inst { block: copy.into(), ..func[original].clone() });
            self.values[original] = (*value).into();
            let variable = self.variables[original].expand().unwrap_or_else(|| {
                self.writes.push((original, block, original));
                original
            });
            (self.variables[original], self.variables[*value]) = (variable.into(), variable.into());
            self.writes.push((variable, copy, *value));
        }
        func[copy].insts = insts;
    }

    /// What stands for `value` inside the newest copy.
    pub fn value(&self, func: &Function, value: Value) -> Value {
        let value = func.resolve(value);
        let is_inside = func.block_of(value).is_some_and(|home| self.regions[home] == self.region);
        if is_inside { self.values[value].expand().unwrap_or(value) } else { value }
    }

    /// Makes the copy of `pred` a predecessor of `block` too.
    fn join(&self, func: &mut Function, block: Block, pred: Block) {
        func.add_pred_like(block, self.block(pred), pred);
        for phi in func.phis(block).collect::<smallvec::SmallVec<[Value; 8]>>() {
            if let Some(input) = func[phi].args.pop() {
                let copy = self.value(func, input);
                func[phi].args.push(copy);
            }
        }
    }

    /// Repairs the uses outside the regions. Returns whether anything was copied.
    pub fn finish(mut self, func: &mut Function) -> bool {
        if self.region == 0 {
            return false;
        }
        let dominators = func.dominators();
        let (mut uses, mut needed) = (Vec::new(), EntitySet::new());
        for &block in dominators.preorder() {
            for &user in
                func[block].insts.iter().filter(|&&user| func[user].any_arg(|arg| self.variables[arg].is_some()))
            {
                for (index, &arg) in func[user].args.iter().enumerate() {
                    let Some(variable) = self.variables[arg].expand() else { continue };
                    let is_phi = func[user].op == Op::Phi;
                    let at = if is_phi { func[block].preds[index] } else { block };
                    if func.block_of(arg).is_some_and(|home| self.regions[home] != self.regions[at])
                        && dominators.is_reachable(at)
                    {
                        uses.push((variable, at, is_phi, user, index));
                        needed.insert(variable);
                    }
                }
            }
        }
        self.writes.retain(|&(variable, ..)| needed.contains(variable));
        self.writes.sort_by_key(|&(variable, ..)| variable);
        uses.sort_by_key(|&(variable, ..)| variable);
        let mut ssa = None;
        for (writes, uses) in self.writes.chunk_by(|a, b| a.0 == b.0).zip(uses.chunk_by(|a, b| a.0 == b.0)) {
            let ssa = ssa.get_or_insert_with(|| Ssa::new(func, &dominators));
            ssa.begin(func.ty(writes[0].0), writes.iter().map(|&(_, block, value)| (block, value)));
            for &(_, at, is_phi, user, index) in uses {
                func[user].args[index] = ssa.read(func, at, is_phi);
            }
        }
        if dominators.preorder().len() != func.layout.len() {
            func.remove_unreachable_blocks();
        }
        true
    }
}
