//! Lane-wise integer operations, casts and selections.

use riffle_codegen::lower::vector::is_packed;
use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::analysis::ranges::limits;
use riffle_ir::{Flags, IntPredicate, Op, Type, Value, find};

use super::fields::extended_field;
use super::shift::Counts;
use super::spacing::{Form, Spaced};
use super::{Avx, Lanes};
use crate::lower::{Lowered, Parts};
use crate::mir::Reg;

impl Avx<'_, '_> {
    pub(super) fn integer_operation(&mut self, value: Value) -> Lowered {
        let inst = &self.func[value];
        let op = inst.op;
        let is_uniform = inst.args.last().is_some_and(|&counts| self.is_uniform(counts));
        let counts = move |x: &[Reg]| Counts { reg: x[x.len() - 1], is_uniform };
        if let Some(sum) = self.sum_of_products(value) {
            self.finish_spaced(value, sum);
            return Ok(());
        }
        if let Some(high) = self.high_product(value) {
            self.finish_spaced(value, high);
            return Ok(());
        }
        match op {
            Op::Ext(sign) => self.resize(value, sign),
            Op::Trunc | Op::PtrToInt | Op::IntToPtr => self.resize(value, Unsigned),
            Op::TruncSat(from, to) => self.truncate_saturating(value, inst.args[0], from, to),
            Op::PtrAdd(scale) => self.add_offsets(value, scale),
            Op::And => self.logic(value, Self::and),
            Op::Or => self.logic(value, Self::or),
            Op::Xor => self.logic(value, Self::xor),
            Op::Add => self.lanewise(value, None, |avx, at, x| avx.add(at, x[0], x[1])),
            Op::Sub => self.lanewise(value, None, |avx, at, x| avx.sub(at, x[0], x[1])),
            Op::Mul => self.lanewise(value, None, |avx, at, x| avx.multiply(at, x[0], x[1])),
            Op::MulHigh(sign) => self.lanewise(value, None, |avx, at, x| avx.multiply_high(sign, at, x[0], x[1])),
            Op::DoublingMulHigh | Op::RoundingDoublingMulHigh => {
                self.lanewise(value, None, |avx, at, x| {
                    avx.multiply_doubling(op != Op::DoublingMulHigh, at, x[0], x[1])
                });
            }
            Op::Min(sign) | Op::Max(sign) => {
                self.lanewise(value, Some(sign), |avx, at, x| avx.extremum(op == Op::Max(sign), sign, at, x[0], x[1]));
            }
            Op::AddSat(sign) | Op::SubSat(sign) => {
                self.lanewise(value, None, |avx, at, x| avx.saturating(op == Op::SubSat(sign), sign, at, x[0], x[1]));
            }
            Op::HalvingAdd(sign) | Op::RoundingHalvingAdd(sign) => {
                self.lanewise(value, Some(sign), |avx, at, x| {
                    avx.average(sign, op != Op::HalvingAdd(sign), at, x[0], x[1])
                });
            }
            Op::AbsDiff(sign) => self.lanewise(value, Some(sign), |avx, at, x| avx.distance(sign, at, x[0], x[1])),
            Op::Abs => self.lanewise(value, Some(Signed), |avx, at, x| avx.absolute(at, x[0])),
            Op::Shl => self.lanewise(value, Some(Unsigned), |avx, at, x| avx.shift_left_by(at, x[0], counts(x))),
            Op::Shr(sign) => {
                self.lanewise(value, Some(sign), |avx, at, x| avx.shift_right_by(sign, at, x[0], counts(x)))
            }
            Op::ShlSat(sign) => {
                self.lanewise(value, None, |avx, at, x| avx.shift_saturating(sign, at, x[0], counts(x)))
            }
            Op::Fshl | Op::Fshr => {
                self.lanewise(value, None, |avx, at, x| avx.funnel_shift(op == Op::Fshl, at, [x[0], x[1]], counts(x)));
            }
            Op::Ctpop => self.lanewise(value, Some(Unsigned), |avx, at, x| avx.count_ones(at, x[0])),
            Op::Ctlz => self.lanewise(value, None, |avx, at, x| avx.count_leading_zeros(at, x[0])),
            Op::Cttz => self.lanewise(value, None, |avx, at, x| avx.count_trailing_zeros(at, x[0])),
            Op::Bswap => self.lanewise(value, None, |avx, at, x| avx.reverse_bytes(at, x[0])),
            Op::BitReverse => self.lanewise(value, None, |avx, at, x| avx.reverse_bits(at, x[0])),
            _ => return Err(self.unsupported()),
        }
        Ok(())
    }

    /// An extension or a truncation. The second moves nothing: its users do, if they must.
    fn resize(&mut self, value: Value, sign: Sign) {
        let inst = &self.func[value];
        let (source, bits) = (inst.args[0], inst.ty.lane_bits());
        let source_bits = self.func.ty(source).lane_bits();
        if bits > source_bits {
            let spaced = match extended_field(self.func, value) {
                Some(field) => self.extend_field(value, field, sign),
                None => self.spaced_as(source, self.working_form(value, &[value]).with_sign(Some(sign))),
            };
            return self.finish_spaced(value, spaced);
        }
        if let Some((clamped, from, to)) = self.clamp_to(source, bits) {
            return self.truncate_saturating(value, clamped, from, to);
        }
        let mut spaced = self.spaced(source);
        let is_promised = |&sign: &Sign| {
            inst.flags.contains(Flags::no_wrap(sign))
                && (spaced.form.stride == source_bits || spaced.form.sign == Some(sign))
        };
        spaced.form.sign = [Unsigned, Signed].into_iter().find(is_promised);
        self.finish_spaced(value, spaced);
    }

