//! Minimums and maximums of `float` and `double`, one register at a time.
//!
//! `vmin a, b` is exactly `a < b ? a : b`: it gives `b` if the two are equal or unordered. The IR's operations order the
//! two zeros and have rules for NaNs, which cost more unless flags or a constant operand rule those cases out.

use riffle_ir::{Flags, FloatPredicate, NanRule, Op, Type, Value};

use super::{comparison_immediate, for_type};
use crate::lower::Lower;
use crate::mir::Opcode::{self, *};
use crate::mir::{Reg, Shape};

fn extremum_opcode(ty: Type, is_least: bool) -> Opcode {
    for_type(ty, if is_least { [Vminss, Vminsd, Vminps, Vminpd] } else { [Vmaxss, Vmaxsd, Vmaxps, Vmaxpd] })
}

impl Lower<'_, '_> {
    /// The instruction that a select is, and its operands, if it picks the lesser or the greater of what it compares.
    pub(crate) fn selected_extremum(&self, select: Value) -> Option<(Opcode, [Value; 2])> {
        let (func, inst) = (self.func, &self.func[select]);
        let (test, mut arms) = (&func[inst.args[0]], [inst.args[1], inst.args[2]]);
        let Op::FCmp(mut predicate) = test.op else { return None };
        if test.flags.contains(Flags::STRICT) {
            return None;
        }
        if predicate.accepts(None) {
            (predicate, arms) = (predicate.inverse(), [arms[1], arms[0]]);
        }
        let predicate = match test.args[..] {
            [a, b] if [a, b] == arms => predicate,
            [a, b] if [b, a] == arms => predicate.swapped(),
            _ => return None,
        };
        // Equal floats differ only if they are zeros.
        let is_nonzero = |&arm: &Value| func.float(arm).is_some_and(|constant| constant != 0.0);
        let ignores_ties = inst.flags.contains(Flags::NSZ) || arms.iter().any(is_nonzero);
        match predicate {
            FloatPredicate::Ole | FloatPredicate::Oge if !ignores_ties => None,
            FloatPredicate::Olt | FloatPredicate::Ole => Some((extremum_opcode(inst.ty, true), arms)),
            FloatPredicate::Ogt | FloatPredicate::Oge => Some((extremum_opcode(inst.ty, false), arms)),
            _ => None,
        }
    }

    /// One register of `value`, which is an `FMin` or an `FMax`, from those of its operands.
    pub(crate) fn float_extremum(&mut self, value: Value, shape: Shape, operands: [Reg; 2]) -> Reg {
        let inst = &self.func[value];
        let (Op::FMin(rule) | Op::FMax(rule)) = inst.op else { unreachable!("{:?} is no extremum", inst.op) };
        let is_least = matches!(inst.op, Op::FMin(_));
        let constants = [0, 1].map(|index| self.func.float(inst.args[index]).filter(|constant| !constant.is_nan()));
        let ([a, b], constant) = match constants {
            [Some(constant), _] => ([operands[1], operands[0]], Some(constant)),
            [_, constant] => (operands, constant),
        };
        self.extremum_of(inst.ty, shape, (is_least, rule, inst.flags), [a, b], constant)
    }

    /// `constant` is the value of `b`, if that is known and is no NaN.
    pub(crate) fn extremum_of(
        &mut self,
        ty: Type,
        shape: Shape,
        (is_least, rule, flags): (bool, NanRule, Flags),
        [mut a, mut b]: [Reg; 2],
        constant: Option<f64>,
    ) -> Reg {
        let (op, has_nans) = (extremum_opcode(ty, is_least), !flags.contains(Flags::NNAN));
        let (propagates, ignores_ties) = (rule == NanRule::Propagate, flags.contains(Flags::NSZ));
        let unless_unordered = |this: &mut Self, tested: [Reg; 2], usual: Reg, otherwise: Reg| {
            let (compare, unordered) =
                (for_type(ty, [Vcmpss, Vcmpsd, Vcmpps, Vcmppd]), comparison_immediate(FloatPredicate::Uno));
            let mask = this.op_imm(compare, shape, &tested, unordered);
            this.op(for_type(ty, [Vblendvps, Vblendvpd, Vblendvps, Vblendvpd]), shape, &[usual, otherwise, mask])
        };
        // Whether the constant is the right answer when `a` equals it, and whether `a` is.
        let tie_may_give = |gives_constant: bool| {
            ignores_ties || constant.is_some_and(|c| c != 0.0 || (c.is_sign_negative() == is_least) == gives_constant)
        };
        let is_ordinary = constant.is_some() || !has_nans;
        if is_ordinary && tie_may_give(true) && !(has_nans && propagates) {
            return self.op(op, shape, &[a, b]);
        } else if is_ordinary && tie_may_give(false) && (!has_nans || propagates) {
            return self.op(op, shape, &[b, a]);
        } else if ignores_ties && !propagates {
            let usual = self.op(op, shape, &[b, a]);
            return unless_unordered(self, [a, a], usual, b);
        }
        if has_nans && !propagates {
            a = unless_unordered(self, [a, a], a, b);
            b = if constant.is_some() { b } else { unless_unordered(self, [b, b], b, a) };
        }
        let mut result = self.op(op, shape, &[a, b]);
        if !ignores_ties {
            // The two orders give the two zeros, and the sign bits then decide.
            let reversed = self.op(op, shape, &[b, a]);
            result = self.op(if is_least { Vorps } else { Vandps }, shape, &[result, reversed]);
        }
        if has_nans && propagates {
            let nan = self.op(for_type(ty, [Vaddss, Vaddsd, Vaddps, Vaddpd]), shape, &[a, b]);
            result = unless_unordered(self, [a, b], result, nan);
        }
        result
    }
}
