//! Lanes that lie further apart than their layout has them, and the moves between spacings.
//!
//! A comparison's result is as wide as its operands, a truncation's lanes are still where the wide ones were, and
//! `<4 x i8>` arrives in 16-bit lanes. Such a value is defined twice: as it was made, and as its layout says. Each user
//! converts from the first to the spacing that it needs, and whatever nobody uses is swept away. Extension and
//! truncation are no more than these conversions.

use cranelift_entity::EntityRef;
pub(super) use riffle_codegen::lower::vector::Fill;
use riffle_ir::{Sign, Type, Value};
use smallvec::SmallVec;

use super::defs::Half;
use super::{Layout, Neon, entry, ones};
use crate::lower::{Parts, signed};
use crate::mir::{Extra, Opcode, Reg, Shape};

/// The lanes of a value, `stride` bits apart.
#[derive(Clone)]
pub(super) struct Spaced {
    pub parts: Parts,
    pub stride: u32,
    pub fill: Fill,
}

impl Spaced {
    pub fn raw(parts: Parts, stride: u32) -> Spaced {
        Spaced { parts, stride, fill: Fill::ANY }
    }

    pub fn laid_out(ty: Type, parts: Parts) -> Spaced {
        Spaced { parts, stride: Layout::of(ty).bits, fill: Fill::of_layout::<Shape>(ty) }
    }
}

impl Neon<'_, '_> {
    fn recorded(&self, value: Value) -> Option<&Spaced> {
        self.own.vectors.spaced.get(value.index())?.as_deref()
    }

    /// The spacing that costs nothing; none for a constant, which takes any.
    pub(super) fn stride_of(&self, value: Value) -> Option<u32> {
        let own = || Layout::of(self.func.ty(value)).bits;
        self.func.constant(value).is_none().then(|| self.recorded(value).map_or_else(own, |spaced| spaced.stride))
    }

    /// A value as it was made.
    pub(super) fn spaced(&mut self, value: Value) -> Spaced {
        self.recorded(value).cloned().unwrap_or_else(|| self.laid_out(value))
    }

    fn laid_out(&mut self, value: Value) -> Spaced {
        Spaced::laid_out(self.func.ty(value), self.parts(value))
    }

    pub(super) fn lay_out(&mut self, ty: Type, spaced: Spaced) -> Parts {
        self.respace(ty, spaced, Layout::of(ty).bits, Fill::of_layout::<Shape>(ty)).parts
    }

    pub(super) fn spaced_at(&mut self, value: Value, stride: u32, fill: Fill) -> Spaced {
        let (func, ty) = (self.func, self.func.ty(value));
        if let Some(constant) = func.constant(value) {
            let fill = if ty.lane_bits() == 1 && fill.bits <= 1 { Fill::mask(stride) } else { fill };
            return Spaced { parts: self.spaced_constant(ty, constant, stride, fill), stride, fill };
        }
        let spaced = if stride == Layout::of(ty).bits && fill == Fill::of_layout::<Shape>(ty) {
            self.laid_out(value)
        } else {
            self.spaced(value)
        };
        self.respace(ty, spaced, stride, fill)
    }

    pub(super) fn finish_spaced(&mut self, value: Value, spaced: Spaced) {
        let ty = self.func.ty(value);
        let (stride, fill) = (Layout::of(ty).bits, Fill::of_layout::<Shape>(ty));
        if spaced.stride == stride && spaced.fill == fill {
            return self.finish(value, &spaced.parts);
        }
        let laid_out = self.lay_out(ty, spaced.clone());
        self.note_users(value, &spaced.parts);
        self.finish(value, &laid_out);
        *entry(&mut self.own.vectors.spaced, value.index()) = Some(Box::new(spaced));
    }

    /// The spacing at which to work on lanes of type `ty` that come from `operands`.
    ///
    /// Lanes that do not fill 64 bits stay spread over them if all operands are spread: an instruction works on the
    /// gaps too, to no harm.
    pub(super) fn working_stride(&self, ty: Type, operands: &[Value]) -> u32 {
        let layout = Layout::of(ty);
        let least = operands.iter().filter_map(|&operand| self.stride_of(operand)).min();
        let spread = 64 / layout.lanes.next_power_of_two();
        match least {
            Some(least) if ty.lane_bits() == 1 => least,
            Some(least) if least > layout.bits && layout.lanes > 1 => spread.max(layout.bits),
            _ => layout.bits,
        }
    }

