//! Turns each instruction into items: pseudo-instructions into real ones, and terminators into the fewest branches.

use cranelift_entity::EntityRef;
use riffle_codegen::emit::{Entry, Failure, Fixup, Pasted, RelocationKind, inverts_branch};

use super::{Emitter, Item, Kind, Label};
use crate::isa;
use crate::mir::{Address, Base, Block, Callee, Cond, Extra, Inst, Opcode, Reg, RegClass, Shape, Symbol, reg};

type Emitted = Result<(), Failure>;

/// An instruction whose last four bytes are a relocation's field, and its text.
type Relocated = (&'static [u8], &'static str);

const CALL: Relocated = (&[0xe8, 0, 0, 0, 0], "callq\t?");
const JUMP: Relocated = (&[0xe9, 0, 0, 0, 0], "jmp\t?");
/// The prefixes make room for what a linker may put in place of these two.
const THREAD_INDEX: Relocated = (&[0x66, 0x48, 0x8d, 0x3d, 0, 0, 0, 0], ".byte\t0x66; leaq\t?(%rip), %rdi");
const THREAD_CALL: Relocated = (&[0x66, 0x66, 0x48, 0xe8, 0, 0, 0, 0], ".byte\t0x66, 0x66, 0x48; callq\t?");

/// The name of a register in the view that a modifier of inline assembly asks for.
fn register_view(reg: Reg, letter: char) -> String {
    let bytes = [('b', 1), ('h', 1), ('w', 2), ('k', 4), ('t', 32)].into_iter().find(|view| view.0 == letter);
    let name = reg::name(reg, bytes.map_or(8, |view| view.1));
    if letter == 'h' { name.replace('l', "h") } else { name }
}

impl Emitter {
    pub(super) fn expand(&mut self, inst: Inst, block: Block, next: Option<Block>) -> Emitted {
        use Opcode::*;
        let (regs, vector) = (&inst.regs, inst.shape.max(Shape::V128));
        match (inst.op, inst.extra) {
            (Undef | Entry | LandingPad | KeepAlive | Opaque | Unreachable, _) => {}
            (Cfi, Extra::Unwind(rule)) => self.unwind.push((self.items.len(), rule)),
            (Copy, _) => match (regs[0].class(), regs[1].class()) {
                _ if regs[0] == regs[1] => {}
                (RegClass::Int, RegClass::Int) => self.push(Inst { op: Mov, shape: Shape::Q, ..inst })?,
                (RegClass::Vector, RegClass::Vector) => self.push(Inst { op: Vmovaps, shape: vector, ..inst })?,
                _ => self.push(Inst { op: Vmovq, shape: Shape::V64, ..inst })?,
            },
            (Immediate, Extra::Imm(value)) => {
                let (op, shape) = match value {
                    _ if inst.shape == Shape::L || u32::try_from(value).is_ok() => (MovImm, Shape::L),
                    _ if i32::try_from(value).is_ok() => (Mov, Shape::Q),
                    _ => (MovImm, Shape::Q),
                };
                self.push(Inst { op, shape, ..inst })?;
            }
            (Zero, _) => self.op(Vxorps, Shape::V128, &regs[..1], &[regs[0]; 2], Extra::None)?,
            (Ones, _) => self.op(Vpcmpeqd, vector, &regs[..1], &[regs[0]; 2], Extra::None)?,
            (Set, cond) => {
                self.op(Setcc, Shape::B, regs, &[], cond)?;
                self.op(Movzb, Shape::L, regs, regs, Extra::None)?;
            }
            (SymbolAddress, _) => self.push(Inst { op: Lea, ..inst })?,
            (GotAddress, Extra::Mem(Address { base: Base::Symbol(symbol), .. })) => {
                self.op(Mov, Shape::Q, regs, &[], Extra::Mem(Address::new(Base::Got(symbol), 0)))?;
            }
            (Probe, interval) => self.probe(regs[0], interval)?,
            (Assembly, _) => self.paste(&inst),
            (Call | TailCall, _) => self.call(&inst, block)?,
            (Return, _) => self.push(Inst::bare(Ret))?,
            (Jump, _) => self.jump(self.function.blocks[block].succs[0], next),
            (Jcc, cond) => self.branch(cond.as_cond().unwrap_or(Cond::E), block, next),
            (JumpTable | IndirectJump, table) => {
                if let Extra::Table(table) = table {
                    self.table_bases[table.index()] = Some((block, 0));
                }
                self.op(JumpTo, Shape::Q, &[], regs, Extra::None)?;
            }
            _ => self.push(inst)?,
        }
        Ok(())
    }

    fn op(&mut self, op: Opcode, shape: Shape, defs: &[Reg], uses: &[Reg], extra: Extra) -> Emitted {
        self.push(Inst::new(op, shape, defs, uses, extra))
    }

    /// Encodes an instruction of the table, and notes the symbol that it refers to.
    fn push(&mut self, inst: Inst) -> Emitted {
        let (index, start) = (self.items.len(), self.encoded.len() as u32);
        let immediate = isa::encode(&inst, &mut self.encoded);
        let immediate = immediate.ok_or_else(|| Failure::Internal(format!("`{inst:?}` has no encoding")))?;
        let (bytes, address) = (start..self.encoded.len() as u32, inst.extra.address());
        let mut refer = |kind, symbol, addend| {
            let offset = bytes.len() as u32 - 4 - u32::from(immediate);
            self.fixups.push((index, Fixup { offset, kind, symbol, addend }));
        };
        match address.map(|address| (address.base, address.offset)) {
            Some((Base::Symbol(symbol), offset)) => {
                refer(RelocationKind::Rip(Entry::Symbol, immediate), symbol, offset)
            }
            Some((Base::Got(symbol), _)) => refer(RelocationKind::GotLoad, symbol, 0),
            Some((Base::ThreadOffset(symbol), _)) => refer(RelocationKind::Rip(Entry::ThreadOffset, 0), symbol, 0),
            Some((Base::ThreadLocal(symbol), offset)) => refer(RelocationKind::ThreadDisplacement, symbol, offset),
            Some((Base::Start, _)) => self.start_references.push(index),
            _ => {}
        }
        self.items.push(Item { kind: Kind::Table(inst), bytes, location: self.location });
        Ok(())
    }

