//! Looks through the machine instruction that made a register.

use riffle_ir::Sign;

use super::{Neon, ones};
use crate::isa::imm;
use crate::lower::signed;
use crate::mir::{Extra, Opcode, Reg, RegKind, Shape, reg};

/// How many instructions deep the size of a lane's value is traced.
const MAX_RANGE_DEPTH: u32 = 3;

/// A vector instruction, spelled in one way where several mean the same.
#[derive(Clone, Copy)]
pub(super) struct Def {
    pub op: Opcode,
    pub shape: Shape,
    /// Padded with the zero register.
    pub uses: [Reg; 3],
    pub extra: Extra,
}

impl Def {
    pub fn immediate(&self) -> Option<u32> {
        if let Extra::Imm(count) = self.extra { Some(count as u32) } else { None }
    }

    pub fn operands(&self) -> &[Reg] {
        &self.uses[..self.uses.iter().take_while(|&&reg| reg != reg::ZR).count()]
    }
}

/// The low or high 64 bits of a register: an operand of a long instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Half {
    pub reg: Reg,
    pub high: bool,
}

impl Neon<'_, '_> {
    pub(super) fn made_by(&self, reg: Reg) -> Option<Def> {
        let inst = self.def(reg).filter(|inst| !inst.shape.is_int())?;
        let uses = match *inst.uses() {
            [] => [reg::ZR; 3],
            [a] => [a, reg::ZR, reg::ZR],
            [a, b] => [a, b, reg::ZR],
            [a, b, c] => [a, b, c],
            _ => return None,
        };
        let (shape, only_first) = (inst.shape, [uses[0], reg::ZR, reg::ZR]);
        let shift = |op, shape, count: u32| Def { op, shape, uses: only_first, extra: Extra::Imm(count.into()) };
        Some(match inst.op {
            Opcode::Add if uses[0] == uses[1] => shift(Opcode::Shl, shape, 1),
            Opcode::Cmlt => shift(Opcode::Sshr, shape, shape.lane_bits() - 1),
            Opcode::Zip1 | Opcode::Zip2 if shape.is_full() && shape.lane_bits() < 64 && self.is_zero(uses[1]) => {
                shift(Opcode::Ushll, Shape::vector(shape.lane_bits(), inst.op == Opcode::Zip2), 0)
            }
            op => Def { op, shape, uses, extra: inst.extra },
        })
    }

    /// The instruction that made `reg`, if its lanes are those of `shape` and it made at least as many.
    pub(super) fn made_in(&self, reg: Reg, shape: Shape) -> Option<Def> {
        self.made_by(reg).filter(|def| def.shape.lane_bits() == shape.lane_bits() && def.shape.bits() >= shape.bits())
    }

    /// The instruction that made `reg`, if it is an `op` over `shape`. No other instruction may be respelled as `op`.
    pub(super) fn made_as(&self, reg: Reg, op: Opcode, shape: Shape) -> Option<Def> {
        if self.def(reg)?.op == op { self.made_in(reg, shape) } else { None }
    }

    /// The instruction that made `reg`, if it is an `op` over `shape` that its user may absorb.
    pub(super) fn absorb(&self, reg: Reg, op: Opcode, shape: Shape) -> Option<Def> {
        let def = self.made_as(reg, op, shape)?;
        self.is_absorbable(reg).then_some(def)
    }

    /// As [`Self::absorb`], for any instruction.
    pub(super) fn absorb_any(&self, reg: Reg, shape: Shape) -> Option<Def> {
        let def = self.made_in(reg, shape)?;
        self.is_absorbable(reg).then_some(def)
    }

    /// The low half of `reg`, traced to the high half that it may be a copy of.
    pub(super) fn low_half(&self, reg: Reg) -> Half {
        let source = self.made_by(reg).filter(|def| match (def.op, def.extra) {
            (Opcode::Ext, Extra::Imm(8)) => def.shape.is_full(),
            (Opcode::Dup, Extra::Lane(1)) | (Opcode::Zip2 | Opcode::Uzp2 | Opcode::Trn2, _) => {
                def.shape.lane_bits() == 64
            }
            _ => false,
        });
        source.map_or(Half { reg, high: false }, |def| Half { reg: def.uses[0], high: true })
    }

    /// A register whose low half is `half`.
    pub(super) fn lowered_half(&mut self, half: Half) -> Reg {
        if half.high { self.op_with(Opcode::Dup, Shape::D, &[half.reg], Extra::Lane(1)) } else { half.reg }
    }

