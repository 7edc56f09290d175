//! Scalar floats: constants, signs and arithmetic. That on formats without instructions has been promoted to `float` by
//! now, but for `fp128`, which goes to the runtime library.

mod convert;

use riffle_codegen::floats::Format;
use riffle_codegen::lower::FusedProduct;
use riffle_codegen::prepare::Legalize;
use riffle_ir::{Flags, MathFn, NanRule, Op, Type, Value};
use smallvec::smallvec;

pub(super) use self::convert::{rounding_conversion, rounding_instruction};
use super::{Lower, Parts, is_wide, shape_of};
use crate::cpu::Features;
use crate::isa::imm;
use crate::mir::{Extra, Opcode, Reg, RegKind, Shape};

impl Lower<'_, '_> {
    pub(super) fn select_float(&mut self, value: Value) -> Option<Reg> {
        Some(match self.func[value].op {
            Op::FNeg | Op::FAbs | Op::CopySign => self.select_sign(value),
            Op::FpExt | Op::FpTrunc => self.convert_format(value),
            Op::IntToFp(sign) => self.convert_from_int(value, sign),
            Op::FpToInt(sign) | Op::FpToIntSat(sign) => self.convert_to_int(value, sign),
            _ => return self.select_float_arithmetic(value),
        })
    }

    pub(super) fn float_constant(&mut self, ty: Type, bits: u128) -> Reg {
        let shape = shape_of(ty);
        if bits == 0 {
            return self.op_to(shape.kind(), Opcode::Movi, Shape::V2D, &[], Extra::Imm(0));
        }
        if shape == Shape::Q {
            return self.pool_constant(bits, 16);
        }
        let (bits, has_moves) = (bits as u64, shape != Shape::H || self.target.features.contains(Features::FP16));
        if has_moves && let Some(byte) = imm::float(bits, shape.bits()) {
            return self.op_with(Opcode::Fmov, shape, &[], Extra::Imm(byte.into()));
        }
        if let Some((op, lanes, extra)) = imm::vector(imm::replicate(bits, shape.bits()), false) {
            return self.op_to(RegKind::Vector64, op, lanes, &[], extra);
        }
        if imm::move_sequence(bits, Shape::X).len() > 2 {
            return self.pool_constant(bits.into(), 8);
        }
        self.op_with(Opcode::MovImm, Shape::scalar(shape.bits().max(32)), &[], Extra::Imm(bits as i64))
    }

    /// Moves a float of up to 64 bits to a general register.
    pub(super) fn float_to_bits(&mut self, ty: Type, x: Reg) -> Reg {
        self.op_to(RegKind::Int, Opcode::FmovToGpr, Shape::scalar(ty.bits().max(32)), &[x], Extra::None)
    }

    pub(super) fn float_from_bits(&mut self, ty: Type, bits: Reg) -> Reg {
        self.op(Opcode::FmovFromGpr, Shape::scalar(ty.bits().max(32)), &[bits])
    }

    pub(super) fn float_to_words(&mut self, ty: Type, x: Reg) -> Parts {
        if ty.bits() < 128 {
            return smallvec![self.float_to_bits(ty, x)];
        }
        let low = self.float_to_bits(Type::F64, x);
        smallvec![low, self.op_to(RegKind::Int, Opcode::Umov, Shape::V2D, &[x], Extra::Lane(1))]
    }

    pub(super) fn float_from_words(&mut self, ty: Type, source: Value) -> Reg {
        let words = self.parts(source);
        if ty.bits() < 128 {
            return self.scalar_in_lane(source).unwrap_or_else(|| self.float_from_bits(ty, words[0]));
        }
        let low = self.op_to(RegKind::Vector128, Opcode::FmovFromGpr, Shape::D, &words[..1], Extra::None);
        self.op_with(Opcode::Ins, Shape::V2D, &[low, words[1]], Extra::Lane(1))
    }

    /// An integer that came from a lane, at the bottom of a vector register.
    fn scalar_in_lane(&mut self, value: Value) -> Option<Reg> {
        let ((vector, lane), shape) = (self.lane_of(value)?, Shape::scalar(self.func.ty(value).bits()));
        Some(if lane == 0 { vector } else { self.op_with(Opcode::Dup, shape, &[vector], Extra::Lane(lane)) })
    }

    pub(super) fn has_instructions(&self, ty: Type) -> bool {
        ty != Type::F128 && self.target.has_arithmetic(ty)
    }

