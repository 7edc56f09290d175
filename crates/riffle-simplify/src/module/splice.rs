//! Puts a copy of a callee's body in the place of a call.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use riffle_ir::{Align, Attr, Block, Builder, Context, Flags, Function, Inst, Location, Op, Type, Value};

use super::attributes;

/// Inlines these calls, which are in layout order, and leaves the function compact with every block reachable.
pub fn inline_all(func: &mut Function, cx: &Context, calls: &[(Block, Value, &Function)]) {
    if calls.is_empty() {
        return;
    }
    let mut splice = Splice { func, cx, values: SecondaryMap::new(), blocks: SecondaryMap::new(), allocas: Vec::new() };
    for group in calls.chunk_by(|a, b| a.0 == b.0) {
        let mut block = group[0].0;
        let mut pending = group.iter().peekable();
        let insts = splice.func.take_insts(block);
        let succs = std::mem::take(&mut splice.func[block].succs);
        let mut last_invoke = None;
        for value in insts {
            match pending.next_if(|(_, call, _)| *call == value) {
                Some(&(_, call, callee)) if splice.func[call].op.is_terminator() => last_invoke = Some((call, callee)),
                Some(&(_, call, callee)) => block = splice.inline(block, call, callee, None),
                None => Builder::new(splice.func, block).place(value),
            }
        }
        succs.iter().for_each(|&succ| splice.func.rename_pred(succ, group[0].0, block));
        match last_invoke {
            Some((invoke, callee)) => splice.inline_invoke(block, invoke, callee, [succs[0], succs[1]]),
            None => splice.func[block].succs = succs,
        }
    }
    let (allocas, entry) = (splice.allocas, func.entry());
    allocas.iter().for_each(|&alloca| func[alloca].block = entry.into());
    func[entry].insts.splice(0..0, allocas);
    func.remove_unreachable_blocks();
    func.compact();
    let protection = Attr::SSP | Attr::SSPSTRONG | Attr::SSPREQ;
    let inherited = calls.iter().fold(Attr::empty(), |all, (.., callee)| all | callee.signature.attrs.flags & protection);
    if inherited.bits() > (func.signature.attrs.flags & protection).bits() {
        let flags = &mut attributes::edit(func).attrs.make_mut().flags;
        *flags = (*flags - protection) | inherited.iter().last().unwrap_or_default();
    }
}

struct Splice<'a> {
    func: &'a mut Function,
    cx: &'a Context,
    values: SecondaryMap<Value, PackedOption<Value>>,
    blocks: SecondaryMap<Block, PackedOption<Block>>,
    allocas: Vec<Value>,
}

/// Where an inlined `invoke` unwinds to.
#[derive(Clone, Copy)]
struct Handler {
    pad: Block,
    /// The predecessor of `pad` whose phi operands each unwinding edge takes.
    like: Block,
    landing: Value,
    /// The code after the landing pad, and the phi there that has the exception.
    body: Block,
    exception: Value,
}

