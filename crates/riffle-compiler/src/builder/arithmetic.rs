//! Arithmetic, comparisons and conversions. Each picks its IR operation by the type of its operands.

use std::cmp::Ordering;

use riffle_ir::{Constant, Flags, FloatPredicate, IntPredicate, NanRule, Op, Rounding, Sign};

use super::{FunctionBuilder, Type, Value};

/// A relation between two values. With a NaN, only `NotEqual` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compare {
    /// `==`
    Equal,
    /// `!=`
    NotEqual,
    /// `<`
    Less,
    /// `<=`
    LessOrEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterOrEqual,
}

/// Methods of one or two operands of one type: the operation on integers, given their sign, then that on floats.
macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident($first:ident $(, $second:ident)?) = $int:expr, $float:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name(&mut self, $first: Value $(, $second: Value)?) -> Value {
            self.operate(stringify!($name), &[$first $(, $second)?], ($int)($first.ty.sign()), $float)
        }
    )*};
}

impl FunctionBuilder<'_> {
    operations! {
        /// `a + b`. Integers wrap.
        add(a, b) = |_| Some(Op::Add), Some(Op::FAdd);
        /// `a - b`. Integers wrap.
        sub(a, b) = |_| Some(Op::Sub), Some(Op::FSub);
        /// `a * b`. Integers wrap.
        mul(a, b) = |_| Some(Op::Mul), Some(Op::FMul);
        /// `a / b`. For integers, a zero divisor or an overflow is undefined behaviour.
        div(a, b) = |sign| Some(Op::Div(sign)), Some(Op::FDiv);
        /// `a % b`, with the sign of `a`. It is undefined wherever `div` is.
        rem(a, b) = |sign| Some(Op::Rem(sign)), Some(Op::FRem);
        /// The lesser. A quiet NaN loses.
        min(a, b) = |sign| Some(Op::Min(sign)), Some(Op::FMin(NanRule::Number));
        /// The greater. A quiet NaN loses.
        max(a, b) = |sign| Some(Op::Max(sign)), Some(Op::FMax(NanRule::Number));
        /// The sum of two integers, clamped to their type.
        saturating_add(a, b) = |sign| Some(Op::AddSat(sign)), None;
        /// The difference of two integers, clamped to their type.
        saturating_sub(a, b) = |sign| Some(Op::SubSat(sign)), None;
        /// `a & b`, of integers or `Bool`.
        and(a, b) = |_| Some(Op::And), None;
        /// `a | b`, of integers or `Bool`.
        or(a, b) = |_| Some(Op::Or), None;
        /// `a ^ b`, of integers or `Bool`.
        xor(a, b) = |_| Some(Op::Xor), None;
        /// The magnitude of a float or a signed integer. The least integer wraps to itself.
        abs(a) = |sign| (sign == Sign::Signed).then_some(Op::Abs), Some(Op::FAbs);
        /// How many bits of an integer are set, in the same type.
        count_ones(a) = |_| Some(Op::Ctpop), None;
        /// How many zeros an integer has above its highest one, in the same type. For zero, that is its width.
        leading_zeros(a) = |_| Some(Op::Ctlz), None;
        /// The same, below its lowest one.
        trailing_zeros(a) = |_| Some(Op::Cttz), None;
        /// An integer with its bits in the opposite order.
        reverse_bits(a) = |_| Some(Op::BitReverse), None;
        /// The float `a` with the sign of `b`.
        copysign(a, b) = |_| None, Some(Op::CopySign);
        /// A float rounded to the nearest whole number, and from half way away from zero.
        round(a) = |_| None, Some(Op::Round(Rounding::TiesAway));
        /// A float rounded to the nearest whole number, and from half way to the even one.
        round_ties_even(a) = |_| None, Some(Op::Round(Rounding::TiesEven));
        /// A float rounded towards zero.
        trunc(a) = |_| None, Some(Op::Round(Rounding::Trunc));
        /// The square root of a float.
        sqrt(a) = |_| None, Some(Op::Sqrt);
        /// A float rounded down to a whole number.
        floor(a) = |_| None, Some(Op::Round(Rounding::Floor));
        /// A float rounded up to a whole number.
        ceil(a) = |_| None, Some(Op::Round(Rounding::Ceil));
    }

    fn operate(&mut self, name: &str, args: &[Value], int: Option<Op>, float: Option<Op>) -> Value {
        let ty = args[0].ty;
        for (&arg, what) in args[1..].iter().zip(["the second operand", "the third operand"]) {
            self.expect(what, arg, ty);
        }
        let (op, flags) = match ty {
            Type::Ptr => (None, Flags::empty()),
            Type::Bool => (int.filter(|op| matches!(op, Op::And | Op::Or | Op::Xor)), Flags::empty()),
            _ if ty.is_float() => (float, self.float_flags),
            _ => (int, Flags::empty()),
        };
        self.require(op.is_some(), format_args!("`{name}` does not apply to {ty:?}"));
        self.push(op.unwrap_or(Op::Nop), ty, args, flags)
    }

    /// Whether the float operations that follow may be regrouped and fused, which a vector sum needs. The sign of a zero may
    /// then change. Off at first.
    pub fn allow_regrouping(&mut self, allow: bool) {
        self.float_flags = if allow { Flags::REASSOC | Flags::CONTRACT | Flags::NSZ } else { Flags::empty() };
    }

    /// `a * b + c` of floats, rounded once.
    pub fn fma(&mut self, a: Value, b: Value, c: Value) -> Value {
        self.operate("fma", &[a, b, c], None, Some(Op::Fma))
    }

    /// The wrapped sum of two integers, and a `Bool` for whether the true one does not fit.
    pub fn overflowing_add(&mut self, a: Value, b: Value) -> (Value, Value) {
        self.checked("overflowing_add", Op::AddOverflow, a, b)
    }

    /// As `overflowing_add`, for the difference.
    pub fn overflowing_sub(&mut self, a: Value, b: Value) -> (Value, Value) {
        self.checked("overflowing_sub", Op::SubOverflow, a, b)
    }

    /// As `overflowing_add`, for the product.
    pub fn overflowing_mul(&mut self, a: Value, b: Value) -> (Value, Value) {
        self.checked("overflowing_mul", Op::MulOverflow, a, b)
    }

    fn checked(&mut self, name: &str, op: fn(Sign) -> Op, a: Value, b: Value) -> (Value, Value) {
        self.expect("the second operand", b, a.ty);
        self.require(a.ty.is_int(), format_args!("`{name}` takes integers"));
        let ty = self.builder.module.cx.types.tuple(&[a.ty.ir(), Type::Bool.ir()]);
        let pair = self.append(op(a.ty.sign()), ty, &[a, b], Flags::empty());
        let pair = [self.own(pair, a.ty)];
        (
            self.push(Op::ExtractValue(0), a.ty, &pair, Flags::empty()),
            self.push(Op::ExtractValue(1), Type::Bool, &pair, Flags::empty()),
        )
    }

    /// The exact sum of two integers of up to 64 bits, in the type of twice their width.
    pub fn widening_add(&mut self, a: Value, b: Value) -> Value {
        self.widening("widening_add", Op::Add, a, b)
    }

    /// As `widening_add`, for the product.
    pub fn widening_mul(&mut self, a: Value, b: Value) -> Value {
        self.widening("widening_mul", Op::Mul, a, b)
    }

    fn widening(&mut self, name: &str, op: Op, a: Value, b: Value) -> Value {
        self.expect("the second operand", b, a.ty);
        self.require(a.ty.doubled().is_some(), format_args!("`{name}` takes integers of up to 64 bits"));
        let wide = [a, b].map(|operand| self.cast(operand, a.ty.doubled().unwrap_or(a.ty)));
        self.push(op, wide[0].ty, &wide, Flags::no_wrap(a.ty.sign()))
    }

    /// An integer with its bytes in the opposite order.
    pub fn swap_bytes(&mut self, a: Value) -> Value {
        if matches!(a.ty, Type::I8 | Type::U8) { a } else { self.operate("swap_bytes", &[a], Some(Op::Bswap), None) }
    }

    /// Rotates the bits of an integer towards its top by the count, modulo the width. The count may be any integer.
    pub fn rotate_left(&mut self, a: Value, count: Value) -> Value {
        self.rotate("rotate_left", Op::Fshl, a, count)
    }

    /// As `rotate_left`, the other way.
    pub fn rotate_right(&mut self, a: Value, count: Value) -> Value {
        self.rotate("rotate_right", Op::Fshr, a, count)
    }

    fn rotate(&mut self, name: &str, op: Op, a: Value, count: Value) -> Value {
        self.require(a.ty.is_int() && count.ty.is_int(), format_args!("`{name}` takes integers"));
        let count = self.cast(count, a.ty);
        self.push(op, a.ty, &[a, a, count], Flags::empty())
    }

    /// `-a`. Integers wrap.
    pub fn neg(&mut self, a: Value) -> Value {
        if a.ty.is_float() {
            return self.operate("neg", &[a], None, Some(Op::FNeg));
        }
        let zero = self.int(a.ty, 0);
        self.operate("neg", &[zero, a], Some(Op::Sub), None)
    }

    /// `!a`, of an integer or a `Bool`.
    pub fn not(&mut self, a: Value) -> Value {
        let ones = self.constant(a.ty, Constant::int(a.ty.ir(), -1));
        self.operate("not", &[a, ones], Some(Op::Xor), None)
    }

    /// Shifts left by the count, modulo the width. The count may be any integer.
    pub fn shl(&mut self, a: Value, count: Value) -> Value {
        self.shift("shl", Op::Shl, a, count)
    }

    /// As `shl`, to the right. A signed value keeps its sign.
    pub fn shr(&mut self, a: Value, count: Value) -> Value {
        self.shift("shr", Op::Shr(a.ty.sign()), a, count)
    }

    fn shift(&mut self, name: &str, op: Op, a: Value, count: Value) -> Value {
        if !self.require(a.ty.is_int() && count.ty.is_int(), format_args!("`{name}` takes integers")) {
            return a;
        }
        let (count, mask) = (self.cast(count, a.ty), self.int(a.ty, (a.ty.ir().bits() - 1).into()));
        let count = self.and(count, mask);
        self.push(op, a.ty, &[a, count], Flags::empty())
    }

    /// Whether `a` stands in this relation to `b`, as a `Bool`.
    pub fn compare(&mut self, relation: Compare, a: Value, b: Value) -> Value {
        self.expect("the second operand", b, a.ty);
        let sign = a.ty.sign();
        let (int, float) = match relation {
            Compare::Equal => (IntPredicate::Eq, FloatPredicate::Oeq),
            Compare::NotEqual => (IntPredicate::Ne, FloatPredicate::Une),
            Compare::Less => (IntPredicate::Lt(sign), FloatPredicate::Olt),
            Compare::LessOrEqual => (IntPredicate::Le(sign), FloatPredicate::Ole),
            Compare::Greater => (IntPredicate::Gt(sign), FloatPredicate::Ogt),
            Compare::GreaterOrEqual => (IntPredicate::Ge(sign), FloatPredicate::Oge),
        };
        self.push(if a.ty.is_float() { Op::FCmp(float) } else { Op::ICmp(int) }, Type::Bool, &[a, b], Flags::empty())
    }

    /// `then` if the condition holds, or else `otherwise`.
    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.expect("a condition", condition, Type::Bool);
        self.expect("the other choice", otherwise, then.ty);
        self.push(Op::Select, then.ty, &[condition, then, otherwise], Flags::empty())
    }

    /// Converts as Rust's `as` does, so a float saturates to an integer. To `Bool`, it tests for not zero.
    pub fn cast(&mut self, mut a: Value, to: Type) -> Value {
        let (from, widths) = (a.ty, to.ir().bits().cmp(&a.ty.ir().bits()));
        let op = match (from, to) {
            _ if from.ir() == to.ir() => {
                a.ty = to;
                return a;
            }
            (_, Type::Bool) => {
                let zero = self.constant(from, Constant::ZERO);
                return self.compare(Compare::NotEqual, a, zero);
            }
            (Type::Ptr, Type::I64 | Type::U64) => Op::PtrToInt,
            (Type::I64 | Type::U64, Type::Ptr) => Op::IntToPtr,
            (Type::F16, Type::BF16) | (Type::BF16, Type::F16) => {
                let exact = self.cast(a, Type::F32);
                return self.cast(exact, to);
            }
            _ if from.is_float() && to.is_float() && widths == Ordering::Less => Op::FpTrunc,
            _ if from.is_float() && to.is_float() => Op::FpExt,
            _ if from.is_float() => Op::FpToIntSat(to.sign()),
            _ if to.is_float() => Op::IntToFp(from.sign()),
            _ if widths == Ordering::Less => Op::Trunc,
            _ => Op::Ext(from.sign()),
        };
        let is_valid = matches!(op, Op::PtrToInt | Op::IntToPtr) || from != Type::Ptr && to != Type::Ptr;
        self.require(is_valid, format_args!("{from:?} cannot be cast to {to:?}"));
        self.push(op, to, &[a], Flags::empty())
    }

    /// The same bits as an integer or a float of the same width.
    pub fn bitcast(&mut self, a: Value, to: Type) -> Value {
        let is_valid = a.ty.ir().bits() == to.ir().bits() && [a.ty, to].iter().all(|ty| ty.is_int() || ty.is_float());
        self.require(is_valid, format_args!("the bits of {:?} cannot be read as {to:?}", a.ty));
        if a.ty.ir() == to.ir() { self.cast(a, to) } else { self.push(Op::Bitcast, to, &[a], Flags::empty()) }
    }
}
