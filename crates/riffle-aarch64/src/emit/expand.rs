//! What each pseudo-instruction becomes.

use super::{Emitter, Entry, RelocationKind};
use crate::isa::{Instruction, TPIDR_EL0, imm};
use crate::mir::Opcode::*;
use crate::mir::{Address, Callee, Extra, Inst, Opcode, Order, Reg, RegClass, Shape, Symbol, reg};

impl Emitter {
    /// Emits an instruction, or gives it back if its operands make no sense.
    pub(super) fn expand(&mut self, inst: Inst) -> Result<(), Inst> {
        match (inst.op, inst.extra, &inst.regs[..]) {
            (Undef | Opcode::Entry | LandingPad | KeepAlive | Opaque | Unreachable, ..) => {}
            (Copy, _, &[to, from]) => self.copy(to, from),
            (Cfi, Extra::Unwind(fact), _) => self.code.unwind.push((4 * self.position(), super::frame_rule(fact))),
            (MovImm, Extra::Imm(value), &[to]) => self.move_immediate(to, inst.shape, value as u64),
            (Return, ..) => self.push_bare(Ret),
            (Call | TailCall, ..) => return self.call(inst),
            (B, Extra::None, _) => self.jump(self.successor(0)),
            (BCond | Cbz | Cbnz | Tbz | Tbnz, ..) => self.branch(inst),
            (JumpTable, Extra::Table(table), &[index]) => self.jump_table(index, table),
            (AtomicRmw, Extra::Atomic(op, order), &[old, value, base]) => {
                self.read_modify_write(op, order, inst.shape, [old, value, base]);
            }
            (CompareExchange, Extra::Order(order), &[old, expected, new, base]) => {
                self.compare_exchange(order, inst.shape, [&[old], &[expected], &[new]], base);
            }
            (CompareExchange, Extra::Order(order), &[ref pairs @ .., base]) if pairs.len() == 6 => {
                self.compare_exchange(order, Shape::X, [&pairs[..2], &pairs[2..4], &pairs[4..]], base);
            }
            (SwapPair, _, &[old, _, expected, _, new, _, base]) => {
                self.push(Casp, Shape::X, &[old], &[expected, new, base], Extra::Order(Order::AcquireRelease));
            }
            (StripSignature, ..) => self.push_bare(Xpaclri),
            (_, Extra::Symbol(symbol, addend), _) => return self.symbolic(inst, symbol, addend),
            (_, Extra::Mem(Address::Slot(..)) | Extra::MemLane(Address::Slot(..), _), _) => return Err(inst),
            _ if inst.regs.iter().any(|reg| reg.is_virtual()) => return Err(inst),
            _ => {
                if let Some(Address::Low12(symbol, addend)) = inst.extra.address() {
                    self.fixup(
                        RelocationKind::Access(Entry::Symbol, inst.access_bytes().ilog2() as u8),
                        symbol,
                        addend,
                    );
                }
                self.insts.push(inst.stack_pointer_form().unwrap_or(inst));
            }
        }
        Ok(())
    }

    fn copy(&mut self, to: Reg, from: Reg) {
        // Moving a whole vector register is the form that cores rename away.
        let (op, shape, extra) = match (to.class(), from.class()) {
            _ if to == from => return,
            _ if to == Reg::SP || from == Reg::SP => (Add, Shape::X, Extra::Imm(0)),
            (RegClass::Int, RegClass::Int) => (Mov, Shape::X, Extra::None),
            (RegClass::Vector, RegClass::Vector) => (Mov, Shape::V16B, Extra::None),
            (RegClass::Int, RegClass::Vector) => (FmovToGpr, Shape::D, Extra::None),
            (RegClass::Vector, RegClass::Int) => (FmovFromGpr, Shape::D, Extra::None),
        };
        self.push(op, shape, &[to], &[from], extra);
    }

    fn move_immediate(&mut self, to: Reg, shape: Shape, value: u64) {
        let gpr = if shape.is_int() { to } else { reg::SCRATCH };
        for (op, shape, extra) in imm::move_sequence(value, Shape::int(shape.lane_bits())) {
            let source = match op {
                Movk => Some(gpr),
                Orr => Some(reg::ZR),
                _ => None,
            };
            self.push(op, shape, &[gpr], source.as_slice(), extra);
        }
        match shape {
            Shape::W | Shape::X => {}
            Shape::B | Shape::H | Shape::S => self.push(FmovFromGpr, Shape::S, &[to], &[gpr], Extra::None),
            Shape::D | Shape::V1D => self.push(FmovFromGpr, Shape::D, &[to], &[gpr], Extra::None),
            _ => self.push(Dup, shape, &[to], &[gpr], Extra::None),
        }
    }

    pub(super) fn page(&mut self, to: Reg, of: Entry, symbol: Symbol, addend: i32) {
        self.fixup(RelocationKind::Page(of), symbol, addend);
        self.push(Adrp, Shape::X, &[to], &[], Extra::Symbol(symbol, addend));
    }

