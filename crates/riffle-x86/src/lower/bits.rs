//! Logic, shifts, rotations and bit counts of integers of up to 64 bits.

use riffle_codegen::lower::Word;
use riffle_codegen::lower::vector::ones;
use riffle_ir::{Flags, Op, Sign, Value};

use super::address::Memory;
use super::arithmetic::immediate;
use super::{Lower, shape_of, signed};
use crate::mir::{Extra, Opcode, Reg, Shape};

/// How many casts and masks of a shift's count are looked through.
const MAX_COUNT_STEPS: usize = 3;
/// A shift reads this many low bits of its count.
const COUNT_BITS: u32 = 6;

impl Lower<'_, '_> {
    /// `op` is `And`, `Or` or `Xor`.
    pub(crate) fn logic_constant(&mut self, op: Opcode, mut shape: Shape, x: Reg, constant: u64) -> Reg {
        let (all, constant) = (ones(shape.bits()), constant & ones(shape.bits()));
        if op == Opcode::And {
            let width = constant.trailing_ones();
            if constant == all {
                return x;
            } else if width > 0 && constant == ones(width) {
                return self.extend_reg(x, width, Sign::Unsigned, Shape::Q);
            } else if constant >> 32 == 0 {
                shape = Shape::L;
            }
        }
        let changed = if op == Opcode::And { !constant } else { constant };
        match (op, immediate(constant as i64, shape)) {
            (Opcode::Or | Opcode::Xor, Some(0)) => x,
            (Opcode::Xor, Some(-1)) => self.op(Opcode::Not, shape, &[x]),
            (_, Some(value)) => self.op_imm(op, shape, &[x], value),
            (Opcode::And, _) if changed.is_power_of_two() => {
                self.op_imm(Opcode::Btr, shape, &[x], changed.ilog2().into())
            }
            (Opcode::Or, _) if changed.is_power_of_two() => {
                self.op_imm(Opcode::Bts, shape, &[x], changed.ilog2().into())
            }
            (_, _) if changed.is_power_of_two() => self.op_imm(Opcode::Btc, shape, &[x], changed.ilog2().into()),
            _ => {
                let constant = self.int_constant(constant);
                self.op(op, shape, &[x, constant])
            }
        }
    }

    /// `op` is `Shl`, `Shr` or `Sar`.
    pub(crate) fn shift_constant(&mut self, op: Opcode, shape: Shape, x: Reg, count: u32) -> Reg {
        match (op, count % shape.bits()) {
            (_, 0) => x,
            (Opcode::Shl, 1) => self.lea(shape, &Memory::of_reg(x, 0).indexed(x, 1)),
            (_, count) => self.op_imm(op, shape, &[x], count.into()),
        }
    }

    /// `x`, if `value` is `op(x, constant)` and can be folded.
    fn with_constant(&self, value: Value, op: Op, constant: i64) -> Option<Value> {
        let [x, other] = self.folded(value, op)?;
        (self.func.signed(other) == Some(constant)).then_some(x)
    }

    /// `count`, if `value` is `constant << count` and can be folded.
    pub(super) fn shifted_constant(&self, value: Value, constant: i64) -> Option<Value> {
        let [shifted, count] = self.folded(value, Op::Shl)?;
        (self.func.signed(shifted) == Some(constant)).then_some(count)
    }

    /// The instruction of BMI for `x & mask`, and its inputs.
    fn masking(&self, x: Value, mask: Value) -> Option<(Opcode, [Option<Value>; 2])> {
        let (inverted, decremented) = (self.with_constant(mask, Op::Xor, -1), self.with_constant(mask, Op::Add, -1));
        let width = (inverted.and_then(|high| self.shifted_constant(high, -1)))
            .or_else(|| self.shifted_constant(decremented?, 1));
        let negated = self.folded(mask, Op::Sub).filter(|&[zero, _]| self.func.bits(zero) == Some(0));
        Some(match (width, inverted) {
            (Some(width), _) if self.func.ty(x).bits() >= 8 => (Opcode::Bzhi, [Some(x), Some(width)]),
            (_, Some(inverted)) => (Opcode::Andn, [Some(inverted), Some(x)]),
            _ if decremented == Some(x) => (Opcode::Blsr, [Some(x), None]),
            _ if negated.is_some_and(|[_, source]| source == x) => (Opcode::Blsi, [Some(x), None]),
            _ => return None,
        })
    }

    pub(super) fn select_and(&mut self, value: Value) -> Reg {
        let (args, shape) = (&self.func[value].args, shape_of(self.func.ty(value)));
        if let Some(mask) = self.func.bits(args[1]) {
            let x = self.reg(args[0]);
            return self.logic_constant(Opcode::And, shape, x, mask as u64);
        }
        let (op, inputs) = (self.masking(args[0], args[1]).or_else(|| self.masking(args[1], args[0])))
            .unwrap_or((Opcode::And, [Some(args[0]), Some(args[1])]));
        let uses: super::Parts = inputs.into_iter().flatten().map(|input| self.reg(input)).collect();
        self.op(op, shape, &uses)
    }

