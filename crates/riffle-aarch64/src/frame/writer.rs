//! Writes the prologue and epilogues, turns slots into addresses, and says at each point how to unwind.
//!
//! Addresses that are out of reach are built in x16. The stack pointer is adjusted by way of x17, since x16 may hold
//! the target of a tail call by then.

use super::{Frame, STACK_ALIGN, Save, UNROLLED_PROBES};
use crate::isa::{Instruction, imm};
use crate::mir::{
    Address, Block, Callee, Cond, Extra, Function, Inst, Opcode, Reg, RegClass, Shape, SlotId, Unwind, reg,
};

/// A callee may assume that its caller has left at most this much of the stack untouched.
const MAX_UNPROBED: u64 = 1024;

struct Writer<'a> {
    frame: &'a Frame,
    func: &'a mut Function,
    /// The block that `insts` will become.
    block: Block,
    insts: Vec<Inst>,
    /// Whether the frame exists after `insts`.
    is_framed: bool,
    /// The base and the offset that the last far access has left in x16, for its neighbours.
    far_base: Option<(Reg, i64)>,
}

impl Frame {
    /// Rewrites a function whose blocks are in their final order.
    pub fn build(&self, func: &mut Function) {
        let has_indirect_tail = || func.transfers.values().any(|transfer| transfer.callee == Callee::Indirect);
        if self.region.prologue.is_none()
            && func.slots.is_empty()
            && !func.frame.branch_targets
            && !has_indirect_tail()
            && !names_stack_pointer(func)
        {
            return;
        }
        let layout = std::mem::take(&mut func.layout);
        let mut writer =
            Writer { frame: self, func, block: layout[0], insts: Vec::new(), is_framed: false, far_base: None };
        // Signing the return address is a landing point too.
        if writer.func.frame.branch_targets && !(self.is_signed && self.region.prologue == Some(layout[0])) {
            writer.insts.push(Inst::bare(Opcode::BtiC));
        }
        for block in layout {
            writer.rewrite_block(block);
        }
    }
}

fn names_stack_pointer(func: &Function) -> bool {
    func.blocks
        .values()
        .flat_map(|data| &data.insts)
        .any(|inst| matches!(inst.op, Opcode::StackSave | Opcode::StackRestore))
}

/// As much of a distance as one `add` or `sub` covers.
fn first_step(distance: i64) -> i64 {
    if imm::is_arithmetic(distance) { distance } else { distance.min(0xff_f000) & !0xfff }
}

