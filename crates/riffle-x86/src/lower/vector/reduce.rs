//! Reductions. The parts are joined into one register, whose upper half is then folded onto its lower until one lane
//! is left. The minima and maxima of 8 and 16 bits go through `vphminposuw`.

use riffle_codegen::lower::vector::{identity, join_tree};
use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Flags, Op, Reduction, Type, Value};

use super::spacing::Form;
use super::{Avx, Lanes, Layout};
use crate::lower::Parts;
use crate::mir::Opcode::*;
use crate::mir::{Reg, Shape};

impl Avx<'_, '_> {
    pub(super) fn reduce(&mut self, value: Value, reduction: Reduction) {
        let inst = &self.func[value];
        let vector = inst.args[inst.args.len() - 1];
        let (ty, bits) = (self.func.ty(vector), Layout::of(self.func.ty(vector)).bits);
        let result = match reduction {
            _ if ty.lane_bits() == 1 => self.reduce_mask(vector, reduction),
            Reduction::FAdd | Reduction::FMul => self.reduce_with_start(value, reduction),
            Reduction::Add => {
                let total = self.total(vector);
                self.lane_as_scalar(inst.ty, total, bits, 0)
            }
            _ => {
                let own = self.form_of(vector);
                let form = match reduction {
                    Reduction::Min(sign) | Reduction::Max(sign) => Form { stride: bits, sign: Some(sign), ..own },
                    Reduction::Mul => Form { stride: bits, sign: None, ..own },
                    _ => own,
                };
                let parts = self.parts_as(vector, form);
                let joined = self.reduce_parts(reduction, inst.flags, form.layout(ty), parts);
                self.lane_as_scalar(inst.ty, joined, bits, 0)
            }
        };
        self.define(value, &[result]);
    }

    fn reduce_with_start(&mut self, value: Value, reduction: Reduction) -> Reg {
        let inst = &self.func[value];
        let vector = inst.args[1];
        let (layout, parts) = (Layout::of(self.func.ty(vector)), self.parts(vector));
        let op = [[Vaddss, Vaddsd], [Vmulss, Vmulsd]][usize::from(reduction == Reduction::FMul)]
            [usize::from(layout.bits == 64)];
        let mut total = self.reduction_start(value, reduction);
        let mut join = |avx: &mut Self, next: Reg| {
            *total.insert(total.map_or(next, |total| avx.op(op, Shape::vector(layout.bits), &[total, next])))
        };
        if inst.flags.contains(Flags::REASSOC) {
            let joined = self.reduce_parts(reduction, Flags::empty(), layout, parts);
            return join(self, joined);
        }
        (0..layout.lanes).map(|lane| layout.locate(lane)).fold(parts[0], |_, (part, lane)| {
            let next = self.lane_as_scalar(inst.ty, parts[part], layout.bits, lane);
            join(self, next)
        })
    }

    pub(super) fn join(&mut self, reduction: Reduction, flags: Flags, at: Lanes, a: Reg, b: Reg) -> Reg {
        let floats = Lanes { is_float: true, ..at };
        match reduction.op() {
            Op::Add => self.add(at, a, b),
            Op::Mul => self.multiply(at, a, b),
            Op::And => self.and(at, a, b),
            Op::Or => self.or(at, a, b),
            Op::Xor => self.xor(at, a, b),
            op @ (Op::Min(sign) | Op::Max(sign)) => self.extremum(op == Op::Max(sign), sign, at, a, b),
            op @ (Op::FMin(rule) | Op::FMax(rule)) => {
                let ty = if at.bits == 32 { Type::F32 } else { Type::F64 }.vector(at.count() as u32);
                self.extremum_of(ty, at.shape(), (op == Op::FMin(rule), rule, flags), [a, b], None)
            }
            op => self.float_arithmetic(op, floats, a, b),
        }
    }

    /// A register whose lowest lane joins all lanes of `layout`.
    fn reduce_parts(&mut self, reduction: Reduction, flags: Flags, layout: Layout, mut parts: Parts) -> Reg {
        let (at, last) = (Lanes::of(layout, 0), parts.len() - 1);
        let mut lanes = layout.lanes_in(0).next_power_of_two();
        parts[last] = self.pad(reduction, at, parts[last], layout.lanes_in(last), lanes);
        let mut x = join_tree(parts, |a, b| self.join(reduction, flags, at, a, b));
        while lanes > 1 {
            if let Reduction::Min(sign) | Reduction::Max(sign) = reduction
                && at.bits <= 16
                && lanes * at.bits == 128
            {
                let flipped = if reduction == Reduction::Max(sign) { u64::MAX } else { 0 }
                    ^ u64::from(sign == Signed) << (at.bits - 1);
                return self.least_lane(at.half(), x, flipped);
            }
            lanes /= 2;
            let high = self.bytes_from(x, lanes * at.bits / 8);
            x = self.join(reduction, flags, at.half(), x, high);
        }
        x
    }

    /// The lane that is least once these bits are flipped.
    fn least_lane(&mut self, at: Lanes, x: Reg, flipped: u64) -> Reg {
        let mut x = self.xor_constant(at, x, flipped);
        if at.bits == 8 {
            let odd = self.shift_right(Unsigned, at.with_bits(16), x, 8);
            x = self.extremum(false, Unsigned, at, x, odd);
        }
        let least = self.emit(Vphminposuw, at, &[x]);
        self.xor_constant(at, least, flipped)
    }

    /// Makes the lanes from `used` up to `lanes` leave a reduction as it is.
    pub(super) fn pad(&mut self, reduction: Reduction, at: Lanes, x: Reg, used: u32, lanes: u32) -> Reg {
        if used == lanes {
            return x;
        }
        let filler = match identity(reduction, at.bits) {
            Some(identity) => self.splat_constant(at, identity),
            None => self.repeat(at, x),
        };
        let kept = (0..lanes).map(|lane| Some(if lane < used { u64::MAX } else { 0 }));
        let mask = self.constant_of_lanes(at, kept);
        self.blend(at, mask, x, filler)
    }
}
