//! Bitwise instructions on one register. Inversions are absorbed or pushed outwards, and masks become bit selects.

use riffle_ir::Sign;

use super::{Neon, ones, with_lanes};
use crate::cpu::Features;
use crate::isa::imm;
use crate::mir::Opcode::{self, *};
use crate::mir::{Extra, Reg, Shape};

impl Neon<'_, '_> {
    fn bitwise(&mut self, op: Opcode, shape: Shape, uses: &[Reg]) -> Reg {
        self.op(op, with_lanes(shape, 8), uses)
    }

    /// The operands of the bitwise `op` of two registers that made `reg`.
    fn bitwise_operands(&self, op: Opcode, reg: Reg, shape: Shape) -> Option<[Reg; 2]> {
        let def = self.made_as(reg, op, with_lanes(shape, 8)).filter(|def| def.extra == Extra::None)?;
        Some([def.uses[0], def.uses[1]])
    }

    pub(super) fn inverse_of(&self, reg: Reg, shape: Shape) -> Option<Reg> {
        self.bitwise_operands(Mvn, reg, shape).map(|uses| uses[0])
    }

    /// The register and the constant, repeated in each 64 bits, of which `reg` is the `and`.
    pub(super) fn masked_by_constant(&self, reg: Reg, shape: Shape) -> Option<(Reg, u64)> {
        let def = self.made_by(reg).filter(|def| def.shape.bits() >= shape.bits())?;
        match (def.op, def.extra) {
            (Bic, Extra::ShiftedImm(byte, shift)) => {
                Some((def.uses[0], !imm::replicate(u64::from(byte) << shift, def.shape.lane_bits())))
            }
            (And, _) => Some((def.uses[0], self.splat_value(def.uses[1], with_lanes(shape, 64))?)),
            _ => None,
        }
    }

    pub(super) fn not(&mut self, shape: Shape, x: Reg) -> Reg {
        if let Some(inverse) = self.inverse_of(x, shape).or_else(|| self.fold(x, shape, |lane| !lane)) {
            return inverse;
        }
        if self.is_absorbable(x) {
            if let Some(opposite) = self.opposite_comparison(x, shape) {
                return opposite;
            }
            for (op, opposite) in [(Bic, Orn), (Orn, Bic)] {
                if let Some([a, b]) = self.bitwise_operands(op, x, shape) {
                    return self.bitwise(opposite, shape, &[b, a]);
                }
            }
        }
        self.bitwise(Mvn, shape, &[x])
    }

    pub(super) fn and(&mut self, shape: Shape, a: Reg, b: Reg) -> Reg {
        let (a, b) = if self.known_bits(a).is_some() { (b, a) } else { (a, b) };
        if let Some(mask) = self.splat_value(b, with_lanes(shape, 64)) {
            if mask == 0 || mask == u64::MAX {
                return if mask == 0 { b } else { a };
            }
            let lane = mask & ones(shape.lane_bits());
            let is_low_bits = (lane + 1).is_power_of_two() && imm::replicate(lane, shape.lane_bits()) == mask;
            if is_low_bits && self.significant_bits(a, shape.lane_bits(), Sign::Unsigned) <= lane.count_ones() {
                return a;
            }
            if is_low_bits && self.is_mask(a, shape) {
                return self.shift_right(Sign::Unsigned, shape, a, shape.lane_bits() - lane.count_ones());
            }
            if let Some(result) = self.with_immediate(Bic, shape, a, !mask) {
                return result;
            }
        }
        self.join_inverted([And, Bic, Orr], shape, a, b)
    }

