//! `freeze`.

use riffle_ir::Value;

use super::Lower;
use crate::mir::{Extra, Opcode, Reg, RegKind, Shape};

/// How many registers are searched for a lane that nothing has written.
const MAX_TRACED_MOVES: usize = 64;

impl Lower<'_, '_> {
    /// Every instruction gives one definite value, so only what none has written needs pinning down: a register, or the
    /// upper half of one that is kept for its lower half alone.
    pub(super) fn lower_freeze(&mut self, value: Value) {
        let source = self.func[value].args[0];
        let mut parts = self.parts(source);
        for (part, kind) in parts.iter_mut().zip(self.part_kinds(self.func.ty(value))) {
            if self.is_unwritten(*part) {
                *part = match kind {
                    RegKind::Int => self.int_constant(0),
                    kind => self.bits_constant(0, kind == RegKind::Vector128),
                };
            } else if (part.kind(), kind) == (RegKind::Vector64, RegKind::Vector128) {
                *part = self.op_to(kind, Opcode::Fmov, Shape::D, &[*part], Extra::None);
            }
            // Rules that follow a lane back to its source must not find that it has none.
            if kind != RegKind::Int && self.may_hold_unwritten_lanes(*part) {
                *part = self.opaque(kind, *part);
            }
        }
        self.define(value, &parts);
    }

    pub(super) fn may_hold_unwritten_lanes(&self, reg: Reg) -> bool {
        use Opcode::*;
        let mut pending = vec![reg];
        for _ in 0..MAX_TRACED_MOVES {
            let Some(next) = pending.pop() else { return false };
            match self.def(next).map(|def| (def.op, def.uses())) {
                Some((Undef, _)) => return true,
                Some((
                    Copy | Fmov | Ins | Dup | Ext | Zip1 | Zip2 | Uzp1 | Uzp2 | Trn1 | Trn2 | Rev16 | Rev32 | Rev64
                    | Xtn,
                    uses,
                )) => {
                    pending.extend(uses.iter().filter(|source| source.kind() != RegKind::Int));
                }
                _ => {}
            }
        }
        true
    }
}
