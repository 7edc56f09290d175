//! Formulas as they are written on paper: each operator on a `Term` appends one instruction, with no fast-math flags.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Shl, Shr, Sub};

use crate::{Builder, Constant, FloatPredicate, Op, Sign, Type, Value};

/// A float, an integer or a test; a scalar or a vector.
#[derive(Clone, Copy)]
pub(super) struct Term<'a, 'f> {
    pub value: Value,
    pub builder: &'a RefCell<Builder<'f>>,
}

/// A term, or a number that takes the type of the term beside it.
pub(super) trait Operand<'a, 'f> {
    fn beside(self, other: Term<'a, 'f>) -> Term<'a, 'f>;
}

impl<'a, 'f> Operand<'a, 'f> for Term<'a, 'f> {
    fn beside(self, _: Term<'a, 'f>) -> Term<'a, 'f> {
        self
    }
}

impl<'a, 'f> Operand<'a, 'f> for f64 {
    fn beside(self, other: Term<'a, 'f>) -> Term<'a, 'f> {
        let ty = other.ty();
        let bits = if ty.lane_bits() == 32 { (self as f32).to_bits().into() } else { self.to_bits() };
        Term { value: other.builder.borrow_mut().func.intern(ty, Constant::Bits(bits.into())), ..other }
    }
}

impl<'a, 'f> Operand<'a, 'f> for i64 {
    fn beside(self, other: Term<'a, 'f>) -> Term<'a, 'f> {
        let ty = other.ty();
        Term { value: other.builder.borrow_mut().int(ty, self.into()), ..other }
    }
}

impl<'a, 'f> Term<'a, 'f> {
    pub fn ty(self) -> Type {
        self.builder.borrow().ty(self.value)
    }

    fn apply(self, op: Op, ty: Type, others: &[Term]) -> Self {
        let args: crate::Args = [self.value].into_iter().chain(others.iter().map(|other| other.value)).collect();
        Term { value: self.builder.borrow_mut().push(op, ty, &args), ..self }
    }

    pub fn unary(self, op: Op) -> Self {
        self.apply(op, self.ty(), &[])
    }

    pub fn binary(self, op: Op, other: impl Operand<'a, 'f>) -> Self {
        self.apply(op, self.ty(), &[other.beside(self)])
    }

    /// Converts to these lanes.
    pub fn cast(self, op: Op, lane: Type) -> Self {
        let ty = self.ty();
        self.apply(op, if ty.is_vector() { lane.vector(ty.lanes()) } else { lane }, &[])
    }

    pub fn bits(self) -> Self {
        self.cast(Op::Bitcast, Type::int(self.ty().lane_bits()))
    }

    /// The float with these bits.
    pub fn float(self) -> Self {
        self.cast(Op::Bitcast, if self.ty().lane_bits() == 32 { Type::F32 } else { Type::F64 })
    }

    pub fn abs(self) -> Self {
        self.unary(Op::FAbs)
    }

    /// `self * factor + addend`, rounded once.
    pub fn fma(self, factor: impl Operand<'a, 'f>, addend: impl Operand<'a, 'f>) -> Self {
        self.apply(Op::Fma, self.ty(), &[factor.beside(self), addend.beside(self)])
    }

    /// By Horner's rule, from the constant term up.
    pub fn polynomial(self, coefficients: &[f64]) -> Self {
        let highest = coefficients[coefficients.len() - 1].beside(self);
        coefficients.iter().rev().skip(1).fold(highest, |sum, &coefficient| sum.fma(self, coefficient))
    }

    pub fn test(self, predicate: FloatPredicate, other: impl Operand<'a, 'f>) -> Self {
        self.apply(Op::FCmp(predicate), self.ty().with_int(1), &[other.beside(self)])
    }

    /// This term, but `instead` where a test holds.
    pub fn unless(self, test: Self, instead: impl Operand<'a, 'f>) -> Self {
        test.apply(Op::Select, self.ty(), &[instead.beside(self), self])
    }

    /// These two keep a NaN.
    pub fn at_most(self, bound: f64) -> Self {
        self.unless(self.test(FloatPredicate::Ogt, bound), bound)
    }

    pub fn at_least(self, bound: f64) -> Self {
        self.unless(self.test(FloatPredicate::Olt, bound), bound)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident: $int:expr, $float:expr;)*) => {$(
        impl<'a, 'f, T: Operand<'a, 'f>> $name<T> for Term<'a, 'f> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(if self.ty().is_float() { $float } else { $int }, other)
            }
        }
    )*};
    ($($name:ident $method:ident: $op:expr;)*) => {$(
        impl<'a, 'f, T: Operand<'a, 'f>> $name<T> for Term<'a, 'f> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary($op, other)
            }
        }
    )*};
}

operators! {
    Add add: Op::Add, Op::FAdd;
    Sub sub: Op::Sub, Op::FSub;
}

operators! {
    Mul mul: Op::FMul;
    Div div: Op::FDiv;
    BitAnd bitand: Op::And;
    BitOr bitor: Op::Or;
    BitXor bitxor: Op::Xor;
    Shl shl: Op::Shl;
    Shr shr: Op::Shr(Sign::Unsigned);
}

impl Neg for Term<'_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Op::FNeg)
    }
}