    pub(super) fn or(&mut self, shape: Shape, a: Reg, b: Reg) -> Reg {
        let (a, b) = if self.known_bits(a).is_some() { (b, a) } else { (a, b) };
        if let Some(mask) = self.splat_value(b, with_lanes(shape, 64)) {
            if mask == 0 || mask == u64::MAX {
                return if mask == 0 { a } else { b };
            }
            if let Some(result) = self.with_immediate(Orr, shape, a, mask) {
                return result;
            }
        }
        let merged = [(a, b), (b, a)]
            .into_iter()
            .find_map(|(a, b)| self.insert_shifted(shape, a, b).or_else(|| self.merge(shape, a, b)));
        merged.unwrap_or_else(|| self.join_inverted([Orr, Orn, And], shape, a, b))
    }

    /// `Orr` or `Bic` with an immediate. It overwrites its operand, so in a loop a hoisted constant is better than a copy.
    fn with_immediate(&mut self, op: Opcode, shape: Shape, x: Reg, pattern: u64) -> Option<Reg> {
        let (shape, extra) = imm::shifted_byte(pattern, shape.is_full())?;
        (!self.in_loop() || self.is_absorbable(x)).then(|| self.op_with(op, shape, &[x], extra))
    }

    /// `and` or `or`, given as itself, its form that inverts the second operand, and its dual.
    fn join_inverted(&mut self, [op, inverting, dual]: [Opcode; 3], shape: Shape, a: Reg, b: Reg) -> Reg {
        match [a, b].map(|reg| self.inverse_of(reg, shape)) {
            _ if a == b => a,
            [Some(x), Some(y)] if self.is_absorbable(a) && self.is_absorbable(b) => {
                let joined = self.bitwise(dual, shape, &[x, y]);
                self.not(shape, joined)
            }
            [_, Some(y)] => self.bitwise(inverting, shape, &[a, y]),
            [Some(x), _] => self.bitwise(inverting, shape, &[b, x]),
            _ => self.bitwise(op, shape, &[a, b]),
        }
    }

    /// `kept | shifted` as a shift and insert, where `kept` has no bits but those that the shift leaves empty.
    fn insert_shifted(&mut self, shape: Shape, kept: Reg, shifted: Reg) -> Option<Reg> {
        let bits = shape.lane_bits();
        let shift = self.absorb_any(shifted, shape)?;
        let count = shift.immediate().filter(|&count| count < bits)?;
        let (op, vacated) = match shift.op {
            Shl => (Sli, (1 << count) - 1),
            Ushr => (Sri, !(ones(bits) >> count)),
            _ => return None,
        };
        let other = self.made_in(kept, shape);
        let kept = match (self.masked_by_constant(kept, shape), other) {
            (Some((source, mask)), _) if mask == imm::replicate(vacated, bits) => source,
            (_, Some(other)) if op == Sri && other.op == Shl && other.immediate() == Some(bits - count) => {
                return Some(self.join_shifted(shape, other.uses[0], shift.uses[0], bits - count));
            }
            (_, Some(other)) if other.op == Ushr && other.immediate() == Some(bits - count) && op == Sli => {
                return None;
            }
            _ if op == Sli && self.significant_bits(kept, bits, Sign::Unsigned) <= count => kept,
            _ => return None,
        };
        Some(self.op_with(op, shape, &[kept, shift.uses[0]], shift.extra))
    }

    /// `(x & mask) | (y & !mask)` as a bit select.
    fn merge(&mut self, shape: Shape, a: Reg, b: Reg) -> Option<Reg> {
        if !self.is_absorbable(a) || !self.is_absorbable(b) {
            return None;
        }
        if let [Some((x, mask)), Some((y, other))] = [a, b].map(|reg| self.masked_by_constant(reg, shape))
            && mask == !other
        {
            let mask = self.splat_constant(with_lanes(shape, 64), mask);
            return Some(self.bit_select(shape, mask, x, y));
        }
        let [p, q] = self.bitwise_operands(And, a, shape)?;
        if let Some([y, mask]) = self.bitwise_operands(Bic, b, shape) {
            return (mask == p || mask == q).then(|| self.bit_select(shape, mask, if mask == p { q } else { p }, y));
        }
        let [y, other] = self.bitwise_operands(And, b, shape)?;
        let differing = (self.known_bits(q)? ^ self.known_bits(other)?).trailing_ones();
        (differing >= shape.bits()).then(|| self.bit_select(shape, q, p, y))
    }

