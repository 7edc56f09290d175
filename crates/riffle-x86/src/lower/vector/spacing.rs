//! Lanes that lie otherwise than their layout has them, and the moves between such forms.
//!
//! A comparison's result is as wide as its operands, a truncation's lanes are still where the wide ones were, and an
//! extension's may be woven. Such a value is defined twice: as it was made, and as its layout says. Each user converts
//! from the first to the form that it needs, and whatever nobody uses is swept away. Extension and truncation are no
//! more than these conversions.

use cranelift_entity::EntityRef;
use riffle_codegen::lower::vector::{entry, ones};
use riffle_ir::{Sign, Type, Value};
use smallvec::SmallVec;

use super::weave::IN_ORDER;
use super::{Avx, Lanes, Layout};
use crate::lower::Parts;
use crate::mir::Reg;

/// How the lanes of a vector lie in its registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Form {
    /// The bits from one lane to the next.
    pub stride: u32,
    /// How each lane is extended to fill those, if it is.
    pub sign: Option<Sign>,
    /// See [`super::weave`]. Lanes no wider than this are in order.
    pub grain: u32,
}

impl Form {
    pub fn in_order(stride: u32, sign: Option<Sign>) -> Form {
        Form { stride, sign, grain: IN_ORDER }
    }

    pub fn of_layout(ty: Type) -> Form {
        Form::in_order(Layout::of(ty).bits, (ty.lane_bits() == 1).then_some(Sign::Signed))
    }

    pub fn with_sign(self, sign: Option<Sign>) -> Form {
        Form { sign, ..self }
    }

    pub fn layout(self, ty: Type) -> Layout {
        Layout::new(ty.lanes(), self.stride)
    }

    /// How many registers in a row have their low halves before their high halves.
    pub fn group(self) -> usize {
        (self.stride / self.grain).max(1) as usize
    }

    /// Which 128 bits of the vector in order are in one half of a part.
    pub fn chunk_in(self, part: usize, half: usize) -> usize {
        let group = self.group();
        2 * (part - part % group) + half * group + part % group
    }

    /// The reverse: the part and the half.
    pub fn place_of(self, chunk: usize) -> (usize, usize) {
        let group = self.group();
        (chunk / (2 * group) * group + chunk % group, chunk / group % 2)
    }
}

#[derive(Clone)]
pub(super) struct Spaced {
    pub parts: Parts,
    pub form: Form,
}

impl Spaced {
    pub fn laid_out(ty: Type, parts: Parts) -> Spaced {
        Spaced { parts, form: Form::of_layout(ty) }
    }
}

impl Avx<'_, '_> {
    fn recorded(&self, value: Value) -> Option<&Spaced> {
        self.own.vectors.spaced.get(value.index())?.as_deref()
    }

    pub(super) fn is_uniform(&self, value: Value) -> bool {
        self.own.vectors.weave.is_uniform(self.func, value)
    }

    /// The form that costs nothing.
    pub(super) fn form_of(&self, value: Value) -> Form {
        self.recorded(value).map_or_else(|| Form::of_layout(self.func.ty(value)), |spaced| spaced.form)
    }

    /// A value as it was made.
    pub(super) fn spaced(&mut self, value: Value) -> Spaced {
        self.recorded(value).cloned().unwrap_or_else(|| Spaced::laid_out(self.func.ty(value), self.parts(value)))
    }

    pub(super) fn lay_out(&mut self, ty: Type, spaced: Spaced) -> Parts {
        self.respace(ty, spaced, Form::of_layout(ty)).parts
    }

    /// A value in some form. The result may be extended where that was not asked for.
    pub(super) fn spaced_as(&mut self, value: Value, mut form: Form) -> Spaced {
        let (func, ty) = (self.func, self.func.ty(value));
        if let Some(constant) = func.constant(value) {
            form.sign = form.sign.or(Form::of_layout(ty).sign);
            return Spaced { parts: self.spaced_constant(ty, constant, form), form };
        }
        if let Some(parts) = self.extending_load(value, form) {
            return Spaced { parts, form };
        }
        let spaced = self.spaced(value);
        if self.is_uniform(value) {
            let one = self.respace(ty, spaced, Form { grain: IN_ORDER, ..form });
            return Spaced {
                parts: Parts::from_elem(one.parts[0], one.parts.len()),
                form: form.with_sign(one.form.sign),
            };
        }
        let own = Form::of_layout(ty);
        if (form.stride, form.group()) == (own.stride, 1) && form.sign == own.sign {
            return Spaced { parts: self.parts(value), form };
        }
        self.respace(ty, spaced, form)
    }

    pub(super) fn parts_as(&mut self, value: Value, form: Form) -> Parts {
        self.spaced_as(value, form).parts
    }

