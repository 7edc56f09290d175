//! What is known, or likely, of the number of a loop's iterations. Only an exact count is relied on; the rest guides prices.

use std::cmp::Ordering;

use riffle_ir::analysis::affine::{Affine, Linear};
use riffle_ir::analysis::induction::{Cycle, ExitTest};
use riffle_ir::analysis::ranges::range_of;
use riffle_ir::analysis::{LoopId, Loops};
use riffle_ir::{Context, Function, Op, Sign, Value};
use smallvec::SmallVec;

use super::analysis::Analysis;

/// Counts that leave all sorts of remainders. Most are long, since that is where the time goes.
const LIKELY_TRIPS: [u64; 8] = [6, 27, 109, 340, 723, 1490, 2841, 5632];
/// Lengths that come from the data are those of matches, strings and sparse rows, and are mostly short.
const VARYING_TRIPS: [u64; 8] = [2, 3, 5, 9, 19, 45, 109, 340];
/// The count of a scan whose length varies, inside another loop: a word, or a chain in a hash table.
const SHORT_TRIPS: u64 = 3;
/// How many operations in a row are followed back from a loop's bound.
const MAX_DEPTH: u32 = 6;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Trips {
    Exactly(u64),
    AtMost(u64),
    /// At most so many, and another number each time that a loop around it enters it. It is likely to come from a
    /// length in bytes, of which each iteration takes `step`.
    Varying {
        most: u64,
        step: u64,
    },
    Short,
}

pub(super) type Counts = SmallVec<[u64; LIKELY_TRIPS.len()]>;

impl Trips {
    /// `has_ending` says whether the vector loops may do the last iteration too.
    pub fn of(
        func: &Function,
        cx: &Context,
        affine: &mut Affine,
        cycle: Cycle,
        analysis: &Analysis,
        has_ending: bool,
    ) -> Trips {
        let (Analysis { exits, flat, .. }, Cycle { loops, id, .. }) = (analysis, cycle);
        let is_scan = !exits.side.is_empty() && (exits.from_latch_alone.is_none() || ends_by_order(func, cycle));
        if is_scan && loops[id].parent.is_some() && !exits.counted.iter().any(|test| is_steady(func, loops, id, test)) {
            return Trips::Short;
        }
        match analysis.last {
            Some(last) if flat.body.may_leave => Trips::AtMost(last.saturating_add(flat.is_search().into())),
            Some(last) => Trips::Exactly(last.saturating_add(has_ending.into())),
            None => {
                let most = exits.counted.iter().filter_map(|test| most_trips(func, cx, affine, test)).min();
                let outermost = loops.nest(cycle.header).last().unwrap_or(id);
                let varies = |test| ends(test).any(|end| follows_data(func, loops, outermost, end, MAX_DEPTH));
                let most = most.unwrap_or(u64::MAX);
                if !exits.counted.iter().any(varies) {
                    return Trips::AtMost(most);
                }
                let stored = flat.touches.iter().filter(|touch| touch.is_store).map(|touch| touch.ty);
                let widest = stored.filter(|ty| ty.is_vector() || ty.bytes() > 8).map(|ty| ty.bytes()).sum::<u32>();
                Trips::Varying { most, step: widest.max(1).into() }
            }
        }
    }

    pub fn most(self) -> u64 {
        match self {
            Trips::Exactly(most) | Trips::AtMost(most) | Trips::Varying { most, .. } => most,
            Trips::Short => u64::MAX,
        }
    }

    /// The counts that a candidate is judged on. Their number is a power of two.
    pub fn likely(self) -> Counts {
        match self {
            Trips::Exactly(count) => Counts::from_slice(&[count]),
            Trips::AtMost(most) => LIKELY_TRIPS.map(|count| count.min(most)).into(),
            Trips::Varying { most, step } => VARYING_TRIPS.map(|count| count.div_ceil(step).min(most)).into(),
            Trips::Short => Counts::from_slice(&[SHORT_TRIPS]),
        }
    }
}

/// Whether the latch asks which of two variables is less, as the scans of a sort do. Half of all elements end those.
fn ends_by_order(func: &Function, cycle: Cycle) -> bool {
    let Some([condition]) = func.terminator(cycle.latch).and_then(|branch| func.matches(branch, Op::Branch)) else {
        return false;
    };
    let is_order = match func[condition].op {
        Op::ICmp(predicate) => predicate.sign().is_some(),
        Op::FCmp(predicate) => predicate.accepts(Some(Ordering::Less)) != predicate.accepts(Some(Ordering::Greater)),
        _ => false,
    };
    is_order && func[condition].args.iter().all(|&arg| func.constant(arg).is_none())
}

/// The values that a test's count is made from.
fn ends(test: &ExitTest) -> impl Iterator<Item = Value> {
    test.first.terms.iter().map(|(term, _)| term.value).chain([test.bound])
}

/// Whether a test allows the same count each time that the loops around this one enter it.
pub(super) fn is_steady(func: &Function, loops: &Loops, id: LoopId, test: &ExitTest) -> bool {
    let outermost = loops.nest(loops[id].header).last().unwrap_or(id);
    ends(test).all(|value| loops.is_invariant(func, outermost, value))
}

/// Whether a value changes within `outer` by more than counting does. A field that is loaded over and over stays the same.
fn follows_data(func: &Function, loops: &Loops, outer: LoopId, value: Value, depth: u32) -> bool {
    let inst = &func[value];
    let steps =
        |&next: &Value| matches!(func[next].op, Op::Add | Op::Sub | Op::PtrAdd(_)) && func[next].args[0] == value;
    match inst.op {
        _ if loops.is_invariant(func, outer, value) => false,
        _ if depth == 0 => true,
        Op::Load(_) => !loops.is_invariant(func, outer, inst.args[0]),
        Op::Phi => {
            let next = inst.args.iter().find(|next| steps(next));
            next.is_none_or(|&next| follows_data(func, loops, outer, func[next].args[1], depth - 1))
        }
        op => !op.is_pure() || inst.args.iter().any(|&arg| follows_data(func, loops, outer, arg, depth - 1)),
    }
}

/// The most iterations that the ranges of a test's ends allow, if no narrow sum wraps: 8 for `i` from `k` to `k + min(n, 8)`.
fn most_trips(func: &Function, cx: &Context, affine: &mut Affine, test: &ExitTest) -> Option<u64> {
    let (extended, mut distance) = (affine.of(func, test.bound).plus(&test.first, -1), Linear::default());
    distance.constant = extended.constant;
    for &(term, factor) in &extended.terms {
        distance = distance.plus(&affine.of(func, term.value), factor);
    }
    let direction = i128::from(test.step.signum());
    let mut most = direction * i128::from(distance.constant);
    for &(term, factor) in &distance.terms {
        let (least, greatest) = range_of(func, cx, term.value)?.bounds(Sign::Unsigned);
        let factor = direction * i128::from(factor);
        most = most.checked_add(factor.checked_mul(if factor > 0 { greatest } else { least })?)?;
    }
    // One more than the test's passes, of which an inclusive test has one more again.
    Some(u64::try_from(most).ok()? / test.step.unsigned_abs()).and_then(|passes| passes.checked_add(2))
}