    pub(super) fn xor(&mut self, shape: Shape, a: Reg, b: Reg) -> Reg {
        for (a, b) in [(a, b), (b, a)] {
            if self.is_zero(b) {
                return a;
            }
            if self.is_all_ones(b, shape) {
                return self.not(shape, a);
            }
            if self.is_absorbable(a)
                && let Some(fused) = self.absorb_into_xor(shape, a, b)
            {
                return fused;
            }
        }
        self.bitwise(Eor, shape, &[a, b])
    }

    fn absorb_into_xor(&mut self, shape: Shape, inner: Reg, y: Reg) -> Option<Reg> {
        // `((x ^ y) & mask) ^ y` selects between `x` and `y`.
        for op in [And, Bic] {
            let Some([p, q]) = self.bitwise_operands(op, inner, shape) else { continue };
            for &(difference, mask) in &[(p, q), (q, p)][..if op == And { 2 } else { 1 }] {
                if let Some([first, second]) =
                    self.bitwise_operands(Eor, difference, shape).filter(|pair| pair.contains(&y))
                {
                    let x = if first == y { second } else { first };
                    return Some(if op == And {
                        self.bit_select(shape, mask, x, y)
                    } else {
                        self.bit_select(shape, mask, y, x)
                    });
                }
            }
        }
        if !self.target.features.contains(Features::SHA3) || !shape.is_full() {
            return None;
        }
        let fused = [(Eor, Eor3), (Bic, Bcax)]
            .into_iter()
            .find_map(|(op, fused)| Some((fused, self.bitwise_operands(op, inner, shape)?)));
        fused.map(|(fused, [p, q])| self.op(fused, Shape::V16B, &[y, p, q]))
    }

    /// The bits of `then` where `mask` is set, and those of `otherwise` elsewhere.
    pub(super) fn bit_select(&mut self, shape: Shape, mask: Reg, then: Reg, otherwise: Reg) -> Reg {
        let (mask, then, otherwise) =
            self.inverse_of(mask, shape).map_or((mask, then, otherwise), |mask| (mask, otherwise, then));
        let words = with_lanes(shape, 64);
        match [then, otherwise].map(|reg| self.splat_value(reg, words)) {
            [_, Some(0)] => self.and(shape, mask, then),
            [Some(u64::MAX), _] => self.or(shape, mask, otherwise),
            [Some(0), Some(u64::MAX)] => self.not(shape, mask),
            [Some(0), _] => self.bitwise(Bic, shape, &[otherwise, mask]),
            [_, Some(u64::MAX)] => self.bitwise(Orn, shape, &[then, mask]),
            _ if then == otherwise => then,
            _ => self
                .select_one_lane(shape, mask, then, otherwise)
                .unwrap_or_else(|| self.bitwise(Bsl, shape, &[mask, then, otherwise])),
        }
    }

    /// A bit select as an insert, if its mask is a constant that takes a single lane from one side.
    fn select_one_lane(&mut self, shape: Shape, mask: Reg, then: Reg, otherwise: Reg) -> Option<Reg> {
        if self.in_loop() {
            return None;
        }
        let mask = self.known_bits(mask)?;
        let all = u128::MAX >> (128 - shape.bits().max(64));
        [(mask & all, otherwise, then), (!mask & all, then, otherwise)].into_iter().find_map(|(taken, into, from)| {
            let (start, bits) = (taken.trailing_zeros(), taken.count_ones());
            let is_lane = matches!(bits, 8 | 16 | 32 | 64) && start % bits == 0 && taken >> start == ones(bits).into();
            if !is_lane {
                return None;
            }
            let lane = (start / bits) as u8;
            Some(self.op_with(Ins, with_lanes(shape, bits), &[into, from], Extra::Lanes(lane, lane)))
        })
    }
}
