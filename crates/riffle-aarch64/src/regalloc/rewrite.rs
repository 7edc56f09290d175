//! Applies an allocation to the function.

use super::Allocation;
use super::moves::{Move, Place};
use super::units::reg_of;
use crate::machine::cfg::split_edge;
use crate::machine::frequency::edge_frequency;
use crate::machine::is_bit_select;
use crate::mir::{Address, Extra, Function, Inst, Opcode, Shape, Slot, SlotId, SlotKind};

pub(super) fn apply(func: &mut Function, allocation: Allocation) {
    let new_slot =
        |&bytes: &u8| func.slots.push(Slot { size: bytes.into(), align: bytes.into(), kind: SlotKind::Spill });
    let slots: Vec<SlotId> = allocation.slots.iter().map(new_slot).collect();
    let inst_of = |step: &Move| instruction(step, &allocation, &slots);

    let (mut operands, mut edits) = (allocation.operands.iter(), allocation.edits.iter().peekable());
    let mut rewrite = |inst: &mut Inst| {
        let stays = !allocation.drops(inst);
        inst.regs.iter_mut().zip(&mut operands).for_each(|(reg, &physical)| *reg = physical);
        if is_bit_select(inst) {
            choose_bit_select(inst);
        }
        stays
    };
    let mut point = 0;
    let mut old = Vec::new();
    for &block in &func.layout {
        let data = &mut func.blocks[block];
        data.phis = Vec::new();
        let end = point + 2 * data.insts.len() as u32;
        // Most blocks get no moves, and are rewritten where they stand.
        if edits.peek().is_none_or(|edit| edit.point > end) {
            data.insts.retain_mut(&mut rewrite);
            point = end + 2;
            continue;
        }
        old.append(&mut data.insts);
        for mut inst in old.drain(..) {
            point += 2;
            while let Some(edit) = edits.next_if(|edit| edit.point <= point) {
                data.insts.extend(inst_of(&edit.step).map(|step| Inst { location: inst.location, ..step }));
            }
            if rewrite(&mut inst) {
                data.insts.push(inst);
            }
        }
        point += 2;
    }

    for edge in &allocation.edges {
        let steps: Vec<Inst> = edge.steps.iter().filter_map(inst_of).collect();
        let mut block = edge.to;
        if func.blocks[block].preds.len() > 1 && !steps.is_empty() {
            let frequency = edge_frequency(func, edge.from, edge.to);
            block = split_edge(func, edge.from, edge.to);
            func.blocks[block].frequency = frequency;
            func.layout.push(block);
        }
        func.blocks[block].insts.splice(..0, steps);
    }
}

fn instruction(step: &Move, allocation: &Allocation, slots: &[SlotId]) -> Option<Inst> {
    let shape = Shape::of_kind(step.value.kind());
    let address = |slot: u32| Extra::Mem(Address::Slot(slots[slot as usize], 0));
    Some(match (step.from, step.to) {
        (Place::Unit(from), Place::Unit(to)) => {
            Inst::new(Opcode::Copy, shape, &[reg_of(to)], &[reg_of(from)], Extra::None)
        }
        (Place::Unit(from), Place::Slot(to)) => Inst::new(Opcode::Str, shape, &[], &[reg_of(from)], address(to)),
        (Place::Slot(from), Place::Unit(to)) => Inst::new(Opcode::Ldr, shape, &[reg_of(to)], &[], address(from)),
        (Place::Remade, Place::Unit(to)) => {
            let mut inst = allocation.recipes[&step.value].clone();
            inst.regs[0] = reg_of(to);
            inst
        }
        _ => return None,
    })
}

/// Picks the one of `bsl`, `bit` and `bif` that overwrites the input that is in the result's register.
fn choose_bit_select(inst: &mut Inst) {
    let [result, a, b, c] = inst.regs[..] else { return };
    let (mask, if_set, if_clear) = match inst.op {
        Opcode::Bsl => (a, b, c),
        Opcode::Bit => (c, b, a),
        _ => (c, a, b),
    };
    let uses;
    (inst.op, uses) = match result {
        _ if result == mask => (Opcode::Bsl, [mask, if_set, if_clear]),
        _ if result == if_clear => (Opcode::Bit, [if_clear, if_set, mask]),
        _ => (Opcode::Bif, [if_set, if_clear, mask]),
    };
    inst.uses_mut().copy_from_slice(&uses);
}
