//! A candidate's code, in a function of its own: priced there, and spliced into the real one if it wins.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use riffle_ir::{Block, Builder, Context, CostModel, Function, Inst, Op, Price, Signature, Type, Value};

use crate::body::Lanes;
use crate::combine::combine;

/// A scratch function starts with room for this many values.
const USUAL_SIZE: usize = 96;

/// What a parameter of a scratch function stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Argument {
    /// An input of the body.
    Input(Value),
    /// The vector of one of its pools.
    Pool(usize),
    /// The value that a phi of the body has in the loop's first iteration.
    State(Value),
    /// The number of that iteration.
    First,
    /// The number at which the loop stops.
    Limit,
    /// A stack slot. The first takes the accesses that a mask leaves out.
    Spare(usize),
}

#[derive(Clone)]
pub(crate) struct Scratch {
    pub func: Function,
    pub arguments: Vec<Argument>,
}

impl Scratch {
    pub fn new(source: &Function) -> Scratch {
        let signature = Signature { attrs: source.signature.attrs.clone(), ..Signature::default() };
        Scratch {
            func: Function::with_room(source.symbol, Arc::new(signature), USUAL_SIZE),
            arguments: Vec::with_capacity(8),
        }
    }

    pub fn argument(&mut self, argument: Argument, ty: Type) -> Value {
        if let Some(index) = self.arguments.iter().position(|&other| other == argument) {
            return self.func.params[index];
        }
        self.arguments.push(argument);
        self.func.add_input(ty)
    }

    /// Ends the function in `block`, with these results.
    pub fn finish(&mut self, block: Block, results: &[Value]) {
        let mut b = Builder::new(&mut self.func, block);
        b.push(Op::Keep, Type::VOID, results);
        b.ret(None);
    }

    pub fn improve(&mut self, cx: &Context, model: &dyn CostModel) {
        combine(&mut self.func, cx, model);
        self.func.remove_dead_code(cx);
    }

    pub fn price(&self, cx: &Context, model: &dyn CostModel) -> Option<Price> {
        model.price(&self.func, cx)
    }

    /// Copies the code to the builder's block, leaves the builder where it ends, and returns the results.
    pub fn splice(&self, b: &mut Builder, mut argument: impl FnMut(&mut Builder, Argument) -> Value) -> Lanes {
        let from = &self.func;
        let mut copies: SecondaryMap<Value, Option<Value>> = riffle_ir::table(from.values.len());
        let mut blocks: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
        for &block in &from.layout {
            blocks[block] = Some(if block == from.entry() { b.block } else { b.func.add_block() });
        }
        let mut copy_of = |b: &mut Builder, copies: &mut SecondaryMap<Value, Option<Value>>, value: Value| {
            *copies[value].get_or_insert_with(|| match from[value].op {
                Op::Param(index) => argument(
                    &mut Builder::new(b.func, blocks[from.entry()].unwrap_or(b.block)),
                    self.arguments[index as usize],
                ),
                Op::Const(id) => b.func.intern(from.ty(value), from[id].clone()),
                _ => unreachable!("only a phi is used before its operand is made"),
            })
        };
        let (mut results, mut phis) = (Lanes::new(), Vec::new());
        for &block in &from.layout {
            b.block = blocks[block].unwrap_or(b.block);
            b.func[b.block].succs.extend(from[block].succs.iter().filter_map(|&succ| blocks[succ]));
            b.func[b.block].preds.extend(from[block].preds.iter().filter_map(|&pred| blocks[pred]));
            for &value in &from[block].insts {
                let inst = &from[value];
                let known = if inst.op == Op::Phi { &[] } else { &inst.args[..] };
                let args: Lanes = known.iter().map(|&arg| copy_of(b, &mut copies, arg)).collect();
                match inst.op {
                    Op::Keep => results = args,
                    Op::Return => {}
                    op => {
                        let op = b.func.import_op(from, op);
                        let location = if inst.location.line == 0 { b.location } else { inst.location };
                        let copy = b.insert(Inst { flags: inst.flags, location, ..Inst::new(op, inst.ty, &args) });
                        copies[value] = Some(copy);
                        phis.extend((op == Op::Phi).then_some((value, copy)));
                    }
                }
            }
        }
        for (phi, copy) in phis {
            b.func[copy].args = from[phi].args.iter().map(|&arg| copy_of(b, &mut copies, arg)).collect();
        }
        results
    }
}
