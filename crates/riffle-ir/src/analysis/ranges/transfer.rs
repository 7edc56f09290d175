//! The range of an operation's result, from those of its operands. Bounds are worked out exactly, in 128 bits,
//! and then wrapped, or clamped where a flag makes overflow poison.

use super::range::{Range, limits, low_bits};
use crate::Sign::{self, Signed, Unsigned};
use crate::{Flags, Op};

type Bounds = (i128, i128);

impl Range {
    /// The bounds of a sum, a difference, a product or a left shift if it did not wrap. They saturate at 128 bits.
    #[inline]
    pub fn exact(&self, op: Op, sign: Sign, other: &Range) -> Option<Bounds> {
        let (a, b) = (self.bounds(sign), other.bounds(sign));
        Some(match op {
            Op::Add => (a.0 + b.0, a.1 + b.1),
            Op::Sub => (a.0 - b.1, a.1 - b.0),
            Op::Mul => corners(a, b, product),
            Op::Shl => corners(a, other.shift_counts(), |x, count| product(x, 1 << count)),
            _ => return None,
        })
    }

    /// Whether `Add`, `Sub`, `Mul` or `Shl` of these operands cannot overflow with `sign`.
    #[inline]
    pub fn never_overflows(&self, op: Op, sign: Sign, other: &Range) -> bool {
        let (floor, ceiling) = limits(self.bits(), sign);
        self.exact(op, sign, other).is_some_and(|(least, most)| floor <= least && most <= ceiling)
    }

    /// The range of a lane-wise operation of one operand, whose result has lanes of `bits`.
    pub fn unary(&self, op: Op, flags: Flags, bits: u32) -> Range {
        let full = Range::full(bits);
        let width = i128::from(self.bits());
        let edge = i128::from(flags.contains(Flags::POISON_EDGE));
        let assuming = |range: Range, flag, sign| {
            if flags.contains(flag) { range.clamped(sign, limits(bits, sign)).tightened() } else { range }
        };
        let range = match op {
            Op::Ext(_) if flags.contains(Flags::NNEG) => {
                return self.clamped(Signed, (0, i128::MAX)).tightened().resize(bits, Unsigned);
            }
            Op::Ext(sign) => return self.resize(bits, sign),
            Op::Trunc => {
                return assuming(assuming(*self, Flags::NUW, Unsigned), Flags::NSW, Signed).resize(bits, Signed);
            }
            Op::TruncSat(from, to) => full.clamped(to, self.bounds(from)),
            Op::Abs => {
                let (least, most) = magnitude(self.bounds(Signed));
                full.clamped(Unsigned, (least, most.min((1 << (bits - 1)) - edge)))
            }
            Op::Ctpop => full.wrapping(self.ones().count_ones().into(), self.possible().count_ones().into()),
            Op::Ctlz => {
                let leading = |x: i128| width - i128::from(128 - x.leading_zeros());
                full.clamped(Unsigned, (leading(self.max(Unsigned)), leading(self.min(Unsigned)).min(width - edge)))
            }
            Op::Cttz => {
                let most = i128::from(self.ones().trailing_zeros()).min(width - edge);
                full.clamped(Unsigned, (self.trailing_zeros().into(), most))
            }
            Op::Bswap => full.known(self.zeros().swap_bytes() >> (64 - bits), self.ones().swap_bytes() >> (64 - bits)),
            Op::BitReverse => {
                full.known(self.zeros().reverse_bits() >> (64 - bits), self.ones().reverse_bits() >> (64 - bits))
            }
            _ => return full,
        };
        range.tightened()
    }

