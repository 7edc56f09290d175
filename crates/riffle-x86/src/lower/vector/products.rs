//! Products of extended lanes, made from the narrow ones.
//!
//! `vpmaddwd` and `vpmaddubsw` multiply neighbouring lanes and add the two products. So two terms of a sum take one
//! multiply, once their factors are interleaved, and the interleaving takes the place of four extensions.
//!
//! ```text
//! sext(a) * 3 + sext(b) * 5    =>    vpmaddwd (vpunpcklwd a, b), [3, 5, ..]    and the same with vpunpckhwd
//! ```

use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::analysis::ranges::limits;
use riffle_ir::{Op, Type, Value, find};
use smallvec::{SmallVec, smallvec};

use super::spacing::{Form, Spaced};
use super::{Avx, Lanes};
use crate::lower::Parts;
use crate::mir::Opcode::*;
use crate::mir::Reg;

/// The most terms that a sum is taken apart into.
const MAX_TERMS: usize = 32;

/// Wide lanes that are the extension of narrow ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Factor {
    Extended(Value, Sign),
    Constant(Value),
    Splat(i64),
}

#[derive(Clone, Copy)]
struct Product {
    /// The term that it stands for, and whether that is subtracted.
    term: (Value, bool),
    factors: [Factor; 2],
    /// Whether the product of the factors is subtracted.
    is_negative: bool,
}

/// Whether two products of an unsigned byte with these numbers have a sum that `vpmaddubsw` does not saturate.
pub(super) fn fits_byte_products(first: Factor, second: Factor) -> bool {
    let (Factor::Splat(a), Factor::Splat(b)) = (first, second) else { return false };
    a.max(0) + b.max(0) <= 128 && a.min(0) + b.min(0) >= -128
}

impl Avx<'_, '_> {
    /// A value as the extension with `sign` of lanes of `bits`.
    pub(super) fn factor(&self, value: Value, bits: u32, sign: Sign) -> Option<Factor> {
        let (func, inst) = (self.func, &self.func[value]);
        if let Op::Ext(own) = inst.op {
            let from = func.ty(inst.args[0]).lane_bits();
            let fits = from == bits && own == sign || (8..bits).contains(&from) && (own == Unsigned || sign == Signed);
            return fits.then_some(Factor::Extended(inst.args[0], own));
        }
        let (constant, (least, most)) = (func.constant(value)?, limits(bits, sign));
        let fits = |lane: u128| (least..=most).contains(&inst.ty.signed(lane));
        match constant.bits() {
            Some(lane) => fits(lane).then_some(Factor::Splat(inst.ty.signed(lane) as i64)),
            None => (0..inst.ty.lanes() as usize)
                .all(|lane| constant.element(lane).bits().is_some_and(fits))
                .then_some(Factor::Constant(value)),
        }
    }

    /// The factors of a product, read with these signs in either order.
    pub(super) fn factors(&self, product: Value, bits: u32, signs: [Sign; 2]) -> Option<[Factor; 2]> {
        let [a, b] = self.func.matches(product, Op::Mul)?;
        let orders = if self.func.constant(a).is_some() { [(b, a), (a, b)] } else { [(a, b), (b, a)] };
        orders.into_iter().find_map(|(a, b)| Some([self.factor(a, bits, signs[0])?, self.factor(b, bits, signs[1])?]))
    }

    /// The narrow lanes of a factor of a vector of type `ty`.
    pub(super) fn factor_parts(&mut self, factor: Factor, ty: Type, form: Form) -> Parts {
        let (func, layout) = (self.func, form.layout(ty));
        match factor {
            Factor::Extended(narrow, sign) => self.parts_as(narrow, form.with_sign(Some(sign))),
            Factor::Constant(constant) => {
                func.constant(constant).map_or_else(Parts::new, |constant| self.spaced_constant(ty, constant, form))
            }
            Factor::Splat(lane) => {
                (0..layout.parts()).map(|part| self.splat_constant(Lanes::of(layout, part), lane as u64)).collect()
            }
        }
    }

