//! Prices a nest loop by loop, since a target prices one loop at a time.
//!
//! The blocks that belong to a loop, and to none inside it, are laid end to end in a scratch function. Where branches
//! join, the newest value is taken.

use riffle_ir::analysis::{LoopId, Loops};
use riffle_ir::{Block, Builder, Context, Cost, CostModel, Function, Inst, Op, Type, Value, mask};
use rustc_hash::FxHashMap;

use crate::body::Lanes;
use crate::emit::Scratch;
use crate::{Options, vectorize_straight_line};

/// Fewer totals fill no register. They must be computed alike, to this depth.
const MIN_PACKED_PHIS: usize = 4;
const OUTLINE_DEPTH: u32 = 3;

/// One iteration of a loop without those inside it, or with no `id` the code outside all loops. Only the blocks that
/// `is_run` accepts count.
pub(super) fn own_cost(
    func: &Function,
    cx: &Context,
    model: &dyn CostModel,
    loops: &Loops,
    id: Option<LoopId>,
    is_run: &dyn Fn(Block) -> bool,
) -> Option<Cost> {
    Some(extract(func, cx, loops, id, is_run)?.price(cx, model)?.body)
}

/// The cycles for an iteration of a loop of one block, if the straight-line vectorizer carries its totals as a vector.
pub(crate) fn packed_cycles(
    func: &Function,
    cx: &Context,
    model: &dyn CostModel,
    options: &Options,
    loops: &Loops,
    id: LoopId,
) -> Option<f32> {
    let [block] = loops[id].blocks[..] else { return None };
    func.phis(block).nth(MIN_PACKED_PHIS - 1)?;
    let outline = |phi: Value| Some((func.ty(phi), outline(func, block, func.incoming(phi, block)?, OUTLINE_DEPTH)));
    let outlines: Vec<_> = func.phis(block).map(outline).collect();
    if !outlines.iter().any(|own| outlines.iter().filter(|&other| other == own).count() >= MIN_PACKED_PHIS) {
        return None;
    }
    let mut scratch = extract(func, cx, loops, Some(id), &|_| true)?;
    let blocks = scratch.func.layout.len();
    vectorize_straight_line(&mut scratch.func, cx, model, &Options { remarks: false, ..*options }, &mut Vec::new());
    let func = &scratch.func;
    if func.layout.len() > blocks + 1 || !func.phis(func.layout[1]).any(|phi| func.ty(phi).is_vector()) {
        return None;
    }
    scratch.improve(cx, model);
    Some(scratch.price(cx, model)?.body.cycles())
}

/// How many loads and other operations of a block a value is made from, counted as a tree. Values that pack have the
/// same, whatever the order of their operands.
fn outline(func: &Function, block: Block, value: Value, depth: u32) -> [u32; 2] {
    match func[value].op {
        _ if depth == 0 || func.block_of(value) != Some(block) => [0, 0],
        Op::Phi => [0, 0],
        Op::Load(_) => [1, 0],
        _ => func[value].args.iter().fold([0, 1], |[loads, others], &arg| {
            let below = outline(func, block, arg, depth - 1);
            [loads + below[0], others + below[1]]
        }),
    }
}

