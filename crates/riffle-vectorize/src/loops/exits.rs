//! The ways out of a loop, as a vector step sees them.
//!
//! An exit that counts iterations gives the trip count. Any other is a side exit: a step tests all its lanes for it, and
//! if one would take it, hands the whole step to the scalar loop. So is the way into a rare slow path, such as the call
//! that C's complex product makes for a NaN; vectors do only the blocks that remain.

use riffle_ir::analysis::Dominators;
use riffle_ir::analysis::affine::Affine;
use riffle_ir::analysis::induction::{Cycle, ExitTest};
use riffle_ir::{Attr, Block, Context, Function, Op, Value, libm};
use smallvec::SmallVec;

use super::Missed;

/// A branch that the source says goes one way less often than this is well predicted, and that way is rare.
const RARE: f32 = 1.0 / 16.0;

pub(super) struct Exits {
    /// The loop's blocks in order, less its slow paths.
    pub blocks: Vec<Block>,
    pub counted: Vec<ExitTest>,
    /// The blocks with a side exit.
    pub side: Vec<Block>,
    /// Whether the loop may end by a side exit, or anywhere on a slow path.
    pub may_leave: bool,
    /// Where the latch leads out, if nothing else does.
    pub from_latch_alone: Option<Block>,
}

impl Exits {
    pub fn find(
        func: &Function,
        cx: &Context,
        dominators: &Dominators,
        affine: &mut Affine,
        cycle: Cycle,
    ) -> Result<Exits, Missed> {
        let (all, edges) = (&cycle.loops[cycle.id].blocks, Vec::from_iter(cycle.loops.exits(func, cycle.id)));
        // Only an irreducible cycle inside the loop has an edge that goes back to any block but the header.
        let goes_back =
            |(index, &block): (usize, &Block)| func[block].succs.iter().any(|succ| all[1..=index].contains(succ));
        if all.iter().enumerate().any(goes_back) {
            return Err(Missed::Shape);
        }
        if edges.is_empty() {
            return Err(Missed::Endless);
        }
        let from_latch_alone = if let [(from, to)] = edges[..] { (from == cycle.latch).then_some(to) } else { None };
        let blocks = usual_blocks(func, cx, dominators, cycle);
        let mut exits = Exits { blocks, counted: Vec::new(), side: Vec::new(), may_leave: false, from_latch_alone };
        for &block in all {
            let leaves = edges.iter().any(|edge| edge.0 == block);
            if !exits.blocks.contains(&block) {
                exits.may_leave |= leaves || func[block].insts.iter().any(|&value| may_change_course(func, cx, value));
            } else if leaves
                && dominators.dominates(block, cycle.latch)
                && let Some(test) = cycle.exit_test(func, cx, affine, block)
            {
                exits.counted.push(test);
            } else if func[block].succs.iter().any(|succ| !exits.blocks.contains(succ)) {
                exits.side.push(block);
                exits.may_leave |= leaves;
            }
        }
        Ok(exits)
    }

    pub fn has_slow_path(&self, cycle: Cycle) -> bool {
        self.blocks.len() < cycle.loops[cycle.id].blocks.len()
    }

    /// The share of the blocks' instructions that one iteration runs, if each way of an invariant branch is as likely as
    /// another. Vectors run them all. The arms of other branches count in full, as mispredictions fetch both.
    pub fn run_share(&self, func: &Function, cycle: Cycle) -> f32 {
        let mut chances = SmallVec::<[f32; 8]>::from_elem(0.0, self.blocks.len());
        let (mut run, mut all) = (0.0, 0.0);
        for (index, &block) in self.blocks.iter().enumerate() {
            let chance = if index == 0 || block == cycle.latch { 1.0 } else { chances[index].min(1.0) };
            let size = func[block].insts.len() as f32;
            (run, all) = (run + chance * size, all + size);
            let condition = func.terminator(block).and_then(|branch| func[branch].args.first());
            let is_invariant = condition.is_some_and(|&condition| cycle.is_invariant(func, condition));
            let ways = if is_invariant { func[block].succs.len() } else { 1 };
            for later in func[block].succs.iter().filter_map(|succ| self.blocks.iter().position(|own| own == succ)) {
                chances[later] += chance / ways as f32;
            }
        }
        run / all
    }

    /// Whether the scalar loop has a branch within it that the data decides, and that nothing says is predictable.
    pub fn has_erratic_branch(&self, func: &Function, cx: &Context, cycle: Cycle) -> bool {
        self.blocks.iter().any(|&block| {
            let mut ways = func[block].succs.iter().filter(|succ| self.blocks.contains(succ));
            let forks = ways.next().is_some_and(|first| ways.any(|other| other != first));
            let Some(branch) = func.terminator(block) else { return false };
            forks
                && !cycle.is_invariant(func, func[branch].args[0])
                && chance(func, cx, block).is_none_or(|chance| (RARE..1.0 - RARE).contains(&chance))
        })
    }
}

/// How likely a block is to go to the first of its two successors, if the source says.
fn chance(func: &Function, cx: &Context, block: Block) -> Option<f32> {
    func.branch_chance(cx, func.terminator(block).filter(|&branch| func[branch].op == Op::Branch)?)
}

/// The blocks that an iteration can reach without entering a slow path.
fn usual_blocks(func: &Function, cx: &Context, dominators: &Dominators, cycle: Cycle) -> Vec<Block> {
    let all = &cycle.loops[cycle.id].blocks;
    let calls = |block: Block| {
        func[block]
            .insts
            .iter()
            .copied()
            .filter(|&value| matches!(func[value].op, Op::Call(_) | Op::Invoke(_) | Op::Math(_)))
    };
    let starts_slow_path = |block: Block| {
        let [from] = func[block].preds[..] else { return false };
        let own_chance = |first: f32| if func[from].succs[0] == block { first } else { 1.0 - first };
        let is_rare = chance(func, cx, from).is_some_and(|first| own_chance(first) < RARE)
            || calls(block).any(|call| func.call_has(cx, call, Attr::COLD));
        is_rare
            && !dominators.dominates(block, cycle.latch)
            && all.iter().any(|&later| dominators.dominates(block, later) && calls(later).next().is_some())
    };
    let mut usual = vec![cycle.header];
    for &block in &all[1..] {
        if func[block].preds.iter().any(|pred| usual.contains(pred)) && !starts_slow_path(block) {
            usual.push(block);
        }
    }
    if usual.contains(&cycle.latch) { usual } else { all.to_vec() }
}

/// Whether an instruction of a slow path may keep later iterations from running, or change which memory they can read.
fn may_change_course(func: &Function, cx: &Context, value: Value) -> bool {
    if !matches!(func[value].op, Op::Call(_) | Op::Invoke(_) | Op::Foreign(_) | Op::Asm(_)) {
        return func.may_stop(cx, value);
    }
    let is_arithmetic = func.callee(value).is_some_and(|callee| {
        !cx[callee].is_defined() && !func.call_has(cx, value, Attr::NOBUILTIN) && libm::is_arithmetic(&cx[callee].name)
    });
    !is_arithmetic && func.has_side_effects(cx, value)
}
