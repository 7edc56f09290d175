//! Conditions in the flags.
//!
//! A comparison that only feeds branches and selects is made at each of them, and never reaches a register. One with zero
//! is left out if the instruction that made the value has set the flags already.

use riffle_ir::{Attr, Flags, FloatPredicate, IntPredicate, Kind, Op, Sign, Type, Value};

use super::arithmetic::immediate;
use super::{Lower, is_wide, shape_of, signed};
use crate::mir::{Address, Base, Cond, Extra, Inst, InstFlags, Opcode, Reg, Shape};

pub(super) fn int_cond(predicate: IntPredicate) -> Cond {
    match predicate {
        IntPredicate::Eq => Cond::E,
        IntPredicate::Ne => Cond::Ne,
        IntPredicate::Lt(sign) => signed(sign, Cond::L, Cond::B),
        IntPredicate::Le(sign) => signed(sign, Cond::Le, Cond::Be),
        IntPredicate::Gt(sign) => signed(sign, Cond::G, Cond::A),
        IntPredicate::Ge(sign) => signed(sign, Cond::Ge, Cond::Ae),
    }
}

/// The test of a predicate after `ucomis`, which makes unordered operands look equal, below and of even parity.
fn float_cond(predicate: FloatPredicate, flags: Flags) -> Option<Cond> {
    use FloatPredicate::*;
    Some(match predicate {
        Oeq if !flags.contains(Flags::NNAN) => Cond::EAndNp,
        Une if !flags.contains(Flags::NNAN) => Cond::NeOrP,
        Oeq | Ueq => Cond::E,
        One | Une => Cond::Ne,
        Ogt => Cond::A,
        Oge => Cond::Ae,
        Ult => Cond::B,
        Ule => Cond::Be,
        Ord => Cond::Np,
        Uno => Cond::P,
        Olt | Ole | Ugt | Uge | False | True => return None,
    })
}

/// The form of a sum or of a logical operation that leaves the flags of its result.
fn with_flags(def: &Inst) -> Option<Inst> {
    use Opcode::*;
    let (op, extra) = match (def.op, def.extra) {
        (Lea, Extra::Mem(Address { base: Base::Reg, scale: 0, offset })) if def.regs[1].is_virtual() => {
            (Add, Extra::Imm(offset.into()))
        }
        (Add | Sub | And | Or | Xor | Neg | Andn | Blsr | Blsi | Shl | Shr | Sar, _) => (def.op, def.extra),
        _ => return None,
    };
    Some(Inst { op, extra, flags: def.flags | InstFlags::FLAGS_READ, ..def.clone() })
}

impl Lower<'_, '_> {
    /// Makes a comparison, and gives its result as 0 or 1.
    pub(super) fn boolean(&mut self, comparison: Value) -> Reg {
        if let Some((tested, bit, true)) = self.bit_test(comparison) {
            let (reg, shape) = (self.reg(tested), Shape::int(bit + 1));
            let shifted = self.shift_constant(Opcode::Shr, shape, reg, bit);
            return self.extend_reg(shifted, 1, Sign::Unsigned, Shape::Q);
        }
        let cond = self.compare(comparison);
        self.set_if(cond)
    }

    pub(crate) fn set_if(&mut self, cond: Cond) -> Reg {
        let (op, conds) = match cond {
            Cond::EAndNp => (Opcode::And, [Cond::E, Cond::Np]),
            Cond::NeOrP => (Opcode::Or, [Cond::Ne, Cond::P]),
            _ if self.is_returned_as_byte() => return self.op_with(Opcode::Setcc, Shape::B, &[], Extra::cond(cond)),
            _ => return self.op_with(Opcode::Set, Shape::L, &[], Extra::cond(cond)),
        };
        let both = conds.map(|cond| self.set_if(cond));
        self.op(op, Shape::L, &both)
    }

    /// Whether the current value is a truth value that is only returned, with nothing promised above its byte.
    fn is_returned_as_byte(&self) -> bool {
        let (func, Some(value)) = (self.func, self.current) else { return false };
        func.ty(value) == Type::I1
            && matches!(func[value].op, Op::ICmp(_) | Op::FCmp(_) | Op::Reduce(_) | Op::Xor)
            && !func.signature.result.attrs.has(Attr::ZEROEXT)
            && self.is_only_returned(value)
    }

    pub(super) fn read_flags(&mut self, condition: u8) -> Reg {
        self.set_if(Cond::ALL[usize::from(condition)])
    }

    /// Sets the flags from an `i1`, and says how to read them. The condition may be one that only a branch takes.
    pub(super) fn condition(&mut self, value: Value) -> Cond {
        let (value, negated) = self.without_negation(value);
        let cond = match self.live_condition(value) {
            Some(cond) => cond,
            None if self.is_compared_here(value) => self.compare(value),
            None => self.test_register(value),
        };
        if negated { cond.inverse() } else { cond }
    }

