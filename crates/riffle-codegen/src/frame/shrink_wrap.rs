//! Shrink-wrapping: moves the prologue past early exits.
//!
//! The frame is made in the last block that dominates all that need it, and lasts until the function returns. That
//! works if the block is in no cycle and dominates all that it reaches; a short returning block that other paths share
//! is copied. Otherwise the next dominator is tried.
//!
//! It needs allocated registers, to know which blocks touch the saved ones.
//!
//! ```text
//! prologue                        if (n == 0) return
//! if (n == 0) return        =>    prologue
//! call f                          call f
//! ```

use cranelift_entity::SecondaryMap;
use riffle_ir::analysis::Dominators;

use crate::isa::{Extra as _, Isa};
use crate::machine::branches::is_short_return;
use crate::mir::{Block, Function, Inst, Reg, RegSet, Role, SlotKind};

/// How many dominators are tried before the entry.
const ATTEMPTS: usize = 6;

/// The part of a function that has a frame.
#[derive(Default)]
pub struct Region {
    /// The block that makes the frame, and the blocks that begin with it made.
    pub prologue: Option<Block>,
    pub framed: SecondaryMap<Block, bool>,
}

impl Region {
    /// `saved` are the registers that the prologue saves.
    pub fn choose<I: Isa>(func: &mut Function<I>, saved: RegSet, on_every_path: bool) -> Region {
        let mut frame = Region::default();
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
                    copy_for_region(&mut frame, func, region, &shared);
                    return frame;
                }
            }
        }
        frame.prologue = Some(entry);
        func.layout[1..].iter().for_each(|&block| frame.framed[block] = true);
        frame
    }
}

fn needs_frame<I: Isa>(func: &Function<I>, inst: &Inst<I>, saved: RegSet) -> bool {
    match (inst.role(), inst.extra.as_slot()) {
        (Role::Call | Role::DynamicAlloca | Role::StackSave | Role::StackRestore, _) => true,
        (_, Some(slot)) if !matches!(func.slots[slot].kind, SlotKind::Incoming(_)) => true,
        _ => inst.regs.iter().any(|&reg| reg == Reg::SP || saved.contains(reg)),
    }
}

/// The returning blocks that `start` reaches but does not dominate, if nothing else keeps the prologue from there.
fn shared_returns<I: Isa>(func: &Function<I>, dominators: &Dominators<Block>, start: Block) -> Option<Vec<Block>> {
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

fn copy_for_region<I: Isa>(frame: &mut Region, func: &mut Function<I>, region: &[Block], shared: &[Block]) {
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
