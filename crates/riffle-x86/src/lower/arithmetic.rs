//! Sums, products and quotients of integers of up to 64 bits.

use riffle_ir::{Flags, Op, Sign, Value};
use smallvec::SmallVec;

use super::address::Memory;
use super::{Lower, shape_of, signed};
use crate::mir::{Base, Cond, Extra, Inst, InstFlags, Opcode, Reg, RegKind, Shape};

/// How far back an equal instruction with two results is looked for.
const RECENT: usize = 16;

/// The value of an immediate operand of this shape, if a constant can be one.
pub(super) fn immediate(constant: i64, shape: Shape) -> Option<i64> {
    let unused = 64 - shape.bits();
    i32::try_from(constant << unused >> unused).ok().map(i64::from)
}

/// What one `lea` adds up.
#[derive(Default)]
struct Sum {
    terms: SmallVec<[(Value, u8); 3]>,
    constant: i64,
}

impl Lower<'_, '_> {
    pub(super) fn immediate_in(&self, reg: Reg, shape: Shape) -> Option<i64> {
        immediate(self.constant_in(reg)?, shape)
    }

    /// An instruction of the `add` family, with an immediate if `y` is a constant that can be one.
    pub(super) fn binary(&self, op: Opcode, shape: Shape, x: Reg, y: Reg) -> (Opcode, SmallVec<[Reg; 2]>, Extra) {
        match self.immediate_in(y, shape) {
            Some(value) => (op, SmallVec::from_slice(&[x]), Extra::Imm(value)),
            None => (op, SmallVec::from_slice(&[x, y]), Extra::None),
        }
    }

    /// The same, emitted so that its flags can be read.
    pub(super) fn binary_with_flags(&mut self, op: Opcode, shape: Shape, x: Reg, y: Reg) -> Reg {
        let (op, uses, extra) = self.binary(op, shape, x, y);
        self.op_with_flags(op, shape, &uses, extra)
    }

    pub(super) fn op_with_flags(&mut self, op: Opcode, shape: Shape, uses: &[Reg], extra: Extra) -> Reg {
        let result = self.new_reg(RegKind::Int);
        self.push(Inst { flags: InstFlags::FLAGS_READ, ..Inst::new(op, shape, &[result], uses, extra) });
        result
    }

    /// The results of a recent instruction that has two.
    pub(super) fn recent_pair(&self, op: Opcode, shape: Shape, uses: &[Reg]) -> Option<[Reg; 2]> {
        let mut recent = self.mir.blocks[self.block].insts.iter().rev().take(RECENT);
        recent.find(|inst| (inst.op, inst.shape, inst.uses()) == (op, shape, uses))?.defs().try_into().ok()
    }

    pub(super) fn op_pair(&mut self, op: Opcode, shape: Shape, uses: &[Reg]) -> [Reg; 2] {
        self.recent_pair(op, shape, uses).unwrap_or_else(|| {
            let results = [(); 2].map(|_| self.new_reg(RegKind::Int));
            self.push(Inst::new(op, shape, &results, uses, Extra::None));
            results
        })
    }

    pub(super) fn add_constant(&mut self, shape: Shape, x: Reg, amount: i64) -> Reg {
        match immediate(amount, shape) {
            Some(0) => x,
            Some(offset) => self.lea(shape, &Memory::of_reg(x, offset as i32)),
            None => {
                let amount = self.int_constant(amount as u64);
                self.op(Opcode::Add, shape, &[x, amount])
            }
        }
    }

    /// The two terms of a sum, or of an `or` that is one.
    fn addends(&self, value: Value) -> Option<[Value; 2]> {
        let is_disjoint = self.func[value].flags.contains(Flags::DISJOINT);
        self.func.matches(value, if is_disjoint { Op::Or } else { Op::Add })
    }

    pub(super) fn plus_constant(&self, value: Value) -> Option<(Value, i64)> {
        let [term, constant] = self.addends(value)?;
        Some((term, self.func.signed(constant)?))
    }

    /// `x` and the factor, if `value` is `x` times 2, 4 or 8.
    pub(super) fn times_small_power(&self, value: Value) -> Option<(Value, u8)> {
        let inst = &self.func[value];
        match (inst.op, self.func.bits(*inst.args.get(1)?)?) {
            (Op::Shl, count @ 1..=3) => Some((inst.args[0], 1 << count)),
            (Op::Mul, factor @ (2 | 4 | 8)) => Some((inst.args[0], factor as u8)),
            _ => None,
        }
    }

    /// Takes apart as much of a sum's operands as one `lea` can do.
    fn gather_sum(&self, value: Value) -> Sum {
        let (mut sum, operands) = (Sum::default(), &self.func[value].args);
        let constants = operands.iter().filter(|&&operand| self.func.signed(operand).is_some()).count();
        let mut add = |term: Value| match self.func.signed(term) {
            Some(constant) => sum.constant = sum.constant.wrapping_add(constant),
            None => sum.terms.push((term, 1)),
        };
        for &operand in operands {
            match self.addends(operand) {
                Some(inner)
                    if self.is_foldable(operand) && (constants == 1 || self.func.signed(inner[1]).is_some()) =>
                {
                    inner.into_iter().for_each(&mut add)
                }
                _ => add(operand),
            }
        }
        let scaled = |(position, &(term, _)): (usize, &(Value, u8))| {
            if self.is_in_current_block(term) { Some((position, self.times_small_power(term)?)) } else { None }
        };
        if let Some((position, term)) = sum.terms.iter().enumerate().rev().find_map(scaled) {
            sum.terms.remove(position);
            sum.terms.push(term);
        }
        sum
    }

