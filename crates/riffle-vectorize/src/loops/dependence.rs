//! How many iterations can run as one step, in which every load comes before every store.
//!
//! That order is wrong only where a store is followed, within the step, by another access to its bytes. Accesses
//! from one base are a known distance apart, which bounds the width. For two bases that may be one object, a test
//! before the loop compares their distance, or if they move at different rates, all that they span. The rows of an
//! image lie at only a few distances from one another, and each distance is tested once.

use riffle_ir::analysis::affine::Linear;
use riffle_ir::analysis::alias::Aliases;
use riffle_ir::{Builder, Context, Function, IntPredicate, Op, Sign, Type, Value};

use super::Missed;
use super::flatten::{Flat, Touch};
use crate::body::{Body, Role};

const MAX_CHECKS: usize = 16;
/// Two tests of one distance are joined if what they rule out lies within this many bytes.
const JOINED_BYTES: u64 = 64;

/// The bytes from `low` up to `high` of a base, in one iteration.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Span {
    base: Value,
    low: i64,
    high: i64,
}

#[derive(Clone, Copy)]
struct Pair {
    stored: Span,
    other: Span,
    /// The fewest iterations after a store at which the other access matters: 1 if it comes first in the source.
    soonest: i64,
}

pub(super) struct Check {
    pair: Pair,
    /// The pairs whose distance is the same, or with a sign of -1 the opposite.
    alike: Vec<(Pair, i64)>,
}

pub(super) struct Dependences {
    pub max_width: u32,
    /// The pointer of the store that sets `max_width`, if one does.
    pub limited_by: Option<Value>,
    pub checks: Vec<Check>,
    /// The two pointers of the first check.
    pub first_checked: Option<(Value, Value)>,
    /// Whether no load can read what any store writes, so that doing an iteration twice changes nothing.
    pub can_repeat: bool,
}

pub(super) fn analyze(func: &Function, cx: &Context, aliases: &Aliases, flat: &Flat) -> Result<Dependences, Missed> {
    // Whatever is asked for, all that a step moves must fit one vector.
    let elements: u32 = flat.touches.iter().map(|touch| touch.ty.lanes()).sum();
    let mut found = Dependences {
        max_width: (Type::MAX_LANES / elements.max(1)).max(1),
        limited_by: None,
        checks: Vec::new(),
        first_checked: None,
        can_repeat: true,
    };
    let mut streams: Vec<Vec<(usize, &Touch)>> = Vec::new();
    for (order, touch) in flat.touches.iter().enumerate() {
        match streams.iter_mut().find(|stream| stream[0].1.base == touch.base) {
            Some(stream) => stream.push((order, touch)),
            None => streams.push(vec![(order, touch)]),
        }
    }
    for stream in &streams {
        let stores: Vec<_> = stream.iter().copied().filter(|(_, touch)| touch.is_store).collect();
        let Some(&(first_order, first)) = stores.first() else { continue };
        for others in &streams {
            if others[0].1.base == first.base {
                found.limit_within(&flat.body, &stores, others)?;
                continue;
            }
            let (stored, accessed) = (kinds(&stores), kinds(others));
            let mut regions = stored.iter().flat_map(|a| accessed.iter().map(|b| (a.region, b.region)));
            // A conversion in place needs no test, but its input is gone afterwards.
            found.can_repeat &= !regions.clone().any(|(a, b)| aliases.may_share_bytes(func, cx, a, b));
            if !regions.any(|(a, b)| aliases.may_ever_depend(func, cx, a, b)) {
                continue;
            }
            let pointers = (first.region.pointer, others[0].1.region.pointer);
            if ![first.base, others[0].1.base].iter().all(|&base| is_known_before(&flat.body, base)) {
                return Err(Missed::Overlap(pointers.0, pointers.1));
            }
            let comes_first = others.iter().all(|&(order, touch)| order < first_order && !touch.is_store);
            found.add_check(flat, Pair { stored: span(&stores), other: span(others), soonest: comes_first.into() });
            if found.checks.len() > MAX_CHECKS {
                return Err(Missed::Overlap(pointers.0, pointers.1));
            }
            found.first_checked.get_or_insert(pointers);
        }
    }
    Ok(found)
}

