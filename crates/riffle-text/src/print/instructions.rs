//! Every instruction but calls.

use std::ops::{Deref, DerefMut};

use riffle_ir::{
    Access, Attr, Block, Constant, Flags, Function, Inst, MetadataKind, Node, Op, Operand, Ordering, Type, Value,
};

use super::names::Names;
use super::{Printer, put};
use crate::spelling::{
    GRANULE, binary, cast, flag, flags_allowed, float_predicate, int_predicate, listed, ordering, rmw,
};

/// A printer at one instruction.
pub(super) struct Line<'p, 'm> {
    printer: &'p mut Printer<'m>,
    pub func: &'p Function,
    names: &'p Names,
    pub inst: &'p Inst,
}

impl<'m> Deref for Line<'_, 'm> {
    type Target = Printer<'m>;

    fn deref(&self) -> &Printer<'m> {
        self.printer
    }
}

impl DerefMut for Line<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.printer
    }
}

impl Printer<'_> {
    pub(super) fn instruction(&mut self, func: &Function, names: &Names, value: Value) {
        let inst = &func[value];
        if inst.ty != Type::VOID {
            put!(self, "{} = ", names.value(value));
        }
        Line { printer: self, func, names, inst }.operation();
        if let Some(node) = inst.location.debug.expand() {
            self.attachment(&MetadataKind::Debug, node, ", ");
        }
        // LLVM has one mark for every loop that is to be left alone.
        let vectorized = inst.flags.intersects(Flags::FINAL_LOOP);
        for (kind, node) in self.cx.metadata.attached(inst.metadata) {
            // Without their declarations, scopes would claim to hold between iterations.
            let overstates = *kind == MetadataKind::AliasScope && !func.scopes_span_loops;
            if !(overstates || vectorized && *kind == MetadataKind::Loop) {
                self.attachment(kind, *node, ", ");
            }
        }
        if vectorized {
            self.mark_as_vectorized();
        }
    }

    fn mark_as_vectorized(&mut self) {
        let metadata = &self.cx.metadata;
        let operands =
            [Operand::String("llvm.loop.isvectorized".into()), Operand::Constant(Type::I32, Constant::Bits(1))];
        let hint = metadata.add(|_| Node::Tuple { distinct: false, operands: operands.into() });
        let node =
            metadata.add(|this| Node::Tuple { distinct: true, operands: [this, hint].map(Operand::Node).into() });
        self.attachment(&MetadataKind::Loop, node, ", ");
    }
}

impl Line<'_, '_> {
    pub fn operand(&mut self, value: Value) {
        let value = self.func.resolve(value);
        match self.func.constant(value) {
            Some(constant) => self.printer.constant(self.func.ty(value), constant),
            None => self.printer.out += self.names.value(value),
        }
    }

    fn typed(&mut self, value: Value) {
        self.printer.ty(self.func.ty(value));
        self.out += " ";
        self.operand(value);
    }

    /// All operands with commas between them: the first `typed` with their types.
    fn operands(&mut self, typed: usize) {
        for (index, &arg) in self.inst.args.iter().enumerate() {
            self.out += if index > 0 { ", " } else { "" };
            if index < typed { self.typed(arg) } else { self.operand(arg) }
        }
    }

    /// An opcode and the flags that it may have.
    pub fn opcode(&mut self, word: &str) {
        self.word(word);
        let inst = self.inst;
        let mut flags = inst.flags & flags_allowed(inst.op, inst.ty.kind());
        flags.set(Flags::NUSW, flags.intersects(Flags::INBOUNDS | Flags::NUSW));
        for &(_, flag) in flag::WORDS {
            if flags.contains(flag) {
                self.word(flag::spell(flag));
                flags -= flag;
            }
        }
    }

    pub fn successors(&self) -> Vec<String> {
        let succs = self.inst.block.expand().map_or(&[][..], |block| &self.func[block].succs);
        succs.iter().map(|&succ| format!("label {}", self.names.block(succ))).collect()
    }

