//! Control-flow simplification and if-conversion: joins blocks in a row, bypasses empty ones, and turns small branches
//! into selects. It needs no analysis. Blocks are visited last to first, so that an inner `if` is gone before the outer
//! one is looked at.
//!
//! ```text
//!       br %c, then, join                   =>    %y = add %x, 1
//! then: %y = add %x, 1                            %r = select %c, %y, %x
//! join: %r = phi [%y, then], [%x, entry]
//! ```

mod selects;
pub mod tables;
pub mod threading;

use cranelift_entity::{EntityRef, EntitySet};
use riffle_ir::{Attachments, Attr, Block, Builder, Context, Flags, Function, MetadataKind, Op, Type, Value};
use smallvec::SmallVec;

use crate::edit::{self, branch_of, ends_in, is_dead_end};

/// While going backwards a longer block is not moved, or a long row of them would be moved again and again.
const MAX_MOVED: usize = 24;
/// A branch with these odds is so rarely mispredicted that it beats a select, which computes both arms.
const PREDICTABLE_ODDS: u128 = 100;

/// Which branches may become selects. A select hides from jump threading what its branch would have shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Selects {
    None,
    /// Those that choose one value, of a kind that a caller is unlikely to branch on.
    Harmless,
    All,
}

struct Flow<'a> {
    selects: Selects,
    func: &'a mut Function,
    cx: &'a Context,
    headers: EntitySet<Block>,
    changed: bool,
    cut_edges: bool,
    replaced_phis: bool,
}

/// The blocks that an edge leads back to, given the reverse postorder. In an irreducible cycle that is one entry.
pub fn loop_headers(func: &Function, order: &[Block]) -> EntitySet<Block> {
    let (mut seen, mut headers) = (SmallVec::<[bool; 64]>::from_elem(false, func.blocks.len()), EntitySet::new());
    let seen = &mut seen[..];
    for &block in order {
        seen[block.index()] = true;
        for &succ in &func[block].succs {
            if seen[succ.index()] {
                headers.insert(succ);
            }
        }
    }
    headers
}

/// Returns whether it made instructions that are worth folding. Every block must be reachable.
pub fn run(func: &mut Function, cx: &Context, selects: Selects) -> bool {
    if func.layout.len() == 1 {
        return false;
    }
    sort_blocks(func);
    let order = func.layout.clone();
    let mut flow = Flow::new(func, cx, selects);
    flow.headers = loop_headers(flow.func, &order);
    let mut made_insts = false;
    flow.join_rows(&order);
    for &block in order.iter().rev() {
        while let Some(terminator) = flow.func.terminator(block) {
            let is_rewritten = match flow.func[terminator].op {
                Op::Jump | Op::Unreachable => flow.end_dead_block(block),
                Op::Branch if selects != Selects::None => {
                    flow.cut_impossible_edge(block)
                        || flow.unpredicted_branch(block).is_some_and(|branch| {
                            flow.select_instead(block, branch) || flow.join_conditions(block, branch)
                        })
                }
                _ => flow.cut_impossible_edge(block),
            };
            if is_rewritten {
                made_insts = true;
            } else if !flow.absorb_successor(block, MAX_MOVED) && !flow.bypass_successors(block) {
                break;
            }
            flow.changed = true;
        }
    }
    if !flow.changed {
        return false;
    }
    flow.join_rows(&order);
    let Flow { cut_edges, replaced_phis, .. } = flow;
    if cut_edges {
        func.remove_unreachable_blocks();
    }
    if made_insts || replaced_phis {
        func.compact();
    } else {
        func.drop_empty_blocks();
    }
    made_insts
}

impl<'a> Flow<'a> {
    fn new(func: &'a mut Function, cx: &'a Context, selects: Selects) -> Self {
        Flow { func, cx, selects, headers: EntitySet::new(), changed: false, cut_edges: false, replaced_phis: false }
    }

    fn join_rows(&mut self, order: &[Block]) {
        for &block in order {
            while self.absorb_successor(block, usize::MAX) {
                self.changed = true;
            }
        }
    }