    /// If `value` is a vector clamped to just what `bits` hold: that vector, its sign, and the sign of the limits.
    fn clamp_to(&self, value: Value, bits: u32) -> Option<(Value, Sign, Sign)> {
        use Op::{Max, Min};
        let (func, ty) = (self.func, self.func.ty(value));
        if !matches!((ty.lane_bits(), bits), (16 | 32, 8) | (32, 16)) {
            return None;
        }
        let (source, least, most) = find!(func, value, Min[_](Max[Signed](x, #least), #most) if least == 0 || func[value].op == Op::Min(Signed) => (x, least, most))
            .or_else(|| find!(func, value, Max[Signed](Min[Signed](x, #most), #least) => (x, least, most)))?;
        [Signed, Unsigned]
            .into_iter()
            .find(|&to| (ty.signed(least), ty.signed(most)) == limits(bits, to))
            .map(|to| (source, Signed, to))
    }

    fn truncate_saturating(&mut self, value: Value, source: Value, from: Sign, to: Sign) {
        let spaced =
            self.spaced_as(source, Form { grain: self.form_of(source).grain, ..self.working_form(value, &[source]) });
        let result = self.saturate(self.func.ty(value), spaced, from, to);
        self.finish_spaced(value, result);
    }

    /// One pointer plus a vector of scaled indices, which is left whole so that a gather can take it apart.
    fn add_offsets(&mut self, value: Value, scale: u32) {
        let (inst, form) = (&self.func[value], Form::of_layout(self.func.ty(value)));
        let (layout, indices) = (form.layout(inst.ty), self.parts_as(inst.args[1], form.with_sign(Some(Signed))));
        let base = self.splat(Lanes::of(layout, 0), inst.args[0], 1);
        let part = |(part, &index): (usize, &Reg)| {
            let at = Lanes::of(layout, part);
            let scale = self.splat_constant(at, scale.into());
            let offsets = self.multiply(at, index, scale);
            self.add(at, base, offsets)
        };
        let parts: Parts = indices.iter().enumerate().map(part).collect();
        self.finish(value, &parts);
    }

    /// A bitwise operation, which keeps an extension that both operands have.
    fn logic(&mut self, value: Value, op: fn(&mut Self, Lanes, Reg, Reg) -> Reg) {
        let inst = &self.func[value];
        let form = self.working_form(value, &inst.args);
        let [a, b] = [0, 1].map(|index| self.spaced_as(inst.args[index], form));
        let layout = form.layout(inst.ty);
        let parts =
            (0..layout.parts()).map(|part| op(self, Lanes::of(layout, part), a.parts[part], b.parts[part])).collect();
        let sign = if a.form.sign == b.form.sign { a.form.sign } else { None };
        self.finish_spaced(value, Spaced { parts, form: form.with_sign(sign) });
    }

    pub(super) fn finish_mask(&mut self, value: Value, mut masks: Spaced) {
        masks.form.sign = Some(Signed);
        self.finish_spaced(value, masks);
    }

    pub(super) fn compare_integers(&mut self, value: Value, predicate: IntPredicate) {
        let ty = self.func.ty(self.func[value].args[0]);
        let sign = predicate.sign().unwrap_or(if ty.lane_bits() == 1 { Signed } else { Unsigned });
        let masks = self.map_parts(value, &self.func[value].args, (!is_packed(ty)).then_some(sign), |avx, at, x| {
            avx.compare(predicate, at, x[0], x[1])
        });
        self.finish_mask(value, masks);
    }

    pub(super) fn select(&mut self, value: Value) {
        let (func, ty) = (self.func, self.func.ty(value));
        let args = &func[value].args;
        if matches!(ty.lane(), Type::F32 | Type::F64)
            && let Some((op, operands)) = self.selected_extremum(value)
        {
            let chosen = self.map_parts(value, &operands, None, |avx, at, x| avx.emit(op, at, x));
            return self.finish_spaced(value, chosen);
        }
        let form = self.working_form(value, &args[usize::from(ty.lane_bits() > 1)..]);
        let (layout, masks) = (form.layout(ty), self.parts_as(args[0], form.with_sign(Some(Signed))));
        let [then, otherwise] = [args[1], args[2]].map(|arg| self.spaced_as(arg, form));
        let part = |part: usize| {
            self.blend(Lanes::of(layout, part).holding(ty), masks[part], then.parts[part], otherwise.parts[part])
        };
        let parts = (0..layout.parts()).map(part).collect();
        let sign = if then.form.sign == otherwise.form.sign { then.form.sign } else { None };
        self.finish_spaced(value, Spaced { parts, form: form.with_sign(sign) });
    }
}
