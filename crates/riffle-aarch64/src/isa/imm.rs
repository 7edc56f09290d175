//! Which values fit which immediate fields, and their encodings.

use smallvec::SmallVec;

use super::{Opcode, Shape};
use crate::mir::Extra;

/// Whether `add`, `sub` and `cmp` take the value: 12 bits, shifted by 0 or 12.
pub const fn is_arithmetic(value: i64) -> bool {
    value & !0xfff == 0 || value & !0xff_f000 == 0
}

/// The low `bits` of `value`, repeated to fill 64.
pub const fn replicate(value: u64, bits: u32) -> u64 {
    let mask = u64::MAX >> (64 - bits);
    (value & mask) * (u64::MAX / mask)
}

/// The N:immr:imms field of a logical immediate: a rotated run of ones, repeated. For `W` the upper half is ignored.
pub fn logical(value: u64, shape: Shape) -> Option<u32> {
    let value = replicate(value, shape.bits());
    if value == 0 || value == u64::MAX {
        return None;
    }
    // Bring the start of a run of ones to bit 0.
    let rotation = (value & value.wrapping_add(1)).trailing_zeros() % 64;
    let runs = value.rotate_right(rotation);
    let ones = runs.trailing_ones();
    let period = runs.leading_zeros() + ones;
    if value.rotate_right(period) != value {
        return None;
    }
    let immr = rotation.wrapping_neg() & (period - 1);
    let imms = ((period << 1).wrapping_neg() | (ones - 1)) & 63;
    Some((period >> 6) << 12 | immr << 6 | imms)
}

/// The bits of the 16-, 32- or 64-bit float that an `fmov` byte stands for.
pub fn expand_float(byte: u8, width: u32) -> u64 {
    let exponent_bits = match width {
        16 => 5,
        32 => 8,
        _ => 11,
    };
    let byte = u64::from(byte);
    let upper_exponent = (1 << (exponent_bits - 3)) - (byte >> 6 & 1);
    (byte >> 7) << (width - 1) | (upper_exponent << 6 | byte & 63) << (width - exponent_bits - 5)
}

/// The `fmov` byte for the bits of a 16-, 32- or 64-bit float.
pub fn float(bits: u64, width: u32) -> Option<u8> {
    let lowest = expand_float(0x41, width).trailing_zeros();
    let byte = (bits >> (width - 1) << 7 | bits >> lowest & 127) as u8;
    (expand_float(byte, width) == bits).then_some(byte)
}

/// One instruction that fills a vector with `pattern` in each 64 bits: 128 bits if `full`, else at least 64.
pub fn vector(pattern: u64, full: bool) -> Option<(Opcode, Shape, Extra)> {
    let repeats = |bits| replicate(pattern, bits) == pattern;
    if pattern.to_le_bytes().iter().all(|&byte| byte == 0 || byte == 255) {
        let shape = if full || pattern == 0 { Shape::V2D } else { Shape::D };
        return Some((Opcode::Movi, shape, Extra::Imm(pattern as i64)));
    }
    if repeats(8) {
        return Some((Opcode::Movi, Shape::vector(8, full), Extra::ShiftedImm(pattern as u16 & 255, 0)));
    }
    for (op, pattern) in [(Opcode::Movi, pattern), (Opcode::Mvni, !pattern)] {
        if let Some((shape, extra)) = shifted_byte(pattern, full) {
            return Some((op, shape, extra));
        }
        for shift in [8, 16] {
            let byte = (pattern >> shift) as u8;
            if replicate(((u64::from(byte) + 1) << shift) - 1, 32) == pattern {
                return Some((op, Shape::vector(32, full), Extra::OnesImm(byte, shift)));
            }
        }
    }
    let (width, byte) = if repeats(32) { (32, float(pattern >> 32, 32)?) } else { (64, float(pattern, 64)?) };
    let shape = if width == 64 && !full { Shape::D } else { Shape::vector(width, full) };
    Some((Opcode::Fmov, shape, Extra::Imm(byte.into())))
}

/// `pattern` as one byte in each 16- or 32-bit lane: the immediate of a vector `orr` or `bic`.
pub fn shifted_byte(pattern: u64, full: bool) -> Option<(Shape, Extra)> {
    let shift = (pattern.trailing_zeros() % 64) & !7;
    let byte = pattern >> shift & 255;
    let bits = [32, 16].into_iter().find(|&bits| replicate(byte << shift, bits) == pattern)?;
    Some((Shape::vector(bits, full), Extra::ShiftedImm(byte as u16, shift as u8)))
}

/// The instructions that `MovImm` takes to put `value` in a `W` or `X` register. All but the first are `Movk`.
pub fn move_sequence(value: u64, shape: Shape) -> SmallVec<[(Opcode, Shape, Extra); 4]> {
    let shape = if value >> 32 == 0 { Shape::W } else { shape };
    let shifts = || (0..shape.bits() as u8).step_by(16);
    let chunk = |value: u64, shift: u8| (value >> shift) as u16;
    let differing = |base: u64| shifts().filter(move |&shift| chunk(base, shift) != chunk(value, shift));
    let wide = |op, fill: u64| {
        let shift = differing(fill).next().unwrap_or(0);
        let bits = chunk(value ^ fill, shift);
        (fill ^ u64::from(bits) << shift, (op, shape, Extra::ShiftedImm(bits, shift)))
    };
    let mut best = wide(Opcode::Movz, 0);
    if differing(best.0).next().is_some() {
        let repeated = [value, replicate(value, 32), replicate(value >> 32, 32), replicate(value >> 16, 16)];
        let masks = repeated.into_iter().filter(|&mask| logical(mask, shape).is_some());
        let masks = masks.map(|mask| (mask, (Opcode::Orr, shape, Extra::Imm(mask as i64))));
        for start in std::iter::once(wide(Opcode::Movn, u64::MAX)).chain(masks) {
            if differing(start.0).count() < differing(best.0).count() {
                best = start;
            }
        }
    }
    let patches = differing(best.0).map(|shift| (Opcode::Movk, shape, Extra::ShiftedImm(chunk(value, shift), shift)));
    std::iter::once(best.1).chain(patches).collect()
}

/// Whether a single load or store of `bytes` takes the offset, scaled or unscaled.
pub const fn is_offset(offset: i64, bytes: u32) -> bool {
    is_unscaled_offset(offset) || offset >= 0 && offset % bytes as i64 == 0 && offset / (bytes as i64) < 4096
}

/// Whether `ldur`, and a pre- or post-indexed single access, takes the offset.
pub const fn is_unscaled_offset(offset: i64) -> bool {
    -256 <= offset && offset < 256
}

/// Whether a pair of registers of `bytes` each takes the offset, in any mode.
pub const fn is_pair_offset(offset: i64, bytes: u32) -> bool {
    offset % bytes as i64 == 0 && -64 <= offset / bytes as i64 && offset / (bytes as i64) < 64
}
