//! Scalar floats, and the rules that serve vectors of them too. Arithmetic on `half` and `bfloat` has been promoted to
//! `float` by now, and that on `fp128` goes to the runtime library.

mod convert;
mod extremum;

use riffle_codegen::floats::Format;
use riffle_codegen::lower::FusedProduct;
use riffle_ir::{FloatPredicate, MathFn, Op, Rounding, Type, Value};
use smallvec::smallvec;

use super::{Lower, Parts, is_wide, shape_of};
use crate::mir::Opcode::{self, *};
use crate::mir::{Extra, Reg, RegKind, Shape};

/// The immediate with which `vcvtps2ph` rounds as `mxcsr` says.
pub(crate) const CURRENT_MODE: u8 = 4;

/// Picks the opcode for a type of `float` or `double` lanes from those for `ss`, `sd`, `ps` and `pd`.
pub(crate) fn for_type(ty: Type, ops: [Opcode; 4]) -> Opcode {
    ops[2 * usize::from(ty.is_vector()) + usize::from(ty.lane_bits() == 64)]
}

/// The immediate of `vround`. The 8 keeps it from signalling an inexact result, and 4 is the current mode.
pub(crate) fn rounding_immediate(rounding: Rounding) -> Option<i64> {
    Some(match rounding {
        Rounding::TiesEven => 8,
        Rounding::Floor => 9,
        Rounding::Ceil => 10,
        Rounding::Trunc => 11,
        Rounding::Rint => 4,
        Rounding::NearbyInt => 12,
        Rounding::TiesAway => return None,
    })
}

/// The immediate of `vcmp`.
pub(crate) fn comparison_immediate(predicate: FloatPredicate) -> i64 {
    use FloatPredicate::*;
    let order = [Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord, Ueq, Ult, Ule, False, One, Oge, Ogt, True];
    order.iter().position(|&other| other == predicate).unwrap_or(0) as i64
}

/// The opcode for a product and an addend that are negated as `negated` says. It takes the addend first.
pub(crate) fn fused_opcode(ty: Type, negated: [bool; 2]) -> Opcode {
    let ops = match negated {
        [false, false] => [Vfmadd231ss, Vfmadd231sd, Vfmadd231ps, Vfmadd231pd],
        [false, true] => [Vfmsub231ss, Vfmsub231sd, Vfmsub231ps, Vfmsub231pd],
        [true, false] => [Vfnmadd231ss, Vfnmadd231sd, Vfnmadd231ps, Vfnmadd231pd],
        [true, true] => [Vfnmsub231ss, Vfnmsub231sd, Vfnmsub231ps, Vfnmsub231pd],
    };
    for_type(ty, ops)
}

impl Lower<'_, '_> {
    pub(super) fn select_float(&mut self, value: Value) -> Option<Reg> {
        Some(match self.func[value].op {
            Op::FNeg | Op::FAbs | Op::CopySign => self.select_sign(value),
            Op::FpExt | Op::FpTrunc => self.convert_format(value),
            Op::IntToFp(sign) => self.convert_from_int(value, sign),
            Op::FpToInt(sign) => self.convert_to_int(value, sign),
            _ => return self.select_float_arithmetic(value),
        })
    }

    pub(super) fn float_constant(&mut self, ty: Type, bits: u128) -> Reg {
        if bits == 0 {
            return self.zero_vector(shape_of(ty));
        }
        self.pool_constant(&bits.to_le_bytes()[..ty.bytes().max(4) as usize])
    }

    /// Moves a float of up to 64 bits to a general register.
    pub(crate) fn float_to_bits(&mut self, bits: u32, x: Reg) -> Reg {
        self.op_to(RegKind::Int, if bits > 32 { Vmovq } else { Vmovd }, Shape::V64, &[x], Extra::None)
    }

    pub(crate) fn float_from_bits(&mut self, bits: u32, word: Reg) -> Reg {
        self.op(if bits > 32 { Vmovq } else { Vmovd }, Shape::V64, &[word])
    }

    /// The two words of an `xmm` register, and the reverse.
    pub(crate) fn vector_to_words(&mut self, x: Reg) -> Parts {
        smallvec![self.float_to_bits(64, x), self.op_to(RegKind::Int, Vpextrq, Shape::V128, &[x], Extra::Imm(1))]
    }

    pub(crate) fn vector_from_words(&mut self, words: &[Reg]) -> Reg {
        let low = self.float_from_bits(64, words[0]);
        self.op_imm(Vpinsrq, Shape::V128, &[low, words[1]], 1)
    }

    pub(super) fn float_to_words(&mut self, ty: Type, x: Reg) -> Parts {
        if ty.bits() == 128 { self.vector_to_words(x) } else { smallvec![self.float_to_bits(ty.bits(), x)] }
    }

    pub(super) fn float_from_words(&mut self, ty: Type, source: Value) -> Reg {
        let words = self.parts(source);
        if ty.bits() == 128 { self.vector_from_words(&words) } else { self.float_from_bits(ty.bits(), words[0]) }
    }

