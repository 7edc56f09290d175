//! Turns assumptions into comparisons, and those into code.
//!
//! Every assumption fails just if some `left <= right`, without signs. A distance that sweeps from `low` over `travel`
//! meets `least..=most` if `most - low <= travel + (most - least)`, which stays true however addresses wrap, as long as
//! the right side does not. Where the counts and the steps leave that open, further comparisons bound them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::table::Table;
use super::{Assumptions, Avoidance};
use crate::analysis::evolution::{NoWrap, Span, Sweep};
use crate::analysis::polynomial::{Derivation, Factor, Polynomial, Product, is_pointer};
use crate::analysis::ranges::limits;
use crate::{Builder, Context, Function, IntPredicate, Op, Sign, Type, Value};

/// Each sweep travels less than 2 to this power, so that as many as there can be add up without overflow.
const TRAVEL_BITS: u32 = 60;
const MAX_SWEEPS: usize = 6;
/// So many distances between the rows of two arrays are tested as one range. That is quicker, but fails for more.
const MIN_MERGED: usize = 6;
/// A subtraction, a comparison, and its branch or its join with the others.
pub(super) const COMPARISON_INSTRUCTIONS: u32 = 3;

/// It fails if `left <= right`, without signs.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(super) struct Comparison {
    pub left: Polynomial,
    pub right: Polynomial,
}

/// A run-time test of some assumptions.
#[derive(Clone, Default, Debug)]
pub struct Test {
    comparisons: Vec<Comparison>,
    tables: Vec<Table>,
    freezes: bool,
}

/// How far a span reaches from its start, in each direction.
#[derive(Default)]
struct Travel {
    down: Polynomial,
    up: Polynomial,
    /// The most that the two can be together.
    most: i128,
}

struct Planner<'a> {
    func: &'a Function,
    cx: &'a Context,
    comparisons: Vec<Comparison>,
    seen: FxHashSet<Comparison>,
}

impl Assumptions {
    /// `None` if it could never pass. It may use vectors of `vector_bits`, unless that is 0.
    pub fn test(&self, func: &Function, cx: &Context, vector_bits: u32) -> Option<Test> {
        if self.is_hopeless {
            return None;
        }
        let mut planner = Planner { func, cx, comparisons: Vec::new(), seen: FxHashSet::default() };
        // A row that is never accessed may lie anywhere, and then so would the range.
        let merged = (self.avoided.len() >= MIN_MERGED && !self.may_be_poison).then(|| merge_rows(func, &self.avoided));
        for avoidance in merged.as_ref().unwrap_or(&self.avoided) {
            planner.avoid(avoidance)?;
        }
        for index in &self.unwrapped {
            planner.keep_in_range(index)?;
        }
        for zero in &self.zeros {
            planner.compare(1.into(), zero.clone(), u64::MAX.into())?;
        }
        let mut comparisons = planner.comparisons;
        let tables = Table::gather(&mut comparisons, vector_bits);
        Some(Test { comparisons, tables, freezes: self.may_be_poison })
    }
}

/// Replaces the distances `a - b + k * pitch`, for several `k`, by one that sweeps from the least `k` to the greatest.
fn merge_rows(func: &Function, avoided: &[Avoidance]) -> Vec<Avoidance> {
    let (mut groups, mut places): (Vec<Vec<&Avoidance>>, _) = (Vec::new(), FxHashMap::default());
    for avoidance in avoided {
        let Span { start, sweeps } = &avoidance.distance;
        let pointers: Vec<_> = start.terms.iter().filter(|(product, _)| is_pointer(func, product)).collect();
        let place =
            if pointers.is_empty() { groups.len() } else { *places.entry((pointers, sweeps)).or_insert(groups.len()) };
        groups.resize(groups.len().max(place + 1), Vec::new());
        groups[place].push(avoidance);
    }
    let merged = |group: Vec<&Avoidance>| match hull(&group) {
        Some(hull) => vec![hull],
        None => group.into_iter().cloned().collect(),
    };
    groups.into_iter().flat_map(merged).collect()
}

