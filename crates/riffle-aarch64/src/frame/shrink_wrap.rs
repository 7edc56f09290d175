//! Moves the prologue past early exits.
//!
//! The frame is made in the last block that dominates all that need it, and lasts until the function returns. That
//! works if the block is in no cycle and dominates all that it reaches; a short returning block that other paths share
//! is copied. Otherwise the next dominator is tried.

use cranelift_entity::SecondaryMap;
use riffle_ir::analysis::Dominators;

use super::Frame;
use crate::machine::branches::is_short_return;
use crate::mir::{Address, Block, Function, Inst, Opcode, Reg, RegSet, SlotKind};

/// How many dominators are tried before the entry.
const ATTEMPTS: usize = 6;

pub(super) fn place_prologue(frame: &mut Frame, func: &mut Function, on_every_path: bool) {
    let saved = frame.saved();
    let needs_frame = |block: Block| func.blocks[block].insts.iter().any(|inst| needs_frame(func, inst, saved));
    let entry = func.entry();
    if !on_every_path && !needs_frame(entry) {
        let dominators = Dominators::new(func);
        let needy = func.layout.iter().copied().filter(|&block| needs_frame(block));
        let lowest = needy.reduce(|a, b| dominators.common(a, b));
        let candidates = std::iter::successors(lowest, |&block| dominators.idom(block)).take(ATTEMPTS);
        for start in candidates.take_while(|&block| block != entry) {
            if let Some(shared) = shared_returns(func, &dominators, start) {
                let region = dominators.subtree(start);
                frame.prologue = Some(start);
                region[1..].iter().for_each(|&block| frame.framed[block] = true);
                return copy_for_region(frame, func, region, &shared);
            }
        }
    }
    frame.prologue = Some(entry);
    func.layout[1..].iter().for_each(|&block| frame.framed[block] = true);
}

fn needs_frame(func: &Function, inst: &Inst, saved: RegSet) -> bool {
    match (inst.op, inst.address()) {
        (Opcode::Call | Opcode::DynamicAlloca | Opcode::StackSave | Opcode::StackRestore, _) => true,
        (_, Some(Address::Slot(slot, _))) if !matches!(func.slots[slot].kind, SlotKind::Incoming(_)) => true,
        _ => inst.regs.iter().any(|&reg| reg == Reg::SP || saved.contains(reg)),
    }
}

/// The returning blocks that `start` reaches but does not dominate, if nothing else keeps the prologue from there.
fn shared_returns(func: &Function, dominators: &Dominators<Block>, start: Block) -> Option<Vec<Block>> {
    let mut shared = Vec::new();
    for &block in dominators.subtree(start) {
        for &succ in
            func.blocks[block].succs.iter().filter(|&&succ| succ == start || !dominators.dominates(start, succ))
        {
            let is_addressed = func.addressed_blocks.iter().any(|addressed| addressed.0 == succ);
            if !is_short_return(&func.blocks[succ]) || is_addressed {
                return None;
            }
            shared.push(succ);
        }
    }
    shared.sort_unstable();
    shared.dedup();
    Some(shared)
}

fn copy_for_region(frame: &mut Frame, func: &mut Function, region: &[Block], shared: &[Block]) {
    let mut copies = SecondaryMap::<Block, Option<Block>>::new();
    for &original in shared {
        let copy = func.blocks.push(func.blocks[original].clone());
        func.layout.push(copy);
        frame.framed[copy] = true;
        copies[original] = Some(copy);
    }
    for &block in region {
        func.blocks[block].succs.iter_mut().for_each(|succ| *succ = copies[*succ].unwrap_or(*succ));
    }
}
