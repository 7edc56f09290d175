//! Recurrences by strongly connected component. The values on a cycle through a header phi are one of:
//!
//! | Kind | Example | In vectors |
//! | --- | --- | --- |
//! | no cycle | `d = x - last; last = x` | the vector of `x`, shifted by a lane |
//! | reduction | `sum += x` | a total for each lane |
//! | scan | `out = sum += x` | a parallel prefix |
//! | selection | `if (x > best) { best = x; at = i; }` | a choice for each lane |
//! | cursor | `if (keep) out[count++] = x` | a `filter` |
//! | serial | `h = h * 31 + x` | scalars, in order, beside the vectors that feed them |

use cranelift_entity::{EntitySet, SecondaryMap};
use riffle_ir::{Flags, FloatPredicate, IntPredicate, Op, Reduction, Type, Value};
use rustc_hash::FxHashMap;

use super::filter::Filter;
use super::flatten::{Carry, Flat};
use super::magnitudes::Magnitude;
use crate::body::{Body, Lanes, Role, is_packable};
use crate::plan::{Tree, identity};

/// One bit of a mask stands for each, and the last for the serial accesses.
pub(super) const MAX_CARRIES: usize = 63;
const MEMORY: u64 = 1 << MAX_CARRIES;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum CarryKind {
    /// Each iteration joins `terms` to it, in any order.
    Reduction {
        reduction: Reduction,
        flags: Flags,
        terms: Value,
    },
    /// Its next value is known without it, or is a scan.
    Previous,
    /// A member of a `Selection`.
    Selected,
    /// The counter of a `Filter`.
    Cursor,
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

#[derive(Default)]
pub(super) struct Carried {
    pub kinds: Vec<CarryKind>,
    pub selections: Vec<Selection>,
    /// The selections that have become reductions.
    pub magnitudes: Vec<Magnitude>,
    pub filters: Vec<Filter>,
    /// The carries that are serial only because floats must keep their order.
    pub lacking_licence: Vec<usize>,
}

impl Carried {
    /// Vectors can give up only if they have written nothing, and if no slow path would lead back to them.
    fn reduce_magnitudes(&mut self, body: &mut Body, runs_through: bool) {
        let stops = |selection: &Selection| selection.lets_nan_win() && Magnitude::of(body, selection).is_none();
        let may_give_up = runs_through
            && body.stores.is_empty()
            && body.serial_stores.is_empty()
            && !self.selections.iter().any(stops);
        for selection in std::mem::take(&mut self.selections) {
            match Magnitude::of(body, &selection) {
                Some(magnitude) if may_give_up || !magnitude.may_give_up() => {
                    self.kinds[magnitude.carry] = magnitude.as_reduction(body);
                    self.magnitudes.push(magnitude);
                }
                _ => self.selections.push(selection),
            }
        }
    }

    /// Whether doing an iteration twice changes none of them.
    pub fn can_repeat(&self) -> bool {
        use Reduction::{And, Max, Min, Or};
        self.kinds.iter().all(|kind| matches!(kind, CarryKind::Reduction { reduction: And | Or | Min(_) | Max(_), .. }))
    }
}

/// For each value, the carries that it is computed from within one iteration.
type Reach = SecondaryMap<Value, u64>;

/// Also gives the body's values their roles. `licence` adds to the flags of each operation of a float reduction.
pub(super) fn classify(flat: &mut Flat, licence: Flags) -> Carried {
    let Flat { body, carries, side_exits, .. } = flat;
    let mut carried = Carried { kinds: vec![CarryKind::Serial; carries.len()], ..Carried::default() };
    if carries.is_empty() && body.serial_stores.is_empty() {
        return carried;
    }
    let insts = body.func[body.main].insts.clone();
    let mut reach = Reach::with_capacity(body.func.values.len());
    carries.iter().enumerate().for_each(|(index, carry)| reach[carry.phi] = 1 << index);
    for &value in &insts {
        let own = if body.role(value) == Role::Serial { MEMORY } else { 0 };
        reach[value] |= body.func[value].args.iter().fold(own, |mask, &arg| mask | reach[arg]);
    }
    let mut components = Components { body, carries, insts: &insts, reach, shifted: 0, licence };
    // A running maximum is a scan only if it is no part of a selection, which is cheaper.
    for scans in [false, true] {
        // A carry is looked at once all that it depends on are known in every lane, which can only free more.
        let mut waiting: Vec<usize> =
            (0..carries.len()).filter(|&own| carried.kinds[own] == CarryKind::Serial).collect();
        while let Some(position) = waiting.iter().position(|&index| components.is_ready(index)) {
            let index = waiting.remove(position);
            carried.kinds[index] = components.classify(index, side_exits, scans);
        }
        let is_free = |value: Value| components.reach[value] & !components.shifted == 0;
        for index in 0..carries.len() {
            if carried.kinds[index] == CarryKind::Serial
                && let Some(selection) = selection(components.body, carries, index, &is_free)
                && selection.members.iter().all(|&(member, _)| carried.kinds[member] == CarryKind::Serial)
            {
                selection.members.iter().for_each(|&(member, _)| carried.kinds[member] = CarryKind::Selected);
                carried.selections.push(selection);
            }
        }
    }
    let Components { body, reach, .. } = components;
    carried.reduce_magnitudes(body, side_exits.is_empty());
    side_exits.extend(carried.selections.iter().filter_map(|selection| selection.unordered_test(body)));
    let serial = (0..carries.len()).filter(|&index| carried.kinds[index] == CarryKind::Serial);
    carried.lacking_licence =
        serial.clone().filter(|&index| needs_only_licence(body, &carries[index], &reach, index)).collect();
    let serial = serial.fold(MEMORY, |mask, index| mask | 1 << index);
    insts.iter().filter(|&&value| reach[value] & serial != 0).for_each(|&value| body.facts[value].role = Role::Serial);
    carried
}

struct Components<'a> {
    body: &'a mut Body,
    carries: &'a [Carry],
    insts: &'a [Value],
    reach: Reach,
    /// The carries that are known in every lane.
    shifted: u64,
    licence: Flags,
}

