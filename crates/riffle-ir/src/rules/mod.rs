//! Rewrites as rules: the notation, and the rules that hold alike for the scalar optimizer and for vector code.
//!
//! A rule is a pattern, its conditions and its result. [`rules!`](crate::rules!) tries a list of them in order:
//!
//! ```text
//! Sub(Add(x, y), =x) => y;
//! Sub(x, once Min[Unsigned](=x, y)) => SubSat[Unsigned](x, y);
//! And(x, #mask), let Some(simpler) = self.for_bits(x, mask) => And(simpler, mask);
//! Shr[Signed](x, n) if self.is_non_negative(x) => Shr[Unsigned](x, n; e.flags);
//! ```
//!
//! | Pattern | Matches |
//! | --- | --- |
//! | `Add(p, q)`, `Shr[sign](p, q)` | that operation, with its operands in either order if it commutes |
//! | `(Add \| Or)(p, q)`, `_(p, q)`, `{op}(p, q)` | one of these operations; any; the one that an expression gives |
//! | `x`, `_`, `x @ p` | anything, or what `p` matches, and names it |
//! | `=x` | the value that is already named `x` |
//! | `0`, `-1`, `{number}`, `float 1.0` | that constant, or a vector with it in every lane |
//! | `#c`, `const k` | any such constant, whose bits are `c`; any constant at all, whose value is `k` |
//! | `bool c`, `once p` | a condition; what `p` matches, if nothing else uses it |
//!
//! A result is a name, a number, `{an expression}`, or an operation on results, with its flags after a `;`. A number
//! takes the type of its neighbour, and a cast that of the instruction that is rewritten. No pattern looks into a
//! constrained float operation. Patterns expand to nested `if`s, so they cost what the same tests cost by hand.
//!
//! [`build!`](crate::build!) makes a result alone, which is how expansions are written:
//! `build!(b, Sub(Max[sign](x, y), Min[sign](x, y)))`.

mod algebra;
mod bytes;
mod choices;
pub mod coverage;
mod division;
mod notation;
mod products;

pub use self::algebra::{exact_flags, put_constant_last, simplify, unchanged_operand};
pub use self::bytes::{JoinedBytes, joined_bytes};
pub use self::choices::{Choice, choose, float_extremum};
pub use self::division::reciprocal;
pub use self::products::{byte_product, unextended};
use crate::{Builder, Flags, Function, Inst, Op, Type, Value};

/// Every bit of a lane, in a result.
pub const ONES: u128 = u128::MAX;

/// An instruction, copied out so that a rule can make others. Missing operands repeat the last.
#[derive(Clone, Copy)]
pub struct Expr {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub a: Value,
    pub b: Value,
    pub c: Value,
}

impl Expr {
    /// The parts of any value. One without operands is its own.
    #[inline(always)]
    pub fn of(func: &Function, value: Value) -> Expr {
        let Inst { op, ty, flags, ref args, .. } = func[value];
        let a = args.first().copied().unwrap_or(value);
        let b = args.get(1).copied().unwrap_or(a);
        Expr { op, ty, flags, a, b, c: args.get(2).copied().unwrap_or(b) }
    }

    /// In how many orders a pattern may read the operands.
    #[inline(always)]
    pub fn orders(&self) -> u8 {
        if self.flags.contains(Flags::STRICT) { 0 } else { 1 + u8::from(self.op.is_commutative()) }
    }

    /// The operands in one of those orders, padded to the four that a [`Choice`] has.
    #[inline(always)]
    pub fn operands(&self, order: u8) -> [Value; 4] {
        if order == 0 { [self.a, self.b, self.c, self.c] } else { [self.b, self.a, self.c, self.c] }
    }
}

/// A part of a rule's result: a value, or a number that has no type yet.
#[derive(Clone, Copy)]
pub enum Term {
    Value(Value),
    Number(i128),
}

impl From<Value> for Term {
    fn from(value: Value) -> Term {
        Term::Value(value)
    }
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Term {
            fn from(number: $ty) -> Term {
                Term::Number(number as i128)
            }
        }
    )*};
}
numbers!(i32, u32, u64, i128, u128);

/// A pass that applies rules.
pub trait Rewriter {
    fn func(&self) -> &Function;

    fn func_mut(&mut self) -> &mut Function;

    /// The value of this operation. The rules in this module ask for one only, as their whole result.
    fn make(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Value;

    /// A term as a value. A number becomes a constant of type `ty`.
    fn value(&mut self, term: Term, ty: Type) -> Value {
        match term {
            Term::Value(value) => value,
            Term::Number(number) => self.func_mut().int(ty, number),
        }
    }

    /// An operation in the result of a rule that rewrites a value of type `whole`.
    #[inline(never)]
    fn operation<const N: usize>(&mut self, op: Op, terms: [Term; N], flags: Flags, whole: Type) -> Value {
        let type_of = |term: &Term| if let Term::Value(value) = *term { Some(self.func().ty(value)) } else { None };
        let operand = terms[usize::from(op == Op::Select)..].iter().find_map(type_of).unwrap_or(whole);
        let ty = match op {
            Op::ICmp(_) | Op::FCmp(_) => operand.with_int(1),
            _ if op.is_cast() => whole,
            _ => operand,
        };
        let args = terms.map(|term| self.value(term, operand));
        self.make(op, ty, &args, flags)
    }
}

impl Rewriter for Builder<'_> {
    fn func(&self) -> &Function {
        self.func
    }

    fn func_mut(&mut self) -> &mut Function {
        self.func
    }

    fn make(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Value {
        self.push_flagged(op, ty, args, flags)
    }
}