    pub(super) fn finish_spaced(&mut self, value: Value, spaced: Spaced) {
        let (ty, form) = (self.func.ty(value), spaced.form);
        let own = Form::of_layout(ty);
        if (form.stride, form.group()) == (own.stride, 1) && (form.sign == own.sign || form.stride == ty.lane_bits()) {
            return self.finish(value, &spaced.parts);
        }
        self.note_users(value, &spaced.parts);
        let laid_out = self.lay_out(ty, spaced.clone());
        self.finish(value, &laid_out);
        *entry(&mut self.own.vectors.spaced, value.index()) = Some(Box::new(spaced));
    }

    /// The form in which `value` is computed from some operands, with nothing said of extension.
    pub(super) fn working_form(&self, value: Value, operands: &[Value]) -> Form {
        let (ty, weave) = (self.func.ty(operands[0]), &self.own.vectors.weave);
        let mut stride = Layout::of(ty).bits;
        if ty.lane_bits() == 1 {
            let wanted = weave.wanted_stride(value);
            let made = operands.iter().filter(|&&operand| !self.is_uniform(operand));
            let nearest =
                made.map(|&operand| self.form_of(operand).stride).min_by_key(|own| own.abs_diff(wanted.unwrap_or(0)));
            stride = nearest.or(wanted).unwrap_or(stride);
        }
        Form { stride, sign: None, grain: weave.grain(value) }
    }

    /// Applies `build` to each register of some operands of `value`, whose lanes are extended with `sign` if their width
    /// is odd.
    pub(super) fn map_parts(
        &mut self,
        value: Value,
        operands: &[Value],
        sign: Option<Sign>,
        mut build: impl FnMut(&mut Self, Lanes, &[Reg]) -> Reg,
    ) -> Spaced {
        let form = self.working_form(value, operands);
        let layout = form.layout(self.func.ty(value));
        let operands: SmallVec<[Parts; 3]> =
            operands.iter().map(|&arg| self.parts_as(arg, form.with_sign(sign))).collect();
        let part = |part: usize| {
            let regs: SmallVec<[Reg; 3]> = operands.iter().map(|parts| parts[part]).collect();
            build(self, Lanes::of(layout, part), &regs)
        };
        Spaced { parts: (0..layout.parts()).map(part).collect(), form }
    }

    /// Defines `value` by applying `build` to each register of its operands.
    pub(super) fn lanewise(
        &mut self,
        value: Value,
        sign: Option<Sign>,
        build: impl FnMut(&mut Self, Lanes, &[Reg]) -> Reg,
    ) {
        let result = self.map_parts(value, &self.func[value].args, sign, build);
        self.finish_spaced(value, result);
    }

    /// Moves lanes of type `ty` to another form. They are extended and reordered where they take fewer registers.
    pub(super) fn respace(&mut self, ty: Type, mut spaced: Spaced, form: Form) -> Spaced {
        if spaced.form.stride > form.stride {
            spaced = self.narrow(ty, spaced, form.stride);
        }
        if let Some(sign) = form.sign
            && spaced.form.sign != form.sign
        {
            self.fill_lanes(ty, &mut spaced, sign);
        }
        let ordered = form.grain.clamp(spaced.form.stride, form.stride);
        spaced = self.reweave(spaced, form.grain);
        if spaced.form.stride < ordered {
            spaced = self.widen_in_order(ty, spaced, ordered);
        }
        while spaced.form.stride < form.stride {
            spaced = self.widen_woven(ty, spaced);
        }
        spaced
    }

    /// The same lanes with another grain.
    pub(super) fn reweave(&mut self, spaced: Spaced, grain: u32) -> Spaced {
        let (from, form) = (spaced.form, Form { grain, ..spaced.form });
        if from.group() == form.group() {
            return Spaced { form, ..spaced };
        }
        let part = |part: usize| {
            let [low, high] = [0, 1].map(|half| from.place_of(form.chunk_in(part, half)));
            self.pick_halves([low, high].map(|(part, half)| (spaced.parts[part], half)))
        };
        Spaced { parts: (0..spaced.parts.len()).map(part).collect(), form }
    }

    fn fill_lanes(&mut self, ty: Type, spaced: &mut Spaced, sign: Sign) {
        let (layout, bits) = (spaced.form.layout(ty), ty.lane_bits());
        let is_mask = bits == 1 && spaced.form.sign == Some(Sign::Signed);
        for (index, part) in spaced.parts.iter_mut().enumerate() {
            let (at, spare) = (Lanes::of(layout, index), layout.bits - bits);
            *part = match sign {
                _ if spare == 0 || self.significant_bits(*part, at.bits, sign) <= bits => *part,
                Sign::Unsigned if is_mask => self.low_bit_of_mask(at, *part),
                Sign::Unsigned => self.and_constant(at, *part, ones(bits)),
                Sign::Signed => self.extend_in_place(at, *part, bits),
            };
        }
        spaced.form.sign = Some(sign);
    }
}
