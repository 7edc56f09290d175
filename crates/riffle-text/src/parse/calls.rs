//! Calls and invokes of functions, intrinsics and inline assembly.

use std::borrow::Cow;
use std::sync::Arc;

use riffle_ir::{
    Args, Assembly, Attr, Attrs, CallSite, Callee, Constant, Flags, Op, Operand, Param, Signature, Type, Value,
};
use rustc_hash::FxHashMap;

use super::attributes::{Owner, merge};
use super::body::Body;
use super::cursor::{Name, Parsed, fault};
use super::expansions::{Intrinsic, IntrinsicCall};
use crate::intrinsics;

/// What each intrinsic that has been called stands for.
pub(super) type Callees<'a> = FxHashMap<Cow<'a, str>, Intrinsic>;

enum Target<'a> {
    Pointer(Value),
    Intrinsic(Cow<'a, str>, Intrinsic),
    Asm(Assembly),
}

/// The instructions that are written like a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CallKind {
    Call,
    Invoke,
    /// `callbr`.
    WithLabels,
}

impl<'a> Body<'_, 'a, '_> {
    pub fn call(&mut self, kind: CallKind, tail: Flags) -> Parsed<Option<Value>> {
        let (start, invoke) = (self.offset(), kind == CallKind::Invoke);
        let (flags, convention, attrs) = (self.flags(), self.calling_convention()?, self.value_attrs()?);
        self.skip_address_space()?;
        let result = Param { ty: self.result_type()?, attrs };
        let variadic = if self.peek() == b'(' { self.fixed_parameters()? } else { None };
        let target = self.target()?;
        if kind == CallKind::WithLabels && !matches!(target, Target::Asm(_)) {
            return fault(start, "only inline assembly can be called by `callbr`");
        }
        let mut args = Args::new();
        if let Target::Pointer(pointer) = target {
            args.push(pointer);
        }
        let intrinsic = if let Target::Intrinsic(_, intrinsic) = target { Some(intrinsic) } else { None };
        let metadata = self.arguments(&mut args, intrinsic)?;
        let mut attrs = self.function_attrs(Owner::Call)?;
        if self.peek() == b'[' {
            if intrinsic != Some(Intrinsic::Operation(Op::Assume)) {
                return self.fail("operand bundles are not supported");
            }
            self.skip_group()?;
        }
        let (ty, flags) = (result.ty, self.allowed(flags, Op::Nop, result.ty, start)?);
        let callee = match target {
            Target::Pointer(pointer) => {
                self.follow_callee(pointer);
                Callee::Pointer
            }
            Target::Asm(assembly) => {
                if assembly.defines_names() {
                    attrs.make_mut().flags |= Attr::NODUPLICATE;
                }
                if kind == CallKind::WithLabels {
                    let params = self.worker.arguments.drain(..).collect();
                    let signature = Signature { result, params, variadic, convention, attrs };
                    return self.assembly_with_labels(assembly, signature, args, start);
                } else if assembly.label_count() > 0 {
                    return fault(start, "inline assembly with labels must be called by `callbr`");
                }
                Callee::Asm(assembly.into())
            }
            Target::Intrinsic(name, Intrinsic::Foreign) if metadata.is_none() => {
                attrs = self.foreign_attrs(&name, attrs);
                Callee::Intrinsic(without_typed_pointers(&name).into())
            }
            Target::Intrinsic(name, Intrinsic::Foreign) if name.contains("_register.") => {
                let names = metadata.and_then(|list| list.node()).map(|list| self.cx.metadata.operands(list));
                let Some([Operand::String(register)]) = names else {
                    return fault(start, format!("`@{name}` takes the name of one register"));
                };
                attrs = self.foreign_attrs(&name, attrs);
                let strings = &mut attrs.make_mut().strings;
                strings.retain(|(key, _)| &**key != CallSite::REGISTER);
                strings.push((CallSite::REGISTER.into(), (**register).into()));
                Callee::Intrinsic(name.into())
            }
            Target::Intrinsic(name, intrinsic) => {
                let Some(value) = self.expand(intrinsic, IntrinsicCall { ty, args, flags, metadata }) else {
                    return fault(start, format!("`@{name}` is not supported with these operands"));
                };
                return self.refuse_invoke(invoke, start).map(|()| value);
            }
        };
        let op = match callee {
            Callee::Pointer if invoke => Op::Invoke,
            Callee::Pointer => Op::Call,
            Callee::Intrinsic(_) => Op::Foreign,
            Callee::Asm(_) => Op::Asm,
        };
        let (is_pointer, params) = (callee == Callee::Pointer, self.worker.arguments.drain(..).collect());
        let site = CallSite { callee, signature: Signature { result, params, variadic, convention, attrs } };
        let op = op(self.func.add_call(Arc::new(site)));
        if !is_pointer {
            self.refuse_invoke(invoke, start)?;
        } else if invoke {
            self.expect_word("to")?;
            self.successor()?;
            self.expect_word("unwind")?;
            self.successor()?;
        }
        Ok(Some(self.emit(op, ty, &args, if is_pointer { flags | tail } else { flags })))
    }

