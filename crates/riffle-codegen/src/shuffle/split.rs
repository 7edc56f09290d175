//! Splits a `shufflevector` of any width into one byte map for each register of its result.

use riffle_ir::{Constant, Function, Value, mask};

use super::{Byte, ByteMap, Goals};

/// The bytes wanted in each register, where lanes lie `from_bits` apart in the operands and `to_bits` apart in the
/// result. The second operand's registers are numbered after the first's. An operand of zeros is read from no register.
pub fn split<const N: usize>(
    func: &Function,
    operands: [Value; 2],
    mask: &[i32],
    from_bits: u32,
    to_bits: u32,
) -> Goals<N> {
    let ty = func.ty(operands[0]);
    let (lanes, read_bytes, stride) = (ty.lanes() as usize, from_bits as usize / 8, to_bits as usize / 8);
    // Vectors of `i1` differ in lane size by their length, and all bytes of such a lane are equal.
    let written_bytes = if ty.lane_bits() == 1 { stride } else { read_bytes };
    let per_source = N / read_bytes;
    let sources_each = lanes.div_ceil(per_source);
    let constants = operands.map(|operand| func.constant(operand));
    let is_blank = |lane: Constant| lane.is_undefined() || lane == Constant::ZERO;
    let blank =
        constants.map(|constant| constant.filter(|constant| (0..lanes).all(|lane| is_blank(constant.element(lane)))));
    let goal = |chunk: &[i32]| {
        let mut goal = ByteMap::ANY;
        let parts = mask::split(chunk, lanes, per_source);
        for (first, part) in (0..).step_by(per_source).zip(parts) {
            for (lane, read) in mask::defined(&part.mask) {
                let (source, index) = (part.sources[read / per_source], read % per_source);
                let constant = blank[source / sources_each];
                let constant = constant.map(|constant| constant.element(source % sources_each * per_source + index));
                for byte in 0..written_bytes {
                    goal.0[(first + lane) * stride + byte] = match &constant {
                        None => Byte::of(source, index * read_bytes + byte % read_bytes),
                        Some(Constant::Poison) => Byte::ANY,
                        Some(Constant::Undef) if ty.lane_bits() > 1 => Byte::ANY,
                        Some(_) => Byte::ZERO,
                    };
                }
            }
        }
        goal
    };
    mask.chunks(N / stride).map(goal).collect()
}
