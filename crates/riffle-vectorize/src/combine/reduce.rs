//! Reductions. Only the total of an add reduction matters, so each term takes its own shortest way into the
//! accumulator: a dot product, a pairwise step, or halves that add up in narrow lanes.

use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::analysis::ranges::Range;
use riffle_ir::{Flags, Op, Reduction, Type, Value, mask};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::accumulators::Accumulator;
use super::narrow::{bits_needed, common_sign};
use super::sums::{Sum, Term};
use super::{Combiner, Goal, Number, has_plain_lanes, lane_for};

/// A dot product adds this many products of bytes into each 32-bit lane.
pub(super) const DOT_RUN: u32 = 4;

/// What has been added and what is to be subtracted, each of the accumulator's type.
struct Totals {
    ty: Type,
    parts: [Option<Value>; 2],
    /// The loop's accumulator, and the second one in which it carries what is to be subtracted.
    carried: [Option<Accumulator>; 2],
}

/// Two vectors of bytes whose products are added, or subtracted.
#[derive(Clone, Copy)]
struct Dot {
    factors: [(Value, Sign); 2],
    is_negative: bool,
}

impl Combiner<'_> {
    pub(super) fn reduction(&mut self, original: Value, reduction: Reduction, goal: Goal) -> Option<Number> {
        if let Some(packed) = self.pack_masks(original, reduction) {
            return Some(packed);
        }
        let ([x], range) = (self.operands(original), self.range(original));
        // The operand may have been found narrower since the ranges were recorded.
        let keeps_range = matches!(reduction, Reduction::And | Reduction::Or | Reduction::Min(_) | Reduction::Max(_));
        let range = if keeps_range {
            range.intersect(&x.range.binary(reduction.op(), Flags::empty(), &x.range))
        } else {
            range
        };
        let least = bits_needed(&range, goal.bits);
        let (least, reduction) = match reduction {
            Reduction::Add => return self.total(original, least),
            Reduction::Min(_) if x.range.is_non_negative() => (least, Reduction::Min(Unsigned)),
            Reduction::Max(_) if x.range.is_non_negative() => (least, Reduction::Max(Unsigned)),
            Reduction::Min(_) | Reduction::Max(_) => (x.range.bits_needed(Signed), reduction),
            Reduction::Xor => (bits_needed(&x.range, goal.bits), reduction),
            _ => (least, reduction),
        };
        let is_logic = matches!(reduction, Reduction::And | Reduction::Or | Reduction::Xor);
        let bits = if is_logic && self.lane(x) == 1 { 1 } else { lane_for(least).max(self.held(x)?) };
        let range = if reduction == Reduction::Xor { x.range.binary(Op::Xor, Flags::empty(), &x.range) } else { range };
        (bits < range.bits()).then(|| {
            let narrow = self.at(x, bits);
            Number { value: self.out.emit(Op::Reduce(reduction), Type::int(bits), &[narrow]), range }
        })
    }

    /// The terms of a reduction's operand; `None` if they are best added as they are.
    fn terms_to_split(&mut self, source: Value) -> Option<Sum> {
        // A difference of bytes is cheaper to add as two dot products than once widened, even if it is widened anyway.
        let is_long = self.out.func.ty(source).with_int(8).bits() >= self.model.vector_bits();
        let opens =
            self.usages[source].uses == 1 || is_long && self.has_dot() && self.byte_difference(source).is_some();
        let mut sum = self.flatten(source, opens);
        sum.terms.iter_mut().for_each(|term| self.look_through(term));
        let has_runs = self.find_wholes(&mut sum);
        let is_narrow =
            |term: &Term| self.lane(term.number) < term.number.range.bits() || self.byte_factors(*term).is_some();
        (has_runs || sum.terms.iter().any(is_narrow)).then_some(sum)
    }

    /// Finds the instruction under a term's casts, if they keep its value. Bits are counted byte by byte.
    fn look_through(&mut self, term: &mut Term) {
        let Some(mut original) = term.original else { return };
        let func = &*self.out.func;
        // Lanes of eight bits are left out, as their range fits a byte with either sign.
        if let (Op::Ext(_) | Op::Trunc, &[source]) = (func[original].op, func[original].args.as_slice())
            && has_plain_lanes(func.ty(source))
            && func.ty(source).lane_bits() > 8
            && self.range(source).bounds(Signed) == term.number.range.bounds(Signed)
            && self.is_exact(source)
        {
            original = source;
        }
        term.original = Some(original);
        if let Some(value) = self.count_by_bytes(original)
            && self.usages[original].uses == 1
        {
            let number = Number { value, range: Range::between(term.number.range.bits(), 0, 8) };
            *term = Term { number, original: None, run: self.out.func.ty(original).lane_bits() / 8, ..*term };
        }
    }

    /// Whether an original is a count of bits, or a product that does not wrap.
    pub(super) fn is_exact(&self, original: Value) -> bool {
        let product = self.out.func.matches(original, Op::Mul);
        product.map_or(self.out.func[original].op == Op::Ctpop, |[a, b]| {
            self.range(a).never_overflows(Op::Mul, Signed, &self.range(b))
        })
    }

    /// Replaces each set of terms that share out all the lanes of one vector by that vector.
    fn find_wholes(&mut self, sum: &mut Sum) -> bool {
        let func = &*self.out.func;
        let mut shares = FxHashMap::<_, SmallVec<[usize; 4]>>::default();
        for (index, term) in sum.terms.iter().enumerate() {
            if let Some((source, ..)) = func.shuffle(term.number.value) {
                shares.entry((source, term.is_negative)).or_default().push(index);
            }
        }
        let count = sum.terms.len();
        for ((source, _), members) in shares.into_iter().filter(|(_, members)| members.len() > 1) {
            let numbers: SmallVec<[Number; 4]> = members.iter().map(|&index| sum.terms[index].number).collect();
            let all: mask::Lanes = numbers
                .iter()
                .filter_map(|part| func.shuffle(part.value))
                .flat_map(|(.., lanes)| lanes.iter().copied())
                .collect();
            let range = numbers.iter().fold(numbers[0].range, |range, number| range.union(&number.range));
            let ty = func.ty(source);
            let is_whole = mask::is_permutation(&all, ty.lanes() as usize);
            if is_whole && members.len().is_power_of_two() && common_sign(&numbers, ty.lane_bits()).is_some() {
                members.iter().for_each(|&index| sum.terms[index].run = 0);
                let whole = &mut sum.terms[members[0]];
                *whole = Term {
                    number: Number { value: source, range },
                    original: None,
                    run: members.len() as u32,
                    ..*whole
                };
            }
        }
        sum.terms.retain(|term| term.run > 0);
        sum.terms.len() < count
    }

    /// An add reduction whose result needs `least` bits.
    fn total(&mut self, original: Value, least: u32) -> Option<Number> {
        let (source, range) = (self.out.func[original].args[0], self.range(original));
        let (lanes, register) = (self.out.func.ty(source).lanes(), self.model.vector_bits());
        let sum = self.terms_to_split(source)?;
        let x = self.number(source);
        let is_small = sum.terms.iter().map(|term| self.held(term.number).unwrap_or(8) * lanes * term.run).sum::<u32>()
            <= register;
        let is_dot =
            |term: &Term| self.byte_factors(*term).is_some() || !is_small && self.lane(term.number) == 8 && lanes >= 16;
        let uses_dot = range.bits() >= 32 && self.has_dot() && lanes >= 2 * DOT_RUN && sum.terms.iter().any(is_dot);
        let widest = sum.terms.iter().filter_map(|term| self.held(term.number)).max().unwrap_or(8);
        let bits = lane_for(least).max(if uses_dot { 32 } else { widest });
        let vector = if let ([term], 0, true) = (&sum.terms[..], sum.constant, is_small && !uses_dot)
            && !term.is_negative
        {
            self.at(term.number, bits)
        } else if !lanes.is_power_of_two() || is_small && !uses_dot {
            self.at(x, bits)
        } else {
            let ty = Type::int(bits).vector((register / bits).min(if uses_dot { lanes / DOT_RUN } else { lanes }));
            self.accumulate(Totals { ty, parts: [None; 2], carried: [None; 2] }, sum, lanes)
        };
        Some(Number { value: self.out.emit(Op::Reduce(Reduction::Add), Type::int(bits), &[vector]), range })
    }

    pub(super) fn partial_sum(&mut self, original: Value) -> Option<Number> {
        let [start, source] = self.out.func.matches(original, Op::PartialAdd)?;
        let (ty, lanes) = (self.out.func.ty(original), self.out.func.ty(source).lanes());
        if self.out.func.ty(source).lane() != ty.lane() || !lanes.is_power_of_two() || !lanes.is_multiple_of(ty.lanes())
        {
            return None;
        }
        let value = match self.terms_to_split(source) {
            Some(sum) => {
                let parts = [Some(start).filter(|&start| self.out.func.bits(start) != Some(0)), None];
                self.accumulate(Totals { ty, parts, carried: [self.accumulator(start, original), None] }, sum, lanes)
            }
            None if lanes == ty.lanes() => self.out.binary(Op::Add, start, source),
            None => return None,
        };
        Some(Number { value, range: Range::full(ty.lane_bits()) })
    }

    /// A vector whose lanes add up to those of the totals so far and of a sum of vectors of `lanes`.
    fn accumulate(&mut self, mut totals: Totals, sum: Sum, lanes: u32) -> Value {
        let ty = totals.ty;
        for term in sum.terms {
            let runs_of_four = (lanes * term.run / ty.lanes()).is_multiple_of(DOT_RUN) && ty.lane_bits() >= 32;
            match self.byte_factors(term) {
                Some(factors) if runs_of_four => {
                    for Dot { factors, is_negative } in self.dots(factors, term.is_negative) {
                        let products = self.dot_products(factors);
                        self.add_words(&mut totals, products, is_negative);
                    }
                }
                _ => match self.short_products(term, ty) {
                    Some(products) => self.add_vector(&mut totals, products, term.is_negative),
                    None => self.add_lanes(&mut totals, term.number, term.is_negative),
                },
            }
        }
        let constant = self.out.func.int(ty, i128::from(sum.constant) * i128::from(lanes / ty.lanes()));
        let [added, subtracted] = totals.parts;
        let added = added.map_or(constant, |added| self.out.binary(Op::Add, added, constant));
        if let ([Some(first), Some(second)], Some(subtracted)) = (totals.carried, subtracted) {
            self.carry(first, added);
            self.carry(second, subtracted);
        }
        subtracted.map_or(added, |subtracted| self.out.binary(Op::Sub, added, subtracted))
    }

    pub(super) fn has_dot(&self) -> bool {
        self.model.is_native(Op::PairwiseAdd(Signed), Type::I32.vector(4), Type::I8.vector(4 * DOT_RUN))
    }

    fn has_mixed_dot(&self) -> bool {
        self.model.is_native(Op::PartialAdd, Type::I32.vector(4), Type::I8.vector(4 * DOT_RUN))
    }

    /// Whether one instruction multiplies 16-bit lanes and adds the neighbouring products.
    pub(super) fn has_short_dot(&self) -> bool {
        self.model.is_native(Op::PartialAdd, Type::I32.vector(4), Type::I16.vector(8))
    }

    /// A product that was narrowed to 16 bits, in 32 again, if the step that would widen it for `totals` can multiply too.
    fn short_products(&mut self, term: Term, totals: Type) -> Option<Value> {
        let factors = self.out.func.matches::<2>(term.original?, Op::Mul)?.map(|factor| self.number(factor));
        let ty = self.out.func.ty(term.original?);
        let is_summed_in_pairs = ty.lane() == totals.lane() && ty.lanes().is_multiple_of(2 * totals.lanes());
        let is_short = |&factor: &Number| factor.range.fits(16, Signed) && self.lane(factor) <= 16;
        let was_narrowed = (ty.lane_bits(), self.lane(term.number)) == (32, 16) && factors.iter().all(is_short);
        if !(was_narrowed && is_summed_in_pairs && self.has_short_dot()) {
            return None;
        }
        let [a, b] = factors.map(|factor| {
            let short = self.at(factor, 16);
            self.out.resize(short, 32, Signed)
        });
        Some(self.out.binary(Op::Mul, a, b))
    }

    /// The factors of a product for a dot instruction: bytes, times bytes or a difference of them, or the square of one.
    fn byte_factors(&self, term: Term) -> Option<[Value; 2]> {
        let [a, b] = self.out.func.matches(term.original?, Op::Mul)?;
        // Where it takes two dot products, it pays only for whole registers.
        let is_long = self.out.func.ty(a).with_int(8).bits() >= self.model.vector_bits();
        let fits = |[a, b]: [Value; 2]| match [a, b].map(|factor| self.is_bytes(factor)) {
            [true, true] => {
                is_long || self.has_mixed_dot() || common_sign(&[a, b].map(|factor| self.number(factor)), 8).is_some()
            }
            [is_bytes, _] => {
                (is_bytes && is_long && !self.has_short_dot() || a == b) && self.byte_difference(b).is_some()
            }
        };
        [[a, b], [b, a]].into_iter().find(|&factors| self.has_dot() && fits(factors))
    }

    fn is_bytes(&self, original: Value) -> bool {
        let number = self.number(original);
        common_sign(&[number], 8).is_some() && self.held(number).is_none_or(|held| held <= 16)
    }

    fn byte_difference(&self, original: Value) -> Option<([Number; 2], Sign)> {
        let [a, b] = self.out.func.matches(original, Op::Sub).filter(|&[a, b]| self.is_bytes(a) && self.is_bytes(b))?;
        let operands = [a, b].map(|operand| self.number(operand));
        Some((operands, common_sign(&operands, 8)?))
    }

    /// The dot products that add up to the product of these `byte_factors`.
    fn dots(&mut self, [a, b]: [Value; 2], is_negative: bool) -> SmallVec<[Dot; 2]> {
        let dot = |x, y, negates: bool| Dot { factors: [x, y], is_negative: is_negative != negates };
        let (a, b, difference) = match if self.is_bytes(b) { None } else { self.byte_difference(b) } {
            Some(([x, y], sign)) if a == b => {
                let distance = (self.apply(Op::AbsDiff(sign), 8, &[x, y], Range::full(8)).value, Unsigned);
                return smallvec![dot(distance, distance, false)];
            }
            Some(([x, y], sign)) => (self.number(a), x, Some((y, sign))),
            None => (self.number(a), self.number(b), None),
        };
        let own_sign = |number| common_sign(&[number], 8).unwrap_or(Unsigned);
        let b_sign = difference.map_or(common_sign(&[a, b], 8).unwrap_or(own_sign(b)), |(_, sign)| sign);
        let a_sign = if a.range.fits(8, b_sign) { b_sign } else { own_sign(a) };
        let [mut a, mut b] = [(self.at(a, 8), a_sign), (self.at(b, 8), b_sign)];
        let mut subtrahend = difference.map(|(y, _)| self.at(y, 8));
        if a_sign != b_sign && !self.has_mixed_dot() {
            if subtrahend.is_none() && self.out.is_free(a.0) {
                (a, b) = (b, a);
            }
            // Flipping the top bits of both sides of a difference changes their sign and keeps the difference.
            let zero = self.out.func.int(self.out.func.ty(b.0), 0);
            subtrahend = Some(self.out.binary_int(Op::Xor, subtrahend.unwrap_or(zero), 128));
            b = (self.out.binary_int(Op::Xor, b.0, 128), a.1);
        }
        std::iter::once(dot(a, b, false)).chain(subtrahend.map(|y| dot(a, (y, b.1), true))).collect()
    }

    /// The products of bytes, spelled as `rules::byte_product` finds them.
    pub(super) fn dot_products(&mut self, factors: [(Value, Sign); 2]) -> Value {
        let [a, b] = factors.map(|(bytes, sign)| {
            // A constant factor may still have the lanes of the product.
            let bytes = if self.out.func.constant(bytes).is_some() { self.out.resize(bytes, 8, sign) } else { bytes };
            self.out.emit(Op::Ext(sign), self.out.func.ty(bytes).with_int(32), &[bytes])
        });
        self.out.binary(Op::Mul, a, b)
    }

    /// Adds 32-bit lanes that a dot instruction makes and adds at once, and that are far from overflowing.
    fn add_words(&mut self, totals: &mut Totals, words: Value, is_negative: bool) {
        if totals.ty.lane_bits() == 32 {
            return self.add_vector(totals, words, is_negative);
        }
        let lanes = (self.out.func.ty(words).lanes() / DOT_RUN).min(2 * totals.ty.lanes());
        let zero = self.out.func.int(Type::I32.vector(lanes), 0);
        let value = self.out.emit(Op::PartialAdd, Type::I32.vector(lanes), &[zero, words]);
        self.add_lanes(totals, Number { value, range: Range::full(32).resize(64, Signed) }, is_negative);
    }

    /// Adds a number's lanes, widening them as late as their range allows.
    fn add_lanes(&mut self, totals: &mut Totals, mut x: Number, mut is_negative: bool) {
        let (bits, count) = (totals.ty.lane_bits(), totals.ty.lanes());
        if self.lane(x) == 1 {
            // A comparison gives all ones, so matches are counted downwards.
            is_negative ^= x.range.is_non_negative();
            let lane = self.mask_lane(x.value).min(bits);
            x = Number { value: self.out.resize(x.value, lane, Signed), range: Range::between(x.range.bits(), -1, 0) };
        }
        let lane = self.lane(x);
        loop {
            let (ty, doubled) = (self.out.func.ty(x.value), x.range.sum(2, Unsigned, x.range.bits()));
            let has_room = lane >= bits || bits_needed(&doubled, u32::MAX) <= lane;
            let accumulates = lane >= bits
                && (self.out.func[x.value].op == Op::Mul || totals.parts[usize::from(is_negative)].is_some());
            if ty.lanes() == count || ty.bits() <= self.model.vector_bits() || !has_room || accumulates {
                break;
            }
            let half = ty.lanes() as usize / 2;
            let [low, high] = [0, half].map(|start| self.out.permute(x.value, &mask::sequence(start, half)));
            x = Number { value: self.out.binary(Op::Add, low, high), range: doubled };
        }
        let ty = self.out.func.ty(x.value);
        let run = (ty.lanes() / count).min(bits / lane);
        if run >= DOT_RUN && lane == 8 && self.has_dot() {
            let words = self.at(x, 32);
            return self.add_words(totals, words, is_negative);
        }
        if run > 1 {
            let sign = common_sign(&[x], lane).unwrap_or(Unsigned);
            let value =
                self.out.emit(Op::PairwiseAdd(sign), Type::int(lane * run).vector(ty.lanes() / run), &[x.value]);
            x = Number { value, range: x.range.sum(run, Unsigned, x.range.bits()) };
        }
        let wide = self.at(x, bits);
        self.add_vector(totals, wide, is_negative);
    }

    /// Adds a vector with the accumulator's lanes, or a multiple of them.
    fn add_vector(&mut self, totals: &mut Totals, x: Value, is_negative: bool) {
        let op = if self.out.func.ty(x) == totals.ty { Op::Add } else { Op::PartialAdd };
        // Dot products and pairwise steps accumulate, but cannot subtract.
        if let (Some(first), None) = (totals.carried[0], totals.parts[1])
            && is_negative
            && (op == Op::PartialAdd || matches!(self.out.func[x].op, Op::PairwiseAdd(_)))
        {
            let zero = self.out.func.int(totals.ty, 0);
            let second = self.add_accumulator(first, zero);
            (totals.carried[1], totals.parts[1]) = (Some(second), Some(second.phi));
        }
        let part = &mut totals.parts[usize::from(is_negative)];
        let start = part.unwrap_or_else(|| self.out.func.int(totals.ty, 0));
        *part = Some(self.out.emit(op, totals.ty, &[start, x]));
    }
}
