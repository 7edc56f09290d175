//! Available expressions over extended basic blocks: removes copies and constants that a register already holds.
//!
//! The allocator settles each edge alone, so a run of branches to one join sets the same phi again before each branch.
//! What is known passes down through blocks that have one predecessor.
//!
//! It needs physical registers, and so runs after allocation.
//!
//! ```text
//! r0 = mov 0;  branch c1, done          r0 = mov 0;  branch c1, done
//! r0 = mov 0;  branch c2, done    =>                 branch c2, done
//! ```

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::isa::Isa;
use crate::mir::{Function, Inst, Reg, Role};

/// How many of the latest copies and constants are remembered.
const REMEMBERED: usize = 6;

/// A register still holds what this instruction gave it.
#[derive(Clone, Copy, PartialEq)]
struct Fact<I: Isa> {
    op: I::Opcode,
    shape: I::Shape,
    to: Reg,
    from: Option<Reg>,
    extra: I::Extra,
}

impl<I: Isa> Fact<I> {
    fn of(inst: &Inst<I>) -> Option<Fact<I>> {
        let is_plain = matches!(inst.regs[..], [_] | [_, _] if inst.def_count == 1)
            && (inst.role() == Role::Copy || inst.uses().is_empty());
        (is_plain && inst.is_movable()).then(|| Fact {
            op: inst.op,
            shape: inst.shape,
            to: inst.regs[0],
            from: inst.uses().first().copied(),
            extra: inst.extra,
        })
    }
}

pub fn remove<I: Isa>(func: &mut Function<I>) {
    if func.layout.len() == 1 {
        return;
    }
    let mut at_end = Vec::new();
    let mut spans = vec![0..0; func.blocks.len()];
    for &block in &func.layout {
        let data = &mut func.blocks[block];
        let mut known: SmallVec<[Fact<I>; REMEMBERED]> = match data.preds[..] {
            [pred] if data.catches.is_none() => SmallVec::from_slice(&at_end[spans[pred.index()].clone()]),
            _ => SmallVec::new(),
        };
        data.insts.retain(|inst| {
            let fact = Fact::of(inst);
            if fact.is_some_and(|fact| known.contains(&fact)) {
                return false;
            }
            let changes = |reg: Reg| matches!(inst.role(), Role::Call | Role::Assembly) || inst.defs().contains(&reg);
            let is_lost = |fact: &Fact<I>| changes(fact.to) || fact.from.is_some_and(changes);
            if known.iter().any(is_lost) {
                known.retain(|fact| !is_lost(fact));
            }
            // Almost anything may change a scratch register.
            if let Some(fact) = fact
                && !inst.regs.iter().any(|&reg| I::REGISTERS.scratch.contains(reg))
            {
                known.truncate(REMEMBERED - 1);
                known.insert(0, fact);
            }
            true
        });
        spans[block.index()] = at_end.len()..at_end.len() + known.len();
        at_end.extend_from_slice(&known);
    }
}
