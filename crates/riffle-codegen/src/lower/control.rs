//! Blocks, phis and branches.
//!
//! An IR block may become several machine blocks, so a phi gets each operand when the edge that brings it is made.

use cranelift_entity::EntityRef;
use riffle_ir::analysis::Loops;
use riffle_ir::{Block, Op, Sign, Symbol, Value};
use rustc_hash::FxHashMap;

use super::extent::Extent;
use super::usage::Wishes;
use super::{Lower, Lowered, Parts};
use crate::isa::{Effects, Extra as _, Shape as _};
use crate::lower::Select;
use crate::mir::{self, Phi, Reg, RegKind, Role};

/// A block with more predecessors than this has them indexed.
const MAX_SEARCHED_PREDS: usize = 16;

#[derive(Default)]
pub struct Edges {
    /// By IR block: its first machine block, and whether it is in a loop.
    blocks: Vec<(mir::Block, bool)>,
    current: Option<Block>,
    pred_positions: FxHashMap<(Block, Block), usize>,
    /// The machine block that a label's address names.
    labels: FxHashMap<u32, mir::Block>,
}

/// A way into an IR block, with the operands of its phis.
#[derive(Clone)]
pub struct Edge {
    to: mir::Block,
    args: Parts,
}

impl Edge {
    /// A way into a machine block that has no phis.
    pub fn plain(to: mir::Block) -> Edge {
        Edge { to, args: Parts::new() }
    }
}

