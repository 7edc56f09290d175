//! What every target's rules ask about an `i1`: whether to compute it where it is used, and what it is made of.

use riffle_ir::{Flags, IntPredicate, Kind, Op, Sign, Type, Value};

use super::{Lower, Select, Wishes, is_wide};

impl<I: Select> Lower<'_, I> {
    pub fn lower_comparison(&mut self, value: Value) {
        if self.wishes(value).contains(Wishes::REGISTER) || !self.is_repeatable(value) {
            let result = I::boolean(self, value);
            self.define(value, &[result]);
        }
    }

    /// Whether `value` is a comparison that is cheap and harmless to make again.
    pub fn is_repeatable(&self, value: Value) -> bool {
        let inst = &self.func[value];
        match inst.op {
            Op::ICmp(_) => true,
            Op::FCmp(_) => self.func.ty(inst.args[0]).kind() != Kind::Fp128 && !inst.flags.contains(Flags::STRICT),
            _ => false,
        }
    }

    /// Whether a user of `value` should make the comparison itself, and not read its result from a register.
    pub fn is_compared_here(&self, value: Value) -> bool {
        self.is_repeatable(value) && (self.is_in_current_block(value) || self.defined_parts(value).is_empty())
    }

    /// `value` without the negations around it, and whether their number is odd.
    pub fn without_negation(&self, value: Value) -> (Value, bool) {
        match self.func.matches(value, Op::Xor) {
            Some([inner, one]) if self.func.bits(one) == Some(1) => (inner, true),
            _ => (value, false),
        }
    }

    /// The operands of a logical `and` or `or`, which may be spelled as a select, and whether it is an `or`.
    pub fn logical_operation(&self, value: Value) -> Option<(Value, Value, bool)> {
        let (func, inst) = (self.func, &self.func[value]);
        match (inst.op, &inst.args[..]) {
            _ if inst.ty != Type::I1 => None,
            (op @ (Op::And | Op::Or), &[a, b]) => Some((a, b, op == Op::Or)),
            (Op::Select, &[a, b, otherwise]) if func.bits(otherwise) == Some(0) => Some((a, b, false)),
            (Op::Select, &[a, then, b]) if func.bits(then) == Some(1) => Some((a, b, true)),
            _ => None,
        }
    }

    /// If a comparison tests one bit: the value, the bit, and whether it is true when the bit is set.
    pub fn bit_test(&self, comparison: Value) -> Option<(Value, u32, bool)> {
        let (func, inst) = (self.func, &self.func[comparison]);
        let Op::ICmp(predicate) = inst.op else { return None };
        let (a, ty) = (inst.args[0], func.ty(inst.args[0]));
        if is_wide(ty) {
            return None;
        }
        match (predicate, func.signed(inst.args[1])?) {
            (IntPredicate::Lt(Sign::Signed), 0) => Some((a, ty.bits() - 1, true)),
            (IntPredicate::Gt(Sign::Signed), -1) | (IntPredicate::Ge(Sign::Signed), 0) => {
                Some((a, ty.bits() - 1, false))
            }
            (IntPredicate::Eq | IntPredicate::Ne, 0) => {
                let [tested, mask] = func.matches(a, Op::And)?;
                let mask = func.bits(mask).filter(|mask| mask.is_power_of_two())?;
                Some((tested, mask.ilog2(), predicate == IntPredicate::Ne))
            }
            _ => None,
        }
    }
}
