//! Writes the prologue and epilogues, turns slots into addresses, and says at each point how to unwind.

use riffle_codegen::emit::FrameRule;

use super::{Frame, STACK_ALIGN, WORD};
use crate::isa::Instruction;
use crate::mir::reg::{R11, RBP, dwarf_number};
use crate::mir::{Address, Base, Block, Callee, Extra, Function, Inst, Opcode, Reg, Shape, SlotId, SlotKind};

struct Writer<'a> {
    frame: &'a Frame,
    func: &'a mut Function,
    /// What the block at hand will become.
    insts: Vec<Inst>,
    /// Whether the frame exists after `insts`.
    is_framed: bool,
    /// Whether the unwind rules say that the registers are saved. An epilogue leaves them so, as the copies stay intact
    /// in the red zone.
    states_saves: bool,
}

impl Frame {
    /// Rewrites a function whose blocks are in their final order.
    pub fn build(&self, func: &mut Function) {
        let layout = func.layout.clone();
        let mut writer = Writer { frame: self, func, insts: Vec::new(), is_framed: false, states_saves: false };
        layout.into_iter().for_each(|block| writer.rewrite_block(block));
    }
}

impl Writer<'_> {
    fn rewrite_block(&mut self, block: Block) {
        let insts = std::mem::take(&mut self.func.blocks[block].insts);
        self.insts.reserve(insts.len());
        self.restate(self.frame.region.framed[block]);
        if self.frame.region.prologue == Some(block) {
            self.prologue();
        }
        for inst in insts {
            let (first, location) = (self.insts.len(), inst.location);
            self.rewrite(inst);
            self.insts[first..].iter_mut().for_each(|inst| inst.location = location);
        }
        self.func.blocks[block].insts = std::mem::take(&mut self.insts);
    }

    fn rewrite(&mut self, mut inst: Inst) {
        if let Some(address @ Address { base: Base::Slot(slot), .. }) = inst.extra.address() {
            let (base, start) = self.locate(slot);
            inst.regs.insert(inst.regs.len() - inst.address_regs().len(), base);
            inst.extra = inst.extra.at(Address { base: Base::Reg, offset: address.offset + start as i32, ..address });
        }
        match (inst.op, inst.extra) {
            (Opcode::Return | Opcode::TailCall, _) if self.is_framed => {
                let is_indirect = self.func.transfer(&inst).is_some_and(|call| call.callee == Callee::Indirect);
                if let Some(callee) = inst.regs.last_mut()
                    && is_indirect
                    && self.frame.saves.contains(callee)
                {
                    self.insts.push(Inst::copy(R11, std::mem::replace(callee, R11)));
                }
                self.epilogue();
                self.insts.push(inst);
            }
            (Opcode::FrameAddress, Extra::Mem(address)) => self.add(inst.regs[0], inst.regs[1], address.offset.into()),
            (Opcode::DynamicAlloca, Extra::Imm(align)) => self.allocate(inst.regs[0], align as u64),
            (Opcode::Assembly, _) if self.frame.has_pointer && inst.defs().contains(&RBP) => {
                // Twice, to keep the stack aligned.
                (0..2).for_each(|_| self.op(Opcode::Push, &[], &[RBP], Extra::None));
                self.insts.push(inst);
                (0..2).for_each(|_| self.op(Opcode::Pop, &[RBP], &[], Extra::None));
            }
            (Opcode::StackSave, _) => self.add(inst.regs[0], Reg::SP, 0),
            (Opcode::StackRestore, _) => self.add(Reg::SP, inst.regs[0], 0),
            _ => self.insts.push(inst),
        }
    }

    /// A base, and the slot's offset from it.
    fn locate(&self, slot: SlotId) -> (Reg, i64) {
        let frame = self.frame;
        let [pushed, size, adjustment] = [frame.pushed(), frame.size, frame.adjustment].map(|bytes| bytes as i64);
        let (record, from_bottom) = (2 * WORD as i64, frame.outgoing as i64 + frame.positions[slot].offset);
        match self.func.slots[slot].kind {
            SlotKind::Incoming(offset) if !self.is_framed => (Reg::SP, WORD as i64 + offset),
            SlotKind::Incoming(offset) if frame.has_pointer => (RBP, record + offset),
            SlotKind::Incoming(offset) => (Reg::SP, adjustment + pushed + offset),
            _ if self.func.frame.has_dynamic_alloca => (RBP, record - pushed - size + from_bottom),
            _ => (Reg::SP, adjustment - size + from_bottom),
        }
    }

    fn op(&mut self, op: Opcode, defs: &[Reg], uses: &[Reg], extra: Extra) {
        self.insts.push(Inst::new(op, Shape::Q, defs, uses, extra));
    }

    fn add(&mut self, to: Reg, from: Reg, offset: i64) {
        match offset {
            0 if to == from => {}
            0 => self.op(Opcode::Copy, &[to], &[from], Extra::None),
            _ => self.op(Opcode::Lea, &[to], &[from], Extra::Mem(Address::offset(offset as i32))),
        }
    }

    fn round_down(&mut self, reg: Reg, align: u64) {
        if align <= 1 << 31 {
            return self.op(Opcode::And, &[reg], &[reg], Extra::Imm(-(align as i64)));
        }
        [Opcode::Shr, Opcode::Shl]
            .into_iter()
            .for_each(|op| self.op(op, &[reg], &[reg], Extra::Imm(align.ilog2().into())));
    }

    fn unwind(&mut self, rule: FrameRule) {
        self.op(Opcode::Cfi, &[], &[], Extra::Unwind(rule));
    }

    fn state_cfa(&mut self, reg: Reg, offset: u64) {
        self.unwind(FrameRule::Cfa(dwarf_number(reg), offset));
    }

    fn state_save(&mut self, index: usize) {
        self.unwind(FrameRule::Saved(dwarf_number(self.frame.saves[index]), WORD as u32 * (index as u32 + 2)));
    }

    /// Makes the unwind rules those of a block that starts with or without the frame.
    fn restate(&mut self, is_framed: bool) {
        let frame = self.frame;
        match is_framed {
            _ if is_framed == self.is_framed => {}
            true if frame.has_pointer => self.state_cfa(RBP, 2 * WORD),
            true => self.state_cfa(Reg::SP, frame.pushed() + frame.adjustment),
            false => self.state_cfa(Reg::SP, WORD),
        }
        for (index, &reg) in frame.saves.iter().enumerate() {
            match is_framed {
                _ if is_framed == self.states_saves => {}
                true => self.state_save(index),
                false => self.unwind(FrameRule::Restored(dwarf_number(reg))),
            }
        }
        (self.is_framed, self.states_saves) = (is_framed, is_framed);
    }

    fn prologue(&mut self) {
        let frame = self.frame;
        for (index, &reg) in frame.saves.iter().enumerate() {
            self.op(Opcode::Push, &[], &[reg], Extra::None);
            if index == 0 || !frame.has_pointer {
                self.state_cfa(Reg::SP, WORD * (index as u64 + 2));
            }
            self.state_save(index);
            if index == 0 && frame.has_pointer {
                self.add(RBP, Reg::SP, 0);
                self.state_cfa(RBP, 2 * WORD);
            }
        }
        let (bottom, total) = (if frame.probes.is_some() { R11 } else { Reg::SP }, frame.pushed() + frame.adjustment);
        self.add(bottom, Reg::SP, -(frame.adjustment as i64));
        if frame.align > STACK_ALIGN {
            self.round_down(bottom, frame.align);
        }
        if let Some(interval) = frame.probes {
            if !frame.has_pointer {
                self.state_cfa(R11, total);
            }
            self.op(Opcode::Probe, &[], &[R11], Extra::Imm(interval as i64));
        }
        if !frame.has_pointer && frame.adjustment > 0 {
            self.state_cfa(Reg::SP, total);
        }
        (self.is_framed, self.states_saves) = (true, true);
    }

    fn epilogue(&mut self) {
        let frame = self.frame;
        if self.func.frame.has_dynamic_alloca || frame.align > STACK_ALIGN {
            self.add(Reg::SP, RBP, 2 * WORD as i64 - frame.pushed() as i64);
        } else if frame.adjustment > 0 {
            self.add(Reg::SP, Reg::SP, frame.adjustment as i64);
            if !frame.has_pointer {
                self.state_cfa(Reg::SP, frame.pushed());
            }
        }
        for (index, &reg) in frame.saves.iter().enumerate().rev() {
            self.op(Opcode::Pop, &[reg], &[], Extra::None);
            if index == 0 || !frame.has_pointer {
                self.state_cfa(Reg::SP, WORD * (index as u64 + 1));
            }
        }
        self.is_framed = false;
    }

    /// `reg` holds the size, and gets the address. The outgoing arguments move down below the new object.
    fn allocate(&mut self, reg: Reg, align: u64) {
        let outgoing = self.frame.outgoing as i64;
        self.op(Opcode::Neg, &[reg], &[reg], Extra::None);
        self.op(Opcode::Lea, &[reg], &[Reg::SP, reg], Extra::Mem(Address::indexed(1, outgoing as i32)));
        self.round_down(reg, align.max(self.frame.align));
        let Some(interval) = self.func.frame.probe_interval else { return self.add(Reg::SP, reg, -outgoing) };
        self.add(reg, reg, -outgoing);
        self.op(Opcode::Probe, &[], &[reg], Extra::Imm(interval as i64));
        self.add(reg, reg, outgoing);
    }
}
