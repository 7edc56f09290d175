//! Conversions of scalars between float formats, and between floats and integers. Those without an instruction have been
//! expanded by now, but for the runtime's.

use riffle_ir::{Flags, Kind, Sign, Type, Value};

use super::CURRENT_MODE;
use crate::lower::{Lower, shape_of};
use crate::mir::Opcode::*;
use crate::mir::{Extra, Reg, RegKind, Shape};

/// The narrowest signed conversion that covers an integer.
fn covering(int: Type, sign: Sign) -> Shape {
    Shape::int(int.bits() + u32::from(sign == Sign::Unsigned))
}

impl Lower<'_, '_> {
    pub(super) fn convert_format(&mut self, value: Value) -> Reg {
        let (inst, mut x) = (&self.func[value], self.operand_reg(value, 0));
        let (from, to) = (self.func.ty(inst.args[0]), inst.ty);
        if inst.flags.contains(Flags::STRICT) && from.bits() < 64 {
            // The conversions of `half` work on four lanes, and the others must raise no exception.
            let mask = self.pool_constant(&from.lane_mask().to_le_bytes());
            x = self.op(Vandps, Shape::V128, &[x, mask]);
        }
        match (from.kind(), to.kind()) {
            (Kind::Fp128, _) | (_, Kind::Fp128) => self.call_reformat(x, from, to),
            (Kind::Half, _) => self.op(Vcvtph2ps, Shape::V32, &[x]),
            (Kind::BFloat, _) => self.op_imm(Vpslld, Shape::V32, &[x], 16),
            (_, Kind::Half) => self.op_imm(Vcvtps2ph, Shape::V16, &[x], CURRENT_MODE.into()),
            (Kind::Float, _) => self.op(Vcvtss2sd, Shape::V64, &[x, x]),
            _ => self.op(Vcvtsd2ss, Shape::V32, &[x, x]),
        }
    }

    pub(super) fn convert_from_int(&mut self, value: Value, sign: Sign) -> Reg {
        let source = self.func[value].args[0];
        let (from, to) = (self.func.ty(source), self.func.ty(value));
        // The other lanes are converted too, which may only raise flags.
        if (from, sign) == (Type::I32, Sign::Signed)
            && !self.func[value].flags.contains(Flags::STRICT)
            && let Some(converted) = self.convert_in_lane(source, to)
        {
            return converted;
        }
        // The instruction keeps the upper lanes of a register, and would wait for whatever wrote those.
        let shape = covering(from, sign);
        let uses = [self.zero_vector(shape_of(to)), self.extend(source, sign, shape)];
        let op = if to == Type::F32 { Vcvtsi2ss } else { Vcvtsi2sd };
        self.op_to(RegKind::Vector64, op, shape, &uses, Extra::None)
    }

    pub(super) fn convert_to_int(&mut self, value: Value, sign: Sign) -> Reg {
        let source = self.func[value].args[0];
        let (from, to) = (self.func.ty(source), self.func.ty(value));
        let x = self.reg(source);
        self.op(if from == Type::F32 { Vcvttss2si } else { Vcvttsd2si }, covering(to, sign), &[x])
    }
}
