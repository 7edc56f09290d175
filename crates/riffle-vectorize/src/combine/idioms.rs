//! Algebra within one lane width: the one operation that an instruction and its operands spell out.

use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::analysis::ranges::limits;
use riffle_ir::{Args, Flags, IntPredicate, Op, Value, fold};

use super::emit::unchanged_operand;
use super::lane_for;
use super::tidy::Tidy;

/// An operation and its operands, for the type of the instruction that it replaces.
pub(super) type Spelling = Option<(Op, Args)>;

pub(super) fn spelled(op: Op, args: &[Value]) -> Spelling {
    Some((op, Args::from_slice(args)))
}

fn is_same_pair([a, b]: [Value; 2], other: [Value; 2]) -> bool {
    other == [a, b] || other == [b, a]
}

impl Tidy<'_> {
    /// The operand or the constant that an instruction always gives.
    pub(super) fn same_value(&mut self, value: Value) -> Option<Value> {
        let inst = &self.func[value];
        if let [x, y] = inst.args[..]
            && x == y
        {
            match inst.op {
                Op::And | Op::Or | Op::Min(_) | Op::Max(_) | Op::HalvingAdd(_) | Op::RoundingHalvingAdd(_) => {
                    return Some(x);
                }
                Op::Sub | Op::Xor | Op::AbsDiff(_) | Op::HalvingSub(_) | Op::SubSat(_) => {
                    return Some(self.func.int(inst.ty, 0));
                }
                Op::ICmp(test) => return Some(self.func.int(inst.ty, test.accepts(x.cmp(&y)).into())),
                _ => {}
            }
        }
        let arg = |index: usize| self.range(inst.args[index]);
        let first_if = |holds: bool| holds.then(|| inst.args[0]);
        let decided = |predicate| arg(0)?.compare(predicate, &arg(1)?).map(|first| inst.args[usize::from(!first)]);
        let same = || match inst.op {
            Op::Min(sign) => decided(IntPredicate::Le(sign)),
            Op::Max(sign) => decided(IntPredicate::Ge(sign)),
            Op::And => first_if(arg(0)?.possible() & !arg(1)?.ones() == 0),
            Op::Abs => first_if(arg(0)?.is_non_negative()),
            Op::AbsDiff(Unsigned) | Op::AddSat(_) | Op::SubSat(_) => first_if(self.func.bits(inst.args[1]) == Some(0)),
            Op::Select if inst.args[1] == inst.args[2] => Some(inst.args[1]),
            Op::Select => self.func.bits(inst.args[0]).map(|bit| inst.args[2 - bit as usize]),
            Op::Bitcast => {
                self.func.matches(inst.args[0], Op::Bitcast).map(|[x]| x).filter(|&x| self.func.ty(x) == inst.ty)
            }
            _ => None,
        };
        same().or_else(|| unchanged_operand(self.func, inst.op, inst.ty, &inst.args))
    }

    pub(super) fn idiom(&mut self, value: Value) -> Spelling {
        let inst = &self.func[value];
        let (op, ty) = (inst.op, inst.ty);
        match (op, inst.args.as_slice()) {
            (Op::Select, &[condition, then, otherwise]) if ty.is_float() => {
                self.float_clamp(condition, then, otherwise)
            }
            _ if !ty.is_int() => None,
            (Op::FpToInt(sign), &[clamped]) => self.clamped_conversion(clamped, sign, ty.lane_bits()),
            (Op::Abs, &[difference]) => {
                let [a, b] = self.func.matches(difference, Op::Sub)?;
                let is_exact = self.func[difference].flags.contains(Flags::NSW)
                    || self.range(a)?.never_overflows(Op::Sub, Signed, &self.range(b)?);
                self.lifted(is_exact.then_some(Op::AbsDiff(Signed))?, [a, b])
            }
            (Op::Trunc, &[clamped]) => self.saturating_conversion(clamped, ty.lane_bits()),
            (Op::Select, &[condition, then, otherwise]) if ty.is_vector() => {
                self.select_idiom(condition, then, otherwise)
            }

            (Op::AbsDiff(Signed), &[x, zero]) if self.func.bits(zero) == Some(0) => spelled(Op::Abs, &[x]),
            (Op::HalvingAdd(sign), &[x, zero]) if self.func.bits(zero) == Some(0) => {
                spelled(Op::Shr(sign), &[x, self.func.int(ty, 1)])
            }
            (_, &[x, y]) => self.two_sided_idiom(op, x, y).or_else(|| self.joined_constants(op, x, y)),
            _ => None,
        }
    }

    fn binary(&self, value: Value) -> Option<(Op, [Value; 2])> {
        Some((self.func[value].op, self.func[value].args.as_slice().try_into().ok()?))
    }

    fn two_sided_idiom(&self, op: Op, x: Value, y: Value) -> Spelling {
        match (op, self.binary(x)?, self.binary(y)?) {
            // Adding a number's sign and flipping by it, in either order, negates it if it is negative.
            (Op::Xor, (Op::Add, pair), (Op::Shr(Signed), [number, count]))
            | (Op::Sub, (Op::Xor, pair), (Op::Shr(Signed), [number, count]))
                if is_same_pair(pair, [number, y])
                    && self.func.bits(count) == Some((self.func.ty(x).lane_bits() - 1).into()) =>
            {
                spelled(Op::Abs, &[number])
            }
            (Op::Sub, (Op::Max(sign), pair), (Op::Min(other), again)) if sign == other && is_same_pair(pair, again) => {
                self.lifted(Op::AbsDiff(sign), pair)
            }
            (Op::Add | Op::Or | Op::Xor, (Op::SubSat(Unsigned), [a, b]), (Op::SubSat(Unsigned), back))
                if back == [b, a] =>
            {
                self.lifted(Op::AbsDiff(Unsigned), [a, b])
            }
            // The common bits and half of the differing ones make a mean that cannot overflow.
            (Op::Add, (Op::And, pair), (Op::Shr(sign), [differing, one]))
            | (Op::Add, (Op::Shr(sign), [differing, one]), (Op::And, pair))
            | (Op::Sub, (Op::Or, pair), (Op::Shr(sign), [differing, one]))
                if self.func.bits(one) == Some(1) && is_same_pair(pair, self.func.matches(differing, Op::Xor)?) =>
            {
                self.lifted(if op == Op::Add { Op::HalvingAdd(sign) } else { Op::RoundingHalvingAdd(sign) }, pair)
            }
            _ => None,
        }
    }

    /// Two operations in a row that each have a constant, as one.
    fn joined_constants(&mut self, op: Op, x: Value, y: Value) -> Spelling {
        // Each as a variable, a constant, and whether the constant comes first.
        let split = |[a, b]: [Value; 2]| match [a, b].map(|operand| self.func.constant(operand).is_some()) {
            [false, true] => Some((a, b, false)),
            [true, false] => Some((b, a, true)),
            _ => None,
        };
        let (middle, outer, outer_leads) = split([x, y])?;
        let (inner_op, operands) = self.binary(middle)?;
        let (variable, inner, inner_leads) = split(operands)?;
        let ty = self.func.ty(x);
        let (joining, constants, result, leads) = match (op, outer_leads, inner_op, inner_leads) {
            (Op::Add | Op::And | Op::Or | Op::Xor | Op::Mul | Op::Min(_) | Op::Max(_), ..) if inner_op == op => {
                (op, [outer, inner], op, false)
            }
            (Op::Add, _, Op::Sub, false) => (Op::Sub, [outer, inner], Op::Add, false),
            (Op::Add, _, Op::Sub, true) | (Op::Sub, true, Op::Sub, false) => (Op::Add, [outer, inner], Op::Sub, true),
            (Op::Sub, false, Op::Add, _) => (Op::Sub, [inner, outer], Op::Add, false),
            (Op::Sub, false, Op::Sub, false) => (Op::Add, [inner, outer], Op::Sub, false),
            (Op::Sub, false, Op::Sub, true) => (Op::Sub, [inner, outer], Op::Sub, true),
            (Op::Sub, true, Op::Add, _) => (Op::Sub, [outer, inner], Op::Sub, true),
            (Op::Sub, true, Op::Sub, true) => (Op::Sub, [outer, inner], Op::Add, false),
            (Op::Shl | Op::Shr(_), false, _, false) if inner_op == op => {
                let total = self.func.bits(outer)?.checked_add(self.func.bits(inner)?)?;
                (total < ty.lane_bits().into()).then_some((Op::Add, [outer, inner], op, false))?
            }
            _ => return None,
        };
        let constant = fold::fold(self.func, joining, ty, &constants)?;
        spelled(result, &if leads { [constant, variable] } else { [variable, constant] })
    }

    fn is_strict(&self, comparison: Value) -> bool {
        matches!(self.func[comparison].op, Op::ICmp(IntPredicate::Gt(_) | IntPredicate::Lt(_)))
    }

    fn select_idiom(&self, condition: Value, then: Value, otherwise: Value) -> Spelling {
        let func = &*self.func;
        if func.ty(condition).is_vector() && func.bits(otherwise) == Some(0) && func.ty(then).lane_bits() > 1 {
            match func.signed(then) {
                Some(1) => return spelled(Op::Ext(Unsigned), &[condition]),
                Some(-1) => return spelled(Op::Ext(Signed), &[condition]),
                _ => {}
            }
        }
        let (sign, [larger, smaller]) = match self.binary(condition)? {
            (Op::ICmp(IntPredicate::Gt(sign) | IntPredicate::Ge(sign)), [a, b]) => (sign, [a, b]),
            (Op::ICmp(IntPredicate::Lt(sign) | IntPredicate::Le(sign)), [a, b]) => (sign, [b, a]),
            _ => return None,
        };
        let is_zero = |value| func.bits(value) == Some(0);
        let negates = |negated, x| func.matches(negated, Op::Sub).is_some_and(|[zero, own]| is_zero(zero) && own == x);
        let is_above = then == larger
            && negates(otherwise, then)
            && (is_zero(smaller) || func.signed(smaller) == Some(-1) && self.is_strict(condition));
        let is_below = otherwise == smaller
            && negates(then, otherwise)
            && (is_zero(larger) || func.signed(larger) == Some(1) && self.is_strict(condition));
        if sign == Signed && (is_above || is_below) && func.ty(then).lane_bits() > 1 {
            return spelled(Op::Abs, &[if is_above { then } else { otherwise }]);
        }
        // Whether one value is greater than another where the condition holds. Inverting both reverses their order.
        let inverted =
            |value| func.matches(value, Op::Xor).filter(|&[_, ones]| func.signed(ones) == Some(-1)).map(|[x, _]| x);
        let is_greater =
            |a, b| [a, b] == [larger, smaller] || [inverted(a), inverted(b)] == [Some(smaller), Some(larger)];
        // The arms may also be the same `op` of each of the compared values with some third one.
        let compared = |op: Op| {
            let ([a, b], [c, d]) = (func.matches(then, op)?, func.matches(otherwise, op)?);
            [(a, b, c, d), (a, b, d, c), (b, a, c, d), (b, a, d, c)]
                .into_iter()
                .find(|sides| sides.1 == sides.3)
                .map(|sides| [sides.0, sides.2])
        };
        for op in [Op::Max(sign), Op::Min(sign)] {
            let is_ordered = |[a, b]: [Value; 2]| if op == Op::Max(sign) { is_greater(a, b) } else { is_greater(b, a) };
            if is_ordered([then, otherwise]) || compared(op).is_some_and(is_ordered) {
                return spelled(op, &[then, otherwise]);
            }
        }
        let op = match func.matches(then, Op::Sub)? {
            operands if operands != [larger, smaller] => return None,
            _ if func.matches(otherwise, Op::Sub) == Some([smaller, larger]) => Op::AbsDiff(sign),
            _ if sign == Unsigned && func.bits(otherwise) == Some(0) => Op::SubSat(sign),
            _ => return None,
        };
        self.lifted(op, [larger, smaller])
    }

    /// A float converted to wide integers, and clamped to just what `bits` hold.
    fn saturating_conversion(&self, clamped: Value, bits: u32) -> Spelling {
        let (func, ty) = (&*self.func, self.func.ty(clamped));
        let bounded = |value: Value, op: Op, bound: i128| {
            func.matches(value, op)
                .filter(|&[_, own]| func.bits(own) == Some(bound as u128 & ty.lane_mask()))
                .map(|[x, _]| x)
        };
        let source = |sign: Sign| {
            let (least, most) = limits(bits, sign);
            let raised = |value| bounded(value, Op::Max(Signed), least);
            let lowered = |value| bounded(value, Op::Min(Signed), most);
            let unsigned = bounded(clamped, Op::Min(Unsigned), most).filter(|_| sign == Unsigned);
            let signed = lowered(clamped).or(unsigned).and_then(raised).or_else(|| raised(clamped).and_then(lowered));
            let converted = |value: Option<Value>, sign| func.matches::<1>(value?, Op::FpToInt(sign));
            spelled(Op::FpToIntSat(sign), &converted(signed, Signed).or(converted(unsigned, Unsigned))?)
        };
        [Unsigned, Signed].into_iter().filter(|_| bits <= 64 && ty.lane_bits() <= 128).find_map(source)
    }

    /// `op`, if the target has it in some lanes that hold the operands.
    fn lifted(&self, op: Op, [a, b]: [Value; 2]) -> Spelling {
        let both = self.range(a)?.union(&self.range(b)?);
        let ty = self.func.ty(a).with_int(lane_for(both.bits_needed(Signed).min(both.bits_needed(Unsigned))));
        self.model.is_native(op, ty, ty).then(|| spelled(op, &[a, b]))?
    }
}
