//! Conditional branches and jump tables.

use riffle_codegen::lower::{Edge, Word};
use riffle_ir::{IntPredicate, Op, Value};

use super::Lower;
use super::address::Memory;
use crate::mir::{self, Base, Cond, Extra, Opcode, Reg, Shape, Symbol};

/// How deep a tree of `and` and `or` is taken apart.
const MAX_SPLITS: usize = 4;

impl Lower<'_, '_> {
    pub(super) fn branch(&mut self, condition: Value, edges: &[Edge; 2]) {
        self.branch_by_parts(condition, edges.clone(), MAX_SPLITS);
    }

    /// A comparison and a branch are one operation, so two of each are fewer than it takes to join two comparisons.
    fn branch_by_parts(&mut self, condition: Value, mut edges: [Edge; 2], splits: usize) {
        let (mut condition, negated) = self.without_negation(condition);
        if negated {
            edges.reverse();
            let block = self.block;
            let taken = &mut self.mir.blocks[block].taken;
            *taken = taken.map(|chance| 1.0 - chance);
        }
        if let Some([expected, _]) = self.func.matches(condition, Op::Expect) {
            condition = expected;
        }
        let is_cheap = |side: Value| self.is_compared_here(side) || self.logical_operation(side).is_some();
        let parts = self.logical_operation(condition).filter(|&(a, b, _)| is_cheap(a) || is_cheap(b));
        let parts = if splits > 0 && self.is_foldable(condition) { parts } else { None };
        let Some((first, second, is_or)) = parts else {
            let cond = self.condition(condition);
            return self.terminate(Opcode::Jcc, Shape::Q, &[], Extra::cond(cond), &edges);
        };
        let (undecided, taken) = (self.mir.new_block(), self.mir.blocks[self.block].taken);
        let mut early = edges.clone();
        early[usize::from(is_or)] = Edge::plain(undecided);
        self.branch_by_parts(first, early, splits - 1);
        self.switch_to(undecided);
        self.mir.blocks[undecided].taken = taken;
        self.branch_by_parts(second, edges, splits - 1);
    }

    fn branch_on_flags(&mut self, cond: Cond, targets: [mir::Block; 2]) {
        self.terminate(Opcode::Jcc, Shape::Q, &[], Extra::cond(cond), &targets.map(Edge::plain));
    }

    pub(super) fn branch_on_comparison(
        &mut self,
        predicate: IntPredicate,
        shape: Shape,
        x: Reg,
        y: Word,
        targets: [mir::Block; 2],
    ) {
        let cond = match y {
            Word::Constant(y) => self.compare_constant(predicate, shape, x, y),
            Word::Reg(y) => self.compare_regs(predicate, shape, x, y),
        };
        self.branch_on_flags(cond, targets);
    }

    pub(super) fn branch_on_bit(&mut self, mask: Reg, index: Reg, targets: [mir::Block; 2]) {
        self.set_flags(Opcode::Bt, Shape::Q, &[mask, index], Extra::None);
        self.branch_on_flags(Cond::B, targets);
    }

    /// The table's entries count from the function's start, so the table itself needs no relocation.
    pub(super) fn jump_through_table(&mut self, index: Reg, table: mir::TableId, edges: &[Edge]) {
        let [entries, start] =
            [Base::Symbol(Symbol::Table(table)), Base::Start].map(|base| self.lea(Shape::Q, &Memory::of(base, 0)));
        let entry =
            self.op_at(Opcode::Movsl, Shape::Q, &[], &Memory::of_reg(entries, 0).indexed(index, 4), Extra::None);
        let target = self.op(Opcode::Add, Shape::Q, &[entry, start]);
        self.terminate(Opcode::JumpTable, Shape::Q, &[target], Extra::Table(table), edges);
    }
}
