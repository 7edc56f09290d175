//! What each value that a loop carries from one iteration to the next is, and so how vectors can carry it.

use cranelift_entity::SecondaryMap;
use riffle_ir::{Flags, FloatPredicate, IntPredicate, Op, Reduction, Value};
use rustc_hash::FxHashMap;

use super::flatten::Carry;
use crate::body::{Body, Role, is_packable};
use crate::plan::{Tree, identity};

/// One bit of a mask stands for each.
pub(super) const MAX_CARRIES: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum CarryKind {
    /// Each iteration joins `terms` to it, in any order.
    Reduction {
        reduction: Reduction,
        flags: Flags,
        terms: Value,
    },
    /// A first-order recurrence.
    Previous,
    /// A member of a `Selection`.
    Selected,
    Serial,
}

/// Values that are replaced together whenever a test passes: an arg-max, or the last match of a search.
pub(super) struct Selection {
    pub test: Test,
    /// Each carry, and the value that replaces it. A `Test::Beats` has its own first.
    pub members: Vec<(usize, Value)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Test {
    /// A test that does not depend on the members, and the outcome that selects.
    Given(Value, bool),
    /// This comparison of the first member's candidate with that member. `best` finds the winner among lanes.
    Beats { compare: Op, best: Reduction, takes_ties: bool },
}

pub(super) struct Carried {
    pub kinds: Vec<CarryKind>,
    pub selections: Vec<Selection>,
}

/// For each value, the carries that it is computed from within one iteration.
type Reach = SecondaryMap<Value, u64>;

/// Also gives the body's values their roles. `licence` adds to the flags of each operation of a float reduction.
pub(super) fn classify(body: &mut Body, carries: &[Carry], licence: Flags) -> Carried {
    let mut carried = Carried { kinds: vec![CarryKind::Serial; carries.len()], selections: Vec::new() };
    if carries.is_empty() {
        return carried;
    }
    let insts = body.func[body.main].insts.clone();
    let mut reach = Reach::with_capacity(body.func.values.len());
    carries.iter().enumerate().for_each(|(index, carry)| reach[carry.phi] = 1 << index);
    for &value in &insts {
        reach[value] |= body.func[value].args.iter().fold(0, |mask, &arg| mask | reach[arg]);
    }
    let fits_lanes = |body: &Body, carry: &Carry| {
        let ty = body.func.ty(carry.phi);
        is_packable(ty) && !ty.is_vector() && !ty.is_ptr()
    };
    let mut acyclic = 0;
    while let Some((index, carry)) = carries.iter().enumerate().find(|&(index, carry)| {
        acyclic >> index & 1 == 0 && reach[carry.next] & !acyclic == 0 && fits_lanes(body, carry)
    }) {
        acyclic |= 1 << index;
        carried.kinds[index] = CarryKind::Previous;
        body.make_previous(carry.phi, carry.next);
    }
    let is_free = |value: Value| reach[value] & !acyclic == 0;
    for (index, carry) in carries.iter().enumerate() {
        if carried.kinds[index] != CarryKind::Serial || !fits_lanes(body, carry) {
            continue;
        }
        let is_read_by_others =
            carries.iter().any(|other| other.phi != carry.phi && reach[other.next] >> index & 1 != 0);
        if !is_read_by_others
            && reach[carry.next] & !acyclic == 1 << index
            && let Some(kind) =
                reduction(body, carry, licence, insts.iter().copied().filter(|&value| reach[value] >> index & 1 != 0))
        {
            carried.kinds[index] = kind;
        } else if let Some(selection) = selection(body, carries, index, &is_free)
            && selection.members.iter().all(|&(member, _)| fits_lanes(body, &carries[member]))
        {
            selection.members.iter().for_each(|&(member, _)| carried.kinds[member] = CarryKind::Selected);
            carried.selections.push(selection);
        }
    }
    let serial = (0..carries.len())
        .filter(|&index| carried.kinds[index] == CarryKind::Serial)
        .fold(0, |mask, index| mask | 1 << index);
    insts.iter().filter(|&&value| reach[value] & serial != 0).for_each(|&value| body.facts[value].role = Role::Serial);
    carried
}

/// Rewrites each value made from the phi as "the phi, joined with some terms", and returns the terms of the last.
///
/// A freeze among them stops the poison of all earlier iterations. Regrouped, there is no such point, so all that joins
/// the reduction is frozen instead: the terms and the tests here, and the start by the skeleton.
fn reduction(
    body: &mut Body,
    carry: &Carry,
    licence: Flags,
    dependents: impl Iterator<Item = Value> + Clone,
) -> Option<CarryKind> {
    let freezes = dependents.clone().any(|value| body.func[value].op == Op::Freeze);
    let admit = |body: &mut Body, value: Value| if freezes { body.freeze(value) } else { value };
    let mut terms: FxHashMap<Value, Option<Value>> = FxHashMap::from_iter([(carry.phi, None)]);
    let (mut found, mut flags, ty) = (None, Flags::FAST, body.func.ty(carry.phi));
    for value in dependents.filter(|&value| value != carry.phi) {
        let inst = body.func[value].clone();
        let carrying: Vec<usize> =
            (0..inst.args.len()).filter(|&index| terms.contains_key(&inst.args[index])).collect();
        let own = Tree::lasting_flags(&inst) | if ty.is_float() { licence } else { Flags::empty() };
        let may_regroup = !ty.is_float() || own.contains(Flags::REASSOC);
        let (reduction, term) = match (inst.op, &carrying[..]) {
            (Op::Select, [1, 2]) => {
                let neutral = identity(&mut body.func, found?, ty);
                let [then, otherwise] = [1, 2].map(|index| terms[&inst.args[index]].unwrap_or(neutral));
                let test = admit(body, inst.args[0]);
                terms.insert(value, Some(body.select(test, then, otherwise)));
                // What the source passes by, it promises nothing about.
                flags -= Flags::NNAN | Flags::NINF;
                continue;
            }
            (Op::Freeze, [0]) if !ty.is_float() => {
                terms.insert(value, terms[&inst.args[0]]);
                continue;
            }
            (Op::Sub, [0]) => {
                let zero = body.func.int(ty, 0);
                (Reduction::Add, body.binary(Op::Sub, zero, inst.args[1], Flags::empty()))
            }
            (Op::FSub, [0]) if may_regroup => (Reduction::FAdd, body.make(Op::FNeg, ty, &inst.args[1..], own)),
            (Op::FMulAdd, [2]) if may_regroup => {
                (Reduction::FAdd, body.binary(Op::FMul, inst.args[0], inst.args[1], own | Flags::CONTRACT))
            }
            (_, &[side @ (0 | 1)]) => {
                (Reduction::of(inst.op).filter(|found| may_regroup || !found.has_start())?, inst.args[1 - side])
            }
            _ => return None,
        };
        if *found.get_or_insert(reduction) != reduction {
            return None;
        }
        let own = if inst.op == Op::FMulAdd { own | Flags::CONTRACT } else { own };
        flags &= own;
        let term = admit(body, term);
        let joined =
            terms[&inst.args[carrying[0]]].map_or(term, |earlier| body.binary(reduction.op(), earlier, term, own));
        terms.insert(value, Some(joined));
    }
    let kind = CarryKind::Reduction { reduction: found?, flags, terms: (*terms.get(&carry.next)?)? };
    body.facts[carry.phi].frozen = freezes;
    Some(kind)
}

/// The test and the candidate of a carry that a select either keeps or replaces, and the outcome that replaces it.
fn replacement(body: &Body, carry: &Carry) -> Option<(Value, Value, bool)> {
    let [test, then, otherwise] =
        body.func.matches(carry.next, Op::Select).filter(|_| body.facts[carry.next].uses == 1)?;
    if otherwise == carry.phi {
        Some((test, then, true))
    } else {
        (then == carry.phi).then_some((test, otherwise, false))
    }
}

/// The selection that the carry at `index` takes part in.
fn selection(body: &Body, carries: &[Carry], index: usize, is_free: &impl Fn(Value) -> bool) -> Option<Selection> {
    let (test, _, outcome) = replacement(body, &carries[index])?;
    let follows = |(member, carry): (usize, &Carry)| {
        let (own_test, candidate, own_outcome) = replacement(body, carry)?;
        ((own_test, own_outcome) == (test, outcome) && is_free(candidate)).then_some((member, candidate))
    };
    let mut members: Vec<(usize, Value)> = carries.iter().enumerate().filter_map(follows).collect();
    let only_feeds_its_select = |&(member, _): &(usize, Value)| body.facts[carries[member].phi].uses == 1;
    if !members.iter().any(|member| member.0 == index) {
        return None;
    }
    if is_free(test) {
        return members
            .iter()
            .all(only_feeds_its_select)
            .then_some(Selection { test: Test::Given(test, outcome), members });
    }
    let compare = &body.func[test];
    let &[a, b] = &compare.args[..] else { return None };
    let (candidate, held, is_swapped) = if is_free(a) { (a, b, false) } else { (b, a, true) };
    let key = carries.iter().position(|carry| carry.phi == held).filter(|_| is_free(candidate))?;
    let (compare, best, takes_ties) = ranking(compare.op, outcome, is_swapped)?;
    let update = &body.func[carries[key].next];
    let is_updated = members.contains(&(key, candidate))
        || body.func.ty(held).is_int()
            && update.op == best.op()
            && update.args.contains(&held)
            && update.args.contains(&candidate);
    let is_private = body.facts[test].uses as usize == members.len()
        && body.facts[held].uses == 2
        && body.facts[carries[key].next].uses == 1;
    members.retain(|member| member.0 != key);
    let holds = is_updated && is_private && members.iter().all(only_feeds_its_select);
    members.insert(0, (key, candidate));
    holds.then_some(Selection { test: Test::Beats { compare, best, takes_ties }, members })
}

/// A comparison as "the candidate beats the value held". With floats, a NaN must never beat anything.
fn ranking(compare: Op, outcome: bool, is_swapped: bool) -> Option<(Op, Reduction, bool)> {
    use riffle_ir::NanRule::Ignore;
    match compare {
        Op::ICmp(predicate) => {
            let predicate = if outcome { predicate } else { predicate.inverse() };
            let predicate = if is_swapped { predicate.swapped() } else { predicate };
            let is_greater = matches!(predicate, IntPredicate::Gt(_) | IntPredicate::Ge(_));
            let best = if is_greater { Reduction::Max(predicate.sign()?) } else { Reduction::Min(predicate.sign()?) };
            Some((Op::ICmp(predicate), best, predicate.accepts(std::cmp::Ordering::Equal)))
        }
        Op::FCmp(predicate) => {
            let predicate = if outcome { predicate } else { predicate.inverse() };
            let predicate = if is_swapped { predicate.swapped() } else { predicate };
            let best = match predicate {
                FloatPredicate::Ogt | FloatPredicate::Oge => Reduction::FMax(Ignore),
                FloatPredicate::Olt | FloatPredicate::Ole => Reduction::FMin(Ignore),
                _ => return None,
            };
            Some((Op::FCmp(predicate), best, predicate.accepts(Some(std::cmp::Ordering::Equal))))
        }
        _ => None,
    }
}
