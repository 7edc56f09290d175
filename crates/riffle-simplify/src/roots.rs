//! Partial inlining of `sqrt`: the C library is needed only to set `errno` for a negative operand.
//!
//! ```text
//! r = sqrt(x);    =>    r = x < 0 ? sqrt(x) : the instruction;
//! ```

use riffle_ir::{Attr, Builder, Constant, Context, Flags, FloatPredicate, Function, Op, Type, Value};

use crate::edit;

/// The operand, if `call` is the library's `sqrt` or `sqrtf` and an instruction may stand for it.
pub fn operand(func: &Function, cx: &Context, call: Value) -> Option<Value> {
    let (Op::Call(_), &[_, x]) = (func[call].op, &func[call].args[..]) else { return None };
    let callee = &cx[func.callee(call)?];
    let is_root = matches!((&*callee.name, func.ty(call)), ("sqrtf", Type::F32) | ("sqrt", Type::F64));
    (is_root
        && func.ty(x) == func.ty(call)
        && !callee.is_defined()
        && !func[call].flags.contains(Flags::MUST_TAIL)
        && !func.call_has(cx, call, Attr::NOBUILTIN | Attr::STRICTFP)
        && edit::allows_builtin(&func.signature.attrs, &callee.name))
    .then_some(x)
}

/// Computes each root in line, and keeps the call behind a test for a negative operand.
pub fn run(func: &mut Function, cx: &Context) -> bool {
    if func.prefers_size() || cx.symbol("sqrt").or(cx.symbol("sqrtf")).is_none() {
        return false;
    }
    let blocks = func.layout.len();
    for index in 0..blocks {
        let block = func.layout[index];
        for position in (0..func[block].insts.len()).rev() {
            let result = func[block].insts[position];
            // Outside the entry block, a variable would no longer be part of the frame.
            if index == 0 && matches!(func[result].op, Op::Alloca(_)) {
                break;
            }
            let Some(x) = operand(func, cx, result) else { continue };
            let (call, rest, slow) = (func[result].clone(), func.split_block(block, position), func.add_block());
            let mut b = Builder::new(func, block).located(call.location);
            let (root, zero) = (b.unary(Op::Sqrt, x), b.func.intern(call.ty, Constant::ZERO));
            let is_negative = b.push(Op::FCmp(FloatPredicate::Olt), Type::I1, &[x, zero]);
            let branch = b.branch(is_negative, slow, rest);
            b.block = slow;
            let called = b.insert(call);
            b.jump(rest);
            edit::set_likely_target(func, cx, branch, 1);
            let phi = &mut func[result];
            (phi.op, phi.args) = (Op::Phi, [root, called][..].into());
            (phi.flags, phi.metadata) = Default::default();
        }
    }
    func.layout.len() > blocks
}
