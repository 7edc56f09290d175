//! An integer that is put together byte by byte may be a byte swap, or one load.
//!
//! ```text
//! p[0] << 8 | p[1]    =>    bswap (load i16, p)
//! ```

use super::Expr;
use crate::Op::*;
use crate::Sign::Unsigned;
use crate::{Flags, Function, Value};

/// How many instructions one search may look at.
const MAX_STEPS: u32 = 48;

/// For each byte of an integer, the value and the byte of it that it copies; `None` is zero.
type Bytes = [Option<(Value, u8)>; 8];

/// A run of bytes, with zeros below and above it, that is one number in either byte order.
pub struct JoinedBytes {
    /// The value that has the number as its low bytes, or the load of its first byte in memory.
    pub source: Value,
    /// The flags of the one load that would bring the number; `None` if `source` has it all.
    pub load_flags: Option<Flags>,
    pub bits: u32,
    /// The zero bits below it.
    pub shift: u32,
    pub is_swapped: bool,
}

/// `distance(load, first)` is the one's address less the other's, if `load` is a plain load that may be done again here.
pub fn joined_bytes(
    func: &Function,
    e: Expr,
    mut distance: impl FnMut(Value, Value) -> Option<i64>,
) -> Option<JoinedBytes> {
    if e.ty.is_vector() || !e.ty.bits().is_multiple_of(8) || e.ty.bits() > 64 {
        return None;
    }
    let all = trace(func, e, &mut { MAX_STEPS })?;
    let start = all.iter().position(Option::is_some)?;
    let (count, (first, _)) = (all.iter().flatten().count(), all[start]?);
    let parts = || all[start..start + count].iter().flatten();
    if !matches!(count, 2 | 4 | 8) || parts().count() != count {
        return None;
    }
    let is_one_value = parts().all(|&(source, _)| source == first);
    let mut places = [0; 8];
    for (place, &(source, byte)) in places.iter_mut().zip(parts()) {
        *place = i64::from(byte).wrapping_add(if is_one_value { 0 } else { distance(source, first)? });
    }
    let is_swapped = places[count - 1] < places[0];
    let rank = |index: usize| if is_swapped { count - 1 - index } else { index };
    let (source, 0) = all[start + rank(0)]? else { return None };
    if (0..count).any(|index| places[index] != places[rank(0)].wrapping_add(rank(index) as i64)) {
        return None;
    }
    let load_flags = (!is_one_value).then(|| parts().map(|&(load, _)| func[load].flags & Flags::BYTEWISE).collect());
    Some(JoinedBytes { source, load_flags, bits: 8 * count as u32, shift: 8 * start as u32, is_swapped })
}

fn bytes_of(func: &Function, value: Value, steps: &mut u32) -> Option<Bytes> {
    let bits = func.ty(value).bits();
    if !bits.is_multiple_of(8) || bits > 64 {
        return None;
    }
    *steps = steps.checked_sub(1)?;
    let opaque = || std::array::from_fn(|byte| (byte < bits as usize / 8).then_some((value, byte as u8)));
    Some(trace(func, Expr::of(func, value), steps).unwrap_or_else(opaque))
}

fn trace(func: &Function, e: Expr, steps: &mut u32) -> Option<Bytes> {
    let size = e.ty.bytes() as usize;
    let whole_bytes = |count: Value| {
        func.bits(count).filter(|&count| count % 8 == 0 && count < e.ty.bits().into()).map(|count| count as usize / 8)
    };
    let mut moved = |from: &dyn Fn(usize) -> usize| -> Option<Bytes> {
        let bytes = bytes_of(func, e.a, steps)?;
        Some(std::array::from_fn(|byte| if byte < size { bytes.get(from(byte)).copied().flatten() } else { None }))
    };
    match e.op {
        Or | Add => {
            // Chains lean to the left, so one that leaves no byte free is given up before it is walked.
            let others = bytes_of(func, e.b, steps).filter(|others| others[..size].contains(&None))?;
            let bytes = bytes_of(func, e.a, steps)?;
            let overlaps = bytes.iter().zip(others).any(|(byte, other)| byte.is_some() && other.is_some());
            (!overlaps).then(|| std::array::from_fn(|byte| bytes[byte].or(others[byte])))
        }
        And => match (func.bits(e.b)? as u64).to_le_bytes() {
            mask if mask.iter().any(|byte| !matches!(byte, 0 | 0xff)) => None,
            mask => moved(&|byte| if mask[byte] == 0 { usize::MAX } else { byte }),
        },
        Shl => whole_bytes(e.b).and_then(|count| moved(&|byte| byte.wrapping_sub(count))),
        Shr(Unsigned) => whole_bytes(e.b).and_then(|count| moved(&|byte| byte + count)),
        Fshl if e.a == e.b => whole_bytes(e.c).and_then(|count| moved(&|byte| (byte + size - count) % size)),
        Bswap => moved(&|byte| size - 1 - byte),
        Ext(Unsigned) | Trunc => moved(&|byte| byte),
        _ => None,
    }
}
