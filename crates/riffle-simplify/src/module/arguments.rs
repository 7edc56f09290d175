//! Interprocedural constant propagation: gives a local function the constants that all its callers pass. If every call
//! of `static f(x, n)` is `f(_, 8)`, then `n` is 8 inside it.

use cranelift_entity::{EntitySet, SecondaryMap};
use riffle_ir::{Attr, Constant, Context, Function, Symbol, Value};

use super::globals::References;
use super::{Body, attributes};

/// What the direct calls of one function have in common.
#[derive(Clone, Default)]
struct Calls {
    count: u32,
    constants: Vec<Option<Constant>>,
}

/// Returns the functions that were given a constant.
pub(super) fn propagate(cx: &Context, bodies: &mut [Body], references: &References) -> EntitySet<Symbol> {
    let mut calls = SecondaryMap::<Symbol, Calls>::new();
    for func in bodies.iter().map(|body| &body.func) {
        for (call, callee) in func.insts().filter_map(|call| Some((call, local_callee(func, cx, call)?))) {
            let (Calls { count, constants }, args) =
                (&mut calls[callee], func[call].args[1..].iter().map(|&arg| func.constant(arg)));
            if *count == 0 {
                constants.extend(args.map(|constant| constant.filter(|constant| constant.is_portable()).cloned()));
            } else {
                constants
                    .iter_mut()
                    .zip(args)
                    .filter(|(known, new)| known.as_ref() != *new)
                    .for_each(|(known, _)| *known = None);
            }
            *count += 1;
        }
    }
    let mut changed = EntitySet::new();
    for Body { func, .. } in bodies.iter_mut().filter(|body| !body.is_final) {
        let Calls { count, constants } = &calls[func.symbol];
        let known = (0..constants.len()).filter(|&index| {
            *count == references.count(func.symbol) && func.signature.params[index].attrs.byval.is_none()
        });
        let known: Vec<(Value, Constant)> =
            known.filter_map(|index| Some((func.params[index], constants[index].clone()?))).collect();
        for (param, constant) in known {
            if func.ty(param).is_ptr() {
                attributes::reach_beyond_arguments(func);
            }
            let constant = func.intern(func.ty(param), constant);
            for &value in func.layout.iter().flat_map(|&block| &func.blocks[block].insts) {
                func.values[value].args.iter_mut().filter(|arg| **arg == param).for_each(|arg| *arg = constant);
            }
            changed.insert(func.symbol);
        }
    }
    changed
}

/// The callee, if only this module can call it and this call has its parameters' types.
fn local_callee(func: &Function, cx: &Context, call: Value) -> Option<Symbol> {
    let callee = func.callee(call).filter(|&callee| cx[callee].linkage.is_local() && cx.assembly.is_empty())?;
    let signature = cx[callee].signature().filter(|signature| !signature.attrs.has(Attr::NAKED))?;
    signature
        .params
        .iter()
        .map(|param| param.ty)
        .eq(func[call].args[1..].iter().map(|&arg| func.ty(arg)))
        .then_some(callee)
}
