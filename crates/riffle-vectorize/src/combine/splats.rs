//! Float arithmetic on splats that take several registers is done once, on their scalars.
//!
//! ```text
//! fmul (sitofp (splat x)), (splat d)    =>    splat (fmul (sitofp x), d)
//! ```
//!
//! Such splats come from an element that several iterations share. Integers are left to narrowing, which wants to see
//! a splat that is extended.

use riffle_ir::{Builder, Function, Inst, Op, Value};

use super::emit::splat_scalar;
use crate::body::Lanes;

/// What an operand is a splat of, and the extension that follows, if any.
fn source(func: &Function, value: Value) -> Option<(Value, Option<Op>)> {
    let inst = &func[func.resolve(value)];
    match inst.op {
        Op::Ext(_) => Some((splat_scalar(func, func.resolve(inst.args[0]))?, Some(inst.op))),
        _ => Some((splat_scalar(func, func.resolve(value))?, None)),
    }
}

fn is_uniform(func: &Function, value: Value, register_bits: u32) -> bool {
    let inst = &func[value];
    matches!(inst.op, Op::IntToFp(_) | Op::FpExt | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv)
        && inst.ty.bits() > register_bits
        && func.is_speculatable(value)
        && inst.args.iter().all(|&arg| func.bits(arg).is_some() || source(func, arg).is_some())
}

/// Returns whether it replaced anything. The caller removes dead code.
pub(super) fn run(func: &mut Function, register_bits: u32) -> bool {
    let mut changed = false;
    for position in 0..func.layout.len() {
        let block = func.layout[position];
        if !func[block].insts.iter().any(|&value| is_uniform(func, value, register_bits)) {
            continue;
        }
        changed = true;
        for value in func.take_insts(block) {
            let location = func[value].location;
            let mut b = Builder::new(func, block).located(location);
            if is_uniform(b.func, value, register_bits) {
                let inst = b.func[value].clone();
                let scalar = |&arg: &Value| match (source(b.func, arg), b.ty(arg).lane()) {
                    (Some((scalar, None)), _) => scalar,
                    (Some((scalar, Some(extension))), lane) => b.push(extension, lane, &[scalar]),
                    (None, lane) => b.func.intern(lane, riffle_ir::Constant::Bits(b.func.bits(arg).unwrap_or(0))),
                };
                let args: Lanes = inst.args.iter().map(scalar).collect();
                let scalar = b.insert(Inst { args: args[..].into(), ty: inst.ty.lane(), ..inst });
                let splat = b.splat(scalar, inst.ty.lanes());
                b.func.replace(value, splat);
            }
            b.append(value);
        }
    }
    changed
}
