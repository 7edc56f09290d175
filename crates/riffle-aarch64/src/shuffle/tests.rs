//! Plans are run on symbolic bytes. That the permutes mean what `Permute::byte` says is tested by
//! running generated code.

use riffle_ir::mask;

use super::*;
use crate::cpu::Cpu;

const ALONE: bool = false;
const IN_LOOP: bool = true;
/// In a test's mask, a zero lane.
const ZERO: i32 = -2;

fn run(plan: &Plan) -> Vec<[Byte; 16]> {
    let mut values: Vec<[Byte; 16]> = Vec::new();
    let read = |values: &[[Byte; 16]], operand| match operand {
        Operand::Source(source) => std::array::from_fn(|at| Byte::of(source, at)),
        Operand::Step(step) => values[step],
        Operand::Zeros => [Byte::ZERO; 16],
    };
    for step in &plan.steps {
        let bytes: Vec<Byte> = step.operands.iter().flat_map(|&operand| read(&values, operand)).collect();
        values.push(std::array::from_fn(|at| match step.action {
            Action::Permute(permute) => permute.byte(at as u8).map_or(Byte::ZERO, |read| bytes[usize::from(read)]),
            Action::Select { size, .. } | Action::Table { size, .. } if at >= usize::from(size) => Byte::ZERO,
            Action::Select { keep, .. } => bytes[if keep[at] == 0 { at + 16 } else { at }],
            Action::Table { indices, over: false, .. } => *bytes.get(usize::from(indices[at])).unwrap_or(&Byte::ZERO),
            Action::Table { indices, .. } => *bytes.get(usize::from(indices[at]) + 16).unwrap_or(&bytes[at]),
        }));
    }
    plan.results.iter().map(|result| result.map_or([Byte::ANY; 16], |result| read(&values, result))).collect()
}

/// Plans a mask over consecutive registers, checks the plan, and returns its actions.
fn checked(mask: &[i32], lane: usize, in_loop: bool) -> Vec<Action> {
    let byte = |at: usize| match mask.get(at / lane) {
        Some(&ZERO) => Byte::ZERO,
        Some(&read @ 0..) => Byte::of(0, read as usize * lane + at % lane),
        _ => Byte::ANY,
    };
    let goal = |part: usize| ByteMap::from_fn(|at| byte(16 * part + at));
    let goals: Vec<_> = (0..(mask.len() * lane).div_ceil(16)).map(goal).collect();
    let plan = plan(&goals, &[true; 16], Prices::of(Cpu::from_name("neoverse-n1").unwrap(), in_loop));
    for (goal, made) in goals.iter().zip(run(&plan)) {
        let met = goal.0.iter().zip(made).all(|(&wanted, made)| wanted == Byte::ANY || wanted == made);
        assert!(met, "{mask:?} in lanes of {lane} bytes: {plan:?}");
    }
    plan.steps.iter().map(|step| step.action).collect()
}

fn only_permutes(actions: &[Action]) -> bool {
    actions.iter().all(|action| matches!(action, Action::Permute(_)))
}

#[test]
fn every_four_lane_mask_takes_at_most_three_instructions() {
    for code in 0..9i32.pow(4) {
        let mask = [1, 9, 81, 729].map(|place| code / place % 9 - 1);
        assert!(checked(&mask, 4, ALONE).len() <= 3, "{mask:?}");
        assert!(checked(&mask, 4, IN_LOOP).len() <= 1, "{mask:?}");
    }
}

#[test]
fn random_masks_with_zero_and_poison_lanes_are_met() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..1500 {
        let lane = 1 << random.usize(0..4);
        let (limit, least) = ((16 / lane as i32) << random.u32(0..5), random.i32(ZERO..=0));
        let mask: Vec<_> = (0..random.usize(1..=48 / lane)).map(|_| random.i32(least..limit)).collect();
        checked(&mask, lane, random.bool());
    }
}

#[test]
fn a_loop_prefers_one_table_to_two_permutes() {
    let alone = checked(&mask::reverse(16), 1, ALONE);
    assert!(alone.len() == 2 && only_permutes(&alone));
    assert!(matches!(checked(&mask::reverse(16), 1, IN_LOOP)[..], [Action::Table { .. }]));
}

#[test]
fn zero_lanes_use_shifts_and_extends() {
    for mask in [[1, ZERO, 3, ZERO], [ZERO, 0, ZERO, 2], [2, ZERO, 3, ZERO]] {
        assert!(matches!(checked(&mask, 4, ALONE)[..], [Action::Permute(permute)] if permute.is_shift()));
    }
}

#[test]
fn transposes_take_n_log_n_permutes() {
    for (lane, lanes) in [(4, 4usize), (2, 8), (1, 16)] {
        let actions = checked(&mask::interleave(lanes, lanes), lane, IN_LOOP);
        assert!(only_permutes(&actions));
        assert_eq!(actions.len(), lanes * lanes.ilog2() as usize);
    }
    assert_eq!(checked(&mask::interleave(4, 16), 1, ALONE).len(), 8);
    assert_eq!(checked(&mask::interleave(16, 4), 1, ALONE).len(), 8);
}

#[test]
fn equal_parts_are_built_once() {
    assert_eq!(checked(&[5; 16], 4, ALONE).len(), 1);
    assert_eq!(checked(&[0, 16, 1, 17].repeat(4), 4, ALONE).len(), 1);
}
