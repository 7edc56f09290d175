//! Branch folding and tail duplication: a branch to a block that only jumps goes straight on, and a jump to a short block
//! that returns becomes a copy of it.
//!
//! It runs after allocation, which shows which edges have needed no moves, and before the frame is made.
//!
//! ```text
//!     branch c, a, b                branch c, done, b
//! a:  jump done           =>
//! ```

use cranelift_entity::SecondaryMap;

use crate::isa::Isa;
use crate::mir::{Block, BlockData, Function, Inst, Role};

/// The most instructions of a returning block that is copied.
const SHORT_RETURN: usize = 4;

pub fn tidy<I: Isa>(func: &mut Function<I>) {
    if func.layout.len() == 1 && func.addressed_blocks.is_empty() {
        return;
    }
    let mut addressed = SecondaryMap::<Block, bool>::new();
    func.addressed_blocks.iter().for_each(|&(block, _)| addressed[block] = true);
    skip_empty_blocks(func, &addressed);
    // With a frame, each copy of a return would need its own epilogue.
    let calls = || func.blocks.values().flat_map(|data| &data.insts).any(|inst| inst.role() == Role::Call);
    if func.slots.is_empty() && !func.frame.prefers_size && !calls() {
        copy_returns(func);
    }
    drop_unreached(func, &addressed);
}

pub fn is_short_return<I: Isa>(data: &BlockData<I>) -> bool {
    data.insts.len() <= SHORT_RETURN
        && data.catches.is_none()
        && data.insts.iter().all(|inst| inst.role() != Role::Assembly)
        && data.insts.last().is_some_and(|last| last.role() == Role::Return)
}

fn only_jump<I: Isa>(data: &BlockData<I>) -> Option<Block> {
    match (data.insts.last()?.role(), &data.succs[..]) {
        (Role::Jump, &[succ]) => Some(succ),
        _ => None,
    }
}

fn skip_empty_blocks<I: Isa>(func: &mut Function<I>, addressed: &SecondaryMap<Block, bool>) {
    // Going backward settles a block's target before the block, but for the edges that close loops.
    let mut onward = SecondaryMap::<Block, Option<Block>>::new();
    for &block in func.layout[1..].iter().rev() {
        let data = &func.blocks[block];
        if data.insts.len() == 1 && data.catches.is_none() && !addressed[block] {
            onward[block] = only_jump(data).map(|succ| onward[succ].unwrap_or(succ));
        }
    }
    for &block in &func.layout {
        let data = &mut func.blocks[block];
        data.succs.iter_mut().for_each(|succ| *succ = onward[*succ].unwrap_or(*succ));
        if let (&[first, second], Some(branch)) = (&data.succs[..], data.insts.last_mut())
            && first == second
            && branch.role() != Role::Jump
        {
            *branch = Inst::bare(Role::Jump);
            data.succs.truncate(1);
        }
    }
}

fn copy_returns<I: Isa>(func: &mut Function<I>) {
    for &block in func.layout.iter().rev() {
        if let Some(succ) = only_jump(&func.blocks[block]).filter(|&succ| is_short_return(&func.blocks[succ])) {
            let tail = func.blocks[succ].insts.clone();
            let data = &mut func.blocks[block];
            data.insts.pop();
            data.insts.extend(tail);
            data.succs.clear();
        }
    }
}

/// Also brings the lists of predecessors up to date.
fn drop_unreached<I: Isa>(func: &mut Function<I>, addressed: &SecondaryMap<Block, bool>) {
    func.blocks.values_mut().for_each(|data| data.preds.clear());
    let entry = func.entry();
    let mut work = vec![entry];
    while let Some(block) = work.pop() {
        for succ in func.blocks[block].succs.clone() {
            work.extend((func.blocks[succ].preds.is_empty() && succ != entry).then_some(succ));
            func.blocks[succ].preds.push(block);
        }
    }
    func.layout.retain(|&block| block == entry || !func.blocks[block].preds.is_empty());
    // A block that nothing reaches still needs a label if its address is taken.
    for (block, data) in func.blocks.iter_mut().filter(|(block, data)| addressed[*block] && data.preds.is_empty()) {
        *data = BlockData { insts: vec![Inst::bare(Role::Unreachable)], ..BlockData::default() };
        func.layout.push(block);
    }
}