    /// A term of a sum as a product for the instruction that makes its lanes.
    fn as_product(&self, value: Value, is_negative: bool) -> Option<Product> {
        let (func, bits) = (self.func, self.func.ty(value).lane_bits() / 2);
        let first = if bits == 8 { Unsigned } else { Signed };
        let scaled = |x: Value, scale: i64| Some([self.factor(x, bits, first)?, Factor::Splat(scale)]);
        let mut factors = match func[value].op {
            Op::Ext(_) => scaled(value, 1)?,
            _ if !self.is_foldable(value) && self.current != Some(value) => return None,
            Op::Shl => scaled(
                func[value].args[0],
                1 << func.bits(func[value].args[1]).filter(|&count| count < (bits - 1).into())?,
            )?,
            _ => self.factors(value, bits, [first, Signed])?,
        };
        let takes_sign = matches!(factors[1], Factor::Splat(scale) if is_negative && scale > -1 << (bits - 1));
        if let Factor::Splat(scale) = &mut factors[1]
            && takes_sign
        {
            *scale = -*scale;
        }
        Some(Product { term: (value, is_negative), factors, is_negative: is_negative && !takes_sign })
    }

    /// The terms of the sum that ends with `root`, and whether each is subtracted.
    pub(super) fn terms_of(&self, root: Value) -> SmallVec<[(Value, bool); 8]> {
        let (mut terms, mut pending): (SmallVec<_>, SmallVec<[_; 8]>) = (SmallVec::new(), smallvec![(root, false)]);
        while let Some((value, is_negative)) = pending.pop() {
            let inst = &self.func[value];
            let is_inner =
                (self.current == Some(value) || self.is_foldable(value)) && terms.len() + pending.len() < MAX_TERMS;
            if matches!(inst.op, Op::Add | Op::Sub) && is_inner {
                pending.extend([(inst.args[1], is_negative != (inst.op == Op::Sub)), (inst.args[0], is_negative)]);
            } else {
                terms.push((value, is_negative));
            }
        }
        terms
    }

    /// A sum or a product in lanes of 16 or 32 bits, if it is cheaper to make from narrow factors.
    pub(super) fn sum_of_products(&mut self, value: Value) -> Option<Spaced> {
        let (inst, weave) = (&self.func[value], &self.own.vectors.weave);
        let (ty, bits) = (inst.ty, inst.ty.lane_bits() / 2);
        let is_candidate = matches!(inst.op, Op::Add | Op::Sub | Op::Mul) && matches!(ty.lane_bits(), 16 | 32);
        if !is_candidate || self.is_uniform(value) || ty.bits() > 256 && !ty.bits().is_multiple_of(512) {
            return None;
        }
        let own = self.working_form(value, &[value]);
        let narrow = Form { stride: bits, ..own };
        let form = if ty.bits() > 256 { Form { grain: own.grain.min(bits), ..own } } else { own };
        if inst.op == Op::Mul {
            let parts = if form == own && ty.bits() > 256 { self.whole_product(value, narrow)? } else { return None };
            return Some(Spaced { parts, form });
        }
        if weave.is_addend(value) && self.use_count(value) == 1 {
            return None;
        }
        let (mut others, mut pairs) = (SmallVec::<[_; 8]>::new(), SmallVec::<[[Product; 2]; 4]>::new());
        let mut single = SmallVec::<[Product; 4]>::new();
        for (term, is_negative) in self.terms_of(value) {
            let Some(product) = self.as_product(term, is_negative) else {
                others.push((term, is_negative));
                continue;
            };
            // Two plain extensions gain only what they spare in unpacks.
            let is_plain = |product: &Product| matches!(self.func[product.term.0].op, Op::Ext(_));
            let is_unpacked = |product: &Product| form == own && ty.bits() > 256 && self.use_count(product.term.0) == 1;
            let suits = |other: &Product| {
                other.is_negative == product.is_negative
                    && (bits == 16 || fits_byte_products(other.factors[1], product.factors[1]))
                    && (!is_plain(other)
                        || !is_plain(&product)
                        || is_unpacked(other) && is_unpacked(&product)
                        || self.paired_lanes(ty, [other.factors[0], product.factors[0]]).is_some())
            };
            match single.iter().position(suits) {
                Some(index) => {
                    let other = single.remove(index);
                    let is_reversed = self.paired_lanes(ty, [product.factors[0], other.factors[0]]).is_some();
                    pairs.push(if is_reversed { [product, other] } else { [other, product] });
                }
                None => single.push(product),
            }
        }
        if pairs.is_empty() {
            return None;
        }
        let mut sum: Option<Spaced> = None;
        pairs.sort_by_key(|pair| pair[0].is_negative);
        for pair in pairs {
            let parts = self.multiply_pair(ty, pair, narrow);
            sum = Some(self.accumulate(ty, sum, Spaced { parts, form }, pair[0].is_negative));
        }
        sum = sum.map(|sum| self.reweave(sum, own.grain));
        // An accumulator comes first among the terms, and is added last to keep its recurrence short.
        for (term, is_negative) in single.into_iter().map(|product| product.term).chain(others.into_iter().rev()) {
            let term = self.spaced_as(term, own);
            sum = Some(self.accumulate(ty, sum, term, is_negative));
        }
        sum
    }

