//! LLVM's estimates of shuffles. A wide one is split by register, and equal parts are charged once.

use riffle_ir::{Type, mask};
use rustc_hash::FxHashSet;

use super::{Estimate, registers};

pub fn estimate(source: Type, mask: &[i32]) -> Option<Estimate> {
    let len = source.lanes() as usize;
    if mask.len() != len || len < 2 || !len.is_power_of_two() || mask.contains(&mask::POISON) {
        return None;
    }
    let register_len = len / registers(source)? as usize;
    let register = source.vector(register_len as u32);
    if register == source {
        return one_register(register, mask);
    }
    let parts: FxHashSet<mask::Part> = mask::split(mask, len, register_len).collect();
    parts.iter().try_fold([0; 4], |sum, part| {
        let figures = match part.sources.len() {
            // LLVM takes the register that it meets first as the first operand.
            2 if part.mask[0] >= register_len as i32 => {
                one_register(register, &mask::commute(&part.mask, register_len))?
            }
            1 | 2 => one_register(register, &part.mask)?,
            _ => [register_len as u32; 4],
        };
        Some(std::array::from_fn(|kind| sum[kind] + figures[kind]))
    })
}

fn one_register(ty: Type, mask: &[i32]) -> Option<Estimate> {
    let (len, bits) = (mask.len(), ty.lane_bits() as usize);
    // LLVM keeps a table of the masks of four 16- or 32-bit lanes.
    let is_tabled = len == 4 && bits >= 16;
    let instructions = if mask::is_identity(mask, len) {
        0
    } else if mask::is_reverse(mask, len) {
        1 + u32::from(is_tabled || len > 2 && len * bits > 64)
    } else if is_one_instruction(mask, bits) {
        1
    } else if mask::is_select(mask, len) && mask::operands_read(mask, len) == [true; 2] {
        return select(ty, mask, is_tabled);
    } else {
        return None;
    };
    Some([instructions; 4])
}

/// `dup`, `ext`, `rev`, `zip`, `uzp` or `trn`.
fn is_one_instruction(mask: &[i32], bits: usize) -> bool {
    let len = mask.len();
    let butterfly = |second: usize| {
        mask::matches(mask, |lane| lane / 2 + second * len / 2 + lane % 2 * len)
            || mask::matches(mask, |lane| 2 * lane + second)
            || mask::matches(mask, |lane| (lane & !1) + second + lane % 2 * len)
    };
    let reverses = |group: usize| group > bits && mask::matches(mask, |lane| lane ^ (group / bits - 1));
    let starts_in_first = |start: Option<usize>| start.is_some_and(|start| start < len);
    starts_in_first(mask::splat_lane(mask))
        || starts_in_first(mask::sequence_start(mask))
        || [16, 32, 64].into_iter().any(reverses)
        || [0, 1].into_iter().any(butterfly)
}

fn select(ty: Type, mask: &[i32], is_tabled: bool) -> Option<Estimate> {
    let len = mask.len();
    let second = |lane: usize| mask[lane] >= len as i32;
    let changes = (1..len).filter(|&lane| second(lane) != second(lane - 1)).count();
    if len == 2 && ty.lane_bits() >= 32 {
        Some([1; 4])
    } else if is_tabled {
        let from_second = (0..len).filter(|&lane| second(lane)).count();
        Some([if changes > 1 && from_second == 2 { 2 } else { 1 }; 4])
    } else {
        // An extract and an insert for each lane; lane 0 of floats is free. Fewer runs are a subvector insert.
        let moves = 2 * (len as u32 - u32::from(ty.is_float()));
        (changes > 2).then_some([2 * moves, moves, 2 * moves, 2 * moves])
    }
}
