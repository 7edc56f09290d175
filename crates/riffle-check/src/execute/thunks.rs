//! Thunks give every function one signature: `void(ptr arguments, ptr result)`, with the arguments in a struct.

use std::sync::Arc;

use riffle_interp::Datum;
use riffle_ir::{
    Align, Attr, Attributes, Builder, CallSite, Callee, Constant, Context, Function, Global, GlobalKind, Module, Op,
    Param, Sign, Signature, Symbol, Type,
};

use super::Call;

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
pub(super) fn bare_signature(signature: &Signature) -> Signature {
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