    fn accumulate(&mut self, ty: Type, sum: Option<Spaced>, term: Spaced, is_negative: bool) -> Spaced {
        let part = |(part, &term_part): (usize, &Reg)| {
            let at = Lanes::of(term.form.layout(ty), part);
            let sum = sum.as_ref().map_or_else(|| self.zeros(at), |sum| sum.parts[part]);
            if is_negative { self.sub(at, sum, term_part) } else { self.add(at, sum, term_part) }
        };
        Spaced { parts: term.parts.iter().enumerate().map(part).collect(), form: term.form.with_sign(None) }
    }

    fn multiply_pair(&mut self, ty: Type, [first, second]: [Product; 2], narrow: Form) -> Parts {
        let [left, right] =
            [0, 1].map(|side| self.interleaved_factors(ty, [first.factors[side], second.factors[side]], narrow));
        let (op, at) =
            (if narrow.stride == 8 { Vpmaddubsw } else { Vpmaddwd }, Lanes::covering(narrow.stride, ty.bits()));
        left.iter().zip(right).map(|(&left, right)| self.emit(op, at, &[left, right])).collect()
    }

    /// The lanes of two factors in turn: woven, or in order if they fill only one register.
    fn interleaved_factors(&mut self, ty: Type, factors: [Factor; 2], narrow: Form) -> Parts {
        let at = Lanes::covering(narrow.stride, ty.bits());
        if let Some(parts) = self.neighbours(ty, factors, narrow) {
            return parts;
        }
        let [a, b] = factors.map(|factor| self.factor_parts(factor, ty, narrow));
        let is_uniform = factors.iter().all(|&factor| match factor {
            Factor::Extended(value, _) | Factor::Constant(value) => self.is_uniform(value),
            Factor::Splat(_) => true,
        });
        if ty.bits() > 256 {
            let both = |(&a, b)| self.interleave(at, a, b);
            return a
                .iter()
                .zip(b)
                .map(both)
                .flat_map(|[low, high]| [low, if is_uniform { low } else { high }])
                .collect();
        }
        if is_uniform && factors[0] == factors[1] && at.is_whole() {
            return smallvec![self.emit(Vpbroadcastd, at, &[a[0]])];
        }
        let [low, high] = self.interleave(at.half(), a[0], b[0]);
        smallvec![if at.is_whole() { self.join_halves(low, if is_uniform { low } else { high }) } else { low }]
    }

