//! Rules for truncation, extension and reinterpretation.

use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Flags, Op, Sign, Type, Value};

use super::{Expr, LSHR, Peephole, ZEXT, no_wrap};

/// How many levels of an expression a truncation may narrow.
const NARROWING_DEPTH: u32 = 5;

impl Peephole<'_> {
    pub(super) fn truncate(&mut self, e: Expr) -> Option<Value> {
        let inner = self.expr(e.a);
        match inner.op {
            Op::Ext(sign) => return Some(self.resize(inner.a, e.ty, sign)),
            Op::Trunc => return Some(self.make(Op::Trunc, e.ty, &[inner.a], e.flags & inner.flags)),
            _ => {}
        }
        if let Some(clamped) = self.clamp_by_sign(inner, e.ty) {
            return Some(clamped);
        }
        if let Some(simpler) = self.for_bits(e.a, e.ty.lane_mask()) {
            return Some(self.make_unary(Op::Trunc, e.ty, simpler));
        }
        self.truncations_needed(e.a, e.ty, NARROWING_DEPTH)
            .is_some_and(|(truncations, extensions)| truncations <= extensions.min(1))
            .then(|| self.narrow(e.a, e.ty, NARROWING_DEPTH))
    }

    /// The operands to narrow if the low bits of `value` can be worked out in `ty` instead.
    fn narrowable_operands(&self, value: Value, ty: Type, depth: u32) -> Option<[Value; 2]> {
        let (e, bits) = (self.expr(value), ty.lane_bits());
        let is_small_count = || self.bits(e.b).is_some_and(|count| count < bits.into());
        let is_narrowable = match e.op {
            _ if depth == 0 || !self.has_one_use(value) => false,
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Select => true,
            Op::Shl => is_small_count(),
            Op::Shr(sign) => is_small_count() && self.fits(e.a, bits, sign),
            Op::Min(sign) | Op::Max(sign) => self.fits(e.a, bits, sign) && self.fits(e.b, bits, sign),
            _ => false,
        };
        is_narrowable.then_some(if e.op == Op::Select { [e.b, e.c] } else { [e.a, e.b] })
    }

    /// How many truncations narrowing would add at the leaves, and how many extensions it would cancel.
    fn truncations_needed(&self, value: Value, ty: Type, depth: u32) -> Option<(u32, u32)> {
        let count = |leaf: Value| match self.op(leaf) {
            Op::Const(_) | Op::Trunc => (0, 0),
            Op::Ext(_) => (0, u32::from(self.ty(self.func[leaf].args[0]).lane_bits() <= ty.lane_bits())),
            _ => self.truncations_needed(leaf, ty, depth - 1).unwrap_or((1, 0)),
        };
        let [left, right] = self.narrowable_operands(value, ty, depth)?.map(count);
        Some((left.0 + right.0, left.1 + right.1))
    }

    fn narrow(&mut self, value: Value, ty: Type, depth: u32) -> Value {
        let e = self.expr(value);
        let Some(operands) = self.narrowable_operands(value, ty, depth) else {
            return self.make_unary(Op::Trunc, ty, value);
        };
        let [a, b] = operands.map(|operand| self.narrow(operand, ty, depth - 1));
        if e.op == Op::Select { self.make_select(e.a, a, b) } else { self.make_binary(e.op, a, b) }
    }

    pub(super) fn extend(&mut self, e: Expr, sign: Sign) -> Option<Value> {
        let (inner, bits) = (self.expr(e.a), self.ty(e.a).lane_bits());
        match inner.op {
            Op::Ext(own) if own == sign || own == Unsigned => Some(self.make(inner.op, e.ty, &[inner.a], inner.flags)),
            Op::Trunc if inner.flags.contains(no_wrap(sign)) || self.fits(inner.a, bits, sign) => {
                Some(self.resize(inner.a, e.ty, sign))
            }
            Op::Trunc if e.flags.contains(Flags::NNEG) && inner.flags.contains(Flags::NSW) => {
                Some(self.resize(inner.a, e.ty, Signed))
            }
            Op::Trunc if sign == Unsigned && self.ty(inner.a) == e.ty => {
                Some(self.make_with(Op::And, inner.a, inner.ty.lane_mask(), Flags::empty()))
            }
            Op::And if sign == Unsigned && self.is_constant(inner.b) && self.has_one_use(e.a) => {
                let wide = self.unary(inner.a, Op::Trunc).filter(|&wide| self.ty(wide) == e.ty)?;
                let mask = self.make_unary(ZEXT, e.ty, inner.b);
                Some(self.make_binary(Op::And, wide, mask))
            }
            Op::ICmp(riffle_ir::IntPredicate::Lt(Signed))
                if self.bits(inner.b) == Some(0) && self.ty(inner.a) == e.ty =>
            {
                let op = if sign == Signed { Op::Shr(Signed) } else { LSHR };
                Some(self.make_with(op, inner.a, (e.ty.lane_bits() - 1).into(), Flags::empty()))
            }
            _ => (sign == Signed && self.is_non_negative(e.a)).then(|| self.make(ZEXT, e.ty, &[e.a], Flags::NNEG)),
        }
    }

    pub(super) fn reinterpret(&mut self, e: Expr) -> Option<Value> {
        let inner = self.expr(e.a);
        let is_round_trip = self.ty(inner.a) == e.ty && inner.ty.lane_bits() == e.ty.lane_bits();
        match (inner.op, e.op) {
            _ if inner.ty == e.ty => Some(e.a),
            (Op::Load(access), Op::Bitcast | Op::IntToPtr)
                if self.is_current_load(e.a)
                    && self.has_one_use(e.a)
                    && e.ty.bits() == inner.ty.bits()
                    && !e.ty.is_vector()
                    && !inner.ty.is_vector() =>
            {
                let load = self.make_flagged_load(e.ty, inner.a, access.align, inner.flags);
                if matches!(self.op(load), Op::Load(_)) {
                    self.func[load].metadata = self.func[e.a].metadata;
                    crate::edit::keep_only_types(self.func, self.cx, load);
                }
                Some(load)
            }
            (Op::Bitcast, Op::Bitcast) => Some(self.make_unary(Op::Bitcast, e.ty, inner.a)),
            (Op::IntToPtr, Op::PtrToInt) | (Op::PtrToInt, Op::IntToPtr) if is_round_trip => Some(inner.a),
            _ => None,
        }
    }
}
