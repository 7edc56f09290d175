//! Lane-wise float operations and conversions.

use riffle_codegen::floats::{Format, may_be_negation};
use riffle_codegen::lower::vector::is_packed;
use riffle_codegen::prepare::Legalize;
use riffle_ir::{Flags, Kind, NanRule, Op, Sign, Type, Value};

use super::defs::Def;
use super::spacing::{Fill, Spaced};
use super::{Layout, Neon, with_lanes};
use crate::cpu::Features;
use crate::lower::float::{rounding_conversion, rounding_instruction};
use crate::lower::{Lowered, Parts, signed};
use crate::mir::Opcode::{self, *};
use crate::mir::{Extra, Reg, Shape};

/// The instruction for an operation of two operands.
fn instruction(op: Op) -> Option<Opcode> {
    Some(match op {
        Op::FAdd => Fadd,
        Op::FSub => Fsub,
        Op::FMul => Fmul,
        Op::FDiv => Fdiv,
        Op::FMin(NanRule::Propagate) => Fmin,
        Op::FMax(NanRule::Propagate) => Fmax,
        Op::FMin(_) => Fminnm,
        Op::FMax(_) => Fmaxnm,
        _ => return None,
    })
}

impl Neon<'_, '_> {
    pub(super) fn float_operation(&mut self, value: Value) -> Lowered {
        let inst = &self.func[value];
        let is_bits_only = !self.target.has_arithmetic(inst.ty);
        let sign_bit = 1 << (inst.ty.lane_bits() - 1);
        match inst.op {
            Op::FpExt => self.extend_floats(value),
            Op::FpTrunc => self.truncate_floats(value),
            Op::FNeg | Op::FAbs if is_bits_only => self.lanewise(value, None, |neon, shape, x| {
                let shape = with_lanes(shape, 16);
                let (op, mask) = if inst.op == Op::FNeg { (Eor, sign_bit) } else { (And, !sign_bit) };
                let mask = neon.splat_constant(shape, mask);
                neon.binary(op, shape, x[0], mask)
            }),
            Op::FNeg => self.lanewise(value, None, |neon, shape, x| neon.op(Fneg, shape, x)),
            Op::FAbs => self.lanewise(value, None, |neon, shape, x| match neon.made_in(x[0], shape) {
                Some(difference) if difference.op == Fsub => neon.op(Fabd, shape, &difference.uses[..2]),
                _ => neon.op(Fabs, shape, x),
            }),
            Op::CopySign => self.lanewise(value, None, |neon, shape, x| neon.copy_sign(shape, x[0], x[1])),
            Op::Sqrt => self.lanewise(value, None, |neon, shape, x| neon.op(Fsqrt, shape, x)),
            Op::Canonicalize => self.lanewise(value, None, |neon, shape, x| neon.op(Fminnm, shape, &[x[0], x[0]])),
            Op::Round(rounding) => {
                self.lanewise(value, None, |neon, shape, x| neon.op(rounding_instruction(rounding), shape, x));
            }
            Op::Fma | Op::FMulAdd => {
                self.lanewise(value, None, |neon, shape, x| neon.fused_multiply_add(shape, [x[0], x[1], x[2]], false));
            }
            Op::FpToInt(sign) | Op::FpToIntSat(sign) => {
                self.lanewise(value, None, |neon, shape, x| neon.convert_to_integers(sign, shape, x[0]));
            }
            Op::IntToFp(sign) => self.convert_to_floats(value, sign),
            op => {
                let opcode = instruction(op).ok_or_else(|| self.unsupported())?;
                if inst.flags.contains(Flags::STRICT) {
                    self.lanewise(value, None, |neon, shape, x| neon.binary(opcode, shape, x[0], x[1]));
                } else if !self.contract(value) {
                    let may_negate = may_be_negation(self.func, inst);
                    self.lanewise(value, None, |neon, shape, x| {
                        if may_negate && neon.splat_value(x[0], shape) == Some(sign_bit) {
                            return neon.op(Fneg, shape, &x[1..]);
                        }
                        neon.float_binary(opcode, shape, x[0], x[1])
                    });
                }
            }
        }
        Ok(())
    }

    /// Fuses a sum with a product, where both allow it.
    fn contract(&mut self, value: Value) -> bool {
        let inst = &self.func[value];
        if !matches!(inst.op, Op::FAdd | Op::FSub) || !inst.flags.contains(Flags::CONTRACT) {
            return false;
        }
        let product = |index: usize| {
            let factors = self.folded::<2>(inst.args[index], Op::FMul)?;
            self.func[inst.args[index]].flags.contains(Flags::CONTRACT).then_some((index, factors))
        };
        let Some((index, [a, b])) = product(1).or_else(|| product(0)) else { return false };
        let subtracts = inst.op == Op::FSub;
        let (result, _) = self.map_parts(&[a, b, inst.args[1 - index]], None, |neon, shape, x| {
            let sum = if subtracts && index == 0 { neon.op(Fneg, shape, &[x[2]]) } else { x[2] };
            neon.fused_multiply_add(shape, [x[0], x[1], sum], subtracts && index == 1)
        });
        self.finish_spaced(value, result);
        true
    }