impl<I: Select> Lower<'_, I> {
    pub fn create_blocks(&mut self, order: &[Block], loops: &Loops) {
        let (func, entry) = (self.func, self.block);
        self.edges.blocks.resize(func.blocks.len(), (entry, false));
        self.mir.blocks.reserve(order.len());
        for &block in &order[1..] {
            let own = self.mir.new_block();
            self.edges.blocks[block.index()] = (own, loops.innermost(block).is_some());
            for phi in func.phis(block) {
                let parts: Parts = self.part_kinds(func.ty(phi)).into_iter().map(|kind| self.new_reg(kind)).collect();
                self.mir.blocks[own].phis.extend(parts.iter().map(|&def| Phi { def, args: Default::default() }));
                self.define(phi, &parts);
            }
            if func[block].preds.len() > MAX_SEARCHED_PREDS {
                let positions = func[block].preds.iter().enumerate();
                self.edges.pred_positions.extend(positions.map(|(position, &pred)| ((pred, block), position)));
            }
        }
        for label in func.layout.iter().filter_map(|&block| func[block].label) {
            let landing = self.mir.new_block();
            self.edges.labels.insert(label, landing);
            self.mir.addressed_blocks.push((landing, label));
        }
        self.switch_to(entry);
    }

    pub fn enter_block(&mut self, block: Block) {
        self.edges.current = Some(block);
        if block == self.func.entry() {
            return;
        }
        let own = self.edges.blocks[block.index()].0;
        self.switch_to(own);
        let (mut position, is_complete) = (0, !self.func[block].preds.iter().any(|&pred| self.is_pending(pred, own)));
        for phi in self.func.phis(block) {
            let parts = self.defined_parts(phi);
            let first = parts.first().copied().filter(|def| def.kind() == RegKind::Int);
            let count = parts.len();
            if let Some(def) = first {
                let ty = self.func.ty(phi);
                let given = self.mir.blocks[own].phis[position].args.iter().map(|&arg| self.extent(arg));
                let extent = match (given.reduce(Extent::either), self.phi_extension(phi)) {
                    (Some(extent), _) if is_complete => extent,
                    (_, Some((sign, shape))) => Extent::extended(ty.bits(), sign, shape),
                    _ => Extent::UNKNOWN,
                };
                self.set_extent(def, extent);
            }
            position += count;
        }
    }

    /// Whether `pred` is lowered no earlier than the block `own`. Machine blocks were made in that order.
    fn is_pending(&self, pred: Block, own: mir::Block) -> bool {
        self.edges.blocks[pred.index()].0 >= own
    }

    pub fn in_loop(&self) -> bool {
        self.edges.current.is_some_and(|block| self.edges.blocks[block.index()].1)
    }

    pub fn has_left_block(&self) -> bool {
        self.mir.blocks[self.block].insts.last().is_some_and(|last| last.effects().contains(Effects::TERMINATOR))
    }

    pub fn current_block(&self) -> Block {
        self.edges.current.unwrap_or_else(|| self.func.entry())
    }

    /// The extension that a phi asks of its operands, which mostly have it anyway, to spare its users one.
    fn phi_extension(&self, phi: Value) -> Option<(Sign, I::Shape)> {
        let (ty, wishes) = (self.func.ty(phi), self.wishes(phi));
        if !ty.is_int() || ty.is_vector() || ty.bits() > 32 {
            None
        } else if wishes.contains(Wishes::ZERO) {
            Some((Sign::Unsigned, I::Shape::int(64)))
        } else {
            (wishes.contains(Wishes::SIGN_32) && ty.bits() < 32).then_some((Sign::Signed, I::Shape::int(32)))
        }
    }

    /// What a phi of `to` takes from the current block.
    pub fn incoming(&self, phi: Value, to: Block) -> Option<Value> {
        let from = self.current_block();
        let position = if self.func[to].preds.len() > MAX_SEARCHED_PREDS {
            self.edges.pred_positions.get(&(from, to)).copied()
        } else {
            self.func.pred_index(to, from)
        };
        self.func[phi].args.get(position?).copied()
    }

    /// Computes, here, what the phis of `to` take from the current IR block.
    pub fn edge(&mut self, to: Block) -> Edge {
        let mut args = Parts::new();
        for phi in self.func.phis(to) {
            let Some(arg) = self.incoming(phi, to) else { continue };
            match self.phi_extension(phi) {
                Some(_) if self.func.is_undefined(arg) => args.push(self.int_constant(0)),
                Some((sign, shape)) => args.push(self.extend(arg, sign, shape)),
                None => args.extend(self.parts(arg)),
            }
        }
        Edge { to: self.edges.blocks[to.index()].0, args }
    }

    /// The machine block of `to`, if it needs nothing from its predecessors.
    pub fn direct_target(&self, to: Block) -> Option<mir::Block> {
        let own = self.edges.blocks[to.index()].0;
        self.mir.blocks[own].phis.is_empty().then_some(own)
    }

    /// Ends the current machine block.
    pub fn terminate(
        &mut self,
        op: impl Into<I::Opcode>,
        shape: I::Shape,
        uses: &[Reg],
        extra: I::Extra,
        edges: &[Edge],
    ) {
        self.effect(op, shape, uses, extra);
        for edge in edges {
            self.mir.add_edge(self.block, edge.to);
            self.mir.blocks[edge.to].phis.iter_mut().zip(&edge.args).for_each(|(phi, &arg)| phi.args.push(arg));
        }
    }

    pub fn jump(&mut self, to: Block) {
        let edge = self.edge(to);
        self.terminate(Role::Jump, I::Shape::int(64), &[], I::Extra::NONE, &[edge]);
    }

    pub fn lower_terminator(&mut self, value: Value) -> Lowered {
        let succs = &self.func[self.current_block()].succs;
        match self.func[value].op {
            Op::Branch if succs[0] != succs[1] => self.lower_branch(value, succs[0], succs[1]),
            Op::Jump | Op::Branch => self.jump(succs[0]),
            Op::Switch => self.lower_switch(value),
            Op::IndirectBranch => self.lower_indirect_branch(value),
            Op::Invoke(id) => return self.lower_call(value, id),
            Op::Return => self.lower_return(value),
            Op::Resume => self.lower_resume(value)?,
            _ => self.terminate(Role::Unreachable, I::Shape::int(64), &[], I::Extra::NONE, &[]),
        }
        Ok(())
    }

    fn lower_branch(&mut self, branch: Value, then: Block, otherwise: Block) {
        let condition = self.func[branch].args[0];
        if let Some(constant) = self.func.constant(condition) {
            return self.jump(if constant.bits() == Some(1) { then } else { otherwise });
        }
        let edges = [self.edge(then), self.edge(otherwise)];
        self.mir.blocks[self.block].taken = self.func.branch_chance(self.cx, branch);
        I::branch(self, condition, &edges);
    }

    /// There is one in the function by now. Each target is reached through a block of its own, which has the address.
    fn lower_indirect_branch(&mut self, value: Value) {
        let func = self.func;
        let mut targets: Vec<(mir::Block, Block)> = func[self.current_block()]
            .succs
            .iter()
            .filter_map(|&succ| Some((*self.edges.labels.get(&func[succ].label?)?, succ)))
            .collect();
        targets.sort_unstable();
        targets.dedup();
        let (address, edges) = (self.reg(func[value].args[0]), targets.iter().map(|target| Edge::plain(target.0)));
        self.terminate(Role::IndirectJump, I::Shape::int(64), &[address], I::Extra::NONE, &edges.collect::<Vec<_>>());
        for (landing, target) in targets {
            self.switch_to(landing);
            self.jump(target);
        }
    }

    pub fn block_address(&mut self, function: Symbol, label: u32) -> Reg {
        let Some(block) = self.block_symbol(function, label) else {
            self.refuse_later("the address of another function's block is supported only in a global's initializer");
            return self.undef(RegKind::Int);
        };
        self.op_with(Role::SymbolAddress, I::Shape::int(64), &[], I::Extra::symbol(block, 0))
    }

    /// The symbol of a labelled block, if it is one of this function's.
    pub(super) fn block_symbol(&self, function: Symbol, label: u32) -> Option<mir::Symbol> {
        if function == self.func.symbol { self.edges.labels.get(&label).copied().map(mir::Symbol::Block) } else { None }
    }
}
