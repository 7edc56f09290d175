//! What an instruction does beyond making its result, and the removal of those that do nothing.

use cranelift_entity::EntityRef;

use crate::{Attr, CallId, Callee, Context, Flags, Function, MemoryEffects, Op, Sign, Value};

impl Function {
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
            Op::Asm(id) => matches!(self[id].callee, Callee::Asm { side_effects: true, .. }),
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
        let (mut live, mut pending) = (vec![false; self.values.len()], Vec::new());
        // Going backwards meets nearly every user before its operands. Those that were passed too soon are pending.
        let mut passed = vec![false; self.values.len()];
        for position in (0..self.layout.len()).rev() {
            let block = self.layout[position];
            for index in (0..self[block].insts.len()).rev() {
                let mut value = self[block].insts[index];
                passed[value.index()] = true;
                if !live[value.index()] && !self.has_side_effects(cx, value) {
                    continue;
                }
                live[value.index()] = true;
                loop {
                    self.resolve_args(value);
                    for arg in &self[value].args {
                        if !std::mem::replace(&mut live[arg.index()], true) && passed[arg.index()] {
                            pending.push(*arg);
                        }
                    }
                    let Some(next) = pending.pop() else { break };
                    value = next;
                }
            }
        }
        self.retain_insts(|func, value| {
            if !live[value.index()] && !func[value].is_gone() {
                func.remove(value);
            }
            !func[value].is_gone()
        });
    }
}
