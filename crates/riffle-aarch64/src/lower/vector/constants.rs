//! Vector constants: an immediate where one fits, else a load from read-only data.

use riffle_ir::{Constant, Sign, Type};

use super::spacing::Fill;
use super::{Layout, Neon, ones};
use crate::isa::imm;
use crate::lower::Parts;
use crate::mir::{Extra, Opcode, Reg, Shape, Symbol};

impl Neon<'_, '_> {
    /// A constant with its lanes `stride` apart. Each is extended as `fill` says, and repeated to fill the stride.
    pub(super) fn spaced_constant(&mut self, ty: Type, constant: &Constant, stride: u32, fill: Fill) -> Parts {
        let layout = Layout::of(ty).with_bits(stride);
        let width = fill.bits.max(ty.lane_bits()).next_power_of_two().max(8);
        let extend = |bits: u128| {
            let extended = if fill.sign == Sign::Signed { ty.signed(bits) as u64 } else { bits as u64 };
            imm::replicate(extended, width)
        };
        let part = |part: usize| {
            if let Some(bits) = constant.bits() {
                return self.splat_constant(layout.shape(part), extend(bits));
            }
            let element = |lane: u32| constant.element(part * layout.per_part() as usize + lane as usize);
            // An `undef` lane may have any value, but must still be extended. Beside a known lane it copies that.
            let elements = || (0..layout.lanes_in(part)).map(element);
            if fill.bits > ty.lane_bits()
                && elements().all(|lane| lane.is_undefined())
                && elements().any(|lane| lane == Constant::Undef)
            {
                return self.splat_constant(layout.shape(part), 0);
            }
            let lanes = (0..layout.lanes_in(part)).map(|lane| element(lane).bits().map(extend));
            let mut reg = self.constant_of_lanes(layout.shape(part), lanes);
            for lane in 0..layout.lanes_in(part) {
                if element(lane).bits().is_none() && !element(lane).is_undefined() {
                    let address = self.constant_word(&element(lane), 0);
                    reg = self.put_lane(layout.shape(part), Some(reg), lane as u8, address);
                }
            }
            reg
        };
        (0..layout.parts()).map(part).collect()
    }

    /// A register with these first lanes. Those left open continue the shortest pattern that the others allow.
    pub(super) fn constant_of_lanes(&mut self, shape: Shape, lanes: impl Iterator<Item = Option<u64>>) -> Reg {
        let width = shape.lane_bits();
        let (mut bits, mut known) = (0u128, 0u128);
        for (start, lane) in (0..128).step_by(width as usize).zip(lanes) {
            if let Some(lane) = lane {
                bits |= u128::from(lane & ones(width)) << start;
                known |= u128::from(ones(width)) << start;
            }
        }
        if known == 0 {
            return self.undef(shape.kind());
        }
        let mut pattern = None;
        let (mut folded, mut folded_known) = (bits, known);
        for period in [64, 32, 16, 8] {
            let low = u128::from(ones(period));
            if (folded ^ folded >> period) & folded_known & folded_known >> period != 0 {
                break;
            }
            (folded, folded_known) = ((folded | folded >> period) & low, (folded_known | folded_known >> period) & low);
            pattern = Some(imm::replicate(folded as u64, period));
        }
        self.constant_bits(
            pattern.map_or(bits, |pattern| u128::from(pattern) << 64 | u128::from(pattern)),
            shape.is_full(),
        )
    }

    /// A register with these bits: all 128 if `full`, else the low 64.
    pub(super) fn constant_bits(&mut self, bits: u128, full: bool) -> Reg {
        let (low, high) = (bits as u64, (bits >> 64) as u64);
        if !full || low == high {
            if let Some((op, shape, extra)) = imm::vector(low, full) {
                return self.op_to(Shape::vector(8, full).kind(), op, shape, &[], extra);
            }
            let period = [8, 16, 32].into_iter().find(|&period| imm::replicate(low, period) == low).unwrap_or(64);
            let lane = low & ones(period);
            if imm::move_sequence(lane, Shape::int(period)).len() == 1 {
                let shape = if period == 64 && !full { Shape::D } else { Shape::vector(period, full) };
                return self.op_with(Opcode::MovImm, shape, &[], Extra::Imm(lane as i64));
            }
        } else if high == 0
            && let Some((op, shape, extra)) = imm::vector(low, false)
        {
            return self.op_full(op, shape, &[], extra);
        }
        if full { self.pool_constant(bits, 16) } else { self.pool_constant(low.into(), 8) }
    }

    pub(super) fn splat_constant(&mut self, shape: Shape, lane: u64) -> Reg {
        let pattern = u128::from(imm::replicate(lane, shape.lane_bits()));
        self.constant_bits(pattern << 64 | pattern, shape.is_full())
    }

    /// The bits of a register that holds a constant.
    pub(super) fn known_bits(&self, reg: Reg) -> Option<u128> {
        let inst = self.def(reg).filter(|inst| inst.regs.len() == 1 && !inst.shape.is_int())?;
        let lane = match (inst.op, inst.extra) {
            (Opcode::LoadConstant, Extra::Symbol(Symbol::Constant(id), 0)) => {
                return Some(self.mir.constants[id].iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte)));
            }
            (Opcode::MovImm | Opcode::Movi, Extra::Imm(lane)) => lane as u64,
            (Opcode::Movi | Opcode::Mvni, Extra::ShiftedImm(byte, shift)) => u64::from(byte) << shift,
            (Opcode::Movi | Opcode::Mvni, Extra::OnesImm(byte, shift)) => ((u64::from(byte) + 1) << shift) - 1,
            (Opcode::Fmov, Extra::Imm(byte)) => imm::expand_float(byte as u8, inst.shape.lane_bits()),
            _ => return None,
        };
        let lane = if inst.op == Opcode::Mvni { !lane } else { lane };
        let pattern = u128::from(imm::replicate(lane, inst.shape.lane_bits()));
        Some((pattern << 64 | pattern) & u128::MAX >> (128 - inst.shape.bits()))
    }

    pub(super) fn is_zero(&self, reg: Reg) -> bool {
        self.known_bits(reg) == Some(0)
    }

    pub(super) fn constant_lanes(&self, reg: Reg, shape: Shape) -> Option<impl Iterator<Item = u64> + use<>> {
        let (bits, width) = (self.known_bits(reg)?, shape.lane_bits());
        Some((0..shape.lanes()).map(move |lane| (bits >> (lane * width)) as u64 & ones(width)))
    }

    /// The constant that is in every lane of `reg`.
    pub(super) fn splat_value(&self, reg: Reg, shape: Shape) -> Option<u64> {
        let mut lanes = self.constant_lanes(reg, shape)?;
        let first = lanes.next()?;
        lanes.all(|lane| lane == first).then_some(first)
    }

    pub(super) fn is_all_ones(&self, reg: Reg, shape: Shape) -> bool {
        self.splat_value(reg, shape) == Some(ones(shape.lane_bits()))
    }

    /// If `reg` is a constant, the constant whose lanes are `change` of its lanes.
    pub(super) fn fold(&mut self, reg: Reg, shape: Shape, change: impl Fn(u64) -> u64) -> Option<Reg> {
        let lanes = self.constant_lanes(reg, shape)?;
        Some(self.constant_of_lanes(shape, lanes.map(|lane| Some(change(lane)))))
    }
}