fn hull(group: &[&Avoidance]) -> Option<Avoidance> {
    if group.len() < MIN_MERGED {
        return None;
    }
    let starts = || group.iter().map(|avoidance| &avoidance.distance.start);
    let mut products: Vec<&Product> = starts().flat_map(|start| &start.terms).map(|(product, _)| product).collect();
    products.sort();
    products.dedup();
    let mut distance = Span { start: Polynomial::default(), sweeps: group[0].distance.sweeps.clone() };
    for product in products {
        let coefficients = || starts().map(|start| start.coefficient(product));
        let (least, most) = coefficients().min().zip(coefficients().max())?;
        distance.start.add_product(product, least);
        if least < most {
            let count = u32::try_from(most.abs_diff(least)).ok()?;
            distance.sweeps.push(Sweep { step: Polynomial::product(product.clone()), count: u64::from(count).into() });
        }
    }
    let least = group.iter().map(|avoidance| avoidance.least).min()?;
    let most = group.iter().map(|avoidance| avoidance.most).max()?;
    (distance.sweeps.len() <= MAX_SWEEPS.min(group.len() / 2)).then_some(Avoidance { distance, least, most })
}

impl Planner<'_> {
    /// Adds a comparison unless it must pass; `None` if it must fail. `right` is at most `most`.
    fn compare(&mut self, left: Polynomial, right: Polynomial, most: i128) -> Option<()> {
        let (least, greatest) = match left.bounds(self.func, self.cx) {
            (least, greatest @ ..0) => (least + (1 << 64), greatest + (1 << 64)),
            (..0, _) => limits(64, Sign::Unsigned),
            bounds => bounds,
        };
        let (right_least, right_most) = match (right.as_constant(), right.bounds(self.func, self.cx)) {
            (Some(constant), _) => ((constant as u64).into(), (constant as u64).into()),
            (None, (..0, _)) => (0, most),
            (None, (least, greatest)) => (least, greatest.min(most)),
        };
        if least > right_most {
            return Some(());
        }
        if greatest <= right_least {
            return None;
        }
        let comparison = Comparison { left, right };
        if self.seen.insert(comparison.clone()) {
            self.comparisons.push(comparison);
        }
        Some(())
    }

    fn travel(&mut self, sweeps: &[Sweep]) -> Option<Travel> {
        let mut travel = Travel::default();
        if sweeps.len() > MAX_SWEEPS {
            return None;
        }
        let func = self.func;
        let grouped = |sum: &Polynomial| sum.clone().derive(func, Derivation::Grouped);
        for Sweep { step, count } in sweeps {
            let (least, most) = step.bounds(self.func, self.cx);
            let (mut longest, mut passes) = (most.max(-least), i128::from(count.most));
            if longest * passes > 1 << TRAVEL_BITS {
                let is_small = |number: i128| number <= 1 << (TRAVEL_BITS / 2);
                if !is_small(longest) && step.as_constant().is_none() {
                    longest = if is_small(passes) { (1 << TRAVEL_BITS) / passes } else { 1 << (TRAVEL_BITS / 2) };
                    longest = 1 << longest.ilog2();
                    let bias = if least < 0 { longest as i64 } else { 0 };
                    self.compare((longest as i64 + bias).into(), grouped(step).offset(bias), u64::MAX.into())?;
                }
                if longest * passes > 1 << TRAVEL_BITS {
                    passes = 1 << ((1 << TRAVEL_BITS) / longest).max(1).ilog2();
                    self.compare((passes as i64).into(), count.value.clone(), count.most.into())?;
                }
            }
            // A constant step is multiplied out, so that it can cancel with the start.
            let way = if step.as_constant().is_some() {
                step * &count.value
            } else {
                &grouped(step) * &grouped(&count.value)
            };
            let up = match (least, most) {
                (0.., _) => way.clone(),
                (_, ..=0) => Polynomial::default(),
                _ => way.clone().derive(self.func, Derivation::AtLeast(Polynomial::default(), Sign::Signed)),
            };
            (travel.down, travel.up) = (travel.down + &up - &way, travel.up + &up);
            travel.most += longest * passes;
        }
        Some(travel)
    }

    fn avoid(&mut self, &Avoidance { ref distance, least, most }: &Avoidance) -> Option<()> {
        let ends = distance.sweeps.iter().map(|sweep| &sweep.step * &sweep.count.value + &distance.start);
        if ends
            .chain([distance.start.clone()])
            .any(|end| end.as_constant().is_some_and(|end| (least..=most).contains(&end)))
        {
            return None;
        }
        let Travel { down, up, most: farthest } = self.travel(&distance.sweeps)?;
        let left = (down.clone() - &distance.start).offset(most);
        self.compare(left, (up + &down).offset(most - least), farthest + i128::from(most - least))
    }

    fn keep_in_range(&mut self, NoWrap { index, bits, sign }: &NoWrap<Span>) -> Option<()> {
        let (least, most) = limits(*bits, *sign);
        let travel = self.travel(&index.sweeps)?;
        let above = Polynomial::from(most as i64) - &index.start;
        let below = index.start.clone().offset((least as i64).wrapping_neg());
        for (room, way) in [(above, travel.up), (below, travel.down)] {
            if way.as_constant() == Some(0) {
                continue;
            }
            // Of 64 bits, `room + 1` might wrap. The test then fails one step sooner than it need.
            self.compare(room.offset((*bits < 64).into()), way, travel.most)?;
        }
        Some(())
    }
}

