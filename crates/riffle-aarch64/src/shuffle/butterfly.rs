//! Solves transposes, interleaves and de-interleaves of many registers as a group.
//!
//! Alone, a result that reads `n` registers takes `n - 1` permutes. But the two forms of `zip`,
//! `uzp` or `trn` make two results from the same two operands. So results are paired, each pair is
//! traced back to two values that read half the sources each, and those are paired in turn: a
//! transpose of `n` registers takes `n log n` permutes.

use super::ByteMap;
use super::permute::{BUTTERFLIES, Motion, Permute};

/// The stages of a transpose of sixteen registers, less the first.
const MAX_STAGES: usize = 3;

/// For each value of a stage, its permute and the places of its operands in the stage before.
pub type Stage = Vec<(Permute, [usize; 2])>;

/// A network of permutes.
pub struct Network {
    /// Values that one instruction makes from the sources.
    pub leaves: Vec<ByteMap>,
    /// The stages in the order that they run; the last makes the goals.
    pub stages: Vec<Stage>,
}

/// The sources of a map as a set. Distant sources may share a bit, which at worst loses a solution.
fn signature(map: &ByteMap) -> u64 {
    map.reads().fold(0, |set, (_, source, _)| set | 1 << (source % 64))
}

/// A network that makes `goals`, with leaves that `is_cheap` accepts.
pub fn network(goals: &[ByteMap], is_cheap: &impl Fn(&ByteMap) -> bool) -> Option<Network> {
    within(goals, MAX_STAGES, is_cheap)
}

fn within(goals: &[ByteMap], stages: usize, is_cheap: &impl Fn(&ByteMap) -> bool) -> Option<Network> {
    if goals.iter().all(|goal| signature(goal).count_ones() <= 2) {
        return goals.iter().all(is_cheap).then(|| Network { leaves: goals.to_vec(), stages: Vec::new() });
    }
    let stages = stages.checked_sub(1)?;
    let mut order: Vec<usize> = (0..goals.len()).collect();
    order.sort_by_cached_key(|&index| (signature(&goals[index]), goals[index].0.iter().min().copied()));
    let mut kinds = [1, 2, 4, 8].into_iter().flat_map(|lane| BUTTERFLIES.map(|motion| (motion, lane)));
    kinds.find_map(|(motion, lane)| {
        [false, true].into_iter().find_map(|lone_second| {
            let (stage, operands) = stage(goals, &order, motion, lane, lone_second)?;
            let mut network = within(&operands, stages, is_cheap)?;
            network.stages.push(stage);
            Some(network)
        })
    })
}

/// The last stage and its operands, if one kind of permute halves the sources of every goal.
/// A goal that has no partner uses the form that `lone_second` names.
fn stage(
    goals: &[ByteMap],
    order: &[usize],
    motion: fn(bool) -> Motion,
    lane: u8,
    lone_second: bool,
) -> Option<(Stage, Vec<ByteMap>)> {
    let permute = |second| Permute { motion: motion(second), lane, size: 16 };
    let halve = |members: &[usize], forms: [bool; 2]| {
        let mut operands = [ByteMap::ANY; 2];
        members
            .iter()
            .zip(forms)
            .try_for_each(|(&goal, form)| goals[goal].before(|at| permute(form).byte(at), &mut operands))?;
        let [x, y] = operands.each_ref().map(signature);
        let same = members.iter().all(|&goal| signature(&goals[goal]) == x | y);
        (same && x & y == 0 && x.count_ones() == y.count_ones()).then_some((operands, forms))
    };
    let (mut stage, mut all_operands) = (Vec::new(), Vec::new());
    let (mut rest, mut any_lone) = (order, false);
    while !rest.is_empty() {
        let pair = rest.get(..2).and_then(|pair| halve(pair, [false, true]));
        let (members, later) = rest.split_at(if pair.is_some() { 2 } else { 1 });
        let (operands, forms) = pair.or_else(|| halve(members, [lone_second; 2]))?;
        let places = [all_operands.len(), all_operands.len() + 1];
        stage.extend(members.iter().zip(forms).map(|(&goal, form)| (goal, (permute(form), places))));
        all_operands.extend(operands);
        any_lone |= pair.is_none();
        rest = later;
    }
    stage.sort_by_key(|&(goal, _)| goal);
    (any_lone || !lone_second).then(|| (stage.into_iter().map(|(_, step)| step).collect(), all_operands))
}
