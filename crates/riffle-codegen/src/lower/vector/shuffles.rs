//! What comes before any target's search for a shuffle: the cases that need none, and the registers that it reads.

use riffle_ir::{Function, Op, Value, mask};
use smallvec::SmallVec;

use super::Layout;
use crate::lower::{Lower, Parts, Select};
use crate::shuffle::{ByteMap, Request};

/// The scalar that a shuffle of `vector` repeats, unless it is a truth value.
pub fn repeated_scalar(func: &Function, vector: Value, mask: &[i32]) -> Option<Value> {
    let [_, scalar, lane] = func.matches(vector, Op::InsertElement)?;
    let ty = func.ty(vector);
    let repeated = mask::splat_lane(mask).filter(|&repeated| repeated < ty.lanes() as usize)?;
    (ty.lane_bits() > 1 && func.bits(lane)? == repeated as u128).then_some(scalar)
}

impl<I: Select> Lower<'_, I> {
    /// The parts of a shuffle that only picks whole registers, as most concatenations and subvectors do.
    pub fn renamed(&mut self, to: Layout<I::Shape>, operands: [Value; 2], mask: &[i32]) -> Option<Parts> {
        let from = Layout::<I::Shape>::of(self.func.ty(operands[0]));
        let (len, per_part) = (from.lanes as usize, from.per_part() as usize);
        // Part of a register may be cheaper to take from further back, or to load alone.
        if from.bits != to.bits || !mask.len().is_multiple_of(per_part) {
            return None;
        }
        let picks: SmallVec<[_; 8]> =
            mask.chunks(per_part).map(|chunk| mask::whole_register(chunk, len, per_part)).collect::<Option<_>>()?;
        let mut sources = self.parts(operands[0]);
        if picks.iter().flatten().any(|&source| source >= sources.len()) {
            sources.extend(self.parts(operands[1]));
        }
        let kind = I::REGISTERS.widest_vector;
        Some(picks.iter().map(|pick| pick.map_or_else(|| self.undef(kind), |source| sources[source])).collect())
    }

    /// `goals` over the registers of the operands, which so many shuffles read.
    pub fn request<const N: usize>(&mut self, operands: [Value; 2], goals: &[ByteMap<N>], readers: u32) -> Request<N> {
        let each = Layout::<I::Shape>::of(self.func.ty(operands[0])).parts();
        let reads_second = goals.iter().flat_map(ByteMap::reads).any(|(_, source, _)| source >= each);
        let mut request = Request { goals: goals.into(), ..Request::default() };
        for &operand in &operands[..1 + usize::from(reads_second)] {
            let is_local =
                self.is_in_current_block(operand) || self.func.block_of(operand).is_none() && !self.in_loop();
            request.sources.extend(self.parts(operand));
            request.dies.resize(request.sources.len(), is_local && self.use_count(operand) <= readers);
        }
        request
    }
}
