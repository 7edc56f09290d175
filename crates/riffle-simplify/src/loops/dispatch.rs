//! Joins the invariant tests on the way to a vector loop inside another loop, so that each row makes one branch.
//!
//! ```text
//! for (y...)                          =>    wide = w > 0 && apart && w >= 16;
//!     if (w > 0)                            for (y...)
//!         if (apart)                            if (wide) vector loop;
//!             if (w >= 16) vector loop;         else the tests as they were
//! ```

use std::sync::Arc;

use riffle_ir::analysis::{LoopId, Loops};
use riffle_ir::{Args, Block, Builder, Flags, Function, Inst, Op, Value};

use super::Forest;
use crate::edit::{branch_of, ends_in};

/// How many instructions of the outer loop one test may be made of.
const MAX_TEST_SIZE: u32 = 16;

/// A block that ends in an invariant test, and whether that holds on the way to the vector loop.
type Step = (Block, bool);

pub fn run(func: &mut Function) -> bool {
    let is_widened = |func: &Function, block: Block| {
        func.terminator(block).is_some_and(|branch| func[branch].flags.contains(Flags::WIDENED))
    };
    if !func.layout.iter().any(|&block| is_widened(func, block)) {
        return false;
    }
    let Some(Forest { mut loops, .. }) = Forest::as_it_is(func) else { return false };
    let mut changed = false;
    for id in loops.ids() {
        if let Some(outer) = loops[id].parent
            && is_widened(func, loops[id].latches[0])
            && let Some((target, steps)) = way_to(func, &loops, id, outer)
            && let Some(preheader) = loops.ensure_preheader(func, outer)
        {
            join(func, &mut loops, (outer, preheader), target, &steps);
            changed = true;
        }
    }
    changed
}

/// The block after the last test, and the tests from the last up, if there are several.
fn way_to(func: &Function, loops: &Loops, id: LoopId, outer: LoopId) -> Option<(Block, Vec<Step>)> {
    let (mut target, mut steps) = (loops.entering(func, id)?, Vec::new());
    if func[target].succs.len() > 1 {
        return None;
    }
    let is_movable = |block: Block| {
        let insts = func[block].insts.split_last().map_or(&[][..], |(_, rest)| rest);
        insts.iter().all(|&value| func[value].op != Op::Phi && func.is_speculatable(value))
    };
    let mut block = target;
    while let [pred] = func[block].preds[..]
        && loops.innermost(pred) == Some(outer)
        && func.phis(block).next().is_none()
        && (steps.is_empty() || is_movable(block))
    {
        match branch_of(func, pred) {
            Some((test, [then, _])) if can_hoist(func, loops, outer, test, &mut { MAX_TEST_SIZE }) => {
                steps.push((pred, then == block));
            }
            None if steps.is_empty() && ends_in(func, pred, |op| op == Op::Jump) => target = pred,
            _ => break,
        }
        block = pred;
    }
    (steps.len() > 1).then_some((target, steps))
}

fn can_hoist(func: &Function, loops: &Loops, outer: LoopId, value: Value, fuel: &mut u32) -> bool {
    if loops.is_invariant(func, outer, value) {
        return true;
    }
    *fuel = fuel.saturating_sub(1);
    *fuel > 0
        && func[value].op != Op::Phi
        && func.is_speculatable(value)
        && func[value].args.iter().all(|&arg| can_hoist(func, loops, outer, arg, fuel))
}

fn hoisted(b: &mut Builder, loops: &Loops, outer: LoopId, value: Value) -> Value {
    if loops.is_invariant(b.func, outer, value) {
        return value;
    }
    let inst = b.func[value].clone();
    let args: Args = inst.args.iter().map(|&arg| hoisted(b, loops, outer, arg)).collect();
    b.insert(Inst { args, ..inst })
}

fn join(
    func: &mut Function,
    loops: &mut Arc<Loops>,
    (outer, preheader): (LoopId, Block),
    target: Block,
    steps: &[Step],
) {
    let ((last, _), (top, _)) = (steps[0], steps[steps.len() - 1]);
    let mut all = None;
    for &(block, holds) in steps.iter().rev() {
        let Some(branch) = func.terminator(block) else { continue };
        let (test, location) = (func[branch].args[0], func[branch].location);
        let mut b = Builder::new(func, preheader).located(location);
        let own = hoisted(&mut b, loops, outer, test);
        let own = if holds { own } else { b.not(own) };
        // A test that is never reached may be poison.
        let own = b.unary(Op::Freeze, own);
        all = Some(all.map_or(own, |all| b.binary(Op::And, all, own)));
        // The vector loop may use what lies between the tests.
        let end = func[block].insts.len() - 1;
        for value in if block == top { Vec::new() } else { func[block].insts.drain(..end).collect() } {
            Builder::new(func, top).place(value);
        }
    }
    // A comparison stays beside its branch.
    let rest = func.split_block(top, func[top].insts.len() - 1);
    loops.add_node(rest, Some(outer));
    for block in steps[1..steps.len() - 1].iter().map(|step| step.0).chain([rest]) {
        if let Some(branch) = func.terminator(block)
            && let inst @ Inst { op: Op::ICmp(_), .. } = func[func[branch].args[0]].clone()
        {
            func[branch].args[0] = Builder::new(func, block).insert(inst);
        }
    }
    let other = func[last].succs.iter().copied().find(|&succ| succ != target);
    if let (Some(other), Some(all)) = (other, all) {
        func.keep_only_edge(last, other);
        Builder::new(func, top).branch(all, target, rest);
    }
}
