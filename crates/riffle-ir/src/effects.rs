//! What an instruction does beyond making its result, and the removal of those that do nothing.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::{Attr, Block, CallId, Callee, Context, Flags, Function, MemoryEffects, Op, Sign, Value};

impl Function {
    /// Whether the loop that `latch` closes must end, or else do something that can be observed.
    pub fn must_progress(&self, cx: &Context, latch: crate::Block) -> bool {
        self.signature.attrs.has(Attr::MUSTPROGRESS)
            || self
                .terminator(latch)
                .is_some_and(|branch| cx.metadata.loop_hint(self[branch].metadata, "llvm.loop.mustprogress").is_some())
    }

    /// Whether a call site or its direct callee has one of these attributes.
    pub fn call_has(&self, cx: &Context, call: Value, attr: Attr) -> bool {
        self[call].op.call().is_some_and(|id| self[id].signature.attrs.has(attr))
            || self.callee(call).and_then(|symbol| cx[symbol].signature()).is_some_and(|callee| callee.attrs.has(attr))
    }

    /// Whether a call's argument, counted without the callee, has one of these attributes at the site or in the callee.
    pub fn argument_has(&self, cx: &Context, call: Value, index: usize, attr: Attr) -> bool {
        let site = self[call].op.call().map(|id| &self[id].signature);
        let callee = self.callee(call).and_then(|symbol| cx[symbol].signature()).map(|signature| &**signature);
        [site, callee]
            .into_iter()
            .flatten()
            .any(|signature| signature.params.get(index).is_some_and(|param| param.attrs.has(attr)))
    }

    /// Volatile and atomic accesses count as reading and writing everything, which keeps them in order.
    #[inline]
    pub fn memory_effects(&self, cx: &Context, value: Value) -> MemoryEffects {
        let inst = &self[value];
        let (read, write) = (MemoryEffects::READ_ARGS, MemoryEffects::WRITE_ARGS);
        match inst.op {
            _ if inst.flags.intersects(Flags::VOLATILE | Flags::STRICT) => MemoryEffects::all(),
            Op::Load(_) if inst.is_plain_access() => read,
            Op::Store(_) if inst.is_plain_access() => write,
            Op::GranuleLoad | Op::MaskedLoad(_) => read,
            Op::MaskedStore(_) | Op::MemSet(_) | Op::LifetimeStart | Op::LifetimeEnd => write,
            Op::MemCopy(_) | Op::MemMove(_) => read | write,
            Op::Gather(_) => MemoryEffects::READ,
            Op::Scatter(_) => MemoryEffects::WRITE,
            Op::Load(_) | Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg(..) | Op::Fence(_) => MemoryEffects::all(),
            Op::StackSave | Op::StackRestore | Op::VaStart | Op::VaCopy | Op::VaEnd | Op::VaArg => MemoryEffects::all(),
            Op::Call(id) | Op::Invoke(id) | Op::Foreign(id) | Op::Asm(id) => self.call_effects(cx, value, id),
            _ => MemoryEffects::empty(),
        }
    }

    fn call_effects(&self, cx: &Context, call: Value, site: CallId) -> MemoryEffects {
        let (site, callee) = (&self[site].signature, self.callee(call).and_then(|symbol| cx[symbol].signature()));
        let mut effects = site.attrs.memory & callee.map_or(MemoryEffects::all(), |callee| callee.attrs.memory);
        if !effects.contains(MemoryEffects::READ_ARGS) && site.params.iter().any(|param| param.attrs.byval.is_some()) {
            effects |= MemoryEffects::READ_ARGS;
        }
        effects
    }

    pub fn reads_memory(&self, cx: &Context, value: Value) -> bool {
        self.memory_effects(cx, value).intersects(MemoryEffects::READ)
    }

    pub fn writes_memory(&self, cx: &Context, value: Value) -> bool {
        self.memory_effects(cx, value).intersects(MemoryEffects::WRITE)
    }

