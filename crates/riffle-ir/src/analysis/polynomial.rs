//! Symbolic 64-bit integers that are not computed yet: sums of products of values, such as `a + 4 * y * pitch`.
//!
//! Scalar evolution works in these, so that starts, steps and counts can cancel, be compared and be priced before any
//! instruction is made. Like a [`Linear`] sum, a polynomial wraps at 64 bits.

use std::ops::{Add, Mul, Sub};
use std::rc::Rc;

use smallvec::{SmallVec, smallvec};

use super::affine::{Linear, Term};
use super::ranges::{limits, range_of};
use crate::{Builder, Context, Function, Op, Sign, Type, Value};

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub enum Factor {
    Term(Term),
    Derived(Rc<(Derivation, Polynomial)>),
}

/// What is done to a polynomial that does not give another.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub enum Derivation {
    /// So many of its low bits, extended.
    Extended(u32, Sign),
    ShiftedRight(u32, Sign),
    /// Without a sign, and rounded down.
    Divided(u64),
    AtLeast(Polynomial, Sign),
    /// Itself, kept in one piece so that a product with it takes one multiplication.
    Grouped,
}

/// Sorted.
pub type Product = SmallVec<[Factor; 1]>;

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Debug, Default)]
pub struct Polynomial {
    /// Sorted, and with no coefficient of zero.
    pub terms: SmallVec<[(Product, i64); 2]>,
    pub constant: i64,
}

impl From<i64> for Polynomial {
    fn from(constant: i64) -> Polynomial {
        Polynomial { terms: SmallVec::new(), constant }
    }
}

impl From<Term> for Polynomial {
    fn from(term: Term) -> Polynomial {
        Polynomial::product(smallvec![Factor::Term(term)])
    }
}

impl From<&Linear> for Polynomial {
    fn from(sum: &Linear) -> Polynomial {
        let terms = sum.terms.iter().map(|&(term, factor)| (smallvec![Factor::Term(term)], factor)).collect();
        Polynomial { terms, constant: sum.constant }
    }
}

impl Add<&Polynomial> for Polynomial {
    type Output = Polynomial;

    fn add(self, other: &Polynomial) -> Polynomial {
        self.plus(other, 1)
    }
}

impl Sub<&Polynomial> for Polynomial {
    type Output = Polynomial;

    fn sub(self, other: &Polynomial) -> Polynomial {
        self.plus(other, -1)
    }
}

impl Mul for &Polynomial {
    type Output = Polynomial;

    fn mul(self, other: &Polynomial) -> Polynomial {
        let mut result = other.times(self.constant);
        for (own, coefficient) in &self.terms {
            result.add_product(own, coefficient.wrapping_mul(other.constant));
            for (theirs, their_coefficient) in &other.terms {
                let mut product: Product = own.iter().chain(theirs).cloned().collect();
                product.sort();
                result.add_product(&product, coefficient.wrapping_mul(*their_coefficient));
            }
        }
        result
    }
}

