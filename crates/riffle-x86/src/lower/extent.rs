//! What each instruction leaves in the upper bits of a general register, and the instructions that extend one.

use riffle_codegen::lower::Extent;
use riffle_codegen::lower::vector::ones;
use riffle_ir::Sign;

use super::Lower;
use crate::isa::Instruction;
use crate::mir::{Base, Extra, Inst, Opcode, Reg, RegKind, Shape};

impl Lower<'_, '_> {
    /// Records what an instruction leaves in the upper bits of its results. Writing 32 bits clears the other 32, and
    /// writing fewer keeps the rest.
    pub(super) fn note_extent(&mut self, inst: &Inst) {
        for &result in inst.defs().iter().filter(|result| result.kind() == RegKind::Int && result.is_virtual()) {
            let known = self.extent_of_result(inst);
            let is_word = inst.shape == Shape::L && (!inst.op.is_pseudo() || inst.op == Opcode::Immediate);
            self.set_extent(result, if is_word { known.both(Extent::unsigned(32)) } else { known });
        }
    }

    /// Inlined, its set-up would be done for vector instructions too.
    #[inline(never)]
    fn extent_of_result(&self, inst: &Inst) -> Extent {
        use Opcode::*;
        let (shape, inputs) = (inst.shape, inst.inputs());
        let width = |reg: Reg, sign| self.extent(reg).bits(sign, shape);
        let unsigned = |index: usize| inputs.get(index).map_or(64, |&reg| width(reg, Sign::Unsigned));
        let signed = |index: usize| inputs.get(index).map_or(64, |&reg| width(reg, Sign::Signed));
        let signed_extent = |bits| Extent::extended(bits, Sign::Signed, shape);
        let second = || if let Extra::Imm(value) = inst.extra { 64 - value.leading_zeros() } else { unsigned(1) };
        match (inst.op, inst.extra) {
            _ if shape < Shape::L => Extent::UNKNOWN,
            (Immediate, Extra::Imm(value)) => {
                Extent::constant(if shape == Shape::L { value as u32 as i64 } else { value })
            }
            (Set, _) => Extent::unsigned(1),
            (Movzb | Vpextrb, _) => Extent::unsigned(8),
            (Movzw | Vpextrw, _) => Extent::unsigned(16),
            (Vmovd | Vpextrd | Vextractps, _) => Extent::unsigned(32),
            (Vpmovmskb, _) => Extent::unsigned(shape.register_bytes()),
            (Vmovmskps, _) => Extent::unsigned(shape.register_bytes() / 4),
            (Vmovmskpd, _) => Extent::unsigned(shape.register_bytes() / 8),
            (Movsb, _) => signed_extent(8),
            (Movsw, _) => signed_extent(16),
            (Movsl, _) => signed_extent(32),
            (Popcnt | Lzcnt | Tzcnt, _) => Extent::unsigned(7),
            (Shr, Extra::Imm(count)) => Extent::unsigned(unsigned(0).saturating_sub(count as u32)),
            (Sar, Extra::Imm(count)) => signed_extent(signed(0).saturating_sub(count as u32).max(1)),
            (Shl, Extra::Imm(count)) => Extent::unsigned(unsigned(0) + count as u32),
            (Bzhi, _) => {
                Extent::unsigned(unsigned(0).min(self.constant_in(inputs[1]).map_or(64, |width| width as u8).into()))
            }
            (Shrx | Blsr | Blsi, _) => Extent::unsigned(unsigned(0)),
            (Andn, _) => Extent::unsigned(unsigned(1)),
            (And, _) => Extent::unsigned(unsigned(0).min(second())),
            (Or | Xor, _) => Extent::unsigned(unsigned(0).max(second())),
            (Add, _) => Extent::unsigned(unsigned(0).max(second()) + 1),
            (Imul | ImulImm, _) => Extent::unsigned(unsigned(0) + second()),
            (Neg, _) => signed_extent(signed(0) + 1),
            (Cmov, _) => Extent::unsigned(unsigned(0).max(unsigned(1))).both(signed_extent(signed(0).max(signed(1)))),
            (Lea, Extra::Mem(address)) if matches!(address.base, Base::Reg | Base::Absolute) && address.offset >= 0 => {
                let widest = inst.uses().iter().map(|&reg| width(reg, Sign::Unsigned)).max().unwrap_or(0);
                let greatest = u128::from(ones(widest.max(1))) * u128::from(address.scale + 1) + address.offset as u128;
                Extent::unsigned(128 - greatest.leading_zeros())
            }
            _ => Extent::UNKNOWN,
        }
    }

    /// Extends the low `bits` of a register to `shape`.
    pub(super) fn write_extension(&mut self, reg: Reg, bits: u32, sign: Sign, shape: Shape) -> Reg {
        match (sign, bits) {
            (Sign::Unsigned, 8) => self.op(Opcode::Movzb, Shape::L, &[reg]),
            (Sign::Unsigned, 16) => self.op(Opcode::Movzw, Shape::L, &[reg]),
            (Sign::Unsigned, 32) => self.op(Opcode::Mov, Shape::L, &[reg]),
            (Sign::Unsigned, ..32) => self.op_imm(Opcode::And, Shape::L, &[reg], ones(bits) as i64),
            (Sign::Unsigned, _) => {
                let width = self.int_constant(bits.into());
                self.op(Opcode::Bzhi, Shape::Q, &[reg, width])
            }
            (Sign::Signed, 8) => self.op(Opcode::Movsb, shape, &[reg]),
            (Sign::Signed, 16) => self.op(Opcode::Movsw, shape, &[reg]),
            (Sign::Signed, 32) => self.op(Opcode::Movsl, Shape::Q, &[reg]),
            (Sign::Signed, 1) => {
                let bit = self.extend_reg(reg, 1, Sign::Unsigned, Shape::Q);
                let mask = self.op(Opcode::Neg, shape, &[bit]);
                let known = self.extent(mask).both(Extent::extended(1, Sign::Signed, shape));
                self.set_extent(mask, known);
                mask
            }
            (Sign::Signed, _) => {
                let raised = self.shift_constant(Opcode::Shl, shape, reg, shape.bits() - bits);
                self.shift_constant(Opcode::Sar, shape, raised, shape.bits() - bits)
            }
        }
    }
}
