use cranelift_entity::EntityRef;

use super::*;
use crate::analysis::evolution::Sweep;
use crate::{Context, Symbol};

/// Of constants, a test is decided when it is planned: it must fail just if the range is met.
#[test]
fn a_sweep_fails_just_if_it_meets_the_range() {
    let (func, cx) = (Function::new(Symbol::new(0), Default::default()), Context::default());
    for start in -12..=12 {
        for steps in [[1, 0], [-1, 2], [3, -2], [-2, -1]] {
            for counts in [[0, 0], [1, 3], [4, 1]] {
                let sweep = |(step, count): (i64, i64)| Sweep { step: step.into(), count: (count as u64).into() };
                let sweeps = steps.into_iter().zip(counts).map(sweep).collect();
                let mut assumptions = Assumptions::default();
                assumptions.avoid(Span { start: start.into(), sweeps }, -1, 2);
                let travels = [0, 1].map(|index| steps[index] * counts[index]);
                let low = start + travels[0].min(0) + travels[1].min(0);
                let high = start + travels[0].max(0) + travels[1].max(0);
                let outcome = assumptions.test(&func, &cx, 0).map(|test| test.is_empty());
                assert_eq!(outcome, (high < -1 || low > 2).then_some(true), "{start} {steps:?} {counts:?}");
            }
        }
    }
}