    /// The twin of `reg`, or itself, if that may be an extension: a quick test before [`Self::extension`].
    pub(super) fn widening(&self, reg: Reg) -> Option<Reg> {
        if !reg.is_virtual() {
            return None;
        }
        let twin = self.own.vectors.twins.get(reg.index()).copied().flatten().unwrap_or(reg);
        matches!(self.def(twin)?.op, Opcode::Sshll | Opcode::Ushll | Opcode::Zip1 | Opcode::Zip2).then_some(twin)
    }

    /// The lanes that an instruction extended to make the `bits`-wide lanes of `reg`.
    pub(super) fn extension(&self, reg: Reg, bits: u32, sign: Sign) -> Option<Half> {
        let reg = self.widening(reg)?;
        let def = self.made_by(reg).filter(|def| 2 * def.shape.lane_bits() == bits && def.immediate() == Some(0))?;
        let is_positive = || self.significant_bits(def.uses[0], bits / 2, Sign::Unsigned) < bits / 2;
        let own = def.op == signed(sign, Opcode::Sshll, Opcode::Ushll);
        (own || matches!(def.op, Opcode::Sshll | Opcode::Ushll) && is_positive())
            .then_some(Half { reg: def.uses[0], high: def.shape.is_full() })
    }

    /// The lane of which all lanes of `shape` in `reg` are copies.
    pub(super) fn repeated_lane(&self, reg: Reg, shape: Shape) -> Option<(Reg, u8)> {
        match self.made_as(reg, Opcode::Dup, shape)? {
            Def { uses, extra: Extra::Lane(lane), .. } => Some((uses[0], lane)),
            _ => None,
        }
    }

    /// The vector register and `bits`-wide lane from which a scalar register was copied.
    pub(super) fn origin(&self, reg: Reg, bits: u32) -> Option<(Reg, u8)> {
        let def = self.made_by(reg).filter(|def| bits >= 8 && def.shape.lane_bits() >= bits)?;
        let lane = match (def.op, def.extra) {
            (Opcode::FmovToGpr, _) => 0,
            (Opcode::Umov | Opcode::Smov | Opcode::SmovX | Opcode::Dup, Extra::Lane(lane)) => lane,
            _ => return None,
        };
        Some((def.uses[0], lane * (def.shape.lane_bits() / bits.next_power_of_two()) as u8))
    }

    /// How many low bits of each `bits`-wide lane determine it, given that it is extended with `sign`.
    pub(super) fn significant_bits(&self, reg: Reg, bits: u32, sign: Sign) -> u32 {
        self.trace_range(reg, bits, sign, MAX_RANGE_DEPTH)
    }

    fn trace_range(&self, reg: Reg, bits: u32, sign: Sign, depth: u32) -> u32 {
        let is_signed = sign == Sign::Signed;
        if let Some(lanes) = self.constant_lanes(reg, Shape::vector(bits, reg.kind() == RegKind::Vector128)) {
            let size = |lane: u64| if is_signed && lane >> (bits - 1) == 1 { !lane & ones(bits) } else { lane };
            return (64 - lanes.fold(0, |all, lane| all | size(lane)).leading_zeros() + u32::from(is_signed)).min(bits);
        }
        let (Some(def), 1..) = (self.made_by(reg), depth) else { return bits };
        let of = |index: usize, bits, sign| self.trace_range(def.uses[index], bits, sign, depth - 1);
        let (own, count) = (def.shape.lane_bits(), def.immediate().unwrap_or(0));
        let unsigned = match def.op {
            Opcode::Sshll if is_signed && 2 * own == bits => return of(0, own, sign) + count,
            Opcode::Sshr if is_signed && own == bits => return (bits - count).max(1),
            Opcode::Saddl | Opcode::Ssubl | Opcode::Usubl if is_signed && 2 * own == bits => return own + 1,
            Opcode::Dup if own == bits && def.uses[0].kind() == RegKind::Int => {
                return self.extent(def.uses[0]).bits(sign, Shape::int(bits)).min(bits);
            }
            Opcode::Bic => match self.masked_by_constant(reg, Shape::vector(bits, def.shape.is_full())) {
                Some((_, mask)) if imm::replicate(mask, bits) == mask => 64 - (mask & ones(bits)).leading_zeros(),
                _ => bits,
            },
            Opcode::And => of(0, bits, Sign::Unsigned).min(of(1, bits, Sign::Unsigned)),
            Opcode::Ushll if 2 * own == bits => of(0, own, Sign::Unsigned) + count,
            Opcode::Uaddl | Opcode::Uaddlp if 2 * own == bits => own + 1,
            Opcode::Uabdl | Opcode::Sabdl if 2 * own == bits => own,
            Opcode::Ushr if own == bits => of(0, bits, Sign::Unsigned).saturating_sub(count),
            _ => bits,
        };
        (unsigned + u32::from(is_signed)).min(bits)
    }
}
