//! What each instruction leaves in the upper bits of a general register, and the instructions that extend one.

use riffle_codegen::lower::Extent;
use riffle_ir::Sign;

use super::Lower;
use crate::mir::{Extra, Inst, Opcode, Reg, RegKind, Shape, Shift};

impl Lower<'_, '_> {
    /// Records what an instruction leaves in the upper bits of its result.
    pub(super) fn note_extent(&mut self, inst: &Inst) {
        use Opcode::*;
        let &[result] = inst.defs() else { return };
        if result.kind() != RegKind::Int || !result.is_virtual() {
            return;
        }
        let (shape, uses) = (inst.shape, inst.uses());
        let unsigned = |index: usize| self.extent(uses[index]).bits(Sign::Unsigned, shape);
        let signed = |index: usize| self.extent(uses[index]).bits(Sign::Signed, shape);
        let signed_extent = |bits| Extent::extended(bits, Sign::Signed, shape);
        // The width of the second operand, as an unsigned number.
        let second = || match inst.extra {
            Extra::None => unsigned(1),
            Extra::Imm(value) => 64 - value.leading_zeros(),
            Extra::Shift(Shift::Lsl, count) => unsigned(1) + u32::from(count),
            Extra::Shift(Shift::Lsr, count) => unsigned(1).saturating_sub(count.into()),
            _ => 64,
        };
        let known = match (inst.op, inst.extra) {
            (MovImm, Extra::Imm(value)) => {
                Extent::constant(if shape == Shape::W { value as u32 as i64 } else { value })
            }
            (Ldrb, _) => Extent::unsigned(8),
            (Ldrh, _) => Extent::unsigned(16),
            (Ldrsb | Sxtb, _) => signed_extent(8),
            (Ldrsh | Sxth, _) => signed_extent(16),
            (Ldrsw | Sxtw, _) => return self.set_extent(result, Extent::extended(32, Sign::Signed, Shape::X)),
            (Umov | FmovToGpr, _) => Extent::unsigned(shape.lane_bits()),
            (Smov, _) => Extent::extended(shape.lane_bits(), Sign::Signed, Shape::W),
            (SmovX, _) => Extent::extended(shape.lane_bits(), Sign::Signed, Shape::X),
            (_, Extra::Gpr(Shape::W, _)) => Extent::unsigned(32),
            (Cset, _) => Extent::unsigned(1),
            (Csetm, _) => signed_extent(1),
            (Clz, _) => Extent::unsigned(7),
            (Ubfx, Extra::Field(_, width)) => Extent::unsigned(width.into()),
            (Ubfiz, Extra::Field(low, width)) => Extent::unsigned((low + width).into()),
            (Sbfx, Extra::Field(_, width)) => signed_extent(width.into()),
            (Sbfiz, Extra::Field(low, width)) => signed_extent((low + width).into()),
            (Lsr, Extra::Imm(count)) => Extent::unsigned(unsigned(0).saturating_sub(count as u32)),
            (Asr, Extra::Imm(count)) => signed_extent(signed(0).saturating_sub(count as u32).max(1)),
            (Lsl, Extra::Imm(count)) => Extent::unsigned(unsigned(0) + count as u32),
            (Lsr | Udiv | Bic, _) => Extent::unsigned(unsigned(0)),
            (And | Ands, _) => Extent::unsigned(unsigned(0).min(second())),
            (Orr | Eor, _) => Extent::unsigned(unsigned(0).max(second())),
            (Add, _) => Extent::unsigned(unsigned(0).max(second()) + 1),
            (Mul, _) => Extent::unsigned(unsigned(0) + unsigned(1)),
            (Csel, _) => Extent::unsigned(unsigned(0).max(unsigned(1))).both(signed_extent(signed(0).max(signed(1)))),
            (Csinc, _) => Extent::unsigned(unsigned(0).max(unsigned(1) + 1)),
            (
                Assembly | Copy | Undef | Opaque | Entry | Call | LandingPad | Smull | Umull | Smaddl | Umaddl | Smsubl
                | Umsubl,
                _,
            ) => return,
            _ => Extent::UNKNOWN,
        };
        self.set_extent(result, if shape == Shape::W { known.both(Extent::unsigned(32)) } else { known });
    }

    /// Extends the low `bits` of a register to `shape`.
    pub(super) fn write_extension(&mut self, reg: Reg, bits: u32, sign: Sign, shape: Shape) -> Reg {
        let reads_lane =
            |def: &&Inst| matches!(def.op, Opcode::Umov | Opcode::FmovToGpr) && def.shape.lane_bits() == bits;
        if let Some(def) = self.def(reg).filter(reads_lane)
            && sign == Sign::Signed
            && self.defined_here(reg)
        {
            let (vector, lane) = (def.uses()[0], if def.op == Opcode::Umov { def.extra } else { Extra::Lane(0) });
            let op = if shape == Shape::X { Opcode::SmovX } else { Opcode::Smov };
            return self.op_to(RegKind::Int, op, Shape::vector(bits, true), &[vector], lane);
        }
        match (sign, bits) {
            (Sign::Unsigned, 32) => self.op(Opcode::Mov, Shape::W, &[reg]),
            (Sign::Unsigned, _) => self.op_imm(Opcode::And, Shape::int(bits), reg, (u64::MAX >> (64 - bits)) as i64),
            (Sign::Signed, 8) => self.op(Opcode::Sxtb, shape, &[reg]),
            (Sign::Signed, 16) => self.op(Opcode::Sxth, shape, &[reg]),
            (Sign::Signed, 32) => self.op(Opcode::Sxtw, shape, &[reg]),
            (Sign::Signed, _) => self.op_with(Opcode::Sbfx, shape, &[reg], Extra::Field(0, bits as u8)),
        }
    }
}