    fn select_sign(&mut self, value: Value) -> Reg {
        let (inst, shape) = (&self.func[value], shape_of(self.func.ty(value)));
        let (x, sign) = (self.reg(inst.args[0]), Format::of(inst.ty).sign_bit());
        // The instructions read 16 bytes, so the masks have as many.
        let mut masked = |op, x: Reg, mask: u128| {
            let mask = self.pool_constant(&mask.to_le_bytes());
            self.op(op, shape, &[x, mask])
        };
        if inst.op == Op::FNeg {
            return masked(Vxorps, x, sign);
        }
        let size = masked(Vandps, x, sign - 1);
        let Some(&like) = inst.args.get(1) else { return size };
        let uses = [self.reg(like), self.pool_constant(&sign.to_le_bytes())];
        let sign = self.op(Vandps, shape, &uses);
        self.op(Vorps, shape, &[size, sign])
    }

    fn select_float_arithmetic(&mut self, value: Value) -> Option<Reg> {
        let inst = &self.func[value];
        let (ty, shape) = (self.func.ty(inst.args[0]), shape_of(self.func.ty(inst.args[0])));
        if ty != Type::F32 && ty != Type::F64 {
            return None;
        }
        if let Some(FusedProduct { operands: [a, b, addend], negated }) = self.fused_product(value) {
            let uses = [addend, a, b].map(|operand| self.reg(operand));
            return Some(self.op(fused_opcode(ty, negated), shape, &uses));
        }
        if let Some(negated) = self.negated_float(value) {
            let uses = [self.reg(negated), self.pool_constant(&Format::of(ty).sign_bit().to_le_bytes())];
            return Some(self.op(Vxorps, shape, &uses));
        }
        let pick = |single, double| if ty == Type::F32 { single } else { double };
        let is_two = |factor| self.func.bits(factor) == Some(Format::of(ty).power_of_two(1));
        // An operation on one operand takes its upper lanes from that too, and so waits for nothing else.
        let (op, second, extra) = match inst.op {
            Op::FAdd => (pick(Vaddss, Vaddsd), 1, Extra::None),
            Op::FSub => (pick(Vsubss, Vsubsd), 1, Extra::None),
            Op::FMul if is_two(inst.args[1]) => (pick(Vaddss, Vaddsd), 0, Extra::None),
            Op::FMul => (pick(Vmulss, Vmulsd), 1, Extra::None),
            Op::FDiv => (pick(Vdivss, Vdivsd), 1, Extra::None),
            Op::Sqrt => (pick(Vsqrtss, Vsqrtsd), 0, Extra::None),
            Op::Round(rounding) => (pick(Vroundss, Vroundsd), 0, Extra::Imm(rounding_immediate(rounding)?)),
            Op::FMin(_) | Op::FMax(_) => {
                let operands = self.operand_regs(value);
                return Some(self.float_extremum(value, shape, operands));
            }
            Op::Math(MathFn::Lrint) if !is_wide(inst.ty) => {
                let x = self.reg(inst.args[0]);
                return Some(self.op(pick(Vcvtss2si, Vcvtsd2si), shape_of(inst.ty), &[x]));
            }
            _ => return None,
        };
        let uses = [self.reg(inst.args[0]), self.reg(inst.args[second])];
        Some(self.op_with(op, shape, &uses, extra))
    }

    /// A select of floats by a comparison of floats as wide, which never needs the flags.
    pub(super) fn select_by_float_mask(&mut self, value: Value) -> Option<Reg> {
        let (func, inst) = (self.func, &self.func[value]);
        let (test, ty, shape) = (&func[inst.args[0]], inst.ty, shape_of(inst.ty));
        let Op::FCmp(predicate) = test.op else { return None };
        if !self.is_repeatable(inst.args[0]) || func.ty(test.args[0]) != ty || ty != Type::F32 && ty != Type::F64 {
            return None;
        }
        if let Some((op, operands)) = self.selected_extremum(value) {
            let uses = operands.map(|operand| self.reg(operand));
            return Some(self.op(op, shape, &uses));
        }
        let (compared, [_, then, otherwise]) =
            (self.operand_regs::<2>(inst.args[0]), [0, 1, 2].map(|at| inst.args[at]));
        let mask = self.op_imm(
            for_type(ty, [Vcmpss, Vcmpsd, Vcmpps, Vcmppd]),
            shape,
            &compared,
            comparison_immediate(predicate),
        );
        let arms = [self.reg(otherwise), self.reg(then), mask];
        Some(match (func.bits(then), func.bits(otherwise)) {
            (_, Some(0)) => self.op(Vandps, shape, &[mask, arms[1]]),
            (Some(0), _) => self.op(Vandnps, shape, &[mask, arms[0]]),
            _ => self.op(for_type(ty, [Vblendvps, Vblendvpd, Vblendvps, Vblendvpd]), shape, &arms),
        })
    }
}
