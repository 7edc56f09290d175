//! What is known of the upper bits of each general register, so that nothing is extended twice.
//!
//! An integer narrower than its register has garbage above it. The facts here come from the machine instruction that
//! wrote the register, never from the IR's flags, so they hold for poison too.

use riffle_ir::{Op, Sign, Value};

use super::Lower;
use crate::mir::{Extra, Inst, Opcode, Reg, RegKind, Shape, Shift};

/// The fewest low bits of which a register is the zero extension and the sign extension: of its low half, then of all.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Extent {
    zero: [u8; 2],
    sign: [u8; 2],
}

impl Extent {
    pub const UNKNOWN: Extent = Extent { zero: [32, 64], sign: [32, 64] };

    /// Of a whole register that is below `2^bits`.
    pub fn unsigned(bits: u32) -> Extent {
        let limited = |bits: u32| [bits.min(32) as u8, bits.min(64) as u8];
        Extent { zero: limited(bits), sign: limited(bits + 1) }
    }

    /// Of a register whose low `shape` bits extend its low `bits`.
    pub fn extended(bits: u32, sign: Sign, shape: Shape) -> Extent {
        let known = match sign {
            Sign::Unsigned => Extent::unsigned(bits),
            Sign::Signed => Extent { sign: [bits.min(32) as u8, bits.min(64) as u8], ..Extent::UNKNOWN },
        };
        if shape == Shape::X { known } else { Extent { zero: [known.zero[0], 64], sign: [known.sign[0], 64] } }
    }

    fn constant(value: i64) -> Extent {
        let zero = |value: u64| 64 - value.leading_zeros() as u8;
        let sign = |value: i64| zero((value ^ value >> 63) as u64) + 1;
        Extent { zero: [zero(value as u32 as u64), zero(value as u64)], sign: [sign(value as i32 as i64), sign(value)] }
    }

    pub fn bits(self, sign: Sign, shape: Shape) -> u32 {
        (if sign == Sign::Signed { self.sign } else { self.zero })[usize::from(shape == Shape::X)].into()
    }

    fn combine(self, other: Extent, pick: fn(u8, u8) -> u8) -> Extent {
        let pick = |a: [u8; 2], b: [u8; 2]| [pick(a[0], b[0]), pick(a[1], b[1])];
        Extent { zero: pick(self.zero, other.zero), sign: pick(self.sign, other.sign) }
    }

    /// What holds of a register that has one of two values.
    pub fn either(self, other: Extent) -> Extent {
        self.combine(other, u8::max)
    }

    /// What holds of a register of which both are true.
    pub fn both(self, other: Extent) -> Extent {
        self.combine(other, u8::min)
    }
}

impl Lower<'_> {
    pub(super) fn extent(&self, reg: Reg) -> Extent {
        if !reg.is_virtual() {
            return if reg == Reg::ZR { Extent::unsigned(0) } else { Extent::UNKNOWN };
        }
        self.sink.extents.get(reg.index()).copied().unwrap_or(Extent::UNKNOWN)
    }

    pub(super) fn set_extent(&mut self, reg: Reg, extent: Extent) {
        if self.sink.extents.len() <= reg.index() {
            self.sink.extents.resize(reg.index() + 64, Extent::UNKNOWN);
        }
        self.sink.extents[reg.index()] = extent;
    }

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
            (Umov | Ldar | Ldapr | AtomicRmw, _) => Extent::unsigned(shape.lane_bits()),
            (FmovToGpr, _) => Extent::unsigned(shape.lane_bits()),
            (Smov, _) => Extent::extended(shape.lane_bits(), Sign::Signed, Shape::W),
            (SmovX, _) => Extent::extended(shape.lane_bits(), Sign::Signed, Shape::X),
            (_, Extra::Gpr(Shape::W, _)) => Extent::unsigned(32),
            (Cset, _) => Extent::unsigned(1),
            (Csetm, _) => signed_extent(1),
            (Clz | Cls, _) => Extent::unsigned(7),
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

    /// Whether the low `shape` bits of `reg` already extend its low `bits`.
    pub(super) fn is_extended(&self, reg: Reg, bits: u32, sign: Sign, shape: Shape) -> bool {
        self.extent(reg).bits(sign, shape) <= bits
    }

    /// Extends the low `bits` of a register to `shape`.
    pub(super) fn extend_reg(&mut self, reg: Reg, bits: u32, sign: Sign, shape: Shape) -> Reg {
        if self.is_extended(reg, bits, sign, shape) {
            return reg;
        }
        let reads_lane =
            |def: &&Inst| matches!(def.op, Opcode::Umov | Opcode::FmovToGpr) && def.shape.lane_bits() == bits;
        if let Some(def) = self.def(reg).filter(reads_lane).filter(|_| sign == Sign::Signed && self.defined_here(reg)) {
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

    /// An integer of up to 64 bits, extended to `W` or `X`.
    pub(super) fn extend(&mut self, mut value: Value, sign: Sign, shape: Shape) -> Reg {
        if self.func.ty(value).lane_bits() >= shape.bits() {
            return self.reg(value);
        }
        if let Some([narrower]) = self.func.matches(value, Op::Ext(sign))
            && self.is_foldable(value)
        {
            value = narrower;
        }
        let ty = self.func.ty(value);
        if let Some(bits) = self.func.bits(value) {
            let extended = if sign == Sign::Signed { ty.signed(bits) as i64 } else { bits as i64 };
            return self.operand_constant(shape, extended);
        }
        let reg = self.reg(value);
        self.extend_reg(reg, ty.lane_bits(), sign, shape)
    }

    pub(super) fn zext(&mut self, value: Value, shape: Shape) -> Reg {
        self.extend(value, Sign::Unsigned, shape)
    }

    pub(super) fn sext(&mut self, value: Value, shape: Shape) -> Reg {
        self.extend(value, Sign::Signed, shape)
    }
}