    /// `or` and `xor`.
    pub(super) fn select_or(&mut self, value: Value) -> Reg {
        let (inst, shape) = (&self.func[value], shape_of(self.func.ty(value)));
        let (op, by_bit) = if inst.op == Op::Or { (Opcode::Or, Opcode::Bts) } else { (Opcode::Xor, Opcode::Btc) };
        if self.is_sum_for_lea(value) {
            return self.select_add(value);
        }
        let plain = self.without_negation(value).0;
        if inst.ty.bits() == 1 && (self.is_compared_here(plain) || self.live_condition(plain).is_some()) {
            let cond = self.condition(value);
            return self.set_if(cond);
        }
        for [x, bit] in [[0, 1], [1, 0]].map(|order| order.map(|index| inst.args[index])) {
            if let Some(count) = self.shifted_constant(bit, 1) {
                let uses = [self.reg(x), self.shift_count(count, shape)];
                return self.op(by_bit, shape, &uses);
            }
        }
        let [x, y] = self.operand_regs(value);
        match (self.func.bits(inst.args[1]), self.func.signed(inst.args[1])) {
            (_, Some(-1)) if inst.ty.bits() > 1 => self.logic_constant(op, shape, x, u64::MAX),
            (Some(constant), _) => self.logic_constant(op, shape, x, constant as u64),
            _ => self.op(op, shape, &[x, y]),
        }
    }

    /// A register whose low five or six bits are a shift's count.
    pub(super) fn shift_count(&mut self, mut count: Value, shape: Shape) -> Reg {
        let (func, needed) = (self.func, u128::from(shape.bits() - 1));
        for _ in 0..MAX_COUNT_STEPS {
            count = match (func[count].op, &func[count].args[..]) {
                (Op::Ext(_) | Op::Trunc, &[source])
                    if (COUNT_BITS..=64).contains(&func.ty(source).bits().min(func.ty(count).bits())) =>
                {
                    source
                }
                (Op::And, &[source, mask]) if func.bits(mask).is_some_and(|mask| mask & needed == needed) => source,
                _ => break,
            };
        }
        if func.ty(count).bits() < COUNT_BITS { self.zext(count, Shape::L) } else { self.reg(count) }
    }

    pub(super) fn select_shift(&mut self, value: Value) -> Reg {
        let (inst, shape) = (&self.func[value], shape_of(self.func.ty(value)));
        let (x, by_constant, by_register) = match inst.op {
            Op::Shr(sign) => (
                self.extend(inst.args[0], sign, shape),
                signed(sign, Opcode::Sar, Opcode::Shr),
                signed(sign, Opcode::Sarx, Opcode::Shrx),
            ),
            _ => (self.reg(inst.args[0]), Opcode::Shl, Opcode::Shlx),
        };
        if let Some(count) = self.func.bits(inst.args[1]) {
            return self.shift_constant(by_constant, shape, x, count as u32);
        }
        let count = self.shift_count(inst.args[1], shape);
        self.op(by_register, shape, &[x, count])
    }

    /// Of 32 or 64 bits, or a rotation of 8 or 16.
    pub(super) fn select_funnel(&mut self, value: Value) -> Reg {
        let (inst, words) = (&self.func[value], self.operand_regs(value));
        let count = match self.func.bits(inst.args[2]) {
            Some(count) => Word::Constant((count % u128::from(inst.ty.bits())) as i64),
            None => Word::Reg(self.shift_count(inst.args[2], shape_of(inst.ty))),
        };
        self.funnel(Shape::exact(inst.ty.bytes()), words, count, inst.op == Op::Fshl)
    }

    /// The high word of `[high, low] << count`, or the low word of `>> count`.
    pub(super) fn funnel(&mut self, shape: Shape, [high, low]: [Reg; 2], count: Word, is_left: bool) -> Reg {
        use Opcode::*;
        let bits = i64::from(shape.bits());
        match count {
            Word::Constant(0) => [low, high][usize::from(is_left)],
            Word::Constant(count) => match if is_left { count } else { bits - count } {
                left if high != low => self.op_imm(Shld, shape, &[high, low], left),
                left if shape < Shape::L => self.op_imm(Rol, shape, &[high], left),
                left => self.op_imm(Rorx, shape, &[high], bits - left),
            },
            Word::Reg(count) if high == low => self.op(if is_left { RolByCl } else { RorByCl }, shape, &[high, count]),
            Word::Reg(count) if is_left => self.op(ShldByCl, shape, &[high, low, count]),
            Word::Reg(count) => self.op(ShrdByCl, shape, &[low, high, count]),
        }
    }

    pub(super) fn select_bit_count(&mut self, value: Value) -> Reg {
        let (inst, shape) = (&self.func[value], shape_of(self.func.ty(value)));
        let (source, bits) = (inst.args[0], inst.ty.bits());
        let (unused, is_zeroed) = (shape.bits() - bits, matches!(inst.op, Op::Ctpop | Op::Ctlz));
        let mut x = if is_zeroed { self.zext(source, shape) } else { self.reg(source) };
        match inst.op {
            Op::Ctpop => self.op(Opcode::Popcnt, shape, &[x]),
            Op::Ctlz => {
                let count = self.op(Opcode::Lzcnt, shape, &[x]);
                self.add_constant(shape, count, -i64::from(unused))
            }
            Op::Cttz => {
                if unused > 0 && !inst.flags.contains(Flags::POISON_EDGE) {
                    x = self.logic_constant(Opcode::Or, shape, x, 1 << bits);
                }
                self.op(Opcode::Tzcnt, shape, &[x])
            }
            _ if bits == 16 => self.op_with(Opcode::Rol, Shape::W, &[x], Extra::Imm(8)),
            _ => {
                let swapped = self.op(Opcode::Bswap, shape, &[x]);
                self.shift_constant(Opcode::Shr, shape, swapped, unused)
            }
        }
    }
}
