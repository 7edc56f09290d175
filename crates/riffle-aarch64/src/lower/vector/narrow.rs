//! Instructions that halve the width of lanes, with the shifts and sums that they absorb.

use riffle_ir::Sign;

use super::defs::Def;
use super::{Layout, Neon};
use crate::isa;
use crate::lower::Parts;
use crate::mir::Opcode::{self, *};
use crate::mir::{Extra, Reg, RegKind, Shape, reg};

/// A narrowing instruction, a right shift before it, and the one instruction that does both.
const SHIFTING: [(Opcode, Opcode, Opcode); 10] = [
    (Xtn, Ushr, Shrn),
    (Xtn, Sshr, Shrn),
    (Xtn, Urshr, Rshrn),
    (Xtn, Srshr, Rshrn),
    (Sqxtn, Sshr, Sqshrn),
    (Sqxtn, Srshr, Sqrshrn),
    (Sqxtun, Sshr, Sqshrun),
    (Sqxtun, Srshr, Sqrshrun),
    (Uqxtn, Ushr, Uqshrn),
    (Uqxtn, Urshr, Uqrshrn),
];

/// A narrowing shift by the whole narrow width, a sum before it, and the one instruction that does both.
const HIGH_HALF: [(Opcode, Opcode, Opcode); 4] =
    [(Shrn, Add, Addhn), (Shrn, Sub, Subhn), (Rshrn, Add, Raddhn), (Rshrn, Sub, Rsubhn)];

/// Whether the instruction has a `2` form, which narrows into the upper half of a register and keeps the lower.
fn narrows(op: Opcode) -> bool {
    matches!(op, Fcvtn | Fcvtxn | Bfcvtn) || SHIFTING.iter().chain(&HIGH_HALF).any(|row| op == row.0 || op == row.2)
}

fn fused(table: &[(Opcode, Opcode, Opcode)], outer: Opcode, inner: Opcode) -> Option<Opcode> {
    table.iter().find(|row| (row.0, row.1) == (outer, inner)).map(|row| row.2)
}

impl Neon<'_, '_> {
    /// Narrows the parts of `layout` with `Xtn`, one of its saturating forms, or a float conversion.
    pub(super) fn narrow_parts(&mut self, op: Opcode, layout: Layout, parts: &[Reg]) -> Parts {
        let pair = |(index, pair): (usize, &[Reg])| match *pair {
            [low, high] => self.narrow_pair(op, layout.shape(2 * index + 1), low, high),
            _ => self.narrow(op, layout.shape(2 * index), pair[0], Extra::None),
        };
        parts.chunks(2).enumerate().map(pair).collect()
    }

    /// Narrows one register, whose arrangement is `wide`, into 64 bits.
    pub(super) fn narrow(&mut self, op: Opcode, wide: Shape, reg: Reg, extra: Extra) -> Reg {
        let bits = wide.lane_bits();
        if op == Xtn {
            if let Some(half) =
                [Sign::Unsigned, Sign::Signed].into_iter().find_map(|sign| self.extension(reg, bits, sign))
            {
                return self.lowered_half(half);
            }
            if let Some(lanes) = self.constant_lanes(reg, wide) {
                return self.constant_of_lanes(Shape::vector(bits / 2, false), lanes.map(Some));
            }
            if let Some(inverted) = self.inverse_of(reg, wide)
                && self.is_absorbable(reg)
            {
                let narrow = self.op(Xtn, Shape::vector(bits / 2, false), &[inverted]);
                return self.not(Shape::V8B, narrow);
            }
        }
        let def = self.narrowing(op, wide, reg, extra);
        self.op_with(def.op, def.shape, def.operands(), def.extra)
    }

    /// The instruction that narrows `reg` and absorbs the most.
    fn narrowing(&self, op: Opcode, wide: Shape, reg: Reg, extra: Extra) -> Def {
        let bits = wide.lane_bits() / 2;
        let shape = if wide.is_vector() { Shape::vector(bits, false) } else { Shape::scalar(bits) };
        let mut def = Def { op, shape, uses: [reg, reg::ZR, reg::ZR], extra };
        let source = |def: &Def| self.absorb_any(def.uses[0], wide);
        if wide.is_vector()
            && let Some(shift) = source(&def)
            && let (Some(op), Some(count)) = (fused(&SHIFTING, def.op, shift.op), shift.immediate())
            && count <= bits
        {
            def = Def { op, shape, ..shift };
        }
        if def.immediate() == Some(bits)
            && let Some(sum) = source(&def)
            && let Some(op) = fused(&HIGH_HALF, def.op, sum.op)
        {
            def = Def { op, shape, ..sum };
        }
        def
    }