    /// Whether control may fail to reach the next instruction: by unwinding, trapping or never returning.
    #[inline]
    pub fn may_stop(&self, cx: &Context, value: Value) -> bool {
        match self[value].op {
            Op::Trap => true,
            Op::Asm(id) => matches!(&self[id].callee, Callee::Asm(assembly) if assembly.side_effects),
            Op::Call(_) | Op::Invoke(_) | Op::Foreign(_) => {
                !(self.call_has(cx, value, Attr::NOUNWIND) && self.call_has(cx, value, Attr::WILLRETURN))
            }
            _ => self[value].flags.contains(Flags::VOLATILE),
        }
    }

    /// Whether the instruction must stay even when nothing uses its result.
    #[inline(always)]
    pub fn has_side_effects(&self, cx: &Context, value: Value) -> bool {
        let inst = &self[value];
        match inst.op {
            op if op.is_pure() => inst.flags.contains(Flags::STRICT),
            Op::Phi | Op::Alloca(_) | Op::StackSave | Op::Nop | Op::Forward => false,
            Op::Load(_) => !inst.is_plain_access(),
            Op::Store(_) | Op::Assume | Op::Keep | Op::Prefetch | Op::LandingPad => true,
            op => op.is_terminator() || self.writes_or_stops(cx, value),
        }
    }

    fn writes_or_stops(&self, cx: &Context, value: Value) -> bool {
        self.writes_memory(cx, value) || self.may_stop(cx, value)
    }

    /// Whether the instruction may run where the source would not run it: at worst its result is poison.
    pub fn is_speculatable(&self, value: Value) -> bool {
        let inst = &self[value];
        match inst.op {
            Op::Div(sign) | Op::Rem(sign) => self
                .bits(inst.args[1])
                .is_some_and(|divisor| divisor != 0 && (sign == Sign::Unsigned || divisor != inst.ty.lane_mask())),
            op => op.is_pure() && !inst.flags.contains(Flags::STRICT),
        }
    }

    /// Compacts, and removes every instruction that no side effect depends on.
    pub fn remove_dead_code(&mut self, cx: &Context) {
        // Going backwards meets nearly every user before its operands. Those that were passed too soon are pending.
        let (mut marks, mut pending) = (vec![Mark::Unseen; self.values.len()], Vec::new());
        let mut doubtful = SmallVec::<[Block; 16]>::new();
        for position in (0..self.layout.len()).rev() {
            let block = self.layout[position];
            let (insts, mut has_passed) = (std::mem::take(&mut self[block].insts), false);
            for &value in insts.iter().rev() {
                if marks[value.index()] != Mark::Live && !self.has_side_effects(cx, value) {
                    (marks[value.index()], has_passed) = (Mark::Passed, true);
                    continue;
                }
                marks[value.index()] = Mark::Live;
                self.mark_operands(value, &mut marks, &mut pending);
                while let Some(user) = pending.pop() {
                    self.mark_operands(user, &mut marks, &mut pending);
                }
            }
            self[block].insts = insts;
            if has_passed {
                doubtful.push(block);
            }
        }
        for block in doubtful {
            self.blocks[block].insts.retain(|&value| {
                let (inst, is_live) = (&mut self.values[value], marks[value.index()] == Mark::Live);
                if !is_live && !inst.is_gone() {
                    inst.op = Op::Nop;
                    inst.args.clear();
                }
                is_live
            });
        }
        self.drop_empty_blocks();
    }

    #[inline(always)]
    fn mark_operands(&mut self, user: Value, marks: &mut [Mark], pending: &mut Vec<Value>) {
        // Returns whether the operand has been replaced, and so is not the one to mark.
        let mut mark = |func: &Function, arg: Value| {
            let is_stale = matches!(func[arg].op, Op::Forward);
            if !is_stale && std::mem::replace(&mut marks[arg.index()], Mark::Live) == Mark::Passed {
                pending.push(arg);
            }
            is_stale
        };
        if self[user].any_arg(|arg| mark(self, arg)) {
            self.follow_forwards(user);
            self[user].any_arg(|arg| mark(self, arg));
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Unseen,
    Passed,
    Live,
}