    fn select_sign(&mut self, value: Value) -> Reg {
        let inst = &self.func[value];
        let (source, shape) = (inst.args[0], shape_of(inst.ty));
        if inst.op != Op::CopySign && self.has_instructions(inst.ty) {
            let (inner, fused) = if inst.op == Op::FNeg { (Op::FMul, Opcode::Fnmul) } else { (Op::FSub, Opcode::Fabd) };
            if let Some(operands) = self.folded_float::<2>(source, inner) {
                let uses = operands.map(|operand| self.reg(operand));
                return self.op(fused, shape, &uses);
            }
            let x = self.reg(source);
            return self.op(if inst.op == Op::FNeg { Opcode::Fneg } else { Opcode::Fabs }, shape, &[x]);
        }
        let (x, sign) = (self.reg(source), self.float_constant(inst.ty, 1 << (inst.ty.bits() - 1)));
        let bytes = Shape::vector(8, shape == Shape::Q);
        match inst.op {
            Op::FNeg => self.op(Opcode::Eor, bytes, &[x, sign]),
            Op::FAbs => self.op(Opcode::Bic, bytes, &[x, sign]),
            _ => {
                let signed = self.reg(inst.args[1]);
                self.op(Opcode::Bit, bytes, &[x, signed, sign])
            }
        }
    }

    fn select_float_arithmetic(&mut self, value: Value) -> Option<Reg> {
        let inst = &self.func[value];
        let ty = self.func.ty(inst.args[0]);
        if !self.has_instructions(ty) {
            return None;
        }
        let shape = shape_of(ty);
        if let Some(fused) = self.fused_product(value) {
            return Some(self.fuse(fused));
        }
        if let Some(x) = self.negated_float(value) {
            let x = self.reg(x);
            return Some(self.op(Opcode::Fneg, shape, &[x]));
        }
        let op = match inst.op {
            Op::FAdd => match [0, 1].map(|index| self.lane_of(inst.args[index])) {
                [Some((pair, a @ ..2)), Some((same, b @ ..2))] if pair == same && a != b => {
                    return Some(self.op(Opcode::Faddp, shape, &[pair]));
                }
                _ => Opcode::Fadd,
            },
            Op::FSub => Opcode::Fsub,
            Op::FMul => return Some(self.select_float_product(value)),
            Op::FDiv => Opcode::Fdiv,
            Op::Sqrt => Opcode::Fsqrt,
            Op::Round(rounding) => rounding_instruction(rounding),
            Op::FMin(NanRule::Propagate) => Opcode::Fmin,
            Op::FMax(NanRule::Propagate) => Opcode::Fmax,
            Op::FMin(_) | Op::Canonicalize => Opcode::Fminnm,
            Op::FMax(_) => Opcode::Fmaxnm,
            Op::Math(function @ (MathFn::Lrint | MathFn::Lround)) if !is_wide(inst.ty) => {
                let mut x = self.reg(inst.args[0]);
                if function == MathFn::Lrint {
                    x = self.op(Opcode::Frintx, shape, &[x]);
                }
                return Some(self.op_to(RegKind::Int, Opcode::Fcvtas, shape, &[x], Extra::Gpr(shape_of(inst.ty), 0)));
            }
            _ => return None,
        };
        let mut uses: Parts = inst.args.iter().map(|&arg| self.reg(arg)).collect();
        match inst.op {
            Op::Canonicalize => uses.push(uses[0]),
            // A signalling NaN would win, so it is made quiet first.
            Op::FMin(NanRule::Ignore) | Op::FMax(NanRule::Ignore) if !inst.flags.contains(Flags::NNAN) => {
                uses = uses.iter().map(|&x| self.op(Opcode::Fminnm, shape, &[x, x])).collect();
            }
            _ => {}
        }
        Some(self.op(op, shape, &uses))
    }

    fn select_float_product(&mut self, value: Value) -> Reg {
        let inst = &self.func[value];
        let (a, b, shape) = (inst.args[0], inst.args[1], shape_of(inst.ty));
        for (a, b) in [(a, b), (b, a)] {
            if !inst.flags.contains(Flags::STRICT)
                && let Some(negated) = self.negated_float(b)
            {
                let uses = [self.reg(a), self.reg(negated)];
                return self.op(Opcode::Fnmul, shape, &uses);
            }
            if let Some((vector, lane @ 1..)) = self.lane_of(b) {
                let x = self.reg(a);
                return self.op_with(Opcode::Fmul, shape, &[x, vector], Extra::Lane(lane));
            }
        }
        let x = self.reg(a);
        if self.func.bits(b).and_then(|bits| Format::of(inst.ty).exponent_of(bits)) == Some(1) {
            return self.op(Opcode::Fadd, shape, &[x, x]);
        }
        let y = self.reg(b);
        self.op(Opcode::Fmul, shape, &[x, y])
    }

    fn fuse(&mut self, FusedProduct { operands, negated }: FusedProduct) -> Reg {
        let (uses, shape) = (operands.map(|operand| self.reg(operand)), shape_of(self.func.ty(operands[0])));
        match negated {
            [subtracts, false] => self.multiply_add_by_lane(shape, uses, subtracts),
            [subtracts, true] => self.op(if subtracts { Opcode::Fnmadd } else { Opcode::Fnmsub }, shape, &uses),
        }
    }
}
