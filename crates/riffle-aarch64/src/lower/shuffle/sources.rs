//! Reads a shuffle's bytes from behind the permutes that made its operands.
//!
//! The IR's shuffles are merged before they get here. What remains is invisible there: shuffles on
//! either side of a bitcast, truncations, concatenations of half registers, and the calling convention.

use riffle_codegen::shuffle::Origin;

use super::Request;
use crate::lower::Lower;
use crate::mir::{Extra, Opcode, Reg, RegKind};
use crate::shuffle::{self, Byte, ByteMap, Motion, PERMUTE, Permute, Plan, Prices};

impl Lower<'_, '_> {
    /// The cheapest plan for `request` or for one that reads further back, and that request.
    pub(super) fn best_plan(&self, request: Request) -> (Plan, Request) {
        let prices = Prices::of(self.target.cpu, self.in_loop());
        request.cheapest(|request| shuffle::plan(&request.goals, &request.dies, prices), |reg| self.permute_behind(reg))
    }

    /// The permute in this block that made `reg`.
    fn permute_behind(&self, reg: Reg) -> Option<Origin<16>> {
        use Opcode::*;
        let inst = self.def(reg).filter(|inst| self.defined_here(reg) && !inst.shape.is_int())?;
        let operands = [*inst.uses().first()?, *inst.uses().last()?];
        let (lane, mut size) = ((inst.shape.lane_bits() / 8) as u8, inst.shape.bytes() as u8);
        let motion = match (inst.op, inst.extra) {
            (Zip1 | Zip2, _) => Motion::Zip { second: inst.op == Zip2 },
            (Uzp1 | Uzp2, _) => Motion::Unzip { second: inst.op == Uzp2 },
            (Trn1 | Trn2, _) => Motion::Transpose { second: inst.op == Trn2 },
            (Ext, Extra::Imm(start)) if lane == 1 => Motion::Extract { start: start as u8 },
            (Rev16, _) => Motion::Reverse { group: 2 },
            (Rev32, _) => Motion::Reverse { group: 4 },
            (Rev64, _) => Motion::Reverse { group: 8 },
            (Dup, Extra::Lane(from)) => Motion::Duplicate { from },
            (Ins, Extra::Lanes(to, from)) => {
                size = 16;
                Motion::Insert { to, from }
            }
            // The low half of a narrowing is that of an unzip.
            (Xtn, _) if reg.kind() == RegKind::Vector64 => {
                size = 16;
                Motion::Unzip { second: false }
            }
            _ => return None,
        };
        let permute = Permute { motion, lane, size };
        let map = ByteMap::from_fn(|at| permute.byte(at as u8).map_or(Byte::ZERO, |read| Byte::of(0, read.into())));
        Some(Origin { map, operands: operands[..].into(), price: PERMUTE })
    }
}
