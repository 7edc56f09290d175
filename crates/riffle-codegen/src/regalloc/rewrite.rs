//! Applies an allocation to the function.

use super::moves::{Move, Place};
use super::units::reg_of;
use super::{Allocation, Edit, FOLDED};
use crate::isa::{Extra as _, Isa, Shape as _};
use crate::machine::cfg::split_edge;
use crate::machine::frequency::edge_frequency;
use crate::mir::{Function, Inst, Reg, Role, Slot, SlotId, SlotKind};

pub fn apply<I: Isa>(func: &mut Function<I>, allocation: Allocation<I>) {
    let new_slot =
        |&bytes: &u8| func.slots.push(Slot { size: bytes.into(), align: bytes.into(), kind: SlotKind::Spill });
    let slots: Vec<SlotId> = allocation.slots.iter().map(new_slot).collect();
    let inst_of = |step: &Move| instruction(step, &allocation, &slots);

    let (mut operands, mut edits) = (allocation.operands.iter(), allocation.edits.iter().peekable());
    let mut rewrite = |inst: &mut Inst<I>, folded: Option<Inst<I>>| {
        let stays = !allocation.drops(inst);
        inst.regs.iter_mut().zip(&mut operands).for_each(|(reg, &physical)| *reg = physical);
        if I::may_have_constraints(inst) && !inst.constraints().commuting.is_empty() {
            I::commute(inst);
        }
        if let Some(load) = folded
            && let Some(operand) = (inst.defs().len()..inst.regs.len()).find(|&index| inst.regs[index] == FOLDED)
        {
            I::fold(inst, operand, &load);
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
            data.insts.retain_mut(|inst| rewrite(inst, None));
            point = end + 2;
            continue;
        }
        old.append(&mut data.insts);
        for mut inst in old.drain(..) {
            point += 2;
            let mut folded = None;
            while let Some(Edit { step, .. }) = edits.next_if(|edit| edit.point <= point) {
                match step.to {
                    Place::Operand(_) => folded = inst_of(step),
                    _ => data.insts.extend(inst_of(step).map(|step| Inst { location: inst.location, ..step })),
                }
            }
            if rewrite(&mut inst, folded) {
                data.insts.push(inst);
            }
        }
        point += 2;
    }

    for edge in &allocation.edges {
        let steps: Vec<Inst<I>> = edge.steps.iter().filter_map(inst_of).collect();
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

fn instruction<I: Isa>(step: &Move, allocation: &Allocation<I>, slots: &[SlotId]) -> Option<Inst<I>> {
    let kind = step.value.kind();
    let to = match (step.from, step.to) {
        (Place::Unit(from), Place::Slot(to)) => return Some(I::spill(kind, reg_of(from), slots[to as usize])),
        (_, Place::Unit(to)) => reg_of(to),
        _ => Reg::NONE,
    };
    match step.from {
        Place::Unit(from) => {
            Some(Inst::new(Role::Copy, I::Shape::of_kind(kind), &[to], &[reg_of(from)], I::Extra::NONE))
        }
        Place::Slot(from) => Some(I::reload(kind, to, slots[from as usize])),
        Place::Remade => {
            let mut inst = allocation.recipes[&step.value].clone();
            inst.regs[0] = to;
            Some(inst)
        }
        Place::Anything | Place::Operand(_) => None,
    }
}
