//! Thunks give every function one signature: `void(ptr arguments, ptr result)`, with the arguments in a struct.

use std::sync::Arc;

use riffle_interp::Datum;
use riffle_ir::{
    Align, Attr, Attributes, Builder, CallSite, Callee, Constant, Context, Function, Global, GlobalKind, Module, Op,
    Param, Sign, Signature, Symbol, Type,
};
use rustc_hash::FxHashMap;

use super::{Call, public_name};

/// The type in which a value is handed to or from a thunk. LLVM misplaces the lanes of some packed vectors in memory.
pub(super) fn carrier(ty: Type) -> Type {
    let is_packed = ty.is_vector() && ty.is_int() && ty.lane_bits() < 128;
    if is_packed { ty.with_int(ty.lane_bits().next_power_of_two().max(8)) } else { ty }
}

fn argument_struct(cx: &Context, function: Symbol) -> Type {
    let params = cx[function].signature().map_or(&[][..], |signature| &signature.params);
    cx.types.tuple(&params.iter().map(|param| carrier(param.ty)).collect::<Vec<_>>())
}

impl Call {
    /// What a thunk's first pointer points to.
    pub(super) fn packed_arguments(&self, cx: &Context) -> Vec<u8> {
        let lanes: Datum = self.args.iter().flat_map(|arg| arg.0.iter().cloned()).collect();
        lanes.to_bytes(argument_struct(cx, self.function), &cx.types)
    }
}

/// A signature with only the attributes that decide how values are passed.
fn bare_signature(signature: &Signature) -> Signature {
    let bare = |param: &Param| {
        let Attributes { flags, align, align_stack, byval, sret, .. } = *param.attrs;
        let flags = flags & (Attr::ZEROEXT | Attr::SIGNEXT | Attr::INREG | Attr::NEST);
        Param {
            ty: param.ty,
            attrs: Attributes { flags, align: byval.and(align), align_stack, byval, sret, ..Attributes::default() }
                .into(),
        }
    };
    let (result, params) = (bare(&signature.result), signature.params.iter().map(bare).collect());
    Signature { result, params, attrs: Default::default(), ..signature.clone() }
}

/// Adds a thunk for `function`, which has this signature.
pub(super) fn add_thunk(module: &mut Module, function: Symbol, signature: Signature) -> Symbol {
    let cx = &mut module.cx;
    let own = Arc::new(Signature::new(Type::VOID, [Type::PTR; 2]));
    let kind = GlobalKind::Function { signature: own.clone(), defined: true };
    let thunk = cx.declare(Global::new(format!("riffle.thunk.{}", cx.globals.len()), kind));
    let mut func = Function::new(thunk, own);
    let (entry, [arguments, result]) = (func.entry(), [func.params[0], func.params[1]]);
    let mut args = vec![func.intern(Type::PTR, Constant::Address(function, 0))];
    let mut builder = Builder::new(&mut func, entry);
    let packed = argument_struct(cx, function);
    for ((ty, offset), param) in (0..).map_while(|index| cx.types.member(packed, index)).zip(&signature.params) {
        let address = builder.offset(arguments, offset as i64);
        let carried = builder.load(ty, address, Align::BYTE);
        args.push(builder.resize(carried, param.ty.lane_bits(), Sign::Unsigned));
    }
    let ty = signature.result.ty;
    let site = builder.func.add_call(Arc::new(CallSite { callee: Callee::Pointer, signature }));
    let returned = builder.push(Op::Call(site), ty, &args);
    if ty != Type::VOID {
        let carried = builder.resize(returned, carrier(ty).lane_bits(), Sign::Unsigned);
        builder.store(carried, result, Align::BYTE);
    }
    builder.ret(None);
    module.functions.push(func);
    thunk
}

/// Replaces a module's contents by the thunks and two tables: `riffle_thunks`, and `riffle_watched` with
/// the address and size of each watched variable. Returns each thunk's number.
pub(super) fn turn_into_callers(
    module: &mut Module,
    calls: &[&Call],
    watched: &[(Symbol, u64)],
) -> FxHashMap<Symbol, u64> {
    let cx = &mut module.cx;
    let mut originals = cx.globals.clone();
    calls.iter().for_each(|call| originals[call.function].name = public_name(cx, call.function).into());
    cx.globals.values_mut().for_each(|global| global.kind = GlobalKind::Removed);
    (cx.metadata, cx.triple, cx.data_layout, cx.assembly, module.functions) = Default::default();
    let (mut numbers, mut thunks) = (FxHashMap::default(), Vec::new());
    for call in calls {
        let original = &originals[call.function];
        if let (Some(signature), false) = (original.signature(), numbers.contains_key(&call.function)) {
            let signature = bare_signature(signature);
            module.cx[call.function] = Global::new(
                original.name.clone(),
                GlobalKind::Function { signature: signature.clone().into(), defined: false },
            );
            numbers.insert(call.function, thunks.len() as u64);
            thunks.push(Constant::Address(add_thunk(module, call.function, signature), 0));
        }
    }
    let cx = &mut module.cx;
    let variable = |ty, initializer: Option<Constant>| GlobalKind::Variable {
        ty,
        constant: initializer.is_some(),
        initializer,
        externally_initialized: false,
    };
    let mut spans = Vec::new();
    for &(symbol, size) in watched {
        cx[symbol] = Global::new(originals[symbol].name.clone(), variable(Type::I8, None));
        spans.extend([Constant::Address(symbol, 0), Constant::Bits(size.into())]);
    }
    spans.push(Constant::ZERO);
    for (name, words) in [("riffle_thunks", thunks), ("riffle_watched", spans)] {
        let table = variable(cx.types.array(Type::PTR, words.len() as u64), Some(Constant::Elements(words.into())));
        cx.declare(Global::new(name, table));
    }
    numbers
}