/// Whether a test before the loop can tell where a base will be.
fn is_known_before(body: &Body, base: Value) -> bool {
    body.role(base) == Role::Induction || body.func.block_of(base).is_none()
}

/// One load and one store for each kind of metadata, which is all that tells the accesses from one base apart.
fn kinds<'a>(touches: &[(usize, &'a Touch)]) -> Vec<&'a Touch> {
    let mut kinds: Vec<&Touch> = Vec::new();
    for &(_, touch) in touches {
        if kinds.iter().all(|kind| (kind.region.metadata, kind.is_store) != (touch.region.metadata, touch.is_store)) {
            kinds.push(touch);
        }
    }
    kinds
}

fn bytes(touch: &Touch) -> (i64, i64) {
    (touch.offset, touch.offset.saturating_add(touch.ty.bytes().into()))
}

fn span(touches: &[(usize, &Touch)]) -> Span {
    let (low, high) = touches
        .iter()
        .map(|(_, touch)| bytes(touch))
        .fold((i64::MAX, i64::MIN), |all, own| (all.0.min(own.0), all.1.max(own.1)));
    Span { base: touches[0].1.base, low, high }
}

impl Dependences {
    fn add_check(&mut self, flat: &Flat, pair: Pair) {
        let moves_alike = pair.common_step(&flat.body).is_some();
        for check in &mut self.checks {
            if !moves_alike && (check.pair.stored, check.pair.other) == (pair.other, pair.stored) {
                return;
            }
            if let Some(sign) = pair.likeness(flat, &check.pair) {
                return check.alike.push((pair, sign));
            }
        }
        self.checks.push(Check { pair, alike: Vec::new() });
    }

    fn limit_within(&mut self, body: &Body, stores: &[(usize, &Touch)], all: &[(usize, &Touch)]) -> Result<(), Missed> {
        let step = body.step(stores[0].1.base);
        self.can_repeat &= stores.len() == all.len() && step.is_some();
        for (&(store_order, store), &(order, other)) in
            stores.iter().flat_map(|store| all.iter().map(move |other| (store, other)))
        {
            let ((low, high), (other_low, other_high)) = (bytes(store), bytes(other));
            let is_same_place = (store.offset, store.ty) == (other.offset, other.ty);
            if order > store_order && !is_same_place && low < other_high && other_low < high {
                return Err(Missed::Dependence(store.region.pointer));
            }
            let [low, high, other_low, other_high] = [low, high, other_low, other_high].map(i128::from);
            let soonest = match step.map(i128::from) {
                // Stores to one place keep their order.
                None | Some(0) if all.len() == stores.len() && (stores.len() == 1 || step.is_some()) => None,
                None => Some(1),
                Some(0) => (low < other_high && other_low < high).then_some(1),
                Some(step @ 1..) => first_overlap(low - other_high, high - other_low, step),
                Some(step) => first_overlap(other_low - high, other_high - low, -step),
            };
            if let Some(soonest) = soonest.filter(|&soonest| soonest < self.max_width.into()) {
                (self.max_width, self.limited_by) = (soonest as u32, Some(store.region.pointer));
            }
        }
        Ok(())
    }
}

/// The least positive `d` for which `d * step` lies strictly between the bounds.
fn first_overlap(above: i128, below: i128, step: i128) -> Option<i128> {
    Some((above.div_euclid(step) + 1).max(1)).filter(|iterations| iterations * step < below)
}

impl Pair {
    fn common_step(&self, body: &Body) -> Option<i64> {
        body.step(self.stored.base)
            .filter(|&step| body.step(self.other.base) == Some(step) && step.unsigned_abs() < 1 << 32)
    }

