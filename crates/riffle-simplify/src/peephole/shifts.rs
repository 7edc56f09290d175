//! Rules for shifts and funnel shifts.

use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Flags, Op, Value};

use super::{ASHR, Expr, LSHR, Peephole, SEXT, ZEXT, no_wrap};

impl Peephole<'_> {
    pub(super) fn shift(&mut self, e: Expr) -> Option<Value> {
        if self.bits(e.a) == Some(0) || self.bits(e.b) == Some(0) {
            return Some(e.a);
        }
        if e.op == ASHR && self.is_non_negative(e.a) {
            return Some(self.make_flagged(LSHR, e.a, e.b, e.flags));
        }
        let (count, width, ones) = (self.bits(e.b)?, u128::from(e.ty.lane_bits()), e.ty.lane_mask());
        if count >= width {
            return Some(self.func.poison(e.ty));
        }
        let demanded = if e.op == Op::Shl { ones >> count } else { ones << count & ones };
        // Dropping a flag here could hide an index from the analysis of addresses.
        if (e.op != Op::Shl || e.flags.is_empty())
            && let Some(simpler) = self.for_bits(e.a, demanded)
        {
            return Some(self.make_binary(e.op, simpler, e.b));
        }
        let inner = self.expr(e.a);
        let first = self.bits(inner.b)?;
        if (e.op, inner.op) == (Op::Shl, Op::Mul) && count < width - 1 && self.has_one_use(e.a) {
            return Some(self.make_with(Op::Mul, e.a, 1 << count, e.flags));
        }
        match (inner.op, e.op) {
            _ if first >= width => None,
            (Op::Shl, Op::Shl) | (Op::Shr(Unsigned), Op::Shr(Unsigned)) if first + count >= width => {
                Some(self.int(e.ty, 0))
            }
            (Op::Shl, Op::Shl) | (Op::Shr(Unsigned), Op::Shr(Unsigned)) | (Op::Shr(Signed), Op::Shr(Signed)) => {
                let flags = if first + count < width { e.flags & inner.flags } else { Flags::empty() };
                Some(self.make_with(e.op, inner.a, (first + count).min(width - 1), flags))
            }
            (Op::Shr(Signed), Op::Shr(Unsigned)) if count == width - 1 => Some(self.make_binary(LSHR, inner.a, e.b)),
            (Op::Shl, Op::Shr(sign)) if inner.flags.contains(no_wrap(sign)) => {
                Some(self.net_shift(inner, first, e, count))
            }
            (Op::Shr(_), Op::Shl) if inner.flags.contains(Flags::EXACT) => Some(self.net_shift(inner, first, e, count)),
            (Op::Shl, Op::Shr(Unsigned)) | (Op::Shr(_), Op::Shl) if first == count => {
                let kept = if e.op == Op::Shl { ones << count } else { ones >> count };
                Some(self.make_with(Op::And, inner.a, kept, Flags::empty()))
            }
            (Op::Shl, Op::Shr(Signed)) if first == count => {
                let narrow =
                    self.unary(inner.a, ZEXT).filter(|&x| u128::from(self.ty(x).lane_bits()) + count == width)?;
                Some(self.make_unary(SEXT, e.ty, narrow))
            }
            _ => None,
        }
    }

    /// Two opposite shifts, of which the first loses no bits.
    fn net_shift(&mut self, inner: Expr, first: u128, outer: Expr, second: u128) -> Value {
        match first.checked_sub(second) {
            Some(left) => self.make_with(inner.op, inner.a, left, inner.flags),
            None => self.make_with(outer.op, inner.a, second - first, outer.flags & Flags::EXACT),
        }
    }

    /// A funnel shift by a constant is a left one.
    pub(super) fn funnel_shift(&mut self, e: Expr) -> Option<Value> {
        let (written, width) = (self.bits(e.c)?, u128::from(e.ty.lane_bits()));
        let count = written % width;
        if count == 0 {
            return Some(if e.op == Op::Fshl { e.a } else { e.b });
        }
        let left = if e.op == Op::Fshl { count } else { width - count };
        (e.op == Op::Fshr || count != written).then(|| {
            let left = self.int(e.ty, left);
            self.make(Op::Fshl, e.ty, &[e.a, e.b, left], Flags::empty())
        })
    }

    /// `Or`, `Add` or `Xor` of a left and a right shift whose counts add up to the width is a funnel shift.
    pub(super) fn join_shifts(&mut self, e: Expr) -> Option<Value> {
        let width = u128::from(e.ty.lane_bits());
        let ((high, left), (low, right)) = e.either_way().into_iter().find_map(|(x, y)| {
            self.binary(x, Op::Shl).zip(self.binary(y, LSHR)).filter(|_| self.has_one_use(x) && self.has_one_use(y))
        })?;
        let (op, count) = if let Some((up, down)) = self.bits(left).zip(self.bits(right)) {
            (up.checked_add(down) == Some(width)).then_some((Op::Fshl, left))?
        } else if e.op != Op::Or || high != low {
            return None;
        } else if self.completes(left, right, width) {
            (Op::Fshl, left)
        } else {
            self.completes(right, left, width).then_some((Op::Fshr, right))?
        };
        let count = self.before_modulo(count, width).unwrap_or(count);
        Some(self.make(op, e.ty, &[high, low, count], Flags::empty()))
    }

    /// The value that a mask takes modulo the width.
    fn before_modulo(&self, count: Value, width: u128) -> Option<Value> {
        let (x, mask) = self.with_constant(count, Op::And)?;
        (mask == width - 1 && width.is_power_of_two()).then_some(x)
    }

    /// Whether `other` is `width - count`, as it is or with both taken modulo the width.
    fn completes(&self, count: Value, other: Value, width: u128) -> bool {
        let plain =
            |x: Value| [Unsigned, Signed].into_iter().find_map(|sign| self.unary(x, Op::Ext(sign))).unwrap_or(x);
        let unmasked = |x: Value| self.before_modulo(plain(x), width);
        let Some((from, taken)) = self.binary(unmasked(other).unwrap_or(plain(other)), Op::Sub) else { return false };
        let is_wide_enough = self.ty(from).lane_mask() >> 1 >= width;
        let is_from_width = self.bits(from) == Some(width) || self.bits(from) == Some(0) && unmasked(other).is_some();
        is_wide_enough
            && is_from_width
            && (taken == plain(count) || unmasked(other).is_some() && Some(taken) == unmasked(count))
    }
}