    pub(super) fn add_low(&mut self, reg: Reg, kind: RelocationKind, symbol: Symbol, addend: i32) {
        self.fixup(kind, symbol, addend);
        self.push(Add, Shape::X, &[reg], &[reg], Extra::Symbol(symbol, addend));
    }

    /// Loads what is at a symbol or in one of its table entries, leaving the page in `page`.
    fn load_at(&mut self, to: Reg, shape: Shape, page: Reg, of: Entry, symbol: Symbol) {
        self.page(page, of, symbol, 0);
        self.fixup(RelocationKind::Access(of, shape.bytes().ilog2() as u8), symbol, 0);
        self.push(Ldr, shape, &[to], &[page], Extra::Mem(Address::Low12(symbol, 0)));
    }

    fn add_thread_pointer(&mut self, reg: Reg) {
        self.push(Mrs, Shape::X, &[reg::SCRATCH], &[], Extra::Imm(TPIDR_EL0));
        self.push(Add, Shape::X, &[reg], &[reg::SCRATCH, reg], Extra::None);
    }

    /// A table entry holds only the symbol's own address, so an offset is added afterwards.
    fn add_offset(&mut self, reg: Reg, offset: i32) {
        if offset != 0 {
            self.move_immediate(reg::SCRATCH2, Shape::X, i64::from(offset) as u64);
            self.push(Add, Shape::X, &[reg], &[reg, reg::SCRATCH2], Extra::None);
        }
    }

    fn symbolic(&mut self, inst: Inst, symbol: Symbol, addend: i32) -> Result<(), Inst> {
        match (inst.op, &inst.regs[..]) {
            (Adrp, &[to]) => self.page(to, Entry::Symbol, symbol, addend),
            (Add, _) | (B | Bl, []) => {
                let kind = match inst.op {
                    Add => RelocationKind::Low12(Entry::Symbol),
                    B => RelocationKind::Jump,
                    _ => RelocationKind::Call,
                };
                self.fixup(kind, symbol, addend);
                self.insts.push(inst);
            }
            (SymbolAddress, &[to]) => {
                self.page(to, Entry::Symbol, symbol, addend);
                self.add_low(to, RelocationKind::Low12(Entry::Symbol), symbol, addend);
            }
            (LoadConstant, &[to]) if addend == 0 => self.load_at(to, inst.shape, reg::SCRATCH, Entry::Symbol, symbol),
            (GotAddress, &[to]) => {
                self.load_at(to, Shape::X, to, Entry::Got, symbol);
                self.add_offset(to, addend);
            }
            (TlsInitialExec, &[to]) => {
                self.load_at(to, Shape::X, to, Entry::ThreadOffset, symbol);
                self.add_thread_pointer(to);
                self.add_offset(to, addend);
            }
            (TlsLocalExec, &[to]) => {
                self.push(Mrs, Shape::X, &[to], &[], Extra::Imm(TPIDR_EL0));
                self.add_low(to, RelocationKind::ThreadHigh, symbol, addend);
                self.add_low(to, RelocationKind::ThreadLow, symbol, addend);
            }
            _ => return Err(inst),
        }
        Ok(())
    }

    fn call(&mut self, inst: Inst) -> Result<(), Inst> {
        let Some(transfer) = self.function.transfer(&inst) else { return Err(inst) };
        let (callee, is_tail, returns_twice) = (transfer.callee, inst.op == TailCall, transfer.returns_twice);
        if transfer.unwinds_to_pad {
            self.guarded_calls.push((4 * self.position(), self.successor(1)));
        }
        let (result, routine) = (reg::x(0), reg::x(1));
        match (callee, inst.uses().last()) {
            (Callee::Direct(symbol), _) => {
                self.fixup(if is_tail { RelocationKind::Jump } else { RelocationKind::Call }, symbol, 0);
                self.push(if is_tail { B } else { Bl }, Shape::X, &[], &[], Extra::Symbol(symbol, 0));
            }
            (Callee::Indirect, Some(&target)) => {
                self.push(if is_tail { Br } else { Blr }, Shape::X, &[], &[target], Extra::None);
            }
            (Callee::ThreadLocal(symbol), _) if !self.is_apple => {
                self.load_at(routine, Shape::X, result, Entry::Descriptor, symbol);
                self.add_low(result, RelocationKind::Low12(Entry::Descriptor), symbol, 0);
                self.fixup(RelocationKind::DescriptorCall, symbol, 0);
                self.push(Blr, Shape::X, &[], &[routine], Extra::None);
                self.add_thread_pointer(result);
            }
            (Callee::ThreadLocal(symbol), _) => {
                self.load_at(result, Shape::X, result, Entry::Descriptor, symbol);
                self.push(Ldr, Shape::X, &[routine], &[result], Extra::Mem(Address::Offset(0)));
                self.push(Blr, Shape::X, &[], &[routine], Extra::None);
            }
            _ => return Err(inst),
        }
        // `longjmp` comes back by an indirect branch.
        if returns_twice && self.function.frame.branch_targets {
            self.push_bare(BtiJ);
        }
        Ok(())
    }
}
