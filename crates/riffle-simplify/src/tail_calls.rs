//! Tail-call marking: marks the calls that cannot use their caller's frame, because it keeps nothing there. The back end
//! may then turn one that ends the function into a jump: `%r = call @g(%x)` becomes `%r = tail call @g(%x)`.

use riffle_ir::{Attr, Context, Flags, Function, Op, Value};

pub fn run(func: &mut Function, cx: &Context) -> bool {
    let uses_frame = |value: Value| match func[value].op {
        Op::Alloca(_) | Op::VaStart => true,
        op => op.call().is_some() && func.call_has(cx, value, Attr::RETURNS_TWICE),
    };
    if func.signature.params.iter().any(|param| param.attrs.byval.is_some()) || func.insts().any(uses_frame) {
        return false;
    }
    let mut changed = false;
    for &value in func.layout.iter().flat_map(|&block| &func.blocks[block].insts) {
        let inst = &mut func.values[value];
        if matches!(inst.op, Op::Call(_)) && !inst.flags.intersects(Flags::TAIL | Flags::NO_TAIL | Flags::MUST_TAIL) {
            inst.flags |= Flags::TAIL;
            changed = true;
        }
    }
    changed
}
