//! Rules for shifts, funnel shifts, and the count of set bits that ends in a shift.

use riffle_ir::Op::*;
use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Flags, Value, find, rules};

use super::{Expr, Peephole};

impl Peephole<'_> {
    pub(super) fn shift(&mut self, e: Expr) -> Option<Value> {
        let (op, width, ones) = (e.op, u128::from(e.ty.lane_bits()), e.ty.lane_mask());
        let kept = |count: u128| if op == Shl { ones >> count } else { ones << count & ones };
        let in_bytes = |byte: u128| (byte * (u128::MAX / 0xff)) as i128;
        rules! { self, e;
            _(0, _) => 0;
            // The usual count without an instruction: sums of pairs, of nibbles and of bytes, then one multiply.
            Shr[Unsigned](Mul(And(Add(nibbles, Shr[Unsigned](=nibbles, 4)), {in_bytes(0x0f)}), {in_bytes(1)}), #n)
                if matches!(width, 16 | 32 | 64) && n == width - 8,
                let Some(x) = find!(self.func, nibbles, Add(
                    And(pairs @ Sub(x, And(Shr[Unsigned](=x, 1), {in_bytes(0x55)})), {in_bytes(0x33)}),
                    And(Shr[Unsigned](=pairs, 2), {in_bytes(0x33)})
                ) => x) => Ctpop(x);
            Shr[Signed](x, n) if self.is_non_negative(x) => Shr[Unsigned](x, n; e.flags);
            _(_, #n) if n >= width => {self.func.poison(e.ty)};
            // Dropping a flag of a left shift could hide an index from the analysis of addresses.
            _(x, #n) if op != Shl || e.flags.is_empty(), let Some(simpler) = self.for_bits(x, kept(n)) => op(simpler, n);
            Shl(product @ once Mul(_, #_), #n) if n < width - 1 => Mul(product, {1u128 << n}; e.flags);
            (Shl | Shr(Unsigned))({op}(_, #m), #n) if m >= width - n => 0;
            Shr[Signed](Shr[Signed](x, #m), #n) if m >= width - n => Shr[Signed](x, {width - 1});
            Shr[Unsigned](Shr[Signed](x, #_), #n) if n == width - 1 => Shr[Unsigned](x, n);
            Shr[sign](Shl(_, #m), #n) if self.has(e.a, Flags::no_wrap(sign)) => {self.net_shift(e, m, n)};
            Shl(Shr[_](_, #m), #n) if self.has(e.a, Flags::EXACT) => {self.net_shift(e, m, n)};
            Shr[Unsigned](Shl(x, count @ #n), =count) => And(x, {ones >> n});
            Shl(Shr[_](x, count @ #n), =count) => And(x, {ones << n});
            Shr[Signed](Shl(Ext[Unsigned](x), count @ #n), =count) if u128::from(self.ty(x).lane_bits()) + n == width
                => Ext[Signed](x);
        }
    }

    /// A shift by `second` of an opposite one by `first`, which loses no bits.
    fn net_shift(&mut self, outer: Expr, first: u128, second: u128) -> Value {
        let inner = self.expr(outer.a);
        match first.checked_sub(second) {
            Some(left) => self.make_with(inner.op, inner.a, left, inner.flags),
            None => self.make_with(outer.op, inner.a, second - first, outer.flags & Flags::EXACT),
        }
    }

    /// A funnel shift by a constant is a left one, by less than the width.
    pub(super) fn funnel_shift(&mut self, e: Expr) -> Option<Value> {
        let width = u128::from(e.ty.lane_bits());
        rules! { self, e;
            _(high, low, #n) if n % width == 0 => {if e.op == Fshl { high } else { low }};
            Fshl(high, low, #n) if n > width => Fshl(high, low, {n % width});
            Fshr(high, low, #n) => Fshl(high, low, {width - n % width});
        }
    }

    /// `Or`, `Add` or `Xor` of a left and a right shift whose counts add up to the width is a funnel shift.
    pub(super) fn join_shifts(&mut self, e: Expr) -> Option<Value> {
        let width = u128::from(e.ty.lane_bits());
        let plain = |this: &Self, count: Value| this.before_modulo(count, width).unwrap_or(count);
        rules! { self, e;
            _(once Shl(high, #m), once Shr[Unsigned](low, #n)) if m.checked_add(n) == Some(width) => Fshl(high, low, m);
            Or(once Shl(x, m), once Shr[Unsigned](=x, n)) if self.completes(m, n, width) => Fshl(x, x, {plain(self, m)});
            Or(once Shl(x, m), once Shr[Unsigned](=x, n)) if self.completes(n, m, width) => Fshr(x, x, {plain(self, n)});
        }
    }

    /// The value that a mask takes modulo the width.
    fn before_modulo(&self, count: Value, width: u128) -> Option<Value> {
        find!(self.func, count, And(x, #mask) if mask == width - 1 && width.is_power_of_two() => x)
    }

    /// Whether `other` is `width - count`, as it is or with both taken modulo the width.
    fn completes(&self, count: Value, other: Value, width: u128) -> bool {
        let plain = |count: Value| find!(self.func, count, Ext[_](narrow) => narrow).unwrap_or(count);
        let unmasked = |x: Value| self.before_modulo(plain(x), width);
        let Some([from, taken]) = self.func.matches(unmasked(other).unwrap_or(plain(other)), Sub) else { return false };
        let is_wide_enough = self.ty(from).lane_mask() >> 1 >= width;
        let is_from_width = self.bits(from) == Some(width) || self.bits(from) == Some(0) && unmasked(other).is_some();
        is_wide_enough
            && is_from_width
            && (taken == plain(count) || unmasked(other).is_some() && Some(taken) == unmasked(count))
    }
}
