//! The instructions from which integers of several words are made.

use riffle_codegen::lower::{Word, WordOp};
use riffle_ir::{IntPredicate, Value};

use super::condition::int_cond;
use super::{Lower, Parts, signed};
use crate::mir::{Cond, Extra, Opcode, Reg, Shape, reg};

impl Lower<'_, '_> {
    pub(super) fn word_op(&mut self, op: WordOp, shape: Shape, x: Reg, y: Word) -> Reg {
        let op = match op {
            WordOp::And => Opcode::And,
            WordOp::Or => Opcode::Orr,
            WordOp::Xor => Opcode::Eor,
            WordOp::Mul => Opcode::Mul,
            WordOp::MulHigh(sign) => signed(sign, Opcode::Smulh, Opcode::Umulh),
            WordOp::Shl => Opcode::Lsl,
            WordOp::Shr(sign) => signed(sign, Opcode::Asr, Opcode::Lsr),
        };
        match (op, y) {
            (_, Word::Reg(y)) => self.op(op, shape, &[x, y]),
            (Opcode::Eor, Word::Constant(-1)) => self.op(Opcode::Mvn, shape, &[x]),
            (Opcode::And | Opcode::Orr | Opcode::Eor, Word::Constant(mask)) => {
                self.logic_constant(op, shape, x, mask as u64)
            }
            (_, Word::Constant(count)) => self.shift_constant(op, shape, x, count as u32),
        }
    }

    pub(super) fn multiply_add_word(&mut self, x: Reg, y: Reg, sum: Reg) -> Reg {
        self.op(Opcode::Madd, Shape::X, &[x, y, sum])
    }

    pub(super) fn funnel_words(&mut self, words: [Reg; 2], count: Word, is_left: bool) -> Reg {
        match count {
            Word::Reg(count) => self.funnel(Shape::X, words, count, is_left),
            Word::Constant(count) => {
                self.op_with(Opcode::Extr, Shape::X, &words, Extra::Imm(if is_left { 64 - count } else { count }))
            }
        }
    }

    pub(super) fn field_of_word(&mut self, word: Reg, start: u32, width: u32) -> Reg {
        self.op_with(Opcode::Ubfx, Shape::X, &[word], Extra::Field(start as u8, width as u8))
    }

    pub(super) fn put_field(&mut self, word: Reg, field: Reg, start: u32, width: u32) -> Reg {
        self.op_with(Opcode::Bfi, Shape::X, &[word, field], Extra::Field(start as u8, width as u8))
    }

    pub(super) fn choose_words(&mut self, tested: Reg, mask: i64, if_set: &[Reg], if_clear: &[Reg]) -> Parts {
        self.set_flags(Opcode::Tst, Shape::X, &[tested], Extra::Imm(mask));
        let choose = |(&then, &otherwise)| {
            let then = self.word_or_zero(then);
            self.choose(Cond::Ne, then, otherwise)
        };
        if_set.iter().zip(if_clear).map(choose).collect()
    }

    pub(super) fn word_or_zero(&self, word: Reg) -> Reg {
        if self.is_zero(word) { reg::ZR } else { word }
    }

    pub(super) fn add_words(&mut self, a: &[Reg], b: &[Reg], subtract: bool) -> Parts {
        use Opcode::*;
        let b: Parts = b.iter().map(|&word| self.word_or_zero(word)).collect();
        let [alone, first, middle, last] = if subtract { [Sub, Subs, Sbcs, Sbc] } else { [Add, Adds, Adcs, Adc] };
        let op = |index| match (index, a.len() - 1 - index) {
            (0, 0) => alone,
            (0, _) => first,
            (_, 0) => last,
            _ => middle,
        };
        (0..a.len()).map(|index| self.op(op(index), Shape::X, &[a[index], b[index]])).collect()
    }

    pub(super) fn compare_wide(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Cond {
        let (predicate, [a, b]) = self.compared_words(predicate, a, b);
        for (index, (a, b)) in a.into_iter().zip(b).enumerate() {
            let uses = [a, self.word_or_zero(b)];
            match (index, predicate.sign()) {
                (0, _) => self.effect(Opcode::Cmp, Shape::X, &uses, Extra::None),
                (_, None) => self.effect(Opcode::Ccmp, Shape::X, &uses, Extra::CondCompare(Cond::Eq, 0, None)),
                _ => _ = self.op(Opcode::Sbcs, Shape::X, &uses),
            }
        }
        int_cond(predicate)
    }
}
