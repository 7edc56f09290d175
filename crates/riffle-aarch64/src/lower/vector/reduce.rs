//! Reductions. The parts are joined into one register, which is then reduced by the cheapest means that its operation
//! has: an across-lanes instruction, pairwise steps, or folding the upper half onto the lower.

use riffle_codegen::lower::vector::{identity, join_tree, on_truth_values};
use riffle_ir::{Flags, NanRule, Reduction, Sign, Type, Value};

use super::defs::Def;
use super::spacing::Fill;
use super::{Layout, Neon, ones, with_lanes};
use crate::lower::{Parts, signed};
use crate::mir::Opcode::{self, *};
use crate::mir::{Extra, Reg, RegKind, Shape, Shift, reg};

/// The instructions that join two registers, neighbouring lanes, and all lanes.
struct Instructions {
    join: Opcode,
    pairwise: Option<Opcode>,
    across: Option<Opcode>,
}

fn instructions(reduction: Reduction) -> Instructions {
    let (join, pairwise, across) = match reduction {
        Reduction::Add => (Add, Some(Addp), Some(Addv)),
        Reduction::Mul => (Mul, None, None),
        Reduction::And => (And, None, None),
        Reduction::Or => (Orr, None, None),
        Reduction::Xor => (Eor, None, None),
        Reduction::Min(sign) => {
            (signed(sign, Smin, Umin), Some(signed(sign, Sminp, Uminp)), Some(signed(sign, Sminv, Uminv)))
        }
        Reduction::Max(sign) => {
            (signed(sign, Smax, Umax), Some(signed(sign, Smaxp, Umaxp)), Some(signed(sign, Smaxv, Umaxv)))
        }
        Reduction::FAdd => (Fadd, Some(Faddp), None),
        Reduction::FMul => (Fmul, None, None),
        Reduction::FMin(NanRule::Propagate) => (Fmin, Some(Fminp), Some(Fminv)),
        Reduction::FMax(NanRule::Propagate) => (Fmax, Some(Fmaxp), Some(Fmaxv)),
        Reduction::FMin(_) => (Fminnm, Some(Fminnmp), Some(Fminnmv)),
        Reduction::FMax(_) => (Fmaxnm, Some(Fmaxnmp), Some(Fmaxnmv)),
    };
    Instructions { join, pairwise, across }
}

impl Neon<'_, '_> {
    pub(super) fn reduce(&mut self, value: Value, reduction: Reduction) {
        let inst = &self.func[value];
        let vector = inst.args[inst.args.len() - 1];
        let ty = self.func.ty(vector);
        let result = match reduction {
            _ if ty.lane_bits() == 1 => self.reduce_mask(vector, reduction),
            Reduction::FAdd | Reduction::FMul => self.reduce_with_start(value, reduction),
            Reduction::Add if self.has_narrow_terms(vector) => self.total(vector),
            _ => {
                let layout = Layout::of(ty);
                let fill = if let Reduction::Min(sign) | Reduction::Max(sign) = reduction {
                    Fill { sign, bits: layout.bits }
                } else {
                    Fill::ANY
                };
                // Sums and bitwise operations carry nothing downwards, so they may work on lanes that are still spread.
                let stride = if fill == Fill::ANY && reduction != Reduction::Mul {
                    self.working_stride(ty, &[vector])
                } else {
                    layout.bits
                };
                let parts = self.spaced_at(vector, stride, fill).parts;
                self.reduce_parts(reduction, inst.ty, layout.with_bits(stride), parts)
            }
        };
        self.define(value, &[result]);
    }

    /// Whether all, any or an odd number of lanes are true, in the lowest bit.
    fn reduce_mask(&mut self, vector: Value, reduction: Reduction) -> Reg {
        use Sign::*;
        let ty = self.func.ty(vector);
        let stride = self.stride_of(vector).unwrap_or(8);
        let on_masks = match on_truth_values(reduction) {
            Reduction::And => Reduction::Min(Unsigned),
            Reduction::Xor => Reduction::Add,
            _ => Reduction::Max(Unsigned),
        };
        let fill = if on_masks == Reduction::Add || ty.lanes() == 1 { Fill::ANY } else { Fill::mask(stride) };
        let parts = self.spaced_at(vector, stride, fill).parts;
        // Both words of a 64-bit mask are the same.
        let split = if fill == Fill::ANY { 1 } else { stride.div_ceil(32) };
        self.reduce_parts(on_masks, Type::I1, Layout::new(ty.lanes() * split, stride / split), parts)
    }

    fn reduce_with_start(&mut self, value: Value, reduction: Reduction) -> Reg {
        let inst = &self.func[value];
        let vector = inst.args[1];
        let (layout, parts) = (Layout::of(self.func.ty(vector)), self.parts(vector));
        let (op, scalar) = (instructions(reduction).join, Shape::scalar(layout.bits));
        let start = self.reduction_start(value, reduction);
        if inst.flags.contains(Flags::REASSOC) {
            let total = self.reduce_parts(reduction, inst.ty, layout, parts);
            return start.map_or(total, |start| self.op(op, scalar, &[start, total]));
        }
        let (mut total, done) = match start {
            Some(start) => (start, 0),
            None if op == Fadd && layout.lanes > 1 => (self.op(Faddp, scalar, &parts[..1]), 2),
            None => (parts[0], 1),
        };
        for (part, lane) in (done..layout.lanes).map(|lane| layout.locate(lane)) {
            let next = self.lane_as_scalar(inst.ty, parts[part], layout.bits, lane);
            total = self.binary(op, scalar, total, next);
        }
        total
    }

