//! Conditional selects, and the operations that are a comparison and a select.

use riffle_codegen::lower::Extent;
use riffle_ir::rules::{Expr, float_extremum};
use riffle_ir::{IntPredicate, Op, Sign, Type, Value};

use super::{Lower, Parts, is_wide, shape_of};
use crate::mir::{Cond, Extra, Opcode, Reg, RegKind, Shape, Shift, reg};

impl Lower<'_, '_> {
    pub(super) fn lower_select(&mut self, value: Value) {
        let inst = &self.func[value];
        let [condition, then, otherwise] = [0, 1, 2].map(|index| inst.args[index]);
        let result = if inst.ty.is_aggregate() || inst.ty == Type::F128 || is_wide(inst.ty) {
            let (then, otherwise) = (self.parts(then), self.parts(otherwise));
            let cond = self.condition(condition);
            let parts: Parts = then.iter().zip(otherwise).map(|(&a, b)| self.choose(cond, a, b)).collect();
            return self.define(value, &parts);
        } else if inst.ty.is_float() {
            self.select_float_choice(value)
        } else if let Some(logical) = self.select_logical(value).or_else(|| self.select_by_sign(value)) {
            logical
        } else {
            self.select_int_choice(value)
        };
        self.define(value, &[result]);
    }

    /// Picks one of two whole registers of any kind.
    pub(super) fn choose(&mut self, cond: Cond, then: Reg, otherwise: Reg) -> Reg {
        // A register whose upper half does not matter may be of the shorter kind.
        match if otherwise.kind() == RegKind::Vector128 { otherwise.kind() } else { then.kind() } {
            RegKind::Int => self.op_with(Opcode::Csel, Shape::X, &[then, otherwise], Extra::Cond(cond)),
            RegKind::Vector64 => self.op_with(Opcode::Fcsel, Shape::D, &[then, otherwise], Extra::Cond(cond)),
            _ => {
                let mask = self.op_with(Opcode::Csetm, Shape::X, &[], Extra::Cond(cond));
                let mask = self.op(Opcode::Dup, Shape::V2D, &[mask]);
                self.op(Opcode::Bsl, Shape::V16B, &[mask, then, otherwise])
            }
        }
    }

    /// A select of `i1`s that stands for `and` or `or`.
    fn select_logical(&mut self, value: Value) -> Option<Reg> {
        let (func, inst) = (self.func, &self.func[value]);
        if inst.ty != Type::I1 {
            return None;
        }
        if let Some(chained) = self.chained_boolean(value) {
            return Some(chained);
        }
        let (op, other) = match (func.bits(inst.args[1]), func.bits(inst.args[2])) {
            _ if self.is_condition(inst.args[0]) => return None,
            (_, Some(0)) => (Opcode::And, inst.args[1]),
            (Some(1), _) => (Opcode::Orr, inst.args[2]),
            _ => return None,
        };
        let uses = [self.reg(inst.args[0]), self.reg(other)];
        Some(self.op(op, Shape::W, &uses))
    }

    /// `x < 0 ? y : 0` is `y & (x >> 31)`, and with the arms swapped it is `bic`.
    fn select_by_sign(&mut self, value: Value) -> Option<Reg> {
        let (func, inst) = (self.func, &self.func[value]);
        let test = inst.args[0];
        let (Op::ICmp(predicate), &[x, bound]) = (func[test].op, &func[test].args[..]) else { return None };
        let (negative, other) = match (predicate, func.signed(bound)?) {
            (IntPredicate::Lt(Sign::Signed), 0) => (inst.args[1], inst.args[2]),
            (IntPredicate::Gt(Sign::Signed), -1) => (inst.args[2], inst.args[1]),
            _ => return None,
        };
        let (op, kept) = match [negative, other].map(|arm| func.bits(arm)) {
            [Some(0), None] => (Opcode::Bic, other),
            [None, Some(0)] => (Opcode::And, negative),
            _ => return None,
        };
        if func.ty(x) != inst.ty || !matches!(inst.ty, Type::I32 | Type::I64) || !self.is_foldable(test) {
            return None;
        }
        let (shape, uses) = (shape_of(inst.ty), [self.reg(kept), self.reg(x)]);
        Some(self.op_with(op, shape, &uses, Extra::Shift(Shift::Asr, shape.bits() as u8 - 1)))
    }

    fn select_int_choice(&mut self, value: Value) -> Reg {
        let inst = &self.func[value];
        let (then, otherwise, shape) = (inst.args[1], inst.args[2], shape_of(inst.ty));
        let sign = self.wishes(value).extension();
        let (kept, (op, changed), swapped) =
            match (self.changed_arm(otherwise, then), self.changed_arm(then, otherwise)) {
                (Some(changed), _) => (then, changed, false),
                (_, Some(changed)) => (otherwise, changed, true),
                _ => (then, (Opcode::Csel, Some(otherwise)), false),
            };
        let uses = [Some(kept), changed].map(|arm| match arm.map(|arm| (arm, self.func.bits(arm))) {
            None | Some((_, Some(0))) => reg::ZR,
            Some((arm, Some(_))) => self.extend(arm, sign, shape),
            Some((arm, None)) => self.reg(arm),
        });
        let cond = self.condition(inst.args[0]);
        let cond = if swapped { cond.inverse() } else { cond };
        match (op, uses) {
            (Opcode::Csinc, [reg::ZR, reg::ZR]) => self.set_if(cond.inverse()),
            _ => self.op_with(op, shape, &uses, Extra::Cond(cond)),
        }
    }

