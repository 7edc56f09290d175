//! Comparisons, which give masks as wide as their operands, and the selections that read them.

use riffle_codegen::floats::{Format, may_be_negation};
use riffle_codegen::lower::vector::has_wide_lanes;
use riffle_ir::{Flags, FloatPredicate, IntPredicate, Op, Sign, Type, Value, find};

use super::spacing::{Fill, Spaced};
use super::{Layout, Neon, ones, with_lanes};
use crate::lower::{Parts, signed};
use crate::mir::Opcode::{self, *};
use crate::mir::{Extra, Reg, RegKind, Shape};

impl Neon<'_, '_> {
    fn finish_comparison(
        &mut self,
        value: Value,
        sign: Sign,
        mut compare: impl FnMut(&mut Self, Shape, Reg, Reg) -> Reg,
    ) {
        let func = self.func;
        let (masks, bits) =
            self.map_parts(&func[value].args, Some(sign), |neon, shape, x| compare(neon, shape, x[0], x[1]));
        self.finish_spaced(value, Spaced { fill: Fill::mask(bits), ..masks });
    }

    pub(super) fn compare_integers(&mut self, value: Value, predicate: IntPredicate) {
        let is_mask = self.func.ty(self.func[value].args[0]).lane_bits() == 1;
        let sign = predicate.sign().unwrap_or(if is_mask { Sign::Signed } else { Sign::Unsigned });
        self.finish_comparison(value, sign, |neon, shape, a, b| neon.compare(predicate, shape, a, b));
    }

    fn compare(&mut self, predicate: IntPredicate, shape: Shape, a: Reg, b: Reg) -> Reg {
        use IntPredicate::*;
        use Sign::*;
        let (predicate, a, b) =
            if self.known_bits(a).is_some() { (predicate.swapped(), b, a) } else { (predicate, a, b) };
        let constant = self.splat_value(b, shape);
        let is_minus_one = constant == Some(ones(shape.lane_bits()));
        let with_zero = match (predicate, constant) {
            (Eq | Le(Unsigned), Some(0)) | (Lt(Unsigned), Some(1)) => Some(Cmeq),
            (Ne | Gt(Unsigned), Some(0)) | (Ge(Unsigned), Some(1)) => Some(Cmtst),
            (Gt(Signed), Some(0)) | (Ge(Signed), Some(1)) => Some(Cmgt),
            (Le(Signed), Some(0)) | (Lt(Signed), Some(1)) => Some(Cmle),
            (Ge(Signed), Some(0)) => Some(Cmge),
            (Lt(Signed), Some(0)) => Some(Cmlt),
            (Gt(Signed), _) if is_minus_one => Some(Cmge),
            (Le(Signed), _) if is_minus_one => Some(Cmlt),
            _ => None,
        };
        let (op, uses) = match (with_zero, predicate) {
            (Some(op), _) => return self.compare_with_zero(op, shape, a),
            (_, Eq | Ne) => (Cmeq, [a, b]),
            (_, Gt(sign)) => (signed(sign, Cmgt, Cmhi), [a, b]),
            (_, Ge(sign)) => (signed(sign, Cmge, Cmhs), [a, b]),
            (_, Lt(sign)) => (signed(sign, Cmgt, Cmhi), [b, a]),
            (_, Le(sign)) => (signed(sign, Cmge, Cmhs), [b, a]),
        };
        let mask = self.op(op, shape, &uses);
        if predicate == Ne { self.not(shape, mask) } else { mask }
    }

    /// `Cmtst` stands for the test that a lane is not zero.
    fn compare_with_zero(&mut self, op: Opcode, shape: Shape, x: Reg) -> Reg {
        if self.is_mask(x, shape) && matches!(op, Cmtst | Cmlt) {
            return x;
        }
        let tested = self.absorb(x, And, with_lanes(shape, 8)).map(|and| [and.uses[0], and.uses[1]]);
        match (op, tested) {
            (Cmtst, _) => self.op(Cmtst, shape, &tested.unwrap_or([x, x])),
            (Cmeq, Some(tested)) => {
                let any = self.op(Cmtst, shape, &tested);
                self.not(shape, any)
            }
            _ => self.op_imm(op, shape, x, 0),
        }
    }

