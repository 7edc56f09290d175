//! Lane-wise float operations, comparisons and conversions.

use riffle_codegen::floats::Format;
use riffle_codegen::lower::FusedProduct;
use riffle_codegen::lower::vector::join_pairs;
use riffle_ir::FloatPredicate::{self, *};
use riffle_ir::{Kind, Op, Sign, Value};

use super::families::*;
use super::{Avx, Lanes, Layout};
use crate::lower::float::{CURRENT_MODE, comparison_immediate, fused_opcode, rounding_immediate};
use crate::lower::{Lowered, Parts};
use crate::mir::Opcode::*;
use crate::mir::Reg;

impl Avx<'_, '_> {
    pub(super) fn float_operation(&mut self, value: Value) -> Lowered {
        let inst = &self.func[value];
        let (op, ty, from) = (inst.op, inst.ty, self.func.ty(inst.args[0]));
        let sign_bit = ty.sign_bit() as u64;
        if let Some(FusedProduct { operands, negated }) = self.fused_product(value) {
            let op = fused_opcode(ty, negated);
            let fused = self.map_parts(value, &operands, None, |avx, at, x| avx.emit(op, at, &[x[2], x[0], x[1]]));
            self.finish_spaced(value, fused);
            return Ok(());
        }
        let mut each = |build: &dyn Fn(&mut Self, Lanes, &[Reg]) -> Reg| {
            self.lanewise(value, None, |avx, at, x| build(avx, at.holding(ty), x));
        };
        match op {
            _ if ty.lane_bits() != from.lane_bits() => return self.convert_width(value),
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv => each(&|avx, at, x| avx.float_arithmetic(op, at, x[0], x[1])),
            Op::FNeg => each(&|avx, at, x| avx.xor_constant(at, x[0], sign_bit)),
            Op::FAbs => each(&|avx, at, x| avx.and_constant(at, x[0], !sign_bit)),
            Op::CopySign => each(&|avx, at, x| {
                let (size, sign) = (avx.and_constant(at, x[0], !sign_bit), avx.and_constant(at, x[1], sign_bit));
                avx.or(at, size, sign)
            }),
            Op::Sqrt => each(&|avx, at, x| avx.emit(ROOT.at(at.bits), at, x)),
            Op::FMin(_) | Op::FMax(_) => each(&|avx, at, x| avx.float_extremum(value, at.shape(), [x[0], x[1]])),
            Op::Round(rounding) => {
                let Some(control) = rounding_immediate(rounding) else { return Err(self.unsupported()) };
                each(&|avx, at, x| avx.emit_imm(ROUND.at(at.bits), at, x, control as u8));
            }
            Op::IntToFp(Sign::Signed) if ty.lane_bits() == 32 => each(&|avx, at, x| avx.emit(Vcvtdq2ps, at, x)),
            Op::FpToInt(sign) | Op::FpToIntSat(sign) if ty.lane_bits() == 32 => {
                each(&|avx, at, x| avx.truncate_floats(sign, op != Op::FpToInt(sign), at, x[0]));
            }
            _ => return Err(self.unsupported()),
        }
        Ok(())
    }

    /// The floats of which `reg` is the negation.
    fn negated_floats(&self, at: Lanes, reg: Reg) -> Option<Reg> {
        let def = self.made_as(reg, Vpxor, at)?;
        (self.splat_value(def.uses[1], at) == Some(1 << (at.bits - 1))).then_some(def.uses[0])
    }

    pub(super) fn float_arithmetic(&mut self, op: Op, at: Lanes, a: Reg, b: Reg) -> Reg {
        let (family, uses) = match (op, [a, b].map(|reg| self.negated_floats(at, reg))) {
            (Op::FAdd, [_, Some(b)]) => (FLOAT_SUB, [a, b]),
            (Op::FAdd, [Some(a), _]) => (FLOAT_SUB, [b, a]),
            (Op::FAdd, _) => (FLOAT_ADD, [a, b]),
            (Op::FSub, [_, Some(b)]) => (FLOAT_ADD, [a, b]),
            (Op::FSub, _) => (FLOAT_SUB, [a, b]),
            (Op::FMul, _) => (FLOAT_MUL, [a, b]),
            _ => (FLOAT_DIV, [a, b]),
        };
        self.emit(family.at(at.bits), at, &uses)
    }

    pub(super) fn compare_floats(&mut self, value: Value, predicate: FloatPredicate) {
        let masks = self.map_parts(value, &self.func[value].args, None, |avx, at, x| {
            avx.compare_floats_in(predicate, at, x[0], x[1])
        });
        self.finish_mask(value, masks);
    }

