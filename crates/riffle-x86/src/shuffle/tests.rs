//! Plans are run on symbolic bytes. That the permutes mean what `Permute::byte` says is tested by running generated code.

use riffle_ir::mask;

use super::*;
use crate::cpu::Cpu;

/// In a test's mask, a zero lane.
const ZERO: i32 = -2;

/// A byte that an instruction leaves undefined is `Byte::ANY`, which meets no goal.
fn run(plan: &Plan, in_memory: Option<usize>) -> Vec<ByteMap> {
    let mut values: Vec<ByteMap> = Vec::new();
    let read = |values: &[ByteMap], operand| match operand {
        Operand::Source(source) => ByteMap::from_fn(|at| Byte::of(source, at)),
        Operand::Step(step) => values[step],
        Operand::Zeros => ByteMap::from_fn(|_| Byte::ZERO),
    };
    for step in &plan.steps {
        let bytes: Vec<Byte> = step.operands.iter().flat_map(|&operand| read(&values, operand).0).collect();
        let loaded = |offset: u32, size: u8, at: usize| {
            assert!(offset as usize + usize::from(size) <= in_memory.unwrap());
            if at < size.into() { Byte::of(0, offset as usize + at) } else { Byte::ANY }
        };
        values.push(ByteMap::from_fn(|at| match step.action.work {
            _ if at >= HALF && !step.action.is_wide => Byte::ANY,
            Work::Permute(permute) => match (permute, permute.byte(at as u8).map(usize::from)) {
                (Permute::Pack { lane }, Some(read)) => {
                    let upper = &bytes[(read | lane as usize) & !(lane as usize - 1)..][..lane.into()];
                    if upper.iter().all(|&byte| byte == Byte::ZERO) { bytes[read] } else { Byte::ANY }
                }
                (_, read) => read.map_or(Byte::ZERO, |read| bytes[read]),
            },
            Work::Or => match [bytes[at], bytes[at + WHOLE]] {
                [Byte::ZERO, byte] | [byte, Byte::ZERO] => byte,
                _ => Byte::ANY,
            },
            Work::Load { offset, size } => loaded(offset, size, at),
            Work::LoadRepeated { offset, size } => loaded(offset, size, at % usize::from(size)),
        }));
    }
    plan.results.iter().map(|result| result.map_or(ByteMap::ANY, |result| read(&values, result))).collect()
}

/// Plans a mask over consecutive registers, checks the plan, and returns its steps other than plain loads.
fn checked(mask: &[i32], lane: usize, in_memory: Option<usize>, in_loop: bool) -> Vec<Work> {
    let byte = |at: usize| match mask.get(at / lane) {
        Some(&ZERO) => Byte::ZERO,
        Some(&read @ 0..) => Byte::of(0, read as usize * lane + at % lane),
        _ => Byte::ANY,
    };
    let goal = |part: usize| ByteMap::from_fn(|at| byte(WHOLE * part + at));
    let goals: Vec<_> = (0..(mask.len() * lane).div_ceil(WHOLE)).map(goal).collect();
    let plan = plan(&goals, in_memory, Prices::of(Cpu::default(), in_loop));
    for (goal, made) in goals.iter().zip(run(&plan, in_memory)) {
        let met = goal.0.iter().zip(made.0).all(|(&wanted, made)| wanted == Byte::ANY || wanted == made);
        assert!(met, "{mask:?} in lanes of {lane} bytes: {:?}", plan.steps);
    }
    plan.steps.iter().map(|step| step.action.work).filter(|work| !matches!(work, Work::Load { .. })).collect()
}

fn count(mask: &[i32], lane: usize) -> usize {
    checked(mask, lane, None, true).len()
}

#[test]
fn four_dwords_of_two_registers_take_at_most_two_shuffles() {
    for code in 0..9i32.pow(4) {
        let mask =
            [1, 9, 81, 729].map(|place| code / place % 9 - 1).map(|read| if read >= 4 { read + 4 } else { read });
        let steps = checked(&mask, 4, None, false);
        assert!(steps.len() <= 2, "{mask:?}: {steps:?}");
    }
}

#[test]
fn random_masks_with_zero_and_poison_lanes_are_met() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..1500 {
        let lane = 1 << random.usize(0..4);
        let (limit, least) = ((8 / lane as i32) << random.u32(0..6), random.i32(ZERO..=0));
        let (start, stride, odds) = (random.i32(0..limit), random.i32(0..5), [0, 30, 255][random.usize(..3)]);
        let len = random.i32(1..=96 / lane as i32);
        let mut read =
            |at: i32| if random.u8(..) < odds { random.i32(least..limit) } else { (start + at * stride) % limit };
        let mask: Vec<_> = (0..len).map(&mut read).collect();
        checked(&mask, lane, random.bool().then_some(limit as usize * lane), random.bool());
    }
}

#[test]
fn groups_cross_the_halves_once_for_each_register() {
    // The lane's size, the fields, and the most steps to interleave and to de-interleave a register of each.
    let groups = [
        (1, 2, 4, 6),
        (1, 3, 18, 18),
        (1, 4, 12, 16),
        (2, 3, 12, 12),
        (2, 8, 32, 32),
        (4, 2, 4, 4),
        (4, 3, 9, 9),
        (4, 8, 24, 24),
        (8, 3, 6, 6),
        (8, 7, 14, 14),
    ];
    for (lane, fields, interleaving, splitting) in groups {
        let counts = [mask::interleave(fields, WHOLE / lane), mask::interleave(WHOLE / lane, fields)]
            .map(|mask| count(&mask, lane));
        assert!(counts[0] <= interleaving && counts[1] <= splitting, "{fields} fields of {lane} bytes take {counts:?}");
    }
}

#[test]
fn equal_parts_are_built_once() {
    assert_eq!(count(&[5; 32], 4), 1);
    assert_eq!(count(&[0, 8, 1, 9, 4, 12, 5, 13].repeat(4), 4), 1);
}

#[test]
fn loads_cross_the_halves() {
    assert!(checked(&mask::sequence(3, 8), 4, Some(64), true).is_empty());
    assert_eq!(checked(&[5; 8], 4, Some(32), true), [Work::LoadRepeated { offset: 20, size: 4 }]);
    let widened: Vec<i32> = (0..32).map(|at| if at % 4 == 0 { ZERO } else { at / 4 * 3 + at % 4 - 1 }).collect();
    let steps = checked(&widened, 1, Some(24), true);
    assert!(
        matches!(steps[..], [Work::Permute(Permute::InsertHalf), Work::Permute(Permute::Bytes { .. })]),
        "{steps:?}"
    );
}