    /// How far the stored base is from the other in every iteration.
    fn distance(&self, flat: &Flat) -> Option<Linear> {
        let start = |base: Value| {
            let input = *flat.body.func[base].args.first().filter(|_| flat.body.role(base) == Role::Induction)?;
            flat.starts.iter().find(|(own, start)| *own == input && !start.wraps()).map(|(_, start)| &start.sum)
        };
        self.common_step(&flat.body)?;
        Some(start(self.stored.base)?.clone().plus(start(self.other.base)?, -1))
    }

    /// The sign with which this pair's distance is the `other` pair's, if one test can serve both.
    fn likeness(&self, flat: &Flat, other: &Pair) -> Option<i64> {
        let (own, theirs) = self.distance(flat).zip(other.distance(flat))?;
        let shift = |pair: &Pair| pair.other.low.wrapping_sub(pair.stored.low);
        [1, -1].into_iter().find(|&sign| {
            own.clone().plus(&theirs, -sign).as_constant() == Some(0)
                && shift(self).wrapping_mul(sign).abs_diff(shift(other)) <= JOINED_BYTES
        })
    }

    /// The least and the greatest distance at which steps of `width` are wrong.
    fn forbidden(&self, body: &Body, width: u32) -> Option<(i128, i128)> {
        let step = i128::from(self.common_step(body)?);
        let moves = [i128::from(self.soonest) * step, i128::from(width - 1) * step];
        let least = i128::from(self.other.low) + moves[0].min(moves[1]) - i128::from(self.stored.high) + 1;
        let most = i128::from(self.other.high) + moves[0].max(moves[1]) - i128::from(self.stored.low) - 1;
        Some((least, most))
    }
}

impl Check {
    /// About how many instructions the test takes.
    pub fn size(&self, body: &Body) -> u32 {
        if self.pair.common_step(body).is_some() { 3 } else { 6 }
    }

    /// Whether steps of `width` would be wrong in `count` iterations. `input` gives an invariant of the body.
    pub fn build(
        &self,
        b: &mut Builder,
        body: &Body,
        input: &mut impl FnMut(&mut Builder, Value) -> Value,
        width: u32,
        count: Value,
    ) -> Value {
        let mut start_and_step = |b: &mut Builder, base: Value| {
            let (start, step) = match body.func[base].args[..] {
                [start, step] if !body.is_invariant(base) => (input(b, start), input(b, step)),
                _ => (input(b, base), b.int(Type::I64, 0)),
            };
            (b.push(Op::PtrToInt, Type::I64, &[start]), step)
        };
        let (stored, other) = (start_and_step(b, self.pair.stored.base), start_and_step(b, self.pair.other.base));
        let below = IntPredicate::Lt(Sign::Unsigned);
        if let Some((mut least, mut most)) = self.pair.forbidden(body, width) {
            for (range, sign) in
                self.alike.iter().filter_map(|(pair, sign)| Some((pair.forbidden(body, width)?, *sign)))
            {
                let (low, high) = if sign > 0 { range } else { (-range.1, -range.0) };
                (least, most) = (least.min(low), most.max(high));
            }
            let distance = b.binary(Op::Sub, stored.0, other.0);
            let distance = b.binary_int(Op::Add, distance, -least);
            return b.icmp_int(below, distance, most - least + 1);
        }
        let [(low, high), (other_low, other_high)] =
            [(self.pair.stored, stored), (self.pair.other, other)].map(|(span, (first, step))| {
                let travelled = b.binary(Op::Mul, count, step);
                let end = b.binary(Op::Add, first, travelled);
                let last = b.binary(Op::Sub, end, step);
                let (lowest, highest) = match b.func.signed(step) {
                    Some(0..) => (first, last),
                    Some(_) => (last, first),
                    None => {
                        (b.binary(Op::Min(Sign::Unsigned), first, last), b.binary(Op::Max(Sign::Unsigned), first, last))
                    }
                };
                (b.binary_int(Op::Add, lowest, span.low.into()), b.binary_int(Op::Add, highest, span.high.into()))
            });
        let (starts_before, ends_after) = (b.icmp(below, low, other_high), b.icmp(below, other_low, high));
        b.binary(Op::And, starts_before, ends_after)
    }
}