impl Polynomial {
    pub fn product(product: Product) -> Polynomial {
        Polynomial { terms: smallvec![(product, 1)], constant: 0 }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn coefficient(&self, product: &Product) -> i64 {
        self.terms.iter().find(|(own, _)| own == product).map_or(0, |&(_, coefficient)| coefficient)
    }

    pub fn add_product(&mut self, product: &Product, coefficient: i64) {
        match self.terms.binary_search_by(|(own, _)| own.cmp(product)) {
            Ok(index) => {
                self.terms[index].1 = self.terms[index].1.wrapping_add(coefficient);
                if self.terms[index].1 == 0 {
                    self.terms.remove(index);
                }
            }
            Err(index) if coefficient != 0 => self.terms.insert(index, (product.clone(), coefficient)),
            Err(_) => {}
        }
    }

    /// `self + other * factor`.
    pub fn plus(mut self, other: &Polynomial, factor: i64) -> Polynomial {
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        other.terms.iter().for_each(|(product, own)| self.add_product(product, own.wrapping_mul(factor)));
        self
    }

    pub fn times(&self, factor: i64) -> Polynomial {
        Polynomial::default().plus(self, factor)
    }

    pub fn offset(mut self, constant: i64) -> Polynomial {
        self.constant = self.constant.wrapping_add(constant);
        self
    }

    /// The same in terms of other values, such as the copies in another function. It is only fit to be built.
    pub fn map_values(&self, map: &mut dyn FnMut(Value) -> Value) -> Polynomial {
        let mut mapped = self.clone();
        for factor in mapped.terms.iter_mut().flat_map(|(product, _)| product) {
            match factor {
                Factor::Term(term) => term.value = map(term.value),
                Factor::Derived(derived) => {
                    let (derivation, operand) = Rc::make_mut(derived);
                    if let Derivation::AtLeast(other, _) = derivation {
                        *other = other.map_values(map);
                    }
                    *operand = operand.map_values(map);
                }
            }
        }
        mapped
    }

    /// How many of its low bits are known to be zero.
    pub fn trailing_zeros(&self, func: &Function, cx: &Context) -> u32 {
        let terms = self.terms.iter().map(|(product, coefficient)| zeros_of(func, cx, product, *coefficient));
        terms.fold(self.constant.trailing_zeros(), u32::min)
    }

    /// Drops the terms that cannot change so many of its low bits.
    pub fn keep_low_bits(&mut self, func: &Function, cx: &Context, bits: u32) {
        self.terms.retain(|(product, coefficient)| zeros_of(func, cx, product, *coefficient) < bits);
    }

    /// Applies a derivation, and folds it where that is plain.
    pub fn derive(self, func: &Function, derivation: Derivation) -> Polynomial {
        use Derivation::*;
        match (&derivation, self.as_constant()) {
            (Extended(64, _) | ShiftedRight(0, _) | Divided(1), _) => return self,
            (Grouped, _) if self.terms.len() + usize::from(self.constant != 0) <= 1 => return self,
            (&Extended(bits, Sign::Signed), Some(x)) => return (x << (64 - bits) >> (64 - bits)).into(),
            (&Extended(bits, Sign::Unsigned), Some(x)) => return (x & !(-1 << bits)).into(),
            (&ShiftedRight(count, Sign::Signed), Some(x)) => return (x >> count).into(),
            (&ShiftedRight(count, Sign::Unsigned), Some(x)) => return ((x as u64 >> count) as i64).into(),
            (&Divided(divisor), Some(x)) => return ((x as u64 / divisor) as i64).into(),
            (&Divided(divisor), None) if divisor.is_power_of_two() => {
                return self.derive(func, ShiftedRight(divisor.ilog2(), Sign::Unsigned));
            }
            (AtLeast(other, sign), Some(x)) if other.terms.is_empty() => {
                let y = other.constant;
                return (if *sign == Sign::Signed { x.max(y) } else { (x as u64).max(y as u64) as i64 }).into();
            }
            _ => {}
        }
        if let (&Extended(bits, sign), Some((term, 1))) = (&derivation, self.as_multiple())
            && func.ty(term.value).lane_bits() == bits
        {
            return Term { extension: Some(sign), ..term }.into();
        }
        if let ([(product, 1)], 0, Extended(..)) = (&self.terms[..], self.constant, &derivation)
            && matches!(&product[..], [Factor::Derived(inner)] if inner.0 == derivation)
        {
            return self;
        }
        Polynomial::product(smallvec![Factor::Derived(Rc::new((derivation, self)))])
    }

    /// The one term that it is a multiple of, and the coefficient.
    pub fn as_multiple(&self) -> Option<(Term, i64)> {
        let ([(product, coefficient)], 0) = (&self.terms[..], self.constant) else { return None };
        if let [Factor::Term(term)] = product[..] { Some((term, *coefficient)) } else { None }
    }

    /// The least and the greatest value that it can have, read with a sign.
    pub fn bounds(&self, func: &Function, cx: &Context) -> (i128, i128) {
        let (mut least, mut most) = (i128::from(self.constant), i128::from(self.constant));
        for (product, coefficient) in &self.terms {
            let mut range = (i128::from(*coefficient), i128::from(*coefficient));
            for factor in product {
                let (low, high) = factor.bounds(func, cx);
                let corners = [range.0 * low, range.0 * high, range.1 * low, range.1 * high];
                range = unless_wrapped(
                    corners
                        .into_iter()
                        .fold((i128::MAX, i128::MIN), |(least, most), corner| (least.min(corner), most.max(corner))),
                );
            }
            (least, most) = (least + range.0, most + range.1);
        }
        unless_wrapped((least, most))
    }

    /// Computes it as a `ty`. A pointer is built on its one pointer term, so it keeps its provenance.
    pub fn build(&self, b: &mut Builder, ty: Type) -> Value {
        let mut sum = Linear::constant(self.constant);
        for (product, coefficient) in &self.terms {
            let term = match product[..] {
                [Factor::Term(term)] => term,
                _ => Term { value: build_product(b, product, false), extension: None },
            };
            sum.add_term(term, *coefficient);
        }
        sum.build(b, ty)
    }

    /// Computes it as an `i64`, from frozen values if `freezes`. Pointers are added last, so that the distances from
    /// one pointer to several others begin with the same instructions.
    pub fn build_number(&self, b: &mut Builder, freezes: bool) -> Value {
        let mut terms: SmallVec<[_; 4]> = self.terms.iter().collect();
        terms.sort_by_key(|(product, coefficient)| (*coefficient < 0, is_pointer(b.func, product)));
        let mut sum = None;
        for (product, coefficient) in terms {
            let mut x = build_product(b, product, freezes);
            match coefficient.wrapping_abs() {
                1 => {}
                scale if scale.count_ones() == 1 => x = b.binary_int(Op::Shl, x, scale.trailing_zeros().into()),
                scale => x = b.binary_int(Op::Mul, x, scale.into()),
            }
            let so_far = sum.unwrap_or_else(|| b.int(Type::I64, self.constant.into()));
            sum = Some(match *coefficient {
                ..0 => b.binary(Op::Sub, so_far, x),
                _ if b.func.bits(so_far) == Some(0) => x,
                _ => b.binary(Op::Add, x, so_far),
            });
        }
        sum.unwrap_or_else(|| b.int(Type::I64, self.constant.into()))
    }
}

pub fn is_pointer(func: &Function, product: &Product) -> bool {
    matches!(product[..], [Factor::Term(term)] if func.ty(term.value).is_ptr())
}

fn zeros_of(func: &Function, cx: &Context, product: &Product, coefficient: i64) -> u32 {
    let zeros = |factor: &Factor| match factor {
        Factor::Term(term) => range_of(func, cx, term.value).map_or(0, |range| range.trailing_zeros()),
        Factor::Derived(_) => 0,
    };
    coefficient.trailing_zeros() + product.iter().map(zeros).sum::<u32>()
}

fn unless_wrapped((least, most): (i128, i128)) -> (i128, i128) {
    let all = limits(64, Sign::Signed);
    if least < all.0 || most > all.1 { all } else { (least, most) }
}

fn build_product(b: &mut Builder, product: &Product, freezes: bool) -> Value {
    let mut result = product[0].build(b, freezes);
    for factor in &product[1..] {
        let factor = factor.build(b, freezes);
        result = b.binary(Op::Mul, result, factor);
    }
    result
}

impl Factor {
    fn bounds(&self, func: &Function, cx: &Context) -> (i128, i128) {
        let all = limits(64, Sign::Signed);
        let (derivation, operand) = match self {
            Factor::Term(Term { value, extension }) => {
                let usual = if func.ty(*value).lane_bits() < 64 { Sign::Unsigned } else { Sign::Signed };
                return range_of(func, cx, *value).map_or(all, |range| range.bounds(extension.unwrap_or(usual)));
            }
            Factor::Derived(derived) => &**derived,
        };
        let (least, most) = operand.bounds(func, cx);
        let unsigned = if least < 0 { limits(64, Sign::Unsigned) } else { (least, most) };
        unless_wrapped(match derivation {
            &Derivation::Extended(bits, sign) => {
                let room = limits(bits, sign);
                if room.0 <= least && most <= room.1 { (least, most) } else { room }
            }
            Derivation::Grouped => (least, most),
            &Derivation::ShiftedRight(count, Sign::Signed) => (least >> count, most >> count),
            &Derivation::ShiftedRight(count, Sign::Unsigned) => (unsigned.0 >> count, unsigned.1 >> count),
            &Derivation::Divided(divisor) => (unsigned.0 / i128::from(divisor), unsigned.1 / i128::from(divisor)),
            Derivation::AtLeast(other, sign) => {
                let other = other.bounds(func, cx);
                let is_ordered = *sign == Sign::Signed || least.min(other.0) >= 0;
                if is_ordered { (least.max(other.0), most.max(other.1)) } else { all }
            }
        })
    }

    fn build(&self, b: &mut Builder, freezes: bool) -> Value {
        let (derivation, operand) = match self {
            Factor::Term(Term { value, extension }) => {
                let x = if b.ty(*value).is_ptr() { b.push(Op::PtrToInt, Type::I64, &[*value]) } else { *value };
                let x = if freezes { b.unary(Op::Freeze, x) } else { x };
                return b.resize(x, 64, extension.unwrap_or(Sign::Unsigned));
            }
            Factor::Derived(derived) => &**derived,
        };
        let x = operand.build_number(b, freezes);
        match derivation {
            &Derivation::Extended(bits, sign) => {
                let narrow = b.resize(x, bits, sign);
                b.resize(narrow, 64, sign)
            }
            Derivation::Grouped => x,
            &Derivation::ShiftedRight(count, sign) => b.binary_int(Op::Shr(sign), x, count.into()),
            &Derivation::Divided(divisor) => b.binary_int(Op::Div(Sign::Unsigned), x, divisor.into()),
            Derivation::AtLeast(other, sign) => {
                let other = other.build_number(b, freezes);
                b.binary(Op::Max(*sign), x, other)
            }
        }
    }
}
