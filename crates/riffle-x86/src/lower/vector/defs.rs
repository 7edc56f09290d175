//! Looks through the machine instruction that made a register.

use riffle_codegen::lower::vector::ones;
use riffle_ir::Sign::{self, Signed, Unsigned};

use super::families::*;
use super::{Avx, Lanes};
use crate::isa::Instruction;
use crate::mir::Opcode::{self, *};
use crate::mir::{Reg, RegKind, Shape};

/// How many instructions deep the size of a lane's value is traced.
const MAX_RANGE_DEPTH: u32 = 5;

/// A vector instruction. One that has a twin for floats is spelled as that for integers.
#[derive(Clone, Copy)]
pub(super) struct Def {
    pub op: Opcode,
    /// The bits of the registers that it works on.
    pub width: u32,
    /// Its inputs that are registers, padded with [`Reg::NONE`].
    pub uses: [Reg; 3],
    pub immediate: Option<u8>,
    pub reads_memory: bool,
}

impl Avx<'_, '_> {
    pub(super) fn made_by(&self, reg: Reg) -> Option<Def> {
        let inst = self.def(reg).filter(|inst| inst.shape.kind() != RegKind::Int && !inst.op.is_pseudo())?;
        let op = match inst.op {
            Vandps => Vpand,
            Vandnps => Vpandn,
            Vorps => Vpor,
            Vxorps => Vpxor,
            Vblendps => Vpblendd,
            Vbroadcastss => Vpbroadcastd,
            Vbroadcastsd => Vpbroadcastq,
            op => op,
        };
        let inputs = inst.inputs();
        Some(Def {
            op,
            width: 8 * inst.shape.register_bytes(),
            uses: std::array::from_fn(|index| inputs.get(index).copied().unwrap_or(Reg::NONE)),
            immediate: inst.extra.imm().map(|immediate| immediate as u8),
            reads_memory: inst.extra.address().is_some(),
        })
    }

    /// The instruction that made `reg`, if it is an `op` of registers that made all of `at`.
    pub(super) fn made_as(&self, reg: Reg, op: Opcode, at: Lanes) -> Option<Def> {
        self.made_by(reg).filter(|def| def.op == op && def.width >= at.width && !def.reads_memory)
    }

    /// The same, if its user may take over its work.
    pub(super) fn absorb(&self, reg: Reg, op: Opcode, at: Lanes) -> Option<Def> {
        if self.is_absorbable(reg) { self.made_as(reg, op, at) } else { None }
    }

    /// Whether all `bits`-wide pieces of a register are equal.
    pub(super) fn repeats_every(&self, reg: Reg, at: Lanes, bits: u32) -> bool {
        let is_broadcast = |def: Def| def.width >= at.width && BROADCAST.bits_of(def.op).is_some_and(|own| own <= bits);
        self.made_by(reg).is_some_and(is_broadcast) || self.splat_value(reg, at.with_bits(bits)).is_some()
    }

    /// Whether each lane of `reg` is known to be all ones or all zeros.
    pub(super) fn is_mask(&self, reg: Reg, at: Lanes) -> bool {
        self.significant_bits(reg, at.bits, Signed) == 1
    }

    /// How many low bits of each `bits`-wide lane determine it, given that it is extended with `sign`.
    pub(super) fn significant_bits(&self, reg: Reg, bits: u32, sign: Sign) -> u32 {
        let (unsigned, signed) = self.trace_range(reg, bits, MAX_RANGE_DEPTH);
        if sign == Signed { signed } else { unsigned }
    }

    /// The unsigned and the signed answer.
    fn trace_range(&self, reg: Reg, bits: u32, depth: u32) -> (u32, u32) {
        let (unsigned, signed) = self.range_by_instruction(reg, bits, depth).unwrap_or((bits, bits));
        (unsigned.min(bits), signed.min(unsigned + 1).clamp(1, bits))
    }

