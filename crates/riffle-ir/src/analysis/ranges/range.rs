//! What is known about one integer: an unsigned interval, a signed interval and the bits that never vary.
//! Each of the three is tightened from the other two whenever a range is made.

use std::num::NonZeroU8;

use crate::Sign::{self, Signed, Unsigned};
use crate::{IntPredicate, Type};

/// Holds for every lane of a value that is not poison. Lanes are at most 64 bits wide.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Range {
    unsigned: (u64, u64),
    signed: (i64, i64),
    zeros: u64,
    ones: u64,
    bits: NonZeroU8,
}

/// The least and the greatest integer of a width of up to 127 bits.
#[inline]
pub fn limits(bits: u32, sign: Sign) -> (i128, i128) {
    match sign {
        Unsigned => (0, i128::MAX >> (127 - bits)),
        Signed => (-1 << (bits - 1), (1 << (bits - 1)) - 1),
    }
}

/// A word whose lowest `count` bits are set.
#[inline]
pub fn low_bits(count: u32) -> u64 {
    1u64.checked_shl(count).unwrap_or(0).wrapping_sub(1)
}

impl Range {
    pub const MAX_BITS: u32 = 64;

    /// Any value of `ty`; `None` unless its lanes are integers of up to 64 bits.
    #[inline]
    pub fn of_type(ty: Type) -> Option<Range> {
        Range::width_of(ty).map(Range::full)
    }

    #[inline]
    pub(super) fn width_of(ty: Type) -> Option<u32> {
        (ty.is_int() && ty.lane_bits() <= Self::MAX_BITS).then(|| ty.lane_bits())
    }

    #[inline]
    pub fn full(bits: u32) -> Range {
        debug_assert!((1..=Self::MAX_BITS).contains(&bits));
        let mask = u64::MAX >> (64 - bits);
        let (most, width) = ((mask >> 1) as i64, NonZeroU8::new(bits as u8).unwrap_or(NonZeroU8::MIN));
        Range { unsigned: (0, mask), signed: (!most, most), zeros: 0, ones: 0, bits: width }
    }

    /// The low `bits` of `value`.
    #[inline]
    pub fn constant(bits: u32, value: u64) -> Range {
        let full = Range::full(bits);
        let ones = value & full.mask();
        let signed = full.sign_extend(ones);
        Range { unsigned: (ones, ones), signed: (signed, signed), zeros: !ones & full.mask(), ones, ..full }
    }

    /// The low `bits` of the numbers from `least` to `most`.
    pub fn between(bits: u32, least: i128, most: i128) -> Range {
        Range::full(bits).wrapping(least, most).tightened()
    }

    #[inline]
    pub fn bits(&self) -> u32 {
        self.bits.get().into()
    }