    /// Appends the block that this one alone jumps to.
    #[inline(always)]
    fn absorb_successor(&mut self, block: Block, longest: usize) -> bool {
        let func = &*self.func;
        let [next] = func[block].succs[..] else { return false };
        let is_alone = func[next].preds.len() == 1 && next != block && func[next].label.is_none();
        let absorbs = is_alone && ends_in(func, block, |op| op == Op::Jump) && func[next].insts.len() <= longest;
        if absorbs {
            self.append(block, next);
        }
        absorbs
    }

    fn append(&mut self, block: Block, next: Block) {
        let func = &mut *self.func;
        func[block].insts.pop();
        let riffle_ir::BlockData { insts, succs, .. } = std::mem::take(&mut func[next]);
        func[block].insts.reserve(insts.len());
        for value in insts {
            match func[value].op {
                Op::Phi => {
                    func.replace(value, func[value].args[0]);
                    self.replaced_phis = true;
                }
                Op::Nop | Op::Forward => {}
                _ => {
                    func[value].block = block.into();
                    func[block].insts.push(value);
                }
            }
        }
        succs.iter().for_each(|&succ| func.rename_pred(succ, next, block));
        func[block].succs = succs;
    }

    /// A loop that must make progress and only spins is never entered, nothing follows a trap, and what surely
    /// leads to `unreachable` never runs.
    fn end_dead_block(&mut self, block: Block) -> bool {
        let (func, cx) = (&mut *self.func, self.cx);
        let Some((&last, before)) = func[block].insts.split_last() else { return false };
        let traps = func[last].op == Op::Jump && before.last().is_some_and(|&value| func[value].op == Op::Trap);
        if traps || func[last].op == Op::Jump && func[block].succs[..] == [block] {
            let is_idle =
                |&value: &Value| matches!(func[value].op, Op::Nop | Op::Forward) || !func.has_side_effects(cx, value);
            if !(traps || func.must_progress(cx, block) && before.iter().all(is_idle)) {
                return false;
            }
            let location = func[last].location;
            func.remove_terminator(block);
            Builder::new(func, block).located(location).push(Op::Unreachable, Type::VOID, &[]);
            return true;
        }
        if func[last].op != Op::Unreachable {
            return false;
        }
        let passes = |&&value: &&Value| func[value].op != Op::LandingPad && !func.may_stop(cx, value);
        let dead = before.iter().rev().take_while(passes).count();
        let kept = before.len() - dead;
        for value in func[block].insts.drain(kept..kept + dead).collect::<Vec<_>>() {
            func.remove(value);
        }
        dead > 0
    }

    fn bypass_successors(&mut self, block: Block) -> bool {
        let mut changed = false;
        for edge in 0..self.func[block].succs.len() {
            changed |= self.bypass(block, self.func[block].succs[edge]);
        }
        changed
    }

    /// Sends `pred` straight to where `middle`, which has at most phis, would jump.
    #[inline]
    fn bypass(&mut self, pred: Block, middle: Block) -> bool {
        let func = &mut *self.func;
        let (&[target], [phis @ .., jump]) = (&func[middle].succs[..], &func[middle].insts[..]) else { return false };
        let jump = *jump;
        if func[jump].op != Op::Jump
            || phis.iter().any(|&value| !matches!(func[value].op, Op::Phi | Op::Nop | Op::Forward))
        {
            return false;
        }
        // Otherwise the phis of `middle` may have other users, or it may be a loop's one entry or latch.
        let is_plain_join = func[target].preds.len() > 1 && !self.headers.contains(target);
        let has_hints = func[jump].metadata != Attachments::NONE;
        let is_needed = has_hints || func[middle].label.is_some() || self.headers.contains(middle) || target == middle;
        let has_phis = func.phis(middle).next().is_some();
        if is_needed
            || !is_plain_join && (has_phis || func[middle].preds.len() > 1)
            || ends_in(func, pred, |op| op == Op::IndirectBranch)
        {
            return false;
        }
        let through = |phi: Value| {
            let input = func.resolve(func.incoming(phi, middle)?);
            let is_local = func[input].op == Op::Phi && func.block_of(input) == Some(middle);
            Some((phi, if is_local { func.resolve(func.incoming(input, pred)?) } else { input }))
        };
        let Some(inputs) = func.phis(target).map(through).collect::<Option<SmallVec<[_; 8]>>>() else { return false };
        if let Some(edge) = func.pred_index(target, pred) {
            if inputs.iter().any(|&(phi, input)| func.resolve(func[phi].args[edge]) != input) {
                return false;
            }
        } else {
            func[target].preds.push(pred);
            inputs.into_iter().for_each(|(phi, input)| func[phi].args.push(input));
        }
        func.rename_succ(pred, middle, target);
        func.remove_pred(middle, pred);

        if func[middle].preds.is_empty() {
            self.delete(middle);
        }
        true
    }

