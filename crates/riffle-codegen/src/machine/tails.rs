//! Cross jumping, for small code: blocks that end alike and go to one place share that end.
//!
//! It needs physical registers, and lists of predecessors that are up to date.
//!
//! ```text
//! a:  f();  store r0;  jump c           a:  f();  jump t
//! b:  g();  store r0;  jump c    =>     b:  g();  jump t
//!                                       t:  store r0;  jump c
//! ```

use crate::isa::{Effects, Isa};
use crate::mir::{AliasClass, Block, Function, Inst, Role};

/// How many other predecessors each is compared with.
const MAX_COMPARED: usize = 64;

pub fn merge<I: Isa>(func: &mut Function<I>) {
    let mut joins = func.layout.clone();
    while let Some(join) = joins.pop() {
        let jumps = |&pred: &Block| {
            func.blocks[pred].succs.len() == 1 && last_role(func, pred) == Some(Role::Jump) && pred != join
        };
        let mut apart: Vec<Block> = func.blocks[join].preds.iter().copied().filter(jumps).collect();
        while let Some(model) = apart.pop() {
            let others = apart.iter().rev().take(MAX_COMPARED);
            let lengths = Vec::from_iter(others.map(|&other| (other, common_length(func, model, other))));
            let Some(length) = lengths.iter().map(|&(_, length)| length).filter(|&length| length > 0).min() else {
                continue;
            };
            let mut alike = Vec::from_iter(lengths.iter().filter(|other| other.1 > 0).map(|other| other.0));
            apart.retain(|other| !alike.contains(other));
            alike.push(model);
            // Some of them may have more in common.
            joins.push(share(func, &alike, length, join));
        }
    }
}

fn last_role<I: Isa>(func: &Function<I>, block: Block) -> Option<Role> {
    func.blocks[block].insts.last().map(Inst::role)
}

/// How many instructions before their jumps two blocks can share. No flags may be live into those.
fn common_length<I: Isa>(func: &Function<I>, a: Block, b: Block) -> usize {
    let [a, b] = [a, b].map(|block| func.blocks[block].insts.iter().rev().skip(1));
    let is_same = |&(a, b): &(&Inst<I>, &Inst<I>)| {
        let may_move = matches!(
            a.role(),
            Role::Ordinary | Role::Copy | Role::Immediate | Role::SymbolAddress | Role::FrameAddress
        );
        // Every other field counts: on x86-64, a load and a store differ only in which registers are results.
        may_move
            && !a.effects().contains(Effects::BARRIER)
            && *a == Inst { alias: a.alias, location: a.location, ..b.clone() }
    };
    let (mut length, mut needs_flags) = (0, false);
    for (count, (inst, _)) in (1..).zip(a.zip(b).take_while(is_same)) {
        let effects = inst.effects();
        needs_flags = effects.contains(Effects::READS_FLAGS) || needs_flags && !effects.contains(Effects::WRITES_FLAGS);
        if !needs_flags {
            length = count;
        }
    }
    length
}

/// Moves the last `length` instructions of the blocks to a new one, which it returns.
fn share<I: Isa>(func: &mut Function<I>, blocks: &[Block], length: usize, join: Block) -> Block {
    let (tail, mut insts, mut frequency) = (func.new_block(), Vec::new(), 0.0);
    for &block in blocks {
        let data = &mut func.blocks[block];
        insts = data.insts.split_off(data.insts.len() - 1 - length);
        data.insts.push(Inst::bare(Role::Jump));
        (data.succs[0], frequency) = (tail, frequency + data.frequency);
    }
    insts.iter_mut().for_each(|inst| inst.alias = AliasClass::ANY);
    let loop_depth = func.blocks[blocks[0]].loop_depth;
    let data = &mut func.blocks[tail];
    (data.insts, data.preds, data.frequency, data.loop_depth) = (insts, blocks.into(), frequency, loop_depth);
    func.blocks[join].preds.retain(|pred| !blocks.contains(pred));
    func.add_edge(tail, join);
    // The layout stays a reverse postorder.
    let last = func.layout.iter().rposition(|block| blocks.contains(block)).unwrap_or(0);
    func.layout.insert(last + 1, tail);
    tail
}