    /// The select that makes `arm` on the way, and the value that it makes it from; `None` is zero.
    fn changed_arm(&self, arm: Value, other: Value) -> Option<(Opcode, Option<Value>)> {
        let func = self.func;
        if func.bits(arm) == Some(1) {
            return Some((Opcode::Csinc, None));
        }
        match (func.signed(arm), func.signed(other)) {
            (Some(-1), _) if func.ty(arm).bits() >= 32 => Some((Opcode::Csinv, None)),
            (Some(0), _) => None,
            (Some(arm), Some(base)) if arm == base.wrapping_add(1) => Some((Opcode::Csinc, Some(other))),
            (Some(arm), Some(base)) if arm == !base => Some((Opcode::Csinv, Some(other))),
            (Some(arm), Some(base)) if arm == base.wrapping_neg() => Some((Opcode::Csneg, Some(other))),
            _ if !self.is_foldable(arm) => None,
            _ => match (func[arm].op, self.negated(arm), self.inverted(arm)) {
                (Op::Add | Op::PtrAdd(1), ..) if func.signed(func[arm].args[1]) == Some(1) => {
                    Some((Opcode::Csinc, Some(func[arm].args[0])))
                }
                (_, Some(x), _) => Some((Opcode::Csneg, Some(x))),
                (_, _, Some(x)) => Some((Opcode::Csinv, Some(x))),
                _ => None,
            },
        }
    }

    fn select_float_choice(&mut self, value: Value) -> Reg {
        let inst = &self.func[value];
        let uses = [self.reg(inst.args[1]), self.reg(inst.args[2])];
        let has_arithmetic = self.has_instructions(inst.ty);
        let shape = if has_arithmetic { shape_of(inst.ty) } else { Shape::S };
        if has_arithmetic && let Some((extremum, _)) = float_extremum(self.func, Expr::of(self.func, value)) {
            return self.op(
                if matches!(extremum, Op::FMin(_)) { Opcode::Fminnm } else { Opcode::Fmaxnm },
                shape,
                &uses,
            );
        }
        let cond = self.condition(inst.args[0]);
        self.op_with(Opcode::Fcsel, shape, &uses, Extra::Cond(cond))
    }

    pub(super) fn select_extremum(&mut self, value: Value, sign: Sign) -> Reg {
        let inst = &self.func[value];
        let (a, b, shape) = (inst.args[0], inst.args[1], shape_of(inst.ty));
        let predicate = if inst.op == Op::Min(sign) { IntPredicate::Lt(sign) } else { IntPredicate::Gt(sign) };
        let x = self.extend(a, sign, shape);
        if sign == Sign::Signed && self.func.bits(b) == Some(0) {
            let op = if inst.op == Op::Min(sign) { Opcode::And } else { Opcode::Bic };
            let result = self.op_with(op, shape, &[x, x], Extra::Shift(Shift::Asr, shape.bits() as u8 - 1));
            if op == Opcode::Bic {
                let known = Extent::extended(self.extent(x).bits(sign, shape) - 1, Sign::Unsigned, shape);
                let known = known.both(self.extent(result));
                self.set_extent(result, known);
            }
            return result;
        }
        let y = self.extend(b, sign, shape);
        let cond = match self.func.bits(b) {
            Some(bits) => {
                let constant = if sign == Sign::Signed { inst.ty.signed(bits) as i64 } else { bits as i64 };
                self.compare_constant(predicate, shape, x, constant)
            }
            None => {
                self.set_flags(Opcode::Cmp, shape, &[x, y], Extra::None);
                super::condition::int_cond(predicate)
            }
        };
        let (op, y) = if self.func.signed(b) == Some(1) { (Opcode::Csinc, reg::ZR) } else { (Opcode::Csel, y) };
        self.op_with(op, shape, &[x, y], Extra::Cond(cond))
    }

    pub(super) fn select_abs(&mut self, value: Value) -> Reg {
        let inst = &self.func[value];
        let shape = shape_of(inst.ty);
        let x = self.sext(inst.args[0], shape);
        if !self.set_flags_at_def(x, shape) {
            self.set_flags(Opcode::Cmp, shape, &[x], Extra::Imm(0));
        }
        self.op_with(Opcode::Csneg, shape, &[x, x], Extra::Cond(Cond::Pl))
    }

    pub(super) fn select_three_way(&mut self, value: Value, sign: Sign) -> Reg {
        let inst = &self.func[value];
        let (a, b) = (inst.args[0], inst.args[1]);
        let cond = self.compare_ints(IntPredicate::Gt(sign), a, b);
        let greater = self.set_if(cond);
        let cond = self.compare_ints(IntPredicate::Lt(sign), a, b);
        self.op_with(Opcode::Csinv, shape_of(inst.ty), &[greater, reg::ZR], Extra::Cond(cond.inverse()))
    }
}