    /// The range of a lane-wise operation of two operands, whose result has their type.
    pub fn binary(&self, op: Op, flags: Flags, other: &Range) -> Range {
        let (a, b, bits) = (self, other, self.bits());
        let full = Range::full(bits);
        let (a_is_full, b_is_full) = (a.is_full(), b.is_full());
        let knows_nothing = match op {
            Op::Add | Op::Sub if !flags.intersects(Flags::NSW | Flags::NUW) => a_is_full || b_is_full,
            Op::Xor => a_is_full || b_is_full,
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or => a_is_full && b_is_full,
            _ => false,
        };
        if knows_nothing {
            return full;
        }
        let exact = |op, sign| a.exact(op, sign, b).unwrap_or((i128::MIN, i128::MAX));
        let scaled = |op, sign, bias: i128, shift: u32| {
            let (least, most) = exact(op, sign);
            (least.saturating_add(bias) >> shift, if most == i128::MAX { most } else { (most + bias) >> shift })
        };
        let range = match op {
            Op::Add | Op::Sub | Op::Mul | Op::Shl => {
                let bound = |range: Range, sign, flag| {
                    let (least, most) = exact(op, sign);
                    if flags.contains(flag) { range.clamped(sign, (least, most)) } else { range.wrapping(least, most) }
                };
                bound(bound(a.arithmetic_bits(op, b), Unsigned, Flags::NUW), Signed, Flags::NSW)
            }
            Op::Shr(sign) => {
                let range = full.clamped(sign, corners(a.bounds(sign), b.shift_counts(), |x, count| x >> count));
                match b.as_constant() {
                    Some(count) if count < bits.into() => range.known(a.zeros() >> count, a.ones() >> count),
                    _ => range,
                }
            }
            Op::RoundingShr(sign) => {
                full.clamped(sign, corners(a.bounds(sign), b.shift_counts(), |x, n| (x + (1 << n >> 1)) >> n))
            }
            Op::And => {
                let range = full.known(a.zeros() | b.zeros(), a.ones() & b.ones());
                range.clamped(Unsigned, (0, a.max(Unsigned).min(b.max(Unsigned))))
            }
            Op::Or => {
                let range = full.known(a.zeros() & b.zeros(), a.ones() | b.ones());
                let least = a.min(Unsigned).max(b.min(Unsigned));
                range.clamped(Unsigned, (least, a.max(Unsigned) + b.max(Unsigned)))
            }
            Op::Xor if b.ones() == b.mask() => full.wrapping(!a.max(Signed), !a.min(Signed)).known(a.ones(), a.zeros()),
            Op::Xor => {
                let (known, ones) = ((a.zeros() | a.ones()) & (b.zeros() | b.ones()), a.ones() ^ b.ones());
                full.known(known & !ones, known & ones)
            }
            Op::Div(sign) if b.min(sign) >= 0 && b.max(sign) > 0 => {
                full.clamped(sign, corners(a.bounds(sign), (b.min(sign).max(1), b.max(sign)), |x, y| x / y))
            }
            Op::Rem(sign) => {
                let limit = magnitude(b.bounds(sign)).1 - 1;
                full.clamped(sign, (a.min(sign).max(-limit).min(0), a.max(sign).min(limit).max(0)))
            }
            Op::Min(sign) => a.union(b).clamped(sign, (i128::MIN, a.max(sign).min(b.max(sign)))),
            Op::Max(sign) => a.union(b).clamped(sign, (a.min(sign).max(b.min(sign)), i128::MAX)),
            Op::AddSat(sign) => full.clamped(sign, exact(Op::Add, sign)),
            Op::SubSat(sign) => full.clamped(sign, exact(Op::Sub, sign)),
            Op::AbsDiff(sign) => full.clamped(Unsigned, magnitude(exact(Op::Sub, sign))),
            Op::HalvingAdd(sign) => full.clamped(sign, scaled(Op::Add, sign, 0, 1)),
            Op::RoundingHalvingAdd(sign) => full.clamped(sign, scaled(Op::Add, sign, 1, 1)),
            Op::HalvingSub(sign) => full.clamped(Signed, scaled(Op::Sub, sign, 0, 1)),
            Op::MulHigh(sign) => full.clamped(sign, scaled(Op::Mul, sign, 0, bits)),
            Op::DoublingMulHigh => full.clamped(Signed, scaled(Op::Mul, Signed, 0, bits - 1)),
            Op::RoundingDoublingMulHigh => full.clamped(Signed, scaled(Op::Mul, Signed, 1 << bits >> 2, bits - 1)),
            _ => return full,
        };
        let range = if matches!(op, Op::And | Op::Or | Op::Xor) {
            range.clamped(Signed, limits(a.bits_needed(Signed).max(b.bits_needed(Signed)), Signed))
        } else {
            range
        };
        range.tightened()
    }

    /// The range of a sum of `count` values of this range, each extended with `sign` to `bits`.
    pub fn sum(&self, count: u32, sign: Sign, bits: u32) -> Range {
        let term = self.resize(bits, sign);
        let times =
            |range: Range, sign| range.wrapping(term.min(sign) * i128::from(count), term.max(sign) * i128::from(count));
        times(times(Range::full(bits), Unsigned), Signed).known(low_bits(term.trailing_zeros()), 0).tightened()
    }

    /// The bounds of this value as a shift count. Negative and greater counts give poison, so they do not matter.
    pub fn shift_counts(&self) -> (i128, i128) {
        let limit = self.max(Signed).clamp(0, (self.bits() - 1).into());
        (self.min(Unsigned).min(limit), self.max(Unsigned).min(limit))
    }

    fn arithmetic_bits(&self, op: Op, other: &Range) -> Range {
        let full = Range::full(self.bits());
        match op {
            Op::Mul => full.known(low_bits(self.trailing_zeros() + other.trailing_zeros()), 0),
            Op::Shl => match other.shift_counts() {
                (count, most) if count == most => full.known(!(self.possible() << count), self.ones() << count),
                (least, _) => full.known(low_bits(self.trailing_zeros() + least as u32), 0),
            },
            _ => {
                // A carry is known where the least and the greatest sum agree on it; `a - b` is `a + !b + 1`.
                let (zeros, ones, carry) =
                    if op == Op::Sub { (other.ones(), other.zeros(), 1) } else { (other.zeros(), other.ones(), 0) };
                let least = self.ones().wrapping_add(ones).wrapping_add(carry);
                let most = (!self.zeros()).wrapping_add(!zeros).wrapping_add(carry);
                let known = (self.zeros() | self.ones()) & (zeros | ones) & !(least ^ most);
                full.known(known & !least, known & least)
            }
        }
    }
}

/// The bounds of a function that is monotonic in each operand.
fn corners(a: Bounds, b: Bounds, f: impl Fn(i128, i128) -> i128) -> Bounds {
    if b.0 == b.1 {
        let [p, q] = [f(a.0, b.0), f(a.1, b.0)];
        return (p.min(q), p.max(q));
    }
    let [p, q, r, s] = [f(a.0, b.0), f(a.0, b.1), f(a.1, b.0), f(a.1, b.1)];
    (p.min(q).min(r.min(s)), p.max(q).max(r.max(s)))
}

/// Of numbers of up to 64 bits. Only two large unsigned ones can pass 127 bits, and saturate.
#[inline]
fn product(a: i128, b: i128) -> i128 {
    let wrapped = a.wrapping_mul(b);
    if wrapped < 0 && a > 0 && b > 0 { i128::MAX } else { wrapped }
}

fn magnitude((least, most): Bounds) -> Bounds {
    (least.max(-most).max(0), most.max(-least))
}