    pub(super) fn fused_multiply_add(&mut self, shape: Shape, [a, b, sum]: [Reg; 3], mut subtracts: bool) -> Reg {
        let [a, b] = [a, b].map(|factor| {
            let negation = |reg, shape| self.made_as(reg, Fneg, shape).map(|def| def.uses[0]);
            if let Some(positive) = negation(factor, shape) {
                subtracts = !subtracts;
                return positive;
            }
            let Some((source, lane)) = self.repeated_lane(factor, shape) else { return factor };
            let covers = |def: &Def| def.op == Fneg && u32::from(lane) < def.shape.lanes();
            let Some(negation) = self.made_in(source, shape.lane()).filter(covers) else { return factor };
            subtracts = !subtracts;
            self.op_with(Dup, shape, &negation.uses[..1], Extra::Lane(lane))
        });
        if shape.is_vector() || [a, b].iter().any(|&factor| self.element_for(Fmla, shape, factor).is_some()) {
            return self.by_element(if subtracts { Fmls } else { Fmla }, shape, Some(sum), a, b);
        }
        self.op(if subtracts { Fmsub } else { Fmadd }, shape, &[a, b, sum])
    }

    /// The `n` for which every lane of `reg` is 2ⁿ, a normal number with a normal reciprocal.
    fn exponent_of(&self, reg: Reg, shape: Shape) -> Option<i64> {
        let format = Format::ieee(shape.lane_bits());
        format.exponent_of(self.splat_value(reg, shape)?.into()).filter(|&exponent| exponent < format.max_exponent())
    }

    fn float_binary(&mut self, op: Opcode, shape: Shape, a: Reg, b: Reg) -> Reg {
        let (a, b) = if op == Fmul && self.known_bits(a).is_some() { (b, a) } else { (a, b) };
        if let (Fmul | Fdiv, Some(exponent)) = (op, self.exponent_of(b, shape)) {
            let scale = if op == Fmul { exponent } else { -exponent };
            // A half could overflow before it is scaled, or be rounded twice as a subnormal.
            if let Some(conversion) = self.made_in(a, shape).filter(|def| def.extra == Extra::None)
                && matches!(conversion.op, Scvtf | Ucvtf)
                && (1..=shape.lane_bits().into()).contains(&-scale)
                && shape.lane_bits() > 16
            {
                return self.op_imm(conversion.op, shape, conversion.uses[0], -scale);
            }
            if op == Fdiv {
                let reciprocal = self.splat_constant(shape, Format::ieee(shape.lane_bits()).power_of_two(scale) as u64);
                return self.op(Fmul, shape, &[a, reciprocal]);
            }
            if scale == 1 {
                return self.op(Fadd, shape, &[a, a]);
            }
        }
        match self.made_as(b, Fneg, shape) {
            Some(negation) if op == Fadd => self.op(Fsub, shape, &[a, negation.uses[0]]),
            Some(negation) if op == Fsub => self.op(Fadd, shape, &[a, negation.uses[0]]),
            _ => self.binary(op, shape, a, b),
        }
    }

    fn convert_to_floats(&mut self, value: Value, sign: Sign) {
        let func = self.func;
        let (integers, layout) = (func[value].args[0], Layout::of(func.ty(value)));
        let narrow = self.folded(integers, Op::Ext(Sign::Signed)).map(|[narrow]| (narrow, func.ty(narrow)));
        let (mut parts, extra) = match narrow {
            // At the top of a lane, a number needs no extension: it is itself with fraction bits.
            Some((narrow, ty))
                if sign == Sign::Signed && is_packed(ty) && 4 * ty.lane_bits() <= layout.bits && self.in_loop() =>
            {
                let parts = self.parts(narrow);
                let fraction = Extra::Imm((layout.bits - ty.lane_bits()).into());
                (self.spread_over_zeros(Layout::of(ty), &parts, layout.bits, true), fraction)
            }
            _ => match self
                .func
                .matches(integers, Op::Shr(sign))
                .and_then(|[whole, count]| Some((whole, func.signed(count)?)))
            {
                Some((whole, count @ 1..))
                    if func[integers].flags.contains(Flags::EXACT) && count < layout.bits.into() =>
                {
                    (self.parts(whole), Extra::Imm(count))
                }
                _ => (self.parts(integers), Extra::None),
            },
        };
        for (index, part) in parts.iter_mut().enumerate() {
            let shape = if layout.lanes_in(index) == 1 { Shape::scalar(layout.bits) } else { layout.shape(index) };
            *part = self.op_with(signed(sign, Scvtf, Ucvtf), shape, &[*part], extra);
        }
        self.finish(value, &parts);
    }