    /// As [`Lower::condition`], for `cmov`.
    pub(super) fn single_condition(&mut self, value: Value) -> Cond {
        match self.condition(value) {
            cond @ (Cond::EAndNp | Cond::NeOrP) => {
                let holds = self.set_if(cond);
                self.compare_constant(IntPredicate::Ne, Shape::L, holds, 0)
            }
            cond => cond,
        }
    }

    /// The condition that was copied into `value`'s register, if the flags have not changed since.
    pub(super) fn live_condition(&self, value: Value) -> Option<Cond> {
        let &reg = self.defined_parts(value).first()?;
        self.def(reg).filter(|inst| inst.op == Opcode::Set && self.flags_unchanged_since(reg))?.extra.as_cond()
    }

    fn test_register(&mut self, value: Value) -> Cond {
        let reg = self.reg(value);
        if !(self.is_extended(reg, 1, Sign::Unsigned, Shape::L) && self.set_flags_at_def(reg, Shape::L)) {
            self.effect(Opcode::Test, Shape::B, &[reg], Extra::Imm(1));
        }
        Cond::Ne
    }

    /// Sets the flags by a comparison, unless the same one has just set them.
    pub(super) fn set_flags(&mut self, op: Opcode, shape: Shape, uses: &[Reg], extra: Extra) {
        if !self.flags_hold(op, shape, uses, extra) {
            self.effect(op, shape, uses, extra);
        }
    }

    /// Lets the instruction that made `reg` set the zero and sign flags, if they would last until now.
    fn set_flags_at_def(&mut self, reg: Reg, shape: Shape) -> bool {
        let Some(flagged) = self.def(reg).filter(|def| def.shape == shape).and_then(with_flags) else { return false };
        self.take_flags_from(reg, |def| *def = flagged)
    }

    fn compare(&mut self, comparison: Value) -> Cond {
        let inst = &self.func[comparison];
        let (a, b) = (inst.args[0], inst.args[1]);
        match inst.op {
            Op::ICmp(predicate) if is_wide(self.func.ty(a)) => self.compare_wide(predicate, a, b),
            Op::ICmp(predicate) => self.compare_ints(predicate, a, b),
            Op::FCmp(predicate) if self.func.ty(a).kind() == Kind::Fp128 => {
                let (answer, test) = self.call_comparison(predicate, a, b);
                self.compare_constant(test, Shape::L, answer, 0)
            }
            Op::FCmp(predicate) => self.compare_floats(predicate, a, b, inst.flags),
            _ => self.test_register(comparison),
        }
    }

    /// Compares two integers of up to 64 bits.
    pub(super) fn compare_ints(&mut self, mut predicate: IntPredicate, mut a: Value, mut b: Value) -> Cond {
        let (func, ty) = (self.func, self.func.ty(a));
        if func.bits(a).is_some() {
            (a, b, predicate) = (b, a, predicate.swapped());
        }
        let constant = func.signed(b);
        if let (Some(cond), Some(0), None) = (self.live_condition(a), constant, predicate.sign()) {
            return if predicate == IntPredicate::Ne { cond } else { cond.inverse() };
        }
        // An immediate of 16 bits stalls the decoder.
        let is_exact =
            matches!(ty.bits(), 8 | 32 | 64) || ty.bits() == 16 && constant.is_none_or(|c| i8::try_from(c).is_ok());
        let shape = if is_exact { Shape::exact(ty.bytes()) } else { shape_of(ty) };
        let shortcut = match constant {
            _ if !is_exact => None,
            Some(0) if predicate.sign().is_none() => self.test_bits(a, shape).map(|any| match predicate {
                IntPredicate::Ne => any,
                _ => any.inverse(),
            }),
            _ => self.carry(predicate, a, b).or_else(|| self.carry(predicate.swapped(), b, a)),
        };
        shortcut.unwrap_or_else(|| {
            let sign = predicate.sign().unwrap_or(Sign::Unsigned);
            let [x, y] = [a, b].map(|side| if is_exact { self.reg(side) } else { self.extend(side, sign, shape) });
            self.compare_regs(predicate, shape, x, y)
        })
    }

    pub(super) fn compare_regs(&mut self, predicate: IntPredicate, shape: Shape, x: Reg, y: Reg) -> Cond {
        if let Some(constant) = self.constant_in(y) {
            return self.compare_constant(predicate, shape, x, constant);
        }
        // A subtraction sets the flags as the comparison would.
        let difference = self.numbered(x.kind(), Opcode::Sub, shape, &[x, y], Extra::None);
        if !difference.is_some_and(|difference| self.set_flags_at_def(difference, shape)) {
            self.set_flags(Opcode::Cmp, shape, &[x, y], Extra::None);
        }
        int_cond(predicate)
    }