impl Writer<'_> {
    fn rewrite_block(&mut self, block: Block) {
        (self.block, self.far_base) = (block, None);
        let insts = std::mem::take(&mut self.func.blocks[block].insts);
        self.insts.reserve(insts.len());
        if self.is_framed != self.frame.region.framed[block] {
            self.restate(self.frame.region.framed[block]);
        }
        if self.frame.region.prologue == Some(block) {
            self.prologue();
        }
        for inst in insts {
            let (first, location) = (self.insts.len(), inst.location);
            let writes_base = inst.defs().iter().any(|def| [reg::SCRATCH, reg::FP, Reg::SP].contains(def));
            let loses_base = inst.op.is_pseudo() && inst.op != Opcode::Copy || writes_base;
            self.rewrite(inst);
            if loses_base {
                self.far_base = None;
            }
            self.insts.iter_mut().skip(first).for_each(|inst| inst.location = location);
        }
        self.end_block();
    }

    fn end_block(&mut self) {
        self.func.blocks[self.block].insts = std::mem::take(&mut self.insts);
        self.func.layout.push(self.block);
    }

    fn rewrite(&mut self, mut inst: Inst) {
        match (inst.op, inst.extra) {
            (Opcode::Return | Opcode::TailCall, _) => {
                let is_indirect = self.func.transfer(&inst).is_some_and(|call| call.callee == Callee::Indirect);
                // With branch protection, only x16 and x17 may jump to the start of a function.
                if is_indirect
                    && let Some(callee) = inst.regs.last_mut()
                    && (self.func.frame.branch_targets || self.frame.saved().contains(*callee))
                {
                    self.insts.push(Inst::copy(reg::SCRATCH, std::mem::replace(callee, reg::SCRATCH)));
                }
                if self.is_framed {
                    self.epilogue();
                }
                self.insts.push(inst);
            }
            (Opcode::FrameAddress, Extra::Mem(Address::Slot(slot, offset))) => {
                let (base, offset) = self.locate(slot, offset, inst.regs[0]);
                self.add(inst.regs[0], base, offset);
            }
            (Opcode::DynamicAlloca, Extra::Imm(align)) => self.allocate(inst.regs[0], inst.regs[1], align),
            (Opcode::Assembly, _) if self.frame.has_pointer && inst.defs().contains(&reg::FP) => {
                // Lowering has refused this where the stack pointer moves, so that can stand in for the frame pointer.
                let (upper, lower) = (self.frame.upper as i64, self.frame.lower as i64);
                self.unwind(Unwind::Cfa(Reg::SP, upper + lower));
                self.insts.push(inst);
                self.add(reg::FP, Reg::SP, lower);
                self.unwind(Unwind::Cfa(reg::FP, upper));
            }
            (Opcode::StackSave, _) => self.add(inst.regs[0], Reg::SP, 0),
            (Opcode::StackRestore, _) => self.add(Reg::SP, inst.regs[0], 0),
            (_, Extra::Mem(Address::Slot(slot, offset)) | Extra::MemLane(Address::Slot(slot, offset), _)) => {
                self.access(inst, slot, offset);
            }
            _ => self.insts.push(inst),
        }
    }

    /// A base and an offset for a place in a slot. The base is `scratch` if the address must be rounded.
    fn locate(&mut self, slot: SlotId, offset: i32, scratch: Reg) -> (Reg, i64) {
        let position = self.frame.positions[slot];
        let (base, start) = match self.is_framed {
            false => (Reg::SP, position.offset - self.frame.upper as i64),
            true if self.func.frame.has_dynamic_alloca => (reg::FP, position.offset),
            true => (Reg::SP, position.offset + self.frame.lower as i64),
        };
        let Some(align) = position.round_to else { return (base, start + i64::from(offset)) };
        self.add(scratch, base, start + (align - STACK_ALIGN) as i64);
        self.op(Opcode::And, &[scratch], &[scratch], Extra::Imm(-(align as i64)));
        (scratch, offset.into())
    }

    fn access(&mut self, mut inst: Inst, slot: SlotId, offset: i32) {
        let (base, offset) = self.locate(slot, offset, reg::SCRATCH);
        if base == reg::SCRATCH {
            self.far_base = None;
        }
        let base_operand = inst.regs.len();
        inst.regs.push(base);
        let mut reaches = |near: i64| {
            let Ok(short) = i32::try_from(near) else { return false };
            inst.extra.address_mut().into_iter().for_each(|address| *address = Address::Offset(short));
            near == 0 || inst.is_encodable()
        };
        if !reaches(offset) {
            if !self.far_base.is_some_and(|(from, held)| from == base && reaches(offset - held)) {
                // As much of the offset as the instruction takes.
                let near = [offset & 0xfff, 0].into_iter().find(|&near| reaches(near)).unwrap_or(0);
                self.add(reg::SCRATCH, base, offset - near);
                self.far_base = if base == reg::SCRATCH { None } else { Some((base, offset - near)) };
            }
            inst.regs[base_operand] = reg::SCRATCH;
        }
        self.insts.push(inst);
    }

    fn op(&mut self, op: Opcode, defs: &[Reg], uses: &[Reg], extra: Extra) {
        self.insts.push(Inst::new(op, Shape::X, defs, uses, extra));
    }

    fn unwind(&mut self, fact: Unwind) {
        self.op(Opcode::Cfi, &[], &[], Extra::Unwind(fact));
    }

    /// `to = from + offset`, for any offset.
    fn add(&mut self, to: Reg, mut from: Reg, offset: i64) {
        let (op, mut rest) = if offset < 0 { (Opcode::Sub, -offset) } else { (Opcode::Add, offset) };
        if rest >> 24 != 0 && to != Reg::SP && to != from {
            self.op(Opcode::MovImm, &[to], &[], Extra::Imm(rest));
            return self.op(op, &[to], &[from, to], Extra::None);
        } else if rest >> 24 != 0 && to == Reg::SP {
            self.op(Opcode::MovImm, &[reg::SCRATCH2], &[], Extra::Imm(rest));
            return self.op(op, &[to], &[from, reg::SCRATCH2], Extra::None);
        }
        while rest != 0 || from != to {
            let part = first_step(rest);
            self.op(op, &[to], &[from], Extra::Imm(part));
            (from, rest) = (to, rest - part);
        }
    }

    fn sign(&mut self, with_a_key: Opcode, with_b_key: Opcode) {
        if self.frame.is_signed {
            self.insts.push(Inst::bare(if self.func.frame.sign_with_b_key { with_b_key } else { with_a_key }));
            self.unwind(Unwind::ToggleSigned);
        }
    }

    fn transfer(&mut self, save: &Save, loads: bool, address: Address) {
        let shape = if save.regs[0].class() == RegClass::Int { Shape::X } else { Shape::D };
        let op = [[Opcode::Str, Opcode::Stp], [Opcode::Ldr, Opcode::Ldp]][usize::from(loads)][save.regs.len() - 1];
        let mut inst = Inst::new(op, shape, &save.regs, &[Reg::SP], Extra::Mem(address));
        inst.def_count = if loads { inst.def_count } else { 0 };
        if address.writes_back() {
            inst.regs.insert(inst.def_count.into(), Reg::SP);
            inst.def_count += 1;
        }
        self.insts.push(inst);
    }

    fn prologue(&mut self) {
        let (frame, upper) = (self.frame, self.frame.upper as i64);
        self.sign(Opcode::Paciasp, Opcode::Pacibsp);
        if let Some((first, rest)) = frame.saves.split_first() {
            self.transfer(first, false, Address::PreIndex(-upper as i32));
            self.unwind(Unwind::Cfa(Reg::SP, upper));
            rest.iter().for_each(|save| self.transfer(save, false, Address::Offset(save.offset)));
        }
        if frame.has_pointer {
            self.add(reg::FP, Reg::SP, 0);
            self.unwind(Unwind::Cfa(reg::FP, upper));
        }
        self.describe_saves(true);
        self.is_framed = true;

        let Some(interval) = self.func.frame.probe_interval else { return self.move_stack_pointer(0, frame.lower) };
        if frame.lower > UNROLLED_PROBES * interval {
            self.add(reg::SCRATCH2, Reg::SP, -(frame.lower as i64));
            return self.probe_down(interval);
        }
        for depth in (0..frame.lower).step_by(interval as usize) {
            let step = interval.min(frame.lower - depth);
            self.move_stack_pointer(depth, depth + step);
            if step > MAX_UNPROBED.min(interval / 4) {
                self.op(Opcode::Str, &[], &[reg::ZR, Reg::SP], Extra::Mem(Address::Offset(0)));
            }
        }
    }

    /// Takes the stack pointer from one depth below the save area to another. A signal may come after any instruction,
    /// so each one that moves it is described.
    fn move_stack_pointer(&mut self, from: u64, to: u64) {
        let (mut depth, to) = (from as i64, to as i64);
        while depth != to {
            let distance = (to - depth).abs();
            // What two immediates cannot cover is one step, by way of a register.
            let step = (to - depth).signum() * if distance >> 24 == 0 { first_step(distance) } else { distance };
            self.add(Reg::SP, Reg::SP, -step);
            depth += step;
            if !self.frame.has_pointer {
                self.unwind(Unwind::Cfa(Reg::SP, self.frame.upper as i64 + depth));
            }
        }
    }

    fn epilogue(&mut self) {
        let (frame, upper) = (self.frame, self.frame.upper as i64);
        if frame.has_pointer && (frame.lower > 0 || self.func.frame.has_dynamic_alloca) {
            self.add(Reg::SP, reg::FP, 0);
        } else {
            self.move_stack_pointer(frame.lower, 0);
        }
        if frame.has_pointer {
            self.unwind(Unwind::Cfa(Reg::SP, upper));
        }
        if let Some((first, rest)) = frame.saves.split_first() {
            rest.iter().rev().for_each(|save| self.transfer(save, true, Address::Offset(save.offset)));
            self.transfer(first, true, Address::PostIndex(upper as i32));
            self.unwind(Unwind::Cfa(Reg::SP, 0));
        }
        self.describe_saves(false);
        self.sign(Opcode::Autiasp, Opcode::Autibsp);
        self.is_framed = false;
    }

    fn describe_saves(&mut self, are_saved: bool) {
        for save in &self.frame.saves {
            for (&reg, offset) in save.regs.iter().zip([save.offset, save.offset + 8]) {
                self.unwind(if are_saved {
                    Unwind::Saved(reg, offset - self.frame.upper as i32)
                } else {
                    Unwind::Restored(reg)
                });
            }
        }
    }

    /// Tells the unwinder that this block has a frame and the code before it has none, or the reverse.
    fn restate(&mut self, is_framed: bool) {
        let frame = self.frame;
        self.unwind(match (is_framed, frame.has_pointer) {
            (false, _) => Unwind::Cfa(Reg::SP, 0),
            (true, true) => Unwind::Cfa(reg::FP, frame.upper as i64),
            (true, false) => Unwind::Cfa(Reg::SP, (frame.upper + frame.lower) as i64),
        });
        self.describe_saves(is_framed);
        if frame.is_signed {
            self.unwind(Unwind::ToggleSigned);
        }
        self.is_framed = is_framed;
    }

    /// A dynamic allocation takes the place of the outgoing arguments, which move down.
    fn allocate(&mut self, result: Reg, bytes: Reg, align: i64) {
        let outgoing = self.frame.outgoing as i64;
        self.op(Opcode::Sub, &[result], &[Reg::SP, bytes], Extra::None);
        self.add(result, result, outgoing);
        self.op(Opcode::And, &[result], &[result], Extra::Imm(-align.max(STACK_ALIGN as i64)));
        if let Some(interval) = self.func.frame.probe_interval {
            self.add(reg::SCRATCH2, result, -outgoing);
            self.probe_down(interval);
        } else {
            self.add(Reg::SP, result, -outgoing);
        }
    }

    /// Lowers the stack pointer to x17, touching the stack after every `interval` bytes.
    fn probe_down(&mut self, interval: u64) {
        let [test, touch, done] = [(); 3].map(|()| self.func.new_block());
        self.func.blocks[done].succs = std::mem::take(&mut self.func.blocks[self.block].succs);
        let top = Extra::Mem(Address::Offset(0));
        self.branch(Inst::bare(Opcode::B), &[test], test);
        self.add(Reg::SP, Reg::SP, -(interval as i64));
        self.op(Opcode::Cmp, &[], &[Reg::SP, reg::SCRATCH2], Extra::None);
        self.branch(Inst { extra: Extra::Cond(Cond::Ls), ..Inst::bare(Opcode::BCond) }, &[done, touch], touch);
        self.op(Opcode::Str, &[], &[reg::ZR, Reg::SP], top);
        self.branch(Inst::bare(Opcode::B), &[test], done);
        self.add(Reg::SP, reg::SCRATCH2, 0);
        // A load, since an empty allocation leaves the stack pointer at live data.
        self.op(Opcode::Ldr, &[reg::ZR], &[Reg::SP], top);
    }

    fn branch(&mut self, branch: Inst, succs: &[Block], next: Block) {
        self.insts.push(branch);
        succs.iter().for_each(|&succ| self.func.add_edge(self.block, succ));
        self.end_block();
        self.block = next;
    }
}
