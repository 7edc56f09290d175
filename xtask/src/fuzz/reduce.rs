//! Makes a failing function smaller: stores are dropped, and values become parameters.
//!
//! Each round checks many smaller variants as one module, since starting the emulator costs more than running them, and
//! goes on with the smallest that fails in the same way.

use super::case::Case;
use super::trial::{Fault, Outcome, Trial};

const MOST_ROUNDS: usize = 24;
const VARIANTS_PER_ROUND: usize = 48;

pub fn reduce(trial: &Trial, case: Case, mut fault: Fault) -> (Case, Fault) {
    let case = shrink(case, |variants| {
        let outcomes = trial.check(variants).into_iter().enumerate();
        let (index, found) = outcomes.into_iter().find_map(|(index, outcome)| match outcome {
            Outcome::Fails(found) if found.cause == fault.cause => Some((index, found)),
            _ => None,
        })?;
        fault = found;
        Some(index)
    });
    (case, fault)
}

/// `first_failing` is given variants, smallest first.
fn shrink(mut case: Case, mut first_failing: impl FnMut(&[Case]) -> Option<usize>) -> Case {
    let mut tried = 0;
    for _ in 0..MOST_ROUNDS {
        let mut variants: Vec<Case> = variants(&case).skip(tried).take(VARIANTS_PER_ROUND).collect();
        if variants.is_empty() {
            break;
        }
        variants.sort_by_key(|variant| variant.lines().len());
        match first_failing(&variants) {
            Some(index) => (case, tried) = (variants.swap_remove(index), 0),
            None => tried += VARIANTS_PER_ROUND,
        }
    }
    case
}

/// The function without each half of its optional lines, then each quarter, and so on down to each line.
fn variants(case: &Case) -> impl Iterator<Item = Case> {
    let optional: Vec<usize> = (0..case.lines().len()).filter(|&position| case.lines()[position].is_optional).collect();
    let sizes =
        std::iter::successors(Some(optional.len().div_ceil(2).max(1)), |&size| (size > 1).then(|| size.div_ceil(2)));
    let groups: Vec<Vec<usize>> = sizes.flat_map(|size| optional.chunks(size).map(<[usize]>::to_vec)).collect();
    let simpler = case.simpler.as_ref().map(|simpler| simpler());
    let lines_may_go = simpler.is_none();
    simpler
        .into_iter()
        .flatten()
        .chain(groups.into_iter().filter(move |_| lines_may_go).map(|group| case.without(&group)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fuzz::types::Ty;

    #[test]
    fn only_what_the_fault_needs_is_left() {
        let (mut case, ty) = (Case::default(), Ty::int(8));
        let (pointer, mut value) = (case.param("ptr"), case.param(ty));
        for step in 0..40 {
            value = case.value(ty, format!("{} i8 {value}, {step}", if step == 17 { "sdiv" } else { "add" }));
            case.line(format!("store i8 {value}, ptr {pointer}"));
        }
        let fails = |variants: &[Case]| variants.iter().position(|variant| variant.text("f").contains("sdiv"));
        let small = shrink(case.finish(None), fails);
        assert_eq!(small.lines().len(), 3, "{}", small.text("f"));
    }
}