    /// Applies `build` to each register of some operands, whose lanes are extended with `sign` if their width is odd.
    /// Returns the results, and the width of the lanes that `build` saw.
    pub(super) fn map_parts(
        &mut self,
        operands: &[Value],
        sign: Option<Sign>,
        mut build: impl FnMut(&mut Self, Shape, &[Reg]) -> Reg,
    ) -> (Spaced, u32) {
        let ty = self.func.ty(operands[0]);
        let stride = self.working_stride(ty, operands);
        let layout = Layout::of(ty).with_bits(stride);
        let bits = if ty.lane_bits() == 1 { stride } else { Layout::of(ty).bits };
        let fill = if ty.lane_bits() < bits { sign.map_or(Fill::ANY, |sign| Fill { sign, bits }) } else { Fill::ANY };
        let operands: SmallVec<[Parts; 3]> =
            operands.iter().map(|&arg| self.spaced_at(arg, stride, fill).parts).collect();
        let part = |part: usize| {
            let regs: SmallVec<[Reg; 3]> = operands.iter().map(|parts| parts[part]).collect();
            // A lone float gets a scalar instruction, which exists for more operations and raises no stray exception.
            let is_scalar = ty.is_float() && layout.lanes_in(part) == 1;
            build(
                self,
                if is_scalar { Shape::scalar(bits) } else { Shape::vector(bits, layout.shape(part).is_full()) },
                &regs,
            )
        };
        (Spaced::raw((0..layout.parts()).map(part).collect(), stride), bits)
    }

    /// Defines `value` by applying `build` to each register of its operands.
    pub(super) fn lanewise(
        &mut self,
        value: Value,
        sign: Option<Sign>,
        build: impl FnMut(&mut Self, Shape, &[Reg]) -> Reg,
    ) {
        let func = self.func;
        let (result, _) = self.map_parts(&func[value].args, sign, build);
        self.finish_spaced(value, result);
    }

    /// Moves lanes of type `ty` to another spacing, and fills them. The filling is done where there are fewer registers.
    pub(super) fn respace(&mut self, ty: Type, mut spaced: Spaced, stride: u32, fill: Fill) -> Spaced {
        let layout = Layout::of(ty);
        let is_filled = fill.bits > ty.lane_bits();
        if layout.lanes <= 2 && spaced.stride != stride {
            let (least, most) = (spaced.stride.min(stride), spaced.stride.max(stride));
            if (stride == least || !is_filled) && (most > 2 * least || layout.lanes == 1) {
                spaced = self.move_second_lane(layout.lanes, spaced, stride);
            }
        }
        while spaced.stride > stride {
            spaced.parts = self.narrow_parts(Opcode::Xtn, layout.with_bits(spaced.stride), &spaced.parts);
            spaced.stride /= 2;
            spaced.fill.bits = spaced.fill.bits.min(spaced.stride);
        }
        let near = Fill { bits: fill.bits.min(spaced.stride), ..fill };
        if !spaced.fill.satisfies(near, ty) {
            self.fill_lanes(ty, &mut spaced, near);
        }
        if is_filled && !spaced.fill.satisfies(near, Type::I1) {
            spaced.fill = near;
        }
        let is_zero_extension = spaced.fill == Fill { sign: Sign::Unsigned, bits: spaced.stride };
        let direct = (is_zero_extension && stride >= 4 * spaced.stride && self.in_loop())
            .then(|| self.spread_over_zeros(layout.with_bits(spaced.stride), &spaced.parts, stride, false));
        while spaced.stride < stride {
            let is_mask = ty.lane_bits() == 1 && spaced.fill == Fill::mask(spaced.stride);
            spaced.parts = self.widen_parts(layout.with_bits(spaced.stride), &spaced.parts, spaced.fill.sign, is_mask);
            if spaced.fill.bits == spaced.stride {
                spaced.fill.bits *= 2;
            }
            spaced.stride *= 2;
        }
        // A user that widens by itself still finds the last step.
        for (part, direct) in spaced.parts.iter_mut().zip(direct.into_iter().flatten()) {
            *entry(&mut self.own.vectors.twins, direct.index()) = Some(std::mem::replace(part, direct));
        }
        spaced
    }

