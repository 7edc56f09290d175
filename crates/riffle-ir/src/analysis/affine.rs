//! Integers and addresses as linear sums: a constant plus multiples of values that cannot be taken apart.
//!
//! Sums wrap at 64 bits. An extension moves inside a narrower operation only if the flags rule out overflow.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Builder, Constant, Flags, Function, Op, Sign, Type, Value};

/// How far one query follows operands that are not cached yet.
const MAX_DEPTH: u32 = 24;
/// The cache starts with room for this many.
const USUAL_SUMS: usize = 28;
/// A sum with more terms stays one opaque term.
const MAX_TERMS: usize = 8;

/// A value, and how it is widened to 64 bits. With `None` it has 64 bits, or its upper bits do not matter.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Term {
    pub value: Value,
    pub extension: Option<Sign>,
}

/// Sorted, and with no factor of zero.
pub type Terms = SmallVec<[(Term, i64); 3]>;

#[derive(PartialEq, Eq, Hash, Debug, Default)]
pub struct Linear {
    pub terms: Terms,
    pub constant: i64,
}

impl Clone for Linear {
    /// The derived form would copy the terms one by one.
    #[inline]
    fn clone(&self) -> Linear {
        Linear { terms: Terms::from_slice(&self.terms), constant: self.constant }
    }
}

impl Linear {
    pub fn constant(constant: i64) -> Linear {
        Linear { terms: Terms::new(), constant }
    }

    pub fn term(term: Term) -> Linear {
        Linear { terms: Terms::from_slice(&[(term, 1)]), constant: 0 }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn add_term(&mut self, term: Term, factor: i64) {
        match self.terms.binary_search_by_key(&term, |&(term, _)| term) {
            Ok(index) => {
                self.terms[index].1 = self.terms[index].1.wrapping_add(factor);
                if self.terms[index].1 == 0 {
                    self.terms.remove(index);
                }
            }
            Err(index) if factor != 0 => self.terms.insert(index, (term, factor)),
            Err(_) => {}
        }
    }

    /// `self + other * factor`.
    pub fn plus(mut self, other: &Linear, factor: i64) -> Linear {
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        other.terms.iter().for_each(|&(term, own)| self.add_term(term, own.wrapping_mul(factor)));
        self
    }

    /// `self - other`, if that is a constant.
    #[inline]
    pub fn distance_from(&self, other: &Linear) -> Option<i64> {
        (self.terms == other.terms).then(|| self.constant.wrapping_sub(other.constant))
    }

    /// Computes the sum as a `ty`. A pointer is built on its one pointer term, so it keeps its provenance.
    pub fn build(&self, b: &mut Builder, ty: Type) -> Value {
        let is_base = |&(term, factor): &(Term, i64)| ty.is_ptr() && factor == 1 && b.ty(term.value).is_ptr();
        let base = self.terms.iter().position(is_base);
        let mut sum = base.map(|index| self.terms[index].0.value);
        let mut rest: Terms =
            self.terms.iter().enumerate().filter(|&(index, _)| Some(index) != base).map(|entry| *entry.1).collect();
        rest.sort_by_key(|&(_, factor)| factor < 0);
        let int = if ty.is_ptr() { Type::I64 } else { ty };
        for (term, factor) in rest {
            let raw =
                if b.ty(term.value).is_ptr() { b.push(Op::PtrToInt, Type::I64, &[term.value]) } else { term.value };
            let x = b.resize(raw, int.lane_bits(), term.extension.unwrap_or(Sign::Unsigned));
            sum = Some(match (sum, u32::try_from(factor)) {
                (Some(pointer), Ok(scale)) if base.is_some() => b.binary(Op::PtrAdd(scale), pointer, x),
                (Some(sum), _) if base.is_none() && factor < 0 => {
                    let product = multiple(b, x, factor.wrapping_neg());
                    b.binary(Op::Sub, sum, product)
                }
                (Some(sum), _) => {
                    let product = multiple(b, x, factor);
                    b.binary(if base.is_some() { Op::PtrAdd(1) } else { Op::Add }, sum, product)
                }
                (None, _) => multiple(b, x, factor),
            });
        }
        let total = match sum {
            Some(pointer) if base.is_some() => return b.offset(pointer, self.constant),
            Some(sum) if self.constant == 0 => sum,
            Some(sum) => b.binary_int(Op::Add, sum, self.constant.into()),
            None => b.int(int, self.constant.into()),
        };
        if ty.is_ptr() { b.push(Op::IntToPtr, ty, &[total]) } else { total }
    }
}

fn multiple(b: &mut Builder, x: Value, factor: i64) -> Value {
    let ty = b.ty(x);
    match factor {
        1 => x,
        -1 => {
            let zero = b.int(ty, 0);
            b.binary(Op::Sub, zero, x)
        }
        _ if factor.count_ones() == 1 && factor.trailing_zeros() < ty.lane_bits() => {
            b.binary_int(Op::Shl, x, factor.trailing_zeros().into())
        }
        _ => b.binary_int(Op::Mul, x, factor.into()),
    }
}

/// A cache of sums. Asking in program order lets a chain of any length be followed.
#[derive(Default)]
pub struct Affine {
    cache: FxHashMap<Term, Linear>,
}

impl Affine {
    /// The sum for a pointer or a scalar integer. For fewer than 64 bits, only that many low bits of it are right.
    pub fn of(&mut self, func: &Function, value: Value) -> Linear {
        self.sum(func, value, None, 0)
    }

