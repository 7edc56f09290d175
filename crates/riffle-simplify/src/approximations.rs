//! Puts Riffle's own elementary functions in place of the C library's, where `afn` or the user allows an approximation.
//! They are plain IR, so the vectorizer treats them as any other.

use riffle_ir::math::Elementary;
use riffle_ir::{Attr, Builder, Context, Flags, Function, Op, Type, Value};

use crate::edit;

/// The function that an instruction computes, and where its operands start. `allows_all` stands for `afn` on each.
fn elementary(func: &Function, cx: &Context, value: Value, allows_all: bool) -> Option<(Elementary, usize)> {
    let inst = &func[value];
    if !allows_all && !inst.flags.contains(Flags::AFN) || inst.flags.intersects(Flags::STRICT | Flags::MUST_TAIL) {
        return None;
    }
    match (inst.op, &inst.args[..]) {
        (Op::Math(function), _) if Elementary::is_for(inst.ty) => Some((Elementary::of(function)?, 0)),
        // LLVM has no intrinsic for this one.
        (Op::Call(_), &[_, x]) if func.ty(x) == inst.ty && !func.writes_memory(cx, value) => {
            let is_erf =
                matches!((edit::library_name(func, cx, value)?, inst.ty), ("erff", Type::F32) | ("erf", Type::F64));
            (is_erf && !func.call_has(cx, value, Attr::STRICTFP)).then_some((Elementary::Erf, 1))
        }
        _ => None,
    }
}

pub fn run(func: &mut Function, cx: &Context, allows_all: bool) -> bool {
    let is_wanted = |func: &Function, value| elementary(func, cx, value, allows_all).is_some();
    if func.prefers_size() || !func.insts().any(|value| is_wanted(func, value)) {
        return false;
    }
    // A variable is part of the frame only in the entry block, which may be about to end sooner.
    let entry = func.entry();
    let mut insts = func.take_insts(entry);
    insts.sort_by_key(|&value| !matches!(func[value].op, Op::Alloca(_)) || func.bits(func[value].args[0]).is_none());
    func[entry].insts = insts;
    for block in func.layout.clone() {
        let (insts, succs) = (func.take_insts(block), std::mem::take(&mut func[block].succs));
        let mut b = Builder::new(func, block);
        for value in insts {
            let Some((function, first)) = elementary(b.func, cx, value, allows_all) else {
                b.append(value);
                continue;
            };
            let inst = b.func[value].clone();
            b.location = inst.location;
            let result = function.expand(&mut b, &cx.metadata, &inst.args[first..]);
            b.func.replace(value, result);
        }
        let last = b.block;
        if last != block {
            succs.iter().for_each(|&succ| func.rename_pred(succ, block, last));
        }
        func[last].succs = succs;
    }
    func.compact();
    true
}
