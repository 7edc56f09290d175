//! Copy propagation, and mark-and-sweep elimination of dead code.
//!
//! Lowering runs forward, so it leaves behind whatever a later instruction absorbed. Copies within a register file and
//! phis of one value are replaced by their source. Then everything with an effect is marked, then all that the marked
//! instructions read, and the rest goes.
//!
//! It needs SSA form, and an order of blocks in which definitions come first.
//!
//! ```text
//! %p = mul %a, %b
//! %c = copy %x                =>    %s = madd %a, %b, %x
//! %s = madd %a, %b, %c
//! ```

use smallvec::SmallVec;

use super::Renaming;
use crate::isa::{Effects, Extra as _, Isa};
use crate::mir::{Block, Function, Inst, InstFlags, Reg, Role};

pub fn run<I: Isa>(func: &mut Function<I>) {
    propagate_copies(func);
    remove_dead_code(func);
}

fn propagate_copies<I: Isa>(func: &mut Function<I>) {
    let mut renaming = Renaming::new(func);
    let mut has_physical_operands = false;
    // An undefined register may differ at each use. A phi of one may not, as it may have been frozen.
    let mut is_undefined = vec![false; func.reg_count];
    for &block in &func.layout {
        let data = &mut func.blocks[block];
        for phi in &data.phis {
            let mut sources = phi.args.iter().map(|&arg| renaming.resolve(arg)).filter(|&arg| arg != phi.def);
            has_physical_operands |= !phi.args.iter().all(|arg| arg.is_virtual());
            if let Some(source) =
                sources.next().filter(|&first| first.is_virtual() && sources.all(|other| other == first))
                && !is_undefined[source.index()]
            {
                renaming.replace(phi.def, source);
            }
        }
        for inst in &mut data.insts {
            renaming.apply(inst.uses_mut());
            match inst.regs[..] {
                [def] if inst.role() == Role::Undef => is_undefined[def.index()] = true,
                [to, from] if inst.role() == Role::Copy && to.is_virtual() && from.is_virtual() => {
                    if to.class() == from.class() {
                        renaming.replace(to, from);
                    }
                }
                _ if inst.uses().iter().all(|reg| reg.is_virtual()) => {}
                _ => has_physical_operands |= !confined_physical_uses(inst).is_empty(),
            }
        }
    }
    renaming.apply_to_phis(func);
    if has_physical_operands {
        copy_physical_operands(func);
    }
}

/// The operands that are physical, such as the stack pointer, but must be in a register of the allocator's choosing.
fn confined_physical_uses<I: Isa>(inst: &Inst<I>) -> SmallVec<[usize; 2]> {
    let physical = (inst.def_count as usize..inst.regs.len()).filter(|&index| !inst.regs[index].is_virtual());
    let is_confined = |&index: &usize| {
        let constraints = inst.constraints();
        inst.extra.as_transfer().is_some()
            || !constraints.fixed.is_empty()
            || constraints.commuting.contains(&(index as u8))
            || constraints.tied.iter().any(|tie| tie.1 as usize == index)
    };
    physical.filter(is_confined).collect()
}

/// Puts such operands, and those of phis, in virtual registers.
fn copy_physical_operands<I: Isa>(func: &mut Function<I>) {
    for block in func.layout.clone() {
        for mut inst in std::mem::take(&mut func.blocks[block].insts) {
            for index in confined_physical_uses(&inst) {
                let copy = func.new_reg(inst.regs[index].kind());
                func.blocks[block].insts.push(Inst::copy(copy, std::mem::replace(&mut inst.regs[index], copy)));
            }
            func.blocks[block].insts.push(inst);
        }
        let mut phis = std::mem::take(&mut func.blocks[block].phis);
        for (index, arg) in phis.iter_mut().flat_map(|phi| phi.args.iter_mut().enumerate()) {
            if !arg.is_virtual() {
                let (copy, pred) = (func.new_reg(arg.kind()), func.blocks[block].preds[index]);
                let at = append_position(func, pred);
                func.blocks[pred].insts.insert(at, Inst::copy(copy, std::mem::replace(arg, copy)));
            }
        }
        func.blocks[block].phis = phis;
    }
}

/// The last position in a block that every path out of it passes: before its branch, or before a call that may unwind.
pub(super) fn append_position<I: Isa>(func: &Function<I>, block: Block) -> usize {
    let data = &func.blocks[block];
    let last = data.insts.len() - 1;
    if data.succs.len() < 2 || data.insts[last].role() != Role::Jump {
        return last;
    }
    data.insts.iter().position(|inst| func.transfer(inst).is_some_and(|call| call.unwinds_to_pad)).unwrap_or(last)
}

/// A phi or an instruction: the phis of a block are numbered first.
#[derive(Clone, Copy)]
struct Site {
    block: Block,
    index: u32,
}

fn remove_dead_code<I: Isa>(func: &mut Function<I>) {
    let mut definitions: Vec<Option<Site>> = vec![None; func.reg_count];
    let mut first_mark = riffle_ir::table::<Block, u32>(func.blocks.len());
    let (mut work, mut count) = (Vec::with_capacity(func.reg_count), 0);
    for &block in &func.layout {
        let data = &func.blocks[block];
        first_mark[block] = count;
        count += (data.phis.len() + data.insts.len()) as u32;
        for (phi, index) in data.phis.iter().zip(0..) {
            definitions[phi.def.index()] = Some(Site { block, index });
        }
        for (inst, index) in data.insts.iter().zip(data.phis.len() as u32..) {
            inst.defs()
                .iter()
                .filter(|def| def.is_virtual())
                .for_each(|def| definitions[def.index()] = Some(Site { block, index }));
            if has_effect(inst) {
                work.push(Site { block, index });
            }
        }
    }

    let mut marks = vec![false; count as usize];
    while let Some(Site { block, index }) = work.pop() {
        let (data, marks) = (&func.blocks[block], &mut marks[first_mark[block] as usize..]);
        if std::mem::replace(&mut marks[index as usize], true) {
            continue;
        }
        let inputs: &[Reg] = match (index as usize).checked_sub(data.phis.len()) {
            None => &data.phis[index as usize].args,
            Some(at) => {
                if data.insts[at].effects().contains(Effects::READS_FLAGS) {
                    // A marked reader on the way has already asked for the same writer.
                    let is_end = |&earlier: &usize| {
                        let effects = data.insts[earlier].effects();
                        effects.contains(Effects::WRITES_FLAGS)
                            || effects.contains(Effects::READS_FLAGS) && marks[data.phis.len() + earlier]
                    };
                    work.extend(
                        (0..at).rev().find(is_end).map(|found| Site { block, index: (data.phis.len() + found) as u32 }),
                    );
                }
                data.insts[at].uses()
            }
        };
        for reg in inputs.iter().filter(|reg| reg.is_virtual()) {
            if let Some(site) = definitions[reg.index()].take() {
                work.push(site);
            }
        }
    }

    let mut marks = marks.into_iter();
    for &block in &func.layout {
        let data = &mut func.blocks[block];
        data.phis.retain(|_| marks.next() == Some(true));
        data.insts.retain(|_| marks.next() == Some(true));
    }
}

fn has_effect<I: Isa>(inst: &Inst<I>) -> bool {
    inst.effects().intersects(Effects::STORE | Effects::BARRIER | Effects::TERMINATOR)
        || inst.flags.contains(InstFlags::VOLATILE)
        || inst.defs().contains(&Reg::SP)
}