    /// Compares a register with a constant, which is read as `shape` bits.
    pub(super) fn compare_constant(&mut self, predicate: IntPredicate, shape: Shape, x: Reg, constant: i64) -> Cond {
        let of_result = match (predicate, immediate(constant, shape)) {
            (IntPredicate::Eq | IntPredicate::Ne, Some(0)) => Some(int_cond(predicate)),
            (IntPredicate::Lt(Sign::Signed), Some(0)) => Some(Cond::S),
            (IntPredicate::Gt(Sign::Signed), Some(-1)) => Some(Cond::Ns),
            _ => None,
        };
        match (of_result, immediate(constant, shape)) {
            (Some(cond), _) => {
                if !self.set_flags_at_def(x, shape) {
                    self.set_flags(Opcode::Cmp, shape, &[x], Extra::Imm(0));
                }
                return cond;
            }
            (_, Some(value)) => self.set_flags(Opcode::Cmp, shape, &[x], Extra::Imm(value)),
            _ => {
                let y = self.int_constant(constant as u64);
                self.set_flags(Opcode::Cmp, shape, &[x, y], Extra::None);
            }
        }
        int_cond(predicate)
    }

    /// If `masked` is an `and` that nothing else needs: tests it, and gives the condition that some bit is set.
    fn test_bits(&mut self, masked: Value, shape: Shape) -> Option<Cond> {
        let (func, [a, b]) = (self.func, self.folded(masked, Op::And)?);
        let by_index = |(x, mask): (Value, Value)| match self.folded(x, Op::Shr(Sign::Unsigned)) {
            Some([x, index]) if func.bits(mask) == Some(1) && func.constant(index).is_none() => Some((x, index)),
            _ => Some((x, self.shifted_constant(mask, 1)?)),
        };
        if let Some((x, index)) = [(a, b), (b, a)].into_iter().find_map(by_index) {
            let shape = shape.max(Shape::L);
            let uses = [self.reg(x), self.shift_count(index, shape)];
            self.set_flags(Opcode::Bt, shape, &uses, Extra::None);
            return Some(Cond::B);
        }
        let x = self.reg(a);
        match func.bits(b).map(|mask| mask as u64) {
            Some(mask @ ..0x100) => self.set_flags(Opcode::Test, Shape::B, &[x], Extra::Imm(mask as i64)),
            Some(mask) if mask >> 32 == 0 => {
                self.set_flags(Opcode::Test, Shape::L, &[x], Extra::Imm(mask as i32 as i64))
            }
            Some(mask) if mask.is_power_of_two() => {
                self.set_flags(Opcode::Bt, shape, &[x], Extra::Imm(mask.ilog2().into()));
                return Some(Cond::B);
            }
            _ => {
                // `blsr` and its kin set the flags themselves.
                let result = self.reg(masked);
                if self.def(result).is_none_or(|def| def.op != Opcode::And) {
                    return None;
                }
                let y = self.reg(b);
                let (op, uses, extra) = self.binary(Opcode::Test, shape, x, y);
                self.set_flags(op, shape, &uses, extra);
            }
        }
        Some(Cond::Ne)
    }

    /// Reads whether a sum is below one of its terms from the carry of the addition.
    fn carry(&mut self, predicate: IntPredicate, sum: Value, term: Value) -> Option<Cond> {
        let (IntPredicate::Lt(Sign::Unsigned) | IntPredicate::Ge(Sign::Unsigned)) = predicate else { return None };
        if !self.func.matches::<2>(sum, Op::Add)?.contains(&term) {
            return None;
        }
        let (ty, &[sum], &[term]) = (self.func.ty(sum), self.defined_parts(sum), self.defined_parts(term)) else {
            return None;
        };
        let adds_term = self.def(sum).is_some_and(|def| def.op == Opcode::Add && def.uses().contains(&term));
        (adds_term && ty.bits() >= 32 && self.set_flags_at_def(sum, shape_of(ty))).then(|| int_cond(predicate))
    }

    fn compare_floats(&mut self, predicate: FloatPredicate, a: Value, b: Value, flags: Flags) -> Cond {
        let (cond, a, b) = match (float_cond(predicate, flags), float_cond(predicate.swapped(), flags)) {
            // Whether `a` is a NaN does not depend on a constant that is none.
            (Some(cond @ (Cond::P | Cond::Np)), _) if self.func.float(b).is_some_and(|b| !b.is_nan()) => (cond, a, a),
            (Some(cond), _) => (cond, a, b),
            (_, Some(cond)) => (cond, b, a),
            _ => {
                let zero = self.int_constant(0);
                self.set_flags(Opcode::Cmp, Shape::L, &[zero], Extra::Imm(0));
                return if predicate == FloatPredicate::True { Cond::E } else { Cond::Ne };
            }
        };
        let ops = if flags.contains(Flags::SIGNALING) {
            [Opcode::Vcomiss, Opcode::Vcomisd]
        } else {
            [Opcode::Vucomiss, Opcode::Vucomisd]
        };
        let (ty, uses) = (self.func.ty(a), [self.reg(a), self.reg(b)]);
        self.set_flags(ops[usize::from(ty == Type::F64)], shape_of(ty), &uses, Extra::None);
        cond
    }
}
