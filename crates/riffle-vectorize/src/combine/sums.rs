//! Sums. A tree of additions and subtractions is flattened into terms and built again: neighbouring lanes add
//! pairwise, narrow terms add up before they are extended, and products come last, where they accumulate.

use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::analysis::ranges::Range;
use riffle_ir::{Flags, Op, Value, mask, rules};
use smallvec::SmallVec;

use super::emit::splat_scalar;
use super::narrow::{bits_needed, common_sign};
use super::reduce::DOT_RUN;
use super::{Combiner, Goal, Number, lane_for};

/// The most terms among which neighbouring lanes are looked for.
const MAX_PAIRED_TERMS: usize = 64;
/// The longest run of neighbouring lanes that adds pairwise.
const MAX_RUN: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Term {
    pub number: Number,
    pub is_negative: bool,
    /// The instruction that the term stands for, unless it was made here.
    pub original: Option<Value>,
    /// Above 1, the term is the sum of each run of this many lanes of the number.
    pub run: u32,
}

pub(super) struct Sum {
    pub terms: SmallVec<[Term; 4]>,
    /// Modulo the width of the lanes.
    pub constant: u64,
    /// `NSW` or `NUW` if the terms and the constant, read with that sign, add up without overflow.
    pub flags: Flags,
}

impl Combiner<'_> {
    /// The terms of an original, in the order of the source. Anything but a sum is its own one term.
    pub(super) fn flatten(&self, root: Value, opens_root: bool) -> Sum {
        let func = &*self.out.func;
        let mut sum = Sum { terms: SmallVec::new(), constant: 0, flags: Flags::NSW | Flags::NUW };
        let mut pending = SmallVec::<[_; 8]>::from_slice(&[(root, false)]);
        while let Some((value, is_negative)) = pending.pop() {
            let inst = &func[value];
            let opens = if value == root { opens_root } else { self.usages[value].is_absorbed };
            if opens && matches!(inst.op, Op::Add | Op::Sub) {
                sum.flags &= inst.flags;
                pending.extend([(inst.args[1], is_negative != (inst.op == Op::Sub)), (inst.args[0], is_negative)]);
            } else if let Some(constant) = func.bits(value).map(|bits| bits as u64) {
                if is_negative || sum.constant != 0 {
                    sum.flags = Flags::empty();
                }
                sum.constant = sum.constant.wrapping_add(if is_negative { constant.wrapping_neg() } else { constant });
            } else {
                sum.terms.push(Term { number: self.number(value), is_negative, original: Some(value), run: 1 });
            }
        }
        sum.constant &= func.ty(root).lane_mask() as u64;
        sum
    }

    pub(super) fn sum(&mut self, original: Value, goal: Goal) -> Option<Number> {
        let (mut sum, range) = (self.flatten(original, true), self.range(original));
        let has_runs = self.find_runs(&mut sum);
        // A mask is -1 where its condition is 1, so a difference of conditions is that of their masks the other way round.
        if let [a, b] = &mut sum.terms[..]
            && a.is_negative != b.is_negative
            && [&a, &b].iter().all(|term| self.lane(term.number) == 1 && term.number.range.fits(1, Unsigned))
        {
            for term in [a, b] {
                (term.number.range, term.is_negative) = (Range::between(range.bits(), -1, 0), !term.is_negative);
            }
        }
        let is_narrow = |term: &Term| self.lane(term.number) < range.bits();
        let is_product = |term: &Term| self.out.func[term.number.value].op == Op::Mul;
        // A chain of multiply-accumulates needs something to start from.
        let starts_late = sum.terms.iter().filter(|term| is_product(term)).count() >= 2
            && !sum.terms.iter().all(|term| self.accumulates(*term));
        let blends = sum.terms.iter().any(|&term| self.complement_product(term, goal).is_some());
        let gains = has_runs || starts_late || blends || goal.lane < range.bits() || sum.terms.iter().any(is_narrow);
        (gains && !sum.terms.is_empty()).then(|| self.build_sum(sum, range, goal))
    }

    /// A pairwise sum that the source states, with operands as wide as its result, is one term.
    pub(super) fn pairwise_sum(&mut self, original: Value, goal: Goal) -> Option<Number> {
        let source = self.out.func[original].args[0];
        let (ty, from) = (self.out.func.ty(original), self.out.func.ty(source));
        let run = from.lanes() / ty.lanes();
        if from.lane() != ty.lane() || run == 1 || !run.is_power_of_two() {
            return None;
        }
        let mut sum = self.flatten(source, self.usages[source].uses == 1);
        sum.constant = sum.constant.wrapping_mul(run.into());
        let is_dot = |term: &Term| run.is_multiple_of(DOT_RUN) && self.byte_product(*term).is_some();
        if !sum.terms.iter().all(is_dot) || sum.terms.is_empty() {
            sum = self.flatten(source, false);
            sum.terms.first().filter(|term| (8..ty.lane_bits()).contains(&self.lane(term.number)))?;
        }
        sum.terms.iter_mut().for_each(|term| term.run = run);
        Some(self.build_sum(sum, self.range(original), goal))
    }

    /// The bytes whose products a term holds in exact lanes, if the target sums those in fours.
    fn byte_product(&self, term: Term) -> Option<[(Value, Sign); 2]> {
        let (Number { value, range }, lane) = (term.number, self.lane(term.number));
        let factors @ [(_, sign), (_, other)] = rules::byte_product(self.out.func, value, None)?;
        (sign == other && range.bits() >= 32 && range.fits(lane, sign) && self.has_dot()).then_some(factors)
    }

    /// Replaces each set of terms that are all the fields of one vector's records by that vector.
    pub(super) fn find_runs(&mut self, sum: &mut Sum) -> bool {
        let count = sum.terms.len();
        let mut index = 0;
        while index < sum.terms.len() && count <= MAX_PAIRED_TERMS {
            let first = sum.terms[index];
            index += 1;
            let Some((source, run, 0)) = self.field(first) else { continue };
            let member = |field: usize| {
                let is_field = |term: &Term| {
                    term.is_negative == first.is_negative && self.field(*term) == Some((source, run, field))
                };
                sum.terms.iter().position(is_field)
            };
            let Some(mut members) = (0..run).map(member).collect::<Option<SmallVec<[usize; 4]>>>() else { continue };
            let range = members.iter().fold(first.number.range, |all, &at| all.union(&sum.terms[at].number.range));
            let lane = self.lane(first.number);
            let numbers: SmallVec<[Number; 4]> = members.iter().map(|&at| sum.terms[at].number).collect();
            if lane < range.bits() && common_sign(&numbers, lane).is_none() {
                continue;
            }
            let (a, b, start) = source;
            let lanes = self.out.func.ty(first.number.value).lanes() as usize * run;
            let value = self.out.shuffle(a, b, &mask::sequence(start, lanes));
            sum.terms[members[0]] = Term { number: Number { value, range }, original: None, run: run as u32, ..first };
            members[1..].sort_unstable();
            members[1..].iter().rev().for_each(|&at| _ = sum.terms.remove(at));
            index = 0;
        }
        sum.terms.len() < count
    }

    /// If a term is one field of records: the vectors and the lane where they start, their length and the field.
    fn field(&self, term: Term) -> Option<((Value, Value, usize), usize, usize)> {
        let (a, b, lanes) = self.out.func.shuffle(term.number.value)?;
        if term.run != 1 || self.lane(term.number) == 1 || lanes.contains(&mask::POISON) {
            return None;
        }
        let run = usize::try_from(lanes.get(1)? - lanes[0])
            .ok()
            .filter(|run| (2..=MAX_RUN).contains(run) && run.is_power_of_two())?;
        let first = mask::strided_start(lanes, run)?;
        let start = first - first % run;
        (start + lanes.len() * run <= 2 * self.out.func.ty(a).lanes() as usize).then_some((
            (a, b, start),
            run,
            first % run,
        ))
    }

    /// Builds a sum of at least one term, whose range is known.
    pub(super) fn build_sum(&mut self, mut sum: Sum, range: Range, goal: Goal) -> Number {
        debug_assert!(!sum.terms.is_empty(), "a constant has no lanes to choose from");
        for index in 0..sum.terms.len() {
            if let Some([scaled, product]) = self.distribute_complement(sum.terms[index], goal) {
                sum.terms[index] = scaled;
                sum.terms.push(product);
            }
        }
        let numbers: SmallVec<[Number; 4]> = sum.terms.iter().map(|term| term.number).collect();
        let bits = self.width(bits_needed(&range, goal.bits), &numbers, goal);
        let goal = Goal { bits: goal.bits.min(bits), lane: bits };
        for term in &mut sum.terms {
            self.prepare_term(term, goal);
        }
        sum.terms
            .sort_by_key(|&term| (self.held(term.number).map_or(0, |held| held.min(bits)), self.accumulates(term)));
        // Terms that are far narrower than the sum first add up among themselves, as many as half its lanes hold.
        let mut groups = SmallVec::<[Term; 4]>::new();
        for term in sum.terms {
            let joins = |group: &&mut Term| {
                let op = if group.is_negative == term.is_negative { Op::Add } else { Op::Sub };
                let total = group.number.range.binary(op, Flags::empty(), &term.number.range);
                let is_quarter = |number| self.held(number).is_some_and(|held| held <= bits / 4);
                is_quarter(term.number) && self.lane(group.number) < bits && bits_needed(&total, u32::MAX) <= bits / 2
            };
            match groups.last_mut().filter(joins) {
                Some(group) => *group = self.add_terms(*group, term, goal),
                None => groups.push(term),
            }
        }
        let first = groups.remove(groups.iter().position(|term| !term.is_negative).unwrap_or(0));
        let total = groups.into_iter().fold(first, |total, term| self.add_terms(total, term, goal));
        let constant = self.constant(total.number, sum.constant.into());
        let total = if total.is_negative || sum.constant != 0 {
            self.add_terms(total, Term { number: constant, is_negative: false, ..total }, goal).number
        } else {
            total.number
        };
        if self.lane(total) < bits { total } else { Number { value: self.at(total, bits), range } }
    }

    /// `x`, `K` and `w` of a term `x * (K - w)` of bytes, if `K - w` is no byte and the target multiplies bytes as they are.
    fn complement_product(&self, term: Term, goal: Goal) -> Option<(Number, u128, Number)> {
        let ([a, b], func) = (self.single(term.original?, Op::Mul)?, &*self.out.func);
        let complement = |rest: Value| {
            let [total, weight] = func.matches(splat_scalar(func, rest).unwrap_or(rest), Op::Sub)?;
            Some((rest, func.bits(total)?, weight))
        };
        let (x, (rest, total, weight)) = complement(b).map(|found| (a, found)).or_else(|| Some((b, complement(a)?)))?;
        let (x, weight, lanes) = (self.number(x), self.number(weight), func.ty(x).lanes());
        let are_bytes = self.held(x) == Some(8) && common_sign(&[x, weight], 8) == Some(Unsigned);
        let is_plain = term.run == 1 && lanes > 1 && self.lane(term.number) == 16 && goal.bits <= 16;
        let gains = total.is_power_of_two() && total <= 1 << 8 && !self.range(rest).fits(8, Unsigned);
        (are_bytes && is_plain && gains && self.is_native(Op::Mul, x.value, 8)).then_some((x, total, weight))
    }

    /// Such a term as `(x << log K) - x * w`.
    fn distribute_complement(&mut self, term: Term, goal: Goal) -> Option<[Term; 2]> {
        let (x, total, mut weight) = self.complement_product(term, goal)?;
        if !self.out.func.ty(weight.value).is_vector() {
            let byte = self.at(weight, 8);
            weight.value = self.out.splat(byte, self.out.func.ty(x.value).lanes());
        }
        let count = self.constant(x, total.ilog2().into());
        let scaled = Term { number: self.modular(Op::Shl, x, count, goal), original: None, ..term };
        Some([
            scaled,
            Term { number: self.modular(Op::Mul, x, weight, goal), is_negative: !term.is_negative, ..scaled },
        ])
    }

    /// Whether a term is best added late: it comes from the last iteration, or its operation can add too.
    fn accumulates(&self, term: Term) -> bool {
        matches!(self.out.func[term.number.value].op, Op::Mul | Op::Phi | Op::AbsDiff(_) | Op::PairwiseAdd(_))
    }

    /// Adds up a term's runs, and moves a negative factor's sign to the term, which may make the product a long one.
    fn prepare_term(&mut self, term: &mut Term, goal: Goal) {
        if term.run.is_multiple_of(DOT_RUN)
            && let Some(factors) = self.byte_product(*term)
        {
            term.number.value = self.dot_products(factors);
        }
        let number = term.number;
        if term.run > 1 {
            let range = number.range.sum(term.run, Unsigned, number.range.bits());
            let (ty, lane) = (self.out.func.ty(number.value), self.lane(number));
            let ty = ty.with_int(lane.max(lane_for(bits_needed(&range, goal.bits)))).vector(ty.lanes() / term.run);
            let sign = common_sign(&[number], lane).unwrap_or(Unsigned);
            term.number = Number { value: self.out.emit(Op::PairwiseAdd(sign), ty, &[number.value]), range };
        } else if let Some([x, factor]) = term.original.and_then(|original| self.single(original, Op::Mul))
            && let Some(factor) = self.out.func.signed(factor).filter(|&factor| factor < 0)
            && let x = self.number(x)
            && !x.range.fits(self.lane(x), Signed)
            && x.range.is_non_negative()
        {
            let factor = self.constant(x, -i128::from(factor));
            term.number = self.modular(Op::Mul, x, factor, goal);
            term.is_negative = !term.is_negative;
        } else if let Some(product) = self.long_product(*term, goal) {
            term.number.value = product;
        }
    }

    /// A product of bytes with mixed signs, which needs 16-bit factors anyway, as a long one that adds as it multiplies.
    fn long_product(&mut self, term: Term, goal: Goal) -> Option<Value> {
        let factors = self.single::<2>(term.original?, Op::Mul)?;
        let is_constant = factors.iter().any(|&factor| self.out.func.constant(factor).is_some());
        let factors = factors.map(|factor| self.number(factor));
        let are_short = factors.iter().all(|factor| factor.range.fits(16, Signed) && self.lane(*factor) <= 16);
        let is_mixed = are_short && !is_constant && common_sign(&factors, 8).is_none();
        if !is_mixed
            || (self.lane(term.number), goal.lane) != (16, 32)
            || !self.is_exact(term.original?)
            || self.has_short_dot()
        {
            return None;
        }
        let [a, b] = factors.map(|factor| {
            let short = self.at(factor, 16);
            self.out.resize(short, 32, Signed)
        });
        Some(self.out.binary(Op::Mul, a, b))
    }

    /// Adds two terms in lanes no wider than the goal's.
    fn add_terms(&mut self, a: Term, b: Term, goal: Goal) -> Term {
        let op = if a.is_negative == b.is_negative { Op::Add } else { Op::Sub };
        let [x, y] = if a.is_negative && !b.is_negative { [b.number, a.number] } else { [a.number, b.number] };
        let range = x.range.binary(op, Flags::empty(), &y.range);
        let bits = self.width(bits_needed(&range, goal.bits), &[x, y], goal).min(goal.lane);
        Term {
            number: self.apply(op, bits, &[x, y], range),
            is_negative: a.is_negative && b.is_negative,
            original: None,
            run: 1,
        }
    }
}
