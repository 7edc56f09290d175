//! Shifts and masks that together reverse the bits or the bytes of an integer, or join bytes that one load would bring.

use riffle_ir::Sign::Unsigned;
use riffle_ir::{Flags, Op, Value, rules};

use super::{Expr, LSHR, Peephole};
use crate::edit::base_and_offset;

/// How many instructions one bit is followed through: enough for a loop that moved 64 of them one by one.
const MAX_STEPS: u32 = 200;

impl Peephole<'_> {
    pub(super) fn gather_bytes(&mut self, e: Expr) -> Option<Value> {
        if !matches!(e.ty.bits(), 16 | 32 | 64)
            || self.is_constant(e.b)
            || !e.flags.contains(Flags::DISJOINT) && self.possible_bits(e.a) & self.possible_bits(e.b) != 0
        {
            return None;
        }
        let distance = |load: Value, first: Value| {
            if !self.is_current_load(load) || !self.is_current_load(first) || !self.has_one_use(load) {
                return None;
            }
            let [(base, offset), (first_base, start)] =
                [load, first].map(|load| base_and_offset(self.func, self.func[load].args[0]));
            (base == first_base).then(|| offset.wrapping_sub(start))
        };
        // A run that is shifted waits for the bytes below it.
        let joined = rules::joined_bytes(self.func, e, distance).filter(|joined| joined.shift == 0)?;
        let (ty, source) = (e.ty.with_int(joined.bits), self.expr(joined.source));
        let number = match (joined.load_flags, source.op) {
            (Some(flags), Op::Load(access)) => self.make_flagged_load(ty, source.a, access.align, flags),
            (Some(_), _) => return None,
            (None, _) => self.resize(joined.source, ty, Unsigned),
        };
        let ordered = if joined.is_swapped { self.make_unary(Op::Bswap, ty, number) } else { number };
        Some(self.resize(ordered, e.ty, Unsigned))
    }

    /// `e` is an `Or`, a rotation or a byte swap, as the last step of a reversal is.
    pub(super) fn reverse_bits(&mut self, e: Expr) -> Option<Value> {
        let possible = match e.op {
            _ if e.ty.is_vector() => return None,
            Op::Or => self.possible_bits(e.a) | self.possible_bits(e.b),
            _ => e.ty.lane_mask(),
        };
        let width = Some(possible.trailing_ones()).filter(|width| matches!(width, 8 | 16 | 32 | 64))?;
        let (source, highest) = (possible >> width == 0).then(|| self.origin_of_bit(e, 0))??;
        let lowest = highest.checked_sub(width - 1)?;
        if (1..width).any(|bit| self.origin_of_bit(e, bit) != Some((source, highest - bit))) {
            return None;
        }
        let (field, ty) = (self.make_with(LSHR, source, lowest.into(), Flags::empty()), e.ty.with_int(width));
        let field = self.resize(field, ty, Unsigned);
        let reversed = self.make_unary(Op::BitReverse, ty, field);
        Some(self.resize(reversed, e.ty, Unsigned))
    }

    /// The earliest value, and the bit of it, that a bit of `e` is a copy of.
    fn origin_of_bit(&self, e: Expr, bit: u32) -> Option<(Value, u32)> {
        let mut origin = self.copied_bit(e, bit)?;
        for _ in 0..MAX_STEPS {
            let Some(earlier) = self.copied_bit(self.expr(origin.0), origin.1) else { break };
            origin = earlier;
        }
        Some(origin)
    }

    fn copied_bit(&self, e: Expr, bit: u32) -> Option<(Value, u32)> {
        let width = e.ty.lane_bits();
        let count = |count: Value| self.bits(count).filter(|&count| count < width.into()).map(|count| count as u32);
        let (source, bit) = match e.op {
            Op::Or => match [e.a, e.b].map(|side| self.possible_bits(side) >> bit & 1) {
                [1, 0] => (e.a, bit),
                [0, 1] => (e.b, bit),
                _ => return None,
            },
            Op::And if self.bits(e.b)? >> bit & 1 == 1 => (e.a, bit),
            Op::Shl => (e.a, bit.checked_sub(count(e.b)?)?),
            Op::Shr(_) => (e.a, bit + count(e.b)?),
            Op::Fshl => {
                count(e.c).map(|count| if bit >= count { (e.a, bit - count) } else { (e.b, bit + width - count) })?
            }
            Op::Bswap => (e.a, width - 8 - bit / 8 * 8 + bit % 8),
            Op::BitReverse => (e.a, width - 1 - bit),
            Op::Ext(_) | Op::Trunc => (e.a, bit),
            _ => return None,
        };
        (bit + 1..=u64::BITS).contains(&self.ty(source).lane_bits()).then_some((source, bit))
    }
}
