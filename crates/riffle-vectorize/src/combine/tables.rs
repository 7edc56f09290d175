//! Tables that were spelled without memory, as a `switch` leaves them: a constant word that is shifted, and a chain of
//! selects between constants. Each becomes a look-up.
//!
//! ```text
//! x == 1 ? 7 : x == 2 ? 9 : x == 4 ? 5 : 0    =>    lookup <7, 9, 0, 5, 0>, umin(x - 1, 4)
//! ```

use riffle_ir::IntPredicate::{Eq, Ne};
use riffle_ir::Op::*;
use riffle_ir::Sign::{self, Unsigned};
use riffle_ir::{Constant, Type, Value, find};

use super::narrow::bits_needed;
use super::{Combiner, Goal, Number, has_plain_lanes, lane_for};
use crate::emit::tables::ROW_BYTES;

/// Two rows are looked up in for less than the comparisons and selects of this many cases.
const MIN_CASES: usize = 3;
/// The longest table, of four rows.
const MAX_BYTES: u32 = 64;

impl Combiner<'_> {
    /// `word >> count`, of which only narrower lanes are read.
    pub(super) fn shift_as_table(&mut self, original: Value, sign: Sign, goal: Goal) -> Option<Number> {
        let (word, count) = find!(self.out.func, original, Shr[_](#word, count) => (word, count))?;
        let (ty, counts, bits) = (self.out.func.ty(original), self.range(count), lane_for(goal.bits));
        let step = counts.trailing_zeros().min(ty.lane_bits().ilog2());
        let entries = (counts.max(Unsigned).min(ty.top_bit() as i128) >> step) as u32 + 1;
        // In lanes that are only twice as wide, the shift costs no more.
        if !ty.is_vector() || 4 * bits > ty.lane_bits() || !self.has_table(original, entries, bits) {
            return None;
        }
        let word = if sign == Unsigned { word as i128 } else { ty.signed(word) };
        let unscaled =
            find!(self.out.func, count, Shl(index, {step.into()}) if self.range(index).fits(6, Unsigned) => index);
        let indices = self.at(self.number(unscaled.unwrap_or(count)), bits);
        let indices = self.out.binary_int(Shr(Unsigned), indices, if unscaled.is_some() { 0 } else { step.into() });
        Some(self.look_up(original, indices, &(0..entries).map(|entry| word >> (entry << step)).collect::<Vec<_>>()))
    }

    /// A chain of selects that each compare one value with a constant, and give a constant.
    pub(super) fn selects_as_table(&mut self, original: Value, goal: Goal) -> Option<Number> {
        let func = &*self.out.func;
        let link = |select: Value| {
            find!(func, select, Select(ICmp[Eq](x, #case), #entry, rest) => (x, case, entry, rest))
                .or_else(|| find!(func, select, Select(ICmp[Ne](x, #case), rest, #entry) => (x, case, entry, rest)))
        };
        let (tested, mut rest, mut cases) = (link(original)?.0, original, Vec::new());
        while let Some((x, case, entry, further)) = link(rest) {
            if x != tested || cases.len() == MAX_BYTES as usize || rest != original && self.usages[rest].uses > 1 {
                return None;
            }
            cases.push((case, entry));
            rest = further;
        }
        let (default, ty) = (func.bits(rest)?, func.ty(tested));
        if cases.len() < MIN_CASES || !ty.is_vector() || !has_plain_lanes(ty) {
            return None;
        }
        let (x, bits) = (self.number(tested), lane_for(bits_needed(&self.range(original), goal.bits)));
        let (least, most) = (cases.iter().map(|case| case.0).min()?, cases.iter().map(|case| case.0).max()?);
        // All other values share one entry after the cases, unless a row holds every value.
        let greatest = x.range.max(Unsigned) as u128;
        let is_bounded = greatest < (ROW_BYTES * 8 / bits).into();
        let (first, last) = if is_bounded { (0, greatest) } else { (least, most + 1) };
        if last - first >= MAX_BYTES.into() || !self.has_table(original, (last - first) as u32 + 1, bits) {
            return None;
        }
        let mut indices = self.at(x, if is_bounded { bits } else { lane_for(x.range.bits_needed(Unsigned)) });
        if !is_bounded {
            if most > self.out.func.ty(indices).lane_mask() {
                return None;
            }
            indices = self.out.binary_int(Sub, indices, first as i128);
            indices = self.out.binary_int(Min(Unsigned), indices, (last - first) as i128);
            indices = self.out.resize(indices, bits, Unsigned);
        }
        let entry = |case: u128| cases.iter().find(|own| own.0 == case).map_or(default, |own| own.1) as i128;
        Some(self.look_up(original, indices, &(first..=last).map(entry).collect::<Vec<_>>()))
    }

    fn has_table(&self, like: Value, entries: u32, bits: u32) -> bool {
        entries * bits / 8 <= MAX_BYTES && self.is_native(LookUp, like, 8)
    }

    fn look_up(&mut self, original: Value, indices: Value, entries: &[i128]) -> Number {
        let ty: Type = self.out.func.ty(indices);
        let count = entries.len().next_multiple_of((ROW_BYTES * 8 / ty.lane_bits()) as usize);
        let lanes = (0..count).map(|at| Constant::int(ty.lane(), entries[at.min(entries.len() - 1)]));
        let table = self.out.func.intern(ty.vector(count as u32), Constant::vector(lanes.collect()));
        Number { value: self.out.emit(LookUp, ty, &[table, indices]), range: self.range(original) }
    }
}