fn extract(
    func: &Function,
    cx: &Context,
    loops: &Loops,
    id: Option<LoopId>,
    is_run: &dyn Fn(Block) -> bool,
) -> Option<Scratch> {
    let mut blocks = id.map_or_else(|| func.reverse_postorder(), |id| loops[id].blocks.to_vec());
    blocks.retain(|&block| is_run(block));
    let mut extractor =
        Extractor { source: func, blocks: &blocks, scratch: Scratch::new(func), copies: FxHashMap::default() };
    let is_own = |block: Block| loops.innermost(block) == id;
    let ends = if let Some(id) = id { Some((loops[id].header, loops.latch(id)?)) } else { None };
    let mut main = extractor.scratch.func.entry();
    if ends.is_some() {
        let entry = std::mem::replace(&mut main, extractor.scratch.func.add_block());
        Builder::new(&mut extractor.scratch.func, entry).jump(main);
    }
    // What a branch or an inner loop reads is needed, and so is what nothing here reads.
    let (mut needed, mut unread) = (Lanes::new(), Vec::new());
    for &block in &blocks {
        for &value in &func[block].insts {
            let inst = &func[value];
            if is_own(block) && !inst.op.is_terminator() {
                let copy = extractor.add(main, value, ends.is_some_and(|(header, _)| header == block));
                unread.extend((inst.op.is_pure() || matches!(inst.op, Op::Load(_))).then_some(copy));
            } else if ends.is_none_or(|(_, latch)| latch != block) {
                needed.extend(inst.args.iter().filter_map(|arg| extractor.copies.get(arg).copied()));
            }
        }
    }
    let mut exit = main;
    let mut results = Lanes::new();
    if let Some((header, latch)) = ends {
        for phi in func.phis(header) {
            let (next, copy) = (extractor.operand(func.incoming(phi, latch)?), extractor.copies[&phi]);
            extractor.scratch.func[copy].args.push(next);
            results.extend((!is_counter(&extractor.scratch.func, next)).then_some(next));
        }
        let branch = &func[func.terminator(latch)?];
        let condition = match branch.op {
            Op::Branch => extractor.operand(branch.args[0]),
            _ => extractor.scratch.func.add_input(Type::I1),
        };
        exit = extractor.scratch.func.add_block();
        let [then, otherwise] = if func[latch].succs[0] == header { [main, exit] } else { [exit, main] };
        let copy = Builder::new(&mut extractor.scratch.func, main).branch(condition, then, otherwise);
        extractor.scratch.func[copy].flags = branch.flags;
    }
    let scratch = &mut extractor.scratch;
    let uses = riffle_ir::analysis::Uses::new(&scratch.func);
    needed.extend(unread.into_iter().filter(|&copy| uses.of(copy).is_empty()));
    needed.retain(|&mut value| scratch.func.block_of(value) == Some(main) && !scratch.func.ty(value).is_aggregate());
    needed.sort_unstable();
    needed.dedup();
    for value in needed {
        Builder::new(&mut scratch.func, main).push(Op::Keep, Type::VOID, &[value]);
    }
    scratch.finish(exit, &results);
    scratch.func.remove_dead_code(cx);
    Some(extractor.scratch)
}

/// A counter that is needed only for addresses is not needed after its loop.
fn is_counter(func: &Function, next: Value) -> bool {
    let inst = &func[next];
    matches!(inst.op, Op::Add | Op::PtrAdd(_)) && !inst.ty.is_vector() && func.block_of(inst.args[1]).is_none()
}

struct Extractor<'a> {
    source: &'a Function,
    blocks: &'a [Block],
    scratch: Scratch,
    copies: FxHashMap<Value, Value>,
}

impl Extractor<'_> {
    fn add(&mut self, main: Block, value: Value, is_in_header: bool) -> Value {
        let inst = &self.source[value];
        let copy = match inst.op {
            Op::Phi if is_in_header => {
                let start = self.scratch.func.add_input(inst.ty);
                Builder::new(&mut self.scratch.func, main).phi(inst.ty, &[start])
            }
            Op::Phi => self.operand(inst.args.iter().copied().max().unwrap_or(value)),
            op if op.is_pure()
                || inst.address().is_some()
                || matches!(op, Op::Foreign(_) | Op::MaskedLoad(_) | Op::MaskedStore(_)) =>
            {
                self.copy(main, value)
            }
            // Calls and the like cost the same in every form of a nest.
            _ if inst.ty == Type::VOID => return value,
            _ => self.scratch.func.add_input(inst.ty),
        };
        self.copies.insert(value, copy);
        copy
    }

    fn copy(&mut self, block: Block, value: Value) -> Value {
        let inst = &self.source[value];
        let args: Lanes = inst.args.iter().map(|&arg| self.operand(arg)).collect();
        let op = self.scratch.func.import_op(self.source, inst.op);
        Builder::new(&mut self.scratch.func, block).insert(Inst { flags: inst.flags, ..Inst::new(op, inst.ty, &args) })
    }

    /// What comes from outside is an input. Splats and extensions are copied, since instructions absorb them.
    fn operand(&mut self, value: Value) -> Value {
        if let Some(&known) = self.copies.get(&value) {
            return known;
        }
        let (source, inst, entry) = (self.source, &self.source[value], self.scratch.func.entry());
        let is_plain = |arg: Value| !matches!(source[arg].op, Op::Ext(_) | Op::Shuffle(_));
        let is_outside = source.block_of(value).is_some_and(|block| !self.blocks.contains(&block));
        let copy = match inst.op {
            Op::Const(id) => self.scratch.func.intern(inst.ty, source[id].clone()),
            Op::Shuffle(id) if is_outside && mask::splat_lane(&source[id]).is_some() && is_plain(inst.args[0]) => {
                self.copy(entry, value)
            }
            Op::InsertElement if is_outside && source.is_undefined(inst.args[0]) => self.copy(entry, value),
            Op::Ext(_) if is_outside && !matches!(source[inst.args[0]].op, Op::Ext(_)) => self.copy(entry, value),
            _ => self.scratch.func.add_input(inst.ty),
        };
        self.copies.insert(value, copy);
        copy
    }
}