impl Components<'_> {
    fn is_ready(&self, index: usize) -> bool {
        let carry = &self.carries[index];
        fits_lanes(self.body, carry) && self.reach[carry.next] & !self.shifted & !(1 << index) == 0
    }

    fn classify(&mut self, index: usize, side_exits: &[Value], scans: bool) -> CarryKind {
        let (carry, own) = (&self.carries[index], 1 << index);
        if self.reach[carry.next] & own != 0 {
            let dependents = || self.insts.iter().copied().filter(|&value| self.reach[value] & own != 0);
            let cycle = cycle_of(self.body, carry, dependents());
            let is_read = dependents().count() > cycle.len()
                || side_exits.iter().any(|&test| self.reach[test] & own != 0)
                || self.carries.iter().any(|other| other.phi != carry.phi && self.reach[other.next] & own != 0);
            // Addresses are needed as scalars, and counting there is cheaper than taking lanes from a scan.
            let is_cursor = dependents().any(|value| self.body.func.ty(value).is_ptr());
            if is_read && (!scans || is_cursor || self.body.func.ty(carry.phi) == Type::I1) {
                return CarryKind::Serial;
            }
            let Some(kind) = reduction(self.body, carry, self.licence, cycle.iter().copied()) else {
                return CarryKind::Serial;
            };
            match kind {
                // A freeze on the cycle would have to give each reader the value that the cycle goes on with.
                _ if is_read && self.body.facts[carry.phi].frozen => return CarryKind::Serial,
                _ if is_read && self.body.facts[carry.next].source.is_some() => return CarryKind::Serial,
                CarryKind::Reduction { reduction, flags, terms } if is_read => {
                    self.body.derive(carry.next, Role::Scan(reduction, flags, carry.phi), terms);
                }
                _ => return kind,
            }
        }
        self.shifted |= own;
        self.body.derive(carry.phi, Role::Previous(1), carry.next);
        CarryKind::Previous
    }
}

