//! Answers the `llvm.is.constant` that no optimizer has answered, and removes the code that it guards.
//!
//! Code under `if (__builtin_constant_p(n))` may call a function that exists nowhere, or give `n` to inline assembly
//! as an immediate. So it must go even without optimization. This is one walk of constant propagation, forwards.

use riffle_ir::{Block, Function, Op, Value, fold};

pub fn answer_queries(func: &mut Function) {
    if !func.insts().any(|inst| func[inst].op == Op::IsConstant) {
        return;
    }
    func.remove_unreachable_blocks();
    for block in func.reverse_postorder() {
        if block != func.entry() && func[block].preds.is_empty() {
            for succ in std::mem::take(&mut func[block].succs) {
                func.remove_pred(succ, block);
            }
            continue;
        }
        for inst in func[block].insts.clone() {
            func.resolve_args(inst);
            if let Some(value) = known_value(func, inst) {
                func.replace(inst, value);
            } else if let Some(target) = known_target(func, block, inst) {
                func.keep_only_edge(block, target);
            }
        }
    }
    func.remove_unreachable_blocks();
    func.compact();
}

fn known_value(func: &mut Function, inst: Value) -> Option<Value> {
    match (func[inst].op, &func[inst].args[..]) {
        (Op::IsConstant, &[operand]) => Some(func.int(func.ty(inst), func.bits(operand).is_some().into())),
        (Op::Expect, &[operand, ..]) => Some(operand),
        (Op::Phi, &[first, ref rest @ ..])
            if func.bits(first).is_some() && rest.iter().all(|&other| other == first) =>
        {
            Some(first)
        }
        _ => fold::fold_inst(func, inst),
    }
}

fn known_target(func: &Function, block: Block, inst: Value) -> Option<Block> {
    let [condition] = func.matches(inst, Op::Branch)?;
    Some(func[block].succs[usize::from(func.bits(condition)? == 0)])
}
