//! Conditional branches and traps.

use riffle_codegen::lower::{Edge, Word};
use riffle_ir::{IntPredicate, Op, Sign, Value};

use super::condition::int_cond;
use super::{Lower, is_wide, shape_of};
use crate::mir::{self, Extra, Opcode, Reg, Shape};

/// The operand of the `brk` that stands for `llvm.trap`.
pub(super) const TRAP_CODE: i64 = 1;

impl Lower<'_, '_> {
    pub(super) fn branch(&mut self, condition: Value, edges: &[Edge; 2]) {
        let (mut condition, negated) = self.without_negation(condition);
        if let Some([expected, _]) = self.func.matches(condition, Op::Expect) {
            condition = expected;
        }
        if let Some((ops, shape, reg, extra)) = self.register_test(condition) {
            return self.terminate(ops[usize::from(negated)], shape, &[reg], extra, edges);
        }
        let cond = self.condition(condition);
        self.terminate(Opcode::BCond, Shape::X, &[], Extra::Cond(if negated { cond.inverse() } else { cond }), edges);
    }

    pub(super) fn branch_on_flags(&mut self, cond: mir::Cond, then: mir::Block, otherwise: mir::Block) {
        self.terminate(Opcode::BCond, Shape::X, &[], Extra::Cond(cond), &[then, otherwise].map(Edge::plain));
    }

    pub(super) fn trap(&mut self, code: i64) {
        self.effect(Opcode::Brk, Shape::X, &[], Extra::Imm(code));
    }

    /// The branches on a register that are taken if `condition` holds and if it does not, with their operands.
    pub(super) fn register_test(&mut self, condition: Value) -> Option<([Opcode; 2], Shape, Reg, Extra)> {
        let ordered = |[if_set, if_clear]: [Opcode; 2], set| if set { [if_set, if_clear] } else { [if_clear, if_set] };
        let (tested, bit, set) = match self.bit_test(condition) {
            _ if !self.is_condition(condition) => (condition, 0, true),
            Some(test) => test,
            None => {
                let inst = &self.func[condition];
                let Op::ICmp(predicate @ (IntPredicate::Eq | IntPredicate::Ne)) = inst.op else { return None };
                let (a, ty) = (inst.args[0], self.func.ty(inst.args[0]));
                if is_wide(ty) || self.func.bits(inst.args[1]) != Some(0) {
                    return None;
                }
                let (reg, shape) = (self.reg(a), shape_of(ty));
                let is_clean =
                    [Sign::Unsigned, Sign::Signed].iter().any(|&sign| self.is_extended(reg, ty.bits(), sign, shape));
                let ops = ordered([Opcode::Cbnz, Opcode::Cbz], predicate == IntPredicate::Ne);
                return is_clean.then_some((ops, shape, reg, Extra::None));
            }
        };
        let ops = ordered([Opcode::Tbnz, Opcode::Tbz], set);
        Some((ops, Shape::int(bit + 1), self.reg(tested), Extra::Imm(bit.into())))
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
            Word::Constant(0) if predicate == IntPredicate::Eq => {
                return self.terminate(Opcode::Cbz, shape, &[x], Extra::None, &targets.map(Edge::plain));
            }
            Word::Constant(y) => self.compare_constant(predicate, shape, x, y),
            Word::Reg(y) => {
                self.set_flags(Opcode::Cmp, shape, &[x, y], Extra::None);
                int_cond(predicate)
            }
        };
        self.branch_on_flags(cond, targets[0], targets[1]);
    }

    pub(super) fn branch_on_bit(&mut self, mask: Reg, index: Reg, targets: [mir::Block; 2]) {
        let shifted = self.op(Opcode::Lsr, Shape::X, &[mask, index]);
        self.terminate(Opcode::Tbnz, Shape::W, &[shifted], Extra::Imm(0), &targets.map(Edge::plain));
    }

    pub(super) fn jump_through_table(&mut self, index: Reg, table: mir::TableId, edges: &[Edge]) {
        self.terminate(Opcode::JumpTable, Shape::X, &[index], Extra::Table(table), edges);
    }
}
