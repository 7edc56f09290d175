//! Frees a maximum from the minimum whose test guards it, or the other way round.
//!
//! ```text
//! if (x < lo) lo = x; else if (x > hi) hi = x;    =>    if (x < lo) lo = x; if (x > hi) hi = x;
//! ```
//!
//! Both tests pass only if `hi < lo`. The two only move apart, so if that is false at the start it stays false, and a NaN
//! in either is never replaced. While it is true, as from `lo = INFINITY, hi = -INFINITY`, steps are a slow path.

use riffle_ir::analysis::induction::Cycle;
use riffle_ir::{Flags, Function, Op, Reduction, Type, Value};

use super::carried::ranking;
use super::flatten::{Carry, Flat};
use crate::body::Body;

pub(super) fn separate(func: &Function, cycle: Cycle, flat: &mut Flat) {
    for own in 0..flat.carries.len() {
        let Some((other, compare, unguarded)) = guarded_by_rival(&flat.body, &flat.carries, own) else { continue };
        let [Some(own_start), Some(other_start)] =
            [own, other].map(|carry| func.incoming(flat.carries[carry].original, cycle.entering))
        else {
            continue;
        };
        let body = &mut flat.body;
        let starts = [own_start, other_start].map(|start| body.import(func, start));
        let are_crossed = body.make(compare, Type::I1, &starts, Flags::empty());
        flat.side_exits.push(body.freeze(are_crossed));
        let guarded = std::mem::replace(&mut flat.carries[own].next, unguarded);
        body.func[body.main].insts.retain(|&value| value != guarded);
        for &arg in body.func[guarded].args.iter().filter(|&&arg| arg != unguarded) {
            body.facts[arg].uses -= 1;
        }
    }
}

/// The carry whose update keeps this one from its own, the comparison by which it does, and that own update.
fn guarded_by_rival(body: &Body, carries: &[Carry], own: usize) -> Option<(usize, Op, Value)> {
    let Carry { phi, next, .. } = carries[own];
    let [guard, then, otherwise] = body.func.matches(next, Op::Select)?;
    if (then == phi) == (otherwise == phi) || body.facts[next].uses != 1 || body.func.ty(phi).is_vector() {
        return None;
    }
    let unguarded = if then == phi { otherwise } else { then };
    let (candidate, best) = extreme(body, phi, unguarded)?;
    carries.iter().enumerate().find_map(|(other, rival)| {
        let (challenger, compare, rival_best) = challenge(body, guard, then == phi, rival.phi)?;
        let is_rival = challenger == candidate
            && are_opposite(best, rival_best)
            && extreme(body, rival.phi, rival.next) == Some((candidate, rival_best));
        is_rival.then_some((other, compare, unguarded))
    })
}

/// The candidate, if `update` is the better of that and `held`, and which of two is the better.
fn extreme(body: &Body, held: Value, update: Value) -> Option<(Value, Reduction)> {
    let inst = &body.func[update];
    match (inst.op, &inst.args[..]) {
        (Op::Min(_) | Op::Max(_), &[own, candidate] | &[candidate, own]) if own == held => {
            Some((candidate, Reduction::of(inst.op)?))
        }
        (Op::Select, &[test, then, otherwise]) if (then == held) != (otherwise == held) => {
            let (candidate, _, best) = challenge(body, test, otherwise == held, held)?;
            (candidate == then || candidate == otherwise).then_some((candidate, best))
        }
        _ => None,
    }
}

/// An outcome of a test as "the candidate beats `held`", if no NaN does.
fn challenge(body: &Body, test: Value, outcome: bool, held: Value) -> Option<(Value, Op, Reduction)> {
    let inst = &body.func[test];
    let (candidate, is_swapped) = match inst.args[..] {
        [candidate, own] if own == held => (candidate, false),
        [own, candidate] if own == held => (candidate, true),
        _ => return None,
    };
    let (compare, best, _) = ranking(inst.op, outcome, is_swapped)?;
    let nan_wins = matches!(compare, Op::FCmp(predicate) if predicate.accepts(None));
    (!nan_wins).then_some((candidate, compare, best))
}

fn are_opposite(one: Reduction, other: Reduction) -> bool {
    use Reduction::{FMax, FMin, Max, Min};
    match (one, other) {
        (Min(sign), Max(other_sign)) | (Max(sign), Min(other_sign)) => sign == other_sign,
        (FMin(_), FMax(_)) | (FMax(_), FMin(_)) => true,
        _ => false,
    }
}