    /// The sum for an integer after its extension to 64 bits.
    pub fn extended(&mut self, func: &Function, value: Value, sign: Sign) -> Linear {
        self.sum(func, value, Some(sign), 0)
    }

    pub fn of_term(&mut self, func: &Function, term: Term) -> Linear {
        self.sum(func, term.value, term.extension, 0)
    }

    fn sum(&mut self, func: &Function, value: Value, extension: Option<Sign>, depth: u32) -> Linear {
        let value = func.resolve(value);
        let ty = func.ty(value);
        let term = Term { value, extension: if ty.lane_bits() < 64 { extension } else { None } };
        if ty.is_vector() || ty.lane_bits() > 64 {
            return Linear::term(term);
        }
        if ty.is_int()
            && let Some(bits) = func.bits(value)
        {
            let unsigned = term.extension == Some(Sign::Unsigned);
            return Linear::constant(if unsigned { bits as i64 } else { ty.signed(bits) as i64 });
        }
        use Op::*;
        let may_be_linear =
            matches!(func[value].op, Const(_) | Add | Sub | Mul | Shl | Or | Xor | Ext(_) | Trunc | PtrAdd(_));
        if !may_be_linear || depth > MAX_DEPTH {
            return Linear::term(term);
        }
        // A pass may have removed a term since, with all that was made of it.
        let is_current = |known: &&Linear| known.terms.iter().all(|(term, _)| !func[term.value].is_gone());
        if let Some(known) = self.cache.get(&term).filter(is_current) {
            return known.clone();
        }
        let sum = self.take_apart(func, term, depth + 1).filter(|sum| sum.terms.len() <= MAX_TERMS);
        let sum = sum.unwrap_or_else(|| Linear::term(term));
        if self.cache.is_empty() {
            self.cache.reserve(USUAL_SUMS);
        }
        self.cache.insert(term, sum.clone());
        sum
    }

    fn take_apart(&mut self, func: &Function, Term { value, extension }: Term, depth: u32) -> Option<Linear> {
        let inst = &func[value];
        let exact = match extension {
            None => true,
            Some(Sign::Signed) => inst.flags.contains(Flags::NSW),
            Some(Sign::Unsigned) => inst.flags.contains(Flags::NUW),
        };
        let mut operand = |index: usize, extension| self.sum(func, inst.args[index], extension, depth);
        Some(match inst.op {
            Op::Add if exact => operand(0, extension).plus(&operand(1, extension), 1),
            Op::Or if inst.flags.contains(Flags::DISJOINT) => operand(0, extension).plus(&operand(1, extension), 1),
            Op::Sub if exact => operand(0, extension).plus(&operand(1, extension), -1),
            Op::Xor if func.signed(inst.args[1])? == -1 && extension != Some(Sign::Unsigned) => {
                Linear::constant(-1).plus(&operand(0, extension), -1)
            }
            Op::Mul if exact && func.bits(inst.args[1]).is_some() => {
                Linear::default().plus(&operand(0, extension), operand(1, extension).as_constant()?)
            }
            Op::Shl if exact => {
                let count = func.bits(inst.args[1]).filter(|&count| count < inst.ty.lane_bits().into())?;
                Linear::default().plus(&operand(0, extension), 1 << count)
            }
            Op::Trunc if exact && func.ty(inst.args[0]).lane_bits() <= 64 => operand(0, extension),
            Op::Ext(Sign::Signed) if extension != Some(Sign::Unsigned) => operand(0, Some(Sign::Signed)),
            Op::Ext(Sign::Unsigned) => {
                let unsigned = !inst.flags.contains(Flags::NNEG) || {
                    let source = func[func.resolve(inst.args[0])].flags;
                    source.contains(Flags::NUW) && !source.contains(Flags::NSW)
                };
                operand(0, Some(if unsigned { Sign::Unsigned } else { Sign::Signed }))
            }
            Op::PtrAdd(scale) => operand(0, None).plus(&operand(1, Some(Sign::Signed)), scale.into()),
            Op::Const(id) => match func[id] {
                Constant::Address(symbol, offset) if offset != 0 => {
                    let base = func.find_address(inst.ty, symbol)?;
                    Linear { constant: offset, ..Linear::term(Term { value: base, extension: None }) }
                }
                _ => return None,
            },
            _ => return None,
        })
    }
}