    fn compare_floats_in(&mut self, predicate: FloatPredicate, at: Lanes, a: Reg, b: Reg) -> Reg {
        if let False | True = predicate {
            return self.splat_constant(at, if predicate == True { u64::MAX } else { 0 });
        }
        // Only the second input may be memory.
        let is_loaded = |reg: Reg| self.is_absorbable(reg) && self.made_by(reg).is_some_and(|def| def.op == Vmovups);
        let (predicate, uses) =
            if is_loaded(a) && !is_loaded(b) { (predicate.swapped(), [b, a]) } else { (predicate, [a, b]) };
        self.emit_imm(FLOAT_COMPARE.at(at.bits), at, &uses, comparison_immediate(predicate) as u8)
    }

    /// To integers of 32 bits. The instruction is signed, and gives the least integer for what does not fit.
    fn truncate_floats(&mut self, sign: Sign, saturates: bool, at: Lanes, mut x: Reg) -> Reg {
        let (words, format) = (Lanes::covering(32, at.width * 32 / at.bits), Format::ieee(at.bits));
        let convert = |avx: &mut Self, x: Reg| avx.emit(if at.bits == 32 { Vcvttps2dq } else { Vcvttpd2dq }, at, &[x]);
        let power = |avx: &mut Self, exponent: i64| avx.splat_constant(at, format.power_of_two(exponent) as u64);
        if saturates && sign == Sign::Unsigned {
            let zero = self.zeros(at);
            x = self.emit(Vmaxps, at, &[x, zero]);
        }
        let mut result = convert(self, x);
        if sign == Sign::Unsigned {
            let half = power(self, 31);
            let rest = self.emit(FLOAT_SUB.at(at.bits), at, &[x, half]);
            let (rest, is_large) = (convert(self, rest), self.shift_right(Sign::Signed, words, result, 31));
            let rest = self.and(words, rest, is_large);
            result = self.or(words, result, rest);
        }
        if !saturates {
            return result;
        }
        let limit = power(self, if sign == Sign::Signed { 31 } else { 32 });
        let is_beyond = self.compare_floats_in(Oge, at, x, limit);
        if sign == Sign::Unsigned {
            return self.or(at, result, is_beyond);
        }
        let (clamped, is_number) = (self.xor(at, result, is_beyond), self.compare_floats_in(Ord, at, x, x));
        self.and(at, clamped, is_number)
    }

    /// A conversion to lanes of twice or half the width.
    fn convert_width(&mut self, value: Value) -> Lowered {
        let (inst, source) = (&self.func[value], self.func[value].args[0]);
        let (from, to) = (self.func.ty(source), inst.ty);
        let (op, wide) = match (inst.op, from.kind(), to.kind(), from.lane_bits() + to.lane_bits()) {
            (Op::FpExt, Kind::Half, Kind::Float, _) => (Vcvtph2ps, to),
            (Op::FpExt, Kind::Float, Kind::Double, _) => (Vcvtps2pd, to),
            (Op::IntToFp(Sign::Signed), _, Kind::Double, 96) => (Vcvtdq2pd, to),
            (Op::FpTrunc, Kind::Float, Kind::Half, _) => (Vcvtps2ph, from),
            (Op::FpTrunc, Kind::Double, Kind::Float, _) => (Vcvtpd2ps, from),
            (Op::FpToInt(_), Kind::Double, _, 96) => (Vcvttpd2dq, from),
            _ => return Err(self.unsupported()),
        };
        let (layout, parts) = (Layout::of(wide), self.parts(source));
        let is_loaded = self.is_own_load(source);
        let part = |part: usize| {
            let at = Lanes::of(layout, part).holding(wide);
            match inst.op {
                Op::FpToInt(sign) => self.truncate_floats(sign, false, at, parts[part]),
                _ if op == Vcvtps2ph => self.emit_imm(op, at, &[parts[part]], CURRENT_MODE),
                _ if wide == from => self.emit(op, at, &[parts[part]]),
                _ if is_loaded && 8 * layout.bytes_in(part) == at.width => {
                    self.in_place_of(source, |avx, place| avx.emit_load(op, at, &[], place.at(16 * part as i64), None))
                }
                _ => {
                    let half = self.half_of(parts[part / 2], part % 2);
                    self.emit(op, at, &[half])
                }
            }
        };
        let mut results: Parts = (0..layout.parts()).map(part).collect();
        if wide == from {
            results = join_pairs(&results, |low, high| self.join_halves(low, high));
        }
        self.finish(value, &results);
        Ok(())
    }
}
