//! Rules for truncation, extension and reinterpretation.

use riffle_ir::IntPredicate::Lt;
use riffle_ir::Op::*;
use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::{Flags, Type, Value, rules};

use super::{Expr, Peephole};

/// How many levels of an expression a truncation may narrow.
const NARROWING_DEPTH: u32 = 5;

impl Peephole<'_> {
    pub(super) fn truncate(&mut self, e: Expr) -> Option<Value> {
        rules! { self, e;
            Trunc(Ext[sign](x)) => {self.resize(x, e.ty, sign)};
            Trunc(Trunc(x)) => Trunc(x; e.flags & self.flags(e.a));
            Trunc(_), let Some(clamped) = self.piecewise(e) => clamped;
            Trunc(x), let Some(simpler) = self.for_bits(x, e.ty.lane_mask()) => Trunc(simpler);
            Trunc(x), let Some((added, cancelled)) = self.truncations_needed(x, e.ty, NARROWING_DEPTH),
                if added <= cancelled.min(1) => {self.narrow(x, e.ty, NARROWING_DEPTH)};
        }
    }

    /// The operands to narrow if the low bits of `value` can be worked out in `ty` instead.
    fn narrowable_operands(&self, value: Value, ty: Type, depth: u32) -> Option<[Value; 2]> {
        let (e, bits) = (self.expr(value), ty.lane_bits());
        let is_small_count = || self.bits(e.b).is_some_and(|count| count < bits.into());
        let is_narrowable = match e.op {
            _ if depth == 0 || !self.has_one_use(value) => false,
            Add | Sub | Mul | And | Or | Xor | Select => true,
            Shl => is_small_count(),
            Shr(sign) => is_small_count() && self.fits(e.a, bits, sign),
            Min(sign) | Max(sign) => self.fits(e.a, bits, sign) && self.fits(e.b, bits, sign),
            _ => false,
        };
        is_narrowable.then_some(if e.op == Select { [e.b, e.c] } else { [e.a, e.b] })
    }

    /// How many truncations narrowing would add at the leaves, and how many extensions it would cancel.
    fn truncations_needed(&self, value: Value, ty: Type, depth: u32) -> Option<(u32, u32)> {
        let count = |leaf: Value| match self.op(leaf) {
            Const(_) | Trunc => (0, 0),
            Ext(_) => (0, u32::from(self.ty(self.func[leaf].args[0]).lane_bits() <= ty.lane_bits())),
            _ => self.truncations_needed(leaf, ty, depth - 1).unwrap_or((1, 0)),
        };
        let [left, right] = self.narrowable_operands(value, ty, depth)?.map(count);
        Some((left.0 + right.0, left.1 + right.1))
    }

    fn narrow(&mut self, value: Value, ty: Type, depth: u32) -> Value {
        let e = self.expr(value);
        let Some(operands) = self.narrowable_operands(value, ty, depth) else {
            return self.make_unary(Trunc, ty, value);
        };
        let [a, b] = operands.map(|operand| self.narrow(operand, ty, depth - 1));
        if e.op == Select { self.make_select(e.a, a, b) } else { self.make_binary(e.op, a, b) }
    }

    pub(super) fn extend(&mut self, e: Expr, sign: Sign) -> Option<Value> {
        let (flags, narrow) = (self.flags(e.a), self.ty(e.a));
        rules! { self, e;
            _(Ext[inner](x)) if inner == sign || inner == Unsigned => Ext[inner](x; flags);
            _(Trunc(x)) if flags.contains(Flags::no_wrap(sign)) || self.fits(x, narrow.lane_bits(), sign) => {self.resize(x, e.ty, sign)};
            _(Trunc(x)) if e.flags.contains(Flags::NNEG) && flags.contains(Flags::NSW) => {self.resize(x, e.ty, Signed)};
            Ext[Unsigned](Trunc(x)) if self.ty(x) == e.ty => And(x, {narrow.lane_mask()});
            Ext[Unsigned](once And(Trunc(x), const mask)) if self.ty(x) == e.ty => And(x, Ext[Unsigned](mask));
            _(ICmp[Lt(Signed)](x, 0)) if self.ty(x) == e.ty => Shr[sign](x, {e.ty.top_bit()});
            Ext[Signed](x) if self.is_non_negative(x) => Ext[Unsigned](x; Flags::NNEG);
        }
    }

    pub(super) fn reinterpret(&mut self, e: Expr) -> Option<Value> {
        let inner = self.expr(e.a);
        let is_round_trip = self.ty(inner.a) == e.ty && inner.ty.lane_bits() == e.ty.lane_bits();
        match (inner.op, e.op) {
            _ if inner.ty == e.ty => Some(e.a),
            (Load(access), Bitcast | IntToPtr)
                if self.is_current_load(e.a)
                    && self.has_one_use(e.a)
                    && e.ty.bits() == inner.ty.bits()
                    && !e.ty.is_vector()
                    && !inner.ty.is_vector() =>
            {
                let load = self.make_flagged_load(e.ty, inner.a, access.align, inner.flags);
                if matches!(self.op(load), Load(_)) {
                    self.func[load].metadata = self.func[e.a].metadata;
                    crate::edit::keep_only_types(self.func, self.cx, load);
                }
                Some(load)
            }
            (Bitcast, Bitcast) => Some(self.make_unary(Bitcast, e.ty, inner.a)),
            (IntToPtr, PtrToInt) | (PtrToInt, IntToPtr) if is_round_trip => Some(inner.a),
            _ => None,
        }
    }
}