    /// As in LLVM, a direct call need not repeat the attributes that say how its arguments are passed.
    fn follow_callee(&mut self, callee: Value) {
        const PASSING: Attr = Attr::SIGNEXT.union(Attr::ZEROEXT).union(Attr::NEST);
        let (cx, Some(&Constant::Address(symbol, 0))) = (self.cx, self.func.constant(callee)) else { return };
        let declared = cx[symbol].signature().into_iter().flat_map(|signature| &signature.params);
        for (own, declared) in
            self.worker.arguments.iter_mut().zip(declared).filter(|(own, declared)| own.ty == declared.ty)
        {
            let says_how = |attrs: &Attrs| attrs.has(PASSING) || attrs.byval.or(attrs.sret).is_some();
            if says_how(&declared.attrs) && !says_how(&own.attrs) {
                let attrs = own.attrs.make_mut();
                attrs.flags |= declared.attrs.flags & PASSING;
                (attrs.byval, attrs.sret) = (declared.attrs.byval, declared.attrs.sret);
                if attrs.byval.is_some() {
                    (attrs.align, attrs.align_stack) = (declared.attrs.align, declared.attrs.align_stack);
                }
            }
        }
    }

    fn refuse_invoke(&self, invoke: bool, offset: usize) -> Parsed<()> {
        if invoke {
            fault(offset, "only a function can be invoked, not an intrinsic or inline assembly")
        } else {
            Ok(())
        }
    }

    /// The parameter list of a function type: how many come before `...`, if it has that.
    fn fixed_parameters(&mut self) -> Parsed<Option<u32>> {
        let (mut count, mut variadic, mut first) = (0, false, true);
        self.expect(b'(')?;
        while self.next_item(&mut first, b')')? {
            variadic = self.eat_word("...");
            if !variadic && !self.eat_word("metadata") {
                self.ty()?;
                count += 1;
            }
        }
        Ok(variadic.then_some(count))
    }

    fn target(&mut self) -> Parsed<Target<'a>> {
        let mut ahead = self.cursor;
        if (ahead.rest().starts_with(b"@llvm.") || ahead.rest().starts_with(b"@\"llvm."))
            && let Name::Text(name) = ahead.name()?
        {
            self.cursor = ahead;
            let intrinsic = *self.worker.callees.entry(name.clone()).or_insert_with(|| Intrinsic::named(&name));
            return Ok(Target::Intrinsic(name, intrinsic));
        }
        if !self.eat_word("asm") {
            return self.operand(Type::PTR).map(Target::Pointer);
        }
        let side_effects = self.eat_word("sideeffect");
        // The stack is always aligned for a statement, and one that unwinds is refused as an `invoke`.
        let [_, is_intel, _] = ["alignstack", "inteldialect", "unwind"].map(|word| self.eat_word(word));
        let template = self.string()?.into();
        self.expect(b',')?;
        Ok(Target::Asm(Assembly { is_intel, ..Assembly::new(template, &self.string()?, side_effects) }))
    }

    /// Reads the values into `args`, and their attributes into the worker. Returns the first metadata argument.
    fn arguments(&mut self, args: &mut Args, intrinsic: Option<Intrinsic>) -> Parsed<Option<Operand>> {
        self.worker.arguments.clear();
        if self.peek() == b'(' && matches!(intrinsic, Some(Intrinsic::Nothing)) {
            return self.skip_group().map(|()| None);
        }
        self.expect(b'(')?;
        let (mut metadata, mut first) = (None, true);
        while self.next_item(&mut first, b')')? {
            if intrinsic.is_some() && self.eat_word("metadata") {
                metadata = metadata.or(Some(self.metadata_operand()?));
                continue;
            }
            if self.sees("...") {
                return self.fail("forwarding variadic arguments is not supported");
            }
            let param = Param { ty: self.ty()?, attrs: self.value_attrs()? };
            // This intrinsic is what `operand` would wrap the variable in.
            args.push(if intrinsic == Some(Intrinsic::Operation(Op::ThreadLocal)) && self.peek() == b'@' {
                let variable = Constant::Address(self.symbol()?, 0);
                self.func.intern(Type::PTR, variable)
            } else {
                self.operand(param.ty)?
            });
            self.worker.arguments.push(param);
        }
        Ok(metadata)
    }

    /// With no symbol to consult, a call of an intrinsic states all its effects itself.
    fn foreign_attrs(&self, name: &str, own: Attrs) -> Attrs {
        if let Some(known) = intrinsics::known_effects(name) {
            return known.into();
        }
        let mut attrs = merge(own, &self.scope.intrinsics.get(name).cloned().unwrap_or_default());
        attrs.make_mut().flags |= Attr::NOUNWIND;
        attrs.make_mut().flags -= Attr::SPECULATABLE;
        attrs
    }
}

/// An intrinsic's name with `p0i8` and the like respelled as `p0`.
fn without_typed_pointers(name: &str) -> String {
    let parts = name.split('.').map(|part| match part.find("p0") {
        Some(at) if part[..at].trim_start_matches('v').bytes().all(|byte| byte.is_ascii_digit()) => &part[..at + 2],
        _ => part,
    });
    parts.collect::<Vec<_>>().join(".")
}
