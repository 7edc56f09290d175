//! Integers of more than 64 bits, as words from the least significant up. The last word has garbage above the width.

use riffle_ir::{IntPredicate, Op, Sign, Type, Value};

use super::condition::int_cond;
use super::{Lower, Lowered, Parts, is_wide, signed};
use crate::mir::{Cond, Extra, Opcode, Reg, Shape};

impl Lower<'_> {
    pub(super) fn lower_wide(&mut self, value: Value) -> Lowered {
        let inst = &self.func[value];
        let (a, count) = (inst.args[0], inst.ty.bits().div_ceil(64) as usize);
        let words = match inst.op {
            Op::Ext(sign) => self.extended_words(a, sign, count),
            Op::PtrToInt => self.extended_words(a, Sign::Unsigned, count),
            Op::Trunc | Op::IntToPtr | Op::Bitcast => Parts::from_slice(&self.parts(a)[..count]),
            Op::Add | Op::Sub => {
                let (a, b) = (self.parts(a), self.words_or_zeros(inst.args[1]));
                self.add_words(&a, &b, inst.op == Op::Sub)
            }
            Op::And => self.combine_words(Opcode::And, a, inst.args[1]),
            Op::Or => self.combine_words(Opcode::Orr, a, inst.args[1]),
            Op::Xor => self.combine_words(Opcode::Eor, a, inst.args[1]),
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
    pub(super) fn extended_words(&mut self, value: Value, sign: Sign, count: usize) -> Parts {
        let mut words = self.parts(value);
        let last = words.len() - 1;
        words[last] = self.extend_reg(words[last], self.func.ty(value).bits() - 64 * last as u32, sign, Shape::X);
        if words.len() < count {
            let fill = self.fill_word(words[last], sign);
            words.resize(count, fill);
        }
        words
    }

    /// The word that extends a number whose top word is `top`.
    fn fill_word(&mut self, top: Reg, sign: Sign) -> Reg {
        if sign == Sign::Signed { self.shift_constant(Opcode::Asr, Shape::X, top, 63) } else { self.int_constant(0) }
    }

    fn is_zero(&self, word: Reg) -> bool {
        self.is_extended(word, 0, Sign::Unsigned, Shape::X)
    }

    fn word_or_zero(&self, word: Reg) -> Reg {
        if self.is_zero(word) { Reg::ZR } else { word }
    }

    fn words_or_zeros(&mut self, value: Value) -> Parts {
        self.parts(value).into_iter().map(|word| self.word_or_zero(word)).collect()
    }

    fn add_words(&mut self, a: &[Reg], b: &[Reg], subtract: bool) -> Parts {
        use Opcode::*;
        let [alone, first, middle, last] = if subtract { [Sub, Subs, Sbcs, Sbc] } else { [Add, Adds, Adcs, Adc] };
        let op = |index| match (index, a.len() - 1 - index) {
            (0, 0) => alone,
            (0, _) => first,
            (_, 0) => last,
            _ => middle,
        };
        (0..a.len()).map(|index| self.op(op(index), Shape::X, &[a[index], b[index]])).collect()
    }

    fn combine_words(&mut self, op: Opcode, a: Value, b: Value) -> Parts {
        let pairs = self.parts(a).into_iter().zip(self.parts(b));
        let combine = |(a, b)| match (self.is_zero(a), self.def(b).filter(|def| def.op == Opcode::MovImm)) {
            (true, _) => [b, a][usize::from(op == Opcode::And)],
            (_, Some(def)) => match (op, def.extra) {
                (Opcode::And, Extra::Imm(0)) | (Opcode::Orr, Extra::Imm(-1)) => b,
                (Opcode::And, Extra::Imm(-1)) | (_, Extra::Imm(0)) => a,
                (_, Extra::Imm(-1)) => self.op(Opcode::Mvn, Shape::X, &[a]),
                (_, Extra::Imm(mask)) => self.logic_constant(op, Shape::X, a, mask as u64),
                _ => self.op(op, Shape::X, &[a, b]),
            },
            _ => self.op(op, Shape::X, &[a, b]),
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
            let low = self.op(Opcode::Mul, Shape::X, &[a_low, b_low]);
            let mut high = self.op(if both_signed { Opcode::Smulh } else { Opcode::Umulh }, Shape::X, &[a_low, b_low]);
            for (x, y) in [(a_low, b_high), (a_high, b_low)] {
                if !both_signed && !self.is_zero(x) && !self.is_zero(y) {
                    high = self.op(Opcode::Madd, Shape::X, &[x, y, high]);
                }
            }
            return Parts::from_slice(&[low, high]);
        }
        let mut sum: Parts = std::iter::repeat_n(self.int_constant(0), a.len()).collect();
        for (row, &factor) in b.iter().enumerate() {
            for (op, start) in [(Opcode::Mul, row), (Opcode::Umulh, row + 1)] {
                if start < a.len() && !self.is_zero(factor) {
                    let terms: Parts =
                        a[..a.len() - start].iter().map(|&word| self.op(op, Shape::X, &[word, factor])).collect();
                    let upper = self.add_words(&sum[start..], &terms, false);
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
        let last_op = if is_left { Opcode::Lsl } else { signed(sign, Opcode::Asr, Opcode::Lsr) };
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
                    self.shift_constant(last_op, Shape::X, words[index], bits)
                } else {
                    let right = if is_left { 64 - bits } else { bits };
                    self.op_with(Opcode::Extr, Shape::X, &pair(&words, index), Extra::Imm(right.into()))
                });
            }
            result.resize(count, fill);
        } else {
            let distance = self.reg(inst.args[1]);
            for index in 0..count - 1 {
                result.push(self.funnel(Shape::X, pair(&words, index), distance, is_left));
            }
            result.push(self.op(last_op, Shape::X, &[words[count - 1], distance]));
            for step in (0..count.next_power_of_two().ilog2()).map(|level| 1 << level) {
                self.set_flags(Opcode::Tst, Shape::X, &[distance], Extra::Imm(64 * step as i64));
                for index in 0..count {
                    let moved = self.word_or_zero(result.get(index + step).copied().unwrap_or(fill));
                    result[index] = self.choose(Cond::Ne, moved, result[index]);
                }
            }
        }
        if is_left {
            result.reverse();
        }
        result
    }

    pub(super) fn compare_wide(&mut self, mut predicate: IntPredicate, mut a: Value, mut b: Value) -> Cond {
        // A chain of subtractions leaves no zero flag for the whole.
        if matches!(predicate, IntPredicate::Gt(_) | IntPredicate::Le(_)) {
            (a, b, predicate) = (b, a, predicate.swapped());
        }
        let sign = predicate.sign().unwrap_or(Sign::Unsigned);
        let (a, b) = (self.extended_words(a, sign, 0), self.extended_words(b, sign, 0));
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