    /// Moves each lane of `layout` to the bottom or the top of a `stride`-bit lane of zeros.
    pub(super) fn spread_over_zeros(&mut self, layout: Layout, parts: &[Reg], stride: u32, to_top: bool) -> Parts {
        let (wide, own, size) = (layout.with_bits(stride), layout.bits as usize / 8, stride as usize / 8);
        let part = |part: usize| {
            let index = |byte: usize| match (byte % size).checked_sub(if to_top { size - own } else { 0 }) {
                Some(offset) if offset < own => ((16 * part + byte) / size * own % 16 + offset) as u8,
                _ => u8::MAX,
            };
            let shape = Shape::vector(8, wide.shape(part).is_full());
            let indices = self.constant_bits(u128::from_le_bytes(std::array::from_fn(index)), shape.is_full());
            self.op(Opcode::Tbl, shape, &[parts[part * own / size], indices])
        };
        (0..wide.parts()).map(part).collect()
    }

    /// Changes the spacing of one or two lanes, by any factor, in at most one instruction.
    fn move_second_lane(&mut self, lanes: u32, mut spaced: Spaced, stride: u32) -> Spaced {
        let bits = spaced.stride.min(stride);
        if lanes == 2 {
            let (reg, places) = (spaced.parts[0], Extra::Lanes((stride / bits) as u8, (spaced.stride / bits) as u8));
            spaced.parts[0] = self.op_with(Opcode::Ins, Shape::vector(bits, stride == 64), &[reg, reg], places);
        }
        Spaced { stride, fill: Fill { bits: spaced.fill.bits.min(bits), ..spaced.fill }, ..spaced }
    }

    fn fill_lanes(&mut self, ty: Type, spaced: &mut Spaced, fill: Fill) {
        let (layout, width) = (Layout::of(ty).with_bits(spaced.stride), ty.lane_bits());
        for (index, part) in spaced.parts.iter_mut().enumerate() {
            let shape = Shape::vector(fill.bits, layout.shape(index).is_full());
            *part = if width == 1 && spaced.fill.bits >= fill.bits {
                self.negate(shape, *part)
            } else if width == 1 && fill.sign == Sign::Signed && spaced.fill == Fill::mask(fill.bits / 2) {
                self.op(Opcode::Trn1, Shape::vector(fill.bits / 2, shape.is_full()), &[*part, *part])
            } else if self.significant_bits(*part, fill.bits, fill.sign) <= width {
                *part
            } else if fill.sign == Sign::Unsigned {
                let mask = self.splat_constant(shape, ones(width));
                self.and(shape, *part, mask)
            } else {
                let top = self.shift_left(shape, *part, fill.bits - width);
                self.shift_right(Sign::Signed, shape, top, fill.bits - width)
            };
        }
        spaced.fill = fill;
    }

    /// The halves of some parts that hold lanes: one for each part of the layout with lanes twice as wide.
    pub(super) fn halves(&self, layout: Layout, parts: &[Reg]) -> SmallVec<[Half; 8]> {
        let half = |index: usize| match (parts[index / 2], index % 2) {
            (reg, 0) => self.low_half(reg),
            (reg, _) => Half { reg, high: true },
        };
        (0..layout.with_bits(2 * layout.bits).parts()).map(half).collect()
    }

    /// Extends lanes to twice their width.
    pub(super) fn widen_parts(&mut self, layout: Layout, parts: &[Reg], sign: Sign, is_mask: bool) -> Parts {
        self.halves(layout, parts).into_iter().map(|half| self.widen(half, layout.bits, sign, is_mask)).collect()
    }

    pub(super) fn widen(&mut self, half: Half, bits: u32, sign: Sign, is_mask: bool) -> Reg {
        let (shape, full) = (Shape::vector(bits, half.high), Shape::vector(bits, true));
        if sign == Sign::Unsigned
            && let Some(def) = self.absorb_any(half.reg, shape)
            && let Opcode::Sabd | Opcode::Uabd = def.op
        {
            let long = if def.op == Opcode::Sabd { Opcode::Sabdl } else { Opcode::Uabdl };
            let [a, b] =
                [0, 1].map(|i| if half.high { Half { reg: def.uses[i], ..half } } else { self.low_half(def.uses[i]) });
            return self.long(long, bits, None, a, b);
        }
        // Permutes run on twice as many pipes as shifts do.
        let zip = if half.high { Opcode::Zip2 } else { Opcode::Zip1 };
        if is_mask && self.in_loop() {
            return self.op(zip, full, &[half.reg, half.reg]);
        }
        if sign == Sign::Unsigned && self.in_loop() {
            let zero = self.constant_bits(0, true);
            return self.op(zip, full, &[half.reg, zero]);
        }
        self.op_full(signed(sign, Opcode::Sshll, Opcode::Ushll), shape, &[half.reg], Extra::Imm(0))
    }
}