    /// The vector of which two factors are the even and the odd lanes, and how they are extended.
    fn paired_lanes(&self, ty: Type, factors: [Factor; 2]) -> Option<(Value, Sign)> {
        let [Factor::Extended(even, sign), Factor::Extended(odd, other_sign)] = factors else { return None };
        let [Some((source, _, evens)), Some((other, _, odds))] = [even, odd].map(|value| self.func.shuffle(value))
        else {
            return None;
        };
        let are_neighbours = (0..)
            .step_by(2)
            .zip(evens.iter().zip(odds.iter()))
            .all(|(lane, (&even, &odd))| (even, odd) == (lane, lane + 1));
        let is_whole = self.func.ty(source).lanes() == 2 * ty.lanes();
        ((source, sign) == (other, other_sign) && are_neighbours && is_whole).then_some((source, sign))
    }

    /// The even and the odd lanes of one vector are interleaved already.
    fn neighbours(&mut self, ty: Type, factors: [Factor; 2], narrow: Form) -> Option<Parts> {
        let (source, sign) = self.paired_lanes(ty, factors)?;
        let parts = self.parts_as(source, Form::in_order(narrow.stride, Some(sign)));
        let pairs = Spaced { parts, form: Form::in_order(2 * narrow.stride, None) };
        Some(if ty.bits() > 256 { self.reweave(pairs, narrow.grain.min(narrow.stride)) } else { pairs }.parts)
    }

    /// A woven product of 32 bits, from its low and its high half.
    fn whole_product(&mut self, value: Value, narrow: Form) -> Option<Parts> {
        let (ty, at) = (self.func.ty(value), Lanes::whole(16));
        let found = |sign: Sign| Some((sign, self.factors(value, 16, [sign; 2])?));
        if ty.lane_bits() != 32 {
            return None;
        }
        let (sign, factors) = [Signed, Unsigned].into_iter().find_map(found)?;
        let [a, b] = factors.map(|factor| self.factor_parts(factor, ty, narrow));
        let both = |(&a, b)| {
            let (low, high) = (self.emit(Vpmullw, at, &[a, b]), self.multiply_high(sign, at, a, b));
            self.interleave(at, low, high)
        };
        Some(a.iter().zip(b).flat_map(both).collect())
    }

    /// The upper half of a product of 16 bits, or the truncation to 16 bits of one that is rounded as `vpmulhrsw` does.
    pub(super) fn high_product(&mut self, value: Value) -> Option<Spaced> {
        use Op::{Add, Shr};
        let (func, inst) = (self.func, &self.func[value]);
        let is_truncated = inst.op == Op::Trunc && inst.ty.lane_bits() == 16;
        let (shifted, ty) = (if is_truncated { inst.args[0] } else { value }, inst.ty.with_int(16));
        if !matches!(func.ty(shifted).lane_bits(), 32..=64) {
            return None;
        }
        let (product, shift, rounds) = find!(func, shifted, Shr[shift](product, 16) => (product, shift, false))
            .or_else(
                || find!(func, shifted, Shr[shift](Add(product, 0x4000), 15) if is_truncated => (product, shift, true)),
            )?;
        let signs = if rounds { &[Signed][..] } else { &[Signed, Unsigned] };
        let (sign, factors) = signs.iter().find_map(|&sign| Some((sign, self.factors(product, 16, [sign; 2])?)))?;
        // In 32 bits the shift extends the half. In more the product has been extended, which the shift must keep.
        let extension = match (inst.ty.lane_bits(), sign, shift) {
            (..=32, ..) | (_, Signed, Signed) => shift,
            (_, Unsigned, _) => Unsigned,
            _ => return None,
        };
        let own = self.working_form(value, &[value]);
        let form = Form { stride: 16, ..own };
        let [a, b] = factors.map(|factor| self.factor_parts(factor, ty, form));
        let part = |part: usize| {
            let at = Lanes::of(form.layout(ty), part);
            if rounds {
                self.emit(Vpmulhrsw, at, &[a[part], b[part]])
            } else {
                self.multiply_high(sign, at, a[part], b[part])
            }
        };
        let high = Spaced { parts: (0..a.len()).map(part).collect(), form };
        Some(self.respace(ty, high, own.with_sign(Some(extension))))
    }
}