fn fits_lanes(body: &Body, carry: &Carry) -> bool {
    let ty = body.func.ty(carry.phi);
    is_packable(ty) && !ty.is_vector() && !ty.is_ptr()
}

/// Those of a carry's dependents that its next value is made from, in order.
fn cycle_of(body: &Body, carry: &Carry, dependents: impl DoubleEndedIterator<Item = Value>) -> Lanes {
    let (mut needed, mut cycle) = (EntitySet::new(), Lanes::new());
    needed.insert(carry.next);
    for value in dependents.rev() {
        if needed.contains(value) {
            cycle.push(value);
            body.func[value].args.iter().for_each(|&arg| _ = needed.insert(arg));
        }
    }
    cycle.reverse();
    cycle
}

/// Whether a float carry would be a reduction or a scan, were it allowed to be regrouped.
fn needs_only_licence(body: &Body, carry: &Carry, reach: &Reach, index: usize) -> bool {
    if !body.func.ty(carry.phi).is_float() || !fits_lanes(body, carry) || reach[carry.next] != 1 << index {
        return false;
    }
    let dependents = body.func[body.main].insts.iter().copied().filter(|&value| reach[value] >> index & 1 != 0);
    let reduction_of = |value: Value| {
        let inst = &body.func[value];
        let carrying: Vec<usize> = (0..inst.args.len()).filter(|&at| reach[inst.args[at]] >> index & 1 != 0).collect();
        match (inst.op, &carrying[..]) {
            (Op::Phi, _) | (Op::Select, [1, 2]) => None,
            (Op::FAdd, [_]) | (Op::FSub, [0]) | (Op::FMulAdd, [2]) => Some(Some(Reduction::FAdd)),
            (Op::FMul, [_]) => Some(Some(Reduction::FMul)),
            _ => Some(None),
        }
    };
    let found: Vec<_> = cycle_of(body, carry, dependents).into_iter().filter_map(reduction_of).collect();
    !found.is_empty() && found.iter().all(|reduction| reduction.is_some() && *reduction == found[0])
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
    if body.facts[carry.next].uses != 1 {
        return None;
    }
    let [test, then, otherwise] = body.func.matches(carry.next, Op::Select)?;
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
    // A pointer needs no lanes if it follows from the iteration that chose it.
    let is_held = |&(member, candidate): &(usize, Value)| {
        fits_lanes(body, &carries[member]) || body.func.ty(candidate) == Type::PTR && body.is_regular(candidate)
    };
    if !members.iter().any(|member| member.0 == index) || !members.iter().all(is_held) {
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
    let key = carries.iter().position(|carry| carry.phi == held && fits_lanes(body, carry) && is_free(candidate))?;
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

impl Selection {
    /// Where a NaN would win, and then lose to whatever comes next, lanes would not agree with the source. So a step with
    /// one is left to the scalar loop.
    fn unordered_test(&self, body: &mut Body) -> Option<Value> {
        let (is_nan, (_, candidate)) = (Op::FCmp(FloatPredicate::Uno), self.members[0]);
        self.lets_nan_win().then(|| body.make(is_nan, Type::I1, &[candidate, candidate], Flags::empty()))
    }

    fn lets_nan_win(&self) -> bool {
        matches!(self.test, Test::Beats { compare: Op::FCmp(predicate), .. } if predicate.accepts(None))
    }
}

/// A comparison as "the candidate beats the value held".
pub(super) fn ranking(compare: Op, outcome: bool, is_swapped: bool) -> Option<(Op, Reduction, bool)> {
    use FloatPredicate::*;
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
                Ogt | Oge | Ugt | Uge => Reduction::FMax(Ignore),
                Olt | Ole | Ult | Ule => Reduction::FMin(Ignore),
                _ => return None,
            };
            Some((Op::FCmp(predicate), best, predicate.accepts(Some(std::cmp::Ordering::Equal))))
        }
        _ => None,
    }
}