    fn convert_to_integers(&mut self, sign: Sign, shape: Shape, x: Reg) -> Reg {
        let truncating = signed(sign, Fcvtzs, Fcvtzu);
        let Some(def) = self.made_in(x, shape) else { return self.op(truncating, shape, &[x]) };
        if let Some(conversion) = rounding_conversion(def.op, sign) {
            return self.op(conversion, shape, &def.uses[..1]);
        }
        let scale = match (def.op, def.extra) {
            (Fmul, Extra::None) => self.exponent_of(def.uses[1], shape),
            (Fadd, _) if def.uses[0] == def.uses[1] => Some(1),
            _ => None,
        };
        match scale.filter(|scale| (1..=shape.lane_bits().into()).contains(scale)) {
            Some(scale) => self.op_imm(truncating, shape, def.uses[0], scale),
            None => self.op(truncating, shape, &[x]),
        }
    }

    fn copy_sign(&mut self, shape: Shape, size: Reg, sign: Reg) -> Reg {
        let shape = with_lanes(shape, shape.lane_bits());
        if shape.lane_bits() == 64 && !self.in_loop() {
            // The mask would take two instructions.
            let doubled = self.op(Add, shape, &[size, size]);
            return self.op_with(Sri, shape, &[sign, doubled], Extra::Imm(1));
        }
        let mask = self.splat_constant(shape, 1 << (shape.lane_bits() - 1));
        self.bit_select(shape, mask, sign, size)
    }

    fn extend_floats(&mut self, value: Value) {
        let (source, bits) = (self.func[value].args[0], self.func.ty(value).lane_bits());
        let from = self.func.ty(source);
        let (mut layout, mut parts) = (Layout::of(from), self.parts(source));
        while layout.bits < bits {
            let is_brain = from.kind() == Kind::BFloat && layout.bits == 16;
            let (op, extra) = if is_brain { (Shll, Extra::Imm(16)) } else { (Fcvtl, Extra::None) };
            let halves = self.halves(layout, &parts).into_iter();
            parts = halves
                .map(|half| self.op_full(op, Shape::vector(layout.bits, half.high), &[half.reg], extra))
                .collect();
            layout.bits *= 2;
        }
        self.finish(value, &parts);
    }

    fn truncate_floats(&mut self, value: Value) {
        let (source, to) = (self.func[value].args[0], self.func.ty(value));
        let (mut layout, mut parts) = (Layout::of(self.func.ty(source)), self.parts(source));
        if layout.bits == 64 {
            // Rounding to odd keeps a second rounding right.
            parts = self.narrow_parts(if to.lane() == Type::F32 { Fcvtn } else { Fcvtxn }, layout, &parts);
            layout.bits = 32;
        }
        let parts = match to.kind() {
            Kind::Half => self.narrow_parts(Fcvtn, layout, &parts),
            Kind::BFloat if self.target.features.contains(Features::BF16) => self.narrow_parts(Bfcvtn, layout, &parts),
            Kind::BFloat => self.round_to_bfloat(layout, parts, self.may_signal(source)),
            _ => parts,
        };
        self.finish_spaced(value, Spaced { parts, stride: to.lane_bits(), fill: Fill::ANY });
    }

    /// Whether a float could be a NaN that rounding its bits would spoil: one with a payload in its low half.
    fn may_signal(&self, value: Value) -> bool {
        let inst = &self.func[value];
        let is_from_bfloat = |&arg: &Value| {
            self.func.matches(arg, Op::FpExt).is_some_and(|[narrow]| self.func.ty(narrow).kind() == Kind::BFloat)
        };
        let keeps_payload = instruction(inst.op).is_some()
            || matches!(inst.op, Op::Round(_) | Op::Sqrt | Op::Fma | Op::FMulAdd | Op::Canonicalize);
        !(matches!(inst.op, Op::IntToFp(_))
            || inst.flags.contains(Flags::NNAN)
            || keeps_payload && inst.args.iter().all(is_from_bfloat))
    }

    /// Rounds to nearest even on the bits: adds just under half a unit, and the unit's own lowest bit.
    fn round_to_bfloat(&mut self, layout: Layout, mut parts: Parts, has_payloads: bool) -> Parts {
        for (index, part) in parts.iter_mut().enumerate() {
            let shape = layout.shape(index);
            let [unit, bias] = [0x1_0000, 0x7fff].map(|lane| self.splat_constant(shape, lane));
            let is_odd = self.op(Cmtst, shape, &[*part, unit]);
            let even = self.op(Sub, shape, &[*part, is_odd]);
            let mut rounded = self.op(Add, shape, &[even, bias]);
            if has_payloads {
                let is_number = self.op(Fcmeq, shape, &[*part, *part]);
                let quiet_bit = self.splat_constant(shape, 1 << 22);
                let quiet = self.or(shape, *part, quiet_bit);
                rounded = self.bit_select(shape, is_number, rounded, quiet);
            }
            *part = self.op_imm(Ushr, shape, rounded, 16);
        }
        self.narrow_parts(Xtn, layout, &parts)
    }
}
