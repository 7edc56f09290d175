//! Stores the fields of an interleaving shuffle with `stN`, looking through a bitcast, through
//! concatenations, and through a second level of interleaves.

use riffle_ir::{Builder, Function, Op, Value, mask};
use smallvec::SmallVec;

use super::{FIELD_COUNTS, Group, Pass, permute_price, register_lanes};
use crate::shuffle::{PERMUTE, Price};

/// The concatenations and subvectors that a field is traced through.
const MAX_DEPTH: usize = 6;

/// A field: consecutive lanes, from `start` on, of two vectors laid end to end.
#[derive(Clone, Copy)]
struct Run {
    vectors: [Value; 2],
    start: usize,
}

type Runs = SmallVec<[Run; 8]>;

impl Run {
    /// The same `len` lanes, as near to where they were computed as they stay together.
    fn traced(mut self, func: &Function, len: usize) -> Run {
        for _ in 0..MAX_DEPTH {
            let lanes = func.ty(self.vectors[0]).lanes() as usize;
            let (vector, start) = (func.resolve(self.vectors[self.start / lanes]), self.start % lanes);
            if start + len > lanes {
                break;
            }
            self = Run { vectors: [vector; 2], start };
            let Some((a, b, mask)) = func.shuffle(vector) else { break };
            let inner = mask::sequence_start(&mask[start..start + len]);
            let Some(start) = inner.filter(|start| start + len <= 2 * func.ty(a).lanes() as usize) else { break };
            self = Run { vectors: [a, b], start };
        }
        self
    }

    /// Whether it starts a register.
    fn is_aligned(self, func: &Function) -> bool {
        let ty = func.ty(self.vectors[0]);
        (self.start % ty.lanes() as usize).is_multiple_of(register_lanes(ty))
    }

    fn build(self, builder: &mut Builder, len: usize) -> Value {
        let ([a, b], mask) = (self.vectors, mask::sequence(self.start, len));
        if self.start + len <= builder.ty(a).lanes() as usize {
            builder.permute(a, &mask)
        } else {
            builder.shuffle(a, b, &mask)
        }
    }
}

impl Pass<'_> {
    /// The fields that `value` interleaves for its one user, and the price of doing that in registers.
    fn fields(&self, func: &Function, value: Value) -> Option<(Runs, Price)> {
        let (a, b, mask) = func.shuffle(value).filter(|_| self.uses.only(value).is_some())?;
        let limit = 2 * func.ty(a).lanes() as usize;
        let mut counts = FIELD_COUNTS.into_iter().filter(|fields| mask.len() >= 2 * fields);
        let starts = counts.find_map(|fields| mask::interleave_starts(mask, fields, limit))?;
        let runs = starts.iter().map(|&start| Run { vectors: [a, b], start }.traced(func, mask.len() / starts.len()));
        Some((runs.collect(), permute_price(mask, func.ty(a))))
    }

    /// As `fields`; but two interleaved fields that are themselves interleaves count as all of theirs.
    fn nested_fields(&self, func: &Function, value: Value) -> Option<(Runs, Price)> {
        let (runs, price) = self.fields(func, value)?;
        let whole = |run: &Run| run.start == 0 && 2 * func.ty(run.vectors[0]).lanes() == func.ty(value).lanes();
        if let [even, odd] = &runs[..]
            && let [Some(even), Some(odd)] =
                [even, odd].map(|run| self.fields(func, run.vectors[0]).filter(|_| whole(run)))
            && even.0.len() == odd.0.len()
            && even.0.len() <= 4
        {
            let runs = even.0.iter().zip(&odd.0).flat_map(|(&even, &odd)| [even, odd]);
            return Some((runs.collect(), price + even.1 + odd.1));
        }
        Some((runs, price))
    }

    pub(super) fn rewrite_store(&self, builder: &mut Builder, store: Value) -> Option<()> {
        let func = &*builder.func;
        (matches!(func[store].op, Op::Store(_)) && func[store].is_plain_access()).then_some(())?;
        let mut value = func[store].args[0];
        if let Some([inner]) = func.matches(value, Op::Bitcast).filter(|_| self.uses.only(value).is_some()) {
            value = inner;
        }
        let (runs, plain) = self.nested_fields(func, value)?;
        let lane = func.ty(value).lane();
        let group = Group::new(runs.len(), func.ty(value).lanes() as usize / runs.len(), lane)?;
        let direct = group.direct();
        let pairing = mask::interleave(2, group.records);
        let pairs =
            (group.fields - direct.fields) as Price * permute_price(&pairing, lane.vector(group.records as u32));
        let misplaced = runs.iter().filter(|run| !run.is_aligned(func)).count() as Price * PERMUTE;
        (plain > 0 && self.surcharge(func, store, group, lane) + pairs + misplaced <= plain).then_some(())?;

        let mut fields: SmallVec<[Value; 8]> = runs.iter().map(|run| run.build(builder, group.records)).collect();
        if direct != group {
            let pair = |index: usize| builder.shuffle(fields[index], fields[index + direct.fields], &pairing);
            fields = (0..direct.fields).map(pair).collect();
        }
        for (first, ty) in group.chunks(lane) {
            let mask = mask::sequence(first, ty.lanes() as usize);
            let chunk: SmallVec<[Value; 4]> = fields.iter().map(|&field| builder.permute(field, &mask)).collect();
            self.access(builder, store, direct.fields, (first, ty), &chunk);
        }
        [builder.func[store].args[0], value, store].into_iter().for_each(|old| builder.func.remove(old));
        Some(())
    }
}
