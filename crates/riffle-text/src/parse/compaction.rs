//! The intrinsics that pack the lanes of a mask together, as prefix sums of that mask.

use riffle_ir::{Flags, IntPredicate, Op, Sign, Type, Value, mask};

use super::body::Body;

const NO_FLAGS: Flags = Flags::empty();

impl Body<'_, '_, '_> {
    /// Lanes that can count those of `data`; `None` unless `mask` is one for it.
    fn counts_for(&self, data: Type, mask: Value) -> Option<Type> {
        let least = (data.lanes().max(1).ilog2() + 1).next_power_of_two().max(8);
        let bits = if matches!(data.lane_bits(), 16 | 32 | 64) { data.lane_bits().max(least) } else { least };
        (data.is_vector() && self.func.ty(mask) == Type::I1.vector(data.lanes()))
            .then(|| Type::int(bits).vector(data.lanes()))
    }

    /// `vector` moved by so many lanes towards its end, with `fill` in those that it leaves.
    fn slide(&mut self, vector: Value, by: isize, fill: Value) -> Value {
        let lanes = self.func.ty(vector).lanes() as usize;
        let pick = |lane: usize| lane.checked_add_signed(-by).filter(|&from| from < lanes).unwrap_or(lanes + lane);
        self.emit_shuffle([vector, fill], &mask::from_fn(lanes, pick))
    }

    /// For each lane, how many up to and with it are in the mask.
    fn running_count(&mut self, mask: Value, counts: Type) -> Value {
        let (mut sums, zeros) =
            (self.emit(Op::Ext(Sign::Unsigned), counts, &[mask], NO_FLAGS), self.func.int(counts, 0));
        for level in 0..counts.lanes().next_power_of_two().ilog2() {
            let earlier = self.slide(sums, 1 << level, zeros);
            sums = self.emit(Op::Add, counts, &[sums, earlier], NO_FLAGS);
        }
        sums
    }

    /// The address of each lane of the mask, if they follow each other from `pointer` on.
    pub(super) fn packed_addresses(&mut self, pointer: Value, mask: Value, data: Type) -> Option<Value> {
        let (Some(counts), Type::PTR) = (self.counts_for(data, mask), self.func.ty(pointer)) else { return None };
        let (sums, zeros) = (self.running_count(mask, counts), self.func.int(counts, 0));
        let mut before = self.slide(sums, 1, zeros);
        if counts.lane_bits() < 64 {
            before = self.emit(Op::Ext(Sign::Unsigned), counts.with_int(64), &[before], NO_FLAGS);
        }
        let size = self.cx.types.size(data.lane()) as u32;
        Some(self.emit(Op::PtrAdd(size), Type::PTR.vector(data.lanes()), &[pointer, before], NO_FLAGS))
    }

    /// Each lane of the mask moves down by the number of lanes left out before it, one bit of that distance at a time.
    /// From the lowest bit up, no two ever meet.
    pub(super) fn compress(&mut self, mut vector: Value, mask: Value, rest: Value) -> Option<Value> {
        let (data, tests) = (self.func.ty(vector), self.func.ty(mask));
        let counts = self.counts_for(data, mask)?;
        let (sums, numbers) = (self.running_count(mask, counts), self.step_vector(counts));
        let [zeros, ones] = [0, 1].map(|number| self.func.int(counts, number));
        let through = self.emit(Op::Add, counts, &[numbers, ones], NO_FLAGS);
        let gaps = self.emit(Op::Sub, counts, &[through, sums], NO_FLAGS);
        let mut distances = self.emit(Op::Select, counts, &[mask, gaps, zeros], NO_FLAGS);
        for level in 0..data.lanes().next_power_of_two().ilog2() {
            let bit = self.func.int(counts, 1 << level);
            let own = self.emit(Op::And, counts, &[distances, bit], NO_FLAGS);
            let leaves = self.emit(Op::ICmp(IntPredicate::Ne), tests, &[own, zeros], NO_FLAGS);
            let moving = self.emit(Op::Select, counts, &[leaves, distances, zeros], NO_FLAGS);
            let (arriving, values) = (self.slide(moving, -1 << level, zeros), self.slide(vector, -1 << level, vector));
            let arrives = self.emit(Op::ICmp(IntPredicate::Ne), tests, &[arriving, zeros], NO_FLAGS);
            let staying = self.emit(Op::Xor, counts, &[distances, moving], NO_FLAGS);
            distances = self.emit(Op::Or, counts, &[staying, arriving], NO_FLAGS);
            vector = self.emit(Op::Select, data, &[arrives, values, vector], NO_FLAGS);
        }
        let total = self.permute(sums, &mask::strided(data.lanes() as usize - 1, 0, data.lanes() as usize));
        let is_packed = self.emit(Op::ICmp(IntPredicate::Lt(Sign::Unsigned)), tests, &[numbers, total], NO_FLAGS);
        Some(self.emit(Op::Select, data, &[is_packed, vector, rest], NO_FLAGS))
    }
}
