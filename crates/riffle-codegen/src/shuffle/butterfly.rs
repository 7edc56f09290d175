//! One stage of a butterfly network, for transposes, interleaves and de-interleaves of many registers.
//!
//! Alone, a result that reads `n` registers takes `n - 1` permutes. But some instructions have two forms that make two
//! results from the same two operands. So results are paired, each pair is traced back to two values that read half the
//! sources each, and those are paired in turn: a transpose of `n` registers takes `n log n` permutes.

use super::ByteMap;

/// For each goal, whether the second form makes it, and the places of its operands among the goals of the stage before.
pub type Stage = Vec<(bool, [usize; 2])>;

/// The sources of a map as a set. Distant sources may share a bit, which at worst loses a solution.
pub fn signature<const N: usize>(map: &ByteMap<N>) -> u64 {
    map.reads().fold(0, |set, (_, source, _)| set | 1 << (source % 64))
}

/// The goals' places, in an order in which likely partners are neighbours.
pub fn order<const N: usize>(goals: &[ByteMap<N>]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..goals.len()).collect();
    order.sort_by_cached_key(|&index| (signature(&goals[index]), goals[index].0.iter().min().copied()));
    order
}

/// The last stage and its operands, if one instruction halves the sources of every goal, to within `slack`. `read` says where either form
/// takes each byte from. A goal that has no partner uses the form that `lone_second` names.
pub fn stage<const N: usize>(
    goals: &[ByteMap<N>],
    order: &[usize],
    read: impl Fn(bool, u8) -> Option<u8>,
    lone_second: bool,
    slack: u32,
) -> Option<(Stage, Vec<ByteMap<N>>)> {
    let halve = |members: &[usize], forms: [bool; 2]| {
        let mut operands = [ByteMap::ANY; 2];
        members
            .iter()
            .zip(forms)
            .try_for_each(|(&goal, form)| goals[goal].before(|at| read(form, at), &mut operands))?;
        let [x, y] = operands.each_ref().map(signature);
        let same = members.iter().all(|&goal| signature(&goals[goal]) == x | y);
        (same && x != 0 && y != 0 && x & y == 0 && x.count_ones().abs_diff(y.count_ones()) <= slack)
            .then_some((operands, forms))
    };
    let (mut stage, mut all_operands) = (vec![(false, [0; 2]); goals.len()], Vec::new());
    let (mut rest, mut any_lone) = (order, false);
    while !rest.is_empty() {
        let pair = rest.get(..2).and_then(|pair| halve(pair, [false, true]));
        let (members, later) = rest.split_at(if pair.is_some() { 2 } else { 1 });
        let (operands, forms) = pair.or_else(|| halve(members, [lone_second; 2]))?;
        let places = [all_operands.len(), all_operands.len() + 1];
        members.iter().zip(forms).for_each(|(&goal, form)| stage[goal] = (form, places));
        all_operands.extend(operands);
        any_lone |= pair.is_none();
        rest = later;
    }
    (any_lone || !lone_second).then_some((stage, all_operands))
}
