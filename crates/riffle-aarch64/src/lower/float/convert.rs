//! Conversions of scalars between float formats, and between floats and integers.

use riffle_codegen::floats::Format;
use riffle_ir::{Flags, Kind, Op, Rounding, Sign, Type, Value};

use crate::cpu::Features;
use crate::lower::{Lower, shape_of, signed};
use crate::mir::Opcode::{self, *};
use crate::mir::{Cond, Extra, Reg, RegKind, Shape};

/// The instruction that rounds a float to a whole number in this way.
pub(in crate::lower) fn rounding_instruction(rounding: Rounding) -> Opcode {
    match rounding {
        Rounding::Floor => Frintm,
        Rounding::Ceil => Frintp,
        Rounding::Trunc => Frintz,
        Rounding::TiesAway => Frinta,
        Rounding::TiesEven => Frintn,
        Rounding::Rint => Frintx,
        Rounding::NearbyInt => Frinti,
    }
}

/// The conversion to an integer that rounds as the instruction `rounding` does, if there is one.
pub(in crate::lower) fn rounding_conversion(rounding: Opcode, sign: Sign) -> Option<Opcode> {
    Some(match rounding {
        Frintm => signed(sign, Fcvtms, Fcvtmu),
        Frintp => signed(sign, Fcvtps, Fcvtpu),
        Frintz => signed(sign, Fcvtzs, Fcvtzu),
        Frinta => signed(sign, Fcvtas, Fcvtau),
        Frintn => signed(sign, Fcvtns, Fcvtnu),
        _ => return None,
    })
}

impl Lower<'_, '_> {
    pub(super) fn convert_format(&mut self, value: Value) -> Reg {
        let source = self.func[value].args[0];
        let (from, to, mut x) = (self.func.ty(source), self.func.ty(value), self.reg(source));
        match (from.kind(), to.kind()) {
            (Kind::Fp128, _) | (_, Kind::Fp128) => self.call_reformat(x, from, to),
            (Kind::BFloat, _) => self.op_imm(Shl, Shape::V2S, x, 16),
            (_, Kind::BFloat) => {
                if from == Type::F64 {
                    // Rounding to odd first makes the second rounding the only one that counts.
                    x = self.op(Fcvtxn, Shape::S, &[x]);
                }
                self.round_to_bfloat(x)
            }
            _ => self.op_with(Fcvt, shape_of(to), &[x], Extra::From(shape_of(from))),
        }
    }

    fn round_to_bfloat(&mut self, x: Reg) -> Reg {
        if self.target.features.contains(Features::BF16) {
            return self.op(Bfcvt, Shape::H, &[x]);
        }
        let bits = self.float_to_bits(Type::F32, x);
        let odd = self.extract_field(Sign::Unsigned, Shape::W, bits, 16, 1);
        let biased = self.add_constant(Shape::W, bits, 0x7fff);
        let rounded = self.op(Add, Shape::W, &[biased, odd]);
        let quiet = self.logic_constant(Orr, Shape::W, bits, 1 << 22);
        self.set_flags(Fcmp, Shape::S, &[x, x], Extra::None);
        let chosen = self.choose(Cond::Vs, quiet, rounded);
        let upper = self.shift_constant(Lsr, Shape::W, chosen, 16);
        self.float_from_bits(Type::BF16, upper)
    }

    pub(super) fn convert_from_int(&mut self, value: Value, sign: Sign) -> Reg {
        let source = self.func[value].args[0];
        let (from, to) = (self.func.ty(source), self.func.ty(value));
        let (op, shape) = (signed(sign, Scvtf, Ucvtf), shape_of(to));
        // A number that is in a vector register, or can be loaded into one, saves the slow move between files.
        let fits = from.bits() == to.bits()
            || sign == Sign::Unsigned && matches!(from.bits(), 8 | 16 | 32) && from.bits() < to.bits();
        if fits && self.is_own_load(source) {
            let place = self.operand_place(source, 0);
            let x = self.with_access(source, |this| this.load(Shape::scalar(from.bits()), place));
            return self.op(op, shape, &[x]);
        }
        if from.bits() == to.bits()
            && let Some(x) = self.scalar_in_lane(source)
        {
            return self.op(op, shape, &[x]);
        }
        let x = self.extend(source, sign, shape_of(from));
        self.op_with(op, shape, &[x], Extra::Gpr(shape_of(from), 0))
    }

    /// A saturating conversion is to 32 or 64 bits by now.
    pub(super) fn convert_to_int(&mut self, value: Value, sign: Sign) -> Reg {
        let mut source = self.func[value].args[0];
        let (from, to) = (self.func.ty(source), self.func.ty(value));
        let (mut op, mut fraction) = (signed(sign, Fcvtzs, Fcvtzu), 0);
        let inner = &self.func[source];
        match inner.op {
            _ if inner.flags.contains(Flags::STRICT) => {}
            Op::Round(rounding) => {
                if let Some(conversion) = rounding_conversion(rounding_instruction(rounding), sign) {
                    (source, op) = (inner.args[0], conversion);
                }
            }
            Op::FMul if from != Type::F16 => {
                if let Some(power @ 1..=32) =
                    self.func.bits(inner.args[1]).and_then(|bits| Format::of(from).exponent_of(bits))
                {
                    (source, fraction) = (inner.args[0], power as u8);
                }
            }
            _ => {}
        }
        let (x, result) = (self.reg(source), Extra::Gpr(shape_of(to), fraction));
        self.op_to(RegKind::Int, op, shape_of(from), &[x], result)
    }
}
