//! Bits and fields that move between lanes and words: comparisons packed into a bit mask, a bit mask tested lane by
//! lane, and narrow fields joined into wider lanes. Each becomes a bitcast, and a shuffle where one is needed.

use riffle_ir::IntPredicate::{self, Eq, Ge, Gt, Le, Lt, Ne};
use riffle_ir::Op::*;
use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::analysis::ranges::Range;
use riffle_ir::{Args, Constant, Reduction, Type, Value, find, mask};
use smallvec::SmallVec;

use super::emit::splat_scalar;
use super::narrow::bits_needed;
use super::{Combiner, Goal, Number, lane_for};

/// The most parts that one word is put together from.
const MAX_PARTS: usize = 16;

impl Combiner<'_> {
    /// The operands of a tree of `Or`, or of `Add` too, whose inner nodes have no other uses.
    fn joined_parts(&self, root: Value, adds: bool) -> Option<Args> {
        let (mut parts, mut pending) = (Args::new(), Args::from_slice(&[root]));
        while let Some(value) = pending.pop() {
            let inst = &self.out.func[value];
            let joins = inst.op == Or || adds && inst.op == Add;
            if joins && (value == root || self.usages[value].uses <= 1) {
                pending.extend_from_slice(&inst.args);
            } else {
                parts.push(value);
            }
            if parts.len() + pending.len() > MAX_PARTS {
                return None;
            }
        }
        Some(parts)
    }

    fn constant_lanes(&self, value: Value) -> Option<SmallVec<[u64; 16]>> {
        let constant = self.out.func.constant(value)?;
        (0..self.out.func.ty(value).lanes() as usize).map(|lane| Some(constant.element(lane).bits()? as u64)).collect()
    }

    /// A mask and a position, if each lane `i` of the original is that lane of the mask at bit `position + i`.
    fn spread_mask(&self, original: Value) -> Option<(Value, u32)> {
        let func = &*self.out.func;
        let (inst, test) =
            (&func[original], |mask: Value| (func.ty(mask) == func.ty(original).with_int(1)).then_some(mask));
        let mask = find!(func, original, (Shl | Mul)(Ext[Unsigned](mask), const _) => mask)
            .or_else(|| find!(func, original, And(Ext[Signed](mask), const _) => mask))
            .or_else(|| find!(func, original, Select(mask, const _, 0) => mask))
            .and_then(test)?;
        let position =
            |lane: u64| if inst.op == Shl { Some(lane) } else { lane.is_power_of_two().then(|| lane.ilog2().into()) };
        let lanes = self.constant_lanes(inst.args[1])?;
        let first = position(lanes[0])
            .filter(|&first| first < 64 && first + lanes.len() as u64 <= inst.ty.lane_bits().into())?;
        lanes.iter().zip(first..).all(|(&lane, bit)| position(lane) == Some(bit)).then_some((mask, first as u32))
    }

    /// A reduction that gathers one bit from each lane of some masks.
    pub(super) fn pack_masks(&mut self, original: Value, reduction: Reduction) -> Option<Number> {
        let source = self.out.func[original].args[0];
        let parts = matches!(reduction, Reduction::Or | Reduction::Add | Reduction::Xor)
            .then(|| self.joined_parts(source, true))??;
        let mut masks = parts.iter().map(|&part| self.spread_mask(part)).collect::<Option<SmallVec<[_; 4]>>>()?;
        masks.sort_unstable_by_key(|&(_, position)| position);
        let (lanes, first) = (self.out.func.ty(source).lanes(), masks[0].1);
        let count = lanes * masks.len() as u32;
        let is_contiguous = masks.iter().zip(0..).all(|(&(_, position), index)| position == first + index * lanes);
        if !is_contiguous || !count.is_power_of_two() || count < 8 {
            return None;
        }
        let all = self.out.concat(&masks.iter().map(|&(mask, _)| mask).collect::<Args>());
        let packed = self.out.emit(Bitcast, Type::int(count), &[all]);
        let bits = self.out.func.ty(original).lane_bits();
        let word = self.out.resize(packed, bits, Unsigned);
        Some(Number { value: self.out.binary_int(Shl, word, first.into()), range: Range::full(bits) })
    }

    /// A comparison of `words & constants` with zero. `words >> counts & 1` is one too, and so needs no shift.
    pub(super) fn test_bits(&mut self, original: Value, predicate: IntPredicate) -> Option<Number> {
        let masked = find!(self.out.func, original, ICmp[Eq | Ne](masked, 0) => masked)?;
        let [words, constants] = self.single(masked, And)?;
        let masked = match self.single(words, Shr(Unsigned)) {
            Some([words, counts]) if self.out.func.is_number(constants, 1) => self.pick_bits(original, words, counts),
            _ => self.mask_pieces(original, words, &self.constant_lanes(constants)?),
        }?;
        let args = [masked, self.out.func.int(self.out.func.ty(masked), 0)];
        Some(Number { value: self.out.emit(ICmp(predicate), self.out.func.ty(original), &args), range: Range::full(1) })
    }

    /// `words & 1 << counts`, if the counts differ by lane, and the shift folds or is a look-up.
    fn pick_bits(&mut self, test: Value, words: Value, counts: Value) -> Option<Value> {
        let (func, most) = (&*self.out.func, self.range(counts).max(Unsigned));
        let is_uniform = func.bits(counts).is_some() || splat_scalar(func, counts).is_some();
        if is_uniform || !func.ty(words).is_vector() || most > func.ty(words).top_bit() as i128 {
            return None;
        }
        let (x, goal) = (self.number(words), self.usages[test].goal);
        let bits = self.width(most as u32 + 1, &[x], goal);
        let picked = match self.constant_lanes(counts) {
            Some(counts) => {
                let constants: SmallVec<[u64; 16]> = counts.iter().map(|count| 1 << count).collect();
                if let Some(masked) = self.mask_pieces(test, words, &constants) {
                    return Some(masked);
                }
                let lanes = constants.iter().map(|&constant| Constant::Bits(constant.into()));
                self.out.func.intern(self.out.func.ty(words).with_int(bits), Constant::vector(lanes.collect()))
            }
            None if bits == 8 && !self.out.is_free(counts) && self.has_table(words, 8, 8) => {
                let indices = self.at(self.number(counts), 8);
                self.look_up(counts, indices, &[1, 2, 4, 8, 16, 32, 64, 128]).value
            }
            None => return None,
        };
        let x = self.at(x, bits);
        Some(self.out.binary(And, x, picked))
    }

    /// `shuffle(words) & constants` in narrower lanes, where each constant lies in one such piece of its word.
    fn mask_pieces(&mut self, test: Value, words: Value, constants: &[u64]) -> Option<Value> {
        let func = &*self.out.func;
        let (source, _, lanes) = func.shuffle(words)?;
        let source = splat_scalar(func, words).unwrap_or(source);
        let (ty, full, count, lanes) =
            (func.ty(words), func.ty(source).lane_bits(), func.ty(source).lanes(), lanes.clone());
        // The mask is best made in the lanes of the values that it chooses between.
        let bits = lane_for(self.usages[test].goal.lane);
        let piece = |constant: u64| (constant.trailing_zeros() / bits).min(full / bits - 1);
        if bits >= full
            || count >= ty.lanes()
            || count * full / bits > Type::MAX_LANES
            || lanes.iter().any(|&lane| lane as u32 >= count)
            || constants.iter().any(|&constant| constant >> (piece(constant) * bits) >> bits != 0)
        {
            return None;
        }
        let narrow = constants.iter().map(|&constant| Constant::Bits((constant >> (piece(constant) * bits)).into()));
        let narrow = self.out.func.intern(ty.with_int(bits), Constant::vector(narrow.collect()));
        let pieces = self.out.emit(Bitcast, Type::int(bits).vector(count * full / bits), &[source]);
        let spread = self.out.permute(
            pieces,
            &mask::from_fn(constants.len(), |lane| {
                (lanes[lane] as u32 * full / bits + piece(constants[lane])) as usize
            }),
        );
        Some(self.out.binary(And, spread, narrow))
    }

    /// The number of set bits in each byte of a `Ctpop`'s operand, if that is all that the target can count.
    pub(super) fn count_by_bytes(&mut self, original: Value) -> Option<Value> {
        let [x] = self.out.func.matches(original, Ctpop)?;
        let ty = self.out.func.ty(x);
        (ty.bytes() <= Type::MAX_LANES && !self.is_native(Ctpop, x, ty.lane_bits())).then(|| {
            let bytes = self.out.emit(Bitcast, Type::I8.vector(ty.bytes()), &[x]);
            self.out.emit(Ctpop, Type::I8.vector(ty.bytes()), &[bytes])
        })
    }

    /// Counts that are wanted in narrow lanes add up in bytes, which halves the registers at each step.
    pub(super) fn narrow_count(&mut self, original: Value, goal: Goal) -> Option<Number> {
        let (ty, [x]) = (self.out.func.ty(original), self.operands(original));
        let gains =
            goal.lane < ty.lane_bits() && ty.bits() > self.model.vector_bits() && self.lane(x) == ty.lane_bits();
        let bytes = gains.then(|| self.count_by_bytes(original))??;
        Some(Number {
            value: self.out.emit(PairwiseAdd(Unsigned), ty.with_int(8), &[bytes]),
            range: self.range(original),
        })
    }

    /// More than one bit is set just if clearing the lowest leaves any, and exactly one just if the bits that this
    /// changes exceed what it leaves.
    pub(super) fn count_bits(&mut self, original: Value, predicate: IntPredicate) -> Option<Number> {
        let (count, x, bound) = find!(self.out.func, original, ICmp[_](count @ Ctpop(x), #bound) => (count, x, bound))?;
        let test = match (predicate, bound) {
            _ if self.usages[count].uses != 1 || self.is_native(Ctpop, count, self.range(count).bits()) => return None,
            (Gt(_), 1) | (Ge(_), 2) => Ne,
            (Le(_), 1) | (Lt(_), 2) => Eq,
            (Eq, 1) => Gt(Unsigned),
            (Ne, 1) => Le(Unsigned),
            _ => return None,
        };
        let less = self.out.binary_int(Add, x, -1);
        let args = if test.sign().is_some() {
            [self.out.binary(Xor, x, less), less]
        } else {
            [self.out.binary(And, x, less), self.out.func.int(self.out.func.ty(x), 0)]
        };
        Some(Number { value: self.out.emit(ICmp(test), self.out.func.ty(original), &args), range: Range::full(1) })
    }

    /// `(x >> a & mask) << b` takes one shift, or none, if the field stays in the lanes of `x`.
    pub(super) fn move_field(&mut self, original: Value, goal: Goal) -> Option<Number> {
        let func = &*self.out.func;
        let (field, up) = find!(func, original, Shl(field, #up) => (field, up))?;
        let (shifted, mask) = find!(func, field, And(shifted, #mask) => (shifted, mask))?;
        let (x, down) = find!(func, shifted, Shr[Unsigned](x, #down) => (x, down))?;
        let (x, range) = (self.number(x), self.range(original));
        let lane = self.lane(x);
        let fits = down.max(up) < lane.into() && bits_needed(&range, goal.bits) <= lane && x.range.fits(lane, Unsigned);
        let is_private = self.usages[field].uses == 1 && self.usages[shifted].uses == 1;
        if !fits || !is_private || self.lane(self.number(field)) != lane {
            return None;
        }
        let moved =
            self.out.binary_int(if down > up { Shr(Unsigned) } else { Shl }, x.value, down.abs_diff(up) as i128);
        let mask = (mask & (self.out.func.ty(x.value).lane_mask() >> down)) << up;
        Some(Number { value: self.out.binary_int(And, moved, mask as i128), range })
    }

    /// `a | b << n | ...` of whole narrow lanes interleaves them.
    pub(super) fn join_fields(&mut self, original: Value) -> Option<Number> {
        let range = self.range(original);
        let place = |&part: &Value| {
            let (field, shift) = match self.single(part, Shl) {
                Some([field, shift]) => (self.number(field), self.out.func.bits(shift)?),
                None => (self.number(part), 0),
            };
            let lane = self.lane(field);
            let is_whole = lane >= 8 && field.range.fits(lane, Unsigned) && shift.is_multiple_of(lane.into());
            (is_whole && shift + u128::from(lane) <= range.bits().into())
                .then(|| (field.value, shift as usize / lane as usize))
        };
        let fields = self.joined_parts(original, false)?.iter().map(place).collect::<Option<SmallVec<[_; 4]>>>()?;
        let ty = self.out.func.ty(fields[0].0);
        let count = (fields.iter().map(|&(_, index)| index).max()? + 1).next_power_of_two();
        let zero = self.out.func.int(ty, 0);
        let mut slots = Args::from_elem(zero, count);
        for &(field, index) in &fields {
            if self.out.func.ty(field) != ty || std::mem::replace(&mut slots[index], field) != zero {
                return None;
            }
        }
        if 2 * fields.len() <= count || count as u32 * ty.lanes() > Type::MAX_LANES {
            return None;
        }
        let all = self.out.concat(&slots);
        let interleaved = self.out.permute(all, &mask::interleave(count, ty.lanes() as usize));
        let value = self.out.emit(Bitcast, ty.with_int(count as u32 * ty.lane_bits()), &[interleaved]);
        Some(Number { value, range })
    }
}