    fn operation(&mut self) {
        const ALL: usize = usize::MAX;
        let Inst { op, ty, flags, ref args, .. } = *self.inst;
        match op {
            _ if flags.contains(Flags::STRICT) => self.constrained_call(),
            Op::Call(_) | Op::Invoke(_) | Op::Foreign(_) | Op::Asm(_) => self.call(),
            Op::ICmp(predicate) => self.plain("icmp", int_predicate::spell(predicate), 1),
            Op::FCmp(predicate) => self.plain("fcmp", float_predicate::spell(predicate), 1),
            Op::Phi => self.phi(),
            Op::Shuffle(id) => {
                self.plain("shufflevector", "", ALL);
                self.out += ", ";
                let lane = |&lane: &i32| u128::try_from(lane).map_or(Constant::Poison, Constant::Bits);
                let lanes: Vec<Constant> = self.func[id].iter().map(lane).collect();
                let spelled_out = lanes.iter().any(|lane| lane.bits().is_some_and(|bits| bits != 0));
                let mask = if spelled_out { Constant::Elements(lanes.into()) } else { Constant::vector(lanes) };
                self.typed_constant(ty.with_int(32), &mask);
            }
            Op::ExtractValue(index) | Op::InsertValue(index) => {
                self.plain(if args.len() == 1 { "extractvalue" } else { "insertvalue" }, "", ALL);
                put!(self, ", {index}");
            }
            Op::PtrAdd(scale @ (1 | 2 | 4 | 8)) => self.plain("getelementptr", &format!("i{},", 8 * scale), ALL),
            Op::PtrAdd(scale) => self.plain("getelementptr", &format!("[{scale} x i8],"), ALL),
            Op::Alloca(align) => {
                match args.first().and_then(|&bytes| self.func.bits(bytes)) {
                    Some(bytes) => {
                        let ty = self.object_type(bytes);
                        put!(self, "alloca {ty}");
                    }
                    None => self.plain("alloca", "i8,", ALL),
                }
                put!(self, ", align {}", align.bytes());
            }
            Op::Load(access) | Op::Store(access) => self.load_or_store(access),
            Op::GranuleLoad => {
                self.plain("load", &format!("{ty},"), ALL);
                put!(self, ", align 1, !{GRANULE} !{{}}");
            }
            Op::AtomicRmw(operation, access) => {
                self.plain("atomicrmw", rmw::spell(operation), ALL);
                self.access(access, Ordering::NotAtomic);
            }
            Op::CmpXchg(access, failure) => {
                self.plain("cmpxchg", "", ALL);
                self.access(access, failure);
            }
            Op::Fence(order) => {
                self.out += "fence";
                self.ordering(order);
            }
            Op::VaArg => {
                self.plain("va_arg", "", ALL);
                self.out += ", ";
                self.ty(ty);
            }
            Op::LandingPad => self.landing_pad(),
            Op::Jump | Op::Branch => {
                self.plain("br", "", ALL);
                let targets = self.successors().join(", ");
                put!(self, "{}{targets}", if args.is_empty() { "" } else { ", " });
            }
            Op::Switch => self.switch(),
            Op::IndirectBranch => {
                self.plain("indirectbr", "", ALL);
                let targets = self.successors().join(", ");
                put!(self, ", [{targets}]");
            }
            Op::Return if args.is_empty() => self.out += "ret void",
            Op::Return => self.plain("ret", "", ALL),
            Op::Unreachable => self.out += "unreachable",
            Op::Param(_) | Op::Const(_) | Op::Nop | Op::Forward => self.out += "<removed>",
            _ => match [binary::spell(op), cast::spell(op), listed::spell(op)] {
                ["", "", ""] => self.intrinsic_call(),
                ["", "", word] => self.plain(word, "", ALL),
                ["", word, _] => {
                    self.plain(word, "", ALL);
                    self.out += " to ";
                    self.ty(ty);
                }
                [word, ..] => self.plain(word, "", 1),
            },
        }
    }