    /// All ones in the lane's width.
    #[inline]
    pub fn mask(&self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The least and the greatest value, read with `sign`.
    #[inline]
    pub fn bounds(&self, sign: Sign) -> (i128, i128) {
        match sign {
            Unsigned => (self.unsigned.0.into(), self.unsigned.1.into()),
            Signed => (self.signed.0.into(), self.signed.1.into()),
        }
    }

    #[inline]
    pub fn min(&self, sign: Sign) -> i128 {
        self.bounds(sign).0
    }

    #[inline]
    pub fn max(&self, sign: Sign) -> i128 {
        self.bounds(sign).1
    }

    /// The bits that are always clear.
    #[inline]
    pub fn zeros(&self) -> u64 {
        self.zeros
    }

    /// The bits that are always set.
    #[inline]
    pub fn ones(&self) -> u64 {
        self.ones
    }

    /// The bits that may be set.
    #[inline]
    pub fn possible(&self) -> u64 {
        !self.zeros & self.mask()
    }

    #[inline]
    pub fn trailing_zeros(&self) -> u32 {
        self.zeros.trailing_ones()
    }

    #[inline]
    pub fn as_constant(&self) -> Option<u64> {
        (self.unsigned.0 == self.unsigned.1).then_some(self.unsigned.0)
    }

    #[inline]
    pub fn is_non_negative(&self) -> bool {
        self.signed.0 >= 0
    }

    /// Whether nothing is known.
    #[inline]
    pub fn is_full(&self) -> bool {
        let spans_all = |low: u64, high: u64| high.wrapping_sub(low) == self.mask();
        self.zeros | self.ones == 0
            && spans_all(self.unsigned.0, self.unsigned.1)
            && spans_all(self.signed.0 as u64, self.signed.1 as u64)
    }

    /// Whether the value may have these low bits.
    pub fn contains(&self, value: u64) -> bool {
        let value = value & self.mask();
        (self.unsigned.0..=self.unsigned.1).contains(&value)
            && (self.signed.0..=self.signed.1).contains(&self.sign_extend(value))
            && value & self.zeros == 0
            && !value & self.ones == 0
    }

    /// The fewest low bits from which an extension with `sign` restores the value.
    #[inline]
    pub fn bits_needed(&self, sign: Sign) -> u32 {
        match sign {
            Unsigned => (64 - self.unsigned.1.leading_zeros()).max(1),
            Signed => 65 - self.signed.1.max(!self.signed.0).leading_zeros(),
        }
    }

    /// Whether truncating to `bits` and extending with `sign` restores the value.
    #[inline]
    pub fn fits(&self, bits: u32, sign: Sign) -> bool {
        self.bits_needed(sign) <= bits
    }

    /// What holds for a value that is in either range.
    pub fn union(&self, other: &Range) -> Range {
        Range {
            unsigned: (self.unsigned.0.min(other.unsigned.0), self.unsigned.1.max(other.unsigned.1)),
            signed: (self.signed.0.min(other.signed.0), self.signed.1.max(other.signed.1)),
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            bits: self.bits,
        }
    }

    /// What holds for a value that is in both ranges. If no value is, the result is some constant.
    pub fn intersect(&self, other: &Range) -> Range {
        if self.is_full() {
            return *other;
        }
        let bounded = self.clamped(Unsigned, other.bounds(Unsigned)).clamped(Signed, other.bounds(Signed));
        bounded.known(other.zeros, other.ones).tightened()
    }

    /// The result of comparing any value of this range with any of `other`, if it is always the same.
    pub fn compare(&self, predicate: IntPredicate, other: &Range) -> Option<bool> {
        let Some(sign) = predicate.sign() else {
            let apart = |sign| self.max(sign) < other.min(sign) || other.max(sign) < self.min(sign);
            let differ = apart(Unsigned) || apart(Signed) || (self.ones & other.zeros | self.zeros & other.ones) != 0;
            let equal = self.as_constant().is_some() && self.as_constant() == other.as_constant();
            return (differ || equal).then_some(equal == (predicate == IntPredicate::Eq));
        };
        let lowest = predicate.accepts(self.min(sign).cmp(&other.max(sign)));
        (lowest == predicate.accepts(self.max(sign).cmp(&other.min(sign)))).then_some(lowest)
    }

    /// What is left of this range where `predicate` holds between its value and one of `other`.
    pub fn satisfying(&self, predicate: IntPredicate, other: &Range) -> Range {
        let without = |range: Range, sign| {
            let ((least, most), excluded) = (range.bounds(sign), other.min(sign));
            range.clamped(sign, (least + i128::from(least == excluded), most - i128::from(most == excluded)))
        };
        let range = match predicate {
            IntPredicate::Eq => return self.intersect(other),
            IntPredicate::Ne if other.as_constant().is_some() => without(without(*self, Unsigned), Signed),
            IntPredicate::Ne => return *self,
            IntPredicate::Lt(sign) => self.clamped(sign, (i128::MIN, other.max(sign) - 1)),
            IntPredicate::Le(sign) => self.clamped(sign, (i128::MIN, other.max(sign))),
            IntPredicate::Gt(sign) => self.clamped(sign, (other.min(sign) + 1, i128::MAX)),
            IntPredicate::Ge(sign) => self.clamped(sign, (other.min(sign), i128::MAX)),
        };
        range.tightened()
    }

    /// The range after a truncation, or an extension with `sign`, to `bits`.
    pub fn resize(&self, bits: u32, sign: Sign) -> Range {
        if self.is_full() {
            let (full, above) = (Range::full(bits), !self.mask());
            return match sign {
                _ if bits <= self.bits() => full,
                Signed => Range { signed: self.signed, ..full },
                Unsigned => {
                    Range { unsigned: self.unsigned, signed: (0, self.unsigned.1 as i64), ..full }.known(above, 0)
                }
            };
        }
        let range = Range::full(bits).known(self.zeros, self.ones);
        let (least, most) = self.bounds(sign);
        let range = range.wrapping(least, most);
        if bits > self.bits() {
            return range.tightened();
        }
        let (least, most) = self.bounds(if sign == Signed { Unsigned } else { Signed });
        range.wrapping(least, most).tightened()
    }

    #[inline]
    fn sign_extend(&self, value: u64) -> i64 {
        let unused = 64 - self.bits();
        (value << unused) as i64 >> unused
    }

    /// Adds that the value, read with `sign`, lies within these bounds. Bounds that exclude everything leave one value.
    #[inline]
    pub(super) fn clamped(mut self, sign: Sign, (least, most): (i128, i128)) -> Range {
        let (floor, ceiling) = self.bounds(sign);
        let least = least.clamp(floor, ceiling);
        let most = most.clamp(least, ceiling);
        match sign {
            Unsigned => self.unsigned = (least as u64, most as u64),
            Signed => self.signed = (least as i64, most as i64),
        }
        self
    }

    /// Adds that the value is the low bits of a number within these bounds, which may have saturated.
    #[inline]
    pub(super) fn wrapping(mut self, least: i128, most: i128) -> Range {
        if least == i128::MIN || most == i128::MAX || most.abs_diff(least) > self.mask().into() {
            return self;
        }
        let (low, high) = (least as u64 & self.mask(), most as u64 & self.mask());
        if low <= high {
            self = self.clamped(Unsigned, (low.into(), high.into()));
        }
        let (low, high) = (self.sign_extend(low), self.sign_extend(high));
        if low <= high { self.clamped(Signed, (low.into(), high.into())) } else { self }
    }

    /// Adds that these bits are clear and those are set.
    #[inline]
    pub(super) fn known(mut self, zeros: u64, ones: u64) -> Range {
        self.zeros |= zeros & self.mask();
        self.ones |= ones & self.mask();
        self
    }

    pub(super) fn tightened(mut self) -> Range {
        let (mask, possible) = (self.mask(), self.possible());
        let sign_bit = mask ^ mask >> 1;
        let (mut low, mut high) = (self.unsigned.0.max(self.ones), self.unsigned.1.min(possible));
        let mut least = self.signed.0.max(self.sign_extend(self.ones | possible & sign_bit));
        let mut most = self.signed.1.min(self.sign_extend(possible & (!sign_bit | self.ones)));
        if (least < 0) == (most < 0) {
            (low, high) = (low.max(least as u64 & mask), high.min(most as u64 & mask));
        }
        if (low ^ high) & sign_bit == 0 {
            (least, most) = (least.max(self.sign_extend(low)), most.min(self.sign_extend(high)));
        }
        let shared = !low_bits(64 - (low ^ high).leading_zeros());
        self = Range { unsigned: (low, high), signed: (least, most), ..self }.known(!low & shared, low & shared);
        let is_empty = low > high || least > most || self.zeros & self.ones != 0;
        if is_empty { Range::constant(self.bits(), low) } else { self }
    }
}
