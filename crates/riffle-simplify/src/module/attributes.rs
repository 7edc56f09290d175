//! Infers what a function does to memory and to its pointer parameters, and whether it unwinds or returns.

use std::sync::Arc;

use riffle_ir::{Attr, Context, Function, GlobalKind, Linkage, MemoryEffects, Op, Signature};

use super::pointers::{ELSEWHERE, FRAME, Pointers};

pub fn edit(func: &mut Function) -> &mut Signature {
    Arc::make_mut(&mut func.signature)
}

pub fn infer(func: &mut Function, cx: &Context) -> Option<()> {
    // Another copy of the function may have been optimised less, and do more.
    let is_only_copy = matches!(cx[func.symbol].linkage, Linkage::External | Linkage::Internal | Linkage::Private);
    if !is_only_copy || cx[func.symbol].is_interposable() {
        return None;
    }
    let pointers = Pointers::new(func, cx)?;
    let (mut read, mut written, mut unwinds) = (0, 0, false);
    let mut returns = crate::flow::loop_headers(func, &func.layout).is_empty();
    for value in
        func.insts().filter(|&value| !func[value].op.is_pure() || func[value].flags.contains(riffle_ir::Flags::STRICT))
    {
        let (inst, effects) = (&func[value], func.memory_effects(cx, value));
        unwinds |= inst.op == Op::Resume || inst.op.call().is_some() && !func.call_has(cx, value, Attr::NOUNWIND);
        returns &= !func.may_stop(cx, value);
        let is_call = matches!(inst.op, Op::Call(_) | Op::Invoke(_));
        let reached = |through: MemoryEffects, other: MemoryEffects, exempt: Attr, exempt_operand: usize| {
            let operands = inst.args.iter().enumerate().skip(is_call.into()).filter(|&(index, &arg)| {
                let is_exempt = match inst.op {
                    Op::Store(_) => index == 0,
                    Op::MemCopy(_) | Op::MemMove(_) => index == exempt_operand,
                    _ => is_call && func.argument_has(cx, value, index - 1, exempt | Attr::READNONE),
                };
                func.ty(arg).is_ptr() && effects.contains(through) && !is_exempt
            });
            operands.fold(if effects.contains(other) { ELSEWHERE | pointers.captured } else { 0 }, |all, (_, &arg)| {
                all | pointers.of(arg)
            })
        };
        read |= reached(MemoryEffects::READ_ARGS, MemoryEffects::READ_OTHER, Attr::WRITEONLY, 0);
        written |= reached(MemoryEffects::WRITE_ARGS, MemoryEffects::WRITE_OTHER, Attr::READONLY, 1);
    }
    let mut memory = MemoryEffects::empty();
    memory.set(MemoryEffects::READ_ARGS, read & !(ELSEWHERE | FRAME) != 0);
    memory.set(MemoryEffects::READ_OTHER, read & ELSEWHERE != 0);
    memory.set(MemoryEffects::WRITE_ARGS, written & !(ELSEWHERE | FRAME) != 0);
    memory.set(MemoryEffects::WRITE_OTHER, written & ELSEWHERE != 0);
    let signature = edit(func);
    if signature.variadic.is_none() {
        signature.attrs.make_mut().memory &= memory;
    }
    let flags = &mut signature.attrs.make_mut().flags;
    flags.set(Attr::NOUNWIND, flags.contains(Attr::NOUNWIND) || !unwinds);
    flags.set(Attr::WILLRETURN, flags.contains(Attr::WILLRETURN) || returns && !flags.contains(Attr::NORETURN));
    for (index, param) in signature.params.iter_mut().enumerate() {
        if param.ty == riffle_ir::Type::PTR && pointers.captured >> index & 1 == 0 && param.attrs.captures.is_none() {
            let is_read_only =
                written >> index & 1 == 0 && !param.attrs.has(Attr::WRITEONLY | Attr::READNONE | Attr::WRITABLE);
            param.attrs.make_mut().flags |= Attr::NOCAPTURE | if is_read_only { Attr::READONLY } else { Attr::empty() };
        }
    }
    Some(())
}

/// Lets a function do to any memory what it may do to that of its arguments.
pub fn reach_beyond_arguments(func: &mut Function) {
    for access in [MemoryEffects::READ, MemoryEffects::WRITE] {
        let memory = func.signature.attrs.memory;
        if memory.intersects(access) && !memory.contains(access) {
            edit(func).attrs.make_mut().memory |= access;
        }
    }
}

/// Gives the declarations of some functions of the C library the effects that the standard promises.
pub fn describe_library(cx: &mut Context) {
    let reads_only: [(&str, &[usize]); 5] =
        [("strlen", &[0]), ("strcmp", &[0, 1]), ("strncmp", &[0, 1]), ("memcmp", &[0, 1]), ("bcmp", &[0, 1])];
    for (name, pointers) in reads_only {
        let Some(symbol) = cx.symbol(name) else { continue };
        let GlobalKind::Function { signature, defined: false } = &mut cx[symbol].kind else { continue };
        if !signature.attrs.has(Attr::NOBUILTIN)
            && crate::edit::allows_builtin(&signature.attrs, name)
            && pointers.iter().all(|&index| signature.params.get(index).is_some_and(|param| param.ty.is_ptr()))
        {
            let signature = Arc::make_mut(signature);
            let attrs = signature.attrs.make_mut();
            attrs.memory &= MemoryEffects::READ_ARGS;
            attrs.flags |= Attr::NOUNWIND | Attr::WILLRETURN;
            pointers.iter().for_each(|&index| signature.params[index].attrs.make_mut().flags |= Attr::NOCAPTURE);
        }
    }
}
