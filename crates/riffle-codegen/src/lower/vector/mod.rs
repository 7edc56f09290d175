//! What every target's selection for vectors builds on: how lanes lie in registers (`layout`), which instructions a
//! user may absorb (`uses`), the lanes that only general registers can move (`words`),
//! and a shuffle's registers (`shuffles`).

mod layout;
mod shuffles;
mod uses;
mod words;

use riffle_ir::Reduction;

pub(super) use self::layout::has_layout;
pub use self::layout::{Arrangement, Fill, Layout, has_wide_lanes, parts_per_wide_lane};
pub use self::uses::{Inserts, Placed, Uses, entry};
pub use self::words::{is_in_vector_bytes, is_in_words};
use crate::floats::Format;
pub use crate::prepare::vectors::is_packed;

/// All ones in the low 1 to 64 bits.
pub fn ones(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

/// The offsets and sizes of the accesses that make up fewer than 32 bytes, largest first.
pub fn pieces(bytes: u32) -> impl Iterator<Item = (u32, u32)> {
    [16, 8, 4, 2, 1].into_iter().filter(move |size| bytes & size != 0).map(move |size| (bytes & !(2 * size - 1), size))
}

/// The lane that leaves a reduction as it is; none where repeating any lane does.
pub fn identity(reduction: Reduction, bits: u32) -> Option<u64> {
    match reduction {
        Reduction::Add | Reduction::Xor => Some(0),
        Reduction::Mul => Some(1),
        Reduction::FAdd => Some(1 << (bits - 1)),
        Reduction::FMul => Some(Format::ieee(bits).power_of_two(0) as u64),
        _ => None,
    }
}