impl Splice<'_> {
    fn inline_invoke(&mut self, block: Block, invoke: Value, callee: &Function, [normal, pad]: [Block; 2]) {
        let handler = self.open_handler(block, pad);
        let after = self.inline(block, invoke, callee, handler);
        self.func.rename_pred(normal, block, after);
        self.func[after].succs.push(normal);
        let location = self.func[invoke].location;
        Builder::new(self.func, after).located(location).push(Op::Jump, Type::VOID, &[]);
        let pad = handler.map_or(pad, |handler| handler.pad);
        self.func.remove_pred(pad, handler.map_or(block, |handler| handler.like));
    }

    /// Gives the invoke in `block` a landing pad of its own, in front of the shared code, so that a `resume` can join.
    fn open_handler(&mut self, block: Block, shared: Block) -> Option<Handler> {
        let func = &mut *self.func;
        let position = func[shared].insts.iter().position(|&value| func[value].op == Op::LandingPad)?;
        let exception = func[shared].insts[position];
        let model = func[exception].clone();
        let others: Vec<Block> = func[shared].preds.iter().copied().filter(|&pred| pred != block).collect();
        // A block that nothing reaches holds the phi operands, as `block` may come to unwind by another call.
        let like = func.add_block();
        Builder::new(func, like).push(Op::Unreachable, Type::VOID, &[]);
        func.rename_pred(shared, block, like);
        let pads = [others, vec![like]].into_iter().filter(|preds| !preds.is_empty()).map(|preds| {
            let pad = func.split_preds(shared, &preds);
            (pad, Builder::new(func, pad).insert(model.clone()))
        });
        let pads: Vec<(Block, Value)> = pads.collect();
        let args = func[shared].preds.iter().filter_map(|&pred| pads.iter().find(|&&(pad, _)| pad == pred)).map(|&(_, landing)| landing).collect();
        func[exception] = Inst { op: Op::Phi, flags: Flags::empty(), args, ..model };
        let &(pad, landing) = pads.last()?;
        Some(Handler { pad, like, landing, body: shared, exception })
    }

    /// Appends the callee to the unterminated `block`, and returns the unterminated block in which control goes on.
    fn inline(&mut self, block: Block, call: Value, callee: &Function, handler: Option<Handler>) -> Block {
        let site = self.func[call].clone();
        self.values.clear();
        self.pass_arguments(block, &site, callee);
        for &original in &callee.layout {
            self.blocks[original] = if original == callee.entry() { block } else { self.func.add_block() }.into();
        }
        let copies = self.copy_body(callee, site.location);
        let is_nounwind = self.func.call_has(self.cx, call, Attr::NOUNWIND);
        let mut returns = Vec::new();
        for (original, insts) in callee.layout.iter().zip(copies) {
            let first = self.blocks[*original].unwrap();
            let mut b = Builder::new(self.func, first).located(site.location);
            for value in insts {
                match (b.func[value].op, handler) {
                    (Op::Alloca(_), _) => self.allocas.push(value),
                    (Op::Return, _) => returns.push((b.block, b.func[value].args.first().copied())),
                    (Op::Resume, Some(handler)) => {
                        b.func.add_pred_like(handler.body, b.block, handler.pad);
                        let last = b.func[handler.exception].args.len() - 1;
                        b.func[handler.exception].args[last] = b.func[value].args[0];
                        b.func[b.block].succs.push(handler.body);
                        b.push(Op::Jump, Type::VOID, &[]);
                    }
                    (Op::Call(id), Some(handler)) if !is_nounwind && !b.func.call_has(self.cx, value, Attr::NOUNWIND) => {
                        b.func[value].op = Op::Invoke(id);
                        b.place(value);
                        let (from, next) = (b.block, b.func.add_block());
                        b.func.add_pred_like(handler.pad, from, handler.like);
                        b.func[next].succs = std::mem::replace(&mut b.func[from].succs, [next, handler.pad][..].into());
                        b.func[next].succs.clone().into_iter().for_each(|succ| b.func.rename_pred(succ, from, next));
                        b.func[next].preds.push(from);
                        b.block = next;
                    }
                    (Op::LandingPad, Some(handler)) => {
                        let outer = b.func[handler.landing].clone();
                        b.func[value].args.extend(outer.args);
                        b.func[value].flags |= outer.flags;
                        b.place(value);
                    }
                    _ => b.place(value),
                }
            }
        }
        self.join_returns(call, &site, &returns)
    }

    fn pass_arguments(&mut self, block: Block, site: &Inst, callee: &Function) {
        for ((&param, declared), &arg) in callee.params.iter().zip(&callee.signature.params).zip(&site.args[1..]) {
            let mut b = Builder::new(self.func, block).located(site.location);
            let passed = declared.attrs.byval.map_or(arg, |ty| {
                let size = b.int(Type::I64, self.cx.types.size(ty).into());
                let align = declared.attrs.align.unwrap_or_default().max(Align::of(self.cx.types.align(ty)));
                let copy = b.func.values.push(Inst::new(Op::Alloca(align), Type::PTR, &[size]));
                self.allocas.push(copy);
                b.push(Op::MemCopy(Align::BYTE), Type::VOID, &[copy, arg, size]);
                copy
            });
            self.values[param] = passed.into();
        }
    }

    /// Copies the instructions, block by block and not yet placed, and the edges.
    fn copy_body(&mut self, callee: &Function, site: Location) -> Vec<Vec<Value>> {
        let mut copies = Vec::with_capacity(callee.layout.len());
        for &original in &callee.layout {
            let (data, copy) = (&callee[original], self.blocks[original].unwrap());
            self.func[copy].preds.extend(data.preds.iter().map(|&pred| self.blocks[pred].unwrap()));
            self.func[copy].succs.extend(data.succs.iter().map(|&succ| self.blocks[succ].unwrap()));
            let copy_inst = |&value: &Value| {
                let inst = &callee[value];
                let (op, location) = (self.func.import_op(callee, inst.op), Location { debug: site.debug, ..inst.location });
                let copy = self.func.values.push(Inst { op, location, flags: inst.flags - Flags::TAIL, ..inst.clone() });
                self.values[value] = copy.into();
                copy
            };
            copies.push(data.insts.iter().map(copy_inst).collect::<Vec<_>>());
        }
        for &copy in copies.iter().flatten() {
            for index in 0..self.func[copy].args.len() {
                let arg = self.func[copy].args[index];
                let mapped = self.values[arg].expand().unwrap_or_else(|| {
                    self.func.intern(callee.ty(arg), callee.constant(arg).cloned().unwrap_or(riffle_ir::Constant::Poison))
                });
                (self.values[arg], self.func[copy].args[index]) = (mapped.into(), mapped);
            }
        }
        copies
    }

    fn join_returns(&mut self, call: Value, site: &Inst, returns: &[(Block, Option<Value>)]) -> Block {
        let (after, result) = match *returns {
            [only] => only,
            _ => {
                let after = self.func.add_block();
                returns.iter().for_each(|&(from, _)| _ = Builder::new(self.func, from).located(site.location).jump(after));
                let results: Vec<Value> = returns.iter().filter_map(|&(_, result)| result).collect();
                (after, (!results.is_empty()).then(|| Builder::new(self.func, after).located(site.location).phi(site.ty, &results)))
            }
        };
        match result {
            Some(result) => self.func.replace(call, result),
            None => self.func.remove(call),
        }
        after
    }
}