    /// The scalar of type `ty` that joins all lanes of `layout`.
    fn reduce_parts(&mut self, reduction: Reduction, ty: Type, layout: Layout, mut parts: Parts) -> Reg {
        let Instructions { join, pairwise, across } = instructions(reduction);
        let (bits, last) = (layout.bits, parts.len() - 1);
        let mut lanes = layout.lanes_in(0).next_power_of_two();
        // An across-lanes instruction reads 64 bits at least.
        if across.is_some() && lanes > 2 {
            lanes = lanes.max(64 / bits);
        }
        parts[last] =
            self.pad(reduction, Shape::vector(bits, lanes * bits > 64), parts[last], layout.lanes_in(last), lanes);
        let mut x = self.join_all(join, Shape::vector(bits, true), parts);
        while lanes > 1 {
            let shape = Shape::vector(bits, lanes * bits > 64);
            match (across, pairwise) {
                (Some(Addv), _) if lanes == shape.lanes() => (x, lanes) = (self.add_across(shape, x), 2),
                (Some(across), _) if lanes > 2 => {
                    (x, lanes) = (self.op_to(RegKind::Vector64, across, shape, &[x], Extra::None), 2)
                }
                (_, Some(pairwise)) if lanes == 2 && (ty.is_float() || bits == 64) => {
                    x = self.op(pairwise, shape.lane(), &[x])
                }
                (_, Some(pairwise)) => x = self.op(pairwise, shape, &[x, x]),
                _ if matches!(join, And | Orr | Eor) && !shape.is_full() => {
                    return self.reduce_word(join, x, lanes, bits);
                }
                _ => {
                    let upper = lanes * bits / 2;
                    let low = if lanes == 2 && ty.is_float() { shape.lane() } else { Shape::vector(bits, false) };
                    let from = if upper == 64 {
                        Shape::D
                    } else if lanes == 2 {
                        low
                    } else {
                        Shape::vector(upper, false)
                    };
                    let high = self.op_with(Dup, from, &[x], Extra::Lane(1));
                    x = self.binary(join, low, x, high);
                }
            }
            lanes /= 2;
        }
        self.lane_as_scalar(ty, x, bits, 0)
    }

    /// Makes the lanes from `used` up to `lanes` leave a reduction as it is.
    pub(super) fn pad(&mut self, reduction: Reduction, shape: Shape, x: Reg, used: u32, lanes: u32) -> Reg {
        let (bits, missing) = (shape.lane_bits(), lanes - used);
        if missing == 0 {
            return x;
        }
        let identity = identity(reduction, bits);
        // Missing lanes that make up one wider lane take one insert.
        let is_one_piece = missing.is_power_of_two() && used.is_multiple_of(missing);
        let (piece, place) = (with_lanes(shape, (missing.next_power_of_two() * bits).min(64)), (used / missing) as u8);
        let filler = match identity {
            Some(0) if is_one_piece => return self.op_with(Ins, piece, &[x, reg::ZR], Extra::Lane(place)),
            Some(identity) => self.splat_constant(shape, identity),
            None if is_one_piece => x,
            None => self.op_with(Dup, shape, &[x], Extra::Lane(0)),
        };
        if is_one_piece {
            return self.op_with(Ins, piece, &[x, filler], Extra::Lanes(place, 0));
        }
        let mask = self
            .constant_of_lanes(shape, (0..shape.lanes()).map(|lane| Some(if lane < used { ones(bits) } else { 0 })));
        self.bit_select(shape, mask, x, filler)
    }

    /// Whether adding `reg` to a sum takes no instruction of its own.
    pub(super) fn is_product(&self, reg: Reg) -> bool {
        self.made_by(reg).is_some_and(|def| matches!(def.op, Mul | Smull | Umull | Sabdl | Uabdl))
            && self.is_absorbable(reg)
    }

    /// Joins registers as a balanced tree; or as a chain if they are products, since each is then accumulated.
    pub(super) fn join_all(&mut self, op: Opcode, shape: Shape, regs: Parts) -> Reg {
        if op == Add && regs[1..].iter().all(|&reg| self.is_product(reg)) {
            return regs[1..].iter().fold(regs[0], |sum, &product| self.binary(op, shape, sum, product));
        }
        join_tree(regs, |a, b| self.binary(op, shape, a, b))
    }

    /// A bitwise reduction of up to 64 bits, in a general register, where a shift is free.
    fn reduce_word(&mut self, op: Opcode, x: Reg, lanes: u32, bits: u32) -> Reg {
        let mut size = lanes * bits;
        let mut word = self.lane_in_general(x, size.max(32), 0);
        while size > bits {
            word = self.op_with(op, Shape::int(size), &[word, word], Extra::Shift(Shift::Lsr, (size / 2) as u8));
            size /= 2;
        }
        word
    }

    /// The sum of all lanes of `shape`, in the lowest lane.
    pub(super) fn add_across(&mut self, shape: Shape, x: Reg) -> Reg {
        let is_pairs = |def: &Def| matches!(def.op, Saddlp | Uaddlp) && def.shape.lanes() > 2;
        if let Some(pairs) =
            self.made_by(x).filter(|def| is_pairs(def) && with_lanes(def.shape, 2 * def.shape.lane_bits()) == shape)
        {
            let op = if pairs.op == Saddlp { Saddlv } else { Uaddlv };
            return self.op_to(RegKind::Vector64, op, pairs.shape, &pairs.uses[..1], Extra::None);
        }
        match shape {
            Shape::V1D => x,
            Shape::V2D => self.op(Addp, Shape::D, &[x]),
            Shape::V2S => self.op(Addp, shape, &[x, x]),
            _ => self.op_to(RegKind::Vector64, Addv, shape, &[x], Extra::None),
        }
    }
}
