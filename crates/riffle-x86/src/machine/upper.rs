//! Places `vzeroupper`. Code without VEX prefixes runs slowly while the upper halves of the `ymm` registers are in use,
//! so they are cleared before control leaves the function, unless they hold an argument or a result.
//!
//! It is a forward data-flow analysis of one bit, after allocation. No vector register outlives a call, so the
//! instruction destroys nothing.

use cranelift_entity::SecondaryMap;

use crate::mir::{Block, Function, Inst, Opcode, Shape};

fn carries_upper_halves(func: &Function, inst: &Inst) -> bool {
    func.transfer(inst).is_some_and(|transfer| transfer.widest_input > Shape::V128.bytes())
}

fn leaves(inst: &Inst) -> bool {
    matches!(inst.op, Opcode::Call | Opcode::TailCall | Opcode::Return)
}

fn is_dirty_after(func: &Function, inst: &Inst, is_dirty: bool) -> bool {
    match func.transfer(inst) {
        Some(transfer) if transfer.widest_output > Shape::V128.bytes() => true,
        _ if leaves(inst) => false,
        _ => is_dirty || inst.shape == Shape::V256,
    }
}

pub fn clear_before_leaving(func: &mut Function) {
    let mut starts_dirty = SecondaryMap::<Block, bool>::new();
    let mut pending = func.layout.clone();
    while let Some(block) = pending.pop() {
        let data = &func.blocks[block];
        if data.insts.iter().fold(starts_dirty[block], |is_dirty, inst| is_dirty_after(func, inst, is_dirty)) {
            pending.extend(data.succs.iter().filter(|&&succ| !std::mem::replace(&mut starts_dirty[succ], true)));
        }
    }
    for block in func.layout.clone() {
        let (mut is_dirty, mut position) = (starts_dirty[block], 0);
        while let Some(inst) = func.blocks[block].insts.get(position) {
            let clears = is_dirty && leaves(inst) && !carries_upper_halves(func, inst);
            is_dirty = is_dirty_after(func, inst, is_dirty);
            if clears {
                let clearing = Inst { shape: Shape::V128, location: inst.location, ..Inst::bare(Opcode::Vzeroupper) };
                func.blocks[block].insts.insert(position, clearing);
            }
            position += 1 + usize::from(clears);
        }
    }
}