    /// Whether each lane of `reg` is known to be all ones or all zeros.
    pub(super) fn is_mask(&self, reg: Reg, shape: Shape) -> bool {
        self.made_in(reg, shape).is_some_and(|def| match def.op {
            Sshr => def.immediate() == Some(shape.lane_bits() - 1),
            op => {
                matches!(op, Cmeq | Cmge | Cmgt | Cmle | Cmhi | Cmhs | Cmtst)
                    || matches!(op, Facge | Facgt | Fcmeq | Fcmge | Fcmgt | Fcmle | Fcmlt)
            }
        })
    }

    /// The inverse of the mask `reg`, if one comparison makes it.
    pub(super) fn opposite_comparison(&mut self, reg: Reg, size: Shape) -> Option<Reg> {
        let def = self.made_by(reg).filter(|def| def.shape.bits() >= size.bits())?;
        let ([a, b, _], shape) = (def.uses, def.shape);
        Some(match (def.op, def.immediate()) {
            (Cmgt, None) => self.op(Cmge, shape, &[b, a]),
            (Cmge, None) => self.op(Cmgt, shape, &[b, a]),
            (Cmhi, None) => self.op(Cmhs, shape, &[b, a]),
            (Cmhs, None) => self.op(Cmhi, shape, &[b, a]),
            (Cmtst, None) if a == b => self.op_imm(Cmeq, shape, a, 0),
            (Cmeq, Some(_)) => self.op(Cmtst, shape, &[a, a]),
            (Cmgt, Some(_)) => self.op_imm(Cmle, shape, a, 0),
            (Cmle, Some(_)) => self.op_imm(Cmgt, shape, a, 0),
            (Cmge, Some(_)) => self.op_imm(Cmlt, shape, a, 0),
            (Sshr, Some(count)) if count == shape.lane_bits() - 1 => self.op_imm(Cmge, shape, a, 0),
            _ => return None,
        })
    }

    pub(super) fn compare_floats(&mut self, value: Value, predicate: FloatPredicate) {
        use FloatPredicate::*;
        let predicate = match predicate {
            One | Une if self.func[value].flags.contains(Flags::NNAN) => Une,
            Ord if self.func[value].flags.contains(Flags::NNAN) => True,
            _ if self.func[value].flags.contains(Flags::NNAN) && predicate != True => {
                FloatPredicate::ALL[predicate as usize & 7]
            }
            _ => predicate,
        };
        self.finish_comparison(value, Sign::Signed, |neon, shape, a, b| neon.compare_floats_in(predicate, shape, a, b));
    }

    /// Whether `reg` is a constant without a NaN.
    fn is_number(&self, reg: Reg, shape: Shape) -> bool {
        let bits = shape.lane_bits();
        let infinity = Format::ieee(bits).infinity() as u64;
        self.constant_lanes(reg, shape).is_some_and(|mut lanes| lanes.all(|lane| lane & ones(bits - 1) <= infinity))
    }

    pub(super) fn compare_floats_in(&mut self, predicate: FloatPredicate, shape: Shape, a: Reg, b: Reg) -> Reg {
        // The instructions are false for a NaN; a predicate that accepts one is the inverse of one that does not.
        if !predicate.accepts(None) {
            return self.compare_ordered(predicate, shape, a, b);
        }
        let inverse = self.compare_ordered(predicate.inverse(), shape, a, b);
        self.not(with_lanes(shape, 8), inverse)
    }