    /// An opcode, its flags, perhaps another word, and the operands.
    fn plain(&mut self, opcode: &str, word: &str, typed: usize) {
        self.opcode(opcode);
        self.word(word);
        self.operands(typed);
    }

    /// LLVM wants an entry for each edge, where the IR has one for each predecessor.
    fn phi(&mut self) {
        let (func, inst) = (self.func, self.inst);
        self.opcode("phi");
        self.ty(inst.ty);
        let Some(block) = inst.block.expand() else { return };
        let edges = |pred: Block| func[pred].succs.iter().filter(|&&succ| succ == block).count().max(1);
        let entries = func[block]
            .preds
            .iter()
            .zip(&inst.args)
            .flat_map(|(&pred, &arg)| std::iter::repeat_n((pred, arg), edges(pred)));
        for (index, (pred, arg)) in entries.enumerate() {
            self.out += if index > 0 { ", [ " } else { " [ " };
            self.operand(arg);
            put!(self.printer, ", {} ]", self.names.block(pred));
        }
    }

    /// A type of this size for an `alloca`. A stack protector would take every array of bytes for a buffer, so under one
    /// an object without a large array is a packed struct of vectors, one for each bit of its size.
    fn object_type(&self, bytes: u128) -> String {
        const SIZE_BITS: u32 = 11;
        let is_protected = self.func.signature.attrs.has(Attr::SSP | Attr::SSPSTRONG | Attr::SSPREQ);
        if !is_protected || !self.inst.flags.contains(Flags::NO_LARGE_ARRAY) || bytes >> SIZE_BITS != 0 {
            return format!("[{bytes} x i8]");
        }
        let sizes = (0..SIZE_BITS).map(|bit| 1 << bit).filter(|size| bytes & size != 0);
        let mut members: Vec<_> = sizes.map(|size| format!("<{size} x i8>")).collect();
        if !self.inst.flags.contains(Flags::NO_ARRAY) {
            members.push("[0 x i8]".into());
        }
        format!("<{{ {} }}>", members.join(", "))
    }

    fn load_or_store(&mut self, access: Access) {
        let (ty, atomic) = (self.inst.ty, access.ordering != Ordering::NotAtomic);
        self.word(if ty == Type::VOID { "store" } else { "load" });
        self.opcode(if atomic { "atomic" } else { "" });
        if ty != Type::VOID {
            self.ty(ty);
            self.out += ", ";
        }
        self.operands(usize::MAX);
        self.access(access, Ordering::NotAtomic);
    }

    fn ordering(&mut self, order: Ordering) {
        if self.inst.flags.contains(Flags::SINGLE_THREAD) {
            self.out += " syncscope(\"singlethread\")";
        }
        put!(self, " {}", ordering::spell(order));
    }

    fn access(&mut self, access: Access, failure: Ordering) {
        if access.ordering != Ordering::NotAtomic {
            self.ordering(access.ordering);
        }
        if failure != Ordering::NotAtomic {
            put!(self, " {}", ordering::spell(failure));
        }
        put!(self, ", align {}", access.align.bytes());
    }

    fn landing_pad(&mut self) {
        let inst = self.inst;
        self.word("landingpad");
        self.ty(inst.ty);
        if inst.flags.contains(Flags::CLEANUP) {
            self.out += " cleanup";
        }
        for &clause in &inst.args {
            let keyword = if self.func.ty(clause) == Type::PTR { " catch " } else { " filter " };
            self.out += keyword;
            self.typed(clause);
        }
    }

    fn switch(&mut self) {
        self.word("switch");
        for (index, (&arg, target)) in self.inst.args.iter().zip(self.successors()).enumerate() {
            self.typed(arg);
            put!(self, ", {target}{}\n  ", if index == 0 { " [" } else { "" });
            let closing = if index + 1 == self.inst.args.len() { "]" } else { "  " };
            self.out += closing;
        }
    }
}
