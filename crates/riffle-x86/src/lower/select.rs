//! Selects by one condition, and the operations that are a comparison and a select.

use riffle_ir::{IntPredicate, Op, Sign, Type, Value};

use super::condition::int_cond;
use super::{Lower, Parts, is_wide, shape_of};
use crate::mir::{Cond, Extra, Opcode, Reg, RegKind, Shape};

impl Lower<'_, '_> {
    pub(super) fn lower_select(&mut self, value: Value) {
        let ty = self.func.ty(value);
        let single = match ty {
            _ if ty.is_vector() || ty.is_aggregate() || is_wide(ty) => None,
            _ if ty.is_float() => self.select_by_float_mask(value),
            _ => Some(self.select_int_choice(value)),
        };
        let parts = single.map_or_else(|| self.select_parts(value), |result| Parts::from_slice(&[result]));
        self.define(value, &parts);
    }

    /// Picks between values of any type: general registers by `cmov`, and vector registers by a mask.
    fn select_parts(&mut self, value: Value) -> Parts {
        let (inst, kinds) = (&self.func[value], self.part_kinds(self.func.ty(value)));
        let (then, otherwise) = (self.parts(inst.args[1]), self.parts(inst.args[2]));
        let widest = kinds.iter().filter(|&&kind| kind != RegKind::Int).map(|&kind| Shape::of_kind(kind)).max();
        let mask = widest.map(|shape| {
            let mask = self.sext(inst.args[0], Shape::Q);
            let low = self.op(Opcode::Vmovq, Shape::V64, &[mask]);
            if shape == Shape::V64 { low } else { self.op(Opcode::Vpbroadcastq, shape, &[low]) }
        });
        let cond = if kinds.contains(&RegKind::Int) { self.single_condition(inst.args[0]) } else { Cond::E };
        let choose = |(kind, (then, otherwise)): (RegKind, (Reg, Reg))| match (kind, mask) {
            (RegKind::Int, _) | (_, None) => self.choose(Shape::Q, cond, then, otherwise),
            (kind, Some(mask)) => self.op(Opcode::Vblendvpd, Shape::of_kind(kind), &[otherwise, then, mask]),
        };
        kinds.into_iter().zip(then.into_iter().zip(otherwise)).map(choose).collect()
    }

    pub(super) fn choose(&mut self, shape: Shape, cond: Cond, then: Reg, otherwise: Reg) -> Reg {
        self.op_with(Opcode::Cmov, shape, &[otherwise, then], Extra::cond(cond))
    }

    fn select_int_choice(&mut self, value: Value) -> Reg {
        let (func, inst, shape) = (self.func, &self.func[value], shape_of(self.func.ty(value)));
        if let Some((a, b, is_or)) = self.logical_operation(value) {
            let uses = [self.reg(a), self.reg(b)];
            return self.op(if is_or { Opcode::Or } else { Opcode::And }, Shape::L, &uses);
        }
        // Constants one apart are the condition plus a constant.
        if let [Some(then), Some(otherwise)] = [1, 2].map(|index| func.signed(inst.args[index]))
            && then.abs_diff(otherwise) == 1
            && inst.ty != Type::I1
        {
            let cond = self.condition(inst.args[0]);
            let step = self.set_if(if then > otherwise { cond } else { cond.inverse() });
            return self.add_constant(shape, step, then.min(otherwise));
        }
        let is_signed = self.wishes(value).extension() == Sign::Signed;
        let [then, otherwise] = [inst.args[1], inst.args[2]].map(|arm| match func.bits(arm) {
            Some(_) if is_signed => self.sext(arm, shape),
            _ => self.reg(arm),
        });
        let cond = self.single_condition(inst.args[0]);
        self.choose(shape, cond, then, otherwise)
    }

    pub(super) fn select_extremum(&mut self, value: Value, sign: Sign) -> Reg {
        let (inst, shape) = (&self.func[value], shape_of(self.func.ty(value)));
        let keeps_first = if inst.op == Op::Min(sign) { IntPredicate::Lt(sign) } else { IntPredicate::Gt(sign) };
        let [x, y] = [0, 1].map(|index| self.extend(inst.args[index], sign, shape));
        let cond = self.compare_regs(keeps_first, shape, x, y);
        self.choose(shape, cond, x, y)
    }

    pub(super) fn select_abs(&mut self, value: Value) -> Reg {
        let (source, shape) = (self.func[value].args[0], shape_of(self.func.ty(value)));
        let x = self.sext(source, shape);
        let negated = self.op_with_flags(Opcode::Neg, shape, &[x], Extra::None);
        self.choose(shape, Cond::S, x, negated)
    }

    pub(super) fn select_three_way(&mut self, value: Value, sign: Sign) -> Reg {
        let inst = &self.func[value];
        let shape = shape_of(self.func.ty(inst.args[0]));
        let uses = [0, 1].map(|index| self.extend(inst.args[index], sign, shape));
        self.set_flags(Opcode::Cmp, shape, &uses, Extra::None);
        let sides = [IntPredicate::Gt(sign), IntPredicate::Lt(sign)].map(|predicate| self.set_if(int_cond(predicate)));
        self.op(Opcode::Sub, shape_of(inst.ty), &sides)
    }
}