    fn compare_ordered(&mut self, predicate: FloatPredicate, shape: Shape, a: Reg, b: Reg) -> Reg {
        use FloatPredicate::*;
        let (op, with_zero, of_sizes) = match predicate {
            Oeq => (Fcmeq, Fcmeq, None),
            Ogt => (Fcmgt, Fcmlt, Some(Facgt)),
            Oge => (Fcmge, Fcmle, Some(Facge)),
            Olt | Ole => return self.compare_ordered(predicate.swapped(), shape, b, a),
            Ord if a == b || self.is_number(b, shape) => return self.op(Fcmeq, shape, &[a, a]),
            One | Ord => {
                let less = self.compare_ordered(Olt, shape, a, b);
                let rest = self.compare_ordered(if predicate == One { Ogt } else { Oge }, shape, a, b);
                return self.or(with_lanes(shape, 8), less, rest);
            }
            _ => return self.constant_bits(0, shape.is_full()),
        };
        let sizes = [a, b].map(|reg| self.made_as(reg, Fabs, shape));
        match (of_sizes, sizes) {
            (Some(op), [Some(a), Some(b)]) => self.op(op, shape, &[a.uses[0], b.uses[0]]),
            _ if self.is_zero(b) => self.op_imm(op, shape, a, 0),
            _ if self.is_zero(a) => self.op_imm(with_zero, shape, b, 0),
            _ => self.op(op, shape, &[a, b]),
        }
    }

    /// `x > 0 ? x : 0` is `fmaxnm`, which prefers +0 to -0 and to a quiet NaN. Arithmetic makes no other NaN.
    fn select_positive(&mut self, select: Value) -> bool {
        use FloatPredicate::{Ogt, Ole};
        use Op::{FAdd, FCmp, FDiv, FMul, FMulAdd, FSub, Fma, Select};
        let func = self.func;
        let found = find!(func, select, Select(FCmp[Ogt](x, zero), =x, =zero) => (x, zero, Fmaxnm))
            .or_else(|| find!(func, select, Select(FCmp[Ole](x, zero), =zero, =x) => (x, zero, Fmax)));
        let Some((x, zero, op)) = found else { return false };
        let is_quiet =
            matches!(func[x].op, FAdd | FSub | FMul | FDiv | Fma | FMulAdd) && !may_be_negation(func, &func[x]);
        if !is_quiet || func.bits(zero) != Some(0) || !matches!(func.ty(x).lane(), Type::F32 | Type::F64) {
            return false;
        }
        let (result, _) = self.map_parts(&[x, zero], None, |neon, shape, regs| neon.op(op, shape, regs));
        self.finish_spaced(select, result);
        true
    }

    pub(super) fn select(&mut self, value: Value) {
        if self.select_positive(value) {
            return;
        }
        let (func, ty) = (self.func, self.func.ty(value));
        let (args, condition) = (&func[value].args, func[value].args[0]);
        debug_assert!(!has_wide_lanes(ty));
        let is_uniform = !func.ty(condition).is_vector();
        let is_mask = ty.lane_bits() == 1;
        let stride = self.working_stride(ty, &args[usize::from(is_uniform || !is_mask)..]);
        let layout = Layout::of(ty).with_bits(stride);
        let bits = if is_mask { stride } else { Layout::of(ty).bits };
        let [then, otherwise] = [args[1], args[2]].map(|arg| self.spaced_at(arg, stride, Fill::ANY));
        let mut fill = then.fill.common(otherwise.fill);
        let masks = if is_uniform {
            let holds = self.condition(condition);
            if layout.shape(0).kind() == RegKind::Vector64 {
                let chosen = self.op_with(Fcsel, Shape::D, &[then.parts[0], otherwise.parts[0]], Extra::Cond(holds));
                return self.finish_spaced(value, Spaced { parts: Parts::from_elem(chosen, 1), stride, fill });
            }
            let word = self.op_with(Csetm, Shape::W, &[], Extra::Cond(holds));
            Parts::from_elem(self.op(Dup, Shape::V4S, &[word]), layout.parts())
        } else {
            let masks = self.spaced_at(condition, stride, if is_mask { Fill::ANY } else { Fill::mask(bits) });
            fill.bits = fill.bits.min(if masks.fill.sign == Sign::Signed { masks.fill.bits } else { 0 });
            masks.parts
        };
        let part = |part: usize| {
            let shape = with_lanes(layout.shape(part), bits);
            self.bit_select(shape, masks[part], then.parts[part], otherwise.parts[part])
        };
        let parts = (0..layout.parts()).map(part).collect();
        self.finish_spaced(value, Spaced { parts, stride, fill });
    }
}
