//! Instructions that differ only in the width of their lanes.

use riffle_ir::Sign::{self, Signed, Unsigned};

use super::Lanes;
use crate::mir::Opcode::{self, *};

/// The narrowest lanes, and an instruction for each width from there on.
#[derive(Clone, Copy)]
pub(super) struct Family(u32, &'static [Opcode]);

impl Family {
    #[inline]
    pub fn get(self, bits: u32) -> Option<Opcode> {
        self.1.get(bits.ilog2().checked_sub(self.0.ilog2())? as usize).copied()
    }

    /// For lanes that it is known to have.
    pub fn at(self, bits: u32) -> Opcode {
        self.1[(bits / self.0).ilog2() as usize]
    }

    /// The lanes of a member.
    pub fn bits_of(self, op: Opcode) -> Option<u32> {
        self.1.iter().position(|&member| member == op).map(|index| self.0 << index)
    }
}

pub(super) const ADD: Family = Family(8, &[Vpaddb, Vpaddw, Vpaddd, Vpaddq]);
pub(super) const SUB: Family = Family(8, &[Vpsubb, Vpsubw, Vpsubd, Vpsubq]);
pub(super) const MUL: Family = Family(16, &[Vpmullw, Vpmulld]);
pub(super) const ABS: Family = Family(8, &[Vpabsb, Vpabsw, Vpabsd]);
pub(super) const AVERAGE: Family = Family(8, &[Vpavgb, Vpavgw]);
pub(super) const EQUAL: Family = Family(8, &[Vpcmpeqb, Vpcmpeqw, Vpcmpeqd, Vpcmpeqq]);
pub(super) const GREATER: Family = Family(8, &[Vpcmpgtb, Vpcmpgtw, Vpcmpgtd, Vpcmpgtq]);
pub(super) const SHIFT_LEFT: Family = Family(16, &[Vpsllw, Vpslld, Vpsllq]);
pub(super) const SHIFT_LEFT_EACH: Family = Family(32, &[Vpsllvd, Vpsllvq]);
pub(super) const UNPACK_LOW: Family = Family(8, &[Vpunpcklbw, Vpunpcklwd, Vpunpckldq, Vpunpcklqdq]);
pub(super) const UNPACK_HIGH: Family = Family(8, &[Vpunpckhbw, Vpunpckhwd, Vpunpckhdq, Vpunpckhqdq]);
/// By the width of the lanes that they read, here and in the next.
pub(super) const PACK_SIGNED: Family = Family(16, &[Vpacksswb, Vpackssdw]);
pub(super) const PACK_UNSIGNED: Family = Family(16, &[Vpackuswb, Vpackusdw]);
pub(super) const BROADCAST: Family = Family(8, &[Vpbroadcastb, Vpbroadcastw, Vpbroadcastd, Vpbroadcastq]);
pub(super) const INSERT: Family = Family(8, &[Vpinsrb, Vpinsrw, Vpinsrd, Vpinsrq]);
pub(super) const EXTRACT: Family = Family(8, &[Vpextrb, Vpextrw, Vpextrd, Vpextrq]);
pub(super) const BLEND: Family = Family(8, &[Vpblendvb, Vpblendvb, Vblendvps, Vblendvpd]);
pub(super) const MOVE_MASK: Family = Family(8, &[Vpmovmskb, Vpmovmskb, Vmovmskps, Vmovmskpd]);

pub(super) const FLOAT_ADD: Family = Family(32, &[Vaddps, Vaddpd]);
pub(super) const FLOAT_SUB: Family = Family(32, &[Vsubps, Vsubpd]);
pub(super) const FLOAT_MUL: Family = Family(32, &[Vmulps, Vmulpd]);
pub(super) const FLOAT_DIV: Family = Family(32, &[Vdivps, Vdivpd]);
pub(super) const FLOAT_COMPARE: Family = Family(32, &[Vcmpps, Vcmppd]);
pub(super) const ROOT: Family = Family(32, &[Vsqrtps, Vsqrtpd]);
pub(super) const ROUND: Family = Family(32, &[Vroundps, Vroundpd]);

pub(super) fn extremum(is_max: bool, sign: Sign) -> Family {
    match (is_max, sign) {
        (false, Signed) => Family(8, &[Vpminsb, Vpminsw, Vpminsd]),
        (false, Unsigned) => Family(8, &[Vpminub, Vpminuw, Vpminud]),
        (true, Signed) => Family(8, &[Vpmaxsb, Vpmaxsw, Vpmaxsd]),
        (true, Unsigned) => Family(8, &[Vpmaxub, Vpmaxuw, Vpmaxud]),
    }
}

pub(super) fn saturating(subtracts: bool, sign: Sign) -> Family {
    match (subtracts, sign) {
        (false, Signed) => Family(8, &[Vpaddsb, Vpaddsw]),
        (false, Unsigned) => Family(8, &[Vpaddusb, Vpaddusw]),
        (true, Signed) => Family(8, &[Vpsubsb, Vpsubsw]),
        (true, Unsigned) => Family(8, &[Vpsubusb, Vpsubusw]),
    }
}

pub(super) fn right_shift(sign: Sign) -> Family {
    if sign == Signed { Family(16, &[Vpsraw, Vpsrad]) } else { Family(16, &[Vpsrlw, Vpsrld, Vpsrlq]) }
}

pub(super) fn right_shift_each(sign: Sign) -> Family {
    if sign == Signed { Family(32, &[Vpsravd]) } else { Family(32, &[Vpsrlvd, Vpsrlvq]) }
}

/// By the width of the result's lanes.
pub(super) fn extension(sign: Sign, from: u32) -> Family {
    match (sign, from) {
        (Signed, 8) => Family(16, &[Vpmovsxbw, Vpmovsxbd, Vpmovsxbq]),
        (Signed, 16) => Family(32, &[Vpmovsxwd, Vpmovsxwq]),
        (Signed, _) => Family(64, &[Vpmovsxdq]),
        (Unsigned, 8) => Family(16, &[Vpmovzxbw, Vpmovzxbd, Vpmovzxbq]),
        (Unsigned, 16) => Family(32, &[Vpmovzxwd, Vpmovzxwq]),
        (Unsigned, _) => Family(64, &[Vpmovzxdq]),
    }
}

pub(super) fn broadcast(at: Lanes) -> Opcode {
    match (at.is_float, at.bits) {
        (true, 32) => Vbroadcastss,
        (true, 64) if at.is_whole() => Vbroadcastsd,
        _ => BROADCAST.at(at.bits),
    }
}