impl Test {
    /// Whether it is known to pass.
    pub fn is_empty(&self) -> bool {
        self.comparisons.is_empty() && self.tables.is_empty()
    }

    /// About how many instructions it takes.
    pub fn instructions(&self) -> u32 {
        let (mut sums, mut products) = (FxHashSet::default(), FxHashSet::default());
        let mut count = self.tables.iter().map(Table::instructions).sum();
        for Comparison { left, right } in &self.comparisons {
            count += COMPARISON_INSTRUCTIONS;
            // All but the last term of the left side is often shared.
            let shared = (&left.terms[..left.terms.len().saturating_sub(1)], left.constant);
            for (terms, constant) in [shared, (&right.terms[..], right.constant)] {
                if sums.insert((terms, constant)) {
                    count += (terms.len() as u32 + u32::from(constant != 0)).saturating_sub(1);
                }
            }
            for (product, _) in left.terms.iter().chain(&right.terms).filter(|(product, _)| products.insert(product)) {
                let derived = product.iter().filter(|factor| matches!(factor, Factor::Derived(_))).count();
                count += (product.len() - 1 + 2 * derived) as u32;
            }
        }
        count
    }

    /// Computes whether it fails.
    pub fn build_fails(&self, b: &mut Builder) -> Value {
        let mut failures = Vec::new();
        for Comparison { left, right } in &self.comparisons {
            if left.as_constant() == Some(1) {
                let sum = right.clone().offset(right.constant.wrapping_neg()).build_number(b, self.freezes);
                failures.push(b.icmp_int(IntPredicate::Ne, sum, right.constant.wrapping_neg().into()));
                continue;
            }
            let [left, right] = [left, right].map(|side| side.build_number(b, self.freezes));
            failures.push(b.icmp(IntPredicate::Le(Sign::Unsigned), left, right));
        }
        failures.extend(self.tables.iter().map(|table| table.build_fails(b, self.freezes)));
        failures.into_iter().reduce(|one, other| b.binary(Op::Or, one, other)).unwrap_or_else(|| b.int(Type::I1, 0))
    }

    /// Computes whether it passes.
    pub fn build_holds(&self, b: &mut Builder) -> Value {
        let fails = self.build_fails(b);
        b.not(fails)
    }
}