    fn delete(&mut self, block: Block) {
        self.func.remove_terminator(block);
        self.func[block] = Default::default();
    }

    /// Drops an edge that is never taken, or that makes no difference.
    fn cut_impossible_edge(&mut self, block: Block) -> bool {
        let func = &mut *self.func;
        let Some(terminator) = func.terminator(block) else { return false };
        match (func[terminator].op, &func[block].succs[..]) {
            (Op::Branch, &[then, otherwise]) if then == otherwise => func.keep_only_edge(block, then),
            (Op::Branch, &[then, otherwise]) if is_dead_end(func, then) || is_dead_end(func, otherwise) => {
                let (condition, holds) = (func[terminator].args[0], is_dead_end(func, otherwise));
                func.keep_only_edge(block, if holds { then } else { otherwise });
                let mut b = Builder::new(func, block);
                let assumed = if holds { condition } else { b.not(condition) };
                b.push(Op::Assume, Type::VOID, &[assumed]);
            }
            (Op::Invoke(site), &[normal, pad])
                if func.call_has(self.cx, terminator, Attr::NOUNWIND) || only_resumes(func, pad) =>
            {
                func.remove_pred(pad, block);
                func[block].succs = SmallVec::from_slice(&[normal]);
                func[terminator].op = Op::Call(site);
                func[terminator].metadata =
                    self.cx.metadata.filter(func[terminator].metadata, |(kind, _)| *kind != MetadataKind::Prof);
                let location = func[terminator].location;
                Builder::new(func, block).located(location).push(Op::Jump, Type::VOID, &[]);
            }
            _ => return false,
        }
        self.cut_edges = true;
        true
    }

    /// The branch that ends `block`, unless the source says that it nearly always goes one way.
    fn unpredicted_branch(&self, block: Block) -> Option<(Value, [Block; 2])> {
        if self.selects == Selects::None {
            return None;
        }
        let branch = branch_of(self.func, block)?;
        let weights = edit::weights(self.func, self.cx, self.func.terminator(block)?);
        weights.is_none_or(|[a, b]| a.min(b) * PREDICTABLE_ODDS > a.max(b)).then_some(branch)
    }
}

/// Whether a landing pad does nothing but go on unwinding.
fn only_resumes(func: &Function, pad: Block) -> bool {
    let [landing, between @ .., resume] = &func[pad].insts[..] else { return false };
    func.matches(*landing, Op::LandingPad) == Some([])
        && func[*landing].flags.contains(Flags::CLEANUP)
        && func.matches(*resume, Op::Resume) == Some([*landing])
        && between.iter().all(|&value| func[value].op == Op::LifetimeEnd)
}

/// Only joins the blocks that follow each other in a row.
pub fn join_blocks(func: &mut Function, cx: &Context) {
    let order = func.layout.clone();
    let mut flow = Flow::new(func, cx, Selects::None);
    flow.join_rows(&order);
    if flow.changed {
        func.compact();
    }
}

/// Lays the blocks out in reverse postorder.
pub fn sort_blocks(func: &mut Function) {
    if func.layout.len() < 3 {
        return;
    }
    let mut order = func.reverse_postorder();
    if order.len() != func.layout.len() {
        let mut reached = EntitySet::new();
        order.iter().for_each(|&block| _ = reached.insert(block));
        order.extend(func.layout.iter().filter(|&&block| !reached.contains(block)));
    }
    func.layout = order;
}
