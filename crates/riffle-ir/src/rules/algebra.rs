//! Identities, and the joining of constants. They need no analysis, and never make more than one instruction.

use super::{Expr, Rewriter};
use crate::Op::*;
use crate::Sign::{Signed, Unsigned};
use crate::{Flags, Function, Op, Type, Value, fold, rules};

/// Gives an instruction its canonical order of operands, on which some rules rely.
#[inline]
pub fn put_constant_last(func: &mut Function, value: Value) {
    let [a, b, ..] = func[value].args[..] else { return };
    if func.constant(a).is_none() || func.constant(b).is_some() {
        return;
    }
    let inst = &mut func[value];
    inst.op = match inst.op {
        ICmp(predicate) => ICmp(predicate.swapped()),
        FCmp(predicate) => FCmp(predicate.swapped()),
        op if op.is_commutative() => op,
        _ => return,
    };
    inst.args.swap(0, 1);
}

/// The operand that `op` gives back unchanged, as the other is its identity.
#[inline]
pub fn unchanged_operand(func: &Function, op: Op, args: &[Value]) -> Option<Value> {
    let identity = match op {
        Add | Sub | Or | Xor | Shl | Shr(_) | RoundingShr(_) | AddSat(_) | SubSat(_) | AbsDiff(Unsigned) => 0,
        Mul | Div(_) => 1,
        And => -1,
        _ => return None,
    };
    let is_identity = |index: usize| func.is_number(args[index], identity);
    if is_identity(1) { Some(args[0]) } else { (op.is_commutative() && is_identity(0)).then(|| args[1]) }
}

/// The flags under which a sum, a difference or a product of two constants is exact.
pub fn exact_flags(op: Op, ty: Type, a: u128, b: u128) -> Flags {
    let fits = |sign| matches!(op, Add | Sub | Mul) && fold::exact(op, sign, ty, a, b).is_some();
    Flags::NUW.only_if(fits(Unsigned)) | Flags::NSW.only_if(fits(Signed))
}

/// `op` of two constants, and those of the flags of `e` under which that is exact.
fn joined(cx: &mut impl Rewriter, e: Expr, op: Op, a: Value, b: Value) -> Option<(Value, Flags)> {
    let exact = cx.func().bits(a).zip(cx.func().bits(b)).map(|(a, b)| exact_flags(op, e.ty, a, b));
    Some((fold::fold(cx.func_mut(), op, e.ty, &[a, b])?, e.flags & exact.unwrap_or_default()))
}

/// The value that stands for an instruction whose constant is last, and whose lanes have up to 128 bits.
#[inline]
pub fn simplify<R: Rewriter>(cx: &mut R, e: Expr) -> Option<Value> {
    let is_constant = |value: Value| cx.func().constant(value).is_some();
    match e.op {
        Select => select(cx, e),
        ICmp(_) => None,
        _ if !e.ty.is_int() => None,
        _ if is_constant(e.b) => unchanged_operand(cx.func(), e.op, &[e.a, e.b]).or_else(|| join_constants(cx, e)),
        Sub if is_constant(e.a) => join_constants(cx, e),
        _ => rules! { cx, e;
            (And | Or | Min(_) | Max(_) | HalvingAdd(_) | RoundingHalvingAdd(_))(x, =x) => x;
            (Sub | Xor | SubSat(_) | AbsDiff(_) | HalvingSub(_))(x, =x) => 0;
            // Adding a number's sign and flipping by it, in either order, negates it if it is negative.
            Xor(Add(x, sign @ Shr[Signed](=x, #top)), =sign) if top == e.ty.top_bit() => Abs(x);
            Sub(Xor(x, sign @ Shr[Signed](=x, #top)), =sign) if top == e.ty.top_bit() => Abs(x);
        },
    }
}

fn select(cx: &mut impl Rewriter, e: Expr) -> Option<Value> {
    let widens = e.ty.is_int() && e.ty.lane_bits() > 1 && cx.func().ty(e.a) == e.ty.with_int(1);
    rules! { cx, e;
        Select(#taken, x, y) => {if taken == 1 { x } else { y }};
        Select(_, x, =x) => x;
        Select(c, 1, 0) if widens => Ext[Unsigned](c);
        Select(c, -1, 0) if widens => Ext[Signed](c);
    }
}

/// Two operations in a row that each have a constant, as one. The constants may differ from lane to lane.
fn join_constants<R: Rewriter>(cx: &mut R, e: Expr) -> Option<Value> {
    let (op, width) = (e.op, u128::from(e.ty.lane_bits()));
    let flags = |cx: &R, value: Value| cx.func()[value].flags;
    let nsw = |cx: &R, value: Value| flags(cx, value) & Flags::NSW;
    // An `or` of disjoint bits is a sum that never wraps.
    let is_sum = |cx: &R, or: Value| flags(cx, or).contains(Flags::DISJOINT);
    rules! { cx, e;
        Sub(x, const c), let zero = cx.func_mut().int(e.ty, 0), let Some((k, exact)) = joined(cx, e, Sub, zero, c)
            => Add(x, k; exact & Flags::NSW);
        (Add | Mul | And | Or | Xor | Min(_) | Max(_))(inner @ {op}(x, const c), const d),
            let Some((k, exact)) = joined(cx, e, op, c, d) => op(x, k; exact & flags(cx, inner));
        Add(or @ Or(x, const c), const d) if is_sum(cx, or), let Some((k, exact)) = joined(cx, e, Add, c, d)
            => Add(x, k; exact);
        Add(Xor(x, c @ -1), const d), let Some((k, exact)) = joined(cx, e, Add, c, d) => Sub(k, x; exact & Flags::NSW);
        Add(inner @ Sub(const c, x), const d), let Some((k, exact)) = joined(cx, e, Add, c, d)
            => Sub(k, x; exact & nsw(cx, inner));
        Sub(const c, inner @ Add(x, const d)), let Some((k, exact)) = joined(cx, e, Sub, c, d)
            => Sub(k, x; exact & nsw(cx, inner));
        Sub(const c, or @ Or(x, const d)) if is_sum(cx, or), let Some((k, exact)) = joined(cx, e, Sub, c, d)
            => Sub(k, x; exact & Flags::NSW);
        Sub(const c, inner @ Sub(const d, x)), let Some((k, exact)) = joined(cx, e, Sub, c, d)
            => Add(x, k; exact & nsw(cx, inner));
        (Shl | Shr(_))(inner @ {op}(x, #m), #n) if m.saturating_add(n) < width => op(x, {m + n}; e.flags & flags(cx, inner));
    }
}
