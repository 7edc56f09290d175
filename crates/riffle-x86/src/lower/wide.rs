//! The instructions from which integers of several words are made.

use riffle_codegen::lower::{Word, WordOp};
use riffle_ir::{IntPredicate, Value};

use super::condition::int_cond;
use super::{Lower, Parts, signed};
use crate::mir::{Cond, Extra, Opcode, Reg, Shape};

impl Lower<'_, '_> {
    pub(crate) fn word_op(&mut self, op: WordOp, shape: Shape, x: Reg, y: Word) -> Reg {
        use Opcode::*;
        let (by_register, by_constant) = match op {
            WordOp::And => (And, And),
            WordOp::Or => (Or, Or),
            WordOp::Xor => (Xor, Xor),
            WordOp::Mul | WordOp::MulHigh(_) => (Imul, Imul),
            WordOp::Shl => (Shlx, Shl),
            WordOp::Shr(sign) => signed(sign, (Sarx, Sar), (Shrx, Shr)),
        };
        match (op, y) {
            (WordOp::MulHigh(sign), Word::Reg(y)) => self.wide_product(sign, shape, x, y)[1],
            (WordOp::Mul, Word::Reg(y)) => {
                let low = |(op, position): (Opcode, usize)| Some(self.recent_pair(op, shape, &[x, y])?[position]);
                [(ImulWide, 0), (Mulx, 1)].into_iter().find_map(low).unwrap_or_else(|| self.op(Imul, shape, &[x, y]))
            }
            (_, Word::Reg(y)) => self.op(by_register, shape, &[x, y]),
            (WordOp::Shl | WordOp::Shr(_), Word::Constant(count)) => {
                self.shift_constant(by_constant, shape, x, count as u32)
            }
            (_, Word::Constant(mask)) => self.logic_constant(by_constant, shape, x, mask as u64),
        }
    }

    pub(super) fn multiply_add_word(&mut self, x: Reg, y: Reg, sum: Reg) -> Reg {
        let product = self.op(Opcode::Imul, Shape::Q, &[x, y]);
        self.op(Opcode::Add, Shape::Q, &[sum, product])
    }

    pub(super) fn funnel_words(&mut self, words: [Reg; 2], count: Word, is_left: bool) -> Reg {
        self.funnel(Shape::Q, words, count, is_left)
    }

    pub(super) fn choose_words(&mut self, tested: Reg, mask: i64, if_set: &[Reg], if_clear: &[Reg]) -> Parts {
        self.set_flags(Opcode::Test, Shape::L, &[tested], Extra::Imm(mask));
        if_set
            .iter()
            .zip(if_clear)
            .map(|(&then, &otherwise)| self.choose(Shape::Q, Cond::Ne, then, otherwise))
            .collect()
    }

    pub(super) fn add_words(&mut self, a: &[Reg], b: &[Reg], subtract: bool) -> Parts {
        let [first, rest] = if subtract { [Opcode::Sub, Opcode::Sbb] } else { [Opcode::Add, Opcode::Adc] };
        let word = |index| self.binary_with_flags(if index == 0 { first } else { rest }, Shape::Q, a[index], b[index]);
        (0..a.len()).map(word).collect()
    }

    pub(super) fn compare_wide(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Cond {
        let (predicate, [a, b]) = self.compared_words(predicate, a, b);
        if predicate.sign().is_some() {
            let (op, uses, extra) = self.binary(Opcode::Cmp, Shape::Q, a[0], b[0]);
            self.effect(op, Shape::Q, &uses, extra);
            (1..a.len()).for_each(|index| _ = self.binary_with_flags(Opcode::Sbb, Shape::Q, a[index], b[index]));
            return int_cond(predicate);
        }
        let mut any = None;
        for (x, y) in a.into_iter().zip(b) {
            let differing =
                self.word_op(WordOp::Xor, Shape::Q, x, self.constant_in(y).map_or(Word::Reg(y), Word::Constant));
            any = Some(any.map_or(differing, |any| self.op(Opcode::Or, Shape::Q, &[any, differing])));
        }
        any.map_or(Cond::E, |any| self.compare_constant(predicate, Shape::Q, any, 0))
    }
}
