//! Gives `asm goto` the shape that LLVM's `callbr` needs: the inverse of what the parser does.
//!
//! The statement ends its block, and each way out of it passes through a block of its own, so that a phi can tell
//! which it took:
//!
//! ```llvm
//!   callbr void asm "b ${0:l}", "!i"() to label %fell [label %jumped]
//! joined:
//!   %exit = phi i32 [0, %fell], [1, %jumped]
//! ```

use std::sync::Arc;

use riffle_ir::{Builder, CallSite, Callee, Constant, Function, Inst, Op, Type, Types, Value};

/// How many labels an instruction has, if it is inline assembly.
pub(super) fn label_count(func: &Function, inst: &Inst) -> usize {
    match inst.op.call().map(|site| &func[site].callee) {
        Some(Callee::Asm(assembly)) => assembly.label_count(),
        _ => 0,
    }
}

/// A copy of the function in which each `asm goto` ends its block, if it has any. The copy is fit only for printing.
pub(super) fn with_branching_assembly(func: &Function, types: &Types) -> Option<Function> {
    let statements: Vec<Value> = func.insts().filter(|&value| label_count(func, &func[value]) > 0).collect();
    if statements.is_empty() {
        return None;
    }
    let mut copy = func.clone();
    for statement in statements {
        end_block_at(&mut copy, statement, types);
    }
    copy.compact();
    Some(copy)
}

fn end_block_at(func: &mut Function, statement: Value, types: &Types) {
    let old = func[statement].clone();
    let (Op::Asm(id), Some(block)) = (old.op, old.block.expand()) else { return };
    let mut site = CallSite::clone(&func[id]);
    let Callee::Asm(assembly) = &site.callee else { return };
    let (mut outputs, labels) = (assembly.result_types(old.ty, types), assembly.label_count());
    outputs.pop();
    let ty = match outputs[..] {
        [] => Type::VOID,
        [only] => only,
        _ => types.tuple(&outputs),
    };
    site.signature.result = ty.into();
    let op = Op::Asm(func.add_call(Arc::new(site)));

    let position = func[block].insts.iter().position(|&value| value == statement).unwrap_or(0);
    let (rest, joined) = (func.split_block(block, position), func.add_block());
    let call = Builder::new(func, block).insert(Inst { op, ty, ..old.clone() });
    let mut exits = Vec::new();
    for exit in 0..=labels {
        let way_out = func.add_block();
        func.add_edge(block, way_out);
        Builder::new(func, way_out).jump(joined);
        exits.push(func.intern(Type::I32, Constant::Bits(exit as u128)));
    }

    let mut whole = func.intern(old.ty, Constant::Poison);
    let mut builder = Builder::new(func, joined);
    let exit = builder.phi(Type::I32, &exits);
    for (index, &output) in (0..).zip(&outputs) {
        let member = if outputs.len() == 1 { call } else { builder.push(Op::ExtractValue(index), output, &[call]) };
        whole = builder.push(Op::InsertValue(index), old.ty, &[whole, member]);
    }
    whole = builder.push(Op::InsertValue(outputs.len() as u32), old.ty, &[whole, exit]);
    builder.jump(rest);
    func.replace(statement, whole);
}
