//! Memory operands: a load that has one user, and a store of a value that has no other, become part of that instruction.
//!
//! Selection emits every access alone, so no rule has to know which operands may be memory. This pass asks the table.
//! It needs SSA form, and runs after hoisting, so that a constant which a loop can keep in a register has left by now.
//!
//! ```text
//! %a = mov [%p]                       %a = mov [%p]
//! %b = add %x, %a   =>  add %x, [%p]  %b = add %a, %x   =>  add [%p], %x
//!                                     mov [%p], %b
//! ```

use riffle_codegen::machine::access::Access;

use super::needs_flags;
use crate::isa::{Effects, Instruction};
use crate::mir::{Address, Base, Extra, Function, Inst, InstFlags, Opcode, Reg};

/// The most instructions that an access moves across.
const REACH: usize = 48;

struct Folder {
    /// By register index.
    use_counts: Vec<u32>,
    /// By register index: where its definition is, if that is in the block at hand.
    positions: Vec<usize>,
}

pub fn run(func: &mut Function) {
    let mut folder = Folder { use_counts: vec![0; func.reg_count], positions: vec![usize::MAX; func.reg_count] };
    for data in func.layout.iter().map(|&block| &func.blocks[block]) {
        let uses = data.phis.iter().flat_map(|phi| &phi.args).chain(data.insts.iter().flat_map(Inst::uses));
        uses.filter(|reg| reg.is_virtual()).for_each(|reg| folder.use_counts[reg.index()] += 1);
    }
    for &block in &func.layout {
        folder.fold_block(&mut func.blocks[block].insts);
    }
}

/// What stands in the place of an instruction that has been folded, until the block is compacted.
fn removed() -> Inst {
    Inst::bare(Opcode::Undef)
}

fn is_plain(inst: &Inst) -> bool {
    !inst.flags.contains(InstFlags::VOLATILE)
}

/// Whether the load at `from` would read the same just before `to`.
fn may_sink(insts: &[Inst], from: usize, to: usize) -> bool {
    let Some(load) = Access::of(&insts[from]) else { return true };
    let conflicts = |inst: &Inst| Access::of(inst).is_some_and(|other| load.conflicts_with(&other));
    to - from <= REACH && !insts[from + 1..to].iter().any(conflicts)
}

fn has_same_address(a: &Inst, b: &Inst) -> bool {
    a.extra.address() == b.extra.address() && a.address_regs() == b.address_regs()
}

impl Folder {
    fn fold_block(&mut self, insts: &mut Vec<Inst>) {
        for (position, inst) in insts.iter().enumerate() {
            inst.defs().iter().filter(|def| def.is_virtual()).for_each(|def| self.positions[def.index()] = position);
        }
        let mut flags_are_live = false;
        for position in (0..insts.len()).rev() {
            if let Some(bytes) = insts[position].stored_bytes()
                && is_plain(&insts[position])
                && let Some(source) = self.def_used_once(insts, insts[position].regs[0])
                && !self.fold_extraction(insts, source, position, bytes)
                && !flags_are_live
            {
                self.fold_update(insts, source, position, bytes);
            }
            self.fold_load(insts, position);
            flags_are_live = needs_flags(&insts[position], flags_are_live);
        }
        insts.retain(|inst| inst.op != Opcode::Undef || inst.def_count > 0);
    }

    /// The position of a value's definition, if it is in this block and the value has one use.
    fn def_used_once(&self, insts: &[Inst], value: Reg) -> Option<usize> {
        let position = if value.is_virtual() { self.positions[value.index()] } else { usize::MAX };
        (insts.get(position)?.defs() == [value] && self.use_counts[value.index()] == 1).then_some(position)
    }

    /// The position of the load that makes `value`, if it has these bytes and can be done at `user` instead.
    fn foldable_load(
        &self,
        insts: &[Inst],
        value: Reg,
        bytes: impl FnOnce() -> Option<u32>,
        user: usize,
    ) -> Option<usize> {
        let load = self.def_used_once(insts, value)?;
        let loaded = insts[load].loaded_bytes()?;
        (is_plain(&insts[load]) && bytes()? <= loaded && may_sink(insts, load, user)).then_some(load)
    }

    fn fold_load(&self, insts: &mut [Inst], user: usize) {
        let inst = &insts[user];
        if inst.extra.address().is_some() || inst.op.is_pseudo() || !is_plain(inst) {
            return;
        }
        let foldable = |operand: usize| {
            Some((operand, self.foldable_load(insts, inst.regs[operand], || inst.foldable_bytes(operand), user)?))
        };
        if let Some((operand, load)) = (inst.defs().len()..inst.regs.len()).rev().find_map(foldable) {
            let load = std::mem::replace(&mut insts[load], removed());
            insts[user].fold_load(operand, &load);
        }
    }

    /// Lets an instruction whose result may be memory, such as `vextracti128`, do the store.
    fn fold_extraction(&self, insts: &mut [Inst], source: usize, store: usize, bytes: u32) -> bool {
        use Opcode::*;
        let inst = &insts[source];
        let extracts = matches!(inst.op, Vextracti128 | Vextractf128 | Vcvtps2ph | Vmovd | Vmovq | Vextractps)
            || matches!(inst.op, Vpextrb | Vpextrw | Vpextrd | Vpextrq)
            || inst.op == Bswap;
        if !extracts || !is_plain(inst) || inst.extra.address().is_some() {
            return false;
        }
        let Some(address) = insts[store].extra.address() else { return false };
        let op = if inst.op == Bswap { Movbe } else { inst.op };
        let mut merged = Inst { op, shape: inst.shape, extra: inst.extra.at(address), ..insts[store].clone() };
        merged.regs[0] = inst.regs[1];
        let fits = merged.is_encodable() && merged.access_bytes() == bytes;
        if fits {
            (insts[source], insts[store]) = (removed(), merged);
        }
        fits
    }

    /// A load, an operation and a store to the same place become one instruction, where the store is.
    fn fold_update(&self, insts: &mut [Inst], source: usize, store: usize, bytes: u32) {
        use Opcode::*;
        let inst = &insts[source];
        let (op, extra, commutes) = match (inst.op, inst.extra) {
            (Lea, Extra::Mem(Address { base: Base::Reg, scale: 0, offset })) => (Add, Extra::Imm(offset.into()), false),
            (Add | Or | And | Xor, Extra::None | Extra::Imm(_)) => (inst.op, inst.extra, true),
            (Sub | Not | Neg, Extra::None | Extra::Imm(_)) => (inst.op, inst.extra, false),
            _ => return,
        };
        if inst.effects().contains(Effects::WRITES_FLAGS) || inst.shape.bytes() < bytes || !is_plain(inst) {
            return;
        }
        let updated = |operand: usize| {
            let load = self.foldable_load(insts, inst.regs[operand], || Some(bytes), store)?;
            has_same_address(&insts[load], &insts[store]).then_some((operand, load))
        };
        let operands = 1..if commutes { inst.regs.len() } else { 2 };
        let (Some((operand, load)), Some(address)) =
            (operands.into_iter().find_map(updated), insts[store].extra.address())
        else {
            return;
        };
        let mut regs = inst.regs.clone();
        regs.remove(operand);
        regs.remove(0);
        regs.extend_from_slice(insts[store].address_regs());
        let merged = Inst { op, regs, extra: extra.at(address), ..insts[store].clone() };
        if merged.is_encodable() {
            (insts[load], insts[source], insts[store]) = (removed(), removed(), merged);
        }
    }
}