    fn narrow_pair(&mut self, op: Opcode, high_shape: Shape, low: Reg, high: Reg) -> Reg {
        let wide = Shape::vector(high_shape.lane_bits(), true);
        let (bits, full) = (wide.lane_bits() / 2, Shape::vector(wide.lane_bits() / 2, true));
        let [first, second] =
            [(low, wide), (high, high_shape)].map(|(reg, shape)| self.narrowing(op, shape, reg, Extra::None));
        if [first, second].iter().all(|def| def.op == Shrn && def.immediate() == Some(bits)) {
            return self.op(Uzp2, full, &[first.uses[0], second.uses[0]]);
        }
        if first.op == Xtn || second.op == Xtn {
            if let [Some(a), Some(b)] = [low, high].map(|reg| self.inverse_of(reg, wide))
                && self.is_absorbable(low)
                && self.is_absorbable(high)
            {
                let narrow = self.op(Uzp1, full, &[a, b]);
                return self.not(full, narrow);
            }
            return self.op(Uzp1, full, &[low, high]);
        }
        let kept = self.op_with(first.op, first.shape, first.operands(), first.extra);
        self.narrow_into_high_half(kept, second)
    }

    fn narrow_into_high_half(&mut self, low: Reg, def: Def) -> Reg {
        let uses = [low, def.uses[0], def.uses[1]];
        self.op_with(def.op, Shape::vector(def.shape.lane_bits(), true), &uses[..=def.operands().len()], def.extra)
    }

    /// One register from the low halves of two.
    pub(super) fn join_halves(&mut self, low: Reg, high: Reg) -> Reg {
        if self.splat_value(high, Shape::V1D) == Some(0) {
            // An instruction with a 64-bit result clears the upper half.
            let clears =
                |def: &Def| isa::result_kind(def.op, def.shape, &def.extra) == RegKind::Vector64 && def.op != Ins;
            let is_repeatable =
                self.is_absorbable(low) && self.def(low).is_some_and(|inst| inst.is_pure() && !inst.op.is_pseudo());
            return match self.made_by(low).filter(|def| is_repeatable && clears(def)) {
                Some(def) => self.op_full(def.op, def.shape, def.operands(), def.extra),
                None => self.op_full(Fmov, Shape::D, &[low], Extra::None),
            };
        }
        self.join_narrowed(low, high).unwrap_or_else(|| match [low, high].map(|reg| self.low_half(reg)) {
            [first, second] if first.high && second.high => self.op(Zip2, Shape::V2D, &[first.reg, second.reg]),
            _ => self.op(Zip1, Shape::V2D, &[low, high]),
        })
    }

    /// Has the narrowing instruction that made `high` write the upper half of `low` instead.
    fn join_narrowed(&mut self, low: Reg, high: Reg) -> Option<Reg> {
        let narrowing = |def: Def| match def.op {
            Uzp1 if def.shape.is_full() && def.shape.lane_bits() < 64 => Some(Def {
                op: Xtn,
                shape: Shape::vector(def.shape.lane_bits(), false),
                uses: [def.uses[0], reg::ZR, reg::ZR],
                ..def
            }),
            _ => (def.shape.is_vector() && !def.shape.is_full()).then_some(def),
        };
        let def = narrowing(self.made_by(high)?)?;
        if def.op == Xtn
            && let Some(first) = self.made_in(low, def.shape).and_then(narrowing).filter(|first| first.op == Xtn)
        {
            return Some(self.op(Uzp1, Shape::vector(def.shape.lane_bits(), true), &[first.uses[0], def.uses[0]]));
        }
        (narrows(def.op) && self.is_absorbable(high)).then(|| self.narrow_into_high_half(low, def))
    }
}