    /// Whether an `or` without common bits is best done by `lea`.
    pub(super) fn is_sum_for_lea(&self, value: Value) -> bool {
        self.addends(value).is_some() && {
            let Sum { terms, constant } = self.gather_sum(value);
            immediate(constant, Shape::Q).is_some() && (constant != 0 || terms.iter().any(|term| term.1 > 1))
        }
    }

    pub(super) fn select_add(&mut self, value: Value) -> Reg {
        let (Sum { terms, constant }, shape) = (self.gather_sum(value), shape_of(self.func.ty(value)));
        let regs: SmallVec<[Reg; 2]> = terms.iter().map(|&(term, _)| self.reg(term)).collect();
        let (scale, offset) = (terms.last().map_or(1, |term| term.1), immediate(constant, shape).unwrap_or(0));
        let partial = match (&regs[..], scale) {
            ([], _) => return self.operand_constant(shape, constant),
            (&[x], 1) => return self.add_constant(shape, x, constant),
            (&[x, y], 1) if offset == 0 => self.op(Opcode::Add, shape, &[x, y]),
            (&[x], 2) => self.lea(shape, &Memory::of_reg(x, offset as i32).indexed(x, 1)),
            (&[x], _) => self.lea(shape, &Memory::of(Base::Absolute, offset as i32).indexed(x, scale)),
            _ => self.lea(shape, &Memory::of_reg(regs[0], offset as i32).indexed(regs[1], scale)),
        };
        self.add_constant(shape, partial, constant.wrapping_sub(offset))
    }

    pub(super) fn select_sub(&mut self, value: Value) -> Reg {
        let (args, shape) = (&self.func[value].args, shape_of(self.func.ty(value)));
        let [x, y] = self.operand_regs(value);
        match [0, 1].map(|index| self.func.signed(args[index])) {
            [_, Some(amount)] => self.add_constant(shape, x, amount.wrapping_neg()),
            [Some(0), _] => self.op(Opcode::Neg, shape, &[y]),
            _ => self.op(Opcode::Sub, shape, &[x, y]),
        }
    }

    pub(super) fn select_mul(&mut self, value: Value) -> Reg {
        let (shape, [x, y]) = (shape_of(self.func.ty(value)), self.operand_regs(value));
        match self.func.signed(self.func[value].args[1]) {
            Some(factor) => self.multiply_constant(shape, x, factor),
            None => self.op(Opcode::Imul, shape, &[x, y]),
        }
    }

    /// `imul` takes three cycles, so it gives way to a `lea` and a shift.
    pub(crate) fn multiply_constant(&mut self, shape: Shape, x: Reg, factor: i64) -> Reg {
        let small = immediate(factor, shape);
        let (factor, twos) = (small.unwrap_or(factor), factor.trailing_zeros());
        match factor.checked_shr(twos) {
            None => self.int_constant(0),
            Some(1) => self.shift_constant(Opcode::Shl, shape, x, twos),
            Some(-1) if twos == 0 => self.op(Opcode::Neg, shape, &[x]),
            Some(odd @ (3 | 5 | 9)) => {
                let product = self.lea(shape, &Memory::of_reg(x, 0).indexed(x, odd as u8 - 1));
                self.shift_constant(Opcode::Shl, shape, product, twos)
            }
            _ if small.is_some() => self.op_imm(Opcode::ImulImm, shape, &[x], factor),
            _ => {
                let factor = self.int_constant(factor as u64);
                self.op(Opcode::Imul, shape, &[x, factor])
            }
        }
    }

    /// The low and the high word.
    pub(super) fn wide_product(&mut self, sign: Sign, shape: Shape, x: Reg, y: Reg) -> [Reg; 2] {
        let [first, second] = self.op_pair(signed(sign, Opcode::ImulWide, Opcode::Mulx), shape, &[x, y]);
        signed(sign, [first, second], [second, first])
    }

    pub(super) fn select_division(&mut self, value: Value, sign: Sign) -> Reg {
        let (inst, mut shape) = (&self.func[value], shape_of(self.func.ty(value)));
        let [x, y] = [0, 1].map(|index| self.extend(inst.args[index], sign, shape));
        // Some cores take much longer over 64 bits.
        if sign == Sign::Unsigned && [x, y].iter().all(|&reg| self.is_extended(reg, 32, sign, shape)) {
            shape = Shape::L;
        }
        let high = match sign {
            Sign::Signed => self.shift_constant(Opcode::Sar, shape, x, shape.bits() - 1),
            Sign::Unsigned => self.int_constant(0),
        };
        self.op_pair(signed(sign, Opcode::Idiv, Opcode::Div), shape, &[x, high, y])
            [usize::from(inst.op == Op::Rem(sign))]
    }

    /// The operands have 32 or 64 bits by now.
    pub(super) fn lower_overflow(&mut self, value: Value) {
        let (inst, [x, y]) = (&self.func[value], self.operand_regs(value));
        let shape = shape_of(self.func.ty(inst.args[0]));
        let (result, cond) = match inst.op {
            Op::AddOverflow(sign) => (self.binary_with_flags(Opcode::Add, shape, x, y), signed(sign, Cond::O, Cond::B)),
            Op::SubOverflow(sign) => (self.binary_with_flags(Opcode::Sub, shape, x, y), signed(sign, Cond::O, Cond::B)),
            Op::MulOverflow(Sign::Signed) => (self.op_with_flags(Opcode::Imul, shape, &[x, y], Extra::None), Cond::O),
            _ => {
                let results = [(); 2].map(|_| self.new_reg(RegKind::Int));
                let product = Inst::new(Opcode::MulWide, shape, &results, &[x, y], Extra::None);
                self.push(Inst { flags: InstFlags::FLAGS_READ, ..product });
                (results[0], Cond::O)
            }
        };
        let overflowed = self.set_if(cond);
        self.define(value, &[result, overflowed]);
    }
}