    fn relocated(&mut self, (bytes, text): Relocated, kind: RelocationKind, symbol: Symbol) {
        self.fixups.push((self.items.len(), Fixup { offset: bytes.len() as u32 - 4, kind, symbol, addend: 0 }));
        self.add(Kind::Spelled(text), bytes);
    }

    pub(super) fn landing_mark(&mut self) {
        self.add(Kind::Spelled("endbr64"), &[0xf3, 0x0f, 0x1e, 0xfa]);
    }

    fn call(&mut self, inst: &Inst, block: Block) -> Emitted {
        let Some(transfer) = self.function.transfer(inst) else { return self.push(inst.clone()) };
        let (is_tail, returns_twice) = (inst.op == Opcode::TailCall, transfer.returns_twice);
        if transfer.unwinds_to_pad {
            self.guarded_calls.push((self.items.len(), self.function.blocks[block].succs[1]));
        }
        match transfer.callee {
            Callee::Direct(symbol) if is_tail => self.relocated(JUMP, RelocationKind::Jump, symbol),
            Callee::Direct(symbol) => self.relocated(CALL, RelocationKind::Call, symbol),
            Callee::ThreadLocal(symbol) => {
                let resolver = self.function.runtime_symbol("__tls_get_addr");
                self.relocated(THREAD_INDEX, RelocationKind::Rip(Entry::ThreadIndex, 0), symbol);
                self.relocated(THREAD_CALL, RelocationKind::Call, resolver);
            }
            Callee::Indirect | Callee::None => {
                let op = if is_tail { Opcode::JumpTo } else { Opcode::CallTo };
                self.op(op, Shape::Q, &[], &inst.regs[inst.regs.len() - 1..], Extra::None)?;
            }
        }
        if returns_twice && self.function.frame.branch_targets {
            self.landing_mark();
        }
        Ok(())
    }

    fn goto(&mut self, cond: Option<Cond>, target: Label) {
        self.add(Kind::Branch { cond, target, is_long: false }, &[]);
    }

    fn jump(&mut self, target: Block, next: Option<Block>) {
        if Some(target) != next {
            self.goto(None, Label(target.index()));
        }
    }

    fn branch(&mut self, mut cond: Cond, block: Block, next: Option<Block>) {
        let data = &self.function.blocks[block];
        let (mut taken, mut other) = (data.succs[0], data.succs[1]);
        if inverts_branch(&self.function, block, next) {
            (cond, taken, other) = (cond.inverse(), other, taken);
        }
        let jumps: &[_] = match cond {
            Cond::NeOrP => &[(Cond::Ne, taken), (Cond::P, taken)],
            Cond::EAndNp => &[(Cond::Ne, other), (Cond::Np, taken)],
            _ => &[(cond, taken)],
        };
        jumps.iter().for_each(|&(cond, target)| self.goto(Some(cond), Label(target.index())));
        self.jump(other, next);
    }

    /// The stack pointer never goes below `bottom` by more than the interval, and comes back up to it.
    fn probe(&mut self, bottom: Reg, interval: Extra) -> Emitted {
        let (touch, step) = (self.new_label(), self.new_label());
        let top_of_stack = Extra::MemImm(Address::offset(0), 0);
        self.goto(None, step);
        self.bind(touch);
        self.op(Opcode::Or, Shape::Q, &[], &[Reg::SP], top_of_stack)?;
        self.bind(step);
        self.op(Opcode::Sub, Shape::Q, &[Reg::SP], &[Reg::SP], interval)?;
        self.op(Opcode::Cmp, Shape::Q, &[], &[Reg::SP, bottom], Extra::None)?;
        self.goto(Some(Cond::A), touch);
        self.op(Opcode::Mov, Shape::Q, &[Reg::SP], &[bottom], Extra::None)?;
        self.op(Opcode::Or, Shape::Q, &[], &[Reg::SP], top_of_stack)
    }

    /// One byte stands in for a statement, so that what comes before it and what comes after have different offsets.
    fn paste(&mut self, inst: &Inst) {
        let Some(pasted) = Pasted::of(&self.function, inst, register_view) else { return };
        if pasted.has_code {
            self.add(Kind::Spelled("# inline assembly"), &[0x90]);
        }
        self.pasted.push((self.items.len(), pasted));
    }

    /// A label or a return address must never be the start of the next function.
    pub(super) fn guard_end(&mut self) -> Emitted {
        let ends_in_jump = self.items.last().is_some_and(|last| match &last.kind {
            Kind::Table(inst) => matches!(inst.op, Opcode::Ret | Opcode::JumpTo | Opcode::Ud2),
            Kind::Spelled(text) => *text == JUMP.1,
            Kind::Branch { cond, .. } => cond.is_none(),
            Kind::Padding { .. } => false,
        });
        if !ends_in_jump || self.labels.contains(&Some(self.items.len())) {
            self.push(Inst::bare(Opcode::Ud2))?;
        }
        Ok(())
    }
}
