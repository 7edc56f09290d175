//! Integers of more than 64 bits, as words from the least significant up. The last word has garbage above the width.

use riffle_ir::{IntPredicate, Op, Sign, Type, Value};

use super::{Lower, Lowered, Parts, is_wide, signed};
use crate::isa::Shape as _;
use crate::lower::{Select, Word, WordOp};
use crate::mir::Reg;

impl<I: Select> Lower<'_, I> {
    pub fn lower_wide(&mut self, value: Value) -> Lowered {
        let inst = &self.func[value];
        let (a, count) = (inst.args[0], inst.ty.bits().div_ceil(64) as usize);
        let words = match inst.op {
            Op::Ext(sign) => self.extended_words(a, sign, count),
            Op::PtrToInt => self.extended_words(a, Sign::Unsigned, count),
            Op::Trunc | Op::IntToPtr | Op::Bitcast => Parts::from_slice(&self.parts(a)[..count]),
            Op::Add | Op::Sub => {
                let (a, b) = (self.parts(a), self.parts(inst.args[1]));
                I::add_words(self, &a, &b, inst.op == Op::Sub)
            }
            Op::And => self.combine_words(WordOp::And, a, inst.args[1]),
            Op::Or => self.combine_words(WordOp::Or, a, inst.args[1]),
            Op::Xor => self.combine_words(WordOp::Xor, a, inst.args[1]),
            Op::Mul => self.multiply_words(a, inst.args[1]),
            Op::Shl | Op::Shr(_) => self.shift_words(value),
            Op::Div(sign) | Op::Rem(sign) if count == 2 => {
                let name = if inst.op == Op::Div(sign) {
                    signed(sign, "__divti3", "__udivti3")
                } else {
                    signed(sign, "__modti3", "__umodti3")
                };
                let args = [a, inst.args[1]].map(|arg| (Type::I128, self.extended_words(arg, sign, 2)));
                self.call_runtime(name, &args, Type::I128)
            }
            _ => return Err(self.unsupported()),
        };
        self.define(value, &words);
        Ok(())
    }

    /// An integer of any width, extended to `count` words.
    pub fn extended_words(&mut self, value: Value, sign: Sign, count: usize) -> Parts {
        let mut words = self.parts(value);
        let last = words.len() - 1;
        words[last] =
            self.extend_reg(words[last], self.func.ty(value).bits() - 64 * last as u32, sign, I::Shape::int(64));
        if words.len() < count {
            let fill = self.fill_word(words[last], sign);
            words.resize(count, fill);
        }
        words
    }

    /// A comparison of wide integers, on their words. A chain of subtractions leaves no zero flag for the whole, so `>`
    /// and `<=` are turned round.
    pub fn compared_words(&mut self, predicate: IntPredicate, a: Value, b: Value) -> (IntPredicate, [Parts; 2]) {
        let (predicate, operands) = match predicate {
            IntPredicate::Gt(_) | IntPredicate::Le(_) => (predicate.swapped(), [b, a]),
            _ => (predicate, [a, b]),
        };
        let sign = predicate.sign().unwrap_or(Sign::Unsigned);
        (predicate, operands.map(|operand| self.extended_words(operand, sign, 0)))
    }

    /// The word that extends a number whose top word is `top`.
    fn fill_word(&mut self, top: Reg, sign: Sign) -> Reg {
        if sign == Sign::Signed { self.word(WordOp::Shr(sign), top, Word::Constant(63)) } else { self.int_constant(0) }
    }

    pub fn is_zero(&self, word: Reg) -> bool {
        self.is_extended(word, 0, Sign::Unsigned, I::Shape::int(64))
    }

    fn word(&mut self, op: WordOp, x: Reg, y: Word) -> Reg {
        I::word_op(self, op, I::Shape::int(64), x, y)
    }

    fn combine_words(&mut self, op: WordOp, a: Value, b: Value) -> Parts {
        let pairs = self.parts(a).into_iter().zip(self.parts(b));
        let combine = |(a, b)| match (op, self.constant_in(b)) {
            _ if self.is_zero(a) => [b, a][usize::from(op == WordOp::And)],
            (WordOp::And, Some(0)) | (WordOp::Or, Some(-1)) => b,
            (WordOp::And, Some(-1)) | (_, Some(0)) => a,
            (_, constant) => self.word(op, a, constant.map_or(Word::Reg(b), Word::Constant)),
        };
        pairs.map(combine).collect()
    }

    /// Long multiplication, one row for each word of `b`.
    fn multiply_words(&mut self, a: Value, b: Value) -> Parts {
        let signed_word = |value: Value| {
            let [narrow] = self.func.matches(value, Op::Ext(Sign::Signed))?;
            (!is_wide(self.func.ty(narrow))).then_some(narrow)
        };
        let is_signed_word = |value| signed_word(value).is_some() || self.func.signed(value).is_some();
        let both_signed = is_signed_word(a) && is_signed_word(b);
        let (a, b) = (self.parts(a), self.parts(b));
        if let (&[a_low, a_high], &[b_low, b_high]) = (&a[..], &b[..]) {
            let sign = if both_signed { Sign::Signed } else { Sign::Unsigned };
            let mut high = self.word(WordOp::MulHigh(sign), a_low, Word::Reg(b_low));
            // Second, as a target may have had the low word along with the high one.
            let low = self.word(WordOp::Mul, a_low, Word::Reg(b_low));
            for (x, y) in [(a_low, b_high), (a_high, b_low)] {
                if !both_signed && !self.is_zero(x) && !self.is_zero(y) {
                    high = I::multiply_add_word(self, x, y, high);
                }
            }
            return Parts::from_slice(&[low, high]);
        }
        let mut sum: Parts = std::iter::repeat_n(self.int_constant(0), a.len()).collect();
        for (row, &factor) in b.iter().enumerate() {
            for (op, start) in [(WordOp::Mul, row), (WordOp::MulHigh(Sign::Unsigned), row + 1)] {
                if start < a.len() && !self.is_zero(factor) {
                    let terms: Parts =
                        a[..a.len() - start].iter().map(|&word| self.word(op, word, Word::Reg(factor))).collect();
                    let upper = I::add_words(self, &sum[start..], &terms, false);
                    sum[start..].copy_from_slice(&upper);
                }
            }
        }
        sum
    }

    /// Works on the words in the order in which they are shifted out, so that both directions are one case.
    fn shift_words(&mut self, value: Value) -> Parts {
        let inst = &self.func[value];
        let (is_left, count) = (inst.op == Op::Shl, inst.ty.bits().div_ceil(64) as usize);
        let sign = if inst.op == Op::Shr(Sign::Signed) { Sign::Signed } else { Sign::Unsigned };
        let mut words = if is_left { self.parts(inst.args[0]) } else { self.extended_words(inst.args[0], sign, count) };
        let fill = self.fill_word(words[count - 1], sign);
        let last_op = if is_left { WordOp::Shl } else { WordOp::Shr(sign) };
        if is_left {
            words.reverse();
        }
        let pair = |words: &[Reg], index: usize| {
            if is_left { [words[index], words[index + 1]] } else { [words[index + 1], words[index]] }
        };
        let mut result = Parts::new();
        if let Some(distance) = self.func.bits(inst.args[1]) {
            let (skipped, bits) = ((distance / 64).min(count as u128) as usize, (distance % 64) as u32);
            for index in skipped..count {
                result.push(if bits == 0 || index + 1 == count {
                    self.word(last_op, words[index], Word::Constant(bits.into()))
                } else {
                    I::funnel_words(self, pair(&words, index), Word::Constant(bits.into()), is_left)
                });
            }
            result.resize(count, fill);
        } else {
            let distance = self.reg(inst.args[1]);
            for index in 0..count - 1 {
                result.push(I::funnel_words(self, pair(&words, index), Word::Reg(distance), is_left));
            }
            result.push(self.word(last_op, words[count - 1], Word::Reg(distance)));
            for step in (0..count.next_power_of_two().ilog2()).map(|level| 1 << level) {
                let moved: Parts = (0..count).map(|index| result.get(index + step).copied().unwrap_or(fill)).collect();
                result = I::choose_words(self, distance, 64 * step as i64, &moved, &result);
            }
        }
        if is_left {
            result.reverse();
        }
        result
    }
}
