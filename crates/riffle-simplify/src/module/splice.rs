//! Puts a copy of a callee's body in the place of a call.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};
use riffle_ir::{Align, Attr, Block, Builder, Constant, Context, Flags, Function, Inst, Location, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Body, inheritance};
use crate::edit::ends_in;
use crate::peephole::Snapshot;

/// Inlines these calls, which are in layout order, and leaves the function compact with every block reachable.
/// The copies of folded code that read no argument are added to `folded`. `follow` gives the body, if any, for a call
/// that a callee has deferred.
pub(super) fn inline_all<'b>(
    func: &mut Function,
    cx: &Context,
    calls: &[(Block, Value, &'b Body)],
    folded: &mut Snapshot,
    follow: impl Fn(&mut Function, Value) -> Option<&'b Body>,
) {
    if calls.is_empty() {
        return;
    }
    func.values
        .reserve(calls.iter().flat_map(|(.., callee)| callee.func.blocks.values()).map(|data| data.insts.len()).sum());
    let mut splice = Splice {
        func,
        cx,
        folded,
        values: SecondaryMap::new(),
        blocks: SecondaryMap::new(),
        allocas: Vec::new(),
        deferred: Vec::new(),
        exceptions: FxHashMap::default(),
    };
    calls.chunk_by(|a, b| a.0 == b.0).for_each(|group| splice.inline_in_block(group));
    let mut followed = Vec::new();
    while let Some(call) = splice.deferred.pop() {
        if let Some(callee) = follow(splice.func, call) {
            let block = isolate(splice.func, call);
            splice.inline_in_block(&[(block, call, callee)]);
            followed.push(callee);
        }
    }
    let (allocas, entry) = (splice.allocas, func.entry());
    allocas.iter().for_each(|&alloca| func[alloca].block = entry.into());
    if !allocas.is_empty() {
        func[entry].insts.splice(0..0, allocas);
    }
    func.remove_unreachable_blocks();
    func.compact();
    calls
        .iter()
        .map(|&(.., callee)| callee)
        .chain(followed)
        .for_each(|callee| inheritance::inherit(func, &callee.func));
}

/// Gives a call a block of its own, so that inlining it takes no time for the code around it.
fn isolate(func: &mut Function, call: Value) -> Block {
    let block = func[call].block.unwrap();
    let position = func[block].insts.iter().rposition(|&own| own == call).expect("an instruction is in its block");
    let (location, is_last) = (func[call].location, func[call].op.is_terminator());
    let mut split = |position: usize| {
        let tail = func.split_block(block, position);
        Builder::new(func, block).located(location).jump(tail);
        tail
    };
    if !is_last {
        split(position + 1);
    }
    split(position)
}

fn is_fixed_alloca(func: &Function, value: Value) -> bool {
    matches!(func[value].op, Op::Alloca(_)) && func.bits(func[value].args[0]).is_some()
}

/// The large variables that live until a function returns. Once it is inlined they need markers, to share the frame.
fn unmarked_objects(func: &Function) -> Vec<Value> {
    const LEAST_BYTES: u128 = 64;
    let is_large = |&value: &Value| is_fixed_alloca(func, value) && func.bits(func[value].args[0]) >= Some(LEAST_BYTES);
    let mut objects = Vec::from_iter(func[func.entry()].insts.iter().copied().filter(is_large));
    if !objects.is_empty() {
        let marked: FxHashSet<[Value; 1]> =
            func.insts().filter_map(|value| func.matches(value, Op::LifetimeStart)).collect();
        objects.retain(|&object| !marked.contains(&[object]));
    }
    objects
}

struct Splice<'a> {
    func: &'a mut Function,
    cx: &'a Context,
    folded: &'a mut Snapshot,
    values: SecondaryMap<Value, PackedOption<Value>>,
    blocks: SecondaryMap<Block, PackedOption<Block>>,
    allocas: Vec<Value>,
    /// The copies of the calls that the callees have deferred.
    deferred: Vec<Value>,
    /// For each landing pad that has been given its own block, the phi that has the exception after it.
    exceptions: FxHashMap<Block, Value>,
}

/// Where an inlined `invoke` unwinds to.
#[derive(Clone, Copy)]
struct Handler {
    pad: Block,
    /// The predecessor of `pad` whose phi operands each unwinding edge takes.
    like: Block,
    landing: Value,
}

