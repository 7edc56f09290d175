//! The workaround for erratum 835769 of the Cortex-A53, on which a 64-bit multiply-accumulate may give a wrong result
//! if it directly follows a load, a store or a prefetch.
//!
//! ```text
//! ldr  x8, [x0]
//! nop                     <- inserted
//! madd x9, x1, x2, x3
//! ```
//!
//! It needs the final order of blocks and instructions, and looks through whatever emission will drop.

use crate::isa::Effects;
use crate::mir::{Function, Inst, Opcode, Shape};

/// What an instruction is to its neighbours, once it is expanded.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It becomes no instruction.
    Absent,
    EndsWithAccess,
    Accumulates,
    /// Inline assembly, which may begin with a multiply-accumulate and end with an access.
    Unknown,
    Harmless,
}

fn role(inst: &Inst, only_falls_through: bool) -> Role {
    use Opcode::*;
    match inst.op {
        Undef | Entry | LandingPad | KeepAlive | Opaque | Cfi | Unreachable => Role::Absent,
        Copy if inst.regs[0] == inst.regs[1] => Role::Absent,
        B | BCond | Cbz | Cbnz | Tbz | Tbnz if only_falls_through => Role::Absent,
        Madd | Msub if inst.shape == Shape::X => Role::Accumulates,
        Smaddl | Umaddl | Smsubl | Umsubl => Role::Accumulates,
        LoadConstant | GotAddress | AtomicRmw | CompareExchange | SwapPair | Prfm => Role::EndsWithAccess,
        Copy | MovImm | SymbolAddress | TlsLocalExec | TlsInitialExec | StripSignature => Role::Harmless,
        Call | TailCall | Return | JumpTable => Role::Harmless,
        op if op.is_pseudo() => Role::Unknown,
        op if op.effects().intersects(Effects::LOAD | Effects::STORE) => Role::EndsWithAccess,
        _ => Role::Harmless,
    }
}

pub fn separate_accesses_from_multiplies(func: &mut Function) {
    let mut follows_access = false;
    for (position, &block) in func.layout.iter().enumerate() {
        let data = &mut func.blocks[block];
        let only_falls_through = data.succs.first() == func.layout.get(position + 1)
            && (data.insts.last().is_some_and(|last| last.op == Opcode::B) || data.succs.first() == data.succs.last());
        for inst in std::mem::take(&mut data.insts) {
            let role = role(&inst, only_falls_through);
            if follows_access && matches!(role, Role::Accumulates | Role::Unknown) {
                data.insts.push(Inst { location: inst.location, ..Inst::bare(Opcode::Nop) });
            }
            if role != Role::Absent {
                follows_access = matches!(role, Role::EndsWithAccess | Role::Unknown);
            }
            data.insts.push(inst);
        }
    }
}
