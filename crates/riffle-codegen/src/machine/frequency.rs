//! Static estimation of block frequencies, from branch heuristics in the manner of Ball and Larus.
//!
//! A branch without a stated probability gets one from the shape of the code: loops repeat, and paths that trap or
//! unwind are cold. Flow then passes forward once. A loop multiplies what enters it, and its exits are scaled so that
//! as much leaves as entered.
//!
//! It needs the order and the loops of [`Cfg`]. In `for (..) { if (a == b) f(); }` the loop's header gets 16, the call
//! 6.4, and the exit 1.

use riffle_ir::table;
use smallvec::SmallVec;

use super::cfg::{Cfg, LoopId};
use crate::isa::Isa;
use crate::mir::{Block, Function, Role};

/// The iterations assumed of every loop.
const TRIPS: f32 = 16.0;
/// The chance of a path that traps or unwinds.
const COLD: f32 = 1.0 / 4096.0;
/// The chance that two integers are equal.
const EQUAL: f32 = 0.4;
/// Frequencies stay within these bounds, so that deep nests neither overflow nor vanish.
const RANGE: (f32, f32) = (1e-9, 1e15);

pub fn estimate<I: Isa>(func: &mut Function<I>, cfg: &Cfg) {
    if func.layout.len() == 1 {
        return;
    }
    guess_branches(func, cfg);
    // For each loop, the flow that enters it and the unscaled flow that leaves.
    let mut flows = vec![(0.0, 0.0); cfg.loops.len()];
    // What a block receives from edges that leave no loop, and the edges that do.
    let mut direct = table::<Block, f32>(func.blocks.len());
    let mut exits = table::<Block, SmallVec<[(LoopId, f32); 1]>>(func.blocks.len());
    direct[func.entry()] = 1.0;
    for rank in 0..func.layout.len() {
        let block = func.layout[rank];
        let scaled = exits[block].iter().map(|&(id, flow)| flow / flows[id].1 * flows[id].0);
        let mut frequency = direct[block] + scaled.sum::<f32>();
        if let Some(id) = cfg.loop_headed_by(block) {
            flows[id].0 = frequency;
            frequency *= TRIPS;
        }
        func.blocks[block].frequency = frequency.clamp(RANGE.0, RANGE.1);
        func.blocks[block].loop_depth = cfg.loops_around(block).take(u8::MAX.into()).count() as u8;
        for (index, &succ) in func.blocks[block].succs.iter().enumerate() {
            let flow = (func.blocks[block].frequency * probability(func, block, index)).max(RANGE.0);
            let mut outermost = None;
            for id in cfg.loops_around(block).take_while(|&id| !cfg.contains(id, succ)) {
                flows[id].1 += flow;
                outermost = Some(id);
            }
            match outermost {
                Some(id) => exits[succ].push((id, flow)),
                None => direct[succ] += flow,
            }
        }
    }
}

fn guess_branches<I: Isa>(func: &mut Function<I>, cfg: &Cfg) {
    let mut cold = table::<Block, bool>(func.blocks.len());
    for &block in func.layout.iter().rev() {
        let data = &mut func.blocks[block];
        let Some(last) = data.insts.last() else { continue };
        let leads_to_cold = !data.succs.is_empty() && data.succs.iter().all(|&succ| cold[succ]);
        cold[block] = leads_to_cold || data.catches.is_some() || last.role() == Role::Unreachable;
        let (&[first, second], None) = (&data.succs[..], data.taken) else { continue };
        let leaves = |succ| cfg.innermost(block).is_some_and(|id| !cfg.contains(id, succ));
        let chance = |unlikely_first, chance: f32| if unlikely_first { chance } else { 1.0 - chance };
        data.taken = Some(match I::tests_equality(last) {
            _ if last.role() == Role::Jump => 1.0 - COLD,
            _ if cold[first] != cold[second] => chance(cold[first], COLD),
            _ if leaves(first) != leaves(second) => chance(leaves(first), 1.0 / TRIPS),
            Some(is_taken_if_equal) => chance(is_taken_if_equal, EQUAL),
            None => 0.5,
        });
    }
}

/// The chance that a block goes to its successor at `index`.
pub fn probability<I: Isa>(func: &Function<I>, block: Block, index: usize) -> f32 {
    let data = &func.blocks[block];
    match data.taken {
        Some(taken) if data.succs.len() == 2 => [taken, 1.0 - taken][index],
        _ => 1.0 / data.succs.len() as f32,
    }
}

pub fn edge_frequency<I: Isa>(func: &Function<I>, from: Block, to: Block) -> f32 {
    let data = &func.blocks[from];
    let index = usize::from(data.succs[0] != to);
    (data.frequency * probability(func, from, index)).min(func.blocks[to].frequency)
}