impl Splice<'_> {
    /// Inlines some calls of one block, which are in its order.
    fn inline_in_block(&mut self, calls: &[(Block, Value, &Body)]) {
        let first = calls[0].0;
        let (mut block, mut pending) = (first, calls.iter().peekable());
        let insts = self.func.take_insts(block);
        let succs = std::mem::take(&mut self.func[block].succs);
        let mut last_invoke = None;
        for value in insts {
            match pending.next_if(|(_, call, _)| *call == value) {
                Some(&(_, call, callee)) if self.func[call].op.is_terminator() => last_invoke = Some((call, callee)),
                Some(&(_, call, callee)) => block = self.inline(block, call, callee, None),
                // It would count as dynamic outside the entry block.
                None if first == self.func.entry() && is_fixed_alloca(self.func, value) => self.allocas.push(value),
                None => Builder::new(self.func, block).place(value),
            }
        }
        succs.iter().for_each(|&succ| self.func.rename_pred(succ, first, block));
        match last_invoke {
            Some((invoke, callee)) => self.inline_invoke(block, invoke, callee, [succs[0], succs[1]]),
            None => self.func[block].succs = succs,
        }
    }

    fn inline_invoke(&mut self, block: Block, invoke: Value, body: &Body, [normal, pad]: [Block; 2]) {
        // A block that nothing reaches holds the phi operands, as `block` may come to unwind by another call.
        let like = self.func.add_block();
        Builder::new(self.func, like).push(Op::Unreachable, Type::VOID, &[]);
        self.func.rename_pred(pad, block, like);
        let resumes = body.func.layout.iter().any(|&block| ends_in(&body.func, block, |op| op == Op::Resume));
        let pad = if resumes && !self.exceptions.contains_key(&pad) { self.open_pad(pad) } else { pad };
        let handler = self.landing(pad).map(|landing| Handler { pad, like, landing });
        let after = self.inline(block, invoke, body, handler);
        self.func.rename_pred(normal, block, after);
        self.func[after].succs.push(normal);
        let location = self.func[invoke].location;
        Builder::new(self.func, after).located(location).push(Op::Jump, Type::VOID, &[]);
        self.func.remove_pred(pad, like);
    }

    fn landing(&self, pad: Block) -> Option<Value> {
        self.func[pad].insts.iter().copied().find(|&value| self.func[value].op == Op::LandingPad)
    }

    /// Moves a landing pad to a block of its own, so that a `resume` can jump to the code after it.
    fn open_pad(&mut self, body: Block) -> Block {
        let Some(exception) = self.landing(body) else { return body };
        let (model, preds) = (self.func[exception].clone(), self.func[body].preds.clone());
        let pad = self.func.split_preds(body, &preds);
        let landing = Builder::new(self.func, pad).insert(model.clone());
        self.func[exception] = Inst { op: Op::Phi, flags: Flags::empty(), args: [landing][..].into(), ..model };
        self.exceptions.insert(pad, exception);
        pad
    }

    /// Ends `block` with a jump to the code after the handler's landing pad.
    fn resume(&mut self, block: Block, resume: Value, Handler { pad, like, .. }: Handler) {
        let (func, exception) = (&mut *self.func, self.exceptions[&pad]);
        let Some(body) = func.block_of(exception) else { return };
        for phi in func.phis(body).collect::<Vec<_>>() {
            let through_pad =
                |input: Value| if func.block_of(input) == Some(pad) { func.incoming(input, like) } else { Some(input) };
            let input = if phi == exception {
                Some(func[resume].args[0])
            } else {
                func.incoming(phi, pad).and_then(through_pad)
            };
            func[phi].args.extend(input);
        }
        let location = func[resume].location;
        Builder::new(func, block).located(location).jump(body);
    }

    /// Appends the callee to the unterminated `block`, and returns the unterminated block in which control goes on.
    fn inline(&mut self, block: Block, call: Value, body: &Body, handler: Option<Handler>) -> Block {
        let (site, callee) = (self.func[call].clone(), &body.func);
        self.values.clear();
        self.values.resize(callee.values.len());
        self.pass_arguments(block, &site, callee);
        for &original in &callee.layout {
            self.blocks[original] = if original == callee.entry() { block } else { self.func.add_block() }.into();
        }
        let mut copies = self.copy_body(body, site.location).map(Value::new);
        self.deferred.extend(body.deferred.iter().filter_map(|&call| self.values[call].expand()));
        let is_nounwind = self.func.call_has(self.cx, call, Attr::NOUNWIND);
        let unmarked =
            Vec::from_iter(unmarked_objects(callee).into_iter().filter_map(|object| self.values[object].expand()));
        let (mut returns, mut resumes) = (SmallVec::<[_; 2]>::new(), Vec::new());
        for &original in &callee.layout {
            let (first, count) = (self.blocks[original].unwrap(), callee[original].insts.len());
            self.func[first].insts.reserve(count);
            let mut b = Builder::new(self.func, first).located(site.location);
            for value in copies.by_ref().take(count) {
                match (b.func[value].op, handler) {
                    (Op::Alloca(_), _) => {
                        self.allocas.push(value);
                        if unmarked.contains(&value) {
                            b.push(Op::LifetimeStart, Type::VOID, &[value]);
                        }
                    }
                    (Op::Return, _) => returns.push((b.block, b.func[value].args.first().copied())),
                    (Op::Resume, Some(handler)) => resumes.push((b.block, value, handler)),
                    (Op::Call(id), Some(handler))
                        if !is_nounwind && !b.func.call_has(self.cx, value, Attr::NOUNWIND) =>
                    {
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
                    _ => b.append(value),
                }
            }
        }
        resumes.into_iter().for_each(|(block, resume, handler)| self.resume(block, resume, handler));
        let after = self.join_returns(call, &site, &returns);
        let mut b = Builder::new(self.func, after).located(site.location);
        unmarked.into_iter().for_each(|object| _ = b.push(Op::LifetimeEnd, Type::VOID, &[object]));
        after
    }

    fn pass_arguments(&mut self, block: Block, site: &Inst, callee: &Function) {
        for ((&param, declared), &arg) in callee.params.iter().zip(&callee.signature.params).zip(&site.args[1..]) {
            let mut b = Builder::new(self.func, block).located(site.location);
            let passed = declared.attrs.byval.map_or(arg, |ty| {
                let size = b.int(Type::I64, self.cx.types.size(ty).into());
                let align = declared.attrs.align.unwrap_or_default().max(Align::of(self.cx.types.align(ty)));
                let flags = riffle_ir::protector::alloca_flags(self.cx, &b.func.signature.attrs, ty);
                let copy = b.func.values.push(Inst { flags, ..Inst::new(Op::Alloca(align), Type::PTR, &[size]) });
                self.allocas.push(copy);
                b.push(Op::MemCopy(Align::BYTE), Type::VOID, &[copy, arg, size]);
                copy
            });
            self.values[param] = passed.into();
        }
    }

    /// Copies the edges, and the instructions in layout order without placing them. Returns the copies' numbers.
    fn copy_body(&mut self, Body { func: callee, folded, .. }: &Body, site: Location) -> Range<usize> {
        let first = self.func.values.len();
        for &original in &callee.layout {
            let (data, copy) = (&callee[original], self.blocks[original].unwrap());
            data.preds.iter().for_each(|&pred| self.func[copy].preds.push(self.blocks[pred].unwrap()));
            data.succs.iter().for_each(|&succ| self.func[copy].succs.push(self.blocks[succ].unwrap()));
            for &value in &data.insts {
                let mut inst = callee[value].clone();
                (inst.op, inst.location.debug) = (self.func.import_op(callee, inst.op), site.debug);
                inst.flags -= Flags::TAIL;
                self.values[value] = self.func.values.push(inst).into();
            }
        }
        let copies = first..self.func.values.len();
        for (copy, original) in copies.clone().map(Value::new).zip(callee.insts()) {
            let mut args = std::mem::take(&mut self.func[copy].args);
            let reads_argument = callee[original].any_arg(|arg| arg.index() < callee.params.len());
            for arg in &mut args {
                let mapped = self.values[*arg].expand().unwrap_or_else(|| {
                    self.func.intern(callee.ty(*arg), callee.constant(*arg).cloned().unwrap_or(Constant::Poison))
                });
                (self.values[*arg], *arg) = (mapped.into(), mapped);
            }
            self.func[copy].args = args;
            if !reads_argument && folded.has(original, &callee[original]) {
                self.folded.add(self.func, copy);
            }
        }
        copies
    }

    fn join_returns(&mut self, call: Value, site: &Inst, returns: &[(Block, Option<Value>)]) -> Block {
        let (after, result) = match *returns {
            [only] => only,
            _ => {
                let after = self.func.add_block();
                returns
                    .iter()
                    .for_each(|&(from, _)| _ = Builder::new(self.func, from).located(site.location).jump(after));
                let results: Vec<Value> = returns.iter().filter_map(|&(_, result)| result).collect();
                (
                    after,
                    (!results.is_empty())
                        .then(|| Builder::new(self.func, after).located(site.location).phi(site.ty, &results)),
                )
            }
        };
        match result {
            Some(result) => self.func.replace(call, result),
            None => self.func.remove(call),
        }
        after
    }
}
