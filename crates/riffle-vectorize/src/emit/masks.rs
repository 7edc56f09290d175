//! Accesses that only some iterations make.
//!
//! Those that lie close together become one masked access, which the target lowers as it can. Any other goes lane by lane
//! and still without a branch: where its condition fails, it is pointed at a spare stack slot.
//!
//! ```text
//! if (c) out[count] = x;    =>    *(c ? &out[count] : spare) = x;
//! ```

use riffle_ir::{Align, IntPredicate, Op, Sign, Type, Value, mask};

use super::memory::{MAX_SPARSE_FIELDS, distance};
use super::{Argument, Emitter, Spot};
use crate::body::{Body, is_packable_in_memory};
use crate::plan::NodeKind;

/// The size of a spare slot, and so of the largest access that may have a condition.
pub(crate) const SPARE_BYTES: u32 = 32;
/// From this many lanes on, one move of a whole mask to an integer costs less than a move for each lane.
const MIN_MASK_LANES: u32 = 4;

/// Whether the elements that a load reads in successive iterations are close enough to be lanes of one masked load.
pub(crate) fn is_maskable(body: &Body, load: Value) -> bool {
    let ty = body.func.ty(load);
    let (record, size) = (body.step(body.place(load).0).map_or(0, i64::saturating_abs), i64::from(ty.bytes()));
    let is_lane = is_packable_in_memory(ty) && !ty.is_vector() && !ty.is_ptr();
    is_lane && record % size == 0 && (1..=MAX_SPARSE_FIELDS).contains(&(record / size))
}

impl Emitter<'_> {
    /// Where an access goes in one iteration: to its place, unless its condition fails.
    pub(super) fn guarded_address(&mut self, access: Value, iteration: u32, bytes: i64) -> Value {
        let pointer = self.address(access, iteration, bytes);
        let Some(condition) = self.body.condition(access) else { return pointer };
        let (is_made, spare) =
            (self.scalar(condition, iteration), self.scratch.argument(Argument::Spare(0), Type::PTR));
        self.builder().select(is_made, pointer, spare)
    }

    pub(super) fn load_scalar(&mut self, load: Value, iteration: u32) -> Value {
        assert!(self.body.is_load(load), "the plan makes each scalar before its use");
        let pointer = self.guarded_address(load, iteration, 0);
        self.access_at(pointer, load, 0, self.body.func.ty(load), &[])
    }

    pub(super) fn store_scalar(&mut self, store: Value, iteration: u32, stored: Value) -> Value {
        let (value, pointer) = (self.scalar(stored, iteration), self.guarded_address(store, iteration, 0));
        self.access_at(pointer, store, 0, self.body.moved(store), &[value])
    }

    /// One lane of a vector of tests.
    pub(super) fn mask_lane(&mut self, tests: Value, lane: u32) -> Value {
        let lanes = self.scratch.func.ty(tests).lanes();
        if !(MIN_MASK_LANES..=64).contains(&lanes) {
            return self.builder().extract(tests, lane);
        }
        let known = self.mask_bits.iter().find(|known| known.0 == tests).map(|known| known.1);
        let bits = known.unwrap_or_else(|| {
            let bits = self.as_bits(tests);
            self.mask_bits.push((tests, bits));
            bits
        });
        let mut b = self.builder();
        let own = b.binary_int(Op::And, bits, 1 << lane);
        b.icmp_int(IntPredicate::Ne, own, 0)
    }

    /// Up to 64 tests as the low bits of an `i64`.
    pub fn as_bits(&mut self, tests: Value) -> Value {
        let mut b = self.builder();
        // Otherwise one poison lane would spoil them all.
        let tests = b.unary(Op::Freeze, tests);
        let bits = b.bitcast(tests, Type::int(b.ty(tests).lanes()));
        b.resize(bits, 64, Sign::Unsigned)
    }

    /// Makes a conditional load for the whole step, together with the other fields of its record that have its condition.
    pub(super) fn load_masked_run(&mut self, load: Value) {
        let (body, width) = (self.body, self.width as usize);
        let (None, Some(condition)) = (self.spots[load], body.condition(load)) else { return };
        let (ty, step) = (body.func.ty(load), body.step(body.place(load).0).unwrap_or(0));
        let (size, record) = (i64::from(ty.bytes()), step.abs());
        let loads = self.plan.nodes.iter().filter(|node| node.kind == NodeKind::Load).map(|node| node.lanes[0]);
        let mut fields: Vec<(i64, Value)> = loads
            .filter(|&other| self.spots[other].is_none() && body.condition(other) == Some(condition))
            .filter_map(|other| Some((distance(body, load, other)?, other)))
            .filter(|&(at, _)| at.unsigned_abs() < record.unsigned_abs())
            .collect();
        fields.sort_unstable();
        let lowest = fields[0].0;
        fields.retain(|&(at, _)| at - lowest < record);

        let elements = (record / size) as usize;
        let is_read = |element: usize| fields.iter().any(|&(at, _)| at - lowest == element as i64 * size);
        let iteration = |lane: usize| if step < 0 { width - 1 - lane / elements } else { lane / elements };
        let picks =
            mask::from_fn(width * elements, |lane| if is_read(lane % elements) { iteration(lane) } else { width });
        let (tests, start) = (self.vector(&[condition]), step.min(0) * (width as i64 - 1));
        let pointer = self.address(load, 0, lowest + start);
        let mut b = self.builder().located(body.func[load].location);
        let (ty, never) = (ty.vector(picks.len() as u32), b.int(b.ty(tests), 0));
        let mask = if elements == 1 { b.permute(tests, &picks) } else { b.shuffle(tests, never, &picks) };
        let (zeros, align) = (b.int(ty, 0), body.align(load).min(Align::of(size as u64)));
        let vector = b.push(Op::MaskedLoad(align), ty, &[pointer, mask, zeros]);
        for (at, field) in fields {
            self.spots[field] =
                Some(Spot { vector, first: ((at - lowest - start) / size) as i32, stride: (step / size) as i32 });
        }
    }
}