    fn range_by_instruction(&self, reg: Reg, bits: u32, depth: u32) -> Option<(u32, u32)> {
        if !reg.is_virtual() {
            return None;
        }
        if let Some(lanes) = self.constant_lanes(reg, Lanes::covering(bits, 8 * u32::from(reg.kind().bytes()))) {
            let size = |of: &dyn Fn(u64) -> u64| 64 - lanes.iter().fold(0, |all, &lane| all | of(lane)).leading_zeros();
            return Some((
                size(&|lane| lane),
                1 + size(&|lane| if lane >> (bits - 1) == 1 { !lane & ones(bits) } else { lane }),
            ));
        }
        let (def, depth) = (self.made_by(reg)?, depth.checked_sub(1)?);
        let of = |index: usize, bits: u32| self.trace_range(def.uses[index], bits, depth);
        let is = |family: Family| family.get(bits) == Some(def.op);
        let unsigned = |size: u32| (size, bits);
        let larger = |a: (u32, u32), b: (u32, u32)| (a.0.max(b.0), a.1.max(b.1));
        let count = def.immediate.map(u32::from);
        if [EQUAL, GREATER, FLOAT_COMPARE].iter().any(|family| family.bits_of(def.op) >= Some(bits)) {
            return Some((bits, 1));
        }
        for from in [8, 16, 32].into_iter().take_while(|&from| from < bits) {
            if is(extension(Unsigned, from)) {
                return Some(unsigned(of(0, from).0));
            } else if is(extension(Signed, from)) {
                return Some((bits, of(0, from).1));
            }
        }
        Some(match def.op {
            Vpand => {
                let (a, b) = (of(0, bits), of(1, bits));
                (a.0.min(b.0), a.1.max(b.1))
            }
            Vpandn => (of(1, bits).0, of(0, bits).1.max(of(1, bits).1)),
            Vpor | Vpxor | Vperm2i128 | Vinserti128 => larger(of(0, bits), of(1, bits)),
            Vextracti128 | Vpermq => of(0, bits),
            // A byte takes bits from its neighbour only if that loses them.
            Vpsllw if bits == 8 => unsigned(of(0, bits).0 + count?),
            Vpmulhuw if bits == 16 => unsigned((of(0, bits).0 + of(1, bits).0).saturating_sub(16)),
            Vpsadbw if bits >= 16 => unsigned(11),
            Vpblendd if bits == 64 && count == Some(0xaa) => self.range_from_bits(def)?,
            _ if is(BLEND) && bits != 16 => larger(of(0, bits), of(1, bits)),
            _ if is(BROADCAST) => self.range_of_first_lane(def.uses[0], bits)?,
            _ if is(right_shift(Unsigned)) => unsigned(of(0, bits).0.saturating_sub(count.unwrap_or(0))),
            _ if is(right_shift(Signed)) => (bits, of(0, bits).1.saturating_sub(count.unwrap_or(0))),
            _ if is(right_shift_each(Unsigned)) => unsigned(of(0, bits).0),
            _ if is(SHIFT_LEFT) => (of(0, bits).0 + count?, of(0, bits).1 + count?),
            _ if is(ADD) || is(SUB) => {
                let (unsigned, signed) = larger(of(0, bits), of(1, bits));
                (if is(ADD) { unsigned + 1 } else { bits }, signed + 1)
            }
            _ if is(MUL) => {
                let (a, b) = (of(0, bits), of(1, bits));
                (a.0 + b.0, a.1 + b.1)
            }
            _ if is(extremum(false, Unsigned)) => unsigned(of(0, bits).0.min(of(1, bits).0)),
            _ if is(AVERAGE) || is(extremum(true, Unsigned)) => unsigned(of(0, bits).0.max(of(1, bits).0)),
            _ if is(saturating(true, Unsigned)) => unsigned(of(0, bits).0),
            _ if is(extremum(false, Signed)) || is(extremum(true, Signed)) => larger(of(0, bits), of(1, bits)),
            _ if [UNPACK_LOW, UNPACK_HIGH].iter().any(|family| family.bits_of(def.op) >= Some(bits)) => {
                larger(of(0, bits), of(1, bits))
            }
            _ if bits > 8 && [UNPACK_LOW, UNPACK_HIGH].iter().any(|family| family.at(bits / 2) == def.op) => {
                let ([low, high, _], at) = (def.uses, Lanes::covering(bits / 2, def.width));
                if self.is_zero(high) {
                    unsigned(of(0, at.bits).0)
                } else if self.is_mask(high, at) && self.sign_source(at, high) == self.sign_source(at, low) {
                    (bits, of(0, at.bits).1)
                } else {
                    return None;
                }
            }
            _ => return None,
        })
    }

    /// Of 64-bit lanes whose high words are zeros, or the signs of their low words.
    fn range_from_bits(&self, blend: Def) -> Option<(u32, u32)> {
        let ([low, high, _], at) = (blend.uses, Lanes::covering(32, blend.width));
        if self.is_zero(high) {
            return Some((32, 33));
        }
        let signs = self.made_as(high, Vpsrad, at).filter(|def| def.immediate == Some(31))?.uses[0];
        let moves = |op, from: Reg, to: Reg| {
            self.made_as(to, op, at).is_some_and(|def| (def.uses[0], def.immediate) == (from, Some(32)))
        };
        (moves(Vpsllq, low, signs) || moves(Vpsrlq, signs, low)).then_some((64, 32))
    }

    /// Of a lane that has come from a general register.
    fn range_of_first_lane(&self, reg: Reg, bits: u32) -> Option<(u32, u32)> {
        let source = self.made_by(reg).filter(|def| def.op == if bits == 64 { Vmovq } else { Vmovd })?.uses[0];
        if !source.is_virtual() || source.kind() != RegKind::Int {
            return None;
        }
        let extent = self.extent(source);
        Some((extent.bits(Unsigned, Shape::int(bits)), extent.bits(Signed, Shape::int(bits))))
    }
}
